"""Decides whose words a message holds: typed by the user, pasted by them, or added by a program.

Every door and file format hands its messages to this. A program's text is removed, and pasted text is marked.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce

from msgspec.structs import replace

from agent_node.language import handover
from agent_node.language import program_prompts as prompts
from agent_node.language.tags import tagged
from agent_node.learn.transcript import Turn, span_of
from agent_node.learn.unannounced import unannounced
from agent_node.memory.entries import Span
from agent_node.memory.write.secrets import redact
from agent_node.recall.pasted import announces_a_text, pasted_spans

_TAG = re.compile(r"<([A-Za-z][\w-]{0,59})(?: [^<>]{0,400})?>")
_OPENING_OR_CODE = re.compile(rf"```.*?```|`[^`\n]{{1,200}}`|{_TAG.pattern}", re.S)
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_COMMAND_ARGUMENTS = re.compile(r"<command-args>(.*?)</command-args>", re.S)
_HEADING_ABOVE = re.compile(r"(?:\A|\n)#{1,3} [^\n]{1,300}\s{1,4}\Z")
_PATH_BELOW = re.compile(r"\n{1,2}[^\n]{0,200}: (?:~?/|[A-Z]:\\)(?:[^\n]{0,400}[/\\])?\S{1,400}+(?=\n|\Z)")
_GOES_ON = re.compile(r" +[^\s<]")
_LABELLED_DATA = re.compile(
    r"([^\n]{1,120}):[ \t]*\n(?:```\w*\n.{0,20000}?\n```|[{\[].{0,20000}?[}\]](?=\n|\Z))\s*", re.S
)
_MOMENT = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]{0,13}(?:Z| ?(?:UTC|GMT)?[+-][\d:]{1,5}| [A-Z]{2,4})?"
# Fields that tell when a message was sent, between rules or under a label.
_DATED_FIELDS = re.compile(
    rf"(?:---|[^\n]{{0,40}}(?i:{prompts.METADATA_LABEL.pattern})[^\n]{{0,20}})\n"
    rf"(?=(?:[^\n]{{1,200}}\n){{0,19}}[^\n]{{1,40}}{_MOMENT})"
    r"(?:(?:- )?[\w -]{1,30}: [^\n]{1,160}\n){1,20}(?:---\n|\n)\s*"
)
_STAMP = re.compile(
    rf"\({_MOMENT}\):?\s*|{_MOMENT}\n\s*(?=[^\W\d])|"
    r"\[(?=[^]\n]*\d:\d\d)(?=[^]\n]*\d{4})[^]\n]{8,120}\]:?\s*|\[\w*(?:_id|Id): [^]\n]{1,120}\]\s*"
    rf"|(?i:{prompts.CLOCK_LABEL}) [^\n]{{0,40}}\d{{4}}[^\n]{{0,40}}\n\s*"
)
_CLOSING_STAMP = re.compile(rf"\n\s{{0,4}}(?i:{prompts.CLOCK_LABEL}) [^\n]{{0,40}}\d{{4}}[^\n]{{0,80}}\Z")
_BRACKETED_NOTE = re.compile(r"\[([A-Za-z ]{2,30}): [^]]{1,4000}\]\s*")
_READ_OF_A_PROMPT = 8_000
_SHORTEST_PROMPT = 300
_SHORTEST_TEMPLATE = 80
_TEMPLATE_USES = 3
_WORDS_OF_AN_ELEMENT = 6
_LONGEST_INVITATION = 300  # An answer that only says "Go on, paste it".
_WORDS_OF_A_SETTING = 2  # The arguments of `/model opus` or `/fix 123` say nothing alone.


def own_words(turns: Sequence[Turn]) -> list[Turn]:
    """The same turns, with no secret and no program's text. A tool's result is left as it is, since none is stored."""
    own: list[Turn] = []
    templates = _Templates()
    in_background = is_announced = is_answered = False
    system = turns[0].text if turns and turns[0].speaker == "other" else ""
    for turn in turns:
        if turn.speaker == "user":
            text = _without_additions(turn.text)
            in_background = _is_a_programs_prompt(text, system)
            text = "" if in_background else redact(text, after=own[-1].text if own else "")
            if not turn.rolled_back:  # Or the prompt that replaces it would lose what the two share.
                text = templates.removed_from(text, len(own))
            pasted = pasted_spans(text)
            if is_announced and not pasted and len(text.split()) > 2 * _WORDS_OF_A_SETTING:
                pasted = ((0, len(text)),)
            elif span := unannounced(text, pasted, coding=turn.coding, is_first=not is_answered):
                pasted = _joined(pasted, span)
            for start, end in turn.pasted:
                pasted = reduce(_joined, span_of(redact(turn.text[start:end]), text), pasted)
            is_announced = not pasted and announces_a_text(text)
            turn = replace(turn, text=text, pasted=pasted)
        elif turn.speaker == "model":
            turn = replace(turn, text="" if in_background else redact(_without_blocks(turn.text)))
            is_announced &= len(turn.text) <= _LONGEST_INVITATION
            is_answered = True
        elif turn.speaker == "tool":
            is_announced = False
        own.append(turn)
    for number, span in templates.first_uses():
        own[number] = replace(own[number], pasted=_joined(own[number].pasted, span))
    return own


def typed_or_pasted(text: str, system: str = "") -> str:
    """One message of the user's, without what a program added. `system` is the system prompt that it came with."""
    text = _without_additions(text)
    return "" if _is_a_programs_prompt(text, system) else text


def piped_before(prompt: str) -> str:
    """For a client that puts standard input and a blank line before the prompt. A file ends with a line break."""
    return _without_additions(prompt).rpartition("\n\n\n")[0]


def piped_after(prompt: str) -> str:
    """For one that puts it on the next line. A prompt that is a file itself has a blank line under its first."""
    rest = prompt.partition("\n")[2]
    return rest if rest.endswith("\n") and not rest.startswith("\n") else ""


def said_on_rejecting(error: str) -> str:
    """Only for Claude Code's failed tool calls, since any other program's tool could print the same."""
    return found[1].strip() if (found := prompts.SAID_ON_REJECTING.match(error)) else ""


def said_in_answer(asked: object, result: str) -> list[tuple[str, str]]:
    """Each question with its answer, from the arguments and the result of Claude Code's tool for asking the user.

    The result quotes each question word for word, and closes with one sentence of the client's.
    """
    rest = _without_blocks(result).rpartition(". ")[0]
    pairs: list[tuple[str, str]] = []
    for question, previews in reversed(list(_questions(asked))):
        before, found, said = rest.rpartition(f'"{question}"=')
        for preview in previews:  # The model wrote it.
            said = said.replace(f":\n{preview}", ":", 1)
        if found:
            rest = before.removesuffix(", ")
            if answer := prompts.ANSWERED.fullmatch(said):
                pairs.append((question, "\n".join(filter(None, answer.groups()))))
    return [each for each in reversed(pairs) if each[1]]


def _questions(asked: object) -> Iterator[tuple[str, list[object]]]:
    listed = asked.get("questions") if isinstance(asked, dict) else None
    for each in listed if isinstance(listed, list) else ():
        match each:
            case {"question": str() as question, "options": list() as options}:
                yield (
                    question,
                    [one["preview"] for one in options if isinstance(one, dict) and one.get("preview")],
                )
            case {"question": str() as question}:
                yield question, []


def is_background_call(text: str, system: str = "") -> bool:
    """Whether a program asks, as for a title or on a schedule, and nobody waits for the answer."""
    return _is_a_programs_prompt(_without_additions(text), system)


def _is_a_programs_prompt(text: str, system: str) -> bool:
    """A scheduler's, or one that orders a digest of the chat and holds it or speaks of the user as someone else.

    Some pages put the order in the system prompt, and send the user's first message once more.
    """
    if prompts.IS_A_TITLER.match(system[:_SHORTEST_PROMPT]):
        return True
    if len(text) > 2 * _READ_OF_A_PROMPT:
        text = f"{text[:_READ_OF_A_PROMPT]}\n{text[-_READ_OF_A_PROMPT:]}"
    chat = prompts.EMBEDDED_CHAT.search(text) or prompts.CHAT_HEADING.search(text)
    is_a_form = prompts.TASK_HEADING.match(text) or (prompts.ANY_HEADING.match(text) and text.endswith(">"))
    if prompts.TITLES_THIS_CHAT.match(text) or (chat and is_a_form):
        return True
    frame = text[: chat.start()] if chat and chat.start() else text
    opening = frame.partition("\n")[0][:_SHORTEST_PROMPT]
    if handover.FIRST_PERSON.search(opening.partition(': "')[0]):  # It may go on to quote the user.
        return False
    if _is_for_a_program_to_read(opening, text) or _is_scheduled(text):
        return True
    is_ordered = prompts.ORDERS_A_DIGEST.search(frame[: 4 * _SHORTEST_PROMPT])
    if chat:
        return bool((is_ordered or prompts.NAMES_A_DIGEST.search(opening)) and prompts.THE_CHAT.search(text))
    is_impersonal = prompts.THE_USER.search(text) or prompts.TASK_HEADING.match(text)
    return len(text) > _SHORTEST_PROMPT and bool(
        is_ordered and is_impersonal and prompts.THIS_CHAT.search(text)
    )


def _is_scheduled(text: str) -> bool:
    """A person may paste such a prompt, or quote it."""
    found = prompts.SCHEDULED.search(text)
    if found is None or found.start() == 0:
        return found is not None
    is_pasted = any(start <= found.start() < end for start, end in pasted_spans(text))
    return not is_pasted and not handover.FIRST_PERSON.search(text)


def _is_for_a_program_to_read(opening: str, text: str) -> bool:
    if all(each.search(opening) for each in prompts.ASKS_FOR_A_TITLE_ABROAD):
        return True
    if prompts.A_WHOLE_CHAT.search(opening) and prompts.NAMES_A_DIGEST.search(text):
        return bool(prompts.WANTS_IT_BARE.search(text))
    return bool(
        prompts.ASSIGNS_A_JOB.search(text) and prompts.THE_USERS_WORDS.search(text[:_SHORTEST_PROMPT])
    )


def _without_additions(text: str) -> str:
    text = prompts.RELAYED.sub(r"\1", text.partition(prompts.FILES_FOLLOW)[0])
    text = _without_blocks(prompts.REQUEST_HEADING.split(_as_typed(text))[-1])
    text = _without_envelope(text)
    text = "\n".join(line for line in text.split("\n") if not line.startswith(prompts.NOTICE_LINES)).strip()
    return "" if text.startswith(prompts.NOTICE_MESSAGES) else _unwrapped(text)


def _as_typed(text: str) -> str:
    """Where a client marks the user's words, as a command's arguments or in a tag, the rest is the client's."""
    blocks = [
        (opening[1], text[opening.end() : end].rpartition("</")[0].strip())
        for opening, end in tagged(_OPENING_OR_CODE, text)
        if end and _opens_a_line(text, opening.start())
    ]
    if marked := [inside for name, inside in blocks if prompts.USER_TAG.fullmatch(name)]:
        return "\n".join(marked)
    if prompts.ANSWERS_FROM_SOURCES.match(text) and "\n</context>" in text:
        return text.rpartition("\n</context>")[2]
    names = [name for name, _ in blocks if "command-" in name]
    if "command-name" not in names or names[-1].startswith("local-"):
        return text  # What follows a command that the client ran by itself is the user's next prompt.
    arguments = _COMMAND_ARGUMENTS.search(text, max(text.rfind("<command-args>"), 0))
    return arguments[1] if arguments and len(arguments[1].split()) > _WORDS_OF_A_SETTING else ""


def _opens_a_line(text: str, position: int) -> bool:
    """Or follows another tag."""
    return text[max(position - 40, 0) : position].rstrip(" \t")[-1:] in ("", "\n", ">")


def _without_blocks(text: str) -> str:
    """A tag that is never closed takes the rest with it: a client cut its own text short."""
    kept, start = [], 0
    for opening, end in tagged(_OPENING_OR_CODE, text):
        if not opening[1] or opening.start() < start or not _is_a_clients(opening[1]):
            continue
        if _is_talked_about(text, opening, end):
            continue
        before = text[start : opening.start()]
        if opening[1].isupper() and (heading := _HEADING_ABOVE.search(before, max(len(before) - 310, 0))):
            before = before[: heading.start()]
        kept.append(before)
        start = end or len(text)
        if "notification" in opening[1] and (pointer := _PATH_BELOW.match(text, start)):
            start = pointer.end()
    return ("".join(kept) + text[start:]).strip()


def _is_a_clients(tag: str) -> bool:
    words = [each.lower() for each in _NAME_WORD.findall(tag)]
    return any(map(prompts.CLIENT_WORD.fullmatch, words)) or (
        len(words) > 1 and bool(prompts.CLIENT_ENDING.fullmatch(words[-1]))
    )


def _is_talked_about(text: str, opening: re.Match[str], end: int | None) -> bool:
    """Within a sentence, a tag that is never closed or is spelt like a web page's own element is its subject."""
    after = end or opening.end()
    in_sentence = not _opens_a_line(text, opening.start()) or bool(_GOES_ON.match(text, after))
    return in_sentence and (end is None or ("-" in opening[1] and not opening[1].startswith("system")))


def _without_envelope(text: str) -> str:
    """A gateway puts who wrote, where and when above the message. Stamps on several lines are a pasted log's."""
    position = 0
    while True:
        if (data := _LABELLED_DATA.match(text, position)) and prompts.METADATA_LABEL.search(data[1]):
            if _is_the_users_label(data[1]):
                break
            position = data.end()
        elif (fields := _DATED_FIELDS.match(text, position)) and not _is_the_users_label(fields[0]):
            position = fields.end()
        elif prompts.SCHEDULED.match(text[position : position + _SHORTEST_PROMPT]):
            break  # What follows is the schedule's too.
        elif stamp := _STAMP.match(text, position):
            following = _STAMP.match(text, text.find("\n", stamp.end()) + 1 or len(text))
            if following and "\n" not in stamp[0]:
                break
            position = stamp.end()
        elif (note := _BRACKETED_NOTE.match(text, position)) and _is_a_clients(note[1]):
            position = note.end()
        else:
            break
    return _CLOSING_STAMP.sub("", text[position:])


def _is_the_users_label(block: str) -> bool:
    label = block.partition("\n")[0]
    return bool(handover.FIRST_PERSON.search(label) or handover.NAMES_A_TEXT.search(label))


def _unwrapped(text: str) -> str:
    """A message that is nothing but one tagged block has no word of the user's, unless the tag says so."""
    opening = _TAG.match(text)
    if not opening or text.find(closing := f"</{opening[1]}>") != len(text) - len(closing):
        return text
    if opening[1] in prompts.LONE_USER_TAGS:
        return text[opening.end() : -len(closing)].strip()
    # With a hyphen it may be a web page's own element, but that holds no paragraph.
    is_a_clients = "_" in opening[1] or ("-" in opening[1] and len(text.split()) > _WORDS_OF_AN_ELEMENT)
    return "" if is_a_clients and "paste" not in opening[1] else text


class _Templates:
    """A paragraph that opens or closes several different messages word for word is an application's template.

    Only earlier messages are evidence, so that a message reads the same when its conversation has grown. The first
    use can therefore only be marked, as pasted.
    """

    def __init__(self) -> None:
        self._first: dict[str, tuple[int, Span]] = {}
        self._uses: Counter[str] = Counter()
        self._messages: dict[str, str] = {}

    def removed_from(self, text: str, number: int) -> str:
        if text not in self._messages:
            self._messages[text] = self._removed(text, number)
        return self._messages[text]

    def _removed(self, text: str, number: int) -> str:
        paragraphs = text.split("\n\n")
        known = [each in self._first for each in paragraphs]
        if all(known):
            return text
        start, end = known.index(False), len(known) - known[::-1].index(False)
        dropped = [*paragraphs[:start], *paragraphs[end:]]
        if sum(map(len, dropped)) < _SHORTEST_TEMPLATE:
            start, end, dropped = 0, len(known), []
        self._uses.update(set(dropped))
        kept = "\n\n".join(paragraphs[start:end])
        position = 0
        for each in paragraphs[start:end] if len(paragraphs) > 1 else ():
            self._first.setdefault(each, (number, (position, position + len(each))))
            position += len(each) + 2
        return kept

    def first_uses(self) -> list[tuple[int, Span]]:
        return [self._first[each] for each, uses in self._uses.items() if each and uses + 1 >= _TEMPLATE_USES]


def _joined(spans: Sequence[Span], new: Span) -> tuple[Span, ...]:
    touching = [new, *(each for each in spans if each[0] <= new[1] and each[1] >= new[0])]
    whole = min(start for start, _ in touching), max(end for _, end in touching)
    return tuple(sorted([whole, *(each for each in spans if each not in touching)]))
