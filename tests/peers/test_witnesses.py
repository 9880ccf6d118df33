import random
import shutil
from contextlib import suppress

import pytest
from msgspec.structs import replace

from agent_node import Node, NodeError, limits, times
from agent_node.log.checkpoints import TreeHead
from agent_node.log.cosignatures import Attestation, cosign
from agent_node.log.packing import pack
from agent_node.log.snapshots import Step
from agent_node.peers import cosigning, syncing, witnessing
from agent_node.peers.answering import answer
from agent_node.peers.cosigning import COSIGN, Cosigned
from agent_node.peers.links import Peer
from agent_node.peers.witnessing import WITNESS, Extension
from agent_node.replica import attestations
from agent_node.store import branches, feed
from agent_node_identity import NodeKey
from support.clock import shifted
from support.nodes import cli_json, files_holding, run_cli
from support.wire import converse, dial, share


def held(node):
    return node.agent.read(lambda txn: [each for _, each in attestations.arrived_after(txn, 0)])


def witnesses_of(node, memory):
    return {each.address for each in node.provenance(memory.id).witnesses}


@pytest.fixture
def pair(new_node):
    alice, bob = new_node("alice"), new_node("bob")
    memory = alice.remember("Acme renews in March", scope="/sales")
    share(alice, bob, "/sales")
    return alice, bob, memory


@pytest.fixture
def notarised(new_node):
    alice, notary = new_node("alice"), new_node("notary")
    notary.witness_for(alice.address)
    alice.agent.write(lambda txn: witnessing.choose(txn, notary.address))
    return alice, notary


@pytest.mark.parametrize("author_dials", [False, True])
def test_a_reader_cosigns_and_gives_it_back_in_the_same_sync(pair, tmp_path, author_dials):
    alice, bob, _ = pair
    memory = alice.remember("a second", scope="/sales")
    assert (alice.audit().latest[0].witness, witnesses_of(alice, memory)) == (None, set())
    before = times.now()
    dial(alice, bob) if author_dials else dial(bob, alice)
    alice.export(tmp_path / "sales", scope="/sales")
    alice.export(tmp_path / "one", id=memory.id)
    for audit in (
        alice.audit(),
        *(alice.audit(tmp_path / name, witness=bob.address) for name in ("sales", "one")),
    ):
        event = audit.latest[0]
        assert (audit.ok, event.id, event.witness) == (True, memory.id, bob.address)
        assert before <= times.parse_time(event.witnessed) <= times.now() + times.SECOND


def test_cosignatures_cause_no_more_and_an_idle_sync_asks_for_none(pair):
    alice, bob, _ = pair
    dial(alice, bob)
    before, asked = (held(alice), held(bob)), []
    for caller, server in ((alice, bob), (bob, alice)) * 2:
        assert dial(caller, server, lambda operation, reply: asked.append(operation) or reply) == 0
    assert (held(alice), held(bob)) == before and "cosign" not in asked


def test_storage_grows_with_time_and_not_with_writes(pair):
    alice, bob, first = pair
    for hour in range(3):
        with shifted(minutes=60 * hour):
            for number in range(12):
                alice.remember(f"note {hour} {number}", scope="/sales")
                dial(bob, alice)
    assert 3 <= len(held(alice)) == len(held(bob)) <= 6  # A period may end among the twelve.
    assert times.parse_time(alice.provenance(first.id).witnesses[0].time) <= times.now() + times.SECOND


def test_they_travel_through_a_relay_and_tell_no_reader_of_another(notarised, new_node):
    (alice, notary), relay, bob, carol = notarised, new_node("relay"), new_node("bob"), new_node("carol")
    memory = alice.remember("Acme renews in March", scope="/sales")
    alice.grant(relay.address, "/sales", relay=True)
    for reader in (bob, carol):
        alice.grant(reader.address, "/sales")
    for follower in (relay, bob, carol):
        follower.follow(alice.address)
    dial(alice, notary)
    dial(relay, alice)
    for reader in (bob, carol):
        dial(reader, relay, expected=alice.address)
    dial(alice, relay)
    assert witnesses_of(alice, memory) == {each.address for each in (notary, relay, bob, carol)}
    assert witnesses_of(carol, memory) == {each.address for each in (notary, relay, carol)}


def test_they_go_with_a_dropped_copy_and_come_back_with_a_restore(new_node, tmp_path):
    key_file = Node.at(tmp_path / "first").register(chain="sol").key_file
    with Node.open(home=tmp_path / "first") as alice:
        bob, memory = new_node("bob"), alice.remember("kept")
        share(alice, bob)
        alice.export(tmp_path / "backup")
        bob.unfollow(alice.address)
    assert held(bob) == []
    Node.at(tmp_path / "second").restore(tmp_path / "backup", key_file=key_file)
    with Node.open(home=tmp_path / "second") as restored:
        assert witnesses_of(restored, memory) == {bob.address}


def test_a_clock_set_back_is_unwitnessed_and_then_shown_as_late(notarised, tmp_path):
    alice, notary = notarised
    with shifted(days=-400):
        backdated = alice.remember("We warned them last year")
        alice.export(tmp_path / "bundle")
    plain = run_cli(tmp_path / "empty", "audit", tmp_path / "bundle").stdout
    assert "1 of them are unwitnessed" in plain
    refused = cli_json(
        tmp_path / "empty", "audit", tmp_path / "bundle", "--witness", notary.address, status=1
    )
    assert [each["code"] for each in refused["problems"]] == ["unwitnessed"]

    alice.remember("An honest note")
    dial(alice, notary)
    alice.export(tmp_path / "bundle")
    audit = Node.at(tmp_path / "empty").audit(tmp_path / "bundle", witness=notary.address)
    assert (audit.ok, audit.unwitnessed, [each.id for each in audit.late]) == (True, 0, [backdated.id])
    assert [each.code for each in audit.warnings] == ["witnessed_late"]


def test_only_the_witness_that_was_asked_for_counts(pair, new_node, tmp_path):
    alice, bob, _ = pair
    alice.export(tmp_path / "sales", scope="/sales")
    alice.export(tmp_path / "all")
    assert not alice.audit(tmp_path / "sales", witness=new_node("other").address).ok
    assert alice.audit(tmp_path / "all", witness=bob.address).unwitnessed == 1  # The grant.


def test_a_witness_covers_private_logs_and_learns_nothing_of_them(notarised, new_node):
    (alice, notary), bob, sent = notarised, new_node("bob"), {}
    notary.witness_for(bob.address)
    bob.agent.write(lambda txn: witnessing.choose(txn, notary.address))
    for node, count in ((alice, 1), (bob, 40)):
        for number in range(count):
            node.remember("zq-secret", scope=f"/zq-users/{number}")
        sent[count] = next(witnessing.ask(node.agent, notary.agent.binding))
        dial(node, notary)
        assert node.audit(witness=notary.address).ok
    assert len(sent[1]) == len(sent[40]) and notary.audit().records == 0
    assert not files_holding(notary.agent.home.path, "zq-")


def test_a_decision_is_vouched_for_with_its_peers_memories(notarised, new_node, tmp_path):
    (alice, notary), bob = notarised, new_node("bob")
    bob.remember("The price is 40", key="price")
    share(bob, alice)
    alice.get("price", run="r1")
    bob.ungrant(alice.address, "/")
    dial(alice, bob)
    assert not alice.audit(run="r1", witness=notary.address).ok
    dial(alice, notary)
    audit = alice.audit(run="r1", witness=notary.address)
    (step,) = audit.decision.steps
    assert audit.ok and (step.record.witness, step.trace.witness) == (notary.address, notary.address)


def test_a_rolled_back_history_is_refused_until_the_witness_resets(notarised, tmp_path):
    alice, notary = notarised
    alice.remember("first")
    dial(alice, notary)
    shutil.copytree(alice.agent.home.path, tmp_path / "backup")
    alice.remember("what happened")
    dial(alice, notary)
    with Node.open(home=tmp_path / "backup") as rewritten:
        rewritten.remember("what I wish had happened")
        for _ in range(2):
            with pytest.raises(NodeError) as refused:
                dial(rewritten, notary)
            assert refused.value.code == "not_an_extension"
        assert rewritten.audit(witness=notary.address).unwitnessed == 1
        notary.witness_for(alice.address, reset=True)
        dial(rewritten, notary)
        assert rewritten.audit(witness=notary.address).ok


def test_a_lost_reply_does_not_break_the_ledger_and_an_old_request_is_refused(notarised):
    alice, notary = notarised
    steps = []
    for number in range(5):
        alice.remember(f"note {number}")
        with pytest.raises(NodeError):
            dial(alice, notary, lambda operation, reply: b"" if operation == "witness" else reply)
        dial(alice, notary)
        steps.append(alice.agent.read(witnessing.LEDGERS.values)[0].last)
        assert alice.audit(witness=notary.address).ok
    for step, code in ((steps[1], "not_an_extension"), (Step(3, (), bytes(32)), "malformed")):
        with pytest.raises(NodeError) as refused:
            converse(WITNESS.ask(Extension(step=step)), alice, notary)
        assert refused.value.code == code


def test_each_of_several_that_ask_at_once_ends_with_its_writes_witnessed(notarised):
    """As when `witness` is called while a sidecar syncs. Requests and replies overtake each other."""
    (alice, notary), chance = notarised, random.Random(0)

    def asker():
        alice.remember(f"note {chance.random()}")
        position = alice.agent.read(feed.position)
        exchange, reply = witnessing.ask(alice.agent, notary.agent.binding), None
        with suppress(StopIteration):
            while True:
                request = exchange.send(reply)
                yield True
                reply = answer(notary.agent, alice.agent.binding, request).reply
                yield True
        assert alice.agent.read(lambda txn: witnessing.has_witnessed(txn, notary.address, position))

    for _ in range(30):
        running = [asker() for _ in range(3)]
        while running:
            if not next(turn := chance.choice(running), False):
                running.remove(turn)
    assert alice.audit(witness=notary.address).ok


@pytest.mark.parametrize("lie", ["replayed", "future"])
def test_a_witness_that_lies_is_refused_by_name(notarised, lie):
    alice, notary = notarised
    replies = []
    alice.remember("first")
    dial(alice, notary, lambda operation, reply: (operation == "witness" and replies.append(reply)) or reply)
    alice.remember("second")
    before = held(alice)

    def tamper(operation, reply):
        if operation != "witness" or lie == "replayed":
            return replies[0] if operation == "witness" else reply
        step = alice.agent.read(witnessing.LEDGERS.values)[0].last
        with shifted(days=1):
            return pack(
                (None, witnessing.answer_witness(notary.agent, alice.agent.binding, Extension(step=step)))
            )

    with pytest.raises(NodeError) as refused:
        dial(alice, notary, tamper)
    assert refused.value.code == {"replayed": "bad_cosignature", "future": "future_cosignature"}[lie]
    assert held(alice) == before


def head_of(node):
    branch = node.agent.read(lambda txn: branches.Branch(txn, 1))
    return branch.log, branch.head.checkpoint.tree_head


def give(witness, author, said, bindings=None):
    message = Cosigned(attestations=said, bindings=[witness.agent.binding] if bindings is None else bindings)
    return converse(COSIGN.ask(message), witness, author)


def test_a_forged_replayed_or_future_cosignature_is_refused_by_name_and_changes_nothing(pair):
    alice, bob, _ = pair
    (old,), key, now = held(alice), bob.agent.key, times.now()
    alice.remember("a second", scope="/sales")
    log, head = head_of(alice)
    good = cosign(key, bob.address, log, head, now)
    for bad, code in (
        (replace(good, signature=bytes(64)), "bad_cosignature"),
        (replace(good, seconds=good.seconds - 86_400), "bad_cosignature"),
        (old.cosignature, "bad_cosignature"),
        (cosign(key, bob.address, log, head, now + times.DAY), "future_cosignature"),
        (cosign(NodeKey.generate(), bob.address, log, head, now), "no_binding"),
    ):
        with pytest.raises(NodeError) as refused:
            give(bob, alice, [Attestation(log, head, good), Attestation(log, head, bad)])
        assert refused.value.code == code and held(alice) == [old]


def test_a_stranger_an_author_or_a_made_up_history_gets_no_place(pair, new_node):
    (alice, bob, _), stranger = pair, new_node("stranger")
    (log, head), before = head_of(alice), held(alice)
    heads = [TreeHead(size, bytes(32)) for size in range(500)]
    for witness, sender, claimed in ((stranger, stranger, [head]), (alice, bob, [head]), (bob, bob, heads)):
        said = [
            Attestation(log, each, cosign(witness.agent.key, witness.address, log, each, 1))
            for each in claimed
        ]
        give(sender, alice, said, [witness.agent.binding])
    assert held(alice) == before


def test_a_peer_that_always_has_more_cannot_hold_a_sync(pair):
    alice, bob, _ = pair
    asked = []

    def endless(operation, reply):
        asked.append(operation)
        return pack((None, Cosigned(more=True)))

    trader = bob.agent.read(lambda txn: cosigning.Trader(txn, bob.agent, Peer(alice.address, None)))
    trader.hear(b"")
    converse(trader.trade(alice.address), bob, alice, endless)
    assert 1 < len(asked) < 100


def test_a_trade_of_many_messages_loses_none(pair, monkeypatch):
    alice, bob, _ = pair
    monkeypatch.setattr(limits, "HEADS_PER_MESSAGE", 3)
    for number in range(10):
        alice.remember("note", scope=f"/sales/{number}")
    dial(alice, bob)
    assert set(held(alice)) == set(held(bob)) and len(held(bob)) == 11


def test_a_revoked_key_is_a_warning_in_a_bundle_and_no_witness(new_node, tmp_path):
    key_file = Node.at(tmp_path / "stolen").register(chain="sol").key_file
    Node.at(tmp_path / "laptop").register(chain="sol", key_file=key_file)
    alice = new_node("alice")
    memory = alice.remember("shared")
    with Node.open(home=tmp_path / "stolen") as stolen, Node.open(home=tmp_path / "laptop") as laptop:
        share(alice, stolen)
        alice.export(tmp_path / "witnessed", id=memory.id)
        dial(laptop, stolen)
        laptop.revoke(stolen.status().node_key, key_file=key_file, unseen=True)
        stolen.remember("written by the thief")
        stolen.export(tmp_path / "thief's")
        audit = laptop.audit(tmp_path / "thief's")
        assert [each.code for each in audit.warnings] == ["revoked_key"] and "warning" in audit.headline()
        assert Node.at(tmp_path / "empty").audit(tmp_path / "thief's").warnings == []
        assert alice.audit(tmp_path / "witnessed", witness=stolen.address).ok
        dial(laptop, alice)
        assert not alice.audit(tmp_path / "witnessed", witness=stolen.address).ok


def test_a_user_chooses_a_witness_over_http_once_it_agrees(new_node, serve):
    alice, notary = new_node("alice"), new_node("notary")
    url = serve(notary).peer_url
    alice.remember("private")
    with pytest.raises(NodeError, match=f"witness-for {alice.address}"):
        alice.witness(notary.address, url=url)
    assert alice.witness().witnesses == [] and not alice.sync().errors
    notary.witness_for(alice.address)
    assert alice.witness(notary.address).witnesses[0].last_witnessed
    alice.remember("later")
    assert not alice.audit(witness=notary.address).ok
    assert not alice.sync().errors and alice.audit(witness=notary.address).ok
    alice.witness(notary.address, stop=True)
    alice.remember("last")
    assert not alice.sync().errors and alice.audit(witness=notary.address).unwitnessed == 1


def test_one_sync_has_the_witness_see_what_that_sync_brought(new_node, serve, monkeypatch):
    alice, bob, notary = new_node("alice"), new_node("bob"), new_node("notary")
    notary.witness_for(alice.address)
    alice.witness(notary.address, url=serve(notary).peer_url)
    alice.send(bob.address, "We offer 10% off", run="quote")
    alice.follow(bob.address, url=serve(bob).peer_url)
    dial_all = syncing.sync_with

    def witness_first(agent, peers, *callbacks):
        in_turn = sorted(peers, key=lambda peer: peer.address != notary.address)
        return [outcome for peer in in_turn for outcome in dial_all(agent, [peer], *callbacks)]

    monkeypatch.setattr(syncing, "sync_with", witness_first)
    assert not alice.sync().errors
    assert alice.interactions().interactions[0].receipted
    assert alice.audit(run="quote", witness=notary.address).ok
