"""The local API as a service for many users: behind an ingress, with tokens made over HTTP."""

import json
import re
import socket
import ssl
import subprocess
from contextlib import suppress

import httpx
import pytest

from agent_node import Client
from agent_node.errors import InvalidInput, Refused, Unauthorized
from support.chats import user
from support.needs import ROOT, program
from support.nodes import eventually

ANN = "/users/ann"


@pytest.mark.parametrize("allowed", [["Memory.Example.com:443"], "other.example, memory.example.com"])
def test_it_answers_to_the_allowed_names_only(node, allowed, caplog):
    sidecar = node.serve(port=0, peer_port=0, allow_host=allowed)

    def status(**headers):
        headers["Authorization"] = f"Bearer {sidecar.token}"
        return httpx.post(f"{sidecar.url}/v1/status", headers=headers).status_code

    assert status() == 200
    assert status(Host="memory.example.com") == 200
    assert status(Host="memory.example.com", Origin="https://memory.example.com") == 200
    assert status(Host="memory.example.com", Origin="https://evil.example") == 403
    assert status(Host="memory.example.com.evil.example") == 403
    assert "TLS" not in caplog.text


def test_another_address_is_reached_by_itself_and_warns_of_tls(node, caplog):
    sidecar = node.serve(port=0, peer_port=0, host="0.0.0.0")
    assert "TLS" in caplog.text
    with Client(sidecar.url, token=sidecar.token) as client:
        assert client.status().address == node.address
    refused = httpx.get(f"{sidecar.url}/openapi.json", headers={"Host": "0.0.0.0"})
    assert refused.status_code == 403


@pytest.mark.parametrize("name", ["https://memory.example.com", "*.example.com"])
def test_what_is_no_host_name_is_refused(node, name):
    with pytest.raises(InvalidInput, match="not a host name"):
        node.serve(port=0, peer_port=0, allow_host=name)


def test_the_owners_token_makes_and_revokes_scoped_ones(node, serve):
    sidecar = serve(node, "--host", "127.0.0.1", "--allow-host", "memory.example.com")
    with Client(sidecar.url, token=sidecar.token) as admin:
        made = admin.token(scope=ANN, name="ann")
        assert [each.name for each in admin.token(list=True).tokens] == ["ann"]
        with pytest.raises(Refused, match="needs a `scope`"):
            admin.token(name="heir")
        with Client(sidecar.url, token=made.token) as ann:
            assert ann.remember("Ann likes tea").scope == ANN
            assert admin.token(revoke="ann").revoked == 1
            with pytest.raises(Unauthorized):
                ann.list_memories()
    for limit in ({"scope": ANN}, {"read_only": True}, {"source": "user"}):
        with Client(sidecar.url, token=node.token(**limit).token) as limited, pytest.raises(Refused):
            limited.token(scope=ANN)


def test_a_scoped_token_exports_its_own_user_in_readable_form(node, tmp_path):
    node.remember("Ann likes tea", scope=ANN)
    node.learn([user("Is it raining?")], scope=ANN)
    node.remember("Anna likes gin", scope="/users/anna")
    file = tmp_path / "ann.jsonl"
    with Client(node.serve(port=0, peer_port=0).url, token=node.token(scope=ANN).token) as ann:
        ann.export(file, format="jsonl", turns=True)
        exported = {json.loads(line)["text"] for line in file.read_text().splitlines()}
        assert exported == {"Ann likes tea", "Is it raining?"}
        with pytest.raises(Refused, match="jsonl"):
            ann.export(file)


NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    server { listen 127.0.0.1:%d ssl; ssl_certificate tls.pem; ssl_certificate_key tls.pem; %s }
}
"""


@pytest.fixture
def ingress(node, start, free_port, tmp_path):
    """A client with the owner's token, that goes through nginx as the manual configures it, with TLS."""
    sidecar, port = start(node, allow_host="memory.example.com"), free_port()
    location = re.search(r"location / \{.*?\}", (ROOT / "docs/running.md").read_text(), re.DOTALL)[0]
    (tmp_path / "nginx.conf").write_text(
        NGINX % (port, location.replace("http://127.0.0.1:7701", sidecar.url))
    )
    certificate = (
        "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout -"
    )
    made = subprocess.run([program("openssl"), *certificate.split()], capture_output=True, check=True)
    (tmp_path / "tls.pem").write_bytes(made.stdout)

    def is_up():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    host, trusted = f"memory.example.com:{port}", ssl.create_default_context(cafile=tmp_path / "tls.pem")
    headers = {"Host": host, "Origin": f"https://{host}", "Authorization": f"Bearer {sidecar.token}"}
    with (
        subprocess.Popen([program("nginx"), "-p", tmp_path, "-c", tmp_path / "nginx.conf"]) as nginx,
        httpx.Client(
            base_url=f"https://127.0.0.1:{port}", headers=headers, verify=trusted, timeout=60
        ) as client,
    ):
        try:
            eventually(is_up)
            yield client
        finally:
            nginx.terminate()


def test_tokens_exports_logins_and_events_pass_through_nginx(ingress):
    made = ingress.post("/v1/token", json={"scope": ANN, "name": "ann"}).json()
    as_ann = {"Authorization": f"Bearer {made['token']}"}
    ingress.post("/v1/remember", json={"text": "Ann likes tea"}, headers=as_ann).raise_for_status()
    assert (
        ingress.post("/v1/export", json={"format": "jsonl"}, headers=as_ann).json()["text"] == "Ann likes tea"
    )
    assert ingress.post("/v1/token", json={"revoke": "ann"}).json() == {"revoked": 1}
    assert ingress.post("/v1/status", headers=as_ann).status_code == 401
    assert ingress.post("/ui/login").json()["url"].startswith(f"{ingress.headers['Origin']}/#login=")
    with ingress.stream("GET", "/v1/events") as events:
        assert next(events.iter_lines()) == "event: change"
