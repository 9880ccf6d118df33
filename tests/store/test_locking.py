import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

import httpx
import pytest

from agent_node import limits
from agent_node.errors import InvalidInput, StoreError
from agent_node.store import datafile, private_files
from agent_node.store.transaction import Cached
from support.nodes import cli_json, eventually

HOLD = """
import sys
from agent_node import Node
def hold(txn):
    txn.table("local").get(b"x")
    print(flush=True)
    sys.stdin.read()
getattr(Node.open().agent, sys.argv[1])(hold)
"""


@contextmanager
def holder(kind):
    """A process in the middle of a read or a write."""
    command = [sys.executable, "-c", HOLD, kind]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            yield process
        finally:
            process.kill()


@contextmanager
def paused(run):
    """Gives `run` a function to call on another thread, where it waits until the block ends."""
    entered, resume = threading.Event(), threading.Event()

    def pause(*arguments):
        entered.set()
        assert resume.wait(60)

    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(run, pause)
        try:
            assert entered.wait(60)
            yield outcome
        finally:
            resume.set()


def put(key, value):
    return lambda txn: txn.table("local").put(key, value)


def get(key):
    return lambda txn: txn.table("local").get(key)


def test_a_read_goes_on_beside_a_read_that_does_not_end(node):
    node.remember("tea", key="drink")
    assert node.get("drink").text == "tea"
    with paused(node.agent.read):
        assert node.get("drink").text == "tea"


def test_a_commit_that_waits_for_a_long_read_lets_other_reads_pass(node):
    store, worked = node.agent.store, threading.Event()
    store.write(put(b"k", b"old"))
    with ThreadPoolExecutor(2) as pool, paused(store.read):
        writing = pool.submit(store.write, lambda txn: (put(b"k", b"new")(txn), worked.set()))
        assert worked.wait(60)
        eventually(lambda: store._mapping._asked)
        assert pool.submit(store.read, get(b"k")).result(30) == b"old"
        assert not writing.done()
    assert store.read(get(b"k")) == b"new"


@pytest.mark.parametrize("fails", [False, True])
def test_reads_go_on_during_a_write_and_see_none_of_it_before_its_commit(node, fails):
    store, cached = node.agent.store, Cached()
    store.write(put(b"k", b"old"))

    def write(pause):
        def work(txn):
            put(b"k", b"new")(txn)
            cached.put(txn, "new")
            pause()
            if fails:
                raise InvalidInput("no")

        store.write(work)

    with paused(write):
        assert (store.read(get(b"k")), store.read(cached.get)) == (b"old", None)
    assert (store.read(get(b"k")), store.read(cached.get)) == ((b"old", None) if fails else (b"new", "new"))


def test_no_reader_sees_a_commit_in_part_while_threads_write_grow_and_compact(node):
    store, keys, done = node.agent.store, [b"%03d" % each for each in range(300)], threading.Event()

    def write(txn, number):
        txn.table("rows").put_many((key, b"%08d" % number * 40) for key in keys)
        txn.table("ballast").put(b"%d" % number, bytes(1_200_000))

    def versions(txn):
        return {value for _, value in txn.table("rows").scan()}

    def read():
        seen = set()
        while not done.is_set():
            (version,) = store.read(versions)
            seen.add(version)
        return seen

    store.write(lambda txn: write(txn, 0))
    with ThreadPoolExecutor(3) as pool:
        readers = [pool.submit(read) for _ in range(3)]
        try:
            for number in range(60):
                store.write(lambda txn, number=number: write(txn, number))
                if number in (5, 10):
                    node.compact()
        finally:
            done.set()
    assert all(len(each.result()) > 1 for each in readers)
    assert store.stat().st_size > 64 * limits.MIB and not store.faults()


def test_reads_go_on_while_compaction_copies_and_a_write_waits_for_it(node, home, monkeypatch):
    node.remember("tea", key="drink")
    node.get("drink")

    def compact(pause):
        sync = datafile.sync_path
        monkeypatch.setattr(datafile, "sync_path", lambda path: (pause(), sync(path)))
        node.compact()

    with ThreadPoolExecutor(1) as pool, paused(compact) as compaction:
        writing = pool.submit(node.remember, "coffee", key="drink")
        assert node.get("drink").text == cli_json(home, "get", "drink")["text"] == "tea"
        assert not writing.done()
    assert compaction.exception() is None and node.get("drink").text == "coffee"


@pytest.mark.parametrize("has_room", [True, False])
def test_writes_go_on_while_audit_checks_the_structure_if_a_copy_fits(node, monkeypatch, has_room):
    monkeypatch.setattr(datafile.DataFile, "has_room_for_copy", lambda file: has_room)

    def audit(pause):
        check = datafile.faults_in
        monkeypatch.setattr("agent_node.store.store.faults_in", lambda path: pause() or check(path))
        return node.audit()

    with ThreadPoolExecutor(1) as pool, paused(audit) as auditing:
        writing = pool.submit(node.remember, "tea")
        assert bool(wait([writing], 60 if has_room else 0.2).done) == has_room
    assert auditing.result().ok and not list(node.agent.folder.glob("spool-*"))


@pytest.mark.parametrize("kind", ["read", "write"])
def test_a_stopped_holder_is_named_and_callers_get_an_error(node, home, serve, kind):
    node.remember("tea", key="drink")
    node.get("drink")
    sidecar = serve(node)
    with holder(kind) as process:
        assert httpx.get(f"{sidecar.peer_url}/healthz").json() == {"ok": True}
        process.send_signal(signal.SIGSTOP)
        named = f"Process {process.pid} "
        with pytest.raises(StoreError, match=named) as refusal:
            sidecar.client.remember("coffee", key="drink")
        assert refusal.value.code == "store_locked"
        assert sidecar.client.get("drink").text == "tea"
        health = httpx.get(f"{sidecar.peer_url}/healthz")
        assert health.status_code == 503 and named in health.json()["error"]["message"]
        if kind == "read":
            assert named in json.dumps(cli_json(home, "doctor", status=1))
    sidecar.client.remember("coffee", key="drink")
    eventually(lambda: httpx.get(f"{sidecar.peer_url}/healthz").status_code == 200)


def test_a_holder_that_never_lets_go_ends_in_an_error(node, monkeypatch):
    monkeypatch.setattr(limits, "LOCK_WAIT_SECONDS", 0.1)
    monkeypatch.setattr(limits, "STOPPED_HOLDER_SECONDS", 0.1)
    with holder("write"), pytest.raises(StoreError, match="has held the store's lock"):
        node.remember("coffee")
    node.remember("coffee")


def test_on_macos_a_sync_reaches_the_drive(tmp_path, monkeypatch):
    """Linux has no such command, so the system call is the one part that is stood in for."""
    asked = []
    monkeypatch.setattr(private_files.fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(private_files.fcntl, "fcntl", lambda descriptor, command: asked.append(command))
    monkeypatch.setattr(os, "fsync", lambda descriptor: asked.append("fsync"))
    private_files.sync_path(tmp_path)
    assert asked == [51]
