"""Pages through the catalog, newest first, in transactions that stay short however few entries match."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import TypeVar

from agent_node import limits, times
from agent_node.agent import Agent
from agent_node.errors import InvalidInput
from agent_node.memory import catalog, entries
from agent_node.memory.entries import Entry
from agent_node.memory.query import joins, narrowing
from agent_node.memory.query.joins import PLACE_BYTES, Clause
from agent_node.memory.query.selection import Selection
from agent_node.memory.query.where import mistakes
from agent_node.memory.views import Memories, Turns, view
from agent_node.store.indexes import seq_of
from agent_node.store.transaction import Txn

T = TypeVar("T")
Pick = Callable[[Txn, Entry], T | None]

_SCAN = 500
_SAMPLES = 100


def _chunk(
    txn: Txn, clauses: Sequence[Clause], before: bytes, floor: bytes, pick: Pick[T], wanted: int
) -> tuple[list[tuple[bytes, T, int]], bytes | None]:
    """What was picked, each with its place and size, and where to go on. None at the end."""
    picked, size = [], 0
    for scanned, (place, is_met) in enumerate(joins.steps(txn, clauses, before), 1):
        if place < floor:
            break
        if is_met and (entry := entries.load(txn, seq_of(place))):
            size += entry.record.header.length
            if (item := pick(txn, entry)) is not None:
                picked.append((place, item, entry.record.header.length))
        if len(picked) == wanted or scanned == _SCAN or size > limits.PAGE_BYTES:
            return picked, place
    return picked, None


def walk(
    agent: Agent,
    prefixes: Sequence[bytes],
    pick: Pick[T],
    *,
    since: int | None = None,
    until: int | None = None,
    cursor: str | None = None,
    step: int = _SCAN,
) -> Iterator[tuple[bytes, T, int]]:
    """Through what lies under any of these prefixes of the catalog."""
    return _walk(agent, [narrowing.in_catalog(*prefixes)], pick, since, until, cursor, step)


def _walk(
    agent: Agent,
    clauses: Sequence[Clause],
    pick: Pick[T],
    since: int | None,
    until: int | None,
    cursor: str | None,
    step: int,
) -> Iterator[tuple[bytes, T, int]]:
    before: bytes | None = min(
        _read_cursor(cursor) if cursor else joins.END,
        joins.END if until is None else catalog.time_key(until + 1).ljust(PLACE_BYTES, b"\0"),
    )
    floor = b"" if since is None else catalog.time_key(since)
    while before is not None:
        picked, before = agent.read(
            partial(_chunk, clauses=clauses, before=before, floor=floor, pick=pick, wanted=step)
        )
        yield from picked


def seqs_in(agent: Agent, clauses: Sequence[Clause]) -> Iterator[int]:
    """Of the memories that meet every clause, from the indexes alone."""

    def some(txn: Txn, before: bytes) -> list[tuple[bytes, bool]]:
        return list(islice(joins.steps(txn, clauses, before), _SCAN))

    before: bytes | None = joins.END
    while before is not None:
        found = agent.read(partial(some, before=before))
        yield from (seq_of(place) for place, is_met in found if is_met)
        before = found[-1][0] if len(found) == _SCAN else None


def _read_cursor(cursor: str) -> bytes:
    try:
        place = bytes.fromhex(cursor)
    except ValueError:
        place = b""
    if len(place) != PLACE_BYTES:
        raise InvalidInput("That cursor is not one. Pass the `next` of the page before, unchanged.")
    return place


def take(walked: Iterator[tuple[bytes, T, int]], limit: int) -> tuple[list[T], str | None]:
    """A page and its `next`. A page of large memories ends early, so that it fits a reply."""
    items: list[T] = []
    last, size = b"", 0
    for place, item, length in walked:
        if len(items) == limit or size > limits.MESSAGE_BYTES // 2:
            return items, last.hex()
        items.append(item)
        last, size = place, size + length
    return items, None


def selected(
    agent: Agent, selection: Selection, pick: Pick[T], cursor: str | None = None, step: int = _SCAN
) -> Iterator[tuple[bytes, T, int]]:
    def admitted(txn: Txn, entry: Entry) -> T | None:
        return pick(txn, entry) if selection.admits(txn, entry) else None

    clauses = agent.read(partial(narrowing.clauses, selection=selection))
    return _walk(agent, clauses, admitted, selection.since, selection.until, cursor, step)


def page(agent: Agent, selection: Selection, limit: int, cursor: str | None) -> Memories:
    memories, next = take(selected(agent, selection, view, cursor, limit + 1), limit)
    return Memories(memories, next, filter_notice(agent, selection, found=bool(memories or cursor)))


def turns(agent: Agent, selection: Selection, limit: int, cursor: str | None) -> Turns:
    found, next = take(selected(agent, selection, view, cursor, limit + 1), limit)
    return Turns(found, next, filter_notice(agent, selection, found=bool(found)))


def filter_notice(agent: Agent, selection: Selection, *, found: bool) -> str | None:
    """What to change in filters that can't be what was meant."""
    if selection.until is not None and selection.since == selection.until and not selection.until % times.DAY:
        day = times.format_time(selection.until)[:10]
        return (
            f"A bare date is its first moment, so `since` and `until` leave only midnight on {day}. "
            f"To include that day, give `until` as {day}T23:59:59.999999."
        )
    if found:
        return None
    if selection.look_alike or not selection.where:
        return selection.look_alike
    unfiltered = Selection(scopes=selection.scopes, excluded=selection.excluded, sessions=selection.sessions)
    clauses = agent.read(partial(narrowing.clauses, selection=unfiltered))

    def metadata(txn: Txn, entry: Entry) -> object:
        return entry.metadata if selection.reaches(entry.scope) else {}

    walked = _walk(agent, clauses, metadata, None, None, None, _SAMPLES)
    samples = [each for _, each, _ in islice(walked, _SAMPLES)]
    mistake = next(mistakes(selection.where, samples), None)
    return mistake and f"Nothing matches `where`. {mistake}"


def history(agent: Agent, scope: str, key: str, limit: int, cursor: str | None) -> Memories:
    return Memories(
        *take(walk(agent, [catalog.of_key(scope, key)], view, cursor=cursor, step=limit + 1), limit)
    )
