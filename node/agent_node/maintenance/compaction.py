"""Rewrites the store, so that the bytes of what was forgotten leave the file."""

from agent_node.agent import Agent
from agent_node.erasure.receipts import sign_receipts
from agent_node.maintenance import chores
from agent_node.maintenance.indexes import FOLLOWERS
from agent_node.replica import effects, sweeping
from agent_node.store import feed, spool
from agent_node.store.local import Slot
from agent_node.store.transaction import Txn

COMPACTED = Slot("compacted", int)


def erasure_pending(txn: Txn) -> bool:
    return bool(feed.ERASURE_PENDING.get(txn)) or chores.has_expired(txn)


def compact_store(agent: Agent) -> None:
    steps = [sweeping.sweep, effects.erase_expired, *(follower.advance for follower in FOLLOWERS)]

    def finish_steps(txn: Txn) -> None:
        for step in steps:
            while step(txn):
                pass

    def mark_done(txn: Txn) -> None:
        feed.ERASURE_PENDING.delete(txn)
        COMPACTED.put(txn, txn.now)

    for step in steps:  # Most of the work, in commits that others can come between.
        agent.store.run_steps(step)
    for folder in {agent.folder, agent.scratch_folder}:
        spool.remove_abandoned(folder)
    agent.store.compact(finish_steps, mark_done)
    sign_receipts(agent)
