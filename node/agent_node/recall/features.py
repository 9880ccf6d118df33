"""The second pass: one table of named features for a shortlist, and the points that they add up to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agent_node.models.embedding import Floats
from agent_node.recall import index, signals, vectors
from agent_node.recall.candidates import Candidates
from agent_node.recall.lazy import lazy
from agent_node.recall.passages import Trait
from agent_node.recall.signals import BEFORE, Flags, Numbers, Places
from agent_node.recall.topics import Landmarks, spread
from agent_node.store.transaction import Txn

_ALIKE_ENOUGH = 0.4
_UNRELATED = 0.15  # A cosine.
_SEEDS, _LINKS = 4, 12
_FROM_THE_BEST = ("linked", "update", "newer")  # These follow from the points of all the others.


class Ranked(NamedTuple):
    part: int  # The memory's best passage.
    points: float
    signals: dict[str, float]


class Table:
    """A row for each passage of the shortlist. Each feature is the method of its name, or one of the first pass.

    The pool is the shortlist with its neighbours.
    """

    def __init__(
        self, txn: Txn, candidates: Candidates, shortlist: Places, landmarks: Landmarks | None
    ) -> None:
        self.candidates, self.places = candidates, shortlist
        self._txn, self._query, self._shares = txn, candidates.query, candidates.shares
        self._pool, self._window = _surround(shortlist, candidates.threads)
        self._own = self._window[:, BEFORE]
        stored = self._stored(txn)
        self._holds = self._held_terms()
        self._matches = self._matched(stored)
        self._pool_vectors: Floats | None = None
        self.vectors: Floats | None = None
        self.embedded = np.zeros(len(shortlist), np.bool_)
        self._landmarks = None
        if (vector := self._query.vector) is not None:
            self._pool_vectors = vectors.decode_vectors(stored, len(vector))
            self.vectors, self._landmarks = self._pool_vectors[self._own], landmarks
            self.embedded[:] = self.vectors.any(axis=1)

        self.features: dict[str, Numbers] = {}
        self.points = np.zeros(len(shortlist))
        for name in sorted(candidates.weights, key=_FROM_THE_BEST.__contains__):
            broad = None if hasattr(Table, name) else candidates.broad[name]
            self.features[name] = getattr(self, name) if broad is None else broad[shortlist]
            self.points = self.points + candidates.weights[name] * self.features[name]

    def __getitem__(self, name: str) -> Numbers:
        return self.candidates.column(name, self.places)

    @lazy
    def order(self) -> Places:
        """Best first, and of equals the newest."""
        return np.lexsort((self._recency, self.points))[::-1]

    def describe(self, i: int) -> Ranked:
        weights = self.candidates.weights
        return Ranked(
            int(self.candidates.column("part", self.places[i])),
            float(self.points[i]),
            {name: float(weights[name] * values[i]) for name, values in self.features.items()},
        )

    @lazy
    def meaning(self) -> Numbers:
        return self._cosines[self._own]

    @property
    def outstanding(self) -> Numbers:
        return signals.outstanding(self.meaning * self.embedded)

    @property
    def nearby(self) -> Numbers:
        return signals.nearby(self._cosines, self._window)

    @lazy
    def words(self) -> Numbers:
        return self._matches[self._own] @ self._shares

    @property
    def verbatim(self) -> Numbers:
        return self._holds[self._own].all(axis=1) * signals.verbatim(self["sketch"], self._query.sketch)

    @property
    def reply(self) -> Numbers:
        return self._answered - self.words

    @property
    def neighbours(self) -> Numbers:
        return signals.neighbours(self._matches, self._window, self._shares) - self.words

    @property
    def occasion(self) -> Numbers:
        occasions = self.candidates.column("occasion", self._pool)
        return self._if_it_bears(
            signals.occasion(self._matches[:-1], occasions, self._shares)[self._own] - self.words
        )

    @property
    def subject(self) -> Numbers:
        return self._if_it_bears(self.candidates.broad["subject"][self.places])

    @lazy
    def date(self) -> Numbers:
        return self._if_it_bears(self.candidates.broad["date"][self.places])

    @property
    def answer(self) -> Numbers:
        wants_time = self._query.asks_when + 0.5 * (self.date > 1)
        return self._bearing * signals.answer(
            self["traits"], self["names"], wants_time, wants_name=self._query.asks_name
        )

    @property
    def substance(self) -> Numbers:
        return self._bearing * signals.substance(self["length"], self["traits"], self["names"])

    @lazy
    def topic(self) -> Numbers:
        if self._landmarks is None or self.vectors is None or self._query.vector is None:
            return np.zeros(len(self.places))
        topics = self._landmarks.topics
        return self.embedded * (spread(topics, self.vectors) @ spread(topics, self._query.vector))

    @property
    def core(self) -> Numbers:
        if self._landmarks is None or self.vectors is None:
            return self.meaning
        closest: Numbers = np.einsum("pd,cd->pc", self.vectors, self._landmarks.core_facts).max(axis=1)
        return closest

    @property
    def linked(self) -> Numbers:
        """A second hop: the best passages' rare words lead to others, as "my son Neil" does to what Neil did."""
        points: Numbers = self._links.max(axis=1)
        return points

    @property
    def update(self) -> Numbers:
        """The later passage that tells of a change and is most like one of the best, which it may outdate."""
        best, shares = self._best
        alike = self._links
        if self.vectors is not None:
            cosines = np.einsum("pd,bd->pb", self.vectors, self.vectors[best])
            alike = alike + 2 * np.maximum(cosines - _UNRELATED, 0) * shares
        later = (self._recency[:, None] > self._recency[best]) & (self["seq"][:, None] != self["seq"][best])
        alike = alike * later * (self["traits"] & Trait.TELLS_CHANGE > 0)[:, None]
        # Only one for each, or in a long chat on one subject all later talk would outrank the answer.
        points: Numbers = (np.minimum(alike / _ALIKE_ENOUGH, shares) * (alike == alike.max(axis=0))).max(
            axis=1
        )
        return points

    @property
    def newer(self) -> Numbers:
        return signals.newer(self.points, self._recency, self._holds[self._own], self["sketch"], self.vectors)

    @property
    def closeness(self) -> Numbers:
        """The cosine with the query, with or without the subjects that it names."""
        whole = self.candidates.whole_vector
        if self.vectors is None or whole is None:
            return self.meaning
        cosines: Numbers = np.maximum(np.einsum("pd,d->p", self.vectors, whole), self.meaning)
        return cosines

    @lazy
    def coverage(self) -> Numbers:
        """The share of the query's words that each holds or answers."""
        counted = np.array(
            [term.word < self._query.own or self._query.asked.is_follow_up for term in self.candidates.terms],
            np.bool_,
        )
        weights = signals.evened(self._shares * counted) * counted
        own = self._matches[self._own] @ weights
        lent = signals.reply(self._matches, self._window, self._asks, weights)
        # Only the opening of a turn answers the question before it.
        return np.where(self["part"] == 0, lent, own) / max(weights.sum(), 1e-9)

    @lazy
    def _cosines(self) -> Numbers:
        return signals.meaning(self._pool_vectors, self._query.vector, self._holds[:-1] @ self._shares**2)

    @lazy
    def _best(self) -> tuple[Places, Numbers]:
        """The best few so far, and the chance of each beside that of the first."""
        best = np.argsort(-self.points)[:_SEEDS]
        return best, np.exp(self.points[best] - self.points[best[0]])

    @lazy
    def _links(self) -> Numbers:
        """For each passage and each of the best, how far they share rare words that are not the query's."""
        candidates, seqs = self.candidates, self["seq"]
        asked, links = {term.hash for term in candidates.terms}, []
        for i, share in zip(*self._best, strict=True):
            own = index.terms_of(self._txn, int(seqs[i]), int(self["part"][i]))[
                : min(self["length"][i], _LINKS)
            ]
            holders = [candidates.find(self._txn, term)[0] for term in own if term not in asked]
            links.append(share * signals.linked(holders, self.places) * (seqs != seqs[i]))
        return np.stack(links, axis=1)

    @lazy
    def _asks(self) -> Flags:
        return np.append(self.candidates.column("traits", self._pool) & Trait.ASKS > 0, False)

    @lazy
    def _answered(self) -> Numbers:
        return signals.reply(self._matches, self._window, self._asks, self._shares)

    @lazy
    def _bearing(self) -> Numbers:
        return signals.bearing(self.meaning, self._answered)

    def _if_it_bears(self, points: Numbers) -> Numbers:
        return points if self._query.is_only_dates() else points * (0.5 + 0.5 * self._bearing)

    @lazy
    def _recency(self) -> Places:
        return np.argsort(np.lexsort((self["seq"], self["at"])))

    def _stored(self, txn: Txn) -> list[bytes]:
        then, now = self.candidates.state, index.state(txn)
        if self._query.vector is None or (then.build, then.model) != (now.build, now.model):
            return [b""] * len(self._pool)
        return index.stored_vectors(txn, self.candidates.rows[self._pool].tolist())

    def _held_terms(self) -> Flags:
        terms, outside = self.candidates.terms, len(self._pool)
        holds = np.zeros((outside + 1, len(terms)), np.bool_)
        in_pool = np.full(len(self.candidates.rows), outside, np.int32)
        in_pool[self._pool] = np.arange(outside)
        for i, term in enumerate(terms):
            holds[in_pool[term.places], i] = True
        holds[outside] = False
        return holds

    def _matched(self, stored: Sequence[bytes]) -> Numbers:
        candidates = self.candidates
        cosines, comparable = np.zeros(self._holds.shape, np.float32), np.zeros_like(self._holds)
        if (word_vectors := self._query.word_vectors) is not None and "words" not in candidates.without:
            signs = vectors.pack_bits(word_vectors[[term.word for term in candidates.terms]] > 0)
            cosines[:-1] = vectors.closest_words(stored, word_vectors.shape[1], signs)
            comparable = (cosines != 0) & signs.any(axis=1)
        return signals.match_words(self._holds, cosines, comparable)


def _surround(shortlist: Places, threads: Numbers) -> tuple[Places, Places]:
    """The pool's places, and the shortlist's window into the pool."""
    near = shortlist[:, None] + signals.OFFSETS
    inside = near.clip(0, len(threads) - 1)
    joined = (near == inside) & (threads[inside] == threads[shortlist, None])
    pooled = np.zeros(len(threads), np.bool_)
    pooled[near[joined]] = True
    pool = np.flatnonzero(pooled)
    return pool, np.where(joined, np.searchsorted(pool, inside), len(pool))
