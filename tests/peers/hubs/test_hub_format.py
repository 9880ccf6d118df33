"""Heartbeats and letters, checked with code that shares nothing with the node."""

import json

import msgpack
import pytest
from nacl.exceptions import BadSignatureError
from nacl.signing import SigningKey

from agent_node import times
from agent_node.log.packing import pack, unpack
from agent_node.peers.heartbeats import Heartbeat, check_heartbeat
from agent_node.peers.hubs.letters import open_letter
from agent_node_identity import Binding, NodeKey
from support import second_implementation as second
from support.needs import ROOT

VECTOR = json.loads((ROOT / "docs" / "format-vectors.json").read_text())["letter"]
SEED, RECIPIENT, SEALED, HEARTBEAT = (
    bytes.fromhex(VECTOR[each]) for each in ("seed", "recipient", "sealed", "heartbeat")
)


def test_the_vectors_follow_from_the_document():
    recipient, heartbeat = msgpack.unpackb(RECIPIENT), msgpack.unpackb(HEARTBEAT)
    sender, letter = second.open_letter(SigningKey(SEED), recipient[0], SEALED)
    assert letter["heads"]["freshness"]["heartbeat"] == heartbeat
    assert second.read_heartbeat(heartbeat) == (sender[0], recipient[0], False, VECTOR["heartbeat_time"])
    ((_, kind, content),) = second.read_page(letter["pages"]["pages"][0], [], letter["pages"]["bindings"])
    assert (kind, content["text"]) == (257, VECTOR["text"])
    with pytest.raises(BadSignatureError):
        second.read_heartbeat([*heartbeat[:2], True, *heartbeat[3:]])
    with pytest.raises(BadSignatureError):
        second.open_letter(SigningKey(SEED), sender[0], SEALED)


def test_the_node_accepts_the_vectors():
    sender, letter = open_letter(NodeKey(SEED), unpack(RECIPIENT, Binding), SEALED)
    check_heartbeat(unpack(HEARTBEAT, Heartbeat), sender.address)
    assert pack(letter.heads.freshness.heartbeat) == HEARTBEAT


def test_a_second_implementation_sends_through_a_hub_and_gets_its_receipt(new_node, serve, tmp_path):
    node, peer = new_node("node", chain="eth"), second.Peer()
    url = serve(new_node("hub"), "--hub").peer_url
    node.follow(peer.address, via=url)
    node.export(tmp_path / "bundle")
    written = [
        content for _, kind, content in second.read_bundle((tmp_path / "bundle").read_bytes()) if kind == 275
    ]
    assert written == [{"url": url, "address": peer.address}]

    ((binding, full),) = peer.call(url, "collect", {"expects": [node.address]})["boxes"]
    second.check_binding(binding)
    inbox, now = f"/.with/{node.address}", times.now()
    page = peer.page(inbox, 257, {"scope": inbox, "text": "hello"})
    heads = {
        "heads": [[page[0], page[2], [], None]],
        "freshness": {"heartbeat": peer.heartbeat(node.address, now)},
    }
    sealed = peer.seal_letter(
        binding, {"time": now, "heads": heads, "pages": {"bindings": [peer.binding], "pages": [page]}}
    )
    peer.call(url, "post", {"address": binding[0], "node_key": binding[1], "letter": sealed})
    (heard,) = node.sync().heard
    assert not full and (heard.as_of, heard.signed) == (times.format_time(now), True)

    (reply,) = peer.call(url, "collect", {})["letters"]
    pages = second.open_letter(peer.key, peer.address, reply)[1]["pages"]
    ((_, kind, receipt),) = second.read_page(pages["pages"][0], [], pages["bindings"])
    assert (kind, receipt["proof"][2]) == (5, page[3][0])
    assert peer.call(url, "collect", {"done": [second.sha256(reply).digest()]}) == {}
