"""The operations behind the buttons: each is atomic, and a repeated or stale one changes nothing."""

from functools import partial

import pytest

from agent_node.access.bodies import Restore
from agent_node.audit import history
from agent_node.errors import InvalidInput, NotFound, Refused
from agent_node.log.records import Kind
from agent_node.log.scopes import scope_digests
from support.nodes import texts
from support.wire import dial, share


def test_a_repeated_or_stale_verdict_changes_nothing(node):
    memory = node.remember("Quote in euros", confidence=0.4, propose=True)
    node.review(memory.id, "approve", seen="proposed")
    with pytest.raises(Refused, match="is now active"):
        node.review(memory.id, "quarantine", seen="proposed")
    node.review(memory.id, "confirm", seen="active", seen_reviews=1)
    with pytest.raises(Refused, match="has changed"):
        node.review(memory.id, "confirm", seen="active", seen_reviews=1)
    assert node.show(memory.id).confidence == 0.7


@pytest.mark.parametrize("action", ["approve", "confirm", "contradict", "quarantine"])
def test_undoing_a_verdict_brings_back_the_proposal_and_the_version_in_use(node, action):
    node.remember("Never", key="window")
    node.remember("On weekdays", key="window")
    held = node.remember("At any time", key="window", confidence=0.4, propose=True)
    node.review(held.id, action)
    assert node.review(held.id, "undo") == held
    assert node.get("window").text == "On weekdays"
    assert texts(node.pending().proposed) == ["At any time"]
    with pytest.raises(Refused, match="no verdict"):
        node.review(held.id, "undo")
    assert node.audit().ok


def test_settling_drops_only_the_sides_that_disagree_and_can_be_undone(new_node):
    mine, same, other = new_node("mine"), new_node("same"), new_node("other")
    sides = [
        each.remember(month, key="renewal").id
        for each, month in ((mine, "May"), (same, "May"), (other, "June"))
    ]
    share(same, mine)
    share(other, mine)
    settled = mine.settle(sides[0], over=sides)
    assert (settled.dropped, settled.for_team) == ([sides[2]], False)
    assert [mine.show(each).status for each in sides] == ["active", "active", "superseded"]
    for stale in (sides[0], sides[2]):
        with pytest.raises(Refused, match="not in that conflict"):
            mine.settle(stale, over=sides)
    mine.settle(sides[0], over=settled.dropped, undo=True)
    assert mine.settle(sides[2], over=[sides[0]]).dropped == [sides[0]]  # A side that was not seen stays.


@pytest.mark.parametrize("kept", [0, 1])
def test_a_team_s_conflict_is_settled_on_every_node(new_node, kept):
    ann, bob = new_node("ann"), new_node("bob")
    ann.team("/t", bob.address)
    bob.team("/t", ann.address)
    sides = [ann.remember("May", key="k", scope="/t"), bob.remember("June", key="k", scope="/t")]
    dial(ann, bob)
    assert ann.settle(sides[kept].id).for_team == (kept == 0)
    dial(ann, bob)
    for each in (ann, bob):
        assert each.get("k", scope="/t").id == sides[kept].id and not each.pending().conflicts

    ann.settle(sides[kept].id, over=sides[1 - kept].id, undo=True)
    dial(ann, bob)
    for each in (ann, bob):
        assert {side.id for side in each.pending().conflicts[0].memories} == {side.id for side in sides}
    ann.settle(sides[kept].id)  # The undo is of the first settlement alone.
    dial(ann, bob)
    assert bob.get("k", scope="/t").id == sides[kept].id and not bob.pending().conflicts


def test_undoing_an_approval_brings_a_teammate_s_version_back_on_every_node(alice, bob):
    alice.team("/t", bob.address)
    bob.team("/t", alice.address)
    theirs = bob.remember("Renews in June", key="k", scope="/t")
    dial(alice, bob)
    held = alice.remember("Renews in May", key="k", scope="/t", propose=True)
    for action, in_use in (("approve", held), ("undo", theirs), ("approve", held), ("undo", theirs)):
        alice.review(held.id, action)
        dial(alice, bob)
        for each in (alice, bob):
            assert [found.id for found in each.list_memories()] == [in_use.id]
            assert [found.id for found in each.recall("renews")] == [in_use.id]
    assert bob.audit().ok


def test_a_restore_takes_back_only_its_own_wallet_s_supersede_of_a_teammate_s_record(alice, bob):
    alice.team("/t", bob.address)
    bob.team("/t", alice.address)
    old = alice.remember("old", key="k", scope="/t")
    alice.remember("new", key="k", scope="/t")
    theirs = bob.remember("theirs", key="other", scope="/t")
    dial(alice, bob)
    alice.remember("mine", key="other", scope="/t")
    supersedes = [bytes.fromhex(each.id) for each in alice.audit(limit=99).latest if each.kind == "supersede"]

    def restore(node, memory):
        for each in supersedes:
            body = Restore(each, [bytes.fromhex(memory.id)])
            node.agent.write(
                partial(node.agent.writer.append, scope=scope_digests("/t"), kind=Kind.RESTORE, content=body)
            )

    restore(alice, old)
    restore(bob, theirs)
    dial(alice, bob)
    assert len(supersedes) == 2
    assert texts(alice.list_memories()) == texts(bob.list_memories()) == ["mine", "new"]


def test_one_grant_ends_by_its_id(node, new_node):
    reader = new_node("reader").address
    outer, inner = node.grant(reader, "/a"), node.grant(reader, "/a/b")
    node.team("/t", reader)
    [team] = [each for each in node.peers().grants if each.team]
    node.ungrant(reader, id=outer.id)
    node.ungrant(reader, id=team.id[:12])
    assert [each.id for each in node.peers().grants] == [inner.id] and not node.peers().peers[0].team
    with pytest.raises(NotFound):
        node.ungrant(reader, id=outer.id)
    with pytest.raises(InvalidInput):
        node.ungrant(reader)


def test_keep_changes_only_what_is_given(node, new_node):
    other = new_node("other").address
    node.remember("names the scope", scope="/a")
    node.follow(other, scope="/a", review=True, public=True)
    moved = node.follow(other, url="http://127.0.0.1:9", keep=True)
    assert (moved.scopes, moved.review, moved.public) == (["/a"], True, True)
    lifted = node.follow(other, review=False, keep=True)
    assert (lifted.scopes, lifted.review, lifted.public, lifted.urls) == (["/a"], False, True, moved.urls)
    plain = node.follow(other)
    assert (plain.scopes, plain.public) == (["/"], False)

    node.rate(other, 1, note="Quick")
    node.rate(other, 0.5, keep=True)
    assert [(each.score, each.note) for each in node.reputation(other).evidence] == [(0.5, "Quick")]
    node.rate(other, 0.5)
    assert not node.reputation(other).evidence[0].note


def test_a_dry_run_counts_each_scope_with_the_outside_ones_first(node):
    first = node.remember("one", scope="/users/ann")
    node.remember("two", scope="/users/ann")
    node.remember("three", scope="/users/ann/work", derived_from=first.id)
    node.remember("summary", scope="/reports", derived_from=first.id)
    losses = node.forget(scope="/users/ann", dry_run=True).scopes
    assert [(each.scope, each.memories, each.outside) for each in losses] == [
        ("/reports", 1, True),
        ("/users/ann", 2, False),
        ("/users/ann/work", 1, False),
    ]


def test_the_counted_list_is_as_long_as_the_count(node, new_node):
    node.correct(node.remember("Renews in Mya").id, "Renews in May")
    node.review(node.remember("wrong").id, "contradict")
    node.remember("held", propose=True)
    node.send(new_node("other").address, "hello")
    assert len(node.list_memories(counted=True)) == node.stats().memories == 3


def test_the_whole_history_pages_and_an_old_erasure_is_found(node, monkeypatch):
    node.forget(node.remember("brief").id)
    for number in range(7):
        node.remember(f"Build {number}", key="build", scope=f"/s{number % 2}")
    monkeypatch.setattr(history, "_SCAN", 4)
    pages = [node.records(limit=3)]
    while pages[-1].next:
        pages.append(node.records(limit=3, cursor=pages[-1].next))
    paged = [each for page in pages for each in page.records]
    assert sorted(paged, key=repr) == sorted(node.audit(limit=100).latest, key=repr)
    assert paged[1].detail == "Build 6" and all(len(page.records) == 3 for page in pages[:-1])
    assert [each.kind for each in node.records(marked=True).records] == ["tombstone", "memory"]
    with pytest.raises(InvalidInput, match="cursor"):
        node.records(cursor="-1")


def test_peers_gives_what_is_both_granted_and_followed(alice, bob):
    for scope in ("/a/b", "/a/c", "/d/e", "/f"):
        bob.remember("names it", scope=scope)
    for scope in ("/a", "/d/e", "/f"):
        bob.grant(alice.address, scope)
    alice.follow(bob.address, scope=["/a/b", "/d"])
    dial(alice, bob)
    assert sorted(alice.peers().peers[0].reads) == ["/a/b", "/d/e"]
