import json
from base64 import b64decode
from hashlib import sha256

import pytest

from agent_node.log import merkle
from support.needs import shared

LEAVES = [merkle.leaf_hash(bytes([index])) for index in range(70)]
TREE = merkle.subtrees_of(LEAVES)


def by_definition(leaves):
    if len(leaves) == 1:
        return leaves[0]
    split = 1
    while 2 * split < len(leaves):
        split *= 2
    return sha256(b"\1" + by_definition(leaves[:split]) + by_definition(leaves[split:])).digest()


def corruptions(path):
    for at in range(len(path)):
        yield [*path[:at], sha256(path[at]).digest(), *path[at + 1 :]]
        yield path[:at] + path[at + 1 :]
    yield [*path, LEAVES[0]]


def vectors(name):
    return json.loads(shared(f"data/vectors/log/{name}.json").read_text())


def test_a_frontier_gives_the_root_of_every_size_and_resumes_from_a_tree():
    frontier = merkle.Frontier()
    for size, leaf in enumerate(LEAVES, 1):
        frontier.append(leaf)
        assert frontier.root() == merkle.root_of(TREE, size) == by_definition(LEAVES[:size])
        assert merkle.Frontier.of(TREE, size).peaks == frontier.peaks


def test_every_inclusion_proof_holds_and_no_corruption_of_it_does():
    for size in range(1, len(LEAVES) + 1):
        root = merkle.root_of(TREE, size)
        for index in range(size):
            path = merkle.prove_inclusion(TREE, index, size)
            assert merkle.check_inclusion(LEAVES[index], index, size, path, root)
            assert not merkle.check_inclusion(LEAVES[index - 1], index, size, path, root)
            assert not any(
                merkle.check_inclusion(LEAVES[index], index, size, bad, root) for bad in corruptions(path)
            )


def test_every_consistency_proof_holds_and_no_corruption_of_it_does():
    for new in range(1, len(LEAVES) + 1):
        for old in range(1, new + 1):
            before, after = merkle.root_of(TREE, old), merkle.root_of(TREE, new)
            path = merkle.prove_consistency(TREE, old, new)
            assert merkle.check_consistency(old, before, new, after, path)
            assert not merkle.check_consistency(old, sha256(before).digest(), new, after, path)
            assert not any(
                merkle.check_consistency(old, before, new, after, bad) for bad in corruptions(path)
            )


def test_public_roots():
    known = vectors("roots")
    tree = merkle.subtrees_of([merkle.leaf_hash(bytes.fromhex(each)) for each in known["leaves_hex"]])
    assert [merkle.root_of(tree, size).hex() for size in range(9)] == known["roots_hex_by_size"]


def test_public_inclusion_proofs():
    cases = vectors("inclusion")
    wrong = [
        name
        for name, case in cases.items()
        if case["wantErr"]
        == merkle.check_inclusion(
            b64decode(case["leafHash"] or ""),
            case["leafIdx"],
            case["treeSize"],
            [b64decode(each or "") for each in case["proof"] or []],
            b64decode(case["root"] or ""),
        )
    ]
    assert cases and wrong == []


def test_public_consistency_proofs():
    cases = vectors("consistency")
    for name, case in cases.items():
        roots = b64decode(case["root1"] or ""), b64decode(case["root2"] or "")
        path = [b64decode(each or "") for each in case["proof"] or []]
        holds = merkle.check_consistency(case["size1"], roots[0], case["size2"], roots[1], path)
        # One case wants roots that are not hashes to pass.
        assert holds == (not case["wantErr"] and len(roots[0]) == 32), name
    assert len(cases) > 50


@pytest.mark.parametrize("index, size", [(0, 0), (3, 3), (-1, 3)])
def test_a_leaf_outside_the_tree_is_in_no_proof(index, size):
    assert not merkle.check_inclusion(LEAVES[0], index, size, [], LEAVES[0])
