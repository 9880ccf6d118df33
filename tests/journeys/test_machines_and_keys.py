"""Second machines, stolen keys, dead disks and copied homes."""

import shutil
from datetime import UTC, datetime

import pytest

from agent_node import Node, times
from agent_node.errors import NodeError
from support.nodes import cli_json, run_cli, texts
from support.wire import dial, share


def state(node):
    return sorted(texts(node.list_memories().memories))


def key_of(node):
    return node.agent.key.public.hex()


def copy_of(node, place):
    return shutil.copytree(node.agent.home.path, place)


def test_a_laptop_and_a_server_share_everything(machine, new_node):
    laptop, server, bob = machine("laptop"), machine("server"), new_node("bob")
    laptop.remember("Tuesday", scope="/plans", key="day")
    laptop.remember("private", scope="/diary")
    laptop.grant(bob.address, "/plans")
    dial(laptop, server)
    server.remember("Friday", scope="/plans", key="day")
    server.forget(scope="/diary")
    dial(laptop, server)
    bob.follow(laptop.address)
    dial(bob, server)
    assert state(laptop) == state(server) == state(bob) == ["Friday"]
    assert {each.node_key for each in laptop.keys().keys} == {key_of(laptop), key_of(server)}


@pytest.mark.parametrize("owner_hears_the_thief", [False, True])
def test_followers_agree_after_a_backdating_thief_is_revoked(
    owner_hears_the_thief, machine, new_node, key_file, open_home, tmp_path, monkeypatch
):
    laptop, server = machine("laptop"), machine("server")
    followers = fooled, warned, offline = [new_node(name) for name in ("fooled", "warned", "offline")]
    honest = laptop.remember("honest", scope="/sales")
    for follower in followers:
        share(laptop, follower)
    dial(server, laptop)
    theft = datetime.now(UTC)

    thief = open_home(copy_of(laptop, tmp_path / "thief"))
    thief.forget(honest.id)
    with monkeypatch.context() as patch:
        past = times.parse_time("2020-01-01")
        patch.setattr("time.time_ns", lambda: past * 1000)
        thief.remember("backdated", scope="/sales")
    if owner_hears_the_thief:
        dial(server, thief)
        assert state(server) == ["backdated"]
    dial(fooled, thief)
    assert state(fooled) == ["backdated"]

    planned = server.revoke(key_of(laptop), before=theft, dry_run=True)
    assert not any(each.revoked for each in server.keys().keys)
    revoked = server.revoke(key_of(laptop)[:8], before=theft, key_file=key_file)
    assert revoked.excluded == planned.excluded == (2 if owner_hears_the_thief else 0)
    assert [each.ids for each in revoked.reissue] == ([[honest.id]] if owner_hears_the_thief else [])

    dial(warned, server)
    with pytest.raises(NodeError, match="revoked"):
        dial(warned, thief)
    # The body that the thief erased comes back from a follower that still has it.
    for follower in (offline, fooled):
        dial(follower, server)
    for follower in followers:
        assert [each.node_key for each in follower.keys(laptop.address).keys if each.revoked] == [
            key_of(laptop)
        ]
    assert [state(each) for each in (server, *followers)] == [["honest"]] * 4


def test_a_new_pin_replaces_the_old_and_ended_access_stays_ended(machine, new_node, key_file):
    laptop, server, bob = machine("laptop"), machine("server"), new_node("bob")
    laptop.remember("early", scope="/sales")
    laptop.grant(bob.address, "/sales")
    cut = datetime.now(UTC)
    laptop.remember("late", scope="/sales")
    laptop.ungrant(bob.address, "/sales")
    dial(server, laptop)

    revoked = server.revoke(key_of(laptop), before=cut, key_file=key_file)
    assert f"grant {bob.address} /sales" in revoked.prose() and (
        len(revoked.kept_ended),
        revoked.reissue,
    ) == (1, [])
    assert server.ungrant(bob.address, "/sales").ungranted == 0
    assert (revoked.excluded, state(server)) == (2, ["early"])
    assert server.revoke(key_of(laptop), key_file=key_file).excluded == 2
    assert server.revoke(key_of(laptop), before="2100-01-01", key_file=key_file).excluded == 0
    assert state(server) == ["early", "late"]


def test_a_revocation_is_signed_elsewhere_in_two_steps(machine, wallet):
    laptop, server = machine("laptop"), machine("server")
    laptop.remember("kept")
    dial(server, laptop)
    home, command = server.agent.home.path, ("revoke", key_of(laptop), "--address", wallet.address)
    first = cli_json(home, *command)
    assert not first["revoked"]
    assert server.revoke(key_of(laptop), address=wallet.address).message == first["message"]

    laptop.remember("written while the wallet was fetched")
    dial(server, laptop)
    with pytest.raises(NodeError, match="not by"):
        server.revoke(key_of(laptop), signature=wallet.sign("another line").hex())
    assert cli_json(home, *command, "--signature", wallet.sign(first["message"]).hex())["excluded"] == 1
    assert state(server) == ["kept"]


def test_a_revocation_needs_the_wallet_and_a_known_key(node, machine, key_file):
    with pytest.raises(NodeError, match=r"Add --key-file .*wallets"):
        node.revoke(key_of(node))
    with pytest.raises(NodeError, match="is for"):
        node.revoke(key_of(node), key_file=key_file)
    laptop = machine("laptop")
    with pytest.raises(NodeError, match="--unseen"):
        laptop.revoke("ab" * 32, key_file=key_file)
    assert laptop.revoke("ab" * 32, key_file=key_file, unseen=True).revoked
    assert [each.node_key for each in laptop.keys().keys if each.revoked] == ["ab" * 32]


def test_an_only_node_revokes_its_own_key_and_goes_on_under_a_new_one(machine, new_node, key_file, open_home):
    old, bob = machine("laptop"), new_node("bob")
    old.remember("before")
    share(old, bob)
    old.revoke(key_of(old), key_file=key_file)
    with pytest.raises(NodeError, match="register again"):
        old.remember("refused")
    old.register(key_file=key_file)
    new = open_home(old.agent.home.path)
    new.remember("after")
    dial(bob, new)
    assert state(bob) == state(new) == ["after", "before"]
    assert [each.node_key for each in bob.keys(new.address).keys if each.revoked] == [key_of(old)]


def test_a_dead_disk_is_restored_from_a_bundle(machine, new_node, key_file, open_home, tmp_path):
    dead, bob = machine("dead"), new_node("bob")
    kept = dead.remember("Acme renews in March", scope="/sales")
    regretted = dead.remember("forgotten after the backup", scope="/sales")
    share(dead, bob, "/sales")
    dead.export(tmp_path / "backup")
    dead.forget(regretted.id)
    dial(bob, dead)

    done = run_cli(
        tmp_path / "new", "restore", tmp_path / "backup", "--key-file", key_file, "--name", "again"
    )
    assert done.returncode == 0 and "undone" in done.stderr
    restored = open_home(tmp_path / "new")
    assert key_of(restored) != key_of(dead)
    assert restored.recall("Acme").memories[0].id == kept.id
    assert len(state(restored)) == 2
    restored.remember("life goes on", scope="/sales")
    dial(restored, bob)
    assert state(restored) == state(bob) == ["Acme renews in March", "life goes on"]
    assert restored.audit().ok and bob.audit().ok


def test_a_restore_is_all_or_nothing(machine, wallet, node, key_file, tmp_path):
    dead, bundle, new = machine("dead"), tmp_path / "backup", Node.at(tmp_path / "new")
    dead.remember("kept")
    dead.export(bundle)
    (tmp_path / "cut").write_bytes(bundle.read_bytes()[:-1])
    another = next(node.agent.home.path.glob("wallets/*"))
    for file, options, cause in [
        (bundle, {}, "must sign"),
        (bundle, {"key_file": another}, "not " + wallet.address),
        (tmp_path / "cut", {"key_file": key_file}, "cut"),
    ]:
        with pytest.raises(NodeError, match=cause):
            new.restore(file, **options)
        assert not list(tmp_path.glob("new/*/*"))
    with pytest.raises(NodeError, match="already has"):
        dead.restore(bundle, key_file=key_file)

    first = new.restore(bundle, address=wallet.address)
    made = new.restore(bundle, address=wallet.address, signature=wallet.sign(first.message).hex())
    assert (made.node_key, made.message) == (first.node_key, None)


def test_a_dead_disk_is_recovered_from_a_peer(machine, new_node, serve, key_file):
    dead, bob = machine("dead"), new_node("bob")
    dead.remember("shared", scope="/sales")
    dead.remember("never shared", scope="/diary")
    share(dead, bob, "/sales")
    new = machine("new")
    new.follow(bob.address, url=serve(bob).peer_url)
    assert new.sync().errors == []
    assert [(each.text, each.author) for each in new.list_memories().memories] == [("shared", new.address)]

    new.revoke(key_of(dead), key_file=key_file)  # The grant died with the disk, so the pin leaves it out.
    new.sync()
    assert (state(new), state(bob)) == (["shared"], [])


@pytest.mark.parametrize("follower_meets_first", ["original", "copy"])
def test_a_copied_home_loses_nothing_and_shows_its_fork(
    follower_meets_first, machine, new_node, open_home, tmp_path
):
    original, bob = machine("original"), new_node("bob")
    original.remember("common")
    share(original, bob)
    copy = open_home(copy_of(original, tmp_path / "copy"))
    original.remember("left")
    copy.remember("right")
    both = [original, copy] if follower_meets_first == "original" else [copy, original]
    for node in both * 2:
        dial(bob, node)
    original.remember("left again")
    copy.remember("right again")
    for node in both * 2:
        dial(bob, node)
    assert (
        state(original)
        == state(copy)
        == state(bob)
        == ["common", "left", "left again", "right", "right again"]
    )
    for node in (original, copy, bob):
        assert [each.code for each in node.audit().problems] == ["fork"]


def test_a_rolled_back_home_gets_back_what_it_lost(machine, new_node, open_home, tmp_path):
    live, bob = machine("live"), new_node("bob")
    live.remember("common")
    share(live, bob)
    snapshot = copy_of(live, tmp_path / "snapshot")
    live.remember("after the snapshot")
    dial(bob, live)
    rolled_back = open_home(snapshot)
    rolled_back.remember("after the rollback")
    dial(bob, rolled_back)
    assert state(rolled_back) == state(bob) == ["after the rollback", "after the snapshot", "common"]
    assert [each.code for each in rolled_back.audit().problems] == ["fork"]


def test_a_running_follower_learns_of_a_revocation_and_then_refuses_the_thief(
    machine, new_node, key_file, open_home, serve, tmp_path
):
    laptop, bob = machine("laptop"), new_node("bob")
    laptop.remember("honest", scope="/sales")
    share(laptop, bob, "/sales")
    laptop.follow(bob.address, url=serve(bob).peer_url)
    thief = open_home(copy_of(laptop, tmp_path / "thief"))
    thief.remember("backdated", scope="/sales", at="2020-01-01")
    thief.sync()
    assert state(bob) == ["backdated", "honest"]

    laptop.revoke(key_of(laptop), key_file=key_file)
    laptop.sync()
    assert state(bob) == ["honest"]
    thief.remember("too late", scope="/sales")
    assert [each.code for each in thief.sync().errors] == ["revoked"]
    assert state(bob) == ["honest"]
