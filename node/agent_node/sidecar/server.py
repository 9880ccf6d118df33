"""Runs a sidecar for one agent or several: its two ports, its live peers and its background work."""

import asyncio
import ctypes
import gc
import logging
import os
import platform
import resource
import signal
import sys
import threading
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aiohttp import web
from msgspec import Struct
from msgspec.structs import replace

from agent_node import times
from agent_node.accounts import tokens
from agent_node.accounts.sidecars import Ready, present
from agent_node.agent import Agent
from agent_node.calls import translated_errors
from agent_node.errors import InvalidInput
from agent_node.maintenance import chores
from agent_node.peers.endpoints import announce_url
from agent_node.peers.links import parse_url
from agent_node.peers.live import Syncing, keep_peers_in_sync
from agent_node.peers.watching import Watch
from agent_node.sidecar import background
from agent_node.sidecar.connection_limits import ConnectionLimits, bounded_replies
from agent_node.sidecar.gate import Gate
from agent_node.sidecar.health import Health
from agent_node.sidecar.hosts import parse_hosts
from agent_node.sidecar.http import Handler, Underway, json_errors
from agent_node.sidecar.listening import LOOPBACK, listening
from agent_node.sidecar.local_api import LocalApi
from agent_node.sidecar.metrics import Metrics
from agent_node.sidecar.peer_port import PeerPorts
from agent_node.sidecar.roster import EveryAgent, Roster
from agent_node.store.private_files import replacing

if TYPE_CHECKING:
    from agent_node.sidecar.proxy import Proxy

log = logging.getLogger("agent_node")

_M_ARENA_MAX = -8
_THREADS = 48
# A search gives up the interpreter hundreds of times, and may wait this long each time.
_SWITCH_SECONDS = 0.0005
_YOUNG_OBJECTS = 10_000  # Python's own is 700, or 2,000 from 3.13 on.
_OPEN_FILES = 4_096  # macOS starts a process with 256, fewer than the peer port's connections.
_STOP_SECONDS = 9  # Docker kills after 10.


class Options(Struct, frozen=True, kw_only=True):
    """None leaves it to the settings."""

    host: str | None = None
    allow_host: str | Sequence[str] = ()
    port: int | None = None
    peer_host: str | None = None
    peer_port: int | None = None
    public_url: str | None = None
    token_file: str | os.PathLike[str] | None = None
    proxy: str | None = None


@asynccontextmanager
async def working(agent: Agent) -> AsyncIterator[Watch]:
    """All that a sidecar does apart from listening: it dials its peers, and does the chores."""
    async with Watch(agent.store) as watch:
        every_chore = [*chores.CHORES, background.compact_when_due, tokens.remove_expired_tokens]
        work = [
            keep_peers_in_sync(agent, watch, chores.on_arrival),
            *(background.keep_doing(each, agent, watch) for each in every_chore),
        ]
        tasks = [asyncio.create_task(each) for each in work]
        syncing = agent.service(Syncing)
        syncing.always += 1
        try:
            yield watch
        finally:
            syncing.always -= 1
            syncing.stops += 1
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)


def _share_token(secret: str, path: Path) -> None:
    try:
        path.parent.mkdir(mode=0o750, parents=True, exist_ok=True)
        with replacing(path) as partial_file:
            partial_file.write_text(secret)
            partial_file.chmod(0o640)
    except OSError as error:
        raise InvalidInput(
            f"Can't write the token to {path}: {error.strerror}. Give --token-file another path.",
            code="file_failed",
        ) from None


class _Doors:
    """A sidecar's two applications, which agents join and leave while they listen."""

    url: str  # These two are known once the ports are bound.
    peer_url: str

    def __init__(self, served: Agent | EveryAgent, options: Options) -> None:
        settings = served.settings
        given_url = options.public_url or settings.public_url
        self._public_url = parse_url(given_url) if given_url else None
        self._token_file = options.token_file
        self._gate = Gate()
        self.started = asyncio.Event()
        self.underway = Underway()
        self.peer_limits = ConnectionLimits(times.parse_duration(settings.peer_timeout) / times.SECOND)
        self.roster = Roster(served, self.serving) if isinstance(served, EveryAgent) else None
        metrics = Metrics(self._gate, self.peer_limits, self.roster.failures if self.roster else tuple)
        allowed_hosts = parse_hosts(options.allow_host or settings.allow_host)
        self.local = LocalApi(self._gate, metrics, self.underway).application(allowed_hosts)
        self._peer_ports = PeerPorts(metrics, served.address if isinstance(served, Agent) else None)
        self.peers = web.Application(middlewares=[bounded_replies, json_errors])
        self.peers.add_routes(self._peer_ports.routes(Health(self._gate.agents).serve))
        self.peers.router.add_get("/metrics", metrics.serve)
        for app in (self.local, self.peers):
            app.middlewares.append(self._once_started)
            if self.roster:
                app.middlewares.append(self.roster.middleware())
        self.proxy: Proxy | None = None
        if options.proxy is not None:
            from agent_node.sidecar import proxy

            self.proxy = proxy.Proxy(self.local, options.proxy, metrics, self.underway)

    @web.middleware
    async def _once_started(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """A caller that is quick after a restart waits, and is not told that its token is wrong."""
        await self.started.wait()
        return await handler(request)

    def _publish(self, agent: Agent) -> tuple[Ready, str]:
        """Also gives the owner's token."""
        token_file, secret = tokens.lasting_secret(agent, tokens.OWNER_FILE)
        prefix = f"/{agent.address}" if self.roster else ""
        if self._token_file is not None:
            token_file = Path(self._token_file).expanduser().absolute() / prefix.lstrip("/")
            _share_token(secret, token_file)
        if public_url := self._public_url and self._public_url + prefix:
            agent.write(partial(announce_url, writer=agent.writer, url=public_url))
        ready = Ready(
            address=agent.address,
            name=agent.name,
            url=self.url,
            peer_url=self.peer_url + prefix,
            public_url=public_url,
            token_file=str(token_file),
            salt_file=str(tokens.lasting_secret(agent, tokens.HOOK_SALT_FILE)[0]),
            pid=os.getpid(),
        )
        return ready, secret

    def end_waits(self) -> None:
        """A call that waits for a message would keep its port open."""
        for agent in self._gate.agents():
            agent.service(Syncing).stops += 1

    @asynccontextmanager
    async def serving(self, agent: Agent) -> AsyncIterator[Ready]:
        ready, secret = await asyncio.to_thread(self._publish, agent)
        async with working(agent) as watch, AsyncExitStack() as stack:
            path = await stack.enter_async_context(self.proxy.remembering(agent)) if self.proxy else None
            with (
                self._gate.admitting(agent, watch, secret),
                self._peer_ports.answering(agent, watch),
                present(agent, ready),
            ):
                peer_url = ready.public_url or ready.peer_url
                log.info("Serving %s at %s, and to peers at %s", agent.address, ready.url, peer_url)
                yield replace(ready, proxy_url=path and self.url + path, salt_file=None)


@asynccontextmanager
async def sidecar(served: Agent | EveryAgent, options: Options) -> AsyncIterator[Ready]:
    settings, doors = served.settings, _Doors(served, options)
    host = options.host or settings.api_host
    port = settings.port if options.port is None else options.port
    peer_port = settings.peer_port if options.peer_port is None else options.peer_port
    peer_host = options.peer_host or settings.peer_host
    # The agents leave after the ports have closed, so that requests underway can finish.
    async with AsyncExitStack() as agents, AsyncExitStack() as ports:
        if doors.proxy:
            await agents.enter_async_context(doors.proxy.upstream.session)
        doors.peer_url = await ports.enter_async_context(
            listening(doors.peers, peer_host, peer_port, "--peer-host and --peer-port", doors.peer_limits)
        )
        doors.url = await ports.enter_async_context(
            listening(doors.local, host, port, "--host and --port", doors.underway)
        )
        if host not in (LOOPBACK, "localhost", "::1"):
            log.warning(
                "The local API listens on %s in plain HTTP. Put an ingress with TLS before it, or tokens and "
                "memories cross the network in the clear.",
                host,
            )
        if doors.roster:
            agents.push_async_callback(doors.roster.stop)
            each = await doors.roster.start()
            ready = replace(each[0], agents=each, failed=doors.roster.failures())
        else:
            assert isinstance(served, Agent)
            ready = await agents.enter_async_context(doors.serving(served))
        ports.callback(doors.end_waits)
        doors.started.set()
        yield ready


async def serve_until(
    stop: asyncio.Event, served: Agent | EveryAgent, options: Options, on_ready: Callable[[Ready], object]
) -> None:
    """For a loop that runs nothing else. `on_ready` runs on a thread, so it may call the sidecar."""
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
    with translated_errors():
        async with sidecar(served, options) as ready:
            await asyncio.to_thread(on_ready, ready)
            await stop.wait()


def _give_up() -> None:
    log.warning("Stopped with work unfinished. Every write that had returned is kept.")
    os._exit(0)


def _share_malloc_arenas() -> None:
    """glibc gives each thread an arena, and each would keep a large search's temporary arrays."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)


def _collect_less() -> None:
    """A full collection stops every thread. By default one large reply sets off several, over all that is loaded."""
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS, *gc.get_threshold()[1:])


def run(served: Agent | EveryAgent, on_ready: Callable[[Ready], object], **options: Any) -> None:
    """In the main thread, until SIGTERM or SIGINT."""
    _share_malloc_arenas()
    _collect_less()
    sys.setswitchinterval(_SWITCH_SECONDS)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _OPEN_FILES:
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (_OPEN_FILES if hard < 0 else min(hard, _OPEN_FILES), hard)
        )
    last_resort = threading.Timer(_STOP_SECONDS, _give_up)  # A thread can't be cancelled.

    async def main() -> None:
        stop = asyncio.Event()

        def on_signal() -> None:
            if not stop.is_set():
                log.info("Stopping")
                stop.set()
                last_resort.start()

        for each in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(each, on_signal)
        await serve_until(stop, served, Options(**options), on_ready)

    try:
        asyncio.run(main())
    finally:
        last_resort.cancel()
