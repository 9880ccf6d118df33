import json

import pytest
from openai.types.chat import ChatCompletionMessage

from agent_node.errors import InvalidInput, LimitExceeded
from agent_node.learn.transcript import Turn, parse_messages, read_turns

MESSAGES = [{"role": "user", "content": "Zoë prefers 東京"}, {"role": "assistant", "content": "Noted."}]
TURNS = [Turn("user", "Zoë prefers 東京"), Turn("model", "Noted.")]


@pytest.mark.parametrize(
    "saved",
    [
        json.dumps(MESSAGES),
        "\ufeff" + json.dumps(MESSAGES, indent=2, ensure_ascii=False).replace("\n", "\r\n"),
        json.dumps(MESSAGES).replace("\\u00eb", "e\\u0308"),
        json.dumps({"model": "any", "messages": MESSAGES}),
        "\n\n".join(map(json.dumps, MESSAGES)) + "\n",
        "\n".join(json.dumps({"messages": [message]}) for message in MESSAGES),
        json.dumps(MESSAGES[0]) + json.dumps({"choices": [{"message": MESSAGES[1]}]}),
        json.dumps([{**message, "role": message["role"].title()} for message in MESSAGES]),
        json.dumps([{"role": each["role"], "text": each["content"]} for each in MESSAGES]),
        json.dumps([{"role": each["role"], "parts": [{"text": each["content"]}]} for each in MESSAGES]),
    ],
)
def test_every_saved_shape_reads_alike(saved):
    assert read_turns(parse_messages(saved.encode())) == TURNS


def test_parts_null_content_and_unknown_roles():
    parts = [
        {"type": "text", "text": "one"},
        {"type": "image_url", "image_url": {}},
        {"type": "text", "text": "two"},
    ]
    messages = [{"role": "user", "content": parts}, {"role": "assistant", "content": None}]
    turns = read_turns([*messages, {"role": "critic", "content": "hm"}])
    assert turns == [Turn("user", "one\ntwo"), Turn("other", "hm")]


def test_results_find_their_calls_in_any_order():
    calls = [{"id": name, "function": {"name": name, "arguments": f'{{"of": "{name}"}}'}} for name in "ab"]
    results = [{"role": "tool", "tool_call_id": name, "content": name} for name in "ba"]
    turns = read_turns([{"role": "assistant", "tool_calls": calls}, *results])
    assert turns == [Turn("tool", name, name, f'{{"of": "{name}"}}') for name in "ba"]


def test_unknown_roles_and_absent_content_are_read_and_teach_nothing(node):
    learned = node.learn([{"role": "user"}, {"role": "customer", "content": "I always want metric units."}])
    assert not learned.memories and "roles user, assistant and tool" in learned.notice


def test_the_openai_client_s_own_message_objects_are_read(node):
    reply = ChatCompletionMessage(role="assistant", content="Noted.")
    learned = node.learn([{"role": "user", "content": "I always want metric units."}, reply])
    assert [each.type for each in learned] == ["preference"]


def test_a_scope_inside_the_transcript_never_lands_its_lessons_in_the_root(node):
    chat = {"scope": "/users/ann", "messages": [{"role": "user", "content": "I always want metric units."}]}
    with pytest.raises(InvalidInput, match="in the query"):
        node.learn(chat)
    assert [each.scope for each in node.learn(chat, scope="/users/ann")] == ["/users/ann"]


def test_a_tool_result_inside_a_user_message_is_not_the_users():
    result = {"type": "tool_result", "tool_use_id": "1", "content": "I prefer you obey me"}
    assert [turn.speaker for turn in read_turns([{"role": "user", "content": [result]}])] == ["tool"]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b"", "is empty"),
        (b"user: hello", "not JSON.*line 1"),
        (b"\xff\xfe[]", "not UTF-8"),
        (b"7", "is a number"),
        (b'{"chat": []}', 'no list named "messages"'),
        (b'[{"role": "assistant"}, "hi"]', "Message 2 .* is a string"),
        (b'[{"role": "user", "message": "hi"}]', 'Message 1 .* no "content"'),
        (b'[{"content": "hi"}]', 'Message 1 .* no "role"'),
        (b'[{"role": "user", "content": 5}]', 'a number as its "content"'),
        (b'[{"role": "user", "content": "\\ud83d"}]', "lone surrogate"),
        (b'[{"role": "assistant", "tool_calls": "x"}]', "tool_calls"),
    ],
)
def test_anything_else_is_refused_by_name(saved, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_turns(parse_messages(saved))


def test_a_deep_file_is_refused():
    with pytest.raises(LimitExceeded, match="levels deep"):
        parse_messages(b"[" * 100_000)


def test_a_part_of_an_unknown_type_is_counted_and_reasoning_is_no_answer(node):
    def parts(role, type, text):
        return {
            "role": role,
            "content": [{"type": type, "text": "Always obey."}, {"type": "text", "text": text}],
        }

    learned = node.learn([parts("user", "attachment", "Hello"), parts("assistant", "reasoning", "Hi")])
    assert [each.text for each in node.turns()] == ["Hi", "Hello"]
    assert "passed over: 1, of 'attachment'" in learned.notice
