"""Finds what waits for the owner's verdict, without reading the memories that can't be waiting."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice, pairwise

import msgspec

from agent_node import limits
from agent_node.access import choices
from agent_node.agent import Agent
from agent_node.log.records import Kind
from agent_node.memory import catalog, entries
from agent_node.memory.entries import Content
from agent_node.memory.lifecycle import reviews
from agent_node.memory.lifecycle.statuses import own_status, state_of
from agent_node.memory.query.selection import is_welcome
from agent_node.memory.views import Memory, view
from agent_node.store.feed import Record
from agent_node.store.indexes import IDS, FeedIndex, seq_of
from agent_node.store.local import tag
from agent_node.store.transaction import Txn

# The index only narrows the search: `state_of` decides.
_PROPOSED, _BY_PEER, _KEYED = b"p", b"a", b"k"
_SCAN = 10_000
_LOAD = 100


def _keys(txn: Txn, record: Record) -> list[bytes]:
    if (content := record.content(Content)) is None:
        return []
    keys = [_PROPOSED] if content.proposed else []
    if record.author != txn.owner:
        keys.append(_BY_PEER + tag(record.author)[:8])
    if content.key is not None:
        keys.append(_KEYED + tag(f"{content.scope}\0{content.key}"))
    return keys if keys and not catalog.is_retired(txn, record) else []


INDEX = FeedIndex("attention", _keys, {Kind.MEMORY})  # The table has this name in released stores.


def _chunk(txn: Txn, prefix: bytes, before: bytes | None) -> list[bytes]:
    return list(islice(INDEX.entries_back(txn, prefix, before), _SCAN))


def _rows(agent: Agent, prefix: bytes) -> Iterator[bytes]:
    rows: list[bytes] = []
    while rows := agent.read(partial(_chunk, prefix=prefix, before=rows[-1] if rows else None)):
        yield from rows


def _opposed(txn: Txn) -> list[bytes]:
    return [row for id in sorted(reviews.in_conflict(txn)) for row in IDS.entries(txn, id)]


def _batches(rows: Iterator[bytes]) -> Iterator[list[bytes]]:
    return iter(lambda: list(islice(rows, _LOAD)), [])


def _proposed_among(txn: Txn, rows: list[bytes]) -> list[list[Memory]]:
    found = filter(None, (entries.load(txn, seq_of(row)) for row in rows))
    return [
        [view(txn, each)]
        for each in found
        if is_welcome(txn, each.record.author) and own_status(txn, each) == "proposed"
    ]


def _conflicts_among(txn: Txn, rows: list[bytes]) -> list[list[Memory]]:
    conflicts = []
    for entry in filter(None, (entries.load(txn, seq_of(row)) for row in rows)):
        if (state := state_of(txn, entry)).status == "active":
            sides = [each for each in (entry, *state.conflicts) if is_welcome(txn, each.record.author)]
            if len(sides) > 1 and sides[0] is entry:
                sides.sort(key=lambda each: (each.record.author != txn.owner, -each.at))
                conflicts.append([view(txn, each) for each in sides])
    return conflicts


def _first(found: Iterable[list[Memory]], limit: int) -> tuple[list[list[Memory]], bool]:
    """Groups that share no memory, as many as the limit and a reply allow, and whether more are left."""
    groups: list[list[Memory]] = []
    seen: set[str] = set()
    size = 0
    for group in found:
        if seen.isdisjoint(each.id for each in group):
            if len(groups) == limit or size > limits.PAGE_BYTES:
                return groups, True
            groups.append(group)
            seen.update(each.id for each in group)
            size += len(msgspec.json.encode(group))
    return groups, False


def proposed(agent: Agent, limit: int) -> tuple[list[Memory], bool]:
    held = agent.read(
        lambda txn: [each for each in choices.followed(txn) if choices.holds_for_review(txn, each)]
    )
    prefixes = [_PROPOSED, *(_BY_PEER + tag(each)[:8] for each in sorted(held))]
    batches = _batches(chain.from_iterable(_rows(agent, prefix) for prefix in prefixes))
    found = (each for rows in batches for each in agent.read(partial(_proposed_among, rows=rows)))
    groups, more = _first(found, limit)
    return sorted((group[0] for group in groups), key=lambda each: each.at, reverse=True), more


def conflicts(agent: Agent, limit: int) -> tuple[list[list[Memory]], bool]:
    rivals = (row for pair in pairwise(_rows(agent, _KEYED)) if pair[0][:-8] == pair[1][:-8] for row in pair)
    batches = _batches(chain(agent.read(_opposed), rivals))
    return _first(
        (each for rows in batches for each in agent.read(partial(_conflicts_among, rows=rows))), limit
    )
