"""Takes in a peer's heads and pages: slow checks first, then one transaction that stores all or nothing."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from agent_node import limits, times
from agent_node.agent import Agent
from agent_node.errors import LimitExceeded, Unverified
from agent_node.log import scopes
from agent_node.log.checkpoints import Log
from agent_node.log.pages import Page, check_page
from agent_node.log.proofs import Proof, check_fork, check_proof
from agent_node.peers import sources
from agent_node.peers.messages import Head, Heads, Pages, Want
from agent_node.store import branches, indexes
from agent_node.store.local import tag
from agent_node.store.transaction import Txn
from agent_node.trust import (
    acceptance,
    access,
    changes,
    choices,
    keyring,
    quotas,
    revocations,
    sweeping,
    usage,
)
from agent_node_identity import Binding, Revocation

_HEARD_EVERY = 60 * times.SECOND


class Interest(NamedTuple):
    wants: list[Want]
    mark: bytes  # Of the rules by which they were chosen.


def _unknown(txn: Txn, bindings: Iterable[Binding]) -> list[Binding]:
    new = {keyring.place(each): each for each in bindings if keyring.binding_of(txn, each) is None}
    if len(new) > limits.BINDINGS_PER_MESSAGE:
        raise Unverified(
            f"A message has more than {limits.BINDINGS_PER_MESSAGE} new bindings.", code="oversized"
        )
    return list(new.values())


def _is_news(txn: Txn, revocation: Revocation, sender: str) -> bool:
    address = revocation.address
    known = sender in (address, txn.owner) or usage.used(txn, address) or access.is_known(txn, address)
    return bool(known) and keyring.replaces(revocation, keyring.revocation_of(txn, revocation))


def _is_second_hand(txn: Txn, revocation: Revocation, sender: str, proofs: Sequence[Proof]) -> bool:
    """A relay shows that it is one by the proofs that it brings."""
    address = revocation.address
    first_hand = sender in (address, txn.owner) or any(each.log.address == address for each in proofs)
    return not first_hand and revocations.needs_entries(txn, revocation)


def _concerns_me(txn: Txn, proof: Proof) -> bool:
    return proof.log.address != txn.owner and choices.is_followed(txn, proof.log.address)


def _has_evidence(txn: Txn, head: Head, with_grants: bool) -> bool:
    """A grant that comes in the same message may be what makes this node keep the log."""
    if not (head.pins or head.fork):
        return False
    if not (access.keeps(txn, head.log) or (with_grants and choices.is_followed(txn, head.log.address))):
        return False
    if head.pins and head.pins != keyring.pin_entries(txn, head.log):
        return True
    return head.fork is not None and acceptance.fork_of(txn, head.log) is None


def receive_heads(agent: Agent, sender: str, heads: Heads, *, dialled: bool = False) -> Interest:
    """Apply what comes with the heads, and return the logs to ask for."""

    def interest(txn: Txn) -> Interest:
        return Interest(wants_for(txn, heads.heads), changes.interest_mark(txn))

    def sift(txn: Txn) -> tuple[list[Revocation], list[Proof], list[Head], list[Binding]] | Interest:
        news = [each for each in heads.revocations if _is_news(txn, each, sender)]
        proofs = [each for each in heads.proofs if _concerns_me(txn, each)]
        marked = [each for each in heads.heads if _has_evidence(txn, each, bool(proofs))]
        if not (news or proofs or marked):
            return interest(txn)
        return news, proofs, marked, _unknown(txn, [each.binding for each in proofs])

    if isinstance(sifted := agent.read(sift), Interest):
        return sifted
    news, proofs, marked, bindings = sifted
    new = agent.read(lambda txn: [each for each in proofs if not acceptance.holds_proof(txn, each)])
    for proof in new:
        check_proof(proof)
    for head in marked:
        if head.fork is not None:
            check_fork(head.fork)
    keyring.verify(news)
    keyring.verify(bindings)

    def apply(txn: Txn) -> Interest:
        keyring.add(txn, bindings)
        wallets = {each.address for each in news} | {each.log.address for each in proofs}
        for wallet in wallets:
            quotas.make_room(txn, agent.quotas, wallet)
        roomy = {each for each in wallets if quotas.has_room_for_evidence(txn, agent.quotas, each)}
        taken = [each for each in news if each.address in roomy]
        hearsay = [each for each in taken if _is_second_hand(txn, each, sender, proofs)]
        for revocation in hearsay:
            if not revocations.revoking(txn, revocation):
                revocations.bar(txn, revocation)
        entries = [(head.log, entry) for head in marked for entry in head.pins]
        revocations.apply(txn, [each for each in taken if each not in hearsay], entries)
        for proof in new:
            if proof.log.address in roomy:
                acceptance.accept_access_proof(txn, proof)
        for author in {proof.log.address for proof in proofs}:
            sources.note(txn, sender, author, dialled=dialled)
        for head in marked:
            if head.fork and head.fork.log == head.log and branches.numbers_of(txn, head.log.id):
                acceptance.accept_fork(txn, head.fork)
        sweeping.sweep(txn)
        return interest(txn)

    return agent.write(apply)


def _takes(txn: Txn, log: Log) -> bool:
    return access.keeps(txn, log) and not revocations.is_barred(txn, log)


def wants_for(txn: Txn, heads: Sequence[Head]) -> list[Want]:
    """Grants come first, so that a relay knows of an ungrant before it holds what followed it.

    Interactions come last, so that a refusal of them holds up no tombstone.
    """
    wants = []
    for head in sorted(
        heads, key=lambda each: (each.log.scope != scopes.ACCESS, access.is_inbox(txn, each.log))
    ):
        if head.checkpoint.size and _takes(txn, head.log):
            stored = branches.of_log(txn, head.log.id)
            if len(stored) < limits.BRANCHES_PER_LOG and not any(
                each.holds(head.checkpoint.tip) for each in stored
            ):
                haves = [branch.head.checkpoint.tip for branch in stored]
                wants.append(Want(head.log.id, head.checkpoint.tip, haves))
    return wants


def receive_pages(agent: Agent, sender: str, message: Pages, *, dialled: bool = False) -> int:
    """Returns how many records were new. Pages of logs that this node doesn't keep are passed over."""

    def sift(txn: Txn) -> tuple[list[Page], list[Binding]]:
        pages = [page for page in message.pages if _takes(txn, page.log)]
        needed = {keyring.place(page.log) for page in pages}
        return pages, _unknown(txn, [each for each in message.bindings if keyring.place(each) in needed])

    pages, bindings = agent.read(sift)
    if not pages and not message.bodies:
        return 0
    checked = [check_page(page) for page in pages]
    keyring.verify(bindings)

    def store(txn: Txn, with_interactions: bool = True) -> int:
        keyring.add(txn, bindings)
        kept = [each for each in checked if _takes(txn, each.page.log)]
        kept = [each for each in kept if with_interactions or not access.is_inbox(txn, each.page.log)]
        received = sum(acceptance.accept_page(txn, each) for each in kept)
        logs = dict.fromkeys(each.page.log for each in kept)
        for id, body in message.bodies:
            if (record := indexes.find(txn, id)) and acceptance.accept_body(txn, record, body):
                received += 1
                logs[record.log] = None
        for author in {log.address for log in logs}:
            sources.note(txn, sender, author, dialled=dialled)
        quotas.enforce(txn, agent.quotas, logs)
        sweeping.sweep(txn)
        return received

    try:
        return agent.write(store)
    except LimitExceeded:
        if any(page.log.scope != scopes.with_digests(agent.address) for page in pages):
            agent.write(partial(store, with_interactions=False))
        raise


def heard_from(agent: Agent, wallet: str) -> None:
    """Call when a wallet's own node has brought this one up to date. Only a relay needs to know."""

    def is_due(txn: Txn) -> bool:
        late = txn.now - (access.HEARD.get(txn, tag(wallet)) or 0) > _HEARD_EVERY
        return late and access.terms(txn, wallet).relay

    if agent.read(is_due):
        agent.write(lambda txn: access.HEARD.put(txn, txn.now, tag(wallet)))
