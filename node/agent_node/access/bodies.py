"""The bodies of the records that trust rests on. A reader passes over fields that it doesn't know."""

from typing import Annotated

from msgspec import Meta, Struct

from agent_node import limits
from agent_node.log.checkpoints import Address
from agent_node.log.hashing import Hash
from agent_node.log.scopes import ROOT, Digests

Ids = Annotated[list[Hash], Meta(max_length=limits.IDS_PER_RECORD)]
Url = Annotated[str, Meta(max_length=2 * limits.NAME_BYTES)]


class Body(Struct, frozen=True, omit_defaults=True):
    pass


class Tombstone(Body, frozen=True):
    ids: Ids


class Supersede(Body, frozen=True):
    by: Hash
    ids: Ids


class Restore(Body, frozen=True):
    """Takes its wallet's supersede back, for these records of teammates."""

    supersede: Hash
    ids: Ids


class Grant(Body, frozen=True):
    reader: Address
    scope: Digests
    until: Annotated[int, Meta(ge=0, le=2**63 - 1)] = 0
    relay: bool = False


class Ungrant(Body, frozen=True):
    reader: Address
    ids: Ids


class Follow(Body, frozen=True):
    address: Address
    scopes: tuple[Digests, ...] = (ROOT,)
    review: bool = False


class Contact(Body, frozen=True):
    address: Address
    url: Url
    announced: bool = False  # The wallet chose it, and the owner has not approved it.


class Hub(Body, frozen=True):
    """With no address, it only keeps a mailbox there."""

    url: Url
    address: Address | None = None


class Teammate(Body, frozen=True):
    address: Address
    scope: Digests


class PublicFollow(Body, frozen=True):
    address: Address


class Endpoint(Body, frozen=True):
    url: Url
