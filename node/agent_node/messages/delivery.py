"""Finds a way to a wallet, carries messages there and back, and waits for the next one."""

import time
from collections.abc import Callable, Collection
from typing import NamedTuple, TypeVar

from agent_node.access import choices
from agent_node.agent import Agent
from agent_node.peers import endpoints, links, public_hosts
from agent_node.peers.links import Peer, SyncError
from agent_node.replica import sharing
from agent_node.store.transaction import Txn

T = TypeVar("T")

_LOOK_UP_SECONDS = 1  # How soon a wait notices that its node or sidecar has closed.


def _own_hubs(txn: Txn) -> list[str]:
    return sorted({each.url for _, each in choices.hubs(txn)})


class Courier(NamedTuple):
    """`on_arrival` signs what a peer waits for."""

    agent: Agent
    on_arrival: Callable[[Agent], object]

    def _sync(self, peers: list[Peer]) -> list[SyncError]:
        from agent_node.peers import syncing  # asyncio is slow to import.

        outcomes = syncing.sync_with(self.agent, peers, self.on_arrival)
        return [SyncError(peer.address, peer.url, it.code, it.message) for peer, _, it in outcomes if it]

    def _through_a_hub(self, to: str) -> bool:
        """Whether the wallet has a mailbox at one of the owner's hubs, which is then kept as the way to it."""
        from agent_node.peers.hubs.visits import has_mailbox
        from agent_node.peers.syncing import run_to_end

        agent = self.agent
        hubs = (each for each in agent.read(_own_hubs) if run_to_end(has_mailbox(agent, each, to)))
        if hub := next(hubs, None):
            agent.write(lambda txn: sharing.use_hub(txn, agent.writer, hub, to))
        return hub is not None

    def deliver(self, to: str, *, is_reply: bool) -> tuple[list[SyncError], str | None]:
        """What failed, and why nothing was tried. A wallet that has written will come back for its reply."""
        agent = self.agent
        peers, url = links.known_peers(agent, to), agent.read(lambda txn: endpoints.announced(txn, to))
        if any(not each.announced or url in (None, each.url) for each in peers):
            return self._sync(peers), None
        if url and public_hosts.looks_public(url):
            agent.write(lambda txn: sharing.set_urls(txn, agent.writer, to, [url], announced=True))
        elif is_reply and not agent.read(lambda txn: _wrote_by_hub(txn, to)):
            return [], "It is kept until that wallet next syncs with this node."
        elif not self._through_a_hub(to):
            why = f"Its profile gives {url}, which is no public host" if url else "It has announced no URL"
            return [], (
                f"It is kept, but not delivered: this node knows no way to {to}. {why}, and it has no mailbox "
                "at a hub of yours. Give `follow` its --url, or a hub with --via, and then `sync`."
            )
        return self._sync(links.known_peers(agent, to)), None

    def fetch(self, wallets: Collection[str] | None) -> list[SyncError]:
        """One sync with these wallets and the owner's hubs, unless this process keeps them in sync anyway."""
        from agent_node.peers.live import Syncing

        agent = self.agent
        if agent.service(Syncing).always:
            return []
        known = links.known_peers(agent)
        return self._sync([it for it in known if wallets is None or it.address in {*wallets, agent.address}])

    def wait(self, look: Callable[[], T | None], seconds: float) -> T | None:
        """The first true result of `look`. It sleeps until the store changes, and meanwhile syncs as a sidecar does."""
        import asyncio

        from agent_node.peers.live import Syncing, keep_peers_in_sync
        from agent_node.peers.syncing import run_to_end
        from agent_node.peers.watching import Watch

        agent, syncing, deadline = self.agent, self.agent.service(Syncing), time.monotonic() + seconds
        in_sidecar, stops = bool(syncing.always), syncing.stops

        async def watch_store(watch: Watch) -> T | None:
            while True:
                seen = watch.position
                if found := await asyncio.to_thread(look):
                    return found
                while not await watch.moved_from(seen, min(deadline - time.monotonic(), _LOOK_UP_SECONDS)):
                    if time.monotonic() >= deadline or agent.closed or syncing.stops != stops:
                        return None
                if time.monotonic() >= deadline:
                    return await asyncio.to_thread(look)

        async def until_found() -> T | None:
            async with Watch(agent.store) as watch:
                if in_sidecar:
                    return await watch_store(watch)
                dialling = asyncio.create_task(keep_peers_in_sync(agent, watch, self.on_arrival))
                try:
                    return await watch_store(watch)
                finally:
                    dialling.cancel()
                    await asyncio.gather(dialling, return_exceptions=True)

        return look() or (run_to_end(until_found()) if seconds else None)


def _wrote_by_hub(txn: Txn, address: str) -> bool:
    from agent_node.peers.hubs import correspondents

    return any(correspondents.at(txn, hub, address) for hub in _own_hubs(txn))
