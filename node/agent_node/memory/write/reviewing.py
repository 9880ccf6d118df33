"""Carries out the owner's verdict on a memory, or takes it back."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from agent_node.access import controls
from agent_node.access.bodies import Restore
from agent_node.agent import Agent
from agent_node.errors import Refused
from agent_node.log.records import Kind
from agent_node.memory import catalog
from agent_node.memory.entries import Entry
from agent_node.memory.erase import asked, cascade
from agent_node.memory.lifecycle import reviews, staleness, statuses
from agent_node.memory.lifecycle.anchors import current_commit, read_anchor
from agent_node.memory.lifecycle.reviews import VERDICTS, Action, Review
from agent_node.memory.views import Memory, view
from agent_node.memory.write import remembering
from agent_node.replica.writing import Writer
from agent_node.store import feed
from agent_node.store.feed import Record
from agent_node.store.transaction import Txn


class Seen(NamedTuple):
    """How a memory stood when the owner looked at it. What is None is not compared."""

    status: str | None = None
    reviews: int | None = None

    def require(self, txn: Txn, id: str) -> Entry:
        entry = catalog.require(txn, id)
        now = view(txn, entry)
        if self.status not in (None, now.status) or self.reviews not in (None, len(now.reviews)):
            raise Refused(
                f"This memory has changed since you saw it, and is now {now.status}. Nothing was done. "
                "Look at it again.",
                code="changed",
            )
        return entry


def review(agent: Agent, id: str, action: Action, seen: Seen) -> Memory:
    upholds = action in ("approve", "confirm")
    anchor = _anchor_now(agent, agent.read(lambda txn: catalog.require(txn, id))) if upholds else None

    def write(txn: Txn) -> Memory:
        entry = seen.require(txn, id)
        if upholds and asked.is_request(txn, entry):
            asked.put_back(txn, agent.writer, [*asked.taken_by(txn, entry), entry])
            return view(txn, entry)
        if upholds and statuses.is_superseded(txn, entry):
            raise Refused(
                "This memory has been replaced by a later one. Review that one, or remember this again.",
                code="superseded",
            )
        pass_verdict(txn, agent.writer, entry, Review(entry.record.id, action, anchor))
        if upholds and txn.owner in statuses.circle(txn, entry):
            # A proposal supersedes nothing until it is approved. Other proposals go on waiting.
            versions = remembering.versions_to_supersede(txn, entry.content)
            others = [each for each in versions if each.record.id != entry.record.id]
            remembering.supersede(
                txn, agent.writer, entry, [e for e in others if statuses.own_status(txn, e) != "proposed"]
            )
        return view(txn, entry)

    return agent.write(write)


def pass_verdict(txn: Txn, writer: Writer, entry: Entry, verdict: Review) -> None:
    reviews.append(txn, writer, entry, verdict)
    if verdict.action == "contradict" and entry.record.author == txn.owner:
        staleness.withdraw_sightings(txn, writer, entry.content)


def undo(txn: Txn, writer: Writer, entry: Entry) -> Entry:
    """Erases the owner's last verdict, which every release of a peer understands."""
    steps = reviews.steps_of(txn, entry)
    own = [each for each in steps if each.record.author == txn.owner and each.review.action in VERDICTS]
    if not own:
        raise Refused("This memory has no verdict of yours to undo.", code="changed")
    if statuses.is_superseded(txn, entry):
        raise Refused(
            "This memory has been replaced for good. To have it back, write it again.", code="superseded"
        )
    content, (record, verdict) = entry.content, own[-1]
    is_first_approval = [each for each in own if each.review.action in ("approve", "confirm")] == own[-1:]
    was_held = content.proposed or entry.record.author != txn.owner
    displaced = _displaced_by(txn, entry) if is_first_approval and was_held else []
    had_erased = feed.ERASURE_PENDING.get(txn)
    writer.forget(txn, [record])
    if not had_erased:  # A verdict holds no words that a compaction would have to remove.
        feed.ERASURE_PENDING.delete(txn)
    if verdict.action == "contradict" and entry.record.author == txn.owner:
        staleness.note_sightings(txn, writer, staleness.tools_named(content.anchor, content.source))
    if displaced and statuses.own_status(txn, entry) != "active":
        restore(txn, writer, displaced, entry)
        latest = max(filter(partial(_was_in_use, txn), displaced), key=statuses.precedence, default=None)
        if latest and latest.record.author == txn.owner:
            cascade.reinstate(txn, writer, [latest])
    return entry


def restore(txn: Txn, writer: Writer, versions: Sequence[Entry], successor: Entry) -> None:
    """Brings back, for the whole team, those of teammates that the owner replaced with this successor."""
    for version in (each.record for each in versions if each.record.author != txn.owner):
        for supersede in _replacing(txn, version, successor):
            writer.append(txn, version.log.scope, Kind.RESTORE, Restore(supersede.id, [version.id]))


def _replacing(txn: Txn, version: Record, successor: Entry) -> list[Record]:
    found = controls.supersedes_of(txn, version)
    return [record for record, body in found if (record.author, body.by) == (txn.owner, successor.record.id)]


def _displaced_by(txn: Txn, entry: Entry) -> list[Entry]:
    """The versions of its key that the owner replaced by approving this one."""
    content = entry.content
    versions = [] if content.key is None else catalog.under(txn, catalog.of_key(content.scope, content.key))
    return [each for each in list(versions) if _replacing(txn, each.record, entry)]


def _was_in_use(txn: Txn, version: Entry) -> bool:
    verdict = reviews.last_verdict(reviews.steps_of(txn, version), txn.owner)
    return verdict in ("approve", "confirm") or not (verdict or version.content.proposed)


def _anchor_now(agent: Agent, entry: Entry) -> str | None:
    """Upholding a stale memory ties it to the present commit or version."""
    if (anchor := read_anchor(entry.content.anchor or "")) is None:
        return None
    if anchor.kind == "tool":
        version: str | None = agent.read(lambda txn: staleness.newest_version(txn, anchor))
    else:
        version = current_commit(anchor.name) if entry.record.author == agent.address else None
    return str(anchor._replace(version=version)) if version else None
