"""Finds the records that `forget` takes, and tombstones them a batch at a time."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from msgspec import Struct

from agent_node.agent import Agent
from agent_node.errors import Refused, changed
from agent_node.log import scopes
from agent_node.log.hashing import digest
from agent_node.log.records import Kind, read_body
from agent_node.memory import catalog, entries
from agent_node.memory.entries import Content
from agent_node.memory.erase import answers, asked, cascade, erased, notices, scoped_messages
from agent_node.memory.erase.pending import note_forgetting
from agent_node.memory.lifecycle import traces
from agent_node.memory.query import listing, narrowing
from agent_node.replica import effects, usage
from agent_node.replica.writing import Writer
from agent_node.store import branches, feed
from agent_node.store.feed import Record
from agent_node.store.store import STEP_RECORDS
from agent_node.store.transaction import Txn

_KINDS = entries.KINDS | {Kind.REVIEW, Kind.SCOPE_NAME}


class Target(Struct, frozen=True, kw_only=True):
    """Selectors, which intersect. With a key the scope is exact; without, it covers all below it."""

    id: str | None = None
    key: str | None = None
    scope: str | None = None
    session: str | None = None
    author: str | None = None
    reach: str | None = None  # The scope of the caller's token. It is told of nothing outside it.
    with_repeats: bool = True  # Whether the answers that may repeat it go too.

    def takes(self, txn: Txn, record: Record) -> bool:
        """It looks at the record, not the catalog, so that it takes what is withheld or past a pin too."""
        header, scope = record.header, entries.scope_of(record)
        if header.kind not in _KINDS and (self.id is None or not header.erasable):
            return False
        if self.author not in (None, record.author) or effects.is_erased(
            txn, record.author, record.id, header
        ):
            return False
        if self.id is None or self.scope is not None:
            wanted = scopes.scope_digests(self.scope or "/")
            places = (scope, scoped_messages.scope_of(record) or ())
            if not (
                scope == wanted if self.key is not None else any(scopes.covers(wanted, it) for it in places)
            ):
                return False
        if self.key is None and self.session is None:
            return True
        content = read_body(record.body, Content)
        return (
            content is not None
            and self.key in (None, content.key)
            and self.session in (None, content.session)
        )


def _with_taken(txn: Txn, record: Record | None) -> list[int]:
    """A user's request to forget goes after all that it took, so that it is still listed after a crash."""
    request = entries.live(txn, record)
    taken = [each.record.seq for each in asked.taken_by(txn, request)] if request else []
    return [] if record is None else [*taken, record.seq]


def _indexed(agent: Agent, target: Target) -> list[int] | None:
    if (id := target.id) is not None:
        return agent.read(lambda txn: _with_taken(txn, catalog.find_record(txn, id)))
    if target.key is not None:
        return _under_each(agent, [catalog.of_key(target.scope or "/", target.key)])
    if target.session is None:
        return None
    scope = scopes.scope_digests(target.scope or "/")
    versions = [catalog.in_scope(scope), catalog.in_scope(scope, retired=True)]
    found = _under_each(agent, versions, [catalog.in_session(target.session)])
    found += _under_each(agent, [catalog.turns_in(scope, target.session)])
    return list(dict.fromkeys(found + agent.read(lambda txn: scoped_messages.in_scope(txn, scope))))


def _under_each(agent: Agent, *prefixes: list[bytes]) -> list[int]:
    """What lies under a prefix of every list, the oldest first."""
    return list(listing.seqs_in(agent, [narrowing.in_catalog(*some) for some in prefixes]))[::-1]


def _branches_under(txn: Txn, digests: scopes.Digests) -> list[tuple[int, int]]:
    authors = [txn.owner, *(each.address for each in usage.wallets(txn))]
    spellings = catalog.spellings(txn, digests)
    found = [branches.under(txn, author, each) for author in authors for each in spellings]
    if scopes.covers(scopes.ROOT, digests):
        found += [branches.under(txn, txn.owner, scopes.turns_of(each)) for each in spellings]
    return [(branch.number, branch.size) for some in found for branch in some]


def _seqs(txn: Txn, number: int, start: int, end: int) -> list[int]:
    return list(branches.Branch(txn, number).seqs(start, end)) if branches.exists(txn, number) else []


def candidates(agent: Agent, target: Target) -> Iterator[Sequence[int]]:
    """Batches of seqs that hold all that the target takes."""
    batch = STEP_RECORDS
    if (seqs := _indexed(agent, target)) is not None:
        yield from (seqs[start : start + batch] for start in range(0, len(seqs), batch))
    else:
        yield from under(agent, scopes.scope_digests(target.scope or "/"))


def under(agent: Agent, scope: scopes.Digests) -> Iterator[Sequence[int]]:
    """Batches of the seqs of every wallet's records in a scope and below it, and of messages tied there."""
    batch = STEP_RECORDS
    tied = agent.read(lambda txn: scoped_messages.in_scope(txn, scope))
    yield from (tied[start : start + batch] for start in range(0, len(tied), batch))
    pending: list[int] = []
    for number, size in agent.read(lambda txn: _branches_under(txn, scope)):
        for start in range(0, size, batch):
            pending += agent.read(partial(_seqs, number=number, start=start, end=min(start + batch, size)))
            if len(pending) >= batch:
                yield pending
                pending = []
    yield pending


class Tally:
    """The memories and turns that a `forget` took, or would take."""

    def __init__(self, reach: str | None = None) -> None:
        self._reach = reach
        self.chosen: dict[bytes, scopes.Digests] = {}
        self.derived: dict[bytes, scopes.Digests] = {}
        self.turns: dict[bytes, scopes.Digests] = {}
        self.erasure = os.urandom(32)  # What its notices and their receipts are filed under.
        self.records = 0
        self.shown: Tally | None = None  # The preview that the caller agreed to. Nothing outside it may go.

    def add(self, chosen: Iterable[Record], derived: Iterable[Record]) -> None:
        for records, memories in ((chosen, self.chosen), (derived, self.derived)):
            for each in records:
                is_shown = self._reach is None or cascade.is_within(each, self._reach)
                if is_shown and each.header.kind not in (Kind.REVIEW, Kind.SCOPE_NAME):
                    (self.turns if each.header.kind == Kind.TURN else memories)[each.id] = each.log.scope

    def ids(self) -> list[bytes]:
        return list(self.chosen | self.derived)

    def everything(self) -> set[bytes]:
        return {*self.chosen, *self.derived, *self.turns}

    def version(self) -> str:
        return digest("forget-preview", *sorted(self.everything()))[:8].hex()

    def keep_to(self, shown: "Tally", seen: str) -> None:
        if shown.version() != seen:
            raise changed("What this would erase")
        self.shown = shown

    def require_shown(self, chosen: Sequence[Record], derived: Sequence[Record]) -> None:
        """More may have been written since the preview was compared."""
        if self.shown is None:
            return
        batch = Tally(self._reach)
        batch.add(chosen, derived)
        if not all(map(self.shown.holds, batch.everything())):
            raise Refused(
                f"More has been written here since you saw it, so forgetting stopped after {self.records:,} "
                "record(s). Look at the rest again.",
                code="changed",
            )

    def holds(self, id: bytes) -> bool:
        return id in self.chosen or id in self.derived or id in self.turns


def _reach(txn: Txn, target: Target, seqs: Sequence[int]) -> tuple[list[Record], list[Record]]:
    """What the target takes of these, and what goes with them."""
    whole = target.id is not None or target.key is not None or target.session is not None
    chosen = [
        each if whole else each._replace(body=None)
        for each in feed.get_many(txn, seqs)
        if target.takes(txn, each)
    ]
    singled_out = target.id is not None or target.key is not None
    derived = cascade.dependants(txn, chosen, with_sayings=singled_out)
    derived += cascade.turns_behind(txn, [*chosen, *derived])
    if target.with_repeats:
        derived += answers.echoing(txn, [*chosen, *derived]) if singled_out else []
        derived += cascade.answers_after(txn, [*chosen, *derived])
    return chosen, derived


def _tombstone(
    txn: Txn, writer: Writer, tally: Tally, target: Target, seqs: Sequence[int]
) -> tuple[list[Record], list[Record]]:
    chosen, derived = _reach(txn, target, seqs)
    tally.require_shown(chosen, derived)
    gone = [*chosen, *derived]
    by_session = target.session if target.id is None and target.key is None else None
    kept = [] if by_session is None else list(cascade.survivors(txn, gone, by_session))
    emptied = target.scope if (target.id, target.key, target.session, target.author) == (None,) * 4 else None
    # A run may have read only what has since expired, and still bear the scope's name.
    named = [*(each._replace(body=None) for each in feed.get_many(txn, seqs)), *derived] if emptied else gone
    singled_out = target.id is not None or target.key is not None  # Then it stays in the story of its runs.
    written = traces.written_by_runs(txn, [each.seq for each in gone])
    books = cascade.bookkeeping(txn, named, emptied, target.reach, with_runs=not singled_out)
    runs = answers.runs_given(txn, {each.id for each in gone}) if target.with_repeats else {}
    closed = [
        *answers.closing_marks(txn, runs),
        *answers.closing_sessions(txn, gone if target.with_repeats else ()),
    ]
    erased.add(txn, writer, [*erased.marks_of(txn, gone), *closed])
    notices.erase(txn, writer, tally.erasure, [*gone, *books])
    for run, ids in written.items():
        if traces.is_traced(txn, run):
            traces.tie(txn, writer, run, ids)
    for sayings in kept:
        cascade.reinstate(txn, writer, sayings)
    return chosen, derived


def _forget_run(txn: Txn, writer: Writer, run: str) -> None:
    writer.forget(txn, [record for record, _ in traces.of_run(txn, run)])


def forget_batch(agent: Agent, target: Target, seqs: Sequence[int], tally: Tally) -> None:
    chosen, derived = agent.write(lambda txn: _tombstone(txn, agent.writer, tally, target, seqs))
    tally.add(chosen, derived)
    tally.records += len({each.id for each in (*chosen, *derived)})


def rehearse(agent: Agent, target: Target, batches: Iterable[Sequence[int]]) -> Tally:
    tally = Tally(target.reach)
    for seqs in batches:
        tally.add(*agent.read(partial(_reach, target=target, seqs=seqs)))
    return tally


def forget(agent: Agent, target: Target, *, dry_run: bool = False, seen: str | None = None) -> Tally:
    """A batch goes in one commit with what was derived from it, so that a crash leaves no orphan.

    With `seen`, the version of a dry run, it takes nothing that the dry run did not show.
    """
    if dry_run:
        return rehearse(agent, target, candidates(agent, target))
    tally = Tally(target.reach)
    if seen is not None:
        tally.keep_to(rehearse(agent, target, candidates(agent, target)), seen)
    if target.id is None and target.key is None and target.author in (None, agent.address):
        agent.write(partial(note_forgetting, scope=target.scope or "/", session=target.session))
    for seqs in candidates(agent, target):
        forget_batch(agent, target, seqs, tally)
    if target.session is not None and target == Target(session=target.session):
        agent.write(partial(_forget_run, writer=agent.writer, run=target.session))
    return tally
