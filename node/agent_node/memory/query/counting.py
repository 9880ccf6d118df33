"""Counts memories by scope, day, type and author from index keys alone, so that counting reads no body."""

import struct
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime, time, tzinfo
from functools import partial
from itertools import groupby, islice
from operator import itemgetter
from typing import NamedTuple

from agent_node import times
from agent_node.access import choices
from agent_node.agent import Agent
from agent_node.errors import InvalidInput
from agent_node.log.records import Kind
from agent_node.log.scopes import Digests, scope_digests, segments, turns_of
from agent_node.memory import catalog, entries
from agent_node.memory.entries import Entry
from agent_node.store.feed import Record
from agent_node.store.indexes import FeedIndex, seq_of
from agent_node.store.local import tag
from agent_node.store.transaction import Txn, after

# A key is a scope's path, a zero byte, and these facts. A step of a path starts with a one, so that a scope's
# own memories sort before those of the scopes below it. Turns lie apart, under the path of their logs.
_FACTS = struct.Struct(">5s8s8sQ")  # Moment, type, author, expiry.
STEP = 9
MOMENT = slice(-37, -32)
_PATH, _DAY = slice(None, -1 - _FACTS.size - 8), slice(-37, -33)
_KIND, _AUTHOR, _EXPIRY = slice(-32, -16), slice(-24, -16), slice(-16, -8)
_QUARTER_HOUR = 900 * times.SECOND  # In today's time zones, a day starts with one.
_NEVER = 2**64 - 1
_SCAN = 10_000
_LOAD = 500


class ScopeCount(NamedTuple):
    name: str
    memories: int
    total: int
    children: int


class DayCount(NamedTuple):
    day: date
    type: str
    author: str
    memories: int


def path_of(digests: Digests) -> bytes:
    return b"".join(b"\1" + each[: STEP - 1] for each in digests)


def _moment(at: int) -> bytes:
    """The ordinal of its day in UTC, and its quarter of an hour."""
    day, rest = divmod(at - times.EARLIEST, times.DAY)
    return (day + 1).to_bytes(4) + (rest // _QUARTER_HOUR).to_bytes(1)


def _keys(txn: Txn, record: Record) -> list[bytes]:
    if (entry := entries.entry_of(record)) is None or catalog.is_replaced(txn, record):
        return []
    expiry = record.header.expiry
    facts = _FACTS.pack(
        _moment(entry.at), tag(entry.type), tag(record.author), max(expiry, 0) if expiry else _NEVER
    )
    return [path_of(turns_of(entry.scope) if entry.is_turn else entry.scope) + b"\0" + facts]


# The table has this name in released stores.
INDEX = FeedIndex("census", _keys, {Kind.MEMORY, Kind.TURN}, version=3)


def counted(txn: Txn, rows: Iterator[bytes]) -> Iterator[bytes]:
    """Those that have not expired, and are the owner's or a followed wallet's."""
    now = txn.now.to_bytes(8)
    welcome = txn.remember(counted, lambda: {tag(each)[:8] for each in {txn.owner, *choices.followed(txn)}})
    return (row for row in rows if row[_EXPIRY] > now and row[_AUTHOR] in welcome)


def _chunk(txn: Txn, prefix: bytes, start: bytes) -> tuple[list[bytes], bytes | None]:
    rows = list(islice(INDEX.entries(txn, prefix, start), _SCAN))
    return list(counted(txn, iter(rows))), rows[-1] + b"\0" if len(rows) == _SCAN else None


def _chunks(agent: Agent, prefix: bytes, first: bytes = b"") -> Iterator[list[bytes]]:
    start: bytes | None = first
    while start is not None:
        rows, start = agent.read(partial(_chunk, prefix=prefix, start=start))
        yield rows


def _load(txn: Txn, rows: list[bytes]) -> list[Entry | None]:
    return [entries.load(txn, seq_of(row)) for row in rows]


def _entries(agent: Agent, rows: list[bytes]) -> Iterator[Entry | None]:
    """Only a body has the names that a key's hashes stand for. None if it was forgotten since it was counted."""
    for start in range(0, len(rows), _LOAD):
        yield from agent.read(partial(_load, rows=rows[start : start + _LOAD]))


def _local_days(rows: list[bytes], zone: tzinfo) -> Iterator[date]:
    """Each row's day. Only the midnights near them are looked up, which are far fewer."""
    in_utc = map(int.from_bytes, set(map(itemgetter(_DAY), rows)))
    near = {min(max(each + shift, 1), date.max.toordinal()) for each in in_utc for shift in (-1, 0, 1)}
    days = [date.fromordinal(each) for each in sorted(near)]
    midnights = [_moment(times.parse_time(datetime.combine(each, time(), zone))) for each in days[1:]]
    return map(days.__getitem__, map(partial(bisect_right, midnights), map(itemgetter(MOMENT), rows)))


def by_day(agent: Agent, scope: str, zone: tzinfo) -> list[DayCount]:
    counts: Counter[tuple[date, bytes]] = Counter()
    samples: dict[bytes, bytes] = {}
    for rows in _chunks(agent, path_of(scope_digests(scope))):
        kinds = list(map(itemgetter(_KIND), rows))
        counts.update(zip(_local_days(rows, zone), kinds, strict=True))
        samples.update(zip(kinds, rows, strict=True))
    named = dict(zip(samples, _entries(agent, list(samples.values())), strict=True))
    return [
        DayCount(day, entry.type, entry.record.author, count)
        for (day, kind), count in counts.items()
        if (entry := named[kind]) and not entry.is_turn
    ]


def _groups(chunks: Iterator[list[bytes]]) -> Iterator[tuple[bytes, list[bytes]]]:
    """Each path with its rows. One that lies across two chunks comes twice."""
    return ((path, list(rows)) for chunk in chunks for path, rows in groupby(chunk, itemgetter(_PATH)))


class _Tally:
    __slots__ = ("children", "memories", "path", "sample", "total")

    def __init__(self, path: bytes, sample: bytes) -> None:
        self.path, self.sample = path, sample
        self.memories = self.total = self.children = 0


def _tally(
    groups: Iterator[tuple[bytes, list[bytes]]], top: int, deepest: int, passed: bytes, limit: int
) -> tuple[list[_Tally], bool]:
    """The first scopes past a path, of those between two lengths of path, and whether more follow."""
    listed: list[_Tally] = []
    around: list[_Tally] = []  # The listed scopes that the current row lies in, outermost first.
    previous, more = b"", False
    for path, rows in groups:
        if path != previous:
            while around and not path.startswith(around[-1].path):
                around.pop()
            for end in range(len(around[-1].path) + STEP if around else top, len(path) + 1, STEP):
                step = path[:end]
                if previous.startswith(step) or step <= passed:
                    continue
                if around and len(around[-1].path) + STEP == end:
                    around[-1].children += 1
                if end > deepest:
                    break
                if len(listed) == limit:
                    more = True
                    break
                listed.append(_Tally(step, rows[0]))
                around.append(listed[-1])
            if more and not around:
                break
            previous = path
        for each in around:
            each.total += len(rows)
        if around and around[-1].path == path:
            around[-1].memories += len(rows)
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
    prefix = path_of(scope_digests(scope))
    passed = _read_cursor(cursor, prefix)
    listed, more = _tally(
        _groups(_chunks(agent, prefix, passed)), len(prefix), len(prefix) + depth * STEP, passed, limit
    )
    named = [
        (segments(entry.content.scope)[: len(each.path) // STEP - 1], each)
        for each, entry in zip(listed, _entries(agent, [each.sample for each in listed]), strict=True)
        if entry and not entry.is_turn
    ]
    counts = [
        ScopeCount("/" + "/".join(names), each.memories, each.total, each.children)
        for names, each in sorted(named, key=lambda pair: pair[0])
    ]
    return counts, listed[-1].path.hex() if more else None
