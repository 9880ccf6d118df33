"""Compact forms of vectors: a byte or a bit for each dimension, and how to compare them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agent_node.language.words import Word
from agent_node.models.embedding import Embedding, Floats, unit

Signs = NDArray[np.uint64]

_WORDS = 64  # For each passage.


def sign_width(dimensions: int) -> int:
    """How many 64-bit numbers hold a vector's signs."""
    return -(-dimensions // 64)


def pack_bits(bits: NDArray[np.bool_]) -> Signs:
    packed = np.zeros((*bits.shape[:-1], 8 * sign_width(bits.shape[-1])), np.uint8)
    packed[..., : -(-bits.shape[-1] // 8)] = np.packbits(bits, axis=-1)
    return packed.view(np.uint64)


def of_words(embedding: Embedding, words: Sequence[Word]) -> Floats:
    """One row for each word, from its tokens in their context. Zero for one past the model's reach."""
    if embedding.tokens is None or not words:
        return np.zeros((0, len(embedding.vector)), np.float32)
    starts = np.asarray(embedding.starts)
    spans = np.array([(word.start, word.end) for word in words])
    inside = (spans[:, :1] <= starts) & (starts < spans[:, 1:])
    summed: Floats = np.einsum("wt,td->wd", inside.astype(np.float32), embedding.tokens)
    return summed


def encode(embedding: Embedding, words: Sequence[Word]) -> bytes:
    """A passage's vector at a byte a dimension, then the signs of its distinct ordinary words."""
    distinct = list({word.term: word for word in words if word.plain}.values())[:_WORDS]
    scaled = np.rint(embedding.vector * (127 / max(np.abs(embedding.vector).max(), 1e-9)))
    return bytes(scaled.astype(np.int8).tobytes() + pack_bits(of_words(embedding, distinct) > 0).tobytes())


def decode_vectors(stored: Sequence[bytes], dimensions: int) -> Floats:
    """A passage that has none gets the zero vector."""
    blank = bytes(dimensions)
    joined = b"".join([each[:dimensions] or blank for each in stored])
    return unit(np.frombuffer(joined, np.int8).reshape(-1, dimensions).astype(np.float32))


def estimate_cosines(signs: Signs, query: Floats) -> Floats:
    """From signs alone, a row for each 64 dimensions. The query's larger dimensions count three times."""
    large = np.abs(query) > np.abs(query).mean() * 1.2
    misses = np.zeros(signs.shape[1], np.uint16)
    large_misses = np.zeros_like(misses)
    for row, wanted, mask in zip(signs, pack_bits(query > 0), pack_bits(large), strict=True):
        different = row ^ wanted
        misses += np.bitwise_count(different)
        different &= mask
        large_misses += np.bitwise_count(different)
    share = (misses + 2 * large_misses) * np.float32(1 / (len(query) + 2 * int(large.sum())))
    return (1.1 - 2.2 * share).astype(np.float32, copy=False)


def closest_words(stored: Sequence[bytes], dimensions: int, query: Signs) -> Floats:
    """For each passage and each word of the query, the cosine of the passage's word that is most like it."""
    width = sign_width(dimensions)
    counts = (np.fromiter(map(len, stored), np.intp) - dimensions).clip(0) // (8 * width)
    cosines = np.zeros((len(stored), len(query)), np.float32)
    if counts.any() and len(query):
        joined = b"".join([each[dimensions:] for each in stored])
        signs = np.ascontiguousarray(np.frombuffer(joined, np.uint64).reshape(-1, width).T)
        misses = np.zeros((len(query), signs.shape[1]), np.uint16)
        for row in range(width):
            misses += np.bitwise_count(signs[row] ^ query[:, row, None])
        fewest = np.minimum.reduceat(misses, (counts.cumsum() - counts)[counts > 0], axis=1)
        cosines[counts > 0] = np.cos(fewest.T * np.float32(np.pi / dimensions))
    return cosines
