"""A record: a fixed-size header that a log keeps for ever, and a salted body that can be erased."""

import os
import struct
from enum import IntEnum
from hashlib import sha256
from typing import NamedTuple, TypeVar

from agent_node import limits
from agent_node.errors import LimitExceeded, Unverified, newer_format
from agent_node.log.hashing import label
from agent_node.log.packing import pack, unpack

T = TypeVar("T")

VERSION = 1
SALT_BYTES = 16
_ERASABLE = 1
_LAYOUT = struct.Struct(">BHBqqI32s")
HEADER_BYTES = _LAYOUT.size
_ID_LABEL = label("record")


class Kind(IntEnum):
    """Kinds below 256 are control records."""

    TOMBSTONE = 1
    SUPERSEDE = 2
    GRANT = 3
    UNGRANT = 4
    RECEIPT = 5
    RESTORE = 6
    ERASURE_NOTICE = 10
    ERASURE_RECEIPT = 11
    ERASURE_REQUEST = 12
    ERASURE_ANSWER = 13

    MEMORY = 256
    INTERACTION = 257
    REVIEW = 258
    TRACE = 259
    SIGHTING = 260
    TURN = 261
    ACTIVITY = 262
    MARK_KEY = 263
    ERASED_MARKS = 264
    SCOPE_NAME = 270

    FOLLOW = 272
    CONTACT = 273
    TEAMMATE = 274
    HUB = 275
    POLICY = 276

    PROFILE = 288
    ENDPOINT = 289
    PUBLIC_FOLLOW = 290
    RATING = 291
    TIP = 292


def is_control(kind: int) -> bool:
    return kind < 256


class Header(NamedTuple):
    version: int
    kind: int
    flags: int
    time: int
    expiry: int  # 0: never.
    length: int
    body_hash: bytes

    @property
    def erasable(self) -> bool:
        return bool(self.flags & _ERASABLE)

    def expired(self, now: int) -> bool:
        return self.expiry != 0 and self.expiry <= now


def parse_header(raw: bytes) -> Header:
    return Header._make(_LAYOUT.unpack(raw))


def make_record(kind: int, content: object, time: int, expiry: int = 0) -> tuple[bytes, bytes]:
    """Return the header and body of a new record."""
    body = os.urandom(SALT_BYTES) + pack(content)
    if len(body) > limits.RECORD_BYTES:
        raise LimitExceeded(
            f"A record has at most 1 MiB ({limits.RECORD_BYTES:,} bytes), and this one has {len(body):,}. "
            "Split it into several."
        )
    flags = 0 if is_control(kind) else _ERASABLE
    return _LAYOUT.pack(VERSION, kind, flags, time, expiry, len(body), sha256(body).digest()), body


def record_id(log_id: bytes, header: bytes) -> bytes:
    return sha256(_ID_LABEL + log_id + header).digest()


def check_record(raw: bytes, body: bytes | None, *, bare: bool = False) -> Header:
    """Check a header's rules and its body. With `bare`, even a control record may come without a body."""
    if len(raw) != HEADER_BYTES:
        raise Unverified(f"A header has {len(raw)} bytes, not {HEADER_BYTES}.", code="malformed")
    header = parse_header(raw)
    if header.version != VERSION:
        raise Unverified(newer_format("record", header.version, VERSION), code="newer_format")
    if not SALT_BYTES <= header.length <= limits.RECORD_BYTES:
        raise Unverified(f"A record claims {header.length:,} bytes; the limit is 1 MiB.", code="oversized")
    erasable = header.flags & _ERASABLE
    if is_control(header.kind) if erasable else header.expiry:
        raise Unverified("A record that can't be erased is marked erasable or expires.", code="malformed")
    if body is None:
        if not erasable and not bare:
            raise Unverified("A record that can't be erased came without its body.", code="missing_control")
    elif len(body) != header.length or sha256(body).digest() != header.body_hash:
        raise Unverified("A record's body is not the one that its author signed.", code="changed_body")
    return header


def read_body(body: bytes | None, kind: type[T]) -> T | None:
    """A body's content, or None if it is gone or malformed: such a record is kept and ignored."""
    if body is None:
        return None
    try:
        return unpack(memoryview(body)[SALT_BYTES:], kind)
    except Unverified:
        return None
