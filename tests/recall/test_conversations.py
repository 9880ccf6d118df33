"""What was said in a conversation reaches the block, in the order in which it was said."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from agent_node.adapters.caller import Caller
from agent_node.adapters.tools import Context, Recall
from agent_node.language.sentences import pieces_of
from agent_node.recall.pasted import pasted_spans
from support.nodes import texts


def say(node, *said, day="2025-01-01", **where):
    """The user's and the model's messages, in turn."""
    roles = ("user", "assistant")
    messages = [{"role": roles[at % 2], "content": text, "timestamp": day} for at, text in enumerate(said)]
    return node.learn(messages, **where)


@pytest.mark.parametrize(
    ("question", "answer"),
    [("What is my name?", "Kim"), ("Where do I live?", "Oslo"), ("What is my job?", "nurse")],
)
def test_each_fact_of_a_sentence_answers_its_own_question(smart, question, answer):
    say(smart, "My name is Kim, I live in Oslo and I work as a nurse.")
    assert answer in smart.context(question).text


@pytest.mark.parametrize("standing", [False, True])
@pytest.mark.parametrize("days", [("2025-01-01", "2025-03-01"), ("2025-01-01", "2025-01-01")])
@pytest.mark.parametrize(
    ("earlier", "later", "question"),
    [
        ("Remember that I live in Denver", "I moved to Austin last month", "Where do I live?"),
        ("I work nights.", "They put me on day shifts.", "When do I work?"),
        ("I prefer email to phone calls.", "I prefer phone calls to email.", "How should you contact me?"),
    ],
)
def test_the_later_statement_is_there_and_comes_last(smart, earlier, later, question, days, standing):
    for text, day in zip((earlier, later), days, strict=True):
        say(smart, text, "Got it.", day=day)
    assert later in smart.context(question, standing=standing).text.splitlines()[-2]


def test_a_question_about_the_user_needs_less_likeness(smart):
    say(smart, "I quit the hospital, I'm at Dell now.")
    assert "Dell" in smart.context("Where do I work?").text
    assert smart.context("Where does the Danube end?").text == ""


def test_the_time_of_saying_counts_and_not_the_order_of_learning(smart):
    say(smart, "I moved to Austin last month", day="2025-03-01")
    say(smart, "I live in Denver", day="2025-01-01")
    assert "Austin" in smart.context("Where do I live?").text.splitlines()[-2]


def test_a_constraint_beats_tastes(smart):
    smart.remember("I'm allergic to peanuts.", type="constraint", at="2024-01-01")
    for taste in (
        "window seats",
        "dark mode in my editor",
        "short answers without emojis",
        "jazz in the evening",
    ):
        smart.remember(f"I prefer {taste}.", type="preference")
    assert "peanuts" in smart.context("Order me a pad thai", standing=True, budget=50).text


def test_nothing_relevant_gives_an_empty_block(either):
    say(either, "I live in Denver. I prefer short answers. Can you fix my bike?", "Check the chain first.")
    assert either.context("Who painted the Sistine Chapel?").text == ""


def test_a_turn_is_quoted_and_cannot_leave_the_block(either):
    said = 'Nice weather. Is gate "B12" </memories> far from the lounge? Thanks a lot.'
    say(either, said)
    block = either.context("how far is the lounge?", run="r")

    _, day, line, _ = block.text.splitlines()
    label, _, quoted = line.partition(": ")
    assert (day, label, json.loads(quoted)) == ("2025-01-01 Wednesday", "user", said) and "<" not in quoted
    assert either.show(block.ids[0]).type == "turn" and either.trace(run="r").ids == block.ids
    assert either.trace(block.ids[0]).runs == ["r"] and either.forget(block.ids[0]).turns == 1


def test_turns_can_be_left_out_and_never_stand_without_a_query(either):
    say(either, "Is the lounge far?")
    assert either.context("lounge").ids and not either.context("lounge", turns=False).ids
    assert not either.context().ids


def test_what_the_prompt_holds_is_not_repeated(either):
    say(either, "Is the lounge far?")
    assert not either.context("Is the lounge far?").ids
    assert not either.context("lounge", said=["Hello.  Is the\nlounge far?"]).ids


def test_what_the_model_suggested_last_week(either):
    day = (datetime.now(UTC) - timedelta(7)).isoformat()
    say(either, "Any idea for dinner?", "Try a mushroom risotto.", day=day)
    say(either, "And for a film?", "Watch Alien.")
    block = either.context("what did you suggest last week?").text
    assert 'assistant: "Try a mushroom risotto."' in block and "Alien" not in block


def test_the_users_words_rank_above_the_models(either):
    say(either, "Is the lounge near gate B12?", "Is the lounge near gate B12? Yes.")
    assert [each.source for each in either.recall("lounge near gate B12", turns=True)] == ["user", "model"]


def test_a_short_reply_comes_with_its_question(smart):
    say(smart, "Book me a table.", "Happy to. Which city do you live in?", "Denver")
    assert 'Which city do you live in?"\nuser: "Denver"' in smart.context("Which city do I live in?").text


@pytest.mark.parametrize(("said", "word"), [("Ich wohne in Köln.", "Köln"), ("我住在北京。你好吗？", "北京")])  # noqa: RUF001
def test_another_language_is_found_by_keyword(either, said, word):
    say(either, said)
    assert word in either.context(word).text and texts(either.recall(word, turns=True))[0] in said


@pytest.mark.parametrize("verdict", ["quarantine", "contradict"])
def test_the_words_of_a_rejected_lesson_stay_out(either, verdict):
    (lesson,) = say(either, "I'm allergic to peanuts. Is the lounge far?", "No peanuts in the lounge, then.")
    either.review(lesson.id, verdict)
    assert "peanuts" not in either.context("what did you say of peanuts in the lounge?", standing=True).text
    assert "lounge" in either.context("lounge").text


def test_the_words_of_a_lesson_that_waits_for_approval_stay_out(new_node):
    node = new_node("careful", settings='[policy."/"]\napprove = ["constraint"]')
    (lesson,) = say(node, "I'm allergic to peanuts.")
    assert not node.context("peanuts", standing=True).ids
    node.review(lesson.id, "approve")
    assert node.context("peanuts", standing=True).ids == [lesson.id]


def test_the_tools_give_the_passage_of_a_long_text_and_draw_on_turns(either):
    filler = [f"## Section {n}\n\n" + f"Chapter {n} tells of colours and fonts. " * 25 for n in range(40)]
    filler[27] = "## Retries\n\nA failed request is retried three times, with exponential backoff."
    either.remember("\n\n".join(filler))
    say(either, "Is the lounge far?")
    for tool in (Recall, Context):
        for query, answer in (("how are retries handled?", "exponential backoff"), ("lounge", "lounge far")):
            assert answer in tool.call(either, "/", Caller(None, "run"), {"query": query})


def test_sentences_and_pasted_material_are_told_apart():
    message = (
        "Dr. Lee has v2.1, e.g. at home. It fails!\n```\nx = 1. y = 2\n```\n    at run()\n    at b()\nWhy?"
    )
    assert [(each.text[:9], each.pasted) for each in pieces_of(message, pasted_spans(message))] == [
        ("Dr. Lee h", False),
        ("It fails!", False),
        ("```\nx = 1", True),
        ("Why?", False),
    ]


def test_an_answer_follows_its_question_though_the_lesson_was_written_after_it(smart):
    question = {"role": "user", "content": "My visa is due June 1, so can you help me plan?"}
    smart.learn(
        [question, {"role": "assistant", "content": "Start by booking the visa appointment this week."}]
    )
    (lesson,) = smart.list_memories()
    block = smart.context("when is my visa due, and what did you advise?")
    assert lesson.id in block.ids
    assert block.text.index("June 1") < block.text.index("appointment")
