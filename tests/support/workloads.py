"""Work for the fault tests to interrupt. Each step notes what the node has acknowledged, for a later check."""

import json
import os
import socket
import sys
import uuid
from pathlib import Path

from agent_node import Node, NodeError

LONG = bool(os.environ.get("LONG_FAULTS"))


def write(node, folder, note):
    key = uuid.uuid4().hex
    node.remember("an earlier version", key=key)
    node.remember(f"written {key}", key=key)
    note("present", f"written {key}")


def import_rows(node, folder, note):
    rows = [f"imported {uuid.uuid4().hex}" for _ in range(40)]
    path = Path(folder) / f"rows-{os.getpid()}.jsonl"
    try:
        path.write_text("".join(json.dumps({"text": row}) + "\n" for row in rows))
    except OSError:
        return
    node.import_memories(path, scope="/imported")
    path.unlink()
    for row in rows:
        note("present", row)


def sync(node, folder, note):
    text = f"synced {uuid.uuid4().hex}"
    with Node.open("author", home=node.agent.home.path) as author:
        author.remember(text, scope="/shared")
    if not node.sync().errors:
        note("present", text)


def forget_and_compact(node, folder, note):
    text = f"forgotten {uuid.uuid4().hex}"
    node.forget(node.remember(text).id)
    note("absent", text)
    node.compact()


STEPS = [write, import_rows, sync, forget_and_compact]


def prepare(new_node, home):
    node, author = new_node("agent", home), new_node("author", home)
    author.grant(node.address, "/shared")
    node.follow(author.address)
    return node, author


def repeat(step, home, folder):
    """Until it is killed. A note is one appending write, so it is whole or missing."""
    notes = os.open(Path(folder) / "notes", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    while True:
        with Node.open("agent", home=home) as node:
            for _ in range(3):
                step(node, folder, lambda *note: os.write(notes, json.dumps(note).encode() + b"\n"))


def check(node, notes):
    held, cursor = set(), ""
    while cursor is not None:
        page = node.list_memories(limit=10_000, cursor=cursor or None)
        held |= {memory.text for memory in page}
        cursor = page.next
    assert [text for state, text in notes if (text in held) != (state == "present")] == []
    assert node.audit().problems == []


if __name__ == "__main__":
    # Each step once. Notes go to a socket, whose calls no test makes fail.
    home, folder, descriptor = sys.argv[1:]
    channel = socket.socket(fileno=int(descriptor))

    def send(*note):
        channel.sendall(json.dumps(note).encode() + b"\n")

    for each in STEPS:
        try:
            with Node.open("agent", home=home) as opened:
                each(opened, folder, send)
        except NodeError as error:
            send("error", error.code)
