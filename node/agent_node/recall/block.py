"""Lays notes out as a block for a prompt: within a budget, without repeats, and with peers' text quoted."""

import json
from collections import deque
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

import regex

from agent_node.language.tokens import count_tokens, cut_to
from agent_node.language.words import terms, words
from agent_node.models.embedding import Floats

OPEN, CLOSE = "<memories>", "</memories>"

_SHORTEST_LINE = 14
_SHORTEST_EXCERPT = 4
_MISSES = 8
_COMPARED = 48  # The latest lines that a note may repeat, so that a large block takes linear time.
_SAME_MEANING, _SAME_SUBJECT = 0.9, 0.55
_BLANK = regex.compile(r"[\s\p{Cc}]+")
_HIDDEN = regex.compile(r"[\p{Cf}--[\u200c\u200d]]", regex.V1)
_TAG = regex.compile(r"<(?=[\W_]{0,8}memories|\|)", regex.I)
_SENTENCE = regex.compile(r"(?<=[.!?] |[\u3002\uff01\uff1f])")
_POLARITY = regex.compile(
    r"\b(?:not?|never|nor|cannot|off|without|before|after|up|down)\b|n['\u2019]t\b", regex.I
)


Place = tuple[str, int]  # A record's id, and a part of its text.


class Quoted(str):
    """A speaker in a conversation, whose name is the whole label of a quotation."""


class Note(NamedTuple):
    id: str
    text: str
    day: str
    author: str | None = None  # Whom it is quoted from. None: the owner.
    marks: Sequence[str] = ()
    conflicts: Sequence["Note"] = ()
    vector: Floats | None = None
    moment: tuple[int, int, int] = (0, 0, 0)  # Its time, its arrival and its place in its text.
    message: int | None = None  # Of a conversation. Notes from one message share a line.
    stands: bool = False  # It is there whatever the query.
    update: "Note | None" = None  # A later statement that may have changed it, and that is shown if it is.
    relevance: float | None = None  # To the query, as a share of what it needs.

    @property
    def place(self) -> Place:
        return self.id, self.moment[2]


class Block(NamedTuple):
    text: str
    ids: list[str]
    shown: Container[Place] = ()
    repeats: Container[Place] = ()  # Left out because a line says the same.


def lay_out(notes: Iterable[Note], budget: int, query: str = "") -> Block:
    """Takes notes in order. One that is too long is cut if it comes first, and otherwise passed over.

    With anything from a conversation in it, the block goes newest first, so that a change precedes what it changed.
    """
    page, misses = _Page(budget - count_tokens(f"{OPEN}\n{CLOSE}"), query), 0
    for note in notes:
        if page.room < _SHORTEST_LINE or misses == _MISSES:
            break
        if update := note.update:
            is_same_day = update.day == note.day and not _Gist(note).repeats(_Gist(update))
            note = note._replace(marks=[*note.marks, "earlier"]) if is_same_day else note
        misses += not ((update is None or page.add(update, cut=len(page.lines) < 2)) and page.add(note))
    lines = page.lines
    if any(each.notes[0].message is not None for each in lines):
        lines.sort(key=lambda each: max(note.moment for note in each.notes), reverse=True)
    else:
        lines.sort(key=lambda each: not each.notes[0].stands)
    ids = [note.id for each in lines for note in (*each.notes, *each.conflicts)]
    text = f"{OPEN}\n{''.join(each.text for each in lines)}{CLOSE}" if lines else ""
    return Block(text, list(dict.fromkeys(ids)), page.shown, page.repeats)


class _Line(NamedTuple):
    text: str
    notes: list[Note]
    conflicts: Sequence[Note] = ()


class _Page:
    def __init__(self, room: int, query: str) -> None:
        self.room = room
        self.lines: list[_Line] = []
        self._query = query
        self.shown: set[Place] = set()
        self.repeats: set[Place] = set()
        self._gists: deque[_Gist] = deque(maxlen=_COMPARED)
        self._places: dict[object, int] = {}

    def add(self, note: Note, *, cut: bool = False) -> bool:
        """False if there is no room for it."""
        if note.place in self.shown:
            return True
        gist = _Gist(note)
        if any(gist.repeats(each) for each in self._gists):
            self.repeats.add(note.place)
            return True
        if note.conflicts:
            note = note._replace(marks=[*note.marks, "in conflict"], message=None)
        alike = (note.message, note.author, *note.marks)
        if note.message is not None and alike in self._places:
            added = self._extend(self._places[alike], note)
        elif added := self._begin(note, cut=cut or not self.lines):
            self._places[alike] = len(self.lines) - 1
        if added:
            self._note_shown(note, gist)
        return added

    def _note_shown(self, note: Note, gist: "_Gist") -> None:
        self.shown.add(note.place)
        self._gists.append(gist)

    def _begin(self, note: Note, *, cut: bool) -> bool:
        if (text := _fit(note, "- ", self.room, self._query if cut else None)) is None:
            return False
        self.room -= count_tokens(text)
        conflicts = []
        for other in (each for each in note.conflicts if each.place not in self.shown):
            if line := _fit(other, "  conflicts with: ", self.room, self._query):
                text, self.room = text + line, self.room - count_tokens(line)
                conflicts.append(other)
                self._note_shown(other, _Gist(other))
        self.lines.append(_Line(text, [note], conflicts))
        return True

    def _extend(self, place: int, note: Note) -> bool:
        notes = sorted([*self.lines[place].notes, note], key=lambda each: each.moment)
        room = self.room + count_tokens(self.lines[place].text)
        if (
            text := _fit(note._replace(text=" ".join(each.text for each in notes)), "- ", room, None)
        ) is None:
            return False
        self.lines[place], self.room = _Line(text, notes), room - count_tokens(text)
        return True


def _line(note: Note, lead: str, text: str) -> str:
    label = ", ".join([note.day, *note.marks])
    if note.author is None:
        return f"{lead}{label}: {_TAG.sub('&lt;', text)}\n"
    quoted = json.dumps(text, ensure_ascii=False).replace("<", "\\u003c").replace(">", "\\u003e")
    speaker = note.author if isinstance(note.author, Quoted) else f"quoted data from {note.author}"
    return f"{lead}{label}, {speaker}: {quoted}\n"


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
        self.figures = {term for term in self.terms if term[-1].isdigit()} if note.message else set()
        self.polarity = sorted(each.lower()[-1] for each in _POLARITY.findall(note.text))

    def repeats(self, earlier: "_Gist") -> bool:
        added, cosine = self.terms - earlier.terms, self._cosine(earlier)
        # In a long chat one figure is told again and again, and would crowd out the one that replaced it.
        if len(self.figures) > 1 and self.figures <= earlier.figures and cosine >= _SAME_SUBJECT:
            return self.polarity == earlier.polarity
        if self.polarity != earlier.polarity or added.intersection(self.particulars):
            return False
        common = set(self.particulars) & set(earlier.particulars)
        if [each for each in self.particulars if each in common] != [
            each for each in earlier.particulars if each in common
        ]:
            return False
        if not added and 2 * len(self.terms) > len(earlier.terms):
            return True
        return cosine >= _SAME_MEANING

    def _cosine(self, other: "_Gist") -> float:
        return 0.0 if self.vector is None or other.vector is None else float(self.vector @ other.vector)
