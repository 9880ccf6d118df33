import fcntl
import multiprocessing
import os
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from agent_node import Node
from agent_node.errors import InvalidInput, StoreError
from agent_node.log.scopes import scope_digests
from agent_node.maintenance.indexes import FOLLOWERS
from agent_node.replica import effects
from agent_node.store import branches
from support.nodes import cli_json, eventually, texts


def python(code, *arguments, **options):
    return subprocess.Popen([sys.executable, "-c", code, *map(str, arguments)], **options)


def test_closing_one_of_two_opens_leaves_the_other_working(node):
    second = Node.open()
    second.close()
    second.close()
    node.remember("still here")
    assert texts(node.list_memories()) == ["still here"]
    with pytest.raises(StoreError, match="closed"):
        second.status()


def test_eight_processes_that_remember_one_text_leave_one_memory(node):
    code = (
        "import sys; from agent_node import Node; n = Node.open(); sys.stdin.read(); n.remember('the same')"
    )
    racers = [python(code, stdin=subprocess.PIPE) for _ in range(8)]
    for racer in racers:
        racer.stdin.close()
    assert [racer.wait() for racer in racers] == [0] * 8
    assert texts(node.list_memories(status="all")) == ["the same"]


def test_one_process_grows_the_map_and_compacts_while_another_reads_and_writes(node):
    code = """
from agent_node import Node
with Node.open() as node:
    for number in range(150):
        node.remember(value=[number, " " * 1_000_000], scope="/big")
    node.forget(scope="/big")
    node.compact()
"""
    grower, written, largest = python(code), 0, 0
    while grower.poll() is None:
        written += 1
        node.remember(f"small {written}", key=f"k{written}")
        assert node.get(f"k{written}").text == f"small {written}"
        largest = max(largest, node.agent.store.stat().st_size)
    assert grower.returncode == 0 and largest > 128 * 2**20
    assert len(node.list_memories(limit=10_000)) == min(written, 10_000)
    assert node.audit().ok


def _write_in_child(node):
    node.remember("from the child")


def test_a_forked_child_and_its_parent_both_go_on(node):
    node.remember("before")
    child = multiprocessing.get_context("fork").Process(target=_write_in_child, args=(node,))
    child.start()
    node.remember("from the parent")
    child.join()
    assert sorted(texts(node.list_memories())) == ["before", "from the child", "from the parent"]
    assert node.audit().ok


def test_waiting_writes_share_a_commit_and_one_failure_is_not_anothers(node):
    store = node.agent.store
    node.remember("first")

    def while_blocked(works):
        with (store.folder / "writer.lock").open() as lock, ThreadPoolExecutor(len(works) + 1) as pool:
            fcntl.flock(lock, fcntl.LOCK_EX)
            futures = [pool.submit(store.write, work) for work in works]
            eventually(lambda: len(store._line) == len(works))
            fcntl.flock(lock, fcntl.LOCK_UN)
        return futures

    assert len({future.result() for future in while_blocked([lambda txn: txn] * 5)}) == 1

    def fail(txn):
        txn.table("local").put(b"failed", b"")
        raise InvalidInput("no")

    good, bad = while_blocked([lambda txn: txn.table("local").put(b"good", b"1"), fail])
    assert good.exception() is None and isinstance(bad.exception(), InvalidInput)
    assert store.read(lambda txn: [txn.table("local").get(key) for key in (b"good", b"failed")]) == [
        b"1",
        None,
    ]


def test_threads_see_their_own_writes(node):
    def work(number):
        for version in range(20):
            node.remember(f"{number}.{version}", key=f"k{number}")
            assert node.get(f"k{number}").text == f"{number}.{version}"
        return threading.get_ident()

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(work, range(8)))) > 1
    assert len(node.list_memories()) == 8


@pytest.mark.parametrize("keep", [None, 0, 100, 8192, 0.5])
def test_a_missing_or_cut_store_is_named_and_never_opened_as_empty(node, home, keep):
    for number in range(200):
        node.remember(f"note {number} " * 50)
    node.compact()
    path = node.agent.folder / "data.mdb"
    node.close()
    if keep is None:
        path.unlink()
    else:
        os.truncate(path, int(path.stat().st_size * keep) if keep == 0.5 else keep)
    error = cli_json(home, "list", status=1)["error"]
    assert error["code"] == "store_damaged" and "restore" in error["message"]


def test_a_sound_store_whose_last_pages_were_never_written_still_opens(node):
    chance = random.Random(1)

    def churn(txn):
        table, keys = txn.table("churn"), [chance.randbytes(12) for _ in range(400)]
        for key in keys:
            table.put(key, bytes(chance.choice([10, 300, 9000])))
        for key in keys[3:]:
            table.delete(key)

    node.remember("kept")
    file = node.agent.store._file
    file.pad = lambda used: None  # As if the process were killed right after each commit.
    for _ in range(50):
        node.agent.write(churn)
        if file.path.stat().st_size < file._used_bytes(file.env()):
            break
    else:
        pytest.fail("LMDB no longer leaves a file short, so `pad` can go")
    node.close()
    with Node.open() as again:
        assert texts(again.list_memories()) == ["kept"]


def test_compaction_keeps_every_table_and_no_byte_of_a_deleted_row(node):
    keys = [b"%05d" % number for number in range(20_000)]
    other = python(
        "from agent_node import Node; Node.open().agent.write(lambda t: t.table('theirs').put(b'k', b'v'))"
    )

    def fill(txn):
        for number, key in enumerate(keys):
            gone = number % 3 == 0
            txn.table("rows").put(key + b"~" * 9 * gone, (b"~" if gone else b"k") * (number % 211))

    node.agent.write(fill)
    node.agent.write(lambda txn: [txn.table("rows").delete(key + b"~" * 9) for key in keys[::3]])
    assert other.wait() == 0
    node.compact()
    assert b"~~~~" not in (node.agent.folder / "data.mdb").read_bytes()
    assert node.agent.read(lambda txn: (txn.table("rows").count(), txn.table("theirs").get(b"k"))) == (
        13_333,
        b"v",
    )


def test_logs_stay_whole_whichever_is_written_in_a_streak(node):
    chance, written = random.Random(2), {"/a": [], "/b": [], "/c": []}
    for turn in range(60):
        scope = chance.choice(list(written))
        for _ in range(chance.choice([1, 1, 2, 20])):
            written[scope].append(node.remember(f"note {chance.random()}", scope=scope).id)
        if turn % 20 == 19:
            node.compact()

    def stored(txn, scope, start, end):
        (branch,) = branches.under(txn, node.address, scope_digests(scope))
        return [record.id.hex() for record in branch.records(start, end)]

    for scope, ids in written.items():
        for start, end in [(0, None), *(sorted(chance.sample(range(len(ids) + 5), 2)) for _ in range(50))]:
            assert node.agent.read(partial(stored, scope=scope, start=start, end=end)) == ids[start:end]
    assert node.audit().ok


def test_a_lost_head_is_named_and_no_older_one_stands_in(node):
    for number in range(5):
        node.remember(f"note {number}")
    node.agent.write(lambda txn: [txn.table("branches").delete(n.to_bytes(4) + b"z") for n in range(9)])
    assert [problem.code for problem in node.audit().problems] == ["store_damaged"]


def test_a_newer_store_is_refused_by_name(node):
    node.agent.write(lambda txn: txn.table("meta").put(b"format", b"4"))
    node.close()
    with pytest.raises(StoreError, match="format version 4"):
        Node.open()


def test_derived_tables_can_be_dropped_and_rebuilt(node, new_node):
    reader = new_node("reader")
    for number in range(300):
        node.remember(f"version {number}", key=f"k{number % 7}", ttl="1d" if number % 5 else None)
    node.forget(key="k3")
    node.grant(reader.address, "/")
    before = node.list_memories(status="all", limit=1000), node.peers()

    def rebuild(txn):
        for follower in FOLLOWERS:
            follower.clear(txn)
        effects.rebuild(txn)

    node.agent.write(rebuild)
    assert (node.list_memories(status="all", limit=1000), node.peers()) == before


def test_an_agents_folder_is_private(node):
    assert node.agent.folder.stat().st_mode & 0o777 == 0o700
