"""What leaves an encrypted home is encrypted, and an export says what it holds."""

import pytest

from agent_node import Client, Node, NodeError
from support.age import new_key
from support.nodes import ENCRYPTED, cli_json, files_holding, run_cli, texts

pytestmark = pytest.mark.skipif(ENCRYPTED, reason="Compares a plain home with an encrypted one.")

ANN = "/users/ann"


def fill(node):
    node.learn([{"role": "user", "content": "Is the harpsichord in tune?"}], scope=ANN, session="chat")
    node.remember("Ship the xylophone", scope=ANN, type="decision")
    return node.recall("xylophone", run="r")[0].id


@pytest.fixture
def sealed(home, tmp_path, monkeypatch):
    monkeypatch.setattr("agent_node.store.encrypted.keys.PASSWORD_COST", (1, 8192))
    (file := tmp_path / "password").write_text("open sesame\n")
    monkeypatch.setenv("AGENT_NODE_PASSWORD_FILE", str(file))
    Node.at(home).register(chain="sol", encrypt=True)
    with Node.open(home=home) as node:
        yield node


def test_nothing_leaves_in_the_clear_unless_that_is_asked_for(sealed, tmp_path):
    id, out = fill(sealed), tmp_path / "out"
    recipient = new_key(tmp_path / "key.txt").recipient
    out.mkdir()
    ways = {
        "all.bundle": sealed.export,
        "all.backup": sealed.backup,
        "scope.bundle": lambda file, **how: sealed.export(file, scope=ANN, **how),
        "one.bundle": lambda file, **how: sealed.export(file, id=id, **how),
        "run.bundle": lambda file, **how: sealed.export(file, run="r", **how),
        "all.jsonl": lambda file, **how: sealed.export(file, format="jsonl", **how),
        "all.md": lambda file, **how: sealed.export(file, format="markdown", **how),
        "run.html": lambda file, **how: sealed.audit(run="r", report=file, **how),
        "all.html": lambda file, **how: sealed.audit(report=file, **how),
    }
    for name, write in ways.items():
        with pytest.raises(NodeError, match=r"--recipient.*--no-encrypt"):
            write(out / name)
        assert not list(out.iterdir())
        write(out / name, recipient=recipient)
        assert (out / name).read_bytes().startswith(b"age-encryption.org/")
        write(out / name, encrypt=False)
        assert b"xylophone" in (out / name).read_bytes()
        (out / name).unlink()
    with pytest.raises(NodeError, match="--no-encrypt"):
        sealed.export(out / "notes", format="markdown")
    with pytest.raises(NodeError, match="not both"):
        sealed.export(out / "both", recipient=recipient, encrypt=False)
    assert not list(out.iterdir())


def test_an_encrypted_file_is_neither_restored_nor_reported_in_the_clear(sealed, tmp_path):
    fill(sealed)
    sealed.export(file := tmp_path / "all.age", recipient=new_key(key := tmp_path / "key.txt").recipient)
    elsewhere = Node.at(tmp_path / "elsewhere")
    with pytest.raises(NodeError, match="Add --encrypt"):
        elsewhere.restore(file, identity=key)
    with pytest.raises(NodeError, match="--no-encrypt"):
        elsewhere.audit(file, identity=key, report=tmp_path / "page.html")


def test_a_second_machine_is_encrypted_like_the_first(sealed, serve, tmp_path):
    fill(sealed)
    sidecar, code = serve(sealed), sealed.invite(device=True).code
    with Client(sidecar.url, token=sidecar.token) as client, pytest.raises(NodeError, match="--no-encrypt"):
        client.export(tmp_path / "over-http")

    no_password = {"AGENT_NODE_PASSWORD_FILE": "", "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"}
    no_password |= {name: str(tmp_path) for name in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")}
    refused = run_cli(second := tmp_path / "second", "join", code, env=no_password)
    assert refused.returncode == 1 and "--no-encrypt" in refused.stderr and "PASSWORD_FILE" in refused.stderr

    Node.at(second).join(code)  # The refusal has not used the code up.
    with Node.open(home=second) as node:
        assert node.status().encrypted and texts(node.list_memories()) == ["Ship the xylophone"]
    assert not files_holding(second, "xylophone")

    cli_json(
        plain := tmp_path / "plain", "join", sealed.invite(device=True).code, "--no-encrypt", env=no_password
    )
    assert files_holding(plain, "xylophone")


@pytest.mark.parametrize("format", ["bundle", "jsonl"])
def test_conversations_leave_with_a_scope_only_when_asked_for(node, tmp_path, format):
    fill(node)

    def exported(**how):
        notice = node.export(file := tmp_path / "file", format=format, **how).notice
        assert b"xylophone" in file.read_bytes() and (format == "jsonl" or node.audit(file).ok)
        return b"harpsichord" in file.read_bytes(), notice

    has_turn, notice = exported(scope=ANN)
    assert not has_turn and "1 version(s) of memories" in notice and "unless you add --turns" in notice
    assert exported(scope=ANN, turns=True)[0] and not exported(turns=False)[0]
    has_turn, notice = exported()
    assert has_turn and "1 turn(s) of conversations" in notice and "in the clear" in notice


def test_no_file_replaces_a_wallet_a_key_or_the_password(sealed, home, tmp_path):
    own = [
        *home.glob("wallets/*"),
        *home.glob("*/agent.json"),
        home / "encryption.json",
        tmp_path / "password",
    ]
    before = [each.read_bytes() for each in own]
    for file in own:
        for write in (sealed.export, sealed.backup, lambda file, **how: sealed.audit(report=file, **how)):
            with pytest.raises(NodeError, match="would be lost"):
                write(file, encrypt=False)
    assert len(own) == 4 and [each.read_bytes() for each in own] == before
