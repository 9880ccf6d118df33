"""Writes to one node all that it has not been sent: what an `offer` and its pushes would carry."""

import os
from functools import partial

from msgspec.structs import replace

from agent_node import limits, times
from agent_node.access import changes, choices, permissions
from agent_node.agent import Agent
from agent_node.peers.announcing import announce
from agent_node.peers.cosigning import Cosigned, next_batch
from agent_node.peers.heartbeats import CLOCK_SKEW
from agent_node.peers.hubs import correspondents, mailboxes
from agent_node.peers.hubs.correspondents import Correspondent
from agent_node.peers.hubs.letters import Letter, seal_letter
from agent_node.peers.hubs.mailboxes import POST, Box, Post
from agent_node.peers.messages import Exchange, Heads, Pages, Wants
from agent_node.peers.supplying import supply
from agent_node.store import feed
from agent_node.store.transaction import Txn

_LOOK_BACK = 256  # Feed rows that an idle visit reads again rather than commit a cursor.
_HEARTBEAT_EVERY = 600 * times.SECOND
_ASK_AGAIN_EVERY = 600 * times.SECOND  # So that two nodes don't trade for ever what one of them must refuse.


def write_to(agent: Agent, hub: str, box: Box) -> Exchange[None]:
    other, heartbeat_is_due = agent.read(lambda txn: _prepare(txn, hub, box))
    more = True
    while more:
        heads = announce(agent, other.address, other.cursor)
        wanted = agent.read(partial(correspondents.wants_of, correspondent=other, heads=heads.heads))
        pages = agent.read(
            partial(supply, reader=other.address, wants=Wants(wants=wanted, bodies=other.lacks))
        )
        cosigned, given = Cosigned(), 0 if heads.restarted else other.cosigned
        if not heads.more:  # They come after the records that they cover.
            cosigned, given = next_batch(agent, other.address, given)
        if not (
            heads.has_news or pages.bodies or cosigned.attestations or other.owes_letter or heartbeat_is_due
        ):
            position = agent.read(feed.position)
            if heads.restarted or position - other.looked + given - other.cosigned > _LOOK_BACK:
                other.cursor, other.looked, other.cosigned = heads.cursor, position, given
                agent.write(lambda txn: correspondents.save(txn, other))
            return
        if box.full:
            raise mailboxes.full(other.address)
        while pages.rest:
            yield from _post(agent, box, other, heads, pages)
            pages = agent.read(partial(supply, reader=other.address, wants=Wants(wants=pages.rest)))
        other.cursor, other.cosigned = heads.cursor, given
        yield from _post(agent, box, other, heads, pages, cosigned if cosigned.attestations else None)
        more = heads.more or cosigned.more


def _prepare(txn: Txn, hub: str, box: Box) -> tuple[Correspondent, bool]:
    """Asks the other node to start over if this one now keeps other logs, or has missed something."""
    other, interest = correspondents.find(txn, hub, box.binding), changes.interest_mark(txn)
    asks_again = other.has_gap and not 0 <= txn.now - other.asked_again < _ASK_AGAIN_EVERY
    chosen = not permissions.is_stranger(txn, other.address)
    if asks_again or (chosen and interest != other.interest):
        other.asked_again = txn.now if asks_again else other.asked_again
        other.appetite, other.interest, other.cursor = os.urandom(16), interest, b""
        other.has_gap, other.owes_letter = False, True
    return other, chosen and not 0 <= txn.now - other.sent < _HEARTBEAT_EVERY


def _post(
    agent: Agent, box: Box, other: Correspondent, heads: Heads, pages: Pages, cosigned: Cosigned | None = None
) -> Exchange[None]:
    """Each letter repeats its heads, so that the recipient can tell by the last alone whether it has all."""
    now, to = times.now(), box.binding
    follows = sorted(agent.read(lambda txn: choices.followed_scopes(txn, other.address)))
    letter = Letter(
        time=other.sent + 1 if now <= other.sent < now + CLOCK_SKEW else now,
        after=other.sent,
        appetite=other.appetite,
        answers=other.its_appetite,
        follows=None
        if other.address == agent.address or len(follows) > limits.HEADS_PER_MESSAGE
        else follows,
        heads=replace(heads, cursor=b"", appetite=b""),
        pages=pages,
        cosigned=cosigned,
        join=other.join,
        welcome=other.welcome,
        refusal=other.refusal,
    )
    sealed = seal_letter(agent.key, agent.binding, to, letter)
    yield from POST.ask(Post(address=to.address, node_key=to.node_key, letter=sealed))
    other.sent, other.lacks, other.owes_letter = letter.time, [], False

    def write(txn: Txn) -> None:
        correspondents.note_haves(txn, other, [(each.log, each.checkpoint.tree_head) for each in pages.pages])
        correspondents.save(txn, other)

    agent.write(write)
