"""The first pass: gives every passage that passes the filter a rough score, from postings and signs alone."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np

from agent_node import times
from agent_node.models.embedding import Embedding
from agent_node.recall import index, postings, signals, vectors
from agent_node.recall.columns import Columns
from agent_node.recall.lazy import lazy
from agent_node.recall.passages import Trait, Voice
from agent_node.recall.postings import facet, term_hash
from agent_node.recall.query import Asked, read_query
from agent_node.recall.signals import Flags, Numbers, Places
from agent_node.recall.weights import WEIGHTS
from agent_node.store.transaction import Txn

IS_A_WISH = 128  # Out of 255.

_TERMS = 32
_UNKNOWN_TERMS = 6
_RECENCY_FLOOR = 0.05
_SET_ASIDE = 0.25


class Options(NamedTuple):
    half_life: int | None = None
    without: Collection[str] = ()  # Signals. `vectors` is all that needs a model, `words` only word vectors.
    held: Sequence[int] = ()  # The wordings of messages that the reader has already, which are no hits.


class Term(NamedTuple):
    word: int  # Which of the query's.
    hash: bytes
    places: Places
    counts: Numbers


def _most_telling(terms: list[Term]) -> list[Term]:
    """The rarest, and a few that no passage holds, for which words of like meaning may stand."""
    known = sorted((term for term in terms if len(term.places)), key=lambda term: len(term.places))
    return known[:_TERMS] + [term for term in terms if not len(term.places)][:_UNKNOWN_TERMS]


class Candidates:
    """A place is a position in `rows`. Rarity is counted among these, so no other scope sways a ranking."""

    def __init__(
        self,
        txn: Txn,
        columns: Columns,
        rows: Places,
        asked: Asked,
        embeddings: Sequence[Embedding],
        now: int,
        options: Options,
    ) -> None:
        self.rows = rows
        self.state = index.state(txn)
        self.without, self._held = options.without, options.held
        off = set(options.without) - {"words"}
        self.weights = {name: weight for name, weight in WEIGHTS[asked.kind].items() if name not in off}
        self._columns, self._gathered = columns, dict[str, Numbers]()
        self.threads, self._lengths, self._at = self["thread"], self["length"], self["at"]
        self._places = np.full(len(columns), -1, np.int32)
        self._places[rows] = np.arange(len(rows), dtype=np.int32)

        days = range(int(self["day"].min()), int(self["day"].max()) + 1)
        self.query = read_query(asked, embeddings, now // times.DAY, days)
        hashes = (term_hash(word.term) for word in self.query.words)
        found = [Term(i, each, *self.find(txn, each)) for i, each in enumerate(hashes)]
        self.terms = _most_telling(found)
        self.subjects = subjects = self._subjects(txn) if "subject" in self.weights else {}
        self.shares = self._shares(subjects)
        self.whole_vector = self.query.vector
        if 0 < len(subjects) < len(self.terms):
            self.query = self.query.apart_from(list(subjects))

        self.broad = {
            "keywords": self._keywords(),
            "subject": signals.subject(list(subjects.values()), len(rows)),
            "date": signals.date(self["day"], self.query.periods),
            "age": self._age(now, options.half_life),
        }
        self.broad |= {name: prior(self) for name, prior in _PRIORS.items() if name in self.weights}

    def __getitem__(self, name: str) -> Numbers:
        """A column, by place."""
        if name not in self._gathered:
            self._gathered[name] = self._columns[name][self.rows]
        return self._gathered[name]

    @lazy
    def starts(self) -> Places:
        """The first place of each thread, and then the end of the last."""
        changes = np.flatnonzero(self.threads[1:] != self.threads[:-1]) + 1
        return np.concatenate([[0], changes, [len(self.rows)]])

    def over_the_session(self, values: Numbers) -> Numbers:
        """For each passage, the mean over the user's sentences in its thread."""
        typed, firsts = self["voice"] == Voice.USER, self.starts[:-1]
        sums, counts = (np.add.reduceat(each, firsts, dtype=np.float32) for each in (values * typed, typed))
        return np.repeat(sums / (counts + 1), np.diff(self.starts))

    def column(self, name: str, places: Places) -> Numbers:
        return self._columns[name][self.rows[places]]

    def without_copies(self, places: Places) -> Places:
        """Of the memories that read the same, only the first. The others come later, if it is out of use."""
        kept = self.column("end", places) > 0  # Turns.
        wordings = self.column("wording", places) + self.column("part", places)
        kept[np.unique(wordings, return_index=True)[1]] = True
        return places[kept]

    def best_wishes(self, count: int) -> Places:
        """Whether or not anything links them to the query."""
        places = np.flatnonzero((self["wish"] >= IS_A_WISH) & ~self._is_held)[::-1]
        if len(places) <= count:
            return places
        return places[np.argpartition(-np.maximum(self._rough[places], -1e3), count)[:count]]

    def best(self, count: int) -> Places:
        """Best first, and of equals the newest."""
        rough = self._rough
        cut = np.partition(rough, -count)[-count] if count < len(rough) else -np.inf
        places = np.flatnonzero(rough >= cut if cut > -np.inf else rough > cut)
        return places[np.lexsort((self.rows[places], self._at[places], rough[places]))[::-1][:count]]

    def find(self, txn: Txn, term: bytes) -> tuple[Places, Numbers]:
        rows, counts = postings.find(txn, term)
        places = self._places[rows]
        inside = places >= 0
        return places[inside].astype(np.intp), counts[inside]

    def _subjects(self, txn: Txn) -> dict[int, Places]:
        """The query's words that name a speaker or a frequent subject, and the passages that each leads."""
        subjects = {}
        for term in self.terms:
            led, _ = self.find(txn, facet("subject", self.query.words[term.word].term))
            if len(led) >= max(3, len(term.places) / 3):
                subjects[term.word] = led
        return dict(sorted(subjects.items()))

    def _shares(self, subjects: Collection[int]) -> Numbers:
        """What each term counts for. Dates and subjects count less, as they have signals of their own."""
        rarity = signals.rarity(np.array([len(term.places) for term in self.terms]), len(self.rows))
        for i, term in enumerate(self.terms):
            if term.word in subjects or ("date" in self.weights and self.query.is_date(term.word)):
                rarity[i] *= _SET_ASIDE
        earlier = np.array([term.word >= self.query.own for term in self.terms], np.bool_)
        if earlier.any():  # However many they are, together they count for `pull`.
            own = np.linalg.norm(rarity[~earlier]) or 1
            rarity[earlier] *= self.query.pull * own / np.linalg.norm(rarity[earlier])
        shares: Numbers = (rarity / max(np.linalg.norm(rarity), 1e-9)).astype(np.float32)
        return shares

    def _keywords(self) -> Numbers:
        points = np.zeros(len(self.rows), np.float32)
        mean = max(float(self._lengths.mean()), 1)
        for term, share in zip(self.terms, self.shares, strict=True):
            points[term.places] += share * signals.keywords(term.counts, self._lengths[term.places], mean)
        return points

    def _age(self, now: int, half_life: int | None) -> Numbers:
        points = np.zeros(len(self.rows), np.float32)
        if half_life or self._columns["half_life"].any():
            days = (now - self._at).astype(np.float32) / np.float32(times.DAY)
            points += signals.age(days, *(self._columns[name][self.rows] for name in ("half_life", "floor")))
            if half_life:
                points += signals.age(days, np.float32(half_life / times.DAY), np.float32(_RECENCY_FLOOR))
        return points

    def _own_points(self) -> tuple[Numbers, Flags]:
        """Each passage's by itself, and whether anything links it to the query."""
        points = self.broad["keywords"] * np.float32(2 if "keywords" in self.weights else 0.01)
        if self.query.vector is None:
            return points, points > 0
        signs, embedded = self._columns.signs, self._columns.embedded[self.rows]
        if len(self.rows) * 4 < len(self._columns):
            cosines = vectors.estimate_cosines(signs[:, self.rows], self.query.vector)
        else:
            cosines = vectors.estimate_cosines(signs, self.query.vector)[self.rows]
        return points + np.where(embedded, cosines * np.float32(8), points * 2), embedded | (points > 0)

    @lazy
    def _rough(self) -> Numbers:
        own, linked = self._own_points()
        around = signals.spread(own, self.threads) if "neighbours" in self.weights else own
        rough: Numbers = own * np.float32(0.4) + around
        if "substance" in self.weights:
            rough += signals.particulars(self._lengths * (self["voice"] != Voice.MODEL), self["names"])
        for name, points in self.broad.items():
            if name in self.weights and name != "keywords":
                rough += points * np.float32(self.weights[name])
        if self.query.asked.kind != "profile":
            rough[~(linked | (around > 0) | (self.broad["date"] > 1))] = -np.inf
        rough[self._is_held] = -np.inf
        return rough

    @lazy
    def _is_held(self) -> Flags:
        return np.isin(self["wording"], np.array(self._held, np.uint64)) & (self["end"] > 0)


def _share(column: Numbers) -> Numbers:
    return column * np.float32(1 / 255)


def _is(flags: Flags) -> Numbers:
    return flags.astype(np.float32)


def _in_a_framed_session(all: Candidates) -> Numbers:
    sets_a_frame = (all["traits"] & Trait.SETS_A_FRAME > 0) & (all["voice"] == Voice.USER)
    return _is(np.repeat(np.logical_or.reduceat(sets_a_frame, all.starts[:-1]), np.diff(all.starts)))


# The features that tell what a passage is, whatever the query.
_PRIORS: dict[str, Callable[[Candidates], Numbers]] = {
    "voice": lambda all: -_is(all["voice"] == Voice.MODEL),
    "brief": lambda all: -_is(all["voice"] == Voice.BRIEF),
    "pasted": lambda all: -_is(all["voice"] == Voice.PASTED),
    "fact": lambda all: _share(all["fact"]),
    "wish": lambda all: _share(all["wish"]),
    "constraint": lambda all: _share(all["constraint"]),
    "instruction": lambda all: _share(all["instruction"]),
    "impersonal": lambda all: -all.over_the_session(_share(all["document"])),
    "framed": lambda all: -_in_a_framed_session(all),
    "opening": lambda all: _is((all["day"] == all["day"].min()) & (all["voice"] == Voice.USER)),
    "change": lambda all: _is(all["traits"] & Trait.TELLS_CHANGE > 0),
    "length": lambda all: signals.fullness(all["length"]),
}
