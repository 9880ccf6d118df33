"""What a session's start says of where the last one stopped."""

import pytest

from support.chats import model, user

ASKED = "Make the exporter retry when an upload fails"
REPORT = (
    "## Summary\nHere's what changed:\n- Uploads are retried\n- The remaining retries share a budget\n\n"
    "```\nretry(3)\n```\nI didn't change the API. Windows is not tested yet.\n\nWant me to push?"
)


def stopped(node, *messages):
    node.learn(list(messages))
    lines = node.context(coding=True).text.split("\n")
    return [
        (label.removeprefix("last session, ").rpartition(", ")[0], quoted.strip('".'))
        for label, _, quoted in (each.partition(": ") for each in lines if each.startswith("last session"))
    ]


def test_a_report_is_told_apart_into_done_and_open_however_long_the_turn(node):
    steps = [model(f"Now module {number}:") for number in range(210)]
    asked, (done, told), left = stopped(node, user(ASKED), *steps, model(REPORT))
    assert asked == ("asked", ASKED)
    assert done == "done" and "share a budget" in told and "change the API" in told
    assert "Summary" not in told and "retry(3)" not in told
    assert left == ("open", "Windows is not tested yet. Want me to push?")


def test_a_correction_hides_neither_the_request_nor_what_is_open(node):
    correction = [user("the delay in that log line is wrong"), model("Fixed.")]
    found = stopped(node, user(ASKED), model(REPORT), *correction)
    assert [label for label, _ in found] == ["asked", "done", "open", "asked", "done"]
    assert (found[0][1], found[2][1]) == (ASKED, "Windows is not tested yet")


def test_a_step_that_was_only_announced_is_not_done(node):
    assert stopped(node, user(ASKED), model("I'll add the retry loop.")) == [
        ("asked", ASKED),
        ("open, stopped at", "I'll add the retry loop"),
    ]


def test_neither_a_rule_in_the_request_nor_words_typed_mid_turn_hide_it(node):
    said = [user(each) | {"coding": True} for each in (f"Never use npm here. {ASKED}", "and hurry")]
    (label, asked), *rest = stopped(node, *said, model(REPORT))
    assert label == "asked" and ASKED in asked
    assert sorted(label for label, _ in rest) == ["asked", "done", "open"]


@pytest.mark.parametrize("prompt", ["where did we leave off?", "What did we do last session?"])
def test_a_prompt_that_asks_where_we_stopped_gets_that_and_no_older_request(either, prompt):
    either.learn([user("Rename the billing module to invoices please"), model("Renamed.")], session="first")
    either.learn([user(ASKED), model(REPORT)], session="second")
    block = either.context(prompt, coding=True).text
    assert f'last session, asked, user: "{ASKED}"' in block and "Windows is not tested yet" in block
    assert "billing" not in block
