"""Two nodes that can only dial out, and are never online together."""

import os
import shutil

import pytest
from msgspec.structs import replace

from agent_node import Node, NodeError, limits, times
from agent_node.errors import InvalidInput, Refused
from agent_node.log.packing import pack, unpack
from agent_node.peers.hubs import correspondents
from agent_node.peers.hubs.letters import Letter, open_letter, seal_letter
from agent_node.peers.hubs.mailboxes import COLLECT, POST, Box, Collect, Collected, Post
from agent_node.peers.messages import Reply
from support.hubs import HUB, route, visit
from support.nodes import cli_json, eventually, files_holding, texts
from support.wire import converse


def held(node):
    return sorted(texts(node.list_memories(limit=10_000)))


def status(node, other):
    return next(each for each in node.peers().peers if each.address == other.address)


def codes(done):
    return [each.code for each in done.errors.values()]


def waiting(node, hub):
    return converse(COLLECT.ask(Collect()), node, hub).letters


def post(sender, hub, recipient, sealed):
    to = recipient.agent.binding
    converse(POST.ask(Post(address=to.address, node_key=to.node_key, letter=sealed)), sender, hub)


def collecting(change):
    def tamper(operation, reply):
        if operation != "collect":
            return reply
        return pack((None, change(unpack(memoryview(unpack(reply, Reply).message), Collected))))

    return tamper


def take_turns(hub, *nodes, rounds=3):
    for _ in range(rounds):
        for node in nodes:
            visit(node, hub)


@pytest.fixture
def hub(new_node):
    return new_node("hub", settings="hub = true")


def team_up(hub, *nodes):
    for node in nodes:
        node.team("/t", [each.address for each in nodes])
        route(node, *(each for each in nodes if each is not node))
    take_turns(hub, *nodes)


def test_a_message_and_its_receipt_cross_a_hub_that_can_read_neither(alice, bob, new_node, serve):
    hub = new_node("hub")
    url = serve(hub, "--hub").peer_url
    at_alice, at_bob = alice.agent.home.path, bob.agent.home.path
    early = alice.send(bob.address, "zq-first", via=url)
    assert [each.code for each in early.errors] == ["no_mailbox"]
    assert cli_json(at_bob, "mailbox", url)["mailboxes"] == [{"url": url, "addresses": []}]
    assert cli_json(at_alice, "send", bob.address, "zq-second", "--via", url)["errors"] == []
    assert (
        files_holding(hub.agent.home.path, bob.agent.key.public)
        and files_holding(hub.agent.home.path, "zq-") == []
    )
    assert bob.sync().errors == [] and texts(bob.interactions()) == ["zq-second", "zq-first"]
    assert alice.sync().errors == [] and all(each.receipted for each in alice.interactions())
    assert alice.audit().ok and bob.audit().ok and hub.status().records == 0
    assert bob.mailbox(url, close=True).mailboxes == [] and bob.peers().peers == []


def test_a_team_of_three_needs_only_via_and_stays_live_in_a_sidecar(alice, bob, hub, new_node, serve):
    url, carol = serve(hub).peer_url, new_node("carol")
    team = alice, bob, carol
    for node in team:
        node.remember(f"from {node.agent.name}", scope="/t")
        node.remember("private", scope="/own")
        notice = node.team("/t", [each.address for each in team], via=url).notice
        assert (notice is None) == (node is carol)
    for _ in range(3):
        assert [node.sync().errors for node in team] == [[], [], []]
    for node in team:
        assert held(node) == ["from alice", "from bob", "from carol", "private"]
    seen = status(alice, carol)
    assert (seen.signed, seen.through, seen.via, seen.notice) == (True, url, url, None) and seen.last_contact
    assert alice.doctor().ok
    serve(alice)
    alice.forget(scope="/t", author=alice.address)
    eventually(lambda: bob.sync().errors == [] and "from alice" not in held(bob))
    bob.remember("live", scope="/t")
    assert bob.sync().errors == []
    eventually(lambda: "live" in held(alice))


def test_an_invitation_works_once_through_a_hub(alice, bob, hub, serve, tmp_path):
    url = serve(hub).peer_url
    alice.remember("zq-shared", scope="/s")
    alice.remember("private")
    code = alice.invite("/s", via=url).code
    assert "next sync" in bob.join(code).notice
    Node.at(tmp_path / "empty").join(code)
    assert alice.sync().errors == [] and [each.address for each in alice.peers().grants] == [bob.address]
    assert bob.sync().errors == [] and held(bob) == ["zq-shared"]
    with Node.open(home=tmp_path / "empty") as late:
        assert [each.code for each in late.sync().errors] == ["invite_used"] and held(late) == []
    alice.unfollow(bob.address)
    alice.ungrant(bob.address, "/s")
    alice.sync()
    bob.sync()
    assert held(bob) == []
    with pytest.raises(InvalidInput, match="follow YOUR_ADDRESS --via"):
        alice.invite(device=True, via=url)


def test_a_node_is_a_hub_only_for_those_it_agrees_to(alice, bob, new_node, serve, tmp_path):
    with pytest.raises(Refused, match="serve --hub"):
        visit(alice, bob)
    closed = new_node("closed", settings=f'hub = true\nhub_wallets = ["{alice.address}"]')
    assert visit(alice, closed).errors == {}
    with pytest.raises(Refused, match="hub_wallets"):
        visit(bob, closed)
    with pytest.raises(InvalidInput, match="setting is wrong"):
        new_node("typo", settings='hub_wallets = ["0x12"]')
    assert alice.mailbox().mailboxes == []


def test_news_takes_one_visit_each_and_then_nothing_is_written(alice, bob, hub):
    team_up(hub, alice, bob)
    alice.remember("draft", scope="/t", key="plan")
    visit(alice, hub)
    assert visit(bob, hub).received == 1
    take_turns(hub, alice, bob, rounds=1)
    calls = []
    for node in (alice, bob):
        visit(node, hub, lambda operation, reply: calls.append(operation) or reply)
    assert calls == ["collect", "collect"]


def test_cosignatures_and_an_erasures_receipt_cross_a_hub(alice, bob, hub):
    team_up(hub, alice, bob)
    memory = alice.remember("zq-user", scope="/t/ann")
    take_turns(hub, alice, bob, rounds=2)
    assert [each.address for each in alice.provenance(memory.id).witnesses] == [bob.address]
    alice.forget(scope="/t/ann")
    take_turns(hub, alice, bob, rounds=2)
    (erasure,) = alice.erasures().erasures
    assert {each.address: each.state for each in erasure.wallets}[bob.address] == "dropped"


def test_a_view_through_a_hub_is_as_old_as_the_letter(alice, bob, hub, skip_time):
    team_up(hub, alice, bob)
    skip_time(days=1)
    visit(alice, hub)
    skip_time(days=2)
    visit(bob, hub)
    assert round(status(bob, alice).lag / 86_400) == 2


def test_what_came_before_a_follow_is_asked_for_again_and_what_is_held_is_not(alice, bob, hub):
    for scope in ("/a", "/b"):
        alice.remember(scope + "x" * 50_000, scope=scope)
    alice.grant(bob.address, "/")
    route(alice, bob)
    route(bob)
    take_turns(hub, bob, alice)
    assert held(bob) == []
    for scopes in (["/a"], ["/a", "/b"]):
        bob.follow(alice.address, scope=scopes)
        take_turns(hub, bob, alice, rounds=1)
        assert 50_000 < sum(map(len, waiting(bob, hub))) < 60_000
        assert visit(bob, hub).received == 1


def test_two_nodes_of_one_wallet_sync_and_a_revoked_one_gets_no_letter(alice, bob, hub, tmp_path):
    (wallet,) = (alice.agent.home.path / "wallets").iterdir()
    Node.at(tmp_path / "second").register(key_file=wallet)
    with Node.open(home=tmp_path / "second") as second:
        alice.remember("first")
        bob.send(alice.address, "to both")
        for node in (alice, second, bob):
            route(node, alice)
        take_turns(hub, alice, second, bob)
        assert "first" in held(second) and texts(second.interactions()) == texts(alice.interactions()) == [
            "to both"
        ]
        alice.revoke(second.status().node_key, key_file=wallet)
        take_turns(hub, alice, bob, rounds=1)
        before = waiting(second, hub)
        alice.remember("after")
        bob.remember("after", scope="/.public")
        take_turns(hub, alice, bob)
        assert waiting(second, hub) == before


@pytest.mark.parametrize("loss", ["expired", "hub restored", "reader restored"])
def test_a_lost_letter_is_noticed_and_sent_again(alice, bob, hub, new_node, skip_time, tmp_path, loss):
    team_up(hub, alice, bob)
    shutil.copytree(bob.agent.home.path, tmp_path / "backup")
    alice.remember("lost", scope="/t")
    visit(alice, hub)
    before = status(bob, alice).as_of
    skip_time(days=31 if loss == "expired" else 1)
    if loss == "hub restored":
        hub = new_node("empty", settings="hub = true")
    elif loss == "reader restored":
        visit(bob, hub)
    with Node.open(home=tmp_path / "backup" if loss == "reader restored" else bob.agent.home.path) as reader:
        for node in (reader, alice, reader):
            visit(node, hub)
        assert held(reader) == [] and status(reader, alice).as_of == before
        take_turns(hub, alice, reader, rounds=1)
        assert held(reader) == ["lost"] and status(reader, alice).lag < 60


def test_more_than_a_mailbox_holds_arrives_over_several_visits(alice, bob, new_node):
    hub = new_node("hub", settings="hub = true\nmailbox_bytes = 100_000")
    team_up(hub, alice, bob)
    for number in range(12):
        alice.remember(value=[number, " " * 900_000], scope="/t")
    before = status(bob, alice).as_of
    assert codes(visit(alice, hub)) == ["mailbox_full"] == codes(visit(alice, hub))
    assert "mailbox_bytes" in status(alice, bob).error
    first = visit(bob, hub).received
    assert 0 < first < 12 and status(bob, alice).as_of == before
    visit(alice, hub)
    assert first + visit(bob, hub).received == 12
    assert status(alice, bob).error is None and status(bob, alice).as_of > before


def test_strangers_cannot_crowd_out_an_expected_sender_and_the_hub_is_bounded(
    alice, bob, new_node, skip_time
):
    hub = new_node("hub", settings="hub = true\nmailbox_bytes = 160_000\nhub_bytes = 100_000")
    team_up(hub, alice, bob)
    spammer = new_node("spammer")
    post(spammer, hub, bob, os.urandom(20_000))
    with pytest.raises(Refused, match="mailbox_bytes"):
        post(spammer, hub, bob, os.urandom(10))
    post(alice, hub, bob, os.urandom(60_000))
    with pytest.raises(Refused, match="hub_bytes"):
        post(alice, hub, bob, os.urandom(60_000))
    skip_time(days=31)
    assert waiting(bob, hub) == []
    with pytest.raises(Refused, match="no mailbox"):
        post(bob, hub, alice, b"x")
    post(spammer, hub, bob, os.urandom(90_000))


def test_a_sender_is_told_that_the_recipient_had_no_room(alice, hub, new_node):
    bob = new_node("bob", settings="stranger_pool_bytes = 100")
    alice.send(bob.address, "hello")
    route(alice, bob)
    route(bob)
    take_turns(hub, bob, alice)
    assert "stranger_pool_bytes" in status(alice, bob).error and len(bob.interactions()) == 0
    bob.follow(alice.address)
    take_turns(hub, bob, alice)
    assert alice.interactions()[0].receipted and status(alice, bob).error is None


def test_a_changed_forged_replayed_or_future_letter_is_refused_by_name(alice, bob, hub, new_node):
    team_up(hub, alice, bob)
    alice.remember("real", scope="/t")
    visit(alice, hub)
    (real,) = waiting(bob, hub)
    visit(bob, hub)
    me, to, other = alice.agent, bob.agent.binding, new_node("other").agent
    _, letter = open_letter(bob.agent.key, to, real)
    later = replace(letter, time=times.now())
    bad = {
        "bad_seal": real[:-1] + bytes([real[-1] ^ 1]),
        "replayed_letter": real,
        "forged_letter": seal_letter(other.key, me.binding, to, later),
        "bad_binding": seal_letter(other.key, replace(me.binding, node_key=other.key.public), to, later),
        "future_letter": seal_letter(me.key, me.binding, to, replace(letter, time=times.now() + times.DAY)),
    }

    def state():
        return bob.status().records, bob.agent.read(lambda txn: correspondents.at(txn, HUB))

    before = state()
    for code, sealed in bad.items():
        post(hub, hub, bob, sealed)
        assert codes(visit(bob, hub)) == [code] and state() == before and waiting(bob, hub) == []


def test_a_hub_cannot_slip_in_a_key_of_its_own(alice, bob, hub):
    route(alice, bob)
    forged = Box(replace(bob.agent.binding, node_key=hub.agent.key.public), False)
    calls = []

    def tamper(operation, reply):
        calls.append(operation)
        return collecting(lambda collected: replace(collected, boxes=[forged]))(operation, reply)

    assert codes(visit(alice, hub, tamper)) == ["bad_binding"] and calls == ["collect"]


def test_a_hub_that_never_runs_out_of_letters_is_given_up_on(hub, new_node, monkeypatch):
    monkeypatch.setattr(limits, "STRANGERS_PER_HUB", 2)
    bob = new_node("bob", settings='peer_timeout = "0.5s"')
    senders = [new_node(f"stranger{number}").agent for number in range(3)]
    to = bob.agent.binding

    def endless(collected):
        letters = [seal_letter(each.key, each.binding, to, Letter(time=times.now())) for each in senders]
        return replace(collected, letters=letters)

    with pytest.raises(NodeError, match="nothing new"):
        visit(bob, hub, collecting(endless))
    assert len(bob.agent.read(lambda txn: correspondents.at(txn, HUB))) == 2
