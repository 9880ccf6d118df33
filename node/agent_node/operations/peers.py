"""Syncing with peers, and how each is doing."""

from agent_node.calls import Call
from agent_node.connections import exchanging, peer_status
from agent_node.connections.exchanging import (
    Synced,
)
from agent_node.connections.peer_status import Peers
from agent_node.maintenance.compaction import after_erasing
from agent_node.operations.declaration import operation


@operation("write", "")
def sync(call: Call) -> Synced:
    """Exchange records once with every known peer.

    A peer that fails is an entry in `errors`, and holds up no other.
    """
    synced = exchanging.sync(call)
    after_erasing(call)
    return synced


@operation("admin", "")
def peers(call: Call) -> Peers:
    """Show how fresh your view of each peer is, whom you have granted what, and what strangers store.

    A peer that has moved shows its `announced_url`. It is dialled only once you follow it with that URL.
    """
    return peer_status.peers(call)


class PeerVerbs:
    sync = sync
    peers = peers
