"""A table of an encrypted store whose keys tell nothing. They stay as they are, and each value is sealed by itself."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

import lmdb

from agent_node.store.encrypted.keys import DataKey
from agent_node.store.transaction import Table

_CACHED_BYTES = 2_048
# One call reads many rows more than once, and searches read the same vectors.
_open_again = lru_cache(maxsize=4_096)(DataKey.open)


def damaged(table: str) -> lmdb.CorruptedError:
    return lmdb.CorruptedError(f"an encrypted value in its table {table} was changed or lost")


class EncryptedRows(Table):
    """A value is sealed together with its key, so that it opens under no other."""

    def __init__(self, stored: Table, name: str, key: DataKey) -> None:
        self._stored, self._name, self._key = stored, name, key

    def _opened(self, key: bytes, sealed: bytes) -> bytes:
        unseal = _open_again if len(sealed) <= _CACHED_BYTES else DataKey.open
        if (plain := unseal(self._key, sealed, len(key))) is None or not plain.startswith(key):
            raise damaged(self._name)
        return plain[len(key) :]

    def get(self, key: bytes) -> bytes | None:
        sealed = self._stored.get(key)
        return None if sealed is None else self._opened(key, sealed)

    def put(self, key: bytes, value: bytes = b"") -> None:
        self._stored.put(key, self._key.seal(key + value, len(key)))

    def put_many(self, rows: Iterable[tuple[bytes, bytes]], *, append: bool = False) -> None:
        self._stored.put_many(
            [(key, self._key.seal(key + value, len(key))) for key, value in rows], append=append
        )

    def delete(self, key: bytes) -> bool:
        return self._stored.delete(key)

    def clear(self) -> None:
        self._stored.clear()

    def count(self) -> int:
        return self._stored.count()

    def last_key(self) -> bytes | None:
        return self._stored.last_key()

    def first(self, prefix: bytes, start: bytes = b"") -> tuple[bytes, bytes] | None:
        return next(self.scan(prefix, start), None)

    def keys(self, prefix: bytes, start: bytes = b"") -> Iterator[bytes]:
        return (key for key, _ in self.scan(prefix, start))

    def scan(self, prefix: bytes = b"", start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        return ((key, self._opened(key, sealed)) for key, sealed in self._stored.scan(prefix, start))

    def scan_back(self, prefix: bytes = b"", before: bytes | None = None) -> Iterator[tuple[bytes, bytes]]:
        return ((key, self._opened(key, sealed)) for key, sealed in self._stored.scan_back(prefix, before))
