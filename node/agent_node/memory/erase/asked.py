"""What a user has asked to have forgotten. It is out of use at once, and is erased when the owner says so.

One of the records that a request took stands for it: the message that asked, where that is kept. A verdict on that
one settles them all.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any, ClassVar

from msgspec import field
from msgspec.structs import asdict

from agent_node.log import scopes
from agent_node.log.records import Kind
from agent_node.memory import entries, sources
from agent_node.memory.entries import Content, Entry
from agent_node.memory.erase import answers
from agent_node.memory.lifecycle import lineage, reviews, statuses
from agent_node.memory.lifecycle.reviews import ASKED, DECLINED, Review
from agent_node.memory.views import Memory, view
from agent_node.replica.writing import Writer
from agent_node.store.feed import Record
from agent_node.store.indexes import FeedIndex
from agent_node.store.transaction import Txn

_REQUESTS, _TAKEN_BY, _IN_LOG = b"a", b"t", b"s"
_SHOWN = 20


class Withdrawal(Memory, kw_only=True):
    """The record that stands for a user's request. Its id is the request's."""

    COLUMNS: ClassVar[Any] = ("id", "at", "scope", "text", "count", "detail")

    count: int = 0  # The other memories and turns that it took.
    taken: list[Memory] = field(default_factory=list)  # The first of them. The owner's own are still active.

    @property
    def detail(self) -> str:
        return " | ".join(dict.fromkeys(each.text for each in self.taken))

    def prose(self) -> str:
        lines = [f"{self.id[:12]}  asks to forget: {self.text}"]
        for each in self.taken:
            state = "yours, still in use" if each.status == "active" else "out of use"
            lines.append(f"  {each.id[:12]}  {each.type}, {state}: {' '.join(each.text.split())[:100]}")
        if self.count > len(self.taken):
            lines.append(f"  and {self.count - len(self.taken):,} more")
        lines.append(
            f"  `forget {self.id[:12]}` erases all this, and `review {self.id[:12]} approve` puts it back."
        )
        return "\n".join(lines)


def _keys(txn: Txn, record: Record) -> list[bytes]:
    review = record.content(Review) if record.author == txn.owner else None
    if review is None or review.action != ASKED:
        return []
    is_own = review.request in (None, review.id)
    return [_REQUESTS if is_own else _TAKEN_BY + (review.request or b"")[:16], _IN_LOG + record.log.scope[-1]]


INDEX = FeedIndex("erasure-asked", _keys, {Kind.REVIEW}, version=2)


def _own_reviews(txn: Txn, entry: Entry) -> list[tuple[Record, Review]]:
    return [each for each in reviews.steps_of(txn, entry) if each.record.author == txn.owner]


def was_asked_about(txn: Txn, entry: Entry) -> bool:
    return any(review.action == ASKED for _, review in _own_reviews(txn, entry))


def was_carried_out(txn: Txn, request: Entry) -> bool:
    """Then a conversation that is read again must undo no verdict."""
    named = (
        review.request or review.id for _, review in _own_reviews(txn, request) if review.action == ASKED
    )
    return request.record.id in named


def ask(txn: Txn, writer: Writer, entry: Entry, request: bytes, remainder: Content | None) -> None:
    """A later request takes it over from an earlier one. What the owner wrote stays in use."""
    record = entry.record
    if reviews.waits_under(txn, entry) == request:
        return
    if remainder and statuses.own_status(txn, entry) == "active":
        writer.append(txn, record.log.scope, Kind(record.header.kind), remainder, record.header.expiry)
    reviews.append(txn, writer, entry, Review(record.id, ASKED, request=request))
    if sources.voice(entry.content.source) != "owner":
        reviews.append(txn, writer, entry, Review(record.id, "quarantine"))


def later_echoes(txn: Txn, scope: scopes.Digests, session: str) -> list[tuple[Entry, bytes]]:
    """The answers in use that repeat a message which a request has taken from their session, each with that request."""
    if not INDEX.has(txn, _IN_LOG + scopes.turns_of(scope)[-1]):
        return []
    turns, taken = answers.in_session(txn, scope, session), dict[bytes, set[bytes]]()
    for turn in turns:
        if turn.content.source == "user" and (request := reviews.waits_under(txn, turn)):
            taken.setdefault(request, set()).add(turn.record.id)
    found = {
        each.record.id: (each, request)
        for request in taken
        for each in answers.echoes_of(turns, taken[request])
    }
    return [(each, request) for each, request in found.values() if not was_asked_about(txn, each)]


def _named(txn: Txn, key: bytes) -> Iterator[Entry]:
    asked = filter(None, (record.content(Review) for record in INDEX.records(txn, key)))
    return filter(None, (entries.find(txn, id) for id in dict.fromkeys(review.id for review in asked)))


def is_request(txn: Txn, entry: Entry) -> bool:
    """One that the owner has not settled."""
    return reviews.waits_under(txn, entry) == entry.record.id


def taken_by(txn: Txn, request: Entry) -> list[Entry]:
    """Apart from the record that stands for it, and from any that the owner has put back singly."""
    id = request.record.id
    if not is_request(txn, request):
        return []
    return [each for each in _named(txn, _TAKEN_BY + id[:16]) if reviews.waits_under(txn, each) == id]


def withdrawal(txn: Txn, request: Entry) -> Withdrawal:
    taken = sorted(
        taken_by(txn, request), key=lambda each: (each.is_turn, each.content.source != "user", each.at)
    )
    return Withdrawal(
        **asdict(view(txn, request)), count=len(taken), taken=[view(txn, it) for it in taken[:_SHOWN]]
    )


def waiting(txn: Txn, limit: int) -> list[Withdrawal]:
    found = (each for each in _named(txn, _REQUESTS) if is_request(txn, each))
    return [withdrawal(txn, each) for each in islice(found, limit)]


def waiting_among(txn: Txn, ids: list[bytes]) -> list[Withdrawal]:
    found = (entries.find(txn, id) for id in ids)
    return [withdrawal(txn, each) for each in found if each and is_request(txn, each)]


def put_back(txn: Txn, writer: Writer, taken: list[Entry]) -> None:
    """Each stands as it did before, so a proposal is not approved by this, and its remainder goes."""
    for entry in sorted(taken, key=lambda each: -each.record.seq):  # A remainder before what it is left of.
        if entries.load(txn, entry.record.seq) is None:
            continue
        own = _own_reviews(txn, entry)
        holds = [
            record
            for (record, review), (_, before) in zip(own[1:], own, strict=False)
            if review.action == "quarantine" and before.action == ASKED
        ]
        rests = [each.record for each in lineage.remainders(txn, entry) if not reviews.waits_under(txn, each)]
        writer.forget(txn, [*holds, *rests])
        reviews.append(txn, writer, entry, Review(entry.record.id, DECLINED))
