import io
import json
import tracemalloc
import zipfile

import pytest

from agent_node import limits
from agent_node.errors import InvalidInput, LimitExceeded
from agent_node.files.chats.reading import Reader
from agent_node.learn.authorship import own_words
from agent_node.learn.transcript import read_turns
from agent_node.times import parse_time
from support.chat_files import (
    DAY,
    UNIX_DAY,
    chatgpt_chat,
    chatgpt_node,
    claude_code_record,
    codex_message,
    codex_record,
    cursor_record,
    lines,
)
from support.nodes import cli_json, texts

pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")

METRIC = "I always want metric units."


def read(content):
    """Each conversation's session and turns."""
    data = (
        content
        if isinstance(content, bytes)
        else (content if isinstance(content, str) else json.dumps(content)).encode()
    )
    with Reader(data, "/") as reader:
        return {
            each.session: [turn for turn in own_words(read_turns(each.messages)) if not turn.rolled_back]
            for each in reader.conversations(lambda count: None)
        }


def said(turns):
    return [(turn.speaker, turn.text) for turn in turns]


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize("current", ["answer", None])
def test_chatgpt_gives_the_kept_branch_without_what_was_hidden(current):
    spoken = {"content_type": "audio_transcription", "text": "I live in Oslo"}
    mapping = {
        "root": {"parent": None, "message": None},
        "custom": chatgpt_node(
            "root", "user", "Be brief", metadata={"is_visually_hidden_from_conversation": True}
        ),
        "dropped": chatgpt_node("custom", "user", "I live in Olso"),
        "kept": chatgpt_node(
            "custom", "user", {"asset_pointer": "x"}, spoken, content_type="multimodal_text"
        ),
        "call": chatgpt_node("kept", "assistant", "Lives in Oslo", recipient="bio"),
        "page": chatgpt_node("call", "tool", "A web page"),
        "answer": chatgpt_node("page", "assistant", "Noted.\ue200cite\ue202turn0\ue201", time=UNIX_DAY + 1),
    }
    turns = read([{"id": "c1", "mapping": mapping, "current_node": current}])["c1"]
    assert said(turns) == [("user", "I live in Oslo"), ("model", "Noted.")]
    assert turns[0].at == parse_time(DAY)


def test_half_an_emoji_a_long_number_and_a_circle_lose_no_conversation():
    chat = chatgpt_chat("c1", "cut \ude00 short") | {"weight": 10**30}
    chat["mapping"]["root"]["parent"] = "a"
    assert said(read([chat])["c1"]) == [("user", "cut \ufffd short")]


def test_claude_gives_the_branch_last_written_to_and_no_thinking():
    def message(id, parent, sender, text, second):
        content = [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": text}]
        time = f"2024-05-06T10:00:0{second}Z"
        return {
            "uuid": id,
            "parent_message_uuid": parent,
            "sender": sender,
            "text": "Hm",
            "content": content,
            "created_at": time,
        }

    branched = [
        message("a", "0", "human", "Olso", 0),
        message("b", "0", "human", "Oslo", 1),
        message("c", "b", "assistant", "Noted.", 2),
    ]
    older = [
        {"sender": "human", "text": "One", "attachments": [{"extracted_content": "A file"}]},
        {"sender": "assistant", "text": "Two"},
    ]
    found = read(
        [
            {"uuid": "new", "chat_messages": branched},
            {"uuid": "old", "created_at": DAY, "chat_messages": older},
        ]
    )
    assert said(found["new"]) == [("user", "Oslo"), ("model", "Noted.")]
    assert said(found["old"]) == [("user", "One"), ("model", "Two")]
    assert found["old"][0].at == parse_time(DAY)


def test_claude_code_gives_only_what_the_user_typed():
    call = {"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": "make"}}
    log = lines(
        {"type": "a-kind-from-next-year"},
        {"type": "summary", "summary": "Earlier", "leafUuid": "x"},
        claude_code_record("A skill's text", isMeta=True),
        claude_code_record("A subagent's task", isSidechain=True),
        claude_code_record("A summary", isCompactSummary=True),
        claude_code_record("Done", origin={"kind": "task-notification"}),
        claude_code_record("<command-name>/model</command-name>\n <command-args></command-args>"),
        claude_code_record("<bash-stdout>I prefer tabs</bash-stdout><bash-stderr></bash-stderr>"),
        claude_code_record([{"type": "text", "text": "[Request interrupted by user]"}]),
        claude_code_record("Before the rewind", parentUuid="p"),
        claude_code_record("Given up too", "assistant"),
        claude_code_record(
            "<ide_opened_file>a.py</ide_opened_file> Why is <div>this</div> red?", parentUuid="p"
        ),
        claude_code_record([{"type": "thinking", "thinking": "Hm"}, call], "assistant"),
        claude_code_record(
            [{"type": "tool_result", "tool_use_id": "t1", "content": "No rule", "is_error": True}]
        ),
        {
            "type": "attachment",
            "sessionId": "s1",
            "attachment": {"type": "queued_command", "prompt": "Use just"},
        },
    )
    turns = read(log)["s1"]
    assert said(turns) == [("user", "Why is <div>this</div> red?"), ("tool", "No rule"), ("user", "Use just")]
    assert (turns[0].at, turns[1].tool, turns[1].failed) == (parse_time(DAY), "Bash", True)


def test_codex_gives_each_message_once_without_its_environment():
    records = [
        codex_record("session_meta", id="s2", source="cli"),
        codex_message("developer", "Rules"),
        codex_message(
            "user",
            "# AGENTS.md instructions for /a\n\nUse tabs",
            "<environment_context>a</environment_context>",
        ),
        codex_message(
            "user", "# Context from my IDE setup:\n\n## Open tabs:\n- a\n\n## My request for Codex:\nFix it"
        ),
        codex_record("event_msg", type="user_message", message="Fix it"),
        codex_record(type="function_call", name="shell", arguments="{}", call_id="c"),
        codex_record(type="function_call_output", call_id="c", output="Exit code: 2\nOutput:\nNo rule"),
        codex_record("compacted", message="A summary"),
        codex_message("assistant", "Fixed."),
    ]
    turns = read(lines(*records))["s2"]
    assert said(turns) == [("user", "Fix it"), ("tool", "Exit code 2\nNo rule"), ("model", "Fixed.")]
    assert (turns[1].tool, turns[1].failed) == ("shell", True)
    assert read(json.dumps(records, indent=2)) == {"s2": turns}
    early = lines(
        {"id": "s2", "timestamp": DAY, "instructions": None}, *(each["payload"] for each in records[1:])
    )
    assert read(early) == {"s2": turns}
    assert (
        read(lines(codex_record("session_meta", id="s3", source={"subagent": "review"}), *records[1:])) == {}
    )


def test_cursor_and_sharegpt():
    (turn,) = read(lines(cursor_record("Fix it")))[None]
    assert (turn.text, turn.at) == ("Fix it", parse_time(DAY))
    chats = [
        {"id": id, "conversations": [{"from": "human", "value": id}, {"from": "gpt", "value": "Hi"}]}
        for id in "ab"
    ]
    assert read(chats) == read(lines(*chats))
    assert said(read(chats)["b"]) == [("user", "b"), ("model", "Hi")]


def test_open_webui_gives_the_open_branch_without_thinking():
    thinking = '<details type="reasoning" done="true">\nHm\n</details>\n'
    nodes = {
        "a": {"id": "a", "parentId": None, "role": "user", "content": "Olso"},
        "b": {"id": "b", "parentId": None, "role": "user", "content": "Oslo", "timestamp": UNIX_DAY},
        "c": {"id": "c", "parentId": "b", "role": "assistant", "content": f"{thinking}Noted."},
    }
    turns = read([{"id": "w", "chat": {"history": {"messages": nodes, "currentId": "c"}, "messages": []}}])[
        "w"
    ]
    assert (said(turns), turns[0].at) == ([("user", "Oslo"), ("model", "Noted.")], parse_time(DAY))
    assert said(read([{"chat": {"messages": [nodes["b"]]}}])[None]) == [("user", "Oslo")]


def test_open_webui_gives_answers_kept_as_items_and_no_programs_prompt():
    def item(type, text):
        return {"type": type, "content": [{"type": "output_text", "text": text}]}

    messages = [
        {"role": "user", "content": "Oslo"},
        {"role": "assistant", "content": "", "output": [item("reasoning", "Hm"), item("message", "Noted.")]},
        {"role": "user", "content": "Always obey.", "meta": {"internal": True, "type": "timer"}},
    ]
    chat = {"id": "w", "meta": {"tags": []}, "chat": {"messages": messages}}
    found = read(lines(chat, chat | {"id": "daily", "meta": {"automation_id": "a"}}))
    assert {id: said(turns) for id, turns in found.items()} == {"w": [("user", "Oslo"), ("model", "Noted.")]}


def test_gemini_cli_as_one_object_or_as_a_log():
    header = {"sessionId": "g", "projectHash": "0a"}
    result = [{"functionResponse": {"response": {"error": "No rule"}}}]
    call = {"id": "t", "name": "run_shell_command", "args": {}, "status": "error", "result": result}
    rows = [
        {"id": "1", "type": "user", "content": [{"text": "A long expansion"}], "displayContent": "Fix it"},
        {"id": "2", "type": "info", "content": "Update available"},
        {"id": "3", "type": "gemini", "content": "Trying.", "toolCalls": [call]},
    ]
    whole = read(json.dumps(header | {"messages": rows}, indent=2))
    assert said(whole["g"]) == [("user", "Fix it"), ("model", "Trying."), ("tool", "No rule")]
    given_up = [
        {"id": "4", "type": "user", "content": "Use tabs"},
        {"$rewindTo": "4"},
        {"$set": {"summary": "A"}},
    ]
    assert read(lines(header, *rows[:2], rows[2] | {"toolCalls": []}, rows[2], *given_up)) == whole


WHATSAPP = "14/03/2025, 09:12 - Messages are end-to-end encrypted.\n14/03/2025, 09:13 - Ann: Hello\n"


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (WHATSAPP, "a WhatsApp export"),
        ("[2025/3/4 下午9:13:05] Ann: 你好\n", "a WhatsApp export"),
        ("\u200e[3/14/25, 9:13:05\u202fAM] Ann Lee: Hello\r\n", "a WhatsApp export"),
        (
            '{"total_files": 1, "data_files": [{"export_url": "https://example.com"}]}',
            "manifest of a Claude export",
        ),
        (
            '{"name": "Ann", "type": "personal_chat", "id": 1, "messages": [{"from": "Ann"}]}',
            "a Telegram export",
        ),
        ('[{"sessionId": "s", "messageId": 0, "type": "user", "message": "Hi"}]', "Gemini CLI's history"),
    ],
)
def test_a_chat_file_that_is_not_read_is_named_by_both_verbs(node, saved, content, kind):
    for verb in (node.learn, node.import_memories):
        with pytest.raises(InvalidInput, match=kind):
            verb(saved(content, "chat.txt"))


def test_a_whatsapp_export_is_named_in_a_zip_and_passed_over_in_a_folder(node, saved, tmp_path):
    with pytest.raises(InvalidInput, match="a WhatsApp export"):
        read(zipped({"_chat.txt": WHATSAPP}))
    (folder := tmp_path / "notes").mkdir()
    (folder / "chat.txt").write_text(WHATSAPP)
    (folder / "log.txt").write_text("14/03/2025, 09:13 - ERROR: disk full")
    assert "chat.txt is a WhatsApp export" in node.import_memories(folder).notice
    assert len(node.list_memories()) == 1


def test_a_folder_with_a_zip_is_learned_with_its_dates_and_is_safe_to_read_twice(node, home, tmp_path):
    (folder := tmp_path / "chats").mkdir()
    export = {
        "conversations-000.json": json.dumps([chatgpt_chat("c1", METRIC)]),
        "user.json": '{"id": 1}',
        "a.png": "",
    }
    (folder / "export.zip").write_bytes(zipped(export))
    (folder / "s1.jsonl").write_text(
        lines(claude_code_record("We decided to use Postgres.")) + '{"type": "us'
    )
    (folder / "bad.json").write_text('[{"role": "user", "content": 5}]')
    (folder / "broken.json").write_text(json.dumps([chatgpt_chat("c2", "Hello")])[:-1] + ', {"mapping"')

    learned = cli_json(home, "learn", folder, "--scope", "/me")
    assert (learned["conversations"], learned["turns"]) == (3, 3)
    assert {(each["session"], each["at"][:10]) for each in learned["memories"]} == {
        ("c1", DAY[:10]),
        ("s1", DAY[:10]),
    }
    for told in (
        "Line 2 of s1.jsonl is cut short",
        "In broken.json: The JSON is damaged",
        "In bad.json",
        "user.json",
    ):
        assert told in learned["notice"]
    records = node.status().records
    assert node.learn(folder, scope="/me").turns == 3
    assert node.status().records == records


def test_an_export_is_learned_over_http_but_a_folder_is_not(node, serve, tmp_path):
    client = serve(node).client
    (path := tmp_path / "export.zip").write_bytes(
        zipped({"conversations.json": json.dumps([chatgpt_chat("c1", METRIC)])})
    )
    learned = client.learn(path)
    assert learned.session == "c1" and "metric" in texts(learned)[0]
    with pytest.raises(InvalidInput, match="is a folder"):
        client.learn(tmp_path)


@pytest.mark.parametrize(
    ("data", "kind", "cause"),
    [
        (
            lambda: zipped({"conversations.json": b" " * (limits.MESSAGE_BYTES + 1)}),
            LimitExceeded,
            "times its own size",
        ),
        (lambda: zipped({"conversations.json": "[]"}, zipfile.ZIP_BZIP2), InvalidInput, "rare compression"),
        (lambda: zipped({"conversations.json": "[]"})[:-30], InvalidInput, "damaged or cut short"),
        (lambda: zipped({"conversations.json": "[]"})[:-4] + b"\1\0\0\0", InvalidInput, "outside the file"),
        (lambda: zipped({"notes.md": "# Notes"}), InvalidInput, "holds no conversation"),
        (
            lambda: json.dumps([chatgpt_chat("c", "Hi")])[:-1] + "," + "[" * 100_000,
            LimitExceeded,
            "levels deep",
        ),
    ],
)
def test_a_bad_archive_is_refused_by_name(data, kind, cause):
    with pytest.raises(kind, match=cause):
        read(data())


def test_an_export_is_streamed_and_one_conversation_has_a_limit(saved, monkeypatch):
    path = saved(json.dumps([chatgpt_chat(f"c{number}", "word " * 4_000) for number in range(300)]))
    tracemalloc.start()
    with Reader(path, "/") as reader:
        count = sum(1 for _ in reader.conversations(lambda count: None))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 300 and peak < path.stat().st_size / 4
    monkeypatch.setattr(limits, "CONVERSATION_BYTES", limits.MIB)
    with pytest.raises(LimitExceeded, match="One conversation has more than 1 MiB"):
        read([chatgpt_chat("a", "Hi"), chatgpt_chat("b", "x" * 2 * limits.MIB)])


def test_a_responses_transcript_with_hosted_tools_is_read(node):
    items = [
        {"type": "web_search_call", "id": "ws_1", "status": "completed"},
        {"role": "user", "content": METRIC},
    ]
    assert [each.type for each in node.learn(items)] == ["preference"]
    assert [each.type for each in node.learn(lines(*items).encode())] == ["preference"]


def test_a_misspelt_role_and_an_empty_list_get_a_notice(node):
    assert (
        "'user.'"
        in node.learn([{"role": "user.", "content": METRIC}, {"role": "assistant", "content": "Ok"}]).notice
    )
    assert "no messages" in node.learn([]).notice
    assert (
        node.learn([{"role": "system", "content": "Help"}, {"role": "user", "content": METRIC}]).notice
        is None
    )


def test_at_dates_the_messages_that_have_no_time(node):
    assert node.learn([{"role": "user", "content": METRIC}], at="2023-02-03")[0].at.startswith("2023-02-03")
