"""Live sync over real sockets: one-way links, restarts, moves, reverse proxies and bad servers."""

import itertools
import socket
import subprocess
import time
from contextlib import suppress

import httpx
import pytest

from agent_node import limits
from support.needs import program
from support.nodes import eventually, texts
from support.upstream import Upstream


@pytest.fixture
def pair(new_node):
    ann, bob = new_node("ann"), new_node("bob")
    ann.grant(bob.address, "/")
    bob.grant(ann.address, "/")
    ann.follow(bob.address)
    return ann, bob


@pytest.fixture
def impostor():
    server = Upstream()
    yield server
    server.close()


def arrives(text, author, reader):
    author.remember(text)
    return eventually(lambda: text in texts(reader.list_memories()))


def peer(node):
    (only,) = node.peers().peers
    return only


def test_a_node_that_only_dials_out_sends_and_receives(pair, start):
    ann, bob = pair
    bob.follow(ann.address, url=start(ann).peer_url)
    start(bob)
    assert peer(ann).urls == []
    assert arrives("down", ann, bob) and arrives("up", bob, ann)
    ann.send(bob.address, "Did it arrive?")
    eventually(lambda: [each.receipted for each in ann.interactions().interactions] == [True])


def test_a_sidecar_reconnects_and_shows_the_error_meanwhile(pair, start, free_port):
    (ann, bob), port = pair, free_port()
    bob.follow(ann.address, url=f"http://127.0.0.1:{port}")
    start(bob)
    for text in ("first", "after a restart"):
        assert "reach" in eventually(lambda: peer(bob).error)
        with start(ann, peer_port=port):
            assert arrives(text, ann, bob)
            eventually(lambda: peer(bob).error is None and peer(bob).last_contact)


def test_the_pause_between_attempts_grows(pair, start, impostor):
    (ann, bob), attempts = pair, []
    impostor.script = [lambda exchange: (attempts.append(time.monotonic()), exchange.reply(503, {}))] * 100
    bob.follow(ann.address, url=impostor.url)
    start(bob)
    eventually(lambda: len(attempts) >= 5)
    pauses = [later - earlier for earlier, later in itertools.pairwise(attempts)]
    assert all(pause >= least for pause, least in zip(pauses, (0.12, 0.24, 0.49, 0.99), strict=False))


def test_a_peer_that_moves_is_dialled_only_once_approved(pair, start, free_port):
    (ann, bob), port = pair, free_port()
    new_url = f"http://127.0.0.1:{port}"
    with start(ann, public_url=new_url) as old:
        bob.follow(ann.address, url=old.peer_url)
        assert bob.sync().errors == []
    assert (peer(bob).url, peer(bob).announced_url) == (old.peer_url, new_url)
    ann.remember("from the new place")
    start(ann, peer_port=port, public_url=new_url)
    assert [each.url for each in bob.sync().errors] == [old.peer_url]
    assert texts(bob.list_memories()) == []
    start(bob)
    bob.follow(ann.address, url=peer(bob).announced_url)
    eventually(lambda: texts(bob.list_memories()) == ["from the new place"])


def test_a_redirect_is_not_followed(pair, start, impostor):
    ann, bob = pair
    ann.remember("reachable only by the redirect")
    target = start(ann).peer_url
    impostor.script = [
        lambda each: each.reply(307, b"", {"Location": target + each.path.removeprefix("/v1")})
    ]
    bob.follow(ann.address, url=impostor.url)
    assert "Redirects are not followed" in bob.sync().errors[0].message
    assert texts(bob.list_memories()) == []


def drip():
    for _ in range(600):
        time.sleep(0.05)
        yield b" "


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (lambda each: each.stream(drip()), "did not answer"),
        (lambda each: each.stream(itertools.repeat(bytes(limits.MIB), 64)), "over the limit"),
        (lambda each: each.reply(200, {"version": 1}), "not an agent-node"),
    ],
)
def test_a_slow_endless_or_false_server_is_an_error(new_node, impostor, answer, said):
    ann, bob = new_node("ann"), new_node("bob", settings='peer_timeout = "1s"')
    impostor.script = [answer]
    bob.follow(ann.address, url=impostor.url)
    assert said in bob.sync().errors[0].message


NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    server {{
        listen 127.0.0.1:{port};
        location {prefix}/ {{
            proxy_pass {peer_url}/;
            client_max_body_size 17m;
        }}
    }}
}}
"""


@pytest.mark.parametrize("prefix", ["", "/agents/ann"])
def test_sync_through_nginx(pair, start, free_port, tmp_path, prefix):
    (ann, bob), port = pair, free_port()
    config = tmp_path / "nginx.conf"
    config.write_text(NGINX.format(port=port, prefix=prefix, peer_url=start(ann).peer_url))

    def is_up():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen([program("nginx"), "-p", tmp_path, "-c", config]) as nginx:
        try:
            eventually(is_up)
            url = f"http://127.0.0.1:{port}{prefix}"
            assert httpx.get(url + "/healthz").headers["Server"].startswith("nginx")
            for number in range(3):  # More than nginx takes by default.
                bob.remember(key=f"large-{number}", value=str(number) * 600_000, text="large")
            bob.follow(ann.address, url=url)
            assert bob.sync().errors == []
            assert ann.get("large-2").value == "2" * 600_000
            with start(bob):
                assert arrives("down", ann, bob) and arrives("up", bob, ann)
        finally:
            nginx.terminate()
    assert ann.audit().ok and bob.audit().ok
