"""Answers `trace`: what a memory influenced, what a run was given, and which runs there were in a period."""

from datetime import datetime

from msgspec import Struct, field

from agent_node import limits, times
from agent_node.calls import Call
from agent_node.errors import InvalidInput, NotFound
from agent_node.memory import catalog, entries
from agent_node.memory.lifecycle import lineage, runs, traces
from agent_node.memory.views import Memory, view
from agent_node.store.transaction import Txn


class Traced(Struct):
    runs: list[str] = field(default_factory=list)
    derived: list[str] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    memories: list[Memory] = field(default_factory=list)  # Those of `ids`, as many as fit a page.
    forgotten: list[str] = field(default_factory=list)  # Those of `ids` whose text is no longer here.


def _influence(txn: Txn, id: str) -> Traced:
    if (record := catalog.find_record(txn, id)) is None:
        raise NotFound(f"No memory has the id {id}. `list` shows the ids.")
    derived = [each.record.id.hex() for each in lineage.descendants(txn, [record.id])]
    return Traced(runs=traces.runs_of(txn, record.id), derived=derived)


def _replay(txn: Txn, run: str) -> Traced:
    """In the order given, with what has been forgotten, has expired or is no longer shared."""
    ids = dict.fromkeys(id for _, each in traces.of_run(txn, run) for id in each.ids)
    replay, size = Traced(ids=[id.hex() for id in ids]), 0
    for id in ids:
        if (entry := entries.find(txn, id)) is None:
            replay.forgotten.append(id.hex())
            continue
        size += entry.record.header.length
        if size <= limits.PAGE_BYTES and len(replay.memories) < limits.PAGE_RECORDS:
            replay.memories.append(view(txn, entry))
    return replay


def trace(
    call: Call, id: str | None, *, run: str | None, since: str | datetime | None, until: str | datetime | None
) -> Traced:
    if (id is not None) + (run is not None) + (since is not None or until is not None) > 1:
        raise InvalidInput("Give one of these: an id, --run, or a period with --since and --until.")
    if id is not None:
        return call.agent.read(lambda txn: _influence(txn, id))
    if run is not None:
        return call.agent.read(lambda txn: _replay(txn, run))
    start = None if since is None else times.parse_time(since, "`since`")
    end = None if until is None else times.parse_time(until, "`until`")
    return Traced(runs=call.agent.read(lambda txn: runs.between(txn, start, end)))
