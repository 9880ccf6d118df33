"""What two nodes say to each other. `offer` and `push` carry the same messages as `heads` and `pages`."""

from collections.abc import Generator
from typing import Annotated, Generic, TypeVar

from msgspec import Meta, Raw, Struct

from agent_node import limits
from agent_node.errors import Refused
from agent_node.log.checkpoints import Address, Checkpoint, Log, TreeHead
from agent_node.log.hashing import Hash
from agent_node.log.packing import pack, unpack
from agent_node.log.pages import Page
from agent_node.log.pins import PinEntry
from agent_node.log.proofs import Fork, Proof
from agent_node.peers.heartbeats import Heartbeat
from agent_node_identity import Binding, Revocation

Q = TypeVar("Q")
A = TypeVar("A")
T = TypeVar("T")

Many = Annotated[list[T], Meta(max_length=limits.HEADS_PER_MESSAGE)]
Few = Annotated[list[T], Meta(max_length=limits.BINDINGS_PER_MESSAGE)]
Opaque = Annotated[bytes, Meta(max_length=256)]
Exchange = Generator[bytes, bytes, T]
"""Yields each request's payload, is sent its reply, and returns its result."""


class Message(Struct, omit_defaults=True, kw_only=True):
    pass


class Relayed(Struct, array_like=True):
    author: Address
    heartbeat: Heartbeat | None
    whole: bool  # Whether the sender passes on all that the author grants the reader.


class Freshness(Message):
    """It holds once the reader has all that its sender announced."""

    heartbeat: Heartbeat | None = None
    relayed: Many[Relayed] = []


class Since(Message):
    cursor: Opaque = b""
    appetite: Opaque = b""
    wait: Annotated[int, Meta(ge=0)] = 0
    receipts: bool = False  # Whether the caller signs for erasures. One that doesn't is refused.
    cosigned: Opaque | None = None  # See `cosigning.skip_ahead`, as in `Heads`.
    freshness: Freshness | None = None


class Head(Struct, array_like=True):
    log: Log
    checkpoint: Checkpoint
    pins: Annotated[list[PinEntry], Meta(max_length=limits.BRANCHES_PER_LOG)]
    fork: Fork | None


class Want(Struct, array_like=True):
    log_id: Hash
    tree_head: TreeHead
    haves: Annotated[list[TreeHead], Meta(max_length=limits.BRANCHES_PER_LOG)]


class Wants(Message):
    wants: Many[Want] = []
    bodies: Many[Hash] = []


class Pages(Message):
    bindings: Few[Binding] = []
    pages: Many[Page] = []
    bodies: Many[tuple[Hash, bytes]] = []
    rest: Many[Want] = []


class Heads(Message):
    cursor: Opaque = b""
    more: bool = False
    restarted: bool = False
    appetite: Opaque = b""
    revocations: Few[Revocation] = []
    proofs: Many[Proof] = []
    heads: Many[Head] = []
    complete: Many[Revocation] = []
    lacks: Many[Hash] = []
    fresh: Pages | None = None
    cosigned: Opaque | None = None
    freshness: Freshness | None = None

    @property
    def has_news(self) -> bool:
        return bool(self.revocations or self.proofs or self.heads or self.complete)


class Taken(Message):
    received: int = 0


class Request(Struct, array_like=True):
    operation: Annotated[str, Meta(max_length=64)]
    message: Raw


class Failure(Struct, array_like=True):
    code: Annotated[str, Meta(pattern=r"\A[a-z_]{1,40}\Z")]
    message: Annotated[str, Meta(max_length=2_000)]


class Reply(Struct, array_like=True):
    failure: Failure | None
    message: Raw


def too_old(who: str) -> Refused:
    return Refused(
        f"{who} runs too old a release of agent-node, whose `forget` would leave conversations behind. "
        "Upgrade it, and sync again.",
        code="too_old",
    )


class PeerOperation(Generic[Q, A]):
    def __init__(self, name: str, request: type[Q], answer: type[A]) -> None:
        self.name = name
        self.request = request
        self.answer = answer

    def payload(self, request: Q) -> bytes:
        return pack((self.name, request))

    def ask(self, request: Q) -> Exchange[A]:
        reply = unpack((yield self.payload(request)), Reply, "reply")
        if reply.failure is not None:
            if reply.failure.code == "unknown_operation":
                raise too_old("The node at this URL")
            raise Refused(f"The peer refused, saying: {reply.failure.message!r}", code=reply.failure.code)
        return unpack(memoryview(reply.message), self.answer, "reply")


HEADS = PeerOperation("heads", Since, Heads)
PAGES = PeerOperation("pages", Wants, Pages)
OFFER = PeerOperation("offer", Heads, Wants)
PUSH = PeerOperation("push", Pages, Taken)
