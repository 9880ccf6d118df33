"""What a slow, flooding or lying caller can cost the peer port."""

import gzip
import os
import select
import socket
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import httpx
import pytest

from agent_node import limits
from agent_node.log.packing import unpack
from agent_node.peers import sealing
from agent_node.peers.messages import HEADS, Heads, Reply, Since
from agent_node.sidecar import connection_limits, peer_port
from support.nodes import eventually, texts


@pytest.fixture
def connect():
    with ExitStack() as stack:
        yield lambda sidecar: stack.enter_context(
            socket.create_connection(("127.0.0.1", urlsplit(sidecar.peer_url).port), timeout=60)
        )


@pytest.fixture
def http():
    with httpx.Client(trust_env=False, timeout=60) as client:
        yield client


def is_cut(connection):
    with suppress(ConnectionError):
        return bool(select.select([connection], [], [], 0)[0]) and not connection.recv(1 << 16)
    return True


def head(length):
    return b"POST /v1/peer HTTP/1.1\r\nHost: node\r\nContent-Length: %d\r\n\r\n" % length


def seal(http, caller, sidecar, since=None):
    server = sealing.read_card(http.get(sidecar.peer_url + sealing.CARD_PATH).content)
    return sealing.SealedRequest(
        caller.agent.key, caller.agent.binding, server, HEADS.payload(since or Since(receipts=True))
    )


def post(http, sidecar, body, **options):
    return http.post(sidecar.peer_url + sealing.PEER_PATH, content=body, **options)


def gauge(http, sidecar, name):
    lines = http.get(sidecar.url + "/metrics", headers={"Authorization": f"Bearer {sidecar.token}"}).text
    return float(
        next(line for line in lines.splitlines() if line.startswith(f"agent_node_{name} ")).split()[1]
    )


def still_serves(node, sidecar, reader):
    node.grant(reader.address, "/")
    node.remember("still here")
    reader.follow(node.address, url=sidecar.peer_url)
    return reader.sync().errors == [] and texts(reader.list_memories()) == ["still here"]


def test_a_stale_key_gets_409(node, new_node, start, http):
    with start(node) as before:
        request = seal(http, new_node("caller"), before)
        assert post(http, before, request.body).status_code == 200
    reply = post(http, start(node), request.body)
    assert (reply.status_code, reply.json()["error"]["code"]) == (409, "stale_key")


def test_strangers_share_one_rate_and_a_known_wallet_is_outside_it(new_node, start, http):
    node, friend = new_node("busy", settings="stranger_requests_per_second = 0.001"), new_node("friend")
    sidecar = start(node)
    assert still_serves(node, sidecar, friend)  # Its first request took the only turn.
    for name in ("one", "two"):
        reply = post(http, sidecar, seal(http, new_node(name), sidecar).body)
        assert (reply.status_code, reply.json()["error"]["code"]) == (429, "rate_limited")
    assert friend.sync().errors == []


def test_junk_is_refused_and_changes_nothing(node, new_node, start, http, connect):
    sidecar, caller = start(node), new_node("caller")
    good = seal(http, caller, sidecar).body
    for body in (
        b"",
        b"{}",
        good[:-1],
        good[:65] + os.urandom(limits.MIB),
        good[:-1] + bytes([good[-1] ^ 1]),
    ):
        assert post(http, sidecar, body).status_code == 422
    assert post(http, sidecar, gzip.compress(good), headers={"Content-Encoding": "gzip"}).status_code == 422
    assert http.post(sidecar.peer_url + "/v1/list", json={}).status_code == 404
    (liar := connect(sidecar)).sendall(head(limits.MESSAGE_BYTES + 1))
    assert b" 413 " in liar.recv(1024)
    assert node.status().records == 0
    assert still_serves(node, sidecar, caller)


def test_slow_and_idle_callers_are_cut(new_node, start, connect):
    sidecar = start(new_node("strict", settings='peer_timeout = "0.2s"'))
    silent, in_head, in_body, idle, dripping = callers = [connect(sidecar) for _ in range(5)]
    in_head.sendall(head(10)[:20])
    in_body.sendall(head(10) + b"abc")
    idle.sendall(b"GET /healthz HTTP/1.1\r\nHost: node\r\n\r\n")
    dripping.sendall(head(100_000))

    def all_cut():
        with suppress(ConnectionError):
            dripping.send(b"x")
        return all([is_cut(each) for each in callers])  # noqa: C419 - each is drained.

    eventually(all_cut)
    assert is_cut(silent)


def test_a_flood_of_connections_is_bounded_and_shuts_no_one_out(
    node, new_node, start, connect, http, monkeypatch
):
    monkeypatch.setattr(connection_limits, "CONNECTIONS", 20)
    sidecar, friend = start(node), new_node("friend")
    node.grant(friend.address, "/")
    body = seal(http, friend, sidecar).body
    (known := connect(sidecar)).sendall(head(len(body)) + body)
    assert b" 200 " in known.recv(1 << 16)
    flood = [connect(sidecar) for _ in range(100)]
    eventually(lambda: sum(map(is_cut, flood)) >= 81)
    assert not is_cut(known)
    assert gauge(http, sidecar, "peer_connections") <= 20
    assert still_serves(node, sidecar, friend)


def peak_bytes(pid):
    with open(f"/proc/{pid}/status") as status:  # noqa: PTH123
        fields = dict(line.split(":", 1) for line in status)
    return int(fields.get("VmHWM", fields["VmRSS"]).split()[0]) * limits.KIB


def test_unfinished_bodies_take_bounded_memory(node, new_node, serve, connect, http):
    sidecar, nearly = serve(node), bytes(limits.MESSAGE_BYTES - 1)
    measurable = os.path.exists("/proc/self/status")  # noqa: PTH110
    gauge(http, sidecar, "peer_held_bytes")
    before = measurable and peak_bytes(sidecar.process.pid)
    for _ in range(48):
        with suppress(ConnectionError):
            connect(sidecar).sendall(head(limits.MESSAGE_BYTES) + nearly)
    assert limits.MESSAGE_BYTES < gauge(http, sidecar, "peer_held_bytes") <= connection_limits.HELD_BYTES
    assert not measurable or peak_bytes(sidecar.process.pid) - before < 2.5 * connection_limits.HELD_BYTES
    assert still_serves(node, sidecar, new_node("friend"))


def test_only_so_many_callers_wait_for_news(node, new_node, start, http, monkeypatch):
    monkeypatch.setattr(peer_port, "WAITERS", 2)
    sidecar, friend = start(node), new_node("friend")
    node.grant(friend.address, "/")

    def ask(since):
        request = seal(http, friend, sidecar, since)
        reply = unpack(request.open_reply(post(http, sidecar, request.body).content), Reply, "reply")
        return unpack(memoryview(reply.message), Heads, "reply")

    first = ask(Since(receipts=True))
    since = Since(receipts=True, cursor=first.cursor, appetite=first.appetite, wait=limits.WAIT_SECONDS)
    with ThreadPoolExecutor(5) as threads:
        answers = as_completed([threads.submit(ask, since) for _ in range(5)])
        assert [next(answers).result().has_news for _ in range(3)] == [False] * 3
        node.remember("news")
        assert [each.result().has_news for each in answers] == [True] * 2
