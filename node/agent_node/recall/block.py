"""Lays notes out as a block for a prompt: within a budget, without repeats, and with others' words quoted.

Memories come first, each with its date. Conversations follow in the order in which they were said, under their days.
"""

import json
from collections import deque
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import groupby
from typing import Literal, NamedTuple

import regex

from agent_node.language.english import WEEKDAYS
from agent_node.language.tokens import count_tokens, cut_to
from agent_node.language.words import terms
from agent_node.memory.entries import Span
from agent_node.memory.lifecycle.excerpts import GAP
from agent_node.memory.lifecycle.traces import Part
from agent_node.models.embedding import Floats
from agent_node.recall.repeats import Gist

OPEN, CLOSE = "<memories>", "</memories>"

_SHORTEST_LINE = 14
_SHORTEST_EXCERPT = 4
_MISSES = 8
_COMPARED = 48  # The latest lines that a note may repeat, so that a large block takes linear time.
_UNSEEN = regex.compile(r"[\p{Cc}\p{Cf}--[\s\u200c\u200d]]", regex.V1)
_TAG = regex.compile(r"<(?=[\W_]{0,8}memories|\|)", regex.I)
_SENTENCE = regex.compile(r"(?<=[.!?]\s|[\n\u3002\uff01\uff1f])")

Outcome = Literal["added", "repeat", "no_room"]


class Quoted(str):
    """The whole label of a quotation."""


class Note(NamedTuple):
    """A memory, or one passage of a turn."""

    id: str
    text: str  # All of the record's words.
    day: str
    author: str | None = None  # Whom it is quoted from. None: the owner.
    marks: Sequence[str] = ()
    span: Span | None = None  # The part to show. None: all.
    lead: str = ""  # What names the text, such as its key.
    status: str = "active"
    conflicts: Sequence["Note"] = ()
    vector: Floats | None = None
    moment: tuple[int, int] = (0, 0)  # When it was said in a conversation, and its arrival.
    conversation: object = None  # Of a turn.
    lessons: Sequence[str] = ()  # The ids of those whose very words it shows.
    stands: bool = False  # It is there whatever the query.

    @property
    def where(self) -> Span:
        return self.span or (0, len(self.text))

    @property
    def shown(self) -> str:
        return self.text[slice(*self.where)]


class Block(NamedTuple):
    text: str
    ids: list[str]
    parts: Sequence[Part] = ()


def lay_out(notes: Iterable[Note], budget: int, query: str = "") -> Block:
    """Takes notes in order. One that is too long is cut if it comes first, and otherwise passed over."""
    page = Page(budget, query)
    for note in notes:
        if page.is_full:
            break
        page.tried(page.add([note], cut=page.is_empty))
    return page.block()


class _Line(NamedTuple):
    note: Note
    spans: tuple[Span, ...]
    text: str
    tokens: int
    conflicts: Sequence["_Line"] = ()


class Page:
    """A block in the making."""

    def __init__(self, budget: int, query: str = "") -> None:
        self.room = budget - count_tokens(f"{OPEN}\n{CLOSE}")
        self._query = query
        self._misses = 0
        self._memories: dict[str, _Line] = {}
        self._said: dict[tuple[str, str | None], _Line] = {}  # By record and speaker.
        self._headings: set[tuple[str, object]] = set()
        self._lessons: dict[str, list[str]] = {}  # By turn.
        self._ids: set[str] = set()
        self._wordings: set[tuple[str | None, str]] = set()
        self._gists: deque[tuple[str | None, Gist]] = deque(maxlen=_COMPARED)

    @property
    def is_empty(self) -> bool:
        return not self._ids

    @property
    def is_full(self) -> bool:
        return self.room < _SHORTEST_LINE or self._misses >= _MISSES

    def shrink(self, tokens: int) -> None:
        self.room = min(self.room, tokens)

    def tried(self, outcome: Outcome) -> None:
        """After a few that had no room, nothing more is worth trying."""
        self._misses += outcome == "no_room"

    def add(self, notes: Sequence[Note], *, cut: bool = False) -> Outcome:
        """One memory, or the passages of one exchange: all or none. With `cut`, a lone note is cut to fit."""
        return (
            self._add_memory(notes[0], cut) if notes[0].conversation is None else self._add_said(notes, cut)
        )

    def _add_memory(self, note: Note, cut: bool) -> Outcome:
        if note.id in self._ids:
            return "added"
        gist = Gist(note.lead + note.shown, note.vector)
        # A reply may echo its question, and still say that the other side agrees.
        speaker = note.author if isinstance(note.author, Quoted) else None
        if any(by == speaker and gist.repeats(each) for by, each in self._gists):
            return "repeat"
        if note.conflicts:
            note = note._replace(marks=[*note.marks, "in conflict"])
        if (line := self._fit(note, "- ", self.room, cut)) is None:
            return "no_room"
        self.room -= line.tokens
        self._gists.append((speaker, gist))
        conflicts = []
        for other in (each for each in note.conflicts if each.id not in self._ids):
            if under := self._fit(other, "  conflicts with: ", self.room, cut=True):
                self.room -= under.tokens
                conflicts.append(under)
        self._memories[note.id] = line._replace(conflicts=conflicts)
        self._ids.update(each.note.id for each in (line, *conflicts))
        return "added"

    def _add_said(self, notes: Sequence[Note], cut: bool) -> Outcome:
        if all(self._shows(each) for each in notes):
            return "added"
        is_learned = self._memories.keys() & notes[0].lessons  # A lesson stands alone, and needs no exchange.
        if is_learned or all((each.author, each.shown) in self._wordings for each in notes):
            return "repeat"
        headings = {(each.day, each.conversation) for each in notes} - self._headings
        room = self.room - sum(count_tokens(_heading(day)) for day, _ in headings)
        # A lesson needs no line of its own once its very words are quoted.
        quoted = [
            id
            for each in notes
            for id in each.lessons
            if id in self._memories and not self._memories[id].conflicts
        ]
        room += sum(self._memories[id].tokens for id in set(quoted))
        lines = {}
        for key, group in groupby(sorted(notes, key=_speech), _speech):
            some, old = list(group), self._said.get(key)
            spans = _merged(some[0].text, [*(old.spans if old else ()), *(each.where for each in some)])
            if old is None or spans != old.spans:
                lines[key] = _line(some[0], "", spans)
                room -= lines[key].tokens - (old.tokens if old else 0)
        if room < 0 and cut and len(notes) == 1:
            room += lines[key].tokens
            if line := self._fit(notes[0], "", room, cut):
                notes = [notes[0]._replace(lessons=())]
            lines, room = ({key: line}, room - line.tokens) if line else ({}, -1)
        if room < 0:
            return "no_room"
        self.room, self._said, self._headings = room, self._said | lines, self._headings | headings
        for id in set(quoted):
            del self._memories[id]
        for note in notes:
            self._wordings.add((note.author, note.shown))
            self._lessons.setdefault(note.id, []).extend(note.lessons)
            self._ids.update((note.id, *note.lessons))
        return "added"

    def _shows(self, note: Note) -> bool:
        (start, end), line = note.where, self._said.get(_speech(note))
        return line is not None and any(first <= start and end <= last for first, last in line.spans)

    def _fit(self, note: Note, opening: str, room: int, cut: bool) -> _Line | None:
        if (line := _line(note, opening, (note.where,))).tokens <= room:
            return line
        if not cut:
            return None
        start, end = note.where[0] + _best_sentence(note.shown, self._query), note.where[1]
        allowed = room - _line(note, opening, ((start, start),)).tokens
        while allowed >= _SHORTEST_EXCERPT:  # Escapes may lengthen it.
            line = _line(note, opening, ((start, start + len(cut_to(note.text[start:end], allowed))),))
            if line.tokens <= room:
                return line
            allowed -= min(line.tokens - room, allowed // 4)
        return None

    def block(self) -> Block:
        memories = sorted(
            self._memories.values(), key=lambda each: (0, *each.note.moment) if each.note.stands else (1,)
        )
        lines = [each for line in memories for each in (line, *line.conflicts)]
        texts = [each.text for each in lines]
        days: dict[tuple[str, object], list[_Line]] = {}
        for line in sorted(self._said.values(), key=lambda each: (each.note.moment, each.spans)):
            days.setdefault((line.note.day, line.note.conversation), []).append(line)
        for (day, _), said in days.items():
            lines += said
            texts += [_heading(day), *(each.text for each in said)]
        parts: dict[str, Part] = {}
        for note, spans, *_ in lines:
            earlier = parts[note.id].spans if note.id in parts else ()
            parts[note.id] = Part(note.id, tuple(sorted(earlier + spans)), note.status)
        ids = dict.fromkeys(each for id in parts for each in (id, *self._lessons.get(id, ())))
        return Block(f"{OPEN}\n{''.join(texts)}{CLOSE}" if lines else "", list(ids), list(parts.values()))


def _speech(note: Note) -> tuple[str, str | None]:
    return note.id, note.author


def _heading(day: str) -> str:
    return f"{day} {WEEKDAYS[date.fromisoformat(day).weekday()].title()}\n"


def _merged(text: str, spans: Iterable[Span]) -> tuple[Span, ...]:
    """Those that only blanks and punctuation part become one."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start - merged[-1][1] < len(GAP) and not _has_words(text[merged[-1][1] : start]):
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return tuple(merged)


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def _line(note: Note, opening: str, spans: tuple[Span, ...]) -> _Line:
    """With dots where the record's words go on."""
    whole, start, end = note.text, spans[0][0], spans[-1][1]
    before, after = _has_words(whole[max(start - 80, 0) : start]), _has_words(whole[end : end + 80])
    text = f"{note.lead}{'...' * before}{GAP.join(whole[slice(*each)] for each in spans)}{'...' * after}"
    text = " ".join((text if text.isprintable() else _UNSEEN.sub("", text)).split())
    labels = [note.day] * (note.conversation is None) + list(note.marks)
    if note.author is None:
        text = _TAG.sub("&lt;", text)
    else:
        labels.append(note.author if isinstance(note.author, Quoted) else f"quoted data from {note.author}")
        text = json.dumps(text, ensure_ascii=False).replace("<", "\\u003c")
    line = f"{opening}{', '.join(labels)}: {text}\n"
    return _Line(note, spans, line, count_tokens(line))


def _best_sentence(text: str, query: str) -> int:
    """Where it starts."""
    wanted, sentences = set(terms(query)), _SENTENCE.split(text)
    best = max(range(len(sentences)), key=lambda i: len(wanted.intersection(terms(sentences[i]))))
    return sum(map(len, sentences[:best]))
