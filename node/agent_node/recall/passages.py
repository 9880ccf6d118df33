"""Cuts a memory's text into passages that a model can read whole, and notes what each is like."""

from collections import Counter
from collections.abc import Iterator
from enum import IntEnum, IntFlag
from typing import NamedTuple

import regex

from agent_node.language import cues
from agent_node.language.sentences import pieces_of
from agent_node.language.words import UNSPACED, Word, count_terms, terms, words
from agent_node.memory import kinds
from agent_node.memory.entries import Entry

LONG_TEXT = 2_000  # Characters. Of a longer one, a prompt gets only the best passage.
SHORT_REPLY = 4  # Words, not counting stop words.
_LENGTH = 700  # Characters: about 160 tokens of English, which leaves room for denser text.
_UNSPACED_LENGTH = 240
_BREAKS = tuple(
    regex.compile(pattern, regex.REVERSE)
    for pattern in (r"\n\s*\n", r"[.!?]\s|[\n\u3002\uff01\uff1f]", r"\s", r"\W")
)
_SECTION = regex.compile(r"(?<=\n)(?<!^#.*\n+)(?=#{1,6} \S)", regex.M)
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_OVERLAP = 8

_SPEAKER = regex.compile(r"\p{L}[\w.'-]{0,30}(?: \p{L}[\w.'-]{0,30}){0,2}: ")


class Trait(IntFlag):
    ASKS = 1  # Holds a question.
    ENDS_ASKING = 2
    TELLS_TIME = 4
    FIRST_PERSON = 8
    SPOKEN = 16  # Has a speaker's label.
    TELLS_CHANGE = 32


class Voice(IntEnum):
    """What a passage is a part of."""

    MEMORY = 0
    USER = 1  # One sentence of a user's message.
    PASTED = 2
    MODEL = 3
    LESSON = 4  # A memory that was learned from a conversation, or a standing wish.


class Passage(NamedTuple):
    text: str
    words: list[Word]
    speaker: str  # From a label such as `Alice: `, or empty.
    subjects: list[str]  # The speaker's terms, or else the name that the text opens with.
    traits: int
    names: int  # Capitalised words inside sentences.

    @property
    def said(self) -> list[Word]:
        return [word for word in self.words if word.start >= len(self.speaker)]


def passages_of(entry: Entry) -> list[tuple[str, Voice]]:
    content = entry.content
    if not entry.is_turn:
        voice = Voice.LESSON if content.lesson or entry.type in kinds.STANDING else Voice.MEMORY
        return [(each, voice) for each in _of_memory(entry)]
    if content.source != "user":
        return [(each, Voice.MODEL) for each in split(content.text)]
    return [
        (each, Voice.PASTED if piece.pasted else Voice.USER)
        for piece in pieces_of(content.text)
        for each in (split(piece.text) if piece.pasted else [piece.text])
    ]


def passage_of(entry: Entry, part: int) -> str:
    """With dots where the text goes on."""
    pieces = passages_of(entry)
    return f"{'...' * (part > 0)}{pieces[part][0].strip()}{'...' * (part + 1 < len(pieces))}"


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
    """Breaks at a paragraph or a sentence where it can. A speaker's label opens every piece."""
    label = _label(text)
    pieces: list[str] = []
    start = len(label)
    while True:
        dense = len(_UNSPACED.findall(text, start, start + _LENGTH)) > _UNSPACED_LENGTH // 2
        end = start + (_UNSPACED_LENGTH if dense else _LENGTH)
        if end >= len(text):
            return [*pieces, label + text[start:]]
        cut = next(filter(None, (each.search(text, (start + end) // 2, end) for each in _BREAKS)), None)
        pieces.append(label + text[start : cut.end() if cut else end])
        start = cut.end() if cut else end - _OVERLAP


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


def summarise(text: str, voice: Voice) -> Summary:
    """Answers and pasted material are most of a conversation's bulk, so they are read less closely."""
    if voice in (Voice.MODEL, Voice.PASTED):
        return Summary(count_terms(text), [], _asking(text), 0)
    passage = read_passage(text)
    return Summary(
        Counter(word.term for word in passage.words), passage.subjects, passage.traits, passage.names
    )


def _asking(said: str) -> int:
    marks = ("?", "\uff1f")
    return Trait.ASKS * any(each in said for each in marks) | Trait.ENDS_ASKING * said.rstrip().endswith(
        marks
    )


def _label(text: str) -> str:
    match = _SPEAKER.match(text)
    return match[0] if match else ""
