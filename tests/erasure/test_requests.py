"""`forget --ask-peers`, the review queue that it waits in, and the policy that honours it."""

import pytest

from agent_node import Client, Node, times
from agent_node.erasure.records import Request
from agent_node.errors import InvalidInput, NotFound, Refused
from agent_node.log import scopes
from agent_node.log.records import Kind
from support.chats import user
from support.erasures import answers, states
from support.wire import dial, share

ANN = "/users/ann"


def texts(node):
    return {each.text for each in node.list_memories(status="all")}


@pytest.fixture
def alice(new_node):
    return new_node("alice")


@pytest.fixture
def bob(new_node, alice):
    bob = new_node("bob")
    source = alice.remember("Ann is allergic to walnuts", scope=ANN)
    share(alice, bob, "/users")
    bob.remember("Ann called on Monday", scope=f"{ANN}/calls")
    bob.remember("Leave the walnuts out", scope="/menus", derived_from=source.id)
    bob.remember("Cy called on Friday", scope="/users/cy")
    return bob


def with_policy(node, policy):
    (node.agent.home.path / "config.toml").write_text(policy)
    return Node.open(home=node.agent.home.path)


def test_a_request_waits_and_then_takes_what_the_peer_wrote_or_derived(alice, bob):
    forgotten = alice.forget(scope=ANN, ask_peers=True)
    dial(bob, alice)
    (request,) = bob.pending().requests
    assert (request.author, request.scope, request.fault, forgotten.asked) == (alice.address, ANN, None, 1)
    assert len(texts(bob)) == 3 and answers(alice, forgotten.erasure) == {bob.address: "waiting"}
    assert bob.answer(request.id[:12], "honour").records == 2
    assert texts(bob) == {"Cy called on Friday"} and bob.pending().requests == []
    for each in (alice, bob):
        each.compact()
    dial(bob, alice)
    assert answers(alice, forgotten.erasure) == {bob.address: "honoured"}
    assert alice.erasures().erasures[0].complete


def test_honouring_has_a_preview_and_takes_nothing_that_it_did_not_show(alice, bob):
    bob.learn([user("The sky was grey all day.")], scope=ANN)
    alice.forget(scope=ANN, ask_peers=True)
    dial(bob, alice)
    (request,) = bob.pending().requests
    shown = bob.answer(request.id, "honour", dry_run=True).erased
    assert (shown.forgotten, shown.derived, shown.turns) == (2, 1, 1)
    assert [(each.scope, each.outside) for each in shown.scopes] == [
        ("/menus", True),
        (f"{ANN}/calls", False),
        (ANN, False),
    ]
    bob.remember("Ann called again", scope=ANN)
    with pytest.raises(Refused, match="has changed"):
        bob.answer(request.id, "honour", seen=shown.version)
    assert len(texts(bob)) == 4 and bob.pending().requests == [request]
    seen = bob.answer(request.id, "honour", dry_run=True).erased.version
    assert bob.answer(request.id, "honour", seen=seen).erased.forgotten == 3
    assert texts(bob) == {"Cy called on Friday"} and not bob.turns().turns


def test_a_refusal_is_a_final_answer(alice, bob):
    id = alice.forget(scope=ANN, ask_peers=True).erasure
    dial(bob, alice)
    (request,) = bob.pending().requests
    bob.answer(request.id, "refuse")
    with pytest.raises(Refused, match="final"):
        bob.answer(request.id, "honour")
    for each in (alice, bob):
        each.compact()
    dial(bob, alice)
    assert answers(alice, id) == {bob.address: "refused"} and len(texts(bob)) == 3
    assert not alice.erasures().erasures[0].complete
    with pytest.raises(NotFound):
        alice.answer(request.id, "honour")


def test_peers_can_be_asked_after_the_forget(alice, bob):
    alice.forget(scope=ANN)
    id = alice.forget(scope=ANN, ask_peers=True).erasure
    dial(bob, alice)
    bob.answer(bob.pending().requests[0].id, "honour")
    dial(bob, alice)
    assert texts(bob) == {"Cy called on Friday"}
    assert (states(alice, id), answers(alice, id)) == ({bob.address: "dropped"}, {bob.address: "honoured"})


@pytest.mark.parametrize(
    ("policy", "honoured"),
    [
        ('[policy."/users"]\nerase_for = ["{alice}"]', True),
        ('[policy."/users"]\nerase_for = ["{bob}"]', False),
        ('[policy."/sales"]\nerase_for = ["{alice}"]', False),
        ('[policy."/"]\nerase_for = ["{alice}"]\n[policy."/users/ann/calls"]\nerase_for = []', False),
    ],
)
def test_a_policy_honours_only_the_wallets_and_scopes_that_it_names(alice, bob, policy, honoured):
    id = alice.forget(scope=ANN, ask_peers=True).erasure
    with with_policy(bob, policy.format(alice=alice.address, bob=bob.address)) as governed:
        dial(governed, alice)
    assert answers(alice, id) == {bob.address: "honoured" if honoured else "waiting"}
    assert len(texts(bob)) == (1 if honoured else 3)


@pytest.mark.parametrize("code", ["forged", "replayed", "misdirected", "future_dated"])
def test_a_bad_request_is_refused_by_name_even_under_a_policy(alice, bob, code):
    scope = scopes.NODE if code == "forged" else scopes.scope_digests(ANN)
    request = Request(bytes(32), alice.address if code == "misdirected" else bob.address, scope)

    def send(txn):
        txn.now += times.DAY * (code == "future_dated")
        return alice.agent.writer.append(txn, scopes.with_digests(bob.address), Kind.ERASURE_REQUEST, request)

    if code == "replayed":
        first = alice.agent.write(send)
        dial(bob, alice)
        bob.answer(first.id.hex(), "refuse")
    sent, before = alice.agent.write(send), texts(bob)
    with with_policy(bob, f'[policy."/"]\nerase_for = ["{alice.address}"]') as governed:
        dial(governed, alice)
    code = code.replace("misdirected", "replayed")
    assert [(each.id, each.fault) for each in bob.pending().requests] == [(sent.id.hex(), code)]
    with pytest.raises(Refused) as refused:
        bob.answer(sent.id.hex(), "honour")
    assert refused.value.code == code and texts(bob) == before


@pytest.mark.parametrize("selectors", [{"session": "s"}, {"scope": ANN, "key": "k"}, {"scope": "/.public"}])
def test_only_a_whole_ordinary_scope_can_be_asked_for(alice, bob, selectors):
    with pytest.raises(InvalidInput, match="--ask-peers"):
        alice.forget(**selectors, ask_peers=True)
    assert texts(alice)


def test_only_a_token_with_no_limit_can_ask(alice, bob, serve):
    url = serve(alice).url
    for limit in ({"scope": ANN}, {"source": "model"}):
        with (
            Client(url, token=alice.token(**limit).token) as client,
            pytest.raises(Refused, match="ask_peers"),
        ):
            client.forget(scope=ANN, ask_peers=True)
    assert texts(alice)
