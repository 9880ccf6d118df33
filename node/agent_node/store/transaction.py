"""One transaction's view of the store: named tables of bytes, sorted by key."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import takewhile
from operator import methodcaller
from typing import Any, TypeVar

import lmdb

from agent_node import times
from agent_node.errors import Unverified
from agent_node.log.packing import unpack

T = TypeVar("T")

NOTHING: Iterator[Any] = iter(())
HOT_ROW = b"\0hot"  # Its key, among the names of the tables.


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
    """Keys hold at most 511 bytes, and only hashes and numbers, never readable text."""

    __slots__ = ("_db", "_raw")

    def __init__(self, raw: "lmdb.Transaction[bytes]", db: Any) -> None:
        self._raw = raw
        self._db = db

    def get(self, key: bytes) -> bytes | None:
        return self._raw.get(key, db=self._db)

    def put(self, key: bytes, value: bytes = b"") -> None:
        self._raw.put(key, value, db=self._db)

    def append(self, key: bytes, value: bytes) -> None:
        """Past the last key."""
        self._raw.put(key, value, db=self._db, append=True)

    def put_many(self, rows: Iterable[tuple[bytes, bytes]], *, append: bool = False) -> None:
        """With `append`, keys must ascend from past the last one, and pages are filled to the brim."""
        self._raw.cursor(self._db).putmulti(rows, append=append)

    def delete(self, key: bytes) -> bool:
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
        """As `scan`, without the values. It costs least when there is none, which is the common case."""
        cursor = self._raw.cursor(self._db)
        if not (cursor.set_range(start if start > prefix else prefix) and cursor.key().startswith(prefix)):
            return NOTHING
        return takewhile(methodcaller("startswith", prefix), cursor.iternext(values=False))

    def scan(self, prefix: bytes = b"", start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        """Rows under a prefix, upwards from `start`. Don't change the table while iterating."""
        cursor = self._raw.cursor(self._db)
        if cursor.set_range(max(prefix, start)):
            for row in cursor.iternext():
                if not row[0].startswith(prefix):
                    return
                yield row

    def scan_back(self, prefix: bytes = b"", before: bytes | None = None) -> Iterator[tuple[bytes, bytes]]:
        """Rows under a prefix, downwards from just below `before`."""
        cursor = self._raw.cursor(self._db)
        if cursor.prev() if cursor.set_range(before or after(prefix)) else cursor.last():
            for row in cursor.iterprev():
                if not row[0].startswith(prefix):
                    return
                yield row


class Known:
    """What this process knows of the store, for as long as no other commits and no transaction fails."""

    def __init__(self, commit: int = -1) -> None:
        self.commit = commit
        self.position: int | None = None  # The feed's.
        self.notes: dict[Hashable, Any] = {}


class Txn:
    """`cache` lasts until a transaction fails or the file is reopened, and `memo` for one piece of work."""

    def __init__(
        self,
        raw: "lmdb.Transaction[bytes]",
        handles: Mapping[str, Any],
        cache: dict[Hashable, Any],
        known: Known,
        owner: str,
        *,
        writable: bool,
    ) -> None:
        self._raw = raw
        self._handles = handles
        self._tables: dict[str, Table] = {}
        self._finishers: deque[Callable[[], object]] = deque()
        self.cache = cache
        self.known = known
        self.memo: dict[Hashable, Any] = {}
        self.open_logs: dict[Hashable, Any] = {}  # Appended to, and not yet signed.
        self.owner = owner
        self.writable = writable
        self.now = times.now()

    def table(self, name: str) -> Table:
        if (table := self._tables.get(name)) is None:
            if name not in self._handles:
                raise TableMissing(name)
            table = self._tables[name] = Table(self._raw, self._handles[name])
        return table

    def hot_row(self) -> bytes:
        """One small value in LMDB's list of tables. Every commit writes that page, so changing it costs none."""
        return self._raw.get(HOT_ROW) or b""

    def put_hot_row(self, value: bytes) -> None:
        self._raw.put(HOT_ROW, value)

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self.memo:
            self.memo[key] = compute()
        value: T = self.memo[key]
        return value

    def on_finish(self, step: Callable[[], object]) -> None:
        """Run a step when the current piece of work has returned, still inside the transaction."""
        self._finishers.append(step)

    def finish(self) -> None:
        while self._finishers:
            self._finishers.popleft()()
        self.memo.clear()
