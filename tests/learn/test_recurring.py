"""A prompt that a program sends again and again is not the user's."""

import pytest

from support.chats import model, user
from support.nodes import texts

JOB = "Check the inbox for anything urgent. Never send replies. Always use bullet points."
HALF_HOURLY = ["09:00:02", "09:30:05", "10:00:03", "11:00:04"]
BY_HAND = ["09:00:02", "09:41:50", "14:07:03", "14:55:21"]


def send(node, text, times, sessions, **marks):
    for time, session in zip(times, sessions, strict=True):
        when = {"timestamp": f"2026-03-02T{time}Z"}
        node.learn([user(text) | when | marks, model(f"Nothing at {time}.") | when], session=session)


@pytest.mark.parametrize(("times", "sessions"), [(HALF_HOURLY, "abcd"), (BY_HAND, "aaab")])
def test_its_third_sending_takes_back_what_it_taught(node, times, sessions):
    node.learn([user("Always use metric.")])
    send(node, JOB, times[:2], sessions[:2])
    assert len(node.list_memories()) > 1
    send(node, JOB, times[2:], sessions[2:])

    assert texts(node.list_memories()) == ["Always use metric."]
    assert "Never send" not in node.context("Should urgent replies be sent?", standing=True).text
    assert not any("at 10" in each or "at 14" in each for each in texts(node.turns()))


def test_in_one_transcript_it_teaches_nothing(node):
    learned = node.learn([user(JOB), model("Nothing.")] * 3 + [user("Always use metric.")])
    assert texts(learned.memories) == texts(node.turns()) == ["Always use metric."]
    assert not learned.left_out


@pytest.mark.parametrize(
    ("text", "times", "sessions", "coding"),
    [
        (JOB, BY_HAND, "abcd", False),
        (JOB, BY_HAND, "aaaa", True),
        (f"I mean it. {JOB}", HALF_HOURLY, "aaaa", False),
        (
            "Always run the linter and the type checker before committing anything.",
            HALF_HOURLY,
            "aaaa",
            False,
        ),
    ],
)
def test_people_repeat_themselves_too(node, text, times, sessions, coding):
    send(node, text, times, sessions, coding=coding)
    assert texts(node.turns()).count(text) == 4


def test_the_owner_may_approve_it(node):
    send(node, JOB, HALF_HOURLY[:3], "abc")
    node.review(node.list_memories(status="all")[0].derived_from[0], "approve")
    send(node, JOB, HALF_HOURLY[3:], "d")
    assert "Never send replies." in texts(node.list_memories())
