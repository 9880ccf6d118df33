"""Each limit, from just below and from far past, against a sidecar whose memory and processor time are capped."""

import json

import httpx
import pytest
from msgspec.structs import replace

from agent_node.errors import Refused
from agent_node.limits import KIB, MIB
from agent_node.log.records import Kind
from agent_node.memory.entries import Content
from agent_node.peers import sealing
from agent_node.peers.messages import HEADS, PUSH, Pages, Since
from support.authors import Author
from support.nodes import Sidecar, make_node, texts

CAPS = {"seconds": 60, "memory": 1024 * MIB}


@pytest.fixture(scope="module")
def http():
    with httpx.Client(trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture(scope="module")
def sidecar(tmp_path_factory):
    home = tmp_path_factory.mktemp("limits")
    make_node(home).close()
    running = Sidecar(home).cap(**CAPS)
    try:
        yield running
        assert running.client.audit().ok
    finally:
        assert running.stop() == 0


@pytest.fixture
def capped(new_node, serve):
    """`capped(settings)` is a new agent's sidecar."""
    return lambda settings: serve(new_node("capped", settings=settings)).cap(**CAPS)


def endless(start, filler):
    """More than the sidecar could hold."""
    yield start
    for _ in range(CAPS["memory"] // MIB + 1):
        yield filler * MIB


def row(**fields):
    return json.dumps({"text": "x", **fields}, ensure_ascii=False).encode()


def nested(field, levels):
    return b'{"text": "x", "%s": %s1%s}' % (field, b'{"a":' * levels, b"}" * levels)


def padded(size):
    return b'{"text": "padded"' + b" " * (size - 18) + b"}"


# What a refusal names, the request of a given size, a size that fits, one that just doesn't, and one far past.
LIMITS = {
    "record": ("1 MiB", lambda size: row(text="x" * size), MIB - 200, MIB, 15 * MIB),
    "value": ("32 levels", lambda size: nested(b"value", size), 32, 33, 2 * MIB),
    "metadata": ("32 levels", lambda size: nested(b"metadata", size), 32, 33, 2 * MIB),
    "scope levels": ("32 levels", lambda size: row(scope="/a" * size), 32, 33, 500),
    "scope bytes": ("1,024 bytes", lambda size: row(scope="/" + "s" * (size - 1)), KIB, KIB + 1, 15 * MIB),
    "key": ("1,024 bytes", lambda size: row(key="é" * (size // 2)), KIB, KIB + 2, 15 * MIB),
    "request": ("16 MiB", padded, 16 * MIB, 16 * MIB + 1, 40 * MIB),
}


def call(http, sidecar, verb, body):
    return http.post(
        f"{sidecar.url}/v1/{verb}", content=body, headers={"Authorization": f"Bearer {sidecar.token}"}
    )


def refusal(reply, status=413):
    assert reply.status_code == status, reply.text[:500]
    return reply.json()["error"]["message"]


@pytest.mark.parametrize("verb", ["remember", "import"])
@pytest.mark.parametrize("limit", LIMITS)
def test_what_fits_is_kept_and_more_is_refused_by_name(http, sidecar, verb, limit):
    named, request, fits, *past = LIMITS[limit]
    assert call(http, sidecar, verb, request(fits)).status_code == 200
    before = sidecar.client.status().records
    for size in past:
        message = refusal(call(http, sidecar, verb, request(size)))
        assert named in message and len(message) < 300
    assert sidecar.client.status().records == before


@pytest.mark.parametrize(
    "verb, named, body",
    [
        ("remember", "16 MiB", lambda: endless(b'{"text": "', b"x")),
        ("learn", "16 MiB", lambda: endless(b'[{"role": "user", "content": "', b"x")),
        ("remember", "32 levels", lambda: b'{"value": ' + b"[" * 15 * MIB),
        ("learn", "32 levels", lambda: b"[" * 15 * MIB),
        ("list", "1,024 bytes", lambda: json.dumps({"scope": "/a" * 7 * MIB})),
        *(
            (verb, "1,024 bytes", lambda: json.dumps({"key": "k" * MIB}))
            for verb in ("get", "history", "forget")
        ),
    ],
)
def test_other_requests_far_past_a_limit_are_refused_by_name(http, sidecar, verb, named, body):
    assert named in refusal(call(http, sidecar, verb, body()))


def seal(http, sidecar, caller, payload):
    server = sealing.read_card(http.get(sidecar.peer_url + sealing.CARD_PATH).content)
    return sealing.SealedRequest(caller.key, caller.binding, server, payload)


def post(http, sidecar, body):
    return http.post(sidecar.peer_url + sealing.PEER_PATH, content=body)


def push(http, sidecar, author):
    """Returns how many of the author's records the sidecar took."""
    exchange = PUSH.ask(Pages(bindings=[author.binding], pages=[author.page()]))
    request = seal(http, sidecar, author, next(exchange))
    with pytest.raises(StopIteration) as end:
        exchange.send(request.open_reply(post(http, sidecar, request.body).content))
    return end.value.value.received


def followed_author(sidecar, records):
    author = Author()
    sidecar.client.follow(author.address)
    for number in range(records):
        author.write(Kind.MEMORY, Content("/.public", str(number) + " " * (MIB - 200)))
    return author


def test_a_page_holds_4_mib_and_a_peers_message_16(http, sidecar):
    assert push(http, sidecar, followed_author(sidecar, 4)) == 4
    # Sixteen records fill a message, which is read to its end before its page is refused.
    for records in (5, 16):
        with pytest.raises(Refused, match=r"page .* 4 MiB"):
            push(http, sidecar, followed_author(sidecar, records))
    for body in (bytes(16 * MIB + 1), endless(b"\1", b"x")):
        assert "16 MiB" in refusal(post(http, sidecar, body))


def test_strangers_share_one_rate_which_comes_before_a_wallets_signature(http, capped):
    sidecar = capped(
        "stranger_requests_per_second = 0.001"
    )  # One request, then none for a quarter of an hour.

    def ask(caller):
        return post(http, sidecar, seal(http, sidecar, caller, HEADS.payload(Since(receipts=True))).body)

    assert ask(Author()).status_code == 200
    unsigned = Author()
    unsigned.binding = replace(unsigned.binding, signature=bytes(64))
    for caller in (unsigned, *(Author() for _ in range(200))):
        assert "Strangers share 0.001 requests a second" in refusal(ask(caller), 429)


def follow_and_sync(sidecar, author):
    author.grant(sidecar.client.status().address, "/")
    with author.serve(port=0, peer_port=0) as serving:
        sidecar.client.follow(author.address, url=serving.peer_url)
        return sidecar.client.sync().errors


@pytest.mark.parametrize(
    "size, count, fits", [(95 * KIB, 1, True), (101 * KIB, 1, False), (MIB - 200, 5, False)]
)
def test_a_followed_wallet_stores_no_more_than_its_quota(capped, new_node, size, count, fits):
    sidecar, author = capped("quota_bytes = 102_400"), new_node("author")
    for number in range(count):
        author.remember(value=[number, " " * size])
    errors = follow_and_sync(sidecar, author)
    assert len(sidecar.client.list_memories()) == fits
    assert ["quota of 102,400 bytes" in each.message for each in errors] == ([] if fits else [True]), errors


@pytest.mark.parametrize("logs, fits", [(75, True), (1_000, False)])
def test_a_log_counts_1_kib_against_the_quota(capped, new_node, tmp_path, logs, fits):
    sidecar, author = capped("quota_bytes = 102_400"), new_node("author")
    (tmp_path / "rows").write_bytes(b"\n".join(row(scope=f"/{number}") for number in range(logs)))
    author.import_memories(tmp_path / "rows")
    errors = follow_and_sync(sidecar, author)
    assert 75 <= len(sidecar.client.list_memories(limit=logs)) < 100
    assert ["quota of 102,400 bytes" in each.message for each in errors] == ([] if fits else [True]), errors


def test_strangers_share_one_pool(capped, new_node):
    sidecar = capped("stranger_pool_bytes = 102_400")
    address, fitting = sidecar.client.status().address, "x" * 94 * KIB
    assert new_node("first").send(address, fitting, url=sidecar.peer_url).receipted
    for name, text in (("second", "x" * 3 * KIB), ("third", "x" * (MIB - 200))):
        sent = new_node(name).send(address, text, url=sidecar.peer_url)
        assert not sent.receipted and "strangers' pool of 102,400 bytes" in sent.errors[0].message
    assert texts(sidecar.client.interactions()) == [fitting] and sidecar.client.audit().ok
