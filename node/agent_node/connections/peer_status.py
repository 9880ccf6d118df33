"""How each peer is doing, and what each may read."""

from collections.abc import Sequence
from heapq import nlargest
from itertools import product
from typing import ClassVar

from msgspec import Struct, field

from agent_node import limits, times
from agent_node.access import choices, permissions
from agent_node.calls import Call
from agent_node.connections.exchanging import (
    not_taken,
)
from agent_node.connections.grants import NO_VERSION, YET_TO_BE_TOLD, Granted, followed, granted
from agent_node.erasure import listing
from agent_node.log.records import Kind
from agent_node.log.scopes import covers
from agent_node.memory.query import names
from agent_node.peers import endpoints, freshness, health, links, unfollowed
from agent_node.peers.links import Peer
from agent_node.replica import quotas, usage
from agent_node.store import feed
from agent_node.store.transaction import Txn

_STRANGERS_SHOWN = 100
_AWAY_AFTER = 2 * limits.WAIT_SECONDS * times.SECOND  # A running node calls again within one wait.
_SIGNS_WITHIN = 5 * times.SECOND  # And it signs for an erasure at once.


class PeerStatus(Struct, kw_only=True):
    """This node holds what the wallet had shared with it by `as_of`, which is `lag` seconds ago.

    `signed` says that the wallet signed that time, and `through` names the relay or hub that carried it.
    `behind` counts the records that it announced and that are still to come.

    It is `away` if it has been silent for longer than a running node is. It has yet to sign for `lacks_erasures` of
    the owner's erasures, and may lack the `lacks_memories` that were written for it since it went away.
    """

    COLUMNS: ClassVar = (
        "address",
        "url",
        "via",
        "followed",
        "last_contact",
        "lag",
        "behind",
        "error",
        "notice",
        "announced_url",
    )

    address: str
    url: str | None
    urls: list[str]
    announced_url: str | None
    followed: bool
    scopes: list[str | None]
    review: bool
    public: bool
    team: list[str | None]
    granted_to_me: list[Granted]
    stored_bytes: int
    last_contact: str | None
    lag: float | None
    behind: int
    error: str | None
    as_of: str | None = None
    signed: bool = False
    through: str | None = None
    notice: str | None = None
    via: str | None = None
    follow_version: str = NO_VERSION  # For --seen of `follow` and `unfollow`.
    reads: list[str | None] = field(default_factory=list)  # What it grants, narrowed to what is followed.
    away: bool = False
    lacks_erasures: int = 0
    lacks_memories: int = 0


class Stranger(Struct):
    address: str
    stored_bytes: int


class Peers(Struct):
    """`strangers` are the hundred that take most of the strangers' pool."""

    peers: list[PeerStatus]
    grants: list[Granted]
    strangers: list[Stranger]


def _grants(txn: Txn, author: str, reader: str | None = None) -> list[Granted]:
    held = permissions.grants(txn, author, reader)
    return [granted(id, grant, names.name_of(txn, grant.scope)) for id, grant in held.items()]


def _scopes_read(txn: Txn, address: str) -> list[str | None]:
    offered = [grant.scope for grant in permissions.grants(txn, address, txn.owner).values()]
    pairs = (sorted(pair, key=len) for pair in product(offered, choices.followed_scopes(txn, address)))
    return [
        names.name_of(txn, each) for each in sorted({inner for outer, inner in pairs if covers(outer, inner)})
    ]


def _written_since(txn: Txn, reader: str, since: int) -> int:
    """Of the latest page of records."""
    end = feed.position(txn)
    latest = txn.remember(
        _written_since, lambda: list(feed.get_many(txn, range(end, max(end - limits.PAGE_RECORDS, 0), -1)))
    )
    own = (each for each in latest if each.author == txn.owner and each.body and each.header.time > since)
    return sum(
        each.header.kind == Kind.MEMORY and permissions.may_read(txn, reader, each.log) for each in own
    )


def _lacking(status: PeerStatus) -> str | None:
    lacks = [f"has not signed for {status.lacks_erasures:,} erasure(s)"] if status.lacks_erasures else []
    lacks += [f"may lack {status.lacks_memories:,} new memories"] if status.lacks_memories else []
    return f"It {'is away, and ' if status.away else ''}{' and '.join(lacks)}." if lacks else None


def _status(
    txn: Txn, address: str, dialled: Sequence[Peer], refusal: str | None, unsigned: Sequence[int]
) -> PeerStatus:
    """`unsigned` holds the times of the erasures that it has not signed for."""
    follow = followed(txn, address)
    states = [links.state_of(txn, peer) for peer in dialled if peer.address == address]
    own = (state.last_contact for state in states if state.wallet == address)
    contact = max([freshness.view_of(txn, address).last_contact, *own])
    heard = health.heard(txn, address, [address] if states else [])
    if not (follow.urls or follow.via) and unfollowed.is_yet_to_be_told(txn, address):
        heard.notice = YET_TO_BE_TOLD
    announced = endpoints.announced(txn, address)
    is_late = any(contact < each < txn.now - _SIGNS_WITHIN for each in unsigned)
    away = contact > 0 and (is_late or contact < txn.now - _AWAY_AFTER)
    status = PeerStatus(
        address=address,
        url=next(iter(follow.urls), None),
        urls=follow.urls,
        via=follow.via or next((each.url for each in dialled if each.via and each.address == address), None),
        announced_url=None if announced in follow.urls else announced,
        followed=bool(follow.scopes),
        scopes=follow.scopes,
        review=follow.review,
        public=follow.public,
        team=[names.name_of(txn, each.scope) for _, each in choices.teammates(txn, address)],
        granted_to_me=_grants(txn, address, txn.owner),
        stored_bytes=usage.used(txn, address),
        last_contact=times.format_time(contact) if contact else None,
        lag=heard.lag,
        behind=sum(state.behind for state in states),
        error=refusal or next((state.error for state in states if state.error), None),
        as_of=heard.as_of,
        signed=heard.signed,
        through=heard.through,
        notice=heard.notice,
        follow_version=follow.version,
        reads=_scopes_read(txn, address),
        away=away,
        lacks_erasures=len(unsigned),
        lacks_memories=_written_since(txn, address, contact) if away else 0,
    )
    status.notice = " ".join(filter(None, [status.notice, _lacking(status)])) or None
    return status


def peers(call: Call) -> Peers:
    agent = call.agent
    dialled, unsigned = links.known_peers(agent), listing.unsigned(agent)

    def describe(txn: Txn) -> Peers:
        grants = _grants(txn, txn.owner)
        teams = {(each.address, each.scope) for _, each in choices.teammates(txn)}
        for shown, grant in zip(grants, permissions.grants(txn, txn.owner).values(), strict=True):
            shown.team = (grant.reader, grant.scope) in teams
        refusals = {wallet: error.message for wallet, error in reversed(not_taken(txn, agent.quotas))}
        wallets = {*choices.followed(txn), *refusals}
        wallets |= {each.address for each in dialled} | {each.address for each in grants}
        largest = nlargest(_STRANGERS_SHOWN, quotas.strangers(txn), key=lambda each: each.size)
        return Peers(
            [
                _status(txn, each, dialled, refusals.get(each), unsigned.get(each, []))
                for each in sorted(wallets)
            ],
            grants,
            [Stranger(each.address, each.size) for each in largest],
        )

    return agent.read(describe)
