"""An index of an encrypted store, in which each key starts with a hash that is only ever looked up whole.

That hash is stored hashed again, with a secret, so that a guess can't be tried against it. The rest of the key must
tell nothing but times and numbers, and keeps its order. There are no values, and so nothing to seal.
"""

from collections.abc import Iterable, Iterator
from hashlib import blake2b

from agent_node.store.encrypted.keys import DataKey
from agent_node.store.transaction import Table

HEAD_BYTES = 16


class BlindedKeys(Table):
    """Every prefix must hold a whole head, since heads lose their order."""

    def __init__(self, stored: Table, key: DataKey) -> None:
        self._stored, self._secret = stored, key.secret

    def _blinded(self, key: bytes, value: bytes = b"") -> bytes:
        if len(key) < HEAD_BYTES or value:
            raise ValueError(
                f"A blinded table takes no values, and no key or prefix under {HEAD_BYTES} bytes."
            )
        return blake2b(key[:HEAD_BYTES], digest_size=HEAD_BYTES, key=self._secret).digest() + key[HEAD_BYTES:]

    def get(self, key: bytes) -> bytes | None:
        return self._stored.get(self._blinded(key))

    def put(self, key: bytes, value: bytes = b"") -> None:
        self._stored.put(self._blinded(key, value))

    def put_many(self, rows: Iterable[tuple[bytes, bytes]], *, append: bool = False) -> None:
        self._stored.put_many(sorted((self._blinded(*row), b"") for row in rows))

    def delete(self, key: bytes) -> bool:
        return self._stored.delete(self._blinded(key))

    def clear(self) -> None:
        self._stored.clear()

    def count(self) -> int:
        return self._stored.count()

    def last_key(self) -> bytes | None:
        raise ValueError("A blinded table has no last key.")

    def first(self, prefix: bytes, start: bytes = b"") -> tuple[bytes, bytes] | None:
        return next(self.scan(prefix, start), None)

    def keys(self, prefix: bytes, start: bytes = b"") -> Iterator[bytes]:
        blinded, start, head = self._blinded(prefix), max(prefix, start), prefix[:HEAD_BYTES]
        if not start.startswith(prefix):
            return iter(())
        return (head + key[HEAD_BYTES:] for key in self._stored.keys(blinded, blinded + start[len(prefix) :]))

    def scan(self, prefix: bytes = b"", start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        return ((key, b"") for key in self.keys(prefix, start))

    def scan_back(self, prefix: bytes = b"", before: bytes | None = None) -> Iterator[tuple[bytes, bytes]]:
        blinded, head = self._blinded(prefix), prefix[:HEAD_BYTES]
        if before and before <= prefix:
            return iter(())
        before = blinded + before[len(prefix) :] if before and before.startswith(prefix) else None
        return ((head + key[HEAD_BYTES:], b"") for key, _ in self._stored.scan_back(blinded, before))
