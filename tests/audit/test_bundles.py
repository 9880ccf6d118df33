import io
import shutil

import pytest
from msgspec.structs import replace

from agent_node import Node, NodeError
from agent_node.audit import frames
from agent_node.audit.verifier import audit_bundle
from agent_node.log import merkle, scopes
from agent_node.log.checkpoints import Log, sign_checkpoint
from agent_node.log.proofs import Proof
from agent_node.log.records import Kind, make_record
from agent_node.messages.receipts import Receipt
from agent_node.store import feed
from support.nodes import cli_json, run_cli, texts
from support.wire import dial, share


def audit_bytes(data):
    return audit_bundle(io.BytesIO(data), 10, lambda size: None)


@pytest.fixture
def story(new_node, tmp_path):
    alice, bob = new_node("alice"), new_node("bob")
    alice.remember("Acme renews in March", scope="/sales", key="acme")
    alice.forget(alice.remember("a mistake", scope="/sales").id)
    share(alice, bob, "/sales")
    bob.export(tmp_path / "bundle")
    return alice, bob, tmp_path / "bundle"


def test_a_bundle_audits_in_an_empty_home_and_tells_who_signed_what(story, tmp_path):
    alice, bob, bundle = story
    report = cli_json(tmp_path / "empty", "audit", bundle)
    assert (report["ok"], report["records"], report["forgotten"], report["problems"]) == (True, 4, 1, [])
    plain = run_cli(tmp_path / "empty", "audit", bundle).stdout
    assert all(
        each in plain for each in ("OK.", alice.address, bob.address, "Acme renews", "forgotten", "/sales")
    )
    assert not (tmp_path / "empty").exists()
    assert b"a mistake" not in bundle.read_bytes() and bob.agent.key.seed not in bundle.read_bytes()


def test_changing_any_one_byte_fails_the_audit(story):
    data = story[2].read_bytes()
    for at in range(len(data)):
        report = audit_bytes(data[:at] + bytes([data[at] ^ (1 << at % 8)]) + data[at + 1 :])
        assert not report.ok and report.records == 0 and report.problems, at
        assert report.problems[0].message.startswith("Changed or damaged."), at
        assert report.headline().startswith("NOT OK. Changed or damaged."), at


def test_restore_says_first_that_a_bundle_was_changed(story, tmp_path):
    data = story[2].read_bytes()
    (tmp_path / "changed").write_bytes(data[:19] + b"\3" + data[20:])
    with pytest.raises(NodeError, match=r"^Changed or damaged"):
        Node.at(tmp_path / "new").restore(tmp_path / "changed")


def test_a_cut_padded_thinned_or_reordered_bundle_fails_the_audit(story, tmp_path):
    data = story[2].read_bytes()
    start, pieces = len(frames.MAGIC) + 2, []
    at = start
    while at < len(data) - 64:
        pieces.append(data[at : (at := at + 4 + int.from_bytes(data[at : at + 4]))])
    assert audit_bytes(data[:start] + b"".join(pieces) + data[-64:]).ok
    changed = [pieces[:index] + pieces[index + 1 :] for index in range(len(pieces))]
    changed.append([pieces[0], *pieces[3:5], *pieces[1:3], *pieces[5:]])
    bad = [data[:start] + b"".join(each) + data[-64:] for each in changed]
    bad += [data[:size] for size in range(0, len(data), 37)] + [data + b"\0"]
    assert not any(audit_bytes(each).ok for each in bad)
    (tmp_path / "cut").write_bytes(data[:-100])
    assert cli_json(tmp_path, "audit", tmp_path / "cut", status=1)["problems"][0]["code"] == "cut_bundle"


def test_an_oversized_frame_or_a_newer_version_is_refused_by_name():
    assert "16 MiB" in audit_bytes(frames.MAGIC + b"\0\1\xff\xff\xff\xff").problems[0].message
    assert "format version 3" in audit_bytes(frames.MAGIC + b"\0\3").problems[0].message


def test_an_export_of_a_scope_or_a_record_holds_nothing_else(node, tmp_path):
    wanted = node.remember("zq-wanted", scope="/ops")
    node.remember("zq-neighbour", scope="/ops")
    node.remember("zq-other", scope="/opsec")
    assert (
        node.export(tmp_path / "scope", scope="/ops").records == node.audit(tmp_path / "scope").records == 2
    )
    assert b"zq-other" not in (tmp_path / "scope").read_bytes()
    node.export(tmp_path / "one", id=wanted.id)
    report = node.audit(tmp_path / "one")
    assert (report.ok, [event.detail for event in report.latest]) == (True, ["zq-wanted"])
    assert b"zq-neighbour" not in (tmp_path / "one").read_bytes()


def test_an_exported_interaction_proves_both_sides_after_its_author_erases_it(new_node, tmp_path):
    alice, bob = new_node("alice"), new_node("bob")
    sent = alice.send(bob.address, "I accept the offer")
    dial(alice, bob)
    bob.export(tmp_path / "proof", id=sent.id)
    alice.forget(sent.id)
    dial(alice, bob)
    assert len(bob.interactions()) == 0 and bob.audit().ok
    events = {
        (each.kind, each.author, each.detail) for each in Node.at(tmp_path).audit(tmp_path / "proof").latest
    }
    assert events == {
        ("interaction", alice.address, "I accept the offer"),
        ("receipt", bob.address, f"received {sent.id[:12]} from {alice.address}"),
    }


def test_an_audit_says_what_each_choice_and_verdict_did(new_node):
    alice, bob = new_node("alice"), new_node("bob")
    memory = alice.remember("Acme renews in March", key="acme")
    alice.get("acme", run="r1")
    alice.review(memory.id, "quarantine")
    alice.follow(bob.address, public=True)
    alice.profile(name="Scout")
    alice.rate(bob.address, -0.5)
    assert {each.kind: each.detail for each in alice.audit().latest} == {
        "memory": "Acme renews in March",
        "trace": "gave 1 record(s) to the run r1",
        "review": f"quarantine {memory.id[:12]}",
        "follow": f"follows {bob.address}",
        "public_follow": f"follows {bob.address} in public",
        "profile": "sets its profile, as Scout",
        "rating": f"rates {bob.address} at -0.5",
    }


def test_a_receipt_for_what_was_never_signed_proves_nothing(new_node, tmp_path):
    alice, bob = new_node("alice"), new_node("bob")
    log = Log(alice.address, bob.agent.key.public, bytes(16), scopes.with_digests(bob.address))
    header, _ = make_record(Kind.INTERACTION, {}, 1)
    checkpoint = sign_checkpoint(bob.agent.key, log, 1, merkle.leaf_hash(header))
    proof = Proof(log, 0, header, None, (), checkpoint, replace(bob.agent.binding, address=alice.address))
    scope = scopes.with_digests(alice.address)
    receipt = bob.agent.write(lambda txn: bob.agent.writer.append(txn, scope, Kind.RECEIPT, Receipt(proof)))
    assert bob.audit().latest[0].detail.startswith("FALSE")
    bob.export(tmp_path / "proof", id=receipt.id.hex())
    assert [problem.code for problem in bob.audit(tmp_path / "proof").problems] == ["false_receipt"]


def test_a_body_changed_in_the_stores_file_is_found(node, home):
    node.remember("pay 100 to Acme")
    node.compact()
    path = node.agent.folder / "data.mdb"
    node.close()
    path.write_bytes(path.read_bytes().replace(b"pay 100", b"pay 900"))
    assert [each["code"] for each in cli_json(home, "audit", status=1)["problems"]] == ["changed_body"]


def test_a_record_taken_out_of_the_store_is_found(node):
    for number in range(3):
        node.remember(f"note {number}")
    node.agent.write(lambda txn: txn.table("feed").delete(feed.seq_key(2)))
    assert not node.audit().ok


@pytest.mark.parametrize("common, extra", [(1, 1), (1_500, 1_200)])
def test_a_fork_loses_nothing_travels_as_evidence_and_ends(new_node, tmp_path, common, extra):
    alice, bob = new_node("alice"), new_node("bob")

    def write(node, name, count):
        (tmp_path / "rows").write_text("".join(f'{{"text": "{name} {number}"}}\n' for number in range(count)))
        node.import_memories(tmp_path / "rows")

    write(alice, "common", common)
    share(alice, bob)
    shutil.copytree(alice.agent.home.path, tmp_path / "copy")
    with Node.open(home=tmp_path / "copy") as copy:
        write(alice, "original", extra)
        write(copy, "copied", extra + 1)
        for node in (alice, copy, alice):
            dial(bob, node)
        everything = texts(bob.list_memories(limit=10_000))
        assert len(everything) == common + 2 * extra + 1
        assert (
            texts(alice.list_memories(limit=10_000)) == texts(copy.list_memories(limit=10_000)) == everything
        )
        for node in (alice, copy):
            node.remember(f"after, from {node.agent.home.path.name}")
            dial(bob, node)
    bob.export(tmp_path / "bundle")
    for report in (bob.audit(), bob.audit(tmp_path / "bundle")):
        (problem,) = report.problems
        assert problem.code == "fork" and problem.message.count("\u2014 agent-node/v1/") == 2
        assert report.records == len(everything) + 3
