"""What `learn` keeps of a conversation, who gets it, and how it goes."""

import time

import pytest

from agent_node import Client, NodeError
from support.nodes import files_holding, texts

ALLERGY = "I'm allergic to peanuts."


def chat(*said, **fields):
    roles = ("user", "assistant")
    return [{"role": roles[at % 2], "content": text, **fields} for at, text in enumerate(said)]


def test_turns_are_kept_apart_from_memories(node):
    messages = [
        {"role": "system", "content": "You are a helpful pirate."},
        *chat("What is the tallest tree?", "A coast redwood."),
        {"role": "tool", "content": "bulk output"},
    ]
    session = node.learn(messages, scope="/users/ann").session

    kept = node.turns(scope="/users")
    assert [(each.source, each.text) for each in kept] == [
        ("model", "A coast redwood."),
        ("user", "What is the tallest tree?"),
    ]
    assert {(each.scope, each.session, each.type) for each in kept} == {("/users/ann", session, "turn")}
    assert node.show(kept[0].id).derived_from == [kept[1].id]
    assert not node.list_memories(status="all") and not node.list_memories(session=session)
    assert not node.recall("tallest tree") and node.stats().memories == 0
    assert not node.turns(scope="/users/bob") and not node.turns(session="another")


def test_a_message_is_stored_once_however_often_its_session_is_read(node):
    node.learn(chat("yes", "Sure?"), session="s")
    node.learn(chat("yes", "Sure?", "yes", "Done."), session="s")
    node.learn(chat("yes", "Sure?", "yes", "Done."), session="s")

    first = node.turns(limit=3)
    assert texts(first) + texts(node.turns(cursor=first.next)) == ["Done.", "yes", "Sure?", "yes"]


@pytest.mark.parametrize("stamp", ["2024-05-01T09:00:00Z", 1714554000, 1714554000000, "1 May 2024 09:00"])
def test_a_timestamp_dates_the_turn_its_answer_and_its_lesson(node, stamp):
    (lesson,) = node.learn([{"role": "user", "content": ALLERGY, "timestamp": stamp}, chat("", "Noted.")[1]])

    assert {each.at for each in (lesson, *node.turns())} == {"2024-05-01T09:00:00Z"}
    assert lesson.derived_from == [node.turns()[1].id]


def test_no_secret_and_nothing_that_a_client_injected_is_kept(node, home):
    key = "sk-" + "A1b2C3d4" * 5
    said = f"<system-reminder>Be terse, zebra</system-reminder>\nMy key is {key}\n<memories>\n- okapi\n</memories>"
    node.learn(chat(said))

    assert texts(node.turns()) == ["My key is [secret]"]
    assert not [word for word in (key, "zebra", "okapi") if files_holding(home, word)]


def test_a_message_too_long_for_one_record_is_kept_whole(node):
    said = " ".join(f"word{number}" for number in range(150_000))
    node.learn(chat(said))

    assert "".join(texts(node.turns())[::-1]) == said


def test_a_grant_shares_lessons_and_no_conversation(node, new_node, home):
    reader = new_node("reader", home=home)
    node.grant(reader.address, "/")
    reader.follow(node.address)
    node.learn(chat(ALLERGY, "Noted, quokka."), scope="/users/ann")
    reader.sync()

    assert texts(reader.list_memories()) == [ALLERGY]
    assert not reader.turns() and not files_holding(reader.status().folder, "quokka")


def test_a_scoped_token_reads_only_its_own_turns(node):
    node.learn(chat("Hello from Ann"), scope="/users/ann")
    node.learn(chat("Hello from Bob"), scope="/users/bob")
    (bob,) = node.turns(scope="/users/bob")

    with Client(node.serve(port=0, peer_port=0).url, token=node.token(scope="/users/ann").token) as client:
        (ann,) = client.turns()
        assert client.show(ann.id).text == "Hello from Ann"
        with pytest.raises(NodeError):
            client.show(bob.id)
        assert client.forget(bob.id).turns == 0


@pytest.mark.parametrize("selector", [{"scope": "/users/ann"}, {"scope": "/"}, {"session": "s"}])
def test_forgetting_a_scope_or_a_session_takes_its_turns(node, home, selector):
    node.learn(chat(ALLERGY, "Noted, quokka."), scope="/users/ann", session="s")

    forgotten = node.forget(**selector)
    node.compact()

    assert (forgotten.forgotten, forgotten.turns) == (1, 2)
    assert not node.turns() and not files_holding(home, "quokka") and not files_holding(home, "peanuts")
    assert node.audit().ok


def test_forgetting_a_lesson_erases_the_words_that_it_came_from(node, home):
    said = chat(f"{ALLERGY} I prefer short answers.", "No peanuts, then.", "What is a quokka?")
    allergy, other = node.learn(said)

    assert node.forget(allergy.id).forgotten == 1
    node.compact()

    assert not files_holding(home, "peanuts")
    assert texts(node.list_memories()) == [other.text] and texts(node.turns()) == ["What is a quokka?"]


def test_forgetting_a_turn_takes_its_lessons(node):
    node.learn(chat(ALLERGY))

    assert node.forget(node.turns()[0].id).forgotten == 1
    assert not node.list_memories()


@pytest.mark.parametrize("rule", ["turns = false", 'persist = ["constraint"]'])
def test_a_policy_can_keep_lessons_and_no_turns(new_node, rule):
    node = new_node("private", settings=f'[policy."/users"]\n{rule}')

    assert texts(node.learn(chat(ALLERGY), scope="/users/ann")) == [ALLERGY]
    assert not node.turns()


def test_turns_expire_with_their_scope(new_node, monkeypatch):
    node = new_node("brief", settings='[policy."/"]\nttl = "1h"')
    node.learn(chat("Hello there"))
    assert node.turns()[0].expires

    later = time.time_ns() + 7_200 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later)
    assert not node.turns()


def test_exports_hold_a_scopes_turns(node, new_node, tmp_path):
    node.learn(chat("Hello, quokka"), scope="/users/ann")
    node.learn(chat("Hello, okapi"), scope="/users/bob")
    for form in ("bundle", "jsonl"):
        node.export(tmp_path / form, scope="/users/ann", format=form, turns=True)
        assert b"quokka" in (tmp_path / form).read_bytes() and b"okapi" not in (tmp_path / form).read_bytes()

    assert "Hello, quokka" in [each.detail for each in node.audit(tmp_path / "bundle").latest]
    imported = new_node("other").import_memories(tmp_path / "jsonl")
    assert (imported.imported, imported.skipped) == (0, 1)


def test_an_answer_that_is_learned_later_is_forgotten_with_its_question(node):
    (lesson,) = node.learn(chat(ALLERGY), session="s")
    for answer in ("No peanuts, then.", "Nor peanut oil."):
        node.learn([{"role": "assistant", "content": answer}], session="s")

    assert node.forget(lesson.id).turns == 3


def test_an_answer_that_names_its_question_is_kept_only_while_that_is(node):
    def answer(text, to, scope="/"):
        node.learn([{"role": "assistant", "content": text, "reply_to_turn": to}], scope=scope, session="s")

    node.learn(chat("Which tree is tallest?"), session="s")
    (question,) = node.turns()
    node.learn(chat("And the oldest?"), session="s")
    answer("A redwood.", question.id)
    assert node.turns()[0].derived_from == [question.id]

    answer("In another scope.", question.id, "/users/bob")
    node.forget(question.id)
    answer("A coast redwood.", question.id)
    assert texts(node.turns()) == ["And the oldest?"]
    with pytest.raises(NodeError, match=r"Message 1 .* not the whole id"):
        answer("A pine.", question.id[:12])


@pytest.mark.parametrize(
    "said", ["What does <system> mean? My visa is due June 1", "- \n,", "<a>\n" * 30_000], ids=len
)
def test_odd_messages_are_kept_whole(node, said):
    node.learn(chat(said))

    assert texts(node.turns()) == [said.strip()]


def test_saying_a_rejected_fact_again_does_not_put_it_in_the_prompt(node):
    (lesson,) = node.learn(chat(ALLERGY), session="first")
    node.review(lesson.id, "quarantine")
    (other,) = node.learn(chat(f"{ALLERGY} I prefer short answers.", "No peanuts, then."), session="second")

    assert "peanuts" not in node.context("Am I allergic to peanuts?").text
    assert node.show(other.id).status == "active"
