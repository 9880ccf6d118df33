"""What a released version wrote must open, whole, in every later one. Never write these files again.

Each folder holds a reader's home (its store and a node key made for this test), its bundle, and what it held then.
The records are by wallets of all three chains, with a revoked key, a fork, a receipt and forgotten bodies.
"""

import json
from pathlib import Path

import msgspec
import pytest

from agent_node import Node
from support.released import unpack_home

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))
# `store-2` is the home of `format-1`, encrypted, and so must give the same answers.
HOMES = [*zip(RELEASES, RELEASES, strict=True), (RELEASES[0].with_name("store-2"), RELEASES[0])]


def assert_holds(actual, expected):
    """A later version may add fields."""
    if isinstance(expected, dict):
        for name, value in expected.items():
            assert_holds(actual[name], value)
    elif isinstance(expected, list):
        for pair in zip(actual, expected, strict=True):
            assert_holds(*pair)
    else:
        assert actual == expected


def test_there_is_a_release_to_check():
    assert RELEASES


@pytest.mark.parametrize(("stored", "release"), HOMES, ids=lambda path: path.name)
def test_a_released_store_opens_whole_and_takes_writes(stored, release, home, monkeypatch):
    monkeypatch.setenv("AGENT_NODE_PASSWORD_FILE", str(stored / "password"))
    unpack_home(stored.name, home)
    expected = json.loads((release / "expected.json").read_text())
    with Node.open() as node:
        for _ in ("as stored", "indexed again"):
            for call in expected["calls"]:
                result = getattr(node, call["method"])(**call["arguments"])
                assert_holds(msgspec.to_builtins(result), call["result"])
            assert node.recall("when does Acme renew?")[0].key == "renewal"
            node.reindex()
        node.remember("Acme renews in June", scope="/sales", key="renewal")
        node.compact()
        assert [each.code for each in node.audit().problems] == ["fork"]


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_released_bundle_audits_as_it_did(release, home):
    expected = json.loads((release / "expected.json").read_text())
    assert_holds(msgspec.to_builtins(Node.at(home).audit(release / "whole.bundle")), expected["bundle"])
