"""Each protocol through its real SDK."""

import asyncio
import copy
import json

import httpx
import openai
import pytest

from support.model_clients import HONDA, KEY, Chat, LinkedResponses, Messages, Responses, ThreadedMessages
from support.nodes import texts
from support.upstream import in_messages, in_responses

RESENDING = [Chat, Responses, Messages]


def said(node, **filters):
    return [(each.source, each.text) for each in reversed(node.turns(**filters).turns)]


def items(seen):
    return seen.json.get("messages") or seen.json["input"]


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("protocol", [*RESENDING, LinkedResponses])
def test_a_tool_loop_sees_one_block_and_each_message_is_learned_once(
    node, sidecar, upstream, protocol, stream
):
    node.remember("The Acme contract renews in March", scope="/users/ann")
    node.remember("The Acme contract renews in June", scope="/users/bob")

    def call_a_tool(exchange):
        node.remember(f"Acme contract {len(upstream.seen)} renews at a discount", scope="/users/ann")
        exchange.say(tool="look_up")

    upstream.script = [call_a_tool, call_a_tool, lambda each: each.say("In spring.")]
    chat = protocol(sidecar.proxy_url, "ann", stream=stream)
    assert chat.say("When does the Acme contract renew?") == "In spring."
    first, *later = (each.block for each in upstream.seen)
    assert "March" in first and "June" not in first
    assert later == (["", ""] if protocol is LinkedResponses else [first, first])
    assert chat.say("I live in Oslo.") == "Noted."
    sidecar.close()
    assert said(node, scope="/users/ann") == [
        ("user", "When does the Acme contract renew?"),
        ("model", "In spring."),
        ("user", "I live in Oslo."),
        ("model", "Noted."),
    ]
    assert len({each.session for each in node.turns()}) == 1


@pytest.mark.parametrize("protocol", [*RESENDING, LinkedResponses])
def test_a_tools_failure_is_learned_with_its_fix(node, sidecar, upstream, protocol):
    upstream.script = [
        lambda each: each.say(tool="deploy"),
        lambda each: each.say(tool="deploy", region="eu"),
    ]
    chat = protocol(sidecar.proxy_url, "ann")
    chat.tool_results = ["Error: a region is required"]
    chat.say("Deploy the site.")
    sidecar.close()
    [lesson] = node.list_memories(type="failure", status="all")
    assert lesson.source == "tool:deploy" and 'region="eu"' in lesson.text


@pytest.mark.parametrize("protocol", RESENDING)
def test_in_twenty_turns_nothing_before_the_newest_message_changes(node, sidecar, upstream, protocol):
    node.remember("Always answer in French.", type="preference", scope="/users/ann")
    chat = protocol(sidecar.proxy_url, "ann")
    for turn in range(20):
        before = copy.deepcopy(chat.history)
        chat.say(f"What is {turn} squared?")
        *history, newest = items(upstream.seen[-1])
        assert history == before
        assert "French" in str(newest).partition(f"What is {turn} squared?")[2]


def test_a_server_that_takes_one_system_message_gets_one(node, sidecar, upstream):
    def as_qwen(exchange):
        if any(each["role"] == "system" for each in items(upstream.seen[-1])[1:]):
            exchange.reply(400, {"error": {"message": "System message must be at the beginning."}})
        else:
            exchange.say("Bonjour.")

    node.remember("Always answer in French.", type="preference", scope="/users/ann")
    upstream.script = [as_qwen]
    assert (
        Chat(sidecar.proxy_url, "ann", history=[{"role": "system", "content": "Be brief."}]).say("Hi")
        == "Bonjour."
    )
    assert "French" in upstream.prompt and isinstance(items(upstream.seen[-1])[1]["content"], str)


@pytest.mark.parametrize("settings", ['proxy_user = "me"'])
def test_the_agents_sdk_has_memory_with_its_defaults(sidecar, upstream, monkeypatch):
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    monkeypatch.setenv("OPENAI_BASE_URL", sidecar.proxy_url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    import agents

    agents.set_tracing_disabled(True)

    @agents.function_tool
    def weather() -> str:
        return "Rain."

    async def run():
        agent = agents.Agent(name="Guide", instructions="Help.", tools=[weather])
        await agents.Runner.run(agent, "My sister lives in Tromsø.")
        upstream.script = [lambda each: each.say(tool="weather")]
        return await agents.Runner.run(agent, "Is it raining where my sister lives?")

    assert asyncio.run(run()).final_output == "Noted."
    assert {each.path for each in upstream.seen} == {"/v1/responses"}
    assert "Tromsø" in upstream.seen[1].block and upstream.seen[1].block == upstream.seen[2].block


def test_a_responses_conversation_is_one_session_and_its_input_may_be_text(node, sidecar, upstream):
    node.remember("Always answer in French.", type="preference", scope="/users/ann")
    with openai.OpenAI(base_url=sidecar.proxy_url, api_key=KEY) as client:
        for text, conversation in [("One", "conv_1"), ("Two", "conv_2"), ("Three", {"id": "conv_1"})]:
            client.responses.create(model="m", input=text, conversation=conversation, safety_identifier="ann")
            assert "French" in upstream.prompt
    sidecar.close()
    sessions = {each.text: each.session for each in node.turns()}
    assert sessions["One"] == sessions["Three"] != sessions["Two"]


def test_anthropics_cache_mark_stays_before_the_block(node, sidecar, upstream):
    node.remember("Always answer in French.", type="preference", scope="/users/ann")
    Messages(sidecar.proxy_url, "ann", cache_control={"type": "ephemeral"}).say("Hi")
    own, block = items(upstream.seen[-1])[0]["content"]
    assert own == {"type": "text", "text": "Hi", "cache_control": {"type": "ephemeral"}}
    assert "cache_control" not in block | upstream.seen[-1].json


def test_what_came_before_a_thinking_block_is_sent_as_it_was(node, sidecar, upstream):
    memory = node.remember("Always answer in French.", type="preference", scope="/users/ann")
    thought, _ = in_messages(1, "Bonjour.", None, {})
    thought["content"].insert(0, {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"})
    upstream.script = [lambda each: each.reply(200, thought)]
    chat = Messages(sidecar.proxy_url, "ann")
    chat.say("Hi")
    chat.say("How are you?")
    assert "French" in upstream.seen[0].block and items(upstream.seen[1])[0] == items(upstream.seen[0])[0]
    node.forget(memory.id)
    upstream.script = [lambda each: each.reply(400, {"error": {"message": "The conversation has changed."}})]
    assert chat.say("And now?") == "Noted."
    assert "French" not in upstream.prompt
    assert items(upstream.seen[-1])[1]["content"] == [{"type": "text", "text": "Bonjour."}]


@pytest.mark.parametrize("path", ["/chat/completions", "/responses", "/v1/messages"])
def test_odd_bodies_and_replies_never_fail_a_request(node, sidecar, upstream, path):
    node.remember("Always answer in French.", type="preference", scope="/users/ann")
    odd = [None, 7, True, "", "x", [], [None], ["x"], {}, [{}], [{"type": [], "text": 1}], {"role": []}]
    odd += [[{"type": "tool_result", "content": {}, "tool_use_id": []}], [{"type": "thinking"}]]
    user = {"role": "user", "content": "Hi"}
    with httpx.Client(headers={"Agent-Node-User": "ann"}) as client:
        for value in odd:
            reply = dict.fromkeys(["id", "choices", "output", "content", "response", "delta"], value)
            other = {"role": "assistant", "content": value, "tool_calls": value, "type": value}
            for given in (value, [user | {"content": value}], [user, other, user]):
                upstream.script = [lambda each, reply=reply: each.reply(200, reply | {"type": "message"})]
                body = json.dumps({"messages": given, "input": given, "cache_control": value})
                assert client.post(sidecar.proxy_url + path, content=body).json()["id"] == value
    sidecar.close()
    assert not any("<memories>" in each for each in texts(node.turns()))


def thinking(number, **fields):
    whole, _ = in_messages(number, f"Part {number}.", None, {})
    whole["content"].insert(0, {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"})
    return lambda each: each.reply(200, whole | fields)


def test_a_paused_turn_goes_on_with_the_prefix_that_it_had(node, sidecar, upstream):
    node.remember("Always answer in French.", type="preference", scope="/users/me")
    chat = Messages(sidecar.proxy_url, "me")
    chat.say("Hi")
    upstream.script = [thinking(2, stop_reason="pause_turn"), thinking(3)]
    chat.say("Search the web.")
    node.remember("Always search the web in German.", type="preference", scope="/users/me")
    chat.step()
    chat.say("Thanks.")
    sidecar.close()

    _, paused, resumed, later = map(items, upstream.seen)
    assert "French" in str(paused[-1]) and resumed[:3] == later[:3] == paused
    assert upstream.prompt.count("French") == 1
    assert [text for _, text in said(node)][2:5] == ["Search the web.", "Part 2.", "Part 3."]


def test_the_cache_ends_before_the_block_when_a_system_message_comes_last(node, sidecar, upstream):
    node.remember("Always answer in French.", type="preference", scope="/users/me")
    history = [{"role": "user", "content": "Hi"}, {"role": "system", "content": "It is late."}]
    Messages(sidecar.proxy_url, "me", history=history, cache_control={"type": "ephemeral"}).step()

    own, block = items(upstream.seen[-1])[0]["content"]
    assert "cache_control" in own and "cache_control" not in block | upstream.seen[-1].json


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
def test_a_thread_is_one_session_with_its_answers(node, sidecar, upstream, stream):
    upstream.script = [
        lambda each: each.say(tool="deploy", site="a"),
        lambda each: each.say(tool="deploy", region="eu"),
    ]
    chat = ThreadedMessages(sidecar.proxy_url, "ann", stream=stream)
    chat.tool_results = ["Error: a region is required"]
    chat.say("Deploy the site.")
    chat.say("I live in Oslo.")
    sidecar.close()

    assert [text for _, text in said(node, scope="/users/ann")] == [
        "Deploy the site.",
        "Noted.",
        "I live in Oslo.",
        "Noted.",
    ]
    assert len({each.session for each in node.turns()}) == 1
    assert 'region="eu"' in node.list_memories(type="failure", status="all")[0].text


@pytest.mark.parametrize("stream", [False, True], ids=["polled", "streamed"])
def test_an_answer_written_in_the_background_is_kept_when_it_is_fetched(node, sidecar, upstream, stream):
    done, events = in_responses(1, "In spring.", None, {})
    queued = done | {"status": "queued", "output": []}
    upstream.script = [lambda each: each.reply(200, queued)] * 2
    upstream.script += [lambda each: each.stream(events) if stream else each.reply(200, done)] * 2
    with openai.OpenAI(base_url=sidecar.proxy_url, api_key=KEY) as client:
        id = client.responses.create(model="m", input="When?", user="ann", background=True).id
        client.responses.retrieve(id)
        for _ in range(2):
            list(client.responses.retrieve(id, stream=stream))
        client.responses.create(model="m", input="Thanks.", previous_response_id=id)
    sidecar.close()

    assert [text for _, text in said(node, scope="/users/ann")] == [
        "When?",
        "In spring.",
        "Thanks.",
        "Noted.",
    ]
    assert len({each.session for each in node.turns()}) == 1


@pytest.mark.parametrize("protocol", [Chat, Responses])
@pytest.mark.parametrize("options", [{"model": "gpt-5.6"}, {"prompt_cache_options": {"ttl": "30m"}}], ids=str)
def test_a_model_that_caches_at_breakpoints_gets_one_before_the_block(
    node, sidecar, upstream, protocol, options
):
    node.remember("Always answer in French.", type="preference", scope="/users/ann")
    chat = protocol(sidecar.proxy_url, "ann", **options)
    chat.say("Hi")
    chat.say("How are you?")

    own, block = items(upstream.seen[0])[0]["content"]
    assert own["prompt_cache_breakpoint"] == {"mode": "explicit"} and "prompt_cache_breakpoint" not in block
    assert items(upstream.seen[1])[0]["content"] == [own]
    upstream.script = [lambda each: each.reply(400, {"error": {"message": "Unknown parameter."}})]
    assert chat.say("And now?") == "Noted."
    assert b"breakpoint" not in upstream.seen[-1].body and "French" in upstream.prompt


@pytest.mark.parametrize(
    "options",
    [{"model": "gpt-5.5"}, {"model": "gpt-35-turbo"}, {"prompt_cache_options": {"mode": "explicit"}}],
    ids=str,
)
def test_other_requests_get_no_breakpoint(sidecar, upstream, options):
    Chat(sidecar.proxy_url, "ann", **options).say("Hi")
    assert b"breakpoint" not in upstream.seen[-1].body


@pytest.mark.parametrize("protocol", [*RESENDING, LinkedResponses])
@pytest.mark.usefixtures("with_model")
def test_a_follow_up_is_read_in_the_light_of_the_messages_before_it(node, sidecar, upstream, protocol):
    for day, text in enumerate(HONDA, 1):
        node.learn([{"role": "user", "content": text}], scope="/users/ann", at=f"2026-03-{day:02}")
    chat = protocol(sidecar.proxy_url, "ann")
    chat.say("I sold the Honda")
    chat.say("How much did I lose on it?")

    assert "9,400" in upstream.prompt and "6,100" in upstream.prompt


@pytest.mark.parametrize(
    ("protocol", "field"), [(Chat, "history"), (Responses, "instructions"), (Messages, "system")]
)
def test_a_system_prompt_may_make_it_a_call_for_a_title(node, sidecar, upstream, protocol, field):
    node.remember("Always answer in French.", type="preference", scope="/users/ann")
    order = "You will generate a short title based on the first message of a user."
    given = [{"role": "system", "content": order}] if field == "history" else order
    protocol(sidecar.proxy_url, "ann", **{field: given}).say("I live in Leeds.")
    sidecar.close()

    assert upstream.prompt == "" and not node.turns()
