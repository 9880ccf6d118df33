"""Ranks what was said in conversations, and the lessons and wishes beside it, for one prompt."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from agent_node.language.questions import Intent
from agent_node.models.embedding import Floats, unit
from agent_node.recall import index, prompt_scores, vectors
from agent_node.recall.candidates import Candidates
from agent_node.recall.passages import SHORT_REPLY, Trait, Voice
from agent_node.recall.rescoring import Rescored
from agent_node.recall.signals import Numbers, Places
from agent_node.recall.topics import spread
from agent_node.store.transaction import Txn

VOICES = (Voice.LESSON, Voice.USER, Voice.PASTED, Voice.MODEL)
IS_A_WISH = 0.5

_ENOUGH_FOR_A_CENTRE = 50
_IS_A_FACT = 0.3
_BACKGROUND = 128  # Sentences, taken evenly from all.
_SHARE_OF_BEST = 0.5
_UPDATES = 2
_ANSWER_FLOOR = 0.6


class Sentence(NamedTuple):
    seq: int
    part: int
    at: int
    voice: Voice
    score: float
    score_as_a_wish: float
    wish: float  # How sure it is that this is a lasting wish.
    relevance: float  # As a share of what is needed.
    vector: Floats | None


class _Likeness:
    """Compares the pool with one text: by topic, and by meaning apart from what the user's sentences all share."""

    def __init__(self, pool: Floats, background: Floats, topics: Floats | None) -> None:
        self._centre = background.sum(axis=0) / (len(background) + _ENOUGH_FOR_A_CENTRE)
        self._topics = np.zeros((0, pool.shape[1]), np.float32) if topics is None else topics
        self._pool, self._spreads = unit(pool - self._centre), spread(self._topics, pool)

    def meaning(self, other: Floats) -> Numbers:
        cosines: Numbers = np.einsum("pd,d->p", self._pool, unit(other - self._centre))
        return cosines

    def topic(self, other: Floats) -> Numbers:
        shared: Numbers = np.einsum("pt,t->p", self._spreads, spread(self._topics, other))
        return shared


class Said:
    """The pool is the best by a rough score, and apart from those the best of the wishes."""

    def __init__(
        self,
        txn: Txn,
        candidates: Candidates,
        intent: Intent,
        size: int,
        topics: Floats | None,
        *,
        literal: bool,
        personal: bool,
    ) -> None:
        """`personal`: the prompt is about the user, so what they said of themselves needs less likeness to count."""
        self._personal = personal
        self._candidates = candidates
        places = _pool(candidates, intent, size)
        self._column = {name: candidates.column(name, places) for name in _COLUMNS}
        rescored = Rescored(txn, candidates, places)
        self._vectors, self._embedded = rescored.vectors, rescored.embedded
        self._words_held, self._variety = rescored.words_held, prompt_scores.WEIGHTS[intent].variety
        self._wish = self._column["wish"] / 255
        self._states = self._embedded & np.isin(self._column["voice"], (Voice.USER, Voice.LESSON))
        self._states &= ~prompt_scores.only_asks(self._column["traits"], self._column["length"])
        self._dated = candidates.broad["date"][places] > 1
        # These may answer the question that the turn before ended with, and are lent its words.
        is_brief = (self._column["length"] <= SHORT_REPLY) | (self._column["voice"] == Voice.MODEL)
        self._replies = is_brief & (self._column["part"] == 0)
        self._likeness: _Likeness | None = None
        self._meaning, self._topic = rescored.raw["meaning"], 0.0 * self._states
        if self._vectors is not None and (query := candidates.query.vector) is not None:
            self._likeness = _Likeness(self._vectors, _background(txn, candidates, len(query)), topics)
            self._meaning = np.where(self._embedded, self._likeness.meaning(query), self._meaning)
            self._topic = np.where(self._states, self._likeness.topic(query), 0)
        self._scores, self._as_a_wish = self._weigh(rescored, prompt_scores.WEIGHTS[intent])
        self._relevance = self._shares_of_floor(rescored, intent, literal=literal)

    def best_first(self) -> Iterator[Sentence]:
        relevant = np.array(self._order(self._scores, self._relevance >= 1), np.intp)
        order = prompt_scores.varied(self._scores[relevant], self._words_held[relevant], self._variety)
        return (self._sentence(i) for i in relevant[order].tolist())

    def nearly(self, most: int) -> list[Sentence]:
        """The most relevant of those that are not relevant enough."""
        short = (self._relevance > 0) & (self._relevance < 1)
        return [self._sentence(i) for i in self._order(self._relevance, short)[:most]]

    def wishes(self) -> Iterator[Sentence]:
        """Relevant or not."""
        return (self._sentence(i) for i in self._order(self._as_a_wish, self._wish >= IS_A_WISH))

    def updates_of(self, vector: Floats | None, at: int, seq: int, alike_enough: float) -> list[Sentence]:
        """The later statements that are most like a line of the block, and so may have changed what it says."""
        if vector is None or self._likeness is None:
            return []
        column = self._column
        later = (column["at"] > at) | ((column["at"] == at) & (column["seq"] > seq))
        alike = self._likeness.meaning(vector) + prompt_scores.UPDATE_TOPIC * self._likeness.topic(vector)
        alike = alike + prompt_scores.UPDATE_WORDING * (column["traits"] & Trait.TELLS_CHANGE > 0)
        eligible = later & self._states & (alike >= alike_enough)
        return [self._sentence(i) for i in self._order(alike + self._scores, eligible)[:_UPDATES]]

    def _order(self, points: Numbers, among: Numbers) -> list[int]:
        """Of equals, the latest first."""
        order = np.lexsort((self._column["seq"], self._column["at"], points))[::-1]
        chosen: list[int] = order[among[order]].tolist()
        return chosen

    def _weigh(self, rescored: Rescored, weights: prompt_scores.Weights) -> tuple[Numbers, Numbers]:
        column, raw = self._column, rescored.raw
        common = (
            self._meaning
            + prompt_scores.NEIGHBOURS * raw["neighbours"]
            + prompt_scores.REPLY * raw["reply"] * self._replies
            + (prompt_scores.FACT * column["fact"] + prompt_scores.DOCUMENT * column["document"]) / 255
            + prompt_scores.DATE * raw["date"]
            + prompt_scores.manner(column["voice"], column["traits"], column["length"])
        )
        wished = prompt_scores.as_a_wish(
            self._wish, column["constraint"] / 255, column["instruction"] / 255, self._topic
        )
        for_help = prompt_scores.WEIGHTS["help"]
        own = weights.words * raw["words"] + weights.model * (column["voice"] == Voice.MODEL)
        return (
            common + own + weights.wish * self._wish + (weights.wish > 0) * wished,
            common + for_help.words * raw["words"] + for_help.wish * self._wish + wished,
        )

    def _shares_of_floor(self, rescored: Rescored, intent: Intent, *, literal: bool) -> Numbers:
        """1 or more for what is relevant."""
        by_words = literal | ~self._embedded
        coverage = np.where(self._replies, rescored.coverage, rescored.own_coverage)
        found = prompt_scores.relevance(rescored.raw["meaning"], coverage)
        found = np.where(by_words, coverage, found + prompt_scores.topic_relevance(self._topic))
        among, is_answer = len(self._candidates.rows), self._column["voice"] == Voice.MODEL
        floors = np.where(
            by_words, prompt_scores.floor(among, literal=True), prompt_scores.floor(among, literal=False)
        )
        near_best = min(found[~is_answer].max(initial=0) * _SHARE_OF_BEST, prompt_scores.HIGHEST_FLOOR)
        if self._personal:
            own = self._states & (self._column["fact"] >= 255 * _IS_A_FACT)
            floors = np.where(
                own & (self._wish < IS_A_WISH), floors * prompt_scores.OWN_SHARE_OF_FLOOR, floors
            )
        # A wish shares few words with a request that it bears on, and bears on no question about the world.
        needed = np.where(
            (self._wish >= IS_A_WISH) & (self._personal or intent == "help"),
            floors * prompt_scores.WISH_SHARE_OF_FLOOR,
            np.maximum(floors, near_best),
        )
        if intent == "answer":
            found = np.where(is_answer & self._dated & (self._column["part"] == 0), 1, found)
        else:  # A long answer holds some of the words of almost any query.
            needed = np.where(is_answer, np.maximum(needed, _ANSWER_FLOOR), needed)
        shares: Numbers = found / needed
        return shares

    def _sentence(self, i: int) -> Sentence:
        seq, part, at, voice = (int(self._column[name][i]) for name in ("seq", "part", "at", "voice"))
        points = float(self._scores[i]), float(self._as_a_wish[i]), float(self._column["wish"][i] / 255)
        vector = self._vectors[i] if self._vectors is not None and self._embedded[i] else None
        return Sentence(seq, part, at, Voice(voice), *points, float(self._relevance[i]), vector)


_COLUMNS = (
    "seq",
    "part",
    "at",
    "voice",
    "traits",
    "length",
    "wish",
    "constraint",
    "instruction",
    "fact",
    "document",
)


def _pool(candidates: Candidates, intent: Intent, size: int) -> Places:
    every = np.arange(len(candidates.rows))
    voices, wish, constraint, instruction = (
        candidates.column(name, every) for name in ("voice", "wish", "constraint", "instruction")
    )
    rough = candidates.own_points + candidates.broad["date"]
    is_answer, is_wish = voices == Voice.MODEL, wish >= 255 * IS_A_WISH
    groups = (
        (~is_answer, rough, size),
        (is_answer, rough, size if intent == "answer" else size // 10),
        (~is_answer & (candidates.column("traits", every) & Trait.TELLS_CHANGE > 0), rough, size // 2),
        (is_wish, rough + (constraint | instruction) / 255, size),
    )
    return np.unique(np.concatenate([_best(np.flatnonzero(among), by, count) for among, by, count in groups]))


def _best(places: Places, points: Numbers, count: int) -> Places:
    places = places[::-1]  # So that of equals the later tend to stay.
    return places if len(places) <= count else places[np.argpartition(-points[places], count)[:count]]


def _background(txn: Txn, candidates: Candidates, dimensions: int) -> Floats:
    rows = candidates.rows[candidates.column("voice", np.arange(len(candidates.rows))) == Voice.USER]
    sample = rows[:: len(rows) // _BACKGROUND + 1]
    return vectors.decode_vectors(index.stored_vectors(txn, sample.tolist()), dimensions)
