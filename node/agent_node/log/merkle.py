"""RFC 6962 Merkle trees. Each `prove_` has its `check_`, and reads the tree through one function."""

from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256

Subtrees = Callable[[int, int], bytes]
"""Gives the hash of the complete subtree at (level, position). Level 0 holds the leaves."""

EMPTY_ROOT = sha256().digest()


def leaf_hash(data: bytes) -> bytes:
    return sha256(b"\0" + data).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\1" + left + right).digest()


class Frontier:
    """The right edge of a tree: all that it takes to append to it and to find its root."""

    __slots__ = ("peaks", "size")

    def __init__(self, size: int = 0, peaks: Sequence[bytes] = ()) -> None:
        self.size = size
        self.peaks = list(peaks)

    @classmethod
    def of(cls, tree: Subtrees, size: int) -> "Frontier":
        return cls(size, [tree(level, position) for level, position in _cover(0, size)])

    def append(self, leaf: bytes) -> list[bytes]:
        """Add a leaf's hash, and return the subtrees that it completes, by level."""
        completed = [leaf]
        carry = self.size
        while carry & 1:
            completed.append(node_hash(self.peaks.pop(), completed[-1]))
            carry >>= 1
        self.peaks.append(completed[-1])
        self.size += 1
        return completed

    def root(self) -> bytes:
        return _fold(self.peaks)


def subtrees_of(leaves: Sequence[bytes]) -> Subtrees:
    """A tree held in memory, from its leaves' hashes."""
    levels = [list(leaves)]
    while len(row := levels[-1]) > 1:
        levels.append([node_hash(row[i], row[i + 1]) for i in range(0, len(row) - 1, 2)])
    return lambda level, position: levels[level][position]


def root_of(tree: Subtrees, size: int) -> bytes:
    return _range_hash(tree, 0, size)


def prove_inclusion(tree: Subtrees, index: int, size: int) -> list[bytes]:
    return [_range_hash(tree, start, end) for start, end in _siblings(index, size)]


def check_inclusion(leaf: bytes, index: int, size: int, path: Sequence[bytes], root: bytes) -> bool:
    if not 0 <= index < size or not _all_hashes(leaf, root, *path):
        return False
    siblings = _siblings(index, size)
    if len(siblings) != len(path):
        return False
    for (start, _), sibling in zip(siblings, path, strict=True):
        leaf = node_hash(sibling, leaf) if start <= index else node_hash(leaf, sibling)
    return leaf == root


def prove_consistency(tree: Subtrees, old: int, new: int) -> list[bytes]:
    if old == new:
        return []
    first, siblings = _consistency_ranges(old, new)
    return [_range_hash(tree, start, end) for start, end in ([first] if first[0] else []) + siblings]


def check_consistency(old: int, old_root: bytes, new: int, new_root: bytes, path: Sequence[bytes]) -> bool:
    if not 0 < old <= new or not _all_hashes(old_root, new_root, *path):
        return False
    if old == new:
        return not path and old_root == new_root
    first, siblings = _consistency_ranges(old, new)
    hashes = list(path) if first[0] else [old_root, *path]
    if len(hashes) != len(siblings) + 1:
        return False
    before = after = hashes[0]
    for (start, _), sibling in zip(siblings, hashes[1:], strict=True):
        if start < old:
            before, after = node_hash(sibling, before), node_hash(sibling, after)
        else:
            after = node_hash(after, sibling)
    return (before, after) == (old_root, new_root)


def _all_hashes(*hashes: bytes) -> bool:
    return all(len(each) == 32 for each in hashes)


def _siblings(index: int, size: int) -> list[tuple[int, int]]:
    """The ranges of leaves beside the path from a leaf up to the root."""
    ranges = []
    start, end = 0, size
    while end - start > 1:
        middle = start + (1 << (end - start - 1).bit_length() - 1)
        if index < middle:
            ranges.append((middle, end))
            end = middle
        else:
            ranges.append((start, middle))
            start = middle
    return ranges[::-1]


def _consistency_ranges(old: int, new: int) -> tuple[tuple[int, int], list[tuple[int, int]]]:
    """The last complete subtree of the old tree, and the ranges beside its path in the new one."""
    width = old & -old
    return (old - width, old), _siblings(old - 1, new)[width.bit_length() - 1 :]


def _cover(start: int, end: int) -> Iterator[tuple[int, int]]:
    while start < end:
        level = (end - start).bit_length() - 1
        yield level, start >> level
        start += 1 << level


def _range_hash(tree: Subtrees, start: int, end: int) -> bytes:
    return _fold([tree(level, position) for level, position in _cover(start, end)])


def _fold(peaks: Sequence[bytes]) -> bytes:
    if not peaks:
        return EMPTY_ROOT
    root = peaks[-1]
    for peak in peaks[-2::-1]:
        root = node_hash(peak, root)
    return root
