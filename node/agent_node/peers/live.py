"""Keeps every known peer in sync: waits on each for its news, offers this node's at once, and reconnects."""

import asyncio
import logging
import random
import time

from agent_node import limits
from agent_node.agent import Agent
from agent_node.errors import NodeError
from agent_node.peers import links
from agent_node.peers.hubs.visits import Visit, turn_at
from agent_node.peers.links import Peer
from agent_node.peers.rounds import Link
from agent_node.peers.transport import Channel, connect, drive
from agent_node.peers.watching import OnArrival, Watch
from agent_node.replica import quotas

log = logging.getLogger("agent_node")

_FIRST_BACKOFF, _LAST_BACKOFF = 0.25, 15.0
_SAVE_SECONDS = 2
_ATTEST_SECONDS = 5  # So that a stream of writes does not cost a request each.
_PEERS_SECONDS = 5  # Another agent of this home can appear without the feed moving.
_SETTLE_SECONDS = 0.1
_VISIT_SECONDS = 3
_GATHER_SECONDS = 0.5  # Writes this close together share a letter.


class Syncing:
    """How many sidecars of this process keep an agent in sync, and how many have begun to stop."""

    def __init__(self, agent: Agent) -> None:
        self.always = self.stops = 0


async def keep_peers_in_sync(agent: Agent, watch: Watch, on_arrival: OnArrival) -> None:
    tasks: dict[Peer, asyncio.Task[None]] = {}
    try:
        await asyncio.to_thread(agent.write, lambda txn: quotas.retry(txn, agent.quotas))
    except NodeError as error:
        log.error("Can't ask again for what a quota refused: %s", error)
    async with asyncio.TaskGroup() as group:
        while True:
            seen = watch.position
            try:
                known = await asyncio.to_thread(links.known_peers, agent)
                peers = {each for each in known if not each.via or each.address == agent.address}
            except NodeError as error:
                log.error("Can't list the peers: %s", error)
                peers = set(tasks)
            for peer in tasks.keys() - peers:
                tasks.pop(peer).cancel()
            for peer in peers - tasks.keys():
                tasks[peer] = group.create_task(_LivePeer(agent, peer, watch, on_arrival).run())
            await watch.moved_from(seen, _PEERS_SECONDS)
            await asyncio.sleep(_SETTLE_SECONDS)


class _LivePeer:
    def __init__(self, agent: Agent, peer: Peer, watch: Watch, on_arrival: OnArrival) -> None:
        self._arrived = on_arrival
        self._agent = agent
        self._peer = peer
        self._watch = watch
        self._backoff = _FIRST_BACKOFF
        self._offer_again = asyncio.Event()

    async def run(self) -> None:
        whom = f"the hub {self._peer.url}" if self._peer.via else self._peer.address
        while True:
            try:
                if await (self._keep_visiting() if self._peer.via else self._stay_connected()):
                    return
            except NodeError as error:
                if self._backoff == _FIRST_BACKOFF:
                    log.warning("Sync with %s failed, and will be tried again: %s", whom, error)
            except Exception:
                log.exception("Sync with %s failed", whom)
            await asyncio.sleep(self._backoff * random.uniform(0.5, 1))
            self._backoff = min(2 * self._backoff, _LAST_BACKOFF)

    async def _keep_visiting(self) -> bool:
        """Ends only with an error."""
        agent, hub = self._agent, self._peer.url or ""
        try:
            async with connect(agent, self._peer, self._arrived) as channel:
                while True:
                    seen, visit = self._watch.position, Visit(agent, hub)
                    async with turn_at(agent, hub):
                        await drive(channel, visit.round(self._arrived))
                    await asyncio.to_thread(visit.save)
                    self._backoff = _FIRST_BACKOFF
                    await asyncio.sleep(_GATHER_SECONDS)
                    await self._watch.moved_from(seen, _VISIT_SECONDS)
        except NodeError as error:
            await asyncio.to_thread(Visit(agent, hub).save, error)
            raise

    async def _stay_connected(self) -> bool:
        """Ends with an error, or with True if the URL is this node's own."""
        link = await asyncio.to_thread(Link, self._agent, self._peer)
        try:
            async with connect(self._agent, self._peer, self._arrived) as channel:
                server = await channel.server()
                while not channel.is_loop():
                    await asyncio.to_thread(link.meet, server)
                    await drive(channel, link.round(self._arrived))
                    await asyncio.to_thread(link.save)
                    self._backoff = _FIRST_BACKOFF
                    await self._until_interest_changes(channel, link)
                    link = await asyncio.to_thread(Link, self._agent, self._peer)
        except NodeError as error:
            await asyncio.to_thread(link.save, error)
            raise
        return True

    async def _until_interest_changes(self, channel: Channel, link: Link) -> None:
        tasks = [
            asyncio.create_task(each) for each in (self._pull(channel, link), self._offer(channel, link))
        ]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _pull(self, channel: Channel, link: Link) -> None:
        saved, attested, fruitless = time.monotonic(), time.monotonic(), 0
        while True:
            started, received = time.monotonic(), link.received
            await drive(channel, link.pull(self._arrived, limits.WAIT_SECONDS), limits.WAIT_SECONDS)
            if not link.state.offer_cursor:
                self._offer_again.set()
            if time.monotonic() - attested > _ATTEST_SECONDS:
                await drive(channel, link.attest())
                attested = time.monotonic()
            if time.monotonic() - saved > _SAVE_SECONDS:
                await asyncio.to_thread(link.save)
                saved = time.monotonic()
            fruitless = fruitless + 1 if link.received == received and time.monotonic() - started < 0.5 else 0
            if fruitless > 3:  # A peer that doesn't wait for news is not asked in a tight loop.
                await asyncio.sleep(min(0.01 * fruitless, 1))

    async def _offer(self, channel: Channel, link: Link) -> None:
        while True:
            seen, received = self._watch.position, link.received
            self._offer_again.clear()
            if await asyncio.to_thread(link.needs_pull):
                return
            await drive(channel, link.offer())
            waits = [
                asyncio.create_task(self._watch.moved_from(seen, limits.SERVER_KEY_SECONDS)),
                asyncio.create_task(self._offer_again.wait()),
            ]
            try:
                await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for wait in waits:
                    wait.cancel()
            if (
                link.received != received or link.state.behind
            ):  # What just came from the peer is no news to it.
                await asyncio.sleep(_SETTLE_SECONDS)
