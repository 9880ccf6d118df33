"""Takes in a peer's heads and pages: slow checks first, then one transaction that stores all or nothing."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from agent_node.access import changes, permissions
from agent_node.agent import Agent
from agent_node.errors import NodeError
from agent_node.log import scopes
from agent_node.log.checkpoints import Log
from agent_node.log.pages import Page, check_page
from agent_node.memory import message_rules
from agent_node.peers import cosigning, evidence, sources
from agent_node.peers.messages import Head, Heads, Pages, Want
from agent_node.replica import acceptance, newer_logs, pending_revocations, quotas, sweeping
from agent_node.revocation import keyring
from agent_node.store import branches, indexes
from agent_node.store.transaction import Txn
from agent_node_identity import Binding

INTERACTION_REFUSALS = message_rules.CODES | {"quota"}  # They hold up nothing else that the sender has.


class Interest(NamedTuple):
    wants: list[Want]
    mark: bytes  # Of the rules by which they were chosen.
    earlier_mark: bytes  # Of the rules before this message changed them.


def receive_heads(agent: Agent, sender: str, heads: Heads, *, dialled: bool = False) -> Interest:
    """Apply what comes with the heads, and return the logs to ask for."""

    def interest(txn: Txn, earlier: bytes | None = None) -> Interest:
        mark = changes.interest_mark(txn)
        return Interest(wants_for(txn, heads.heads), mark, mark if earlier is None else earlier)

    found = agent.read(lambda txn: evidence.sift(txn, sender, heads) or interest(txn))
    if isinstance(found, Interest):
        return found
    evidence.check(found)

    def store(txn: Txn) -> Interest:
        earlier = changes.interest_mark(txn)
        evidence.store(txn, found, agent.quotas, dialled=dialled)
        return interest(txn, earlier)

    return agent.write(store)


def takes(txn: Txn, log: Log) -> bool:
    return permissions.keeps(txn, log) and not keyring.is_barred(txn, log) and not newer_logs.waits(txn, log)


def in_order(heads: Sequence[Head], reader: str) -> list[Head]:
    """Grants come first, so that a relay knows of an ungrant before it holds what followed it.

    Interactions come last, so that a refusal of them holds up no tombstone.
    """
    inbox = scopes.with_digests(reader)
    return sorted(heads, key=lambda each: (each.log.scope != scopes.ACCESS, each.log.scope == inbox))


def wants_for(txn: Txn, heads: Sequence[Head]) -> list[Want]:
    wants = []
    for head in in_order(heads, txn.owner):
        if head.checkpoint.size and takes(txn, head.log):
            stored = branches.of_log(txn, head.log.id)
            if not acceptance.is_full(stored) and not any(
                each.holds(head.checkpoint.tree_head) for each in stored
            ):
                haves = [branch.head.checkpoint.tree_head for branch in stored]
                wants.append(Want(head.log.id, head.checkpoint.tree_head, haves))
    return wants


def _until_newer(pages: Sequence[Page]) -> tuple[list[Page], list[Page]]:
    """The pages that can be read, and the first of each log that holds a record of a newer version."""
    readable: list[Page] = []
    newer: dict[Log, Page] = {}
    for page in pages:
        if page.log in newer or newer_logs.is_newer(max(page.headers)):
            newer.setdefault(page.log, page)
        else:
            readable.append(page)
    return readable, list(newer.values())


def receive_pages(agent: Agent, sender: str, message: Pages, *, dialled: bool = False) -> int:
    """Returns how many records were new. Pages of logs that this node doesn't keep are passed over."""

    def sift(txn: Txn) -> tuple[list[Page], list[Binding]]:
        pages = [page for page in message.pages if takes(txn, page.log)]
        needed = {keyring.place(page.log) for page in pages}
        bindings = [each for each in message.bindings if keyring.place(each) in needed]
        return pages, keyring.unknown(txn, bindings)

    pages, bindings = agent.read(sift)
    if not pages and not message.bodies:
        return 0
    readable, newer = _until_newer(pages)
    checked = [check_page(page) for page in readable]
    unread = [newer_logs.check_newer_page(page) for page in newer]
    keyring.verify(bindings)
    sent = message_rules.sent_to(agent.address, checked)

    def store(txn: Txn, with_interactions: bool = True) -> int:
        keyring.add(txn, bindings)
        kept = [each for each in checked if takes(txn, each.page.log)]
        kept = [each for each in kept if with_interactions or not permissions.is_inbox(txn, each.page.log)]
        received = sum(acceptance.accept_page(txn, each) for each in kept)
        message_rules.check_parents(txn, sent if with_interactions else [])
        logs = dict.fromkeys(each.page.log for each in kept)
        cosigning.cosign_logs(txn, agent.key, sender, logs)
        for each in unread:
            if takes(txn, each.page.log) and (
                with_interactions or not permissions.is_inbox(txn, each.page.log)
            ):
                newer_logs.set_aside(txn, each)
                logs[each.page.log] = None
        for id, body in message.bodies:
            if (record := indexes.find(txn, id)) and acceptance.accept_body(txn, record, body):
                received += 1
                logs[record.log] = None
        for author in {log.address for log in logs}:
            sources.note(txn, sender, author, dialled=dialled)
        pending_revocations.note_pages(txn, logs if received else ())
        quotas.enforce(txn, agent.quotas, logs)
        sweeping.sweep(txn)
        return received

    try:
        message_rules.check_attachments(sent)
        return agent.write(store)
    except NodeError as error:
        inbox = scopes.with_digests(agent.address)
        if error.code in INTERACTION_REFUSALS and any(page.log.scope != inbox for page in pages):
            agent.write(partial(store, with_interactions=False))
        raise
