"""The way to an unfollowed wallet that still holds a copy. It is kept until that wallet has been told to drop it.

The way to one that has erased something is kept too, and is used only to bring it this node's receipts and answers.
"""

from agent_node.access import controls, permissions
from agent_node.peers.links import UNFOLLOWED, Peer, chosen_peers, state_of
from agent_node.store.local import Slot, tag
from agent_node.store.transaction import Txn

_FOR_REPLIES = Slot("for-erasure-replies", Peer)


def keep_urls(txn: Txn, address: str) -> None:
    """Call before the wallet's URLs are forgotten."""
    ungrants = controls.INDEX.records(txn, controls.UNGRANT + tag(txn.owner) + tag(address))
    ended = max((each.header.time for each in ungrants), default=0)
    for peer in chosen_peers(txn, address):
        if permissions.is_reader(txn, address) or ended > state_of(txn, peer).last_told:
            UNFOLLOWED.put(txn, peer, peer.key)


def keep_for_replies(txn: Txn, address: str, last_reply: int) -> None:
    """Call before the wallet's URLs are forgotten, with the time of this wallet's last receipt or answer to it."""
    for peer in chosen_peers(txn, address):
        _FOR_REPLIES.put(txn, peer, peer.key)
        if last_reply > state_of(txn, peer).last_told:
            UNFOLLOWED.put(txn, peer, peer.key)


def takes_replies(txn: Txn, address: str) -> bool:
    return any(_FOR_REPLIES.items(txn, tag(address)))


def dial_once_more(txn: Txn, address: str) -> None:
    if not chosen_peers(txn, address):
        for peer in _FOR_REPLIES.values(txn, tag(address)):
            UNFOLLOWED.put(txn, peer, peer.key)


def is_yet_to_be_told(txn: Txn, address: str) -> bool:
    return any(UNFOLLOWED.items(txn, tag(address)))


def abandon(txn: Txn, address: str) -> bool:
    found = is_yet_to_be_told(txn, address) or takes_replies(txn, address)
    _FOR_REPLIES.clear(txn, tag(address))
    UNFOLLOWED.clear(txn, tag(address))
    return found


def needs_last_offer(txn: Txn, peer: Peer) -> bool:
    """Whether its grants have ended, so that an offer which starts now is the last that it needs."""
    return UNFOLLOWED.get(txn, peer.key) is not None and not permissions.is_reader(txn, peer.address)


def end(txn: Txn, *peers: Peer) -> None:
    for peer in peers:
        UNFOLLOWED.delete(txn, peer.key)


def abandon_hub(txn: Txn, hub: str) -> bool:
    found = at_hub(txn, hub)
    end(txn, *found)
    return bool(found)


def at_hub(txn: Txn, hub: str) -> list[Peer]:
    return [each for each in UNFOLLOWED.values(txn) if each.via and each.url == hub]
