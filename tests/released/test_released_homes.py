"""Plain homes that releases stored, with what `format-1` lacks. Never write these files again.

`quirks-1` is of 570f1fb: a scope that looks like another, LangGraph's items, and a hot row.
`conversations-1` is of acc67f7: turns, a request to forget, a traced run, messages, receipts and a capped token.
`store-3` is of 0.2.0: a named speaker in a time zone, the marks of an erased chat, a thread, and an exact proof.
"""

import lmdb
import pytest

from agent_node import Node
from agent_node.adapters.langgraph import NodeStore
from agent_node.store.datafile import FORMAT, HOT_ROW
from support.nodes import files_holding, texts
from support.released import FOLDER, unpack_home

ALLERGY = "I'm allergic to peanuts."
SISTER = "My sister is coming with her husband. His name is Tom. He's coeliac."


@pytest.fixture
def quirks(home):
    with Node.open(home=unpack_home("quirks-1", home)) as node:
        yield node


@pytest.fixture
def shop(home):
    with Node.open(home=unpack_home("conversations-1", home)) as node:
        yield node


def stored_rows(home):
    """The store's format, and its hot row."""
    (file,) = home.glob("*/data.mdb")
    with lmdb.open(str(file), subdir=False, lock=False, readonly=True, max_dbs=2, lib_version=0) as env:
        meta = env.open_db(b"meta", create=False)
        with env.begin() as txn:
            return int(txn.get(b"format", db=meta)), txn.get(HOT_ROW)


def test_opening_rewrites_a_store_in_a_format_that_older_releases_refuse(home):
    version, hot_row = stored_rows(unpack_home("quirks-1", home))
    assert version == 1 and hot_row
    (leftover := next(home.glob("*/data.mdb")).with_name("compacting.mdb")).write_text("streak")
    with Node.open(home=home) as node:
        node.remember("streak 3", scope="/streak")
        assert sorted(texts(node.list_memories(scope="/streak"))) == [f"streak {each}" for each in range(4)]
        assert node.audit().ok
    assert stored_rows(home) == (FORMAT, None) and not leftover.exists()


def test_a_look_alike_scope_is_read_with_no_notice_and_forgotten(quirks):
    found = quirks.list_memories(scope="/sales ")
    assert (texts(found), found.notice) == (["old"], None)
    assert quirks.forget(scope="/sales ").forgotten == 1


def test_langgraph_reads_its_items(quirks):
    found = NodeStore(quirks).search(("docs",), query="Acme", filter={"n": 1})
    assert [each.value for each in found] == [{"body": "Acme renews", "n": 1}] * 2


def test_turns_and_their_lessons_are_whole_and_reach_a_prompt(shop):
    for _ in ("as stored", "indexed again"):
        said = {ALLERGY, "Noted, no peanuts.", SISTER, "I'll keep the menu free of gluten."}
        assert set(texts(shop.turns(scope="/users/ann"))) == said
        assert ALLERGY in texts(shop.list_memories(scope="/users/ann"))
        assert "coeliac" in shop.context("Is Tom coeliac?", scope="/users/ann").text
        assert "Leeds" not in shop.context("Do I live in Leeds?", scope="/users/bob", standing=True).text
        shop.reindex()
    assert shop.audit().ok


def test_a_conversation_that_it_holds_is_not_stored_twice(shop):
    messages = [{"role": "user", "content": ALLERGY}, {"role": "assistant", "content": "Noted, no peanuts."}]
    shop.learn(messages, scope="/users/ann", session="first", at="2026-03-02T10:00:00Z")
    assert len(shop.turns(scope="/users/ann").turns) == 4


def test_its_run_is_traced_and_proved(shop, tmp_path):
    assert set(texts(shop.trace(run="order-17").memories)) == {ALLERGY, "Noted, no peanuts."}
    shop.export(tmp_path / "run.bundle", run="order-17")
    for bundle in (tmp_path / "run.bundle", FOLDER / "conversations-1" / "run.bundle"):
        assert Node.at(tmp_path / "empty").audit(bundle).ok


def test_its_messages_receipts_and_token_hold(shop):
    messages = {(each.text, each.receipted, each.scope) for each in shop.interactions().interactions}
    assert messages == {("Ann's parcel is late", True, "/users/ann"), ("It arrives on Friday", True, None)}
    (erasure,) = shop.erasures().erasures
    assert erasure.complete and [each.state for each in erasure.wallets] == ["compacted"] * 2
    assert [(each.name, each.source) for each in shop.token(list=True).tokens] == [("model", "model")]


def test_forgetting_its_user_leaves_no_word(shop, home):
    shop.forget(scope="/users/ann")
    shop.compact()
    assert not [word for word in ("peanuts", "coeliac", "parcel is late") if files_holding(home, word)]
    assert shop.audit().ok


def test_a_store_of_format_3_keeps_its_speakers_marks_threads_and_proofs(home, tmp_path):
    with Node.open(home=unpack_home("store-3", home)) as node:
        for _ in ("as stored", "indexed again"):
            block = node.context("peanuts", scope="/users/ann").text
            assert all(each in block for each in ("2026-03-02", "Ann", ALLERGY))
            node.reindex()
        erased = [{"role": "user", "content": "I am allergic to latex."}]
        again = node.learn(erased, scope="/users/bob", session="gloves", at="2026-03-03T10:00:00Z")
        assert again.left_out and not node.turns(scope="/users/bob").turns
        reply, question = node.interactions().interactions
        assert (reply.text, reply.reply_to, question.receipted) == ("Yes, we can", question.id, True)
        assert [each.scope for each in node.peers().grants] == ["/returns"]
        assert node.audit().ok
    assert Node.at(tmp_path / "empty").audit(FOLDER / "store-3" / "run.bundle").ok
