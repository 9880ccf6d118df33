import json
import time
from base64 import b64decode
from hashlib import sha256

import msgpack
import pytest
from nacl.signing import VerifyKey

from agent_node import Node, times
from agent_node.log.cosignatures import Attestation, check_attestation, cosigned_note, cosigner_key
from agent_node.log.packing import unpack
from support import second_implementation as second
from support.needs import ROOT

VECTORS = json.loads((ROOT / "docs" / "format-vectors.json").read_text())
raw = bytes.fromhex


@pytest.mark.parametrize("name", ["cosignature", "snapshot"])
def test_an_attestation_follows_from_the_document_and_is_a_c2sp_cosignature(name):
    vector = VECTORS[name]
    binding = msgpack.unpackb(raw(vector["binding"]))
    second.check_binding(binding)
    witness, seconds = second.check_attestation(msgpack.unpackb(raw(vector["attestation"])), [binding])

    key_name, key_id, encoded = vector["verifier_key"].split("+", 2)
    assert (key_name, b64decode(encoded)) == (f"agent-node/v1/{witness}", b"\4" + binding[1])
    assert raw(key_id) == sha256(f"{key_name}\n".encode() + b64decode(encoded)).digest()[:4]
    body, _, line = vector["note"].partition(f"\n\u2014 {key_name} ")
    signed = b64decode(line)
    assert (signed[:4], int.from_bytes(signed[4:12])) == (raw(key_id), seconds)
    VerifyKey(binding[1]).verify(f"cosignature/v1\ntime {seconds}\n{body}".encode(), signed[12:])

    ours = unpack(raw(vector["attestation"]), Attestation)
    check_attestation(ours, ours.cosignature.time)
    assert (cosigned_note(ours), cosigner_key(ours.cosignature)) == (vector["note"], vector["verifier_key"])


def test_a_step_leads_to_the_ledger_that_was_cosigned():
    size, peaks, root = msgpack.unpackb(raw(VECTORS["snapshot"]["step"]))
    tip = msgpack.unpackb(raw(VECTORS["snapshot"]["attestation"]))[3][1]
    assert size and tip == [
        size + 1,
        second.climb(second.label("ledger-leaf") + root, size, size + 1, peaks[::-1]),
    ]


def test_both_implementations_read_the_same_decision(tmp_path, monkeypatch):
    vector = VECTORS["decision"]
    run, given, tied, records = second.read_decision(raw(vector["bundle"]))
    assert (run, given, tied) == (
        vector["run"],
        list(map(raw, vector["given"])),
        list(map(raw, vector["sent"])),
    )
    assert (records[given[0]][1], records[tied[0]][1]["text"]) == (None, "We accept")
    latest = max(witnesses[vector["witness"]] for *_, witnesses in records.values())

    monkeypatch.setattr(times, "now", lambda: latest * times.SECOND)
    (tmp_path / "bundle").write_bytes(raw(vector["bundle"]))
    audit = Node.at(tmp_path).audit(tmp_path / "bundle", witness=vector["witness"])
    assert (audit.ok, audit.records) == (True, len(records))
    assert [(each.id, each.record.state) for each in audit.decision.steps] == [
        (*vector["given"], "forgotten"),
        (*vector["sent"], "present"),
    ]


def test_a_second_implementation_cosigns_and_is_witnessed(new_node, serve):
    node, peer = new_node("node", chain="eth"), second.Peer()
    node.grant(peer.address, "/shared")
    node.witness_for(peer.address)
    memory, url, now = node.remember("granted", scope="/shared"), serve(node).peer_url, int(time.time())
    ((log, checkpoint, *_),) = peer.call(url, "heads", {"receipts": True})["heads"]
    peer.call(
        url, "cosign", {"bindings": [peer.binding], "attestations": [peer.cosign(log, checkpoint[:2], now)]}
    )
    assert [(each.address, each.time) for each in node.provenance(memory.id).witnesses] == [
        (peer.address, times.format_time(now * times.SECOND))
    ]

    address, key, seconds, signature = peer.call(url, "witness", {"step": [0, [], bytes(32)]})["cosignature"]
    ledger = [*peer.binding[:2], second.labelled("ledger", key)[:16], second.digests("/.ledger")]
    tip = [1, second.root([second.label("ledger-leaf") + bytes(32)])]
    VerifyKey(key).verify(second.cosigned_message(ledger, tip, seconds), signature)
    assert (address, key) == (node.address, node.agent.key.public)
