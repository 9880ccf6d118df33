"""What `peers`, `sync`, `resolve` and `doctor` say of each peer is what this node has seen to be so."""

import pytest
from msgspec.structs import replace

from agent_node import Node, NodeError, times
from agent_node.access import controls
from agent_node.access.bodies import Grant
from agent_node.errors import NotFound, Unverified
from agent_node.log import records, scopes
from agent_node.log.packing import pack, unpack
from agent_node.log.records import Kind
from agent_node.peers.heartbeats import sign_heartbeat
from agent_node.peers.messages import OFFER, Freshness, Heads, Relayed, Reply
from support.nodes import texts
from support.wire import converse, dial, share


def status(node, other):
    return next(each for each in node.peers().peers if each.address == getattr(other, "address", other))


def held(node):
    return sorted(texts(node.list_memories()))


def warnings(node):
    return [each.message for each in node.doctor().checks if each.check == "peers" and each.status != "ok"]


def stating(change):
    def tamper(operation, reply):
        if operation != "heads":
            return reply
        heads = unpack(memoryview(unpack(reply, Reply).message), Heads)
        return pack((None, replace(heads, freshness=change(heads.freshness))))

    return tamper


@pytest.fixture
def relay(alice, bob, new_node):
    relay = new_node("relay")
    alice.remember("zq-a", scope="/a")
    alice.grant(relay.address, "/a", relay=True)
    alice.grant(bob.address, "/a")
    for node in (relay, bob):
        node.follow(alice.address)
    dial(alice, relay)
    return relay


def test_a_peer_that_only_dials_in_has_a_last_contact_and_a_signed_time(alice, bob, serve, skip_time):
    bob.grant(alice.address, "/")
    alice.follow(bob.address)
    assert status(alice, bob).last_contact is None
    bob.follow(alice.address, url=serve(alice).peer_url)
    bob.sync()
    seen = status(alice, bob)
    assert seen.last_contact and seen.signed and seen.lag < 60 and seen.notice is None
    skip_time(days=3)
    assert status(alice, bob).lag > 3 * 86_400 - 60
    assert any("not been heard from for 3 day" in each for each in warnings(alice))
    assert "3 day" in alice.sync().heard[0].notice and "3 day" in alice.resolve(bob.address).text


def test_an_idle_caller_renews_its_heartbeat_in_its_one_request(alice, bob, skip_time):
    share(alice, bob)
    dial(alice, bob)
    skip_time(days=2)
    calls = []
    dial(alice, bob, lambda operation, reply: calls.append(operation) or reply)
    assert calls == ["heads"] and status(bob, alice).lag < 60


def test_a_round_that_is_cut_short_makes_no_view_fresher(alice, bob, skip_time):
    share(alice, bob)
    dial(alice, bob)
    skip_time(days=2)
    alice.remember("on its way")

    def cut(operation, reply):
        if operation == "offer":
            raise ConnectionError
        return reply

    with pytest.raises(ConnectionError):
        dial(alice, bob, cut)
    seen = status(bob, alice)
    assert seen.lag > 86_400 and times.now() - times.parse_time(seen.last_contact) < 60 * times.SECOND


def test_a_view_through_a_relay_is_as_old_as_the_authors_signature(alice, bob, relay, skip_time):
    skip_time(days=2)
    dial(bob, relay, expected=alice.address)
    seen = status(bob, alice)
    assert (seen.signed, seen.through, round(seen.lag / 86_400)) == (True, relay.address, 2)
    dial(alice, relay)
    dial(relay, bob)
    assert status(bob, alice).lag < 60


def test_a_reader_is_told_when_its_relay_has_lost_its_grant(alice, bob, relay, serve):
    bob.follow(alice.address, url=serve(relay).peer_url)
    assert bob.sync().errors == [] and held(bob) == ["zq-a"]
    before = status(bob, alice).as_of
    alice.ungrant(relay.address, "/a")
    alice.forget(scope="/a")
    dial(alice, relay)
    (error,) = bob.sync().errors
    assert (error.code, error.address) == ("not_relayed", alice.address)
    seen = status(bob, alice)
    assert "no longer hears from" in seen.error and seen.as_of == before
    assert not bob.resolve(alice.address).reached


def test_a_reader_is_told_so_too_if_it_has_no_url_for_the_author(alice, bob, relay):
    bob.follow(relay.address)
    dial(relay, bob)
    assert held(bob) == ["zq-a"] and status(bob, alice).notice is None
    alice.ungrant(relay.address, "/a")
    dial(alice, relay)
    dial(bob, relay)
    assert "no longer hear from it" in status(bob, alice).notice
    dial(bob, alice)
    dial(bob, relay)
    assert status(bob, alice).notice is None


def test_a_relay_of_only_some_scopes_makes_no_view_fresher(alice, bob, relay):
    dial(bob, relay)
    before = status(bob, alice).as_of
    alice.grant(bob.address, "/b")
    dial(relay, alice)
    dial(bob, relay)
    assert status(bob, alice).as_of == before and "only part" in status(bob, alice).notice


def test_a_forged_heartbeat_is_refused_and_a_replayed_or_borrowed_one_changes_nothing(
    alice, bob, relay, new_node
):
    def heartbeat(to, time, relay):
        return sign_heartbeat(alice.agent.key, alice.agent.binding, to, time, relay=relay)

    def passing_on(shown):
        return stating(lambda stated: Freshness(relayed=[Relayed(alice.address, shown, True)]))

    dial(bob, relay)
    before, now = status(bob, alice).as_of, times.now()
    with pytest.raises(Unverified, match="heartbeat is forged"):
        dial(bob, relay, passing_on(replace(heartbeat(relay.address, 1, True), time=now)))
    for shown in (
        heartbeat(relay.address, 1, True),
        heartbeat(relay.address, now, False),
        heartbeat("other", now, True),
    ):
        dial(bob, relay, passing_on(shown))
    dial(bob, relay, passing_on(heartbeat(relay.address, now + times.DAY, True)))
    assert status(bob, alice).as_of == before and "in the future" in status(bob, alice).notice


def test_a_stranger_leaves_no_trace_by_calling(alice, bob):
    stated = Freshness(
        heartbeat=sign_heartbeat(bob.agent.key, bob.agent.binding, alice.address, times.now(), relay=False)
    )
    converse(OFFER.ask(Heads(freshness=stated)), bob, alice)
    alice.follow(bob.address)
    assert (status(alice, bob).last_contact, status(alice, bob).as_of) == (None, None)


@pytest.mark.parametrize("order", [("unfollow", "ungrant"), ("ungrant", "unfollow")])
def test_an_unfollowed_peer_is_told_of_an_ungrant_before_its_url_is_dropped(alice, bob, serve, order):
    alice.remember("zq-shared", scope="/s")
    alice.grant(bob.address, "/s")
    bob.follow(alice.address)
    alice.follow(bob.address, url=serve(bob).peer_url)
    alice.sync()
    steps = {
        "unfollow": lambda: alice.unfollow(bob.address),
        "ungrant": lambda: alice.ungrant(bob.address, "/s"),
    }
    steps[order[0]]()
    if order[0] == "unfollow":
        alice.sync()
        assert "still dialled" in status(alice, bob).notice
    steps[order[1]]()
    assert held(bob) == ["zq-shared"] and alice.sync().errors == []
    assert held(bob) == [] and alice.peers().peers == []


def test_unfollowing_again_gives_up_on_a_peer_that_is_gone(alice, bob):
    alice.grant(bob.address, "/")
    alice.follow(bob.address, url="http://bob.invalid")
    assert "again" in alice.unfollow(bob.address).notice
    assert alice.unfollow(bob.address).notice is None and alice.sync().errors == []


def test_a_team_says_which_member_it_cannot_reach(alice, bob, new_node, serve):
    carol, url = new_node("carol"), serve(alice).peer_url
    everyone = [alice.address, bob.address, carol.address]
    alice.team("/t", everyone)
    for node, other in ((bob, carol), (carol, bob)):
        node.follow(alice.address, url=url)
        notice = node.team("/t", everyone).notice
        assert other.address in notice and alice.address not in notice
        notices = {each.address: each.notice for each in node.sync().heard}
        assert notices[alice.address] is None and "--via" in notices[other.address]
        assert "no way to reach it" in status(node, other).notice


@pytest.mark.parametrize("pushed", [False, True])
def test_a_record_of_a_newer_version_holds_up_only_its_log(alice, bob, monkeypatch, pushed):
    pair = (alice, bob) if pushed else (bob, alice)
    alice.remember("early", scope="/new")
    mistake = alice.remember("mistake", scope="/other")
    share(alice, bob)
    before = status(bob, alice).as_of
    with monkeypatch.context() as newer:
        newer.setattr(records, "VERSION", 2)
        alice.remember("from the future", scope="/new")
    alice.forget(mistake.id)
    dial(*pair)
    alice.remember("later", scope="/new")
    dial(*pair)
    (error,) = bob.sync().errors
    assert held(bob) == ["early"] and status(bob, alice).as_of == before
    assert error.code == "newer_format" and "/new" in error.message and "Upgrade" in error.message
    monkeypatch.setattr(records, "VERSION", 2)
    bob.sync()
    assert bob.sync().errors == []


def test_a_peer_that_moved_is_healthy_once_its_new_code_is_joined(alice, bob, serve):
    first = serve(alice)
    bob.join(alice.invite("/a").code)
    first.stop()
    assert bob.sync().errors
    second = serve(alice)
    bob.join(alice.invite("/a").code)
    seen = status(bob, alice)
    assert (bob.sync().errors, seen.error, seen.urls) == ([], None, [second.peer_url])


def test_a_sync_reaches_a_peer_that_came_back_with_another_key(alice, bob, serve, tmp_path):
    first = serve(alice)
    bob.follow(alice.address, url=first.peer_url)
    assert bob.sync().errors == [] == bob.sync().errors
    first.stop()
    (wallet,) = (alice.agent.home.path / "wallets").iterdir()
    Node.at(tmp_path / "new disk").register(key_file=wallet)
    serve(tmp_path / "new disk", "--peer-port", first.peer_url.rpartition(":")[2])
    assert bob.sync().errors == []


def test_an_unused_invitation_is_listed_and_can_be_revoked_through_the_api(alice, bob, serve):
    alice.remember("named", scope="/a")
    api = serve(alice).client
    used, spare, pasted = (alice.invite("/a") for _ in range(3))
    bob.join(used.code)
    assert [(each.id, each.scope) for each in api.invitations().invitations] == [
        (spare.id, "/a"),
        (pasted.id, "/a"),
    ]
    assert "2 unused invitation" in alice.ungrant(bob.address, "/a").notice
    api.invitations(revoke=spare.id.upper())
    assert api.invitations(revoke=pasted.code).invitations == []
    with pytest.raises(NodeError, match="revoked"):
        bob.join(spare.code)
    for wrong in (used.id, "", "zz"):
        with pytest.raises(NotFound, match="No unused invitation"):
            api.invitations(revoke=wrong)


def test_an_idle_sync_reads_no_grants_however_many_there_are(alice, bob, relay, monkeypatch, skip_time):
    def grant_many(txn):
        for number in range(40):
            for reader in (bob, relay):
                scope = scopes.scope_digests(f"/a/{number}")
                grant = Grant(reader.address, scope, relay=reader is relay)
                alice.agent.writer.append(txn, scopes.ACCESS, Kind.GRANT, grant)

    def sync_all():
        skip_time(seconds=120)
        for pair in ((alice, relay), (relay, alice), (bob, relay), (bob, alice), (alice, bob)):
            dial(*pair)
        bob.sync()

    alice.agent.write(grant_many)
    for _ in range(3):
        sync_all()
    seen, read = [], controls.read

    def counting(txn, prefix, kind):
        return (seen.append(kind) or each for each in read(txn, prefix, kind))

    monkeypatch.setattr(controls, "read", counting)
    sync_all()
    assert seen and Grant not in seen
    alice.ungrant(relay.address, "/")
    dial(alice, relay)
    with pytest.raises(NodeError, match="no longer hears"):
        dial(bob, relay, expected=alice.address)
