"""The records that two wallets exchange about one erasure, and the index that finds them."""

from typing import Annotated, TypeVar

from msgspec import Meta

from agent_node import limits, times
from agent_node.access.bodies import Body
from agent_node.log import scopes
from agent_node.log.checkpoints import Address
from agent_node.log.hashing import Hash, Size
from agent_node.log.records import Kind
from agent_node.log.scopes import Digests
from agent_node.memory.catalog import time_key
from agent_node.memory.erase.notices import Notice
from agent_node.store.feed import Record
from agent_node.store.indexes import FeedIndex
from agent_node.store.local import tag
from agent_node.store.transaction import Txn


class ErasureReceipt(Body, frozen=True):
    """One node's word that it has dropped what a notice names and, if `compacted`, rewritten its file.

    `fellows` are the keys of the other nodes of its wallet that it syncs with, and which must sign too.
    """

    erasure: Hash
    notice: Hash
    compacted: bool = False
    fellows: Annotated[tuple[Hash, ...], Meta(max_length=limits.BINDINGS_PER_MESSAGE)] = ()


class Request(Body, frozen=True):
    """Asks a wallet to erase what it wrote in a scope, or derived from the asker's records there."""

    erasure: Hash
    to: Address
    scope: Digests


class Answer(Body, frozen=True):
    """One that erased anything is signed again, with `compacted`, once the erasure that it `caused` has ended."""

    erasure: Hash
    request: Hash
    honoured: bool = False
    records: Size = 0
    caused: Hash | None = None
    compacted: bool = False


AnyBody = Notice | ErasureReceipt | Request | Answer
T = TypeVar("T", bound=AnyBody)

_BODIES: dict[int, type[AnyBody]] = {
    Kind.ERASURE_NOTICE: Notice,
    Kind.ERASURE_RECEIPT: ErasureReceipt,
    Kind.ERASURE_REQUEST: Request,
    Kind.ERASURE_ANSWER: Answer,
}

# What follows each letter in a key.
OF_ERASURE = b"e"  # The erasure's id.
REPLY_TO = b"r"  # The id of a notice or request, the author of the reply.
OWN = b"o"  # The time, the erasure's id. Of the owner's notices to itself.
IN_SCOPE = b"i"  # A scope's hash, and then as OWN. Of those that erased in that scope or below it.
SHARED = b"s"  # As OWN. Of those that name another wallet.
ASKED_BY = b"q"  # The author, the erasure's id. Of the requests to the owner.
CAUSED = b"c"  # The id of the owner's own erasure. Of the answers that it carried out.


def body_of(record: Record, kind: type[T]) -> T | None:
    return record.content(kind) if _BODIES.get(record.header.kind) is kind else None


def erasure_of(record: Record) -> bytes | None:
    kind = _BODIES.get(record.header.kind)
    body: AnyBody | None = record.content(kind) if kind else None
    return body.erasure if body else None


def is_to(record: Record, wallet: str) -> bool:
    return record.log.scope == scopes.with_digests(wallet)


def is_future_dated(record: Record, now: int) -> bool:
    return record.header.time > now + limits.CLOCK_SKEW_SECONDS * times.SECOND


def asking(author: str, request: Request) -> bytes:
    return tag(author) + request.erasure


def _keys(txn: Txn, record: Record) -> list[bytes]:
    body: AnyBody | None = record.content(_BODIES[record.header.kind])
    if body is None:
        return []
    keys = [OF_ERASURE + body.erasure]
    if isinstance(body, ErasureReceipt):
        keys.append(REPLY_TO + body.notice + tag(record.author))
    elif isinstance(body, Answer):
        keys.append(REPLY_TO + body.request + tag(record.author))
        keys += [CAUSED + body.caused] if body.caused and record.author == txn.owner else []
    elif isinstance(body, Request):
        if is_to(record, txn.owner) and record.author != txn.owner:
            keys.append(ASKED_BY + asking(record.author, body))
    elif record.author == txn.owner and is_to(record, txn.owner):
        place = time_key(record.header.time) + body.erasure
        erased_in = {level for _, scope in body.tombstones for level in scopes.subject_of(scope)}
        keys += [OWN + place, *(IN_SCOPE + each + place for each in erased_in)]
        keys += [SHARED + place] if body.notices or body.requests else []
    return keys


INDEX = FeedIndex("erasures", _keys, _BODIES, version=2)


def of_erasure(txn: Txn, erasure: bytes) -> list[Record]:
    return list(INDEX.records(txn, OF_ERASURE + erasure))


def own_replies(txn: Txn, record: Record, kind: type[T]) -> list[tuple[Record, T]]:
    found = INDEX.records(txn, REPLY_TO + record.id + tag(txn.owner))
    return [(each, body) for each in found if (body := body_of(each, kind))]
