"""`pending` and `provenance`."""

import pytest

from agent_node.errors import NotFound
from agent_node.memory.query import review_queue
from support.nodes import texts
from support.wire import dial, share


def sides(node):
    return [texts(each.memories) for each in node.pending().conflicts]


def test_proposals_wait_until_they_get_a_verdict(node, monkeypatch):
    monkeypatch.setattr(review_queue, "_SCAN", 2)
    node.remember("plain")
    held = [node.remember(f"idea {number}", propose=True) for number in range(5)]
    assert texts(node.pending().proposed) == texts(held[::-1])
    cut = node.pending(limit=2)
    assert (texts(cut.proposed), cut.more) == (["idea 4", "idea 3"], True)
    node.review(held[0].id, "approve")
    node.review(held[1].id, "quarantine")
    node.forget(held[2].id)
    left = node.pending(limit=2)
    assert (texts(left.proposed), left.more) == (["idea 4", "idea 3"], False)


def test_a_peer_that_is_followed_with_review_waits_too(new_node):
    mine, peer = new_node("mine"), new_node("peer")
    peer.remember("theirs")
    peer.remember("their own proposal", propose=True)
    share(peer, mine)
    assert texts(mine.pending().proposed) == ["their own proposal"]
    mine.follow(peer.address, review=True)
    assert texts(mine.pending().proposed) == ["their own proposal", "theirs"]


def test_a_conflict_is_listed_once_with_the_owner_first_until_it_is_settled(new_node):
    mine, peer = new_node("mine"), new_node("peer")
    for each, month in ((mine, "March"), (peer, "April")):
        each.remember("agreed", key="same")
        each.remember(month, key="renewal")
    share(peer, mine)
    assert sides(mine) == [["March", "April"]]
    mine.review(mine.pending().conflicts[0].memories[1].id, "contradict")
    assert sides(mine) == []
    peer.remember("May", key="renewal")
    dial(mine, peer)
    assert sides(mine) == [["March", "May"]]


def test_provenance_gives_the_proof_and_each_step_of_confidence(node):
    node.remember("first")
    memory = node.remember("second", confidence=0.4)
    node.review(memory.id, "confirm")
    found = node.provenance(memory.id[:12])
    assert (found.id, found.author, found.index, found.size) == (memory.id, node.address, 1, 3)
    assert found.node_key == node.status().node_key and found.node_key in found.binding
    assert found.checkpoint in [each.checkpoint for each in node.audit().logs]
    assert [(each.confidence, each.cause) for each in found.confidence] == [
        (0.4, "written"),
        (0.7, "confirm"),
    ]
    node.forget(memory.id)
    with pytest.raises(NotFound):
        node.provenance(memory.id)
