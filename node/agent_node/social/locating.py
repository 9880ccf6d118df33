"""Finds where a wallet says that it can be reached. Nothing here dials that URL."""

from typing import NamedTuple

from agent_node.agent import Agent
from agent_node.chain.ledgers import open_ledger, registered_url
from agent_node.errors import InvalidInput, NodeError
from agent_node.peers import endpoints, links
from agent_node_identity import chain_of


class Located(NamedTuple):
    url: str | None = None
    error: str | None = None  # Why its chain could not tell.


def locate(agent: Agent, address: str) -> Located:
    """Its entry on its chain, if the owner set an endpoint for that, or else what it signed in `/.public`."""
    try:
        found = Located(_on_chain(agent, address))
    except NodeError as error:
        found = Located(error=error.message)
    return found._replace(url=found.url or agent.read(lambda txn: endpoints.announced(txn, address)))


def _on_chain(agent: Agent, address: str) -> str | None:
    with open_ledger(agent.settings, chain_of(address)) as ledger:
        url = registered_url(ledger, address)
    try:
        return None if url is None else links.parse_url(url)
    except InvalidInput:
        raise InvalidInput("Its entry on the chain holds no usable URL. Ask for its `peer_url`.") from None
