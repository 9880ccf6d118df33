"""What a sidecar counts, in Prometheus's format. No label holds a scope, a user or a peer's address."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from aiohttp import web
from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from agent_node.agent import Agent
from agent_node.calls import Call
from agent_node.erasure.listing import unfinished
from agent_node.errors import NodeError, Refused
from agent_node.operations.peers import peers
from agent_node.operations.upkeep import status
from agent_node.sidecar.connection_limits import ConnectionLimits
from agent_node.sidecar.gate import Gate

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)
_GAUGES = {
    "records": "Signed records in the store.",
    "store_bytes": "The size of the store's file.",
    "unindexed": "Memories that only keywords can find so far.",
    "erasure_pending": "1 while forgotten bytes await a compaction.",
    "erasures_outstanding": "Receipts and answers that other wallets owe for erasures.",
    "erasures_overdue": "Erasures that a wallet has not finished by the deadline, once for each wallet.",
    "peers": "Wallets that this agent follows, grants to or dials.",
    "peers_failing": "Of those, how many have an error.",
    "peer_lag_seconds": "The longest time since a peer was fully synced.",
    "peer_behind_records": "Records that peers announced and this node lacks.",
}


def _gauges_of(agent: Agent) -> dict[str, float]:
    state, others = status.run(Call.on(agent), {}), peers.run(Call.on(agent), {}).peers
    owed = unfinished(agent)
    return {
        "records": state.records,
        "store_bytes": state.store_bytes,
        "unindexed": state.unindexed,
        "erasure_pending": state.erasure_pending,
        "erasures_outstanding": owed.outstanding.total(),
        "erasures_overdue": owed.overdue.total(),
        "peers": len(others),
        "peers_failing": sum(each.error is not None for each in others),
        "peer_lag_seconds": max((each.lag or 0 for each in others), default=0),
        "peer_behind_records": sum(each.behind for each in others),
    }


class Metrics(Collector):
    def __init__(
        self, gate: Gate, peer_limits: ConnectionLimits, unserved: Callable[[], Iterable[str]]
    ) -> None:
        self._unserved = unserved
        self._gate = gate
        self._limits = peer_limits
        self._registry = registry = CollectorRegistry()
        registry.register(self)
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"agent_node_{name}", meaning, labels, registry=registry)

        self.requests = counter("requests", "Calls of the local API.", "operation", "status")
        self.seconds = Histogram(
            "agent_node_request_seconds", "Their time.", ["operation"], buckets=_SECONDS, registry=registry
        )
        self.peer_requests = counter("peer_requests", "Sealed requests from peers.", "status")
        self.proxy_memory = counter("proxy_memory", "What memory did for proxied chats.", "outcome")

    def collect(self) -> Iterator[Metric]:
        agents, values = self._gate.agents(), {}
        for agent in agents:
            with suppress(NodeError):  # One broken store must not hide the others' figures.
                values[agent.address] = _gauges_of(agent)
        up = GaugeMetricFamily("agent_node_up", "0 if the agent can't be opened or read.", labels=["agent"])
        for address in sorted({*self._unserved(), *(each.address for each in agents)}):
            up.add_metric([address], address in values)
        yield up
        for name, meaning in _GAUGES.items():
            gauge = GaugeMetricFamily(f"agent_node_{name}", meaning, labels=["agent"])
            for address, each in values.items():
                gauge.add_metric([address], each[name])
            yield gauge
        peer_limits = self._limits
        yield GaugeMetricFamily(
            "agent_node_peer_connections", "Open on the peer port.", len(peer_limits.connections)
        )
        yield GaugeMetricFamily("agent_node_peer_held_bytes", "Their requests and replies.", peer_limits.held)
        yield CounterMetricFamily(
            "agent_node_peer_connections_cut", "Too slow, or past a bound.", peer_limits.cut
        )

    async def serve(self, request: web.Request) -> web.Response:
        if self._gate.check(request).scope is not None:
            raise Refused("Metrics cover every scope. Use a token with none.", code="token_limited")
        body = await asyncio.to_thread(generate_latest, self._registry)
        return web.Response(body=body, headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"})
