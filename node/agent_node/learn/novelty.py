"""Decides whether a message is new. Every door and file format gets this one answer.

A message is not new if its scope holds, or has erased, the same words of the same speaker:

1. with the same id from the client, or the same time of day, in any session;
2. in the same session, unless both have times and those differ;
3. in an opening that was copied from another session, as a fork's is (`_is_copy`).

Of an erased message, another program's log may give a slightly other time, or the time that it lacked. That is the
same message if the time is before the erasure.

Nor is an answer of a run that was given something which has since been erased, or one that repeats an erased
message of its conversation.
All else is new, so what the user really says again is kept, and counts again.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice, product
from typing import NamedTuple

from msgspec.structs import replace

from agent_node import limits, times
from agent_node.agent import Agent
from agent_node.learn.transcript import Turn
from agent_node.log.scopes import ROOT, Digests
from agent_node.memory import catalog, marks
from agent_node.memory.entries import Entry
from agent_node.memory.erase import answers, erased
from agent_node.store.transaction import Txn

PART_CHARACTERS = limits.RECORD_BYTES // 8
_UNIQUE_ROW = 16  # A shorter id is a counter, which other conversations use too.
_TELLING_ANSWER = 80  # A model doesn't write so many characters twice by chance.
_SESSIONS_TRIED = 8


class Origin(NamedTuple):
    """Where a conversation says that it comes from."""

    session: str
    forked_from: str | None = None
    # For one with no id of its own: the session that its first message would have made by itself.
    grown_from: str | None = None


class Part(NamedTuple):
    """A message, or as much of a long one as a record holds."""

    number: int  # Of its turn.
    start: int
    speaker: str
    text: str
    stamp: int | None  # Its own time.
    at: int | None  # Its own, or that of the message before it or of the conversation.
    row: str | None
    name: str | None
    nth: int  # Among those with its words and stamp.

    def mark(self, session: str) -> bytes:
        speaker = marks.speaker_of(self.speaker, self.name)
        if self.row:
            return marks.of_row(self.row, speaker, self.text, self.nth)
        return marks.in_session(session, speaker, self.text, self.stamp, self.nth)

    def all_marks(self, session: str) -> list[bytes]:
        """As `marks.of_turn` would give them, had it been stored."""
        dated = [] if self.at is None else [marks.of_moment(self.speaker, self.text, self.at)]
        return [self.mark(session), marks.of_words(self.speaker, self.text), *dated]

    def among(self, turns: Iterator[Entry], nth: int) -> Entry | None:
        """The nth of these turns, which have its words, unless someone else said that one."""
        held = next(islice(turns, nth - 1, None), None)
        return (
            held
            if held and (held.content.name == self.name or None in (held.content.name, self.name))
            else None
        )


class Known(NamedTuple):
    turn: Entry | None  # None: it was erased.


_ERASED = Known(None)


def parts_of(turns: Sequence[Turn], dates: Sequence[int | None]) -> list[Part]:
    parts = []
    said: Counter[tuple[str, str, int | None]] = Counter()
    for number, (turn, at) in enumerate(zip(turns, dates, strict=True)):
        row = turn.row if turn.row and len(turn.row) >= _UNIQUE_ROW else None
        for start in range(0, len(turn.text) if turn.speaker in ("user", "model") else 0, PART_CHARACTERS):
            text = turn.text[start : start + PART_CHARACTERS]
            said[same := (turn.speaker, text, turn.at)] += 1
            parts.append(Part(number, start, turn.speaker, text, turn.at, at, row, turn.name, said[same]))
    return parts


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"\w+", text.casefold()), ""])


class Novelty:
    """Each look-up is a transaction of its own, since a conversation may be of any length."""

    def __init__(self, agent: Agent, scope: Digests, origin: Origin, *, again: bool = False) -> None:
        """With `again`, what was erased counts as new."""
        self._agent, self._scope, self._origin = agent, scope, origin
        self._again = again

    def of(self, parts: Sequence[Part]) -> list[Known | None]:
        """None for each part that is new."""
        known: list[Known | None] = []
        if parts and not self._agent.read(partial(self._marked, part=parts[0])):
            used = {self._origin.session}
            while copy := self._copied(parts[len(known) :], used):
                used.add(copy[0])
                known += copy[1]
        known += [self._agent.read(partial(self._itself, part=each)) for each in parts[len(known) :]]
        if self._again:
            return [each if each and each.turn else None for each in known]
        if self._agent.read(self._is_closed):
            return self._without_late_answers(parts, known, range(len(parts)))
        if _ERASED not in known:
            return known
        said = ((part.speaker, part.text, each == _ERASED) for part, each in zip(parts, known, strict=True))
        return self._without_late_answers(parts, known, answers.echoes(said))

    def _is_closed(self, txn: Txn) -> bool:
        """Whether the model of this session, or of the one that it was forked from, has seen something erased."""
        runs = map(marks.of_run, filter(None, (self._origin.session, self._origin.forked_from)))
        places = product((ROOT, self._scope), runs)
        return any(erased.holds(txn, *each) for each in places)

    def _without_late_answers(
        self, parts: Sequence[Part], known: list[Known | None], places: Iterable[int]
    ) -> list[Known | None]:
        """They count as erased from now on, so that a copy of this session doesn't bring them either."""
        late = {at: parts[at] for at in places if parts[at].speaker == "model" and known[at] is None}
        placed = [
            (self._scope, mark) for part in late.values() for mark in part.all_marks(self._origin.session)
        ]
        if placed:
            self._agent.write(lambda txn: erased.add(txn, self._agent.writer, placed))
        return [_ERASED if at in late else each for at, each in enumerate(known)]

    def rolled_back(self, turns: Sequence[Turn]) -> list[Entry]:
        """What this session holds only because it was learned before the roll-back."""

        def held(some: Sequence[Turn]) -> dict[bytes, Entry]:
            known = self.of(parts_of(some, [each.at for each in some]))
            return {each.turn.record.id: each.turn for each in known if each and each.turn}

        standing = held([each for each in turns if not each.rolled_back])
        given_up = (each for id, each in held(turns).items() if id not in standing)
        return [each for each in given_up if each.content.session == self._origin.session]

    def with_sessions_of_lessons(self, turns: Sequence[Turn]) -> list[Turn]:
        """Where no turns are kept, a fork's copy is known by the lesson that it gave in the session that is named."""
        if not (parent := self._origin.forked_from):
            return list(turns)

        def lessons(txn: Txn) -> list[str]:
            held = catalog.under(txn, catalog.in_session(parent))
            return [
                _words(each.content.text)
                for each in held
                if each.scope == self._scope and each.content.lesson
            ]

        unmatched, placed = self._agent.read(lessons), []
        for turn in turns:
            said = _words(turn.text) if turn.speaker == "user" else ""
            given = {each for each in unmatched if each in said}
            for each in given:
                unmatched.remove(each)
            placed.append(replace(turn, session=parent) if given else turn)
        return placed

    def grown_session(self, known: Sequence[Known | None]) -> str | None:
        """The session that a conversation with no id lies in whole, or goes on from the end of."""
        last = next((each.turn for each in reversed(known) if each and each.turn), None)
        if self._origin.grown_from is None or last is None:
            return None
        end = self._agent.read(lambda txn: catalog.last_turn(txn, self._scope, last.content.session))
        return last.content.session if all(known) or (end and end.record.id == last.record.id) else None

    def _erased(self, txn: Txn, mark: bytes) -> bool:
        return erased.holds(txn, self._scope, mark)

    def _marked(self, txn: Txn, part: Part) -> Known | None:
        session = self._origin.session
        # Released stores knew neither rows nor names.
        own = list({each.mark(session): each for each in (part, part._replace(row=None, name=None))})
        if held := next(filter(None, (catalog.marked_turn(txn, self._scope, mark) for mark in own)), None):
            return Known(held)
        return _ERASED if any(self._erased(txn, mark) for mark in own) else None

    def _itself(self, txn: Txn, part: Part) -> Known | None:
        """Rules 1 and 2."""
        if known := self._marked(txn, part):
            return known
        scope, session, words = self._scope, self._origin.session, (part.speaker, part.text)
        if part.stamp is None:
            held = part.among(catalog.turns_saying_in(txn, scope, session, *words), part.nth)
            return Known(held) if held and not part.row else None
        if part.stamp % times.DAY:  # A bare date is no moment.
            if held := part.among(catalog.turns_saying(txn, scope, *words, part.stamp), part.nth):
                return Known(held)
            if self._erased(txn, marks.of_moment(*words, part.stamp)):
                return _ERASED
            near = marks.of_sendings_near(*words, part.stamp)
            if any(erased.came_after(txn, scope, each, part.stamp) for each in near):
                return _ERASED
        undated = part._replace(stamp=None, row=None).mark(session)
        held = catalog.marked_turn(txn, scope, undated)
        if held and held.record.header.time >= part.stamp:  # It was learned with no time, after it was said.
            return Known(held)
        if self._erased(txn, undated) and self._erased_undated(txn, part, part.stamp):
            return _ERASED
        return self._read_differently(txn, part)

    def _erased_undated(self, txn: Txn, part: Part, said: int) -> bool:
        return erased.came_after(txn, self._scope, marks.of_sending(part.speaker, part.text, None), said)

    def _read_differently(self, txn: Txn, part: Part) -> Known | None:
        """An earlier release kept more of a program's text around the user's words, and hid fewer secrets."""
        if part.speaker != "user" or part.stamp is None or not part.stamp % times.SECOND:
            return None
        pieces = part.text.split("[secret]")
        moment = catalog.turns_in(self._scope, self._origin.session) + catalog.time_key(part.stamp)
        for held in islice(catalog.under(txn, moment), _SESSIONS_TRIED):
            is_theirs = held.scope == self._scope and held.content.source == "user"
            if is_theirs and all(piece in held.content.text for piece in pieces):
                return Known(held)
        return None

    def _copied(self, parts: Sequence[Part], used: set[str]) -> tuple[str, list[Known]] | None:
        """The longest start of these that one other session holds. A fork of a fork has several in a row."""
        runs = [
            (session, self._run(parts, session)) for session in self._sources(parts) if session not in used
        ]
        copies = [
            (session, run)
            for session, run in runs
            if run and self._is_copy(parts[: len(run)], run, session, opens=len(used) == 1)
        ]
        return max(copies, key=lambda each: len(each[1]), default=None)

    def _sources(self, parts: Sequence[Part]) -> list[str]:
        """The sessions to try: those that it names, and those that hold its first message that was not erased."""

        def holders(txn: Txn, part: Part) -> list[str] | None:
            held = islice(catalog.turns_saying(txn, self._scope, part.speaker, part.text), _SESSIONS_TRIED)
            sessions = [each.content.session or "" for each in held]
            return None if self._erased(txn, marks.of_words(part.speaker, part.text)) else sessions

        found = (self._agent.read(partial(holders, part=each)) for each in parts)
        sessions = next((each for each in found if each is not None), [])
        _, *relatives = self._origin
        return list(
            dict.fromkeys([*filter(None, relatives), *sessions, ""])
        )  # The last finds only the erased.

    def _run(self, parts: Sequence[Part], session: str) -> list[Known]:
        run: list[Known] = []
        said: Counter[tuple[str, str]] = Counter()
        for part in parts:
            said[words := (part.speaker, part.text)] += 1
            known = self._agent.read(partial(self._held_in, session=session, part=part, nth=said[words]))
            if known is None:
                break
            run.append(known)
        return run

    def _held_in(self, txn: Txn, session: str, part: Part, nth: int) -> Known | None:
        """Another date makes it another message, except in a fork, which may stamp its copies anew."""
        words, at = (part.speaker, part.text), None if self._origin.forked_from else part.at
        if held := part.among(catalog.turns_saying_in(txn, self._scope, session, *words), nth):
            is_same = at is None or held.at == at or (held.content.at is None and held.at > at)
            return Known(held) if is_same else None
        mark = marks.of_words(*words) if at is None else marks.of_moment(*words, at)
        if not (self._erased(txn, mark) or (part.stamp and self._erased_undated(txn, part, part.stamp))):
            return None
        return self._marked(txn, part) or _ERASED  # The owner may have taken it again.

    def _is_copy(self, parts: Sequence[Part], run: Sequence[Known], session: str, *, opens: bool) -> bool:
        """Rule 3. People repeat a sentence, but a whole exchange with its answer does not come twice."""
        _, *relatives = self._origin
        if session in relatives:
            mark = parts[0]._replace(stamp=None, row=None).mark(session)
            if any(each.turn for each in run) or self._agent.read(partial(self._erased, mark=mark)):
                return True
        if len(run) > 1 and not all(each.turn for each in run):
            return True  # To bring back what was erased is the worse mistake.
        asked = sum(each.speaker == "user" for each in parts)
        lengths = [len(each.text) for each in parts if each.speaker == "model"]
        is_likely = self._origin.forked_from or (self._origin.grown_from and opens)
        return bool(asked and lengths and (is_likely or asked > 1 or max(lengths) >= _TELLING_ANSWER))
