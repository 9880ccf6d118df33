"""Says why each note is in a block, and why the next best are not."""

from collections import Counter
from typing import ClassVar, Literal

from msgspec import Struct

NEAR_MISSES = 5  # Of each kind.

Why = Literal["relevant", "standing", "around", "conflict", "repeat", "no_room", "irrelevant"]
_LEFT_OUT = ("repeat", "no_room", "irrelevant")


class Reason(Struct, kw_only=True):
    """`relevance` is a share of what a note needs, so 1 is just enough. It is None where no query chose it."""

    COLUMNS: ClassVar = ("id", "shown", "why", "relevance", "text")

    id: str
    text: str
    shown: bool
    why: Why
    relevance: float | None


class Reasons:
    """Gathers them as a block is made. A note keeps its first reason, unless it gets in later."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, str], Reason] = {}
        self.counts: Counter[Why] = Counter()

    def add(self, id: str, text: str, why: Why, relevance: float | None = None) -> None:
        shown, known = why not in _LEFT_OUT, self._found.get((id, text))
        if (known and (known.shown or not shown)) or (not shown and self.counts[why] >= NEAR_MISSES):
            return
        rounded = None if relevance is None else round(relevance, 2)
        self._found[id, text] = Reason(id=id, text=text, shown=shown, why=why, relevance=rounded)
        self.counts[why] += 1

    def listed(self) -> list[Reason]:
        return sorted(self._found.values(), key=lambda each: not each.shown)
