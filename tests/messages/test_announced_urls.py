"""`send` to a wallet's own URL. Only the tests' loopback servers are dialled, and a stand-in calls those public."""

import pytest

from agent_node.peers import endpoints, public_hosts
from support.nodes import texts
from support.wire import dial


@pytest.fixture
def carol(alice, bob, new_node, free_port, start):
    """Alice knows of her through Bob, whom she dials on the same host."""
    carol, port = new_node("carol"), free_port()
    carol.profile(skill="tax")
    url = start(carol, peer_port=port, public_url=f"http://127.0.0.1:{port}").peer_url
    bob.follow(carol.address, public=True, url=url)
    bob.sync()
    alice.follow(bob.address, url=start(bob).peer_url)
    dial(alice, bob)
    dial(alice, bob)
    return carol


def test_a_private_url_is_not_dialled_even_on_a_host_that_the_owner_dials(alice, carol, new_node):
    (found,) = alice.discover(skill="tax").agents
    kept = alice.send(found.address, "Hello")
    alice.sync()
    assert not kept.receipted and found.peer_url in kept.notice and not carol.inbox()
    assert "no way" in alice.send(new_node("dave").address, "Hello").notice


def test_a_url_that_turns_private_is_not_dialled_until_the_owner_approves_it(alice, carol, monkeypatch):
    with monkeypatch.context() as stand_in:
        stand_in.setattr(public_hosts, "is_public", lambda address: address == "127.0.0.1")
        assert alice.send(carol.address, "Public").receipted
    (error,) = alice.send(carol.address, "Private").errors
    alice.sync()
    assert "leads to 127.0.0.1" in error.message and texts(carol.inbox()) == ["Public"]
    alice.follow(carol.address, url=error.url)
    assert not alice.sync().errors and texts(carol.inbox()) == ["Public", "Private"]


def test_a_url_that_turns_private_just_after_its_look_up_is_not_dialled(alice, carol, monkeypatch):
    monkeypatch.setattr(public_hosts, "looks_public", lambda url: True)
    (error,) = alice.send(carol.address, "Hello").errors
    assert "follow --url" in error.message and not carol.inbox()


def test_a_wallet_that_has_moved_is_reached_at_its_new_url(alice, carol, monkeypatch):
    monkeypatch.setattr(public_hosts, "is_public", lambda address: address == "127.0.0.1")
    (found,) = alice.discover(skill="tax").agents
    with monkeypatch.context() as earlier:
        earlier.setattr(endpoints, "announced", lambda txn, address: f"{found.peer_url}/old")
        assert alice.send(carol.address, "One").errors
    assert not alice.send(carol.address, "Two").errors and texts(carol.inbox()) == ["One", "Two"]


def test_which_addresses_are_public():
    private = """0.0.0.0 127.0.0.2 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 :: ::1 fd00::1
        fe80::1%eth0 fec0::1 ff0e::1 ::10.1.2.3 ::ffff:100.64.0.1 64:ff9b::10.1.2.3 2002:a01:203::1"""
    assert not list(filter(public_hosts.is_public, private.split()))
    assert all(map(public_hosts.is_public, ["93.184.216.34", "2606:2800:220::1", "64:ff9b::93.184.216.34"]))
