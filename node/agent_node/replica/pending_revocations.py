"""Takes a revocation from peers: bars its key at once, and holds its pin back until the entries are here."""

from collections.abc import Iterable, Sequence

from agent_node import limits
from agent_node.access import choices, permissions
from agent_node.log import scopes
from agent_node.log.checkpoints import Log
from agent_node.log.pins import PinEntry, check_pin_entry
from agent_node.replica import revocations, usage
from agent_node.revocation import keyring, rules
from agent_node.store import branches
from agent_node.store.local import Slot, tag
from agent_node.store.transaction import Txn
from agent_node_identity import Revocation

_VOUCHED = Slot("vouched", bytes)  # By node key: the pin whose entries a peer has vouched for.


def receive(
    txn: Txn,
    news: Iterable[Revocation],
    entries: Sequence[tuple[Log, PinEntry]],
    vouched: Sequence[Revocation],
) -> None:
    """Take one message's verified revocations, its entries, and what its sender has given all entries of."""
    heard = []
    for revocation in news:
        if rules.replaces(revocation, keyring.newest_revocation(txn, revocation)):
            revocations.bar(txn, revocation)
            heard.append(revocation)
    gained = [log for log, entry in entries if _set_aside(txn, log, entry)]
    for revocation in vouched:
        if awaits_word(txn, revocation):
            _VOUCHED.put(txn, revocation.pin, keyring.place(revocation))
            revocations.tell_readers(txn, [revocation.address])
    touched: list[Revocation | Log] = [*heard, *gained, *vouched]
    barred = (keyring.BARRED.get(txn, place) for place in dict.fromkeys(map(keyring.place, touched)))
    ready = [each for each in barred if each and _has_entries(txn, each)]
    waiting = [pair for each in ready for pair in keyring.WAITING.values(txn, keyring.place(each))]
    revocations.apply(txn, ready, [*waiting, *entries])


def awaits_word(txn: Txn, revocation: Revocation) -> bool:
    """Whether this is another wallet's newest revocation of its key, and no peer has vouched for it yet.

    A node that keeps nothing of the wallet passes over its entries, so the word that they came is no use to it.
    """
    newest = keyring.newest_revocation(txn, revocation)
    address = revocation.address
    return (
        address != txn.owner
        and newest is not None
        and newest.pin == revocation.pin
        and not _is_vouched(txn, revocation)
        and (choices.is_followed(txn, address) or bool(branches.numbers_under(txn, address)))
    )


def _is_vouched(txn: Txn, revocation: Revocation) -> bool:
    return _VOUCHED.get(txn, keyring.place(revocation)) == revocation.pin


def _set_aside(txn: Txn, log: Log, entry: PinEntry) -> bool:
    barred, key = keyring.BARRED.get(txn, keyring.place(log)), keyring.entry_place(log, entry)
    if barred is None or keyring.WAITING.get(txn, key) or not check_pin_entry(barred.pin, log.id, entry):
        return False
    keyring.WAITING.put(txn, (log, entry), key)
    usage.charge_wallet(txn, log.address, limits.LOG_QUOTA_BYTES)
    return True


def _has_entries(txn: Txn, revocation: Revocation) -> bool:
    waiting = [entry for _, entry in keyring.WAITING.values(txn, keyring.place(revocation))]
    vouched, needed = _is_vouched(txn, revocation), _needs_entries(txn, revocation)
    return rules.may_apply(revocation, waiting, vouched=vouched, needed=needed)


def _needs_entries(txn: Txn, revocation: Revocation) -> bool:
    """Whoever passes on a `/.public` log gives its entries with it."""
    logs = revocations.logs_of(txn, revocation.address, revocation.node_key)
    return any(not scopes.covers(scopes.PUBLIC, log.scope) for log in logs) or any(
        proof.log.node_key == revocation.node_key
        for proof in permissions.PROOFS.values(txn, tag(revocation.address))
    )


def can_vouch(txn: Txn, revocation: Revocation) -> bool:
    """Whether this node's heads bring every entry of a pin. An entry travels only with its log."""
    if keyring.revocation_of(txn, revocation) != revocation:
        return False
    if revocation.address != txn.owner:
        return _is_vouched(txn, revocation)
    held = list(keyring.PINS.items(txn, keyring.place(revocation)))
    return rules.are_all(revocation, [entry for _, entry in held]) and all(
        any(branch.holds(entry.tree_head) for branch in branches.of_log(txn, keyring.log_id_at(key)))
        for key, entry in held
    )


def note_pages(txn: Txn, grown: Iterable[Log]) -> None:
    """Call after storing pages. Readers may be waiting for this node to hold all of a pin's history."""
    own = {keyring.revocation_of(txn, log) for log in grown if log.address == txn.owner}
    if any(each and can_vouch(txn, each) for each in own):
        revocations.tell_readers(txn, [txn.owner])
