"""A letter: the messages of an `offer` and a `push`, signed by one node key and sealed to another."""

from hashlib import sha256

from agent_node.log.packing import pack, unpack
from agent_node.log.scopes import Digests
from agent_node.peers import boxes
from agent_node.peers.cosigning import Cosigned
from agent_node.peers.heartbeats import Time
from agent_node.peers.invites import Join, Welcome
from agent_node.peers.messages import Failure, Heads, Many, Message, Opaque, Pages
from agent_node_identity import Binding, NodeKey


class Letter(Message):
    time: Time
    after: Time = 0  # The time of the sender's last letter to this node, so that a lost one shows.
    appetite: Opaque = b""  # A new one asks the recipient to start over.
    answers: Opaque = b""  # The recipient's appetite, as the sender last read it.
    follows: Many[Digests] | None = None  # The recipient's scopes that the sender keeps. None: any.
    heads: Heads | None = None
    pages: Pages | None = None
    cosigned: Cosigned | None = None
    join: Join | None = None
    welcome: Welcome | None = None
    refusal: Failure | None = None


def seal_letter(key: NodeKey, sender: Binding, recipient: Binding, letter: Letter) -> bytes:
    return boxes.seal("letter", key, sender, recipient, pack(letter))


def open_letter(key: NodeKey, recipient: Binding, sealed: bytes) -> tuple[Binding, Letter]:
    """Gives the sender too. The wallet's signature on that binding is the caller's to verify."""
    sender, packed = boxes.unseal("letter", key, recipient, sealed)
    return sender, unpack(packed, Letter, "letter")


def letter_id(sealed: bytes) -> bytes:
    return sha256(sealed).digest()
