"""Follows the links between memories: what was derived from one, and the earlier sayings that it repeats."""

from collections.abc import Callable, Iterable, Iterator

from agent_node.memory import catalog, entries
from agent_node.memory.entries import Content, Entry
from agent_node.memory.lifecycle import reviews
from agent_node.store.transaction import Txn

MOST_LINKS = 5_000  # In one memory, which keeps its record far below the size limit.


def descendants(txn: Txn, ids: Iterable[bytes]) -> Iterator[Entry]:
    """All that was derived from these, at any remove and in any scope."""
    pending = list(ids)
    seen = set(pending)
    while pending:
        for entry in catalog.derived_from(txn, source := pending.pop()):
            if entry.record.id not in seen and not _outlives(txn, entry, source, seen):
                seen.add(entry.record.id)
                pending.append(entry.record.id)
                yield entry


def _outlives(txn: Txn, entry: Entry, source: bytes, going: set[bytes]) -> bool:
    """A lesson doesn't go with a turn that was withdrawn in part, if its words are in a remainder that stays."""
    if entry.is_turn or entry.content.lesson is None:
        return False
    stays = any(each.is_turn and each.record.id not in going for each in _remainders(txn, source))
    return stays and not reviews.waits_under(txn, entry)


def first_id(turn: Entry) -> bytes:
    """Of a remainder, the id of the turn as it was first kept, which its lessons and answers cite."""
    return turn.content.corrects or turn.record.id


def _remainders(txn: Txn, id: bytes) -> list[Entry]:
    """The oldest first. The owner's correction of a lesson keeps its key, and a remainder has none."""
    own = (each for each in catalog.made_from(txn, id) if each.record.author == txn.owner)
    found = (each for each in own if each.content.lesson and each.content.key is None)
    return sorted(found, key=lambda each: -len(each.content.text))


def remainders(txn: Txn, entry: Entry) -> list[Entry]:
    """What is left of it after users' requests to forget a part of it."""
    found = _remainders(txn, first_id(entry) if entry.is_turn else entry.record.id)
    return [each for each in found if len(each.content.text) < len(entry.content.text)]


def holding_turns(txn: Txn, lesson: Entry) -> list[Entry]:
    """The turns that it was learned from and, unless it was withdrawn itself, their remainders."""
    cited = lesson.content.derived_from if lesson.content.lesson and lesson.record.author == txn.owner else ()
    rests = [each for id in cited for each in _remainders(txn, id) if each.is_turn]
    return [*cited_turns(txn, lesson), *(rests if rests and not reviews.waits_under(txn, lesson) else ())]


def _linked(txn: Txn, entry: Entry, ids: Iterable[bytes]) -> list[Entry]:
    """A link counts only within one wallet's scope."""
    log = entry.record.log
    found = (entries.find(txn, each) for each in ids)
    return [
        each
        for each in found
        if each and (each.record.author, each.record.log.scope) == (log.address, log.scope)
    ]


def confidence_over_time(txn: Txn, entry: Entry) -> list[tuple[int, float, str]]:
    """The time, the confidence and its cause, for each saying of a memory and each verdict on it."""
    sayings = sorted([*earlier_sayings(txn, entry), entry], key=lambda each: each.at)
    points = [
        (each.at, each.content.confidence, "said again" if at else "written")
        for at, each in enumerate(sayings)
    ]
    confidence = entry.content.confidence
    for step in reviews.steps_of(txn, entry):
        confidence = reviews.confidence_after(confidence, [step])
        points.append((step.record.header.time, confidence, step.review.action))
    return points


def earlier_sayings(txn: Txn, entry: Entry) -> Iterator[Entry]:
    return _earlier(txn, entry, lambda later: later.repeats)


def earlier_versions(txn: Txn, entry: Entry) -> Iterator[Entry]:
    """Its earlier sayings, and the versions that it or they were corrected from."""
    return _earlier(txn, entry, lambda later: filter(None, (*later.repeats, later.corrects)))


def _earlier(txn: Txn, entry: Entry, links: Callable[[Content], Iterable[bytes]]) -> Iterator[Entry]:
    pending, seen = [entry], {entry.record.id}
    while pending:
        later = pending.pop()
        for each in _linked(txn, later, links(later.content)):
            if each.record.id not in seen:
                seen.add(each.record.id)
                pending.append(each)
                yield each


def cited_turns(txn: Txn, entry: Entry) -> list[Entry]:
    """The turns that a lesson was learned from."""
    cited = entry.content.derived_from if entry.content.lesson and entry.record.author == txn.owner else ()
    found = (entries.find(txn, id) for id in cited)
    return [each for each in found if each and each.is_turn]


def turns_before(txn: Txn, turn: Entry) -> Iterator[Entry]:
    """Those of its session, the latest first."""
    while before := catalog.turn_before(txn, turn):
        yield (turn := before)


def answered(txn: Txn, turn: Entry) -> list[Entry]:
    """The user's turn that a model's turn replies to."""
    return list(filter(None, (entries.find(txn, id) for id in turn.content.derived_from)))
