"""Each real message is kept once, with its first date, however it arrives again."""

import pytest

from agent_node.learn.learning import learn_conversation
from support.nodes import texts

ALWAYS, NEVER = "Always use tabs.", "Never use tabs."
LONG = "Understood. From here on I will indent every file with tabs, and leave spaces for alignment."


def chat(*said, day=None, ids=None):
    messages = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(said)]
    for at, each in enumerate(messages):
        if day:
            each["timestamp"] = f"2026-03-{day:02}T10:00:{at:02}.250Z"
        if ids:
            each["id"] = f"{ids}-0000-4000-8000-{at:012}"
    return messages


def kept(node):
    return texts(node.turns(limit=100))[::-1]


@pytest.fixture
def fork(node):
    return lambda messages, session, parent: learn_conversation(
        node._agent, messages, "/", session, forked_from=parent
    )


@pytest.mark.parametrize(
    ("answer", "how"),
    [("Yes.", {"day": 1}), ("Yes.", {"ids": "5e1f0a2b"}), (LONG, {})],
    ids=["times", "ids", "bare"],
)
def test_a_copy_under_another_session_is_kept_once_and_adds_no_confidence(node, answer, how):
    (first,) = node.learn(chat(ALWAYS, answer, **how), session="a")
    for _ in range(2):
        (again,) = node.learn(chat(ALWAYS, answer, "What next?", "The parser.", **how), session="b")

    assert (again.id, again.confidence) == (first.id, first.confidence)
    assert kept(node) == [ALWAYS, answer, "What next?", "The parser."]
    assert [each.session for each in node.turns()] == ["b", "b", "a", "a"]


@pytest.mark.parametrize("days", [(None, None), (1, 2)])
def test_what_the_user_says_again_is_kept_and_counts(node, days):
    answer = LONG if days[0] else "Yes."
    (first,) = node.learn(chat(ALWAYS, answer, day=days[0]), session="a")
    (second,) = node.learn(chat(ALWAYS, answer, day=days[1]), session="b")

    assert second.confidence > first.confidence and len(kept(node)) == 4


def test_a_fork_that_stamps_its_copies_anew_revives_nothing(node, fork):
    node.learn(chat(ALWAYS, "Yes.", day=1), session="a")
    node.learn(chat(NEVER, "Fine.", day=2), session="b")
    fork(chat(ALWAYS, "Yes.", "What next?", "The parser.", day=3), "c", "a")
    fork(chat(ALWAYS, "Yes.", "What next?", "The parser.", "Go on.", day=4), "d", "c")

    assert texts(node.list_memories()) == [NEVER]
    assert kept(node) == [ALWAYS, "Yes.", NEVER, "Fine.", "What next?", "The parser.", "Go on."]
    assert node.turns(session="a")[1].at.startswith("2026-03-01")


def test_a_chat_with_no_id_grows_in_one_session(node):
    said = (ALWAYS, "Yes.", "yes", "Sure?", "yes", "Done.")
    sessions = {node.learn(chat(*said[:end])).session for end in (1, 2, 4, 6, 6, 4)}

    assert kept(node) == list(said) and len(sessions) == 1
    assert len(node.list_memories(status="all")) == 1


@pytest.mark.parametrize("days", [(1, None), (None, 1)])
def test_a_session_is_known_with_or_without_its_times(node, days):
    for day in days:
        node.learn(chat(ALWAYS, "Yes.", day=day), session="a")

    assert kept(node) == [ALWAYS, "Yes."]


def test_two_people_who_say_the_same_are_both_kept(node):
    for name in ("Mara", "Tom", "Mara"):
        node.learn([{"role": "user", "name": name, "content": "I like okra."}], session="a")

    assert len(kept(node)) == 2


def test_a_message_that_was_kept_with_more_around_it_is_known(node):
    node.learn(chat(f"[Mon 10:00] {ALWAYS}", day=1), session="a")
    node.learn(chat(ALWAYS, day=1), session="a")

    assert len(kept(node)) == 1


@pytest.mark.parametrize("was_learned", [False, True])
def test_a_rolled_back_prompt_is_left_out_or_taken_back(node, was_learned):
    node.learn(chat(ALWAYS, "Yes.", day=1), session="a")
    said = chat("Hello.", "Hi.", NEVER, "Fine.", "What next?", day=2)
    if was_learned:
        node.learn(said[:4], session="b")
    said[2:4] = [each | {"rolled_back": True} for each in said[2:4]]
    node.learn(said, session="b")

    assert kept(node) == [ALWAYS, "Yes.", "Hello.", "Hi.", "What next?"]
    assert texts(node.list_memories()) == [ALWAYS]


def test_a_copy_adds_no_confidence_where_turns_are_not_kept(new_node):
    node = new_node("bare", settings='[policy."/"]\nturns = false')
    (first,) = node.learn(chat(ALWAYS, "Yes.", day=1), session="a")
    (second,) = node.learn(chat(ALWAYS, "Yes.", day=2), session="b")
    node.learn(chat(ALWAYS, "Yes.", "What next?", day=1), session="fork")

    assert [each.confidence for each in node.list_memories()] == [second.confidence] != [first.confidence]
    assert len(node.list_memories(status="all")) == 2 and not kept(node)


def test_a_fork_with_new_dates_revives_nothing_where_turns_are_not_kept(new_node):
    node = new_node("bare", settings='[policy."/"]\nturns = false')
    node.learn(chat(ALWAYS, "Yes.", day=1), session="a")
    node.learn(chat(NEVER, "Fine.", day=2), session="b")
    said = chat(ALWAYS, "Yes.", "I live in Oslo.", "Nice.", ALWAYS, day=3)

    learn_conversation(node._agent, said[:4], "/", "c", forked_from="a")
    assert {(each.text, each.session) for each in node.list_memories()} == {
        (NEVER, "b"),
        ("I live in Oslo.", "c"),
    }
    learn_conversation(node._agent, said, "/", "c", forked_from="a")
    assert (ALWAYS, "c") in {(each.text, each.session) for each in node.list_memories()}


def test_a_fork_with_new_dates_brings_no_erased_lesson_back_where_turns_are_not_kept(new_node):
    node = new_node("bare", settings='[policy."/"]\nturns = false')
    (lesson,) = node.learn(chat(ALWAYS, "Yes.", day=1), session="a")
    node.forget(lesson.id)
    learn_conversation(node._agent, chat(ALWAYS, "Yes.", "I live in Oslo.", day=3), "/", "c", forked_from="a")
    assert [each.text for each in node.list_memories()] == ["I live in Oslo."]
