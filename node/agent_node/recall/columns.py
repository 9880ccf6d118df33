"""A few numbers for each passage, kept in blocks on disk and as arrays in memory."""

import os
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agent_node import times
from agent_node.recall.vectors import Signs
from agent_node.store.timeslices import uninterrupted
from agent_node.store.transaction import Cached, Txn

ROW = np.dtype(
    [
        ("seq", "<u8"),  # Of its memory. 0: removed.
        ("at", "<i8"),
        ("thread", "<u8"),  # Passages of one thread are each other's neighbours.
        ("sketch", "<u8"),
        ("occasion", "<u4"),  # One scope, session and day.
        ("half_life", "<f4"),  # In days, or 0.
        ("floor", "<f4"),
        ("part", "<u2"),
        ("length", "<u2"),
        ("traits", "u1"),
        ("names", "u1"),
        ("voice", "u1"),
        ("wish", "u1"),  # How sure it is, out of 255, that this is a lasting wish,
        ("constraint", "u1"),  # a hard limit,
        ("instruction", "u1"),  # a rule for how to answer,
        ("fact", "u1"),  # a fact about the user or the project,
        ("document", "u1"),  # or somebody else's writing.
        ("retired", "?"),  # Superseded for good. Old versions of a busy key would fill the shortlist.
    ]
)
BLANK_ROW = bytes(ROW.itemsize)

_BLOCK = 256
_ROWS, _SIGNS, _STAMPS = "recall.columns", "recall.signs", "recall.stamps"
_LATEST = b"latest"  # Sorts after every block.
_TIME_BITS = 40


def put_rows(txn: Txn, rows: Mapping[int, bytes]) -> None:
    _put(txn, _ROWS, rows)


def changed(txn: Txn, row: int, **fields: int) -> dict[int, bytes]:
    """The cell that must be put for a row to hold these values, if it doesn't yet."""
    block = txn.table(_ROWS).get((row // _BLOCK).to_bytes(4)) or b""
    cell = np.frombuffer(block, ROW)[row % _BLOCK :][:1].copy()
    before = cell.tobytes()
    for name, value in fields.items():
        cell[name] = value
    return {} if cell.tobytes() == before else {row: cell.tobytes()}


def put_signs(txn: Txn, signs: Mapping[int, bytes]) -> None:
    _put(txn, _SIGNS, signs)


def erase_signs(txn: Txn, rows: list[int]) -> None:
    if rows and (sample := txn.table(_SIGNS).first(b"")):
        put_signs(txn, dict.fromkeys(rows, bytes(len(sample[1]) // _BLOCK)))


def clear_signs(txn: Txn) -> None:
    txn.table(_SIGNS).clear()
    stamps = txn.table(_STAMPS)
    stamps.put_many([(key, os.urandom(8)) for key, _ in stamps.scan()])


def clear(txn: Txn) -> None:
    for name in (_ROWS, _SIGNS, _STAMPS):
        txn.table(name).clear()


def _put(txn: Txn, name: str, cells: Mapping[int, bytes]) -> None:
    """Each change stamps its block at random, which tells every process what to load again."""
    blocks: defaultdict[bytes, list[tuple[int, bytes]]] = defaultdict(list)
    for row, cell in cells.items():
        blocks[(row // _BLOCK).to_bytes(4)].append((row % _BLOCK, cell))
    table, stamps, stamp = txn.table(name), txn.table(_STAMPS), os.urandom(8)
    for key, changes in blocks.items():
        size = len(changes[0][1])
        block = bytearray(table.get(key) or size * _BLOCK)
        for at, cell in changes:
            block[at * size : (at + 1) * size] = cell
        table.put(key, bytes(block))
        stamps.put(key, stamp)
        stamps.put(_LATEST, stamp)


class Columns:
    """`order` lists the live rows thread by thread, each in the order of time and then of arrival."""

    def __init__(self, build: bytes, sign_width: int) -> None:
        self._of = build, sign_width
        self.fields: dict[str, NDArray[Any]] = {name: np.zeros(0, ROW[name]) for name in ROW.names or ()}
        self.signs: Signs = np.zeros((sign_width, 0), np.uint64)
        self.embedded = np.zeros(0, np.bool_)
        self.order: NDArray[np.intp] = np.zeros(0, np.intp)
        self._stamps: dict[bytes, bytes] = {}

    def __len__(self) -> int:
        return len(self.embedded)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.fields[name]

    @classmethod
    def load(cls, txn: Txn, build: bytes, sign_width: int) -> "Columns":
        """Searches that are under way keep the columns that they began with."""
        latest = txn.table(_STAMPS).get(_LATEST)
        old = _LOADED.get(txn)
        if old is None or old._of != (build, sign_width):
            old = cls(build, sign_width)
        if latest == old._stamps.get(_LATEST):
            return old
        columns = cls(build, sign_width)
        with uninterrupted():  # Or each search that comes meanwhile would load its own.
            columns._fill(txn, old)
        _LOADED.put(txn, columns)
        return columns

    def _fill(self, txn: Txn, old: "Columns") -> None:
        self._stamps = dict(txn.table(_STAMPS).scan())
        more = max(_BLOCK * (len(self._stamps) - 1) - len(old), 0)
        self.fields = {name: np.pad(field, (0, more)) for name, field in old.fields.items()}
        self.embedded = np.pad(old.embedded, (0, more))
        self.signs = np.pad(old.signs, ((0, 0), (0, more)))
        known = self["seq"] > 0
        for key, stamp in self._stamps.items():
            if key != _LATEST and stamp != old._stamps.get(key):
                self._load_block(txn, key)
        live = self["seq"] > 0
        order = np.concatenate([old.order[live[old.order]], np.flatnonzero(live & ~known)])
        # One key, so that sorting what is nearly in order takes one pass.
        seconds = ((self["at"][order] - times.EARLIEST) // times.SECOND).astype(np.uint64)
        self.order = order[np.argsort(self["thread"][order] << _TIME_BITS | seconds, kind="stable")]

    def _load_block(self, txn: Txn, key: bytes) -> None:
        span = slice(int.from_bytes(key) * _BLOCK, (int.from_bytes(key) + 1) * _BLOCK)
        block = np.frombuffer(txn.table(_ROWS).get(key) or b"", ROW)
        for name, field in self.fields.items():
            field[span] = block[name]
        signs = txn.table(_SIGNS).get(key) if len(self.signs) else None
        self.signs[:, span] = np.frombuffer(signs, np.uint64).reshape(_BLOCK, -1).T if signs else 0
        self.embedded[span] = self.signs[:, span].any(axis=0)


_LOADED: Cached[Columns] = Cached()
