"""Reads memories and the passages of turns for a block, and holds back the words that are out of use."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple, cast

from agent_node.agent import Agent
from agent_node.language.references import picks_a_choice
from agent_node.language.words import terms
from agent_node.memory import catalog, entries
from agent_node.memory.entries import Entry, Span
from agent_node.memory.lifecycle import lineage, reviews
from agent_node.memory.lifecycle.statuses import own_status, state_of
from agent_node.memory.query.selection import Selection
from agent_node.memory.write.policy import rules_for
from agent_node.recall import threads
from agent_node.recall.block import Note
from agent_node.recall.candidates import IS_A_WISH
from agent_node.recall.checked import checked_so_far, depends_only_on_the_feed
from agent_node.recall.exchanges import Passage
from agent_node.recall.notes import note_of, note_of_turn
from agent_node.recall.passages import Part, Trait, Voice, closing_question, passages_of
from agent_node.recall.preamble import is_offered
from agent_node.store.transaction import Txn

_MOSTLY = 0.6
_QUESTION = re.compile(r"^\(asked: .*?\?\) ")  # How a lesson that was a reply opens.


class _Turn(NamedTuple):
    entry: Entry
    status: str
    lessons: dict[str, str]  # The words of each that is in use, by its id.
    withheld: set[int]  # Parts.
    has_lesson_out_of_use: bool
    is_settled: bool  # Only a new record can change any of this.
    notes: dict[tuple[Span, bool], Note]  # Those made so far.


class Memory(NamedTuple):
    entry: Entry
    notes: list[Note]  # Its own. A message's is followed by those of its thread that it needs.
    turn: int | None  # The seq of the one that it was learned from.
    is_settled: bool


class Quotations:
    """Each record is read and checked once, whether it is a hit or lies beside one."""

    def __init__(self, agent: Agent, selection: Selection) -> None:
        self._agent, self._selection = agent, selection
        self._checked = agent.read(checked_so_far)
        self._turns: dict[int, _Turn | None] = {}

    def memory(self, passage: Passage) -> Memory | None:
        """None for one that must not be shown."""
        selection, memory = self._checked.get((passage.seq, passage.part), (None, None))
        if selection != self._selection:
            memory = self._agent.read(partial(self._read_memory, passage=passage))
            if memory and memory.is_settled:
                self._checked[passage.seq, passage.part] = self._selection, memory
        return cast("Memory | None", memory)

    def notes(self, passages: Sequence[Passage], whole: int | None = None) -> list[Note | None]:
        """None for a passage that must not be shown. After the first `whole`, a model's gives what its reply needs."""
        unread = []
        for seq in sorted({each.seq for each in passages} - self._turns.keys()):
            selection, self._turns[seq] = self._checked.get(seq, (None, None))
            if selection != self._selection:
                unread.append(seq)
                self._turns[seq] = None
        if unread:
            read = self._agent.read(partial(self._read_turns, seqs=unread))
            self._turns |= read
            self._checked |= {seq: (self._selection, each) for seq, each in read.items() if each.is_settled}
        return [
            self._note(each, whole=True) if whole is None or i < whole else self._beside(each, passages)
            for i, each in enumerate(passages)
        ]

    def of_spans(self, turn: Entry, spans: Iterable[tuple[int, Span]]) -> list[Note]:
        """Each with the number of its part. No search has rated them, so any of the user's may be a wish."""
        wish = IS_A_WISH * (turn.content.source == "user")
        unrated = Passage(*[0] * len(Passage._fields))._replace(seq=turn.record.seq, wish=wish)
        notes = self.notes(
            [unrated._replace(part=part, start=start, end=end) for part, (start, end) in spans]
        )
        return [each for each in notes if each]

    def _beside(self, passage: Passage, others: Sequence[Passage]) -> Note | None:
        """Most long answers number their points, and few replies pick one."""
        if passage.traits & Trait.OFFERS:
            reply = min((each for each in others if each.place > passage.place), default=None)
            said = reply and self._note(reply, whole=True)
            if passage.voice != Voice.MODEL or (said and picks_a_choice(said.shown)):
                return self._note(passage, whole=True)
            if not passage.traits & Trait.ASKS:
                return None
        return self._note(passage, whole=False)

    def _note(self, passage: Passage, whole: bool) -> Note | None:
        turn, span = self._turns[passage.seq], (passage.start, passage.end)
        if turn is None or passage.part in turn.withheld:
            return None
        if (note := turn.notes.get((span, whole))) is None:
            content = turn.entry.content
            shown = span if whole or content.source == "user" else closing_question(content.text, span)
            note = turn.notes[span, whole] = note_of_turn(
                turn.entry, shown, turn.status, _lessons_in(turn, span), pasted=passage.voice == Voice.PASTED
            )
        is_barred = passage.wish >= IS_A_WISH and not (note.lessons or self._takes_wishes(turn.entry))
        return None if is_barred else note

    def _takes_wishes(self, turn: Entry) -> bool:
        """Where the write policy refuses or holds wishes, a turn must not bring one in as it was said."""
        rules = rules_for(self._agent.settings, turn.content.scope)
        return not (rules.barred | rules.held) & {"preference", "constraint"}

    def _read_memory(self, txn: Txn, passage: Passage) -> Memory | None:
        entry = entries.load(txn, passage.seq)
        if entry is None or not is_offered(txn, entry, self._selection):
            return None
        notes = [note_of(txn, entry, passage.part)]
        others = threads.beside(txn, entry) if entry.is_interaction else []
        notes += [note_of(txn, each) for each in others if is_offered(txn, each, self._selection)]
        turn = next(iter(lineage.cited_turns(txn, entry)), None)
        return Memory(entry, notes, turn.record.seq if turn else None, _is_settled(txn, entry))

    def _read_turns(self, txn: Txn, seqs: Sequence[int]) -> dict[int, _Turn]:
        read: dict[int, _Turn] = {}
        by_id = {each.entry.record.id: each for each in self._turns.values() if each}
        for seq in seqs:
            entry = entries.load(txn, seq)
            if entry is None or not is_offered(txn, entry, self._selection):
                continue
            if entry.content.source == "user":
                read[seq] = by_id[entry.record.id] = _with_lessons(txn, entry)
                continue
            # An answer may repeat its question, so it is out of use with any part of that.
            questions = [by_id.get(id) or _question(txn, id) for id in entry.content.derived_from]
            if all(each.status == "active" and not each.has_lesson_out_of_use for each in questions if each):
                is_settled = _is_settled(txn, entry) and all(each and each.is_settled for each in questions)
                read[seq] = _Turn(entry, own_status(txn, entry), {}, set(), False, is_settled, {})
        return read


def _is_settled(txn: Txn, entry: Entry) -> bool:
    """A review may bring an anchor, and whether a peer's version of a key counts is the owner's choice."""
    state = state_of(txn, entry)
    return depends_only_on_the_feed(txn, entry) and not (state.steps or state.conflicts)


def _question(txn: Txn, id: bytes) -> _Turn | None:
    entry = entries.find(txn, id)
    return entry and _with_lessons(txn, entry)


def _with_lessons(txn: Txn, entry: Entry) -> _Turn:
    in_use, withheld, is_out, is_settled = {}, set[int](), False, _is_settled(txn, entry)
    for lesson in catalog.derived_from(txn, lineage.first_id(entry)):
        if lesson.is_turn or not lesson.content.lesson:
            continue
        if entry.content.corrects and reviews.waits_under(txn, lesson):
            continue  # A remainder doesn't hold the words that were withdrawn.
        is_settled = is_settled and _is_settled(txn, lesson)
        if (status := state_of(txn, lesson).status) == "active":
            words = lesson.content.text.removeprefix(f"{lesson.content.name}: ")
            in_use[lesson.record.id.hex()] = _QUESTION.sub("", words).rstrip(".").casefold()
        else:
            withheld.update(_said_by(lesson, passages_of(entry), status))
            is_out = True
    return _Turn(entry, own_status(txn, entry), in_use, withheld, is_out, is_settled, {})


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
