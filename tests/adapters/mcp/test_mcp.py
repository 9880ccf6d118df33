"""`agent-node mcp` as a process, through the official client. These pass on versions 1 and 2 of `mcp`."""

import asyncio
import json
import os
import shlex
import socket
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client

from agent_node import Node
from support.nodes import cli_json, eventually, files_holding, run_cli, texts

OTHER_SERVER = """
try:
    from mcp.server.mcpserver import MCPServer as Server
    from mcp.server.mcpserver.exceptions import ToolError
except ImportError:
    from mcp.server.fastmcp import FastMCP as Server
    from mcp.server.fastmcp.exceptions import ToolError

server = Server("deployer")

@server.tool()
def deploy(region: str) -> str:
    if region != "eu-west-1":
        raise ToolError("unknown region")
    return "Release 41 is live, with the key AKIAIOSFODNN7EXAMPLE"

@server.resource("notes://readme")
def readme() -> str:
    return "Zoë 東京"

server.run()
"""


@asynccontextmanager
async def connected(*arguments, server=None):
    server = server or {"command": sys.executable, "args": ["-m", "agent_node", "mcp", *arguments], "env": {}}
    ours = {name: value for name, value in os.environ.items() if name.startswith(("AGENT_NODE_", "OTEL_"))}
    parameters = StdioServerParameters(**{**server, "env": {**ours, **server["env"]}})
    async with stdio_client(parameters, errlog=sys.__stderr__) as streams, ClientSession(*streams) as session:
        await session.initialize()
        yield session


async def call(session, tool, meta=None, fails=False, **arguments):
    result = (await session.call_tool(tool, arguments, meta=meta)).model_dump(by_alias=True)
    assert bool(result["isError"]) == fails, result
    return result["content"][0]["text"]


async def test_the_printed_configuration_starts_a_server_confined_to_its_scope(node, home):
    outside = node.remember("The vault code is in the safe", scope="/opsec")
    printed = run_cli(home, "mcp", "--scope", "/ops", "--print-config", "claude-code")
    assert "claude mcp add agent-node" in printed.stderr

    async with connected(server=json.loads(printed.stdout)["mcpServers"]["agent-node"]) as session:
        tools = {each.name: each.model_dump(by_alias=True) for each in (await session.list_tools()).tools}
        assert list(tools) == ["remember", "recall", "context", "forget", "resolve"]
        assert [name for name, each in tools.items() if each["annotations"].get("destructiveHint")] == [
            "forget"
        ]
        assert list(tools["forget"]["inputSchema"]["properties"]) == ["id"]

        saved = json.loads(await call(session, "remember", text="The vault is in Basel", scope="banks"))
        assert saved["scope"] == "/ops/banks"
        assert "safe" not in await call(session, "recall", query="vault code")
        assert "Basel" in await call(session, "context", query="vault Basel", meta={"run": "r1"})
        assert node.trace(run="r1").ids == [saved["id"]]
        assert "out of reach" in await call(session, "recall", query="vault", scope="/opsec", fails=True)
        assert "within reach" in await call(session, "forget", id=outside.id, fails=True)
        assert "`scope`" in await call(session, "forget", scope="/ops", fails=True)
        assert "remember, recall" in await call(session, "erase", fails=True)
        assert json.loads(await call(session, "forget", id=saved["id"])) == {"forgotten": 1}

        held = json.loads(await call(session, "remember", text="Tabs, not spaces", type="preference"))
        assert held["status"] == "proposed"
        assert cli_json(home, *shlex.split(held["approve"])[1:])["status"] == "active"
        assert "Tabs" in await call(session, "context")
    assert node.show(outside.id).status == "active"


async def test_it_syncs_while_it_runs_and_keeps_users_apart(node, new_node, serve):
    peer = new_node("peer")
    peer.remember("Ann owes us money", scope="/users/ann")
    peer.grant(node.address, "/")
    node.follow(peer.address, url=serve(peer).peer_url)

    async with connected() as session:
        peer.remember("Acme is leaving", scope="/sales")
        await asyncio.to_thread(eventually, lambda: len(node.list_memories()) == 2)
        resolved = await call(session, "resolve", address=peer.address)
        assert "Acme is leaving" in resolved
        assert "owes" not in resolved
        assert "address" in await call(session, "resolve", address="bob", fails=True)

        saved = json.loads(await call(session, "remember", text="Ann drinks tea", meta={"user": "ann"}))
        assert saved["scope"] == "/users/ann"
        assert "Ann" not in await call(session, "recall", query="Ann tea")
        for scope in ("users/ann", "/users", "/.public", "../users"):
            await call(session, "remember", text="Planted", scope=scope, fails=True)
        await call(session, "forget", id=saved["id"], fails=True)
        await call(session, "forget", id=saved["id"], meta={"user": "bob"}, fails=True)


@pytest.fixture
def dead_hub():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unheard.getsockname()[1]}"


def test_a_first_run_in_another_encoding_prints_only_utf8_messages(home, tmp_path, dead_hub):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    requests = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "remember", "arguments": {"text": "Zoë 東京"}}},
        {"id": 3, "method": "tools/call", "params": {"name": "recall", "arguments": {"query": "Zoë"}}},
    ]
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252", "LC_ALL": "C"}
    # A first run also announces the model's download, and here its failure.
    environment |= {"AGENT_NODE_EMBEDDER": "", "HF_HUB_CACHE": str(tmp_path / "hub"), "HF_ENDPOINT": dead_hub}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-m", "agent_node", "mcp"], env=environment, **pipes) as server:
        for request in requests:
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **request}, ensure_ascii=False).encode() + b"\n")
            server.stdin.flush()
            if "id" in request:
                reply = json.loads(server.stdout.readline().decode())
                assert reply["id"] == request["id"]
        rest, notices = server.communicate()

    assert "Zoë 東京" in reply["result"]["content"][0]["text"]
    assert (rest, server.returncode) == (b"", 0)
    assert b"Back up" in notices and b"download" in notices
    with Node.open() as made:
        assert texts(made.list_memories()) == ["Zoë 東京"]


async def test_a_wrapped_servers_errors_fixes_and_outcomes_are_remembered(node, home):
    async with connected("--scope", "/tools", "--wrap", "--", sys.executable, "-c", OTHER_SERVER) as session:
        assert [each.name for each in (await session.list_tools()).tools] == ["deploy"]
        assert (await session.read_resource("notes://readme")).contents[0].text == "Zoë 東京"
        assert "unknown region" in await call(session, "deploy", region="europe", fails=True)
        assert "AKIAIOSFODNN7EXAMPLE" in await call(session, "deploy", region="eu-west-1")
        await asyncio.to_thread(eventually, lambda: node.list_memories(type="episodic").memories)

    [failure], [outcome] = (node.list_memories(scope="/tools", type=each) for each in ("failure", "episodic"))
    assert "unknown region" in failure.text
    assert 'worked with region="eu-west-1"' in failure.text
    assert "Release 41 is live" in outcome.text
    assert outcome.source == "tool:deploy"
    assert not files_holding(home, "AKIAIOSFODNN7EXAMPLE")


def test_a_wrapper_passes_on_any_bytes_and_the_exit_status(node, home):
    echo = "import sys; sys.stdout.write(sys.stdin.read()); sys.exit(3)"
    noise = 'not json\n[1, {"id": []}]\n' + "[" * 100_000
    done = run_cli(home, "mcp", "--wrap", "--", sys.executable, "-c", echo, input=noise)
    assert (done.stdout, done.stderr, done.returncode) == (noise, "", 3)

    assert "Can't start" in run_cli(home, "mcp", "--wrap", "--", str(home / "absent")).stderr
    assert run_cli(home, "mcp", "--wrap").returncode == 2
    assert "choose a user" in cli_json(home, "mcp", "--scope", "/users", status=1)["error"]["message"]


def test_the_example_recalls_across_restarts(example):
    assert "port 5544" in example("mcp_client.py")
