"""What comes with a peer's heads: revocations, pin entries, proofs of grants, and forks.

`sift` picks what matters here, `check` verifies it outside any transaction, and `store` applies it.
"""

from typing import NamedTuple

from agent_node.access import choices, permissions
from agent_node.log.proofs import Proof, check_fork, check_proof
from agent_node.peers import sources
from agent_node.peers.messages import Head, Heads
from agent_node.replica import (
    acceptance,
    newer_logs,
    pending_revocations,
    quotas,
    sweeping,
    usage,
)
from agent_node.replica.quotas import Quotas
from agent_node.revocation import keyring, rules
from agent_node.store import branches
from agent_node.store.transaction import Txn
from agent_node_identity import Binding, Revocation


class Evidence(NamedTuple):
    sender: str
    revocations: list[Revocation]
    vouched: list[Revocation]  # Those of which the sender has now given all the entries.
    grantors: set[str]  # The followed wallets of which proofs came, new or not.
    proofs: list[Proof]
    heads: list[Head]  # Those with new pin entries or a new fork.
    bindings: list[Binding]


def sift(txn: Txn, sender: str, heads: Heads) -> Evidence | None:
    """None if there is nothing to store."""
    news = [each for each in heads.revocations if _is_news(txn, each, sender)]
    proofs = [each for each in heads.proofs if _concerns_me(txn, each)]
    marked = [each for each in heads.heads if _has_evidence(txn, each, bool(proofs))]
    grantors = {each.log.address for each in proofs}
    vouched = [
        each
        for each in heads.complete
        if (each in news or pending_revocations.awaits_word(txn, each))
        and (each.address in grantors or sources.passes_on(txn, sender, each.address))
    ]
    if not (news or vouched or proofs or marked):
        return None
    new = [each for each in proofs if not acceptance.holds_proof(txn, each)]
    bindings = keyring.unknown(txn, [each.binding for each in proofs])
    return Evidence(sender, news, vouched, grantors, new, marked, bindings)


def _is_news(txn: Txn, revocation: Revocation, sender: str) -> bool:
    address = revocation.address
    known = sender in (address, txn.owner) or usage.used(txn, address) or permissions.is_known(txn, address)
    return bool(known) and rules.replaces(revocation, keyring.newest_revocation(txn, revocation))


def _concerns_me(txn: Txn, proof: Proof) -> bool:
    author = proof.log.address
    return author != txn.owner and choices.is_followed(txn, author) and not newer_logs.is_newer(proof.header)


def _has_evidence(txn: Txn, head: Head, with_grants: bool) -> bool:
    """A grant that comes in the same message may be what makes this node keep the log."""
    if not (head.pins or head.fork):
        return False
    if not (permissions.keeps(txn, head.log) or (with_grants and choices.is_followed(txn, head.log.address))):
        return False
    if head.pins and head.pins != keyring.pin_entries(txn, head.log):
        return True
    return head.fork is not None and acceptance.fork_of(txn, head.log) is None


def check(found: Evidence) -> None:
    for proof in found.proofs:
        check_proof(proof)
    for head in found.heads:
        if head.fork is not None:
            check_fork(head.fork)
    keyring.verify([*found.revocations, *found.bindings])


def store(txn: Txn, found: Evidence, allowed: Quotas, *, dialled: bool) -> None:
    keyring.add(txn, found.bindings)
    wallets = {each.address for each in found.revocations} | found.grantors
    for wallet in wallets:
        quotas.make_room(txn, allowed, wallet)
    wallets |= {each.log.address for each in found.heads}
    roomy = {each for each in wallets if quotas.has_room_for_evidence(txn, allowed, each)}
    news = [each for each in found.revocations if each.address in roomy]
    entries = [(head.log, entry) for head in found.heads if head.log.address in roomy for entry in head.pins]
    pending_revocations.receive(txn, news, entries, found.vouched)
    for proof in found.proofs:
        if proof.log.address in roomy:
            acceptance.accept_access_proof(txn, proof)
    for author in found.grantors:
        sources.note(txn, found.sender, author, dialled=dialled)
    for head in found.heads:
        if head.fork and head.fork.log == head.log and branches.numbers_of(txn, head.log.id):
            acceptance.accept_fork(txn, head.fork)
    sweeping.sweep(txn)
