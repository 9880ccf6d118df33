"""A table of an encrypted store.

Its keys can't lie in the clear, since anyone could hash a guessed word and look for it. Encrypted one by one, they
would lose the order that every index needs. So the rows lie in a B+ tree of blocks, and each block is sealed whole
and stored under a number. LMDB still does the transactions.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any

import lmdb
import msgspec
from msgspec import Struct

from agent_node.log.packing import pack
from agent_node.store.encryption import DataKey
from agent_node.store.timeslices import WAITING, give_way
from agent_node.store.transaction import Table, after

_BLOCK_BYTES = 1_900  # Two fit one of LMDB's pages.
_INLINE_BYTES = 512  # A longer value is sealed by itself, and its leaf holds only its number.
_SUMMARY = 0  # The number of the table's `_Summary`.


class _Block(Struct, array_like=True):
    """A leaf holds rows. Another block holds each child's lowest key and number, and ignores the first key."""

    is_leaf: bool
    keys: list[bytes]
    values: list[bytes | int]


class _Summary(Struct, array_like=True):
    root: int = 0  # 0: the table is empty.
    rows: int = 0
    last_number: int = 0


_decode = msgspec.msgpack.Decoder(Any).decode


def _opened(key: DataKey, table: str, number: bytes, sealed: bytes | None) -> bytes:
    if sealed is None or (plain := key.open(sealed, number + table.encode())) is None:
        raise lmdb.CorruptedError(f"an encrypted value in its table {table} was changed or lost")
    return plain


@lru_cache(maxsize=2048)
def _fields(key: DataKey, table: str, number: bytes, sealed: bytes | None) -> Any:
    """Of a block or a summary. The sealed bytes are part of the question, so an answer is never stale."""
    return _decode(_opened(key, table, number, sealed))


class EncryptedTable(Table):
    """Changes stay in memory until `flush`, so a transaction seals each block once."""

    __slots__ = ("_changed", "_changes", "_inner", "_key", "_name", "_stored", "_summary", "_visited")

    def __init__(self, stored: Table, name: str, key: DataKey) -> None:
        self._stored, self._name, self._key = stored, name, key
        self._changes = 0
        self._start_afresh()
        if (sealed := stored.get(_SUMMARY.to_bytes(8))) is not None or stored.count():
            self._summary = _Summary(*_fields(key, name, _SUMMARY.to_bytes(8), sealed))

    def _start_afresh(self) -> None:
        self._summary = _Summary()
        self._inner: dict[int, _Block] = {}  # The blocks above the leaves, as they were read.
        self._changed: dict[int, _Block] = {}
        self._visited: dict[int, set[int]] = {}  # For each block, its children on the way to a change.

    def get(self, key: bytes) -> bytes | None:
        leaf = self._find(key)[1]
        at = bisect_left(leaf.keys, key)
        return self._value(leaf.values[at]) if leaf.keys[at : at + 1] == [key] else None

    def put(self, key: bytes, value: bytes = b"") -> None:
        leaf = self._leaf_to_change(key)
        at = bisect_left(leaf.keys, key)
        if leaf.keys[at : at + 1] == [key]:
            self._release(leaf.values[at])
            leaf.values[at] = value
        else:
            leaf.keys.insert(at, key)
            leaf.values.insert(at, value)
            self._summary.rows += 1

    def put_many(self, rows: Iterable[tuple[bytes, bytes]], *, append: bool = False) -> None:
        if not append:
            for key, value in rows:
                self.put(key, value)
            return
        last, leaf, end = self.last_key() or b"", None, None
        for key, value in rows:
            if key <= last:
                raise lmdb.CorruptedError("its rows are out of order")
            if leaf is None or end is not None:  # Leaves that this transaction has emptied may follow.
                leaf, end = self._leaf_to_change(key), self._find(key)[3]
            leaf.keys.append(last := key)
            leaf.values.append(value)
            self._summary.rows += 1

    def delete(self, key: bytes) -> bool:
        keys = self._find(key)[1].keys
        at = bisect_left(keys, key)
        if keys[at : at + 1] != [key]:
            return False
        leaf = self._leaf_to_change(key)
        del leaf.keys[at]
        self._release(leaf.values.pop(at))
        self._summary.rows -= 1
        return True

    def clear(self) -> None:
        self._stored.clear()
        self._changes += 1
        self._start_afresh()

    def count(self) -> int:
        return self._summary.rows

    def last_key(self) -> bytes | None:
        return next((key for key, _ in self._downwards(b"", after(b"") + b"\xff")), None)

    def first(self, prefix: bytes, start: bytes = b"") -> tuple[bytes, bytes] | None:
        return next(self.scan(prefix, start), None)

    def keys(self, prefix: bytes, start: bytes = b"") -> Iterator[bytes]:
        return (key for key, _ in self._upwards(prefix, start))

    def scan(self, prefix: bytes = b"", start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        return ((key, self._value(value)) for key, value in self._upwards(prefix, start))

    def scan_back(self, prefix: bytes = b"", before: bytes | None = None) -> Iterator[tuple[bytes, bytes]]:
        return ((key, self._value(value)) for key, value in self._downwards(prefix, before or after(prefix)))

    def open_each(self, start: bytes) -> Iterator[tuple[bytes, int]]:
        """Checks every block and long value from a number on, and gives each one's number and length."""
        for number, sealed in self._stored.scan(start=start):
            yield number, len(_opened(self._key, self._name, number, sealed))

    def _upwards(self, prefix: bytes, start: bytes) -> Iterator[tuple[bytes, bytes | int]]:
        """Like LMDB's cursor, this and the next find their place again after a change to the table."""
        following: bytes | None = max(prefix, start)
        while following is not None and following.startswith(prefix):
            (_, leaf, _, end), changes = self._find(following), self._changes
            for at in range(bisect_left(leaf.keys, following), len(leaf.keys)):
                if not (key := leaf.keys[at]).startswith(prefix):
                    return
                yield key, leaf.values[at]
                if WAITING:
                    give_way()
                if changes != self._changes:
                    end = key + b"\0"
                    break
            following = end

    def _downwards(self, prefix: bytes, before: bytes) -> Iterator[tuple[bytes, bytes | int]]:
        while before > prefix:
            (_, leaf, start, _), changes = self._find(before, below=True), self._changes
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

    def _find(self, key: bytes, *, below: bool = False) -> tuple[list[int], _Block, bytes, bytes | None]:
        """The way to the leaf for a key, or for what is just below it. Then the leaf, and its range of keys."""
        if WAITING:
            give_way()
        way, start, end = [self._summary.root], b"", None
        while not (block := self._block(way[-1])).is_leaf:
            at = (bisect_left if below else bisect_right)(block.keys, key, 1) - 1
            if at:
                start = block.keys[at]
            if at + 1 < len(block.keys):
                end = block.keys[at + 1]
            way.append(int(block.values[at]))
        return way, block, start, end

    def _block(self, number: int) -> _Block:
        if block := self._changed.get(number) or self._inner.get(number):
            return block
        if not number:
            return _Block(True, [], [])
        place = number.to_bytes(8)
        block = _Block(*_fields(self._key, self._name, place, self._stored.get(place)))
        if not block.is_leaf:
            self._inner[number] = block
        return block

    def _value(self, value: bytes | int) -> bytes:
        if isinstance(value, bytes):
            return value
        place = value.to_bytes(8)
        return _opened(self._key, self._name, place, self._stored.get(place))

    def _release(self, value: bytes | int) -> None:
        if isinstance(value, int):
            self._stored.delete(value.to_bytes(8))

    def _new_number(self) -> int:
        self._summary.last_number += 1
        return self._summary.last_number

    def _leaf_to_change(self, key: bytes) -> _Block:
        self._changes += 1
        way, leaf, _, _ = self._find(key)
        if not self._summary.root:
            way = [self._new_number()]
            self._summary.root = way[0]
        for parent, child in pairwise(way):
            self._visited.setdefault(parent, set()).add(child)
        return self._to_change(way[-1], leaf)

    def _to_change(self, number: int, block: _Block) -> _Block:
        """A copy, since other transactions share the lists of a block that was read."""
        if number not in self._changed:
            self._changed[number] = _Block(block.is_leaf, block.keys.copy(), block.values.copy())
        return self._changed[number]

    def flush(self) -> None:
        if not self._changed:
            return
        summary = self._summary
        keys, numbers = self._store(summary.root)
        while len(numbers) > 1:
            keys, numbers = self._store_in_pieces(self._new_number(), _Block(False, keys, [*numbers]))
        summary.root = numbers[0] if numbers else 0
        self._seal(_SUMMARY, pack(summary))
        self._start_afresh()
        self._summary = summary

    def _store(self, number: int) -> tuple[list[bytes], list[int]]:
        """Stores the changes in a block and below it. Gives what takes its place: no block, itself, or several."""
        for child in self._visited.get(number, ()):
            keys, numbers = self._store(child)
            if numbers != [child]:
                parent = self._to_change(number, self._block(number))
                at = parent.values.index(child)
                parent.keys[at : at + 1] = [parent.keys[at], *keys[1:]] if numbers else []
                parent.values[at : at + 1] = numbers
        if number not in self._changed:
            return [b""], [number]
        return self._store_in_pieces(number, self._changed[number])

    def _store_in_pieces(self, number: int, block: _Block) -> tuple[list[bytes], list[int]]:
        keys, count = block.keys, len(block.keys)
        if not count:
            self._release(number)
            return [], []
        values = [
            self._seal(self._new_number(), each)
            if isinstance(each, bytes) and len(each) > _INLINE_BYTES
            else each
            for each in block.values
        ]
        whole = pack((block.is_leaf, keys, values))
        if (pieces := min(len(whole) // _BLOCK_BYTES + 1, count)) == 1:
            return keys[:1], [self._seal(number, whole)]
        cuts = [count * piece // pieces for piece in range(pieces + 1)]
        numbers = [
            self._seal(
                self._new_number() if start else number,
                pack((block.is_leaf, keys[start:end], values[start:end])),
            )
            for start, end in pairwise(cuts)
        ]
        return [keys[start] for start in cuts[:-1]], numbers

    def _seal(self, number: int, plain: bytes) -> int:
        place = number.to_bytes(8)
        self._stored.put(place, self._key.seal(plain, place + self._name.encode()))
        return number
