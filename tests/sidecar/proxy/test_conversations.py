"""Whose a request is, which conversation it belongs to, and what is learned from it."""

import json
import re
from contextlib import closing, suppress
from functools import partial

import httpx
import openai
import pytest

from agent_node.memory import catalog
from support.chats import model, user
from support.model_clients import Chat, Messages, Responses
from support.nodes import eventually
from support.upstream import Upstream

OPENINGS = {
    "nothing": [],
    "a greeting": [model("Welcome to Acme.")],
    "examples": [user("I always fly first class."), model("Booked."), user("Cancel it."), model("Done.")],
}


def sessions(node):
    found = {}
    for turn in reversed(node.turns(limit=1000).turns):
        if turn.source == "user":
            found.setdefault(turn.session, []).append(turn.text)
    return list(found.values())


def counted(sidecar, outcome):
    text = httpx.get(f"{sidecar.url}/metrics", headers={"Authorization": f"Bearer {sidecar.token}"}).text
    found = re.search(rf'proxy_memory_total{{outcome="{outcome}"}} (\d+)', text)
    return int(found[1]) if found else 0


def warnings(caplog, word):
    return [each.getMessage() for each in caplog.records if word in each.getMessage()]


@pytest.mark.parametrize("opening", OPENINGS)
def test_conversations_that_open_alike_are_sessions_of_their_own(node, sidecar, opening):
    conversations = [
        ["Hi!", "How far is Lyon?", f"No, use {units}.", "Thanks."] for units in ("metric", "miles")
    ]
    for conversation in conversations:
        chat = Chat(sidecar.proxy_url, "ann", history=OPENINGS[opening])
        for text in conversation:
            chat.say(text)
    sidecar.close()
    assert sessions(node) == conversations


def test_a_window_that_slides_and_a_repeated_word_stay_in_their_session(node, sidecar):
    chat, said = Chat(sidecar.proxy_url, "ann"), ["Start", "Go on", "Go on", "Go on", "Go on", "Stop"]
    for text in said:
        chat.say(text)
        del chat.history[:-4]
    sidecar.close()
    assert sessions(node) == [said]


def test_a_retry_is_stored_once(node, sidecar):
    history = []
    for text in ("I prefer short answers.", "I always travel by train."):
        for _ in range(3):
            (chat := Chat(sidecar.proxy_url, "ann", history=history)).say(text)
        history = chat.history
    sidecar.close()
    assert sessions(node) == [["I prefer short answers.", "I always travel by train."]]
    assert len(node.turns()) == 4


def test_a_configured_llm_sees_each_message_once(new_node, start, upstream):
    with closing(Upstream()) as llm:
        llm.script = [lambda each: each.say('{"memories": []}')] * 99
        node = new_node("reader", settings=f'llm = "scripted"\nllm_url = "{llm.url}"')
        sidecar = start(node, proxy=upstream.url)
        chat = Chat(sidecar.proxy_url, "ann")
        for number in range(8):
            chat.say(f"I keep parcel P{number}Q in the attic.")
        eventually(lambda: counted(sidecar, "learned") == 8)
    asked = str([json.loads(each.json["messages"][-1]["content"])["messages"] for each in llm.seen])
    assert [asked.count(f"P{number}Q") for number in range(8)] == [1] * 8


def test_a_memory_forgotten_in_a_tool_loop_leaves_the_block(node, sidecar, upstream):
    memory = node.remember("Always answer in French.", type="preference", scope="/users/ann")
    upstream.script = [lambda each: (node.forget(memory.id), each.say(tool="forget"))]
    Chat(sidecar.proxy_url, "ann").say("Hello")
    assert ["French" in each.block for each in upstream.seen] == [True, False]


def test_the_block_leaves_out_what_the_request_holds(node, sidecar, upstream):
    chat = Chat(sidecar.proxy_url, "ann")
    for text in ["My sister lives in Bergen.", *(f"Step {number}" for number in range(10))]:
        chat.say(text)
    eventually(lambda: counted(sidecar, "learned") == 11)
    chat.say("Which town is it that my sister lives in?")
    assert "Bergen" not in upstream.prompt
    Chat(sidecar.proxy_url, "ann").say("Which town is it that my sister lives in?")
    assert "Bergen" in upstream.prompt


@pytest.mark.parametrize("protocol", [Chat, Responses, Messages])
def test_headers_name_the_user_and_the_session_and_go_no_further(node, sidecar, upstream, protocol):
    headers = {"Agent-Node-User": "ann", "Agent-Node-Session": "ticket-7"}
    protocol(sidecar.proxy_url, "someone", headers=headers).say("I live in Oslo.")
    sidecar.close()
    assert {(each.scope, each.session) for each in node.turns()} == {("/users/ann", "ticket-7")}
    assert "agent-node" not in str(upstream.seen[0].headers)


@pytest.mark.parametrize("settings", ['proxy_shared = ["/kb"]', 'proxy_shared = "kb"'])
def test_shared_scopes_are_read_for_every_user(node, sidecar, upstream):
    node.remember("Refunds take five days", scope="/kb/billing")
    node.remember("Refunds take approval by Joe", scope="/staff")
    Chat(sidecar.proxy_url, "ann").say("How long do refunds take?")
    assert "five days" in upstream.prompt and "Joe" not in upstream.prompt


def test_a_request_with_no_user_gets_no_memory_teaches_nothing_and_is_told_why(
    node, sidecar, upstream, caplog
):
    node.remember("Always answer in French.", type="preference")
    body = json.dumps(
        {"messages": [user("Should you answer in French? I live in Oslo.")], "prompt_cache_key": "ann"}
    )
    told = httpx.post(f"{sidecar.proxy_url}/chat/completions", content=body).headers["Agent-Node-Memory"]
    sidecar.close()

    [warning] = warnings(caplog, "named no user")
    assert told.startswith("no_user; ") and all("--proxy-user" in each for each in (told, warning))
    assert upstream.seen[0].body == body.encode() and not node.turns()


def test_the_one_person_has_the_requests_that_name_no_one_else(node, serve, upstream):
    node.remember("Always answer in Latin.", type="preference", scope="/coding/shop")
    url = (sidecar := serve(node, "--proxy", upstream.url, "--proxy-user", "me")).ready["proxy_url"]
    Chat(url, "bob").say("Always answer in German.")
    Chat(url).say("Always answer in French.")
    Messages(url, json.dumps({"device_id": "d1", "session_id": "s1"})).say("Which language?")
    sidecar.stop()

    assert [each in upstream.prompt for each in ("French", "German", "Latin")] == [True, False, False]
    assert {each.scope for each in node.turns()} == {"/users/me", "/users/bob"}


def test_a_chat_pages_call_for_a_title_gets_no_memory_and_teaches_nothing(node, sidecar, upstream):
    node.remember("Always answer in French.", type="preference", scope="/users/ann")
    Chat(sidecar.proxy_url, "ann").say(
        "### Task:\nGenerate a concise, 3-5 word title summarizing the chat history.\n### Guidelines:\n"
        "- Do not use quotation marks.\n### Chat History:\n<chat_history>\nUSER: I live in Oslo.\n"
        "ASSISTANT: Noted.\n</chat_history>"
    )
    sidecar.close()
    assert upstream.prompt == "" and not node.turns() and len(node.list_memories(status="all")) == 1


def test_a_model_call_that_it_cannot_serve_is_counted_and_logged_once(sidecar, upstream, caplog):
    for path in ("/completions", "/completions", "/embeddings", "/threads/t/messages"):
        httpx.post(sidecar.proxy_url + path, content=b'{"prompt": "Hi"}')
    assert [each.body for each in upstream.seen] == [b'{"prompt": "Hi"}'] * 4
    assert counted(sidecar, "unsupported") == 2 and counted(sidecar, "not_understood") == 0
    assert len(warnings(caplog, "/completions")) == 1


@pytest.mark.parametrize("settings", ['proxy_shared = ["/"]'])
def test_sharing_the_root_shares_no_end_user(node, sidecar, upstream):
    node.remember("Always answer in French.", type="preference")
    node.learn([user("Always answer in German.")], scope="/users/bob")
    node.remember("Always answer briefly.", type="preference", scope="/users/ann")
    Chat(sidecar.proxy_url, "ann").say("Should you answer in German?")
    assert [each in upstream.prompt for each in ("French", "briefly", "German")] == [True, True, False]


def test_messages_in_a_row_are_each_kept_once_with_their_names(node, sidecar, upstream):
    chat = Chat(sidecar.proxy_url, "family")
    upstream.script = [lambda each: each.say("Noted."), lambda each: each.reply(500, {})]
    for name, text in [("Mara", "I like okra."), ("Tom", "I don't like okra."), ("Tom", "Are you there?")]:
        chat.history = [
            *(each for each in chat.history if each["role"] == "user"),
            user(text) | {"name": name},
        ]
        with suppress(openai.InternalServerError):
            chat.step()
    sidecar.close()

    assert sessions(node) == [["I like okra.", "I don't like okra.", "Are you there?"]]
    turns = (
        node.agent.read(partial(catalog.require, id=each.id))
        for each in node.turns()
        if each.source == "user"
    )
    assert [each.content.name for each in turns] == ["Tom", "Tom", "Mara"]


@pytest.mark.usefixtures("with_model")
@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
def test_the_caller_is_told_what_a_request_to_forget_took(node, sidecar, upstream, stream):
    def say(text):
        body = {"messages": [user(text)], "user": "ann", "stream": stream}
        return httpx.post(f"{sidecar.proxy_url}/chat/completions", json=body, timeout=60).headers

    node.learn([user("I'm allergic to peanuts.")], scope="/users/ann")
    upstream.script = [lambda each: each.say("I have forgotten that you are allergic to peanuts.")]
    told = say("Please forget my peanut allergy.")["Agent-Node-Withdrawn"]
    assert "Agent-Node-Withdrawn" not in say("Am I allergic to peanuts?")

    [request] = node.pending().to_forget
    assert told == f"{request.id}; count=2"
    assert [each.block for each in upstream.seen] == ["", ""]
    node.forget(request.id)
    assert not [each for each in node.turns() if "forgotten" in each.text]
