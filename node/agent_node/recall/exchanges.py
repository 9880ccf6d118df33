"""Finds how much of a conversation a sentence needs around it to keep its sense, from the index alone.

No wording is a sure sign of a joke or of a later correction, so the user's side of a short conversation is shown
whole. In a longer one, a sentence brings what its wording leans on, and what takes it back.
"""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from agent_node.recall.candidates import Candidates
from agent_node.recall.passages import Trait, Voice
from agent_node.recall.signals import Flags, Numbers, Places

_WHOLE_MESSAGE = 260  # Characters. Of a longer one, only some sentences are shown.
_WHOLE_CONVERSATION, _MOST_MESSAGES = 620, 6
_LABEL, _HEADING = 14, 40  # What they cost, in characters of text.
_REACH = 48  # Passages on each side.
_LOOKS_BACK, _LOOKS_AHEAD = 2, 3  # The user's messages.
_FEW_WORDS, _SHORT_REPLY = 2, 7  # Terms.
_COLUMNS = ("seq", "part", "voice", "traits", "length", "characters", "start", "end", "wish", "sketch")


class Passage(NamedTuple):
    place: int
    seq: int
    part: int
    voice: int
    traits: int
    length: int
    characters: int
    start: int
    end: int
    wish: int
    sketch: int


Message = list[Passage]


class Exchanges:
    def __init__(self, candidates: Candidates) -> None:
        self._candidates = candidates
        voices, firsts = candidates["voice"], candidates.starts[:-1]
        typed = (voices == Voice.USER) & (candidates["characters"] <= _WHOLE_MESSAGE)
        opens = ((voices == Voice.USER) | (voices == Voice.PASTED)) & (candidates["part"] == 0)
        characters = np.add.reduceat((candidates["end"] - candidates["start"]) * typed, firsts)
        messages = np.add.reduceat(opens, firsts, dtype=np.intp)
        self._is_short = (messages > 0) & (messages <= _MOST_MESSAGES) & (characters <= _WHOLE_CONVERSATION)
        self._sizes = characters + 2 * _LABEL * messages
        self._read: dict[tuple[int, int], list[Message]] = {}

    def _thread(self, places: Places | int) -> Places:
        return np.searchsorted(self._candidates.starts, places, "right") - 1

    def groups(self, places: Places, alone: Flags) -> tuple[Numbers, Numbers, Numbers]:
        """For each passage: a number that it shares with those that are shown with it, about how many characters
        they take together, and how many it adds to that itself. `alone` marks those that need no others."""
        voices, characters, seqs = (
            self._candidates.column(each, places) for each in ("voice", "characters", "seq")
        )
        own = self._candidates.column("end", places) - self._candidates.column("start", places)
        own = np.where(own, own, characters) + _LABEL
        threads = self._thread(places)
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
        thread, candidates = int(self._thread(lesson)), self._candidates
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
        return Passage(place, *(int(self._candidates[name][place]) for name in _COLUMNS))

    def around(self, hit: Passage, *, narrowly: bool = False) -> list[Passage]:
        """In order, with the hit."""
        thread = int(self._thread(hit.place))
        first, last = self._candidates.starts[thread : thread + 2].tolist()
        is_short = self._is_short[thread] and not narrowly
        reach = _MOST_MESSAGES * _REACH if is_short else _REACH
        messages = self._messages(max(first, hit.place - reach), min(last, hit.place + reach))
        exchange = _Exchange(messages)
        at = next(i for i, each in enumerate(messages) if hit in each)
        exchange.show(at, [hit])
        for i in exchange.users if is_short else ():
            exchange.show(i, [each for each in messages[i] if _is_in_whole(each)])
        return sorted(exchange.shown)

    def _messages(self, first: int, last: int) -> list[Message]:
        if (first, last) not in self._read:
            columns = (self._candidates[name][first:last].tolist() for name in _COLUMNS)
            passages = map(Passage._make, zip(range(first, last), *columns, strict=True))
            said = (each for each in passages if each.end)
            self._read[first, last] = [list(group) for _, group in groupby(said, lambda each: each.seq)]
        return self._read[first, last]


def _is_in_whole(passage: Passage) -> bool:
    return passage.voice == Voice.USER and passage.characters <= _WHOLE_MESSAGE


def _having(message: Message, trait: int) -> Message:
    return [each for each in message if each.traits & trait]


_LEANS, _ASKS, _TAKES_BACK, _SETS_A_FRAME = (
    int(each) for each in (Trait.LEANS, Trait.ASKS, Trait.TAKES_BACK, Trait.SETS_A_FRAME)
)


class _Exchange:
    """Whatever is shown brings what it needs in its turn, up to a few messages away."""

    def __init__(self, messages: list[Message]) -> None:
        self._messages = messages
        self.users = [i for i, each in enumerate(messages) if each[0].voice in (Voice.USER, Voice.PASTED)]
        self.shown: set[Passage] = set()

    def show(self, at: int, wanted: Message, depth: int = 0) -> None:
        if not wanted or self.shown.issuperset(wanted):
            return
        if at in self.users:
            self._show_said(at, self._within(self._messages[at], wanted), wanted, depth)
            return
        self.shown.update(wanted)
        if asked := [i for i in self.users if i < at][-1:]:
            self.show(asked[0], self._closing(asked[0]), _LOOKS_BACK)
        if at + 1 in self.users and self._replies(at + 1) and self._messages[at][-1] in wanted:
            self.show(at + 1, self._messages[at + 1][:1], _LOOKS_BACK)

    def _show_said(self, at: int, shown: Message, wanted: Message, depth: int) -> None:
        message, rank = self._messages[at], self.users.index(at)
        self.shown.update(shown)
        if message[0] in shown and at and at - 1 not in self.users and self._replies(at):
            self.shown.add(self._messages[at - 1][-1])
        before, after = (
            self.users[max(rank - _LOOKS_BACK, 0) : rank],
            self.users[rank + 1 : rank + 1 + _LOOKS_AHEAD],
        )
        if before and depth < _LOOKS_BACK and self._leans(message, wanted):
            self.show(before[-1], self._closing(before[-1]), depth + 1)
        if depth <= _LOOKS_BACK:
            for others, trait in ((before, _SETS_A_FRAME), (after, _TAKES_BACK)):
                for i in others:
                    self.show(i, _having(self._messages[i], trait), _LOOKS_BACK + 1)

    def _within(self, message: Message, wanted: Message) -> Message:
        typed = [each for each in message if each.voice == Voice.USER]
        if typed and _is_in_whole(typed[0]):
            return [*typed, *wanted]
        shown = [*wanted, *_having(typed, _SETS_A_FRAME | _TAKES_BACK)]
        for passage in wanted:
            before = [each for each in typed if each.place < passage.place][-_LOOKS_BACK:]
            leaning = passage
            while before and (leaning.traits & (_LEANS | _TAKES_BACK) or leaning.voice == Voice.PASTED):
                shown.append(leaning := before.pop())
            shown += [each for each in typed if each.place == passage.place + 1 and each.traits & _LEANS]
        return shown

    def _closing(self, at: int) -> Message:
        return [each for each in self._messages[at] if each.voice == Voice.USER][-1:]

    def _replies(self, at: int) -> bool:
        """Whether the user's message answers what the model asked or offered just before it."""
        opening, before = self._messages[at][0], self._messages[at - 1][-1]
        if opening.traits & _ASKS and not opening.traits & _LEANS:
            return False
        if before.traits & _ASKS:
            return bool(opening.traits & _LEANS) or opening.length <= _SHORT_REPLY
        return bool(opening.traits & _LEANS and before.traits & Trait.OFFERS)

    def _leans(self, message: Message, wanted: Message) -> bool:
        """Whether what is wanted of a message depends on something that the message itself doesn't say."""
        first = min(wanted)
        told = sum(each.length for each in message if each.place < first.place)
        is_bare = sum(each.length for each in message) <= _FEW_WORDS
        return is_bare or (told <= _FEW_WORDS and bool(first.traits & (_LEANS | _TAKES_BACK)))
