"""The proxy: a model client's base URL that adds memory to each chat on its way to the real one."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from agent_node.accounts import tokens
from agent_node.agent import Agent
from agent_node.sidecar.gate import UnknownToken
from agent_node.sidecar.http import Underway
from agent_node.sidecar.metrics import Metrics
from agent_node.sidecar.proxy.forwarding import Upstream, parse_upstream
from agent_node.sidecar.proxy.memory import ProxyMemory


class Proxy:
    def __init__(self, app: web.Application, url: str, metrics: Metrics, underway: Underway) -> None:
        self.upstream = Upstream(parse_upstream(url))
        self._metrics = metrics
        self._underway = underway
        self._memories: dict[str, ProxyMemory] = {}
        app.router.add_route("*", "/proxy/{token}/{path:.*}", self._handle)

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        if (memory := self._memories.get(tokens.hash_of(request.match_info["token"]))) is None:
            raise UnknownToken("This is not the proxy's URL. Use the `proxy_url` that `serve` prints.")
        with self._underway:
            return await self.upstream.forward(request, memory)

    @asynccontextmanager
    async def remembering(self, agent: Agent) -> AsyncIterator[str]:
        """Gives the agent's path. It holds a token that no other route accepts."""
        _, secret = await asyncio.to_thread(tokens.lasting_secret, agent, tokens.PROXY_FILE)
        hashed, memory = tokens.hash_of(secret), ProxyMemory(agent, self._metrics)
        try:
            await memory.warm()
            self._memories[hashed] = memory
            yield f"/proxy/{secret}"
        finally:
            self._memories.pop(hashed, None)
            await memory.close()
