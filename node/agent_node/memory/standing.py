"""A memory's status and conflicts, worked out from the records and the owner's choices whenever it is read."""

from typing import Literal, NamedTuple

from agent_node.memory import catalog
from agent_node.memory.entries import Entry
from agent_node.store.local import tag
from agent_node.store.transaction import Txn
from agent_node.trust import choices, controls

Status = Literal["active", "proposed", "stale", "quarantined", "superseded"]


class Standing(NamedTuple):
    status: Status
    confidence: float
    conflicts: list[Entry]


def circle(txn: Txn, entry: Entry) -> frozenset[str]:
    """The wallets whose versions can replace this one: its author, or all of the owner's team."""
    team = choices.team(txn, entry.record.log.scope)
    return team if entry.record.author in team else frozenset({entry.record.author})


def is_superseded(txn: Txn, entry: Entry) -> bool:
    wallets = controls.superseders(txn, entry.record)
    return bool(wallets) and any(tag(wallet) in wallets for wallet in circle(txn, entry))


def own_status(txn: Txn, entry: Entry) -> Status:
    """The status that a memory has apart from concurrent versions of its key."""
    if is_superseded(txn, entry):
        return "superseded"
    if entry.content.proposed or choices.holds_for_review(txn, entry.record.author):
        return "proposed"
    return "active"


def precedence(entry: Entry) -> tuple[int, bytes]:
    return entry.at, entry.record.id


def contenders(txn: Txn, scope: str, key: str) -> list[Entry]:
    """The versions of a key that nothing has superseded or holds back, the winner of each circle first."""
    versions = [each for each in catalog.open_versions(txn, scope, key) if own_status(txn, each) == "active"]
    return sorted(versions, key=precedence, reverse=True)


def current(txn: Txn, scope: str, key: str) -> Entry | None:
    """The owner's or its team's version, and failing that the latest of any peer."""
    versions = contenders(txn, scope, key)
    return next((each for each in versions if txn.owner in circle(txn, each)), next(iter(versions), None))


def standing(txn: Txn, entry: Entry) -> Standing:
    content, status = entry.content, own_status(txn, entry)
    if status != "active" or content.key is None:
        return Standing(status, content.confidence, [])
    rivals = [
        each for each in contenders(txn, content.scope, content.key) if each.record.id != entry.record.id
    ]
    wallets = circle(txn, entry)
    if any(each.record.author in wallets and precedence(each) > precedence(entry) for each in rivals):
        status = "superseded"
    differing = [each for each in rivals if (each.content.text, each.value) != (content.text, entry.value)]
    return Standing(status, content.confidence, differing)
