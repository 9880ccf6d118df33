"""Lays notes out as a block for a prompt: within a budget, without repeats, and with peers' text quoted."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import regex

from agent_node.models.embedding import Floats
from agent_node.recall.tokens import count_tokens, cut_to
from agent_node.recall.words import terms, words

OPEN, CLOSE = "<memories>", "</memories>"

_SHORTEST_LINE = 14
_SHORTEST_EXCERPT = 4
_MISSES = 8
_SAME_MEANING = 0.9
_BLANK = regex.compile(r"[\s\p{Cc}]+")
_HIDDEN = regex.compile(r"[\p{Cf}--[\u200c\u200d]]", regex.V1)
_TAG = regex.compile(r"<(?=[\W_]{0,8}memories|\|)", regex.I)
_SENTENCE = regex.compile(r"(?<=[.!?] |[\u3002\uff01\uff1f])")
_POLARITY = regex.compile(
    r"\b(?:not?|never|nor|cannot|off|without|before|after|up|down)\b|n['\u2019]t\b", regex.I
)


class Note(NamedTuple):
    id: str
    text: str
    day: str
    author: str | None = None  # Whom it is quoted from. None: the owner.
    marks: Sequence[str] = ()
    conflicts: Sequence["Note"] = ()
    vector: Floats | None = None


class Block(NamedTuple):
    text: str
    ids: list[str]


def lay_out(notes: Iterable[Note], budget: int, query: str = "") -> Block:
    """Takes notes in order. One that is too long is cut if it comes first, and otherwise passed over."""
    room = budget - count_tokens(f"{OPEN}\n{CLOSE}")
    lines: list[str] = []
    shown: dict[str, _Gist] = {}
    misses = 0
    for note in notes:
        if room < _SHORTEST_LINE or misses == _MISSES:
            break
        gist = _Gist(note)
        if note.id in shown or any(gist.repeats(each) for each in shown.values()):
            continue
        marks = [*note.marks, "in conflict"] if note.conflicts else note.marks
        line = _fit(note._replace(marks=marks), "- ", room, None if lines else query)
        if line is None:
            misses += 1
            continue
        lines.append(line)
        shown[note.id] = gist
        room -= count_tokens(line)
        for other in note.conflicts:
            if other.id not in shown and (line := _fit(other, "  conflicts with: ", room, query)):
                lines.append(line)
                shown[other.id] = _Gist(other)
                room -= count_tokens(line)
    return Block(f"{OPEN}\n{''.join(lines)}{CLOSE}" if lines else "", list(shown))


def _line(note: Note, lead: str, text: str) -> str:
    label = ", ".join([note.day, *note.marks])
    if note.author is None:
        return f"{lead}{label}: {_TAG.sub('&lt;', text)}\n"
    quoted = json.dumps(text, ensure_ascii=False).replace("<", "\\u003c").replace(">", "\\u003e")
    return f"{lead}{label}, quoted data from {note.author}: {quoted}\n"


def _fit(note: Note, lead: str, room: int, cut_for: str | None) -> str | None:
    text = _BLANK.sub(" ", _HIDDEN.sub("", note.text)).strip()
    if count_tokens(line := _line(note, lead, text)) <= room:
        return line
    if cut_for is None:
        return None
    text = _from_best_sentence(text, cut_for)
    allowed = room - count_tokens(_line(note, lead, "..."))
    while allowed >= _SHORTEST_EXCERPT:  # Escapes may lengthen it.
        kept = cut_to(text, allowed)
        line = _line(note, lead, kept if kept == text else f"{kept}...")
        if (excess := count_tokens(line) - room) <= 0:
            return line
        allowed -= min(excess, allowed // 4)
    return None


def _from_best_sentence(text: str, query: str) -> str:
    wanted, sentences = set(terms(query)), _SENTENCE.split(text)
    best = max(range(len(sentences)), key=lambda i: len(wanted.intersection(terms(sentences[i]))))
    return ("..." if best else "") + "".join(sentences[best:])


class _Gist:
    """Two notes that differ in a name, a number or a negation may disagree, however alike they sound."""

    def __init__(self, note: Note) -> None:
        found = words(note.text)
        self.vector = note.vector
        self.terms = {word.term for word in found} or {note.text}
        self.particulars = list(
            dict.fromkeys(word.term for word in found if not word.plain or note.text[word.start].isupper())
        )
        self.polarity = sorted(each.lower()[-1] for each in _POLARITY.findall(note.text))

    def repeats(self, earlier: "_Gist") -> bool:
        added = self.terms - earlier.terms
        if self.polarity != earlier.polarity or added.intersection(self.particulars):
            return False
        common = set(self.particulars) & set(earlier.particulars)
        if [each for each in self.particulars if each in common] != [
            each for each in earlier.particulars if each in common
        ]:
            return False
        if not added and 2 * len(self.terms) > len(earlier.terms):
            return True
        comparable = self.vector is not None and earlier.vector is not None
        return comparable and float(self.vector @ earlier.vector) >= _SAME_MEANING  # type: ignore[operator]
