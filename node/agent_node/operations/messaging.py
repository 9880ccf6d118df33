"""Messages to and from other wallets, in threads and with receipts."""

from typing import Annotated

from msgspec import Meta, Struct

from agent_node import limits
from agent_node.calls import Call
from agent_node.maintenance.chores import on_arrival
from agent_node.memory.query.selection import select
from agent_node.messages import inbox as waiting
from agent_node.messages import sending, threads, views
from agent_node.messages.delivery import Courier
from agent_node.messages.sending import Draft, Sent
from agent_node.messages.views import Interactions, Messages
from agent_node.operations import arguments as arg
from agent_node.operations.arguments import doc
from agent_node.operations.declaration import operation
from agent_node.operations.sharing import Via
from agent_node.store.transaction import Txn
from agent_node.values import as_list
from agent_node_identity import parse_address

Seconds = Annotated[float, Meta(ge=0, le=limits.MESSAGE_WAIT_SECONDS)]
Wallets = Annotated[arg.Many[str], doc("Only what was exchanged with this wallet.")]
Ties = Annotated[arg.Many[str], doc("Only threads that are tied to this scope, or below it.")]


class Dismissed(Struct):
    dismissed: int


@operation(
    "admin",
    '0x5aAe...eAed "Please check the Acme figures" --scope /sales --attach 3fa9c1d2 --wait 60',
    '"They add up" --reply-to 7be04c11',
)
def send(
    call: Call,
    address: Annotated[str | None, doc("The wallet to send to. A reply needs none.")] = None,
    text: Annotated[str | None, doc("What to send.")] = None,
    *,
    reply_to: Annotated[str | None, doc("The id of the message that this answers.")] = None,
    attach: Annotated[arg.Many[str], doc("The id of a memory to hand over with it, with no grant.")] = None,
    wait: Annotated[Seconds | None, doc("Wait up to this many seconds for the reply.")] = None,
    url: Annotated[str | None, doc("Its `peer_url`, which is kept for later syncs.")] = None,
    run: Annotated[str | None, doc("The id of the run that this belongs to.")] = None,
    scope: Annotated[
        str | None,
        doc("Tie the thread to this scope, for `context` and `forget`. The recipient sees the name."),
    ] = None,
    source: Annotated[str | None, doc("Who worded it, such as `model`. Secrets are then refused.")] = None,
    via: Via = None,
) -> Sent:
    """Send signed text that only one wallet can read, and get its signed receipt.

    It is delivered now if the peer can be reached, and otherwise on a later sync. Through a hub, the receipt
    comes on a sync after the recipient's.
    """
    draft = Draft(address, text, reply_to, as_list(attach), scope, run, source, url, via)
    return sending.send(Courier(call.agent, on_arrival), call.caller, draft, wait)


@operation("read", "", "--scope /sales --wait 600")
def inbox(
    call: Call,
    address: Wallets = None,
    *,
    scope: Ties = None,
    exclude: arg.Excluded = None,
    wait: Annotated[
        Seconds | None, doc("Sync first, and if nothing waits, wait up to this many seconds for a message.")
    ] = None,
    limit: arg.Limit = 100,
    cursor: Annotated[
        str | None, doc("Only what came after the message with this id, such as `next`.")
    ] = None,
    brief: Annotated[bool, doc("Give at most 2,000 characters of each text.")] = False,
    run: arg.Run = None,
) -> Messages:
    """List the messages that wait for an answer, oldest first.

    `send --reply-to` or `dismiss` takes one out.
    """
    reach = threads.reach_of(call.caller, address, scope, exclude)
    page = sending.read_inbox(Courier(call.agent, on_arrival), reach, limit, cursor, wait)
    return views.traced(call.agent, run, page, brief=brief)


@operation("read", "7be04c11")
def thread(
    call: Call,
    id: Annotated[str, doc("The id of any of its messages.")],
    *,
    address: Wallets = None,
    scope: Ties = None,
    exclude: arg.Excluded = None,
    limit: arg.Limit = 100,
    cursor: arg.Cursor = None,
    run: arg.Run = None,
) -> Messages:
    """Show the latest messages of one thread in order, with their attachments."""
    reach = threads.reach_of(call.caller, address, scope, exclude)
    return views.traced(call.agent, run, views.thread(call.agent, id, reach, limit, cursor))


@operation("admin", "7be04c11")
def dismiss(call: Call, id: Annotated[str, doc("A message's id.")]) -> Dismissed:
    """Take a message out of the inbox without an answer. Its sender is not told."""

    def write(txn: Txn) -> int:
        message = threads.require(txn, id, threads.reach_of(call.caller))
        return waiting.close(txn, call.agent.writer, [message])

    return Dismissed(call.agent.write(write))


@operation("read", "", "0x5aAe...eAed --since 2025-03-01")
def interactions(
    call: Call,
    address: Annotated[str | None, doc("Only those with this wallet.")] = None,
    *,
    latest: Annotated[bool, doc("Only the last message of each thread.")] = False,
    since: arg.Since = None,
    until: arg.Until = None,
    limit: arg.Limit = 100,
    cursor: arg.Cursor = None,
) -> Interactions:
    """List what was sent and received, newest first, and whether each has its receipt."""
    wallet = None if address is None else parse_address(address)
    return views.history(call.agent, wallet, select(since=since, until=until), limit, cursor, latest=latest)


class MessagingVerbs:
    send = send
    inbox = inbox
    thread = thread
    dismiss = dismiss
    interactions = interactions
