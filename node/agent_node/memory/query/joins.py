"""Walks the memories that lie in each of several index ranges, newest first, and jumps over all the others.

Every range is in the order of `catalog.order`. So each can skip to where another stands, and a walk takes
about as many steps as its shortest range has entries.
"""

import heapq
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agent_node.memory import catalog
from agent_node.store.indexes import FeedIndex
from agent_node.store.transaction import Txn

PLACE_BYTES = catalog.ORDER_BYTES + 8  # Then the memory's seq.
END = b"\xff" * PLACE_BYTES


class Range(NamedTuple):
    """Each entry under the prefix goes on with a memory's place."""

    source: FeedIndex
    prefix: bytes


Clause = Sequence[Range]
"""A memory meets a clause if it lies in any of its ranges."""


class _Union:
    def __init__(self, txn: Txn, clause: Clause) -> None:
        self._txn, self._clause = txn, clause
        self._streams: list[Iterator[bytes]] = [iter(()) for _ in clause]
        self._heads = [
            (-int.from_bytes(END), number) for number in range(len(clause))
        ]  # Negated, for the heap.

    def below(self, bound: int) -> int:
        """The last place below a bound, or 0. Bounds must never rise."""
        while self._heads and -self._heads[0][0] >= bound:
            number = self._heads[0][1]
            place = self._next(number)
            if not 0 < place < bound:
                index, prefix = self._clause[number]
                self._streams[number] = index.entries_back(
                    self._txn, prefix, prefix + bound.to_bytes(PLACE_BYTES)
                )
                place = self._next(number)
            if place:
                heapq.heapreplace(self._heads, (-place, number))
            else:
                heapq.heappop(self._heads)
        return -self._heads[0][0] if self._heads else 0

    def _next(self, number: int) -> int:
        start = len(self._clause[number].prefix)
        return int.from_bytes(next(self._streams[number], b"")[start : start + PLACE_BYTES])


def steps(txn: Txn, clauses: Sequence[Clause], before: bytes) -> Iterator[tuple[bytes, bool]]:
    """Falling places, each with whether it meets every clause. No place between two of them does."""
    first, *others = (_Union(txn, clause) for clause in clauses)
    bound = int.from_bytes(before)
    while place := first.below(bound):
        reached = place
        for other in others:
            if (reached := other.below(place + 1)) != place:
                break
        if not reached:
            return
        bound = place if reached == place else reached + 1
        yield bound.to_bytes(PLACE_BYTES), reached == place
