import runpy
from pathlib import Path

import numpy as np
import pytest

from agent_node.models import project_classifier, project_tagger
from support.chats import call, user

LASTING = [
    ("Never use npm here", "Never use npm here."),
    ("fix the flaky test, and from now on run the linter first", "From now on run the linter first."),
    ("don't push unless I ask", "Don't push unless I ask."),
    ("every endpoint must have a test", "Every endpoint must have a test."),
    ("ok, let's go with NATS for the event bus", "Let's go with NATS for the event bus."),
    ("the proto files are in ../schemas", "The proto files are in ../schemas."),
    ("Verwende ab jetzt immer Tabs.", "Verwende ab jetzt immer Tabs."),
    ("the frontend will be written in Elm", "The frontend will be written in Elm."),
    ("as always, sign the tag", "As always, sign the tag."),
    ("You pushed to main. Don't do that again.", "You pushed to main. Don't do that again."),
    (
        "The lockfile was left out. remember that next time",
        "The lockfile was left out. Remember that next time",
    ),
    ("Let's make that the rule. Lint first, then commit.", "Lint first, then commit."),
    ("Use tabs. From now on. Now fix the importer.", "Use tabs. From now on."),
    ("So from now on.\nLint first, then commit.", "Lint first, then commit."),
    (
        "Link the ticket. Remember to always do that for PRs.",
        "Link the ticket. Remember to always do that for PRs.",
    ),
]
PASSING = [
    "we should mention the new flag in the changelog",
    "compare our parser to the one in ../upstream",
    "don't worry about the docs for now",
    "let's go with option B",
    "I have never seen this error",
    "we might have the same bug in the importer",
    "got merge conflicts from the parent branch",
    "don't stop, keep going",
    "Remember that next time.",
    "ok so from now on",
    "Going forward this should be our approach.",
    "Do not make any code changes.",
    "I noticed the cache has just one caller",
    "Implement the following plan:\n\n# Plan: retries\n\n- Never retry a POST. I checked the client.",
]


def test_a_coding_session_teaches_only_what_outlasts_its_task(smart):
    def taught(number, said):
        return [each.text for each in smart.learn([user(said) | {"coding": True}], scope=f"/{number}")]

    assert [taught(number, said) for number, (said, _) in enumerate(LASTING)] == [
        [kept] for _, kept in LASTING
    ]
    assert [said for said in PASSING if taught("passing", said)] == []


@pytest.mark.parametrize("place", [0, 1, 17, 40])
def test_each_sentence_of_a_long_message_is_judged_for_itself(smart, place):
    """It is more than the tagger reads at once, and holds sentences that the tagger can't read."""
    rule = "I prefer small commits with one change each."
    said = [f"Then look at why my upload number {each} hangs." for each in range(38)]
    said[5:5] = ["Warum ist die Seite nach dem Hochladen noch leer?", "..."]
    said.insert(place, rule)
    assert [each.text for each in smart.learn([user("\n".join(said)) | {"coding": True}])] == [rule]


def test_terse_items_under_a_heading_of_rules_are_rules(smart):
    said = "Conventions:\n- Dates in ISO form\n- Tables named in the plural\n\nNow fix the importer."
    learned = smart.learn([user(said) | {"coding": True}])
    assert [each.text for each in learned] == ["Dates in ISO form.", "Tables named in the plural."]


def test_a_step_is_not_given_again_what_bore_on_the_step_before(smart):
    smart.learn([user("Never edit a database migration") | {"coding": True}])
    earlier = "change the database migration"
    assert "Never edit" in smart.context(earlier, coding=True).text
    assert smart.context("ok, why is that?", said=[earlier], coding=True).text == ""


@pytest.mark.parametrize("model", [project_tagger, project_classifier])
def test_the_shipped_weights_were_fitted_to_these_examples(model):
    reader = runpy.run_path(Path(__file__).parents[2] / "scripts" / "marked_messages.py")
    assert np.load(model.WEIGHTS)["examples"] == reader["examples_digest"](), (
        "Run scripts/train-project-models."
    )


@pytest.mark.parametrize(
    "said",
    [
        "Never touch the lockfile, unless the audit fails.",
        "On the release branch, always squash before merging.",
        "Always use the ORM, but the reports can stay raw SQL.",
    ],
)
def test_a_rule_keeps_its_condition_and_its_exception(either, said):
    assert [each.text for each in either.learn([user(said) | {"coding": True}])] == [said]


def test_with_no_model_plain_rules_are_still_told_from_steps(node):
    said = ["Never use npm here", "add a spinner to the upload page", "we always deploy from the main branch"]
    learned = node.learn([user(each) | {"coding": True} for each in said])
    assert [each.text for each in learned] == [
        "Never use npm here.",
        "We always deploy from the main branch.",
    ]


@pytest.mark.parametrize(
    ("prompt", "is_quoted"),
    [
        ("why did we add the retry loop to the exporter?", True),
        ("remind me what the exporter's retry loop was for", True),
        ("last time you broke the exporter's retry loop. Add a test for it", False),
    ],
)
def test_old_requests_are_quoted_only_to_a_question_about_the_past(smart, prompt, is_quoted):
    smart.learn([user("add a retry loop to the exporter, the uploads time out") | {"coding": True}])
    assert ("uploads time out" in smart.context(prompt, coding=True).text) is is_quoted


def test_a_coding_agent_is_known_by_its_tools(smart):
    said = [user("the proto files are in ../schemas"), user("I get a blank page when I log in")]
    learned = smart.learn([*said, *call("Bash", "a.proto", command="ls")])
    assert [each.text for each in learned] == ["The proto files are in ../schemas."]


@pytest.mark.parametrize(
    ("said", "types"),
    [
        ("I'm allergic to peanuts.", ["constraint"]),
        ("I live in York.", ["semantic"]),
        ("My accountant lives in Leeds.", ["semantic"]),
        ("My build is broken.", []),
        ("I need the address field to accept a post code.", []),
    ],
)
def test_what_the_user_tells_of_themselves_lasts_in_a_coding_session_too(either, said, types):
    assert [each.type for each in either.learn([{"role": "user", "content": said, "coding": True}])] == types


@pytest.mark.parametrize(
    ("opening", "is_the_users"),
    [
        ("Answers to your questions:", True),
        ("A few adjustments:", True),
        ("The ticket:", False),
        ("the linter shows this:", False),
    ],
)
def test_a_list_under_the_users_own_heading_is_theirs(smart, opening, is_the_users):
    said = f"{opening}\n1. Make the logo smaller\n2. Always run the linter before a commit"
    learned = [each.text for each in smart.learn([user(said) | {"coding": True}])]
    assert learned == ["Always run the linter before a commit."] * is_the_users
