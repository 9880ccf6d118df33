"""Appends this node's own records. Each piece of work ends with a signed checkpoint on every log it wrote."""

import os
from collections.abc import Iterable
from functools import partial
from itertools import islice

from agent_node import limits
from agent_node.access.bodies import Tombstone
from agent_node.log import merkle, scopes
from agent_node.log.checkpoints import Log, sign_checkpoint
from agent_node.log.records import Kind, make_record, record_id
from agent_node.log.scopes import Digests
from agent_node.replica import effects, sweeping
from agent_node.revocation import keyring
from agent_node.store import branches, feed
from agent_node.store.branches import Branch
from agent_node.store.feed import Arrival, Record
from agent_node.store.local import Slot
from agent_node.store.transaction import Txn
from agent_node_identity import Binding, NodeKey

_EPOCH = Slot("epoch", bytes)


def renew_epoch_if_shared(txn: Txn, log: Log) -> None:
    """Call on news from outside about a log. If it is one that this node writes, so does another copy."""
    if log.address == txn.owner and log.epoch == _EPOCH.get(txn):
        _EPOCH.delete(txn)


class _OpenLog:
    """What has been added to a branch since its last checkpoint."""

    def __init__(self, txn: Txn, key: NodeKey, branch: Branch) -> None:
        self.txn = txn
        self.key = key
        self.branch = branch
        self.frontier = branch.frontier(branch.size)
        self.seqs: list[int] = []
        self.completed: list[list[bytes]] = []
        self.body_bytes = 0

    def add(self, header: bytes, body: bytes) -> Record:
        if len(self.seqs) == limits.PAGE_RECORDS or self.body_bytes + len(body) > limits.PAGE_BYTES:
            self.seal()
        log = self.branch.log
        arrival = Arrival(self.frontier.size, record_id(log.id, header), header, body)
        record = feed.append_one(self.txn, log, self.branch.number, arrival)
        self.seqs.append(record.seq)
        self.completed.append(self.frontier.append(merkle.leaf_hash(header)))
        self.body_bytes += len(body)
        return record

    def seal(self) -> None:
        branch = self.branch
        checkpoint = sign_checkpoint(self.key, branch.log, self.frontier.size, self.frontier.root())
        branch.extend(self.seqs, self.completed, self.frontier, checkpoint, self.body_bytes)
        self.seqs, self.completed, self.body_bytes = [], [], 0


class Writer:
    """A node key with its binding. What it appends is in the feed at once, and in its branch on `txn.finish`."""

    def __init__(self, key: NodeKey, binding: Binding, mark_key: bytes | None = None) -> None:
        self.mark_key = mark_key
        self.key = key
        self.binding = binding

    def append(self, txn: Txn, scope: Digests, kind: Kind, content: object, expiry: int = 0) -> Record:
        header, body = make_record(kind, content, txn.now, expiry)
        log = txn.until_finish((_OpenLog, scope), partial(self._open, txn, scope), _OpenLog.seal)
        record = log.add(header, body)
        if effects.has_effects(record.header, body):
            effects.settle(txn, [record.seq])
        if kind in sweeping.CAUSES:
            txn.on_finish(partial(sweeping.sweep, txn))
        return record

    def forget(self, txn: Txn, records: Iterable[Record]) -> list[Record]:
        """Tombstone records: the owner's in their own scopes, for its readers, and peers' in `/.node`."""
        by_scope: dict[Digests, dict[bytes, None]] = {}
        for record in records:
            scope = record.log.scope if record.author == txn.owner else scopes.NODE
            by_scope.setdefault(scope, {})[record.id] = None
        tombstones = []
        for scope, ids in by_scope.items():
            left = iter(ids)
            while some := list(islice(left, limits.IDS_PER_RECORD)):
                tombstones.append(self.append(txn, scope, Kind.TOMBSTONE, Tombstone(some)))
        return tombstones

    def _open(self, txn: Txn, scope: Digests) -> _OpenLog:
        keyring.refuse_revoked(txn, self.binding, "This node")
        if (epoch := _EPOCH.get(txn)) is None:
            epoch = os.urandom(16)
            _EPOCH.put(txn, epoch)
        log = Log(txn.owner, self.key.public, epoch, scope)
        return _OpenLog(txn, self.key, branches.to_append_to(txn, log))
