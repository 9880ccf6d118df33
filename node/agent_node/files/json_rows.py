"""The rows of a JSON file for `import`: JSON Lines, an array, or an API's reply that wraps an array."""

from collections.abc import Iterator
from typing import Any, TextIO

from agent_node import limits
from agent_node.errors import InvalidInput, LimitExceeded, NodeError
from agent_node.files.json_stream import JsonStream, Malformed
from agent_node.files.places import located, place, too_long

# mem0's replies, our own, and the MCP memory server's `read_graph`.
_WRAPPERS = ("results", "memories", "entities", "relations")
_PAGING = ("count", "next", "previous")


def json_rows(file: TextIO, pages: list[dict[str, Any]]) -> Iterator[tuple[str, Any]]:
    """`pages` is given the paging fields of each reply that wraps rows."""
    stream = JsonStream(file, limits.MESSAGE_BYTES, too_long)
    count = 0
    try:
        for row in (row for value in _values(stream, pages) for row in _unwrapped(value, pages)):
            count += 1
            yield place(count, stream.row_line), row
    except Malformed as error:
        refusal = InvalidInput(f"The JSON is not valid ({error}). Correct it and import again.")
        raise located(refusal, place(count + 1, stream.line)) from None
    except NodeError as error:
        raise located(error, place(count + 1, stream.line)) from None


def _values(stream: JsonStream, pages: list[dict[str, Any]]) -> Iterator[Any]:
    while first := stream.peek():
        if first == "[":
            yield from stream.array()
            continue
        try:
            value = stream.value()
        except LimitExceeded as error:
            if first != "{":
                raise
            yield from _large_wrapper(stream, pages, error)
        else:
            yield value
        stream.take(",")


def _large_wrapper(stream: JsonStream, pages: list[dict[str, Any]], refusal: LimitExceeded) -> Iterator[Any]:
    """Stream an object that is too large for a row, if it wraps rows."""
    wraps = False
    pages.append({})
    stream.expect("{")
    while not stream.take("}"):
        name = stream.value()
        stream.expect(":")
        if name in ("text", "value"):
            raise refusal
        if name in _WRAPPERS and stream.peek() == "[":
            wraps = True
            yield from stream.array()
        elif name in _PAGING:
            pages[-1][name] = stream.value()
        else:
            stream.value()
        stream.take(",")
    if not wraps:
        raise refusal


def _unwrapped(value: Any, pages: list[dict[str, Any]]) -> list[Any]:
    if not isinstance(value, dict) or "text" in value or "value" in value or "memory" in value:
        return [value]
    arrays = [value[name] for name in _WRAPPERS if isinstance(value.get(name), list)]
    if arrays:
        pages.append({name: value[name] for name in _PAGING if name in value})
    return [row for array in arrays for row in array] if arrays else [value]
