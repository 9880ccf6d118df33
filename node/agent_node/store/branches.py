"""Stored logs. A log is one branch, or several once it has forked; a record that they share is stored once."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from msgspec import Struct

from agent_node import limits
from agent_node.errors import StoreError
from agent_node.log import merkle
from agent_node.log.checkpoints import Checkpoint, Log, TreeHead
from agent_node.log.packing import pack
from agent_node.log.scopes import Digests, covers
from agent_node.store import feed
from agent_node.store.datafile import RECOVERY
from agent_node.store.feed import Record
from agent_node.store.local import Slot, tag
from agent_node.store.transaction import Txn, unpack_row

# A branch's rows sort so that those which a commit changes, its latest runs and its head, share a page.
_CHECKPOINT, _NODE, _RUN, HEAD = b"c", b"n", b"r", b"z"
_RUN_ROW = struct.Struct(">QQ")  # Under the position at which a run ends: where it starts, and its first seq.
_LOWEST_STORED_LEVEL = 4  # Smaller subtrees are hashed again from their headers.
_LAST_BRANCH = Slot("last-branch", int)


class Head(Struct, array_like=True):
    checkpoint: Checkpoint
    peaks: list[bytes]
    changed: int  # The feed's position when the branch last grew.
    kept: int  # The size of the last checkpoint that is kept for good.
    span_bytes: int  # Of the bodies since then.
    run: tuple[int, int] | None = None  # The last, which has no row yet: where it starts, and its first seq.


class Branch:
    def __init__(self, txn: Txn, number: int, log: Log | None = None, head: Head | None = None) -> None:
        self._txn = txn
        self._table = txn.table("branches")
        self._key = number.to_bytes(4)
        self.number = number
        self.log = log or feed.log_of(txn, number)
        self.head = head or unpack_row(self._table.get(self._key + HEAD) or b"", Head)

    @property
    def size(self) -> int:
        return self.head.checkpoint.size

    def seqs(self, start: int = 0, end: int | None = None) -> Iterator[int]:
        end = self.size if end is None else min(end, self.size)
        for key, row in self._table.scan(self._key + _RUN, self._key + _RUN + (start + 1).to_bytes(8)):
            first, seq = _RUN_ROW.unpack(row)
            if first >= end:
                return
            last = int.from_bytes(key[-8:])
            yield from range(seq + max(start - first, 0), seq + min(last, end) - first)
            start = last
        if self.head.run:
            first, seq = self.head.run
            yield from range(seq + max(start - first, 0), seq + end - first)

    def records(self, start: int = 0, end: int | None = None) -> Iterator[Record]:
        return feed.get_many(self._txn, self.seqs(start, end))

    def subtree(self, level: int, position: int) -> bytes:
        if level >= _LOWEST_STORED_LEVEL:
            found = self._table.get(self._node_key(level, position))
        else:
            seqs = self.seqs(position << level, position + 1 << level)
            leaves = list(map(merkle.leaf_hash, feed.raw_headers(self._txn, seqs)))
            found = merkle.subtrees_of(leaves)(level, 0) if len(leaves) == 1 << level else None
        if found is None:
            raise StoreError(
                f"The store has lost part of {self.log.origin}. {RECOVERY}", code="store_damaged"
            )
        return found

    def _node_key(self, level: int, position: int) -> bytes:
        return self._key + _NODE + (position + 1 << level).to_bytes(8) + bytes([level])

    def frontier(self, size: int) -> merkle.Frontier:
        if size == self.size:
            return merkle.Frontier(size, self.head.peaks)
        return merkle.Frontier.of(self.subtree, size)

    def holds(self, tree_head: TreeHead) -> bool:
        """Whether the tree head is a point in this branch's history."""
        if tree_head.size >= self.size:
            return tree_head == self.head.checkpoint.tree_head
        return merkle.root_of(self.subtree, tree_head.size) == tree_head.root

    def checkpoint_after(self, size: int) -> Checkpoint:
        """The first that is kept past a size: never more than a page away."""
        row = self._table.first(self._key + _CHECKPOINT, self._key + _CHECKPOINT + (size + 1).to_bytes(8))
        return self.head.checkpoint if row is None else unpack_row(row[1], Checkpoint)

    def extend(
        self,
        seqs: Sequence[int],
        completed: Iterable[Sequence[bytes]],
        frontier: merkle.Frontier,
        checkpoint: Checkpoint,
        body_bytes: int,
    ) -> None:
        """Add stored records, the subtrees that each completes, and the checkpoint at which they end."""
        head, start = self.head, self.size
        span_bytes = head.span_bytes + body_bytes
        kept = head.kept
        if start > kept and (checkpoint.size - kept > limits.PAGE_RECORDS or span_bytes > limits.PAGE_BYTES):
            self._table.put(self._key + _CHECKPOINT + start.to_bytes(8), pack(head.checkpoint))
            kept, span_bytes = start, body_bytes
        for index, hashes in enumerate(completed, start):
            for level in range(_LOWEST_STORED_LEVEL, len(hashes)):
                self._table.put(self._node_key(level, index >> level), hashes[level])
        run = self._put_runs(start, seqs)
        self.head = Head(checkpoint, list(frontier.peaks), feed.position(self._txn), kept, span_bytes, run)
        self._table.put(self._key + HEAD, pack(self.head))

    def keep(self, checkpoint: Checkpoint) -> None:
        """Keep an earlier checkpoint of this branch, so that another branch can part from it there."""
        if checkpoint.size < self.size:
            self._table.put(self._key + _CHECKPOINT + checkpoint.size.to_bytes(8), pack(checkpoint))

    def copy_to(self, size: int) -> "Branch | None":
        """A new branch with this one's history up to a size. None unless a checkpoint is kept there."""
        if size and self.checkpoint_after(size - 1).size != size:
            return None
        copy = create(self._txn, self.log)
        frontier = merkle.Frontier()
        while copy.size < size:
            checkpoint = self.checkpoint_after(copy.size)
            records = list(self.records(copy.size, checkpoint.size))
            completed = [frontier.append(merkle.leaf_hash(record.raw_header)) for record in records]
            body_bytes = sum(record.header.length for record in records)
            copy.extend([record.seq for record in records], completed, frontier, checkpoint, body_bytes)
        return copy

    def _put_runs(self, start: int, seqs: Sequence[int]) -> tuple[int, int] | None:
        """A run is records that are as consecutive in the feed as in the branch. Returns the last, still open."""
        run = self.head.run
        for position, seq in enumerate(seqs, start):
            if run is None or seq - run[1] != position - run[0]:
                if run is not None:
                    self._table.put(self._key + _RUN + position.to_bytes(8), _RUN_ROW.pack(*run))
                run = position, seq
        return run

    def delete(self) -> None:
        """Remove the branch itself. Its records are the feed's to drop, beforehand."""
        while keys := [key for key, _ in islice(self._table.scan(self._key), 10_000)]:
            for key in keys:
                self._table.delete(key)
        for key in _lookup_keys(self.log):
            self._txn.table("logs.lookup").delete(key + self._key)
        self._txn.table("logs").delete(self._key)


def _scope_key(address: str, scope: Digests) -> bytes:
    return b"s" + tag(address) + b"".join(each[:8] for each in scope)


def _lookup_keys(log: Log) -> tuple[bytes, bytes]:
    return b"i" + log.id, _scope_key(log.address, log.scope)


def create(txn: Txn, log: Log) -> Branch:
    """An empty branch, which the caller extends in the same transaction."""
    number = (_LAST_BRANCH.get(txn) or 0) + 1
    _LAST_BRANCH.put(txn, number)
    feed.register_log(txn, number, log)
    for key in _lookup_keys(log):
        txn.table("logs.lookup").put(key + number.to_bytes(4))
    return Branch(txn, number, log, Head(Checkpoint(0, merkle.EMPTY_ROOT, bytes(64)), [], 0, 0, 0))


def to_append_to(txn: Txn, log: Log) -> Branch:
    """A log's first branch, which is made if there is none."""
    row = txn.table("logs.lookup").first(b"i" + log.id)
    return create(txn, log) if row is None else Branch(txn, int.from_bytes(row[0][-4:]), log)


def _numbers(txn: Txn, prefix: bytes) -> Iterator[int]:
    return (int.from_bytes(key[-4:]) for key, _ in txn.table("logs.lookup").scan(prefix))


def numbers_of(txn: Txn, log_id: bytes) -> list[int]:
    return list(_numbers(txn, b"i" + log_id))


def of_log(txn: Txn, log_id: bytes) -> list[Branch]:
    return [Branch(txn, number) for number in numbers_of(txn, log_id)]


def holding(txn: Txn, record: Record) -> list[Branch]:
    at = record.position
    return [each for each in of_log(txn, record.log.id) if list(each.seqs(at, at + 1)) == [record.seq]]


def numbers_near(txn: Txn, address: str, scope: Digests = ()) -> Iterator[int]:
    """All of `numbers_under`, and any whose digests only start alike."""
    return _numbers(txn, _scope_key(address, scope))


def numbers_under(txn: Txn, address: str, scope: Digests = ()) -> list[int]:
    """An author's branches in a scope and below it; with no scope, all of them."""
    found = numbers_near(txn, address, scope)
    return [number for number in found if not scope or covers(scope, feed.log_of(txn, number).scope)]


def under(txn: Txn, address: str, scope: Digests = ()) -> list[Branch]:
    return [Branch(txn, number) for number in numbers_under(txn, address, scope)]


def numbers_from(txn: Txn, first: int = 0) -> Iterator[int]:
    return (int.from_bytes(key) for key, _ in txn.table("logs").scan(start=first.to_bytes(4)))


def exists(txn: Txn, number: int) -> bool:
    return txn.table("logs").get(number.to_bytes(4)) is not None


def count(txn: Txn) -> int:
    return txn.table("logs").count()
