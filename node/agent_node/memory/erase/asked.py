"""What a user has asked to have forgotten. It is out of use at once, and is erased when the owner says so."""

from itertools import islice

from agent_node.log.records import Kind
from agent_node.memory import entries, sources
from agent_node.memory.entries import Entry
from agent_node.memory.lifecycle import reviews
from agent_node.memory.lifecycle.reviews import Review
from agent_node.memory.views import Memory, view
from agent_node.replica.writing import Writer
from agent_node.store.feed import Record
from agent_node.store.indexes import FeedIndex
from agent_node.store.transaction import Txn

_ACTION = "erasure asked"
_ALL = b"a"


def _keys(txn: Txn, record: Record) -> list[bytes]:
    review = record.content(Review) if record.author == txn.owner else None
    return [_ALL] if review and review.action == _ACTION else []


INDEX = FeedIndex("erasure-asked", _keys, {Kind.REVIEW})


def _actions(txn: Txn, entry: Entry) -> list[str]:
    return [review.action for record, review in reviews.steps_of(txn, entry) if record.author == txn.owner]


def ask(txn: Txn, writer: Writer, entry: Entry) -> None:
    """Only once, so that a conversation that is read again undoes no verdict. The owner's own words stay in use."""
    if _ACTION not in _actions(txn, entry):
        reviews.append(txn, writer, entry, Review(entry.record.id, _ACTION))
        if sources.voice(entry.content.source) != "owner":
            reviews.append(txn, writer, entry, Review(entry.record.id, "quarantine"))


def waiting(txn: Txn, limit: int) -> list[Memory]:
    """Those that the owner has neither forgotten nor upheld since."""
    asked = filter(None, (record.content(Review) for record in INDEX.records(txn, _ALL)))
    found = filter(None, (entries.find(txn, review.id) for review in asked))
    return [view(txn, each) for each in islice(filter(lambda each: _waits(txn, each), found), limit)]


def _waits(txn: Txn, entry: Entry) -> bool:
    return [each for each in _actions(txn, entry) if each in (_ACTION, "approve", "confirm")][-1] == _ACTION
