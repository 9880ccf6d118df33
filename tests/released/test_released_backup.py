"""A backup of each released version must restore, whole, in every later one. Never write these files again.

Each folder holds a backup with every kind of local state, a node credential made for this test, and what it held.
"""

import json
from pathlib import Path

import pytest

from agent_node import Node
from agent_node.accounts import backups, tokens


@pytest.mark.parametrize("version", ["backup-2"])
def test_a_released_backup_restores_whole(version, home, monkeypatch):
    folder = Path(__file__).with_name(version)
    held = json.loads((folder / "held.json").read_text())
    monkeypatch.setenv("AGENT_NODE_CREDENTIAL", str(folder / "node.credential"))
    assert Node.at(home).audit(folder / "shop.backup").ok
    Node.at(home).restore(folder / "shop.backup")
    with Node.open(held["name"]) as node:
        agent = node.agent
        assert sorted(each.text for each in node.list_memories()) == held["memories"]
        assert tokens.lasting_secret(agent, tokens.OWNER_FILE)[1] == held["owner_token"]
        ann = tokens.find(agent, tokens.hash_of(held["ann_token"]))
        assert (ann.name, ann.scope, ann.source) == ("ann", "/users/ann", "user")
        assert {kind: len(agent.read(backups._SLOTS[kind][0].values)) for kind in held["rows"]} == held[
            "rows"
        ]
        assert "turns = false" in (home / f"config-{node.address}.toml").read_text()
        assert node.audit().ok
