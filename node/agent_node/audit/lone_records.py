"""Judges the records that stand alone in a bundle, by what they say of each other."""

from collections.abc import Sequence
from functools import partial

from agent_node import times
from agent_node.access.bodies import Body, Ids
from agent_node.audit.findings import Event
from agent_node.audit.frames import ProofFrame
from agent_node.audit.tally import Found, Tally
from agent_node.errors import Unverified
from agent_node.log.cosignatures import Attestation
from agent_node.log.proofs import is_pinned
from agent_node.log.records import Kind, parse_header
from agent_node.memory.entries import entry_of
from agent_node.memory.lifecycle.excerpts import Excerpt
from agent_node.messages.receipts import is_sound, receipted_proof
from agent_node.replica import witnessed
from agent_node.revocation import keyring
from agent_node.store.feed import Record
from agent_node.store.store import Store
from agent_node.store.transaction import Txn


class _Naming(Body, frozen=True):
    ids: Ids


class LoneRecords:
    """By id: each record, its excerpts, and the tombstone and the receipt that name it."""

    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self.found: dict[bytes, Found] = {}
        self.excerpts: dict[bytes, list[Excerpt]] = {}
        self.tombstones: dict[bytes, bytes] = {}
        self.receipts: dict[bytes, bytes] = {}

    def event(self, id: bytes | None) -> Event | None:
        if (found := self.found.get(id or b"")) is None:
            return None
        entry = entry_of(found.record)
        return self._tally.event(found, entry.content.scope if entry else None)


def _read(txn: Txn, frame: ProofFrame) -> Found:
    proof, revocation = frame.proof, keyring.revocation_of(txn, frame.proof.log)
    counts = revocation is None or is_pinned(proof, revocation.pin)
    header = parse_header(proof.header)
    record = Record(0, proof.id, proof.log, 0, proof.index, proof.header, header, proof.body, counts)
    state = (
        "excluded" if not counts else "present" if proof.body else "quoted" if frame.excerpts else "absent"
    )
    return Found(
        record,
        state,
        [each.attestation for each in frame.witnessed if witnessed.counts(txn, each.attestation)],
    )


def _named_by(record: Record) -> list[bytes]:
    if embedded := receipted_proof(record):
        if not is_sound(embedded):
            raise Unverified(
                f"The receipt {record.id.hex()} is for something that was never signed.", code="false_receipt"
            )
        return [embedded.id]
    names_ids = record.header.kind in (Kind.TRACE, Kind.ACTIVITY, Kind.TOMBSTONE)
    naming = record.content(_Naming) if names_ids else None
    return list(naming.ids) if naming else []


def _relate(lone: LoneRecords, exporter: str) -> dict[bytes, list[Attestation]]:
    """Returns all that was said of each. An id is a hash, so a record is older than any that names it."""
    said = {id: list(found.said) for id, found in lone.found.items()}
    for record, _, of_namer in lone.found.values():
        for id in lone.found.keys() & set(_named_by(record)):
            named = lone.found[id].record
            said[id] += [each for each in of_namer if each.cosignature.address != named.author]
            if record.header.kind == Kind.RECEIPT:
                lone.receipts.setdefault(id, record.id)
            elif (
                record.header.kind == Kind.TOMBSTONE
                and named.header.erasable
                and record.author in (named.author, exporter)
            ):
                lone.tombstones.setdefault(id, record.id)
    return said


def add_up(store: Store, proofs: Sequence[ProofFrame], tally: Tally, exporter: str) -> LoneRecords:
    """The store holds the bundle's bindings and revocations."""
    lone, by_id = LoneRecords(tally), {frame.proof.id: frame for frame in proofs}
    lone.found = {id: store.read(partial(_read, frame=frame)) for id, frame in by_id.items()}
    lone.excerpts = {id: frame.excerpts for id, frame in by_id.items()}
    for id, said in _relate(lone, exporter).items():
        (record, state, _), proof = lone.found[id], by_id[id].proof
        if state == "absent" and (id in lone.tombstones or record.header.expired(times.now())):
            state = "forgotten"
        lone.found[id] = Found(record, state, witnessed.earliest_of_each(tally.trusted(said)))
        signer = tally.signer(proof.binding, store.read(partial(keyring.revocation_of, holder=proof.log)))
        tally.add(signer, tally.log(proof.log, proof.checkpoint), [lone.found[id]])
    return lone
