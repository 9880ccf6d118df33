"""What a search leaves unread, and what indexing does outside a write."""

import pytest

from agent_node.recall import index
from support.nodes import texts


def test_a_large_text_is_analysed_while_others_can_write(node, monkeypatch):
    analyse, was_writing = index.analyse, []

    def watched(entry, *words):
        if len(entry.content.text) > 1_000:
            was_writing.append(node.agent.store._thread.in_transaction)
        return analyse(entry, *words)

    monkeypatch.setattr(index, "analyse", watched)
    for number in range(3):
        node.remember(f"A short note, number {number}.")
        node.remember("The tide comes in and goes out. " * 6_000 + f"Lighthouse{number}.")
    assert len(node.recall("lighthouse2 tide")) == 3
    assert was_writing == [False] * 3


def test_many_copies_of_one_memory_leave_room_for_the_others(node):
    node.remember("The backup's disk is nearly full.")
    for _ in range(120):
        node.remember("The backup ran.", ttl="1d")
    node.remember(key="backup-hour", value=3), node.remember(key="backup-copies", value=3)
    block = node.context("backup").text
    assert [block.count(each) for each in ("ran.", "nearly full", "backup-hour", "backup-copies")] == [1] * 4
    assert texts(node.recall("backup ran", limit=200)).count("The backup ran.") == 120


def test_a_write_that_fails_leaves_the_loaded_columns_alone(node):
    node.remember("tea")
    node.recall("tea")
    node.remember("coffee")

    def fail(txn):
        index.advance(txn)
        assert (index.load_columns(txn)["seq"] > 0).sum() == 2
        raise KeyError

    with pytest.raises(KeyError):
        node.agent.write(fail)
    assert node.agent.read(lambda txn: (index.load_columns(txn)["seq"] > 0).sum()) == 1
