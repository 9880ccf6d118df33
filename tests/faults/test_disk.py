import json
import random
import re
import shutil
import socket
import subprocess
import sys

import pytest

from agent_node import Node
from support import workloads
from support.needs import absent, program
from support.nodes import run_cli

CALLS = ["pwrite64", "write", "writev", "fdatasync", "fsync", "/^rename"]


def traced(home, folder, *options):
    """Run each step once under strace. Returns the notes, and how many times it made the traced call."""
    ours, theirs = socket.socketpair()
    trace = [program("strace"), "--follow-forks", "--seccomp-bpf", "--output", folder / "trace", *options]
    work = [sys.executable, "-B", workloads.__file__, home, folder, str(theirs.fileno())]
    with ours, theirs:
        done = subprocess.run([*trace, *work], pass_fds=[theirs.fileno()], capture_output=True, text=True)
        theirs.close()
        notes = [json.loads(line) for line in ours.makefile()]
    assert done.returncode == 0, done.stderr
    return notes, (folder / "trace").read_text()


@pytest.mark.timeout(3_600)
@pytest.mark.parametrize("call", CALLS)
def test_each_write_sync_and_rename_may_fail(new_node, home, tmp_path, call):
    node, author = workloads.prepare(new_node, home)
    notes, trace = traced(home, tmp_path, f"--trace={call}")
    assert all(state != "error" for state, _ in notes)
    count = trace.count(call.lstrip("/^"))
    turns = range(1, count + 1) if workloads.LONG else sorted({1, count // 3 + 1, count})
    injected = 0
    for turn in turns:
        error = "ENOSPC" if turn % 2 else "EIO"
        more, trace = traced(home, tmp_path, f"--trace={call}", f"--inject={call}:error={error}:when={turn}")
        injected += "(INJECTED)" in trace
        notes += [note for note in more if note[0] != "error"]
        workloads.check(node, notes)
    assert injected and author.audit().ok
    print(f"{call}: failed {injected} of {count} calls in turn")


FILL = """
import json, os, sys
from agent_node import Node, NodeError
home = sys.argv[1]
Node.at(home).register(chain="sol")
with open(home + "/ballast", "wb") as ballast:
    ballast.write(bytes(5 * 2**20))
node, written, errors = Node.open(home=home), 0, []
try:
    while True:
        node.remember(value=[written, "x" * 20_000], key=f"k{written}")
        written += 1
except NodeError as error:
    errors.append(error.code)
try:
    node.compact()
except NodeError as error:
    errors.append(error.code)
readable = node.get(f"k{written - 1}") is not None
os.unlink(home + "/ballast")
node.remember("room again")
node.compact()
print(json.dumps([errors, readable, written > 10, len(node.list_memories(limit=999)) - written, node.audit().ok]))
"""


FORGET = """
import json, os, sys, time, httpx
from contextlib import suppress
from agent_node import Node, NodeError
home = sys.argv[1]
Node.at(home).register(chain="sol")
node = Node.open(home=home)
node.remember("Ann likes quokkaberry jam", scope="/users/ann")
node.compact()
url, seen = node.serve(port=0, peer_port=0).peer_url + "/healthz", []
with suppress(OSError), open(home + "/ballast", "wb", buffering=0) as ballast:
    while True:
        ballast.write(bytes(4096))
try:
    seen.append(node.forget(scope="/users/ann").prose())
except NodeError as error:
    seen.append(error.message)
seen.append(httpx.get(url, trust_env=False).text)
os.unlink(home + "/ballast")
node.forget(scope="/users/ann")
while httpx.get(url, trust_env=False).status_code != 200:
    time.sleep(0.1)
node.close()
print(json.dumps([*seen, b"quokkaberry" in (node.agent.folder / "data.mdb").read_bytes()]))
"""


def on_a_small_disk(tmp_path, script):
    mount = f'mount -t tmpfs -o size=7m tmpfs "{tmp_path}"'
    private = [program("unshare"), "--map-root-user", "--mount", "sh", "-c"]
    if subprocess.run([*private, mount], capture_output=True).returncode:
        absent("this machine allows no private mount")
    command = [f'{mount} && exec "$0" -c "$1" "$2"', sys.executable, script, tmp_path / "home"]
    done = subprocess.run([*private, *command], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_full_disk_is_named_and_loses_nothing(tmp_path):
    assert on_a_small_disk(tmp_path, FILL) == [["disk_full", "disk_full"], True, True, 1, True]


def test_on_a_full_disk_forget_says_what_to_free_and_health_fails(tmp_path):
    said, health, is_left = on_a_small_disk(tmp_path, FORGET)
    assert re.search(r"Free \d+ MiB", said) and not is_left
    assert '"ok":false' in health and "disk_full" in health


@pytest.mark.timeout(3_600)
def test_a_corrupted_store_is_named_or_unharmed_and_never_looks_empty(node, home, tmp_path):
    for number in range(300):
        node.remember(f"note {number}", key=f"k{number % 50}")
    node.compact()
    records, everything = node.status().records, node.list_memories(status="all", limit=999)
    path = node.agent.folder / "data.mdb"
    node.close()
    sound, chance, named = path.read_bytes(), random.Random(3), 0
    for _ in range(300 if workloads.LONG else 12):
        shutil.rmtree(tmp_path / "copy", ignore_errors=True)
        shutil.copytree(home, tmp_path / "copy")
        size = chance.choice([1, 64, 4_096])
        at = chance.randrange(len(sound) // size) * size
        damaged = sound[:at] + chance.choice([bytes(size), chance.randbytes(size)]) + sound[at + size :]
        (tmp_path / "copy" / path.relative_to(home)).write_bytes(damaged)
        done = run_cli(tmp_path / "copy", "audit", "--json")
        assert done.returncode in (0, 1) and "Traceback" not in done.stderr, (at, size, done.stderr)
        if done.returncode:
            named += 1
            assert "restore" in done.stdout, (at, size, done.stdout)
        else:  # The damage lies in free space, or in what `reindex` derives again.
            assert json.loads(done.stdout)["records"] == records, (at, size)
            with Node.open(home=tmp_path / "copy") as copy:
                copy.reindex()
                assert copy.list_memories(status="all", limit=999) == everything, (at, size)
    assert named
