"""Forgotten bytes leave the disk with no `compact`, and a large store spends little of its time on that."""

import subprocess
import sys

import pytest

from agent_node import Node, times
from agent_node.maintenance import compaction
from support.erasures import compaction_took
from support.nodes import ENCRYPTED, eventually, files_holding, make_node, run_cli

WORD = "quokkaberry"


@pytest.fixture
def planted(node, home):
    id = node.remember(f"Ann likes {WORD} jam", scope="/users/ann").id
    assert ENCRYPTED or files_holding(home, WORD)
    return id


@pytest.mark.parametrize("with_sidecar", [False, True])
def test_they_go_before_the_command_ends(node, home, planted, start, with_sidecar):
    compaction_took(node, seconds=1)
    if with_sidecar:
        start(node)
    done = run_cli(home, "forget", planted)
    assert "The bytes leave the disk as this command ends." in done.stdout and not done.stderr
    assert not files_holding(home, WORD) and node.erasures().erasures[0].complete


def test_they_go_before_a_node_closes(node, home, planted):
    assert node.forget(planted).bytes.on_closing
    node.close()
    assert not files_holding(home, WORD)


def test_they_go_from_a_node_that_is_never_closed(home, planted):
    subprocess.run(
        [sys.executable, "-c", f"import agent_node; agent_node.Node.open().forget('{planted}')"], check=True
    )
    assert not files_holding(home, WORD)


def test_they_go_from_a_node_that_stays_open(node, home, planted, monkeypatch):
    monkeypatch.setattr(compaction, "_SOONEST_SECONDS", 0)
    node.forget(planted)
    eventually(lambda: not node.status().erasure_pending)
    assert not files_holding(home, WORD)


def test_a_sidecar_removes_them_within_a_minute(node, home, planted, serve):
    sidecar = serve(node)
    promised = sidecar.client.forget(planted).bytes
    assert not promised.on_closing and times.parse_time(promised.gone_by) < times.now() + 60 * times.SECOND
    eventually(lambda: not node.status().erasure_pending)
    assert not files_holding(home, WORD)


def test_a_large_store_rests_nineteen_times_as_long_as_it_works_and_says_so(node, home, planted, skip_time):
    compaction_took(node, seconds=10)
    forgotten = node.forget(planted)
    wait = times.parse_time(forgotten.bytes.gone_by) - times.now()
    assert 150 < wait / times.SECOND <= 210 and "The bytes leave the disk by about 20" in forgotten.prose()
    node.close()
    for seconds, is_pending in [(100, True), (100, True), (0, False)]:
        skip_time(seconds=seconds)
        with Node.open() as again:
            assert again.status().erasure_pending is is_pending
    assert not files_holding(home, WORD)


def test_a_sync_within_one_home_clears_the_other_agent_s_file_too(home):
    with make_node(home, "author") as author:
        with make_node(home, "reader") as reader:
            memory = author.remember(f"Ann likes {WORD} jam")
            author.grant(reader.address, "/")
            reader.follow(author.address)
            reader.sync()
            assert reader.list_memories()
        author.forget(memory.id)
        author.sync()
    assert not files_holding(home, WORD)


def test_an_undone_verdict_is_no_erasure(node):
    memory = node.remember("Acme renews in March")
    node.review(memory.id, "quarantine")
    node.review(memory.id, "undo")
    assert (node.audit().forgotten, node.records(marked=True).records) == (0, [])
    assert not node.status().erasure_pending and not node.erasures().erasures
