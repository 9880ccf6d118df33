"""Signs for each message that arrives, so that neither wallet can deny it afterwards."""

from agent_node.access.bodies import Body
from agent_node.agent import Agent
from agent_node.errors import Unverified
from agent_node.log import scopes
from agent_node.log.proofs import Proof, check_proof
from agent_node.log.records import Kind
from agent_node.memory.entries import entry_of
from agent_node.messages.threads import tie_to_runs
from agent_node.replica import proving
from agent_node.replica.writing import Writer
from agent_node.revocation import keyring
from agent_node.store import feed
from agent_node.store.feed import Record
from agent_node.store.indexes import FeedIndex
from agent_node.store.local import Slot
from agent_node.store.transaction import Txn

_ACKNOWLEDGED = Slot("acknowledged", int)
_BATCH = 500


class Receipt(Body, frozen=True):
    proof: Proof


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


INDEX = FeedIndex("receipts", _receipt_keys, {Kind.RECEIPT})


def receipt_for(txn: Txn, interaction: Record) -> Record | None:
    return next(INDEX.records(txn, interaction.id), None)


def sign_for(txn: Txn, writer: Writer, message: Record) -> None:
    receipt = Receipt(proving.prove(txn, message, with_body=False))
    writer.append(txn, scopes.with_digests(message.author), Kind.RECEIPT, receipt)


def _unreceipted(txn: Txn) -> tuple[list[Record], int]:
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
        return feed.position(txn) - (_ACKNOWLEDGED.get(txn) or 0) > _BATCH or bool(_unreceipted(txn)[0])

    def step(txn: Txn) -> bool:
        records, position = _unreceipted(txn)
        more = position < feed.position(txn)
        for record in records:
            sign_for(txn, agent.writer, record)
            if entry := entry_of(record):
                tie_to_runs(txn, agent.writer, entry)
        _ACKNOWLEDGED.put(txn, position)
        return more

    if agent.read(is_due):
        agent.store.run_steps(step)
