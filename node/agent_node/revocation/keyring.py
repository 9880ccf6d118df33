"""What wallets have signed: verified bindings, revocations, and the entries of their pins."""

from collections.abc import Iterable
from functools import lru_cache

from agent_node import limits
from agent_node.errors import Unverified
from agent_node.log.checkpoints import Log
from agent_node.log.cosignatures import Cosignature
from agent_node.log.pins import PinEntry
from agent_node.revocation import rules
from agent_node.store.local import Slot, tag
from agent_node.store.transaction import Txn
from agent_node_identity import Binding, IdentityError, Revocation

BINDINGS = Slot("binding", Binding)
REVOCATIONS = Slot("revocation", Revocation)
PINS = Slot("pin", PinEntry)  # Under `entry_place`.
BARRED = Slot(
    "barred", Revocation
)  # Heard, but not applied until its entries are here: see `pending_revocations`.
WAITING = Slot("waiting-pin", tuple[Log, PinEntry])  # The entries that a barred key's pin has so far.

Holder = Log | Binding | Revocation | Cosignature  # What names a wallet and a node key.


def place(holder: Holder) -> bytes:
    return tag(holder.address) + holder.node_key


def entry_place(log: Log, entry: PinEntry) -> bytes:
    return place(log) + log.id + entry.index.to_bytes(8)


def log_id_at(entry_place: bytes) -> bytes:
    return entry_place[-40:-8]


def binding_of(txn: Txn, holder: Holder) -> Binding | None:
    return BINDINGS.get(txn, place(holder))


def unknown(txn: Txn, bindings: Iterable[Binding]) -> list[Binding]:
    """Those of one message that are still to be verified."""
    new = {place(each): each for each in bindings if binding_of(txn, each) is None}
    if len(new) > limits.BINDINGS_PER_MESSAGE:
        raise Unverified(
            f"A message has more than {limits.BINDINGS_PER_MESSAGE} new bindings.", code="oversized"
        )
    return list(new.values())


def add(txn: Txn, verified: Iterable[Binding]) -> None:
    for binding in verified:
        BINDINGS.put(txn, binding, place(binding))


def revocation_of(txn: Txn, holder: Holder) -> Revocation | None:
    """The one whose pin decides what counts. Whether a key may still act is `newest_revocation`."""
    return REVOCATIONS.get(txn, place(holder))


def newest_revocation(txn: Txn, holder: Holder) -> Revocation | None:
    """The key's newest revocation, whether or not its pin is applied yet."""
    return rules.newest(revocation_of(txn, holder), BARRED.get(txn, place(holder)))


def known_revocations(txn: Txn, address: str | None = None) -> list[Revocation]:
    """The newest for each revoked key of one wallet, or of all."""
    prefix = tag(address) if address else b""
    held = [*REVOCATIONS.values(txn, prefix), *BARRED.values(txn, prefix)]
    return [each for each in dict.fromkeys(held) if each == newest_revocation(txn, each)]


def refuse_revoked(txn: Txn, holder: Binding, who: str) -> None:
    if revocation := newest_revocation(txn, holder):
        raise Unverified(
            f"{who} uses the node key {revocation.node_key.hex()}, which {revocation.address} revoked "
            f"on {revocation.signed}. It must register again, with a new node key.",
            code="revoked",
        )


def is_barred(txn: Txn, holder: Log) -> bool:
    return bool(BARRED.get(txn, place(holder))) and not revocation_of(txn, holder)


def pin_entries(txn: Txn, log: Log) -> list[PinEntry]:
    return PINS.values(txn, place(log) + log.id)


def verify(statements: Iterable[Binding | Revocation]) -> None:
    """Check wallets' signatures. That is slow, so do it outside a transaction. Recent successes are remembered."""
    for statement in statements:
        _verify(statement)


@lru_cache(maxsize=1_024)
def _verify(statement: Binding | Revocation) -> None:
    try:
        statement.verify()
    except IdentityError as error:
        what = type(statement).__name__.lower()
        raise Unverified(f"A {what} is not its wallet's: {error}", code=f"bad_{what}") from None
