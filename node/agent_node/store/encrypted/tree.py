"""A table of an encrypted store whose keys are hashes of words.

Those can't lie in the clear, since anyone could hash a guessed word and look for it. Encrypted one by one, they
would lose the order that every index needs. So the rows lie in a B+ tree of blocks, and each block is sealed whole
and stored under a number. LMDB still does the transactions.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import lmdb
import msgspec
from msgspec import Struct

from agent_node.log.packing import pack
from agent_node.store.encrypted.blocks import SealedBlocks
from agent_node.store.timeslices import WAITING, give_way
from agent_node.store.transaction import Table, after

_BLOCK_BYTES = 1_950  # Two fit one of LMDB's pages.
_INLINE_BYTES = 512  # A longer value is sealed by itself, and its leaf holds only its number.
_BLOCKS_AT_HAND = 1_024
_PAST_ALL_KEYS = after(b"") + b"\xff"


class Tree(NamedTuple):
    root: int = 0  # 0: it has no block yet.
    rows: int = 0
    last_number: int = 0


class _Block(Struct, array_like=True, gc=False):
    """A leaf holds rows. Another block holds each child's lowest key and number, and ignores the first key."""

    is_leaf: bool
    keys: list[bytes]
    values: list[bytes | int]


_decode_block = msgspec.msgpack.Decoder(_Block).decode
_EMPTY = _Block(True, [], [])


def _parting(lower: bytes, higher: bytes) -> bytes:
    """As much of a key as tells it from the one before, which is all that a parent needs."""
    same = next(
        (at for at, pair in enumerate(zip(lower, higher, strict=False)) if pair[0] != pair[1]), len(lower)
    )
    return higher[: same + 1]


class EncryptedTree(Table):
    """Changes stay in memory until `flush`, so that a transaction seals each block once."""

    def __init__(self, blocks: SealedBlocks, tree: Tree) -> None:
        self._blocks = blocks
        self._changes = 0
        self._start_from(tree)

    def _start_from(self, tree: Tree) -> None:
        self._root, self._rows, self._last_number = tree
        self._at_hand: dict[int, _Block] = {}
        self._changed: dict[int, _Block] = {}
        self._visited: dict[int, set[int]] = {}  # For each block, its children on the way to a change.
        self._with_long_values: set[int] = set()
        # The leaf that was found last: the numbers that lead to it, and the range of keys that belong in it.
        self._leaf, self._way, self._start, self._end = _EMPTY, [0], b"", b""

    def get(self, key: bytes) -> bytes | None:
        leaf = self._find(key)
        at = bisect_left(leaf.keys, key)
        return self._value(leaf.values[at]) if at < len(leaf.keys) and leaf.keys[at] == key else None

    def put(self, key: bytes, value: bytes = b"") -> None:
        leaf = self._find(key)
        at = bisect_left(leaf.keys, key)
        if at == len(leaf.keys) or leaf.keys[at] != key:
            leaf = self._leaf_to_change()
            leaf.keys.insert(at, key)
            leaf.values.insert(at, value)
            self._rows += 1
        elif leaf.values[at] != value:
            self._release(leaf.values[at])
            self._leaf_to_change().values[at] = value
        if len(value) > _INLINE_BYTES:
            self._with_long_values.add(self._way[-1])

    def put_many(self, rows: Iterable[tuple[bytes, bytes]], *, append: bool = False) -> None:
        last = (self.last_key() or b"") if append else b""
        for key, value in rows:
            if append:
                if key <= last:
                    raise lmdb.CorruptedError("its rows are out of order")
                last = key
            self.put(key, value)

    def delete(self, key: bytes) -> bool:
        keys = self._find(key).keys
        at = bisect_left(keys, key)
        if at == len(keys) or keys[at] != key:
            return False
        leaf = self._leaf_to_change()
        del leaf.keys[at]
        self._release(leaf.values.pop(at))
        self._rows -= 1
        return True

    def clear(self) -> None:
        self._blocks.stored.clear()
        self._changes += 1
        self._start_from(Tree())

    def count(self) -> int:
        return self._rows

    def last_key(self) -> bytes | None:
        if keys := self._find(_PAST_ALL_KEYS[:-1]).keys:
            return keys[-1]
        return next((key for key, _ in self._downwards(b"", _PAST_ALL_KEYS)), None)

    def first(self, prefix: bytes, start: bytes = b"") -> tuple[bytes, bytes] | None:
        return next(self.scan(prefix, start), None)

    def keys(self, prefix: bytes, start: bytes = b"") -> Iterator[bytes]:
        return (key for key, _ in self._upwards(prefix, start))

    def scan(self, prefix: bytes = b"", start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        return ((key, self._value(value)) for key, value in self._upwards(prefix, start))

    def scan_back(self, prefix: bytes = b"", before: bytes | None = None) -> Iterator[tuple[bytes, bytes]]:
        return ((key, self._value(value)) for key, value in self._downwards(prefix, before or after(prefix)))

    def _upwards(self, prefix: bytes, start: bytes) -> Iterator[tuple[bytes, bytes | int]]:
        """Like LMDB's cursor, this and the next find their place again after a change to the table."""
        start = max(prefix, start)
        while start != _PAST_ALL_KEYS and start.startswith(prefix):
            leaf, end, changes = self._find(start), self._end, self._changes
            for at in range(bisect_left(leaf.keys, start), len(leaf.keys)):
                if not (key := leaf.keys[at]).startswith(prefix):
                    return
                yield key, leaf.values[at]
                if WAITING:
                    give_way()
                if changes != self._changes:
                    end = key + b"\0"
                    break
            start = end

    def _downwards(self, prefix: bytes, before: bytes) -> Iterator[tuple[bytes, bytes | int]]:
        while before > prefix:
            leaf, start, changes = self._descend(before, below=True), self._start, self._changes
            for at in reversed(range(bisect_left(leaf.keys, before))):
                if not (key := leaf.keys[at]).startswith(prefix):
                    return
                yield key, leaf.values[at]
                if WAITING:
                    give_way()
                if changes != self._changes:
                    start = key
                    break
            before = start

    def _find(self, key: bytes) -> _Block:
        """The leaf in which a key belongs."""
        if WAITING:
            give_way()
        return self._leaf if self._start <= key < self._end else self._descend(key)

    def _descend(self, key: bytes, *, below: bool = False) -> _Block:
        """With `below`, to the leaf for what is just below the key."""
        bisect, start, end = bisect_left if below else bisect_right, b"", _PAST_ALL_KEYS
        way = [number := self._root]
        while not (block := self._at_hand.get(number) or self._block(number)).is_leaf:
            keys = block.keys
            if at := bisect(keys, key, 1) - 1:
                start = keys[at]
            if at + 1 < len(keys):
                end = keys[at + 1]
            way.append(number := block.values[at])  # type: ignore[assignment, arg-type]
        self._leaf, self._way, self._start, self._end = block, way, start, end
        return block

    def _block(self, number: int) -> _Block:
        if len(self._at_hand) >= _BLOCKS_AT_HAND:
            self._at_hand.clear()
        block = self._changed.get(number) or (self._blocks.read(number, _decode_block) if number else _EMPTY)
        self._at_hand[number] = block
        return block

    def _value(self, value: bytes | int) -> bytes:
        return value if isinstance(value, bytes) else self._blocks.read(value, bytes)

    def _release(self, value: bytes | int) -> None:
        if isinstance(value, int):
            self._blocks.delete(value)

    def _leaf_to_change(self) -> _Block:
        self._changes += 1
        if self._way[-1] not in self._changed:
            for parent, child in pairwise(self._way):
                self._visited.setdefault(parent, set()).add(child)
            self._leaf = self._to_change(self._way[-1], self._leaf)
        return self._leaf

    def _to_change(self, number: int, block: _Block) -> _Block:
        """A copy, since other transactions share a block that was read."""
        self._changed[number] = self._at_hand[number] = _Block(block.is_leaf, block.keys[:], block.values[:])
        return self._changed[number]

    def flush(self) -> Tree:
        if self._changed:
            keys, numbers = self._store(self._root)
            while len(numbers) > 1:
                keys, numbers = self._store_in_pieces(0, _Block(False, keys, [*numbers]))
            self._blocks.flush()
            self._start_from(Tree(numbers[0] if numbers else 0, self._rows, self._last_number))
        return Tree(self._root, self._rows, self._last_number)

    def _store(self, number: int) -> tuple[list[bytes], list[int]]:
        """Stores the changes in a block and below it. Gives what takes its place: no block, itself, or several."""
        for child in self._visited.get(number, ()):
            keys, numbers = self._store(child)
            if numbers != [child]:
                parent = self._changed.get(number) or self._to_change(number, self._block(number))
                at = parent.values.index(child)
                parent.keys[at : at + 1] = [parent.keys[at], *keys[1:]] if numbers else []
                parent.values[at : at + 1] = numbers
        if (block := self._changed.get(number)) is None:
            return [b""], [number]
        if number in self._with_long_values:
            for at, value in enumerate(block.values):
                if isinstance(value, bytes) and len(value) > _INLINE_BYTES:
                    block.values[at] = self._write(0, value, value)
        return self._store_in_pieces(number, block)

    def _store_in_pieces(self, number: int, block: _Block) -> tuple[list[bytes], list[int]]:
        keys, count = block.keys, len(block.keys)
        if not count:
            self._blocks.delete(number)
            return [], []
        if len(whole := pack(block)) <= _BLOCK_BYTES:
            return keys[:1], [self._write(number, whole, block)]
        pieces = min(len(whole) // _BLOCK_BYTES + 1, count)
        cuts, numbers = [count * piece // pieces for piece in range(pieces + 1)], []
        for start, end in pairwise(cuts):
            piece = _Block(block.is_leaf, keys[start:end], block.values[start:end])
            numbers.append(self._write(0 if start else number, pack(piece), piece))
        if block.is_leaf:
            return [_parting(keys[at - 1], keys[at]) for at in cuts[:-1]], numbers
        return [keys[at] for at in cuts[:-1]], numbers

    def _write(self, number: int, plain: bytes, decoded: object) -> int:
        """With the number 0, under a new one."""
        if is_new := not number:
            number = self._last_number = self._last_number + 1
        self._blocks.write(number, plain, decoded, is_new=is_new)
        return number
