"""Cuts a memory's text into passages that a model can read whole, and notes what each is like."""

from collections import Counter
from collections.abc import Iterator
from enum import IntEnum, IntFlag
from typing import NamedTuple

import regex

from agent_node.language import cues, people, references
from agent_node.language.sentences import pieces_of
from agent_node.language.words import UNSPACED, Word, count_terms, terms, words
from agent_node.memory import kinds
from agent_node.memory.entries import Content, Entry, Span
from agent_node.recall.pasted import pasted_spans

LONG_TEXT = 2_000  # Characters. Of a longer one, a prompt gets only the best passage.
_BRIEF_ANSWER = 320  # Characters.
_LENGTH = 700  # Characters: about 160 tokens of English, which leaves room for denser text.
_UNSPACED_LENGTH = 240
_BREAKS = tuple(
    regex.compile(pattern, regex.REVERSE)
    for pattern in (r"\n\s*\n", r"[.!?]\s|[\n\u3002\uff01\uff1f]", r"\s", r"\W")
)
_SECTION = regex.compile(r"(?<=\n)(?<!^#.*\n+)(?=#{1,6} \S)", regex.M)
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_SECOND_CHOICE = regex.compile(r"(?:^|\s)\(?[2bB][.)] ")
_OVERLAP = 8

_SPEAKER = regex.compile(r"\p{L}[\w.'-]{0,30}(?: \p{L}[\w.'-]{0,30}){0,2}: ")


class Trait(IntFlag):
    ASKS = 1  # Holds a question.
    ENDS_ASKING = 2
    TELLS_TIME = 4
    FIRST_PERSON = 8
    SPOKEN = 16  # Has a speaker's label.
    TELLS_CHANGE = 32
    LEANS = 64  # On what was said before it.
    TAKES_BACK = 128
    SETS_A_FRAME = 256
    OFFERS = 512  # Numbers some choices.
    SAYS_HE_OR_SHE = 1024  # Before it says who that is.


class Voice(IntEnum):
    """What a passage is a part of."""

    MEMORY = 0
    USER = 1  # One sentence of a user's message.
    PASTED = 2
    MODEL = 3  # A part of a long answer, which mostly tells of the world.
    LESSON = 4  # A memory that was learned from a conversation, or a standing wish.
    BRIEF = 5  # A model's short answer, which mostly asks something or reports what it did.


class Passage(NamedTuple):
    text: str
    words: list[Word]
    speaker: str  # From a label such as `Alice: `, or empty.
    subjects: list[str]  # The speaker's terms, or else the name that the text opens with.
    traits: int
    names: int  # Capitalised words inside sentences.


class Part(NamedTuple):
    text: str
    voice: Voice
    start: int = 0  # Where it lies in a turn's text.
    end: int = 0


def passages_of(entry: Entry) -> list[Part]:
    content = entry.content
    if not entry.is_turn:
        voice = Voice.LESSON if content.lesson or entry.type in kinds.STANDING else Voice.MEMORY
        return [Part(each, voice) for each in _of_memory(entry)]
    return passages_of_turn(content)


def passages_of_turn(content: Content) -> list[Part]:
    text = content.text
    if content.source != "user":
        return _parts(text, 0, len(text), Voice.BRIEF if len(text) <= _BRIEF_ANSWER else Voice.MODEL)
    return [
        part
        for piece in pieces_of(text, content.pasted or pasted_spans(text))
        for part in (
            _parts(text, piece.start, piece.end, Voice.PASTED)
            if piece.pasted
            else [Part(piece.text, Voice.USER, piece.start, piece.end)]
        )
    ]


def _parts(text: str, start: int, end: int, voice: Voice) -> list[Part]:
    return [Part(text[first:last], voice, first, last) for first, last in _spans(text, start, end)]


def passage_of(entry: Entry, part: int) -> str:
    """With dots where the text goes on."""
    pieces = passages_of(entry)
    return f"{'...' * (part > 0)}{pieces[part].text.strip()}{'...' * (part + 1 < len(pieces))}"


def span_of(entry: Entry, part: int) -> Span:
    """Where a memory's passage lies in its words. That of a JSON value is taken from its most telling word."""
    whole, passage = entry.words, passages_of(entry)[part].text
    passage = passage.removeprefix(_label(whole) if part else "").strip()
    if (start := whole.find(passage)) >= 0:
        return start, start + len(passage)
    rarest = min(passage.split(), key=lambda each: whole.count(each) or len(whole), default="")
    start = max(whole.find(rarest) - passage.find(rarest), 0)
    return start, min(start + len(passage) * 5 // 4, len(whole))


def _of_memory(entry: Entry) -> list[str]:
    """Of its text and then of its value. A bare value goes under its key, which is what names it."""
    content = entry.content
    if content.value is None:
        sections = _SECTION.split(content.text) if len(content.text) > LONG_TEXT else [content.text]
        return [each for section in sections for each in split(section)]
    told = " ".join(_leaves(entry.value))
    if not content.text:
        return split(f"{content.key} = {told}" if content.key else told)
    # Adapters keep one text in both fields.
    known = set(terms(content.text))
    return split(content.text if known.issuperset(terms(told)) else f"{content.text}\n{told}")


def _leaves(value: object) -> Iterator[str]:
    """JSON without its punctuation and escapes."""
    if isinstance(value, dict):
        for name, each in value.items():
            yield name
            yield from _leaves(each)
    elif isinstance(value, list):
        for each in value:
            yield from _leaves(each)
    elif value is not None:
        yield str(value)


def split(text: str) -> list[str]:
    """A speaker's label opens every piece."""
    label = _label(text)
    return [label + text[start:end] for start, end in _spans(text, len(label), len(text))]


def _spans(text: str, start: int, stop: int) -> Iterator[Span]:
    """Breaks at a paragraph or a sentence where it can."""
    while True:
        dense = len(_UNSPACED.findall(text, start, start + _LENGTH)) > _UNSPACED_LENGTH // 2
        end = start + (_UNSPACED_LENGTH if dense else _LENGTH)
        if end >= stop:
            yield start, stop
            return
        cut = next(filter(None, (each.search(text, (start + end) // 2, end) for each in _BREAKS)), None)
        yield start, cut.end() if cut else end
        start = cut.end() if cut else end - _OVERLAP


def said_words(text: str) -> list[Word]:
    """Less those of a speaker's label."""
    label = _label(text)
    return [word for word in words(text) if word.start >= len(label)]


def read_passage(text: str) -> Passage:
    label, found = _label(text), words(text)
    if label:
        subjects = [word.term for word in found if word.start < len(label)]
    else:
        subjects = [word.term for word in found[:1] if word.start == 0 and text[0].isupper()]
    said = text[len(label) :]
    asking, said = _asking(said), said.strip()  # The patterns are slow over long padding.
    traits = (
        asking
        | Trait.TELLS_TIME * cues.tells_time(said)
        | Trait.FIRST_PERSON * cues.is_first_person(said)
        | Trait.TELLS_CHANGE * cues.tells_change(said)
        | Trait.SPOKEN * bool(label)
    )
    return Passage(text, found, label, subjects, traits, cues.count_names(said))


class Summary(NamedTuple):
    """What the index keeps of a passage."""

    terms: Counter[str]
    subjects: list[str]
    traits: int
    names: int


def summarise(text: str, voice: Voice, speaker: str | None = None) -> Summary:
    """Long answers and pasted material are most of a conversation's bulk, so they are read less closely."""
    if voice in (Voice.MODEL, Voice.PASTED):
        return Summary(count_terms(text), [], _of_an_answer(text), 0)
    passage = read_passage(text)
    found, subjects, traits = Counter(word.term for word in passage.words), passage.subjects, passage.traits
    if voice in (Voice.USER, Voice.LESSON):
        traits |= Trait.LEANS * references.leans(text) | Trait.TAKES_BACK * references.takes_back(text)
        if traits & Trait.LEANS:
            traits |= Trait.SAYS_HE_OR_SHE * people.leans_on_a_person(text)
        traits |= Trait.SETS_A_FRAME * references.sets_a_frame(text)
    if voice == Voice.BRIEF:
        traits = _of_an_answer(text) | traits & ~int(Trait.ASKS | Trait.ENDS_ASKING)
    if voice == Voice.USER:  # Who spoke is known, whatever the sentence opens with.
        subjects, traits = terms(speaker or ""), traits | Trait.SPOKEN
        found.update(subjects)
    return Summary(found, subjects, traits, passage.names)


def _of_an_answer(text: str) -> int:
    asking = _asking(text)
    return (0 if asking and references.is_a_courtesy(text) else asking) | Trait.OFFERS * offers_choices(text)


def size_of(text: str) -> int:
    """In characters of English that take as much room in a prompt."""
    return len(text) if text.isascii() else len(text) + 3 * len(_UNSPACED.findall(text))


def offers_choices(text: str) -> bool:
    return _SECOND_CHOICE.search(text) is not None


def closing_question(text: str, span: Span) -> Span:
    """The end of a model's passage, as far back as a reply to its question needs."""
    start, end = span
    pieces = pieces_of(text[start:end])
    asked = [i for i, each in enumerate(pieces) if _asking(each.text)]
    if not asked:
        return span
    first = asked[-2:][0]
    first -= first > 0 and references.offers_a_choice_above(pieces[first].text)
    return start + pieces[first].start, start + pieces[asked[-1]].end


def _asking(said: str) -> int:
    marks = ("?", "\uff1f")
    return Trait.ASKS * any(each in said for each in marks) | Trait.ENDS_ASKING * said.rstrip().endswith(
        marks
    )


def _label(text: str) -> str:
    match = _SPEAKER.match(text)
    return match[0] if match else ""
