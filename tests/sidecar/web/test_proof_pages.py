"""Proofs of runs and certificates of erasures, in a browser."""

import pytest
from playwright.sync_api import expect

from agent_node import Node
from support.age import age, new_key
from support.browser import button, card, submit
from support.nodes import eventually

FLIGHT = "My flight to Oslo lands on Tuesday."


def drop(page, file):
    page.locator("input[type=file]").set_input_files(file)
    expect(card(page, "Verdict")).to_contain_text(f"{file.name} verifies")


def test_runs_and_a_dropped_proof_tell_what_the_terminal_tells(node, visit, tmp_path):
    hedge = " ".join(f"Neighbour number {each} keeps zq-bees behind a tall hedge." for each in range(30))
    node.learn([{"role": "user", "name": "Mara", "content": f"{hedge}\n\n{FLIGHT}"}], session="chat")
    node.context("When does the flight land?", budget=70, run="r1")
    node.export(proof := tmp_path / "proof", run="r1")
    (step,) = node.audit(proof).decision.steps
    page = visit("runs/r1")
    for _ in ("on Runs", "on Audit"):
        steps = card(page, "Steps")
        for words in (
            FLIGHT,
            "Was given part of a turn",
            step.note,
            "Mara",
            *(value for _, value in step.facts),
        ):
            expect(steps).to_contain_text(words)
        expect(steps).not_to_contain_text("zq-")
        page.get_by_role("link", name="Audit").click()
        drop(page, proof)
    expect(card(page, "Steps")).to_contain_text("The run r1 of")

    erasure = node.forget(session="chat").erasure
    node.export(certificate := tmp_path / "certificate", erasure=erasure)
    drop(page, certificate)
    for words in (erasure[:12], "1 turn", "not proof of deletion"):
        expect(card(page, "Certificate of an erasure")).to_contain_text(words)
    expect(card(page, "Signed history")).to_be_hidden()


def test_a_run_whose_peer_stopped_sharing_is_not_green(node, peer, visit):
    peer.remember("The price is 40", key="price")
    eventually(lambda: node.sync() and node.get("price", run="r1"))
    page = visit("runs/r1")
    expect(page.get_by_text("It verifies")).to_be_visible()
    peer.ungrant(node.address, "/")
    eventually(lambda: node.sync() and node.audit(run="r1").warnings)
    expect(page.get_by_text(node.audit(run="r1").warnings[0].message)).to_be_visible()
    expect(page.get_by_text("It verifies")).to_be_hidden()


class TestAnEncryptedHome:
    @pytest.fixture
    def node(self, home, tmp_path, monkeypatch):
        monkeypatch.setattr("agent_node.store.encrypted.keys.PASSWORD_COST", (1, 8192))
        (file := tmp_path / "password").write_text("open sesame\n")
        monkeypatch.setenv("AGENT_NODE_PASSWORD_FILE", str(file))
        Node.at(home).register(chain="sol", encrypt=True)
        with Node.open(home=home) as opened:
            yield opened

    def test_a_download_asks_whom_to_encrypt_it_for(self, node, visit, tmp_path):
        node.remember("Ship the xylophone")
        key, page = new_key(tmp_path / "key.txt"), visit("audit")
        button(page, "Download bundle").click()
        page.get_by_label("public key").fill(key.recipient)
        with page.expect_download() as download:
            submit(page, "Download")
        assert download.value.suggested_filename.endswith(".bundle.age")
        assert b"xylophone" in age("-d", "-i", key.file, download.value.path())

        button(page, "Download bundle").click()
        page.get_by_label("Don't encrypt it").check()
        with page.expect_download() as download:
            submit(page, "Download")
        assert b"xylophone" in download.value.path().read_bytes()
