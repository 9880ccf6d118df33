"""Finds the scopes one level below another, such as users, by a part of their names."""

import heapq
import unicodedata
from collections.abc import Iterator
from functools import partial
from typing import ClassVar
from urllib.parse import unquote

from msgspec import Struct

from agent_node.agent import Agent
from agent_node.log import scopes
from agent_node.memory.entries import Content
from agent_node.memory.query import counting
from agent_node.memory.query.counting import INDEX, MOMENT, STEP
from agent_node.store import feed
from agent_node.store.indexes import seq_of
from agent_node.store.transaction import Cached, Txn

_SEEKS = 1_000  # In one transaction.

# The last search's names, by step. Only bodies hold them, and each letter that is typed makes another search.
_NAMES: Cached[dict[bytes, str]] = Cached()


class Match(Struct):
    """`name` is the scope's last segment without its escapes, and so under /users a user's id."""

    COLUMNS: ClassVar = ("scope", "name", "memories", "turns")

    scope: str
    name: str
    memories: int
    turns: int


class Matches(Struct):
    """`total` counts those past the limit too."""

    scopes: list[Match]
    total: int


def _last_rows(txn: Txn, prefix: bytes, before: bytes | None) -> list[bytes]:
    """One row of each of the next children, found by a seek each, however many rows a child has."""
    rows: list[bytes] = []
    while len(rows) < _SEEKS and (
        row := next(counting.counted(txn, INDEX.entries_back(txn, prefix + b"\1", before)), None)
    ):
        rows.append(row)
        before = row[: len(prefix) + STEP]
    return rows


def _children(agent: Agent, prefix: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each child's step, and a row that lies in it."""
    end, before = len(prefix) + STEP, None
    while rows := agent.read(partial(_last_rows, prefix=prefix, before=before)):
        yield from ((row[len(prefix) : end], row) for row in rows)
        before = rows[-1][:end]


def _read_segments(txn: Txn, rows: list[tuple[bytes, bytes]], depth: int) -> dict[bytes, str]:
    """The index holds only well-formed entries, so their bodies are not checked again."""
    records = ((step, feed.get(txn, seq_of(row))) for step, row in rows)
    contents = ((step, record.content(Content)) for step, record in records if record)
    return {
        step: scopes.segments(scopes.with_one_user_spelling(content.scope))[depth]
        for step, content in contents
        if content
    }


def _segments(agent: Agent, children: dict[bytes, bytes], depth: int) -> dict[bytes, str]:
    known = agent.read(_NAMES.get) or {}
    found = {step: known[step] for step in children if step in known}
    unknown = [(step, row) for step, row in children.items() if step not in known]
    for start in range(0, len(unknown), _SEEKS):
        found |= agent.read(partial(_read_segments, rows=unknown[start : start + _SEEKS], depth=depth))
    agent.read(lambda txn: _NAMES.put(txn, found))
    return found


def _folded(text: str) -> str:
    """Without case and accents."""
    text = text.casefold()
    return (
        text
        if text.isascii()
        else "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    )


def _count(txn: Txn, prefix: bytes) -> int:
    return sum(1 for _ in counting.counted(txn, INDEX.entries(txn, prefix)))


def find(agent: Agent, parent: str, text: str, limit: int) -> Matches:
    """The shortest names come first, so that an exact one leads. With no text, the latest in use do."""
    digests, depth = scopes.scope_digests(parent), len(scopes.segments(parent))
    prefixes = [counting.path_of(digests), counting.path_of(scopes.turns_of(digests))]
    children: dict[bytes, bytes] = {}
    for step, row in (each for prefix in prefixes for each in _children(agent, prefix)):
        children[step] = max(children.get(step, row), row, key=lambda each: each[MOMENT])

    if wanted := _folded(text.strip()):
        names = _segments(agent, children, depth)
        steps = [
            step
            for step, name in names.items()
            if wanted in _folded(unquote(name)) or wanted == name.casefold()
        ]
        total, steps = (
            len(steps),
            heapq.nsmallest(limit, steps, key=lambda step: (len(names[step]), names[step])),
        )
    else:
        total, steps = len(children), heapq.nlargest(limit, children, key=lambda step: children[step][MOMENT])
        names = _segments(agent, {step: children[step] for step in steps}, depth)

    def match(step: bytes) -> Match:
        memories, turns = (agent.read(partial(_count, prefix=prefix + step)) for prefix in prefixes)
        return Match(f"{parent.rstrip('/')}/{names[step]}", unquote(names[step]), memories, turns)

    return Matches([match(step) for step in steps if step in names], total)
