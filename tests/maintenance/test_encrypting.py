"""An encrypted home: what its files give away, and what a wrong password, a kill or a changed byte does."""

import base64
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys

import lmdb
import pytest

from agent_node import Client, Node, NodeError
from agent_node.log.scopes import scope_digests
from agent_node.recall.postings import term_hash
from agent_node.store.encrypted import keys
from agent_node.store.local import tag
from agent_node_identity import load_wallet
from support.age import new_key
from support.needs import program
from support.nodes import cli_json, files_holding, run_cli, texts

SCOPE, SESSION, RUN = "/users/quetzal", "marzipan-session", "zeppelin-run"
SAID = "I am allergic to gooseberries."


@pytest.fixture
def password_file(tmp_path, monkeypatch):
    (file := tmp_path / "password").write_text("crème brûlée\n")
    monkeypatch.setenv("AGENT_NODE_PASSWORD_FILE", str(file))
    return file


def fill(node):
    node.remember("The xylophone ships on Friday", scope=SCOPE, key="delivery", session=SESSION)
    node.remember(
        "A long one. " + "The harpsichord is tuned. " * 80, scope="/notes", metadata={"by": "ocarina"}
    )
    node.learn([{"role": "user", "content": SAID}], scope=SCOPE, session=SESSION)
    assert node.recall("xylophone", scope=SCOPE, run=RUN)
    return node.token(scope=SCOPE, name="narwhal").token


def answers(node):
    found = node.recall("xylophone harpsichord")
    return (
        node.list_memories(status="all"),
        node.turns(scope=SCOPE),
        texts(found),
        node.token(list=True),
        node.trace(run=RUN),
    )


def giveaways(node):
    """Words and secrets, and the hashes by which the plain store files them."""
    seed = node.agent.key.seed
    words = [
        "xylophone",
        "harpsichord",
        "ocarina",
        "gooseberries",
        "quetzal",
        "marzipan",
        "zeppelin",
        "narwhal",
    ]
    hashes = [term_hash("xylophon"), scope_digests(SCOPE)[-1][:8], tag(SESSION)[:8], tag(RUN)[:8]]
    return [*words, *hashes, base64.b64encode(seed)]


def contents(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file() and path.suffix != ".lock"}


@pytest.fixture
def walletless(node, home, monkeypatch):
    """A filled plain home that is quick to encrypt: its wallet has been moved away, and a password costs little."""
    monkeypatch.setattr(keys, "PASSWORD_COST", (1, 8_192))
    fill(node)
    shutil.rmtree(home / "wallets")
    return node


def test_encrypting_keeps_every_answer_and_leaves_nothing_to_read_or_confirm(
    node, home, password_file, start
):
    fill(node)
    with start(node) as sidecar:
        admin_token = sidecar.token
    node.compact()  # So that the indexes' newest keys are in the file too.
    (key_file,) = (home / "wallets").iterdir()
    wallet, before = load_wallet(key_file), answers(node)
    needles = [*giveaways(node), admin_token, key_file.read_bytes().strip()]
    assert all(files_holding(home, needle) for needle in needles)
    (home / ".partial-killed").mkdir()
    (home / ".partial-killed" / "data.mdb").write_text("xylophone")

    with (node.agent.folder / "data.mdb").open("rb") as old_file:
        assert Node.at(home).encrypt().encrypted == [node.address]
        assert not old_file.read().strip(b"\0")

    assert [needle for needle in needles if files_holding(home, needle)] == []
    with Node.open() as again, start(again) as sidecar:
        assert answers(again) == before
        assert again.status().encrypted and again.audit().ok
        assert sidecar.token == admin_token
        assert ("encryption", "ok") in [(each.check, each.status) for each in again.doctor().checks]
    assert load_wallet(key_file, password=lambda: "crème brûlée").secret == wallet.secret
    assert Node.at(home).encrypt().encrypted == []


def test_a_home_that_is_encrypted_from_the_start_serves_syncs_and_forgets(
    home, password_file, serve, bob, tmp_path
):
    made = cli_json(home, "register", "--encrypt", "--chain", "sol")
    with Node.open() as node:
        scoped, sidecar = fill(node), serve(node, "--proxy", "http://127.0.0.1:9/v1")
        with Client(sidecar.url, token=scoped) as user:
            assert user.get("delivery").text == "The xylophone ships on Friday"
        (rows := tmp_path / "rows.jsonl").write_text('{"text": "The gooseberries are ripe"}')
        assert sidecar.client.import_memories(rows).imported == 1
        sidecar.client.export(page := tmp_path / "page.md", format="markdown", encrypt=False)
        assert "gooseberries" in page.read_text()

        node.grant(bob.address, SCOPE)
        bob.follow(made["address"], url=sidecar.peer_url)
        bob.sync()
        assert "The xylophone ships on Friday" in texts(bob.list_memories())
        needles = [*giveaways(node), sidecar.token, sidecar.ready["proxy_url"].rpartition("/proxy/")[2]]
        assert [needle for needle in needles if files_holding(home, needle)] == []

        assert b"xylophone" in decrypted_rows(node) and term_hash("xylophon") in decrypted_rows(node)
        node.forget(scope=SCOPE)
        node.compact()
        bob.sync()
        assert texts(bob.list_memories()) == []
        assert b"xylophone" not in decrypted_rows(node) and term_hash("xylophon") not in decrypted_rows(node)
        # The wallet that it made opens with the home's password.
        node.invite(device=True, key_file=made["key_file"], url=sidecar.peer_url)


def sealed_rows(file):
    with lmdb.open(str(file), subdir=False, lock=False, readonly=True, max_dbs=128) as env:
        with env.begin() as raw:
            names = [name for name, _ in raw.cursor() if name != b"catalog"]  # It has keys alone.
        for name in names:
            with env.begin(db=env.open_db(name, create=False)) as raw:
                yield from [
                    (name, number, sealed)
                    for number, sealed in raw.cursor()
                    if name != b"meta" or not any(number)
                ]


def decrypted_rows(node):
    """All that someone with the password can get from the file."""
    key, copy = node.agent.home.key.get(), node.agent.home.path.parent / "copy.mdb"
    shutil.copy(node.agent.folder / "data.mdb", copy)
    opened = []
    for name, place, sealed in sealed_rows(copy):
        of_table = key.for_purpose(f"table {name.decode()}")
        opened.append(of_table.open(sealed, len(place)) or of_table.open(sealed, int.from_bytes(place)))
    return b"".join(opened)


def test_a_wrong_or_missing_password_is_named_and_changes_nothing(walletless, home, password_file, tmp_path):
    Node.at(home).encrypt()
    walletless.close()
    before = contents(home)
    (wrong := tmp_path / "wrong").write_text("crème brûlée ")
    for file, code, verb in [
        (wrong, "wrong_password", ("remember", "More")),
        (wrong, "wrong_password", ("encrypt", "--new-password-file", wrong)),
        ("", "no_password", ("register",)),
        ("crème brûlée", "no_password", ("status",)),
    ]:
        done = run_cli(home, *verb, "--json", env={"AGENT_NODE_PASSWORD_FILE": str(file)})
        assert (done.returncode, json.loads(done.stdout)["error"]["code"]) == (1, code)
        assert "brûlée" not in done.stdout + done.stderr and "Traceback" not in done.stderr
    assert contents(home) == before
    # As another editor, on another system, saves the same password.
    password_file.write_bytes("\ufeffcre\u0300me bru\u0302le\u0301e\r\n".encode())
    with Node.open() as node:
        assert node.get("delivery", scope=SCOPE)


def test_a_password_that_encrypts_nothing_yet_is_warned_of(home, password_file, serve, capfd):
    serve(home, "--create").stop()
    checks = cli_json(home, "doctor")["checks"]
    (warning,) = [each["message"] for each in checks if each["status"] == "warning"]
    assert "is not encrypted. Run `agent-node encrypt`" in warning and warning in capfd.readouterr().err


def test_an_empty_password_encrypts_nothing(walletless, home, password_file):
    password_file.write_text("\n")
    with pytest.raises(NodeError, match="empty"):
        Node.at(home).encrypt()
    assert not (home / "encryption.json").exists()


def test_a_new_password_rewrites_no_store_and_also_opens_the_wallet(
    home, password_file, tmp_path, monkeypatch
):
    made = Node.at(home).register(encrypt=True, chain="btc")
    opened_earlier = Node.open()
    before = contents(home / made.address)
    (new := tmp_path / "new").write_text("another one")
    assert Node.at(home).encrypt(new_password_file=new).password_changed
    assert contents(home / made.address) == before
    with pytest.raises(NodeError, match="is wrong"):
        Node.open()
    monkeypatch.setenv("AGENT_NODE_PASSWORD_FILE", str(new))
    with Node.open() as node:
        assert node.status().encrypted
    assert load_wallet(made.key_file, password=lambda: "another one").address == made.address
    with (
        opened_earlier,
        pytest.raises(NodeError, match="is wrong"),
    ):  # Rather than save a wallet under the old one.
        opened_earlier.register(name="late")


def test_a_changed_byte_is_damage_and_is_never_served(walletless, home, password_file):
    Node.at(home).encrypt()
    file = walletless.agent.folder / "data.mdb"
    walletless.close()
    with Node.open() as node:
        expected, sound, refused = answers(node), file.read_bytes(), 0
        shutil.copy(file, copy := home.parent / "sound.mdb")
        for _, _, sealed in sealed_rows(copy):
            damaged = sealed[:30] + bytes([sealed[30] ^ 1]) + sealed[31:]
            file.write_bytes(sound.replace(sealed, damaged))
            assert [each.code for each in audit_or_error(node)] == ["store_damaged"]
            try:
                assert answers(node) == expected
            except NodeError as error:
                assert error.code == "store_damaged"
                refused += 1
        assert refused


def audit_or_error(node):
    try:
        return node.audit().problems
    except NodeError as error:
        return [error]


def test_a_changed_byte_in_a_sealed_file_is_named(walletless, home, password_file):
    Node.at(home).encrypt()
    opened = Node.open()
    file = opened.agent.folder / "agent.json"
    sound = file.read_bytes()
    for at in range(0, len(sound), 7):
        file.write_bytes(sound[:at] + bytes([sound[at] ^ 4]) + sound[at + 1 :])
        with pytest.raises(NodeError, match=r"agent\.json is damaged"):
            opened.agent.home.credential(opened.address)
    opened.close()


def test_a_damaged_token_is_named_and_keeps_no_other_from_being_revoked(walletless, home, password_file):
    Node.at(home).encrypt()
    (file,) = (walletless.agent.folder / "tokens").iterdir()
    file.write_bytes(file.read_bytes()[:100] + file.read_bytes()[101:])
    with Node.open() as node:
        node.token(scope="/users/other", name="leaked")
        assert node.token(revoke="leaked").revoked == 1
        (problem,) = [each.message for each in node.doctor().checks if each.status == "problem"]
        assert (
            f"is damaged, and no longer works. Remove it with `agent-node token --revoke {file.name[:12]}`"
            in problem
        )
        assert node.token(revoke=file.name[:12]).revoked == 1
        assert node.doctor().ok


def encrypt_until_killed(home, syncs):
    """In a child that is killed just before its nth sync, and so between any two of the migration's steps."""
    if (child := os.fork()) == 0:
        count, sync = itertools.count(1), os.fsync
        os.fsync = lambda file: os.kill(os.getpid(), signal.SIGKILL) if next(count) == syncs else sync(file)
        try:
            Node.at(home).encrypt()
        except BaseException:
            os._exit(1)
        os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def test_a_kill_at_any_step_loses_nothing_and_a_second_run_finishes(
    walletless, home, password_file, tmp_path
):
    expected, needles = answers(walletless), giveaways(walletless)
    walletless.close()
    for syncs in itertools.count(1):
        shutil.copytree(home, copy := tmp_path / f"killed-{syncs}")
        if (status := encrypt_until_killed(copy, syncs)) == 0:
            break
        assert status == -signal.SIGKILL
        with Node.open(home=copy) as node:
            assert answers(node) == expected
            node.encrypt()
            assert answers(node) == expected and node.status().encrypted
        assert [needle for needle in needles if files_holding(copy, needle)] == []
    assert syncs > 8


def test_it_refuses_beside_a_sidecar_and_to_encrypt_only_a_new_agent(walletless, home, password_file, start):
    with start(walletless), pytest.raises(NodeError, match="Stop it"):
        Node.at(home).encrypt()
    with pytest.raises(NodeError, match="agent-node encrypt"):
        Node.at(home).register(encrypt=True)
    assert not (home / "encryption.json").exists()


def test_a_first_agent_that_fails_leaves_the_home_plain(home, password_file, bob, tmp_path, monkeypatch):
    monkeypatch.setattr(keys, "PASSWORD_COST", (1, 8_192))
    bob.backup(backup := tmp_path / "backup", recipient=(key := new_key(tmp_path / "key.txt")).recipient)
    (cut := tmp_path / "cut").write_bytes(backup.read_bytes()[:-9])
    (key_file,) = (bob.agent.home.path / "wallets").iterdir()
    empty = Node.at(home)
    for fails in (
        lambda: empty.restore(tmp_path / "absent", key_file=key_file, encrypt=True),
        lambda: empty.restore(backup, identity=key.file, encrypt=True),
        lambda: empty.restore(cut, identity=key.file, key_file=key_file, encrypt=True),
        lambda: empty.register(key_file=tmp_path / "absent", encrypt=True),
    ):
        with pytest.raises(NodeError):
            fails()
        assert contents(home) == {}
    empty.register(key_file=key_file)
    with Node.open() as node:
        assert not node.status().encrypted


def test_no_agent_is_sealed_with_a_key_that_has_left_the_disk(home, password_file, bob):
    (key_file,) = (bob.agent.home.path / "wallets").iterdir()
    (holder := Node.at(home)).encrypt()
    (home / "encryption.json").unlink()
    with pytest.raises(NodeError, match=r"encryption\.json"):
        holder.register(key_file=key_file)
    assert contents(home) == {}


def test_files_that_stay_plain_are_named(node, home, password_file, caplog):
    (key_file,) = (home / "wallets").iterdir()
    shutil.copy(key_file, f"{key_file}.bak")
    key_file.write_text(f"# My wallet\n{key_file.read_text()}")
    shutil.copytree(node.agent.folder, home / "old")
    Node.at(home).encrypt()
    node.close()
    with Node.open() as again:
        findings = " ".join(each.message for each in again.doctor().checks if each.status != "ok")
    for name in (f"{key_file} ", f"{key_file}.bak ", f"{home / 'old'} "):
        assert name in caplog.text and name in findings
    assert key_file.read_text().startswith("# My wallet")


def test_an_emptied_token_file_is_still_replaced_once_it_is_sealed(walletless, password_file, start):
    (walletless.agent.folder / "token").write_text("\n")
    walletless.close()
    with Node.open() as node:
        node.encrypt()
        assert start(node).token.startswith("an_")


def test_an_agent_without_its_homes_key_is_named_and_gets_no_new_one(walletless, home, password_file):
    Node.at(home).encrypt()
    walletless.close()
    (home / "encryption.json").unlink()
    with pytest.raises(NodeError, match=r"Put back the encryption\.json"):
        Node.at(home).encrypt()
    assert not (home / "encryption.json").exists()


KEYRING = """
set -e
printf unlock | gnome-keyring-daemon --unlock --components=secrets >/dev/null
"$0" -c '
import keyring, json, os, pathlib
from agent_node import Node
Node.at().encrypt()
account = json.loads((pathlib.Path(os.environ["AGENT_NODE_HOME"]) / "encryption.json").read_text())["key_id"]
print(keyring.get_password("agent-node", account))'
"$0" -m agent_node status --json
"""


def test_the_systems_keyring_keeps_the_password(walletless, home, tmp_path):
    program("gnome-keyring-daemon")
    desktop = {name: str(tmp_path) for name in ("HOME", "XDG_RUNTIME_DIR", "XDG_DATA_HOME")}
    command = [program("dbus-run-session"), "--", "sh", "-c", KEYRING, sys.executable]
    done = subprocess.run(command, env=os.environ | desktop, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    password, status = done.stdout.split("\n", 1)
    assert json.loads(status)["encrypted"] and password not in done.stderr

    # On a machine with no keyring, a copy of that password opens it.
    headless = {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={tmp_path}/no-bus"}
    assert "AGENT_NODE_PASSWORD_FILE" in run_cli(home, "status", env=headless).stderr
    (file := tmp_path / "copied").write_text(password)
    assert cli_json(home, "status", env=headless | {"AGENT_NODE_PASSWORD_FILE": str(file)})["encrypted"]
