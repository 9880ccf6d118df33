"""Ethereum keys, and their EIP-191 `personal_sign` signatures."""

from eth_keys.datatypes import PrivateKey, Signature
from eth_keys.exceptions import BadSignature
from eth_utils.exceptions import ValidationError

from . import keystore
from .addresses import keccak
from .errors import IdentityError
from .spellings import from_base64, from_hex
from .wallet import Wallet

_ERC_6492_SUFFIX = bytes.fromhex("6492" * 16)


class EthereumWallet(Wallet):
    chain = "eth"

    def __init__(self, secret: bytes) -> None:
        self.secret = secret
        self._key = PrivateKey(secret)
        self.address = self._key.public_key.to_checksum_address()

    def sign(self, message: str) -> bytes:
        signature = self._key.sign_msg_hash(_digest(message.encode())).to_bytes()
        return signature[:64] + bytes([27 + signature[64]])

    def key_file_text(self, password: str | None) -> str:
        if password is None:
            return self.secret.hex()
        return keystore.encrypt(self.secret, password, self.address[2:].lower())


def parse_signature(address: str, text: str) -> bytes:
    raw = from_hex(text)
    if raw is None and len(text) <= 88:
        raw = from_base64(text)
    if raw is not None and len(raw) > 66:
        form = "an ERC-6492" if raw.endswith(_ERC_6492_SUFFIX) else "a contract account's (ERC-1271)"
        raise IdentityError(
            f"That looks like {form} signature, which can't be verified offline. "
            "Sign with a plain account, not a Safe or a smart wallet.",
            "unsupported_signature",
        )
    if raw is not None and len(raw) == 64:
        # EIP-2098 keeps the parity in the top bit of s.
        return raw[:32] + bytes([raw[32] & 0x7F]) + raw[33:] + bytes([27 + (raw[32] >> 7)])
    if raw is not None and len(raw) == 65 and raw[64] in (0, 1, 27, 28):
        return raw[:64] + bytes([27 + raw[64] % 27])
    raise IdentityError(
        "That is not an Ethereum signature. Give what personal_sign returns: 0x and 130 hex digits, "
        "ending in 1b, 1c, 00 or 01. A contract account (ERC-1271) can't be used.",
        "invalid_signature",
    )


def verify(address: str, message: bytes, signature: bytes) -> bool:
    if len(signature) != 65 or signature[64] not in (27, 28):
        return False
    try:
        parsed = Signature(signature[:64] + bytes([signature[64] - 27]))
        signer = parsed.recover_public_key_from_msg_hash(_digest(message))
    except (BadSignature, ValidationError, ValueError):
        return False
    return signer.to_checksum_address() == address


def _digest(message: bytes) -> bytes:
    return keccak(b"\x19Ethereum Signed Message:\n%d%b" % (len(message), message))
