"""Gemini CLI's sessions, under ~/.gemini/tmp: one object, or a log in which a later line replaces a message."""

import re
from collections.abc import Iterable, Iterator

from agent_node.files.chats.conversation import (
    Conversation,
    Format,
    Message,
    Record,
    command_in_tags,
    identifier,
    message,
    objects,
    prompt,
    tool_result,
)
from agent_node.learn.authorship import piped_before

_CLIENTS_OWN = ("info", "error", "warning")
_EXIT_CODE = re.compile(r"^Exit Code: [1-9]", re.M)
_AROUND_OUTPUT = re.compile(
    r"^(?:</?untrusted_context>$|(?:Output|Stdout|Stderr): |(?:Command|Directory|Process Group PGID): .*"
    r"|[\w ]+: \(none\)$)",
    re.M,
)


def _recognises(record: Record) -> bool:
    return record.keys() >= {"sessionId", "projectHash"}


def _read(records: Iterable[Record]) -> Iterator[Conversation]:
    session = None
    rows: dict[object, Record] = {}
    for record in records:
        if _recognises(record):
            if record.get("kind") == "subagent":
                return  # Its prompts are another agent's.
            if session is not None and session != identifier(record, "sessionId"):
                yield _conversation(session, rows)
                rows = {}
            session = identifier(record, "sessionId")
        if (target := identifier(record, "$rewindTo")) in rows:
            for id in list(rows)[list(rows).index(target) :]:
                rows[id] = rows[id] | {"rolled_back": True}
        header = record["$set"] if isinstance(record.get("$set"), dict) else record
        for row in [record] if "type" in record else objects(header.get("messages")):
            rows[identifier(row, "id") or len(rows)] = row
    yield _conversation(session, rows)


def _conversation(session: str | None, rows: dict[object, Record]) -> Conversation:
    return Conversation(
        session,
        [
            each | {"id": identifier(row, "id"), "rolled_back": row.get("rolled_back")}
            for row in rows.values()
            for each in _messages(row)
        ],
    )


def _messages(row: Record) -> Iterator[Message]:
    time = row.get("timestamp")
    if row.get("type") == "user":  # `displayContent` is what was typed, before a command was expanded.
        typed = _text(row.get("displayContent") or row.get("content"))
        yield from prompt([command_in_tags(typed)], time, piped_before(typed))
    elif row.get("type") == "gemini":
        calls = objects(row.get("toolCalls"))
        yield message("assistant", _text(row.get("content")), time) | {"tool_calls": calls}
        for call in calls:
            printed, failed = _printed(call), call.get("status") in ("error", "cancelled")
            if call.get("name") == "run_shell_command":  # Its status says only that the shell started.
                printed, failed = _AROUND_OUTPUT.sub("", printed), failed or bool(_EXIT_CODE.search(printed))
            yield tool_result(call.get("id"), printed, failed=failed)
    elif row.get("type") not in _CLIENTS_OWN:
        yield {"type": str(row.get("type"))}


def _text(content: object) -> str:
    parts = content if isinstance(content, list) else [content]
    spoken = (
        each.get("text") if isinstance(each, dict) and not each.get("thought") else each for each in parts
    )
    return "\n".join(each for each in spoken if isinstance(each, str))


def _printed(call: Record) -> str:
    match call.get("result"):
        case [{"functionResponse": {"response": {"output": str() as text} | {"error": str() as text}}}, *_]:
            return text
    return _text(call.get("result"))


FORMAT = Format("a Gemini CLI session", _recognises, _read, is_log=True, has_messages=True)
