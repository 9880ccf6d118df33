"""Softmax regression on a text's hashed words and word pairs, and on its vector if it has one."""

import zlib
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from agent_node.models.embedding import Floats

_BUCKETS = 1 << 17
_READ = 600  # Characters of a text.
_TOKEN = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]"
    r"|[[\p{L}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]]+|0|[?:,\"`=(){}$]",
    regex.V1,
)
_NUMBER = regex.compile(r"\d+(?:[.,:]\d+)*")
_STEPS, _MOMENTUM, _RATE, _DECAY = 300, 0.95, 8.0, 6e-6
_VECTOR_SCALE = 0.7  # Less weight than the words, which tell form from topic better.


class Head(NamedTuple):
    words: Floats  # A row for each bucket, and a column for each label.
    vector: Floats  # A row for each dimension.


class _Words(NamedTuple):
    """A sparse matrix, with a row of unit length for each text."""

    buckets: NDArray[np.intp]
    counts: NDArray[np.intp]

    def times(self, weights: Floats) -> Floats:
        sums = np.add.reduceat(weights[self.buckets], np.cumsum(self.counts) - self.counts)
        return (sums / np.sqrt(self.counts)[:, None]).astype(np.float32)


def predict(head: Head, texts: Sequence[str], vectors: Floats | None) -> Floats:
    if not texts:
        return np.zeros((0, head.words.shape[1]), np.float32)
    points = _words(texts).times(head.words)
    return softmax(points if vectors is None else points + vectors @ head.vector)


def fit(texts: Sequence[str], vectors: Floats | None, labels: Sequence[int]) -> Head:
    """By gradient descent with momentum, from zero, so the same examples give the same weights."""
    dense = np.zeros((len(texts), 0), np.float32) if vectors is None else vectors * _VECTOR_SCALE
    wanted = np.eye(max(labels) + 1, dtype=np.float32)[list(labels)]
    buckets, counts = _words(texts)
    used, places = np.unique(buckets, return_inverse=True)
    words, rows = _Words(places, counts), np.repeat(np.arange(len(texts)), counts)
    weights: Floats = np.zeros((len(used) + dense.shape[1], wanted.shape[1]), np.float32)
    speed: Floats = np.zeros_like(weights)
    for _ in range(_STEPS):
        ahead = weights + np.float32(_MOMENTUM) * speed
        errors = (softmax(words.times(ahead) + dense @ ahead[len(used) :]) - wanted) / len(texts)
        by_word = [np.bincount(places, each[rows]) for each in errors.T / np.sqrt(counts)]
        slope = np.concatenate([np.stack(by_word, axis=1), dense.T @ errors], dtype=np.float32)
        speed = _MOMENTUM * speed - _RATE * (slope + _DECAY * ahead)
        weights += speed
    by_bucket = np.zeros((_BUCKETS, wanted.shape[1]), np.float32)
    by_bucket[used] = weights[: len(used)]
    return Head(by_bucket, weights[len(used) :] * np.float32(_VECTOR_SCALE))


def softmax(points: Floats) -> Floats:
    raised = np.exp(points - points.max(axis=1, keepdims=True))
    shares: Floats = raised / raised.sum(axis=1, keepdims=True)
    return shares


def _words(texts: Sequence[str]) -> _Words:
    rows = [[zlib.crc32(each.encode()) % _BUCKETS for each in _features(text)] for text in texts]
    return _Words(np.array([each for row in rows for each in row]), np.array([len(row) for row in rows]))


def _features(text: str) -> list[str]:
    """`^` and `.` mark the ends, since how a sentence opens says much of what it is."""
    plain = _NUMBER.sub("0", text[:_READ].lower().replace("'", "").replace("\u2019", ""))
    tokens = ["^", *_TOKEN.findall(plain), "."]
    pairs = (f"{first} {second}" for first, second in pairwise(tokens))
    stems = (f"{each[:5]}-" for each in tokens if len(each) > 5)
    return list(dict.fromkeys((*tokens, *pairs, *stems, " ".join(tokens[:3]))))
