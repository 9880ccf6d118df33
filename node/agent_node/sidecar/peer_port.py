"""The peer port: the node's card, and sealed requests from other nodes."""

import asyncio
import time
from functools import lru_cache

from aiohttp import web

from agent_node import times
from agent_node.agent import Agent
from agent_node.errors import NodeError
from agent_node.operations import chores
from agent_node.peers import sealing
from agent_node.peers.sealing import OpenedRequest
from agent_node.peers.watching import Watch, answer_in_time
from agent_node.sidecar.http import json_errors, read_body
from agent_node.store.transaction import Txn
from agent_node.trust import access, keyring
from agent_node_identity import Binding

_BURST_SECONDS = 5
_WAITING_STRANGERS = 64


class TooManyRequests(NodeError):
    code = "rate_limited"
    status = 429


class _SharedRate:
    """A token bucket."""

    def __init__(self, per_second: float) -> None:
        self._per_second = per_second
        self._most = self._left = max(1.0, per_second * _BURST_SECONDS)
        self._when = time.monotonic()

    def take(self) -> None:
        now = time.monotonic()
        self._left, self._when = min(self._most, self._left + (now - self._when) * self._per_second), now
        if self._left < 1:
            raise TooManyRequests(
                f"Strangers share {self._per_second:g} requests a second here. Try again soon."
            )
        self._left -= 1


@lru_cache(maxsize=1_024)
def _verify(binding: Binding) -> None:
    keyring.verify([binding])


class PeerPort:
    def __init__(self, agent: Agent, watch: Watch) -> None:
        self._agent = agent
        self._watch = watch
        self._timeout = times.parse_duration(agent.settings.peer_timeout) / times.SECOND
        self._strangers = _SharedRate(agent.settings.stranger_requests_per_second)
        self._waiting_strangers = 0
        self.keys = sealing.ServerKeys(agent.key, agent.binding)

    def application(self) -> web.Application:
        app = web.Application(middlewares=[json_errors])
        app.router.add_get(sealing.CARD_PATH, self._card)
        app.router.add_post(sealing.PEER_PATH, self._peer)
        return app

    async def _card(self, request: web.Request) -> web.Response:
        return web.Response(
            body=self.keys.card(), content_type="application/json", headers={"Cache-Control": "no-store"}
        )

    def _open(self, body: bytes) -> tuple[OpenedRequest, bool]:
        """Also says whether the caller is a stranger."""
        opened = self.keys.open(body)
        caller = opened.caller

        def standing(txn: Txn) -> tuple[bool, bool]:
            stranger = access.is_stranger(txn, caller.address) and not access.relayed_to(txn, caller.address)
            return stranger, keyring.binding_of(txn, caller) is not None

        stranger, bound = self._agent.read(standing)
        if stranger or not bound:
            self._strangers.take()
        if not bound:
            _verify(caller)
            if not stranger:
                self._agent.write(lambda txn: keyring.add(txn, [caller]))
        return opened, stranger

    async def _peer(self, request: web.Request) -> web.Response:
        try:
            async with asyncio.timeout(self._timeout):
                body = await read_body(request)
        except TimeoutError:
            raise web.HTTPRequestTimeout from None
        opened, stranger = await asyncio.to_thread(self._open, body)
        may_wait = not stranger or self._waiting_strangers < _WAITING_STRANGERS
        self._waiting_strangers += stranger
        try:
            watch = self._watch if may_wait else None
            answered = await answer_in_time(
                self._agent, opened.caller, opened.payload, watch, chores.on_arrival
            )
        finally:
            self._waiting_strangers -= stranger
        return web.Response(body=opened.seal_reply(answered.reply), content_type="application/octet-stream")
