"""For `serve --all`: keeps every agent of a home served, as agents are added, removed, broken and mended."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, closing, suppress
from typing import NamedTuple

from aiohttp import web
from aiohttp.typedefs import Middleware

from agent_node.accounts.sidecars import Ready
from agent_node.agent import Agent
from agent_node.calls import translated_errors
from agent_node.errors import NodeError, NotFound
from agent_node.settings import Settings
from agent_node.sidecar.gate import UnknownToken
from agent_node.sidecar.http import Handler
from agent_node.store.home import Home

log = logging.getLogger("agent_node")

_LOOK_SECONDS = 2
_RETRY_SECONDS = 2
_OPENING_SECONDS = 10  # The longest that a request waits for agents that are being opened.


class EveryAgent(NamedTuple):
    home: Home
    settings: Settings


class _Member:
    """One agent's folder. Once `tried` is set, it has a `ready` or an `error`."""

    task: asyncio.Task[None]

    def __init__(self, inode: int) -> None:
        self.inode = inode  # A restore puts another folder under the same address.
        self.tried = asyncio.Event()
        self.ready: Ready | None = None
        self.error: NodeError | None = None


class Roster:
    def __init__(
        self, every: EveryAgent, serving: Callable[[Agent], AbstractAsyncContextManager[Ready]]
    ) -> None:
        self._home, self._settings = every
        self._serving = serving
        self._members: dict[str, _Member] = {}
        self._looking = asyncio.Lock()
        self._looks = 0
        self._admitted = 0
        self._watching: list[asyncio.Task[None]] = []

    async def stop(self) -> None:
        await _end([*self._watching, *(each.task for each in self._members.values())])

    async def start(self) -> list[Ready]:
        """Those that are served. It fails only if none is."""
        await self._look()
        members = list(self._members.values())
        for member in members:
            await member.tried.wait()
        if not (served := [each.ready for each in members if each.ready]):
            errors = (each.error for each in members if each.error)
            raise next(errors, NotFound(f"{self._home.path} has no agent.", code="no_agent"))
        self._watching.append(asyncio.create_task(self._keep_looking()))
        return served

    def failures(self) -> dict[str, str]:
        return {address: each.error.message for address, each in list(self._members.items()) if each.error}

    def middleware(self) -> Middleware:
        """A token or a peer path that no served agent has may be a new agent's, which then works at once."""

        @web.middleware
        async def look_again(request: web.Request, handler: Handler) -> web.StreamResponse:
            admitted = self._admitted
            try:
                return await handler(request)
            except (UnknownToken, web.HTTPNotFound):
                await asyncio.shield(self._look())
                with suppress(TimeoutError):
                    async with asyncio.timeout(_OPENING_SECONDS):
                        for member in list(self._members.values()):
                            await member.tried.wait()
                if self._admitted == admitted:
                    raise
            return await handler(request)

        return look_again

    async def _keep_looking(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            await self._look()

    def _inodes(self) -> dict[str, int]:
        return {each: self._home.folder(each).stat().st_ino for each in self._home.addresses()}

    async def _look(self) -> None:
        """Anyone can cause this, so all who wait share one look."""
        looks = self._looks
        async with self._looking:
            if self._looks != looks:
                return
            self._looks += 1
            try:
                inodes = await asyncio.to_thread(self._inodes)
            except OSError:  # A folder went while it was looked at.
                return
            for address, member in list(self._members.items()):
                if inodes.get(address) != member.inode:
                    log.info("No longer serving %s, whose folder has gone", address)
                    await _end([self._members.pop(address).task])
            for address in sorted(inodes.keys() - self._members.keys()):
                self._members[address] = member = _Member(inodes[address])
                member.task = asyncio.create_task(self._keep_serving(address, member))

    def _open(self, address: str) -> Agent:
        return Agent(self._home, self._home.credential(address), self._settings)

    async def _keep_serving(self, address: str, member: _Member) -> None:
        while True:
            try:
                with translated_errors(), closing(await asyncio.to_thread(self._open, address)) as agent:
                    async with self._serving(agent) as member.ready:
                        self._admitted += 1
                        member.error = None
                        member.tried.set()
                        await asyncio.Future()
            except Exception as error:
                failure = error if isinstance(error, NodeError) else NodeError(repr(error))
                if member.error is None or member.error.message != failure.message:
                    log.error("Can't serve %s, and will keep trying: %s", address, failure)
                member.ready, member.error = None, failure
            finally:
                member.tried.set()
            await asyncio.sleep(_RETRY_SECONDS)


async def _end(tasks: list[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
