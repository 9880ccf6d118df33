"""A memory as every door shows it."""

from collections.abc import Iterator
from typing import Any, ClassVar, Generic, TypeVar, overload

from msgspec import Struct, field

from agent_node.access import controls
from agent_node.memory import catalog
from agent_node.memory.entries import Entry
from agent_node.memory.lifecycle.statuses import Status, anchor_of, circle, state_of
from agent_node.store.transaction import Txn
from agent_node.times import format_time

T = TypeVar("T")

_REVIEWS_SHOWN = 100


class Verdict(Struct):
    action: str
    author: str
    at: str


class Memory(Struct, kw_only=True):
    COLUMNS: ClassVar = (
        "id",
        "score",
        "at",
        "scope",
        "key",
        "author",
        "source",
        "status",
        "confidence",
        "explain",
        "text",
    )

    id: str
    text: str
    value: Any
    scope: str
    key: str | None
    author: str
    at: str
    metadata: dict[str, Any]
    type: str
    session: str | None
    source: str | None
    status: Status
    confidence: float
    decay: str | None
    anchor: str | None
    expires: str | None
    derived_from: list[str]
    conflicts: list[str]
    reviews: list[Verdict] = field(default_factory=list)
    corrects: str | None = None  # The id of the version that `correct` made this one from.
    corrected_by: str | None = None
    replaced_by: str | None = None  # The id of what has superseded it.
    score: float | None = None
    explain: dict[str, float] | None = None
    passage: str | None = None  # Of a long text that `recall` found, the part that answers the query.


class Page(Struct, Generic[T]):
    """Part of a listing. It iterates, indexes and counts as the list in its first field does."""

    def _items(self) -> list[T]:
        items: list[T] = getattr(self, self.__struct_fields__[0])
        return items

    def __iter__(self) -> Iterator[T]:
        return iter(self._items())

    def __len__(self) -> int:
        return len(self._items())

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        return self._items()[index]


class Memories(Page[Memory]):
    """One page. It iterates, indexes and counts as its `memories` do."""

    memories: list[Memory]
    next: str | None = None
    notice: str | None = None  # A filter that seems wrong, or why a search was less thorough than it can be.


class Turns(Page[Memory]):
    """One page of what was said. It iterates, indexes and counts as its `turns` do."""

    turns: list[Memory]
    next: str | None = None
    notice: str | None = None
    lessons: list[Memory] = field(default_factory=list)  # If asked for: what was derived from these turns.


def _successor(txn: Txn, entry: Entry) -> str | None:
    wallets, found = circle(txn, entry), controls.supersedes_of(txn, entry.record)
    return next((body.by.hex() for record, body in found if record.author in wallets), None)


def lessons_of(txn: Txn, turn: Memory) -> list[Memory]:
    """Whatever their status. They lie in the turn's scope, so whoever may read it may read them."""
    derived = catalog.derived_from(txn, bytes.fromhex(turn.id))
    return [view(txn, each) for each in derived if not each.is_turn and each.content.scope == turn.scope]


def view(txn: Txn, entry: Entry, is_new: bool = False) -> Memory:
    record, content = entry.record, entry.content
    state = state_of(txn, entry, is_new)
    correction = catalog.correction_of(txn, entry) if state.status != "active" else None
    return Memory(
        id=record.id.hex(),
        text=content.text,
        value=entry.value,
        scope=content.scope,
        key=content.key,
        author=record.author,
        at=format_time(entry.at),
        metadata=entry.metadata,
        type=entry.type,
        session=content.session,
        source=content.source,
        status=state.status,
        confidence=state.confidence,
        decay=entry.decay,
        anchor=content.anchor and anchor_of(entry, state.steps),
        expires=format_time(record.header.expiry) if record.header.expiry else None,
        derived_from=[each.hex() for each in content.derived_from],
        conflicts=[each.record.id.hex() for each in state.conflicts],
        corrects=content.corrects.hex() if content.corrects else None,
        corrected_by=correction.record.id.hex() if correction else None,
        replaced_by=_successor(txn, entry) if state.status == "superseded" else None,
        reviews=[
            Verdict(review.action, by.author, format_time(by.header.time))
            for by, review in state.steps[-_REVIEWS_SHOWN:]
            if review.other is None
        ],
    )
