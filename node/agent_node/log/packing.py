"""Typed msgpack: whatever is read is checked against the type that it must have."""

from functools import cache
from typing import Any, TypeVar

import msgspec

from agent_node.errors import Unverified

T = TypeVar("T")

pack = msgspec.msgpack.encode
_MALFORMED = (msgspec.DecodeError, RecursionError, ValueError, OverflowError, TypeError)


@cache
def _decoder(kind: Any) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(kind)


def unpack(data: bytes | memoryview, kind: type[T], what: str = "message") -> T:
    try:
        value: T = _decoder(kind).decode(data)  # type: ignore[arg-type]
    except _MALFORMED as error:
        raise Unverified(f"The {what} is malformed: {error!s:.200}.", code="malformed") from None
    return value
