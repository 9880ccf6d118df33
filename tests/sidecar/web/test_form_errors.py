"""What the dialogs send can only fail in words that a form can show, beside the field at fault."""

import re

import httpx

NOT_A_FORM_S_WORDS = re.compile(r"`(?!agent-node)|--\w|Expected|Error|Errno|\('|[0-9a-f]{64}")


def test_each_error_names_its_argument_and_has_a_reason_in_plain_words(node, bob, sidecar, free_port):
    old = node.remember("old")
    current = node.correct(old.id, "new")
    code = bob.invite("/a").code
    other = {"address": bob.address}
    grant = other | {"scope": "/a"}
    wrong = [
        ("v1/remember", {}, "text"),
        ("v1/remember", {"text": "a", "scope": "/a//b"}, "scope"),
        ("v1/remember", {"text": "a", "scope": "/.node"}, "scope"),
        ("v1/remember", {"text": "a", "key": "k" * 2000}, None),
        ("v1/correct", {"id": current.id, "text": " "}, "text"),
        ("v1/correct", {"id": old.id, "text": "newer"}, None),
        ("v1/grant", grant | {"address": "0x12"}, "address"),
        ("v1/grant", grant | {"address": node.address}, "address"),
        ("v1/grant", grant | {"scope": "/a /b"}, "scope"),
        ("v1/grant", grant | {"until": "soon"}, "until"),
        ("v1/grant", grant | {"until": "9999y"}, "until"),
        ("v1/grant", grant | {"until": "2001-01-01"}, "until"),
        ("v1/follow", {"address": "bob"}, "address"),
        ("v1/follow", {"address": node.address}, "address"),
        ("v1/follow", other | {"url": ["localhost"]}, "url"),
        ("v1/follow", other | {"scope": ["/a", "/.."]}, "scope"),
        ("v1/follow", other | {"scope": ["/a"] * 1001}, "scope"),
        ("v1/unfollow", other | {"seen": "0123"}, None),
        ("v1/rate", other | {"score": 2}, "score"),
        ("v1/rate", other | {"score": 1, "note": "n" * 1001}, "note"),
        ("v1/context", {"budget": 1.5}, "budget"),
        ("ui/invite", {}, "scope"),
        ("ui/invite", {"scope": "/.with"}, "scope"),
        ("ui/invite", {"scope": "/a", "ttl": "a while"}, "ttl"),
        ("ui/invite", {"scope": "/a", "url": "here"}, "url"),
        ("ui/join", {"code": code[:-4]}, "code"),
        ("ui/join", {"code": code}, "url"),
        ("ui/join", {"code": code, "url": "there"}, "url"),
        ("ui/join", {"code": code, "url": sidecar.peer_url}, "url"),
        ("ui/join", {"code": code, "url": sidecar.url}, None),
        ("ui/join", {"code": code, "url": f"http://127.0.0.1:{free_port()}"}, None),
        ("v1/grant", {"scope": "/a"}, "address"),
    ]
    headers = {"Authorization": f"Bearer {sidecar.token}"}
    with httpx.Client(base_url=sidecar.url, headers=headers, trust_env=False, timeout=30) as http:
        for path, given, argument in wrong:
            error = http.post(path, json=given).json()["error"]
            assert error["code"] != "internal" and error.get("argument") == argument, error
            assert not NOT_A_FORM_S_WORDS.search(error.get("reason", error["message"])), error
