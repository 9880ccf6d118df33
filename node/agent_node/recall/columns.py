"""A few numbers for each passage, kept in blocks on disk and as arrays in memory."""

import os
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agent_node import times
from agent_node.recall.vectors import Signs
from agent_node.store.transaction import Cached, Txn

ROW = np.dtype(
    [
        ("seq", "<u8"),  # Of its memory. 0: removed.
        ("at", "<i8"),
        ("thread", "<u8"),  # Passages of one thread are each other's neighbours.
        ("sketch", "<u8"),
        ("wording", "<u8"),  # Memories that read the same have the same.
        ("occasion", "<u4"),  # One scope, session and day.
        ("day", "<i4"),  # Its speaker's own, since 1970.
        ("start", "<u4"),  # Where it lies in a turn's text.
        ("end", "<u4"),
        ("half_life", "<f4"),  # In days, or 0.
        ("floor", "<f4"),
        ("part", "<u2"),
        ("length", "<u2"),
        ("size", "<u2"),  # See `passages.size_of`.
        ("message", "<u2"),  # The size of all that was typed in its message, or else its own.
        ("traits", "<u2"),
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
_SORTED_APART = 8  # With fewer than one in so many rows, a search sorts its own.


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
    """After a commit the changed blocks are loaded in place, since a copy would cost each search the whole store.

    So a search that outlasts a transaction may see one of its rows removed, or given a vector.
    """

    def __init__(self, build: bytes, sign_width: int, room: int = 0) -> None:
        self._of = build, sign_width
        self._fields: dict[str, NDArray[Any]] = {name: np.zeros(room, ROW[name]) for name in ROW.names or ()}
        self._signs: Signs = np.zeros((sign_width, room), np.uint64)
        self._embedded = np.zeros(room, np.bool_)
        self._stamps: dict[bytes, bytes] = {}
        self._ordered: tuple[bytes | None, NDArray[np.intp]] = None, np.zeros(0, np.intp)

    def __len__(self) -> int:
        return _BLOCK * max(len(self._stamps) - 1, 0)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._fields[name][: len(self)]

    @property
    def signs(self) -> Signs:
        return self._signs[:, : len(self)]

    @property
    def embedded(self) -> NDArray[np.bool_]:
        return self._embedded[: len(self)]

    def in_order(self, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        """Ascending live rows, put thread by thread, each in the order of time and then of arrival."""
        if len(rows) * _SORTED_APART < len(self):
            return self._sorted(rows)
        (stamp, order), latest = self._ordered, self._stamps.get(_LATEST)
        if stamp != latest:
            live = self["seq"] > 0
            kept = order[live[order]]
            live[kept] = False
            order = self._sorted(np.concatenate([kept, np.flatnonzero(live)]))
            self._ordered = latest, order
        wanted = np.zeros(len(self), np.bool_)
        wanted[rows] = True
        return order[wanted[order]]

    def _sorted(self, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        """By one key, so that sorting what is nearly in order takes one pass."""
        seconds = ((self["at"][rows] - times.EARLIEST) // times.SECOND).astype(np.uint64)
        return rows[np.argsort(self["thread"][rows] << _TIME_BITS | seconds, kind="stable")]

    @classmethod
    def load(cls, txn: Txn, build: bytes, sign_width: int) -> "Columns":
        columns = _LOADED.get(txn)
        if columns is None or columns._of != (build, sign_width):
            columns = cls(build, sign_width)
        if txn.table(_STAMPS).get(_LATEST) == columns._stamps.get(_LATEST):
            return columns
        with _LOADED.loading():
            stamps = dict(txn.table(_STAMPS).scan())
            size = _BLOCK * (len(stamps) - 1)
            if size < len(columns):  # The store was rolled back.
                columns = cls(build, sign_width)
            if txn.writable or size > len(
                columns._embedded
            ):  # Readers must not see a write before its commit.
                columns = columns._copy(room=size + size // 8)
            for key in {key for key, _ in stamps.items() - columns._stamps.items()} - {_LATEST}:
                columns._load_block(txn, key)
            columns._stamps = stamps
        _LOADED.put(txn, columns)
        return columns

    def _copy(self, room: int) -> "Columns":
        copy = Columns(*self._of, room)
        copy._stamps, copy._ordered = self._stamps, self._ordered
        size = len(copy)
        for name, field in self._fields.items():
            copy._fields[name][:size] = field[:size]
        copy._signs[:, :size], copy._embedded[:size] = self._signs[:, :size], self._embedded[:size]
        return copy

    def _load_block(self, txn: Txn, key: bytes) -> None:
        span = slice(int.from_bytes(key) * _BLOCK, (int.from_bytes(key) + 1) * _BLOCK)
        block = np.frombuffer(txn.table(_ROWS).get(key) or b"", ROW)
        for name, field in self._fields.items():
            field[span] = block[name]
        signs = txn.table(_SIGNS).get(key) if len(self._signs) else None
        self._signs[:, span] = np.frombuffer(signs, np.uint64).reshape(_BLOCK, -1).T if signs else 0
        self._embedded[span] = self._signs[:, span].any(axis=0)


_LOADED: Cached[Columns] = Cached()
