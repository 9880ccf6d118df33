"""Signs bytes with one node key and seals them to another, for a carrier that must neither read nor change them."""

from functools import lru_cache
from hashlib import sha256

from msgspec import Struct
from nacl import bindings
from nacl.exceptions import CryptoError

from agent_node.errors import Unverified
from agent_node.log.hashing import Signature, digest, label
from agent_node.log.packing import pack, unpack
from agent_node_identity import Binding, NodeKey, verify_node_signature


class _Box(Struct, array_like=True):
    sender: Binding
    signature: Signature
    content: bytes


def _message(purpose: str, sender: Binding, recipient: Binding, content: bytes) -> bytes:
    to = digest("to", recipient.address.encode())
    return label(purpose) + recipient.node_key + to + sha256(content).digest() + sender.address.encode()


@lru_cache(maxsize=256)
def _box_key(node_key: bytes) -> bytes:
    """It takes as long to derive as a signature does to check."""
    return bindings.crypto_sign_ed25519_pk_to_curve25519(node_key)


def seal(purpose: str, key: NodeKey, sender: Binding, recipient: Binding, content: bytes) -> bytes:
    box = _Box(sender, key.sign(_message(purpose, sender, recipient, content)), content)
    try:
        return bindings.crypto_box_seal(pack(box), _box_key(recipient.node_key))
    except CryptoError:
        raise Unverified(f"{recipient.address} has bound an unusable node key.", code="bad_binding") from None


def unseal(purpose: str, key: NodeKey, recipient: Binding, sealed: bytes) -> tuple[Binding, bytes]:
    """Gives the sender too. The wallet's signature on that binding is the caller's to verify."""
    secret = bindings.crypto_sign_ed25519_sk_to_curve25519(key.seed + key.public)
    try:
        opened = bindings.crypto_box_seal_open(sealed, _box_key(key.public), secret)
    except CryptoError:
        raise Unverified(
            f"The {purpose} was changed, or is not sealed to this node.", code="bad_seal"
        ) from None
    box = unpack(opened, _Box, purpose)
    message = _message(purpose, box.sender, recipient, box.content)
    if not verify_node_signature(box.sender.node_key, message, box.signature):
        raise Unverified(
            f"The {purpose} is forged: its sender did not sign it for this node.", code=f"forged_{purpose}"
        )
    return box.sender, box.content
