"""The peer port: the node's card, and sealed requests from other nodes."""

import asyncio
import logging
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from aiohttp import web

from agent_node import limits
from agent_node.access import permissions
from agent_node.agent import Agent
from agent_node.errors import NodeError, StoreError
from agent_node.maintenance import chores
from agent_node.peers import sealing
from agent_node.peers.hubs import mailboxes
from agent_node.peers.sealing import OpenedRequest
from agent_node.peers.transport import server_keys
from agent_node.peers.watching import Watch, answer_in_time
from agent_node.revocation import keyring
from agent_node.sidecar.connection_limits import Connection
from agent_node.sidecar.http import Handler, read_body
from agent_node.sidecar.metrics import Metrics
from agent_node.store.transaction import Txn

log = logging.getLogger("agent_node")

WAITERS = 64

_BURST_SECONDS = 5
_LARGE_REQUESTS = 2
_LARGE_BYTES = 64 * limits.KIB


class TooManyRequests(NodeError):
    code = "rate_limited"
    status = 429


class _SharedRate:
    """A token bucket."""

    def __init__(self, per_second: float) -> None:
        self._per_second = per_second
        self._most = self._left = max(1.0, per_second * _BURST_SECONDS)
        self._when = time.monotonic()
        self._lock = threading.Lock()

    def take(self) -> None:
        with self._lock:
            now = time.monotonic()
            self._left, self._when = min(self._most, self._left + (now - self._when) * self._per_second), now
            if self._left < 1:
                raise TooManyRequests(
                    f"Strangers share {self._per_second:g} requests a second here. Try again soon."
                )
            self._left -= 1


class PeerPort:
    def __init__(self, agent: Agent, watch: Watch, metrics: Metrics, large: asyncio.Semaphore) -> None:
        """`large` gives turns to large requests, since each is copied several times while it is answered."""
        self._agent = agent
        self._watch = watch
        self._metrics = metrics
        self._large = large
        self._strangers = _SharedRate(agent.settings.stranger_requests_per_second)
        self._waiting: Counter[str | None] = Counter()  # By wallet. All strangers count as None.
        self.keys = agent.service(server_keys)
        self.keys.replace()

    async def card(self, request: web.Request) -> web.Response:
        return web.Response(
            body=self.keys.card(), content_type="application/json", headers={"Cache-Control": "no-store"}
        )

    def _open(self, body: bytes) -> tuple[OpenedRequest, bool]:
        """Also says whether the caller is a stranger."""
        opened = self.keys.open(body)
        caller = opened.caller

        def known_as(txn: Txn) -> tuple[bool, bool]:
            stranger = permissions.is_stranger(txn, caller.address) and not permissions.relayed_to(
                txn, caller.address
            )
            return stranger, keyring.binding_of(txn, caller) is not None

        stranger, bound = self._agent.read(known_as)
        stranger = stranger and not mailboxes.is_member(self._agent.settings, caller.address)
        if stranger or not bound:
            self._strangers.take()
        if not bound:
            keyring.verify([caller])
            if not stranger:
                self._agent.write(lambda txn: keyring.add(txn, [caller]))
        return opened, stranger

    async def peer(self, request: web.Request) -> web.Response:
        connection = Connection.of(request)
        try:
            body = await read_body(request)
            connection.allow(None)
            reply = await (self._answer if len(body) < _LARGE_BYTES else self._answer_in_turn)(
                connection, body
            )
        except NodeError as error:
            self._metrics.peer_requests.labels(error.status).inc()
            if isinstance(error, StoreError):  # Its message holds paths.
                log.error("%s", error)
                raise StoreError("This node's store failed.", code=error.code) from None
            raise
        self._metrics.peer_requests.labels(200).inc()
        return web.Response(body=reply, content_type="application/octet-stream")

    async def _answer_in_turn(self, connection: Connection, body: bytes) -> bytes:
        def end_turn(task: asyncio.Task[bytes]) -> None:
            self._large.release()
            if not task.cancelled():
                task.exception()  # Marks it as seen, in case the caller has gone.

        await self._large.acquire()
        task = asyncio.create_task(self._answer(connection, body))
        task.add_done_callback(end_turn)
        return await asyncio.shield(
            task
        )  # A caller that hangs up doesn't stop the thread, so the turn lasts.

    async def _answer(self, connection: Connection, body: bytes) -> bytes:
        opened, stranger = await asyncio.to_thread(self._open, body)
        connection.known = not stranger
        wallet = None if stranger else opened.caller.address
        may_wait = len(body) < _LARGE_BYTES and self._waiting[wallet] < WAITERS
        self._waiting[wallet] += 1
        try:
            watch = self._watch if may_wait else None
            answered = await answer_in_time(
                self._agent, opened.caller, opened.payload, watch, chores.on_arrival
            )
        finally:
            self._waiting[wallet] -= 1
        return opened.seal_reply(answered.reply)


class PeerPorts:
    """Each served agent answers under its address. A sidecar of one agent answers without that too."""

    def __init__(self, metrics: Metrics, only: str | None) -> None:
        self._metrics = metrics
        self._only = only
        self._ports: dict[str, PeerPort] = {}
        self._large = asyncio.Semaphore(_LARGE_REQUESTS)

    @contextmanager
    def answering(self, agent: Agent, watch: Watch) -> Iterator[None]:
        self._ports[agent.address] = PeerPort(agent, watch, self._metrics, self._large)
        try:
            yield
        finally:
            del self._ports[agent.address]

    def routes(self, health: Handler) -> list[web.RouteDef]:
        async def agents_health(request: web.Request) -> web.StreamResponse:
            self._port(request)
            return await health(request)

        routes = [web.get("/healthz", health), web.get("/{address}/healthz", agents_health)]
        for prefix in ("/{address}", "") if self._only else ("/{address}",):
            routes.append(web.get(prefix + sealing.CARD_PATH, self._card))
            routes.append(web.post(prefix + sealing.PEER_PATH, self._peer))
        return routes

    def _port(self, request: web.Request) -> PeerPort:
        if (port := self._ports.get(request.match_info.get("address", self._only or ""))) is None:
            raise web.HTTPNotFound
        return port

    async def _card(self, request: web.Request) -> web.Response:
        return await self._port(request).card(request)

    async def _peer(self, request: web.Request) -> web.Response:
        return await self._port(request).peer(request)
