"""Finds the parts of a user's message that were pasted into it, from the text alone.

Some show their own ends: fences, tags, quotations, code, logs and tables. A letter, a document or a text that the
user hands over ("Summarise this:") doesn't, so it runs to the end, less a closing question about it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from itertools import groupby, islice
from typing import NamedTuple

import regex

from agent_node.language import handover
from agent_node.language.tags import tagged
from agent_node.memory.entries import Span

_LEAD_IN = 300  # Characters at the end of a line, in which a text is handed over.
_WRAPPED, _LONGEST_SENTENCE = 50, 1_500
_LONGEST_IMPERSONAL, _LONGEST_TYPED = 8_000, 30_000
_CHARACTERS_PER_I = 400  # Who tells of themselves says "I" or "my" at least this often.

_ENCLOSED = re.compile(
    r'```.*?(?:```|\Z)|^~~~.*?(?:^~~~|\Z)|""".*?"""|^<([\w-]{1,40})(?: [^<>\n]{0,200})?>', re.S | re.M
)
_QUOTATION = re.compile(
    r'(?<![\w"])"(?=\S)[^"]{1,8000}"|\u201c[^\u201c\u201d]{1,8000}\u201d|\u00ab[^\u00ab\u00bb]{1,8000}\u00bb'
    r"|\u201e[^\u201e\u201c]{1,8000}\u201c"
)
_SENTENCE_END = re.compile(r"(?<=\w{3}[.!?])\s+|(?<=[\u3002\uff01\uff1f])|\n")
_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_WORD = regex.compile(
    r"(?<!\S)[(\"'*\p{Pi}]{0,2}\p{L}[\p{L}\p{M}'\p{Pf}-]*+[\p{P}--[(_\[{]]{0,3}(?!\S)", regex.V1
)
_BULLET = re.compile(r"(?:[-*\u2022]|\d\d?[.)]) ")
_INLINE_CODE = re.compile(r"`[^`]+`|https?://\S+")
_MACHINE_LINE = re.compile(
    r"[>|{}]|\$ |//|#[!\w]\S*(?: <|$)|<[^<>]*>$|<.*>$|\[?\d{1,4}[-/.]\d\d?[-/.]\d{1,4},?[ T]\d\d?:|Traceback \("
    r"|[\w.]*(?:Error|Exception|Warning): |\[?(?:ERROR|WARN|INFO|DEBUG|FAILED|npm ERR!)[]: ]|.*(?:[{}]|\);)$"
    r'|File ".*", line \d|at \S+ ?\(.*\)$|(?:def|class) \w+[(:]|(?:from \S+ )?import [\w.*]+;?$'
)
_DIFF_OPENING = re.compile(r"diff --git |@@ .*@@|--- (?:a/|\S+\.\w+)|\+\+\+ \S")
_DIFF_LINE = re.compile(r"[-+@\\]|index \w|(?:new|deleted) file ")
_SPEAKER = re.compile(r"(?:\[[^]]{1,30}\] )?(\w[\w .]{0,24}): \S")
_COLON = re.compile(r":(?=\s|$)|\uff1a")
_BREAK = re.compile(r"\s[-=]+>?\s|\s?[\u2013\u2014]\s?|(?:\.\.\.|\u2026|;)\s")
_TIMED = re.compile(r"\[[^]]*\d:\d\d")
_CLOSED = re.compile(r'```|~~~|"""|>|[<"\u201c\u00ab\u201e].*\n|["\u201c\u00ab\u201e]')


# Learning and then indexing ask about each message three times. The keys are hashes, so no words stay here.
_recent: dict[bytes, tuple[Span, ...]] = {}
_REMEMBERED = 1_000


class _Line(NamedTuple):
    start: int
    end: int
    text: str
    indent: int
    opens_paragraph: bool


def pasted_spans(text: str) -> tuple[Span, ...]:
    """In order, and apart from each other."""
    key = blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()
    if (spans := _recent.get(key)) is None:
        if len(_recent) >= _REMEMBERED:
            _recent.clear()
        spans = _recent[key] = _find_spans(text)
    return spans


def marked_spans(text: str) -> tuple[Span, ...]:
    """Only those that show their own ends."""
    enclosed = list(_enclosed(text))
    lines = list(_lines(text, enclosed))
    return _merged(text, [*enclosed, *_machine_made(lines), *_quotations(text, enclosed)])


def _find_spans(text: str) -> tuple[Span, ...]:
    marked = marked_spans(text)
    prose = list(_lines(text, marked))
    return _merged(text, [*marked, *_handed_over(text, prose, marked), *_too_long_to_type(prose)])


def typed_parts(text: str, pasted: Iterable[Span]) -> Iterator[Span]:
    """What lies between the pasted spans."""
    position = 0
    for start, end in (*pasted, (len(text), len(text))):
        if start > position:
            yield position, start
        position = end


def announces_a_text(text: str) -> bool:
    """Whether a message with nothing pasted in it asks about a text that is still to come."""
    if len(text) > _LEAD_IN:
        return False
    if text.endswith(":"):
        return _hands_over(text[:-1])
    return bool(handover.NAMES_A_TEXT.search(text) and handover.ASKS_ABOUT_A_TEXT.search(text))


def _merged(text: str, spans: Iterable[Span]) -> tuple[Span, ...]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and not text[merged[-1][1] : start].strip():
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        elif start < end:
            merged.append((start, end))
    return tuple(merged)


def _lines(text: str, taken: Iterable[Span]) -> Iterator[_Line]:
    for start, end in typed_parts(text, taken):
        position = start
        for line in _LINE.finditer(text, start, end):
            gap = text[position : line.start()].expandtabs(4)
            indent = len(gap.rpartition("\n")[2]) if "\n" in gap else 0
            yield _Line(*line.span(), line[0], indent, gap.count("\n") > 1 or position == 0)
            position = line.end()


def _enclosed(text: str) -> Iterator[Span]:
    for opening, closed in tagged(_ENCLOSED, text):
        if not opening[1]:
            yield opening.span()
        # An element within a sentence is what the sentence is about.
        elif closed and (
            _SENTENCE_END.search(text[opening.end() : closed].replace("<", " "))
            or text[closed : closed + 1] in ("", "\n")
        ):
            yield opening.start(), closed


def _quotations(text: str, enclosed: Iterable[Span]) -> Iterator[Span]:
    """Of several sentences, or on a line among others. A shorter one is part of the user's sentence."""
    for start, end in typed_parts(text, enclosed):
        for each in _QUOTATION.finditer(text, start, end):
            edges = text[each.start() - 1 : each.start()] + text[each.end() : each.end() + 1]
            if each[0].count(" ") > 2 and (_SENTENCE_END.search(each[0]) or set(edges) == {"\n"}):
                yield each.span()


def _machine_made(lines: list[_Line]) -> Iterator[Span]:
    """A lone line with few words, such as "2pm, £40", is typed."""
    for is_prose, group in groupby(zip(lines, _are_prose(lines), strict=True), lambda each: each[1]):
        run = [line for line, _ in group]
        if not is_prose and (len(run) > 1 or len(run[0].text) > _LEAD_IN or _is_marked(run[0])):
            yield run[0].start, run[-1].end
    for is_spoken, spoken in groupby(lines, _is_spoken):
        run = list(spoken)
        speakers = Counter(line.text.partition(": ")[0].rpartition("] ")[2] for line in run)
        if is_spoken and len(speakers) > 1 and (len(speakers) < len(run) or _TIMED.match(run[0].text)):
            yield run[0].start, run[-1].end


def _is_spoken(line: _Line) -> bool:
    return bool(_SPEAKER.match(line.text)) and not handover.OWN_HEADING.match(line.text)


def _are_prose(lines: list[_Line]) -> Iterator[bool]:
    in_diff = is_unfinished = False
    for line in lines:
        continues = bool(line.indent or _DIFF_LINE.match(line.text)) and not (
            line.opens_paragraph and _BULLET.match(line.text) and not line.indent
        )
        in_diff = bool(_DIFF_OPENING.match(line.text)) or (in_diff and continues)
        if is_unfinished and not line.opens_paragraph:  # A terminal indents the lines that it wraps.
            line = line._replace(indent=0)
        is_prose = not in_diff and not _is_marked(line) and _is_wordy(line.text)
        is_unfinished = is_prose and len(line.text) > _WRAPPED and not line.text.endswith(":")
        yield is_prose


def _is_marked(line: _Line) -> bool:
    return (line.indent >= 4 and not _BULLET.match(line.text)) or bool(
        len(line.text) < _LONGEST_SENTENCE
        and _MACHINE_LINE.match(line.text)
        and not _ends_in_words(line.text)
    )


def _ends_in_words(line: str) -> bool:
    """A sentence that only closes with some code."""
    return (
        not _MACHINE_LINE.match(line.rstrip("{});"))
        and len(_WORD.findall(line)) > 0.7 * len(line.split()) > 4
    )


def _is_wordy(line: str) -> bool:
    """A script without spaces has few runs of letters, so the letters count too."""
    line = _INLINE_CODE.sub("it", line[:_LONGEST_SENTENCE])
    words, letters = len(_WORD.findall(line)), sum(map(str.isalpha, line))
    if _BULLET.match(line):
        return words > 0
    return 2 * words >= len(line.split()) or 10 * letters >= 8 * len(line)


def _handed_over(text: str, prose: list[_Line], marked: tuple[Span, ...]) -> Iterator[Span]:
    if not prose:
        return
    closing = _closing_question(prose, len(text.rstrip()))
    end = len(text[: closing.start].rstrip()) if closing else len(text.rstrip())
    ends = dict(marked)
    printed_until = 0
    for number, line in enumerate(prose):
        if line is closing or line.start < printed_until:
            continue
        if _opens_a_document(prose, number, closing is not None):
            yield line.start, end
            return
        following = _LINE.search(text, line.end)
        if (start := _start_of_handed(line, following)) is None:
            continue
        if start in ends and _shows_its_end(text, (start, ends[start]), line.text[-_LEAD_IN:]):
            continue
        if start > line.end and handover.NAMES_OUTPUT.search(line.text[-_LEAD_IN:]):
            printed_until = blank if (blank := text.find("\n\n", start)) > 0 else len(text)
            yield start, printed_until
        elif start < end:
            yield start, end
            return
        else:
            yield start, len(text.rstrip())
    if closing and not marked and _asks_about_what_is_above(closing.text):
        yield prose[0].start, end
    elif not marked and (asked := _question_in_the_last_line(text)):
        yield prose[0].start, asked


def _question_in_the_last_line(text: str) -> int | None:
    """Where a text ends that such a question follows. Who says "I" before it tells their own story."""
    last = _SENTENCE_END.split(text[-_LEAD_IN:])[-1]
    before = text[: len(text) - len(last)].rstrip()
    asks = last.endswith("?") and (
        handover.ASKS_IN_PASSING.search(last) or handover.ASKS_HOW_TO_ANSWER.match(last)
    )
    is_a_text = _SENTENCE_END.search(before) and not handover.FIRST_PERSON.search(before)
    return len(before) if asks and is_a_text and before[-1] not in "?\uff1f" else None


def _shows_its_end(text: str, marked: Span, lead_in: str) -> bool:
    """A page or a mail may merely open with a table, a date or a quotation."""
    if _CLOSED.match(text, *marked) and text[marked[1] : marked[1] + 1] in ("", "\n"):
        return True
    return text.startswith("```", marked[0]) or not handover.ASKS_ABOUT_A_TEXT.search(lead_in)


def _closing_question(prose: list[_Line], end: int) -> _Line | None:
    last = prose[-1]
    if last is prose[0] or last.end < end or len(last.text) > _LEAD_IN:
        return None
    if handover.NAMES_OWN_RULES.search(last.text):
        return None  # An order that a pasted text ends with would pass for the user's.
    asks = (
        last.opens_paragraph and last.text.endswith(("?", "\uff1f")) and handover.LOOKS_BACK.search(last.text)
    )
    is_one_sentence = not _SENTENCE_END.search(last.text)
    return last if (asks and is_one_sentence) or _asks_about_what_is_above(last.text) else None


def _asks_about_what_is_above(line: str) -> bool:
    first = _SENTENCE_END.split(line)[0]
    return bool(handover.ASKS_ABOUT_A_TEXT.search(first)) and not (
        handover.POINTS_DOWN.search(line) or _COLON.search(line)
    )


def _start_of_handed(line: _Line, following: re.Match[str] | None) -> int | None:
    """Where the text starts that this line hands over, if it does."""
    position = 0
    for colon in _COLON.finditer(line.text, 0, 4 * _LEAD_IN):
        lead_in = _SENTENCE_END.split(line.text[position : colon.start()][-_LEAD_IN:])[-1]
        rest = line.text[colon.end() :].lstrip()
        is_reported = handover.REPORTS.search(line.text, position, colon.end() + 4)
        is_a_link = rest.startswith(("http://", "https://")) and not handover.SURELY_ASKS.search(lead_in)
        if is_a_link or (is_reported and not _SENTENCE_END.search(rest)):
            break
        if _hands_over(lead_in) or (not rest and handover.NAMES_OUTPUT.search(lead_in)):
            return line.end - len(rest) if rest else following and following.start()
        position = colon.end()
    if rest := _after_a_dash(line.text):
        return line.end - len(rest)
    if len(line.text) <= _LEAD_IN and following is not None:
        if handover.ASKS_HOW_TO_ANSWER.match(line.text):
            return following.start()
        asks = not _BULLET.match(line.text) and (
            handover.ASKS_ABOUT_A_TEXT.search(line.text)
            or (handover.BEFORE_A_BREAK.search(line.text) and not line.text.endswith("."))
            or (not line.start and handover.ASKS_FOR_A_REACTION.match(line.text))
        )
        goes_on = handover.OPENS_ON_THE_SPEAKER.match(following[0]) and not (
            handover.SURELY_ASKS.search(line.text)
            or handover.SECOND_PERSON.search(
                following.string, following.start(), following.start() + _LONGEST_SENTENCE
            )
        )
        return (
            following.start()
            if asks and not goes_on and not handover.NAMES_OWN_RULES.match(line.text)
            else None
        )
    if asked := handover.ASKS_IN_PASSING.search(line.text, 0, _LEAD_IN):
        rest = line.text[asked.end() :].lstrip()
        return line.end - len(rest) if rest and not handover.FIRST_PERSON.match(rest) else None
    return None


def _after_a_dash(line: str) -> str:
    """The text that it hands over, if it does."""
    for dash in islice(_BREAK.finditer(line, 0, _LEAD_IN), 2):
        lead_in, rest = _SENTENCE_END.split(line[: dash.start()])[-1], line[dash.end() :].lstrip()
        goes_on = handover.GOES_ON.match(rest) and not handover.SECOND_PERSON.search(rest[:_LEAD_IN])
        is_an_aside = rest[:1].islower() and not handover.IS_ABOUT_A_GIVEN_TEXT.search(lead_in)
        if not (goes_on or is_an_aside) and handover.BEFORE_A_BREAK.search(lead_in) and _hands_over(lead_in):
            return rest
    return ""


def _hands_over(lead_in: str) -> bool:
    return bool(handover.BEFORE_A_COLON.search(lead_in)) and not handover.NAMES_OWN_RULES.search(lead_in)


def _opens_a_document(prose: list[_Line], number: int, is_asked_about: bool) -> bool:
    line, later = prose[number].text, prose[number + 1 : number + 60]
    if handover.FORMAL_GREETING.match(line) or handover.LETTER_IN_A_LINE.match(line[:_LONGEST_SENTENCE]):
        return True
    if not later:
        return False
    if handover.MAIL_OPENING.match(line) or all(
        handover.MAIL_HEADER.match(each) for each in (line, later[0].text)
    ):
        return True
    if handover.GREETING.match(line):  # People greet a model too, but only at the start.
        if is_asked_about:
            later = later[:-1]
        is_signed = any(handover.SIGN_OFF.match(each.text) for each in later[:-1])
        return number > 0 or (is_signed and (is_asked_about or bool(handover.GREETS_BY_NAME.match(line))))
    if (
        number == 1
        and prose[0].text.endswith("?")
        and any(handover.FORMAL_SIGN_OFF.match(each.text) for each in later)
    ):
        return True
    is_titled = line.startswith("# ") and not handover.OWN_HEADING.match(line)
    return is_titled and not any(handover.FIRST_PERSON.search(each.text) for each in later)


def _too_long_to_type(prose: list[_Line]) -> Iterator[Span]:
    for line in prose:
        if (
            len(line.text) > _LONGEST_SENTENCE
            and not _is_personal([line])
            and not _SENTENCE_END.search(line.text)
        ):
            yield line.start, line.end
    length = sum(len(line.text) for line in prose)
    if length > _LONGEST_TYPED or (length > _LONGEST_IMPERSONAL and not _is_personal(prose)):
        first, last = _SENTENCE_END.split(prose[0].text, 1)[0], _SENTENCE_END.split(prose[-1].text)[-1]
        opening = prose[0].text if len(prose[0].text) <= _LEAD_IN else first if len(first) <= _LEAD_IN else ""
        yield prose[0].start + len(opening), prose[-1].end - len(last) * last.endswith("?")


def _is_personal(lines: list[_Line]) -> bool:
    said = sum(len(handover.FIRST_PERSON.findall(line.text)) for line in lines)
    return said * _CHARACTERS_PER_I >= sum(len(line.text) for line in lines)
