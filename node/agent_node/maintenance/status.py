"""The state of an agent's store."""

from msgspec import Struct

from agent_node.agent import Agent
from agent_node.maintenance.compaction import erasure_pending
from agent_node.maintenance.indexes import unindexed
from agent_node.store import branches, feed


class Status(Struct, kw_only=True):
    address: str
    name: str | None
    node_key: str
    folder: str
    records: int
    logs: int
    unindexed: int
    erasure_pending: bool
    store_bytes: int
    encrypted: bool = False


def status_of(agent: Agent) -> Status:
    records, logs, pending = agent.read(
        lambda txn: (feed.count_records(txn), branches.count(txn), erasure_pending(txn))
    )
    return Status(
        address=agent.address,
        name=agent.name,
        node_key=agent.key.public.hex(),
        folder=str(agent.folder),
        records=records,
        logs=logs,
        unindexed=unindexed(agent),
        erasure_pending=pending,
        store_bytes=agent.store.stat().st_size,
        encrypted=agent.store.is_encrypted(),
    )
