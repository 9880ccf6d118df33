"""One page of a search's results, and the cursor for the next."""

import struct
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count, islice
from typing import NamedTuple

from agent_node import times
from agent_node.agent import Agent
from agent_node.errors import InvalidInput
from agent_node.memory.query.listing import take
from agent_node.memory.query.selection import Selection
from agent_node.memory.views import Memory, view
from agent_node.recall import signals
from agent_node.recall.candidates import Options
from agent_node.recall.passages import LONG_TEXT, passage_of, span_of
from agent_node.recall.search import Hit, Moment, Search
from agent_node.store.transaction import Txn

_CURSOR = struct.Struct(">QqI")
_STEP = 200


class Page(NamedTuple):
    memories: list[Memory]
    next: str | None
    notice: str | None


def page(
    agent: Agent,
    query: str,
    selection: Selection,
    options: Options,
    limit: int,
    cursor: str | None = None,
    *,
    explain: bool = False,
    verbatim: bool = False,
) -> Page:
    moment, passed = _read_cursor(cursor) if cursor else (None, 0)
    search = Search(agent, query, selection, options, moment)

    def placed() -> Iterator[tuple[bytes, Memory, int]]:
        hits, places = islice(search.hits(min(passed + limit + 1, _STEP)), passed, None), count(passed + 1)
        while some := list(islice(hits, min(limit + 1, _STEP))):
            for hit, memory in zip(
                some, agent.read(partial(_views, hits=some, explain=explain, verbatim=verbatim)), strict=True
            ):
                yield _CURSOR.pack(*search.moment, next(places)), memory, hit.entry.record.header.length

    return Page(*take(placed(), limit), search.notice)


def _views(txn: Txn, hits: Sequence[Hit], *, explain: bool, verbatim: bool) -> list[Memory]:
    """A `verbatim` passage has neither dots nor its text's title."""
    memories = [view(txn, hit.entry) for hit in hits]
    for memory, (entry, ranked) in zip(memories, hits, strict=True):
        memory.score = signals.score(ranked.points)
        if len(memory.text) > LONG_TEXT:
            memory.passage = (
                entry.words[slice(*span_of(entry, ranked.part))]
                if verbatim
                else passage_of(entry, ranked.part)
            )
        if explain:
            memory.explain = {
                name: round(points, 3) for name, points in ranked.signals.items() if round(points, 3)
            }
    return memories


def _read_cursor(cursor: str) -> tuple[Moment, int]:
    try:
        position, now, passed = _CURSOR.unpack(bytes.fromhex(cursor))
    except (ValueError, struct.error):
        now = 0
    if not 0 < now < times.now() + times.DAY:
        raise InvalidInput(
            "That cursor is not one of `recall`. Pass the `next` of the page before, unchanged."
        )
    return Moment(position, now), passed
