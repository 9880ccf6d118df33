"""Says why each note is in a block, and why the next best are not."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, ClassVar, Literal

from msgspec import Struct

if TYPE_CHECKING:
    from agent_node.recall.block import Block, Note

NEAR_MISSES = 5  # Of each kind.

Why = Literal["relevant", "standing", "update", "conflict", "repeat", "no_room", "irrelevant"]


class Reason(Struct, kw_only=True):
    """`relevance` is a share of what a note needs, so 1 is just enough. It is None where no query chose it."""

    COLUMNS: ClassVar = ("id", "shown", "why", "relevance", "text")

    id: str
    text: str
    shown: bool
    why: Why
    relevance: float | None


def _reason(note: "Note", why: Why, *, shown: bool = False) -> Reason:
    relevance = None if note.relevance is None else round(note.relevance, 2)
    return Reason(id=note.id, text=note.text, shown=shown, why=why, relevance=relevance)


def _with_companions(note: "Note") -> Iterator[tuple["Note", Why]]:
    yield note, "standing" if note.stands or note.relevance is None else "relevant"
    yield from ((each, "conflict") for each in note.conflicts)
    if note.update:
        yield note.update, "update"


def reasons(block: "Block", offered: Iterable["Note"], irrelevant: Iterable["Note"]) -> list[Reason]:
    """`offered` are the notes in the order that the block got them, with those that would have come next."""
    found: dict[object, Reason] = {}
    cut = 0
    for note, why in (each for offer in offered for each in _with_companions(offer)):
        if note.place in found:
            continue
        if note.place in block.shown:
            found[note.place] = _reason(note, why, shown=True)
        elif (cut := cut + 1) <= 2 * NEAR_MISSES:
            found[note.place] = _reason(note, "repeat" if note.place in block.repeats else "no_room")
    for note in islice((each for each in irrelevant if each.place not in found), NEAR_MISSES):
        found[note.place] = _reason(note, "irrelevant")
    return list(found.values())
