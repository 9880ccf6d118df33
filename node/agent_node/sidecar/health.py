"""`GET /healthz`. It doesn't read the store, so that a long compaction can't get the process killed."""

import asyncio
import time
from collections.abc import Callable, Sequence

from aiohttp import web

from agent_node.agent import Agent
from agent_node.errors import StoreError
from agent_node.sidecar.http import json_response
from agent_node.store.locks import refuse_stopped_holder

_FRESH_SECONDS = 1  # Anyone may ask, and the answer takes a look at every process.


class Health:
    def __init__(self, agents: Callable[[], Sequence[Agent]]) -> None:
        self._agents = agents
        self._looking = asyncio.Lock()
        self._fault: StoreError | None = None
        self._fresh_until = 0.0

    async def serve(self, request: web.Request) -> web.Response:
        async with self._looking:
            if time.monotonic() >= self._fresh_until:
                self._fresh_until = time.monotonic() + _FRESH_SECONDS
                await asyncio.to_thread(self._look)
        if self._fault is None:
            return json_response({"ok": True})
        return json_response({"ok": False, **self._fault.as_json()}, 503)

    def _look(self) -> None:
        try:
            refuse_stopped_holder([agent.folder for agent in self._agents()])
            for agent in self._agents():
                agent.store.refuse_unwritable()
        except StoreError as error:
            self._fault = error
        else:
            self._fault = None
