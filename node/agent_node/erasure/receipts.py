"""Signs for each notice twice: once this node has dropped what it names, and once its file is compacted.

An honoured request is answered twice in the same way. The second answer waits until all who read what it erased have
compacted too.
"""

from itertools import islice

from msgspec.structs import replace

from agent_node import limits
from agent_node.access import permissions
from agent_node.agent import Agent
from agent_node.erasure import records
from agent_node.erasure.records import Answer, ErasureReceipt, body_of, is_to, own_replies
from agent_node.erasure.states import assess
from agent_node.log import scopes
from agent_node.log.checkpoints import Log
from agent_node.log.records import Kind
from agent_node.log.scopes import Digests
from agent_node.memory.erase.notices import Notice
from agent_node.peers import freshness, links, unfollowed
from agent_node.replica.writing import Writer
from agent_node.revocation import keyring
from agent_node.store import branches, feed, indexes
from agent_node.store.feed import Record, seq_key
from agent_node.store.local import Slot, tag
from agent_node.store.transaction import Txn

_READ = Slot("notices-read", int)  # How far into the feed.
_UNDROPPED = Slot("notice-undropped", int)  # This and the next hold seqs, each under itself.
_UNCOMPACTED = Slot("notice-uncompacted", int)
_KINDS = frozenset({Kind.ERASURE_NOTICE, Kind.ERASURE_RECEIPT, Kind.ERASURE_ANSWER})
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
    """The notices to this wallet, and its own answers that a receipt may have finished."""
    changed, position = feed.changes(txn, _READ.get(txn) or 0, _BATCH, _KINDS)
    found: list[int] = []
    for record in filter(None, changed.values()):
        if receipt := body_of(record, ErasureReceipt):
            found += (each.seq for each in records.INDEX.records(txn, records.CAUSED + receipt.erasure))
        elif answer := body_of(record, Answer):
            found += [record.seq] if record.author == txn.owner and not answer.compacted else []
        elif is_to(record, txn.owner):
            found.append(record.seq)
    return found, position


def _ready(txn: Txn) -> list[int]:
    """The waiting notices that can be signed for now."""
    ready = [seq for seq in _UNDROPPED.values(txn) if _is_dropped(txn, seq)]
    if not feed.ERASURE_PENDING.get(txn):
        ready += (seq for _, seq in islice(_UNCOMPACTED.items(txn), _BATCH))
    return ready


def _answer_again(txn: Txn, writer: Writer, answer: Answer) -> None:
    if answer.caused is None or (request := indexes.find(txn, answer.request)) is None:
        return
    if any(each.compacted and each.caused == answer.caused for _, each in own_replies(txn, request, Answer)):
        return
    caused = assess(txn.owner, records.of_erasure(txn, answer.caused), txn.now)
    if caused and all(each.is_settled for each in caused.wallets):
        reply(txn, writer, request.author, replace(answer, compacted=True))


def reply(txn: Txn, writer: Writer, to: str, body: ErasureReceipt | Answer) -> None:
    kind = Kind.ERASURE_ANSWER if isinstance(body, Answer) else Kind.ERASURE_RECEIPT
    writer.append(txn, scopes.with_digests(to), kind, body)
    unfollowed.dial_once_more(txn, to)


def _fellows(txn: Txn, me: bytes) -> tuple[bytes, ...]:
    """The wallet's other nodes that this one has dialled, or was last called by, unless they are revoked."""
    keys = {each.node_key for each in links.STATES.values(txn, tag(txn.owner)) if each.wallet == txn.owner}
    if heartbeat := freshness.view_of(txn, txn.owner).heartbeat:
        keys.add(heartbeat.binding.node_key)
    keys -= {me, b"", *(each.node_key for each in keyring.known_revocations(txn, txn.owner))}
    return tuple(sorted(keys)[: limits.BINDINGS_PER_MESSAGE])


def _sign(txn: Txn, writer: Writer, seq: int) -> None:
    _UNDROPPED.delete(txn, seq_key(seq))
    _UNCOMPACTED.delete(txn, seq_key(seq))
    record = feed.get(txn, seq)
    if record and (answer := body_of(record, Answer)):
        _answer_again(txn, writer, answer)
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
        reply(
            txn,
            writer,
            record.author,
            ErasureReceipt(notice.erasure, record.id, compacted, _fellows(txn, me)),
        )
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
        for seq in arrived:
            _UNDROPPED.put(txn, seq, seq_key(seq))
        _READ.put(txn, position)
        ready = _ready(txn)
        for seq in ready[:_BATCH]:
            _sign(txn, agent.writer, seq)
        return position < feed.position(txn) or len(ready) >= _BATCH

    if agent.read(is_due):
        agent.store.run_steps(step)
    return False
