"""The types of memory, the tier that each belongs to, and how fast it fades."""

from typing import Literal, NamedTuple

from agent_node.times import DAY

MemoryType = Literal[
    "episodic",
    "semantic",
    "procedural",
    "preference",
    "decision",
    "constraint",
    "pattern",
    "failure",
    "outcome",
]
Decay = Literal["permanent", "contextual", "transient"]
Tier = Literal["working", "history", "knowledge"]


class Kind(NamedTuple):
    tier: Tier
    decay: Decay
    half_life_days: int  # While its decay is contextual.


KINDS: dict[str, Kind] = {
    "episodic": Kind("history", "contextual", 30),
    "outcome": Kind("history", "contextual", 30),
    "failure": Kind("history", "contextual", 90),
    "pattern": Kind("knowledge", "contextual", 180),
    "semantic": Kind("knowledge", "permanent", 180),
    "procedural": Kind("knowledge", "permanent", 180),
    "preference": Kind("knowledge", "permanent", 180),
    "decision": Kind("knowledge", "permanent", 180),
    "constraint": Kind("knowledge", "permanent", 180),
}
TRANSIENT_HALF_LIFE_DAYS = 1
TENTATIVE_BELOW = 0.5  # `context` marks a memory with less confidence.

# These say how to act in every later run, whatever it is about.
STANDING = frozenset({"preference", "constraint", "procedural"})

# The share of its score that a memory keeps however old it is, so that decay never hides one.
FLOORS: dict[Tier, float] = {"working": 0.2, "history": 0.5, "knowledge": 0.7}


def _kind(type: str | None) -> Kind:
    """A peer with a later release may know types that this one doesn't."""
    return KINDS.get(type or "semantic", KINDS["semantic"])


def default_decay(type: str | None) -> Decay:
    return _kind(type).decay


def tier(type: str | None, decay: str | None = None) -> Tier:
    """A transient memory of any type is a working note."""
    return "working" if decay == "transient" else _kind(type).tier


def half_life(type: str | None, decay: str | None = None) -> int | None:
    """In microseconds. A permanent memory has none."""
    match decay or default_decay(type):
        case "transient":
            return TRANSIENT_HALF_LIFE_DAYS * DAY
        case "contextual":
            return _kind(type).half_life_days * DAY
    return None
