"""Derived indexes: sorted keys that lead to records, and that can be removed without the record's body."""

import heapq
from bisect import bisect_left, insort
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from agent_node import times
from agent_node.log.packing import pack
from agent_node.store import feed
from agent_node.store.feed import Record, seq_key
from agent_node.store.transaction import Behind, Cached, Txn, after, unpack_row

Keys = Callable[[Txn, Record], Sequence[bytes]]

_TAIL = 256
_BATCH = 500
_IN_DEMAND_FOR = 10 * times.SECOND
_KEPT_UP_RECORDS = 20_000  # Further behind, an index is being built, and that is not one write's job.
_POSITION = b"position"  # Sorts after every seq.


class Follower(Protocol):
    """Something derived from the feed. Compaction advances each to the end, and `reindex` clears each."""

    def advance(self, txn: Txn) -> bool:
        """Take in one batch of changes, and say whether more are left."""

    def clear(self, txn: Txn) -> None: ...


def seq_of(entry: bytes) -> int:
    return int.from_bytes(entry[-8:])


class KeyTable:
    """An entry is a key followed by the record's seq."""

    def __init__(self, name: str) -> None:
        self._forward = name
        self._back = f"{name}.back"

    def entries(self, txn: Txn, prefix: bytes, start: bytes = b"") -> Iterator[bytes]:
        return txn.table(self._forward).keys(prefix, start)

    def entries_back(self, txn: Txn, prefix: bytes, before: bytes | None = None) -> Iterator[bytes]:
        return (entry for entry, _ in txn.table(self._forward).scan_back(prefix, before))

    def has(self, txn: Txn, prefix: bytes) -> bool:
        return next(self.entries(txn, prefix), None) is not None

    def records(self, txn: Txn, prefix: bytes) -> Iterator[Record]:
        return feed.get_many(txn, map(seq_of, self.entries(txn, prefix)))

    def assign(self, txn: Txn, keys: Mapping[int, Sequence[bytes]]) -> list[bytes]:
        """Give records their keys, and return the keys that came or went."""
        forward, back = txn.table(self._forward), txn.table(self._back)
        added: list[bytes] = []
        changed: list[bytes] = []
        for seq, new in keys.items():
            suffix = seq_key(seq)
            stored = back.get(suffix)
            old = set(unpack_row(stored, list[bytes])) if stored else set()
            if old == set(new):
                continue
            for key in old.difference(new):
                forward.delete(key + suffix)
            added += [key + suffix for key in new]
            changed += old.symmetric_difference(new)
            if new:
                back.put(suffix, pack(new))
            else:
                back.delete(suffix)
        forward.put_many((entry, b"") for entry in sorted(added))
        return changed

    def clear(self, txn: Txn) -> None:
        txn.table(self._forward).clear()
        txn.table(self._back).clear()


class _Tail(NamedTuple):
    """The keys of the last few arrivals, which are worked out in memory so that neither they nor reads commit."""

    stored: int  # How far the table reaches.
    position: int  # How far this does.
    keys: Mapping[int, Sequence[bytes]]
    entries: list[bytes]
    revises: bool = False  # Whether any of its records may have keys in the table, which it then replaces.

    def extended(self, keys: Mapping[int, Sequence[bytes]], position: int) -> "_Tail":
        if not keys:
            return self._replace(position=position)
        entries = self.entries.copy()
        for seq, new in keys.items():
            suffix = seq_key(seq)
            for key in self.keys.get(seq, ()):
                del entries[bisect_left(entries, key + suffix)]
            for key in new:
                insort(entries, key + suffix)
        revises = self.revises or min(keys) <= self.stored
        return _Tail(self.stored, position, {**self.keys, **keys}, entries, revises)

    def merged(self, stored: Iterator[bytes], low: bytes, high: bytes, *, reverse: bool) -> Iterator[bytes]:
        recent = self.entries[bisect_left(self.entries, low) : bisect_left(self.entries, high)]
        current = (entry for entry in stored if seq_of(entry) not in self.keys) if self.revises else stored
        if not recent:
            return current
        return iter(heapq.merge(current, recent[::-1] if reverse else recent, reverse=reverse))


class FeedIndex(KeyTable):
    """Follows the feed by itself: every read sees the keys of every record. Read it out before you write."""

    def __init__(self, name: str, keys: Keys, kinds: Container[int] | None = None, version: int = 1) -> None:
        """Raise the version when `keys` changes, and stores rebuild the index. List it in maintenance/indexes.py."""
        super().__init__(name)
        self._kinds = kinds
        self._keys = keys
        self._version = version.to_bytes(2)
        self._cached: Cached[_Tail] = Cached()

    def entries(self, txn: Txn, prefix: bytes, start: bytes = b"") -> Iterator[bytes]:
        stored = super().entries(txn, prefix, start)
        return self._tail(txn).merged(stored, max(prefix, start), after(prefix), reverse=False)

    def entries_back(self, txn: Txn, prefix: bytes, before: bytes | None = None) -> Iterator[bytes]:
        stored = super().entries_back(txn, prefix, before)
        return self._tail(txn).merged(stored, prefix, before or after(prefix), reverse=True)

    def take_in(self, txn: Txn, seq: int, keys: Sequence[bytes]) -> None:
        """Spares reading back a record that the caller has just appended. An index that is behind still reads it."""
        tail = self._cached.get(txn)
        if tail is not None and tail.position + 1 == seq <= tail.stored + _TAIL:
            self._cached.put(txn, tail.extended({seq: keys}, seq))

    def advance(self, txn: Txn) -> bool:
        stored = self._stored(txn)
        if stored is None:
            self.clear(txn)
        elif stored == feed.position(txn):
            return False
        keys, position = self._changes(txn, stored or 0, _BATCH)
        self._store(txn, keys, position)
        return position < feed.position(txn)

    def renew(self, txn: Txn, since: int) -> int:
        """Write one batch's keys again, while the index stays in use. Returns the position reached."""
        stored = self._stored(txn) or 0
        keys, position = self._changes(txn, since, _BATCH)
        keys = {seq: new for seq, new in keys.items() if seq <= stored}
        self.assign(txn, dict.fromkeys(keys, ()))
        self.assign(txn, keys)
        return position

    def clear(self, txn: Txn) -> None:
        super().clear(txn)
        self._drop_tail(txn)

    def _changes(self, txn: Txn, since: int, limit: int) -> tuple[dict[int, Sequence[bytes]], int]:
        changed, position = feed.changes(txn, since, limit, self._kinds)
        return {seq: self._keys(txn, record) if record else () for seq, record in changed.items()}, position

    def _stored(self, txn: Txn) -> int | None:
        """How far the stored keys reach. None if they are another version's."""
        mark = txn.table(self._back).get(_POSITION) or self._version
        return int.from_bytes(mark[2:]) if mark.startswith(self._version) else None

    def _store(self, txn: Txn, keys: Mapping[int, Sequence[bytes]], position: int) -> None:
        self.assign(txn, keys)
        txn.table(self._back).put(_POSITION, self._version + seq_key(position))
        self._drop_tail(txn)

    def _drop_tail(self, txn: Txn) -> None:
        self._cached.put(txn, None)
        txn.clear_remembered(self)

    def keep_up(self, txn: Txn) -> None:
        stored = self._stored(txn)
        if stored is not None and _TAIL < feed.position(txn) - stored <= _KEPT_UP_RECORDS:
            self._tail(txn)

    def _stored_for_use(self, txn: Txn) -> int | None:
        if not txn.writable:
            _LAST_READ.put(txn, {**(_LAST_READ.get(txn) or {}), self: txn.now})
        return self._stored(txn)

    def _tail(self, txn: Txn) -> _Tail:
        while True:
            stored, end = txn.remember(self, lambda: self._stored_for_use(txn)), feed.position(txn)
            tail = self._cached.get(txn)
            if tail is None or tail.stored != stored or tail.position > end:
                tail = None if stored is None else _Tail(stored, stored, {}, [])
            if tail is not None and tail.position < end <= tail.stored + _TAIL:
                tail = tail.extended(*self._changes(txn, tail.position, _TAIL))
                self._cached.put(txn, tail)
            if tail is not None and tail.position == end:
                return tail
            if not txn.writable:
                raise Behind(self.advance)
            if tail is not None and tail.keys:
                self._store(txn, tail.keys, tail.position)
            else:
                self.advance(txn)


_LAST_READ: Cached[dict[FeedIndex, int]] = Cached()


def keep_up_with_readers(txn: Txn) -> None:
    """Ends every write. A read that finds an index far behind must wait for its turn to write, and this spares it."""
    for index, at in (_LAST_READ.get(txn) or {}).items():
        if txn.now - at < _IN_DEMAND_FOR:
            index.keep_up(txn)


IDS = FeedIndex("ids", lambda txn, record: (record.id,))


def find(txn: Txn, record_id: bytes) -> Record | None:
    return next(IDS.records(txn, record_id), None)
