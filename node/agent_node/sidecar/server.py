"""Runs one agent's sidecar: its two ports, its live peers and its background work."""

import asyncio
import signal
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager

from aiohttp import web
from msgspec import Struct

from agent_node.agent import Agent
from agent_node.errors import InvalidInput
from agent_node.operations import chores
from agent_node.peers.watching import Watch
from agent_node.sidecar import background
from agent_node.sidecar.live import keep_peers_in_sync
from agent_node.sidecar.local_api import LocalApi
from agent_node.sidecar.peer_port import PeerPort
from agent_node.sidecar.tokens import Tokens

LOOPBACK = "127.0.0.1"
_THREADS = 48
_STOP_SECONDS = 1


class Ready(Struct, kw_only=True, omit_defaults=True):
    address: str
    url: str
    peer_url: str
    token_file: str


@asynccontextmanager
async def listening(app: web.Application, host: str, port: int, flag: str) -> AsyncIterator[str]:
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=_STOP_SECONDS, handler_cancellation=True)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise InvalidInput(
                f"Can't listen on {host}:{port}: {error.strerror}. Choose another with {flag}, or 0 for any free one.",
                code="port_unavailable",
            ) from None
        yield f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


@asynccontextmanager
async def working(agent: Agent) -> AsyncIterator[Watch]:
    """All that a sidecar does apart from listening: it dials its peers, and does the chores."""
    async with Watch(agent.store) as watch:
        every_chore = [*chores.CHORES, background.compact_when_due]
        work = [
            keep_peers_in_sync(agent, watch),
            *(background.keep_doing(each, agent, watch) for each in every_chore),
        ]
        tasks = [asyncio.create_task(each) for each in work]
        try:
            yield watch
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)


@asynccontextmanager
async def sidecar(agent: Agent, port: int, peer_port: int) -> AsyncIterator[Ready]:
    tokens = Tokens(agent)
    async with AsyncExitStack() as stack:
        watch = await stack.enter_async_context(working(agent))
        local, peer = LocalApi(agent, tokens).application(), PeerPort(agent, watch).application()
        url = await stack.enter_async_context(listening(local, LOOPBACK, port, "--port"))
        peer_url = await stack.enter_async_context(
            listening(peer, agent.settings.peer_host, peer_port, "--peer-port")
        )
        yield Ready(address=agent.address, url=url, peer_url=peer_url, token_file=str(tokens.file))


async def serve(agent: Agent, port: int, peer_port: int, on_ready: Callable[[Ready], object]) -> None:
    """Until SIGTERM or SIGINT."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    loop.set_default_executor(ThreadPoolExecutor(_THREADS))
    for each in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(each, stop.set)
    async with sidecar(agent, port, peer_port) as ready:
        on_ready(ready)
        await stop.wait()
