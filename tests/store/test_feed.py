"""What follows the feed gets the same changes, whether or not this process knows the kinds that have just arrived."""

import pytest

from agent_node.log.records import Kind
from agent_node.store import feed
from agent_node.store.transaction import Table
from support.wire import dial, share


@pytest.fixture
def synced(alice, bob):
    """Bob's feed has a page of memories alone, his own writes, and a page of mixed kinds."""
    for number in range(40):
        alice.remember(f"plain {number}", scope="/shared")
    share(alice, bob, "/shared")
    bob.remember("first", key="own")
    bob.forget(bob.remember("second", key="own").id)
    for number in range(20):
        alice.remember(f"version {number}", scope="/shared", key="often")
    alice.forget(alice.list_memories(scope="/shared")[-1].id)
    dial(bob, alice)
    return bob.agent


@pytest.mark.parametrize("kind", [Kind.MEMORY, Kind.SUPERSEDE, Kind.TOMBSTONE])
def test_changes_of_one_kind_are_those_of_all_kinds_sifted(synced, kind):
    def compare(txn):
        for since in range(feed.position(txn) + 1):
            every, end = feed.changes(txn, since, 1_000)
            wanted = {seq: each for seq, each in every.items() if each is None or each.header.kind == kind}
            assert feed.changes(txn, since, 1_000, {kind}) == (wanted, end)
        return feed.changes(txn, 0, 1_000, {kind})[0]

    assert synced.read(compare)


def test_a_page_with_no_wanted_kind_is_not_read(synced, monkeypatch):
    read, scan = [], Table.scan
    monkeypatch.setattr(
        Table, "scan", lambda *given, **named: (read.append(row) or row for row in scan(*given, **named))
    )
    synced.store.read(lambda txn: feed.changes(txn, 0, 1_000, {Kind.TOMBSTONE}))
    assert 0 < len(read) < synced.store.read(feed.position) - 35
