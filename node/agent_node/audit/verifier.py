"""Audits a store by hashing all of it again, and a bundle by loading it into a scratch store."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from agent_node import limits, times
from agent_node.audit import loading, lone_records, stories
from agent_node.audit.events import state_of
from agent_node.audit.frames import BundleReader, ProofFrame, damage_first
from agent_node.audit.report import Audit
from agent_node.audit.tally import Found, Scrutiny, Tally
from agent_node.errors import NodeError, StoreError, Unverified
from agent_node.log import merkle
from agent_node.log.checkpoints import Checkpoint, Log, TreeHead
from agent_node.log.cosignatures import Attestation, check_attestation
from agent_node.log.pages import Page, check_page, follow_page
from agent_node.log.proofs import Fork
from agent_node.log.records import record_id
from agent_node.replica import acceptance, proving, witnessed
from agent_node.revocation import keyring
from agent_node.store import branches
from agent_node.store.branches import Branch
from agent_node.store.datafile import RECOVERY, create_datafile
from agent_node.store.encrypted.keys import DataKey
from agent_node.store.feed import Record
from agent_node.store.store import Store
from agent_node.store.transaction import Txn
from agent_node.times import format_time
from agent_node_identity import Binding, Revocation

Advance = Callable[[int], object]


class _Stretch(NamedTuple):
    log: Log
    head: Checkpoint
    binding: Binding
    revocation: Revocation | None
    fork: Fork | None
    checkpoint: Checkpoint
    records: list[Record]
    states: list[str]
    said: list[Attestation]


def _stretch(txn: Txn, number: int, size: int) -> _Stretch | None:
    """A branch's records from a size to the next checkpoint. None at its end, or if it was dropped meanwhile."""
    if not branches.exists(txn, number) or (branch := Branch(txn, number)).size <= size:
        return None
    log, checkpoint = branch.log, branch.checkpoint_after(size)
    records = list(branch.records(size, checkpoint.size))
    binding = proving.binding_for(txn, log)
    keys = binding, keyring.newest_revocation(txn, binding)
    states = [state_of(txn, record) for record in records]
    said = witnessed.covering(txn, branch, size, checkpoint.size)
    return _Stretch(
        log, branch.head.checkpoint, *keys, acceptance.fork_of(txn, log), checkpoint, records, states, said
    )


def _rehash(frontier: merkle.Frontier, stretch: _Stretch) -> None:
    headers = [record.raw_header for record in stretch.records]
    base = TreeHead(frontier.size, frontier.root())
    page = Page(stretch.log, base, stretch.checkpoint, headers, [record.body for record in stretch.records])
    follow_page(frontier, check_page(page))
    log_id = stretch.log.id
    for position, record in enumerate(stretch.records, base.size):
        if (record.id, record.position, record.log) != (
            record_id(log_id, record.raw_header),
            position,
            page.log,
        ):
            raise Unverified(f"A record of {page.log.origin} is filed in another's place.", code="misfiled")


def _with_witnesses(stretch: _Stretch, said: list[Attestation]) -> Iterator[Found]:
    ending = sorted({each.tree_head.size for each in said}, reverse=True)
    current = witnessed.earliest_of_each(said)
    for record, state in zip(stretch.records, stretch.states, strict=True):
        if ending and ending[-1] <= record.position:
            ending.pop()
            said = [each for each in said if each.tree_head.size > record.position]
            current = witnessed.earliest_of_each(said)
        yield Found(record, state, current)


def _numbers_from(txn: Txn, first: int) -> list[int]:
    return list(islice(branches.numbers_from(txn, first), limits.PAGE_RECORDS))


def _numbers(store: Store) -> Iterator[int]:
    first = 0
    while numbers := store.read(partial(_numbers_from, first=first)):
        yield from numbers
        first = numbers[-1] + 1


def _walk(store: Store, tally: Tally, advance: Advance, *, rehash: bool) -> None:
    for number in _numbers(store):
        try:
            _walk_branch(store, number, tally, advance, rehash=rehash)
        except NodeError as error:
            tally.problem(
                error.code, error.message if RECOVERY in error.message else f"{error.message} {RECOVERY}"
            )


def _walk_branch(store: Store, number: int, tally: Tally, advance: Advance, *, rehash: bool) -> None:
    frontier, size, withheld = merkle.Frontier(), 0, 0
    last = None
    while stretch := store.read(partial(_stretch, number=number, size=size)):
        if rehash:
            keyring.verify(filter(None, (stretch.binding, stretch.revocation)))
            _rehash(frontier, stretch)
            for each in stretch.said:
                check_attestation(each, times.LATEST)  # Its time was checked when it came.
        # A record that branches share is counted with the first.
        own = [
            each
            for each in _with_witnesses(stretch, tally.trusted(stretch.said))
            if each.record.branch == number
        ]
        summary = tally.log(stretch.log, stretch.head)
        if stretch.fork and not summary.forked:
            summary.forked = True
            tally.problem("fork", stretch.fork.describe())
        tally.add(tally.signer(stretch.binding, stretch.revocation), summary, own)
        withheld += sum(each.state == "withheld" for each in own)
        size, last = stretch.checkpoint.size, stretch
        advance(len(own))
    if withheld and last:
        tally.problem(
            "withheld",
            f"{withheld:,} record(s) of {last.log.origin} have no body, though nothing forgot them. "
            "Sync with their author, or another node that holds them.",
        )


def audit_store(store: Store, latest: int, advance: Advance, scrutiny: Scrutiny) -> Audit:
    tally = Tally(latest, scrutiny)
    faults = store.faults()
    for fault in faults[:10]:
        tally.problem("store_damaged", f"The store's file is damaged: {fault}. {RECOVERY}")
    if not faults:  # Reading a file with a broken structure could end the process.
        try:
            store.check_seals()
        except StoreError as error:
            tally.problem(error.code, error.message)
        else:
            _walk(store, tally, advance, rehash=True)
    return tally.finish()


def _read_bundle(file: BinaryIO, tally: Tally, advance: Advance) -> None:
    reader = BundleReader(file)
    exporter = reader.opening.exporter
    keyring.verify([exporter])
    with tempfile.TemporaryDirectory(prefix="agent-node-audit-") as scratch:
        key = DataKey()  # Thrown away, so that what the bundle says never lies plain on a disk.
        create_datafile(Path(scratch), exporter.address, key)
        with closing(Store.open(Path(scratch), lambda: key)) as store:
            proofs: list[ProofFrame] = []
            loading.load(reader, store, advance, proofs.append)
            tally.is_revoked(exporter, store.read(lambda txn: keyring.newest_revocation(txn, exporter)))
            _walk(store, tally, lambda count: None, rehash=False)
            lone = lone_records.add_up(store, proofs, tally, exporter.address)
    stories.tell(reader.opening, lone, tally)
    tally.audit.exporter, tally.audit.exported = exporter.address, format_time(reader.opening.time)


def audit_bundle(file: BinaryIO, latest: int, advance: Advance, scrutiny: Scrutiny | None = None) -> Audit:
    """A bundle that fails any check is refused whole: the report then holds only the reason."""
    tally = Tally(latest, scrutiny or Scrutiny())
    try:
        with damage_first(file):
            _read_bundle(file, tally, advance)
    except Unverified as error:
        tally = Tally(latest, Scrutiny())
        tally.problem(error.code, error.message)
    return tally.finish()
