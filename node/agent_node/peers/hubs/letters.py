"""A letter: the messages of an `offer` and a `push`, signed by one node key and sealed to another."""

from hashlib import sha256

from msgspec import Struct
from nacl.exceptions import CryptoError
from nacl.public import SealedBox
from nacl.signing import SigningKey, VerifyKey

from agent_node.errors import Unverified
from agent_node.log.hashing import Signature, digest, label
from agent_node.log.packing import pack, unpack
from agent_node.log.scopes import Digests
from agent_node.peers.cosigning import Cosigned
from agent_node.peers.heartbeats import Time
from agent_node.peers.invites import Join, Welcome
from agent_node.peers.messages import Failure, Heads, Many, Message, Opaque, Pages
from agent_node_identity import Binding, NodeKey, verify_node_signature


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


class _Envelope(Struct, array_like=True):
    sender: Binding
    signature: Signature
    letter: bytes


def _message(sender: Binding, recipient: Binding, letter: bytes) -> bytes:
    to = digest("to", recipient.address.encode())
    return label("letter") + recipient.node_key + to + sha256(letter).digest() + sender.address.encode()


def seal_letter(key: NodeKey, sender: Binding, recipient: Binding, letter: Letter) -> bytes:
    packed = pack(letter)
    envelope = _Envelope(sender, key.sign(_message(sender, recipient, packed)), packed)
    try:
        return SealedBox(VerifyKey(recipient.node_key).to_curve25519_public_key()).encrypt(pack(envelope))
    except CryptoError:
        raise Unverified(f"{recipient.address} has bound an unusable node key.", code="bad_binding") from None


def open_letter(key: NodeKey, recipient: Binding, sealed: bytes) -> tuple[Binding, Letter]:
    """Gives the sender too. The wallet's signature on that binding is the caller's to verify."""
    try:
        opened = SealedBox(SigningKey(key.seed).to_curve25519_private_key()).decrypt(sealed)
    except CryptoError:
        raise Unverified("A letter was changed, or is not sealed to this node.", code="bad_seal") from None
    envelope = unpack(opened, _Envelope, "letter")
    message = _message(envelope.sender, recipient, envelope.letter)
    if not verify_node_signature(envelope.sender.node_key, message, envelope.signature):
        raise Unverified(
            "A letter is forged: its sender did not sign it for this node.", code="forged_letter"
        )
    return envelope.sender, unpack(envelope.letter, Letter, "letter")


def letter_id(sealed: bytes) -> bytes:
    return sha256(sealed).digest()
