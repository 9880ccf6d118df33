"""The key that encrypts a home, and the password that guards it. The constructions are libsodium's."""

import os
import unicodedata
from hashlib import blake2b
from typing import Annotated

from msgspec import Meta, Struct
from nacl import bindings
from nacl.bindings import crypto_secretbox, crypto_secretbox_open
from nacl.exceptions import CryptoError

from agent_node import limits
from agent_node.log.hashing import label

ENCRYPTED_FORMAT = 2  # Of a node credential that is encrypted. A plain one has version 1.

# Argon2id's passes and memory: what RFC 9106 advises where memory is scarce. The keyring's password is random.
PASSWORD_COST = 3, 64 * limits.MIB
_RANDOM_PASSWORD_COST = 1, 8 * limits.KIB

_RANDOM_BYTES = 16  # Of a nonce. Its other 8 are the number of the value's place.


class DataKey:
    """Seals with `crypto_secretbox`. A value opens only with the same key, and at the same number."""

    def __init__(self, secret: bytes | None = None) -> None:
        self.secret = secret or os.urandom(32)
        self._derived: dict[str, DataKey] = {}

    @property
    def id(self) -> str:
        return self.for_purpose("id").secret[:8].hex()

    def for_purpose(self, purpose: str) -> "DataKey":
        """Another key, by keyed BLAKE2b, that tells nothing of this one."""
        if purpose not in self._derived:
            hashed = blake2b(label(f"at-rest/{purpose}"), digest_size=32, key=self.secret)
            self._derived.setdefault(purpose, DataKey(hashed.digest()))
        return self._derived[purpose]

    def seal(self, plain: bytes, number: int = 0) -> bytes:
        random = os.urandom(_RANDOM_BYTES)
        return random + crypto_secretbox(plain, random + number.to_bytes(8), self.secret)

    def open(self, sealed: bytes, number: int = 0) -> bytes | None:
        """None if it was changed, moved, or sealed with another key."""
        try:
            nonce = sealed[:_RANDOM_BYTES] + number.to_bytes(8)
            return crypto_secretbox_open(sealed[_RANDOM_BYTES:], nonce, self.secret)
        except CryptoError:
            return None

    def __repr__(self) -> str:
        return f"DataKey({self.id})"


class WrappedKey(Struct, frozen=True, kw_only=True):
    """A data key under a password. So the password can change, and all that the key sealed stays as it is."""

    version: int = ENCRYPTED_FORMAT
    key_id: str
    in_keyring: bool
    salt: Annotated[bytes, Meta(min_length=16, max_length=16)]
    passes: Annotated[int, Meta(ge=1, le=10)]
    memory_bytes: Annotated[int, Meta(ge=8 * limits.KIB, le=1024 * limits.MIB)]
    sealed: bytes

    def unwrap(self, password: str) -> DataKey | None:
        guard = _stretched(password, self.salt, self.passes, self.memory_bytes)
        secret = guard.open(self.sealed)
        return None if secret is None else DataKey(secret)


def wrap(key: DataKey, password: str, *, in_keyring: bool) -> WrappedKey:
    passes, memory_bytes = _RANDOM_PASSWORD_COST if in_keyring else PASSWORD_COST
    salt = os.urandom(bindings.crypto_pwhash_SALTBYTES)
    sealed = _stretched(password, salt, passes, memory_bytes).seal(key.secret)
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
