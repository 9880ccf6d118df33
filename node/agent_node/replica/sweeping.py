"""Drops the copies that this node may no longer keep: after an unfollow, an ungrant, or a grant's last day."""

from agent_node.access import changes, controls, permissions
from agent_node.log.hashing import digest
from agent_node.log.packing import pack
from agent_node.log.records import Kind
from agent_node.replica import effects, usage
from agent_node.store import branches, feed
from agent_node.store.local import Slot, tag
from agent_node.store.transaction import Txn

CAUSES = controls.KINDS - {Kind.SUPERSEDE}  # The kinds of record that can make a sweep due.

_SWEPT = Slot("swept-terms", bytes)


def is_due(txn: Txn) -> bool:
    return 0 < (changes.SWEEP_DUE.get(txn) or 0) <= txn.now


def sweep(txn: Txn) -> bool:
    """Returns False: as a step, it leaves nothing to do."""
    while is_due(txn):  # Dropping a log can end an introduction.
        changes.SWEEP_DUE.delete(txn)
        txn.clear_remembered()
        authors = [each.address for each in usage.wallets(txn)]
        for author in authors:
            _sweep_author(txn, author)
        ends = [
            each.until for author in authors for each in permissions.grants(txn, author, txn.owner).values()
        ]
        if any(ends) and not is_due(txn):
            changes.SWEEP_DUE.put(txn, min(filter(None, ends)))
    return False


def _sweep_author(txn: Txn, author: str) -> None:
    terms = permissions.terms(txn, author)
    mark = digest("terms", pack([sorted(terms.followed), sorted(terms.granted), terms.relay, terms.public]))
    if _SWEPT.get(txn, tag(author)) == mark:
        return
    for log in {feed.log_of(txn, number) for number in branches.numbers_under(txn, author)}:
        if not permissions.keeps(txn, log):
            effects.drop_log(txn, log)
    if not terms.followed:
        usage.charge_wallet(
            txn, author, -sum(map(usage.proof_cost, permissions.PROOFS.values(txn, tag(author))))
        )
        permissions.PROOFS.clear(txn, tag(author))
        permissions.OVER_QUOTA.clear(txn, tag(author))
    if usage.used(txn, author):
        _SWEPT.put(txn, mark, tag(author))
    else:
        _SWEPT.delete(txn, tag(author))
