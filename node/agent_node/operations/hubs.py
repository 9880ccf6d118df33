"""Mailboxes at hubs, for an agent that can't accept connections."""

from typing import Annotated

from msgspec import Struct

from agent_node.access import choices
from agent_node.calls import Call
from agent_node.connections.exchanging import open_mailbox
from agent_node.errors import InvalidInput, NotFound
from agent_node.operations.arguments import doc
from agent_node.operations.declaration import operation
from agent_node.peers import links, unfollowed
from agent_node.peers.hubs import correspondents
from agent_node.replica import sharing
from agent_node.store.transaction import Txn


class Mailbox(Struct):
    """`addresses` are the wallets that this agent reaches through the hub."""

    url: str
    addresses: list[str]


class Mailboxes(Struct):
    mailboxes: list[Mailbox]


def _listed(txn: Txn) -> Mailboxes:
    hubs = [each for _, each in choices.hubs(txn)]
    return Mailboxes(
        [
            Mailbox(url, sorted({each.address for each in hubs if each.url == url and each.address}))
            for url in sorted({each.url for each in hubs})
        ]
    )


@operation("admin", "https://hub.example.com", "", "https://hub.example.com --close")
def mailbox(
    call: Call,
    url: Annotated[str | None, doc("The hub's `peer_url`. Without it, the mailboxes are listed.")] = None,
    *,
    close: Annotated[bool, doc("Stop using this hub, for every wallet.")] = False,
) -> Mailboxes:
    """Open a mailbox at a hub, so that any wallet can `send --via` it while you are offline.

    `--via` on another verb opens one too. Each `sync` collects from it.
    """
    agent = call.agent
    if url is None and close:
        raise InvalidInput("Give the URL of the hub to leave. `mailbox` lists them.")
    hub = None if url is None else links.parse_url(url)

    def leave(txn: Txn, hub: str) -> None:
        if not (sharing.leave_hub(txn, agent.writer, hub) | unfollowed.abandon_hub(txn, hub)):
            raise NotFound("This agent has no mailbox at that URL. `mailbox` lists them.")
        for each in correspondents.at(txn, hub):
            correspondents.drop(txn, each)

    if hub and close:
        agent.write(lambda txn: leave(txn, hub))
    elif hub:
        open_mailbox(call, hub)
    return agent.read(_listed)


class HubVerbs:
    mailbox = mailbox
