"""Reads one letter, by the rules that an `offer` and a `push` from its sender would meet."""

from typing import NamedTuple

from agent_node import times
from agent_node.access import changes, permissions
from agent_node.agent import Agent
from agent_node.errors import NodeError, StoreError, Unverified
from agent_node.log import scopes
from agent_node.peers import cosigning, freshness, invites, receiving
from agent_node.peers.heartbeats import CLOCK_SKEW
from agent_node.peers.hubs import correspondents
from agent_node.peers.hubs.correspondents import Correspondent
from agent_node.peers.hubs.letters import Letter
from agent_node.peers.messages import Failure, Heads, Pages
from agent_node.replica import sharing
from agent_node.revocation import keyring
from agent_node.store.transaction import Txn
from agent_node_identity import Binding


class Read(NamedTuple):
    received: int
    error: NodeError | None  # What was wrong with a letter that is its sender's and in its turn.


def verify_node(agent: Agent, hub: str, node: Binding, who: str) -> None:
    def is_verified(txn: Txn) -> bool:
        keyring.refuse_revoked(txn, node, who)
        return keyring.binding_of(txn, node) is not None or correspondents.is_known(txn, hub, node)

    if not agent.read(is_verified):
        keyring.verify([node])


def read_letter(agent: Agent, hub: str, sender: Binding, letter: Letter) -> Read:
    """Raises, and changes nothing, if the letter is out of its turn."""
    verify_node(agent, hub, sender, "A letter's sender")
    other = agent.read(lambda txn: correspondents.find(txn, hub, sender))
    _check_time(other, letter)
    is_next = letter.after == other.read
    starts_again = letter.answers != other.appetite  # It will, once it has read this node's last letter.
    other.has_gap = other.has_gap or not (is_next or starts_again)
    heads, pages = letter.heads or Heads(), letter.pages or Pages()
    said = other.welcome, other.refusal
    other.refusal = other.refusal if other.has_gap else None
    _trade_invitation(agent, hub, other, sender, letter)
    received, error, news = 0, None, []
    try:
        received = _take(agent, other, heads, pages)
        if letter.cosigned is not None:
            cosigning.receive(agent, sender.address, letter.cosigned)
        if not (pages.rest or starts_again) and agent.read(lambda txn: _is_up_to_date(txn, other, heads)):
            news = freshness.check(agent, sender.address, heads.freshness, hub)
    except StoreError:
        raise
    except NodeError as failure:
        other.has_gap = other.has_gap or not starts_again
        if failure.code != "gap":
            error, other.refusal = failure, Failure(failure.code, failure.message[:2_000])
    other.owes_letter = other.owes_letter or not is_next or said != (other.welcome, other.refusal)
    other.read, other.follows, other.lacks = letter.time, letter.follows, heads.lacks
    other.its_refusal = letter.refusal
    starts_over, other.its_appetite = letter.appetite != other.its_appetite, letter.appetite

    def write(txn: Txn) -> None:
        if not correspondents.is_known(txn, hub, sender):
            correspondents.make_room(txn, hub)
        if starts_over:
            correspondents.start_over(txn, other)
        held = [(each.log, each.checkpoint.tree_head) for each in heads.heads]
        held += [(each.log, each.checkpoint.tree_head) for each in pages.pages]
        correspondents.note_haves(txn, other, held)
        correspondents.save(txn, other)
        freshness.store(txn, sender.address, news)
        if not permissions.is_stranger(txn, sender.address):
            freshness.note_contact(txn, sender.address, letter.time)

    agent.write(write)
    return Read(received, error)


def _check_time(other: Correspondent, letter: Letter) -> None:
    dated = f"A letter from {other.address}, dated {times.format_time(letter.time)},"
    if letter.time <= other.read:
        raise Unverified(f"{dated} came again or after a later one, and was ignored.", code="replayed_letter")
    if letter.time > times.now() + CLOCK_SKEW:
        raise Unverified(
            f"{dated} is from the future, and was refused. Check both clocks.", code="future_letter"
        )


def _trade_invitation(agent: Agent, hub: str, other: Correspondent, sender: Binding, letter: Letter) -> None:
    other.welcome = None
    if letter.join is not None:
        try:
            other.welcome = invites.answer_join(agent, sender, letter.join, devices=False)
        except StoreError:
            raise
        except NodeError as failure:
            other.refusal = Failure(failure.code, failure.message)
        if other.welcome is not None and not other.welcome.again:
            agent.write(lambda txn: sharing.use_hub(txn, agent.writer, hub, sender.address))
    if letter.welcome is not None and other.join is not None:
        scope, other.join = letter.welcome.scope or scopes.ROOT, None
        agent.write(lambda txn: sharing.follow_also(txn, agent.writer, sender.address, scope))


def _take(agent: Agent, other: Correspondent, heads: Heads, pages: Pages) -> int:
    _, interest, earlier = receiving.receive_heads(agent, other.address, heads, dialled=True)
    if (
        heads.restarted and earlier == other.interest
    ):  # The sender's own proofs changed it, and its heads follow.
        other.interest = interest
    return receiving.receive_pages(agent, other.address, pages, dialled=True)


def _is_up_to_date(txn: Txn, other: Correspondent, heads: Heads) -> bool:
    other.has_gap = other.has_gap or bool(receiving.wants_for(txn, heads.heads))
    return not other.has_gap and other.interest == changes.interest_mark(txn)
