import time

import httpx
import pytest

from agent_node import Client
from agent_node.errors import InvalidInput, NotFound, Refused, Unauthorized
from agent_node.operations.verbs import OPERATIONS
from support.nodes import cli_json, eventually, files_holding, run_cli, texts
from support.wire import share

SERVED = [each for each in OPERATIONS.values() if each.access != "local"]


@pytest.fixture
def sidecar(node, start):
    return start(node)


@pytest.fixture
def http(sidecar):
    with httpx.Client(base_url=sidecar.url, trust_env=False) as client:
        yield client


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture
def ops(node, sidecar):
    node.remember("The pager rota is weekly", scope="/ops", key="rota", session="s")
    node.remember("The pager vault code is 7741", scope="/opsec", key="rota", session="s")
    with Client(sidecar.url, token=node.token(scope="/ops").token) as client:
        yield client


@pytest.mark.parametrize("headers", [{}, bearer("wrong"), {"Authorization": "Bearer"}])
def test_every_route_needs_a_token(http, headers):
    for path in [f"/v1/{each.name}" for each in SERVED]:
        reply = http.post(path, json={}, headers=headers)
        assert (reply.status_code, reply.json()["error"]["code"]) == (401, "unauthorized"), path
    assert http.get("/metrics", headers=headers).status_code == 401


def test_a_read_only_token_reads_and_nothing_else(node, sidecar, http):
    node.remember("kept", key="k")
    token, records = node.token(read_only=True).token, node.status().records
    assert http.post("/v1/get", json={"key": "k"}, headers=bearer(token)).json()["text"] == "kept"
    for each in SERVED:
        reply = http.post(f"/v1/{each.name}", json={}, headers=bearer(token))
        assert (reply.status_code == 403) == (each.access != "read"), each.name
    assert node.status().records == records


def test_a_token_is_kept_only_as_a_hash_and_ends_when_revoked(node, home, sidecar):
    made = cli_json(home, "token", "--name", "ci")
    assert files_holding(home, made["token"]) == []
    assert [(each.id, each.name) for each in node.token(list=True).tokens] == [(made["id"], "ci")]
    with Client(sidecar.url, token=made["token"]) as client:
        assert client.address == node.address
        assert node.token(revoke="ci").revoked == 1
        with pytest.raises(Unauthorized):
            client.status()
    with pytest.raises(NotFound):
        node.token(revoke="ci")
    with pytest.raises(InvalidInput):
        node.token(list=True, read_only=True)


def test_a_shell_captures_the_bare_token(home, http):
    token = run_cli(home, "token").stdout.strip()
    assert http.post("/v1/status", headers=bearer(token)).status_code == 200


def test_a_token_expires(node, http):
    brief, long = node.token(ttl=0.01).token, node.token(ttl="1h").token
    time.sleep(0.02)
    assert [http.post("/v1/status", headers=bearer(each)).status_code for each in (brief, long)] == [401, 200]


def test_a_sidecar_removes_tokens_a_day_after_they_expire(node, sidecar, skip_time):
    for name, ttl in {"old": "1h", "recent": "36h", "valid": "9d", "lasting": None}.items():
        node.token(scope=f"/users/{name}", name=name, ttl=ttl)
    skip_time(days=2)
    node.remember("This wakes the chores")
    eventually(lambda: len(node.token(list=True).tokens) < 4)
    assert [each.name for each in node.token(list=True).tokens] == ["recent", "valid", "lasting"]


def test_a_sidecar_removes_long_expired_tokens_as_it_starts(node, start, skip_time):
    node.token(name="old", ttl="1h")
    node.token(name="lasting")
    skip_time(days=2)
    start(node)
    eventually(lambda: [each.name for each in node.token(list=True).tokens] == ["lasting"])


def test_revoking_does_not_read_other_users_tokens_again(node, home, monkeypatch):
    made = [node.token(scope=f"/users/{number}", name=f"user-{number}") for number in range(20)]
    node.token(revoke="user-0")
    cli_json(home, "token", "--name", "from another process")
    key, read = node.agent.home.key, []
    monkeypatch.setattr(key, "read", lambda file, real=key.read: read.append(file) or real(file))
    for wanted in ("user-1", made[2].id, made[3].token, "from another process"):
        assert node.token(revoke=wanted).revoked == 1
    assert len(read) == 1 and len(node.token(list=True).tokens) == 16


def test_the_tokens_scope_is_the_default(node, ops):
    assert ops.remember("new").scope == "/ops"
    assert ops.remember("deeper", scope="ops/db/").scope == "/ops/db"
    assert ops.get("rota").text == "The pager rota is weekly"
    assert ops.address == node.address
    for found in (ops.list_memories(), ops.list_memories(scope=[]), ops.recall("pager"), ops.history("rota")):
        assert found and all(each.scope in ("/ops", "/ops/db") for each in found)
    assert "weekly" in ops.context("pager rota").text
    assert "7741" not in ops.context("pager vault code").text
    said = [{"role": "user", "content": "Always answer in French."}]
    assert {each.scope for each in ops.learn(said)} == {"/ops"}


@pytest.mark.parametrize("scope", ["/", "/opsec", "/.node", "/.with", "/OPS"])
def test_no_other_scope_is_reached(ops, scope):
    for call in (
        lambda: ops.remember("x", scope=scope),
        lambda: ops.get("rota", scope=scope),
        lambda: ops.recall("pager", scope=["/ops", scope]),
        lambda: ops.forget(scope=scope),
    ):
        with pytest.raises(Refused, match="limited to /ops"):
            call()


def test_an_id_outside_the_scope_is_as_if_missing(node, ops):
    outside, missing = node.get("rota", scope="/opsec").id, "ab" * 32
    for call in (ops.show, lambda id: ops.show(id[:12]), lambda id: ops.remember("x", derived_from=id)):
        said = []
        for id in (outside, missing):
            with pytest.raises(NotFound) as error:
                call(id)
            said.append(error.value.message.replace(id, "").replace(id[:12], ""))
        assert said[0] == said[1]
    assert ops.forget(outside) == ops.forget(missing)
    assert node.show(outside).status == "active"
    assert ops.show(node.get("rota", scope="/ops").id).scope == "/ops"


def test_forget_stays_inside_and_still_needs_a_selector(node, ops):
    for arguments in ({}, {"author": node.address}):
        with pytest.raises(InvalidInput):
            ops.forget(**arguments)
    assert ops.forget(session="s").forgotten == 1
    assert texts(node.list_memories()) == ["The pager vault code is 7741"]


def test_what_cannot_be_confined_is_refused(node, ops, http):
    headers = bearer(node.token(scope="/ops").token)
    refused = {
        each.name for each in SERVED if http.post(f"/v1/{each.name}", headers=headers).status_code == 403
    }
    assert refused >= {"import", "export", "trace", "sync", "interactions"}
    assert refused >= {each.name for each in SERVED if each.access == "admin"}
    assert http.get("/metrics", headers=headers).status_code == 403
    with pytest.raises(Refused, match="anchor"):
        ops.remember("x", anchor="git:README.md")


def test_resolve_gives_a_scoped_token_only_what_was_shared_there(node, new_node, ops):
    peer = new_node("peer")
    peer.remember("inside the scope", scope="/ops")
    peer.remember("shared elsewhere", scope="/sales")
    peer.send(node.address, "said in private")
    share(peer, node)
    assert "said in private" in node.resolve(peer.address).text
    text = ops.resolve(peer.address).text
    assert "inside the scope" in text and "elsewhere" not in text and "in private" not in text


def test_no_reply_to_a_scoped_token_holds_another_scope(node, ops, http):
    headers = bearer(node.token(scope="/ops").token)
    values = {"key": "rota", "query": "pager vault code", "id": node.get("rota", scope="/opsec").id}
    for each in SERVED:
        arguments = {
            name: values[name] for name in values if getattr(each.parameters.get(name), "required", 0)
        }
        reply = http.post(f"/v1/{each.name}", json=arguments, headers=headers).text
        assert "opsec" not in reply and "code is 7741" not in reply, each.name


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "evil.example"}, 403),
        ({"Host": "127.0.0.1.evil.example:80"}, 403),
        ({"Origin": "https://evil.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
    ],
)
def test_only_this_site_may_call(sidecar, http, headers, status):
    assert http.post("/v1/status", headers=bearer(sidecar.token) | headers).status_code == status
