"""Where a secret lies in a text."""

from typing import NamedTuple


class Secret(NamedTuple):
    kind: str
    start: int
    end: int
