"""A proof holds the words that a run was given, and no other word of those messages."""

import io
import json

import pytest
from msgspec import Raw
from msgspec.structs import replace

from agent_node import Node
from agent_node.adapters.confinement import Confinement
from agent_node.adapters.tools import Recall
from agent_node.audit import exporting, frames
from agent_node.audit.verifier import audit_bundle
from agent_node.log.packing import pack
from support.nodes import files_holding, run_cli
from support.wire import share

FLIGHT, DOCTOR = "My flight to Oslo lands on Tuesday.", "The cardiologist doubled my xylozapam dose."
ASIDE = " ".join(f"Neighbour number {each} keeps zq-bees behind a tall hedge." for each in range(30))
MESSAGE = f"{DOCTOR}\n\n{ASIDE}\n\n{FLIGHT}"


@pytest.fixture
def given(node):
    node.learn([{"role": "user", "name": "Mara", "content": MESSAGE}], scope="/users/mara", session="chat")
    node.remember("The flight lands at gate 7", scope="/users/mara", key="gate", metadata={"x": "zq-1"})
    return node.context("When does the flight land?", scope="/users/mara", budget=90, run="r1")


def proof_of(node, tmp_path):
    node.export(file := tmp_path / "proof", run="r1")
    return Node.at(tmp_path / "outsider").audit(file, report=tmp_path / "page.html"), file.read_bytes()


def test_every_form_shows_the_sentence_with_its_speaker_and_nothing_else(node, given, tmp_path):
    audit, raw = proof_of(node, tmp_path)
    assert audit.ok and not audit.warnings and node.audit(run="r1").decision == audit.decision
    steps = {each.key: each for each in audit.decision.steps}
    assert all(each.text.rstrip(".") in given.text for each in audit.decision.steps)
    said, kept = steps[None], steps["gate"]
    assert (said.text, said.speaker, said.source, said.status) == (FLIGHT, "Mara", "user", "active")
    assert (said.partial, said.record.author, kept.partial, kept.speaker) == (
        True,
        node.address,
        False,
        "owner",
    )
    printed = run_cli(tmp_path / "empty", "audit", tmp_path / "proof").stdout
    for shown in (printed, (tmp_path / "page.html").read_text()):
        assert all(each in shown for each in (FLIGHT, "Was given part of a turn", "Mara", "gate", "active"))
        assert node.address in shown and "2 step(s)" in shown and "record(s)" not in shown
        assert "zq-" not in shown and "xylozapam" not in shown
    assert b"zq-" not in raw and b"xylozapam" not in raw


def test_a_second_sentence_of_the_same_message_is_a_step_of_its_own(node, given, tmp_path):
    for _ in range(2):
        node.context("cardiologist dose", scope="/users/mara", budget=60, run="r1")
    audit, raw = proof_of(node, tmp_path)
    texts = [each.text for each in audit.decision.steps]
    assert (texts.count(FLIGHT), texts.count(DOCTOR)) == (1, 1) and b"zq-" not in raw


def test_other_words_than_the_trace_sealed_are_refused(node, given, tmp_path):
    reader = frames.BundleReader(io.BytesIO(proof_of(node, tmp_path)[1]))
    proofs = [each for each in reader.frames() if isinstance(each, frames.ProofFrame)]

    def audited(change):
        changed = [replace(each, excerpts=change(each.excerpts)) for each in proofs]
        story = frames.Story("decision", Raw(pack({"run": "r1"})))
        exporting.export_lone(node.agent, file := io.BytesIO(), changed, story)
        audit = audit_bundle(io.BytesIO(file.getvalue()), 10, lambda size: None)
        return [each.code for each in (*audit.problems, *audit.warnings)]

    assert audited(list) == [] and audited(lambda some: []) == ["text_missing"]
    for other in ({"parts": ("It lands on Friday.",)}, {"name": "Tom"}, {"key": "other"}):
        assert audited(lambda some, other=other: [replace(each, **other) for each in some]) == [
            "false_excerpt"
        ]


def test_forgetting_leaves_no_copy_of_the_words(node, home, given, tmp_path):
    node.forget(node.turns(scope="/users/mara")[0].id)
    node.compact()
    audit, raw = proof_of(node, tmp_path)
    assert audit.ok and "forgotten" in [each.record.state for each in audit.decision.steps]
    assert b"Oslo" not in raw and b"Mara" not in raw and not files_holding(home, "Oslo")


def test_a_peers_signature_covers_a_whole_line_and_the_agents_a_part(alice, bob, tmp_path):
    alice.remember("The flight is full", scope="/trips")
    alice.remember(f"{DOCTOR}\n\n{ASIDE * 3}\n\n{FLIGHT}", scope="/trips")
    share(alice, bob, "/trips")
    bob.context("flight", budget=1_000, run="r1")
    audit, raw = proof_of(bob, tmp_path)
    whole, part = sorted(audit.decision.steps, key=lambda each: each.partial)
    assert (whole.record.state, whole.record.author, whole.note) == ("present", alice.address, "")
    assert (part.record.state, part.record.author, part.trace.author) == (
        "quoted",
        alice.address,
        bob.address,
    )
    assert "shows only that the record exists" in part.note and b"xylozapam" not in raw


def test_a_tool_that_shows_a_passage_proves_only_that(node, tmp_path):
    node.remember(f"{DOCTOR}\n\n{ASIDE * 3}\n\n{FLIGHT}", metadata={"x": "qz-1"})
    shown = json.loads(Recall(query="flight Oslo").perform(node, Confinement("/"), "r1"))["memories"][0][
        "text"
    ]
    audit, raw = proof_of(node, tmp_path)
    (step,) = audit.decision.steps
    assert FLIGHT in step.text and step.text.strip(".").split() == shown.strip(".").split()
    assert b"xylozapam" not in raw and b"qz-1" not in raw
