"""The A2A extension as docs/format.md has it, read and spoken by code that shares nothing with the node or the SDK."""

import json
from base64 import b64decode, b64encode, urlsafe_b64decode, urlsafe_b64encode
from hashlib import sha256

import httpx
import pytest
from nacl.signing import SigningKey, VerifyKey

from agent_node import times
from support import second_implementation as second
from support.a2a_agents import serving
from support.needs import ROOT

URI = "urn:agent-node:a2a:v1"
VECTORS = json.loads((ROOT / "docs" / "format-vectors.json").read_text())["a2a"]


def canonical(value):
    """RFC 8785, for values with no numbers."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def digest(value):
    return sha256(canonical(value)).digest()


def binding_of(card):
    (signature,) = card.pop("signatures")
    header = json.loads(urlsafe_b64decode(signature["protected"] + "=="))
    binding = [
        header["address"],
        bytes.fromhex(header["kid"]),
        header["signed"],
        bytes.fromhex(header["binding"]),
    ]
    second.check_binding(binding)
    signed = signature["protected"].encode() + b"." + urlsafe_b64encode(canonical(card)).rstrip(b"=")
    VerifyKey(binding[1]).verify(signed, urlsafe_b64decode(signature["signature"] + "=="))
    assert card["capabilities"]["extensions"][0]["params"] == {"address": binding[0]}
    return binding


def opened(text, key, address):
    """The envelope, and its records by id."""
    to, _, box = text.partition(":")
    sender, envelope = second.open_letter(key, address, b64decode(box), "envelope")
    assert to == address
    records = [each for page in envelope["pages"]["pages"] for each in second.read_page(page, [], [sender])]
    return envelope, {id: (kind, content) for id, kind, content in records}


def test_the_vectors_follow_from_the_document():
    assert binding_of(dict(VECTORS["card"]))[0] == VECTORS["server"]["address"]
    request, response = VECTORS["request"], VECTORS["response"]
    asked, answer = request["payload"]["sendMessage"]["message"], response["payload"]["task"]["artifacts"][0]
    for vector, part, reader in ((request, asked, VECTORS["server"]), (response, answer, VECTORS["caller"])):
        envelope, records = opened(
            vector["envelope"], SigningKey(bytes.fromhex(reader["seed"])), reader["address"]
        )
        assert envelope["digest"].hex() == digest(vector["payload"]).hex() == vector["digest"]
        assert envelope["ids"] == [bytes.fromhex(vector["id"])]
        kind, content = records[envelope["ids"][0]]
        assert (kind, content["digest"], content["text"]) == (257, digest(part), part["parts"][0]["text"])
    assert envelope["after"] == sha256(request["envelope"].encode()).digest()
    assert (content["reply_to"].hex(), content["run"]) == (request["id"], "t1")


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({}, None),
        ({"text": "Other words"}, "changed_message"),
        ({"reply_to": bytes(32)}, "unknown_parent"),
    ],
)
def test_a_second_implementation_calls_an_agent(new_node, monkeypatch, fields, code):
    node, peer = new_node("server", chain="eth"), second.Peer()
    monkeypatch.setattr(times, "now", lambda: 1_767_323_045_000_000)  # The date of its records.
    message = {"messageId": "m1", "role": "ROLE_USER", "parts": [{"text": "Olá"}]}
    scope = f"/.with/{node.address}"
    page = peer.page(scope, 257, {"scope": scope, "text": "Olá", "digest": digest(message), **fields})
    id = second.labelled("record", second.log_id(page[0]) + page[3][0])
    envelope = {
        "digest": digest({"sendMessage": {"message": message}}),
        "ids": [id],
        "pages": {"bindings": [peer.binding], "pages": [page]},
    }
    with serving(node) as agent:
        server = binding_of(httpx.get(f"{agent.url}/.well-known/agent-card.json").json())
        text = f"{server[0]}:{b64encode(peer.seal_letter(server, envelope, 'envelope')).decode()}"
        params = {"message": message, "metadata": {URI: text}}
        call = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": params}
        reply = httpx.post(f"{agent.url}/rpc", json=call, headers={"A2A-Version": "1.0"}).json()
    if code:
        assert reply["error"]["data"][0]["metadata"]["agentNodeCode"] == code
        assert not agent.calls and not node.interactions()
        return
    answer = reply["result"]["message"]
    envelope, records = opened(answer.pop("metadata")[URI], peer.key, peer.address)
    (_, receipt), (_, content) = records.values()
    assert envelope["digest"] == digest({"message": answer}) and agent.calls[0][1].address == peer.address
    assert (receipt["proof"][2], content["reply_to"], content["text"]) == (page[3][0], id, "You said Olá")
