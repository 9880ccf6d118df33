"""Solana keys, and their signatures over a bare message or an off-chain message."""

import json

import base58

from . import keystore
from .errors import IdentityError
from .node_key import NodeKey, verify_node_signature
from .spellings import from_base58, from_base64, from_byte_list, from_hex
from .wallet import Wallet

_PREFIX = b"\xffsolana offchain"
_NO_DOMAIN = bytes(32)


class SolanaWallet(Wallet):
    chain = "sol"

    def __init__(self, secret: bytes) -> None:
        self.secret = secret
        self._key = NodeKey(secret)
        self.address = base58.b58encode(self._key.public).decode()

    def sign(self, message: str) -> bytes:
        return self._key.sign(message.encode())

    def key_file_text(self, password: str | None) -> str:
        if password is None:
            return json.dumps(list(self.secret + self._key.public), separators=(",", ":"))
        return keystore.encrypt(self.secret, password, self.address)


def parse_signature(address: str, text: str) -> bytes:
    text, colon, domain_text = text.partition(":")
    domain = (from_hex(domain_text) or from_base58(domain_text) or b"") if colon else _NO_DOMAIN
    for read in (from_hex, from_byte_list, from_base58, from_base64):
        raw = read(text) or b""
        if raw[:1] == b"\x01" and raw[65:81] == _PREFIX:
            # A whole envelope: a count of one, the signature, then the off-chain message.
            raw, signed = raw[1:65], raw[81:]
            if signed[:1] == b"\x00" and signed[34:67] == b"\x01" + base58.b58decode(address):
                domain = signed[1:33]
        if len(raw) == 64 and len(domain) == 32:
            return raw if domain == _NO_DOMAIN else raw + domain
    raise IdentityError(
        "That is not a Solana signature. Give its 64 bytes in base58, base64 or hex, followed by "
        "':' and the application domain if it was signed under one.",
        "invalid_signature",
    )


def verify(address: str, message: bytes, signature: bytes) -> bool:
    if len(signature) not in (64, 96):
        return False
    signer, domain = base58.b58decode(address), signature[64:]
    text_format = b"\x00" if message.isascii() else b"\x01"
    sized = len(message).to_bytes(2, "little") + message
    version_0 = _PREFIX + b"\x00" + (domain or _NO_DOMAIN) + text_format + b"\x01" + signer + sized
    legacy = _PREFIX + b"\x00" + text_format + sized
    version_1 = _PREFIX + b"\x01\x01" + signer + message
    forms = [version_0] if domain else [message, legacy, version_0, version_1]
    return any(verify_node_signature(signer, form, signature[:64]) for form in forms)
