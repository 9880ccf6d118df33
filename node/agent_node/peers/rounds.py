"""The dialling side of a sync, as exchanges that any transport can drive."""

import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from agent_node import times
from agent_node.access import changes, choices, permissions
from agent_node.agent import Agent
from agent_node.errors import NodeError, Unreachable, Unverified
from agent_node.peers import cosigning, freshness, receiving, sources, unfollowed, witnessing
from agent_node.peers.announcing import announce
from agent_node.peers.links import STATES, Peer, state_of
from agent_node.peers.messages import (
    HEADS,
    OFFER,
    PAGES,
    PUSH,
    Exchange,
    Freshness,
    Heads,
    Since,
    Want,
    Wants,
    too_old,
)
from agent_node.peers.supplying import supply
from agent_node.revocation import keyring
from agent_node.settings import Settings
from agent_node.store import feed
from agent_node.store.transaction import Txn
from agent_node_identity import Binding

T = TypeVar("T")

_PASSES = 4  # Each side's news can change what the other wants, but not without end.
_IDLE_TIMEOUTS = 3


def _furthest(want: Want) -> int:
    return max((tree_head.size for tree_head in want.haves), default=0)


def _past_refusal(exchange: Exchange[T], refusals: list[NodeError]) -> Exchange[T | None]:
    """Interactions that one side refuses must not hold up the rest. The refusal is raised later."""
    try:
        return (yield from exchange)
    except NodeError as error:
        if error.code not in receiving.INTERACTION_REFUSALS:
            raise
        refusals.append(error)
        return None


class Patience:
    """Gives up on a peer that keeps answering and brings no record."""

    def __init__(self, settings: Settings, received: int, wait: int = 0) -> None:
        self._seconds = _IDLE_TIMEOUTS * times.parse_duration(settings.peer_timeout) / times.SECOND
        self._since, self._received = time.monotonic() + wait, received

    def check(self, received: int) -> None:
        if received > self._received:
            self._since, self._received = time.monotonic(), received
        elif time.monotonic() - self._since > self._seconds:
            raise Unreachable(
                f"The peer sent nothing new in {self._seconds:.0f} s of answers.", code="stalled"
            )


class Link:
    """One peer at one URL. `pull` and `offer` may run at the same time, but not two of either."""

    def __init__(self, agent: Agent, peer: Peer) -> None:
        self.agent = agent
        self.peer = peer
        self.state, self._trader = agent.read(
            lambda txn: (state_of(txn, peer), cosigning.Trader(txn, agent, peer))
        )
        self.received = 0
        self._server: Binding | None = None
        self._restarts = 0
        self._idle: tuple[int, bytes] | None = None  # A position with nothing to offer, and the cursor there.
        self._news: list[freshness.News] = []  # Verified, and stored with the state.
        self._told = False  # Whether the peer has heard that it is up to date.
        self._patience = Patience(agent.settings, 0)

    def meet(self, server: Binding) -> None:
        """Call with the verified binding of whoever answers at the URL, before any exchange."""
        self.agent.read(lambda txn: keyring.refuse_revoked(txn, server, "The peer"))
        if server.address != self.state.wallet:
            self._offer_again()
            self.state.wallet = server.address
        self.state.node_key, self._server = server.node_key, server

    def round(self, on_arrival: Callable[[Agent], object]) -> Exchange[None]:
        """Leaves both sides up to date. A pull ends it, to fetch receipts and so that a rollback shows."""
        refusals: list[NodeError] = []
        yield from _past_refusal(self.pull(on_arrival), refusals)
        for _ in range(0 if not refusals and self._stayed_idle() else _PASSES):
            received = self.received
            pushed = yield from _past_refusal(self.offer(), refusals)
            if pushed is not False or self.needs_pull():
                yield from _past_refusal(self.pull(on_arrival), refusals)
            if refusals:
                raise refusals[0]
            if self.state.offer_cursor and self.received == received and not self.needs_pull():
                break
        yield from self.attest()

    def _stayed_idle(self) -> bool:
        """Whether the pull has said that there is nothing to offer, and nothing was written since."""
        if not (self._told and self._idle and self._idle[0] == self.agent.read(feed.position)):
            return False
        self.state.offer_cursor = self._idle[1]
        return True

    def attest(self) -> Exchange[None]:
        """Trade cosignatures, and ask the peer for its own if it is a chosen witness. Never during a pull."""
        wallet = self.state.wallet
        due, chosen = self.agent.read(
            lambda txn: (self._trader.is_due(txn), witnessing.is_chosen(txn, wallet))
        )
        if due:
            yield from self._trader.trade(wallet)
        if chosen and self._server is not None:
            yield from witnessing.ask(self.agent, self._server)

    def needs_pull(self) -> bool:
        return self.agent.read(changes.interest_mark) != self.state.interest

    def pull(self, on_arrival: Callable[[Agent], object], wait: int = 0) -> Exchange[None]:
        state, sender = self.state, self.state.wallet
        if self.needs_pull():
            state.cursor = b""
        self._patience = Patience(self.agent.settings, self.received, wait)
        cursor, stated = state.cursor, self._freshness_if_idle()
        refusals: list[NodeError] = []
        while True:
            heads = yield from HEADS.ask(
                Since(
                    cursor=cursor,
                    appetite=state.appetite,
                    wait=wait,
                    receipts=True,
                    cosigned=self._trader.cursor,
                    freshness=stated,
                )
            )
            if heads.cosigned is None:
                raise too_old(f"The node of {sender}")
            state.last_contact = times.now()
            if heads.restarted or heads.appetite != state.appetite:
                self._offer_again()
            elif stated and heads.freshness:
                self._note_told()
            self._trader.hear(heads.cosigned)
            wants, interest, earlier = receiving.receive_heads(self.agent, sender, heads, dialled=True)
            # Only an empty cursor is sure to bring the proofs that an earlier change may have dropped.
            if heads.restarted and (not cursor or earlier == state.interest):
                state.interest = interest
            yield from _past_refusal(self._fetch(heads, wants), refusals)
            cursor, state.appetite, wait, stated = heads.cursor, heads.appetite, 0, None
            state.cursor = b"" if refusals else cursor
            if not heads.more:
                break
            self._patience.check(self.received)
        self.agent.read(partial(self._check_wallet, stated=heads.freshness))
        yield from self._trade_bodies(heads)
        on_arrival(self.agent)
        if refusals:
            raise refusals[0]
        self._news = freshness.check(self.agent, sender, heads.freshness) or self._news

    def _freshness_if_idle(self) -> Freshness | None:
        """With nothing to offer, a pull can say so, and save a request."""
        self._idle = None
        if not self.state.offer_cursor:
            return None
        position = self.agent.read(feed.position)
        heads = announce(self.agent, self.state.wallet, self.state.offer_cursor)
        if heads.has_news:
            return None
        self._idle = position, heads.cursor
        return heads.freshness

    def _fetch(self, heads: Heads, wants: list[Want]) -> Exchange[None]:
        asked = {each.log_id for each in wants}
        heads_asked = [head for head in heads.heads if head.log.id in asked]
        if heads.fresh is not None:
            bases = {(each.log_id, tree_head) for each in wants for tree_head in each.haves}
            fitting = [page for page in heads.fresh.pages if (page.log.id, page.base) in bases]
            fresh = replace(heads.fresh, pages=fitting)
            self.received += receiving.receive_pages(self.agent, self.state.wallet, fresh, dialled=True)
            wants = self.agent.read(partial(receiving.wants_for, heads=heads_asked))
        while wants:
            self.state.behind = sum(max(each.tree_head.size - _furthest(each), 1) for each in wants)
            pages = yield from PAGES.ask(Wants(wants=wants))
            self.received += receiving.receive_pages(self.agent, self.state.wallet, pages, dialled=True)
            missing = {
                each.log_id for each in self.agent.read(partial(receiving.wants_for, heads=heads_asked))
            }
            wants = [each for each in pages.rest if each.log_id in missing]
            if missing and not (wants and pages.pages):
                raise Unverified("The peer announced logs that it then did not send.", code="cut_page")
            self._patience.check(self.received)
        self.state.behind = 0

    def _check_wallet(self, txn: Txn, stated: Freshness | None) -> None:
        wallet, expected = self.state.wallet, self.peer.address
        if not sources.passes_on(txn, wallet, expected):
            raise Unverified(
                f"The node at this URL is {wallet}'s, and passes on nothing of {expected}'s. Check the URL.",
                code="wrong_peer",
            )
        if stated is None or txn.owner in (wallet, expected) or wallet == expected:
            return
        relayed = any(each.author == expected for each in stated.relayed)
        if (
            not relayed
            and choices.is_followed(txn, expected)
            and permissions.grants(txn, expected, txn.owner)
        ):
            raise Unreachable(
                f"This node no longer hears from {expected}: its relay {wallet} has lost its grant, or has not "
                "heard from it for 7 days. What it forgot since is still here. Follow it with another URL.",
                code="not_relayed",
            )

    def _trade_bodies(self, heads: Heads) -> Exchange[None]:
        wallet = self.state.wallet
        if lacking := self.agent.read(lambda txn: sources.lacking(txn, wallet)):
            pages = yield from PAGES.ask(Wants(bodies=lacking))
            self.received += receiving.receive_pages(self.agent, wallet, pages, dialled=True)
        if heads.lacks:
            yield from self._push(Wants(bodies=heads.lacks))

    def _offer_again(self) -> None:
        self.state.offer_cursor = b""
        self._restarts += 1
        self._trader.start_over()
        self._told = False

    def offer(self) -> Exchange[bool]:
        """Returns whether the peer took anything."""
        pushed, cursor = False, self.state.offer_cursor
        refusals: list[NodeError] = []
        while True:
            restarts = self._restarts
            heads = announce(self.agent, self.state.wallet, cursor)
            self._told = self._told and not heads.restarted
            if heads.has_news:
                wants = yield from OFFER.ask(replace(heads, cursor=b"", appetite=b"", lacks=[]))
                yield from _past_refusal(self._push(Wants(wants=wants.wants)), refusals)
                pushed = pushed or bool(wants.wants)
                if not (wants.wants or heads.more):
                    self._note_told()
            cursor = heads.cursor if restarts == self._restarts else b""
            self.state.offer_cursor = b"" if refusals else cursor
            if cursor and not heads.more:
                break
        if refusals:
            raise refusals[0]
        if not self._told:
            yield from OFFER.ask(Heads(freshness=heads.freshness))  # Tells the peer that it is up to date.
            self._note_told()
        return pushed

    def _note_told(self) -> None:
        self._told, self.state.last_told = True, times.now()

    def _push(self, wants: Wants) -> Exchange[None]:
        while wants.wants or wants.bodies:
            pages = self.agent.read(lambda txn: supply(txn, self.state.wallet, wants))  # noqa: B023
            wants = Wants(wants=pages.rest)
            if pages.pages or pages.bodies:
                yield from PUSH.ask(replace(pages, rest=[]))

    def save(self, error: NodeError | None = None) -> None:
        self.state.error = None if error is None else error.message
        news, self._news = self._news, []
        is_last_offer = self.agent.read(lambda txn: unfollowed.needs_last_offer(txn, self.peer))
        is_last_offer = is_last_offer and self._freshness_if_idle() is not None

        def write(txn: Txn) -> None:
            STATES.put(txn, self.state, self.peer.key)
            self._trader.save(txn)
            freshness.store(txn, self.state.wallet, news)
            if is_last_offer:
                unfollowed.end(txn, self.peer)

        self.agent.write(write)
