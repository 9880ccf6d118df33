"""Cuts memories down to what a model's tool shows, so that a run's trace holds no more than the run saw."""

from collections.abc import Iterable

from agent_node.memory.entries import encode_json
from agent_node.memory.lifecycle.traces import Part
from agent_node.memory.views import Memory

BRIEF_CHARACTERS = 2_000


def shorten(memories: Iterable[Memory]) -> list[Part]:
    """Leaves each only its `passage`, which must be a part of its text, or else the start of that."""
    parts = []
    for memory in memories:
        words = memory.text or encode_json(memory.value) or ""
        shown = (memory.passage or words)[:BRIEF_CHARACTERS]
        start, end = (start := words.find(shown)), start + len(shown)
        memory.text = f"{'...' * (start > 0)}{shown}{'...' * (end < len(words))}"
        memory.value, memory.metadata, memory.passage = None, {}, None
        parts.append(Part(memory.id, ((start, end),), memory.status))
    return parts
