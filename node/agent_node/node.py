"""The embedded doors: an agent's store, opened in this process."""

import os
from collections.abc import Generator
from contextvars import copy_context
from functools import cache
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

from agent_node.accounts.opening import choose_agent
from agent_node.agent import Agent
from agent_node.calls import Call, Console, translated_errors
from agent_node.errors import NotFound
from agent_node.maintenance.compaction import before_closing
from agent_node.operations.declaration import AsyncDoor, Door, Operation
from agent_node.operations.verbs import Verbs
from agent_node.settings import home_path, load_settings
from agent_node.store.home import Home

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from agent_node.sidecar.embedded import Sidecar

HomePath = str | os.PathLike[str] | None

_THREADS_PER_OPERATION = 32


class ServeOptions(TypedDict, total=False):
    """The flags of `agent-node serve`."""

    host: str
    allow_host: str | list[str]
    port: int
    peer_host: str
    peer_port: int
    public_url: str
    token_file: str | os.PathLike[str]
    proxy: str


def _no_agent() -> Agent:
    raise NotFound("This needs an agent. Open one with Node.open.", code="no_agent")


@cache
def _pool(process: int, operation: str) -> "Executor":
    """By process, because a fork copies a pool without its threads."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(_THREADS_PER_OPERATION, operation)


class _Embedded(Verbs):
    def __init__(self, call: Call, agent: Agent | None) -> None:
        self._call = call
        self._agent = agent
        self._sidecars: list[Sidecar] = []

    @classmethod
    def at(cls, home: HomePath = None) -> Self:
        """A node with no agent, for what needs none: `register`, `restore`, and `audit` of a file."""
        path = home_path(home)
        settings = load_settings(path)
        return cls(Call(Home(path, settings.password_file), settings, _no_agent, Console(), local=True), None)

    @classmethod
    def open(cls, agent: str | None = None, *, create: bool = False, home: HomePath = None) -> Self:
        """Open an agent by name or address. With `create`, one that is missing is made with a new wallet."""
        call = cls.at(home)._call
        with translated_errors():
            opened = Agent(call.home, choose_agent(call, agent, create=create), call.settings)
        return cls(Call.on(opened, local=True), opened)

    @property
    def agent(self) -> Agent:
        """The layer below the doors. Unlike the methods, it may change between releases."""
        return self._call.agent

    @property
    def address(self) -> str:
        return self.agent.address

    def _serve(self, options: ServeOptions) -> "Sidecar":
        from agent_node.sidecar.embedded import Sidecar
        from agent_node.sidecar.server import Options

        self._sidecars.append(sidecar := Sidecar(self.agent, Options(**options)))
        return sidecar

    def _close(self) -> None:
        while self._sidecars:
            self._sidecars.pop().close()
        if self._agent is not None:
            try:
                before_closing(self._call, self._agent)
            finally:
                self._agent.close()


class Node(_Embedded, Door):
    """Safe to share between threads. Any number of processes may open one agent at once."""

    def _perform(self, operation: Operation[..., Any], arguments: dict[str, Any]) -> Any:
        return operation.run(self._call, arguments)

    def serve(self, **options: Unpack[ServeOptions]) -> "Sidecar":
        """Start a sidecar on a thread. It has `url`, `peer_url` and `token`, and stops when it or the node closes."""
        return self._serve(options)

    def close(self) -> None:
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class AsyncNode(_Embedded, AsyncDoor):
    """Each call runs on a thread, so the event loop never waits on a commit or a model.

    Each operation has threads of its own, so calls that wait on a peer or a chain leave local calls theirs.
    """

    async def _perform(self, operation: Operation[..., Any], arguments: dict[str, Any]) -> Any:
        import asyncio

        pool, context = _pool(os.getpid(), operation.name), copy_context()
        return await asyncio.wrap_future(pool.submit(context.run, operation.run, self._call, arguments))

    async def serve(self, **options: Unpack[ServeOptions]) -> "Sidecar":
        """As `Node.serve`."""
        import asyncio

        return await asyncio.to_thread(self._serve, options)

    async def close(self) -> None:
        import asyncio

        await asyncio.to_thread(self._close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    def __await__(self) -> Generator[Any, None, Self]:
        """So that `await AsyncNode.open(...)` works as well as `async with`."""
        return self.__aenter__().__await__()
