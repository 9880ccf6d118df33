"""A policy that keeps less holds after a restore and on a second machine."""

from contextlib import ExitStack

import pytest

from agent_node import Node, NodeError
from agent_node.accounts.saved_wallets import saved_wallet
from support.nodes import ENCRYPTED

pytestmark = pytest.mark.skipif(ENCRYPTED, reason="Its files leave a plain home.")

STRICT = '[policy."/users"]\nturns = false\nttl = "30d"\n[policy."/users/me"]\nturns = true\n'


def keeps_turns(node, scope="/users/ann"):
    node.forget(scope=scope)
    node.learn([{"role": "user", "content": f"Order {node.status().records} has left."}], scope=scope)
    return bool(node.turns(scope=scope))


@pytest.fixture
def reopen():
    with ExitStack() as stack:

        def opened(home, settings=None):
            if settings is not None:
                (home / "config.toml").write_text(settings)
            return stack.enter_context(Node.open(home=home))

        yield opened


@pytest.mark.parametrize("verb", ["backup", "export"])
def test_it_holds_after_a_restore_until_the_new_home_says_otherwise(new_node, tmp_path, reopen, verb):
    old, home = new_node("old", settings=STRICT), tmp_path / "new"
    getattr(old, verb)(tmp_path / "file")
    Node.at(home).restore(tmp_path / "file", key_file=saved_wallet(old.agent.home, old.address))
    new = reopen(home)
    assert not keeps_turns(new) and keeps_turns(new, "/users/me") and keeps_turns(new, "/work")
    assert new.remember("Ann has moved", scope="/users/ann").expires
    assert not keeps_turns(reopen(home, '[policy."/"]\nturns = true\n'))
    assert keeps_turns(reopen(home, '[policy."/users/"]\nturns = true\n'))


def test_a_second_machine_follows_the_first_as_it_changes(new_node, tmp_path, serve, reopen):
    first = new_node("first", settings=STRICT)
    serve(first)
    Node.at(tmp_path / "second").join(first.invite(device=True).code)
    second = reopen(tmp_path / "second")
    assert not keeps_turns(second)

    reopen(first.agent.home.path, '[policy."/users"]\npersist = ["episodic"]\n')
    assert second.sync().errors == [] and keeps_turns(second)
    with pytest.raises(NodeError, match="keeps no semantic"):
        second.remember("Ann has moved", scope="/users/ann")

    assert keeps_turns(reopen(first.agent.home.path, ""))
    second.sync()
    assert second.remember("Ann has moved", scope="/users/ann") and second.audit().ok


def test_a_command_without_the_sidecars_settings_does_not_lift_them(
    node, home, tmp_path, reopen, monkeypatch
):
    (file := tmp_path / "server.toml").write_text(STRICT)
    monkeypatch.setenv("AGENT_NODE_CONFIG", str(file))
    records = reopen(home).status().records
    monkeypatch.delenv("AGENT_NODE_CONFIG")
    plain = reopen(home)
    assert plain.status().records == records and not keeps_turns(plain)


def test_no_reader_gets_the_policy(new_node, bob, home):
    ann = new_node("ann", home=bob.agent.home.path, settings=STRICT)
    ann.grant(bob.address, "/")
    bob.follow(ann.address)
    bob.sync()
    authors = {(each.author, each.kind) for each in bob.audit(limit=100).latest}
    assert (ann.address, "policy") not in authors and (ann.address, "policy") in {
        (each.author, each.kind) for each in ann.audit(limit=100).latest
    }
