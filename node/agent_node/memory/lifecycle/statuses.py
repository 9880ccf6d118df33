"""A memory's status and conflicts, worked out from the records and the owner's choices whenever it is read."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from agent_node.access import choices, controls
from agent_node.memory import catalog, entries
from agent_node.memory.entries import Entry
from agent_node.memory.lifecycle import reviews, staleness
from agent_node.memory.lifecycle.reviews import Step
from agent_node.store import feed
from agent_node.store.local import tag
from agent_node.store.transaction import Txn

Status = Literal["active", "proposed", "stale", "quarantined", "superseded"]


class State(NamedTuple):
    status: Status
    confidence: float
    conflicts: list[Entry]
    steps: Sequence[Step] = ()


def circle(txn: Txn, entry: Entry) -> frozenset[str]:
    """The wallets whose versions can replace this one: its author, or all of the owner's team."""
    team = choices.team(txn, entry.record.log.scope)
    return team if entry.record.author in team else frozenset({entry.record.author})


def is_superseded(txn: Txn, entry: Entry) -> bool:
    """What the owner approved of a peer under review gives way only to a version that is in use too."""
    record = entry.record
    wallets = controls.superseders(txn, record)
    if not wallets or not any(tag(wallet) in wallets for wallet in circle(txn, entry)):
        return False
    is_reviewed = record.author != txn.owner and choices.holds_for_review(txn, record.author)
    return not (is_reviewed and reviews.was_approved(txn, record.id)) or _has_accepted_successor(txn, entry)


def _has_accepted_successor(txn: Txn, entry: Entry) -> bool:
    wallets, pending, seen = circle(txn, entry), [entry.record.id], {entry.record.id}
    while pending:
        for author, id in controls.successors(txn, pending.pop(), entry.record.log.scope):
            if author in wallets and id not in seen:
                if not choices.holds_for_review(txn, author) or reviews.was_approved(txn, id):
                    return True
                seen.add(id)
                pending.append(id)
    return False


def own_status(txn: Txn, entry: Entry) -> Status:
    """The status that a memory has apart from concurrent versions of its key."""
    return _reviewed(txn, entry)[0]


def _reviewed(txn: Txn, entry: Entry) -> tuple[Status, list[Step]]:
    def find() -> tuple[Status, list[Step]]:
        steps = reviews.steps_of(txn, entry)
        return _status(txn, entry, steps, is_superseded(txn, entry)), steps

    return txn.remember(("status", entry.record.seq, feed.position(txn)), find)


def _status(txn: Txn, entry: Entry, steps: Sequence[Step], superseded: bool) -> Status:
    """An author's approval can't lift what the owner of this store has put on a memory."""
    author = entry.record.author
    verdicts = (
        [reviews.last_verdict(steps, wallet) for wallet in (txn.owner, author)] if steps else [None, None]
    )
    mine, verdict = verdicts[0], verdicts[0] or verdicts[1]
    if mine == "quarantine":
        return "quarantined"
    if "contradict" in verdicts or superseded:
        return "superseded"
    if verdict == "quarantine":
        return "quarantined"
    if (entry.content.proposed and not verdict) or (
        not mine and author != txn.owner and choices.holds_for_review(txn, author)
    ):
        return "proposed"
    if entry.content.anchor and staleness.is_stale(txn, anchor_of(entry, steps) or "", author):
        return "stale"
    return "active"


def anchor_of(entry: Entry, steps: Sequence[Step]) -> str | None:
    return next((review.anchor for _, review in reversed(steps) if review.anchor), entry.content.anchor)


def precedence(entry: Entry) -> tuple[int, bytes]:
    return entry.at, entry.record.id


def contenders(txn: Txn, scope: str, key: str) -> list[Entry]:
    """The versions of a key that nothing has superseded or holds back, the winner of each circle first."""
    asked = scope, key, feed.position(txn)
    last: dict[object, list[Entry]] = txn.remember(contenders, dict)
    if asked not in last:
        last.clear()  # It holds bodies, so only one is kept.
        versions = [
            each for each in catalog.open_versions(txn, scope, key) if own_status(txn, each) == "active"
        ]
        last[asked] = sorted(versions, key=precedence, reverse=True)
    return last[asked]


def current(txn: Txn, scope: str, key: str) -> Entry | None:
    """The owner's or its team's version, and failing that the latest of any peer."""
    versions = contenders(txn, scope, key)
    return next((each for each in versions if txn.owner in circle(txn, each)), next(iter(versions), None))


def state_of(txn: Txn, entry: Entry, is_new: bool = False) -> State:
    """`is_new`: just written, so no review names it, and only a version of its key can supersede it."""
    content = entry.content
    if is_new:
        steps: list[Step] = []
        status = _status(txn, entry, steps, content.key is not None and is_superseded(txn, entry))
    else:
        status, steps = _reviewed(txn, entry)
    confidence = reviews.confidence_after(content.confidence, steps)
    if status != "active":
        return State(status, confidence, [], steps)
    conflicts = _opposed(txn, entry, steps) if steps else []
    if content.key is not None:
        rivals = [
            each for each in contenders(txn, content.scope, content.key) if each.record.id != entry.record.id
        ]
        wallets = circle(txn, entry)
        if any(each.record.author in wallets and precedence(each) > precedence(entry) for each in rivals):
            status = "superseded"
        conflicts += [
            each for each in rivals if (each.content.text, each.value) != (content.text, entry.value)
        ]
    return State(status, confidence, conflicts, steps)


def _opposed(txn: Txn, entry: Entry, steps: Sequence[Step]) -> list[Entry]:
    """A conflict that `learn` or `consolidate` noted lasts while both memories are active."""
    ids = {
        id
        for _, review in steps
        if review.action == reviews.CONFLICT
        for id in (review.id, review.other)
        if id
    }
    found = (entries.find(txn, id) for id in sorted(ids - {entry.record.id}))
    return [
        each
        for each in found
        if each and each.record.author == entry.record.author and own_status(txn, each) == "active"
    ]
