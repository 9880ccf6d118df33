"""Settles a conflict in one commit, by keeping one side."""

from collections.abc import Sequence

from msgspec import Struct

from agent_node.errors import InvalidInput, Refused, changed
from agent_node.memory import catalog
from agent_node.memory.lifecycle import statuses
from agent_node.memory.lifecycle.reviews import Review
from agent_node.memory.write import remembering, reviewing
from agent_node.replica.writing import Writer
from agent_node.store.transaction import Txn


class Settled(Struct):
    """`for_team` says that a teammate's side was replaced on every node of the team."""

    kept: str
    dropped: list[str]
    for_team: bool = False


def settle(txn: Txn, writer: Writer, id: str, sides: Sequence[str]) -> Settled:
    kept = catalog.require(txn, id)
    seen = {catalog.require(txn, each).record.id for each in sides}
    conflicts = {each.record.id: each for each in statuses.state_of(txn, kept).conflicts}
    dropped = [each for id, each in conflicts.items() if not seen or id in seen]
    if not dropped:
        raise Refused(
            "This memory is not in that conflict any more, so nothing was done. Look at it again.",
            code="changed",
        )
    for each in dropped:
        reviewing.pass_verdict(txn, writer, each, Review(each.record.id, "contradict"))
    # A verdict on a peer's memory stays in the wallet, but teammates honour a supersede.
    team = statuses.circle(txn, kept)
    theirs = [each for each in dropped if txn.owner in team and each.record.author in team - {txn.owner}]
    remembering.supersede(txn, writer, kept, theirs)
    return Settled(kept.record.id.hex(), [each.record.id.hex() for each in dropped], bool(theirs))


def reopen(txn: Txn, writer: Writer, id: str, dropped: Sequence[str]) -> Settled:
    if not dropped:
        raise InvalidInput("To undo, give each side that was dropped with --over.")
    kept = catalog.require(txn, id)
    if statuses.is_superseded(txn, kept):
        raise changed("The side that you kept")
    sides = [reviewing.Seen("superseded").require(txn, each) for each in dropped]
    reviewing.restore(txn, writer, sides, kept)
    for each in sides:
        reviewing.undo(txn, writer, each)
    return Settled(kept.record.id.hex(), [])
