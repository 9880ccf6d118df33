import io
from html.parser import HTMLParser

import pytest
from msgspec import Raw

from agent_node import Node, NodeError
from agent_node.audit import exporting, frames
from agent_node.audit.verifier import audit_bundle
from agent_node.log.packing import pack
from agent_node.store import feed
from support.clock import shifted
from support.nodes import run_cli
from support.wire import dial, share


@pytest.fixture
def deal(new_node):
    """Bob's run is given two of Alice's memories and one of his own, writes, and trades messages with her."""
    alice, bob = new_node("alice"), new_node("bob")
    price = alice.remember("The price is 40 a seat", scope="/sales", key="price")
    alice.remember("Discounts stop at 10%", scope="/sales", key="discount")
    alice.remember("zq-unread", scope="/sales")
    share(alice, bob, "/sales")
    bob.remember("Our budget is 900", scope="/own", key="budget")
    bob.remember("zq-other-run", session="r2")
    for key, scope in (("discount", "/sales"), ("budget", "/own"), ("price", "/sales")):
        bob.get(key, scope=scope, run="r1")
    bob.remember("Decided to buy 20 seats", scope="/own", session="r1")
    bob.send(alice.address, "We take 20 seats", run="r1")
    bob.send(alice.address, "zq-other-message")
    dial(bob, alice)
    alice.send(bob.address, "Agreed", run="r1")
    dial(bob, alice)
    return alice, bob, price


def told(node, tmp_path, **options):
    node.export(tmp_path / "decision", run="r1")
    return Node.at(tmp_path / "outsider").audit(tmp_path / "decision", **options)


def test_a_decision_holds_the_run_in_order_and_no_other_text(deal, tmp_path):
    alice, bob, _ = deal
    audit = told(bob, tmp_path)
    assert (audit.ok, audit.warnings, audit.decision.agent) == (True, [], bob.address)
    assert [
        (each.role, each.text, each.record.author, each.receipt and each.receipt.author)
        for each in audit.decision.steps
    ] == [
        ("given", "Discounts stop at 10%", alice.address, None),
        ("given", "Our budget is 900", bob.address, None),
        ("given", "The price is 40 a seat", alice.address, None),
        ("wrote", "Decided to buy 20 seats", bob.address, None),
        ("sent", "We take 20 seats", bob.address, alice.address),
        ("received", "Agreed", alice.address, bob.address),
    ]
    assert b"zq-" not in (tmp_path / "decision").read_bytes()
    assert bob.audit(run="r1").decision == audit.decision


def test_the_terminal_tells_it(deal, tmp_path):
    told(deal[1], tmp_path)
    plain = run_cli(tmp_path / "empty", "audit", tmp_path / "decision").stdout
    assert all(
        each in plain for each in ("OK.", "1. ", "Was given a memory", "| We take 20 seats", "Receipt")
    )


def test_what_a_peer_forgets_stays_in_the_run_marked_as_forgotten(deal, tmp_path):
    alice, bob, price = deal
    before, given = [each.id for each in told(bob, tmp_path).decision.steps], bob.trace(run="r1").ids
    alice.forget(price.id)
    alice.forget(before[-1])
    dial(bob, alice)
    traced = bob.trace(run="r1")
    assert (traced.ids, traced.forgotten, len(traced.memories)) == (given, [price.id], 2)
    audit = told(bob, tmp_path)
    assert audit.ok and [each.id for each in audit.decision.steps] == before
    for step in (audit.decision.steps[2], audit.decision.steps[-1]):
        assert (step.text, step.record.state, step.record.author) == ("", "forgotten", alice.address)
        assert step.tombstone.author == alice.address
    assert b"40 a seat" not in (tmp_path / "decision").read_bytes()


def test_what_the_owner_forgets_stays_in_the_run_too(deal, tmp_path):
    bob = deal[1]
    before = told(bob, tmp_path).decision.steps
    bob.forget(scope="/own")
    bob.forget(before[4].id)
    after = told(bob, tmp_path).decision.steps
    assert [(each.id, each.role) for each in after] == [(each.id, each.role) for each in before]
    assert [each.record.state == "forgotten" for each in after] == [False, True, False, True, True, False]


def test_an_ungrant_takes_the_text_and_leaves_author_time_and_proof(deal, tmp_path):
    alice, bob, price = deal
    alice.ungrant(bob.address, "/sales")
    dial(bob, alice)
    audit = told(bob, tmp_path)
    step = audit.decision.steps[2]
    assert (step.id, step.text, step.record.author, step.record.state) == (
        price.id,
        "",
        alice.address,
        "absent",
    )
    assert audit.ok and [each.code for each in audit.warnings] == ["text_missing"]
    assert price.id in bob.trace(run="r1").forgotten


def test_a_decision_carries_the_turns_that_the_run_was_given(node, tmp_path):
    node.learn(
        [{"role": "user", "content": "My flight lands on Tuesday"}], scope="/users/ann", session="chat"
    )
    node.turns(scope="/users/ann", run="r1")
    (step,) = told(node, tmp_path).decision.steps
    assert (step.record.kind, step.text) == ("turn", "My flight lands on Tuesday")


def test_an_exporter_cannot_leave_out_what_its_trace_names_unseen(node):
    memory = node.remember("inconvenient", key="k")
    node.get("k", run="r1")
    trace = node.agent.read(lambda txn: exporting.lone_frame(txn, feed.get(txn, feed.position(txn))))

    def audit_as(kind, run):
        file = io.BytesIO()
        exporting.export_lone(node.agent, file, [trace], frames.Story(kind, Raw(pack({"run": run}))))
        file.seek(0)
        return audit_bundle(file, 10, lambda size: None)

    audit = audit_as("decision", "r1")
    assert [(each.id, each.record) for each in audit.decision.steps] == [(memory.id, None)]
    assert [each.code for each in audit.warnings] == ["text_missing"]
    assert [each.code for each in audit_as("decision", "r2").problems] == ["empty_story"]
    assert [each.code for each in audit_as("novel", "r1").problems] == ["newer_format"]


def test_an_expired_memory_is_told_as_forgotten(node, tmp_path):
    node.remember("for an hour", key="k", ttl="1h")
    node.get("k", run="r1")
    with shifted(days=1):
        (step,) = told(node, tmp_path).decision.steps
    assert (step.text, step.record.state, step.tombstone) == ("", "forgotten", None)


def test_a_run_that_is_unknown_or_asked_for_wrongly_writes_nothing(node, tmp_path):
    for options, code in (
        ({}, "not_found"),
        ({"scope": "/a"}, "invalid_input"),
        ({"format": "jsonl"}, "invalid_input"),
    ):
        with pytest.raises(NodeError) as refused:
            node.export(tmp_path / "out", run="never", **options)
        assert refused.value.code == code and not (tmp_path / "out").exists()


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(dict(attributes))

    def handle_data(self, text):
        self.texts.append(text)


def test_the_report_is_self_contained_and_keeps_text_as_text(node, tmp_path):
    hostile = '</blockquote></title><script>alert(1)</script><img src="x" onerror="alert(2)"> &amp;'
    node.remember(hostile, key="k")
    node.remember("pay \u202e009", session=hostile)
    node.get("k", run=hostile)
    node.export(tmp_path / "decision", run=hostile)
    for source in ({"file": tmp_path / "decision"}, {}):
        node.audit(**source, report=tmp_path / "out.html")
        page = Page(tmp_path / "out.html")
        assert hostile in page.texts and "pay \\u202e009" in page.texts and "Verified" in page.texts
        assert not page.tags & {"script", "img", "link", "a"} and not page.attributes & {
            "src",
            "href",
            "onerror",
        }
    (tmp_path / "decision").write_bytes(
        (tmp_path / "decision").read_bytes().replace(b"alert(1)", b"alert(9)")
    )
    node.audit(tmp_path / "decision", report=tmp_path / "out.html")
    texts = Page(tmp_path / "out.html").texts
    assert "Not verified" in texts and "Verified" not in texts


def test_a_report_overwrites_no_bundle_and_is_not_written_for_a_token(node, serve, tmp_path):
    node.export(tmp_path / "bundle")
    with pytest.raises(NodeError, match="bundle itself"):
        node.audit(tmp_path / "bundle", report=tmp_path / "bundle")
    with pytest.raises(NodeError) as refused:
        serve(node).client.audit(report=str(tmp_path / "out.html"))
    assert refused.value.code == "local_only" and not (tmp_path / "out.html").exists()
