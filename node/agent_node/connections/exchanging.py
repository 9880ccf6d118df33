"""Syncs with peers once, and says what went wrong."""

from collections.abc import Sequence

from msgspec import Struct

from agent_node import limits
from agent_node.access import choices, permissions
from agent_node.calls import Call
from agent_node.errors import LimitExceeded, NodeError, Unverified, newer_format
from agent_node.log import records
from agent_node.log.checkpoints import Log
from agent_node.maintenance import chores
from agent_node.memory.query import names
from agent_node.peers import health, links, witnessing
from agent_node.peers.health import Heard
from agent_node.peers.links import Peer, SyncError
from agent_node.replica import acceptance, newer_logs, quotas, sharing
from agent_node.replica.quotas import Quotas
from agent_node.store import feed
from agent_node.store.transaction import Txn


class Synced(Struct):
    """`heard` says how fresh this node's view of each followed wallet now is."""

    received: int
    errors: list[SyncError]
    heard: list[Heard] = []


def sync_with(call: Call, peers: Sequence[Peer]) -> Synced:
    from agent_node.peers import syncing  # asyncio is slow to import.

    agent = call.agent
    if agent.read(lambda txn: quotas.can_retry(txn, agent.quotas)):
        agent.write(lambda txn: quotas.retry(txn, agent.quotas))
    with call.console.progress("Syncing", len(peers)) as advance:
        outcomes = syncing.sync_with(agent, peers, chores.on_arrival, lambda outcome: advance(1))
    errors = [
        SyncError(peer.address, peer.url, error.code, error.message) for peer, _, error in outcomes if error
    ]
    return Synced(sum(each.received for each in outcomes), errors)


def open_mailbox(call: Call, hub: str) -> None:
    """The hub is kept only if it has answered, so that a mistyped URL leaves nothing behind."""
    from agent_node.peers.hubs.visits import knock
    from agent_node.peers.syncing import run_to_end

    agent = call.agent
    run_to_end(knock(agent, hub))
    agent.write(lambda txn: sharing.use_hub(txn, agent.writer, hub))


def _too_forked(txn: Txn, log: Log) -> LimitExceeded:
    scope = names.name_of(txn, log.scope) or "a scope with no known name"
    return LimitExceeded(
        f"The log {log.id.hex()} of {log.address} in {scope} has forked into {limits.BRANCHES_PER_LOG} "
        "branches, so no more of it is taken. `audit` shows the proof. Unless copies of one home wrote them, "
        f"that wallet should revoke the node key {log.node_key.hex()}.",
        code="too_many_branches",
    )


def _too_new(txn: Txn, log: Log, version: int) -> Unverified:
    scope = names.name_of(txn, log.scope) or "a scope with no known name"
    return Unverified(
        f"A log of {log.address} in {scope} waits, with all that was written or forgotten in it since. "
        + newer_format("next record", version, records.VERSION),
        code="newer_format",
    )


def not_taken(txn: Txn, allowed: Quotas) -> list[tuple[str, NodeError]]:
    """What a limit keeps out, by wallet, though no exchange fails for it."""
    full = [log for log in acceptance.full_logs(txn) if not permissions.is_stranger(txn, log.address)]
    newer = [each for each in newer_logs.waiting(txn) if not permissions.is_stranger(txn, each.log.address)]
    return [
        *quotas.refusals(txn, allowed).items(),
        *((log.address, _too_forked(txn, log)) for log in full),
        *((each.log.address, _too_new(txn, *each)) for each in newer),
    ]


def _witnesses_behind(txn: Txn, peers: Sequence[Peer]) -> list[Peer]:
    return [
        each
        for each in peers
        if not each.via
        and witnessing.is_chosen(txn, each.address)
        and not witnessing.has_witnessed(txn, each.address, feed.position(txn))
    ]


def sync(call: Call) -> Synced:
    agent = call.agent
    known = links.known_peers(agent)
    synced, routed = sync_with(call, known), {each.address for each in known}

    def describe(txn: Txn) -> tuple[list[tuple[str, NodeError]], list[Heard]]:
        heard = [health.heard(txn, each, routed) for each in sorted(choices.followed(txn))]
        return not_taken(txn, agent.quotas), heard

    refusals, synced.heard = agent.read(describe)
    synced.errors += [SyncError(wallet, None, each.code, each.message) for wallet, each in refusals]
    for chore in chores.CHORES:
        chore(agent)
    # Peers are dialled side by side, so a witness may have answered before the others' records arrived.
    failed = {(each.address, each.url) for each in synced.errors}
    answered = [each for each in known if (each.address, each.url) not in failed]
    if behind := agent.read(lambda txn: _witnesses_behind(txn, answered)):
        again = sync_with(call, behind)
        synced.received += again.received
        synced.errors += again.errors
    return synced
