"""Keeps the records that blocks have read and checked, for as long as nothing arrives that could change a verdict.

A block shows some thirty records, and finding out that each is still in use costs more than ranking them all.
"""

from collections.abc import Hashable
from typing import Any

from agent_node.log.records import Kind
from agent_node.memory.entries import Entry
from agent_node.store import feed
from agent_node.store.transaction import Cached, Txn

_HARMLESS = (Kind.TURN, Kind.TRACE)
_LOOKED_AT = 64
_MOST, _LONGEST = 2_000, 8_000  # Records, and bytes of each.

Checked = dict[Hashable, Any]

_KEPT: Cached[tuple[int, Checked]] = Cached()


def checked_so_far(txn: Txn) -> Checked:
    """Callers add to it outside a transaction. It is dropped whole, so what is added late harms nobody."""
    position, kept = feed.position(txn), _KEPT.get(txn)
    checked = kept[1] if kept and len(kept[1]) < _MOST and _only_talk_since(txn, kept[0]) else {}
    _KEPT.put(txn, (position, checked))
    return checked


def _only_talk_since(txn: Txn, position: int) -> bool:
    if not 0 <= feed.position(txn) - position <= _LOOKED_AT:
        return False
    changed, reached = feed.changes(txn, position, _LOOKED_AT + 1)
    is_new = (
        record and seq > position and record.header.kind in _HARMLESS for seq, record in changed.items()
    )
    return reached == feed.position(txn) and all(is_new)


def depends_only_on_the_feed(txn: Txn, entry: Entry) -> bool:
    """And so not on the clock, a repository or the owner's choices about a peer. It must be small too."""
    record = entry.record
    is_own = record.author == txn.owner and not entry.is_interaction
    return is_own and not (record.header.expiry or entry.content.anchor) and record.header.length <= _LONGEST
