"""Streams the records of a JSON file, so that memory follows the largest conversation and not the file."""

from collections.abc import Callable, Iterator
from io import BufferedReader, TextIOWrapper
from typing import Any

from agent_node import limits
from agent_node.errors import InvalidInput, LimitExceeded, NodeError
from agent_node.files.json_stream import JsonStream, Malformed
from agent_node.values import parse_json


def _too_large() -> LimitExceeded:
    return LimitExceeded(
        f"One conversation has more than {limits.CONVERSATION_BYTES // limits.MIB} MiB or "
        f"{limits.CONVERSATION_VALUES:,} values. Remove it from the file."
    )


def json_records(file: BufferedReader) -> Iterator[Any]:
    """Each item of an array at the top level, and each other value there."""
    stream = JsonStream(TextIOWrapper(file, "utf-8"), limits.CONVERSATION_BYTES, _too_large)
    try:
        yield from stream.values()
    except (Malformed, UnicodeDecodeError) as error:
        raise InvalidInput(
            f"The JSON is damaged or cut short ({error!s:.100}). The "
            "conversations before that place were learned. Export it again, and learn that file too."
        ) from None


def log_records(file: BufferedReader, skipped: Callable[[int], object]) -> Iterator[Any]:
    """A record for each line. `skipped` is given the number of each line that is cut, damaged or too long."""
    lines = TextIOWrapper(file, "latin-1")  # Knows every kind of line end, and leaves the bytes as they are.
    for number, line in enumerate(iter(lambda: lines.readline(limits.MESSAGE_BYTES), ""), 1):
        if len(line) == limits.MESSAGE_BYTES:
            while line and not line.endswith("\n"):
                line = lines.readline(limits.MESSAGE_BYTES)
            skipped(number)
        elif line.strip():
            try:
                yield parse_json(line.encode("latin-1"), "line")
            except NodeError:
                skipped(number)
