"""Counts memories by scope, day, type and author from index keys alone, so that counting reads no body."""

import struct
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from agent_node import times
from agent_node.access import choices
from agent_node.agent import Agent
from agent_node.errors import InvalidInput
from agent_node.log.records import Kind
from agent_node.log.scopes import scope_digests, segments
from agent_node.memory import catalog, entries
from agent_node.memory.entries import Entry
from agent_node.store.feed import Record
from agent_node.store.indexes import FeedIndex, seq_of
from agent_node.store.local import tag
from agent_node.store.transaction import Txn, after

# A key is a scope's path, a zero byte, and these facts. A step of a path starts with a one, so that a scope's
# own memories sort before those of the scopes below it.
_FACTS = struct.Struct(">i8s8sQ")  # Day, type, author, expiry.
_STEP = 9
_PATH = slice(None, -1 - _FACTS.size - 8)
_GROUP, _AUTHOR, _EXPIRY = slice(-36, -16), slice(-24, -16), slice(-16, -8)
_NEVER = 2**64 - 1
_SCAN = 10_000
_LOAD = 500


class ScopeCount(NamedTuple):
    name: str
    memories: int
    total: int
    children: int


class DayCount(NamedTuple):
    day: int  # Since 1970, in UTC.
    type: str
    author: str
    memories: int


def _path(digests: tuple[bytes, ...]) -> bytes:
    return b"".join(b"\1" + each[: _STEP - 1] for each in digests)


def _keys(txn: Txn, record: Record) -> list[bytes]:
    if (entry := entries.entry_of(record)) is None or catalog.is_replaced(txn, record):
        return []
    expiry = record.header.expiry
    facts = _FACTS.pack(
        entry.at // times.DAY, tag(entry.type), tag(record.author), max(expiry, 0) if expiry else _NEVER
    )
    return [_path(record.log.scope) + b"\0" + facts]


INDEX = FeedIndex("census", _keys, {Kind.MEMORY})  # The table has this name in released stores.


def _chunk(txn: Txn, prefix: bytes, start: bytes) -> tuple[list[bytes], bytes | None]:
    rows = list(islice(INDEX.entries(txn, prefix, start), _SCAN))
    now = txn.now.to_bytes(8)
    welcome = {tag(each)[:8] for each in {txn.owner, *choices.followed(txn)}}
    counted = [row for row in rows if row[_EXPIRY] > now and row[_AUTHOR] in welcome]
    return counted, rows[-1] + b"\0" if len(rows) == _SCAN else None


def _rows(agent: Agent, prefix: bytes, first: bytes = b"") -> Iterator[bytes]:
    start: bytes | None = first
    while start is not None:
        rows, start = agent.read(partial(_chunk, prefix=prefix, start=start))
        yield from rows


def _load(txn: Txn, rows: list[bytes]) -> list[Entry | None]:
    return [entries.load(txn, seq_of(row)) for row in rows]


def _entries(agent: Agent, rows: list[bytes]) -> Iterator[Entry | None]:
    """Only a body has the names that a key's hashes stand for. None if it was forgotten since it was counted."""
    for start in range(0, len(rows), _LOAD):
        yield from agent.read(partial(_load, rows=rows[start : start + _LOAD]))


def by_day(agent: Agent, scope: str) -> list[DayCount]:
    counts: Counter[bytes] = Counter()
    samples: dict[bytes, bytes] = {}
    for row in _rows(agent, _path(scope_digests(scope))):
        group = row[_GROUP]
        counts[group] += 1
        samples[group[4:]] = row
    named = dict(zip(samples, _entries(agent, list(samples.values())), strict=True))
    return [
        DayCount(int.from_bytes(group[:4], signed=True), entry.type, entry.record.author, count)
        for group, count in counts.items()
        if (entry := named[group[4:]])
    ]


class _Tally:
    __slots__ = ("children", "memories", "path", "sample", "total")

    def __init__(self, path: bytes, sample: bytes) -> None:
        self.path, self.sample = path, sample
        self.memories = self.total = self.children = 0


def _tally(
    rows: Iterator[bytes], top: int, deepest: int, passed: bytes, limit: int
) -> tuple[list[_Tally], bool]:
    """The first scopes past a path, of those between two lengths of path, and whether more follow."""
    listed: list[_Tally] = []
    around: list[_Tally] = []  # The listed scopes that the current row lies in, outermost first.
    previous, more = b"", False
    for row in rows:
        if (path := row[_PATH]) != previous:
            while around and not path.startswith(around[-1].path):
                around.pop()
            for end in range(len(around[-1].path) + _STEP if around else top, len(path) + 1, _STEP):
                step = path[:end]
                if previous.startswith(step) or step <= passed:
                    continue
                if around and len(around[-1].path) + _STEP == end:
                    around[-1].children += 1
                if end > deepest:
                    break
                if len(listed) == limit:
                    more = True
                    break
                listed.append(_Tally(step, row))
                around.append(listed[-1])
            if more and not around:
                break
            previous = path
        for each in around:
            each.total += 1
        if around and around[-1].path == path:
            around[-1].memories += 1
    return listed, more


def _read_cursor(cursor: str | None, prefix: bytes) -> bytes:
    try:
        if (path := bytes.fromhex(cursor or "")) and path.startswith(prefix) and len(path) < len(after(b"")):
            return path
    except ValueError:
        pass
    if cursor:
        raise InvalidInput("That cursor is not one of this scope. Pass the `next` of the page before.")
    return b""


def by_scope(
    agent: Agent, scope: str, depth: int, limit: int, cursor: str | None
) -> tuple[list[ScopeCount], str | None]:
    """Pages follow the digests, so that one costs the same however many scopes there are. Each is sorted by name."""
    prefix = _path(scope_digests(scope))
    passed = _read_cursor(cursor, prefix)
    listed, more = _tally(
        _rows(agent, prefix, passed), len(prefix), len(prefix) + depth * _STEP, passed, limit
    )
    named = [
        (segments(entry.content.scope)[: len(each.path) // _STEP - 1], each)
        for each, entry in zip(listed, _entries(agent, [each.sample for each in listed]), strict=True)
        if entry
    ]
    counts = [
        ScopeCount("/" + "/".join(names), each.memories, each.total, each.children)
        for names, each in sorted(named, key=lambda pair: pair[0])
    ]
    return counts, listed[-1].path.hex() if more else None
