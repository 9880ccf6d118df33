"""Runs a search, in transactions that stay short however few pass the filter."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from agent_node import limits, times
from agent_node.agent import Agent
from agent_node.errors import StoreError
from agent_node.language.words import words
from agent_node.memory import entries
from agent_node.memory.entries import Entry
from agent_node.memory.query import listing, narrowing
from agent_node.memory.query.selection import Selection
from agent_node.models.embedder import Embedder, configured_embedder
from agent_node.models.embedding import Embedding, ModelUnavailable
from agent_node.recall import backlog, facets, index, waiting
from agent_node.recall.candidates import Candidates, Options
from agent_node.recall.features import Ranked, Table
from agent_node.recall.lazy import lazy
from agent_node.recall.query import Asked, for_a_search, says_anything
from agent_node.recall.signals import Places
from agent_node.recall.topics import Landmarks, landmarks_of
from agent_node.store import feed
from agent_node.store.transaction import Txn

_SHORTLIST = 100
_SCAN = 500


class Moment(NamedTuple):
    """The feed position and the time that a search goes by, so that its pages fit together."""

    position: int
    now: int


class Hit(NamedTuple):
    entry: Entry
    ranked: Ranked


def _of_status(agent: Agent, selection: Selection) -> NDArray[np.uint64] | None:
    """The seqs of the memories that may have a wanted status. None if `active` is one, as nearly any may be."""
    if "active" in selection.statuses:
        return None
    clauses = agent.read(partial(narrowing.clauses, selection=replace(selection, turns=False)))
    return np.fromiter(listing.seqs_in(agent, clauses), np.uint64)


class Search:
    """`notice` says why it could not use every signal or see every memory."""

    def __init__(
        self,
        agent: Agent,
        query: str | Asked,
        selection: Selection,
        options: Options,
        moment: Moment | None = None,
    ) -> None:
        self.notice: str | None = None
        self._embedder: Embedder | None = None
        self._landmarks: Landmarks | None = None
        self.moment = moment or Moment(agent.read(feed.position), times.now())
        self._agent, self._selection, self._options = agent, selection, options
        self._seen: set[int] = set()
        self._passed: set[int] = set()  # Wordings.
        self._build = b""
        self._of_status = _of_status(agent, selection)
        self._asked = for_a_search(query) if isinstance(query, str) else query
        self._embeddings: list[Embedding] = []
        self.candidates: Candidates | None = None
        if says_anything(self._asked.text):
            self._prepare()
            self.candidates = self._first_pass()

    def _first_pass(self) -> Candidates | None:
        while True:
            build, found = self._agent.read(lambda txn: (index.state(txn).build, self._find(txn)))
            if build == self._build:
                return found
            self._catch_up()  # A `reindex` has emptied the index since.

    @lazy
    def is_literal(self) -> bool:
        """Whether the query has only identifiers or a script that the model can't read, so cosines say little."""
        found, multilingual = words(self._asked.text), self._embedder and self._embedder.multilingual
        return bool(found) and not any(word.plain and (multilingual or word.term.isascii()) for word in found)

    def pass_over_copies(self, entry: Entry) -> None:
        """From now on the search leaves out the memories that read the same, and doesn't read them."""
        self._passed.add(index.wording_of(entry))

    def tables(self, size: int = _SHORTLIST, wishes: int = 0) -> Iterator[Table]:
        """Of the best passages by the first pass, and then of the next best. `wishes` are added to the first."""
        if (candidates := self.candidates) is not None:
            for shortlist in self._shortlists(candidates, size, wishes):
                yield self._agent.read(
                    partial(Table, candidates=candidates, shortlist=shortlist, landmarks=self._landmarks)
                )

    def hits(self, step: int) -> Iterator[Hit]:
        """Each memory once, best first, read `step` at a time. Points never rise."""
        ceiling = np.inf
        for table in self.tables():
            seqs, start = table["seq"][table.order].tolist(), 0
            while start < len(seqs):
                found, start = self._agent.read(
                    partial(self._admit, table=table, seqs=seqs, start=start, step=step)
                )
                for entry, ranked in found:
                    self._seen.add(entry.record.seq)
                    ceiling = min(ceiling, ranked.points)
                    yield Hit(entry, ranked._replace(points=ceiling))

    def _catch_up(self) -> None:
        self._build, must_wait = self._agent.read(
            lambda txn: (index.state(txn).build, waiting.for_keywords(txn, self._selection))
        )
        try:
            if must_wait:
                backlog.catch_up(self._agent)
        except StoreError as error:
            self._go_on_without_writing(error)

    def _prepare(self) -> None:
        agent, source = self._agent, configured_embedder(self._agent.settings)
        self._catch_up()
        if source is None:
            self.notice = "The embedder is set to none, so memories are found by keyword alone."
        elif "vectors" not in self._options.without and agent.read(index.count_members):
            try:
                embedder, notice = backlog.embedder_for(agent, source, query=self._asked.text)
                self._embedder, self.notice = embedder, notice or self.notice
                self._embeddings = source.embed(embedder, self._asked.texts, as_query=True)
                self._landmarks = None if self._asked.kind == "search" else landmarks_of(embedder)
                backlog.embed_before_search(agent, source, embedder, self._selection)
            except ModelUnavailable as error:
                self.notice = backlog.warn(agent, error)
            except StoreError as error:
                self._go_on_without_writing(error)

    def _go_on_without_writing(self, error: StoreError) -> None:
        if error.code not in ("disk_full", "store_locked"):
            raise error
        self.notice = f"{error.message} Until then, the latest memories may not be found."

    def _find(self, txn: Txn) -> Candidates | None:
        state = index.state(txn)
        if not state.build:
            return None
        columns = index.load_columns(txn)
        rows = facets.rows_of(txn, columns, self._selection, self.moment.position)
        if self._of_status is not None:
            rows = rows[
                np.isin(columns["seq"][rows], self._of_status) | ~facets.is_memory(columns["voice"][rows])
            ]
        if not len(rows):
            return None
        lacks_vectors = self._embeddings and not columns.embedded[rows].all()
        if self.notice is None and lacks_vectors and (pending := index.count_pending(txn)):
            self.notice = (
                f"{pending:,} memories are found by keyword alone until `serve` or `reindex` embeds them."
            )
        comparable = self._embeddings if self._embedder and state.model == self._embedder.name else []
        return Candidates(txn, columns, rows, self._asked, comparable, self.moment.now, self._options)

    def _shortlists(self, candidates: Candidates, size: int, wishes: int) -> Iterator[Places]:
        """The first mostly suffices, and is not sifted: reading a memory costs more than rescoring it."""
        first = candidates.best(size)
        if wishes:
            first = np.union1d(candidates.without_copies(first), candidates.best_wishes(wishes))
        if len(first):
            yield first
        rest = np.setdiff1d(candidates.best(len(candidates.rows)), first, assume_unique=True)
        while len(rest):
            if self._passed:
                rest = rest[
                    ~np.isin(candidates.column("wording", rest), np.fromiter(self._passed, np.uint64))
                ]
            admitted: list[int] = []
            while len(rest) and len(admitted) < _SHORTLIST:
                wanted = _SHORTLIST - len(admitted)
                more, count = self._agent.read(partial(self._sift, candidates, rest[:_SCAN], wanted))
                admitted, rest = admitted + more, rest[count:]
            if admitted:
                yield np.array(admitted)

    def _sift(self, candidates: Candidates, places: Places, wanted: int, txn: Txn) -> tuple[list[int], int]:
        """The places that the selection admits, and how many were looked at."""
        admitted: list[int] = []
        verdicts: dict[int, bool] = {}
        seqs = candidates.column("seq", places).tolist()
        for count, (place, seq) in enumerate(zip(places.tolist(), seqs, strict=True), 1):
            if seq not in verdicts:
                verdicts[seq] = self._load(txn, seq) is not None
            if verdicts[seq]:
                admitted.append(place)
                if len(admitted) == wanted:
                    return admitted, count
        return admitted, len(places)

    def _admit(self, txn: Txn, table: Table, seqs: list[int], start: int, step: int) -> tuple[list[Hit], int]:
        found: list[Hit] = []
        tried: set[int] = set()
        size = 0
        while start < len(seqs) and len(found) < step and size < limits.PAGE_BYTES:
            seq = seqs[start]
            if seq not in tried and (entry := self._load(txn, seq)) is not None:
                found.append(Hit(entry, table.describe(table.order[start])))
                size += entry.record.header.length
            tried.add(seq)
            start += 1
        return found, start

    def _load(self, txn: Txn, seq: int) -> Entry | None:
        entry = None if seq in self._seen else entries.load(txn, seq)
        return entry if entry is not None and self._selection.admits(txn, entry) else None
