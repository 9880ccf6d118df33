"""One transaction's view of the store: named tables of bytes, sorted by key."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from typing import Any, Generic, TypeVar

import lmdb

from agent_node import times
from agent_node.errors import Unverified
from agent_node.log.packing import unpack
from agent_node.store.timeslices import WAITING, give_way, uninterrupted

T = TypeVar("T")

META_TABLE = "meta"  # The format's version and the owner.
ROOT_TABLE = ""  # LMDB's list of the other tables.


class Retry(BaseException):
    """Ends a transaction that must be run again. Not an `Exception`, so that no caller swallows it."""


class TableMissing(Retry):
    def __init__(self, name: str) -> None:
        self.name = name


class Behind(Retry):
    """A read found an index too far behind the feed. `step` advances it, and says whether more is left."""

    def __init__(self, step: Callable[["Txn"], bool]) -> None:
        self.step = step


def unpack_row(raw: bytes, kind: type[T]) -> T:
    try:
        return unpack(raw, kind)
    except Unverified:
        raise lmdb.CorruptedError("a row is malformed") from None


def after(prefix: bytes) -> bytes:
    """A key past all that start with the prefix."""
    return prefix.ljust(511, b"\xff")


class Table:
    """Every stored row is written and read here, or in a table of `encrypted/`, which has the same methods.

    Keys hold at most 511 bytes, and only hashes and numbers, never readable text.
    """

    __slots__ = ("_db", "_raw")

    def __init__(self, raw: "lmdb.Transaction[bytes]", db: Any) -> None:
        self._raw = raw
        self._db = db

    def get(self, key: bytes) -> bytes | None:
        if WAITING:
            give_way()
        return self._raw.get(key, db=self._db)

    def put(self, key: bytes, value: bytes = b"") -> None:
        if WAITING:
            give_way()
        self._raw.put(key, value, db=self._db)

    def put_many(self, rows: Iterable[tuple[bytes, bytes]], *, append: bool = False) -> None:
        """With `append`, keys must ascend from past the last one, and pages are filled to the brim."""
        given, added = self._raw.cursor(self._db).putmulti(rows, append=append)
        if append and added != given:
            raise lmdb.CorruptedError("its rows are out of order")

    def delete(self, key: bytes) -> bool:
        if WAITING:
            give_way()
        return self._raw.delete(key, db=self._db)

    def clear(self) -> None:
        self._raw.drop(self._db, delete=False)

    def count(self) -> int:
        return self._raw.stat(self._db)["entries"]

    def last_key(self) -> bytes | None:
        cursor = self._raw.cursor(self._db)
        return cursor.key() if cursor.last() else None

    def first(self, prefix: bytes, start: bytes = b"") -> tuple[bytes, bytes] | None:
        cursor = self._raw.cursor(self._db)
        found = cursor.set_range(max(prefix, start)) and cursor.key().startswith(prefix)
        return cursor.item() if found else None

    def keys(self, prefix: bytes, start: bytes = b"") -> Iterator[bytes]:
        """As `scan`, without the values."""
        if WAITING:
            give_way()
        cursor = self._raw.cursor(self._db)
        if cursor.set_range(max(prefix, start)):
            for key in cursor.iternext(values=False):
                if not key.startswith(prefix):
                    return
                yield key
                if WAITING:
                    give_way()

    def scan(self, prefix: bytes = b"", start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        """Rows under a prefix, upwards from `start`. Don't change the table while iterating."""
        if WAITING:
            give_way()
        cursor = self._raw.cursor(self._db)
        if cursor.set_range(max(prefix, start)):
            for row in cursor.iternext():
                if not row[0].startswith(prefix):
                    return
                yield row
                if WAITING:
                    give_way()

    def scan_back(self, prefix: bytes = b"", before: bytes | None = None) -> Iterator[tuple[bytes, bytes]]:
        """Rows under a prefix, downwards from just below `before`."""
        if WAITING:
            give_way()
        cursor = self._raw.cursor(self._db)
        if cursor.prev() if cursor.set_range(before or after(prefix)) else cursor.last():
            for row in cursor.iterprev():
                if not row[0].startswith(prefix):
                    return
                yield row
                if WAITING:
                    give_way()


class Cached(Generic[T]):
    """A value that this process keeps from one transaction to the next, because it is costly to load.

    The store may have changed since, so whoever gets it checks it. Other threads may be using it, so it is
    replaced, never changed. What a write puts here is dropped if the write fails.
    """

    def get(self, txn: "Txn") -> T | None:
        return txn.cache.get(self)

    def put(self, txn: "Txn", value: T | None) -> None:
        txn.cache[self] = value

    def loading(self) -> AbstractContextManager[None]:
        """Around a short load, which each reader that came meanwhile would otherwise repeat."""
        return uninterrupted()


Cache = dict[Any, Any]


class Txn:
    def __init__(self, tables: Mapping[str, Table], cache: Cache, owner: str, *, writable: bool) -> None:
        self.table: Callable[[str], Table] = tables.__getitem__
        self._remembered: dict[Hashable, Any] = {}
        self._unfinished: OrderedDict[Hashable, tuple[Any, Callable[[Any], object]]] = OrderedDict()
        self.cache = cache
        self.owner = owner
        self.writable = writable
        self.now = times.now()

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute a value once for the current piece of work."""
        if key not in self._remembered:
            self._remembered[key] = compute()
        value: T = self._remembered[key]
        return value

    def clear_remembered(self, key: Hashable = None) -> None:
        """Call after a change that outdates what `remember` holds: under one key, or under any."""
        if key is None:
            self._remembered.clear()
        else:
            self._remembered.pop(key, None)

    def until_finish(self, key: Hashable, begin: Callable[[], T], end: Callable[[T], object]) -> T:
        """Begin something once, and end it when the current piece of work has returned."""
        if key not in self._unfinished:
            self._unfinished[key] = begin(), end
        value: T = self._unfinished[key][0]
        return value

    def on_finish(self, step: Callable[[], object]) -> None:
        """Run a step when the current piece of work has returned, still inside the transaction."""
        self.until_finish(object(), lambda: None, lambda _: step())

    def finish(self) -> None:
        while self._unfinished:
            value, end = self._unfinished.popitem(last=False)[1]
            end(value)
        self._remembered.clear()
