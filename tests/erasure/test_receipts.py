"""Readers sign for what was forgotten, and `erasures` says who has not."""

import pytest

from agent_node import times
from agent_node.erasure import listing
from agent_node.erasure.records import ErasureReceipt, of_erasure
from agent_node.errors import InvalidInput, NotFound
from agent_node.log import scopes
from agent_node.log.records import Kind
from support.erasures import states
from support.wire import dial, share


@pytest.fixture
def alice(new_node):
    alice = new_node("alice")
    alice.remember("Ann is allergic to walnuts", scope="/users/ann")
    return alice


@pytest.fixture
def bob(new_node, alice):
    bob = new_node("bob")
    share(alice, bob, "/users")
    return bob


def test_a_reader_is_outstanding_then_dropped_then_compacted(alice, bob):
    id = alice.forget(scope="/users/ann").erasure
    assert states(alice, id) == {alice.address: "dropped", bob.address: "outstanding"}
    dial(bob, alice)
    assert states(alice, id)[bob.address] == "dropped"
    bob.compact()
    alice.compact()
    assert not alice.erasures(id).erasures[0].complete
    dial(alice, bob)
    assert states(alice, id) == {alice.address: "compacted", bob.address: "compacted"}
    assert [(each.records, each.complete) for each in alice.erasures().erasures] == [(1, True)]
    assert alice.erasures(incomplete=True).erasures == bob.erasures().erasures == []
    assert dial(alice, bob) == dial(bob, alice) == 0
    assert alice.audit().ok and bob.audit().ok


def test_only_wallets_that_could_read_it_are_listed(new_node, alice, bob):
    former, elsewhere, before = new_node("former"), new_node("elsewhere"), new_node("before")
    share(alice, elsewhere, "/sales")
    share(alice, before, "/users")
    alice.ungrant(before.address, "/users")
    alice.remember("Cy owes 40 euros", scope="/users/cy")
    share(alice, former, "/")
    alice.ungrant(former.address, "/")
    id = alice.forget(scope="/users/cy").erasure
    assert states(alice, id).keys() == {alice.address, bob.address, former.address}
    dial(former, alice)
    assert states(alice, id)[former.address] == "dropped"
    assert not former.list_memories()


def test_a_reader_signs_nothing_until_the_tombstone_has_come(alice, bob, monkeypatch):
    from agent_node.peers import receiving

    id = alice.forget(scope="/users/ann").erasure
    takes = receiving.takes
    with monkeypatch.context() as patch:
        patch.setattr(receiving, "takes", lambda txn, log: log.scope[0] != scopes.ROOT[0] and takes(txn, log))
        dial(bob, alice)
    assert bob.agent.read(lambda txn: of_erasure(txn, bytes.fromhex(id))) and bob.list_memories()
    assert states(alice, id)[bob.address] == "outstanding"
    dial(alice, bob)
    assert states(alice, id)[bob.address] == "dropped"


def test_a_reader_behind_a_relay_is_listed_though_it_never_dialled(new_node, alice):
    relay, far = new_node("relay"), new_node("far")
    alice.grant(relay.address, "/", relay=True)
    alice.grant(far.address, "/users")
    relay.follow(alice.address)
    far.follow(alice.address)
    dial(relay, alice)
    dial(far, relay, expected=alice.address)
    assert far.list_memories()
    id = alice.forget(scope="/users/ann").erasure
    dial(relay, alice)
    assert states(alice, id)[relay.address] == "dropped"
    assert states(alice, id)[far.address] == "outstanding"


def test_a_forget_of_many_batches_and_scopes_is_one_erasure(alice, bob, monkeypatch):
    from agent_node import limits

    for number in range(6):
        alice.remember(f"Note {number}", scope=f"/users/{number}")
    dial(bob, alice)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "PAGE_RECORDS", 3)
        patch.setattr(limits, "TOMBSTONES_PER_NOTICE", 2)
        id = alice.forget(scope="/users").erasure
    dial(bob, alice)
    assert [(each.id, each.records) for each in alice.erasures().erasures] == [(id, 7)]
    assert states(alice, id)[bob.address] == "dropped"


def test_a_dry_run_or_a_forget_of_nothing_is_no_erasure(alice):
    assert alice.forget(scope="/users/ann", dry_run=True).erasure is None
    assert alice.forget(scope="/users/nobody").erasure is None
    assert alice.erasures().erasures == []
    with pytest.raises(NotFound):
        alice.erasures("0123456789")
    with pytest.raises(InvalidInput):
        alice.erasures("ann")


def test_a_wallet_is_overdue_after_the_deadline(alice, bob, monkeypatch):
    alice.forget(scope="/users/ann")
    assert listing.unfinished(alice.agent) == ({bob.address: 1}, {})
    later = times.now() + 8 * times.DAY
    monkeypatch.setattr(times, "now", lambda: later)
    assert listing.unfinished(alice.agent) == ({bob.address: 1}, {bob.address: 1})
    dial(bob, alice)
    assert listing.unfinished(alice.agent) == ({}, {bob.address: 1})
    bob.compact()
    dial(bob, alice)
    assert listing.unfinished(alice.agent) == ({}, {})


@pytest.mark.parametrize("code", ["forged", "replayed", "future_dated"])
def test_a_bad_receipt_is_refused_by_name_and_changes_nothing(new_node, alice, bob, code, monkeypatch):
    from agent_node.maintenance import chores

    id = bytes.fromhex(alice.forget(scope="/users/ann").erasure)
    to_bob = scopes.with_digests(bob.address)
    notice = next(it for it in alice.agent.read(lambda txn: of_erasure(txn, id)) if it.log.scope == to_bob)
    signer = new_node("mallory") if code == "replayed" else bob
    receipt = ErasureReceipt(id, bytes(32) if code == "forged" else notice.id, compacted=True)

    def sign(txn):
        txn.now += times.DAY * (code == "future_dated")
        return signer.agent.writer.append(
            txn, scopes.with_digests(alice.address), Kind.ERASURE_RECEIPT, receipt
        )

    signed = signer.agent.write(sign)
    monkeypatch.setattr(chores, "sign_receipts", lambda agent: False)
    dial(signer, alice)
    (erasure,) = alice.erasures().erasures
    assert [(each.id, each.code) for each in erasure.refused] == [(signed.id.hex(), code)]
    assert states(alice, id.hex()) == {alice.address: "dropped", bob.address: "outstanding"}
