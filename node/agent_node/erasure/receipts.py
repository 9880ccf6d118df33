"""Signs for each notice twice: once this node has dropped what it names, and once its file is compacted."""

from itertools import islice

from agent_node.access import permissions
from agent_node.agent import Agent
from agent_node.erasure.records import ErasureReceipt, body_of, is_to, own_replies
from agent_node.log import scopes
from agent_node.log.checkpoints import Log
from agent_node.log.records import Kind
from agent_node.log.scopes import Digests
from agent_node.memory.erase.notices import Notice
from agent_node.replica.writing import Writer
from agent_node.revocation import keyring
from agent_node.store import branches, feed, indexes
from agent_node.store.feed import Record, seq_key
from agent_node.store.local import Slot
from agent_node.store.transaction import Txn

_READ = Slot("notices-read", int)  # How far into the feed.
_UNDROPPED = Slot("notice-undropped", int)  # This and the next hold the seqs of notices, each under itself.
_UNCOMPACTED = Slot("notice-uncompacted", int)
_BATCH = 500


def _has_dropped(txn: Txn, notice: Record, id: bytes, scope: Digests) -> bool:
    """It holds the tombstone, which erased the bodies as it came. Or it keeps nothing of that scope."""
    if (tombstone := indexes.find(txn, id)) is not None:
        return (tombstone.header.kind, tombstone.author) == (
            Kind.TOMBSTONE,
            notice.author,
        ) and tombstone.counts
    if permissions.keeps(txn, Log(notice.author, notice.log.node_key, notice.log.epoch, scope)):
        return False
    held = branches.numbers_under(txn, notice.author, scope)
    return all(feed.log_of(txn, number).scope != scope for number in held)


def _is_dropped(txn: Txn, seq: int) -> bool:
    """Also true of a notice that has gone, so that it stops waiting."""
    record = feed.get(txn, seq)
    if record is None or (notice := body_of(record, Notice)) is None:
        return True
    return all(_has_dropped(txn, record, *each) for each in notice.tombstones)


def _arrived(txn: Txn) -> tuple[list[int], int]:
    changed, position = feed.changes(txn, _READ.get(txn) or 0, _BATCH, {Kind.ERASURE_NOTICE})
    return [seq for seq, each in changed.items() if each and is_to(each, txn.owner)], position


def _ready(txn: Txn) -> list[int]:
    """The waiting notices that can be signed for now."""
    ready = [seq for seq in _UNDROPPED.values(txn) if _is_dropped(txn, seq)]
    if not feed.ERASURE_PENDING.get(txn):
        ready += (seq for _, seq in islice(_UNCOMPACTED.items(txn), _BATCH))
    return ready


def _sign(txn: Txn, writer: Writer, seq: int) -> None:
    _UNDROPPED.delete(txn, seq_key(seq))
    _UNCOMPACTED.delete(txn, seq_key(seq))
    record = feed.get(txn, seq)
    if record is None or (notice := body_of(record, Notice)) is None or not notice.tombstones:
        return
    me = writer.key.public
    said = {it.compacted for each, it in own_replies(txn, record, ErasureReceipt) if each.log.node_key == me}
    if (record.author, record.log.node_key) == (txn.owner, me):
        said.add(False)  # The notice says as much.
    compacted = not feed.ERASURE_PENDING.get(txn)
    if True in said:
        return
    if compacted not in said:
        receipt = ErasureReceipt(notice.erasure, record.id, compacted)
        writer.append(txn, scopes.with_digests(record.author), Kind.ERASURE_RECEIPT, receipt)
    if not compacted:
        _UNCOMPACTED.put(txn, seq, seq_key(seq))


def sign_receipts(agent: Agent) -> bool:
    """A chore. It commits nothing when little has arrived, and leaves nothing to do."""

    def is_due(txn: Txn) -> bool:
        if keyring.newest_revocation(txn, agent.binding):
            return False
        return feed.position(txn) - (_READ.get(txn) or 0) > _BATCH or bool(_arrived(txn)[0] or _ready(txn))

    def step(txn: Txn) -> bool:
        arrived, position = _arrived(txn)
        more = position < feed.position(txn)
        for seq in arrived:
            _UNDROPPED.put(txn, seq, seq_key(seq))
        _READ.put(txn, position)
        ready = _ready(txn)
        for seq in ready[:_BATCH]:
            _sign(txn, agent.writer, seq)
        return more or len(ready) >= _BATCH

    if agent.read(is_due):
        agent.store.run_steps(step)
    return False
