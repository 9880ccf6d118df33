"""A chat whose reply the client has received is not lost, and leaves nothing that it shouldn't while it waits."""

import threading

import pytest

from agent_node.learn import learner, waiting
from agent_node.recall import index
from support.model_clients import Chat, LinkedResponses, Messages, Responses
from support.nodes import eventually, files_holding, run_cli, texts
from support.upstream import Upstream

KEY = "sk-" + "A1b2C3d4" * 5


@pytest.fixture
def stuck(monkeypatch):
    """Until it is set, learning stops at any chat that says "kumquats"."""
    released, learn_now = threading.Event(), learner.learn_turns

    def slow(agent, turns, *arguments, **options):
        if any("kumquats" in each.text for each in turns):
            released.wait(120)
        return learn_now(agent, turns, *arguments, **options)

    monkeypatch.setattr(learner, "learn_turns", slow)
    yield released
    released.set()


@pytest.fixture
def killed(node, serve, upstream):
    """`killed(talk)` has a sidecar's process answer, with an LLM that never lets it finish learning, and kills it."""

    def run(talk):
        llm, never = Upstream(), threading.Event()
        llm.script = [lambda each: never.wait(120)] * 99
        try:
            sidecar = serve(
                node, "--proxy", upstream.url, env={"AGENT_NODE_LLM": "m", "AGENT_NODE_LLM_URL": llm.url}
            )
            talk(sidecar.ready["proxy_url"])
            sidecar.process.kill()
            sidecar.process.wait()
        finally:
            never.set()
            llm.close()

    return run


def test_every_answered_chat_survives_a_kill(node, start, killed):
    said = {}

    def talk(url):
        for protocol in (Chat, Responses, Messages):
            for stream in (False, True):
                user = f"{protocol.__name__}-{stream}"
                said[user] = f"My cat is called {user}."
                protocol(url, user, stream=stream).say(said[user])

    killed(talk)
    assert len(node.turns()) < 2 * len(said)
    start(node)  # With no proxy this time.
    eventually(lambda: not waiting.files(node.agent))
    for user, text in said.items():
        assert texts(node.turns(scope=f"/users/{user}")) == ["Noted.", text]


def test_what_waits_holds_no_secret_and_goes_when_it_is_forgotten(node, home, upstream, killed):
    allergy = node.remember("Never give me quince.", type="constraint", scope="/users/cy")

    def talk(url):
        ann, bob, cy = (Chat(url, user) for user in ("ann", "bob", "cy"))
        for chat in (ann, bob, cy):
            chat.say("I live in Oslo.")
        ann.say("I am allergic to kumquats.")
        upstream.script = [lambda each: each.say(tool="log_in", key=KEY)]
        bob.tool_results = [f"Error: {KEY} is wrong"]
        bob.say(f"Log in as the walrus with {KEY}")
        upstream.script = [lambda each: each.say("No quince, then.")]
        cy.say("Suggest a pudding.")

    killed(talk)
    assert all(files_holding(home, word) for word in ("kumquats", "walrus", "No quince"))
    assert not files_holding(home, KEY)
    node.forget(scope="/users/ann")
    node.forget(allergy.id)
    assert not files_holding(home, "kumquats") and not files_holding(home, "No quince")
    assert files_holding(home, "walrus") and files_holding(home, "pudding")


def test_what_waits_is_sealed_with_its_home(node, home, killed, upstream, tmp_path, monkeypatch, serve):
    killed(lambda url: Chat(url, "ann").say("I keep a walrus."))
    (password := tmp_path / "password").write_text("a long enough password")
    monkeypatch.setenv("AGENT_NODE_PASSWORD_FILE", str(password))
    assert run_cli(home, "encrypt").returncode == 0
    killed(lambda url: Chat(url, "bob").say("I keep a narwhal."))

    assert len(waiting.files(node.agent)) == 2
    assert not [word for word in ("walrus", "narwhal", "/users/ann") if files_holding(home, word)]
    client = serve(node, "--proxy", upstream.url).client
    eventually(lambda: len(client.turns()) == 4)


def test_huge_messages_delay_no_one_else(node, sidecar, stuck):
    for number in range(6):
        Chat(sidecar.proxy_url, f"big{number}").say("Here are my kumquats. " + "One more word. " * 2_000)
    Chat(sidecar.proxy_url, "ann").say("I live in Oslo.")

    eventually(lambda: node.turns(scope="/users/ann"))
    assert not node.turns(scope="/users/big0")
    node.forget(scope="/users")


def test_a_user_forgotten_by_another_process_before_the_chat_is_learned_leaves_nothing(
    node, home, sidecar, stuck
):
    Chat(sidecar.proxy_url, "ann/1").say("I am allergic to kumquats.")
    Chat(sidecar.proxy_url, "bob").say("I live in Oslo.")
    assert run_cli(home, "forget", "--scope", "/users/ann%2F1").returncode == 0
    assert files_holding(home, "kumquats") == []
    stuck.set()
    Chat(sidecar.proxy_url, "ann/1").say("I am back.")
    sidecar.close()

    assert {each.text for each in node.turns()} == {"I live in Oslo.", "I am back.", "Noted."}
    assert files_holding(home, "kumquats") == []


@pytest.mark.parametrize("protocol", [Chat, LinkedResponses])
def test_a_conversation_goes_on_in_its_session_after_a_restart(node, start, upstream, sidecar, protocol):
    chat = protocol(sidecar.proxy_url, "ann")
    chat.say("I live in Oslo.")
    sidecar.close()
    sidecar = start(node, proxy=upstream.url)
    chat.client.base_url = sidecar.proxy_url
    chat.say("I keep a walrus.")
    sidecar.close()

    assert len(node.turns(scope="/users/ann")) == 4 and len({each.session for each in node.turns()}) == 1


def test_a_retry_after_a_restart_is_stored_once(node, start, upstream):
    for _ in range(2):
        with start(node, proxy=upstream.url) as sidecar:
            Chat(sidecar.proxy_url, "ann").say("I prefer short answers.")

    assert texts(node.turns()) == ["Noted.", "I prefer short answers."]


def test_a_large_text_is_analysed_before_others_would_wait_for_it(node, sidecar, monkeypatch):
    began, released, analyse = threading.Event(), threading.Event(), index.analyse_words

    def slow(parts, name):
        if any("kumquats" in each.text for each in parts):
            began.set()
            released.wait(120)
        return analyse(parts, name)

    monkeypatch.setattr(index, "analyse_words", slow)
    Chat(sidecar.proxy_url, "big").say("Here are my kumquats" + " " * 20_000 + "and no more.")
    try:
        assert began.wait(60)
        Chat(sidecar.proxy_url, "ann").say("I'm allergic to peanuts.")
        eventually(lambda: node.list_memories(scope="/users/ann"))
    finally:
        released.set()
    sidecar.close()
    assert "kumquats" in node.context("Where are my kumquats?", scope="/users/big").text


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("whole_user", [False, True])
def test_a_chat_that_goes_on_brings_back_nothing_that_was_erased_from_it(
    node, start, upstream, sidecar, restarts, whole_user
):
    chat = Chat(sidecar.proxy_url, "ann")
    chat.say("I am allergic to kumquats.")
    eventually(lambda: node.list_memories())
    node.forget(**{"scope": "/users/ann"} if whole_user else {"id": node.list_memories()[0].id})
    if restarts:
        sidecar.close()
        sidecar = start(node, proxy=upstream.url)
        chat.client.base_url = sidecar.proxy_url
    upstream.script = [lambda each: each.say("Anything without kumquats.")]
    chat.say("What about lunch?")
    Chat(sidecar.proxy_url, "ann").say("How high is Snowdon?")
    sidecar.close()

    assert set(texts(node.turns())) == {"What about lunch?", "How high is Snowdon?", "Noted."}
