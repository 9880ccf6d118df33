"""An erasure is complete only when every wallet has compacted after the last thing that it erased."""

import pytest

from agent_node import Node
from support.chats import model, user
from support.erasures import answers, states
from support.nodes import files_holding, run_cli, texts
from support.wire import dial, share

ANN = "/users/ann"


@pytest.fixture
def source(alice, bob):
    source = alice.remember("Ann is allergic to walnuts", scope=ANN)
    share(alice, bob, "/users")
    bob.remember("Leave the walnuts out", scope="/menus", derived_from=source.id)
    return source


def ask(alice, bob):
    erasure = alice.forget(scope=ANN, ask_peers=True).erasure
    alice.compact()
    dial(bob, alice)
    return erasure, bob.pending().requests[0]


def is_complete(node, erasure, tmp_path):
    """By the list and by the certificate, which must agree."""
    (certificate := tmp_path / "erasure.bundle").unlink(missing_ok=True)
    node.export(certificate, erasure=erasure)
    listed, audited = node.erasures(erasure).erasures[0], node.audit(certificate)
    assert audited.ok and audited.erasure.complete is listed.complete
    return listed.complete


def test_a_compaction_before_honouring_does_not_count(alice, bob, source, tmp_path):
    erasure, request = ask(alice, bob)
    bob.compact()
    bob.answer(request.id, "honour")
    dial(bob, alice)
    assert bob.status().erasure_pending
    assert not is_complete(alice, erasure, tmp_path) and states(alice, erasure)[bob.address] == "dropped"
    bob.compact()
    dial(bob, alice)
    assert is_complete(alice, erasure, tmp_path) and not files_holding(bob.agent.folder, "walnuts")


def test_it_waits_for_those_who_read_what_the_honouring_erased(alice, bob, new_node, source, tmp_path):
    share(bob, cy := new_node("cy"), "/menus")
    erasure, request = ask(alice, bob)
    bob.answer(request.id, "honour")
    for node, peer, complete in [(bob, alice, False), (cy, bob, False), (cy, bob, True)]:
        node.compact()
        dial(node, peer)
        dial(bob, alice)
        assert is_complete(alice, erasure, tmp_path) is complete


@pytest.mark.parametrize("ending", ["ungrant", "unfollow"])
def test_what_was_derived_goes_even_after_the_copy_was_dropped(alice, bob, source, ending):
    bob.show(source.id, run="lunch")
    bob.learn([user("Lunch?"), model("Nothing with walnuts.")], scope="/chats", session="lunch")
    other = alice.remember("Cy likes figs", scope="/users/cy")
    dial(bob, alice)
    bob.remember("Order figs", scope="/menus", derived_from=other.id)
    alice.ungrant(bob.address, "/users") if ending == "ungrant" else bob.unfollow(alice.address)
    dial(bob, alice)
    assert len(bob.list_memories()) == 2
    bob.answer(ask(alice, bob)[1].id, "honour")
    assert (texts(bob.list_memories()), texts(bob.turns())) == (["Order figs"], ["Lunch?"])


@pytest.mark.parametrize("unfollows_first", [True, False])
def test_the_answer_of_a_wallet_that_has_unfollowed_arrives(alice, bob, source, start, unfollows_first):
    bob.follow(alice.address, url=start(alice).peer_url)
    erasure, request = ask(alice, bob)
    if unfollows_first:
        bob.unfollow(alice.address)
        bob.sync()
    assert bob.answer(request.id, "honour").notice is None
    if not unfollows_first:
        bob.unfollow(alice.address)
    bob.sync()
    assert answers(alice, erasure) == {bob.address: "honoured"}
    bob.compact()
    bob.sync()
    assert alice.erasures(erasure).erasures[0].complete and not bob.peers().peers


def test_a_wallet_that_cannot_send_its_answer_is_told(alice, bob, source):
    _, request = ask(alice, bob)
    assert "no way to reach" in request.notice
    assert "no way to reach" in run_cli(bob.agent.home.path, "answer", request.id, "honour").stdout


def test_a_user_who_has_only_turns_is_named_with_the_words_that_will_go(alice, bob):
    share(alice, bob, "/users")
    bob.learn([user("The sky was grey all day.")], scope=ANN)
    _, request = ask(alice, bob)
    assert request.scope == ANN
    for arguments in (["answer", request.id, "honour"], ["forget", "--scope", ANN]):
        shown = run_cli(bob.agent.home.path, *arguments, "--dry-run").stdout
        assert f"{ANN}: 1 turn(s)" in shown and "user: The sky was grey all day." in shown


def test_a_reader_that_has_stopped_is_away_and_lacks_what_came_since(alice, bob, source, skip_time):
    (reader,) = alice.peers().peers
    assert (reader.away, reader.lacks_erasures, reader.notice) == (False, 0, None)
    alice.forget(source.id)
    alice.remember("Cy likes figs", scope="/users/cy")
    alice.remember("Not shared", scope="/diary")
    assert alice.peers().peers[0].lacks_erasures == 1
    skip_time(seconds=6)
    (reader,) = alice.peers().peers
    assert (reader.away, reader.lacks_memories) == (True, 1) and "is away" in reader.notice
    dial(bob, alice)
    assert (alice.peers().peers[0].away, alice.peers().peers[0].notice) == (False, None)


def test_an_erasure_is_found_by_its_scope_and_counts_what_forget_counted(node):
    for name in ("ann", "bob"):
        node.learn([user("I always want metric units."), model("Fine.")], scope=f"/users/{name}")
    forgotten = node.forget(scope=ANN)
    node.forget(scope="/users/bob")
    (found,) = node.erasures(scope=ANN).erasures
    assert (found.id, found.memories, found.turns) == (forgotten.erasure, 1, 2)
    assert len(node.erasures(scope="/users").erasures) == 2


@pytest.mark.parametrize("laptop_dials", [True, False])
def test_it_waits_for_the_wallet_s_other_machine(alice, tmp_path, laptop_dials):
    (wallet,) = alice.agent.home.path.glob("wallets/*")
    Node.at(tmp_path / "laptop").register(key_file=wallet)
    with Node.open(home=tmp_path / "laptop") as laptop:
        pair = (laptop, alice) if laptop_dials else (alice, laptop)
        alice.remember("Ann is allergic to walnuts", scope=ANN)
        dial(*pair)
        erasure = alice.forget(scope=ANN).erasure
        alice.compact()
        assert not is_complete(alice, erasure, tmp_path)
        assert laptop.status().node_key[:12] in alice.erasures().prose()
        dial(*pair)
        laptop.compact()
        dial(*pair)
        assert is_complete(alice, erasure, tmp_path)
