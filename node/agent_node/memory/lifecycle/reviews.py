"""Reviews: signed verdicts on a memory, which change its status and confidence and leave its id alone."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, get_args

from agent_node.access.bodies import Body
from agent_node.log import scopes
from agent_node.log.hashing import Hash
from agent_node.log.records import Kind
from agent_node.memory.entries import Entry, Name
from agent_node.replica.writing import Writer
from agent_node.store.feed import Record
from agent_node.store.indexes import FeedIndex
from agent_node.store.transaction import Txn

Action = Literal["approve", "confirm", "contradict", "quarantine"]
VERDICTS = get_args(Action)
CONFLICT = "conflict"  # Not a verdict: it ties two memories that can't both hold.
# Nor are these: a user has asked to have it forgotten, and the owner has put it back.
ASKED, DECLINED = "erasure asked", "erasure declined"

FIRST_CONFIDENCE = 0.3

_OF, _CONFLICTS = b"R", b"C"


class Review(Body, frozen=True):
    id: Hash
    action: Name
    anchor: str | None = None  # The anchor as it was when the memory was found to hold still.
    other: Hash | None = None
    request: Hash | None = None  # With `ASKED`: the record that stands for the user's request.


class Step(NamedTuple):
    record: Record
    review: Review


def confirmed(confidence: float) -> float:
    """Halves the doubt: 0.3, 0.65, 0.825."""
    return round((1 + confidence) / 2, 4)


def confidence_after(confidence: float, steps: Iterable[Step]) -> float:
    for _, review in steps:
        if review.action == "confirm":
            confidence = confirmed(confidence)
        elif review.action == "contradict":
            confidence = round(confidence / 2, 4)
    return confidence


def last_verdict(steps: Iterable[Step], author: str) -> str | None:
    """Each of a wallet's verdicts replaces its earlier ones."""
    own = [review.action for record, review in steps if record.author == author and review.action in VERDICTS]
    return own[-1] if own else None


def is_upheld(steps: Iterable[Step], author: str) -> bool:
    return last_verdict(steps, author) in ("approve", "confirm")


def _keys(txn: Txn, record: Record) -> list[bytes]:
    review = record.content(Review)
    if review is None:
        return []
    return [*{_OF + review.id, _OF + review.other}, _CONFLICTS] if review.other else [_OF + review.id]


INDEX = FeedIndex("reviews", _keys, {Kind.REVIEW})


def naming(txn: Txn, record_id: bytes) -> Iterator[Record]:
    return INDEX.records(txn, _OF + record_id)


def was_approved(txn: Txn, record_id: bytes) -> bool:
    """Whether the owner has ever approved or confirmed it."""
    own = (each.content(Review) for each in naming(txn, record_id) if each.author == txn.owner)
    return any(review and review.action in ("approve", "confirm") for review in own)


def steps_of(txn: Txn, entry: Entry) -> list[Step]:
    """The reviews that count, oldest first: the owner's, and the author's from within the memory's scope."""
    log = entry.record.log
    steps = [
        Step(record, review)
        for record in naming(txn, entry.record.id)
        if record.author == txn.owner or (record.author, record.log.scope) == (log.address, log.scope)
        if (review := record.content(Review))
    ]
    # A clock can step back, so within a log a review is never earlier than the one before it.
    latest: dict[bytes, int] = {}
    timed = []
    for step in sorted(steps, key=lambda step: (step.record.position, step.record.id)):
        record = step.record
        latest[record.log.id] = max(record.header.time, latest.get(record.log.id, record.header.time))
        timed.append((latest[record.log.id], step))
    return [step for _, step in sorted(timed, key=lambda each: each[0])]


def waits_under(txn: Txn, entry: Entry) -> bytes | None:
    """The id of a user's request that has taken it, until the owner puts it back."""
    for record, review in reversed(steps_of(txn, entry)):
        if record.author == txn.owner and review.action in (ASKED, DECLINED, "approve", "confirm"):
            return (review.request or review.id) if review.action == ASKED else None
    return None


def in_conflict(txn: Txn) -> set[bytes]:
    """The ids in every conflict that was ever noted. `state_of` says which still hold."""
    noted = filter(None, (record.content(Review) for record in INDEX.records(txn, _CONFLICTS)))
    return {id for review in noted for id in (review.id, review.other) if id}


def append(txn: Txn, writer: Writer, entry: Entry, review: Review) -> None:
    """Readers of the owner's memory see its reviews. What the owner thinks of a peer's stays in the wallet."""
    record = entry.record
    shared = record.author == txn.owner and not entry.is_interaction
    writer.append(txn, record.log.scope if shared else scopes.NODE, Kind.REVIEW, review, record.header.expiry)
