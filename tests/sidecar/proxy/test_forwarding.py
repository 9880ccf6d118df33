import gzip
import json
import os
import subprocess
import sys
import threading

import httpx
import openai
import pytest

from agent_node import Client, limits
from agent_node.errors import StoreError, Unauthorized
from agent_node.language.tokens import count_tokens
from agent_node.operations.recall import context
from support.needs import ROOT
from support.nodes import eventually, files_holding, texts
from support.upstream import completion, event

KEY = "sk-test-4f9c2b7e1d"


@pytest.fixture
def client(sidecar):
    with openai.OpenAI(base_url=sidecar.proxy_url, api_key=KEY, max_retries=0) as client:
        yield client


def say(client, text, **options):
    messages = [{"role": "user", "content": text}]
    reply = client.chat.completions.create(model="scripted", messages=messages, **options)
    if options.get("stream"):
        return "".join(chunk.choices[0].delta.content for chunk in reply)
    return reply.choices[0].message.content


@pytest.mark.parametrize("stream", [False, True])
def test_a_correction_reaches_the_next_conversation_of_that_user_only(node, client, upstream, stream):
    messages = [
        {"role": "user", "content": "How far is the airport?"},
        {"role": "assistant", "content": "About 12 miles."},
        {"role": "user", "content": "No, always give me distances in kilometres, not miles."},
    ]
    list(client.chat.completions.create(model="scripted", messages=messages, user="ann/1", stream=stream))
    assert say(client, "How far is the station?", user="ann/1", stream=stream) == "Noted."
    assert "kilometres" in upstream.prompt
    for other in ({"user": "ann"}, {"safety_identifier": "bob"}, {}):
        say(client, "Which distances do I want, kilometres or miles?", **other)
        assert upstream.prompt == ""
    assert node.forget(scope="/users/ann%2F1").forgotten
    say(client, "How far is the station?", user="ann/1")
    assert upstream.prompt == ""


def test_only_a_block_is_added_within_the_budget_and_it_is_traced(node, client, upstream):
    for number in range(120):
        node.remember(f"Renew Acme contract {number} only in March", scope="/users/ann", type="constraint")
    call = {"id": "c1", "type": "function", "function": {"name": "look_up", "arguments": '{"a": 1}'}}
    request = {
        "model": "scripted",
        "user": "ann",
        "temperature": 0.3,
        "tools": [{"type": "function", "function": {"name": "look_up", "parameters": {"type": "object"}}}],
        "messages": [
            {"role": "developer", "content": "Be brief."},
            {"role": "user", "content": [{"type": "text", "text": "When does Acme renew? Zoë 東京"}]},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c1", "content": "unknown"},
        ],
    }
    upstream.script = [lambda each: each.reply(200, completion("chatcmpl-t", {"tool_calls": [call]}))]
    reply = client.chat.completions.create(**request)
    assert reply.choices[0].message.tool_calls[0].model_dump() == call
    sent = upstream.seen[-1].json
    added = sent["messages"][1]["content"].pop()
    assert sent == request
    assert "March" in added["text"] and 200 < count_tokens(added["text"]) <= 1_000
    assert eventually(lambda: node.trace(run=reply.id).ids)


def test_the_callers_key_is_passed_on_and_not_kept(node, home, client, upstream, sidecar, caplog):
    say(client, "Always answer in French.", user="ann")
    sidecar.close()
    assert upstream.seen[0].headers["authorization"] == f"Bearer {KEY}"
    assert sidecar.proxy_url.rpartition("/")[2] not in str(upstream.seen)
    assert node.list_memories() and files_holding(home, KEY) == []
    assert KEY not in "".join(each.getMessage() for each in caplog.records)


def test_bytes_are_passed_on_as_they_arrive(client, upstream):
    taken = threading.Event()

    def chunks():
        yield event("a", "first")
        yield event("a", "second" if taken.wait(30) else "held back")

    upstream.script = [lambda each: each.stream(chunks())]
    stream = client.chat.completions.create(
        model="m", messages=[{"role": "user", "content": "Hi"}], stream=True, user="ann"
    )
    assert next(stream).choices[0].delta.content == "first"
    taken.set()
    assert [each.choices[0].delta.content for each in stream] == ["second"]


def test_a_stream_that_breaks_does_not_look_whole(client, upstream):
    upstream.script = [lambda each: each.stream([event("a", "half")], whole=False)]
    with pytest.raises((httpx.RemoteProtocolError, openai.APIConnectionError)):
        say(client, "Hi", stream=True, user="ann")


def test_an_upstream_error_is_unchanged_and_teaches_nothing(node, client, upstream, sidecar):
    error = {"error": {"message": "Slow down.", "type": "rate_limit", "code": "busy"}}
    upstream.script = [lambda each: each.reply(429, error, {"Retry-After": "7"})]
    with pytest.raises(openai.RateLimitError) as raised:
        say(client, "Always answer in French.", user="ann")
    assert (raised.value.response.json(), raised.value.response.headers["Retry-After"]) == (error, "7")
    sidecar.close()
    assert texts(node.list_memories()) == []


def test_a_dead_upstream_is_a_502(client, upstream):
    upstream.close()
    with pytest.raises(openai.InternalServerError, match="can't reach"):
        say(client, "Hi")


def test_other_routes_pass_unchanged(sidecar, upstream):
    packed = gzip.compress(b'{"data": []}')
    upstream.script = [
        lambda each: each.reply(200, packed, {"Content-Encoding": "gzip"}),
        lambda each: each.reply(302, b"", {"Location": upstream.url + "/elsewhere"}),
    ]
    assert httpx.get(sidecar.proxy_url + "/models/a%2Fb?after=x%20y&n=1").json() == {"data": []}
    assert httpx.delete(sidecar.proxy_url + "/files/1").status_code == 302
    httpx.post(sidecar.proxy_url + "/files", content=b"\xff\x00" * 100_000, headers={"X-Mine": "1"})
    assert [each[:2] for each in upstream.seen] == [
        ("GET", "/v1/models/a%2Fb?after=x%20y&n=1"),
        ("DELETE", "/v1/files/1"),
        ("POST", "/v1/files"),
    ]
    assert (upstream.seen[2].body, upstream.seen[2].headers["x-mine"]) == (b"\xff\x00" * 100_000, "1")


def chat(content="Always answer in French.", user="ann"):
    return json.dumps({"messages": [{"role": "user", "content": content}], "user": user}).encode()


def test_what_it_cannot_read_is_the_upstreams_to_judge(node, sidecar, upstream):
    node.remember("Always answer in French.", type="preference")
    unread = [b"", b"\xff", b"[]", b'{"messages": 1}', b'{"messages": [{}]}', b"[" * 100_000]
    unread += [chat(user=""), chat(user={}), chat(7), chat("\ud83d"), chat("x" * limits.MESSAGE_BYTES)]
    for body in unread:
        assert (
            httpx.post(sidecar.proxy_url + "/chat/completions", content=body, timeout=60).status_code == 200
        )
        assert upstream.seen[-1].body == body
    sidecar.close()
    assert len(node.list_memories(status="all")) == 1


@pytest.mark.parametrize("fault", ["slow", "failing"])
def test_a_request_goes_on_without_memory(new_node, start, upstream, monkeypatch, fault):
    node, released = new_node("hasty", settings='proxy_timeout = "0.1s"'), threading.Event()
    node.remember("Always answer in French.", type="preference", scope="/users/ann")
    sidecar = start(node, proxy=upstream.url)

    def broken(*arguments, **options):
        if fault == "slow":
            released.wait(600)
        raise StoreError("The disk is gone.")

    monkeypatch.setattr(context, "function", broken)
    try:
        with openai.OpenAI(base_url=sidecar.proxy_url, api_key=KEY, max_retries=0, timeout=60) as client:
            assert [say(client, "Hello", user="ann") for _ in range(6)] == ["Noted."] * 6
    finally:
        released.set()
    assert upstream.prompt == ""


def test_the_urls_token_opens_the_proxy_and_nothing_else(node, start, sidecar, upstream):
    base, _, token = sidecar.proxy_url.rpartition("/")
    for wrong in ("guess", sidecar.token):
        assert httpx.post(f"{base}/{wrong}/chat/completions", content=chat()).status_code == 401
    page = {"Origin": "https://evil.example"}
    assert (
        httpx.post(sidecar.proxy_url + "/chat/completions", content=chat(), headers=page).status_code == 403
    )
    assert httpx.get(sidecar.proxy_url + "/%2E%2E%2Fadmin").status_code == 400
    assert upstream.seen == []
    with Client(sidecar.url, token=token) as client, pytest.raises(Unauthorized):
        client.list_memories()
    assert start(node, proxy=upstream.url).proxy_url.endswith(token)


def test_the_example_runs_against_serve(node, serve, upstream):
    proxy_url = serve(node, "--proxy", upstream.url).ready["proxy_url"]
    environment = {**os.environ, "OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": proxy_url}
    subprocess.run([sys.executable, ROOT / "examples" / "proxy.py"], env=environment, check=True)
    assert "kilometres" in upstream.prompt
