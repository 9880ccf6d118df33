"""`backup` and `restore`, from one machine to a new one."""

import io
import threading

import httpx
import pytest

from agent_node import Client, Node, NodeError
from agent_node.accounts import backups
from agent_node.audit import frames
from agent_node.audit.verifier import audit_bundle
from agent_node.chain.spending import Signed
from agent_node.errors import Unauthorized
from agent_node.social import payments
from support.age import age, new_key
from support.nodes import cli_json, files_holding, texts
from support.wire import dial, share

ANN = "/users/ann"


@pytest.fixture
def old(tmp_path, key_file, open_home):
    Node.at(tmp_path / "old").register(key_file=key_file, name="shop")
    node = open_home(tmp_path / "old")
    node.remember("Ann plays the xylophone", scope=ANN)
    return node


@pytest.fixture
def file(tmp_path):
    return tmp_path / "shop.backup"


@pytest.fixture
def restore(file, tmp_path, key_file, open_home):
    def restore(**options):
        restored = Node.at(tmp_path / "new").restore(file, **{"key_file": key_file, **options})
        return open_home(tmp_path / "new"), restored.warning

    return restore


def works(sidecar, token):
    with Client(sidecar.url, token=token) as client:
        try:
            return texts(client.list_memories()) == ["Ann plays the xylophone"]
        except Unauthorized:
            return False


def test_tokens_work_again_on_a_new_machine_with_their_limits(old, file, restore, start, skip_time):
    before = start(old, proxy="http://127.0.0.1:9/v1")
    ann, revoked, late = (old.token(scope=ANN, name=name).token for name in ("ann", "revoked", "late"))
    reader, expired = old.token(read_only=True).token, old.token(ttl="1h").token
    old.token(revoke="revoked")
    skip_time(days=1)
    assert cli_json(old.agent.home.path, "backup", file)["records"] == 1
    assert old.backup(file).tokens == 5  # With the owner's and the proxy's.
    assert file.stat().st_mode & 0o077 == 0
    assert ann.encode() not in file.read_bytes() and old.agent.key.seed not in file.read_bytes()
    old.token(revoke="late")

    new, warning = restore()
    after = start(new, proxy="http://127.0.0.1:9/v1")
    assert (new.agent.name, after.token) == ("shop", before.token)
    assert httpx.URL(after.proxy_url).path == httpx.URL(before.proxy_url).path
    assert [works(after, each) for each in (before.token, ann, reader)] == [True] * 3
    assert [works(after, each) for each in (revoked, expired)] == [False] * 2
    assert works(after, late) and "5 token(s) work again, also any that was revoked since" in warning
    for token, scope in [(ann, "/users/bob"), (reader, ANN)]:
        with Client(after.url, token=token) as client, pytest.raises(NodeError, match="This token is"):
            client.remember("too much", scope=scope)
    assert new.token(revoke="late").revoked == 1 and not works(after, late)


def test_a_restore_can_leave_the_tokens_out(old, file, restore, start):
    owner, ann = start(old).token, old.token(scope=ANN).token
    old.backup(file)
    new, warning = restore(tokens=False, name="copy")
    after = start(new)
    assert [works(after, each) for each in (after.token, owner, ann)] == [True, False, False]
    assert "token" not in warning and new.agent.name == "copy"


def test_local_choices_come_back_but_invitations_do_not(old, file, restore, new_node, start):
    notary, source = new_node("notary"), new_node("source")
    notary.witness_for(old.address)
    old.witness(notary.address, url=start(notary).peer_url)
    old.witness_for(notary.address)
    source.remember("Acme renews in March", scope="/sales")
    share(source, old, "/sales")
    assert old.recall("Acme", run="quote")
    paid = Signed("solana:test", old.address, "tx", b"raw", 7)
    old.agent.write(lambda txn: payments.SIGNED.put(txn, paid, b"\xffpurpose"))
    old.invite("/", url="http://127.0.0.1:9")
    old.backup(file)

    new, _ = restore()
    for kind, (slot, _) in backups._SLOTS.items():
        before, after = (each.agent.read(lambda txn, slot=slot: list(slot.items(txn))) for each in (old, new))
        assert before == after and (before or kind in ("unfollowed", "learned")), kind
    assert new.invitations().invitations == [] != old.invitations().invitations
    new.remember("Ann has moved", scope=ANN)
    assert new.sync().errors == []
    assert new.witness().witnesses[0].last_witnessed


def test_settings_are_handed_back_and_only_their_policy_is_applied(old, file, restore):
    settings = '[policy."/users"]\nturns = false\n'
    (old.agent.home.path / "config.toml").write_text(settings)
    old.backup(file)
    new, warning = restore()
    aside = new.agent.home.path / f"config-{new.address}.toml"
    assert aside.read_text() == settings and str(aside) in warning
    assert not new.agent.configured.policy and new.agent.settings.policy["/users"].turns is False


def test_a_server_restores_with_its_mounted_credential_and_no_wallet(
    old, file, restore, new_node, tmp_path, monkeypatch
):
    reader = new_node("reader")
    share(old, reader, ANN)
    old.backup(file)
    old.remember("written after the backup", scope=ANN)
    dial(reader, old)
    monkeypatch.setenv("AGENT_NODE_CREDENTIAL", str(old.agent.folder / "agent.json"))
    new, warning = restore(key_file=None)
    assert new.agent.binding == old.agent.binding and "mount a new credential" in warning
    new.remember("written after the restore", scope=ANN)
    dial(reader, new)
    assert len(reader.list_memories()) == len(new.list_memories()) == 3
    assert reader.audit().ok and new.audit().ok


def test_a_backup_is_sound_while_others_write_and_forget(old, file):
    done = threading.Event()

    def churn():
        while not done.is_set():
            old.forget(old.remember("passing", scope="/churn").id)

    (writer := threading.Thread(target=churn)).start()
    try:
        for _ in range(5):
            old.backup(file)
            assert old.audit(file).problems == []
    finally:
        done.set()
        writer.join()


def test_a_changed_token_or_version_restores_nothing(old, file, restore, tmp_path):
    old.token(scope="/users/ann", name="ann")
    old.backup(file)
    whole = file.read_bytes()
    at = whole.rindex(b"/users/ann")
    for changed in (whole[:at] + b"/users/bob" + whole[at + 10 :], whole[:19] + b"\1" + whole[20:]):
        file.write_bytes(changed)
        with pytest.raises(NodeError, match=r"^Changed or damaged"):
            restore()
        assert [each.name for each in (tmp_path / "new").iterdir()] == ["home.lock"]


def test_only_a_backup_may_hold_local_state(old):
    writer = frames.BundleWriter(
        file := io.BytesIO(), old.agent.key, frames.Opening(old.agent.binding, 0, True)
    )
    writer.add(frames.LocalFrame("token", []))
    writer.finish()
    file.seek(0)
    assert "only a backup" in audit_bundle(file, 1, lambda size: None).problems[0].message


def test_an_encrypted_home_gets_to_another_with_no_plain_copy(tmp_path, file, key_file, start, monkeypatch):
    (tmp_path / "password").write_text("correct horse battery staple")
    monkeypatch.setenv("AGENT_NODE_PASSWORD_FILE", str(tmp_path / "password"))
    key = new_key(tmp_path / "key.txt")
    Node.at(tmp_path / "old").register(key_file=key_file, encrypt=True)
    with Node.open(home=tmp_path / "old") as old:
        old.remember("Ann plays the xylophone", scope=ANN)
        owner, ann = start(old).token, old.token(scope=ANN).token
        with pytest.raises(NodeError, match="--recipient"):
            old.backup(file)
        old.backup(file, recipient=key.recipient)
    assert age("-d", "-i", key.file, file).startswith(frames.MAGIC + b"\0\2")

    with pytest.raises(NodeError, match="Add --encrypt"):
        Node.at(tmp_path / "new").restore(file, identity=key.file, key_file=key_file)
    Node.at(tmp_path / "new").restore(file, identity=key.file, key_file=key_file, encrypt=True)
    assert [files_holding(tmp_path, each) for each in ("xylophone", ANN, owner)] == [[], [], []]
    with Node.open(home=tmp_path / "new") as new:
        after = start(new)
        assert works(after, owner) and works(after, ann)
