"""Waits for a store's feed to move, whichever process moves it, and holds a `heads` reply back until it does."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from agent_node.agent import Agent
from agent_node.errors import NodeError
from agent_node.peers.answering import Answer, answer
from agent_node.store import feed
from agent_node.store.store import Store
from agent_node_identity import Binding

OnArrival = Callable[[Agent], object]

_BUSY_POLL_SECONDS = 0.002
_CLOCK_TICK_SECONDS = 0.02  # Two commits this close can leave the file with one modification time.


class Watch:
    """This process's commits wake it at once. Others' it finds by the file's time, polled faster when busy."""

    def __init__(self, store: Store, idle_poll_seconds: float = 0.08) -> None:
        self.position = 0
        self._store = store
        self._idle = idle_poll_seconds
        self._moved = asyncio.Event()

    async def __aenter__(self) -> Self:
        self._loop = asyncio.get_running_loop()
        self._store.listeners.append(self._on_commit)
        self._polling = asyncio.create_task(self._poll())
        return self

    async def __aexit__(self, *error: object) -> None:
        self._store.listeners.remove(self._on_commit)
        self._polling.cancel()

    def _on_commit(self, position: int) -> None:
        if position != self.position:
            with suppress(RuntimeError):  # The loop has just closed.
                self._loop.call_soon_threadsafe(self._see, position)

    def _see(self, position: int) -> bool:
        if position == self.position:
            return False
        self.position = position
        self._moved.set()
        self._moved = asyncio.Event()
        return True

    async def _poll(self) -> None:
        pause, modified, trusted = self._idle, 0, 0.0
        while True:
            started = time.monotonic()
            with suppress(NodeError, OSError):  # Whoever uses the store next reports it.
                if (now := self._store.stat().st_mtime_ns) != modified:
                    modified, trusted = now, started + _CLOCK_TICK_SECONDS
                if trusted:
                    known = self.position
                    position = await asyncio.to_thread(self._store.read, feed.position)
                    if self.position == known and self._see(position):
                        pause = _BUSY_POLL_SECONDS
                    trusted = trusted if started < trusted else 0
            await asyncio.sleep(pause)
            pause = min(self._idle, pause * 1.25)

    async def moved_from(self, position: int, seconds: float) -> bool:
        """Wait until the feed is no longer at a position. False if the time runs out."""
        if self.position == position:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await self._moved.wait()
        return self.position != position


async def answer_in_time(
    agent: Agent, caller: Binding, payload: bytes, watch: Watch | None, on_arrival: OnArrival
) -> Answer:
    """With no watch, it doesn't wait."""

    def answer_now(request: bytes) -> Answer:
        answered = answer(agent, caller, request)
        if answered.received:
            on_arrival(agent)
        return answered

    started = time.monotonic()
    while True:
        seen = watch.position if watch else 0
        answered = await asyncio.to_thread(answer_now, payload)
        left = started + answered.wait - time.monotonic()
        if watch is None or left <= 0 or not await watch.moved_from(seen, left):
            return answered
        payload = answered.again
