"""Finds how much of a conversation a sentence needs around it to keep its sense, from the index alone.

No wording is a sure sign of a joke or of a later correction, so the user's side of a short conversation is shown
whole. In a longer one, a sentence brings the brief remarks near it, what its wording leans on, and what takes it back.
"""

from bisect import bisect
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from agent_node.recall.candidates import Candidates
from agent_node.recall.passages import Trait, Voice
from agent_node.recall.signals import Flags, Numbers, Places

_WHOLE_MESSAGE = 260  # Characters. Of a longer one, only some sentences are shown.
_BRIEF = 120
_WHOLE_CONVERSATION, _MOST_MESSAGES, _MOST_WITH_ANSWERS = 620, 6, 2
_LABEL, _HEADING = 14, 40  # What they cost, in characters of text.
_REACH = 32  # Passages on each side.
_LOOKS_BACK, _LOOKS_AHEAD = 2, 3  # The user's messages.
_DEEPEST = 3  # Steps from the hit.
_FEW_WORDS, _SHORT_REPLY = 2, 7  # Terms.
_COLUMNS = (
    "seq",
    "part",
    "voice",
    "traits",
    "length",
    "names",
    "size",
    "message",
    "start",
    "end",
    "wish",
    "sketch",
)


class Passage(NamedTuple):
    place: int
    seq: int
    part: int
    voice: int
    traits: int
    length: int
    names: int
    size: int
    message: int
    start: int
    end: int
    wish: int
    sketch: int


Message = list[Passage]

# As plain numbers, which are several times as quick to compare.
_USER, _PASTED = _USERS = int(Voice.USER), int(Voice.PASTED)
_LEANS, _SAYS_HE_OR_SHE, _TAKES_BACK = int(Trait.LEANS), int(Trait.SAYS_HE_OR_SHE), int(Trait.TAKES_BACK)
_ASKS, _OFFERS, _SETS_A_FRAME = int(Trait.ASKS), int(Trait.OFFERS), int(Trait.SETS_A_FRAME)


class Exchanges:
    def __init__(self, candidates: Candidates) -> None:
        self._candidates = candidates
        voices, firsts = candidates["voice"], candidates.starts[:-1]
        typed = (voices == Voice.USER) & (candidates["message"] <= _WHOLE_MESSAGE)
        opens = ((voices == Voice.USER) | (voices == Voice.PASTED)) & (candidates["part"] == 0)
        characters = np.add.reduceat(candidates["size"] * typed, firsts, dtype=np.intp)
        messages = np.add.reduceat(opens, firsts, dtype=np.intp)
        has_answers = np.logical_or.reduceat((voices == Voice.BRIEF) | (voices == Voice.MODEL), firsts)
        most = np.where(has_answers, _MOST_WITH_ANSWERS, _MOST_MESSAGES)  # `remarks_near` needs answers.
        self._is_short = (messages > 0) & (messages <= most) & (characters <= _WHOLE_CONVERSATION)
        self._sizes = characters + 2 * _LABEL * messages
        self._columns = [candidates[name] for name in _COLUMNS]
        self._starts: list[int] = candidates.starts.tolist()
        self._read: dict[tuple[int, int], list[Message]] = {}

    def groups(self, places: Places, alone: Flags) -> tuple[Numbers, Numbers, Numbers]:
        """For each passage: a number that it shares with those that are shown with it, about how many characters
        they take together, and how many it adds to that itself. `alone` marks those that need no others."""
        voices, characters, seqs = (
            self._candidates.column(each, places) for each in ("voice", "message", "seq")
        )
        own = self._candidates.column("size", places).astype(np.intp) + _LABEL
        threads = np.searchsorted(self._candidates.starts, places, "right") - 1
        in_short = self._is_short[threads] & ~alone
        in_whole = (voices == Voice.USER) & (characters <= _WHOLE_MESSAGE)
        groups = np.where(
            in_short, -1 - threads, np.where(in_whole, 2 * seqs.astype(np.intp), 2 * places + 1)
        )
        sizes = (
            np.where(in_short, self._sizes[threads], np.where(in_whole, characters + _LABEL, own)) + _HEADING
        )
        is_extra = in_short & ~in_whole & (voices != Voice.LESSON)
        return np.unique(groups, return_inverse=True)[1], sizes, own * is_extra

    def sentence_of(self, lesson: int, seq: int) -> Passage | None:
        """The sentence of a turn that has most of the words of the lesson at a place."""
        thread, candidates = bisect(self._starts, lesson) - 1, self._candidates
        first, last = candidates.starts[thread : thread + 2]
        places = first + np.flatnonzero(candidates["seq"][first:last] == seq)
        if not len(places):
            return None
        sketches, wanted = candidates.column("sketch", places), candidates["sketch"][lesson]
        shared = np.bitwise_count(sketches & wanted)
        best = int(shared.argmax())
        is_alike = 2 * shared[best] > min(np.bitwise_count(wanted), np.bitwise_count(sketches[best]))
        return self.passage(int(places[best])) if is_alike else None

    def passage(self, place: int) -> Passage:
        return Passage(place, *[each.item(place) for each in self._columns])

    def around(self, hit: Passage, *, or_alone: bool) -> Iterator[list[Passage]]:
        """The ways to show a hit, widest first: in all of a short conversation, among the remarks near it, and in what
        its wording needs."""
        thread = bisect(self._starts, hit.place) - 1
        first, last = self._starts[thread : thread + 2]
        reach = _MOST_MESSAGES * _REACH if self._is_short[thread] else _REACH
        messages = self._messages(max(first, hit.place - reach), min(last, hit.place + reach))
        exchange = _Exchange(messages)
        at = next(i for i, each in enumerate(messages) if each[0].seq == hit.seq)
        exchange.show(at, [hit])
        ways = [sorted(exchange.shown)]
        for others in (exchange.remarks_near(at), exchange.users if self._is_short[thread] else ()):
            for i in others:
                exchange.show(i, [each for each in messages[i] if _is_in_whole(each)], _DEEPEST)
            if len(exchange.shown) > len(ways[-1]):
                ways.append(sorted(exchange.shown))
        yield from reversed(ways)
        if or_alone and len(ways[0]) > 1:
            yield [hit]

    def _messages(self, first: int, last: int) -> list[Message]:
        if (first, last) not in self._read:
            columns = (each[first:last].tolist() for each in self._columns)
            passages = map(Passage._make, zip(range(first, last), *columns, strict=True))
            said = (each for each in passages if each.end)
            self._read[first, last] = [list(group) for _, group in groupby(said, attrgetter("seq"))]
        return self._read[first, last]


def _is_in_whole(passage: Passage) -> bool:
    return passage.voice == _USER and passage.message <= _WHOLE_MESSAGE


def _having(message: Message, trait: int) -> Message:
    return [each for each in message if each.traits & trait]


class _Exchange:
    """Whatever is shown brings what it needs in its turn, up to a few messages away."""

    def __init__(self, messages: list[Message]) -> None:
        self._messages = messages
        self.users = [i for i, each in enumerate(messages) if each[0].voice in _USERS]
        self.shown: set[Passage] = set()

    def show(self, at: int, wanted: Message, depth: int = 0) -> None:
        if not wanted or self.shown.issuperset(wanted):
            return
        if at in self.users:
            self._show_said(at, wanted, depth)
            return
        self.shown.update(wanted)
        if asked := [i for i in self.users if i < at][-1:]:
            self.show(asked[0], self._closing(asked[0]), 1)
        if at + 1 in self.users and self._replies(at + 1) and self._messages[at][-1] in wanted:
            self.show(at + 1, self._messages[at + 1][:1], 1)

    def remarks_near(self, at: int) -> list[int]:
        """The user's brief messages to a model around a brief one, any of which may frame or correct it."""
        rank = bisect(self.users, at) - 1
        if rank < 0 or self._messages[self.users[rank]][0].message > _WHOLE_MESSAGE:
            return []
        near = self.users[max(rank - _LOOKS_BACK, 0) : rank + 1 + _LOOKS_AHEAD]
        return [
            i
            for i in near
            if i - 1 not in self.users
            and self._messages[i][0].message <= _BRIEF
            and not all(each.traits & _ASKS for each in self._messages[i])
        ]

    def _show_said(self, at: int, wanted: Message, depth: int) -> None:
        message, rank = self._messages[at], self.users.index(at)
        shown = self._within(message, wanted)
        self.shown.update(shown)
        if message[0] in shown and at and at - 1 not in self.users and self._replies(at):
            self.shown.add(self._messages[at - 1][-1])
        before, after = (
            self.users[max(rank - _LOOKS_BACK, 0) : rank],
            self.users[rank + 1 : rank + 1 + _LOOKS_AHEAD],
        )
        if before and depth < _DEEPEST and _leans(message, wanted, shown):
            self.show(before[-1], self._closing(before[-1]), depth + 1)
        if not depth and message[0].message <= _WHOLE_MESSAGE:
            # In a chat with a model, a few words just before or after are cheap, and may be the frame.
            for i in (*before[-1:], *after[:1]):
                if abs(i - at) > 1 and self._messages[i][0].message <= _BRIEF:
                    self.show(i, self._closing(i), 1)
        if depth < _DEEPEST:
            for others, trait in ((before, _SETS_A_FRAME), (after, _TAKES_BACK)):
                for i in others:
                    self.show(i, _having(self._messages[i], trait), depth + 1)

    def _within(self, message: Message, wanted: Message) -> Message:
        typed = [each for each in message if each.voice == _USER]
        if typed and _is_in_whole(typed[0]):
            return [*typed, *wanted]
        shown = [*wanted, *_having(typed, _SETS_A_FRAME | _TAKES_BACK)]
        for passage in wanted:
            before = [each for each in typed if each.place < passage.place][-_LOOKS_BACK:]
            leaning = passage
            while before and (leaning.traits & (_LEANS | _TAKES_BACK) or leaning.voice == _PASTED):
                shown.append(leaning := before.pop())
            shown += [each for each in typed if each.place == passage.place + 1 and each.traits & _LEANS]
        return shown

    def _closing(self, at: int) -> Message:
        return [each for each in self._messages[at] if each.voice == _USER][-1:]

    def _replies(self, at: int) -> bool:
        """Whether the user's message answers what the model asked or offered just before it."""
        opening, before = self._messages[at][0], self._messages[at - 1][-1]
        if opening.traits & _ASKS and not opening.traits & _LEANS:
            return False
        if before.traits & _ASKS:
            return bool(opening.traits & _LEANS) or opening.length <= _SHORT_REPLY
        return bool(opening.traits & _LEANS and before.traits & _OFFERS)


def _leans(message: Message, wanted: Message, shown: Message) -> bool:
    """Whether what is shown of a message depends on something that the message itself doesn't say."""
    told = names = 0
    for each in message:
        opens_on_it = each.traits & (_LEANS | _TAKES_BACK) and told <= _FEW_WORDS
        if (opens_on_it and each in wanted) or (
            each.traits & _SAYS_HE_OR_SHE and not names and each in shown
        ):
            return True
        told, names = told + each.length, names + each.names
    return told <= _FEW_WORDS or bool(message[0].traits & _TAKES_BACK)
