"""Makes the block for a prompt: ranks passages for the query, and shows the best with what their sense needs."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from agent_node.agent import Agent
from agent_node.language import progress
from agent_node.language.questions import asks_to_know, resumes
from agent_node.memory import kinds
from agent_node.memory.query.selection import Selection
from agent_node.models.embedding import Floats
from agent_node.recall import index, signals, threads
from agent_node.recall.block import Block, Note, Outcome, Page
from agent_node.recall.candidates import Options
from agent_node.recall.exchanges import Exchanges, Passage
from agent_node.recall.features import Table
from agent_node.recall.last_session import last_session
from agent_node.recall.notes import note_of
from agent_node.recall.passages import Trait, Voice
from agent_node.recall.preamble import preamble
from agent_node.recall.query import for_a_prompt
from agent_node.recall.quotations import Quotations
from agent_node.recall.reasons import NEAR_MISSES, Reason, Reasons, Why
from agent_node.recall.relevance import relevance_of
from agent_node.recall.search import Search
from agent_node.store.transaction import Txn

_SHORTLIST, _TOKENS_PER_PASSAGE, _LONGEST_SHORTLIST = 80, 25, 1_000
# At 0 the likeliest exchange goes first whatever its length, and at 1 the likeliest for each token.
_THRIFT = 0.7
# The share of the budget that standing memories get before anything else. Later they get what is left.
_STANDING_SHARE = {"help": 0.25, "fact": 0.085, "answer": 0.085, "profile": 0.0}
_FOR_THE_WORLD = 240  # Tokens, for a question that nothing here clearly bears on.
_LONGEST_SAID = (
    20  # Messages, for which the shortlist makes room in case their wording differs from the turns'.
)
_SHARE_OF_LAST_SESSION = 0.45
_QUOTABLE = 16  # Characters. Anything shorter may be in the prompt by chance.
_CHARACTERS_PER_TOKEN = 4  # At most.
_TOKENS_OF_A_LABEL = 15


class Request(NamedTuple):
    query: str
    budget: int
    standing: bool = False
    said: Sequence[str] = ()  # The conversation so far, which the prompt holds already.
    explain: bool = False
    coding: bool = False


class Chosen(NamedTuple):
    block: Block
    notice: str | None = None  # The search's.
    reasons: list[Reason] | None = None


class _Hit(NamedTuple):
    place: int
    relevance: float
    vector: Floats | None
    wording: tuple[int, int]  # Of its record, and its part.


def choose(agent: Agent, request: Request, selection: Selection, options: Options) -> Chosen:
    """With no query, the block is a preamble of what always stands."""
    page, reasons, notice = Page(request.budget, request.query), Reasons(), None
    if request.query.strip():
        before = request.said
        goes_on = request.coding and resumes(request.query)
        if goes_on:
            _add(page, reasons, _where_it_stopped(agent, request, selection), "relevant")
        if goes_on or (request.coding and not progress.asks_about_the_past(request.query)):
            selection = replace(selection, turns=False)  # Old requests would read as new ones.
            before = ()  # What bears on an earlier step was given then, and is still in the session.
        held = [index.wording_of_text(each.strip()) for each in (*request.said, request.query)]
        search = Search(agent, for_a_prompt(request.query, before), selection, options._replace(held=held))
        notice = search.notice
        if search.candidates is not None:
            _Filler(agent, request, selection, search, Exchanges(search.candidates), page, reasons).fill()
            for note in agent.read(partial(_messages_asked_after, selection=selection, query=request.query)):
                if note.id not in page.block().ids:
                    _account_for(reasons, [note], page.add([note]), "around", None)
    else:
        _add(page, reasons, _opening(agent, request, selection, page), "standing")
    return Chosen(page.block(), notice, reasons.listed() if request.explain else None)


def _add(page: Page, reasons: Reasons, groups: Iterable[list[Note]], why: Why) -> None:
    for notes in groups:
        if page.is_full:
            break
        page.tried(outcome := page.add(notes, cut=page.is_empty))
        _account_for(reasons, notes, outcome, why, None)


def _messages_asked_after(txn: Txn, selection: Selection, query: str) -> list[Note]:
    return [note_of(txn, each) for each in threads.asked_after(txn, selection, query)]


def _opening(agent: Agent, request: Request, selection: Selection, page: Page) -> Iterator[list[Note]]:
    """A coding session also gets where the last one stopped, and then known failures."""
    standing = ([note] for note in preamble(agent, selection))
    if request.coding:
        while page.room > request.budget * _SHARE_OF_LAST_SESSION and (notes := next(standing, None)):
            yield notes
        yield from _where_it_stopped(agent, request, selection)
    yield from standing
    if request.coding and not selection.types:
        yield from ([note] for note in preamble(agent, replace(selection, types=frozenset({"failure"}))))


def _where_it_stopped(agent: Agent, request: Request, selection: Selection) -> list[list[Note]]:
    """Nothing once this session has begun, since it would itself be the last."""
    return last_session(agent, selection) if selection.turns and not request.said else []


def _account_for(
    reasons: Reasons, notes: Sequence[Note], outcome: Outcome, why: Why, share: float | None
) -> None:
    """The first note is the hit."""
    reasons.add(notes[0].id, notes[0].shown, why if outcome == "added" else outcome, share)
    if outcome == "added":
        for note in notes[1:]:
            reasons.add(note.id, note.shown, "around")
        for note in notes[0].conflicts:
            reasons.add(note.id, note.shown, "conflict")


class _Filler:
    def __init__(
        self,
        agent: Agent,
        request: Request,
        selection: Selection,
        search: Search,
        exchanges: Exchanges,
        page: Page,
        reasons: Reasons,
    ) -> None:
        self._agent, self._request, self._selection = agent, request, selection
        self._search, self._exchanges, self._page, self._reasons = search, exchanges, page, reasons
        self._quotations = Quotations(agent, selection)
        self._query = " ".join(request.query.split())
        said = (" ".join(each.split()) for each in request.said)
        self._held = " ".join(each for each in said if each != self._query)
        self._done: set[int] = set()  # Places.
        self._wordings: set[tuple[int, int]] = set()  # Of the memories tried, whose copies need no reading.

    def fill(self) -> None:
        request = self._request
        size = _SHORTLIST + request.budget // _TOKENS_PER_PASSAGE + 2 * len(request.said[-_LONGEST_SAID:])
        size = min(size, _LONGEST_SHORTLIST)
        for number, table in enumerate(self._search.tables(size, wishes=size // 3)):
            shares, is_about_the_user = relevance_of(
                table, literal=self._search.is_literal, standing=request.standing, strict=request.coding
            )
            query = table.candidates.query
            is_a_task = query.own > 1 and not asks_to_know(query.asked.text)
            if not (is_about_the_user or is_a_task or number):
                self._page.shrink(_FOR_THE_WORLD)
            self._fill_from(table, shares, standing=request.standing and not number)
            if self._page.is_full or (shares >= 1).mean() < 0.5:
                return

    def _fill_from(self, table: Table, shares: signals.Numbers, *, standing: bool) -> None:
        """The standing memories that matter most, then what is relevant, and then the other standing ones."""
        kind = table.candidates.query.asked.kind
        is_rule = (table["voice"] == Voice.LESSON) & (table["wish"] == 255)
        rules = table.order[is_rule[table.order] & standing]
        tokens = np.cumsum(table["size"][rules] / _CHARACTERS_PER_TOKEN + _TOKENS_OF_A_LABEL)
        go_first = tokens <= _STANDING_SHARE[kind] * self._page.room
        go_first[:1] |= kind == "help"
        order = self._by_worth(table, is_rule)
        self._offer(_hits(table, rules[go_first], shares), "standing")
        self._offer(_hits(table, order[shares[order] >= 1], shares), "relevant")
        self._offer(_hits(table, rules, shares), "standing")
        if self._request.explain:
            missed = np.argsort(-shares)[(shares >= 1).sum() :][: 4 * NEAR_MISSES]
            self._explain(_hits(table, missed[shares[missed] > 0], shares))

    def _by_worth(self, table: Table, is_rule: signals.Flags) -> signals.Places:
        """Passages that are shown together add up their chances, and share their cost."""
        chances = signals.shares_of(table.points)
        groups, sizes, extra = self._exchanges.groups(
            table.places, is_rule | (table["voice"] == Voice.MEMORY)
        )
        best = np.zeros(groups.max() + 1)
        np.maximum.at(best, groups, chances)
        # An extra passage, such as an answer, comes with its group only if it is the reason for showing that.
        leads = chances == best[groups]
        sums = np.bincount(groups, chances * (leads | (extra == 0)))
        sizes = sizes + np.bincount(groups, extra * leads)[groups]
        worth = sums[groups] / sizes**_THRIFT
        worth = np.where(
            leads | (extra == 0), worth, np.minimum(worth, chances / np.maximum(extra, 1) ** _THRIFT)
        )
        return table.order[np.argsort(-worth[table.order], kind="stable")]

    def _offer(self, hits: Iterator[_Hit], why: Why) -> None:
        for hit in hits:
            if self._page.is_full:
                return
            if hit.place in self._done or hit.wording in self._wordings:
                continue
            found = self._find(hit)
            if not isinstance(found, Passage):
                self._show_memory(found, hit, why)
            elif why == "relevant" and found.place not in self._done:
                self._show_exchange(found, hit)

    def _find(self, hit: _Hit) -> Passage | list[Note]:
        """A lesson gives way to the sentence that it came from, unless it is a wish that stands alone."""
        passage = self._exchanges.passage(hit.place)
        if passage.end:
            return passage
        if (memory := self._quotations.memory(passage)) is None:
            return []
        if memory.turn and (memory.entry.type not in kinds.STANDING or passage.traits & Trait.LEANS):
            sentence = self._exchanges.sentence_of(hit.place, memory.turn)
            if sentence and self._quotations.notes([sentence])[0]:
                return sentence
        self._search.pass_over_copies(memory.entry)
        return [] if self._is_held(memory.notes[0]) else memory.notes

    def _show_memory(self, notes: list[Note], hit: _Hit, why: Why) -> None:
        """Only the owner's own stand whatever the query."""
        self._done.add(hit.place)
        if not notes or (hit.relevance < 1 and notes[0].author is not None):
            return
        page = self._page
        self._wordings.add(hit.wording)
        outcome = page.add(
            [notes[0]._replace(stands=why == "standing", vector=hit.vector)], cut=page.is_empty
        )
        page.tried(outcome)
        around = [each for each in notes[1:] if outcome == "added" and page.add([each]) == "added"]
        self._account_for([notes[0], *around], outcome, why, hit)

    def _show_exchange(self, passage: Passage, hit: _Hit) -> None:
        """The widest that fits. Only the first line of a block may go without what its wording leans on."""
        page, notes = self._page, list[Note]()
        outcome: Outcome = "no_room"
        self._done.add(passage.place)
        for exchange in self._exchanges.around(passage, or_alone=page.is_empty):
            said = [each for each in exchange if each.voice == Voice.USER]
            size = sum(each.size for each in said if each.place not in self._done or each == passage)
            if size > _CHARACTERS_PER_TOKEN * page.room and len(exchange) > 1:
                continue
            if not (notes := self._quoted(passage, exchange)):
                return
            if (outcome := page.add(notes, cut=page.is_empty and len(exchange) == 1)) == "added":
                self._done.update(each.place for each in said)
            if outcome != "no_room":
                break
        page.tried(outcome)
        if self._request.explain and (notes := notes or self._quoted(passage, [])):
            self._account_for(notes, outcome, "relevant", hit)

    def _quoted(self, hit: Passage, exchange: Sequence[Passage]) -> list[Note]:
        """The hit first."""
        others = [each for each in exchange if each != hit]
        first, *rest = self._quotations.notes([hit, *others], whole=1)
        if first is None or self._is_held(first):
            return []
        return [
            first,
            *(each for each in rest if each and not (self._is_held(each) and len(each.shown) >= _QUOTABLE)),
        ]

    def _is_held(self, note: Note) -> bool:
        """Of the query only whole sentences count: "Do I live in Oslo?" doesn't say that I live in Oslo."""
        if not self._held and note.where[1] - note.where[0] > 2 * len(self._query):
            return False
        text = " ".join(note.shown.split())
        is_asked = note.conversation is not None and (
            text == self._query or (text in self._query and not text[-1:].isalnum())
        )
        return is_asked or text.strip(".") in self._held

    def _account_for(self, notes: Sequence[Note], outcome: Outcome, why: Why, hit: _Hit) -> None:
        if self._request.explain:
            _account_for(self._reasons, notes, outcome, why, hit.relevance)

    def _explain(self, hits: Iterator[_Hit]) -> None:
        for hit in hits:
            found = self._find(hit)
            notes = self._quotations.notes([found]) if isinstance(found, Passage) else found
            if notes and notes[0]:
                self._reasons.add(notes[0].id, notes[0].shown, "irrelevant", hit.relevance)


def _hits(table: Table, rows: signals.Places, shares: signals.Numbers) -> Iterator[_Hit]:
    columns = (each[rows].tolist() for each in (table.places, shares, table["wording"], table["part"]))
    for i, place, share, wording, part in zip(rows.tolist(), *columns, strict=True):
        vector = table.vectors[i] if table.vectors is not None and table.embedded[i] else None
        yield _Hit(place, share, vector, (wording, part))
