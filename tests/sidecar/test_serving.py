import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from agent_node import AsyncClient, AsyncNode, Client
from agent_node.accounts.sidecars import running
from agent_node.errors import InvalidInput, Unreachable
from support.nodes import cli_json, eventually, run_cli, texts


def test_one_json_line_then_json_logs_and_a_clean_stop(home, tmp_path):
    shared = tmp_path / "run" / "token"
    flags = ["--create", "--port=0", "--peer-port=0", "--log-format=json", f"--token-file={shared}"]
    command = [sys.executable, "-m", "agent_node", "serve", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            ready = json.loads(process.stdout.readline())
            assert (ready["token_file"], shared.stat().st_mode & 0o777) == (str(shared), 0o640)
            assert httpx.get(ready["peer_url"] + "/healthz").json() == {"ok": True}
            with Client(ready["url"], token_file=shared) as client:
                client.remember("kept", key="k")
                process.send_signal(signal.SIGTERM)
                rest, log = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, rest) == (0, "")
    events = [json.loads(line) for line in log.splitlines()]
    assert events[-1]["message"] == "Stopping"
    assert all({"time", "level", "message"} <= each.keys() for each in events)
    assert shared.read_text() not in log
    assert cli_json(home, "get", "k")["text"] == "kept"


def test_one_process_serves_every_agent_of_a_home(home, new_node, serve):
    ann, bob, far = new_node("ann", home), new_node("bob", home), new_node("far")
    sidecar = serve(home, "--all")
    agents = {each["name"]: each for each in sidecar.ready["agents"]}
    for node, name in ((ann, "ann"), (bob, "bob")):
        with Client(agents[name]["url"], token_file=agents[name]["token_file"]) as client:
            client.remember(f"from {name}")
            client.grant(far.address, "/")
        assert texts(node.list_memories()) == [f"from {name}"]
        far.follow(node.address, url=agents[name]["peer_url"])
    assert far.sync().errors == []
    assert sorted(texts(far.list_memories())) == ["from ann", "from bob"]
    with Client(sidecar.url, token=bob.token(read_only=True).token) as client:
        assert client.address == bob.address

    assert running(ann.agent).pid == sidecar.process.pid
    os.kill(sidecar.process.pid, signal.SIGKILL)
    sidecar.process.wait()
    assert running(ann.agent) is None


def test_a_taken_port_is_named(node, home, start):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = run_cli(home, "serve", "--port", port, "--peer-port", 0)
        with pytest.raises(InvalidInput, match="--peer-port"):
            start(node, peer_port=port)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"127.0.0.1:{port}" in done.stderr and "Traceback" not in done.stderr
    assert running(node.agent) is None


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"public_url": "memory.example.com"}, "URL"),
        ({"proxy": "api.openai.com"}, "--proxy"),
        ({"proxy": "http://me:sk-secret@127.0.0.1:9/v1"}, "no key"),
        ({"token_file": Path(__file__) / "token"}, "--token-file"),
        ({"port": 70_000}, "--port"),
    ],
)
def test_a_wrong_option_is_named(node, start, options, named):
    with pytest.raises(InvalidInput, match=named) as error:
        start(node, **options)
    assert "sk-secret" not in error.value.message


def test_an_embedded_sidecar_stops_with_its_node_and_keeps_its_token(node, start):
    with start(node) as first:
        assert running(node.agent).url == first.url
    second = start(node)
    with Client(second.url, token=first.token) as client:
        assert client.address == node.address
        node.close()
        with pytest.raises(Unreachable):
            client.status()


async def test_an_async_node_serves(node, home):
    async with (
        AsyncNode.open(home=home) as twin,
        await twin.serve(port=0, peer_port=0) as sidecar,
        AsyncClient(sidecar.url, token=sidecar.token) as client,
    ):
        assert (await client.status()).address == node.address


def test_a_request_that_is_underway_finishes_before_the_stop(node, serve):
    sidecar = serve(node)

    def slowly():
        yield b'{"key": "k", '
        sidecar.client.status()  # By its reply, the request above has been taken up.
        sidecar.process.terminate()
        time.sleep(0.6)
        yield b'"text": "late"}'

    headers = {"Authorization": f"Bearer {sidecar.token}"}
    assert httpx.post(sidecar.url + "/v1/remember", content=slowly(), headers=headers).status_code == 200
    assert sidecar.process.wait(60) == 0
    assert node.get("k").text == "late"


def test_metrics(node, start):
    sidecar = start(node)
    with Client(sidecar.url, token=sidecar.token) as client:
        client.remember("one", scope="/users/ann")
        client.get("absent")
    headers = {"Authorization": f"Bearer {node.token(read_only=True).token}"}
    assert httpx.get(sidecar.peer_url + "/metrics").status_code == 401
    for url in (sidecar.url, sidecar.peer_url):
        text = httpx.get(url + "/metrics", headers=headers).text
        samples = (each for family in text_string_to_metric_families(text) for each in family.samples)
        values = {(each.name, *each.labels.values()): each.value for each in samples}
        assert values["agent_node_requests_total", "remember", "200"] == 1
        assert values["agent_node_requests_total", "get", "404"] == 1
        assert values["agent_node_records", node.address] == node.status().records
        assert "/users" not in text


def test_erased_bytes_are_compacted_unasked(new_node, start):
    node = new_node("tidy", settings='compact_every = "0.1s"')
    start(node)
    node.forget(node.remember("zq-7741-secret").id)
    eventually(lambda: not node.status().erasure_pending)
    assert b"zq-7741" not in (node.agent.folder / "data.mdb").read_bytes()


async def test_look_ups_that_share_a_batch_each_get_their_own_answer(node, start):
    for number in range(0, 40, 2):
        node.remember(f"text {number}", key=str(number))
    sidecar = start(node)
    async with AsyncClient(sidecar.url, token=sidecar.token) as client:
        calls = [client.get("0", scope="//"), *(client.get(str(number)) for number in range(40))]
        wrong, *found = await asyncio.gather(*calls, return_exceptions=True)
    assert isinstance(wrong, InvalidInput)
    assert [each and each.text for each in found] == [None if n % 2 else f"text {n}" for n in range(40)]


def test_the_log_names_a_hub_that_is_down(node, new_node, start, caplog):
    with new_node("hub", settings="hub = true").serve(port=0, peer_port=0) as hub:
        node.mailbox(hub.peer_url)
    start(node)
    eventually(lambda: f"Sync with the hub {hub.peer_url} failed" in caplog.text)
