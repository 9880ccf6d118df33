"""What a query asks for: its terms, its vectors, the days that it names and the kind of answer."""

from typing import NamedTuple

import numpy as np

from agent_node.language.dates import Period, periods
from agent_node.language.questions import FRAMING, asks_name, asks_when
from agent_node.language.words import Word, words
from agent_node.models.embedding import Embedding, Floats, unit
from agent_node.recall import vectors
from agent_node.recall.postings import sketch, term_hash

_EMBEDDED, _SEARCHED = 500, 2_000  # Characters from each end of a long query.


class Query(NamedTuple):
    words: list[Word]  # One for each term.
    sketch: int
    vector: Floats | None
    word_vectors: Floats | None  # Zero for a word that only itself can match.
    periods: list[Period]
    asks_when: bool
    asks_name: bool

    def is_date(self, word: int) -> bool:
        return any(period.start <= self.words[word].start < period.end for period in self.periods)

    def is_only_dates(self) -> bool:
        return all(map(self.is_date, range(len(self.words))))

    def apart_from(self, words: list[int]) -> "Query":
        """With a vector for the rest of its meaning, or a name would draw every greeting that holds it."""
        if self.vector is None or self.word_vectors is None:
            return self
        direction = unit(self.word_vectors[words].sum(axis=0))
        return self._replace(vector=unit(self.vector - direction * (direction @ self.vector)))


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


def read_query(text: str, embedding: Embedding | None, today: int, years: range) -> Query:
    found = words(text)
    distinct = list({word.term: word for word in reversed(found)}.values())[::-1]
    telling = [word for word in distinct if word.term not in FRAMING] or distinct
    word_vectors = None
    if embedding is not None and embedding.tokens is not None:
        word_vectors = vectors.of_words(embedding, telling)
        word_vectors[np.array([not word.plain for word in telling], np.bool_)] = 0
    return Query(
        telling,
        sketch(term_hash(word.term) for word in distinct),
        None if embedding is None else embedding.vector,
        word_vectors,
        periods(text, today, years),
        asks_when(text),
        asks_name(text),
    )
