"""`scopes` and `stats`."""

import random
import time

import pytest

from agent_node.errors import InvalidInput
from agent_node.maintenance import chores
from agent_node.memory.query import counting
from support.nodes import files_holding
from support.wire import share


def rows(result):
    return [(each.scope, each.memories, each.total, each.children) for each in result.scopes]


def test_scopes_count_by_whole_segments(node):
    for number, scope in enumerate(["/ops", "/ops/db/main", "/ops/db/main", "/opsec"]):
        node.remember(f"note {number}", scope=scope)
    assert rows(node.scopes()) == [
        ("/", 0, 4, 2),
        ("/ops", 1, 3, 1),
        ("/ops/db", 0, 2, 1),
        ("/ops/db/main", 2, 2, 0),
        ("/opsec", 1, 1, 0),
    ]
    assert rows(node.scopes(scope="/ops", depth=1)) == [("/ops", 1, 3, 1), ("/ops/db", 0, 2, 1)]
    assert rows(node.scopes(scope="/none")) == []


@pytest.mark.parametrize("depth", [0, 1, 2, 32])
def test_pages_of_any_size_give_each_scope_once_with_its_true_counts(node, monkeypatch, depth):
    monkeypatch.setattr(counting, "_SCAN", 7)
    pick = random.Random(3)
    paths = [tuple(pick.choices("abc", k=pick.randrange(5))) for _ in range(60)]
    for number, path in enumerate(paths):
        node.remember(f"note {number}", scope="/" + "/".join(path))
    every = {path[:end] for path in paths for end in range(len(path) + 1)}
    expected = [
        (
            "/" + "/".join(each),
            paths.count(each),
            sum(path[: len(each)] == each for path in paths),
            sum(other[:-1] == each for other in every - {()}),
        )
        for each in every
        if len(each) <= depth
    ]
    for limit in (1, 2, 5, 1000):
        pages = [node.scopes(depth=depth, limit=limit)]
        while pages[-1].next:
            pages.append(node.scopes(depth=depth, limit=limit, cursor=pages[-1].next))
        assert sorted(row for page in pages for row in rows(page)) == sorted(expected)


def test_a_wrong_cursor_is_refused(node):
    with pytest.raises(InvalidInput, match="cursor"):
        node.scopes(cursor="page two")


def test_replaced_expired_and_forgotten_memories_are_not_counted(node, home):
    node.remember("one", key="plan", scope="/kept")
    node.remember("two", key="plan", scope="/kept")
    node.remember("brief", scope="/brief", ttl=0.2)
    node.remember("private", scope="/users/zq-7741")
    assert "/users/zq-7741" in [each.scope for each in node.scopes().scopes]
    node.compact()
    node.forget(scope="/users")
    time.sleep(0.2)
    assert rows(node.scopes()) == [("/", 0, 1, 1), ("/kept", 1, 1, 0)]
    assert node.stats().memories == 1
    node.compact()
    assert files_holding(home, "zq-7741") == []


def test_stats_count_by_type_author_and_period(new_node):
    mine, peer = new_node("mine"), new_node("peer")
    assert mine.stats().timeline == []
    mine.remember("a", at="2025-03-04", scope="/sales")
    mine.remember("b", at="2025-03-05", type="decision")
    assert [each.start for each in mine.stats().timeline] == ["2025-03-04", "2025-03-05"]
    peer.remember("c", at="2025-09-09", scope="/sales")
    share(peer, mine, "/sales")
    stats = mine.stats()
    assert (stats.memories, stats.types) == (3, {"semantic": 2, "decision": 1})
    assert stats.authors == {mine.address: 2, peer.address: 1}
    assert stats.period == "week"
    assert [(each.start, each.memories) for each in stats.timeline] == [("2025-03-03", 2), ("2025-09-08", 1)]
    assert mine.stats(scope="/sales").memories == 2
    mine.remember("d", at="0001-01-01")
    assert [each.start for each in mine.stats().timeline] == ["0001-01-01", "2025-01-01"]


def test_the_indexes_catch_up_unasked_only_once_writes_have_paused(node, tmp_path):
    def built():
        return node.agent.read(lambda txn: [txn.table(name).count() for name in ("census", "attention")])

    file = tmp_path / "rows.jsonl"
    file.write_text("".join(f'{{"text": "note", "key": "k{number}"}}\n' for number in range(1_100)))
    node.import_memories(file)
    assert not chores.count_when_idle(node.agent) and built() == [0, 0]
    while chores.count_when_idle(node.agent):
        pass
    assert built() == [1_100, 1_100]
