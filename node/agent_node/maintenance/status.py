"""The state of an agent's store."""

from msgspec import Struct

from agent_node.agent import Agent
from agent_node.log.scopes import parse_scope, user_scope
from agent_node.maintenance.compaction import erasure_pending
from agent_node.maintenance.indexes import unindexed
from agent_node.settings import Settings
from agent_node.store import branches, feed


class ProxySettings(Struct):
    """What the proxy asks `context` with. `scope` is that of the one person, if the owner has named them."""

    scope: str | None
    shared: list[str]
    budget: int | None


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
    proxy: ProxySettings | None = None


def proxy_settings(settings: Settings) -> ProxySettings:
    user, shared = settings.proxy_user, settings.proxy_shared
    return ProxySettings(
        None if user is None else user_scope(user),
        [parse_scope(each) for each in ([shared] if isinstance(shared, str) else shared)],
        settings.proxy_budget,
    )


def status_of(agent: Agent, *, with_proxy: bool) -> Status:
    records, logs, pending = agent.read(
        lambda txn: (feed.count_records(txn), branches.count(txn), erasure_pending(txn))
    )
    proxy = proxy_settings(agent.settings)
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
        proxy=proxy if with_proxy and proxy != ProxySettings(None, [], None) else None,
    )
