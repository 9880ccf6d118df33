"""Local state: typed values that belong to this node alone and are in no log."""

from collections.abc import Iterator
from functools import lru_cache
from hashlib import sha256
from typing import Generic, TypeVar

from agent_node.log.packing import pack
from agent_node.store.transaction import Txn, unpack_row

T = TypeVar("T")

TAG_BYTES = 16


@lru_cache(maxsize=4096)
def tag(text: str) -> bytes:
    """What stands for a name or an address in a key."""
    return sha256(text.encode(errors="surrogatepass")).digest()[:TAG_BYTES]


class Slot(Generic[T]):
    """One value, or one for each key."""

    def __init__(self, name: str, kind: type[T]) -> None:
        self._prefix = name.encode() + b":"
        self._kind = kind

    def get(self, txn: Txn, key: bytes = b"") -> T | None:
        raw = txn.table("local").get(self._prefix + key)
        return None if raw is None else unpack_row(raw, self._kind)

    def put(self, txn: Txn, value: T, key: bytes = b"") -> None:
        txn.table("local").put(self._prefix + key, pack(value))

    def delete(self, txn: Txn, key: bytes = b"") -> bool:
        return txn.table("local").delete(self._prefix + key)

    def items(self, txn: Txn, prefix: bytes = b"") -> Iterator[tuple[bytes, T]]:
        for key, raw in txn.table("local").scan(self._prefix + prefix):
            yield key[len(self._prefix) :], unpack_row(raw, self._kind)

    def values(self, txn: Txn, prefix: bytes = b"") -> list[T]:
        return [value for _, value in self.items(txn, prefix)]

    def clear(self, txn: Txn, prefix: bytes = b"") -> None:
        for key, _ in list(self.items(txn, prefix)):
            self.delete(txn, key)
