"""Which passages hold a term, and how often. A term is stored only as its hash."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agent_node.store.transaction import Txn

HASH_BYTES = 8

_TABLE = "recall.postings"
_ROW_BITS = 12  # An entry is 16 bits: the row within its block, then the count.
_COUNT_BITS = 4
_MOST = (1 << _COUNT_BITS) - 1
_IN_BLOCK = (1 << _ROW_BITS) - 1
_ENTRY = np.dtype("<u2")


@lru_cache(maxsize=16_384)
def term_hash(term: str) -> bytes:
    return blake2b(term.encode(errors="surrogatepass"), digest_size=HASH_BYTES).digest()


def sketch(terms: Iterable[bytes]) -> int:
    """64 bits that show roughly which terms a text has, so that two can be compared without reading them."""
    return sum({1 << term[0] % 64 for term in terms})


def facet(name: str, value: str) -> bytes:
    """A field's value as a term that no text can hold, so that filters are postings too."""
    return term_hash(f"\0{name}\0{value}")


def find(txn: Txn, term: bytes) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """The rows that hold a term, ascending, and its count in each."""
    blocks = list(txn.table(_TABLE).scan(term))
    entries = np.frombuffer(b"".join([value for _, value in blocks]), _ENTRY)
    firsts = np.array([int.from_bytes(key[HASH_BYTES:]) << _ROW_BITS for key, _ in blocks], np.intp)
    rows = np.repeat(firsts, [len(value) // _ENTRY.itemsize for _, value in blocks]) + (
        entries >> _COUNT_BITS
    )
    return rows, entries & _MOST


def clear(txn: Txn) -> None:
    txn.table(_TABLE).clear()


class Edits:
    """Gathers a batch's changes, so that each block is written once."""

    def __init__(self) -> None:
        self._added: defaultdict[bytes, bytearray] = defaultdict(bytearray)
        self._removed: defaultdict[bytes, list[int]] = defaultdict(list)

    def add(self, row: int, counts: Iterable[tuple[bytes, int]]) -> None:
        block, added = _block(row), self._added
        once = _entry(row, 1)
        for term, count in counts:
            added[term + block] += once if count == 1 else _entry(row, count)

    def remove(self, row: int, terms: Iterable[bytes]) -> None:
        block = _block(row)
        for term in terms:
            self._removed[term + block].append(row & _IN_BLOCK)

    def save(self, txn: Txn) -> None:
        table = txn.table(_TABLE)
        for key in sorted(self._added.keys() | self._removed.keys()):
            value, added = table.get(key) or b"", self._added.get(key, b"")
            gone = self._removed.get(key)
            if gone and not added and len(gone) * _ENTRY.itemsize == len(value):
                value = b""  # A large text can have 100,000 terms of its own, too many to sift each.
            elif gone:
                entries = np.frombuffer(value, _ENTRY)
                kept = np.ones(1 << _ROW_BITS, np.bool_)
                kept[gone] = False
                again = np.frombuffer(added, _ENTRY)  # Rows that are indexed again lie among the others.
                value = np.sort(np.concatenate([entries[kept[entries >> _COUNT_BITS]], again])).tobytes()
            else:
                value += added
            if value:
                table.put(key, value)
            else:
                table.delete(key)


def _entry(row: int, count: int) -> bytes:
    return ((row & _IN_BLOCK) << _COUNT_BITS | min(count, _MOST)).to_bytes(2, "little")


def _block(row: int) -> bytes:
    return (row >> _ROW_BITS).to_bytes(3)
