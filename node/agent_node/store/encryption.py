"""The key that encrypts a home, and the password that guards it. Both constructions are libsodium's."""

import os
import unicodedata
from typing import Annotated

from msgspec import Meta, Struct
from nacl import bindings
from nacl.exceptions import CryptoError

from agent_node import limits
from agent_node.log.hashing import digest, label

FORMAT = 2  # Of a store or a node credential that is encrypted. Plain ones are still version 1.

# Argon2id's passes and memory: what RFC 9106 advises where memory is scarce. The keyring's password is random.
PASSWORD_COST = 3, 64 * limits.MIB
_RANDOM_PASSWORD_COST = 1, 8 * limits.KIB

_NONCE_BYTES = bindings.crypto_aead_xchacha20poly1305_ietf_NPUBBYTES
_SHORTEST_SEALED = _NONCE_BYTES + bindings.crypto_aead_xchacha20poly1305_ietf_ABYTES
_PLACE = label("at-rest")


class DataKey:
    """XChaCha20-Poly1305 with a random nonce. A value opens only in the `place` that it was sealed for."""

    def __init__(self, secret: bytes | None = None) -> None:
        self.secret = secret or os.urandom(32)
        self.id = digest("data-key", self.secret)[:8].hex()

    def seal(self, plain: bytes, place: bytes) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + bindings.crypto_aead_xchacha20poly1305_ietf_encrypt(
            plain, _PLACE + place, nonce, self.secret
        )

    def open(self, sealed: bytes, place: bytes) -> bytes | None:
        """None if it was changed, moved, or sealed with another key."""
        if len(sealed) < _SHORTEST_SEALED:
            return None
        try:
            return bindings.crypto_aead_xchacha20poly1305_ietf_decrypt(
                sealed[_NONCE_BYTES:], _PLACE + place, sealed[:_NONCE_BYTES], self.secret
            )
        except CryptoError:
            return None

    def __repr__(self) -> str:
        return f"DataKey({self.id})"


class WrappedKey(Struct, frozen=True, kw_only=True):
    """A data key under a password. So the password can change, and all that the key sealed stays as it is."""

    version: int = FORMAT
    key_id: str
    in_keyring: bool
    salt: Annotated[bytes, Meta(min_length=16, max_length=16)]
    passes: Annotated[int, Meta(ge=1, le=10)]
    memory_bytes: Annotated[int, Meta(ge=8 * limits.KIB, le=1024 * limits.MIB)]
    sealed: bytes

    def unwrap(self, password: str) -> DataKey | None:
        guard = _stretched(password, self.salt, self.passes, self.memory_bytes)
        secret = guard.open(self.sealed, self.key_id.encode())
        return None if secret is None else DataKey(secret)


def wrap(key: DataKey, password: str, *, in_keyring: bool) -> WrappedKey:
    passes, memory_bytes = _RANDOM_PASSWORD_COST if in_keyring else PASSWORD_COST
    salt = os.urandom(bindings.crypto_pwhash_SALTBYTES)
    sealed = _stretched(password, salt, passes, memory_bytes).seal(key.secret, key.id.encode())
    return WrappedKey(
        key_id=key.id,
        in_keyring=in_keyring,
        salt=salt,
        passes=passes,
        memory_bytes=memory_bytes,
        sealed=sealed,
    )


def _stretched(password: str, salt: bytes, passes: int, memory_bytes: int) -> DataKey:
    typed = unicodedata.normalize("NFC", password).encode()
    algorithm = bindings.crypto_pwhash_ALG_ARGON2ID13
    return DataKey(bindings.crypto_pwhash_alg(32, typed, salt, passes, memory_bytes, algorithm))
