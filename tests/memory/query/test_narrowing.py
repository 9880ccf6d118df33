"""The indexes behind a filter must lose nothing that reading every memory would find."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_node.memory import entries
from agent_node.memory.query import listing, narrowing, where
from agent_node.memory.query.selection import select
from agent_node.store import feed
from support.nodes import texts
from support.wire import dial, share

SCOPES = ["/", "/a", "/a/x", "/a/x/deep", "/a/y", "/b", "/b/x"]
METADATA = [{}, {"n": 1}, {"n": 2.0, "tags": ["p"]}, {"n": "1", "tags": "pq"}, {"in": {"n": 1}}]
METADATA.append({"n": 1, **{f"f{each}": each for each in range(40)}})
FILTERS = [
    None,
    None,
    {"n": 1},
    {"n": {"$gt": 1}},
    {"tags": {"$contains": "p"}},
    {"in": {"n": {"$in": [1, 3]}}},
]
FILTERS += [{"$or": [{"n": 2}, {"f3": 3}]}, {"n": {"$ne": 1}}, {"n": None}]
STATUSES = ["active", "proposed", "stale", "quarantined", "superseded", "all"]

names = st.sampled_from(["a", "b"])
scalars = st.sampled_from([None, True, 0, 1, 1.0, 2.5, "", "1", "ab", "a"])
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner), max_leaves=4
)
filters = st.recursive(
    st.dictionaries(st.sampled_from(["a", "$eq", "$ne", "$gte", "$lt", "$contains"]), scalars, max_size=2)
    | st.fixed_dictionaries({"$in": st.lists(scalars, max_size=3)}),
    lambda inner: (
        st.dictionaries(names, inner, min_size=1)
        | st.dictionaries(
            st.sampled_from(["$and", "$or"]), st.lists(inner, min_size=1, max_size=2), min_size=1
        )
    ),
    max_leaves=4,
)


@given(st.lists(st.dictionaries(names, values), min_size=8, max_size=8), filters)
def test_metadata_that_matches_has_a_fact_of_each_required_list(samples, wanted):
    for metadata in samples:
        if where.matches(metadata, wanted):
            assert all(where.facts(metadata).intersection(some) for some in where.required(wanted))


def write(chance, author, count):
    for _ in range(count):
        memory = author.remember(
            f"note {chance.random()}",
            scope=chance.choice(SCOPES),
            key=chance.choice([None, "k"]),
            type=chance.choice(["semantic", "procedural"]),
            session=chance.choice([None, "s", "t"]),
            at=f"2025-01-{chance.randint(1, 28):02}",
            metadata=chance.choice(METADATA),
            anchor=chance.choice([None, None, "tool:x@1", "tool:x@2"]),
            propose=chance.random() < 0.1,
        )
        if chance.random() < 0.2:
            author.review(memory.id, chance.choice(["quarantine", "contradict"]))


def read_in_full(node, selection):
    def admitted(txn):
        every = filter(None, (entries.load(txn, seq) for seq in range(feed.position(txn) + 1)))
        kept = [each for each in every if each.is_turn == selection.turns and selection.admits(txn, each)]
        return sorted(each.record.id.hex() for each in kept)

    return node.agent.read(admitted)


@pytest.mark.parametrize("seed", range(2))
def test_any_listing_is_what_reading_every_memory_gives(alice, bob, seed, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr(narrowing, "_WORTH_AVOIDING", 2)
    monkeypatch.setattr(listing, "_SCAN", 7)
    share(bob, alice)
    alice.follow(bob.address, review=bool(seed))
    for _ in range(2):
        write(chance, alice, 40)
        write(chance, bob, 15)
        dial(alice, bob)
        alice.list_memories(status="quarantined")
    for memory in chance.sample(list(alice.list_memories(status="all", limit=200)), 8):
        alice.review(memory.id, "quarantine")
    for scope in SCOPES:
        alice.learn([{"role": "user", "content": f"Turn {each}?"} for each in range(3)], scope=scope)
    bob.send(alice.address, "hello"), dial(alice, bob)

    def some(options, most):
        return chance.sample(options, chance.randint(0, most))

    listed = 0
    for _ in range(150):
        places = {"scope": some(SCOPES, 2), "exclude": some(SCOPES[1:], 2)}
        asked = {**places, "status": some(STATUSES, 2), "where": chance.choice(FILTERS)}
        narrow = {"session": ["s"], "type": ["procedural"], "author": [bob.address], "until": "2025-01-15"}
        asked |= dict(some(list(narrow.items()), 1))
        pages = [alice.list_memories(**asked, limit=9)]
        while pages[-1].next:
            pages.append(alice.list_memories(**asked, limit=9, cursor=pages[-1].next))
        found = [each for page in pages for each in page]
        assert [each.at for each in found] == sorted((each.at for each in found), reverse=True)
        assert sorted(each.id for each in found) == read_in_full(alice, select(**asked)), asked
        listed += len(found)
        if chance.random() < 0.2:
            notes = {each.id for each in found if each.text != "hello"}
            assert {each.id for each in alice.recall("note", **asked, limit=200)} == notes, asked
            turns = read_in_full(alice, select(**places, status="all", turns=True))
            assert sorted(each.id for each in alice.turns(**places)) == turns
    assert listed > 500


def test_a_quarantine_is_listed_whether_it_is_indexed_before_or_after_its_memory(node):
    early = node.remember("early")
    node.agent.store.run_steps(narrowing.INDEX.advance)
    node.review(early.id, "quarantine")
    assert texts(node.list_memories(status="quarantined")) == ["early"]
    node.reindex()
    assert texts(node.list_memories(status="quarantined")) == ["early"]
