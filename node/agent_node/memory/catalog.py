"""Finds memories by id, scope, session, key, content and origin. Newest means the latest `at`, then log order."""

import re
from collections.abc import Iterator
from hashlib import sha256

import msgspec

from agent_node.access import controls
from agent_node.errors import InvalidInput, NotFound
from agent_node.log import scopes
from agent_node.log.packing import pack
from agent_node.log.records import Kind
from agent_node.log.scopes import Digests
from agent_node.memory import entries
from agent_node.memory.entries import Content, Entry
from agent_node.memory.lifecycle import reviews
from agent_node.store.encrypted.blinded import HEAD_BYTES
from agent_node.store.feed import Record
from agent_node.store.indexes import IDS, FeedIndex, seq_of
from agent_node.store.local import tag
from agent_node.store.transaction import Txn

ORDER_BYTES = 18
_SHORTEST_ID = 8
# Each key starts with a letter and this much of a hash. An encrypted store hides that head and shows the rest, which so
# must hold only times, numbers and ids.
_HASH_BYTES = HEAD_BYTES - 1


def time_key(at: int) -> bytes:
    return (at + 2**63).to_bytes(8)


def order(entry: Entry) -> bytes:
    """The same on every node, whatever the order of arrival. A log's id would let a peer confirm a guessed scope."""
    record = entry.record  # Two branches of a fork can have a record at one position.
    return time_key(entry.at) + record.log.epoch[:1] + record.position.to_bytes(5) + record.id[:4]


def _hash(*parts: object) -> bytes:
    return sha256(pack(parts)).digest()[:_HASH_BYTES]


def in_scope(scope: Digests, *, retired: bool = False) -> bytes:
    """This and the next four are prefixes, under which entries sort by `order`.

    Retired versions are filed apart, so that a listing of current memories never passes over them.
    """
    return (b"R" if retired else b"T") + scope[-1][:_HASH_BYTES]


def in_session(session: str) -> bytes:
    return b"S" + tag(session)[:_HASH_BYTES]


def with_wallet(address: str) -> bytes:
    return b"W" + tag(address)[:_HASH_BYTES]


def tied_to(scope: Digests) -> bytes:
    """The interactions that are tied to a scope other than `/`, or below it."""
    return b"A" + scope[-1][:_HASH_BYTES]


def in_thread(wallet: str, first: bytes) -> bytes:
    """By wallet too, so that no third one can write into a thread."""
    return b"H" + _hash(wallet, first)


def turns_in(scope: Digests, session: str | None = None) -> bytes:
    """Turns are filed apart, so that a listing of memories never passes over them."""
    return b"V" + scope[-1][:_HASH_BYTES] if session is None else b"U" + _hash(scope[-1], session)


def everything_in(scope: Digests) -> list[bytes]:
    """The prefixes of every version of its memories, and of its turns."""
    return [in_scope(scope), in_scope(scope, retired=True), turns_in(scope)]


def _turn_mark(scope: Digests, mark: bytes) -> bytes:
    return b"M" + _hash(scope[-1], mark)


def _saying(scope: Digests, speaker: str | None, text: str, session: str | None = None) -> bytes:
    return b"X" + _hash(scope[-1], speaker, text, session)


def _spelled_otherwise(scope: Digests) -> bytes:
    return b"P" + scope[-1][:_HASH_BYTES]


def logged_under(logged: Digests) -> bytes:
    """The entries whose logs lie under another spelling of a user's scope, by that spelling."""
    return b"Q" + logged[-1][:_HASH_BYTES]


def of_key(scope: str, key: str) -> bytes:
    return b"K" + _hash(scope, key)


def _open_key(scope: str, key: str) -> bytes:
    return b"O" + _hash(scope, key)


def canonical(value: object) -> bytes:
    return msgspec.json.encode(value, order="sorted")


def _likeness(content: Content, value: object, *, retired: bool) -> bytes:
    return b"L" + _hash(content.scope, content.key, content.session, content.text, canonical(value), retired)


def _with_metadata(likeness: bytes, metadata: object) -> bytes:
    return b"N" + _hash(likeness, canonical(metadata))


def is_replaced(txn: Txn, record: Record) -> bool:
    """Superseded by its own wallet."""
    return tag(record.author) in controls.superseders(txn, record)


def is_retired(txn: Txn, record: Record) -> bool:
    """Replaced for good. A peer's memory that the owner approved may outlast a successor that waits for review."""
    return is_replaced(txn, record) and (
        record.author == txn.owner or not reviews.was_approved(txn, record.id)
    )


def counterpart(owner: str, entry: Entry) -> str:
    """The other wallet of an interaction."""
    return entry.content.scope.rpartition("/")[2] if entry.record.author == owner else entry.record.author


def _keys(txn: Txn, record: Record) -> list[bytes]:
    if (entry := entries.entry_of(record)) is None:
        return []
    return _keys_of(txn, entry, retired=record.header.kind == Kind.MEMORY and is_retired(txn, record))


def _keys_of(txn: Txn, entry: Entry, *, retired: bool) -> list[bytes]:
    content, place, scope = entry.content, order(entry), entry.scope
    keys = [b"D" + source for source in set(content.derived_from)]
    if content.corrects and not entry.is_interaction:
        keys.append(b"C" + content.corrects)
    if (logged := scopes.subject_of(entry.record.log.scope)) != scope:
        ends = range(len(scopes.USERS) + 1, len(scope) + 1)
        keys += [key for end in ends for key in (_spelled_otherwise(scope[:end]), logged_under(logged[:end]))]
    if entry.is_turn:
        sessions = {None, content.session}
        keys += [turns_in(scope[: end + 1], each) + place for end in range(len(scope)) for each in sessions]
        keys += [_saying(scope, content.source, content.text, each) + place for each in sessions]
        return [*keys, _turn_mark(scope, content.lesson or b"")]
    first = 1 if scopes.covers(scopes.ROOT, scope) else 2
    keys += [in_scope(scope[:end], retired=retired) + place for end in range(first, len(scope) + 1)]
    if content.session is not None:
        keys.append(in_session(content.session) + place)
    if entry.is_interaction:
        other, tie = counterpart(txn.owner, entry), entry.place
        prefixes = [in_scope(scopes.ROOT), with_wallet(other)]
        prefixes += [tied_to(tie[:end]) for end in range(2, len(tie) + 1)]
        prefixes += [] if content.attached_to else [in_thread(other, entry.thread)]
        return [*keys, *(prefix + place for prefix in prefixes)]
    if content.key is not None:
        keys.append(of_key(content.scope, content.key) + place)
        if not retired:
            keys.append(_open_key(content.scope, content.key))
    if entry.record.author == txn.owner:
        likeness, at = _likeness(content, entry.value, retired=retired), time_key(entry.at)
        keys.append(likeness + at)
        if content.metadata is not None:
            keys.append(_with_metadata(likeness, entry.metadata) + at)
    return keys


INDEX = FeedIndex("catalog", _keys, entries.KINDS, version=7)


def add(txn: Txn, written: Entry) -> None:
    """Files a memory straight after it is appended, so that the next write needn't read and check it again."""
    INDEX.take_in(txn, written.record.seq, _keys_of(txn, written, retired=False))


def under(txn: Txn, prefix: bytes, *, backwards: bool = False) -> Iterator[Entry]:
    found = INDEX.entries_back(txn, prefix) if backwards else INDEX.entries(txn, prefix)
    return filter(None, (entries.load(txn, seq_of(each)) for each in found))


def spellings(txn: Txn, scope: Digests) -> list[Digests]:
    """A scope, and the others under which earlier releases logged the same user's records."""
    logs = (each.log.scope for each in INDEX.records(txn, _spelled_otherwise(scope)))
    return list(dict.fromkeys([scope, *(scopes.subject_of(each)[: len(scope)] for each in logs)]))


def open_versions(txn: Txn, scope: str, key: str) -> list[Entry]:
    """Every wallet's versions of a key that are not retired."""
    return list(under(txn, _open_key(scope, key)))


def marked_turn(txn: Txn, scope: Digests, mark: bytes) -> Entry | None:
    return next(under(txn, _turn_mark(scope, mark)), None)


def turns_saying(txn: Txn, scope: Digests, speaker: str, text: str, at: int | None = None) -> Iterator[Entry]:
    """The turns of this very scope with exactly these words: the latest first, or in order those of one moment."""
    return under(
        txn, _saying(scope, speaker, text) + (b"" if at is None else time_key(at)), backwards=at is None
    )


def turns_saying_in(txn: Txn, scope: Digests, session: str, speaker: str, text: str) -> Iterator[Entry]:
    return under(txn, _saying(scope, speaker, text, session))


def last_turn(txn: Txn, scope: Digests, session: str | None, before: Entry | None = None) -> Entry | None:
    """The session's last in this very scope, or its last before a given turn."""
    prefix = turns_in(scope, session)
    found = next(INDEX.entries_back(txn, prefix, prefix + order(before) if before else None), None)
    turn = None if found is None else entries.load(txn, seq_of(found))
    return turn if turn and turn.scope == scope else None


def turn_before(txn: Txn, turn: Entry) -> Entry | None:
    return last_turn(txn, turn.scope, turn.content.session, turn)


def derived_from(txn: Txn, record_id: bytes) -> list[Entry]:
    return list(under(txn, b"D" + record_id))


def made_from(txn: Txn, record_id: bytes) -> Iterator[Entry]:
    """A memory's corrections, or what is left of a turn or a lesson that was withdrawn in part."""
    return under(txn, b"C" + record_id)


def correction_of(txn: Txn, entry: Entry) -> Entry | None:
    found = made_from(txn, entry.record.id)
    return next((each for each in found if each.record.author == entry.record.author), None)


def alike(txn: Txn, content: Content, value: object, metadata: object, *, retired: bool) -> Iterator[Entry]:
    """The owner's memories with this scope, key, session, text and value, and this metadata and `at` if given."""
    likeness = _likeness(content, value, retired=retired)
    at = b"" if content.at is None else time_key(content.at)
    if metadata:
        return under(txn, _with_metadata(likeness, metadata) + at, backwards=True)
    found = under(txn, likeness + at, backwards=True)
    return found if metadata is None else (each for each in found if each.metadata == metadata)


def find_record(txn: Txn, id: str) -> Record | None:
    """By its id, or by as much of the id's start as tells it from all others."""
    text = id.strip().lower()
    if not re.fullmatch(f"[0-9a-f]{{{_SHORTEST_ID},64}}", text):
        raise InvalidInput(
            f"{id!r:.80} is not an id. Give its 64 hex digits, or at least the first {_SHORTEST_ID}."
        )
    prefix = bytes.fromhex(text[: len(text) // 2 * 2])
    found = {each.id: each for each in IDS.records(txn, prefix) if each.id.hex().startswith(text)}
    if len(found) > 1:
        raise InvalidInput(f"Several ids start with {text}. Give more of it.")
    return next(iter(found.values()), None)


def require(txn: Txn, id: str) -> Entry:
    if (entry := entries.live(txn, find_record(txn, id))) is None:
        raise NotFound(f"No memory has the id {id}. It may be forgotten or expired; `list` shows the rest.")
    return entry
