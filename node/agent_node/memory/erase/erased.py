"""Remembers which messages and lessons were erased, so that learning them again doesn't bring them back.

It keeps their marks under a secret key. The key lies in `/.secret`, which only the wallet's own nodes and its backups
get, so neither a peer nor the holder of an export can try a guess against them. Where a key file is at hand, the
wallet's secret gives the key, so that a restore from an export finds it again.
"""

import hmac
import os
from collections.abc import Iterable, Iterator
from typing import Annotated

from msgspec import Meta

from agent_node import limits
from agent_node.access.bodies import Body
from agent_node.log import scopes
from agent_node.log.hashing import Hash, label
from agent_node.log.records import Kind
from agent_node.log.scopes import Digests
from agent_node.memory import entries, marks
from agent_node.replica.writing import Writer
from agent_node.store import feed
from agent_node.store.feed import Record
from agent_node.store.indexes import FeedIndex
from agent_node.store.transaction import Txn

Placed = tuple[Digests, bytes]  # A mark counts only in its own scope.

_KEY, _MARK = b"k", b"m"
_Keyed = Annotated[bytes, Meta(min_length=marks.MARK_BYTES, max_length=marks.MARK_BYTES)]


class MarkKey(Body, frozen=True):
    key: Hash


class ErasedMarks(Body, frozen=True):
    marks: Annotated[list[_Keyed], Meta(max_length=limits.IDS_PER_RECORD)]


def _index_keys(txn: Txn, record: Record) -> list[bytes]:
    if record.author != txn.owner:
        return []
    if record.header.kind == Kind.MARK_KEY:
        return [_KEY] if record.log.scope == scopes.SECRET else []
    held = record.content(ErasedMarks) if record.log.scope == scopes.NODE else None
    return [_MARK + each for each in set(held.marks)] if held else []


INDEX = FeedIndex("erased-marks", _index_keys, {Kind.MARK_KEY, Kind.ERASED_MARKS})


def _keys(txn: Txn) -> list[bytes]:
    """Several, if two machines each made one before they synced."""
    return [body.key for each in INDEX.records(txn, _KEY) if (body := each.content(MarkKey))]


def _keyed(key: bytes, scope: Digests, mark: bytes) -> bytes:
    return hmac.digest(key, label("erased") + scope[-1] + mark, "sha256")[: marks.MARK_BYTES]


def has_any(txn: Txn) -> bool:
    return INDEX.has(txn, _MARK)


def holds(txn: Txn, scope: Digests, mark: bytes) -> bool:
    return any(INDEX.has(txn, _MARK + _keyed(key, scope, mark)) for key in _keys(txn))


def came_after(txn: Txn, scope: Digests, mark: bytes, time: int) -> bool:
    """Whether it was erased after that time, so that what was said then was not said anew."""
    found = (each for key in _keys(txn) for each in INDEX.records(txn, _MARK + _keyed(key, scope, mark)))
    return any(each.header.time > time for each in found)


def add(txn: Txn, writer: Writer, placed: Iterable[Placed]) -> None:
    if not (wanted := set(placed)):
        return
    if (key := next(iter(_keys(txn)), None)) is None:
        key = writer.mark_key or os.urandom(32)
        writer.append(txn, scopes.SECRET, Kind.MARK_KEY, MarkKey(key))
    keyed = sorted(_keyed(key, *each) for each in wanted)  # Their order must not tell which belong together.
    new = [each for each in keyed if not INDEX.has(txn, _MARK + each)]
    for start in range(0, len(new), limits.IDS_PER_RECORD):
        some = ErasedMarks(new[start : start + limits.IDS_PER_RECORD])
        writer.append(txn, scopes.NODE, Kind.ERASED_MARKS, some)


def recover_key(txn: Txn, writer: Writer) -> bool:
    """For a store that was restored from an export, which has the marks but no key. False if they are of no use."""
    if _keys(txn) or not has_any(txn):
        return True
    if writer.mark_key is not None:
        writer.append(txn, scopes.SECRET, Kind.MARK_KEY, MarkKey(writer.mark_key))
    return writer.mark_key is not None


def marks_of(txn: Txn, going: Iterable[Record]) -> Iterator[Placed]:
    """Of the owner's turns and lessons among these. Call it while the store still has their bodies."""
    seqs = {each.seq for each in going if each.author == txn.owner}
    for entry in filter(None, map(entries.entry_of, feed.get_many(txn, seqs))):
        found = marks.of_turn(entry) if entry.is_turn else marks.of_lesson(entry.content)
        yield from ((entry.scope, mark) for mark in found)
