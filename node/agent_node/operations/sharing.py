"""Who may read what, and whom this agent follows."""

from typing import Annotated

from agent_node.calls import Call
from agent_node.connections import grants
from agent_node.connections.grants import (
    Followed,
    Granted,
    Team,
    Unfollowed,
    Ungranted,
)
from agent_node.operations import arguments as arg
from agent_node.operations.arguments import doc
from agent_node.operations.declaration import operation

Via = Annotated[
    str | None, doc("A hub's URL, for when neither of you can accept connections. Both give the same.")
]
Seen = Annotated[
    str | None, doc("Do nothing unless this is still its `follow_version` in `peers`, or `none`.")
]


@operation("admin", "0x5aAe...eAed /sales", "0x5aAe...eAed /sales --until 30d --relay")
def grant(
    call: Call,
    address: arg.Address,
    scope: arg.Scope,
    *,
    until: Annotated[arg.Time | None, doc("End it at this time, or after this long (30d).")] = None,
    relay: Annotated[
        bool, doc("Let it pass these logs on to your other readers. It then sees all your grants.")
    ] = False,
) -> Granted:
    """Let a wallet read a scope and all below it."""
    return grants.grant(call, address, scope, until=until, relay=relay)


@operation("admin", "0x5aAe...eAed /sales", "0x5aAe...eAed --id 5d02c7e1f9ab")
def ungrant(
    call: Call,
    address: arg.Address,
    scope: Annotated[str | None, doc("A path such as /sales.")] = None,
    *,
    id: Annotated[str | None, doc("In place of a scope: only this grant, by its id in `peers`.")] = None,
) -> Ungranted:
    """End a wallet's grants and teams on a scope and below it.

    Its node drops its copy on the next sync. `still_reads` says that a grant on a wider scope remains.
    """
    return grants.ungrant(call, address, scope, id=id)


@operation("admin", "0x5aAe...eAed --url http://10.0.0.7:7702", "0x5aAe...eAed --scope /sales --review")
def follow(
    call: Call,
    address: arg.Address,
    *,
    url: Annotated[
        arg.Many[str], doc("Its `peer_url`, or a relay's. An agent of this home needs none.")
    ] = None,
    scope: Annotated[arg.Many[str], doc("Keep only this scope of what it grants.")] = None,
    review: Annotated[bool | None, doc("Hold its memories as proposed until you approve them.")] = None,
    public: Annotated[
        bool | None, doc("Let anyone see that you follow it, and pass on its profile and ratings.")
    ] = None,
    keep: Annotated[bool, doc("Keep the present scopes and flags, apart from those that you give.")] = False,
    yes: Annotated[bool, doc("Approve the URL that is found for it, unseen.")] = False,
    via: Via = None,
    seen: Seen = None,
) -> Followed:
    """Store and recall what a wallet grants you.

    Following again replaces the scopes and flags, unless you give --keep, and the URLs if you give any.
    With your own address and a URL, it syncs with another node of your wallet. With no URL, one that the
    wallet put on its chain or announced is shown as `found_url`, for you to approve.
    """
    return grants.follow(
        call,
        address,
        url=url,
        scope=scope,
        review=review,
        public=public,
        keep=keep,
        yes=yes,
        via=via,
        seen=seen,
    )


@operation("admin", "0x5aAe...eAed")
def unfollow(call: Call, address: arg.Address, *, seen: Seen = None) -> Unfollowed:
    """Stop following a wallet, drop your copy of its memories, and end any team with it.

    A wallet that you granted something is still dialled, until it has heard of your `ungrant`.
    Of a stranger whose interactions are forgotten, it frees the share of the strangers' pool.
    """
    return grants.unfollow(call, address, seen=seen)


@operation("admin", "/projects/apollo 0x5aAe...eAed 7EcD...LtV")
def team(
    call: Call,
    scope: arg.Scope,
    address: Annotated[str | list[str], doc("Each teammate's address.")],
    *,
    via: Via = None,
) -> Team:
    """Share one scope as equals: grant it, follow it, and let teammates' versions replace yours.

    Each teammate runs the same. `ungrant` or `unfollow` ends it, and brings your own versions back.
    """
    return grants.team(call, scope, address, via=via)


class SharingVerbs:
    grant = grant
    ungrant = ungrant
    follow = follow
    unfollow = unfollow
    team = team
