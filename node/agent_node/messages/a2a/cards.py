"""Signs an A2A agent card as a JWS whose header holds the wallet's binding, and checks one."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterable

import msgspec
from msgspec import Struct

from agent_node.agent import Agent
from agent_node.errors import Unverified
from agent_node.revocation import keyring
from agent_node_identity import Binding, IdentityError, verify_node_signature

_LONGEST_HEADER = 8_192


class CardSignature(Struct):
    protected: str
    signature: str


class _Header(Struct):
    alg: str
    typ: str
    kid: str
    address: str
    signed: str
    binding: str


def _encoded(data: bytes) -> str:
    return urlsafe_b64encode(data).rstrip(b"=").decode()


def _decoded(text: str) -> bytes:
    return urlsafe_b64decode(text + "==")


def _signed_bytes(protected: str, card: str) -> bytes:
    """They begin with the base64 of a JSON object, as nothing else does that a node key signs."""
    return f"{protected}.{_encoded(card.encode())}".encode()


def sign(agent: Agent, card: str) -> CardSignature:
    own = agent.binding
    agent.read(lambda txn: keyring.refuse_revoked(txn, own, "This node"))
    header = _Header("EdDSA", "JOSE", own.node_key.hex(), own.address, own.signed, own.signature.hex())
    protected = _encoded(msgspec.json.encode(header))
    return CardSignature(protected, _encoded(agent.key.sign(_signed_bytes(protected, card))))


def _signer(card: str, given: CardSignature) -> Binding | None:
    try:
        header = msgspec.json.decode(_decoded(given.protected[:_LONGEST_HEADER]), type=_Header)
        binding = Binding(
            header.address, bytes.fromhex(header.kid), header.signed, bytes.fromhex(header.binding)
        )
        signed = _signed_bytes(given.protected, card)
        is_valid = verify_node_signature(binding.node_key, signed, _decoded(given.signature))
    except (ValueError, msgspec.DecodeError, IdentityError):
        return None
    return binding if header.alg == "EdDSA" and is_valid else None


def check(card: str, signatures: Iterable[CardSignature], named: str, expected: str | None) -> Binding:
    """The node that signed a card in its canonical form. `named` is the wallet that the card gives as its own."""
    binding = next(filter(None, (_signer(card, each) for each in signatures)), None)
    if binding is None:
        raise Unverified(
            "The agent's card was changed after it was signed, or its signature is missing. Fetch it from the "
            "agent's own URL.",
            code="changed_card",
        )
    keyring.verify([binding])
    if wanted := next((each for each in (named, expected) if each not in (None, binding.address)), None):
        raise Unverified(
            f"The agent's card is signed by {binding.address}, not by {wanted!r:.100}. Check the URL.",
            code="wrong_wallet",
        )
    return binding
