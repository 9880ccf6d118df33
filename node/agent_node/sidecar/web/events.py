"""`GET /v1/events`: server-sent events that say when the store has changed, and nothing of what changed."""

import asyncio
from contextlib import suppress

from aiohttp import web

from agent_node.errors import Unauthorized
from agent_node.sidecar.gate import Gate

_QUIET_SECONDS = 10
_SETTLE_SECONDS = 0.2  # A burst of writes makes one event.


async def stream(gate: Gate, request: web.Request) -> web.StreamResponse:
    permit = gate.check(request)
    permit.require_full()
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "Cache-Control": "no-store"})
    response.headers["X-Accel-Buffering"] = "no"  # Or nginx would hold the events back.
    await response.prepare(request)
    with suppress(Unauthorized, ConnectionError):  # The stream ends with its token.
        while True:
            seen = permit.watch.position
            await response.write(b'event: change\ndata: {"position": %d}\n\n' % seen)
            await asyncio.sleep(_SETTLE_SECONDS)
            while not await permit.watch.moved_from(seen, _QUIET_SECONDS):
                gate.check(request)
                await response.write(b": quiet\n\n")
            gate.check(request)
    return response
