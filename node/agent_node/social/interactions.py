"""What two wallets sent each other, and the receipts that neither can deny afterwards."""

from typing import ClassVar

from msgspec import Struct

from agent_node.access.bodies import Body
from agent_node.agent import Agent
from agent_node.errors import Unverified
from agent_node.log import scopes
from agent_node.log.proofs import Proof, check_proof
from agent_node.log.records import Kind
from agent_node.memory import catalog
from agent_node.memory.entries import Content, Entry, entry_of
from agent_node.memory.lifecycle import traces
from agent_node.replica import proving
from agent_node.replica.writing import Writer
from agent_node.revocation import keyring
from agent_node.store import feed
from agent_node.store.feed import Record
from agent_node.store.indexes import FeedIndex
from agent_node.store.local import Slot
from agent_node.store.transaction import Txn
from agent_node.times import format_time

_ACKNOWLEDGED = Slot("acknowledged", int)
_BATCH = 500


class Receipt(Body, frozen=True):
    proof: Proof


class Interaction(Struct, kw_only=True):
    COLUMNS: ClassVar = ("id", "at", "author", "to", "run", "receipted", "text")

    id: str
    author: str
    to: str
    text: str
    at: str
    run: str | None
    receipted: bool
    scope: str | None = None  # That it is tied to.


def receipted_proof(record: Record) -> Proof | None:
    """The interaction that a receipt is for, if that was sent to the receipt's author."""
    receipt = record.content(Receipt) if record.header.kind == Kind.RECEIPT else None
    if receipt is None or record.log.scope != scopes.with_digests(receipt.proof.log.address):
        return None
    return receipt.proof if receipt.proof.log.scope == scopes.with_digests(record.author) else None


def is_sound(proof: Proof) -> bool:
    """A receipt's author chose the proof inside it, so that is evidence only if it verifies by itself."""
    try:
        header = check_proof(proof)
        keyring.verify([proof.binding])
    except Unverified:
        return False
    return header.kind == Kind.INTERACTION


def _receipt_keys(txn: Txn, record: Record) -> list[bytes]:
    proof = receipted_proof(record)
    return [] if proof is None else [proof.id]


RECEIPTS = FeedIndex("receipts", _receipt_keys, {Kind.RECEIPT})


def receipt_for(txn: Txn, interaction: Record) -> Record | None:
    return next(RECEIPTS.records(txn, interaction.id), None)


def write(txn: Txn, writer: Writer, to: str, text: str, run: str | None, about: str | None = None) -> Record:
    content = Content(scope=scopes.with_scope(to), text=text, run=run, about=about)
    record = writer.append(txn, scopes.with_digests(to), Kind.INTERACTION, content)
    _tie_to_its_run(txn, writer, record)
    return record


def _tie_to_its_run(txn: Txn, writer: Writer, interaction: Record) -> None:
    if (entry := entry_of(interaction)) and entry.content.run:
        traces.tie(txn, writer, entry.content.run, [interaction.id])


def prefix(address: str | None) -> bytes:
    """Where the catalog has the interactions with one wallet, or with all."""
    return catalog.in_scope(scopes.WITH) if address is None else catalog.with_wallet(address)


def view(txn: Txn, entry: Entry) -> Interaction:
    return Interaction(
        id=entry.record.id.hex(),
        author=entry.record.author,
        to=entry.content.scope.rpartition("/")[2],
        text=entry.content.text,
        at=format_time(entry.at),
        run=entry.content.run,
        scope=entry.content.about,
        receipted=receipt_for(txn, entry.record) is not None,
    )


def _unanswered(txn: Txn) -> tuple[list[Record], int]:
    """A batch of the interactions that have come and have no receipt, and how far the feed was read."""
    changed, position = feed.changes(txn, _ACKNOWLEDGED.get(txn) or 0, _BATCH, {Kind.INTERACTION})
    inbox = scopes.with_digests(txn.owner)
    incoming = [
        each for each in changed.values() if each and each.log.scope == inbox and each.author != txn.owner
    ]
    return [each for each in incoming if each.counts and each.body and not receipt_for(txn, each)], position


def acknowledge(agent: Agent) -> None:
    """Sign a receipt for each interaction that has arrived. It commits nothing when little else has."""

    def is_due(txn: Txn) -> bool:
        if keyring.newest_revocation(txn, agent.binding):
            return False
        return feed.position(txn) - (_ACKNOWLEDGED.get(txn) or 0) > _BATCH or bool(_unanswered(txn)[0])

    def step(txn: Txn) -> bool:
        records, position = _unanswered(txn)
        more = position < feed.position(txn)
        for record in records:
            receipt = Receipt(proving.prove(txn, record, with_body=False))
            agent.writer.append(txn, scopes.with_digests(record.author), Kind.RECEIPT, receipt)
            _tie_to_its_run(txn, agent.writer, record)
        _ACKNOWLEDGED.put(txn, position)
        return more

    if agent.read(is_due):
        agent.store.run_steps(step)
