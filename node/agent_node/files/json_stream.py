"""The rows of a JSON file, one at a time: JSON Lines, an array, or an API's reply that wraps an array.

Python's `json` parses each row, and this module only finds where the next one starts. ijson, which reads exports
for `learn`, can't serve here. It refuses what `import` has always taken: commas between bare rows or after the last,
the byte-order marks of joined files, and the NaN that Python writes. Mending those first would take a lexer of our
own. Its C parser also refuses long integers and changes half an emoji, and its other is six times slower than this.
"""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, TextIO

from agent_node import limits
from agent_node.errors import InvalidInput, LimitExceeded, NodeError
from agent_node.files.places import located, place, too_long
from agent_node.values import refuse_deep, too_deep

# mem0's replies, our own, and the MCP memory server's `read_graph`.
_WRAPPERS = ("results", "memories", "entities", "relations")
_PAGING = ("count", "next", "previous")
_SPACE = re.compile(r"[\s\ufeff]*")  # Files that were joined keep their byte-order marks.
_BLOCK = 64 * limits.KIB
_LONGEST_TOKEN = 16  # A number, word or escape that is cut short fails this near to the end.
_DECODER = json.JSONDecoder()


def json_rows(file: TextIO, pages: list[dict[str, Any]]) -> Iterator[tuple[str, Any]]:
    """`pages` is given the paging fields of each reply that wraps rows."""
    stream = _Stream(file, pages)
    count = 0
    try:
        for row in stream.rows():
            count += 1
            yield place(count, stream.row_line), row
    except NodeError as error:
        raise located(error, place(count + 1, stream.line)) from None


class _Stream:
    """A window on the text that holds little more than the value being read."""

    def __init__(self, file: TextIO, pages: list[dict[str, Any]]) -> None:
        self._pages = pages
        self._file = file
        self._text = ""
        self._at = 0
        self._ends_too_deep = False
        self.line = 1
        self.row_line = 1

    def rows(self) -> Iterator[Any]:
        while first := self._peek():
            if first == "[":
                yield from self._array()
                continue
            try:
                value = self._value()
            except LimitExceeded as error:
                if first != "{":
                    raise
                yield from self._large_wrapper(error)
            else:
                yield from _unwrapped(value, self._pages)
            self._take(",")

    def _array(self) -> Iterator[Any]:
        self._expect("[")
        while not self._take("]"):
            yield from _unwrapped(self._value(), self._pages)
            if self._peek() != "]":
                self._expect(",")

    def _large_wrapper(self, refusal: LimitExceeded) -> Iterator[Any]:
        """Stream an object that is too large for a row, if it wraps rows."""
        wraps = False
        self._pages.append({})
        self._expect("{")
        while not self._take("}"):
            name = self._value()
            self._expect(":")
            if name in ("text", "value"):
                raise refusal
            if name in _WRAPPERS and self._peek() == "[":
                wraps = True
                yield from self._array()
            elif name in _PAGING:
                self._pages[-1][name] = self._value()
            else:
                self._value()
            self._take(",")
        if not wraps:
            raise refusal

    def _value(self) -> Any:
        self._peek()
        self.row_line = self.line
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or len(self._text) - error.pos < _LONGEST_TOKEN
                if not (cut and self._read()):
                    raise self._malformed(error.msg.removesuffix(" at"), error.pos) from None
            except ValueError:
                raise InvalidInput("A number has too many digits. Put it in quotes.") from None
            else:
                self._advance(end)
                return value

    def _peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while True:
            if space := _SPACE.match(self._text, self._at):
                self._advance(space.end())
            if self._at < len(self._text) or not self._read():
                return self._text[self._at : self._at + 1]

    def _take(self, mark: str) -> bool:
        found = self._peek() == mark
        self._at += found
        return found

    def _expect(self, mark: str) -> None:
        if not self._take(mark):
            raise self._malformed(f"Expecting '{mark}'", self._at)

    def _advance(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = to

    def _read(self) -> bool:
        """Double what is unread, so that retrying a long value takes linear time."""
        if self._ends_too_deep:
            raise too_deep("the row")
        unread = len(self._text) - self._at
        if unread >= limits.MESSAGE_BYTES:
            raise too_long()
        more = self._file.read(min(max(unread, _BLOCK), limits.MESSAGE_BYTES - unread))
        if more:
            self._text, self._at = self._text[self._at :] + more, 0
            if _is_deep(self._text):
                # Keep the deep part from the parser, but read the rows before it, to name the right one.
                end = bisect_left(range(len(self._text)), True, key=lambda end: _is_deep(self._text[:end]))
                self._text, self._ends_too_deep = self._text[: end - 1], True
        return bool(more)

    def _malformed(self, cause: str, at: int) -> InvalidInput:
        spot = f"at {self._text[at : at + 20]!r}" if at < len(self._text) else "at the end of the file"
        line = self.line + self._text.count("\n", self._at, at)
        if line != self.line:
            spot += f", on line {line}"
        return InvalidInput(f"The JSON is not valid ({cause} {spot}). Correct it and import again.")


def _is_deep(text: str) -> bool:
    try:
        refuse_deep(text, "the row", 2 * limits.NESTING_LEVELS)  # Room for what surrounds a value.
    except LimitExceeded:
        return True
    return False


def _unwrapped(value: Any, pages: list[dict[str, Any]]) -> list[Any]:
    if not isinstance(value, dict) or "text" in value or "value" in value or "memory" in value:
        return [value]
    arrays = [value[name] for name in _WRAPPERS if isinstance(value.get(name), list)]
    if arrays:
        pages.append({name: value[name] for name in _PAGING if name in value})
    return [row for array in arrays for row in array] if arrays else [value]
