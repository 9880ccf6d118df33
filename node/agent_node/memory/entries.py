"""A memory as it is stored: the body of its record, and the checks that make a record a memory."""

from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta

from agent_node import limits, times
from agent_node.access.bodies import Body
from agent_node.errors import NodeError
from agent_node.log import scopes
from agent_node.log.hashing import Hash
from agent_node.log.records import Kind
from agent_node.memory.kinds import default_decay
from agent_node.store import feed, indexes
from agent_node.store.feed import Record
from agent_node.store.transaction import Txn
from agent_node.values import refuse_deep

Name = Annotated[str, Meta(max_length=limits.NAME_BYTES)]
Span = tuple[int, int]  # Where a part of a text starts and ends, in characters.
KINDS = frozenset({Kind.MEMORY, Kind.INTERACTION, Kind.TURN})
DEFAULT_TYPE = "semantic"
TURN_TYPE = "turn"
HEARSAY = "tool:a2a"


class Content(Body, frozen=True):
    """`value` and `metadata` are JSON text, so that they hold all that JSON can and nothing else."""

    scope: Name
    text: str = ""
    value: str | None = None
    key: Name | None = None
    type: Name | None = None
    session: Name | None = None
    at: Annotated[int, Meta(ge=times.EARLIEST, le=times.LATEST)] | None = None
    metadata: str | None = None
    source: Name | None = None
    derived_from: tuple[Hash, ...] = ()
    confidence: Annotated[float, Meta(ge=0, le=1)] = 1.0
    decay: Name | None = None
    anchor: str | None = None
    proposed: bool = False
    run: Name | None = None
    about: Name | None = None  # The scope that an interaction is tied to.
    reply_to: Hash | None = None
    thread: Hash | None = None  # The first message of an interaction's thread.
    attachments: Annotated[int, Meta(ge=0)] = 0  # How many copies came with an interaction.
    attached_to: Hash | None = None  # The message that this copy of a memory came with.
    proof: bytes | None = None  # Of the memory that this is a copy of.
    digest: Hash | None = None  # Of the A2A message or artifact that an interaction stands for.
    chunk: bool = False  # It only adds to a streamed artifact, which is also kept whole when it ends.
    unsigned: Name | None = (
        None  # Where the A2A agent was that signs nothing. The record is the owner's note.
    )
    repeats: tuple[Hash, ...] = ()  # Earlier memories that said the same, and that this one stands for.
    heard_in: tuple[bytes, ...] = ()  # Tags of the latest sessions that said it.
    lesson: bytes | None = None  # Tells `learn` that it has read this part of a transcript before.
    corrects: Hash | None = None  # The version that this one was made from by `correct`.
    name: Name | None = None  # Of a turn's speaker.
    utc_offset: Annotated[int, Meta(gt=-1440, lt=1440)] | None = None  # The speaker's, in minutes.
    pasted: tuple[Span, ...] = ()  # The parts of a user's turn that were pasted, not typed.


class Entry(NamedTuple):
    record: Record
    content: Content
    value: Any
    metadata: dict[str, Any]

    @property
    def at(self) -> int:
        at = self.content.at
        return min(max(self.record.header.time, times.EARLIEST), times.LATEST) if at is None else at

    @property
    def type(self) -> str:
        if self.is_turn:
            return TURN_TYPE
        return self.content.type or ("episodic" if self.is_interaction else DEFAULT_TYPE)

    @property
    def decay(self) -> str:
        return self.content.decay or default_decay(self.type)

    @property
    def is_interaction(self) -> bool:
        return self.record.header.kind == Kind.INTERACTION

    @property
    def is_turn(self) -> bool:
        return self.record.header.kind == Kind.TURN

    @property
    def scope(self) -> scopes.Digests:
        """Not always its log's: earlier releases logged each spelling of a user's id apart."""
        return scopes.scope_digests(self.content.scope)

    @property
    def place(self) -> scopes.Digests:
        """The scope that a search finds it in. An interaction's is the one that it is tied to, or else `/`."""
        if not self.is_interaction:
            return self.scope
        try:
            tie = scopes.parse_scope(self.content.about or "/")
        except NodeError:
            return scopes.ROOT
        return scopes.ROOT if scopes.is_dot_scope(tie) else scopes.scope_digests(tie)

    @property
    def thread(self) -> bytes:
        return self.content.thread or self.record.id

    @property
    def is_hearsay(self) -> bool:
        """The owner's note of what an agent with no wallet said."""
        return self.content.unsigned is not None and self.content.source == HEARSAY

    @property
    def words(self) -> str:
        """What a search or a prompt should read: the text, or for a bare value its JSON."""
        return self.content.text or self.content.value or ""


def encode_json(value: Any) -> str | None:
    return None if value is None else msgspec.json.encode(value).decode()


def _decode_json(text: str | None) -> Any:
    if text is None:
        return None
    refuse_deep(text, "record")
    return msgspec.json.decode(text)


def written(record: Record, content: Content) -> Entry:
    """For a record that this node has just made, and so need not check."""
    return Entry(record, content, _decode_json(content.value), _decode_json(content.metadata) or {})


def holds_memories(scope: scopes.Digests) -> bool:
    return scopes.covers(scopes.ROOT, scope) or scopes.covers(scopes.PUBLIC, scope)


def entry_of(record: Record | None) -> Entry | None:
    """None unless the record is a well-formed memory, interaction or turn, in the scope that it names."""
    if record is None or record.header.kind not in KINDS or (content := record.content(Content)) is None:
        return None
    scope = record.log.scope
    if record.header.kind == Kind.MEMORY:
        fits = holds_memories(scope)
    elif record.header.kind == Kind.TURN:
        fits, scope = scopes.covers(scopes.TURNS, scope) and not content.key, scopes.subject_of(scope)
    else:
        fits = len(scope) == len(scopes.WITH) + 1 and scopes.covers(scopes.WITH, scope) and not content.key
    try:
        named = scopes.parse_path(content.scope) == content.scope
        if not (fits and named and scopes.scope_digests(content.scope) == scope):
            return None
        value, metadata = _decode_json(content.value), _decode_json(content.metadata) or {}
    except (NodeError, msgspec.DecodeError):
        return None
    if (spelled := scopes.with_one_user_spelling(content.scope)) != content.scope:
        content = msgspec.structs.replace(content, scope=spelled)
    return Entry(record, content, value, metadata) if isinstance(metadata, dict) else None


def scope_of(record: Record) -> scopes.Digests:
    """The scope that any record belongs to, as `Entry.scope` gives it for one that can be read."""
    logged = scopes.subject_of(record.log.scope)
    entry = entry_of(record._replace(counts=True)) if scopes.covers(scopes.USERS, logged) else None
    return entry.scope if entry else logged


def live(txn: Txn, record: Record | None) -> Entry | None:
    """As `entry_of`, and None as soon as it has expired."""
    return None if record is None or record.header.expired(txn.now) else entry_of(record)


def load(txn: Txn, seq: int) -> Entry | None:
    return live(txn, feed.get(txn, seq))


def find(txn: Txn, record_id: bytes) -> Entry | None:
    return live(txn, indexes.find(txn, record_id))
