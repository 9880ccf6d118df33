"""Sends a message with its attachments to one wallet, asks for its receipt, and may wait for its reply."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from agent_node.calls import Caller, about
from agent_node.errors import InvalidInput, Refused
from agent_node.log import scopes
from agent_node.memory import catalog, sources
from agent_node.memory.entries import Content, Entry
from agent_node.memory.erase import scoped_messages
from agent_node.memory.write.policy import refuse_secrets
from agent_node.messages import attachments, inbox, receipts, threads
from agent_node.messages.delivery import Courier
from agent_node.messages.threads import Reach
from agent_node.messages.views import Interaction, Messages, traced, view
from agent_node.peers import links
from agent_node.peers.links import SyncError
from agent_node.replica import sharing
from agent_node.store.transaction import Txn
from agent_node.values import check_name
from agent_node_identity import IdentityError, parse_address

_LATEST = 64  # Of a thread, among which a reply is looked for.


class Sent(Struct):
    """`notice` says why it has not arrived, or why there is no `reply`."""

    id: str
    receipted: bool
    errors: list[SyncError]
    notice: str | None = None
    reply: Interaction | None = None

    def prose(self) -> str:
        lines = [f"id         {self.id}", f"receipted  {'yes' if self.receipted else 'no'}"]
        lines += [f"error      {each.message}" for each in self.errors]
        lines += [f"notice     {self.notice}"] if self.notice else []
        return "\n".join([*lines, *(["", self.reply.prose()] if self.reply else [])])


class Draft(NamedTuple):
    address: str | None
    text: str | None
    reply_to: str | None
    attach: Sequence[str]
    scope: str | None
    run: str | None
    source: str | None
    url: str | None
    via: str | None


def _is_address(text: str) -> bool:
    try:
        return bool(parse_address(text))
    except IdentityError:
        return False


def _addressed(draft: Draft, owner: str) -> tuple[str | None, str]:
    """A reply needs no address, so its only argument is its text."""
    address, text = draft.address, draft.text
    if draft.reply_to and text is None and address and not _is_address(address):
        address, text = None, address
    if address is None and not draft.reply_to:
        raise InvalidInput(
            "Give the `address` to send to, or the message to answer as `reply_to`.", argument="address"
        )
    if text is None or not text.strip():
        raise InvalidInput("There is no text to send. Give some.", argument="text")
    with about("address"):
        if (wallet := None if address is None else parse_address(address)) == owner:
            raise InvalidInput(
                "That is this agent's own address, whose nodes share everything. Give a peer's."
            )
    return wallet, text


def tie_of(scope: str | None) -> str | None:
    with about("scope"):
        tie = None if scope is None else scoped_messages.parse_scope(scope)
    return None if tie == "/" else tie


def _parent(txn: Txn, id: str, caller: Caller, to: str | None, tie: str | None) -> Entry:
    parent = threads.require(txn, id, threads.reach_of(caller))
    if parent.content.unsigned is not None:
        raise Refused(
            "That message is of an agent with no wallet. Answer it over A2A.", code="unknown_parent"
        )
    if to not in (None, other := catalog.counterpart(txn.owner, parent)):
        raise Refused(
            f"{to} never got that message, which was exchanged with {other}. Leave out the address or --reply-to.",
            code="unknown_parent",
        )
    if not scopes.covers(scopes.scope_digests(tie or "/"), parent.place):
        raise InvalidInput(
            f"A reply keeps its thread's scope, {parent.content.about or '/'!r:.80}. Leave `scope` out.",
            argument="scope",
        )
    return parent


def _write(courier: Courier, caller: Caller, draft: Draft) -> Entry:
    agent = courier.agent
    (address, text), tie = _addressed(draft, agent.address), tie_of(draft.scope)
    url, hub = (None if each is None else links.parse_url(each) for each in (draft.url, draft.via))
    threads.wallets_for(caller, address)
    check_name(draft.run, "run")
    check_name(source := sources.capped(draft.source, caller.source), "source")
    if sources.voice(source) != "owner":
        handed = agent.read(lambda txn: attachments.chosen(txn, draft.attach))
        for each in (Content("/", text), *(each.content for each in handed)):
            refuse_secrets(each)

    def write(txn: Txn) -> Entry:
        writer, originals = agent.writer, attachments.chosen(txn, draft.attach)
        parent = _parent(txn, draft.reply_to, caller, address, tie) if draft.reply_to else None
        to = catalog.counterpart(txn.owner, parent) if parent else address or ""
        if url:
            sharing.set_urls(txn, writer, to, [url])
        if hub:
            sharing.use_hub(txn, writer, hub, to)
        if parent:
            inbox.close_up_to(txn, writer, parent)
        content = Content(
            scopes.with_scope(to), text, source=source, run=draft.run, about=tie, attachments=len(originals)
        )
        message = threads.append(txn, writer, content, parent)
        copies = [attachments.append(txn, writer, message, each) for each in originals]
        threads.tie_to_runs(txn, writer, message, copies)
        return message

    return agent.write(write)


def _reply_to(txn: Txn, message: Entry) -> Entry | None:
    latest = islice(catalog.under(txn, threads.prefix_of(txn, message), backwards=True), _LATEST)
    theirs = (each for each in latest if each.record.author != txn.owner and each.place == message.place)
    return min(
        (each for each in theirs if each.record.seq > message.record.seq), key=catalog.order, default=None
    )


def _await_reply(courier: Courier, message: Entry, to: str, seconds: float) -> Interaction | None:
    """A reply that is handed to its caller does not wait in the inbox too."""
    agent = courier.agent
    if (reply := courier.wait(lambda: agent.read(lambda txn: _reply_to(txn, message)), seconds)) is None:
        return None
    courier.on_arrival(agent)
    agent.write(lambda txn: inbox.close(txn, agent.writer, [reply]))
    courier.fetch([to])  # For its receipt.
    return agent.read(lambda txn: view(txn, reply))


def send(courier: Courier, caller: Caller, draft: Draft, wait: float | None) -> Sent:
    agent, message = courier.agent, _write(courier, caller, draft)
    to = catalog.counterpart(agent.address, message)
    errors, notice = courier.deliver(to, is_reply=bool(draft.reply_to))
    reply = _await_reply(courier, message, to, wait) if wait else None
    if reply:
        traced(agent, draft.run, Messages([reply]))
    receipted = agent.read(lambda txn: receipts.receipt_for(txn, message.record)) is not None
    if receipted:
        notice = f"No reply came in {wait:g} s. `inbox` will show it." if wait and not reply else None
    elif not errors and not notice:
        notice = "It goes through a hub or relay, so its receipt comes on a sync after that wallet's."
    return Sent(message.record.id.hex(), receipted, errors, notice, reply)


def read_inbox(
    courier: Courier, reach: Reach, limit: int, cursor: str | None, wait: float | None
) -> Messages:
    def look() -> Messages:
        return inbox.page(courier.agent, reach, limit, cursor)

    if wait is None:
        return look()
    errors = courier.fetch(reach.wallets)
    if not (found := look()) and (found := courier.wait(look, wait) or found):
        courier.on_arrival(courier.agent)
        courier.fetch({each.author for each in found})  # For their receipts.
    if errors and not found:
        found.notice = f"{errors[0].address} was not reached. {errors[0].message}"
    return found
