"""Labels that keep a hash or signature made for one purpose from serving another."""

from hashlib import sha256
from typing import Annotated

from msgspec import Meta

Hash = Annotated[bytes, Meta(min_length=32, max_length=32)]
Signature = Annotated[bytes, Meta(min_length=64, max_length=64)]
Size = Annotated[int, Meta(ge=0, le=2**47)]


def label(purpose: str) -> bytes:
    return b"agent-node/v1/" + purpose.encode() + b"\0"


def digest(purpose: str, *parts: bytes) -> bytes:
    return sha256(label(purpose) + b"".join(parts)).digest()
