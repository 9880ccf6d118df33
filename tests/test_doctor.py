import socket

import pytest

from agent_node import Node
from support.nodes import cli_json


@pytest.fixture(autouse=True)
def any_ports(monkeypatch):
    monkeypatch.setenv("AGENT_NODE_PORT", "0")
    monkeypatch.setenv("AGENT_NODE_PEER_PORT", "0")


def faults(node):
    return "\n".join(f"{each.status}: {each.message}" for each in node.doctor().checks if each.status != "ok")


def test_a_sound_set_up_has_no_faults(node, home, start):
    assert cli_json(home, "doctor")["ok"] is True
    assert faults(node) == ""
    url = start(node).url
    assert any(url in each.message for each in node.doctor().checks)


def test_an_empty_home_says_how_to_begin(home):
    checks = cli_json(home, "doctor", status=1)["checks"]
    assert any("agent-node register" in each["message"] for each in checks)


def test_a_cut_store_is_a_problem(node, home):
    node.close()
    (node.agent.folder / "data.mdb").write_bytes(b"")
    assert "restore" in str(cli_json(home, "doctor", status=1))


def test_local_faults_are_each_explained(node, home, tmp_path, monkeypatch):
    node.forget(node.remember("gone").id)
    node.agent.folder.chmod(0o755)
    monkeypatch.setenv("AGENT_NODE_EMBEDDER", str(tmp_path / "no-model"))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setenv("AGENT_NODE_PORT", str(taken.getsockname()[1]))
        with Node.open(home=home) as again:
            said = faults(again)
            assert not again.doctor().ok
    for advice in ("chmod 700", "agent-node compact", "Correct embedder", "the setting port"):
        assert advice in said


def test_faults_with_peers_are_each_explained(new_node, start, free_port):
    ann, bob, eve = map(new_node, ("ann", "bob", "eve"))
    anns, eves = start(ann), start(eve)
    for url, advice in (
        (f"http://127.0.0.1:{free_port()}", "Check that it is running"),
        (anns.url, "its peer URL"),
        (eves.peer_url, f"{eve.address}'s"),
        (anns.peer_url, "No grant"),
    ):
        bob.follow(ann.address, url=url)
        assert advice in faults(bob)
    ann.grant(bob.address, "/")
    bob.sync()
    bob.compact()
    assert faults(bob) == ""
    start(bob, public_url=eves.peer_url)
    assert "doesn't lead to this node" in faults(bob)
