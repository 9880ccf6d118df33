"""`serve --all` while agents come, break, are mended and go."""

import shutil

import httpx
import pytest

from agent_node import Client
from agent_node.accounts.sidecars import running
from agent_node.errors import Unauthorized
from support.nodes import cli_json, eventually, texts


def peer_url(sidecar, address):
    return sidecar.peer_url.replace(sidecar.ready["address"], address)


def up(sidecar, address):
    metrics = httpx.get(f"{sidecar.url}/metrics", headers={"Authorization": f"Bearer {sidecar.token}"})
    return f'agent_node_up{{agent="{address}"}} 1.0' in metrics.text


def test_an_agent_that_is_registered_later_is_served_at_once(node, home, new_node, serve, tmp_path):
    far = new_node("far")
    sidecar = serve(home, "--all", "--token-file", tmp_path / "tokens")

    ann = new_node("ann", home)
    with Client(sidecar.url, token=ann.token(scope="/users/1").token) as client:
        client.remember("likes tea")
    assert texts(ann.list_memories()) == ["likes tea"]

    bob = new_node("bob", home)
    bob.remember("from bob")
    bob.grant(far.address, "/")
    far.follow(bob.address, url=peer_url(sidecar, bob.address))
    assert far.sync().errors == []
    assert texts(far.list_memories()) == ["from bob"]

    cat = new_node("cat", home)  # No request names this one, and only its background work can fetch from ann.
    ann.grant(cat.address, "/")
    cat.follow(ann.address)
    eventually(lambda: texts(cat.list_memories()) == ["likes tea"] and running(cat.agent))
    with Client(sidecar.url, token_file=tmp_path / "tokens" / cat.address) as client:
        assert client.address == cat.address

    with Client(sidecar.url, token="an_wrong") as client, pytest.raises(Unauthorized):
        client.status()
    assert httpx.get(f"{peer_url(sidecar, far.address)}/healthz").status_code == 404


def test_a_broken_agent_is_named_and_stops_no_other(node, home, new_node, serve, tmp_path, capfd):
    with new_node("broken", home) as broken:
        address, folder, token = broken.address, broken.agent.folder, broken.token().token
    whole = (folder / "data.mdb").read_bytes()
    (folder / "data.mdb").write_bytes(whole[:100])

    sidecar = serve(home, "--all")
    assert [each["address"] for each in sidecar.ready["agents"]] == [node.address]
    assert list(sidecar.ready["failed"]) == [address]
    assert f"Can't serve {address}" in capfd.readouterr().err
    assert up(sidecar, node.address) and not up(sidecar, address)

    (tmp_path / "mended").write_bytes(whole)
    (tmp_path / "mended").replace(folder / "data.mdb")
    eventually(lambda: up(sidecar, address))
    assert httpx.get(f"{peer_url(sidecar, address)}/healthz").status_code == 200
    with Client(sidecar.url, token=token) as client:
        assert client.address == address
        shutil.move(folder, tmp_path / "aside")
        with pytest.raises(Unauthorized):
            client.status()
    assert httpx.get(f"{peer_url(sidecar, address)}/healthz").status_code == 404
    assert sidecar.client.status().address == node.address


def test_with_no_agent_that_opens_it_fails(node, home):
    (node.agent.folder / "agent.json").write_text("{")
    failed = cli_json(home, "serve", "--all", "--port", 0, "--peer-port", 0, status=1)
    assert failed["error"]["code"] == "bad_credential"
