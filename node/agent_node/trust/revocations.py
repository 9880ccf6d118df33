"""Applies revocations: a record of a revoked key counts only if it lies within a pinned history."""

from collections.abc import Iterable

from agent_node import limits
from agent_node.errors import Unverified
from agent_node.log.checkpoints import Log
from agent_node.log.pins import PinEntry, check_pin_entry
from agent_node.store import branches, feed
from agent_node.store.branches import Branch
from agent_node.store.feed import Record
from agent_node.store.transaction import Txn
from agent_node.trust import changes, effects, keyring, usage
from agent_node_identity import Binding, Revocation

_BATCH = 1_000


def logs_of(txn: Txn, address: str, node_key: bytes) -> list[Log]:
    logs = (feed.log_of(txn, number) for number in branches.numbers_under(txn, address))
    return list(dict.fromkeys(log for log in logs if log.node_key == node_key))


def apply(txn: Txn, revocations: Iterable[Revocation], entries: Iterable[tuple[Log, PinEntry]]) -> None:
    """Take verified revocations together with their entries, so that what is pinned never stops counting."""
    changed: list[Log] = []
    news = False
    for revocation in revocations:
        old = keyring.revocation_of(txn, revocation)
        if keyring.replaces(revocation, old):
            news = True
            usage.charge_wallet(txn, revocation.address, 0 if old else limits.LOG_QUOTA_BYTES)
            keyring.REVOCATIONS.put(txn, revocation, keyring.place(revocation))
            if old is None or old.pin != revocation.pin:
                keyring.PINS.clear(txn, keyring.place(revocation))
                changed += logs_of(txn, revocation.address, revocation.node_key)
    changed += [log for log, entry in entries if _add_entry(txn, log, entry)]
    for log in dict.fromkeys(changed):
        recount(txn, log)
    if news or changed:
        changes.access_changed(txn)
        changes.interest_changed(txn)


def _add_entry(txn: Txn, log: Log, entry: PinEntry) -> bool:
    """An entry of another pin is passed over: its sender may not know the newest revocation yet."""
    revocation = keyring.revocation_of(txn, log)
    key = keyring.place(log) + log.id + entry.index.to_bytes(8)
    if revocation is None or keyring.PINS.get(txn, key) or not check_pin_entry(revocation.pin, log.id, entry):
        return False
    keyring.PINS.put(txn, entry, key)
    usage.charge(txn, log, limits.LOG_QUOTA_BYTES)
    return True


def pinned_branches(txn: Txn, log: Log) -> list[tuple[Branch, PinEntry]]:
    entries = keyring.pin_entries(txn, log)
    return [
        (each, entry) for each in branches.of_log(txn, log.id) for entry in entries if each.holds(entry.tip)
    ]


def is_within(branch: Branch, size: int, record: Record) -> bool:
    at = record.position
    return at < size and (record.branch == branch.number or list(branch.seqs(at, at + 1)) == [record.seq])


def recount(txn: Txn, log: Log, first: int = 0) -> None:
    """Decide again which records of a revoked key's log count, from a position on."""
    pinned = pinned_branches(txn, log)
    for branch in branches.of_log(txn, log.id):
        for start in range(first, branch.size, _BATCH):
            flipped = [
                record._replace(counts=not record.counts)
                for record in branch.records(start, min(start + _BATCH, branch.size))
                if record.counts != any(is_within(each, entry.tip.size, record) for each, entry in pinned)
            ]
            for record in flipped:
                feed.rewrite(txn, record)
            feed.touch(txn, [record.seq for record in flipped])
            effects.settle(txn, [record.seq for record in flipped])


def refuse_revoked(txn: Txn, holder: Binding, who: str) -> None:
    if revocation := keyring.revocation_of(txn, holder):
        raise Unverified(
            f"{who} uses the node key {revocation.node_key.hex()}, which {revocation.address} revoked "
            f"on {revocation.signed}. It must register again, with a new node key.",
            code="revoked",
        )
