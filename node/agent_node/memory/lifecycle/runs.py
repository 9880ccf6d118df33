"""Lists the runs of a period: those that were given something, and those that only wrote or exchanged messages."""

import heapq
from collections.abc import Iterator

from agent_node import limits
from agent_node.log import scopes
from agent_node.log.records import Kind
from agent_node.memory import entries
from agent_node.memory.catalog import time_key
from agent_node.memory.lifecycle.traces import Trace
from agent_node.store import feed
from agent_node.store.feed import Record
from agent_node.store.indexes import FeedIndex, seq_of
from agent_node.store.local import TAG_BYTES, tag
from agent_node.store.transaction import Txn, after

_RUN = b"R"
_NAMED = len(_RUN) + TAG_BYTES
_DOCUMENT = "file:"  # The session of an imported document's sections, which is no run.


def _run_of(txn: Txn, record: Record) -> str | None:
    """Another wallet's record counts only as a reply, so that no stranger can fill the list with names."""
    if record.author != txn.owner:
        reply = entries.entry_of(record) if record.header.kind == Kind.INTERACTION else None
        return reply.content.run if reply and reply.content.reply_to else None
    if record.header.kind == Kind.TRACE:
        trace = record.content(Trace) if record.log.scope == scopes.NODE else None
        return trace.run if trace else None
    if (entry := entries.entry_of(record)) is None:
        return None
    session = entry.content.session
    return entry.content.run or (None if session is None or session.startswith(_DOCUMENT) else session)


def _keys(txn: Txn, record: Record) -> list[bytes]:
    return [_RUN + tag(run) + time_key(record.header.time)] if (run := _run_of(txn, record)) else []


INDEX = FeedIndex("runs", _keys, entries.KINDS | {Kind.TRACE})


def _latest_of_each(txn: Txn, since: int | None, until: int | None) -> Iterator[bytes]:
    """It steps from run to run, so a run's length costs nothing."""
    start = b""
    while (first := next(INDEX.entries(txn, _RUN, start), None)) is not None:
        run = first[:_NAMED]
        last = next(INDEX.entries_back(txn, run, None if until is None else run + time_key(until + 1)), None)
        if last is not None and (since is None or last >= run + time_key(since)):
            yield last
        start = after(run)


def between(txn: Txn, since: int | None, until: int | None) -> list[str]:
    """The latest runs of that time, the earliest first."""
    latest = heapq.nlargest(limits.RESULTS, _latest_of_each(txn, since, until), key=lambda it: it[_NAMED:])
    return [run for each in feed.get_many(txn, map(seq_of, latest[::-1])) if (run := _run_of(txn, each))]
