import pytest

from agent_node.errors import InvalidInput
from support.chats import reply, user
from support.nodes import files_holding, texts
from support.wire import dial, share


def test_trace_gives_a_runs_set_and_a_memorys_influence(node):
    first = node.remember("Acme renews in March", key="acme")
    second = node.remember("Call Acme in February", derived_from=first.id)
    third = node.remember("Block a day for it", scope="/plans", derived_from=second.id)
    node.get("acme", run="a")
    node.recall("Acme", run="a")
    node.show(first.id, run="b")
    records = node.status().records
    node.get("acme", run="a")
    assert node.status().records == records
    replay = node.trace(run="a")
    assert replay.ids[:2] == [first.id, second.id]
    assert texts(replay.memories)[:2] == [first.text, second.text]
    influence = node.trace(first.id[:10])
    assert (influence.runs, influence.derived) == (["a", "b"], [second.id, third.id])
    assert node.trace(since=first.at).runs == ["a", "b"]
    assert node.trace(until=first.at).runs == []
    with pytest.raises(InvalidInput, match="one of these"):
        node.trace(first.id, run="a")


def test_forget_takes_what_was_derived_and_a_dry_run_takes_nothing(node):
    source = node.remember("Ann's salary", scope="/hr")
    child = node.remember("The payroll", scope="/finance", derived_from=source.id)
    grandchild = node.remember("The budget", derived_from=[child.id, source.id])
    node.remember("Unrelated")
    records, preview = node.status().records, node.forget(scope="/hr", dry_run=True)
    assert (preview.forgotten, preview.derived, set(preview.ids)) == (
        3,
        2,
        {source.id, child.id, grandchild.id},
    )
    assert node.status().records == records
    assert node.forget(scope="/hr").forgotten == 3
    assert texts(node.list_memories(status="all")) == ["Unrelated"]


def test_forgetting_a_confirmed_lesson_takes_its_earlier_sayings(node):
    for session in "abc":
        [latest] = node.learn([user("I hate okra.")], session=session)
    assert node.forget(latest.id).forgotten == 3


@pytest.mark.parametrize("session", "abc")
def test_forgetting_a_session_keeps_what_the_others_said(node, session):
    for each in "abc":
        node.learn([user("I hate okra.")], session=each)
        node.remember("The build is slow", session=each)
    node.consolidate()
    node.forget(session=session)
    assert sorted(texts(node.list_memories())) == ["I hate okra.", "The build is slow"]
    assert not node.list_memories(session=session, status="all")


def test_nothing_of_a_user_is_left_here_or_on_a_follower_that_was_away(new_node):
    author, follower = new_node("author"), new_node("follower")
    scope = "/users/zqwilhelmina"
    common = author.remember("The shop opens at nine")
    [lesson] = author.learn(reply("I hate xylocarps."), scope=scope, session="zqsession")
    author.remember("Stock no xylocarps", scope="/shop", derived_from=lesson.id)
    author.review(lesson.id, "confirm")
    author.show(common.id, run="chat-zqwilhelmina-1")
    author.list_memories(run="chat-zqwilhelmina-1")
    author.show(lesson.id, run="zqrun")
    author.list_memories(run="nightly")
    share(author, follower)
    for node in (author, follower):
        assert node.recall("xylocarps")
        assert files_holding(node.agent.home.path, "xylocarp")

    assert author.forget(scope=scope).forgotten == 2
    author.compact()
    dial(follower, author)
    follower.compact()

    for node in (author, follower):
        for needle in ("xylocarp", "zqwilhelmina", "zqsession", "zqrun"):
            assert not files_holding(node.agent.home.path, needle), needle
        report = node.audit()
        assert report.ok
        assert report.forgotten >= 2
        assert texts(node.list_memories(status="all")) == [common.text]
    nightly = author.trace(run="nightly")
    assert (texts(nightly.memories), len(nightly.forgotten)) == ([common.text], 2)
