"""Writes a forget's tombstones, with a notice to each wallet that could have been sent what they erase."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from agent_node import limits, times
from agent_node.access import controls
from agent_node.access.bodies import Body, Grant, Ungrant
from agent_node.log import scopes
from agent_node.log.checkpoints import Address
from agent_node.log.hashing import Hash, Size
from agent_node.log.records import Kind
from agent_node.log.scopes import Digests
from agent_node.memory import catalog, entries
from agent_node.replica.writing import Writer
from agent_node.store.feed import Record
from agent_node.store.indexes import FeedIndex
from agent_node.store.local import tag
from agent_node.store.transaction import Txn

Placed = tuple[Hash, Digests]  # A tombstone's id, and its scope.

_OF_SCOPE, _ENDING = b"g", b"u"


class Notice(Body, frozen=True):
    """Asks one wallet to sign for some tombstones. Only the notice to the author's own wallet has the rest."""

    erasure: Hash
    tombstones: Annotated[tuple[Placed, ...], Meta(max_length=limits.TOMBSTONES_PER_NOTICE)] = ()
    records: Size = 0
    notices: tuple[tuple[Address, Hash], ...] = ()
    requests: tuple[tuple[Address, Hash], ...] = ()
    counts: tuple[Size, Size] | None = None  # Of the records, how many were memories and how many turns.
    # With a request: the author's memories that it is about, which a former reader no longer knows.
    about: Annotated[tuple[Hash, ...], Meta(max_length=limits.IDS_PER_RECORD)] = ()


def grants_ever(txn: Txn) -> Iterator[tuple[Record, Grant]]:
    return controls.read(txn, controls.GRANT + tag(txn.owner), Grant)


def _ended_before(record: Record, grant: Grant, ungrant: Record | None) -> bool:
    """Another node of the wallet may have gone on serving the reader until it heard of the ungrant."""
    if 0 < grant.until < record.header.time:
        return True
    if ungrant is None:
        return False
    lag = 0 if ungrant.log.node_key == record.log.node_key else limits.RELAY_SECONDS * times.SECOND
    return ungrant.header.time + lag < record.header.time


def _keys(txn: Txn, record: Record) -> list[bytes]:
    if (record.author, record.log.scope) != (txn.owner, scopes.ACCESS):
        return []
    if record.header.kind == Kind.GRANT:
        return [_OF_SCOPE + grant.scope[-1]] if (grant := record.content(Grant)) else []
    return [_ENDING + id for id in set(ungrant.ids)] if (ungrant := record.content(Ungrant)) else []


INDEX = FeedIndex("granted", _keys, {Kind.GRANT, Kind.UNGRANT})


def _grants_of(txn: Txn, scope: Digests) -> list[tuple[Grant, Record | None]]:
    """Every one that the owner ever made of exactly this scope, with the last record that ended it."""
    return [
        (grant, max(INDEX.records(txn, _ENDING + record.id), key=lambda each: each.seq, default=None))
        for record in list(INDEX.records(txn, _OF_SCOPE + scope[-1]))
        if (grant := record.content(Grant)) and grant.scope == scope
    ]


def readers_of(txn: Txn, gone: Sequence[Record]) -> dict[Digests, set[str]]:
    """By scope. Grants decide, since no node sees what a relay or another node of its wallet has sent."""
    granted = cache(partial(_grants_of, txn))
    readers: dict[Digests, set[str]] = defaultdict(set)
    for record in (each for each in gone if each.author == txn.owner):
        scope = record.log.scope
        if scopes.covers(scopes.ROOT, scope):
            covering = (each for end in range(len(scope)) for each in granted(scope[: end + 1]))
            readers[scope].update(each[0].reader for each in covering if not _ended_before(record, *each))
        elif record.header.kind == Kind.INTERACTION and (entry := entries.load(txn, record.seq)):
            readers[scope].add(catalog.counterpart(txn.owner, entry))
    return readers


def erase(txn: Txn, writer: Writer, erasure: bytes, gone: Sequence[Record]) -> None:
    """All in one commit, so that no tombstone lacks its notices."""
    if not gone:
        return
    readers, kinds = readers_of(txn, gone), Counter({each.id: each.header.kind for each in gone}.values())
    counts = kinds[Kind.MEMORY] + kinds[Kind.INTERACTION], kinds[Kind.TURN]
    tombstones = [(each.id, each.log.scope) for each in writer.forget(txn, gone)]
    for start in range(0, len(tombstones), limits.TOMBSTONES_PER_NOTICE):
        some = tuple(tombstones[start : start + limits.TOMBSTONES_PER_NOTICE])
        theirs = defaultdict(list)
        for placed in some:
            for reader in readers[placed[1]] - {txn.owner}:
                theirs[reader].append(placed)
        told = tuple(
            (reader, append(txn, writer, reader, Notice(erasure, tuple(theirs[reader]))).id)
            for reader in sorted(theirs)
        )
        own = Notice(erasure, some, notices=told)
        append(txn, writer, txn.owner, own if start else replace(own, records=kinds.total(), counts=counts))


def append(txn: Txn, writer: Writer, to: str, notice: Notice) -> Record:
    return writer.append(txn, scopes.with_digests(to), Kind.ERASURE_NOTICE, notice)
