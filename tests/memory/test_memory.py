import json
from datetime import UTC, datetime, timedelta

import pytest

from agent_node import NodeError
from agent_node.errors import InvalidInput, LimitExceeded, NotFound
from support.nodes import eventually, files_holding, texts


def nested(levels):
    value = 1
    for _ in range(levels):
        value = [value]
    return value


def test_every_field_is_stored(node):
    origin = node.remember("the call")
    fields = dict(  # noqa: C408
        key="k", value={"n": 2**70}, type="decision", session="s", metadata={"a": [1]}, source="crm"
    )
    written = node.remember(
        "Renew",
        scope="sales/",
        at="2025-03-01 10:00",
        ttl="90d",
        confidence=0.9,
        derived_from=origin.id[:10],
        **fields,
    )
    memory = node.get("k", scope="/sales")
    assert memory == written == node.show(written.id[:8])
    assert {name: getattr(memory, name) for name in fields} == fields
    assert (memory.scope, memory.at, memory.author) == ("/sales", "2025-03-01T10:00:00Z", node.address)
    assert (memory.confidence, memory.derived_from, memory.status) == (0.9, [origin.id], "active")
    assert (
        timedelta(days=89) < datetime.fromisoformat(memory.expires) - datetime.now(UTC) <= timedelta(days=90)
    )
    assert node.get("k") is None


def test_a_new_version_supersedes_and_inherits_type_and_metadata(node):
    node.remember("one", key="k", type="preference", metadata={"team": "ops"})
    second = node.remember("two", key="k")
    assert (second.type, second.metadata) == ("preference", {"team": "ops"})
    assert node.remember("three", key="k", metadata={}).metadata == {}
    assert [(each.text, each.status) for each in node.history("k")] == [
        ("three", "active"),
        ("two", "superseded"),
        ("one", "superseded"),
    ]
    assert texts(node.list_memories()) == ["three"]


def test_going_back_to_an_earlier_text_is_a_new_version(node):
    for text in ("on", "off", "on"):
        node.remember(text, key="switch")
    assert texts(node.history("switch")) == ["on", "off", "on"]


def test_a_write_with_an_earlier_time_is_filed_as_history_once(node):
    node.remember("now", key="k", at="2025-06-01")
    for _ in range(2):
        assert node.remember("then", key="k", at="2025-01-01").status == "superseded"
    assert texts(node.history("k")) == ["now", "then"]


def test_forgetting_the_current_version_brings_no_older_one_back(node):
    node.remember("old", key="k")
    node.forget(node.remember("new", key="k").id)
    assert node.get("k") is None


def test_a_duplicate_is_one_that_matches_what_was_given_and_expires_no_sooner(node):
    first = node.remember("same", metadata={"a": 1, "b": 2}, type="decision")
    assert (
        node.remember("same").id == node.remember("same", metadata={"b": 2, "a": 1}, ttl="1d").id == first.id
    )
    others = [
        {"session": "s"},
        {"scope": "/x"},
        {"metadata": {"a": 2}},
        {"type": "outcome"},
        {"at": "2020-01-01"},
    ]
    assert len({first.id, *(node.remember("same", **given).id for given in others)}) == 6
    brief = node.remember("brief", ttl="1d")
    assert node.remember("brief", ttl="1h").id == brief.id != node.remember("brief").id


def test_the_owner_confirms_a_tentative_memory_by_saying_it_again(node):
    tentative = node.remember("likes tea", confidence=0.3)
    assert node.remember("likes tea", confidence=0.3).confidence == 0.3
    again = node.remember("likes tea")
    assert again.id == tentative.id and again.confidence > 0.5


def test_times_with_and_without_a_zone_are_ordered_and_equal_times_keep_log_order(node):
    node.remember("later", at="2025-03-01T10:00:00")
    node.remember("earlier", at="2025-03-01T10:30:00+02:00")
    for number in range(5):
        node.remember(f"tied {number}", at=datetime(2024, 1, 1, tzinfo=UTC))
    assert texts(node.list_memories()) == ["later", "earlier", *(f"tied {n}" for n in (4, 3, 2, 1, 0))]
    assert texts(node.list_memories(since="2025-03-01", until="2025-03-01T09:00")) == ["earlier"]


def test_scopes_are_compared_by_whole_segments_in_nfc(node):
    for scope in ("/ops", "/ops/db", "/opsec", "/Ops", "/cafe\u0301"):
        node.remember(scope, scope=scope)
    assert texts(node.list_memories(scope=["/ops", "/ops/db"])) == ["/ops/db", "/ops"]
    assert len(node.list_memories(scope="/caf\u00e9")) == 1
    assert node.forget(scope="/ops").forgotten == 2
    assert len(node.list_memories()) == 3


def test_filters_and_pages(node):
    for number in range(700):
        node.remember(
            f"n{number}", session=f"s{number % 2}", metadata={"n": number, "deep": {"odd": number % 2 == 1}}
        )
    seen, cursor = [], None
    while True:
        page = node.list_memories(session="s1", limit=70, cursor=cursor)
        seen += texts(page)
        if (cursor := page.next) is None:
            break
    assert seen == [f"n{number}" for number in range(699, 0, -2)]
    assert len(node.list_memories()) == 100
    assert texts(node.list_memories(where={"n": {"$lt": 4}, "deep": {"odd": True}})) == ["n3", "n1"]
    assert texts(node.list_memories(where={"n": True})) == []


def test_forget_needs_a_selector_and_selectors_intersect(node):
    for scope in ("/a", "/a/b"):
        for session in "xy":
            node.remember(f"{scope} {session}", scope=scope, session=session)
        node.remember("v1", scope=scope, key="k")
        node.remember("v2", scope=scope, key="k")
    with pytest.raises(InvalidInput):
        node.forget()
    assert node.forget(scope="/a/b", session="x").forgotten == 1
    assert node.forget(key="k", scope="/a").forgotten == 2
    assert node.forget(node.get("k", scope="/a/b").id, scope="/elsewhere").forgotten == 0
    assert sorted(texts(node.list_memories())) == ["/a x", "/a y", "/a/b y", "v2"]


def test_forgetting_the_root_leaves_dot_scopes(node, new_node):
    peer = new_node("peer")
    node.remember("public", scope="/.public")
    node.remember("private")
    node.send(peer.address, "sent")
    node.follow(peer.address)
    assert texts(node.list_memories()) == ["sent", "private"]
    assert node.forget(scope="/").forgotten == 1
    assert texts(node.list_memories(scope=["/", "/.public"])) == ["sent", "public"]
    assert node.peers().peers[0].followed


def test_after_compaction_no_file_of_a_large_store_holds_what_was_forgotten(node, home, tmp_path):
    def row(number):
        if number % 3:
            return {"text": f"kept note {number}", "scope": "/kept"}
        secret = f"zq-7741-secret{number}"
        return {
            "text": f"{secret:<500}" * (1 + number % 20),  # Up to three pages, with the secret on each.
            "scope": "/zq-7741",
            "key": secret,
            "session": secret,
        }

    rows = tmp_path / "rows.jsonl"
    rows.write_text("".join(json.dumps(row(number)) + "\n" for number in range(4_500)))
    node.import_memories(rows)
    assert files_holding(home, "zq-7741") and not node.status().erasure_pending
    assert node.forget(scope="/zq-7741").forgotten == 1_500
    assert node.status().erasure_pending
    node.compact()
    assert files_holding(home, "zq-7741") == files_holding(home, "secret") == []
    audit = node.audit()
    assert (audit.ok, audit.forgotten, node.status().erasure_pending) == (True, 1_500, False)


def test_an_expired_memory_is_hidden_at_once_and_then_erased(node, home):
    memory = node.remember("zq-fleeting", key="k", ttl=0.3)
    eventually(lambda: node.get("k") is None)
    assert texts(node.list_memories(status="all")) == [] and node.status().erasure_pending
    with pytest.raises(NotFound):
        node.show(memory.id)
    node.compact()
    assert files_holding(home, "zq-fleeting") == [] and node.audit().forgotten == 1


@pytest.mark.parametrize("text", ["<|endoftext|>", "\U0001f600", "a\0b", "Zo\u00eb \u6771\u4eac\r\n"])
def test_odd_text_round_trips(node, text):
    node.remember(text, key=text, metadata={text: text})
    assert (node.get(text).text, node.get(text).metadata) == (text, {text: text})


@pytest.mark.parametrize(
    "given, kind, named",
    [
        ({"text": "\ud83d"}, InvalidInput, "surrogate"),
        ({"text": "  "}, InvalidInput, "text"),
        ({"text": "x" * 2**20}, LimitExceeded, "1 MiB"),
        ({"value": nested(33)}, LimitExceeded, "32 levels"),
        ({"value": float("nan")}, InvalidInput, "nan"),
        ({"value": b"bytes"}, InvalidInput, "bytes"),
        ({"text": "x", "scope": "/a" * 33}, LimitExceeded, "32 levels"),
        ({"text": "x", "scope": "/" + "\u00e9" * 600}, LimitExceeded, "1,024 bytes"),
        ({"text": "x", "key": "k" * 1025}, LimitExceeded, "1,024 bytes"),
        ({"text": "x", "scope": "/a/../b"}, InvalidInput, "segment"),
        ({"text": "x", "scope": "/.access"}, InvalidInput, "dot scope"),
        ({"text": "x", "at": "yesterday"}, InvalidInput, "not a time"),
        ({"text": "x", "ttl": "-1d"}, InvalidInput, "duration"),
        ({"text": "x", "type": "gossip"}, InvalidInput, "preference"),
        ({"text": "x", "confidence": 2}, InvalidInput, "confidence"),
        ({"text": "x", "colour": "red"}, InvalidInput, "colour"),
        ({"text": "x", "derived_from": "abcdef012345"}, NodeError, "abcdef012345"),
    ],
)
def test_bad_input_is_refused_by_name_and_writes_nothing(node, given, kind, named):
    with pytest.raises(kind, match=named):
        node.remember(**given)
    assert node.status().records == 0


def test_input_at_each_limit_is_kept(node):
    scope = "/a" * 32
    node.remember("x" * (2**20 - 2_000), scope=scope, key="k" * 1024, value=nested(32))
    assert node.get("k" * 1024, scope=scope).value == nested(32)
