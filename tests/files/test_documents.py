import json
import os

import pytest

from agent_node import Client
from agent_node.errors import InvalidInput
from agent_node.files.documents import sections
from support.chat_files import DAY, UNIX_DAY, chatgpt_chat, claude_code_record, lines
from support.nodes import texts

RULES = "# Rules\n\n## Tests\n\n- Run them first\n\n## Style\n\nUse tabs.\n"
BULLET_AND_TABLE = "# Setup\n\n- Never deploy on Fridays\n\n| Setting | Value |\n|---|---|\n| port | 8080 |\n"


def counts(result):
    return result.imported, result.skipped, result.retired


def test_a_document_is_cut_by_heading_and_loses_no_line():
    text = (
        "---\nglobs: src\n---\nBefore.\n\nTop\n===\n[a]: https://example.com\n\n"
        "## Build\n\n```sh\n# no heading\n```\n\n"
        "---\n\n## Never use npm\n\n# Other\n\n" + "\n\n".join(["word " * 500] * 2)
    )
    assert [(each.title, each.text[:40]) for each in sections(text)] == [
        ("", "globs: src\n\nBefore."),
        ("Top", "Top\n\n[a]: https://example.com"),
        ("Top > Build", "Top > Build\n\n```sh\n# no heading\n```"),
        ("Top > Never use npm", "Top > Never use npm"),
        *[("Other", ("Other\n\n" + "word " * 9)[:40])] * 2,
    ]


@pytest.mark.parametrize("name", ["CLAUDE.md", "notes.txt", "upload"])
def test_a_rule_beside_a_table_of_values_is_kept(node, saved, name):
    node.import_memories(saved(BULLET_AND_TABLE, name))
    (text,) = texts(node.list_memories())
    assert "Never deploy on Fridays" in text and "| port | 8080 |" in text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("rows.md", "# Memories\n\n| text | key |\n|---|---|\n| Tea | a |\n"),
        ("rows.txt", "My sheet\ntext\tkey\nTea\ta\n"),
    ],
)
def test_a_table_of_memories_is_still_rows_under_a_document_s_name(node, saved, name, content):
    node.import_memories(saved(content, name))
    assert node.get("a").text == "Tea"


def test_importing_again_updates_what_changed_and_retires_what_is_gone(node, saved):
    path = saved(RULES, "RULES.md")
    os.utime(path, (UNIX_DAY, UNIX_DAY))
    assert counts(node.import_memories(path)) == (2, 0, 0)
    assert {each.at[:10] for each in node.list_memories()} == {DAY[:10]}
    assert counts(node.import_memories(saved(RULES.replace("\n", "\r\n"), "RULES.md"))) == (0, 2, 0)

    path.write_text("# Rules\n\n## Style\n\nUse spaces.\n")
    os.utime(path, (UNIX_DAY - 9, UNIX_DAY - 9))
    assert counts(node.import_memories(path)) == (1, 0, 1)
    assert texts(node.list_memories()) == ["Rules > Style\n\nUse spaces."]

    path.write_text(RULES)
    assert counts(node.import_memories(path)) == (2, 0, 0)
    assert sorted(texts(node.list_memories())) == [
        "Rules > Style\n\nUse tabs.",
        "Rules > Tests\n\n- Run them first",
    ]


def test_a_folder_retires_its_deleted_files_and_nothing_else(node, tmp_path):
    for name in ("docs/a.md", "docs/sub/b.txt", "docs/.hidden/c.md", "docs/node_modules/d.md", "other/a.md"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"In {name}")
    node.import_memories(tmp_path / "other/a.md")
    node.import_memories(tmp_path / "docs/.hidden/c.md")
    node.import_memories(tmp_path / "docs/a.md", scope="/copy")
    assert counts(node.import_memories(tmp_path / "docs")) == (2, 0, 0)
    assert counts(node.import_memories(tmp_path / "docs/a.md")) == (0, 1, 0)

    (tmp_path / "docs/a.md").unlink()
    assert counts(node.import_memories(tmp_path / "docs")) == (0, 1, 1)
    left = ["In docs/.hidden/c.md", "In docs/a.md", "In docs/sub/b.txt", "In other/a.md"]
    assert sorted(each.rpartition("\n")[2] for each in texts(node.list_memories())) == left


def test_a_client_s_document_has_the_same_name_and_a_model_s_token_retires_nothing(node, serve, saved):
    node.import_memories(saved("Use tabs.", "style.txt"))
    sidecar = serve(node)
    with Client(sidecar.url, node.token(source="model").token) as model:
        assert model.import_memories(saved("", "style.txt")).retired == 0
    assert counts(sidecar.client.import_memories(saved("Use spaces.", "style.txt"))) == (1, 0, 0)
    assert texts(node.list_memories()) == ["style\n\nUse spaces."]


def test_each_section_names_its_note(node, saved):
    node.import_memories(saved("---\nrating: 4\n---\n", "Night Train.md"))
    node.import_memories(saved("## Verdict\n\nToo long.", "Day Boat.md"))
    assert sorted(texts(node.list_memories())) == [
        "Day Boat > Verdict\n\nToo long.",
        "Night Train\n\nrating: 4",
    ]
    assert "Night Train rating: 4" in " ".join(node.context("How did I rate Night Train?").text.split())


@pytest.mark.parametrize("form", ["first", "second", "quoted"])
def test_a_letta_file_gives_its_blocks_to_import_and_its_messages_to_learn(node, saved, form):
    def user(**packed):
        return {"role": "user", "created_at": DAY, "content": [{"type": "text", "text": json.dumps(packed)}]}

    call = {"function": {"name": "send_message", "arguments": '{"message": "Noted."}'}}
    reply = {"role": "assistant", "content": [{"type": "text", "text": "Thinking"}], "tool_calls": [call]}
    agent = {
        "name": "sam",
        "messages": [user(type="login"), user(type="user_message", message="I sail"), reply],
    }
    blocks = [{"label": "human", "value": "\nName: Chad\n"}, {"label": "empty", "value": ""}]
    file = {"agents": [agent], "blocks": blocks, "created_at": DAY}
    if form == "first":
        file = {**agent, "agent_type": "memgpt_agent", "core_memory": blocks, "created_at": DAY}
    path = saved(json.dumps(json.dumps(file) if form == "quoted" else file), "sam.af")

    assert "agent-node learn" in node.import_memories(path).notice
    assert [(each.text, each.at[:10]) for each in node.list_memories()] == [("human\n\nName: Chad", DAY[:10])]
    assert counts(node.import_memories(path)) == (0, 1, 0)
    assert node.learn(path).session == "letta-sam"
    assert sorted(texts(node.turns())) == ["I sail", "Noted."]


def test_one_page_of_hosted_mem0_gets_a_warning(node, saved):
    def page(id, **more):
        return {"count": 2, "next": None, "previous": None, "results": [{"id": id, "memory": id, **more}]}

    first = page("a") | {"next": "https://example.com/?page=2"}
    notice = node.import_memories(saved(json.dumps(first))).notice
    assert all(told in notice for told in ("1 of 2", "`next`", "`user_id`"))
    whole = [page("a", user_id="ann") | {"next": "2"}, page("b", user_id="ann") | {"previous": "1"}]
    assert node.import_memories(saved(json.dumps(whole))).notice is None
    assert "3 of 4" in node.import_memories(saved(json.dumps([first, *whole]))).notice


@pytest.mark.parametrize("name", ["empty.jsonl", "empty.md"])
def test_an_empty_file_gets_a_notice(node, saved, name):
    assert "no memories" in node.import_memories(saved("\n", name)).notice


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (json.dumps([chatgpt_chat("c", "Hi")]), "a ChatGPT export"),
        (json.dumps([{"uuid": "c", "name": "A chat", "chat_messages": []}]), "a Claude export"),
        (lines(claude_code_record("Hi")), "a Claude Code session log"),
        ('[{"role": "user", "content": "Hi"}]', "a conversation"),
        (b"PK\x03\x04\xff", "a zip"),
    ],
)
def test_a_conversation_given_to_import_is_named(node, saved, content, named):
    with pytest.raises(InvalidInput, match=f"{named}.*`agent-node learn FILE`"):
        node.import_memories(saved(content))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("CLAUDE.md", RULES),
        ("a.csv", "text\nTea\n"),
        ("a", '{"text": "Tea"}'),
        ("a", '{"results": [{"memory": "Tea"}]}'),
    ],
)
def test_memories_given_to_learn_are_named(node, saved, name, content):
    with pytest.raises(InvalidInput, match="`agent-node import FILE`"):
        node.learn(saved(content, name))


def test_a_bundle_is_sent_to_restore(node, tmp_path):
    node.export(tmp_path / "backup")
    for verb in (node.learn, node.import_memories):
        with pytest.raises(InvalidInput, match=r"a bundle.*`agent-node restore FILE`"):
            verb(tmp_path / "backup")
