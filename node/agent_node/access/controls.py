"""The index of the records that trust rests on, and the questions that it answers."""

from collections.abc import Iterator
from typing import TypeVar

from agent_node.access.bodies import (
    Contact,
    Follow,
    Grant,
    Hub,
    PublicFollow,
    Restore,
    Supersede,
    Teammate,
    Tombstone,
    Ungrant,
)
from agent_node.log import scopes
from agent_node.log.records import Kind
from agent_node.store import feed
from agent_node.store.feed import Record
from agent_node.store.indexes import FeedIndex, KeyTable, seq_of
from agent_node.store.local import TAG_BYTES, tag
from agent_node.store.transaction import Txn

T = TypeVar("T")

INDEX = KeyTable("controls")

# What follows each letter in a key. An address stands as its tag.
TOMBSTONE = b"t"  # The forgotten id, the author.
FORGETS = b"T"  # The author.
SUPERSEDE = b"s"  # The superseded id, the scope's last digest, the author.
GRANT = b"g"  # The author, the reader.
UNGRANT = b"u"  # The author, the reader.
FOLLOW = b"f"  # The address.
CONTACT = b"c"  # The address.
HUB = b"h"  # The address, or the empty text.
TEAMMATE = b"m"  # The address.
INTRODUCED = b"p"  # The address, the author.
INTRODUCES = b"P"  # The author.

_CHOICES: dict[int, tuple[bytes, type[Follow | Contact | Hub | Teammate]]] = {
    Kind.FOLLOW: (FOLLOW, Follow),
    Kind.CONTACT: (CONTACT, Contact),
    Kind.HUB: (HUB, Hub),
    Kind.TEAMMATE: (TEAMMATE, Teammate),
}
_ACCESS: dict[int, tuple[bytes, type[Grant | Ungrant]]] = {
    Kind.GRANT: (GRANT, Grant),
    Kind.UNGRANT: (UNGRANT, Ungrant),
}
KINDS = frozenset({Kind.TOMBSTONE, Kind.SUPERSEDE, Kind.PUBLIC_FOLLOW, *_CHOICES, *_ACCESS})


def keys(txn: Txn, record: Record) -> list[bytes]:
    """A record that lies in the wrong scope for its kind has none, and so no effect."""
    kind, author, scope = record.header.kind, tag(record.author), record.log.scope
    if kind == Kind.TOMBSTONE and (tombstone := record.content(Tombstone)):
        return [FORGETS + author, *(TOMBSTONE + each + author for each in set(tombstone.ids))]
    if kind == Kind.SUPERSEDE and (supersede := record.content(Supersede)):
        return [SUPERSEDE + each + scope[-1][:TAG_BYTES] + author for each in set(supersede.ids)]
    if kind in _ACCESS and scope == scopes.ACCESS and (access := record.content(_ACCESS[kind][1])):
        return [_ACCESS[kind][0] + author + tag(access.reader)]
    if kind in _CHOICES and scope == scopes.NODE and record.author == txn.owner:
        choice = record.content(_CHOICES[kind][1])
        return [_CHOICES[kind][0] + tag(choice.address or "")] if choice else []
    if kind == Kind.PUBLIC_FOLLOW and scope == scopes.PUBLIC and (public := record.content(PublicFollow)):
        return [INTRODUCED + tag(public.address) + author, INTRODUCES + author]
    return []


def read(txn: Txn, prefix: bytes, kind: type[T]) -> Iterator[tuple[Record, T]]:
    return ((record, body) for record in INDEX.records(txn, prefix) if (body := record.content(kind)))


def may_be_forgotten(txn: Txn, author: str) -> bool:
    return INDEX.has(txn, FORGETS + tag(author)) or INDEX.has(txn, FORGETS + tag(txn.owner))


def is_forgotten(txn: Txn, record_id: bytes, author: str) -> bool:
    """A tombstone counts if it is by the record's own wallet, or by the owner of this store."""
    return any(INDEX.has(txn, TOMBSTONE + record_id + tag(wallet)) for wallet in {author, txn.owner})


def _restore_keys(txn: Txn, record: Record) -> list[bytes]:
    restore = record.content(Restore)
    about = record.log.scope[-1][:TAG_BYTES] + tag(record.author)
    return [each + about + restore.supersede for each in set(restore.ids)] if restore else []


# It follows the feed, because a release that ignores this kind may have stored the record.
RESTORES = FeedIndex("restores", _restore_keys, {Kind.RESTORE})


def _is_restored(txn: Txn, record: Record, entry: bytes) -> bool:
    """A wallet's supersede of its own record is final, so that indexes can rely on it."""
    if entry[:-8].endswith(tag(record.author)):
        return False
    supersede = feed.get(txn, seq_of(entry))
    return supersede is not None and RESTORES.has(txn, entry[1:-8] + supersede.id)


def _supersedes(txn: Txn, record: Record) -> list[bytes]:
    """The entries of those that name a record from within its scope, and were not taken back."""
    entries = list(INDEX.entries(txn, SUPERSEDE + record.id + record.log.scope[-1][:TAG_BYTES]))
    return [each for each in entries if not _is_restored(txn, record, each)]


def supersedes_of(txn: Txn, record: Record) -> list[tuple[Record, Supersede]]:
    found = feed.get_many(txn, map(seq_of, _supersedes(txn, record)))
    return [(each, body) for each in found if (body := each.content(Supersede))]


def successors(txn: Txn, record_id: bytes, scope: scopes.Digests) -> Iterator[tuple[str, bytes]]:
    """Each wallet that has ever superseded a record from within its scope, with the id that it put in its place."""
    found = read(txn, SUPERSEDE + record_id + scope[-1][:TAG_BYTES], Supersede)
    return ((record.author, supersede.by) for record, supersede in found)


def superseders(txn: Txn, record: Record) -> set[bytes]:
    """The tags of the wallets whose supersede of a record stands."""
    return {entry[-8 - TAG_BYTES : -8] for entry in _supersedes(txn, record)}
