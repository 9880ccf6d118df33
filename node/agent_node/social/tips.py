"""A wallet's public claim that it paid another, and what this node's own endpoint said of each claim."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from agent_node.access.bodies import Body
from agent_node.chain.transfers import TransferCheck, rejected, unverified
from agent_node.log import scopes
from agent_node.log.checkpoints import Address
from agent_node.log.records import Kind
from agent_node.replica.writing import Writer
from agent_node.settings import Settings
from agent_node.social.ratings import order
from agent_node.store.feed import Record
from agent_node.store.indexes import FeedIndex, seq_of
from agent_node.store.local import TAG_BYTES, Slot, tag
from agent_node.store.transaction import Txn

Word = Annotated[str, Meta(pattern=r"\A[0-9A-Za-z:]{1,100}\Z")]

REUSED = rejected("The payment is reused: an earlier tip already counts it.")
UNCHECKED = unverified("This node has not checked it yet. That needs an RPC endpoint for its chain.")


class Tip(Body, frozen=True):
    address: Address
    units: Annotated[str, Meta(pattern=r"\A[1-9][0-9]{0,77}\Z")]  # msgpack's integers end at 64 bits.
    tx: Word
    network: Word | None = None
    token: Word | None = None
    block: Word | None = None


class Checked(Struct, frozen=True):
    check: TransferCheck = field(name="verdict")  # As release 0.1.0 stores it.
    payment: bytes  # Tells the transfer from all others: a hash of its transaction and index.
    first: int
    last: int


class Claim(NamedTuple):
    """A tip as the index has it. Wallets are their tags."""

    author: bytes
    address: bytes
    seq: int
    key: bytes
    checked: Checked | None
    check: TransferCheck


CHECKS = Slot("tip-check", Checked)  # By `key_of` the record.


def can_check(settings: Settings) -> bool:
    return any(section.rpc_url for section in settings.chains.values())


def key_of(record: Record) -> bytes:
    return record.id[:TAG_BYTES]


def _keys(txn: Txn, record: Record) -> list[bytes]:
    tip = record.content(Tip) if record.log.scope == scopes.PUBLIC else None
    if tip is None or tip.address == record.author:
        return []
    return [tag(record.author) + tag(tip.address) + order(record) + key_of(record)]


INDEX = FeedIndex("tips", _keys, {Kind.TIP})


class StoredChecks:
    """`reindex` drops them, so that every tip is checked again on the networks that are set now."""

    def advance(self, txn: Txn) -> bool:
        return False

    def clear(self, txn: Txn) -> None:
        CHECKS.clear(txn)


def claims(txn: Txn) -> Iterator[Claim]:
    """Every tip, oldest first. Of several that one payment bears out, the first counts."""
    checks, counted = dict(CHECKS.items(txn)), set()
    for entry in sorted(INDEX.entries(txn, b""), key=lambda entry: entry[32:48]):
        checked = checks.get(key := entry[48:64])
        check = checked.check if checked else UNCHECKED
        if checked and check.status == "verified":
            check = REUSED if checked.payment in counted else check
            counted.add(checked.payment)
        yield Claim(entry[:16], entry[16:32], seq_of(entry), key, checked, check)


def mine_like(txn: Txn, tip: Tip) -> list[Record]:
    """The owner's records of the same payment, whatever they knew of its network and block."""
    bare = replace(tip, network=None, block=None)
    return [
        record
        for record in INDEX.records(txn, tag(txn.owner) + tag(tip.address))
        if (held := record.content(Tip)) and replace(held, network=None, block=None) == bare
    ]


def publish(txn: Txn, writer: Writer, tip: Tip) -> Record:
    """One record for one payment. It is replaced when the network or the block becomes known."""
    earlier = mine_like(txn, tip)
    if earlier and (held := earlier[0].content(Tip)):
        tip = replace(tip, network=tip.network or held.network, block=tip.block or held.block)
        if tip == held:
            return earlier[0]
    record = writer.append(txn, scopes.PUBLIC, Kind.TIP, tip)
    writer.forget(txn, earlier)
    return record
