"""Sends text to one wallet, and asks for its receipt."""

from msgspec import Struct

from agent_node.calls import Call
from agent_node.connections.exchanging import SyncError, sync_with
from agent_node.connections.grants import other_wallet
from agent_node.errors import InvalidInput
from agent_node.memory.erase import scoped_messages
from agent_node.peers import links
from agent_node.replica import sharing
from agent_node.social import interactions as sent
from agent_node.store.feed import Record
from agent_node.store.transaction import Txn
from agent_node.values import check_name


class Sent(Struct):
    id: str
    receipted: bool
    errors: list[SyncError]


def send(
    call: Call,
    address: str,
    text: str,
    *,
    url: str | None,
    run: str | None,
    scope: str | None,
    via: str | None,
) -> Sent:
    agent = call.agent
    to, urls = other_wallet(agent, address), [links.parse_url(url)] if url is not None else []
    hub = None if via is None else links.parse_url(via)
    check_name(run, "run")
    about = None if scope is None else scoped_messages.parse_scope(scope)
    if not text.strip():
        raise InvalidInput("There is no text to send. Give some.")

    def write(txn: Txn) -> Record:
        if urls:
            sharing.set_urls(txn, agent.writer, to, urls)
        if hub:
            sharing.use_hub(txn, agent.writer, hub, to)
        return sent.write(txn, agent.writer, to, text, run, about)

    record = agent.write(write)
    errors = sync_with(call, links.known_peers(agent, to)).errors
    return Sent(record.id.hex(), agent.read(lambda txn: sent.receipt_for(txn, record) is not None), errors)
