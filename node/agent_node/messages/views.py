"""A message as every door shows it, and the listings of messages."""

import json
from collections.abc import Iterator
from typing import Any, ClassVar

from msgspec import Struct

from agent_node.access import permissions
from agent_node.agent import Agent
from agent_node.errors import NodeError
from agent_node.log import scopes
from agent_node.memory import catalog, message_rules, speakers
from agent_node.memory.entries import Entry
from agent_node.memory.lifecycle import traces
from agent_node.memory.query import listing
from agent_node.memory.query.selection import Selection
from agent_node.memory.query.shortening import BRIEF_CHARACTERS
from agent_node.memory.views import Page
from agent_node.messages import receipts, threads
from agent_node.messages.threads import Reach
from agent_node.store.indexes import seq_of
from agent_node.store.transaction import Txn
from agent_node.times import format_time


class Attachment(Struct, kw_only=True):
    """A memory that came with a message, verified. `id` is the copy's, and the rest is of the `original`."""

    id: str
    original: str
    scope: str
    key: str | None
    type: str
    at: str
    text: str
    value: Any


class Interaction(Struct, kw_only=True):
    """With an agent that signs nothing, `signed` is false and its end, `author` or `to`, is empty."""

    COLUMNS: ClassVar = ("id", "at", "author", "to", "peer", "run", "receipted", "text")

    id: str
    author: str
    to: str
    text: str
    at: str
    run: str | None
    receipted: bool
    scope: str | None = None  # That it is tied to.
    thread: str = ""  # The id of its thread's first message.
    reply_to: str | None = None
    incoming: bool = False
    peer: str = ""  # The other agent, by name if it has one.
    signed: bool = True
    stranger: bool = False
    attachments: list[Attachment] = []
    forgotten_attachments: int = 0

    def prose(self) -> str:
        """What a peer wrote is set off by a bar, so that it can't pass for a line of the listing."""
        facts = [
            self.id[:12],
            self.at[:16].replace("T", " "),
            f"{'from' if self.incoming else 'to'} {self.peer}",
            "a stranger" if self.stranger else "",
            f"in {json.dumps(self.scope, ensure_ascii=False)}" if self.scope else "",
            f"answers {self.reply_to[:12]}" if self.reply_to else "",
            "no receipt yet" if self.signed and not self.incoming and not self.receipted else "",
        ]
        lines = ["  ".join(filter(None, facts)), *_barred(self.text)]
        for each in self.attachments:
            lines += [f"  attached and verified: {each.id[:12]}, of {each.at[:10]}", *_barred(each.text)]
        if self.forgotten_attachments:
            lines.append(f"  {self.forgotten_attachments} attachment(s) forgotten")
        return "\n".join(lines)


def _barred(text: str) -> list[str]:
    return [f"  | {line}" for line in text.splitlines()]


class Interactions(Page[Interaction]):
    interactions: list[Interaction]
    next: str | None = None


class Messages(Page[Interaction]):
    """One page, the oldest first. It iterates, indexes and counts as its `messages` do."""

    messages: list[Interaction]
    next: str | None = None
    notice: str | None = None

    def prose(self) -> str:
        rest = [self.notice, self.next and f"There are more: --cursor {self.next}"]
        return "\n\n".join([*(each.prose() for each in self.messages), *filter(None, rest)]) or "No messages."


def _attachments(txn: Txn, message: Entry) -> Iterator[Attachment]:
    for copy in threads.attachments_of(txn, message):
        try:
            original = message_rules.original_of(copy.record.author, copy.content)
        except NodeError:  # An earlier release stored it without a check.
            continue
        yield Attachment(
            id=copy.record.id.hex(),
            original=original.record.id.hex(),
            scope=original.content.scope,
            key=original.content.key,
            type=original.type,
            at=format_time(original.at),
            text=original.words,
            value=original.value,
        )


def view(txn: Txn, entry: Entry) -> Interaction:
    content, attachments = entry.content, list(_attachments(txn, entry))
    other, signed = catalog.counterpart(txn.owner, entry), content.unsigned is None
    incoming = entry.record.author != txn.owner or entry.is_hearsay
    ends = (other if signed else "", txn.owner)
    return Interaction(
        id=entry.record.id.hex(),
        author=ends[not incoming],
        to=ends[incoming],
        text=content.text,
        at=format_time(entry.at),
        run=content.run,
        receipted=receipts.receipt_for(txn, entry.record) is not None,
        scope=content.about,
        thread=entry.thread.hex(),
        reply_to=content.reply_to.hex() if content.reply_to else None,
        incoming=incoming,
        peer=speakers.of_wallet(txn, other) if signed else f"unsigned: {content.unsigned}",
        signed=signed,
        stranger=txn.remember(("stranger", other), lambda: permissions.is_stranger(txn, other)),
        attachments=attachments,
        forgotten_attachments=max(content.attachments - len(attachments), 0),
    )


def _is_latest(txn: Txn, message: Entry) -> bool:
    return (
        seq_of(next(catalog.INDEX.entries_back(txn, threads.prefix_of(txn, message)))) == message.record.seq
    )


def history(
    agent: Agent, address: str | None, period: Selection, limit: int, cursor: str | None, *, latest: bool
) -> Interactions:
    """With `latest`, only the last message of each thread."""

    def pick(txn: Txn, entry: Entry) -> Interaction | None:
        is_shown = not entry.content.attached_to and (not latest or _is_latest(txn, entry))
        return view(txn, entry) if is_shown else None

    prefix = catalog.in_scope(scopes.WITH) if address is None else catalog.with_wallet(address)
    walked = listing.walk(
        agent, [prefix], pick, since=period.since, until=period.until, cursor=cursor, step=limit + 1
    )
    return Interactions(*listing.take(walked, limit))


def thread(agent: Agent, id: str, reach: Reach, limit: int, cursor: str | None) -> Messages:
    def pick(txn: Txn, entry: Entry) -> Interaction | None:
        return view(txn, entry) if reach.holds(txn, entry) else None

    prefix = agent.read(lambda txn: threads.prefix_of(txn, threads.require(txn, id, reach)))
    latest, earlier = listing.take(listing.walk(agent, [prefix], pick, cursor=cursor, step=limit + 1), limit)
    return Messages(latest[::-1], earlier)


def traced(agent: Agent, run: str | None, page: Messages, *, brief: bool = False) -> Messages:
    """`brief` cuts each text, and the run's proof then holds only what is left."""
    shown: list[Interaction | Attachment] = [*page, *(it for each in page for it in each.attachments)]
    ends = [min(len(each.text), BRIEF_CHARACTERS) if brief else len(each.text) for each in shown]
    parts = [traces.Part(each.id, ((0, end),), "active") for each, end in zip(shown, ends, strict=True)]
    for each in (each for each, end in zip(shown, ends, strict=True) if end < len(each.text)):
        each.text = f"{each.text[:BRIEF_CHARACTERS]}..."
        if isinstance(each, Attachment):
            each.value = None
    traces.record(agent, run, (each.id for each in shown), parts)
    return page
