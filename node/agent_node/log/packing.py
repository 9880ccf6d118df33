"""Typed msgpack: whatever is read is checked against the type that it must have."""

from functools import cache
from typing import Any, TypeVar

import msgpack
import msgspec

from agent_node.errors import Unverified

T = TypeVar("T")

pack = msgspec.msgpack.encode
_TOO_SHORT_TO_BE_DEEP = 1_024
_MALFORMED = (
    msgspec.DecodeError,
    msgpack.UnpackException,
    RecursionError,
    ValueError,
    OverflowError,
    TypeError,
)


@cache
def _decoder(kind: Any) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(kind)


def _refuse_deep(data: bytes | memoryview) -> None:
    """msgspec recurses until Python's limit, which eth_account raises so far that the C stack ends first."""
    walker = msgpack.Unpacker(max_buffer_size=len(data))
    walker.feed(data)
    walker.skip()


def unpack(data: bytes | memoryview, kind: type[T], what: str = "message") -> T:
    try:
        if len(data) > _TOO_SHORT_TO_BE_DEEP:
            _refuse_deep(data)
        value: T = _decoder(kind).decode(data)  # type: ignore[arg-type]
    except _MALFORMED as error:
        raise Unverified(
            f"The {what} is malformed: {str(error) or type(error).__name__:.200}.", code="malformed"
        ) from None
    return value
