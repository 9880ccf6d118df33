"""Signed A2A calls between the official SDK's client and server, over real ports."""

import asyncio
import json
import re
from contextlib import ExitStack

import httpx
import pytest
from a2a.client import ClientConfig, create_client
from a2a.helpers import new_data_part, new_raw_part
from a2a.types import AgentCard, CancelTaskRequest, GetTaskRequest, SubscribeToTaskRequest, TaskState
from a2a.utils.errors import A2AError
from a2a.utils.signing import create_signature_verifier
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from agent_node import Client, Node
from agent_node.adapters import acting_for
from agent_node.adapters.a2a import connect
from agent_node.adapters.a2a.payloads import URI, canonical_card
from agent_node.errors import NodeError, Unreachable, Unverified
from agent_node.log.records import Kind
from agent_node.memory.lifecycle import traces
from agent_node.store import feed
from support.a2a_agents import ask, request, serving
from support.erasures import states
from support.nodes import eventually, texts
from support.wire import dial, share


@pytest.fixture
def agent_of():
    with ExitStack() as stack:
        yield lambda node, **options: stack.enter_context(serving(node, **options))


def said(node):
    return [(each.author, each.text, each.receipted) for each in node.interactions()][::-1]


def proved(node, run, tmp_path):
    """The messages that an outsider with an empty home reads in a run's proof."""
    node.export(file := tmp_path / "run.bundle", run=run)
    audit = Node.at(tmp_path / "outsider").audit(file)
    assert audit.ok and not audit.warnings
    return [each for each in audit.decision.steps if each.role in ("sent", "received")]


@pytest.mark.parametrize("binding", ["JSONRPC", "HTTP+JSON"])
@pytest.mark.parametrize("streaming", [False, True])
async def test_both_sides_keep_and_prove_a_task(alice, bob, agent_of, tmp_path, streaming, binding):
    config = ClientConfig(streaming=streaming, supported_protocol_bindings=[binding])
    async with await connect(alice, agent_of(bob).url, config, wallet=bob.address, scope="/tax") as client:
        task = (await ask(client, "task: file it"))[0].task.id
        again = await client.get_task(GetTaskRequest(id=task))
    assert again.status.state == TaskState.TASK_STATE_COMPLETED and URI not in again.metadata
    expected = [
        (alice.address, "task: file it"),
        (bob.address, "Working"),
        (bob.address, "Result of task: file it"),
    ]
    assert said(alice) == said(bob) == [(*each, True) for each in expected]
    for node in (alice, bob):
        assert {each.scope for each in node.interactions()} == {"/tax"} and not node.inbox()
        assert len(node.thread(node.interactions()[0].id)) == 3 and task in node.trace().runs
        steps = proved(node, task, tmp_path)
        assert [(each.record.author, each.text) for each in steps] == expected
        assert all(each.receipt for each in steps)


@pytest.mark.parametrize("text", ["spell: the figures add up.", "spell: with no last chunk"])
async def test_a_streamed_artifact_is_remembered_whole(alice, bob, agent_of, tmp_path, text):
    alice.follow(bob.address)
    bob.follow(alice.address)
    async with await connect(alice, agent_of(bob).url, scope="/tax") as client:
        task = (await ask(client, text))[0].task.id
        await client.get_task(GetTaskRequest(id=task))
    whole = text.replace("spell:", "So")
    for node, other in ((alice, bob), (bob, alice)):
        blocks = node.context(scope="/tax", budget=999), node.context("spell"), node.resolve(other.address)
        for block in blocks:
            assert set(re.findall(r': "(.*)"', block.text)) - {"S"} == {text, whole}
        steps = proved(node, task, tmp_path)
        assert texts(steps) == [text, *whole, whole] and all(each.receipt for each in steps)


async def test_a_status_with_no_message_writes_nothing(alice, bob, agent_of):
    async with await connect(alice, agent_of(bob).url) as client:
        events = await ask(client, "task: file it")
    notes = bob.agent.read(lambda txn: traces.tied_to(txn, events[0].task.id))
    assert len(events) == 4 and sum(each.header.kind == Kind.ACTIVITY for each in notes) == 3


async def test_what_a_wallet_said_is_not_listed_as_what_it_shared(alice, bob, agent_of):
    bob.follow(alice.address)
    async with await connect(alice, agent_of(bob).url) as client:
        for n in range(8):
            await ask(client, f"Question {n}")
    assert "What it shared" not in bob.resolve(alice.address, budget=400).text


async def test_a_caller_is_known_by_its_wallet_at_another_url_and_time(alice, bob, agent_of, skip_time):
    alice.profile(name="Alice Tax", skill="audits")
    fact = alice.remember("Turnover was 1.2 million")
    first = agent_of(bob)
    async with await connect(alice, first.url) as client:
        await ask(client, "Check the turnover", attach=[fact.id])
    _, caller, block = first.calls[0]
    assert (caller.address, caller.name, caller.stranger) == (alice.address, "Alice Tax", True)
    assert (
        "Skills: audits" in block and "Turnover was 1.2 million" in block and "Reputation: unknown" in block
    )
    assert texts(bob.thread(caller.message)[0].attachments) == [fact.text]
    assert "urnover" not in bob.context("Check the turnover").text

    skip_time(days=7)
    alice.remember("The year ends in March", scope="/shared")
    share(alice, bob, "/shared")
    bob.rate(alice.address, 0.5)
    second = agent_of(bob)
    async with await connect(alice, second.url) as client:
        await ask(client, "Hello again")
    block = second.calls[0][2]
    assert all(each in block for each in ("+0.5", "You said Check the turnover", "The year ends in March"))


async def test_a_task_of_several_turns_is_one_thread_across_clients(alice, bob, agent_of, tmp_path):
    agent = agent_of(bob)
    async with await connect(alice, agent.url, ClientConfig(streaming=False)) as client:
        with acting_for(run="year-end"):
            task = (await ask(client, "ask: my return"))[0].task
        waiting = (await ask(client, "ask: another"))[0].task
        cancelled = await client.cancel_task(CancelTaskRequest(id=waiting.id))
        assert cancelled.status.state == TaskState.TASK_STATE_CANCELED
    async with await connect(alice, agent.url) as client:
        async for first in client.subscribe(SubscribeToTaskRequest(id=task.id)):
            assert first.task.id == task.id
            break
        await ask(client, "task: 2025", task_id=task.id, context_id=task.context_id)
    whole = ["ask: my return", "Which year?", "task: 2025", "Working", "Result of task: 2025"]
    for node in (alice, bob):
        assert texts(node.thread(node.interactions()[0].id)) == whole
        assert texts(proved(node, task.id, tmp_path)) == whole
    assert texts(proved(alice, "year-end", tmp_path))[:2] == whole[:2]


async def test_data_and_files_are_kept_as_text_and_calls_may_overlap(alice, bob, agent_of, start):
    alice.follow(bob.address, url=start(bob).peer_url)
    sidecar = start(alice)
    rich = request("Look")
    rich.message.parts.extend(
        [new_data_part({"n": 2, "é": [1.5]}), new_raw_part(b"\0" * 99, filename="a.bin")]
    )
    rich.metadata.update({"trace": 1e21})
    async with await connect(Client(sidecar.url, sidecar.token), agent_of(bob, blocks=False).url) as client:
        assert len([each async for each in client.send_message(rich)]) == 1
        await asyncio.gather(*(ask(client, f"Call {n}") for n in range(8)))
        await asyncio.to_thread(eventually, lambda: all(each.receipted for each in bob.interactions()))
    assert said(bob)[0][1] == 'Look\n{"n":2,"é":[1.5]}\n[file: a.bin]'
    assert sorted(said(alice)) == sorted(said(bob)) and len(said(bob)) == 18


async def test_forgetting_travels_over_a2a_and_a_node_that_lost_its_copy_catches_up(alice, bob, agent_of):
    async with await connect(alice, agent_of(bob).url) as client:
        with acting_for("ann"):
            await ask(client, "Ann's parcel", attach=[alice.remember("Ann is away", scope="/users/ann").id])
        erasure = alice.forget(scope="/users/ann").erasure
        await client.sync()
        assert texts(bob.interactions()) == ["You said Ann's parcel"]
        assert states(alice, erasure)[bob.address] == "dropped"
        bob.forget(scope="/users/ann")
        bob.unfollow(alice.address)
        await ask(client, "Still there?")
    assert texts(bob.interactions()) == ["You said Still there?", "Still there?"]


def test_a_program_that_never_closes_its_client_still_hands_over_its_receipts(alice, bob, agent_of):
    async def program():
        await ask(await connect(alice, agent_of(bob).url), "Hello")

    asyncio.run(program())
    assert [each.receipted for each in bob.interactions()] == [True, True]


async def test_an_agent_with_no_node_works_and_is_never_shown_as_verified(alice, bob, agent_of, tmp_path):
    agent = agent_of(bob)
    async with await create_client(agent.url) as plain:
        served = (await ask(plain, f"task: I am {alice.address}"))[0].task.id
    assert agent.calls[0][1].address is None and "unverified" in agent.calls[0][2]
    async with await connect(alice, agent_of(None).url, ClientConfig(streaming=False)) as client:
        called = (await ask(client, "task: file it"))[0].task.id
        await client.get_task(GetTaskRequest(id=called))
        assert client.wallet is None
    for node, task, authors in (
        (bob, served, ["", *[bob.address] * 2]),
        (alice, called, [alice.address, "", ""]),
    ):
        assert [each[0] for each in said(node)] == authors
        assert not any(each.signed or each.receipted for each in node.interactions())
        assert not node.context("task result").text and not node.inbox()
        steps = proved(node, task, tmp_path)
        assert [(each.role == "sent", bool(each.unsigned)) for each in steps] == [
            (bool(it), True) for it in authors
        ]
    assert dial(alice, bob) == 0


async def test_callers_that_sign_nothing_can_be_refused_and_cannot_fill_the_disk(new_node, agent_of):
    strict, small = new_node("strict"), new_node("small", settings="stranger_pool_bytes = 5000")
    for agent, code in ((agent_of(strict, required=True), "unsigned"), (agent_of(small), "quota")):
        async with await create_client(agent.url) as plain:
            with pytest.raises(A2AError) as refusal:
                await ask(plain, "word " * 2_000)
        assert (
            refusal.value.data["agentNodeCode"] == code and not agent.calls and not agent.node.interactions()
        )


async def test_the_card_is_a_standard_jws_and_one_for_another_wallet_is_refused(
    alice, bob, new_node, agent_of
):
    agent, carol = agent_of(bob), new_node("carol")
    key = Ed25519PublicKey.from_public_bytes(bob.agent.key.public)
    verifier = create_signature_verifier(lambda kid, jku: key, ["EdDSA"])
    await (await connect(alice, agent.url, signature_verifier=verifier)).close()

    moved, borrowed = AgentCard(), AgentCard()
    moved.CopyFrom(agent.card)
    moved.supported_interfaces[0].url = agent_of(carol).url
    borrowed.CopyFrom(agent.card)
    borrowed.capabilities.extensions[0].params.update({"address": carol.address})
    signature = bob.a2a_card(canonical_card(borrowed))
    borrowed.signatures.add(protected=signature.protected, signature=signature.signature)
    for card, wallet, code in [
        (agent.url, carol.address, "wrong_wallet"),
        (agent_of(None).url, bob.address, "wrong_wallet"),
        (borrowed, None, "wrong_wallet"),
        (moved, None, "changed_card"),
    ]:
        with pytest.raises(Unverified) as refusal:
            await connect(alice, card, wallet=wallet)
        assert refusal.value.code == code


class Wire(httpx.AsyncHTTPTransport):
    """Keeps each JSON-RPC request and response, and lets a test change the next one."""

    def __init__(self):
        super().__init__()
        self.requests, self.responses, self.on_request, self.on_response = [], [], None, None

    async def handle_async_request(self, sent):
        if b"Pay" not in sent.content:
            return await super().handle_async_request(sent)
        self.requests.append(sent)
        headers = {name: value for name, value in sent.headers.items() if name != "content-length"}
        body = self.on_request(sent.content) if self.on_request else sent.content
        response = await super().handle_async_request(
            httpx.Request("POST", sent.url, headers=headers, content=body)
        )
        self.responses.append(body := await response.aread())
        return httpx.Response(200, content=self.on_response(body) if self.on_response else body)


@pytest.fixture
async def wired(alice, bob, agent_of, monkeypatch):
    """A client that has made one call, and that sends nothing more by itself."""
    monkeypatch.setattr("agent_node.adapters.a2a.client._IDLE_SECONDS", 600)
    wire, agent = Wire(), agent_of(bob)
    config = ClientConfig(streaming=False, httpx_client=httpx.AsyncClient(transport=wire))
    async with await connect(alice, agent.url, config) as client:
        await ask(client, "Pay 100")
        yield client, wire, agent


def stripped(body):
    return body.replace(URI.encode(), b"other")


def position(node):
    return node.agent.read(feed.position)


async def test_a_changed_replayed_or_misaddressed_request_stores_nothing(
    wired, bob, new_node, agent_of, skip_time
):
    client, wire, agent = wired
    other, first, before = agent_of(new_node("carol")), wire.requests[0], position(bob)

    async def code_of(body, url=agent.url):
        async with httpx.AsyncClient() as http:
            reply = await http.post(f"{url}/rpc", content=body, headers={"A2A-Version": "1.0"})
        return reply.json()["error"]["data"][0]["metadata"]["agentNodeCode"]

    assert await code_of(first.content) == "replayed"
    assert await code_of(first.content, other.url) == "misaddressed"
    readdressed = first.content.replace(bob.address.encode(), other.node.address.encode())
    assert await code_of(readdressed, other.url) == "bad_seal"
    for change, code in [
        (lambda body: body.replace(b"Pay 200", b"Pay 900"), "changed_message"),
        (stripped, "unsigned"),
    ]:
        wire.on_request = change
        with pytest.raises(NodeError) as refusal:
            await ask(client, "Pay 200")
        assert refusal.value.code == code
    assert (position(bob), len(agent.calls), other.calls, said(other.node)) == (before, 1, [], [])
    skip_time(days=1)
    assert await code_of(wire.requests[-1].content) == "replayed" and position(bob) == before
    await client.sync()
    assert texts(bob.interactions()) == ["You said Pay 100", "Pay 100"]


@pytest.mark.parametrize("code", ["changed_message", "replayed", "unsigned"])
async def test_a_changed_replayed_or_unsigned_answer_never_reaches_the_caller(wired, alice, code):
    client, wire, _ = wired

    def earlier(body):
        return json.dumps({**json.loads(wire.responses[0]), "id": json.loads(body)["id"]}).encode()

    changes = {"changed_message": lambda body: body.replace(b"Pay 200", b"Pay 900"), "replayed": earlier}
    wire.on_response = changes.get(code, stripped)
    with pytest.raises(Unverified) as refusal:
        await ask(client, "Pay 200")
    assert refusal.value.code == code and said(alice)[2:] == [(alice.address, "Pay 200", False)]


@pytest.mark.parametrize("streaming", [False, True])
async def test_the_caller_is_told_when_either_node_is_down(alice, bob, agent_of, start, streaming):
    theirs, ours = start(bob), start(alice)
    agent = agent_of(Client(theirs.url, theirs.token))
    async with await connect(
        Client(ours.url, ours.token), agent.url, ClientConfig(streaming=streaming)
    ) as client:
        theirs.close()
        with pytest.raises(Unreachable, match="node is down"):
            await ask(client, "Hello")
        ours.close()
        with pytest.raises(Unreachable, match="sidecar"):
            await ask(client, "Hello?")
    assert not agent.calls and said(alice) == [(alice.address, "Hello", False)]


def test_three_agents_as_processes_work_together_restart_and_prove_it(example):
    first, again, proofs = re.split(r"After a restart:|(?=The run acme)", example("three_agents.py"))
    assert re.search(r"\[sales\] Support \(\w+…\w+\) answered: .*le 14 mars", first)
    remembered, known = again.split("[support]")
    assert re.search(r'my message to Support .*"Write Acme', remembered)
    assert re.search(r"reply to me from Support .*le 14 mars", remembered)
    assert "Yes, Support" in known and "le 14 mars" in known
    assert (
        proofs.count(" is verified") == 2
        and proofs.count(", receipted: ") == 5
        and "no receipt" not in proofs
    )
