"""The peers that this node dials, and what it remembers of each between rounds."""

from typing import NamedTuple
from urllib.parse import urlsplit

from msgspec import Struct

from agent_node import limits
from agent_node.access import choices, permissions
from agent_node.agent import Agent
from agent_node.errors import InvalidInput
from agent_node.log import scopes
from agent_node.store import branches
from agent_node.store.local import Slot, tag
from agent_node.store.transaction import Txn
from agent_node_identity import Binding


class Peer(NamedTuple):
    address: str
    url: str | None  # None: another agent of this home.
    via: bool = False  # The URL is a hub's. With the owner's address, this stands for the mailbox there.
    announced: bool = False  # The wallet chose the URL, so it is dialled only at a public address.

    @property
    def key(self) -> bytes:
        return tag(self.address) + tag(f"via {self.url}" if self.via else self.url or "")


class SyncError(Struct):
    address: str
    url: str | None
    code: str
    message: str


class LinkState(Struct, kw_only=True):
    cursor: bytes = b""  # The peer's, into its feed.
    interest: bytes = b""  # What this node kept when that cursor began.
    offer_cursor: bytes = b""  # This node's, into its own feed.
    appetite: bytes = b""  # What the peer kept when that cursor began.
    wallet: str = ""  # That answered, which for a relay is not the peer's.
    node_key: bytes = b""
    last_contact: int = 0
    last_told: int = 0  # When the peer last heard that it is up to date.
    behind: int = 0  # Records that the peer announced and this node doesn't have yet.
    error: str | None = None


STATES = Slot("link", LinkState)
UNFOLLOWED = Slot("unfollowed", Peer)  # See `unfollowed`.


def parse_url(text: str) -> str:
    url = text.strip().rstrip("/")
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if valid and (parts.username is not None or parts.query or parts.fragment):
        raise InvalidInput(
            "A peer's URL holds no password, query or fragment. Give the one that its sidecar prints."
        )
    if not valid or len(url) > limits.NAME_BYTES or not url.isprintable() or " " in url:
        raise InvalidInput(
            "That is not a peer's URL. Give the one that its sidecar prints, such as http://host:7702."
        )
    return url


def chosen_peers(txn: Txn, address: str | None = None) -> set[Peer]:
    direct = {Peer(it.address, it.url, announced=it.announced) for _, it in choices.contacts(txn, address)}
    return direct | {
        Peer(each.address or txn.owner, each.url, True) for _, each in choices.hubs(txn, address)
    }


def known_peers(agent: Agent, address: str | None = None) -> list[Peer]:
    """The URLs that the owner gave, and the agents of this home that this one has dealings with."""
    neighbours = [
        each for each in agent.home.addresses() if each != agent.address and address in (None, each)
    ]

    def find(txn: Txn) -> list[Peer]:
        near = [
            each
            for each in neighbours
            if not permissions.is_stranger(txn, each)
            or branches.numbers_under(txn, txn.owner, scopes.with_digests(each))
        ]
        far = chosen_peers(txn, address) | set(UNFOLLOWED.values(txn, tag(address) if address else b""))
        if address is None:
            far |= {each._replace(address=txn.owner) for each in far if each.via}
        return [*(Peer(each, None) for each in near), *sorted(far)]

    return agent.read(find)


def state_of(txn: Txn, peer: Peer) -> LinkState:
    return STATES.get(txn, peer.key) or LinkState()


def left_behind(txn: Txn, node: Binding, url: str) -> bool:
    """Whether a URL was this node's, which is now elsewhere, and not a relay's or another node's."""
    state = state_of(txn, Peer(node.address, url))
    return state.wallet in ("", node.address) and state.node_key in (b"", node.node_key)
