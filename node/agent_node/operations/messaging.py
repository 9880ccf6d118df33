"""Sending to another wallet, with receipts."""

from typing import Annotated

from agent_node.calls import Call
from agent_node.connections import sending
from agent_node.connections.sending import Sent
from agent_node.memory.query import listing
from agent_node.memory.query.selection import select
from agent_node.memory.views import Page
from agent_node.operations import arguments as arg
from agent_node.operations.arguments import doc
from agent_node.operations.declaration import operation
from agent_node.operations.sharing import Via
from agent_node.social import interactions as sent
from agent_node.social.interactions import Interaction
from agent_node_identity import parse_address


class Interactions(Page[Interaction]):
    interactions: list[Interaction]
    next: str | None = None


@operation("admin", '0x5aAe...eAed "Please check the Acme figures" --url http://10.0.0.7:7702')
def send(
    call: Call,
    address: arg.Address,
    text: Annotated[str, doc("What to send.")],
    *,
    url: Annotated[str | None, doc("Its `peer_url`, which is kept for later syncs.")] = None,
    run: Annotated[str | None, doc("The id of the run that this belongs to.")] = None,
    scope: Annotated[
        str | None,
        doc("Tie it to this scope, so that `forget --scope` takes it. The recipient sees the name."),
    ] = None,
    via: Via = None,
) -> Sent:
    """Send signed text that only one wallet can read, and get its signed receipt.

    It is delivered now if the peer can be reached, and otherwise on a later sync. Through a hub, the receipt
    comes on a sync after the recipient's.
    """
    return sending.send(call, address, text, url=url, run=run, scope=scope, via=via)


@operation("read", "", "0x5aAe...eAed --since 2025-03-01")
def interactions(
    call: Call,
    address: Annotated[str | None, doc("Only those with this wallet.")] = None,
    *,
    since: arg.Since = None,
    until: arg.Until = None,
    limit: arg.Limit = 100,
    cursor: arg.Cursor = None,
) -> Interactions:
    """List what was sent and received, newest first, and whether each has its receipt."""
    period = select(since=since, until=until)
    prefix = sent.prefix(None if address is None else parse_address(address))
    walked = listing.walk(
        call.agent, [prefix], sent.view, since=period.since, until=period.until, cursor=cursor, step=limit + 1
    )
    return Interactions(*listing.take(walked, limit))


class MessagingVerbs:
    send = send
    interactions = interactions
