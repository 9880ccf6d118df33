"""What a query asks for: its kind, its terms and vectors, the days that it names and the sort of answer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agent_node import times
from agent_node.language import questions, references
from agent_node.language.dates import Period, periods
from agent_node.language.subjects import ABOUT_ME
from agent_node.language.words import Word, words
from agent_node.models.embedding import Embedding, Floats, unit
from agent_node.recall import vectors
from agent_node.recall.postings import sketch, term_hash
from agent_node.recall.weights import Kind

_EMBEDDED, _SEARCHED = 500, 2_000  # Characters from each end of a long query.
_EARLIER_MESSAGES, _EARLIER_CHARACTERS = 2, 200
_LONGEST_FOLLOW_UP = 6  # Terms. A longer query names its own subject.
_YEARS = 10
_PULL, _PULL_ON_A_FOLLOW_UP = 0.3, 0.8


class Asked(NamedTuple):
    """A query as its wording alone tells it."""

    text: str
    kind: Kind = "search"
    earlier: str = ""  # The start of each message just before it.
    is_follow_up: bool = False

    @property
    def texts(self) -> list[str]:
        return [self.text, self.earlier] if self.earlier else [self.text]


class Query(NamedTuple):
    asked: Asked
    words: list[Word]  # One for each term: its own, and then those of the earlier messages.
    own: int  # How many are its own.
    pull: float  # What the earlier messages count for, beside the query itself.
    sketch: int
    vector: Floats | None
    word_vectors: Floats | None  # Zero for a word that only itself can match.
    periods: list[Period]
    asks_when: bool
    asks_name: bool

    def is_date(self, word: int) -> bool:
        start = self.words[word].start
        return word < self.own and any(period.start <= start < period.end for period in self.periods)

    def is_only_dates(self) -> bool:
        return all(map(self.is_date, range(self.own)))

    def apart_from(self, words: list[int]) -> "Query":
        """With a vector for the rest of its meaning, or a name would draw every greeting that holds it."""
        if self.vector is None or self.word_vectors is None:
            return self
        direction = unit(self.word_vectors[words].sum(axis=0))
        return self._replace(vector=unit(self.vector - direction * (direction @ self.vector)))


def for_a_search(text: str) -> Asked:
    return Asked(shorten(text))


def for_a_prompt(text: str, said: Sequence[str]) -> Asked:
    """`said` are the conversation's messages so far, with or without this one."""
    before = [
        each for each in map(str.strip, said[-_EARLIER_MESSAGES - 1 :]) if each and each != text.strip()
    ]
    text = shorten(text)
    if (kind := questions.intent_of(text)) == "profile":
        return Asked(ABOUT_ME, kind)
    earlier = " ".join(each[:_EARLIER_CHARACTERS] for each in before[-_EARLIER_MESSAGES:])
    count = len(words(text)) if earlier else 0
    is_follow_up = count <= 1 or (count <= _LONGEST_FOLLOW_UP and references.points_back(text))
    return Asked(text, kind, earlier, bool(earlier) and is_follow_up)


def shorten(text: str) -> str:
    """A long prompt says what it wants at its start or its end, so both are put within the model's reach."""
    text = text.strip()
    if len(text) <= 2 * _EMBEDDED:
        return text
    start, end = _space_near(text, _EMBEDDED), _space_near(text, len(text) - _EMBEDDED)
    middle = text[start:end]
    if len(middle) > 2 * _SEARCHED:
        middle = f"{middle[:_SEARCHED]} {middle[-_SEARCHED:]}"
    return f"{text[:start]} {text[end:]} {middle}"


def _space_near(text: str, at: int) -> int:
    space = text.rfind(" ", at - 100, at)
    return at if space < 0 else space


def says_anything(text: str) -> bool:
    return any(map(str.isalnum, text)) or bool(words(text))


def read_query(asked: Asked, embeddings: Sequence[Embedding], today: int, days: range) -> Query:
    """`embeddings` are of `asked.texts`, if there is a model. `days` run from the first passage's to the last."""
    text, distinct = asked.text, _distinct(asked.text)
    own = [word for word in distinct if word.term not in questions.FRAMING] or distinct
    known = questions.FRAMING.union(word.term for word in own)
    earlier = [word for word in _distinct(asked.earlier) if word.term not in known]
    pull = _PULL_ON_A_FOLLOW_UP if asked.is_follow_up else _PULL
    vector = word_vectors = None
    if embeddings:
        vector = (
            unit(embeddings[0].vector + pull * embeddings[1].vector)
            if asked.earlier
            else embeddings[0].vector
        )
        if embeddings[0].tokens is not None:
            word_vectors = np.concatenate(list(map(vectors.of_words, embeddings, (own, earlier))))
            word_vectors[np.array([not word.plain for word in own + earlier], np.bool_)] = 0
    named = periods(text, today, _years(days))
    if asked.kind != "search" and not named and questions.resumes(text):
        named = [Period(days[-1], days[-1], 0, len(text))]
    return Query(
        asked,
        own + earlier,
        len(own),
        pull,
        sketch(term_hash(word.term) for word in distinct),
        vector,
        word_vectors,
        named,
        questions.asks_when(text),
        questions.asks_name(text),
    )


def _distinct(text: str) -> list[Word]:
    return list({word.term: word for word in reversed(words(text))}.values())[::-1]


def _years(days: range) -> range:
    """Those in which a date without a year is looked for."""
    first, last = (int(times.format_time(day * times.DAY)[:4]) for day in (days[0], days[-1]))
    return range(max(first, last - _YEARS), last + 1)
