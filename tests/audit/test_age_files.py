"""Encrypted exports, against the `age` tool in both directions."""

import errno
import io
import json
import os
import tempfile

import pyrage
import pytest

from agent_node import Client, Node, NodeError
from agent_node.audit import age_files, verifier
from agent_node.store.home import Home
from support.age import age, new_key
from support.nodes import cli_json, files_holding

WORD = "xylophone"


@pytest.fixture
def key(tmp_path):
    return new_key(tmp_path / "key.txt")


@pytest.fixture
def filled(node):
    """Its bundle is several of age's chunks long, and longer than a pipe holds."""
    for _ in range(3):
        node.remember(value=[WORD, os.urandom(20).hex(), "-" * 70_000], scope="/users/ann")
    return node


def test_the_age_tool_opens_an_export_with_any_recipients_key(filled, home, key, tmp_path):
    other, sealed = new_key(tmp_path / "other.txt"), tmp_path / "bundle.age"
    cli_json(home, "export", sealed, "--recipient", key.recipient, "--recipient", other.recipient)
    assert WORD.encode() not in sealed.read_bytes()
    (tmp_path / "plain").write_bytes(age("-d", "-i", key.file, sealed))
    assert age("-d", "-i", other.file, sealed) == (tmp_path / "plain").read_bytes()
    report = filled.audit(tmp_path / "plain")
    assert report.ok and report.records >= 3


def test_readable_exports_are_encrypted_too_and_over_http(node, start, key, tmp_path):
    node.remember(f"Always tune the {WORD}", type="constraint")
    sidecar = start(node)
    with Client(sidecar.url, token=sidecar.token) as client:
        client.export(tmp_path / "lines", format="jsonl", recipient=[key.recipient])
    assert WORD in json.loads(age("-d", "-i", key.file, tmp_path / "lines"))["text"]
    node.export(tmp_path / "notes.md", format="markdown", recipient=key.recipient)
    assert WORD.encode() in age("-d", "-i", key.file, tmp_path / "notes.md")
    with pytest.raises(NodeError, match="one file"):
        node.export(tmp_path / "notes", format="markdown", recipient=key.recipient)
    with pytest.raises(NodeError, match="encrypted with age"):
        node.import_memories(tmp_path / "lines")


def test_a_wrong_recipient_writes_nothing_and_is_not_quoted(node, key, tmp_path):
    secret = key.file.read_text().split()[-1]
    (folder := tmp_path / "out").mkdir()
    for wrong, cause in [(secret, "a secret key"), (key.recipient[:-1], "mistyped"), ("", "mistyped")]:
        with pytest.raises(NodeError, match=f"Recipient 2 is {cause}") as refused:
            node.export(folder / "bundle", recipient=[key.recipient, wrong])
        assert secret not in refused.value.message
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize("size", [10, 70_000, 1_000_000])
def test_a_disk_that_fills_is_reported_even_at_the_last_byte(key, size):
    class Small(io.BytesIO):
        def write(self, data):
            if self.tell() + len(data) > min(size, 70_000):
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data)

    recipients = age_files.parse_recipients([key.recipient])
    with pytest.raises(OSError, match="No space"), age_files.encrypting(Small(), recipients) as plain:
        plain.write(bytes(size))


@pytest.fixture
def sealed(filled, key, tmp_path):
    """A bundle that the `age` tool encrypted."""
    filled.export(tmp_path / "bundle")
    age("-r", key.recipient, "-o", tmp_path / "bundle.age", tmp_path / "bundle")
    return tmp_path / "bundle.age"


def test_audit_and_restore_read_what_the_age_tool_wrote(filled, home, sealed, key, tmp_path):
    plain = filled.audit(tmp_path / "bundle")
    assert filled.audit(sealed, identity=key.file) == plain
    (tmp_path / "armored").write_bytes(age("-a", "-r", key.recipient, tmp_path / "bundle"))
    assert filled.audit(tmp_path / "armored", identity=key.file) == plain
    wallet = next((home / "wallets").iterdir())
    cli_json(tmp_path / "new", "restore", sealed, "--identity", key.file, "--key-file", wallet)
    with Node.open(home=tmp_path / "new") as new:
        assert new.list_memories() == filled.list_memories()


def test_an_audit_puts_no_plain_byte_on_the_disk(filled, sealed, key, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    seen, walk = [], verifier._walk

    def look_then_walk(*arguments, **options):  # By now the whole bundle is in the scratch store.
        seen.append((len(list(scratch.rglob("data.mdb"))), files_holding(scratch, WORD)))
        walk(*arguments, **options)

    monkeypatch.setattr(verifier, "_walk", look_then_walk)
    assert filled.audit(sealed, identity=key.file).ok
    assert seen == [(1, [])]


def test_a_missing_or_wrong_identity_is_named(node, sealed, key, start, tmp_path):
    secret = key.file.read_text().split()[-1]
    wrong = {
        "public": (key.recipient.encode(), "no line starts with AGE-SECRET-KEY-1"),
        "commented": (f"# {secret}".encode(), "no line starts with"),
        "cut": (f"# a key\n{secret[:-1]}".encode(), "line 2 is cut"),
        "wide": (secret.encode("utf-16"), "not UTF-8"),
        "locked": (age("-a", "-r", key.recipient, key.file), "itself encrypted"),
        "huge": (bytes(2**20 + 1), "at most 1 MiB"),
    }
    causes = {None: "Add --identity", new_key(tmp_path / "other").file: "other recipients", secret: "No such"}
    for name, (content, cause) in wrong.items():
        (tmp_path / name).write_bytes(content)
        causes[tmp_path / name] = cause
    for identity, cause in causes.items():
        with pytest.raises(NodeError, match=cause) as refused:
            node.audit(sealed, identity=identity)
        assert secret[20:40] not in refused.value.message
    sidecar = start(node)
    with Client(sidecar.url, token=sidecar.token) as client, pytest.raises(NodeError, match="command line"):
        client.audit(sealed, identity=key.file)


def test_an_identity_file_may_have_several_keys_and_come_from_windows(key, tmp_path):
    other = new_key(tmp_path / "other")
    text = f"\ufeff{other.file.read_text()}\n  {key.file.read_text()}".replace("\n", " \r\n")
    (tmp_path / "both").write_bytes(text.encode())
    read = age_files.read_identities(tmp_path / "both")
    assert [str(each.to_public()) for each in read] == [other.recipient, key.recipient]


@pytest.mark.parametrize("armored", [False, True])
def test_a_passphrase_file_is_named(node, key, tmp_path, armored):
    (tmp_path / "file").write_bytes(pyrage.passphrase.encrypt(b"text", "passphrase", armored=armored))
    with pytest.raises(NodeError, match="encrypted with a passphrase"):
        node.audit(tmp_path / "file", identity=key.file)


def test_a_changed_or_cut_file_fails_the_audit_and_restores_nothing(node, home, sealed, key, tmp_path):
    whole, payload = sealed.read_bytes(), sealed.read_bytes().index(b"\n--- ") + 49
    changed = [
        whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in (payload - 9, 999, -70_000, -1)
    ]
    cut = [whole[:size] for size in (30, payload, payload + 16 + 65_552, -1)]
    for data in [*changed, *cut, whole + b"\0"]:
        sealed.write_bytes(data)
        [problem] = node.audit(sealed, identity=key.file).problems
        assert problem.message.startswith("Changed or damaged. The encrypted file was changed or cut short")
    with pytest.raises(NodeError, match=r"^Changed or damaged"):
        Node.at(tmp_path / "new").restore(
            sealed, identity=key.file, key_file=next((home / "wallets").iterdir())
        )
    assert Home(tmp_path / "new").addresses() == []


def test_a_bundle_that_was_changed_before_it_was_encrypted_fails_too(node, sealed, key, tmp_path):
    changed = (tmp_path / "bundle").read_bytes().replace(WORD.encode(), b"saxophone")
    sealed.write_bytes(age("-r", key.recipient, input=changed))
    assert "not what its exporter signed" in node.audit(sealed, identity=key.file).problems[0].message
