"""One round with several peers at once. One that fails is reported, and holds up no other."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from agent_node.agent import Agent
from agent_node.errors import NodeError
from agent_node.peers.links import Peer
from agent_node.peers.rounds import Link
from agent_node.peers.transport import connect, drive
from agent_node.peers.watching import OnArrival

T = TypeVar("T")

_AT_ONCE = 64


class Outcome(NamedTuple):
    peer: Peer
    received: int
    error: NodeError | None


def run_to_end(coroutine: Coroutine[Any, Any, T]) -> T:
    """Also from a thread that runs an event loop of its own."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, coroutine).result()
    return asyncio.run(coroutine)


def sync_with(
    agent: Agent,
    peers: Sequence[Peer],
    on_arrival: OnArrival,
    on_done: Callable[[Outcome], object] | None = None,
) -> list[Outcome]:
    async def one(peer: Peer, turns: asyncio.Semaphore) -> Outcome:
        async with turns:
            outcome = await _sync_one(agent, peer, on_arrival)
        if on_done is not None:
            on_done(outcome)
        return outcome

    async def every() -> list[Outcome]:
        turns = asyncio.Semaphore(_AT_ONCE)
        return await asyncio.gather(*(one(peer, turns) for peer in peers))

    return run_to_end(every()) if peers else []


async def _sync_one(agent: Agent, peer: Peer, on_arrival: OnArrival) -> Outcome:
    link = await asyncio.to_thread(Link, agent, peer)
    failure = None
    try:
        async with connect(agent, peer, on_arrival) as channel:
            await asyncio.to_thread(link.meet, await channel.server())
            await drive(channel, link.round(on_arrival))
    except NodeError as error:
        failure = error
    await asyncio.to_thread(link.save, failure)
    return Outcome(peer, link.received, failure)
