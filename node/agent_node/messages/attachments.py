"""Hands memories over with a message. Each copy is a record of its own, which goes when its original is forgotten."""

from collections.abc import Sequence

from agent_node.errors import Refused
from agent_node.log import scopes
from agent_node.log.packing import pack
from agent_node.memory import catalog, message_rules
from agent_node.memory.entries import Content, Entry
from agent_node.memory.lifecycle.statuses import state_of
from agent_node.messages import threads
from agent_node.replica import proving
from agent_node.replica.writing import Writer
from agent_node.store.transaction import Txn

_USERS = scopes.scope_digests("/users")


def _why_not(txn: Txn, entry: Entry) -> str | None:
    if entry.is_turn:
        return (
            "is a turn of a conversation, and those never leave this wallet. Attach what was learned from it"
        )
    if entry.is_interaction:
        return "is a message or a copy that came with one. Attach a memory"
    if entry.record.author != txn.owner:
        return f"was written by {entry.record.author}, who alone decides who reads it. Attach one of your own"
    if (status := state_of(txn, entry).status) != "active":
        return f"is {status}. Attach one that is in use"
    return None


def chosen(txn: Txn, ids: Sequence[str]) -> list[Entry]:
    message_rules.check_count(len(set(ids)))
    found = {each.record.id: each for each in (catalog.require(txn, id) for id in ids)}
    for id, entry in found.items():
        if why := _why_not(txn, entry):
            raise Refused(f"Nothing was sent: {id.hex()[:12]} {why}.", code="not_attachable")
        message_rules.check_size(id, entry.record.header.length)
    return list(found.values())


def _tie(message: Entry, original: Entry) -> str | None:
    """An end user's memory stays theirs, so that either wallet takes the copy when it forgets that user."""
    user = original.scope[: len(_USERS) + 1]
    leaves_user = scopes.covers(_USERS, user) and not scopes.covers(user, message.place)
    return original.content.scope if leaves_user else message.content.about


def append(txn: Txn, writer: Writer, message: Entry, original: Entry) -> Entry:
    copy = Content(
        scope=message.content.scope,
        text=original.words,
        about=_tie(message, original),
        run=message.content.run,
        derived_from=(message.record.id, original.record.id),
        thread=message.thread,
        attached_to=message.record.id,
        proof=pack(proving.prove(txn, original.record)),
    )
    return threads.append(txn, writer, copy, expiry=original.record.header.expiry)
