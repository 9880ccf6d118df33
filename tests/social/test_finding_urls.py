"""`register --on-chain`, and the URL that `follow` finds."""

import shutil

import pytest

from agent_node.errors import InvalidInput, Refused, Unreachable
from agent_node.peers.endpoints import announce_url
from support.nodes import cli_json, texts
from support.wire import dial

URL = "http://127.0.0.1:1"


def publish(node, url, **options):
    return node.register(on_chain=True, key_file=node.key_file, url=url, **{"yes": True} | options).on_chain


def test_a_registered_url_is_shown_and_dialled_only_once_approved(spendable, funded, serve):
    alice, bob = funded(spendable), funded(spendable)
    alice.remember("Acme renews in March")
    alice.grant(bob.address, "/")
    url = serve(alice).peer_url
    done = cli_json(
        alice.home, "register", "--on-chain", "--key-file", alice.key_file, "--url", url, input="y\n"
    )
    assert done["on_chain"]["status"] == "registered"

    shown = bob.follow(alice.address)
    assert (shown.found_url, shown.urls, bob.sync().received) == (url, [], 0)
    assert "--url" in shown.notice
    assert bob.follow(alice.address, yes=True).urls == [url]
    bob.sync()
    assert texts(bob.list_memories()) == ["Acme renews in March"]


def test_one_command_makes_the_agent_and_registers_it(spendable, funded, tmp_path):
    alice, home = funded(spendable), tmp_path / "new"
    home.mkdir()
    shutil.copy(alice.home / "config.toml", home)
    done = cli_json(home, "register", "--on-chain", "--key-file", alice.key_file, "--url", URL, "--yes")
    assert (done["address"], done["on_chain"]["status"]) == (alice.address, "registered")
    assert funded(spendable).follow(alice.address).found_url == URL


def test_registering_asks_first_and_a_retry_costs_nothing(spendable, funded, gate):
    endpoint = gate(spendable)
    alice = funded(spendable, rpc_url=endpoint.url)
    with pytest.raises(Refused, match="--yes"):
        publish(alice, URL, yes=False)
    assert spendable.broadcast not in endpoint.calls
    endpoint.loses_reply = [spendable.broadcast]
    with pytest.raises(Unreachable):
        publish(alice, URL)
    endpoint.loses_reply = []
    assert (publish(alice, URL).tx, endpoint.calls.count(spendable.broadcast)) == (None, 1)
    assert publish(alice, f"{URL}/moved").tx
    assert funded(spendable).follow(alice.address).found_url == f"{URL}/moved"


def test_what_registration_lacks_is_named(eth, btc, funded):
    for node, url, cause in [
        (funded(eth), None, "--url"),
        (funded(eth, registry=None), URL, "registry"),
        (funded(btc), URL, "Bitcoin"),
    ]:
        with pytest.raises(InvalidInput, match=cause):
            publish(node, url)


def test_an_outage_does_not_stop_a_follow(sol, funded, gate):
    endpoint = gate(sol)
    endpoint.down = True
    followed = funded(sol, rpc_url=endpoint.url).follow(sol.wallet().address)
    assert (followed.scopes, followed.found_url, "did not answer" in followed.notice) == (["/"], None, True)


def test_a_url_that_came_through_a_public_follow_is_offered_too(new_node):
    me, bob, carol = map(new_node, ["me", "bob", "carol"])
    carol.agent.write(lambda txn: announce_url(txn, carol.agent.writer, URL))
    for follower, followed in [(bob, carol), (me, bob)]:
        follower.follow(followed.address, public=True)
        dial(follower, followed)
    assert (me.follow(carol.address).found_url, me.peers().peers[0].urls) == (URL, [])
