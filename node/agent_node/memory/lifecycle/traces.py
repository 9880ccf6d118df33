"""Records what each run was given, wrote and sent. That lies in `/.node`, so it never leaves the wallet."""

from collections.abc import Iterable, Iterator
from itertools import chain, repeat

from msgspec import Struct

from agent_node import limits
from agent_node.access.bodies import Body, Ids
from agent_node.agent import Agent
from agent_node.log import scopes
from agent_node.log.hashing import Hash, digest
from agent_node.log.packing import pack
from agent_node.log.proofs import Proof
from agent_node.log.records import Kind
from agent_node.memory.catalog import time_key
from agent_node.memory.entries import Name, Span, entry_of
from agent_node.memory.lifecycle import excerpts, statuses
from agent_node.replica import proving
from agent_node.replica.writing import Writer
from agent_node.store import feed, indexes
from agent_node.store.feed import Record
from agent_node.store.indexes import FeedIndex
from agent_node.store.local import Slot, tag
from agent_node.store.transaction import Txn
from agent_node.values import check_name

_OF_ID, _OF_RUN, _TIED, _LINE = b"I", b"R", b"T", b"L"

# By id: peers' records that a run was given, without their bodies. An ungrant drops a log, and must not shorten a run.
KEPT_PROOFS = Slot("given-proof", Proof)


class Part(Struct, frozen=True):
    """What a block shows of one record: spans of its words, in characters, and its status at the time."""

    id: str
    spans: tuple[Span, ...]
    status: str


class Line(Body, frozen=True):
    """How one record was given. With no `seal`, the run got all of it. It holds no word of the record."""

    status: Name
    spans: tuple[Span, ...] = ()
    seal: Hash | None = None  # Of the excerpt that these spans make.
    unseen: bool = False  # It only stood behind a line, as a lesson does whose turn is quoted.


class Trace(Body, frozen=True):
    run: Name
    ids: Ids
    lines: tuple[Line, ...] = ()  # One for each id. Earlier releases recorded none.

    def given(self) -> list[tuple[bytes, Line | None]]:
        return list(zip(self.ids, chain(self.lines, repeat(None)), strict=False))

    def seen(self) -> list[tuple[bytes, Line | None]]:
        return [(id, line) for id, line in self.given() if not (line and line.unseen)]


class Activity(Body, frozen=True):
    """Ties records to a run, so that they stay in its story once their bodies, which name it, are gone."""

    run: Hash
    ids: Ids


def run_digest(run: str) -> bytes:
    return digest("run", run.encode())


def _line_key(run: str, id: bytes, line: Line | None) -> bytes:
    return _LINE + digest("given-line", id, pack([run, line]))[:16]


def _keys(txn: Txn, record: Record) -> list[bytes]:
    if record.header.kind == Kind.INTERACTION:
        entry = entry_of(record)
        return [_TIED + run_digest(entry.content.run)] if entry and entry.content.run else []
    if record.author != txn.owner or record.log.scope != scopes.NODE:
        return []
    if record.header.kind == Kind.ACTIVITY:
        return [_TIED + activity.run] if (activity := record.content(Activity)) else []
    if not (trace := record.content(Trace)):
        return []
    run, at = tag(trace.run), time_key(record.header.time)
    lines = {_line_key(trace.run, id, line) for id, line in trace.given() if line}
    return [_OF_RUN + run + at, *(_OF_ID + each + run for each in set(trace.ids)), *lines]


INDEX = FeedIndex("traces", _keys, {Kind.TRACE, Kind.ACTIVITY, Kind.INTERACTION}, version=4)


def _line(txn: Txn, id: bytes, shown: Part | None, *, in_block: bool) -> Line:
    if (entry := entry_of(found := indexes.find(txn, id))) is None:  # A profile, or forgotten since the read.
        return Line("active" if found and found.body else "forgotten")
    if shown is None:
        return Line(statuses.state_of(txn, entry).status, unseen=in_block)
    return Line(shown.status, tuple(shown.spans), excerpts.cut(entry, shown.spans).seal)


def record(agent: Agent, run: str | None, ids: Iterable[str], parts: Iterable[Part] | None = None) -> None:
    """Call after a read. With no `parts`, each record was given whole.

    It writes only what the run had not been given in the same way before.
    """
    if run is None:
        return
    check_name(run, "run")
    shown = {each.id: each for each in parts or ()}
    given = {bytes.fromhex(id): shown.get(id) for id in ids}

    def fresh(txn: Txn) -> list[tuple[bytes, Line]]:
        lines = ((id, _line(txn, id, part, in_block=parts is not None)) for id, part in given.items())
        return [(id, line) for id, line in lines if not INDEX.has(txn, _line_key(run, id, line))]

    def append(txn: Txn) -> None:
        new = [(id, line) for id, line in unrecorded if not INDEX.has(txn, _line_key(run, id, line))]
        for each in filter(None, [indexes.find(txn, id) for id, _ in new]):
            if each.author != txn.owner and KEPT_PROOFS.get(txn, each.id) is None:
                KEPT_PROOFS.put(txn, proving.prove(txn, each, with_body=False), each.id)
        for start in range(0, len(new), limits.IDS_PER_RECORD):
            some, lines = zip(*new[start : start + limits.IDS_PER_RECORD], strict=True)
            agent.writer.append(txn, scopes.NODE, Kind.TRACE, Trace(run, list(some), lines))

    if unrecorded := agent.read(fresh):
        agent.write(append)


def tie(txn: Txn, writer: Writer, run: str, ids: list[bytes]) -> None:
    for start in range(0, len(ids), limits.IDS_PER_RECORD):
        some = ids[start : start + limits.IDS_PER_RECORD]
        writer.append(txn, scopes.NODE, Kind.ACTIVITY, Activity(run_digest(run), some))


def has_any(txn: Txn) -> bool:
    return INDEX.has(txn, _OF_RUN)


def is_traced(txn: Txn, run: str) -> bool:
    return INDEX.has(txn, _OF_RUN + tag(run))


def written_by_runs(txn: Txn, seqs: Iterable[int]) -> dict[str, list[bytes]]:
    """Those of these records that the owner wrote with a traced run as their session, by run."""
    by_session: dict[str, list[bytes]] = {}
    if has_any(txn):
        for entry in filter(None, map(entry_of, feed.get_many(txn, dict.fromkeys(seqs)))):
            if entry.content.session and entry.record.author == txn.owner:
                by_session.setdefault(entry.content.session, []).append(entry.record.id)
    return {run: ids for run, ids in by_session.items() if is_traced(txn, run)}


def tied_to(txn: Txn, run: str) -> list[Record]:
    """The interactions that name a run, and its activity records."""
    return list(INDEX.records(txn, _TIED + run_digest(run)))


def _under(txn: Txn, prefix: bytes) -> Iterator[tuple[Record, Trace]]:
    return ((each, trace) for each in INDEX.records(txn, prefix) if (trace := each.content(Trace)))


def naming(txn: Txn, record_id: bytes) -> list[tuple[Record, Trace]]:
    return sorted(_under(txn, _OF_ID + record_id), key=lambda found: found[0].header.time)


def of_run(txn: Txn, run: str) -> list[tuple[Record, Trace]]:
    return list(_under(txn, _OF_RUN + tag(run)))


def runs_of(txn: Txn, record_id: bytes) -> list[str]:
    """The runs that were given a memory, the earliest first."""
    return list(dict.fromkeys(trace.run for _, trace in naming(txn, record_id)))
