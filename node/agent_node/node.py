"""The embedded doors: an agent's store, opened in this process."""

import os
from collections.abc import Generator
from typing import Any, Self

from agent_node.agent import Agent
from agent_node.errors import NotFound
from agent_node.operations.calls import Call, Console
from agent_node.operations.declaration import AsyncDoor, Door, Operation, translated_errors
from agent_node.operations.identity import choose_agent
from agent_node.operations.verbs import Verbs
from agent_node.settings import home_path, load_settings
from agent_node.store.home import Home

HomePath = str | os.PathLike[str] | None


def _no_agent() -> Agent:
    raise NotFound("This needs an agent. Open one with Node.open.", code="no_agent")


class _Embedded(Verbs):
    def __init__(self, call: Call, agent: Agent | None) -> None:
        self._call = call
        self._agent = agent

    @classmethod
    def at(cls, home: HomePath = None) -> Self:
        """A node with no agent, for what needs none: `register`, `restore`, and `audit` of a file."""
        path = home_path(home)
        return cls(Call(Home(path), load_settings(path), _no_agent, Console()), None)

    @classmethod
    def open(cls, agent: str | None = None, *, create: bool = False, home: HomePath = None) -> Self:
        """Open an agent by name or address. With `create`, one that is missing is made with a new wallet."""
        call = cls.at(home)._call
        with translated_errors():
            opened = Agent(call.home, choose_agent(call, agent, create=create), call.settings)
        return cls(Call.on(opened), opened)

    @property
    def agent(self) -> Agent:
        """The layer below the doors. Unlike the methods, it may change between releases."""
        return self._call.agent

    @property
    def address(self) -> str:
        return self.agent.address

    def _close(self) -> None:
        if self._agent is not None:
            self._agent.close()


class Node(_Embedded, Door):
    """Safe to share between threads. Any number of processes may open one agent at once."""

    def _perform(self, operation: Operation[..., Any], arguments: dict[str, Any]) -> Any:
        return operation.run(self._call, arguments)

    def close(self) -> None:
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class AsyncNode(_Embedded, AsyncDoor):
    """Each call runs on a thread, so the event loop never waits on a commit or a model."""

    async def _perform(self, operation: Operation[..., Any], arguments: dict[str, Any]) -> Any:
        import asyncio

        return await asyncio.to_thread(operation.run, self._call, arguments)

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
