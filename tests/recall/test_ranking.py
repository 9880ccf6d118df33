"""What `recall` returns, and in what order."""

import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from typing import get_args

import pytest

from agent_node.errors import InvalidInput, LimitExceeded
from agent_node.operations.recall import Signal
from agent_node.recall.signals import score
from agent_node.recall.weights import WEIGHTS
from support.needs import ROOT, shared
from support.nodes import cli_json, texts
from support.wire import share

FACTS = [
    "Acme renews in March",
    "The deploy key is in the vault",
    "We met with Alice Smith in Paris yesterday",
    "Payment failed with ERR_4012",
    "Payment failed with ERR_4013",
    "Maria is allergic to peanuts",
    "My dog is called Rex",
    "東京の天気は晴れです",
    "大阪で会議があります",
]


def ago(days):
    return (datetime.now(UTC) - timedelta(days)).isoformat()


def test_keywords_identifiers_and_unspaced_text(either, load):
    load(either, FACTS)
    queries = {"when is the Acme renewal?": 0, "where is the deploy key?": 1, "err-4012": 3, "東京": 7}
    assert {query: FACTS.index(either.recall(query)[0].text) for query in queries} == queries


def test_meaning_without_a_shared_word(smart, load):
    load(smart, FACTS)
    hits = smart.recall("what's the name of our pet?")
    assert hits[0].text == "My dog is called Rex"
    assert hits.notice is None
    assert 1 > hits[0].score > hits[1].score >= hits[-1].score > 0


def test_keys_and_values_are_searched(either):
    either.remember(key="shipping-address", value={"city": "Zürich", "lines": ["Seeweg 4"]})
    either.remember("Tea at five", key="habit", value={"brand": "Darjeeling"})
    assert [either.recall(each)[0].key for each in ("zurich", "shipping", "darjeeling", "habit")] == [
        *["shipping-address"] * 2,
        *["habit"] * 2,
    ]


def test_the_end_of_a_long_memory_is_found_and_it_comes_once(smart, load):
    long = "The committee reviewed the quarterly budget. " * 80 + "Finally, the puppy was vaccinated."
    load(smart, [long, "Invoices go out on Mondays", "The printer is broken"])
    assert smart.recall("dog immunisation")[0].text == long
    assert texts(smart.recall("quarterly budget")).count(long) == 1


def test_an_answer_is_found_by_its_question_in_the_same_session_only(either, load):
    rows = [
        ("a", "Ann: Which instrument do you practise?"),
        ("b", "Bob: Tomatoes, mostly."),
        ("a", "Bob: Oboe, mostly."),
        ("b", "Ann: Lovely."),
    ]
    load(either, [{"session": session, "text": text} for session, text in rows])
    hits = {hit.text: hit for hit in either.recall("instrument practise", explain=True)}
    assert set(list(hits)[:2]) == {rows[0][1], rows[2][1]}
    assert hits[rows[2][1]].explain["reply"] > 0
    assert all("reply" not in hit.explain for hit in hits.values() if hit.session == "b")


def test_the_named_speaker_comes_first(either, load):
    chatter = [f"{name}: Good morning number {i}" for name in ("Ann", "Bob") for i in range(4)]
    load(either, ["Ann: I adopted a cat, Bob", "Bob: I adopted a dog, Ann", *chatter])
    assert either.recall("What did Ann adopt?")[0].text.startswith("Ann: I adopted")
    assert either.recall("What did Bob adopt?")[0].text.startswith("Bob: I adopted")


def test_a_date_in_the_query(either, load):
    times = {"Lisbon": "2023-05-07", "Oslo": "2023-09-20", "Rome": "2024-05-07", "Bern": ago(1)}
    load(either, [{"text": f"Flew to {city}", "at": at} for city, at in times.items()])
    assert either.recall("where did I fly in May 2023?")[0].text == "Flew to Lisbon"
    assert either.recall("what happened on 20 September 2023?")[0].text == "Flew to Oslo"
    assert either.context("what happened yesterday?").text.count("Flew to") == 1


@pytest.mark.parametrize("places", [("Paris", "Berlin"), ("Berlin", "Paris")])
def test_of_two_that_disagree_the_newer_comes_first(either, places):
    either.remember(f"Alice lives in {places[0]}", at="2025-01-01")
    either.remember(f"Alice lives in {places[1]}", at="2023-01-01")
    either.remember("Alice plays chess", at="2025-06-01")
    hits = either.recall("where does Alice live?")
    assert texts(hits)[:2] == [f"Alice lives in {place}" for place in places]
    assert hits[0].score > hits[1].score


def test_half_life_from_the_call_and_the_settings(new_node):
    node = new_node("a", settings='recency_half_life = "7d"')
    node.remember("Backup schedule: the backup runs nightly", at=ago(400))
    node.remember("We talked about moving a backup and a schedule to another region", at=ago(1))
    assert node.recall("backup schedule")[0].text.startswith("We talked")
    assert node.recall("backup schedule nightly", half_life="none")[0].text.startswith("Backup")
    assert node.recall("backup schedule nightly", half_life="100y")[0].text.startswith("Backup")
    with pytest.raises(InvalidInput, match="half_life"):
        node.recall("backup", half_life="soon")


def test_decay_demotes_and_never_hides(node):
    node.remember("The build failed", type="episodic", at=ago(900))
    node.remember("The build failed", type="semantic", at=ago(901))
    lasting, faded = node.recall("build")
    assert (lasting.type, faded.type) == ("semantic", "episodic")
    assert lasting.score > faded.score > 0


@pytest.mark.parametrize(
    ("fields", "wanted"),
    [
        ({"scope": "/ops/db"}, {"scope": "/ops"}),
        ({"scope": "/b"}, {"scope": ["/a", "/b"]}),
        ({"scope": "/ops"}, {"exclude": "/opsec"}),
        ({"scope": "/opsec/mine"}, {"scope": ["/", "/opsec/mine"], "exclude": "/opsec"}),
        ({"type": "decision"}, {"type": "decision"}),
        ({"session": "s"}, {"session": "s"}),
        ({"at": "2030-01-01"}, {"since": "2030-01-01"}),
        ({"at": "2001-01-01"}, {"until": "2001-01-01"}),
        ({"metadata": {"size": 3}}, {"where": {"size": {"$gt": 2}}}),
        ({"metadata": {"size": 3}}, {"where": {"size": 3.0}}),
        ({"metadata": {f"field {i}": i for i in range(40)}}, {"where": {"field 39": 39}}),
        ({"propose": True}, {"status": "proposed"}),
    ],
)
def test_filters_apply_before_any_cut(node, load, fields, wanted):
    weak = node.remember("A long note that mentions an outage once, among many other matters", **fields)
    load(node, [{"text": f"Database outage {i}", "scope": "/opsec", "at": "2020-01-01"} for i in range(700)])
    assert weak.id not in [hit.id for hit in node.recall("database outage", limit=200)]
    assert [hit.id for hit in node.recall("database outage", **wanted)] == [weak.id]


def test_where_selects_the_same_in_recall_as_in_list(node, load):
    values = [None, True, False, 0, -0.0, 1, 1.0, 1.5, 10**4_300 - 1, "", "1", "True", [1], {"b": 1}]
    load(node, [{"text": f"note {i}", "metadata": {"a": each, "i": i % 2}} for i, each in enumerate(values)])
    node.remember("a note with no metadata")
    tests = [*values, *({"$eq": each} for each in values), *({"$in": ["1", each]} for each in values)]
    for wanted in [*tests, {"$in": []}, {"$ne": 1}, {"$eq": 1, "$in": [1, 2]}, {}]:
        for where in ({"a": wanted}, {"a": wanted, "i": 1}):
            listed = set(texts(node.list_memories(where=where)))
            assert set(texts(node.recall("note", where=where, limit=100))) == listed
    assert len(node.recall("note", where={"a": 1})) == 2
    with pytest.raises(LimitExceeded, match="4,300 digits"):
        node.recall("note", where={"a": 10**4_300})


def test_another_scope_does_not_sway_scores(node, load):
    load(node, [{"text": text, "scope": "/a"} for text in FACTS])
    before = [hit.score for hit in node.recall("payment 4012", scope="/a")]
    load(node, [{"text": f"Payment {i}", "scope": "/b"} for i in range(50)])
    assert [hit.score for hit in node.recall("payment 4012", scope="/a")] == before


def test_authors_and_old_versions(new_node):
    alice, bob = new_node("alice"), new_node("bob")
    alice.remember("The port is 80", key="port")
    alice.remember("The port is 443", key="port")
    bob.remember("The port is busy")
    share(alice, bob)
    assert texts(bob.recall("port", author=alice.address)) == ["The port is 443"]
    assert texts(bob.recall("port", status="superseded")) == ["The port is 80"]
    bob.unfollow(alice.address)
    assert texts(bob.recall("port", status="all")) == ["The port is busy"]


def test_old_versions_do_not_sway_scores(node):
    node.remember("The other port is busy")
    node.remember("The port is 80", key="port")
    before = [hit.score for hit in node.recall("port busy")]
    for number in (81, 82, 83):
        node.remember(f"The port is {number}", key="port")
        assert [hit.score for hit in node.recall("port busy")] == before


def test_pages_fit_together_while_more_is_written(node, load):
    load(node, [f"Ticket {i} " + "urgent " * (i % 5) for i in range(260)])
    whole, paged, cursor = node.recall("urgent ticket", limit=1_000), [], None
    while True:
        page = node.recall("urgent ticket", limit=70, cursor=cursor)
        paged += page
        node.remember(f"Urgent ticket after {len(paged)}")
        if not (cursor := page.next):
            break
    assert len({hit.id for hit in whole}) == 260
    assert [hit.id for hit in paged] == [hit.id for hit in whole]
    assert [hit.score for hit in paged] == sorted((hit.score for hit in paged), reverse=True)
    with pytest.raises(InvalidInput, match="cursor"):
        node.recall("ticket", cursor=node.list_memories(limit=1).next)


def test_explain_adds_up_and_each_signal_can_be_switched_off(smart, load):
    load(smart, FACTS)
    hit = smart.recall("when does Acme renew?", explain=True)[0]
    assert score(sum(hit.explain.values())) == pytest.approx(hit.score, abs=0.001)
    assert set(get_args(Signal)) == {"vectors", *WEIGHTS["search"]}
    for signal in hit.explain.keys() - {"words"}:
        assert signal not in smart.recall("when does Acme renew?", explain=True, without=signal)[0].explain
    assert not smart.recall("pet", without="vectors")


def test_odd_queries(either, load):
    assert not either.recall("nothing is stored yet")
    load(either, [*FACTS, "<|endoftext|> \0 🎉", {"value": None, "text": "?"}])
    assert [texts(either.recall(query)) for query in ("", "  ", "?!...")] == [[], [], []]
    assert all(hit.score < 0.5 for hit in either.recall("the of and"))
    assert either.recall("\0 🎉")[0].text.endswith("🎉")
    assert either.recall("lorem ipsum " * 9_000 + "ERR_4012")[0].text.endswith("ERR_4012")
    assert either.recall(" ".join(f"w{i}" for i in range(20_000)) + " peanuts")[0].text.endswith("peanuts")
    assert all(hit.score < 0.5 for hit in either.recall("x" * 100_000))


def test_the_earliest_and_latest_times(node):
    node.remember("An old comet", at="0001-01-01", session="s")
    node.remember("A new comet", at="9999-12-31", session="s")
    assert len(node.recall("comet in February", half_life="1s")) == 2


def test_the_command_line(node, home):
    node.remember("Acme renews in March")
    result = cli_json(home, "recall", "renewal", "--explain", "--half-life", "30d")
    assert result["memories"][0]["explain"]["words"] > 0
    assert "keyword" in result["notice"]
    assert result["next"] is None


def test_recall_on_a_real_conversation(with_model):

    bench = [sys.executable, ROOT / "scripts" / "bench-recall", shared("data/locomo/dev.json")]
    done = subprocess.run(
        [*bench, "--conversations", "1", "--quick", "--json"], capture_output=True, check=True
    )
    assert json.loads(done.stdout)["recall@10"] >= 0.8
