"""An envelope: what one node signs about an A2A payload, with the pages of its log that the other node lacks."""

from base64 import b64decode, b64encode
from hashlib import sha256

from msgspec import Struct

from agent_node.agent import Agent
from agent_node.errors import InvalidInput, Unverified
from agent_node.log import scopes
from agent_node.log.checkpoints import TreeHead
from agent_node.log.hashing import Hash
from agent_node.log.packing import pack, unpack
from agent_node.log.proofs import Proof
from agent_node.messages.a2a.parts import refusal
from agent_node.peers import boxes
from agent_node.peers.messages import Many, Opaque, Pages
from agent_node.store import branches
from agent_node.store.transaction import Txn
from agent_node_identity import Binding

Haves = Many[tuple[Hash, TreeHead]]  # By log id.

_PURPOSE = "envelope"


class Envelope(Struct, omit_defaults=True):
    digest: Hash
    after: Opaque = b""
    ids: Many[Hash] = []
    haves: Haves = []
    pages: Pages | None = None
    profile: Proof | None = None


class Link(Struct, array_like=True):
    """What a door keeps of the other node between envelopes. With no `haves`, nothing is known of what it holds."""

    node: Binding
    haves: Haves | None = None

    def text(self) -> str:
        return b64encode(pack(self)).decode()


def read_link(text: str) -> Link:
    try:
        return unpack(b64decode(text, validate=True), Link)
    except (ValueError, Unverified):
        raise InvalidInput("That is no `link`. Pass the last one that you were given, unchanged.") from None


def heads_of(txn: Txn, author: str, reader: str) -> list[tuple[bytes, TreeHead]]:
    """Of the logs in which one wallet writes to another."""
    found = branches.under(txn, author, scopes.with_digests(reader))
    return [(each.log.id, each.head.checkpoint.tree_head) for each in found if each.size]


def mark_of(sealed: str) -> str:
    return sha256(sealed.encode(errors="replace")).hexdigest()


def seal(agent: Agent, to: Binding, envelope: Envelope) -> str:
    sealed = boxes.seal(_PURPOSE, agent.key, agent.binding, to, pack(envelope))
    return f"{to.address}:{b64encode(sealed).decode()}"


def unseal(agent: Agent, text: str) -> tuple[Binding, Envelope]:
    """The wallet's signature on the sender's binding is still to be verified."""
    to, _, encoded = text.partition(":")
    try:
        sealed = b64decode(encoded, validate=True)
    except ValueError:
        sealed = b""
    if not sealed:
        raise refusal("malformed", "its envelope is missing or unreadable")
    if to != agent.address:
        raise refusal("misaddressed", f"it is for {to!r:.100}, and this is {agent.address}")
    sender, packed = boxes.unseal(_PURPOSE, agent.key, agent.binding, sealed)
    return sender, unpack(packed, Envelope, _PURPOSE)
