"""Erases the turns of what an older node of this wallet forgot, since that node doesn't know what a turn is.

A tombstone names only ids, and the lesson that cited a turn is gone by the time that it is read. So this node
notes which turns hang on which record. For a whole scope that record is a review of nothing, which every
release takes when it forgets the scope, and at no other time.
"""

from collections.abc import Iterable
from itertools import islice

from msgspec import Struct

from agent_node import limits
from agent_node.access.bodies import Tombstone
from agent_node.agent import Agent
from agent_node.log import scopes
from agent_node.log.hashing import digest
from agent_node.log.records import Kind
from agent_node.log.scopes import Digests
from agent_node.memory import catalog, entries
from agent_node.memory.erase import cascade
from agent_node.memory.lifecycle import reviews
from agent_node.replica.writing import Writer
from agent_node.store import feed
from agent_node.store.feed import Record
from agent_node.store.indexes import FeedIndex
from agent_node.store.local import Slot
from agent_node.store.transaction import Txn

_HAS_TURNS = "has turns"
_DUE = b"d"
_PER_COMMIT = 100


class _Turns(Struct, array_like=True):
    scope: Digests
    ids: list[bytes] | None  # None: all of exactly that scope.


_HANGING = Slot("turns-of", _Turns)


def _keys(txn: Txn, record: Record) -> list[bytes]:
    tombstone = record.content(Tombstone) if record.author == txn.owner else None
    return [_DUE] if tombstone and any(_HANGING.get(txn, id) for id in tombstone.ids) else []


INDEX = FeedIndex("forgotten-with-turns", _keys, {Kind.TOMBSTONE})


def note_scope(txn: Txn, writer: Writer, scope: Digests) -> None:
    subject = digest("turns", scope[-1])
    if not any(_HANGING.get(txn, each.id) for each in reviews.naming(txn, subject)):
        marker = writer.append(txn, scope, Kind.REVIEW, reviews.Review(subject, _HAS_TURNS))
        _HANGING.put(txn, _Turns(scope, None), marker.id)


def note_lessons(txn: Txn, turn_ids: Iterable[bytes]) -> None:
    for lesson in [each for id in turn_ids for each in catalog.derived_from(txn, id) if not each.is_turn]:
        _HANGING.put(txn, _Turns(lesson.scope, list(lesson.content.derived_from)), lesson.record.id)


def erase_their_turns(agent: Agent) -> bool:
    """A chore."""
    return agent.read(lambda txn: INDEX.has(txn, _DUE)) and agent.write(lambda txn: _step(txn, agent.writer))


def _step(txn: Txn, writer: Writer) -> bool:
    due = list(islice(INDEX.records(txn, _DUE), _PER_COMMIT))
    return not all(_settle(txn, writer, each) for each in due) or len(due) == _PER_COMMIT


def _settle(txn: Txn, writer: Writer, record: Record) -> bool:
    """Whether nothing is left to do for this tombstone."""
    for id in (record.content(Tombstone) or Tombstone([])).ids:
        if (hanging := _HANGING.get(txn, id)) is None:
            continue
        turns = list(islice(_left(txn, hanging, record.header.time), limits.PAGE_RECORDS))
        gone = cascade.with_answers(txn, turns)
        writer.forget(txn, [*gone, *cascade.bookkeeping(txn, gone, None, None, with_runs=True)])
        if len(turns) == limits.PAGE_RECORDS:
            return False
        _HANGING.delete(txn, id)
    feed.touch(txn, [record.seq])
    return True


def _left(txn: Txn, hanging: _Turns, forgotten_at: int) -> Iterable[entries.Entry]:
    if hanging.ids is not None:
        cited = (entries.find(txn, id) for id in hanging.ids)
        return (each for each in cited if each and each.is_turn)
    held = catalog.under(txn, catalog.turns_in(hanging.scope))
    log = scopes.turns_of(hanging.scope)
    return (each for each in held if each.record.log.scope == log and each.record.header.time <= forgotten_at)
