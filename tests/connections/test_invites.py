import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from agent_node import Node
from agent_node.connections import invitations
from agent_node.errors import NodeError
from agent_node.peers import invites
from support.nodes import cli_json, eventually, files_holding, texts
from support.wire import converse


def state(node):
    return sorted(texts(node.list_memories().memories))


def redeem(caller, inviter, code):
    join = invites.Join(proof=invites.proof_of(invites.parse_code(code)))
    return converse(invites.JOIN.ask(join), caller, inviter)


def test_one_code_connects_an_empty_home_once(node, home, new_node, serve, tmp_path, open_home):
    node.remember("Acme renews in March", scope="/sales/acme")
    node.remember("private", scope="/salesforce")
    serve(node)
    code = cli_json(home, "invite", "/sales")["code"]

    joined = cli_json(tmp_path / "bob", "join", code)
    assert (joined["address"], joined["scope"], joined["errors"]) == (node.address, "/sales", [])
    bob = open_home(tmp_path / "bob")
    node.remember("later", scope="/sales")
    bob.sync()
    assert state(bob) == ["Acme renews in March", "later"]

    carol = new_node("carol")
    for late in (carol, bob):
        with pytest.raises(NodeError, match="used"):
            late.join(code)
    assert [each.address for each in node.peers().grants] == [bob.address]
    assert carol.peers().peers == []


def test_join_counts_what_the_running_sidecar_fetched_first(node, bob, serve, monkeypatch):
    sync_with = invitations.sync_with

    def late(call, peers):
        eventually(lambda: len(state(bob)) == 3)
        return sync_with(call, peers)

    for number in range(3):
        node.remember(f"fact {number}", scope="/sales")
    serve(node)
    serve(bob)
    monkeypatch.setattr(invitations, "sync_with", late)
    assert bob.join(node.invite("/sales").code).received >= 3


def test_agents_of_one_home_need_no_url_and_keep_their_follow(node, home, new_node):
    bob = new_node("bob", home)
    node.remember("shared", scope="/sales")
    bob.follow(node.address, scope="/ops", review=True)
    bob.join(f'"{node.invite("/sales").code}"\n')
    assert texts(bob.list_memories(status="all").memories) == ["shared"]
    assert [(len(each.scopes), each.review) for each in bob.peers().peers] == [(2, True)]


def test_of_racing_joiners_one_wins(node, new_node):
    code, joiners = node.invite("/sales").code, [new_node(f"joiner-{number}") for number in range(6)]
    with ThreadPoolExecutor(6) as threads:
        tries = [threads.submit(redeem, each, node, code) for each in joiners]
    assert [each.exception() is None for each in tries].count(True) == len(node.peers().grants) == 1


def test_a_replayed_join_does_not_undo_an_ungrant(node, new_node):
    bob, code = new_node("bob"), node.invite("/sales").code
    redeem(bob, node, code)
    node.ungrant(bob.address, "/sales")
    assert redeem(bob, node, code).again
    assert node.peers().grants == []


def test_an_expired_mistyped_or_misplaced_code_is_refused_by_name(node, new_node):
    bob, code = new_node("bob"), node.invite("/sales", ttl=0.05).code
    time.sleep(0.06)
    with pytest.raises(NodeError, match="expired"):
        redeem(bob, node, code)
    for text, cause in ((code[:-1], "whole"), ("hello", "whole"), (code, "--url")):
        with pytest.raises(NodeError, match=cause) as caught:
            bob.join(text)
        assert code[3:-1] not in str(caught.value)
    with pytest.raises(NodeError, match="itself"):
        node.join(node.invite("/sales").code)
    for options in ({}, {"scope": "/sales", "device": True}, {"scope": "/.node"}):
        with pytest.raises(NodeError, match="scope"):
            node.invite(**options)


def test_a_device_joins_the_wallet_without_ever_holding_it(node, home, new_node, serve, tmp_path, open_home):
    node.remember("private", scope="/diary")
    sidecar = serve(node)
    invited = cli_json(home, "invite", "--device")
    with pytest.raises(NodeError, match="already has"):
        node.join(invited["code"])
    elsewhere = new_node("other").invite("/", url=sidecar.peer_url).code
    with pytest.raises(NodeError, match="not the one that made this code"):
        node.join(elsewhere)

    joined = cli_json(tmp_path / "server", "join", invited["code"], "--name", "server")
    assert (joined["address"], joined["node_key"]) == (node.address, invited["node_key"])
    server = open_home(tmp_path / "server")
    server.remember("from the server")
    server.sync()
    eventually(lambda: state(node) == state(server) == ["from the server", "private"])
    assert not (tmp_path / "server" / "wallets").exists()
    assert not files_holding(home, server.agent.key.seed)

    with pytest.raises(NodeError, match="used"):
        Node.at(tmp_path / "late").join(invited["code"])
    assert not list(tmp_path.glob("late/*/*"))


def test_a_device_s_binding_can_be_signed_elsewhere(machine, wallet, new_node):
    laptop, options = machine("laptop"), {"device": True, "url": "http://laptop.invalid"}
    with pytest.raises(NodeError, match="must sign"):
        laptop.invite(**options)
    first = laptop.invite(**options, address=wallet.address)
    assert first.code is None
    code = laptop.invite(**options, signature=wallet.sign(first.message).hex()).code
    assert redeem(new_node("asker"), laptop, code).device.binding.node_key.hex() == first.node_key


def test_a_join_says_what_the_quota_kept_out(new_node, bob, start):
    small = new_node("small", settings="quota_bytes = 20000")
    bob.remember("long " * 10_000, scope="/notes")
    start(bob)
    assert [each.code for each in small.join(bob.invite("/notes").code).errors] == ["quota"]
