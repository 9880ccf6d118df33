"""The arrival feed: every stored record under its position, `seq`, and a note whenever one changes.

Whatever is derived follows the feed: for each seq that `changes` names, it looks at the record as it now is.
"""

import os
import struct
from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

from agent_node.log.checkpoints import Log
from agent_node.log.packing import pack
from agent_node.log.records import HEADER_BYTES, Header, parse_header, read_body
from agent_node.store.local import Slot
from agent_node.store.transaction import Cached, Txn, unpack_row

T = TypeVar("T")

_COUNTS, _EXCLUDED, _NOTE = b"r", b"x", b"n"
_ROW = struct.Struct(
    f">c8sIQ32s{HEADER_BYTES}s"
)  # State, commit tag, branch, index, id, header. Then the body.
_KIND = slice(_ROW.size - HEADER_BYTES + 1, _ROW.size - HEADER_BYTES + 3)
_PASSED_OVER_PER_RECORD = 25
_NOTE_HEAD = 9
_SEQS_PER_NOTE = 250
_PAGES_KNOWN, _WORTH_SKIPPING = 1_000, 8

ERASURE_PENDING = Slot("erasure-pending", bool)
_GAPS = Slot("feed-gaps", int)  # Positions that hold no record.


class Record(NamedTuple):
    seq: int
    id: bytes
    log: Log
    branch: int
    position: int  # In its log.
    raw_header: bytes
    header: Header
    body: bytes | None
    counts: bool  # False past the pin of a revoked key.

    @property
    def author(self) -> str:
        return self.log.address

    def content(self, kind: type[T]) -> T | None:
        """None if the record is erased, malformed or past its pin."""
        return read_body(self.body, kind) if self.counts else None


class Arrival(NamedTuple):
    position: int
    id: bytes
    header: bytes
    body: bytes | None


class _Page(NamedTuple):
    """Records that arrived together. The kind at a seq never changes, so this can't go out of date."""

    first: int
    last: int
    kinds: frozenset[int]


# Each index passes over most kinds. Knowing them spares it reading, and perhaps decrypting, what has just arrived.
_LATEST_PAGES: Cached[list[_Page]] = Cached()


def seq_key(seq: int) -> bytes:
    return seq.to_bytes(8)


def position(txn: Txn) -> int:
    """The last row is never deleted, because a deletion appends a note."""
    return txn.remember(position, lambda: int.from_bytes(txn.table("feed").last_key() or b""))


def commit_tag(txn: Txn, seq: int) -> bytes:
    """Tells this feed from one that was rolled back and has grown as long again."""
    return (txn.table("feed").get(seq_key(seq)) or b"")[1:_NOTE_HEAD]


def count_records(txn: Txn) -> int:
    return position(txn) - (_GAPS.get(txn) or 0)


def register_log(txn: Txn, branch: int, log: Log) -> None:
    txn.table("logs").put(branch.to_bytes(4), pack(log))


def log_of(txn: Txn, branch: int) -> Log:
    def load() -> Log:
        return unpack_row(txn.table("logs").get(branch.to_bytes(4)) or b"", Log)

    return txn.remember((log_of, branch), load)


def _row(tag: bytes, branch: int, arrival: Arrival) -> bytes:
    return _ROW.pack(_COUNTS, tag, branch, *arrival[:3]) + (arrival.body or b"")


def append(txn: Txn, branch: int, arrivals: Sequence[Arrival]) -> range:
    tag = os.urandom(8)
    rows = [_row(tag, branch, each) for each in arrivals]
    seqs, kinds = _append_rows(txn, rows), frozenset(map(int.from_bytes, {row[_KIND] for row in rows}))
    if len(seqs) > _WORTH_SKIPPING:
        known = _LATEST_PAGES.get(txn) or []
        _LATEST_PAGES.put(txn, [*known[1 - _PAGES_KNOWN :], _Page(seqs[0], seqs[-1], kinds)])
    return seqs


def append_one(txn: Txn, log: Log, branch: int, arrival: Arrival) -> Record:
    index, record_id, raw, body = arrival
    (seq,) = _append_rows(txn, [_row(os.urandom(8), branch, arrival)])
    return Record(seq, record_id, log, branch, index, raw, parse_header(raw), body, True)


def _append_rows(txn: Txn, rows: Sequence[bytes]) -> range:
    first = position(txn) + 1
    seqs = range(first, first + len(rows))
    txn.table("feed").put_many(zip(map(seq_key, seqs), rows, strict=True), append=True)
    txn.clear_remembered(position)
    return seqs


def _record(txn: Txn, seq: int, row: bytes) -> Record:
    state, _, branch, index, record_id, raw = _ROW.unpack_from(row)
    body = row[_ROW.size :] or None
    log = log_of(txn, branch)
    return Record(seq, record_id, log, branch, index, raw, parse_header(raw), body, state == _COUNTS)


def get(txn: Txn, seq: int) -> Record | None:
    row = txn.table("feed").get(seq_key(seq))
    return None if row is None or row[:1] == _NOTE else _record(txn, seq, row)


def raw_headers(txn: Txn, seqs: Iterable[int]) -> list[bytes]:
    """Those of `get_many`, without the cost of parsing them."""
    rows = map(txn.table("feed").get, map(seq_key, seqs))
    return [row[_ROW.size - HEADER_BYTES : _ROW.size] for row in rows if row and row[:1] != _NOTE]


def get_many(txn: Txn, seqs: Iterable[int]) -> Iterator[Record]:
    return (record for seq in seqs if (record := get(txn, seq)) is not None)


def _rows_after(txn: Txn, since: int, kinds: Container[int] | None) -> Iterator[tuple[bytes, bytes]]:
    """It may leave out records of other kinds."""
    table, pages = txn.table("feed"), _LATEST_PAGES.get(txn) or []
    for page in pages[bisect_left(pages, since + 1, key=lambda page: page.last) :]:
        if kinds is not None and not any(kind in kinds for kind in page.kinds):
            for key, row in table.scan(start=seq_key(since + 1)):
                if key >= seq_key(page.first):
                    break
                yield key, row
            since = page.last
    yield from table.scan(start=seq_key(since + 1))


def changes(
    txn: Txn, since: int, limit: int, kinds: Container[int] | None = None
) -> tuple[dict[int, Record | None], int]:
    """About `limit` records that arrived or changed after a position (None: dropped), and the new position."""
    changed: dict[int, Record | None] = {}
    last = since + limit * _PASSED_OVER_PER_RECORD
    for key, row in _rows_after(txn, since, kinds):
        if len(changed) >= limit or since >= last:
            return changed, since
        since = int.from_bytes(key)
        if row[:1] == _NOTE:
            for (seq,) in struct.iter_unpack(">Q", row[_NOTE_HEAD:]):
                record = get(txn, seq)
                if record is None or kinds is None or record.header.kind in kinds:
                    changed[seq] = record
        elif kinds is None or int.from_bytes(row[_KIND]) in kinds:
            changed[since] = _record(txn, since, row)
    return changed, position(txn)


def touch(txn: Txn, seqs: Iterable[int]) -> None:
    """Make everything that follows the feed look at these records again."""
    keys = map(seq_key, seqs)
    notes = []
    while chunk := b"".join(islice(keys, _SEQS_PER_NOTE)):
        notes.append(_NOTE + os.urandom(8) + chunk)
    _append_notes(txn, notes)


def advance(txn: Txn) -> int:
    """Take a new position for a change that is no record's, so that whoever waits on the feed wakes."""
    _append_notes(txn, [_NOTE + os.urandom(8)])
    return position(txn)


def _append_notes(txn: Txn, notes: Sequence[bytes]) -> None:
    if notes:
        _append_rows(txn, notes)
        _add_gaps(txn, len(notes))


def _add_gaps(txn: Txn, count: int) -> None:
    _GAPS.put(txn, (_GAPS.get(txn) or 0) + count)


def rewrite(txn: Txn, record: Record) -> None:
    """Store a record's changed `body` or `counts`. The caller touches it."""
    table, key = txn.table("feed"), seq_key(record.seq)
    old = table.get(key) or b""
    table.put(key, (_COUNTS if record.counts else _EXCLUDED) + old[1 : _ROW.size] + (record.body or b""))
    if record.body is None and len(old) > _ROW.size:
        ERASURE_PENDING.put(txn, True)


def drop(txn: Txn, seqs: Sequence[int]) -> None:
    touch(txn, seqs)
    _add_gaps(txn, sum(txn.table("feed").delete(seq_key(seq)) for seq in seqs))
    ERASURE_PENDING.put(txn, True)
