"""By when a stored record existed, according to its witnesses."""

from collections.abc import Iterable

from agent_node.log.cosignatures import Attestation
from agent_node.replica import acceptance, attestations
from agent_node.revocation import keyring
from agent_node.store import branches
from agent_node.store.branches import Branch
from agent_node.store.feed import Record
from agent_node.store.transaction import Txn


def counts(txn: Txn, attestation: Attestation) -> bool:
    """No wallet witnesses itself, and whoever stole a key could sign any time with it."""
    by = attestation.cosignature
    binding = keyring.binding_of(txn, by)
    return (
        binding is not None
        and by.address != attestation.log.address
        and not keyring.newest_revocation(txn, binding)
    )


def is_forked(txn: Txn, attestation: Attestation) -> bool:
    return acceptance.fork_of(txn, attestation.log) is not None


def is_of_stored_history(txn: Txn, attestation: Attestation) -> bool:
    head = attestation.tree_head
    return head.size > 0 and any(each.holds(head) for each in branches.of_log(txn, attestation.log.id))


def covering(txn: Txn, branch: Branch, start: int, end: int) -> list[Attestation]:
    """Each witness's earliest word for each of a branch's records from `start` to `end`, the earliest first."""
    found = []
    for said in attestations.past(txn, branch.log, start):
        for each in said:
            if not counts(txn, each):
                break
            if branch.holds(each.tree_head):
                found.append(each)
                if each.tree_head.size >= end:
                    break
    return sorted(found, key=_by_time)


def of_record(txn: Txn, record: Record) -> list[Attestation]:
    return covering(txn, branches.holding(txn, record)[0], record.position, record.position + 1)


def _by_time(attestation: Attestation) -> tuple[int, str]:
    return attestation.cosignature.seconds, attestation.cosignature.address


def earliest_of_each(said: Iterable[Attestation]) -> list[Attestation]:
    """One for each wallet, the earliest first."""
    first: dict[str, Attestation] = {}
    for each in sorted(said, key=_by_time):
        first.setdefault(each.cosignature.address, each)
    return list(first.values())
