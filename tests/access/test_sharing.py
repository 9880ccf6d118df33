import json
import shutil

import pytest

from agent_node import Node, NodeError, limits, times
from agent_node.errors import InvalidInput, NotFound, Refused, Unverified
from agent_node.log.packing import unpack
from agent_node.maintenance.chores import on_arrival
from agent_node.peers.announcing import announce
from agent_node.peers.links import Peer
from agent_node.peers.messages import PAGES, Heads, Pages, Reply, Want, Wants
from agent_node.peers.rounds import Link
from support.nodes import eventually, files_holding, texts
from support.wire import converse, dial, share


def held(node, **filters):
    return sorted(texts(node.list_memories(limit=10_000, **filters)))


def test_a_grant_covers_a_scope_and_all_below_it_and_nothing_else(alice, bob):
    for scope in ("/", "/ops", "/ops/db", "/opsec"):
        alice.remember(scope, scope=scope)
    assert share(alice, bob, "/ops") == 2
    assert held(bob) == ["/ops", "/ops/db"] == held(bob, author=alice.address)
    assert dial(bob, alice) == 0
    alice.grant(bob.address, "/")
    assert dial(bob, alice) == 2


def test_a_wallet_without_a_grant_learns_nothing_of_a_scope(alice, bob, new_node):
    carol = new_node("carol")
    nothing = announce(alice.agent, carol.address, b"")
    alice.remember("secret", scope="/deals")
    share(alice, bob, "/deals")
    heads = announce(alice.agent, carol.address, b"")
    assert not heads.has_news and len(heads.cursor) == len(nothing.cursor)
    assert not announce(alice.agent, carol.address, nothing.cursor).restarted
    (head,) = announce(alice.agent, bob.address, b"").heads
    for log_id in (head.log.id, bytes(32)):
        wants = Wants(
            wants=[Want(log_id, head.checkpoint.tree_head, [])],
            bodies=[bytes.fromhex(bob.list_memories()[0].id)],
        )
        assert converse(PAGES.ask(wants), carol, alice) == Pages()


def test_a_reader_is_shown_only_the_grants_that_name_it(alice, bob, new_node):
    alice.grant(new_node("carol").address, "/other")
    alice.grant(bob.address, "/mine")
    heads = announce(alice.agent, bob.address, b"")
    assert len(heads.proofs) == 1 and heads.heads == []


def test_nothing_is_kept_without_a_follow_or_outside_its_scope(alice, bob):
    for scope in ("/a", "/b"):
        alice.remember(scope, scope=scope)
    alice.grant(bob.address, "/")
    dial(alice, bob)
    assert bob.status().records == 0
    bob.follow(alice.address, scope="/a")
    dial(alice, bob)
    assert held(bob) == ["/a"]
    bob.follow(alice.address, scope="/b")
    assert held(bob) == []
    dial(bob, alice)
    assert held(bob) == ["/b"]


@pytest.mark.parametrize("ending", ["ungrant", "unfollow", "until"])
def test_a_copy_is_dropped_when_access_ends_and_comes_back_with_it(alice, bob, ending, monkeypatch):
    alice.remember("zq-shared", scope="/s")
    alice.grant(bob.address, "/s", until="1h")
    bob.follow(alice.address)
    dial(bob, alice)
    assert held(bob) == ["zq-shared"]
    if ending == "ungrant":
        alice.ungrant(bob.address, "/s")
        dial(bob, alice)
    elif ending == "unfollow":
        bob.unfollow(alice.address)
    else:
        later = times.now() + 2 * 3600 * times.SECOND
        monkeypatch.setattr(times, "now", lambda: later)
    assert held(bob) == [] and dial(bob, alice) == 0
    bob.compact()
    assert files_holding(bob.agent.home.path, "zq-shared") == [] and bob.audit().ok
    share(alice, bob, "/s")
    assert held(bob) == ["zq-shared"]


def test_an_ungrant_that_a_wider_grant_would_make_pointless_says_so(alice, bob):
    alice.grant(bob.address, "/")
    with pytest.raises(NotFound, match="wider scope"):
        alice.ungrant(bob.address, "/sales")
    with pytest.raises(InvalidInput, match="dot scope"):
        alice.grant(bob.address, "/.node")


def test_an_address_is_one_identity_in_any_case_but_a_wrong_checksum(alice, new_node):
    bob = new_node("bob", chain="eth")
    alice.remember("shared")
    alice.grant(bob.address.lower(), "/")
    bob.follow(alice.address)
    assert dial(bob, alice) == 1
    with pytest.raises(InvalidInput, match="checksum"):
        alice.grant("0x5AAeb6053F3E94C9b9A09f33669435E7Ef1BeAed", "/")


def test_forgetting_reaches_a_follower_that_was_offline(alice, bob):
    alice.remember("zq-7741-secret", scope="/zq-name")
    share(alice, bob)
    alice.forget(scope="/zq-name")
    alice.compact()
    dial(bob, alice)
    assert held(bob, status="all") == [] and bob.status().erasure_pending
    bob.compact()
    assert files_holding(bob.agent.home.path, "zq-") == []
    assert (bob.audit().ok, bob.audit().forgotten) == (True, 1)


def test_a_new_follower_of_a_cleared_scope_ends_with_the_new_record(alice, bob, tmp_path):
    rows = tmp_path / "rows.jsonl"
    rows.write_text("".join(json.dumps({"text": f"old {number}"}) + "\n" for number in range(2_500)))
    alice.import_memories(rows)
    alice.forget(scope="/")
    alice.remember("new")
    share(alice, bob)
    assert held(bob) == ["new"] and bob.audit().ok


def test_forgetting_a_peers_record_drops_only_my_copy_for_good(alice, bob, tmp_path):
    memory = alice.remember("unwanted")
    share(alice, bob)
    assert bob.forget(memory.id).forgotten == 1
    bob.unfollow(alice.address)
    share(alice, bob)
    assert (held(alice), held(bob)) == (["unwanted"], [])
    bob.export(tmp_path / "bundle", scope="/")
    audit = bob.audit(tmp_path / "bundle")
    assert (audit.ok, audit.forgotten) == (True, 1)


def test_a_peers_version_is_attributed_and_never_replaces_mine(alice, bob):
    mine = bob.remember("March", key="renewal")
    share(bob, alice)
    assert alice.get("renewal").author == bob.address
    theirs = alice.remember("April", key="renewal")
    share(alice, bob)
    assert (bob.get("renewal").id, bob.get("renewal").conflicts) == (mine.id, [theirs.id])
    assert bob.show(theirs.id).conflicts == [mine.id]


@pytest.mark.parametrize("end", [lambda me, mate: me.ungrant(mate, "/t"), lambda me, mate: me.unfollow(mate)])
def test_a_team_honours_supersedes_until_it_ends(alice, bob, end):
    alice.team("/t", bob.address)
    bob.team("/t", [alice.address, bob.address])
    alice.remember("draft", scope="/t", key="plan")
    dial(bob, alice)
    bob.remember("final", scope="/t", key="plan")
    dial(bob, alice)
    assert [node.get("plan", scope="/t").text for node in (alice, bob)] == ["final", "final"]
    end(alice, bob.address)
    assert held(alice) == ["draft"]


def test_concurrent_versions_in_a_team_have_one_winner_everywhere(alice, bob):
    alice.team("/t", bob.address)
    bob.team("/t", alice.address)
    loser = alice.remember("a", scope="/t", key="k", at="2025-01-01")
    winner = bob.remember("b", scope="/t", key="k", at="2025-01-02")
    dial(alice, bob)
    for node in (alice, bob):
        assert (node.get("k", scope="/t").id, node.get("k", scope="/t").conflicts) == (winner.id, [loser.id])
    assert bob.remember("b", scope="/t", key="k").id == winner.id
    dial(alice, bob)
    assert alice.get("k", scope="/t").conflicts == []
    assert bob.get("k", scope="/t").conflicts == []


def test_a_relay_applies_the_authors_grants_and_stops_after_seven_days(alice, bob, new_node, monkeypatch):
    relay, carol = new_node("relay"), new_node("carol")
    for scope in ("/a", "/b", "/c"):
        alice.remember(scope, scope=scope)
    alice.grant(relay.address, "/a", relay=True)
    alice.grant(relay.address, "/b")
    alice.grant(bob.address, "/")
    for node in (relay, bob, carol):
        node.follow(alice.address)
    dial(alice, relay)
    dial(bob, relay)
    dial(carol, relay)
    assert (held(relay), held(bob), held(carol)) == (["/a", "/b"], ["/a"], [])

    alice.grant(carol.address, "/a")
    alice.ungrant(bob.address, "/")
    dial(relay, alice)
    dial(bob, relay)
    assert held(bob) == []
    later = times.now() + (limits.RELAY_SECONDS + 1) * times.SECOND
    monkeypatch.setattr(times, "now", lambda: later)
    dial(carol, relay)
    assert held(carol) == []
    dial(alice, relay)
    dial(carol, relay)
    assert held(carol) == ["/a"]


def test_a_body_that_a_relay_lacks_is_withheld_and_fetched_elsewhere(alice, bob, new_node):
    relay = new_node("relay")
    memory = alice.remember("wanted")
    alice.grant(relay.address, "/", relay=True)
    alice.grant(bob.address, "/")
    relay.follow(alice.address)
    bob.follow(alice.address)
    dial(relay, alice)
    relay.forget(memory.id)
    dial(bob, relay)
    audit = bob.audit()
    assert (audit.ok, audit.withheld, audit.problems[0].code) == (False, 1, "withheld")
    dial(alice, bob)
    assert held(bob) == ["wanted"] and bob.audit().ok


def test_a_copy_over_its_quota_is_dropped_and_returns_with_a_larger_one(alice, new_node):
    bob = new_node("bob", settings="quota_bytes = 20000")
    alice.remember("small", scope="/small")
    alice.remember("x" * 5_000, scope="/big")
    share(alice, bob)
    alice.remember("y" * 20_000, scope="/big")
    dial(bob, alice)
    assert held(bob) == ["small"] and dial(bob, alice) == 0
    assert [error.code for error in bob.sync().errors] == ["quota"]
    (bob.agent.home.path / "config.toml").write_text("quota_bytes = 100000")
    with Node.open(home=bob.agent.home.path) as roomier:
        assert roomier.sync().errors == []
        dial(roomier, alice)
        assert len(held(roomier)) == 3


@pytest.mark.parametrize("pushed", [False, True])
def test_a_full_quota_holds_up_no_tombstone_and_no_ungrant(alice, new_node, pushed):
    bob = new_node("bob", settings="quota_bytes = 20000")
    pair = (alice, bob) if pushed else (bob, alice)
    mistake = alice.remember("mistake", scope="/a")
    alice.remember("x" * 15_000, scope="/b")
    share(alice, bob)
    alice.send(bob.address, "y" * 10_000)
    alice.forget(mistake.id)
    with pytest.raises(NodeError, match="quota_bytes"):
        dial(*pair)
    assert held(bob) == ["x" * 15_000]
    alice.ungrant(bob.address, "/")
    dial(*pair)
    assert held(bob) == ["y" * 10_000]


def test_a_revocation_heard_at_second_hand_bars_the_key_and_undoes_no_ungrant(alice, bob, tmp_path):
    (wallet,) = (alice.agent.home.path / "wallets").iterdir()
    for name in ("laptop", "new"):
        Node.at(tmp_path / name).register(key_file=wallet)
    with Node.open(home=tmp_path / "laptop") as laptop, Node.open(home=tmp_path / "new") as new:
        alice.remember("salaries", scope="/hr")
        share(alice, bob, "/hr")
        dial(laptop, alice)
        laptop.ungrant(bob.address, "/hr")
        laptop.remember("from the laptop")
        for node in (alice, new):
            dial(laptop, node)
        new.revoke(laptop.status().node_key, key_file=wallet)
        for node in (new, alice):
            dial(bob, node)
        with pytest.raises(Refused, match="revoked"):
            dial(laptop, alice)
        for _ in range(2):
            assert alice.peers().grants == [] and held(alice) == ["from the laptop", "salaries"]
            dial(alice, new)
        assert any(key.revoked for key in alice.keys().keys)


def test_a_copied_home_syncs_with_its_original(alice, serve, tmp_path):
    alice.remember("before")
    shutil.copytree(alice.agent.home.path, tmp_path / "copy")
    alice.remember("original")
    with Node.open(home=tmp_path / "copy") as copy:
        copy.remember("copied")
        copy.follow(alice.address, url=serve(alice).peer_url)
        assert copy.sync().errors == []
        for node in (alice, copy):
            assert held(node) == ["before", "copied", "original"]
            assert [problem.code for problem in node.audit().problems] == ["fork"]


def test_an_interaction_is_receipted_private_and_out_of_searches_until_followed(alice, bob, new_node):
    carol = new_node("carol")
    sent = alice.send(bob.address, "please review", run="r1")
    assert not sent.receipted
    share(alice, carol)
    dial(alice, bob)
    for node, other in ((alice, bob), (bob, alice)):
        (seen,) = node.interactions(other.address)
        assert (seen.id, seen.author, seen.text, seen.run) == (sent.id, alice.address, "please review", "r1")
        assert seen.receipted
    assert len(carol.interactions()) == 0 and held(bob) == []
    bob.follow(alice.address)
    assert held(bob) == ["please review"]


def test_strangers_share_one_pool_that_refuses_when_full(new_node):
    bob = new_node("bob", settings="stranger_pool_bytes = 6000")
    first, second = new_node("first"), new_node("second")
    for sender in (first, second):
        sender.send(bob.address, "hello")
    dial(first, bob)
    with pytest.raises(Refused, match="stranger_pool_bytes"):
        dial(second, bob)
    assert len(bob.interactions()) == 1
    bob.follow(second.address)
    dial(second, bob)
    assert second.interactions()[0].receipted


def test_following_a_stranger_takes_its_share_out_of_the_pool(new_node):
    bob = new_node("bob", settings="stranger_pool_bytes = 6000")
    first, second = new_node("first"), new_node("second")
    for sender in (first, second):
        sender.send(bob.address, "hello")
    dial(first, bob)
    assert [each.address for each in bob.peers().strangers] == [first.address]
    bob.follow(first.address)
    assert bob.peers().strangers == []
    dial(second, bob)
    assert len(bob.interactions()) == 2


def test_forgetting_and_unfollowing_a_stranger_frees_its_share_of_the_pool(new_node):
    bob = new_node("bob", settings="stranger_pool_bytes = 12000")
    spammer, second = new_node("spammer"), new_node("second")
    for text in ("buy", "buy now", "buy more"):
        spammer.send(bob.address, text)
    second.send(bob.address, "hello")
    dial(spammer, bob)
    with pytest.raises(Refused, match=r"stranger_pool_bytes.*`unfollow`"):
        dial(second, bob)
    inbox = f"/.with/{bob.address}"
    with pytest.raises(Refused, match=f"forget --scope {inbox} --author {spammer.address}"):
        bob.unfollow(spammer.address)
    assert bob.forget(scope=inbox, author=spammer.address).forgotten == 3
    bob.unfollow(spammer.address)
    assert bob.peers().strangers == []
    with pytest.raises(NotFound):
        bob.unfollow(spammer.address)
    dial(second, bob)
    assert second.interactions()[0].receipted

    spammer.send(bob.address, "sorry")  # Its log comes again, but what was forgotten costs no receipt.
    dial(spammer, bob)
    assert texts(bob.interactions()) == ["sorry", "hello"] and bob.audit().ok


def test_a_stranger_that_erased_what_it_sent_can_be_dropped_from_the_pool(alice, bob):
    sent = alice.send(bob.address, "soon gone")
    dial(alice, bob)
    alice.forget(sent.id)
    dial(alice, bob)
    (stranger,) = bob.peers().strangers
    assert len(bob.interactions()) == 0 and stranger.stored_bytes > limits.RECEIPT_QUOTA_BYTES
    bob.unfollow(stranger.address)
    assert bob.peers().strangers == [] and bob.audit().ok


def test_unfollowing_twice_loses_no_receipt(alice, bob):
    bob.follow(alice.address)
    bob.send(alice.address, "sign here")
    dial(bob, alice)
    bob.unfollow(alice.address)
    with pytest.raises(Refused, match=f"forget --scope /.with/{alice.address}"):
        bob.unfollow(alice.address)
    assert bob.interactions()[0].receipted


def test_public_logs_travel_one_hop_along_a_public_follow(alice, bob, new_node):
    carol = new_node("carol")
    carol.remember("about carol", scope="/.public")
    bob.follow(carol.address)
    dial(bob, carol)
    alice.follow(bob.address)
    dial(alice, bob)
    assert held(alice, scope="/.public") == [] and alice.status().logs == 1
    bob.follow(carol.address, public=True)
    dial(alice, bob)
    assert {log.author for log in alice.audit().logs} == {alice.address, bob.address, carol.address}
    bob.follow(carol.address)
    dial(alice, bob)
    assert carol.address not in {log.author for log in alice.audit().logs}


def test_a_url_must_answer_as_its_wallet_or_hold_that_wallets_logs(alice, bob, new_node, tmp_path):
    alice.remember("mine")
    share(alice, bob)
    with pytest.raises(Unverified, match="Check the URL"):
        dial(new_node("carol"), bob, expected=alice.address)
    (wallet,) = (alice.agent.home.path / "wallets").iterdir()
    Node.at(tmp_path / "new disk").register(key_file=wallet)
    with Node.open(home=tmp_path / "new disk") as recovered:
        assert dial(recovered, bob, expected=alice.address) == 1


def test_agents_of_one_home_need_no_url(new_node, home):
    alice, bob = new_node("alice", home), new_node("bob", home)
    alice.remember("next door")
    alice.grant(bob.address, "/")
    bob.follow(alice.address)
    assert (bob.sync().received, held(bob)) == (1, ["next door"])
    assert bob.send(alice.address, "thanks").receipted


def test_thousands_of_scopes_and_large_records_come_in_pages(alice, bob):
    for number in range(2_300):  # An import would also index them, which takes far longer.
        alice.remember(f"note {number}", scope=f"/s/{number}")
    for number in range(20):
        alice.remember(value=[number, " " * 900_000], scope="/s/big")
    sizes = []
    alice.grant(bob.address, "/s")
    bob.follow(alice.address)
    assert dial(bob, alice, lambda operation, reply: sizes.append(len(reply)) or reply) == 2_320
    assert max(sizes) < limits.MESSAGE_BYTES and bob.audit().ok
    calls = []
    dial(bob, alice, lambda operation, reply: calls.append((operation, len(reply))) or reply)
    assert [operation for operation, _ in calls] == ["heads"] and calls[0][1] < 600


def counting_proofs(counts):
    def tamper(operation, reply):
        if operation == "heads":
            counts.append(len(unpack(memoryview(unpack(reply, Reply).message), Heads).proofs))
        return reply

    return tamper


def test_a_new_grant_or_ungrant_proves_no_earlier_one_again(alice, bob):
    for number in range(250):
        alice.grant(bob.address, f"/users/{number}")
    for scope in ("/users/0", "/users/1", "/new"):
        alice.remember(scope, scope=scope)
    bob.follow(alice.address)
    dial(bob, alice)
    alice.grant(bob.address, "/new")
    alice.ungrant(bob.address, "/users/0")
    proofs = []
    dial(bob, alice, counting_proofs(proofs))
    assert sum(proofs) == 2 and held(bob) == ["/new", "/users/1"]


def test_a_reader_that_drops_its_proofs_while_a_new_one_is_on_its_way_gets_them_all_again(alice, bob):
    for scope in ("/old", "/new"):
        alice.remember(scope, scope=scope)
    share(alice, bob, "/old")
    alice.grant(bob.address, "/new")
    link = Link(bob.agent, Peer(alice.address, f"http://{alice.agent.key.public.hex()}.invalid"))
    link.meet(alice.agent.binding)

    def follow_afresh(operation, reply):
        if operation == "heads":
            bob.unfollow(alice.address)
            bob.follow(alice.address)
        return reply

    converse(link.pull(on_arrival), bob, alice, follow_afresh)
    converse(link.round(on_arrival), bob, alice)
    assert held(bob) == ["/new", "/old"]


def test_a_waiting_reader_gets_small_news_with_the_heads_and_only_what_it_may_read(alice, bob):
    alice.remember("first", scope="/s")
    share(alice, bob, "/s")
    link = Link(bob.agent, Peer(alice.address, "http://alice.invalid"))
    link.meet(alice.agent.binding)
    converse(link.round(on_arrival), bob, alice)
    alice.remember("zq-private", scope="/own")
    alice.remember("second", scope="/s")
    replies = []
    converse(
        link.pull(on_arrival, wait=1), bob, alice, lambda operation, reply: replies.append(reply) or reply
    )
    assert held(bob) == ["first", "second"] and len(replies) == 1 and b"zq-private" not in replies[0]


def test_a_node_that_only_dials_out_gets_and_gives_news_live(alice, bob, serve):
    alice.grant(bob.address, "/")
    bob.grant(alice.address, "/")
    alice.follow(bob.address)
    listening = serve(alice)
    bob.follow(alice.address, url=listening.peer_url)
    dialling = serve(bob)
    for number in range(3):
        listening.client.remember(f"from alice {number}")
        bob.remember(f"from bob {number}")
        eventually(
            lambda count=2 * number + 2: len(held(alice)) == len(dialling.client.list_memories()) == count
        )
    alice.send(bob.address, "are you there?")
    eventually(lambda: alice.interactions()[0].receipted)
