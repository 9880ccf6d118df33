"""`NodeStore`, with LangGraph's `InMemoryStore` as the oracle."""

import random
from itertools import chain
from typing import TypedDict
from uuid import uuid4

import pytest
from langgraph.graph import START, StateGraph
from langgraph.store.base import GetOp, InvalidNamespaceError, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from agent_node import times
from agent_node.adapters import acting_for
from agent_node.adapters.langgraph import NodeStore
from agent_node.errors import InvalidInput
from agent_node.models.embedder import DEFAULT_MODEL
from agent_node.models.embedding import ModelUnavailable
from agent_node.models.model_files import find_model
from support.needs import absent
from support.nodes import eventually, texts

LABELS = ["a", "ab", "a/b", "a%2Fb", "users", "ann", "é", "e\u0301", "A b", "\n", "x" * 200]
KEYS = ["k", "K", "", "=k", "a/b", "東京", "k" * 2000]
SCALARS = [0, 1, 2.5, True, False, None, "", "1", "red", 2**70]


def random_filter(rng):
    return rng.choice(
        [
            None,
            {"n": {rng.choice(["$gt", "$gte", "$lt", "$lte"]): rng.choice([0, 1, 2.5, "2"])}},
            {"n": {"$gt": 0, "$ne": 2}, "any": {"$ne": rng.choice(SCALARS)}},
            {rng.choice(["any", "absent"]): rng.choice(SCALARS)},
            {"any": {"$eq": rng.choice(SCALARS)}},
            {"deep": {"list": [rng.choice(SCALARS)]}},
        ]
    )


def contents(items):
    return sorted((each.namespace, each.key, repr(each.value)) for each in items)


@pytest.mark.parametrize(
    ("seed", "scope", "user"), [(1, "/langgraph", None), (2, "/", None), (3, "/", "ann")]
)
def test_random_operations_agree_with_langgraphs_own_store(node, seed, scope, user):
    rng, ours, theirs = random.Random(seed), NodeStore(node, scope, user=user), InMemoryStore()
    namespaces = [tuple(rng.choices(LABELS, k=rng.randint(1, 3))) for _ in range(10)]
    namespaces += [("users",), ("users", "ann"), ("users", "a/b", "a"), ("a",), ("a", "b"), ("a/b",)]
    for _ in range(200):
        namespace, key, choice = rng.choice(namespaces), rng.choice(KEYS), rng.random()
        prefix = namespace[: rng.randint(0, 2)]
        if choice < 0.4:
            value = {
                "n": rng.randint(0, 3),
                "any": rng.choice(SCALARS),
                "deep": {"list": [rng.choice(SCALARS)]},
            }
            op = PutOp(namespace, key, value, index=rng.choice([None, False, ["any"]]))
            assert ours.batch([op]) == theirs.batch([op])
        elif choice < 0.55:
            assert ours.delete(namespace, key) == theirs.delete(namespace, key)
        elif choice < 0.7:
            assert contents(filter(None, [ours.get(namespace, key)])) == contents(
                filter(None, [theirs.get(namespace, key)])
            )
        elif choice < 0.85:
            options = {"filter": random_filter(rng), "query": rng.choice([None, "red"])}
            pages = [ours.search(prefix, **options, limit=25, offset=offset) for offset in (0, 25, 50, 75)]
            assert contents(chain(*pages)) == contents(theirs.search(prefix, **options, limit=100))
        else:
            held = InMemoryStore()  # The oracle also lists a namespace that was only read, or was emptied.
            held.batch([PutOp(each.namespace, each.key, {}) for each in theirs.search((), limit=1000)])
            options = {
                "prefix": tuple(rng.choice([each, "*"]) for each in prefix),
                "suffix": rng.choice([None, namespace[-1:], ("*", namespace[-1])]),
                "max_depth": rng.choice([None, 1, 2]),
                "limit": rng.choice([2, 100]),
                "offset": rng.choice([0, 1]),
            }
            assert ours.list_namespaces(**options) == held.list_namespaces(**options)


async def test_a_batch_reads_before_it_writes_through_a_sidecar(node, serve):
    store = NodeStore(serve(node).client)
    await store.aput(("a",), "k", {})
    first = await store.aget(("a",), "k")
    _, _, got, found = await store.abatch(
        [PutOp(("a",), "k", None), PutOp(("a",), "k", {"n": 2}), GetOp(("a",), "k"), SearchOp(("a",))]
    )
    assert got.value == found[0].value == {}

    last = await store.aget(("a",), "k")
    assert last.value == {"n": 2}
    assert last.created_at == first.created_at == first.updated_at < last.updated_at
    with pytest.raises(InvalidNamespaceError):
        await store.abatch([GetOp(("a.b",), "k")])


@pytest.mark.parametrize("value", ["Ann loves pizza", ["pizza"], 0])
def test_a_value_that_is_no_dict_is_refused_by_name(node, value):
    with pytest.raises(InvalidInput, match=f"type {type(value).__name__}. Give a dict"):
        NodeStore(node).put(("notes",), "k", value)


def test_a_query_ranks_indexed_fields_and_the_rest_follow_unscored(node):
    store = NodeStore(node)
    store.put(("notes",), "food", {"text": "Ann loves pizza"})
    store.put(("notes",), "job", {"text": "Ann is a plumber", "aside": "pizza"}, index=["text"])
    store.put(("notes",), "hidden", {"text": "pizza pizza"}, index=False)

    found = store.search(("notes",), query="pizza")
    assert found[0].key == "food"
    assert found[0].score > 0
    assert {each.key: each.score for each in found}["hidden"] is None
    assert {each.key: each.value for each in found}["job"] == {"text": "Ann is a plumber", "aside": "pizza"}


def test_search_goes_by_meaning_with_the_default_model(new_node, monkeypatch):
    try:
        find_model(DEFAULT_MODEL)
    except ModelUnavailable as error:
        absent(error.message)
    monkeypatch.delenv("AGENT_NODE_EMBEDDER")
    store = NodeStore(new_node("smart"))
    for key, text in {
        "pet": "My spaniel is called Rex",
        "food": "I love pizza",
        "job": "I am a plumber",
    }.items():
        store.put(("notes",), key, {"text": text})
    assert [store.search((), query=each)[0].key for each in ("dog", "Italian food")] == ["pet", "food"]


def test_filters_that_the_oracle_raises_on(node):
    store = NodeStore(node)
    store.put(("a",), "dated", {"due": "2025-03-01"})
    store.put(("a",), "bare", {})
    assert [each.key for each in store.search(("a",), filter={"due": {"$gt": "2025-01-01"}})] == ["dated"]
    with pytest.raises(ValueError, match=r"\$like"):
        store.search(("a",), filter={"due": {"$like": "2025"}})


def test_an_item_expires_and_its_older_version_stays_away(node):
    store = NodeStore(node, ttl={"refresh_on_read": False})
    store.put(("a",), "k", {"n": 1})
    store.put(("a",), "k", {"n": 2}, ttl=0.005)
    eventually(lambda: store.get(("a",), "k") is None)
    assert store.search(()) == store.list_namespaces() == []


def test_a_read_renews_the_ttl_and_a_put_without_one_ends_it(node, monkeypatch):
    monkeypatch.setattr("agent_node.adapters.langgraph._LEAST_REFRESH", 0)
    store = NodeStore(node, ttl={"default_ttl": 10})
    store.put(("a",), "k", {"n": 1})

    def expiry():
        return node.get("k", scope="/langgraph/a").expires

    first, item = expiry(), store.get(("a",), "k", refresh_ttl=False)
    assert times.parse_time(first, "") - times.now() == pytest.approx(600e6, abs=60e6)
    assert expiry() == first
    store.get(("a",), "k")
    second = expiry()
    store.search(("a",))
    assert first < second < expiry()
    assert store.get(("a",), "k") == item

    store.put(("a",), "k", {"n": 1}, ttl=None)
    assert expiry() is None


def test_an_end_user_is_apart_and_one_forget_erases_them(node):
    node.remember("From another door", scope="/users/bob", key="k")
    store = NodeStore(node, "/")
    store.put(("users", "ann", "likes"), "k", {"text": "tea"})
    with acting_for("ann"):
        store.put(("notes",), "k", {"text": "private"})
        assert {each.value["text"] for each in store.search(())} == {"tea", "private"}
    with acting_for("bob"):
        assert store.search(()) == []
    assert [each.value["text"] for each in store.search(())] == ["tea"]

    node.forget(scope="/users/ann")
    assert texts(node.list_memories(status="all")) == ["From another door"]


@pytest.mark.parametrize("scope", ["/langgraph", "/"])
async def test_a_run_that_searches_widely_gets_no_other_users_items(node, scope):
    class State(TypedDict):
        seen: set

    store = NodeStore(node, scope)
    for namespace in [("users", "ann"), ("users", "7", "likes"), ("docs",)]:
        store.put(namespace, "k", {"text": "tea"})

    async def read(state):
        found = [*await store.asearch((), query="tea"), *store.search(("users",))]
        return {"seen": {each.namespace for each in found} | {*await store.alist_namespaces()}}

    graph = StateGraph(State).add_node(read).add_edge(START, "read").compile(store=store)
    for user, own in [(None, []), ("ann", [("users", "ann")]), (7, [("users", "7", "likes")])]:
        result = await graph.ainvoke({"seen": set()}, {"configurable": {"user_id": user}})
        assert result["seen"] == {("docs",), *own}
    assert len(store.search(())) == 3


def test_a_peers_items_count_only_when_asked_for_and_never_replace_mine(node, new_node, home):
    peer = new_node("peer", home)
    NodeStore(node).put(("a",), "both", {"by": "me"})
    for key in ("both", "theirs"):
        NodeStore(peer).put(("a",), key, {"by": "peer"})
    peer.grant(node.address, "/langgraph")
    node.follow(peer.address)
    node.sync()

    assert NodeStore(node).get(("a",), "theirs") is None
    found = NodeStore(node, authors=[peer.address]).search(())
    assert sorted((each.key, each.value["by"]) for each in found) == [("both", "me"), ("theirs", "peer")]


def test_a_graphs_run_is_traced_with_what_it_was_given(node):
    class State(TypedDict):
        n: int

    store = NodeStore(node)
    for n in range(3):
        store.put(("a",), str(n), {"n": n})
    graph = StateGraph(State).add_node("read", lambda state: {"n": len(store.search((), filter={"n": 1}))})
    run = uuid4()
    graph.add_edge(START, "read").compile(store=store).invoke({"n": 0}, {"run_id": run})
    assert node.trace(run=str(run)).ids == [node.get("1", scope="/langgraph/a").id]


def test_the_example_recalls_across_restarts(example):
    assert example("langgraph_store.py", "I am vegetarian") == "[]\n"
    assert example("langgraph_store.py", "Find a vegetarian place") == "['I am vegetarian']\n"


@pytest.mark.parametrize("index", [None, ["body"]])
def test_a_value_of_600_kb_is_stored_and_found(node, index):
    store = NodeStore(node)
    long = {"body": "The vault code is 7741. " + ("Zoë" * 100 + ". ") * 1_500, "kind": "long"}
    wide = {f"field {number}": f"{number:060}" for number in range(8_000)} | {"kind": "wide"}
    for key, value in (("long", long), ("wide", wide)):
        store.put(("docs",), key, value, index=index)
        assert store.get(("docs",), key).value == value
        assert [each.key for each in store.search(("docs",), filter={"kind": key})] == [key]
    best = store.search(("docs",), query="vault code")[0]
    assert best.key == "long" and best.score
    either = {"$or": [{"kind": "wide"}, {"kind": {"$contains": "id"}}]}
    assert [each.key for each in store.search(("docs",), filter=either)] == ["wide"]
