"""Stores revocations and their entries, and marks the records that count by `revocation.rules`."""

from collections.abc import Iterable

from agent_node import limits
from agent_node.access import changes, permissions
from agent_node.log import scopes
from agent_node.log.checkpoints import Log
from agent_node.log.pins import PinEntry, check_pin_entry
from agent_node.replica import effects, usage
from agent_node.revocation import keyring, rules
from agent_node.store import branches, feed
from agent_node.store.branches import Branch
from agent_node.store.feed import Record
from agent_node.store.local import tag
from agent_node.store.transaction import Txn
from agent_node_identity import Revocation

_BATCH = 1_000


def logs_of(txn: Txn, address: str, node_key: bytes) -> list[Log]:
    logs = (feed.log_of(txn, number) for number in branches.numbers_under(txn, address))
    return list(dict.fromkeys(log for log in logs if log.node_key == node_key))


def apply(txn: Txn, revocations: Iterable[Revocation], entries: Iterable[tuple[Log, PinEntry]]) -> None:
    """Take verified revocations together with their entries, so that what is pinned never stops counting."""
    changed: list[Log] = []
    wallets: set[str] = set()
    for revocation in revocations:
        old = keyring.revocation_of(txn, revocation)
        if rules.replaces(revocation, old):
            wallets.add(revocation.address)
            barred = keyring.BARRED.get(txn, keyring.place(revocation))
            if barred and not rules.replaces(barred, revocation):
                _unbar(txn, barred)
            usage.charge_wallet(txn, revocation.address, limits.LOG_QUOTA_BYTES)
            keyring.REVOCATIONS.put(txn, revocation, keyring.place(revocation))
            if old is None or old.pin != revocation.pin:
                keyring.PINS.clear(txn, keyring.place(revocation))
                changed += logs_of(txn, revocation.address, revocation.node_key)
    changed += [log for log, entry in entries if _add_entry(txn, log, entry)]
    if any(log.address == txn.owner for log in changed):  # Their entries may now be complete.
        own = (branch.log for branch in branches.under(txn, txn.owner, scopes.ACCESS))
        changed += [log for log in own if keyring.revocation_of(txn, log)]
    wallets |= {log.address for log in changed}
    concerns_readers = any(permissions.is_known(txn, each) for each in wallets)
    for log in dict.fromkeys(changed):
        recount(txn, log)
    if concerns_readers:
        changes.access_changed(txn)
        changes.interest_changed(txn)
    elif wallets:
        tell_readers(txn, wallets)


def tell_readers(txn: Txn, wallets: Iterable[str]) -> None:
    """Restart them, since revocations come first. A stranger must not be able to restart every reader."""
    chosen = any(permissions.is_known(txn, each) for each in wallets)
    changes.access_changed(txn, b"" if chosen else tag(txn.owner))


def bar(txn: Txn, revocation: Revocation) -> None:
    """Deal no more with the key, but let its stored records count as they do until the pin is applied."""
    if older := keyring.BARRED.get(txn, keyring.place(revocation)):
        _unbar(txn, older)
    keyring.BARRED.put(txn, revocation, keyring.place(revocation))
    usage.charge_wallet(txn, revocation.address, limits.LOG_QUOTA_BYTES)
    tell_readers(txn, [revocation.address])


def _unbar(txn: Txn, barred: Revocation) -> None:
    place = keyring.place(barred)
    pieces = 1 + len(keyring.WAITING.values(txn, place))
    usage.charge_wallet(txn, barred.address, -pieces * limits.LOG_QUOTA_BYTES)
    keyring.WAITING.clear(txn, place)
    keyring.BARRED.delete(txn, place)


def _awaits_entry(txn: Txn, log: Log) -> bool:
    """Whether the pin may hold an entry for this log that has not come yet."""
    revocation = keyring.revocation_of(txn, log)
    if revocation is None or keyring.pin_entries(txn, log):
        return False
    return not rules.are_all(revocation, keyring.PINS.values(txn, keyring.place(log)))


def _add_entry(txn: Txn, log: Log, entry: PinEntry) -> bool:
    """An entry of another pin is passed over: its sender may not know the newest revocation yet."""
    revocation = keyring.revocation_of(txn, log)
    key = keyring.entry_place(log, entry)
    if revocation is None or keyring.PINS.get(txn, key) or not check_pin_entry(revocation.pin, log.id, entry):
        return False
    keyring.PINS.put(txn, entry, key)
    usage.charge(txn, log, limits.LOG_QUOTA_BYTES)
    return True


def pinned_branches(txn: Txn, log: Log) -> list[tuple[Branch, PinEntry]]:
    entries = keyring.pin_entries(txn, log)
    return [
        (each, entry)
        for each in branches.of_log(txn, log.id)
        for entry in entries
        if each.holds(entry.tree_head)
    ]


def is_within(branch: Branch, size: int, record: Record) -> bool:
    at = record.position
    return at < size and (record.branch == branch.number or list(branch.seqs(at, at + 1)) == [record.seq])


def recount(txn: Txn, log: Log, first: int = 0) -> None:
    """Decide again which records of a revoked key's log count, from a position on."""
    pinned = pinned_branches(txn, log)
    in_doubt = (log.address, log.scope) == (txn.owner, scopes.ACCESS) and _awaits_entry(txn, log)

    def counts(record: Record) -> bool:
        within = any(is_within(each, entry.tree_head.size, record) for each, entry in pinned)
        return rules.record_counts(record.header.kind, within_pin=within, access_in_doubt=in_doubt)

    for branch in branches.of_log(txn, log.id):
        for start in range(first, branch.size, _BATCH):
            flipped = [
                record._replace(counts=not record.counts)
                for record in branch.records(start, min(start + _BATCH, branch.size))
                if record.counts != counts(record)
            ]
            for record in flipped:
                feed.rewrite(txn, record)
            feed.touch(txn, [record.seq for record in flipped])
            effects.settle(txn, [record.seq for record in flipped])
