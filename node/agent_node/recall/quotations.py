"""Reads the passages of turns for a block, and holds back the words that are out of use."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from agent_node.agent import Agent
from agent_node.language.words import terms
from agent_node.memory import catalog, entries
from agent_node.memory.entries import Entry, Span
from agent_node.memory.lifecycle.statuses import own_status, state_of
from agent_node.memory.query.selection import Selection
from agent_node.memory.write.policy import rules_for
from agent_node.recall.block import Note
from agent_node.recall.candidates import IS_A_WISH
from agent_node.recall.exchanges import Passage
from agent_node.recall.notes import note_of_turn
from agent_node.recall.passages import Part, Voice, passages_of
from agent_node.recall.preamble import is_offered
from agent_node.store.transaction import Txn

_MOSTLY = 0.6


class _Turn(NamedTuple):
    entry: Entry
    status: str
    lessons: dict[str, str]  # The words of each that is in use, by its id.
    withheld: set[int]  # Parts.
    has_lesson_out_of_use: bool


class Quotations:
    """Each turn is read and checked once for a block, whether it is a hit or lies beside one."""

    def __init__(self, agent: Agent, selection: Selection) -> None:
        self._agent, self._selection = agent, selection
        self._turns: dict[int, _Turn | None] = {}

    def notes(self, passages: Sequence[Passage]) -> list[Note | None]:
        """None for a passage that must not be shown."""
        if unread := sorted({each.seq for each in passages} - self._turns.keys()):
            self._turns |= self._agent.read(partial(self._read, seqs=unread))
        return list(map(self._note, passages))

    def of_spans(self, turn: Entry, spans: Iterable[tuple[int, Span]]) -> list[Note]:
        """Each with the number of its part. No search has rated them, so any of the user's may be a wish."""
        wish = IS_A_WISH * (turn.content.source == "user")
        unrated = Passage(*[0] * len(Passage._fields))._replace(seq=turn.record.seq, wish=wish)
        notes = self.notes(
            [unrated._replace(part=part, start=start, end=end) for part, (start, end) in spans]
        )
        return [each for each in notes if each]

    def _note(self, passage: Passage) -> Note | None:
        turn, span = self._turns[passage.seq], (passage.start, passage.end)
        if turn is None or passage.part in turn.withheld:
            return None
        lessons = _lessons_in(turn, span) if turn.lessons else []
        if passage.wish >= IS_A_WISH and not (lessons or self._takes_wishes(turn.entry)):
            return None
        return note_of_turn(turn.entry, span, turn.status, lessons, pasted=passage.voice == Voice.PASTED)

    def _takes_wishes(self, turn: Entry) -> bool:
        """Where the write policy refuses or holds wishes, a turn must not bring one in as it was said."""
        rules = rules_for(self._agent.settings, turn.content.scope)
        return not (rules.barred | rules.held) & {"preference", "constraint"}

    def _read(self, txn: Txn, seqs: Sequence[int]) -> dict[int, _Turn | None]:
        read: dict[int, _Turn | None] = dict.fromkeys(seqs)
        by_id = {each.entry.record.id: each for each in self._turns.values() if each}
        for seq in seqs:
            entry = entries.load(txn, seq)
            if entry is None or not is_offered(txn, entry, self._selection):
                continue
            if entry.content.source == "user":
                read[seq] = by_id[entry.record.id] = _with_lessons(txn, entry)
            elif all(_is_wholly_in_use(txn, id, by_id) for id in entry.content.derived_from):
                read[seq] = _Turn(entry, own_status(txn, entry), {}, set(), False)
        return read


def _is_wholly_in_use(txn: Txn, id: bytes, known: dict[bytes, _Turn]) -> bool:
    """An answer may repeat its question, so it is out of use with any part of that."""
    question = known.get(id) or ((found := entries.find(txn, id)) and _with_lessons(txn, found))
    return not question or (question.status == "active" and not question.has_lesson_out_of_use)


def _with_lessons(txn: Txn, entry: Entry) -> _Turn:
    in_use, withheld, is_out = {}, set[int](), False
    for lesson in catalog.derived_from(txn, entry.record.id):
        if lesson.is_turn or not lesson.content.lesson:
            continue
        if (status := state_of(txn, lesson).status) == "active":
            words = lesson.content.text.removeprefix(f"{lesson.content.name}: ")
            in_use[lesson.record.id.hex()] = words.rstrip(".").casefold()
        else:
            withheld.update(_said_by(lesson, passages_of(entry), status))
            is_out = True
    return _Turn(entry, own_status(txn, entry), in_use, withheld, is_out)


def _lessons_in(turn: _Turn, span: Span) -> list[str]:
    shown = " ".join(turn.entry.content.text[slice(*span)].split()).casefold()
    return [id for id, words in turn.lessons.items() if words in shown]


def _said_by(lesson: Entry, parts: Sequence[Part], status: str) -> list[int]:
    """The sentences that a lesson came from. An LLM may have reworded it, and then the closest count.

    A newer version outdates a lesson, but not the other things that its sentence said.
    """
    text, learned = lesson.content.text, set(terms(lesson.content.text))
    found = [set(terms(each.text) if each.voice == Voice.USER else ()) for each in parts]
    sources = [i for i, each in enumerate(parts) if text[1:-1] in each.text]
    if not sources:
        shares = [len(learned & each) / max(min(len(learned), len(each)), 1) for each in found]
        sources = [i for i, share in enumerate(shares) if share >= min(_MOSTLY, max(shares))]
    return [
        i for i in sources if status != "superseded" or len(learned & found[i]) >= _MOSTLY * len(found[i])
    ]
