"""Lists the store's records as an audit words them, the latest arrival first, without verifying them again."""

from functools import partial

from msgspec import Struct

from agent_node.access.bodies import Tombstone
from agent_node.agent import Agent
from agent_node.audit.events import event_of, is_erased_content, scope_name, state_of
from agent_node.audit.findings import Event
from agent_node.errors import InvalidInput
from agent_node.log.records import Kind
from agent_node.memory.query import names
from agent_node.replica import witnessed
from agent_node.store import feed, indexes
from agent_node.store.feed import Record
from agent_node.store.transaction import Txn
from agent_node.times import format_time

_SCAN = 5_000  # In one transaction.


class Records(Struct):
    records: list[Event]
    next: str | None = None


def _event(txn: Txn, record: Record, state: str) -> Event:
    event = event_of(record, state, scope_name(record) or names.name_of(txn, record.log.scope))
    for earliest in witnessed.of_record(txn, record)[:1]:
        event.witnessed, event.witness = format_time(earliest.cosignature.time), earliest.cosignature.address
    return event


def _is_marked(txn: Txn, record: Record, state: str) -> bool:
    if record.header.kind == Kind.TOMBSTONE and (tombstone := record.content(Tombstone)):
        named = (indexes.find(txn, id) for id in tombstone.ids)
        return any(each is None or is_erased_content(each, "forgotten") for each in named)
    return state in ("withheld", "excluded") or is_erased_content(record, state)


def _chunk(txn: Txn, top: int, wanted: int, *, marked: bool) -> tuple[list[Event], int]:
    """And the position to go on from, which is 0 at the end."""
    events, floor = list[Event](), max(top - _SCAN, 0)
    for record in feed.get_many(txn, range(top, floor, -1)):
        state = state_of(txn, record)
        if not marked or _is_marked(txn, record, state):
            if len(events) == wanted:
                return events, record.seq
            events.append(_event(txn, record, state))
    return events, floor


def page(agent: Agent, limit: int, cursor: str | None, *, marked: bool) -> Records:
    if cursor is not None and not (cursor.isdecimal() and len(cursor) < 20):
        raise InvalidInput("That cursor is not one. Pass the `next` of the page before, unchanged.")
    top, events = agent.read(feed.position), list[Event]()
    top = top if cursor is None else min(top, int(cursor))
    while top and len(events) < limit:
        found, top = agent.read(partial(_chunk, top=top, wanted=limit - len(events), marked=marked))
        events += found
    return Records(events, str(top) if top else None)
