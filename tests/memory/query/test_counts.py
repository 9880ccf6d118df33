"""`scopes`, `find-scope` and `stats`."""

import random
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from agent_node.errors import InvalidInput
from agent_node.log.scopes import user_scope
from agent_node.maintenance import chores
from agent_node.memory.query import counting, finding
from support.chats import user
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


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Asia/Katmandu", "Pacific/Kiritimati", "UTC"])
def test_days_are_those_of_the_zone_across_a_change_of_its_clocks(node, load, zone):
    first = datetime(2025, 3, 7, tzinfo=UTC)
    moments = [first + timedelta(minutes=14 * step, seconds=59) for step in range(450)]
    load(node, [{"text": f"note {each}", "at": each.isoformat()} for each in moments])
    expected = Counter(each.astimezone(ZoneInfo(zone)).date().isoformat() for each in moments)
    assert {each.start: each.memories for each in node.stats(zone=zone).timeline} == expected
    for at in ("0001-01-01", "9999-12-31T23:59"):
        node.remember(at, at=at)
    assert [each.start[:4] for each in node.stats(zone=zone).timeline] == ["0001", "2025", "9999"]


@pytest.mark.parametrize("zone", ["Mars/Olympus", "../zoneinfo", "America", "", "a" * 999])
def test_an_unknown_zone_is_refused(node, zone):
    with pytest.raises(InvalidInput, match="No time zone"):
        node.stats(zone=zone)


def test_a_user_is_found_by_a_part_of_the_id_even_with_only_a_conversation(node, monkeypatch):
    def found(*text, **given):
        return [(each.name, each.memories, each.turns) for each in node.find_scope(*text, **given).scopes]

    monkeypatch.setattr(finding, "_SEEKS", 2)
    for day, name in enumerate(["joanna", "ann", "José Ñ/1", "bob"], 1):
        node.remember("note", scope=user_scope(name), at=f"2025-01-0{day}")
    node.remember("deeper", scope="/users/ann/work", at="2024-01-01")
    node.remember("no user's", scope="/users")
    node.remember("elsewhere", scope="/annals")
    node.learn([user("What time is it?")], scope="/users/Annie")
    assert found("ANN") == [("ann", 2, 0), ("Annie", 0, 1), ("joanna", 1, 0)]
    assert found("jose n") == found("Jos%C3%A9%20%C3%91%2F1") == [("José Ñ/1", 1, 0)]
    assert found(limit=2) == [("Annie", 0, 1), ("bob", 1, 0)] and node.find_scope(limit=2).total == 5
    assert found("ann", scope="/") == [("annals", 1, 0)]
    assert node.stats().memories == 7
    node.forget(scope="/users/ann")
    assert found("ann") == [("Annie", 0, 1), ("joanna", 1, 0)]
