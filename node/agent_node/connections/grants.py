"""Changes who may read what, and whom this agent follows."""

from datetime import datetime
from typing import ClassVar

from msgspec import Struct

from agent_node import times
from agent_node.access import choices, permissions
from agent_node.access.bodies import Grant
from agent_node.agent import Agent
from agent_node.calls import Call, about
from agent_node.erasure import requests
from agent_node.errors import InvalidInput, NotFound, Refused, changed
from agent_node.log import scopes
from agent_node.log.hashing import digest
from agent_node.log.scopes import Digests
from agent_node.maintenance import chores
from agent_node.memory import catalog
from agent_node.memory.query import names
from agent_node.memory.write.drafts import new_scope
from agent_node.peers import health, invites, links, unfollowed
from agent_node.replica import quotas, sharing, usage
from agent_node.store.local import tag
from agent_node.store.transaction import Txn
from agent_node.values import as_list
from agent_node_identity import parse_address

NO_VERSION = "none"
YET_TO_BE_TOLD = (
    "It is unfollowed, but still dialled until it has heard that any access you granted has ended, and has your "
    "receipts for what it erased. To stop at once, run `agent-node unfollow` for it again."
)


class Granted(Struct, kw_only=True):
    """`scope` is None if the scope was forgotten, name and all: a grant holds only digests."""

    COLUMNS: ClassVar = ("address", "scope", "until", "relay")

    id: str
    address: str
    scope: str | None
    until: str | None
    relay: bool
    team: bool = False  # Given by `peers`: ending this grant ends a team too.


class Ungranted(Struct):
    ungranted: int
    still_reads: bool
    notice: str | None = None


class Followed(Struct, kw_only=True):
    address: str
    scopes: list[str | None]
    urls: list[str]
    review: bool
    public: bool
    found_url: str | None = None  # Where the wallet says that it is. It is not dialled until it is approved.
    notice: str | None = None
    via: str | None = None
    version: str = NO_VERSION  # For --seen.


class Unfollowed(Struct):
    address: str
    notice: str | None = None


class Team(Struct):
    scope: str
    addresses: list[str]
    notice: str | None = None


def other_wallet(agent: Agent, address: str) -> str:
    with about("address"):
        if (parsed := parse_address(address)) == agent.address:
            raise InvalidInput(
                "That is this agent's own address, whose nodes share everything. Give a peer's."
            )
    return parsed


def shared_scope(text: str) -> tuple[str, Digests]:
    with about("scope"):
        if scopes.is_dot_scope(scope := scopes.parse_scope(text)):
            raise InvalidInput(
                f"{scope} is a dot scope, whose readers are fixed. Give a scope such as /sales."
            )
    return scope, scopes.scope_digests(scope)


def new_shared_scope(text: str) -> tuple[str, Digests]:
    with about("scope"):
        return shared_scope(new_scope(text))


def granted(id: bytes, grant: Grant, scope: str | None) -> Granted:
    until = times.format_time(grant.until) if grant.until else None
    return Granted(id=id.hex(), address=grant.reader, scope=scope, until=until, relay=grant.relay)


def _grant_by_id(txn: Txn, reader: str, id: str) -> tuple[bytes, Grant]:
    held = permissions.grants(txn, txn.owner, reader).items()
    found = [each for each in held if len(id) >= 8 and each[0].hex().startswith(id.lower())]
    if len(found) != 1:
        raise NotFound(f"{reader} holds no grant with that id. It may have ended or been replaced.")
    return found[0]


def _visit(call: Call, hub: str, wallets: list[str]) -> str | None:
    """Opens the mailbox, and sends what can be sent now. Gives what went wrong."""
    from agent_node.peers import syncing  # asyncio is slow to import.

    peers = [links.Peer(each, hub, via=True) for each in wallets]
    outcomes = syncing.sync_with(call.agent, peers, chores.on_arrival)
    return " ".join(dict.fromkeys(each.error.message for each in outcomes if each.error)) or None


def _follow_version(txn: Txn, address: str) -> str:
    public = [each for each in choices.public_follows(txn, txn.owner) if each[1].address == address]
    held = [*choices.follows(txn, address), *choices.teammates(txn, address), *public]
    held += [*choices.contacts(txn, address), *choices.hubs(txn, address)]
    return (
        digest("follow-version", *sorted(record.id for record, _ in held))[:8].hex() if held else NO_VERSION
    )


def _require_version(txn: Txn, address: str, seen: str | None) -> None:
    if seen is not None and seen != _follow_version(txn, address):
        raise changed("How this agent follows that wallet")


def followed(txn: Txn, address: str) -> Followed:
    return Followed(
        address=address,
        scopes=[names.name_of(txn, each) for each in sorted(choices.followed_scopes(txn, address))],
        urls=sorted({each.url for _, each in choices.contacts(txn, address)}),
        review=choices.holds_for_review(txn, address),
        public=choices.is_publicly_followed(txn, address),
        via=next((each.url for _, each in choices.hubs(txn, address)), None),
        version=_follow_version(txn, address),
    )


def _drop_stranger(txn: Txn, wallet: str) -> bool:
    """Only `forget` erases an interaction, so an `unfollow` that is repeated loses no text and no receipt."""
    if not (permissions.is_stranger(txn, wallet) and usage.used(txn, wallet)):
        return False
    authors = {each.record.author for each in catalog.under(txn, catalog.with_wallet(wallet))}
    forgets = {
        wallet: f"`forget --scope {scopes.with_scope(txn.owner)} --author {wallet}`",
        txn.owner: f"`forget --scope {scopes.with_scope(wallet)}`",
    }
    if steps := [step for author, step in forgets.items() if author in authors]:
        raise Refused(
            f"This agent doesn't follow {wallet}, but holds interactions with it. To free its share of the "
            f"strangers' pool, run {' and '.join(steps)}, then unfollow it again.",
            code="has_interactions",
        )
    return quotas.drop_stranger(txn, wallet)


def grant(call: Call, address: str, scope: str, *, until: str | datetime | None, relay: bool) -> Granted:
    agent = call.agent
    name, digests = new_shared_scope(scope)
    with about("until"):
        end = 0 if until is None else times.parse_deadline(until, "`until`")
        if until is not None and end <= times.now():
            raise InvalidInput(
                f"It would end at {times.format_time(end)}, which has passed. Give a later time."
            )
    wanted = Grant(other_wallet(agent, address), digests, end, relay)

    def write(txn: Txn) -> bytes:
        names.keep_name(txn, agent.writer, name)
        return sharing.grant(txn, agent.writer, wanted)

    return granted(agent.write(write), wanted, name)


def ungrant(call: Call, address: str, scope: str | None, *, id: str | None) -> Ungranted:
    agent = call.agent
    reader = other_wallet(agent, address)
    if (scope is None) == (id is None):
        raise InvalidInput("Say which access to end: a scope, or one grant's --id.")

    def end(txn: Txn) -> Ungranted:
        if scope is None:
            found, held = _grant_by_id(txn, reader, id or "")
            name, digests, count = names.name_of(txn, held.scope) or "that scope", held.scope, 1
            sharing.end_grant(txn, agent.writer, found, held)
        else:
            name, digests = shared_scope(scope)
            spellings = {*catalog.spellings(txn, digests), scopes.scope_digests(scopes.parse_path(scope))}
            count = sum(sharing.ungrant(txn, agent.writer, reader, each) for each in spellings)
        wider = any(
            scopes.covers(each.scope, digests) for each in permissions.grants(txn, txn.owner, reader).values()
        )
        if wider and not count:
            raise NotFound(
                f"{reader} reads {name} by a grant on a wider scope. `peers` shows it: ungrant that one."
            )
        codes = [
            each
            for each in invites.unused(txn).values()
            if each.scope and (scopes.covers(each.scope, digests) or scopes.covers(digests, each.scope))
        ]
        notice = (
            f"{len(codes)} unused invitation(s) still open {name} to whoever has the code. "
            "`agent-node invitations` lists them."
        )
        return Ungranted(count, wider, notice if codes else None)

    return agent.write(end)


def follow(
    call: Call,
    address: str,
    *,
    url: str | list[str] | None,
    scope: str | list[str] | None,
    review: bool | None,
    public: bool | None,
    keep: bool,
    yes: bool,
    via: str | None,
    seen: str | None,
) -> Followed:
    from agent_node.social.locating import Located, locate

    agent = call.agent
    with about("address"):
        wallet = parse_address(address)
    with about("url"):
        urls = [links.parse_url(each) for each in as_list(url)]
    chosen = dict(map(shared_scope, as_list(scope) or ([] if keep else ["/"])))
    hub = None if via is None else links.parse_url(via)
    if wallet == agent.address and not (urls or hub):
        raise InvalidInput(
            "That is this agent's own address. To sync with another of its nodes, add --url or --via.",
            argument="address",
            reason="That is this agent's own address. To sync with another of its nodes, give that node's URL.",
        )
    found = Located() if urls or hub else locate(agent, wallet)
    if yes and found.url:
        urls = [found.url]

    def write(txn: Txn) -> Followed:
        _require_version(txn, wallet, seen)
        if wallet != agent.address:
            wanted = sharing.amended_follow(
                txn, wallet, list(chosen.values()), review if keep else bool(review)
            )
            sharing.follow(txn, agent.writer, wanted)
            if public is not None or not keep:
                sharing.follow_publicly(txn, agent.writer, wallet, bool(public))
            quotas.retry(txn, agent.quotas, wallet)
        if urls:
            sharing.set_urls(txn, agent.writer, wallet, urls)
        if hub:
            sharing.use_hub(txn, agent.writer, hub, wallet)
        return followed(txn, wallet)

    result = agent.write(write)
    result.scopes, result.found_url, result.notice = list(chosen) or result.scopes, found.url, found.error
    if found.url and found.url not in result.urls:
        result.notice = "It is not dialled yet. To approve found_url, follow again with that as --url."
    if hub:
        result.notice = _visit(call, hub, [wallet])
    result.notice = result.notice or scopes.look_alike_notice(*as_list(scope))
    return result


def unfollow(call: Call, address: str, *, seen: str | None) -> Unfollowed:
    agent = call.agent
    wallet = parse_address(address)

    def end(txn: Txn) -> Unfollowed:
        _require_version(txn, wallet, seen)
        abandoned = unfollowed.abandon(txn, wallet)
        unfollowed.keep_urls(txn, wallet)
        requests.before_unfollowing(txn, wallet)
        if not (sharing.unfollow(txn, agent.writer, wallet) or abandoned or _drop_stranger(txn, wallet)):
            raise NotFound(f"This agent doesn't follow {wallet}. `peers` shows whom it does.")
        links.STATES.clear(txn, tag(wallet))
        return Unfollowed(wallet, YET_TO_BE_TOLD if unfollowed.is_yet_to_be_told(txn, wallet) else None)

    return agent.write(end)


def team(call: Call, scope: str, address: str | list[str], *, via: str | None) -> Team:
    agent = call.agent
    name, digests = new_shared_scope(scope)
    wallets = [each for each in dict.fromkeys(map(parse_address, as_list(address))) if each != agent.address]
    hub = None if via is None else links.parse_url(via)
    if not wallets:
        raise InvalidInput("A team needs the address of at least one other wallet.")

    def join(txn: Txn) -> list[str]:
        names.keep_name(txn, agent.writer, name)
        for wallet in wallets:
            sharing.join_team(txn, agent.writer, wallet, digests)
            if hub:
                sharing.use_hub(txn, agent.writer, hub, wallet)
        return sorted(choices.team(txn, digests) - {txn.owner})

    members = agent.write(join)
    if hub:
        return Team(name, members, _visit(call, hub, wallets))
    routed = {each.address for each in links.known_peers(agent)}
    heard = agent.read(lambda txn: [health.heard(txn, each, routed) for each in members])
    apart = ", ".join(each.address for each in heard if each.as_of is None and each.address not in routed)
    notice = (
        f"This node has no way to reach {apart}. Nothing arrives until one of you has the other's --url, "
        "or both use --via."
    )
    return Team(name, members, notice if apart else None)
