"""Chooses the notes for a prompt: those that bear on a query, or without one those that always stand."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from agent_node.agent import Agent
from agent_node.language.questions import Intent, intent_of, is_about_the_asker
from agent_node.memory import entries, kinds
from agent_node.memory.entries import Entry
from agent_node.memory.query.selection import Selection
from agent_node.memory.write.policy import rules_for
from agent_node.recall import backlog, facets, index, prompt_scores, said
from agent_node.recall.block import Block, Note, Quoted, lay_out
from agent_node.recall.candidates import Options
from agent_node.recall.notes import note_of, note_of_turn, sentence_behind
from agent_node.recall.passages import Voice
from agent_node.recall.query import shorten
from agent_node.recall.reasons import NEAR_MISSES, Reason, reasons
from agent_node.recall.rescoring import Ranked
from agent_node.recall.said import Said, Sentence
from agent_node.recall.search import Hit, Search
from agent_node.store import feed
from agent_node.store.timeslices import keeping_turn
from agent_node.store.transaction import Txn

PREAMBLE_TYPES = kinds.STANDING | {"decision"}

_SHARE_OF_BEST = 0.5
_IRRELEVANT_IN_A_ROW = 25
_STEP = 25
_POOL, _TOKENS_PER_LINE, _LARGEST_POOL = 80, 20, 1_000
_WRITTEN_ON_PURPOSE = 0.15  # What a memory is worth above a sentence that is as close to the query.
_UPDATED_LINES = 3
_ONE_FACT = 80  # Characters. What is like a longer line may be like any of its parts.
_CHANGED_FACT, _CHANGED_WISH = 0.35, 0.6  # How alike a later statement must be to come along.
_CHANGED_PART = 0.9
_WISH_IN_A_TURN = 0.3  # The share of the usual relevance that it needs with `standing`.
# With `standing`, how many other lines go before each wish.
_BETWEEN_WISHES: dict[Intent, int] = {"help": 1, "fact": 5, "answer": 5}


class Request(NamedTuple):
    query: str
    budget: int
    standing: bool = False
    said: Sequence[str] = ()  # What the prompt holds already.
    explain: bool = False


class Chosen(NamedTuple):
    block: Block
    notice: str | None = None  # The search's.
    reasons: list[Reason] | None = None


@keeping_turn()
def choose(agent: Agent, request: Request, selection: Selection, options: Options) -> Chosen:
    """With no query, the block is a preamble of what always stands."""
    if not request.query.strip():
        types = selection.types or PREAMBLE_TYPES
        return _laid_out(
            chain(*(_standing(agent, selection, types, own=own) for own in (True, False))), request
        )
    chooser = _Chooser(agent, request, selection, options)
    return _laid_out(chooser.notes(), request, chooser.irrelevant())._replace(notice=chooser.notice)


def _laid_out(notes: Iterator[Note], request: Request, irrelevant: Iterable[Note] = ()) -> Chosen:
    offered: list[Note] = []

    def noting() -> Iterator[Note]:
        for note in notes:
            offered.append(note)
            yield note

    block = lay_out(noting(), request.budget, shorten(request.query))
    if not request.explain:
        return Chosen(block)
    return Chosen(block, reasons=reasons(block, [*offered, *islice(notes, NEAR_MISSES - 1)], irrelevant))


class _Chooser:
    """Memories come in the order of `recall`, and what was said in the order of its score."""

    def __init__(self, agent: Agent, request: Request, selection: Selection, options: Options) -> None:
        self._agent, self._request, self._selection = agent, request, selection
        self._query = shorten(request.query)
        self._intent = intent_of(self._query)
        self._held = " ".join(" ".join(request.said).split())
        self._search = Search(agent, request.query, selection, options, voices=[Voice.MEMORY])
        self.notice = self._search.notice
        self._shares: dict[int, float] = {}  # Each memory's relevance, as a share of what it needed.
        self._missed: list[Hit] = []
        self._said: Said | None = None
        if candidates := self._search.among(said.VOICES, without=["subject"]):
            size = min(_POOL + request.budget // _TOKENS_PER_LINE + 2 * len(request.said), _LARGEST_POOL)
            self._said = agent.read(
                partial(
                    Said,
                    candidates=candidates,
                    intent=self._intent,
                    size=size,
                    topics=self._search.topics(),
                    literal=self._search.is_literal,
                    personal=request.standing or is_about_the_asker(self._query),
                )
            )

    def notes(self) -> Iterator[Note]:
        relevant = self._with_updates(self._relevant())
        return _woven(self._wishes(), relevant, self._intent) if self._request.standing else relevant

    def irrelevant(self) -> Iterator[Note]:
        """Those that came closest, of what `notes` has passed over so far."""
        near: list[Hit | Sentence] = [*self._missed, *(self._said.nearly(NEAR_MISSES) if self._said else ())]
        yield from filter(None, map(self._note, sorted(near, key=self._share, reverse=True)))

    def _share(self, found: Hit | Sentence) -> float:
        return self._shares[found.entry.record.seq] if isinstance(found, Hit) else found.relevance

    def _relevant(self) -> Iterator[Note]:
        sentences = ((each.score, each) for each in (self._said.best_first() if self._said else ()))
        for _, found in heapq.merge(self._memories(), sentences, key=lambda each: -each[0]):
            if note := self._note(found):
                yield note

    def _memories(self) -> Iterator[tuple[float, Hit | Sentence]]:
        search, best, misses = self._search, 0.0, 0
        for hit in search.hits(_STEP):
            found, floor = relevance(hit.ranked, search.size, literal=search.is_literal)
            needed = max(floor, min(best * _SHARE_OF_BEST, prompt_scores.HIGHEST_FLOOR))
            self._shares[hit.entry.record.seq] = found / needed
            if found >= needed:
                best, misses = max(best, found), 0
                yield found - hit.ranked.coverage / 4 + _WRITTEN_ON_PURPOSE, hit
                continue
            self._missed.append(hit)
            if (misses := misses + 1) == _IRRELEVANT_IN_A_ROW:
                return

    def _wishes(self) -> Iterator[Note]:
        """The owner's own stand whatever the query. One that is only in a turn must bear on it."""
        if self._said is None:
            yield from _standing(self._agent, self._selection, kinds.STANDING, own=True)
            return
        for wish in self._said.wishes():
            if wish.voice != Voice.LESSON and wish.relevance < _WISH_IN_A_TURN:
                continue
            if (note := self._note(wish)) and (wish.relevance >= 1 or self._is_own(note)):
                yield self._updated(note._replace(stands=True), _CHANGED_WISH)

    def _is_own(self, note: Note) -> bool:
        return note.author is None or isinstance(note.author, Quoted)

    def _with_updates(self, notes: Iterator[Note]) -> Iterator[Note]:
        """The best lines bring the later statements that may have changed them."""
        for note in islice(notes, _UPDATED_LINES):
            yield self._updated(note, _CHANGED_FACT if len(note.text) < _ONE_FACT else _CHANGED_PART)
        yield from notes

    def _updated(self, note: Note, alike_enough: float) -> Note:
        found = self._said.updates_of(note.vector, *note.moment[:2], alike_enough) if self._said else []
        later = (each for each in map(self._note, found) if each and each.moment > note.moment)
        return note._replace(update=next((each for each in later if each.message != note.message), None))

    def _note(self, found: Hit | Sentence) -> Note | None:
        note = self._agent.read(partial(self._read, found=found))
        if note is not None and isinstance(found, Hit):
            self._search.pass_over_copies(found.entry)
        if note is None or " ".join(note.text.split()).strip(".") in self._held:
            return None
        vector = found.ranked.vector if isinstance(found, Hit) else found.vector
        return note._replace(vector=vector, relevance=self._share(found))

    def _read(self, txn: Txn, found: Hit | Sentence) -> Note | None:
        selection = self._selection
        if isinstance(found, Hit):
            return (
                note_of(txn, found.entry, found.ranked.part) if _is_offered(found.entry, selection) else None
            )
        entry = entries.load(txn, found.seq)
        if entry is None or not (selection.admits(txn, entry) and _is_offered(entry, selection)):
            return None
        if not entry.is_turn:  # A lesson and its sentence must come out as the same note.
            behind = (
                sentence_behind(txn, entry) if selection.turns and entry.type not in kinds.STANDING else None
            )
            note = (
                note_of_turn(txn, *behind, self._query)
                if behind and selection.admits(txn, behind[0])
                else None
            )
            return note if isinstance(note, Note) else note_of(txn, entry, found.part)
        note = note_of_turn(txn, entry, found.part, self._query)
        if isinstance(note, Entry):
            return note_of(txn, note)
        if found.wish >= said.IS_A_WISH and not _takes_wishes(self._agent, entry):
            return None
        return None if note is None or note.text.strip(".") in self._request.query else note


def _takes_wishes(agent: Agent, turn: Entry) -> bool:
    """Where the write policy refuses or holds wishes, a turn must not bring one in as it was said."""
    rules = rules_for(agent.settings, turn.content.scope)
    return not (rules.barred | rules.held) & {"preference", "constraint"}


def _woven(wishes: Iterator[Note], others: Iterator[Note], intent: Intent) -> Iterator[Note]:
    """A request for help opens with a wish. A question of fact gets its answer first."""
    yield from islice(others, 0 if intent == "help" else _BETWEEN_WISHES[intent])
    for wish in wishes:
        yield wish
        yield from islice(others, _BETWEEN_WISHES[intent])
    yield from others


def relevance(ranked: Ranked, among: int, *, literal: bool) -> tuple[float, float]:
    """How relevant a memory is by itself, and the floor."""
    if literal or ranked.cosine is None:
        return ranked.coverage, prompt_scores.floor(among, literal=True)
    found = prompt_scores.relevance(np.array(ranked.cosine), np.array(ranked.coverage))
    return float(found), prompt_scores.floor(among, literal=False)


def _is_offered(entry: Entry, selection: Selection) -> bool:
    """A session's working notes are for that session alone."""
    content = entry.content
    return kinds.tier(entry.type, content.decay) != "working" or content.session in (
        None,
        *selection.sessions,
    )


def _standing(agent: Agent, selection: Selection, types: frozenset[str], *, own: bool) -> Iterator[Note]:
    """Newest first, and within each few the surest first."""
    narrowed = replace(selection, types=types & (selection.types or types))
    if not narrowed.types:
        return
    backlog.catch_up(agent)
    shown: set[int] = set()
    newest = agent.read(partial(_newest_first, selection=narrowed, own=own))
    left = (seq for seq, wording in newest if wording not in shown)
    while seqs := list(islice(left, _STEP)):
        for note, wording in agent.read(partial(_notes, seqs=seqs, selection=narrowed)):
            shown.add(wording)
            yield note


def _newest_first(txn: Txn, selection: Selection, *, own: bool) -> Iterator[tuple[int, int]]:
    """Each memory's seq and wording."""
    columns, position = index.load_columns(txn), feed.position(txn)
    rows = facets.rows_of(txn, columns, selection, position)
    owners = facets.rows_of(txn, columns, replace(selection, authors=frozenset({txn.owner})), position)
    rows = rows[(np.isin(rows, owners) == own) & (columns["part"][rows] == 0)]
    rows = rows[np.lexsort((rows, columns["at"][rows]))[::-1]]
    return zip(columns["seq"][rows].tolist(), columns["wording"][rows].tolist(), strict=True)


def _notes(txn: Txn, seqs: Sequence[int], selection: Selection) -> list[tuple[Note, int]]:
    found = filter(None, (entries.load(txn, seq) for seq in seqs))
    offered = [each for each in found if _is_offered(each, selection) and selection.admits(txn, each)]
    notes = [(note_of(txn, each), index.wording_of(each)) for each in offered]
    return sorted(notes, key=lambda each: "tentative" in each[0].marks)
