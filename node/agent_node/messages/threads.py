"""Writes a message into its thread, and finds the messages that a caller may see."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from agent_node import limits, times
from agent_node.calls import Caller
from agent_node.errors import NotFound, Refused
from agent_node.log import scopes
from agent_node.log.records import Kind
from agent_node.memory import catalog, entries
from agent_node.memory.entries import Content, Entry
from agent_node.memory.lifecycle import traces
from agent_node.memory.query.selection import Selection, select
from agent_node.replica.writing import Writer
from agent_node.store.transaction import Txn
from agent_node.values import as_list
from agent_node_identity import parse_address


class Reach(NamedTuple):
    """The messages that are tied to some scopes and were exchanged with some wallets. None means any wallet."""

    places: Selection
    wallets: frozenset[str] | None

    def holds(self, txn: Txn, message: Entry) -> bool:
        is_with = self.wallets is None or catalog.counterpart(txn.owner, message) in self.wallets
        return is_with and self.places.reaches(message.place)


def wallets_for(caller: Caller, address: str | list[str] | None) -> frozenset[str] | None:
    """Those that were asked for, or else all that the caller may talk to."""
    asked = frozenset(map(parse_address, as_list(address)))
    if caller.scope is not None and (others := asked - caller.talks_to):
        raise Refused(
            f"This token may not talk to {min(others)}. `agent-node token --talk-to` makes one that may.",
            code="token_limited",
        )
    return asked or caller.wallets


def reach_of(
    caller: Caller,
    address: str | list[str] | None = None,
    scope: str | list[str] | None = None,
    exclude: str | list[str] | None = None,
) -> Reach:
    return Reach(select(scope or caller.scope, exclude=exclude), wallets_for(caller, address))


def require(txn: Txn, id: str, reach: Reach) -> Entry:
    entry = entries.live(txn, catalog.find_record(txn, id))
    if entry is None or not entry.is_interaction or entry.content.attached_to or not reach.holds(txn, entry):
        raise NotFound(
            f"No message within reach has the id {id}: it was not sent to this wallet or by it, or is "
            "forgotten. `inbox` shows the ids.",
            code="unknown_message",
        )
    return entry


def prefix_of(txn: Txn, message: Entry) -> bytes:
    """Where the catalog has its thread."""
    return catalog.in_thread(catalog.counterpart(txn.owner, message), message.thread)


def append(txn: Txn, writer: Writer, content: Content, parent: Entry | None = None, expiry: int = 0) -> Entry:
    """A reply takes its thread's scope, and is dated after its parent even if that wallet's clock runs ahead."""
    if parent is not None:
        ahead = txn.now <= parent.at < txn.now + limits.CLOCK_SKEW_SECONDS * times.SECOND
        content = replace(
            content,
            reply_to=parent.record.id,
            thread=parent.thread,
            about=parent.content.about,
            run=content.run or parent.content.run,
            at=parent.at + 1 if ahead else None,
        )
    record = writer.append(txn, scopes.scope_digests(content.scope), Kind.INTERACTION, content, expiry)
    return entries.written(record, content)


def tie_to_runs(
    txn: Txn, writer: Writer, message: Entry, more: Sequence[Entry] = (), task: str | None = None
) -> None:
    """A reply and its parent each belong to the other's run too, so that either run's proof holds both."""
    parent = entries.find(txn, message.content.reply_to) if message.content.reply_to else None
    tied = [*filter(None, [parent]), message, *more]
    if parent and parent.content.reply_to is None:
        tied += attachments_of(txn, parent)
    for run in dict.fromkeys(filter(None, [*(each.content.run for each in tied), task])):
        traces.tie(txn, writer, run, [each.record.id for each in tied])


def attachments_of(txn: Txn, message: Entry) -> list[Entry]:
    if not message.content.attachments:
        return []
    record = message.record
    found = (each for each in catalog.derived_from(txn, record.id) if each.content.attached_to == record.id)
    own = [each for each in found if each.is_interaction and each.record.log == record.log]
    return sorted(own, key=lambda each: each.record.position)[: limits.ATTACHMENTS]
