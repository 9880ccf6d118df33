"""The messages that wait for an answer. They have an index of their own, so answered ones cost nothing."""

import heapq
from collections.abc import Iterable
from functools import partial
from itertools import groupby, islice

from agent_node import limits
from agent_node.agent import Agent
from agent_node.errors import NotFound
from agent_node.log.records import Kind
from agent_node.memory import catalog, entries
from agent_node.memory.entries import Entry
from agent_node.memory.lifecycle import reviews
from agent_node.memory.lifecycle.reviews import Review
from agent_node.messages import threads
from agent_node.messages.threads import Reach
from agent_node.messages.views import Interaction, Messages, view
from agent_node.replica.writing import Writer
from agent_node.store import feed
from agent_node.store.feed import Record, seq_key
from agent_node.store.indexes import FeedIndex, seq_of
from agent_node.store.local import tag
from agent_node.store.transaction import Txn

_ANSWERED = (
    "answered"  # A review's action. It outlasts a forgotten reply, and reaches the wallet's other nodes.
)
_SCAN = 500


def _waits(txn: Txn, message: Entry) -> bool:
    """A message that came over A2A is answered there."""
    record, content = message.record, message.content
    if record.author == txn.owner or content.attached_to or content.digest:
        return False
    own = (each.content(Review) for each in reviews.naming(txn, record.id) if each.author == txn.owner)
    return not any(review and review.action == _ANSWERED for review in own)


def _prefix(wallet: str, scope: bytes) -> bytes:
    return tag(wallet)[:8] + scope[:8]


def _keys(txn: Txn, record: Record) -> list[bytes]:
    if record.author == txn.owner or (entry := entries.entry_of(record)) is None or not _waits(txn, entry):
        return []
    return [_prefix(wallet, scope) for wallet in ("", record.author) for scope in entry.place]


INDEX = FeedIndex("inbox", _keys, {Kind.INTERACTION})


def close(txn: Txn, writer: Writer, messages: Iterable[Entry]) -> int:
    """Takes them out of the inbox, and returns how many were in it."""
    waiting = {each.record.seq: each for each in messages if _waits(txn, each)}
    for each in waiting.values():
        reviews.append(txn, writer, each, Review(each.record.id, _ANSWERED))
    feed.touch(txn, waiting)
    return len(waiting)


def close_up_to(txn: Txn, writer: Writer, parent: Entry) -> None:
    """A reply answers its parent, and what the other wallet had added to the thread just before that."""
    prefix = threads.prefix_of(txn, parent)
    found = catalog.INDEX.entries_back(txn, prefix, prefix + catalog.order(parent))
    answered = [parent]
    for entry in filter(None, (entries.load(txn, seq_of(each)) for each in islice(found, _SCAN))):
        if entry.record.author == txn.owner:
            break
        answered.append(entry)
    close(txn, writer, answered)


def _after(txn: Txn, cursor: str | None) -> int:
    if cursor is None:
        return 0
    if (record := catalog.find_record(txn, cursor)) is None:
        raise NotFound("That cursor is not one. Give the `next` of the page before, or a message's id.")
    return record.seq


def _some(txn: Txn, reach: Reach, after: int, wanted: int) -> tuple[list[Interaction], int | None]:
    """And where to go on, unless that was all."""
    prefixes = [_prefix(wallet, it[-1]) for wallet in reach.wallets or [""] for it in reach.places.scopes]
    ranges = (map(seq_of, INDEX.entries(txn, each, each + seq_key(after + 1))) for each in prefixes)
    found: list[Interaction] = []
    for scanned, (seq, _) in enumerate(groupby(heapq.merge(*ranges)), 1):
        # Another node of the wallet may have answered it since it was filed.
        if (entry := entries.load(txn, seq)) and reach.holds(txn, entry) and _waits(txn, entry):
            found.append(view(txn, entry))
        if len(found) == wanted or scanned == _SCAN or _size(found) > limits.PAGE_BYTES:
            return found, seq
    return found, None


def _size(messages: Iterable[Interaction]) -> int:
    return sum(len(each.text) + sum(len(it.text) for it in each.attachments) for each in messages)


def page(agent: Agent, reach: Reach, limit: int, cursor: str | None) -> Messages:
    """In the order of arrival. A page of large messages ends early, so that it fits a reply."""
    found: list[Interaction] = []
    after = agent.read(partial(_after, cursor=cursor)) if cursor else 0
    while len(found) <= limit and _size(found) <= limits.PAGE_BYTES:
        some, last = agent.read(partial(_some, reach=reach, after=after, wanted=limit + 1 - len(found)))
        found += some
        if last is None:
            return Messages(found)
        after = last
    return Messages(found[:limit], found[:limit][-1].id)
