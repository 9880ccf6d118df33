import numpy as np
import pytest

from agent_node.models.project_classifier import WEIGHTS, examples, examples_digest
from support.chats import call, user

LASTING = [
    ("Never use npm here", "Never use npm here."),
    ("fix the flaky test, and from now on run the linter first", "From now on run the linter first."),
    ("don't push unless I ask", "Don't push unless I ask."),
    ("Error messages should end with a full stop", "Error messages should end with a full stop."),
    ("ok, let's go with NATS for the event bus", "Let's go with NATS for the event bus."),
    ("the proto files are in ../schemas", "The proto files are in ../schemas."),
    ("Verwende ab jetzt immer Tabs.", "Verwende ab jetzt immer Tabs."),
    ("steer clear of native addons", "Steer clear of native addons."),
    ("the frontend will be written in Elm", "The frontend will be written in Elm."),
    ("as always, sign the tag", "As always, sign the tag."),
    ("You pushed to main. Don't do that again.", "You pushed to main. Don't do that again."),
    (
        "The lockfile was left out. remember that next time",
        "The lockfile was left out. Remember that next time",
    ),
    ("Let's make that the rule. Lint first, then commit.", "Lint first, then commit."),
]
PASSING = [
    "we should mention the new flag in the changelog",
    "compare our parser to the one in ../upstream",
    "don't create a worktree, use this branch",
    "don't worry about the docs for now",
    "let's go with option B",
    "I have never seen this error",
    "we might have the same bug in the importer",
    "got merge conflicts from the parent branch",
    "don't stop, keep going",
    "Remember that next time.",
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


def test_terse_items_under_a_heading_of_rules_are_rules(smart):
    said = "Conventions:\n- Dates in ISO form\n- Tables named in the plural\n\nNow fix the importer."
    learned = smart.learn([user(said) | {"coding": True}])
    assert [each.text for each in learned] == ["Dates in ISO form.", "Tables named in the plural."]


def test_a_step_is_not_given_again_what_bore_on_the_step_before(smart):
    smart.learn([user("Never edit a database migration") | {"coding": True}])
    earlier = "change the database migration"
    assert "Never edit" in smart.context(earlier, coding=True).text
    assert smart.context("ok, why is that?", said=[earlier], coding=True).text == ""


def test_the_shipped_weights_were_fitted_to_these_examples():
    assert np.load(WEIGHTS)["examples"] == examples_digest(), "Run scripts/train-project-classifier."
    assert len(dict(examples())) == len(examples())


def test_a_coding_agent_is_known_by_its_tools(node):
    said = [user("the proto files are in ../schemas"), user("I get a blank page when I log in")]
    learned = node.learn([*said, *call("Bash", "a.proto", command="ls")])
    assert [each.text for each in learned] == ["The proto files are in ../schemas."]


@pytest.mark.parametrize(
    ("said", "types"),
    [
        ("I'm allergic to peanuts.", ["constraint"]),
        ("I live in York.", ["semantic"]),
        ("I need the address field to accept a post code.", []),
    ],
)
def test_what_the_user_tells_of_themselves_lasts_in_a_coding_session_too(either, said, types):
    assert [each.type for each in either.learn([{"role": "user", "content": said, "coding": True}])] == types
