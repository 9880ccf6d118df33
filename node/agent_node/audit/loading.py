"""Takes a bundle into a new store by the rules of a sync. Audit reads a bundle this way, and so does restore."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from agent_node import limits, times
from agent_node.audit import frames
from agent_node.audit.frames import BundleReader, Content
from agent_node.errors import Unverified
from agent_node.log import merkle
from agent_node.log.cosignatures import check_attestation
from agent_node.log.pages import CheckedPage, check_page
from agent_node.log.proofs import check_fork, check_proof
from agent_node.replica import acceptance, attestations, effects, pending_revocations, revocations, witnessed
from agent_node.revocation import keyring
from agent_node.store import indexes
from agent_node.store.store import Store
from agent_node.store.transaction import Txn

_BATCH_RECORDS = 10 * limits.PAGE_RECORDS


class _Checked(NamedTuple):
    frame: Content
    page: CheckedPage | None = None


def _check_witnessed(frame: frames.ProofFrame) -> None:
    proof, leaf = frame.proof, merkle.leaf_hash(frame.proof.header)
    for each in frame.witnessed:
        check_attestation(each.attestation, times.now())
        head = each.attestation.tree_head
        if each.attestation.log != proof.log or not merkle.check_inclusion(
            leaf, proof.index, head.size, each.path, head.root
        ):
            raise Unverified(
                f"A cosignature was made for another history: it does not cover the record {proof.id.hex()}.",
                code="bad_cosignature",
            )


def _check(frame: Content) -> _Checked:
    match frame:
        case frames.PageFrame():
            return _Checked(frame, check_page(frame.page))
        case frames.BindingFrame():
            keyring.verify([frame.binding])
            for each in frame.attestations:
                check_attestation(each, times.now())
        case frames.RevocationFrame() | frames.BarredFrame():
            keyring.verify([frame.revocation])
        case frames.ForkFrame():
            check_fork(frame.fork)
        case frames.AccessFrame() | frames.ProofFrame():
            check_proof(frame.proof)
            keyring.verify([frame.proof.binding])
    if isinstance(frame, frames.ProofFrame):
        _check_witnessed(frame)
    return _Checked(frame)


def _store(txn: Txn, batch: Sequence[_Checked]) -> None:
    for frame, page in batch:
        match frame:
            case frames.PageFrame() if page is not None:
                acceptance.accept_page(txn, page)
                for id in frame.dropped:
                    if record := indexes.find(txn, id):
                        effects.excuse(txn, record)
            case frames.BindingFrame():
                keyring.add(txn, [frame.binding])
                for each in frame.attestations:
                    if witnessed.is_of_stored_history(txn, each):
                        attestations.add(txn, each, forked=witnessed.is_forked(txn, each))
            case frames.RevocationFrame():
                revocations.apply(txn, [frame.revocation], [])
            case frames.BarredFrame():
                pending_revocations.receive(txn, [frame.revocation], [], [])
            case frames.PinFrame():
                revocations.apply(txn, [], [(frame.log, frame.entry)])
            case frames.ForkFrame():
                acceptance.accept_fork(txn, frame.fork)
            case frames.AccessFrame():
                keyring.add(txn, [frame.proof.binding])
                acceptance.accept_access_proof(txn, frame.proof)


def load(
    reader: BundleReader,
    store: Store,
    advance: Callable[[int], object] = lambda size: None,
    on_proof: Callable[[frames.ProofFrame], object] = lambda frame: None,
    on_local: Callable[[frames.LocalFrame], object] = lambda frame: None,
) -> None:
    """On any error the store is half filled, so it must be one that the caller can throw away."""
    keyring.verify([reader.opening.exporter])
    batch: list[_Checked] = []
    records, start = 0, reader.offset
    for frame in reader.frames():
        if isinstance(frame, frames.LocalFrame):
            on_local(frame)
            continue
        batch.append(_check(frame))
        if isinstance(frame, frames.ProofFrame):
            on_proof(frame)
        records += len(frame.page.headers) if isinstance(frame, frames.PageFrame) else 1
        if records >= _BATCH_RECORDS or reader.offset - start > limits.PAGE_BYTES:
            store.write(partial(_store, batch=batch))
            advance(reader.offset - start)
            batch, records, start = [], 0, reader.offset
    store.write(partial(_store, batch=batch))
