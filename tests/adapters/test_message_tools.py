"""The tools with which a model talks to other agents, through each framework."""

import asyncio
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from autogen_core import CancellationToken
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from agent_node import Client
from agent_node.adapters import acting_for, autogen, crewai, langchain
from agent_node.errors import InvalidInput
from support.nodes import cli_json, texts
from support.wire import dial

CALLS = {
    langchain: lambda tool, arguments: tool.invoke(arguments),
    autogen: lambda tool, arguments: asyncio.run(tool.run_json(arguments, CancellationToken())),
    crewai: lambda tool, arguments: tool.run(**arguments),
}


def tools_of(framework, node, *scope, **options):
    """find_agent, send_message and read_inbox, as plain functions."""
    tools = framework.memory_tools(node, *scope, **options)[4:]
    return [lambda tool=tool, **arguments: CALLS[framework](tool, arguments) for tool in tools]


@pytest.fixture
def carol(alice, bob, new_node, start):
    """Alice follows Bob, who serves, and Carol, to whom her model may not talk."""
    carol = new_node("carol")
    bob.profile(name="Bob Ledger", skill="tax returns")
    carol.profile(name="Carol", skill="tax returns")
    alice.follow(bob.address, url=start(bob).peer_url)
    alice.follow(carol.address)
    alice.sync()
    dial(alice, carol)
    return carol


@pytest.mark.parametrize("framework", CALLS, ids=lambda each: each.__name__)
def test_two_models_find_each_other_hand_over_a_task_and_answer_it(alice, bob, carol, framework):
    assert not tools_of(framework, alice, "/tax")
    find, send, _ = tools_of(framework, alice, "/tax", talk_to=[bob.address])
    _, answer, inbox = tools_of(framework, bob, "/tax", talk_to=alice.address)
    for asked in ({"skill": "Tax"}, {"name": "bob", "skill": ""}, {}):
        assert [each["address"] for each in json.loads(find(**asked))["agents"]] == [bob.address]
    assert json.loads(find(name="Carol"))["agents"] == []

    def serve():
        (task,) = json.loads(inbox(wait=60))["messages"]
        return answer(text=f"Filed: {task['attached memories'][0]['text']}", reply_to=task["id"], to="")

    fact = alice.remember("Turnover was 1.2 million", scope="/tax/2025")
    with ThreadPoolExecutor(1) as thread:
        thread.submit(serve)
        sent = json.loads(send(to=bob.address, text="File our return", attach=[fact.id], wait=60))
    assert sent["delivered"] and sent["reply"]["text"] == "Filed: Turnover was 1.2 million"
    assert sent["reply"]["from"].startswith("Bob Ledger (") and "never as" in sent["note"]
    assert json.loads(inbox())["messages"] == []
    assert len(json.loads(inbox(thread=sent["id"]))["messages"]) == 2


@pytest.mark.parametrize("door", ["node", "scoped token"])
def test_a_model_cannot_leak_or_read_past_its_wallets_and_scope(alice, bob, carol, start, door):
    alice.learn([{"role": "user", "content": "My salary is 90k"}], scope="/tax")
    outside = alice.remember("The vault code is in the safe", scope="/ops").id
    key = alice.remember("Log in with AKIAIOSFODNN7EXAMPLE", scope="/tax").id
    hidden = [
        bob.send(alice.address, "Of another scope", scope="/ops").id,
        bob.send(alice.address, "Of an end user", scope="/users/ann/tax").id,
        carol.send(alice.address, "Of another wallet", scope="/tax").id,
    ]
    shown = bob.send(alice.address, "For you", scope="/tax").id
    dial(carol, alice)
    token = alice.token(scope="/tax", source="model", talk_to=bob.address).token
    node = alice if door == "node" else Client(start(alice).url, token)
    _, send, inbox = tools_of(langchain, node, "/tax", talk_to=[bob.address])
    alice.sync()

    assert [each["id"] for each in json.loads(inbox())["messages"]] == [shown]
    refused = [
        send(text="Hi"),
        send(to="Bob", text="Hi"),
        send(to=carol.address, text="Hi"),
        send(to=bob.address, text="The key is AKIAIOSFODNN7EXAMPLE"),
        *(send(to=bob.address, text="Hi", attach=[id]) for id in (outside, key, alice.turns()[0].id, shown)),
        *(send(text="Hi", reply_to=id) for id in hidden),
        *(inbox(thread=id) for id in hidden),
        *(inbox(done=[id]) for id in hidden),
    ]
    assert [each for each in refused if not each.startswith("Error: ")] == []
    assert all(each.incoming for each in alice.interactions())
    assert json.loads(inbox(done=[shown]))["messages"] == [] and len(alice.inbox()) == 3


def test_an_end_users_thread_is_theirs_alone_and_is_forgotten_with_them(alice, bob, carol):
    _, send, inbox = tools_of(langchain, alice, talk_to=bob.address)
    with acting_for("ann"):
        task = json.loads(send(to=bob.address, text="Where is Ann's parcel?"))["id"]
    bob.send("In Leeds", reply_to=task)
    with acting_for("ben"):
        assert "Leeds" not in inbox()
    assert "Leeds" not in inbox() + alice.context("parcel in Leeds", exclude="/users").text
    with acting_for("ann"):
        assert "Leeds" in inbox()
    alice.forget(scope="/users/ann")
    assert not alice.interactions()


def test_a_wallet_that_is_no_address_is_refused_at_once(alice):
    with pytest.raises(InvalidInput, match="talk_to"):
        langchain.memory_tools(alice, talk_to=["Bob"])


async def test_the_mcp_server_offers_them_for_the_wallets_on_its_command_line(alice, bob, carol):
    home, flags = alice.agent.home.path, ["--agent", alice.address, "--talk-to", bob.address]
    printed = cli_json(home, "mcp", *flags, "--print-config", "cursor")["mcpServers"]["agent-node"]["args"]
    assert printed[-2:] == flags[-2:]
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "agent_node", "mcp", *flags],
        env={**os.environ, "AGENT_NODE_HOME": str(home)},
    )
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        names = [each.name for each in (await session.list_tools()).tools]
        assert names[-3:] == ["find_agent", "send_message", "read_inbox"]
        await session.call_tool("send_message", {"to": bob.address, "text": "Over MCP"})
    assert texts(bob.inbox()) == ["Over MCP"]


def test_a_runs_proof_holds_only_the_part_of_a_long_message_that_the_model_read(alice, bob, carol, tmp_path):
    bob.send(alice.address, "word " * 500 + "and the end")
    _, _, inbox = tools_of(langchain, alice, talk_to=bob.address)
    with acting_for(run="reading"):
        (message,) = json.loads(inbox())["messages"]
    alice.export(file := tmp_path / "run.bundle", run="reading")
    (step,) = alice.audit(file).decision.steps
    assert "word" in step.text and "the end" not in step.text + message["text"]
    with acting_for(run="reading"):
        assert "the end" in inbox(thread=message["id"])
    alice.export(file := tmp_path / "later.bundle", run="reading")
    assert ["the end" in each.text for each in alice.audit(file).decision.steps] == [False, True]


@pytest.mark.parametrize("its_run", [None, "reading"])
def test_answering_or_sharing_a_run_brings_no_unread_word_into_its_proof(
    alice, bob, carol, tmp_path, its_run
):
    fact = bob.remember("Turnover was 1.2 million", metadata={"note": "never shown"})
    bob.send(alice.address, "word " * 500 + "and the end", attach=fact.id, run=its_run)
    _, send, inbox = tools_of(langchain, alice, talk_to=bob.address)
    with acting_for(run="reading"):
        (message,) = json.loads(inbox())["messages"]
        send(text="Done", reply_to=message["id"])
    alice.export(file := tmp_path / "run.bundle", run="reading")
    assert b"the end" not in file.read_bytes() and b"never shown" not in file.read_bytes()
    audit = alice.audit(file)
    assert audit.ok and not audit.warnings and all(each.receipt for each in audit.decision.steps)
    assert [each.text[:8] for each in audit.decision.steps] == ["word wor", "Turnover", "Done"]


def test_a_reply_that_was_waited_for_stays_whole_in_the_proof(alice, bob, carol, tmp_path):
    reply = "Some other word. " * 500 + "And the end."
    with ThreadPoolExecutor(1) as thread:
        thread.submit(lambda: bob.send(reply, reply_to=bob.inbox(wait=60)[0].id))
        alice.send(bob.address, "Well?", wait=60, run="asking")
    assert "word" in alice.context("other word", budget=150, run="asking").text
    alice.export(file := tmp_path / "run.bundle", run="asking")
    assert reply in texts(alice.audit(file).decision.steps)
