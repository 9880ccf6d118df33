"""The values of a JSON file of any size, one at a time.

Python's `json` parses each, and this module only finds where the next one starts. Streaming parsers refuse what real
files have: commas between bare rows, the byte-order marks of joined files, NaN, long integers and half an emoji.
"""

import json
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import Any, TextIO

from agent_node import limits
from agent_node.errors import InvalidInput, LimitExceeded
from agent_node.values import refuse_deep, too_deep

_SPACE = re.compile(r"[\s\ufeff]*")  # Files that were joined keep their byte-order marks.
_BLOCK = 64 * limits.KIB
_LONGEST_TOKEN = 16  # A number, word or escape that is cut short fails this near to the end.
_DECODER = json.JSONDecoder()


class Malformed(InvalidInput):
    """Its message says what was expected and where, and leaves the advice to the caller."""


class JsonStream:
    """A window on the text that holds little more than the value being read."""

    def __init__(self, file: TextIO, longest: int, too_long: Callable[[], LimitExceeded]) -> None:
        self._file = file
        self._longest = longest
        self._too_long = too_long
        self._text = ""
        self._at = 0
        self._ends_too_deep = False
        self.line = 1
        self.row_line = 1

    def values(self) -> Iterator[Any]:
        """Each item of an array at the top level, and each other value there."""
        while first := self.peek():
            yield from self.array() if first == "[" else [self.value()]
            self.take(",")

    def array(self) -> Iterator[Any]:
        self.expect("[")
        while not self.take("]"):
            yield self.value()
            if self.peek() != "]":
                self.expect(",")

    def value(self) -> Any:
        self.peek()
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

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while True:
            if space := _SPACE.match(self._text, self._at):
                self._advance(space.end())
            if self._at < len(self._text) or not self._read():
                return self._text[self._at : self._at + 1]

    def take(self, mark: str) -> bool:
        found = self.peek() == mark
        self._at += found
        return found

    def expect(self, mark: str) -> None:
        if not self.take(mark):
            raise self._malformed(f"Expecting '{mark}'", self._at)

    def _advance(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = to

    def _read(self) -> bool:
        """Double what is unread, so that retrying a long value takes linear time."""
        if self._ends_too_deep:
            raise too_deep("the row")
        unread = len(self._text) - self._at
        if unread >= self._longest or self._text.count(",", self._at) > limits.CONVERSATION_VALUES:
            raise self._too_long()
        more = self._file.read(min(max(unread, _BLOCK), self._longest - unread))
        if more:
            self._text, self._at = self._text[self._at :] + more, 0
            if _is_deep(self._text):
                # Keep the deep part from the parser, but read the rows before it, to name the right one.
                end = bisect_left(range(len(self._text)), True, key=lambda end: _is_deep(self._text[:end]))
                self._text, self._ends_too_deep = self._text[: end - 1], True
        return bool(more)

    def _malformed(self, cause: str, at: int) -> Malformed:
        spot = f"at {self._text[at : at + 20]!r}" if at < len(self._text) else "at the end of the file"
        line = self.line + self._text.count("\n", self._at, at)
        if line != self.line:
            spot += f", on line {line}"
        return Malformed(f"{cause} {spot}")


def _is_deep(text: str) -> bool:
    try:
        refuse_deep(text, "the row", 2 * limits.NESTING_LEVELS)  # Room for what surrounds a value.
    except LimitExceeded:
        return True
    return False
