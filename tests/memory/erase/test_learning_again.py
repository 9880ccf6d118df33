"""What was forgotten doesn't come back with its conversation, and what the user says anew is kept."""

from datetime import UTC, datetime, timedelta

import pytest

from agent_node import Client, Node
from agent_node.errors import Refused
from agent_node.log import scopes
from agent_node.memory import marks
from agent_node.memory.erase import erased
from support.chat_files import claude_code_record, lines
from support.chats import call, model, user
from support.nodes import files_holding, make_node, run_cli, texts
from support.wire import dial, share

ANN, ALLERGY = "/users/ann", "I'm allergic to peanuts."
CHAT = [user("Hello."), model("Hi."), user(ALLERGY), model("Noted: no peanuts.")]
LONGER = [*CHAT, user("I always want metric units."), model("Metric it is.")]


def mentions(node, word="peanut"):
    held = [*node.list_memories(status="all"), *node.turns()]
    return [each.text for each in held if word in each.text]


def forget_lesson(node, word="peanut"):
    (lesson,) = (each for each in node.list_memories() if word in each.text)
    return node.forget(lesson.id)


@pytest.mark.parametrize("sessions", [("a", "a"), ("a", "b"), (None, None), ("a", None), (None, "b")])
@pytest.mark.parametrize("keeps_turns", [True, False])
def test_the_longer_chat_brings_only_what_is_new(new_node, sessions, keeps_turns):
    node = new_node("solo", settings="" if keeps_turns else '[policy."/"]\nturns = false')
    node.learn(CHAT, scope=ANN, session=sessions[0])
    forget_lesson(node)
    learned = node.learn(LONGER, scope=ANN, session=sessions[1])
    assert mentions(node) == [] and texts(learned) == ["I always want metric units."]
    assert learned.left_out == (2 if keeps_turns else 1) and "--again" in learned.prose()

    assert node.learn(LONGER, scope=ANN, session=sessions[1], again=True).left_out == 0
    assert ALLERGY in texts(node.list_memories())
    assert node.learn(LONGER, scope=ANN, session=sessions[1]).left_out == 0


@pytest.mark.parametrize("selector", [{"scope": ANN}, {"scope": "/users"}, {"session": "a"}])
@pytest.mark.parametrize("session", ["a", "copy"])
def test_a_whole_user_or_session_stays_forgotten(node, selector, session):
    node.learn(LONGER, scope=ANN, session="a")
    node.forget(**selector)
    learned = node.learn(LONGER, scope=ANN, session=session)
    assert (learned.left_out, learned.turns, mentions(node, "")) == (6, 0, [])


def test_a_fork_of_a_session_log_stays_forgotten(node):
    row = claude_code_record(ALLERGY) | {"timestamp": "2025-03-01T10:11:12.131Z"}
    node.learn(lines(row).encode())
    forget_lesson(node)
    assert node.learn(lines(row | {"sessionId": "fork"}).encode()).left_out == 1 and not mentions(node)


@pytest.mark.parametrize(
    ("messages", "session"),
    [
        ([*CHAT, user(ALLERGY)], "a"),
        ([user(ALLERGY)], "b"),
        ([user(ALLERGY), model("I will leave them out.")], "b"),
        ([user(ALLERGY) | {"timestamp": "2025-03-02T10:11:12Z"}, model("I will leave them out.")], "b"),
    ],
)
def test_what_is_said_anew_is_kept(node, messages, session):
    node.learn(CHAT, scope=ANN, session="a")
    forget_lesson(node)
    assert texts(node.learn(messages, scope=ANN, session=session)) == [ALLERGY]


def test_another_user_s_same_words_are_kept_and_no_limited_token_takes_them_again(node, start):
    node.learn(CHAT, scope=ANN)
    node.forget(scope=ANN)
    assert texts(node.learn(CHAT, scope="/users/bob")) == [ALLERGY]
    with Client(start(node).url, token=node.token(scope=ANN).token) as limited:
        assert limited.learn(CHAT, scope=ANN).left_out == 4
        with pytest.raises(Refused, match="again"):
            limited.learn(CHAT, scope=ANN, again=True)


def test_a_tool_s_failure_stays_forgotten(node):
    chat = [
        user("Deploy it."),
        *call("deploy", "Error: unknown region mars-1", region="mars-1"),
        *call("deploy", "Live.", region="eu-1"),
    ]
    node.learn(chat, session="a")
    forget_lesson(node, "mars-1")
    assert node.learn(chat, session="b").left_out == 1 and not mentions(node, "mars-1")


def key_of(node):
    (key,) = node.agent.read(erased._keys)
    return key


def test_neither_a_peer_nor_an_export_can_confirm_a_guess(alice, bob, tmp_path):
    alice.learn(CHAT, scope=ANN)
    alice.grant(bob.address, "/", relay=True)
    share(alice, bob)
    forget_lesson(alice)
    dial(bob, alice)
    (out := tmp_path / "out").mkdir()
    alice.export(out / "whole.bundle")
    alice.export(out / "whole.jsonl")
    assert alice.audit(out / "whole.bundle").ok and alice.audit().ok

    guess, key = marks.of_words("user", ALLERGY), key_of(alice)
    assert alice.agent.read(lambda txn: erased.holds(txn, scopes.scope_digests(ANN), guess))
    for place in (out, bob.agent.home.path):
        assert not files_holding(place, key) and not files_holding(place, guess)


@pytest.mark.parametrize("way", ["second machine", "backup", "export"])
def test_it_holds_elsewhere(tmp_path, way):
    with make_node(tmp_path / "first") as first:
        (wallet,) = (tmp_path / "first").glob("wallets/*")
        first.learn(CHAT, scope=ANN, session="a")
        forget_lesson(first)
        elsewhere = Node.at(tmp_path / "second")
        if way == "second machine":
            elsewhere.register(key_file=wallet)
        else:
            (first.backup if way == "backup" else first.export)(tmp_path / "copy.bundle")
            elsewhere.restore(tmp_path / "copy.bundle", key_file=wallet)
        with Node.open(home=tmp_path / "second") as second:
            if way == "second machine":
                dial(second, first)
            assert second.learn(LONGER, scope=ANN, session="b").left_out == 2 and not mentions(second)


def test_the_command_says_what_it_left_out(node, home, tmp_path):
    (file := tmp_path / "chat.jsonl").write_text(lines(*CHAT))
    node.learn(file)
    forget_lesson(node)
    assert "Left out, because it was forgotten: 2." in run_cli(home, "learn", file).stdout
    assert ALLERGY in run_cli(home, "learn", file, "--again").stdout


def stamped(chat, at):
    return [each | {"timestamp": at.isoformat()} for each in chat]


def test_another_program_s_log_of_it_is_a_copy_and_what_is_said_after_the_forget_is_not(node):
    chat, sent = [user("I'm allergic to peanuts."), model("Noted.")], datetime.now(UTC)
    node.learn(stamped(chat, sent), scope="/users/ann", session="the proxy's")
    node.forget(scope="/users/ann")
    logged = stamped([user("Hello"), model("Hi."), *chat], sent - timedelta(seconds=2))
    assert node.learn(logged, scope="/users/ann", session="the client's").left_out == 2
    assert texts(node.turns()) == ["Hi.", "Hello"]
    assert node.learn(stamped(chat, datetime.now(UTC)), scope="/users/ann", session="anew").left_out == 0


@pytest.mark.parametrize("session", ["one", "another"])
def test_a_copy_that_has_the_times_which_the_erased_chat_lacked_is_left_out(node, session):
    chat = [user("I'm allergic to peanuts."), model("Noted.")]
    node.learn(chat, scope="/users/ann", session="one")
    node.forget(scope="/users/ann")
    exported = stamped(chat, datetime(2025, 3, 1, 9, 30, tzinfo=UTC))
    assert node.learn(exported, scope="/users/ann", session=session).left_out == 2
    assert node.learn(stamped(chat, datetime.now(UTC)), scope="/users/ann", session=session).left_out == 0
