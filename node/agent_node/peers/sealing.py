"""Makes plain HTTP private and mutually authenticated, with libsodium's key exchange and XChaCha20-Poly1305."""

import os
import time
from hashlib import sha256
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct
from nacl import bindings as sodium
from nacl.exceptions import CryptoError

from agent_node import limits
from agent_node.errors import NodeError, Unverified, newer_format
from agent_node.log.hashing import Signature, label
from agent_node.log.packing import pack, unpack
from agent_node.values import parse_json
from agent_node_identity import Binding, NodeKey, verify_node_signature

VERSION = 1
CARD_PATH = "/.well-known/agent-node.json"
PEER_PATH = "/v1/peer"
CARD_BYTES = 16 * limits.KIB
_KEY, _NONCE = 32, 24
_CLEAR = 1 + 2 * _KEY

Hex = Annotated[str, Meta(pattern=r"\A(?:[0-9a-f]{2})*\Z")]


class StaleKey(NodeError):
    code = "stale_key"
    status = 409


class _CardBinding(Struct):
    address: str
    node_key: Hex
    signed: str
    signature: Hex


class _Card(Struct):
    version: int
    binding: _CardBinding
    key: Hex
    signature: Hex


class _Version(Struct):
    version: int


class _Envelope(Struct, array_like=True):
    binding: Binding
    signature: Signature
    payload: bytes


class Server(NamedTuple):
    """What a card says. The wallet's signature on the binding is the caller's to verify."""

    binding: Binding
    key: bytes


def _card_message(binding: Binding, key: bytes) -> bytes:
    return label("server-key") + key + binding.address.encode()


def _request_message(binding: Binding, clear: bytes, payload: bytes) -> bytes:
    return label("request") + clear[1:] + sha256(payload).digest() + binding.address.encode()


def _encrypt(key: bytes, clear: bytes, message: bytes) -> bytes:
    nonce = os.urandom(_NONCE)
    return nonce + sodium.crypto_aead_xchacha20poly1305_ietf_encrypt(message, clear, nonce, key)


def _decrypt(key: bytes, clear: bytes, sealed: bytes) -> bytes:
    try:
        return sodium.crypto_aead_xchacha20poly1305_ietf_decrypt(sealed[_NONCE:], clear, sealed[:_NONCE], key)
    except (CryptoError, ValueError):
        raise Unverified("A sealed message was changed or cut on its way.", code="bad_seal") from None


def read_card(raw: bytes) -> Server:
    try:
        stated_card = parse_json(raw, "card")
        if (version := msgspec.convert(stated_card, _Version).version) > VERSION:
            raise Unverified(newer_format("peer's protocol", version, VERSION), code="newer_format")
        card = msgspec.convert(stated_card, _Card)
    except ValueError:
        raise Unverified(
            "What answers at this URL is not an agent-node peer port.", code="not_a_peer"
        ) from None
    stated, key = card.binding, bytes.fromhex(card.key)
    binding = Binding(
        stated.address, bytes.fromhex(stated.node_key), stated.signed, bytes.fromhex(stated.signature)
    )
    message = _card_message(binding, key)
    if len(key) != _KEY or not verify_node_signature(
        binding.node_key, message, bytes.fromhex(card.signature)
    ):
        raise Unverified("The peer's card is forged: its node key did not sign it.", code="bad_signature")
    return Server(binding, key)


class SealedRequest:
    """The caller's side of one request, under a key pair that serves no other."""

    def __init__(self, key: NodeKey, binding: Binding, server: Server, payload: bytes) -> None:
        public, secret = sodium.crypto_kx_keypair()
        try:
            self._receive, send = sodium.crypto_kx_client_session_keys(public, secret, server.key)
        except CryptoError:
            raise Unverified("The peer's card holds an unusable key.", code="bad_seal") from None
        self._clear = bytes([VERSION]) + server.key + public
        envelope = _Envelope(binding, key.sign(_request_message(binding, self._clear, payload)), payload)
        self.body = self._clear + _encrypt(send, self._clear, pack(envelope))

    def open_reply(self, sealed: bytes) -> bytes:
        return _decrypt(self._receive, self._clear, sealed)


class OpenedRequest(NamedTuple):
    """Signed by the node key of `caller`, whose wallet's signature is still to be verified."""

    caller: Binding
    payload: bytes
    clear: bytes
    reply_key: bytes

    def seal_reply(self, reply: bytes) -> bytes:
        return _encrypt(self.reply_key, self.clear, reply)


class ServerKeys:
    """The server's X25519 key: in memory only, and replaced hourly."""

    def __init__(self, key: NodeKey, binding: Binding) -> None:
        self._key = key
        self._binding = binding
        self.replace()

    def replace(self) -> None:
        self._pair = sodium.crypto_kx_keypair()
        self._expires = time.monotonic() + limits.SERVER_KEY_SECONDS

    def current(self) -> tuple[bytes, bytes]:
        if time.monotonic() > self._expires:
            self.replace()
        return self._pair

    def card(self) -> bytes:
        binding, (public, _) = self._binding, self.current()
        stated = _CardBinding(
            binding.address, binding.node_key.hex(), binding.signed, binding.signature.hex()
        )
        signature = self._key.sign(_card_message(binding, public))
        return msgspec.json.encode(_Card(VERSION, stated, public.hex(), signature.hex()))

    def open(self, body: bytes) -> OpenedRequest:
        clear, (public, secret) = body[:_CLEAR], self.current()
        if len(clear) < _CLEAR or clear[0] < VERSION:
            raise Unverified("This is not a sealed request.", code="malformed")
        if clear[0] > VERSION:
            raise Unverified(newer_format("request", clear[0], VERSION), code="newer_format")
        if clear[1 : 1 + _KEY] != public:
            raise StaleKey(f"The request is sealed to an old key. Fetch {CARD_PATH} again.")
        try:
            receive, send = sodium.crypto_kx_server_session_keys(public, secret, clear[1 + _KEY :])
        except CryptoError:
            raise Unverified("The request holds an unusable key.", code="bad_seal") from None
        envelope = unpack(_decrypt(receive, clear, body[_CLEAR:]), _Envelope, "request")
        message = _request_message(envelope.binding, clear, envelope.payload)
        if not verify_node_signature(envelope.binding.node_key, message, envelope.signature):
            raise Unverified("The request is forged: its node key did not sign it.", code="bad_signature")
        return OpenedRequest(envelope.binding, envelope.payload, clear, send)
