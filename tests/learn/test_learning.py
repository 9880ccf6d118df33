import json
import socket
import threading

import pytest

from support.chats import call, reply, user
from support.nodes import cli_json, files_holding, texts

METRIC = ["No, use metric.", "I prefer metric units.", "Please always use metric."]


def teach(node, sayings, **options):
    return [node.learn(reply(text), session=f"s{at}", **options)[0] for at, text in enumerate(sayings)]


def test_one_correction_is_active(node):
    [memory] = node.learn(reply("No, use metric."), scope="/users/ann", session="a")
    assert (memory.status, memory.confidence, memory.source, memory.session) == ("active", 0.3, "user", "a")
    assert "user: Use metric." in node.context(scope="/users/ann").text


def test_three_sessions_make_one_sure_memory(node):
    steps = teach(node, METRIC)
    assert [each.confidence for each in steps] == [0.3, 0.65, 0.825]
    assert [each.id for each in node.list_memories()] == [steps[-1].id]
    assert "tentative" not in node.context().text


def test_saying_it_thrice_in_one_session_counts_once(node):
    assert [each.confidence for each in node.learn([user(text) for text in METRIC], session="a")] == [0.3]


def test_the_opposite_lowers_and_supersedes_and_history_shows_each_step(node):
    latest = teach(node, [*METRIC, "Use imperial instead of metric from now on."])[-1]
    steps = [(each.status, each.confidence) for each in node.history(latest.key)]
    assert steps == [("active", 0.3), ("superseded", 0.4125), ("superseded", 0.65), ("superseded", 0.3)]
    assert node.context().ids == [latest.id]


@pytest.mark.parametrize(
    "sayings",
    [
        ["I like tea.", "I also like coffee."],
        ["My order number is 5512.", "My order number is 7730."],
        ["I live in Denver.", "I moved to Austin last month."],
        ["Ich bin nicht allergisch gegen Nüsse.", "Ich bin allergisch gegen Nüsse."],
    ],
)
def test_what_might_both_be_true_stays_and_confirms_nothing(smart, sayings):
    teach(smart, sayings)
    assert {each.text: each.confidence for each in smart.list_memories()} == dict.fromkeys(sayings, 0.3)


@pytest.mark.parametrize("order", [1, -1])
def test_what_was_said_last_stands_in_whatever_order_it_is_learned(node, order):
    sayings = [(2022, "Always use tabs."), (2023, "Never use tabs."), (2024, "Please never use tabs.")]
    for year, text in sayings[::order]:
        node.learn([{**user(text), "timestamp": f"{year}-05-01T00:00:00Z"}])
    [memory] = node.list_memories()
    assert ("never" in memory.text.lower(), memory.confidence, memory.at[:4]) == (True, 0.65, "2024")


def test_every_saying_cites_its_turn(node):
    [latest] = node.learn([user(text) for text in METRIC], session="a")
    cited = [node.show(each.derived_from[0]).text for each in node.history(latest.key)]
    assert cited == METRIC[::-1]


@pytest.mark.parametrize("session", ["a", None])
def test_learning_twice_changes_nothing_even_after_a_later_session(node, session):
    messages = [
        *map(user, ["Always use tabs.", "Never use tabs.", "Always use tabs."]),
        *call("ls", "Error: no", path="x"),
        *call("ls", "a b", path="x", all=True),
    ]
    first, records = node.learn(messages, session=session), node.status().records
    assert node.learn(messages, session=session) == first
    assert node.status().records == records
    node.learn(reply("Never use tabs."), session="later")
    records = node.status().records
    node.learn(messages, session=session)
    assert node.status().records == records
    assert texts(node.list_memories(type="preference")) == ["Never use tabs."]


def test_racing_learners_write_one_memory(node):
    threads = [threading.Thread(target=node.learn, args=(reply(METRIC[0]),)) for _ in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(node.list_memories(status="all")) == 1


def test_a_growing_conversation_adds_only_what_is_new(node):
    messages = [*reply(METRIC[0]), *call("fetch", "Error: 429 Too Many Requests", page=1)]
    node.learn(messages, session="a")
    node.learn([*messages, *call("fetch", "ok", page=1, delay=5), user("I hate emojis.")], session="a")
    active = node.list_memories()
    assert {each.confidence for each in active} == {0.3}
    assert sorted(texts(active)) == [
        "I hate emojis.",
        "Use metric.",
        "fetch(page=1) failed: Error: 429 Too Many Requests. It worked with delay=5.",
    ]


def test_the_same_error_in_another_session_confirms_its_lesson(node):
    for job in (81, 97):
        calls = [*call("get", f"Error: job {job} timed out", n=1), *call("get", "ok", n=1, wait=9)]
        [memory] = node.learn(calls, session=str(job))
    assert (memory.source, memory.confidence) == ("tool:get", 0.65)


def test_users_do_not_confirm_or_contradict_each_other(node):
    for name, text in (("ann", METRIC[0]), ("bob", "Never use metric."), ("cy", METRIC[1])):
        node.learn(reply(text), scope=f"/users/{name}")
    assert [each.confidence for each in node.list_memories()] == [0.3] * 3


def test_what_the_owner_wrote_is_never_replaced_silently(node):
    rule = node.remember("Always use metric units", type="preference", key="units")
    assert node.learn(reply(METRIC[1]))[0].id == rule.id
    [learned] = node.learn(reply("Never use metric."))
    assert node.get("units").conflicts == [learned.id]


def test_a_quarantined_lesson_is_not_learned_back(node):
    node.review(teach(node, METRIC[:1])[0].id, "quarantine")
    assert not node.learn(reply(METRIC[1]), session="b")
    assert not node.list_memories()


def test_small_talk_and_secrets_leave_no_lesson(node, home):
    token = "ghp_" + "zQ81" * 9
    assert not node.learn([user("Hi! Lovely day."), user(f"Always use the token {token}.")])
    assert not node.list_memories(status="all")
    assert not files_holding(home, token)


def test_the_cli_and_the_sidecar_learn_too(node, home, tmp_path, serve):
    file = tmp_path / "chat.json"
    file.write_text(json.dumps({"messages": reply(METRIC[0])}))
    assert cli_json(home, "learn", file, "--session", "a")["memories"][0]["confidence"] == 0.3
    client = serve(node).client
    [memory] = client.learn(reply(METRIC[1]), session="b")
    assert client.review(memory.id, "confirm").confidence == 0.825
    file.write_text('[{"role": "user", "content": 5}]')
    assert "Message 1" in cli_json(home, "learn", file, status=1)["error"]["message"]


def test_an_embedder_that_is_down_loses_no_lesson(new_node, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AGENT_NODE_EMBEDDER", "any")
        monkeypatch.setenv("AGENT_NODE_EMBEDDER_URL", f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
        steps = teach(new_node("cut-off"), [METRIC[0], "I hate okra.", METRIC[1]])
    assert [each.confidence for each in steps] == [0.3, 0.3, 0.65]
