"""One visit to a hub: read what waits there, then write to each wallet that is reached through it."""

import asyncio
import fcntl
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from agent_node import limits, times
from agent_node.access import choices, permissions
from agent_node.agent import Agent
from agent_node.errors import NodeError, Refused, StoreError, Unreachable
from agent_node.peers import unfollowed
from agent_node.peers.hubs import correspondents, mailboxes
from agent_node.peers.hubs.letters import letter_id, open_letter
from agent_node.peers.hubs.mailboxes import COLLECT, Box, Collect
from agent_node.peers.hubs.reading import read_letter, verify_node
from agent_node.peers.hubs.writing import write_to
from agent_node.peers.links import STATES, Peer, state_of
from agent_node.peers.messages import Exchange
from agent_node.peers.rounds import Patience
from agent_node.peers.transport import connect, drive
from agent_node.peers.watching import OnArrival
from agent_node.revocation import keyring
from agent_node.store.local import tag
from agent_node.store.transaction import Txn

_SAVE_EVERY = 60 * times.SECOND
_LOCK_POLL_SECONDS = 0.05


@asynccontextmanager
async def turn_at(agent: Agent, hub: str) -> AsyncIterator[None]:
    """A command and a sidecar that visited at once would each take the other's letters for lost ones."""
    deadline = time.monotonic() + limits.LOCK_WAIT_SECONDS
    with (agent.folder / f"hub-{tag(hub).hex()}.lock").open("w") as lock:
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise Unreachable(
                        "Another process is still syncing with this hub.", code="busy"
                    ) from None
                await asyncio.sleep(_LOCK_POLL_SECONDS)
        yield


async def knock(agent: Agent, hub: str) -> None:
    """Opens or renews this node's mailbox, or raises why it can't."""
    async with connect(agent, Peer("", hub), lambda _: None) as channel:
        await drive(channel, COLLECT.ask(agent.read(Visit(agent, hub).request)))


async def has_mailbox(agent: Agent, hub: str, address: str) -> bool:
    """False too if the hub doesn't answer."""
    request = agent.read(Visit(agent, hub).request)
    request.others = [address]
    try:
        async with connect(agent, Peer("", hub), lambda _: None) as channel:
            collected = await drive(channel, COLLECT.ask(request))
    except (Refused, Unreachable):
        return False
    return any(each.binding.address == address for each in collected.boxes)


class Visit:
    """`errors` holds the first of each wallet. The hub's own, and strangers', stand under the owner's address."""

    def __init__(self, agent: Agent, hub: str) -> None:
        self.agent = agent
        self.hub = hub
        self.received = 0
        self.errors: dict[str, NodeError] = {}

    def round(self, on_arrival: OnArrival) -> Exchange[None]:
        boxes = yield from self.collect()
        on_arrival(self.agent)
        routed, last_offers = self.agent.read(lambda txn: (self._routed(txn), self._due_last_offer(txn)))
        for address, nodes in boxes.items():
            if not nodes and address in routed:
                self.errors.setdefault(address, mailboxes.absent(address))
            for box in nodes:
                with self._blaming(address):
                    verify_node(self.agent, self.hub, box.binding, "A mailbox's owner")
                    yield from write_to(self.agent, self.hub, box)
        for each in self.agent.read(lambda txn: correspondents.at(txn, self.hub)):
            if each.its_refusal and each.address in routed:
                said = f"The peer refused, saying: {each.its_refusal.message!r}"
                self.errors.setdefault(each.address, Refused(said, code=each.its_refusal.code))
        if told := [each for each in last_offers if each.address not in self.errors]:
            self.agent.write(lambda txn: unfollowed.end(txn, *told))

    def collect(self) -> Exchange[dict[str, list[Box]]]:
        """Reads every letter that waits. Returns the mailboxes of the wallets that this node writes to."""
        patience = Patience(self.agent.settings, self.received)
        done: list[bytes] = []
        while True:
            request = self.agent.read(self.request)
            request.done = done
            collected = yield from COLLECT.ask(request)
            if not collected.letters:
                return self.agent.read(lambda txn: self._by_wallet(txn, request, collected.boxes))  # noqa: B023
            for sealed in collected.letters:
                self._read(sealed)
            done = list(map(letter_id, collected.letters))
            patience.check(self.received)

    def _read(self, sealed: bytes) -> None:
        agent = self.agent
        with self._blaming(agent.address):
            sender, letter = open_letter(agent.key, agent.binding, sealed)
            chosen = not agent.read(lambda txn: permissions.is_stranger(txn, sender.address))
            with self._blaming(sender.address if chosen else agent.address):
                received, error = read_letter(agent, self.hub, sender, letter)
                self.received += received
                if error:
                    raise error

    @contextmanager
    def _blaming(self, address: str) -> Iterator[None]:
        """What fails for one wallet holds up no other."""
        try:
            yield
        except StoreError:
            raise
        except NodeError as error:
            self.errors.setdefault(address, error)

    def _routed(self, txn: Txn) -> set[str]:
        chosen = {each.address for _, each in choices.hubs(txn) if each.url == self.hub and each.address}
        return chosen | {each.address for each in unfollowed.at_hub(txn, self.hub)}

    def _due_last_offer(self, txn: Txn) -> list[Peer]:
        return [each for each in unfollowed.at_hub(txn, self.hub) if unfollowed.needs_last_offer(txn, each)]

    def request(self, txn: Txn) -> Collect:
        routed = self._routed(txn)
        wrote = {each.address for each in correspondents.at(txn, self.hub) if each.read} - routed
        strangers = {each for each in wrote if permissions.is_stranger(txn, each)}
        expects = [*sorted(routed), *sorted(wrote - strangers)]
        most = limits.HEADS_PER_MESSAGE
        return Collect(expects=expects[:most], others=[*expects[most:], *sorted(strangers)][:most])

    def _by_wallet(self, txn: Txn, request: Collect, boxes: list[Box]) -> dict[str, list[Box]]:
        found: dict[str, list[Box]] = {each: [] for each in (*request.expects, *request.others)}
        for box in boxes:
            nodes = found.get(box.binding.address)
            is_mine = (box.binding.address, box.binding.node_key) == (txn.owner, self.agent.key.public)
            usable = not is_mine and not keyring.newest_revocation(txn, box.binding)
            if nodes is not None and usable and len(nodes) < limits.MAILBOXES_PER_WALLET:
                nodes.append(box)
        return found

    def save(self, failure: NodeError | None = None) -> None:
        """Keep each wallet's error for `peers`. A visit that changes none commits once a minute at most."""

        def states(txn: Txn) -> Iterator[tuple[Peer, str | None]]:
            for address in {txn.owner, *self._routed(txn)}:
                error = failure or self.errors.get(address)
                yield Peer(address, self.hub, via=True), None if error is None else error.message

        def is_due(txn: Txn) -> bool:
            visited = state_of(txn, Peer(txn.owner, self.hub, via=True)).last_contact
            late = failure is None and not 0 <= txn.now - visited < _SAVE_EVERY
            return late or any(state_of(txn, peer).error != error for peer, error in states(txn))

        def write(txn: Txn) -> None:
            for peer, error in list(states(txn)):
                state = state_of(txn, peer)
                state.error = error
                if peer.address == txn.owner and failure is None:
                    state.wallet, state.last_contact = txn.owner, txn.now
                STATES.put(txn, state, peer.key)

        if self.agent.read(is_due):
            self.agent.write(write)
