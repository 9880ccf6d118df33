"""The URL at which a wallet says that it can be reached. Only `send` dials it without the owner's approval."""

from agent_node.access.bodies import Endpoint
from agent_node.errors import InvalidInput
from agent_node.log import scopes
from agent_node.log.records import Kind
from agent_node.peers.links import parse_url
from agent_node.replica.writing import Writer
from agent_node.store.feed import Record
from agent_node.store.indexes import FeedIndex
from agent_node.store.local import tag
from agent_node.store.transaction import Txn


def _url(record: Record) -> str | None:
    endpoint = record.content(Endpoint) if record.log.scope == scopes.PUBLIC else None
    try:
        return None if endpoint is None else parse_url(endpoint.url)
    except InvalidInput:
        return None


INDEX = FeedIndex("endpoints", lambda txn, each: [tag(each.author)] if _url(each) else [], {Kind.ENDPOINT})


def announced(txn: Txn, address: str) -> str | None:
    records = INDEX.records(txn, tag(address))
    latest = max(records, key=lambda each: (each.header.time, each.id), default=None)
    return None if latest is None else _url(latest)


def announce_url(txn: Txn, writer: Writer, url: str) -> None:
    """Takes the place of what this node announced before."""
    mine = [each for each in INDEX.records(txn, tag(txn.owner)) if each.log.node_key == writer.key.public]
    if [_url(each) for each in mine] != [url]:
        writer.append(txn, scopes.PUBLIC, Kind.ENDPOINT, Endpoint(url))
        writer.forget(txn, mine)
