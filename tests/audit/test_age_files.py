"""Encrypted exports, against the `age` tool in both directions."""

import errno
import io
import json
import os

import pytest

from agent_node import Client, NodeError
from agent_node.audit import age_files
from support.age import age, new_key
from support.nodes import cli_json

WORD = "xylophone"


@pytest.fixture
def key(tmp_path):
    return new_key(tmp_path / "key.txt")


@pytest.fixture
def filled(node):
    """Its bundle is several of age's chunks long, and longer than a pipe holds."""
    for _ in range(3):
        node.remember(value=[WORD, os.urandom(20).hex(), *range(30_000)], scope="/users/ann")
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
