"""All the tables of an encrypted store, as one transaction sees them."""

from collections.abc import Callable, Iterable, Iterator

import msgspec

from agent_node import limits
from agent_node.log.packing import pack
from agent_node.store.encrypted.blinded import BlindedKeys
from agent_node.store.encrypted.blocks import SealedBlocks
from agent_node.store.encrypted.keys import DataKey
from agent_node.store.encrypted.rows import EncryptedRows
from agent_node.store.encrypted.tree import EncryptedTree, Tree
from agent_node.store.transaction import META_TABLE, Table

# A table is a tree, which hides everything, unless it is named here. These are the busiest, and the two other forms are
# faster. The lists are part of the format: a table that stores already have can't join one or leave it.
_KEYED_BY_NUMBERS = frozenset(
    {"feed", "logs", "branches", "ids", "recall.members", "recall.vectors"}
)  # Or salted ids.
_KEYED_BY_SEQ = ".back"  # Ends the name of each index's second table.
_BLINDED = frozenset({"catalog"})

_TREES = 0  # The number, in the meta table, of the sealed value that says where each tree starts.
_decode_trees = msgspec.msgpack.Decoder(dict[str, Tree]).decode


def _shows_keys(name: str) -> bool:
    return name in _KEYED_BY_NUMBERS or name.endswith(_KEYED_BY_SEQ)


def is_tree(name: str) -> bool:
    return not (_shows_keys(name) or name in _BLINDED)


def _key_of(name: str, key: DataKey) -> DataKey:
    return key.for_purpose(f"table {name}")


def start_with_none(meta: Table, key: DataKey) -> None:
    SealedBlocks(meta, META_TABLE, _key_of(META_TABLE, key)).write(_TREES, pack({}), {}, is_new=False)


class EncryptedTables:
    def __init__(self, stored: Callable[[str], Table], key: DataKey) -> None:
        self._stored, self._key = stored, key
        self._meta = self._blocks_of(META_TABLE)
        self._trees = self._meta.read(_TREES, _decode_trees)
        self._opened: dict[str, EncryptedTree] = {}

    def _blocks_of(self, name: str) -> SealedBlocks:
        return SealedBlocks(self._stored(name), name, _key_of(name, self._key))

    def open(self, name: str) -> Table:
        if _shows_keys(name):
            return EncryptedRows(self._stored(name), name, _key_of(name, self._key))
        if name in _BLINDED:
            return BlindedKeys(self._stored(name), _key_of(name, self._key))
        table = self._opened[name] = EncryptedTree(self._blocks_of(name), self._trees.get(name) or Tree())
        return table

    def flush(self) -> None:
        trees = self._trees | {name: table.flush() for name, table in self._opened.items()}
        if trees != self._trees:
            self._meta.write(_TREES, pack(trees), trees, is_new=False)
            self._trees = trees

    def check_some(self, names: Iterable[str], start: tuple[str, bytes]) -> tuple[str, bytes] | None:
        """Opens about a megabyte of sealed values, from a table and a key on. Gives where to go on."""
        size = 0
        for name in sorted(each for each in names if each >= start[0] and each not in _BLINDED):
            for key, value in self._open_each(name, start[1] if name == start[0] else b""):
                if size > limits.MIB:
                    return name, key
                size += len(key) + len(value)
        return None

    def _open_each(self, name: str, start: bytes) -> Iterator[tuple[bytes, bytes]]:
        if _shows_keys(name):
            return self.open(name).scan(start=start)
        blocks = self._blocks_of(name)
        return (
            (key, blocks.open(int.from_bytes(key), sealed)) for key, sealed in blocks.stored.scan(start=start)
        )
