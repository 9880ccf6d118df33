import json
from base64 import b64decode
from hashlib import sha256

import msgpack
from nacl.signing import VerifyKey

from agent_node import Node
from agent_node.log import scopes
from agent_node.log.packing import unpack
from agent_node.log.pins import PinEntry, check_pin_entry
from agent_node.log.proofs import Proof, check_proof
from support import second_implementation as second
from support.needs import ROOT

VECTORS = json.loads((ROOT / "docs" / "format-vectors.json").read_text())
raw = bytes.fromhex


def test_the_vectors_follow_from_the_document():
    for scope, chain in VECTORS["scopes"].items():
        assert second.digests(scope) == list(map(raw, chain))
    stated = VECTORS["binding"]
    binding = [stated["address"], raw(stated["node_key"]), stated["signed"], raw(stated["signature"])]
    assert second.binding_line(*binding[:3]) == stated["message"]
    second.check_binding(binding)

    log = [*binding[:2], raw(VECTORS["log"]["epoch"]), second.digests(VECTORS["log"]["scope"])]
    log_id, headers = second.log_id(log), [raw(each["header"]) for each in VECTORS["records"]]
    root = second.root(headers)
    assert (log_id.hex(), root.hex()) == (VECTORS["log"]["id"], VECTORS["checkpoint"]["root"])
    text, _, signature_line = VECTORS["checkpoint"]["note"].rpartition("\n\u2014 ")
    assert text == second.checkpoint_text(log, 3, root)
    signature = b64decode(signature_line.split()[1])[4:]
    VerifyKey(log[1]).verify(text.encode(), signature)

    path = [second.root(headers[1:2]), second.root(headers[2:])]
    body = raw(VECTORS["records"][0]["body"])
    assert msgpack.unpackb(raw(VECTORS["proof"])) == [
        log,
        0,
        headers[0],
        body,
        path,
        [3, root, signature],
        binding,
        None,
    ]
    salt, tip, index, count, (sibling,) = msgpack.unpackb(raw(VECTORS["pin"]["entry"]))
    leaf = second.root([second.label("pin") + salt + log_id + (3).to_bytes(8) + root])
    assert (tip, index, count, sha256(b"\1" + leaf + sibling).hexdigest()) == (
        [3, root],
        0,
        2,
        VECTORS["pin"]["pin"],
    )

    memory, erased, tombstone = second.read_bundle(raw(VECTORS["bundle"]))
    assert [each[0].hex() for each in (memory, erased, tombstone)] == [
        each["id"] for each in VECTORS["records"]
    ]
    assert (memory[2]["text"], erased[2], tombstone[1:]) == (
        "Acme renews in March",
        None,
        (1, {"ids": [erased[0]]}),
    )


def test_the_node_accepts_the_vectors(tmp_path):
    for scope, chain in VECTORS["scopes"].items():
        assert scopes.scope_digests(scope) == tuple(map(raw, chain))
    proof = unpack(raw(VECTORS["proof"]), Proof)
    check_proof(proof)
    assert proof.id.hex() == VECTORS["records"][0]["id"]
    assert check_pin_entry(
        raw(VECTORS["pin"]["pin"]), proof.log.id, unpack(raw(VECTORS["pin"]["entry"]), PinEntry)
    )
    (tmp_path / "bundle").write_bytes(raw(VECTORS["bundle"]))
    audit = Node.at(tmp_path).audit(tmp_path / "bundle")
    assert (audit.ok, audit.forgotten, audit.logs[0].checkpoint) == (True, 1, VECTORS["checkpoint"]["note"])


def test_a_second_implementation_reads_a_bundle_and_syncs_both_ways(new_node, serve, tmp_path):
    node, peer = new_node("node", chain="eth"), second.Peer()
    memory = node.remember("granted", scope="/shared")
    node.remember("private", scope="/own")
    node.grant(peer.address, "/shared")
    node.export(tmp_path / "bundle")
    assert [kind for _, kind, _ in second.read_bundle((tmp_path / "bundle").read_bytes())] == [256, 256, 3]

    url = serve(node).peer_url
    ((log, checkpoint, _, _),) = peer.call(url, "heads", {"receipts": True})["heads"]
    pages = peer.call(url, "pages", {"wants": [[second.log_id(log), checkpoint[:2], []]]})
    second.check_binding(pages["bindings"][0])
    ((id, kind, content),) = second.read_page(pages["pages"][0], [], pages["bindings"])
    assert (id.hex(), kind, content["scope"], content["text"]) == (memory.id, 256, "/shared", "granted")

    inbox = f"/.with/{node.address}"
    page = peer.page(inbox, 257, {"scope": inbox, "text": "hello"})
    assert len(peer.call(url, "offer", {"heads": [[page[0], page[2], [], None]]})["wants"]) == 1
    assert peer.call(url, "push", {"bindings": [peer.binding], "pages": [page]}) == {"received": 1}
    assert [(each.author, each.text, each.receipted) for each in node.interactions()] == [
        (peer.address, "hello", True)
    ]
