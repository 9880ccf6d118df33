from support.chats import call, user

LASTING = [
    ("Never use npm here", "Never use npm here."),
    ("fix the flaky test, and from now on run the linter first", "From now on run the linter first."),
    ("don't push unless I ask", "Don't push unless I ask."),
    ("Error messages should end with a full stop", "Error messages should end with a full stop."),
    ("ok, let's go with NATS for the event bus", "Let's go with NATS for the event bus."),
    ("the proto files are in ../schemas", "The proto files are in ../schemas."),
    ("Verwende ab jetzt immer Tabs.", "Verwende ab jetzt immer Tabs."),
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
]


def test_a_coding_session_teaches_only_what_outlasts_its_task(smart):
    def taught(number, said):
        return [each.text for each in smart.learn([user(said) | {"coding": True}], scope=f"/{number}")]

    assert [taught(number, said) for number, (said, _) in enumerate(LASTING)] == [
        [kept] for _, kept in LASTING
    ]
    assert [said for said in PASSING if taught("passing", said)] == []


def test_a_coding_agent_is_known_by_its_tools(node):
    said = [user("the proto files are in ../schemas"), user("I get a blank page when I log in")]
    learned = node.learn([*said, *call("Bash", "a.proto", command="ls")])
    assert [each.text for each in learned] == ["The proto files are in ../schemas."]
