"""How fresh this node's view of each wallet is. Only that wallet's own signature makes a view fresher.

`stated_to` is what this node tells a peer. Of what a peer tells it, `check` verifies the news outside any
transaction, and `store` keeps it.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from agent_node import limits, times
from agent_node.access import choices, permissions
from agent_node.agent import Agent
from agent_node.peers import sources
from agent_node.peers.heartbeats import CLOCK_SKEW, Heartbeat, check_heartbeat, sign_heartbeat
from agent_node.peers.messages import Freshness, Relayed
from agent_node.replica import newer_logs
from agent_node.revocation import keyring
from agent_node.store.local import Slot, tag
from agent_node.store.transaction import Txn


class View(Struct, kw_only=True, omit_defaults=True):
    last_contact: int = 0  # When one of its own nodes last dialled in, or wrote a letter.
    as_of: int = 0
    heartbeat: Heartbeat | None = None
    through: str | None = None  # The relay's address, or the hub's URL.
    doubt: str | None = None  # Why the latest news of it did not move `as_of`.


class News(NamedTuple):
    author: str
    view: View


_VIEWS = Slot("view", View)


def view_of(txn: Txn, author: str) -> View:
    return _VIEWS.get(txn, tag(author)) or View()


def stated_to(txn: Txn, agent: Agent, reader: str, relayed: list[str], *, current: bool) -> Freshness:
    """For the end of a pass. Unless the pass covered the feed as it now is, no heartbeat holds for it."""

    def passed_on(author: str) -> Relayed:
        heartbeat = view_of(txn, author).heartbeat if current else None
        whole = reader == txn.owner or permissions.passes_all(txn, author, reader)
        return Relayed(author, heartbeat, whole and _holds_all(txn, author))

    authors = sorted(choices.followed(txn)) if reader == txn.owner else relayed
    relay = permissions.is_relay(txn, txn.owner, reader)
    return Freshness(
        heartbeat=sign_heartbeat(agent.key, agent.binding, reader, txn.now, relay=relay) if current else None,
        relayed=list(map(passed_on, authors[: limits.HEADS_PER_MESSAGE])),
    )


def _holds_all(txn: Txn, author: str) -> bool:
    return not (any(permissions.OVER_QUOTA.items(txn, tag(author))) or newer_logs.waiting(txn, author))


def check(agent: Agent, sender: str, stated: Freshness | None, hub: str | None = None) -> list[News]:
    """Call once this node holds all that the sender announced."""
    if stated is None:
        return []

    def sift(txn: Txn) -> tuple[list[News], list[Heartbeat]]:
        news = list(_news(txn, sender, stated, hub))
        unbound = (each.view.heartbeat for each in news if each.view.heartbeat)
        return news, [each for each in unbound if keyring.binding_of(txn, each.binding) is None]

    news, unbound = agent.read(sift)
    later = unbound[limits.BINDINGS_PER_MESSAGE :]
    news = [each for each in news if each.view.heartbeat not in later]
    for author, view in news:
        if view.heartbeat is not None:
            check_heartbeat(view.heartbeat, author)
    keyring.verify(each.binding for each in islice(unbound, limits.BINDINGS_PER_MESSAGE))
    return news


def _news(txn: Txn, sender: str, stated: Freshness, hub: str | None) -> Iterator[News]:
    claims = {each.author: each for each in stated.relayed if choices.is_followed(txn, each.author)}
    for author in _last_heard_through(txn, sender) - claims.keys():
        yield News(
            author, View(doubt=f"Its relay {sender} no longer passes it on, so you no longer hear from it.")
        )
    if not permissions.is_stranger(txn, sender):
        claims[sender] = Relayed(sender, stated.heartbeat, whole=True)
    for author, claim in claims.items():
        heartbeat = claim.heartbeat
        if not claim.whole:
            if sources.passes_on(txn, sender, author):
                yield News(author, View(doubt=f"{sender} passes on only part of what it shares with you."))
        elif heartbeat and _is_usable(txn, heartbeat, sender) and heartbeat.time > view_of(txn, author).as_of:
            yield News(
                author,
                View(as_of=heartbeat.time, heartbeat=heartbeat, through=hub if author == sender else sender),
            )


def _last_heard_through(txn: Txn, relay: str) -> set[str]:
    views = filter(None, (_VIEWS.get(txn, each) for each in sources.authors_from(txn, relay)))
    return {each.heartbeat.binding.address for each in views if each.heartbeat and each.through == relay}


def _is_usable(txn: Txn, heartbeat: Heartbeat, sender: str) -> bool:
    """A heartbeat holds for the wallet that it was given to, and for those to whom that wallet relays."""
    if heartbeat.binding.address == sender:
        holds = heartbeat.to == txn.owner
    else:
        holds = sender == txn.owner or (heartbeat.relay and heartbeat.to == sender)
    return holds and not keyring.newest_revocation(txn, heartbeat.binding)


def store(txn: Txn, sender: str, news: Iterable[News]) -> None:
    for author, heard in news:
        view = view_of(txn, author)
        if heard.heartbeat is not None:
            keyring.add(txn, [heard.heartbeat.binding])
        if author == sender:
            permissions.HEARD.put(txn, txn.now, tag(author))
        if heard.doubt:
            view.doubt = heard.doubt
        elif heard.as_of > txn.now + CLOCK_SKEW:
            view.doubt = (
                f"Its heartbeat is dated {times.format_time(heard.as_of)}, in the future, and was refused. "
                "Check both clocks."
            )
        elif heard.as_of > view.as_of and _holds_all(txn, author):
            view.as_of, view.heartbeat, view.through, view.doubt = (
                heard.as_of,
                heard.heartbeat,
                heard.through,
                None,
            )
        _VIEWS.put(txn, view, tag(author))


def note_contact(txn: Txn, wallet: str, when: int) -> None:
    view = view_of(txn, wallet)
    view.last_contact = when
    _VIEWS.put(txn, view, tag(wallet))


def note_call(agent: Agent, caller: str, stated: Freshness | None, *, waits: bool) -> None:
    """A peer has dialled in. Pass what it `stated` only if this node holds all that the peer has for it.

    It commits at most once a second for a caller, or once in ten for one that stays connected.
    """
    every = (10 if waits else 1) * times.SECOND

    def is_due(txn: Txn) -> bool:
        if permissions.is_stranger(txn, caller):
            return stated is not None and bool(stated.relayed)
        view = view_of(txn, caller)
        noted = (permissions.HEARD.get(txn, tag(caller)) or 0) if stated else view.last_contact
        return not 0 <= txn.now - noted < every or _is_newly_relay(view, stated)

    def write(txn: Txn) -> None:
        store(txn, caller, news)
        if not permissions.is_stranger(txn, caller):
            note_contact(txn, caller, txn.now)

    if agent.read(is_due):
        news = check(agent, caller, stated)
        if news or not agent.read(lambda txn: permissions.is_stranger(txn, caller)):
            agent.write(write)


def _is_newly_relay(view: View, stated: Freshness | None) -> bool:
    return bool(
        stated
        and stated.heartbeat
        and stated.heartbeat.relay
        and not (view.heartbeat and view.heartbeat.relay)
    )
