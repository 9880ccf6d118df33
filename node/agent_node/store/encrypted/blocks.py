"""The numbered, sealed values that an encrypted tree is made of, and a cache of those lately opened."""

from collections.abc import Callable
from typing import Any, TypeVar

from agent_node.store.encrypted.keys import DataKey
from agent_node.store.encrypted.rows import damaged
from agent_node.store.transaction import Table

T = TypeVar("T")

_CACHED_BYTES = 4_096  # Of one value.
_CACHED_VALUES = 4_096

# By a table's key and a number. An entry counts only while the store holds the same sealed bytes.
_cache: dict[tuple[DataKey, int], tuple[bytes, Any]] = {}


class SealedBlocks:
    """A value is sealed for its table and its number, so it opens nowhere else."""

    __slots__ = ("_key", "_name", "_new", "stored")

    def __init__(self, stored: Table, name: str, key: DataKey) -> None:
        self.stored, self._name, self._key = stored, name, key
        self._new: list[tuple[bytes, bytes]] = []

    def read(self, number: int, decode: Callable[[bytes], T]) -> T:
        """Other transactions may get the same object, so it must not be changed."""
        sealed = self.stored.get(number.to_bytes(8))
        if (cached := _cache.get((self._key, number))) and cached[0] == sealed:
            value: T = cached[1]
            return value
        value = decode(self.open(number, sealed))
        self._remember(number, sealed or b"", value)
        return value

    def open(self, number: int, sealed: bytes | None) -> bytes:
        if sealed is None or (plain := self._key.open(sealed, number)) is None:
            raise damaged(self._name)
        return plain

    def write(self, number: int, plain: bytes, decoded: object, *, is_new: bool) -> None:
        """New numbers must ascend. Their values wait for `flush`, which fills LMDB's pages with them."""
        sealed = self._key.seal(plain, number)
        if is_new:
            self._new.append((number.to_bytes(8), sealed))
        else:
            self.stored.put(number.to_bytes(8), sealed)
        self._remember(number, sealed, decoded)

    def flush(self) -> None:
        if self._new:
            self.stored.put_many(self._new, append=True)
            self._new = []

    def delete(self, number: int) -> None:
        self.stored.delete(number.to_bytes(8))

    def _remember(self, number: int, sealed: bytes, value: object) -> None:
        if len(sealed) <= _CACHED_BYTES:
            if len(_cache) >= _CACHED_VALUES:
                _cache.clear()
            _cache[self._key, number] = sealed, value
