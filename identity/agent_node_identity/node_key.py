"""The Ed25519 key that a wallet binds, and that signs everything else."""

import os

from nacl.bindings import crypto_sign, crypto_sign_open, crypto_sign_seed_keypair
from nacl.exceptions import BadSignatureError

from .errors import IdentityError

KEY_BYTES = 32
SIGNATURE_BYTES = 64


class NodeKey:
    __slots__ = ("_expanded", "public", "seed")

    def __init__(self, seed: bytes) -> None:
        if len(seed) != KEY_BYTES:
            raise IdentityError(f"A node key's seed has {KEY_BYTES} bytes, not {len(seed)}.", "invalid_key")
        self.seed = bytes(seed)
        self.public, self._expanded = crypto_sign_seed_keypair(self.seed)

    @classmethod
    def generate(cls) -> "NodeKey":
        return cls(os.urandom(KEY_BYTES))

    def sign(self, message: bytes) -> bytes:
        return crypto_sign(message, self._expanded)[:SIGNATURE_BYTES]

    def __repr__(self) -> str:
        return f"<NodeKey {self.public.hex()}>"


def verify_node_signature(public: bytes, message: bytes, signature: bytes) -> bool:
    if len(public) != KEY_BYTES or len(signature) != SIGNATURE_BYTES:
        return False
    try:
        crypto_sign_open(b"".join((signature, message)), bytes(public))
    except BadSignatureError:
        return False
    return True
