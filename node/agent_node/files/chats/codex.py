"""Codex's session logs, which it calls rollouts and keeps under ~/.codex/sessions."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise

from agent_node.date_spellings import parse_date
from agent_node.errors import InvalidInput
from agent_node.files.chats.conversation import (
    Conversation,
    Format,
    Message,
    Record,
    identifier,
    message,
    prompt,
    roll_back,
    texts,
    tool_result,
    unpacked,
    with_open_tasks,
)
from agent_node.times import SECOND

_BOOKKEEPING = (
    "event_msg",
    "turn_context",
    "compacted",
    "ghost_snapshot",
    "session_state",
    "world_state",
    "token_usage_record",
    "additional_tools",
)
_IMAGE_TAG = re.compile(r"</?image\b[^<>]*>")
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.M)


def _recognises(record: Record) -> bool:
    return record.keys() >= {"timestamp", "type", "payload"} or _is_early_header(record)


def _is_early_header(record: Record) -> bool:
    """The first versions wrote this, and then bare items with no times."""
    return {"id", "timestamp"} <= record.keys() <= {"id", "timestamp", "instructions", "git"}


def _read(records: Iterable[Record]) -> Iterator[Conversation]:
    """Events repeat what the items hold, so only items are read."""
    headers: list[Record] = []
    time = started = None
    said: list[Message] = []
    for record in records:
        time = record.get("timestamp", time)
        match record:
            case {"type": "session_meta", "payload": {"source": {"subagent": _}}}:
                return  # Its prompts are another agent's.
            case {"type": "session_meta", "payload": dict() as header}:
                headers.append(header)
                started = started or time
            case {"type": "response_item", "payload": dict() as item}:
                said += _messages(item, time)
            case {"payload": {"type": "thread_rolled_back", "num_turns": int() as count}} if count > 0:
                standing = [place for place in _prompts(said) if not said[place].get("rolled_back")]
                roll_back(said, min(standing[-count:], default=len(said)))
            case {"type": "compacted", "payload": {"message": str() as summary}} if said:
                if said[-1].get("role") == "assistant" and summary.endswith(f"\n{said[-1]['content']}"):
                    said.pop()  # It answers the client's call for a summary.
            case _ if _is_early_header(record):
                headers.append(record)
            case _:
                said += _messages(record, time)
    yield from _conversations(headers or [{}], started, said)


def _prompts(said: list[Message]) -> list[int]:
    return [place for place, each in enumerate(said) if each.get("role") == "user"]


def _conversations(headers: list[Record], started: object, said: list[Message]) -> Iterator[Conversation]:
    """A fork opens with a copy of its parent's log, stamped anew. That part is the parent's, and as old."""
    session, parent_id = identifier(headers[0], "id"), identifier(headers[0], "forked_from_id")
    parent = next((each for each in headers if identifier(each, "id") != session), None)
    if parent is not None:
        parent_id = parent_id or identifier(parent, "id")
        if (at := _time(parent.get("timestamp"))) and (count := _copied(said, _time(started))):
            copy = [each | {"timestamp": None} for each in said[:count] if not each.get("rolled_back")]
            yield Conversation(parent_id, with_open_tasks(copy), identifier(parent, "forked_from_id"), at)
            yield Conversation(session, with_open_tasks(said[count:]))
            return
    yield Conversation(session, with_open_tasks(said), parent_id)


def _copied(said: list[Message], started: int | None) -> int:
    """How many messages were written in one burst. A prompt at its end is the fork's own: its answer took time."""
    stamps = [(place, at) for place, each in enumerate(said) if (at := _time(each.get("timestamp")))]
    if started is None or not stamps or stamps[0][1] < started:
        return 0
    pause = (place for (_, before), (place, at) in pairwise([(0, started), *stamps]) if at - before > SECOND)
    end = next(pause, None if said[-1].get("role") == "assistant" else stamps[-1][0])
    return len(said) if end is None else max((each for each in _prompts(said) if each <= end), default=0)


def _time(written: object) -> int | None:
    with suppress(InvalidInput):
        return parse_date(written, "timestamp")
    return None


def _messages(item: Record, time: object) -> Iterator[Message]:
    match item:
        case {"type": str() as type, "role": _} if type != "message" and type not in _BOOKKEEPING:
            yield {"type": type}
        case {"role": "user", "content": content}:
            yield from prompt((each for each in texts(content) if not _IMAGE_TAG.fullmatch(each)), time)
        case {"role": "assistant", "content": content}:
            yield message("assistant", "\n".join(texts(content)), time)
        case {"type": "function_call" | "custom_tool_call"}:
            yield message("assistant", "", time) | {"tool_calls": [item]}
        case {"type": "function_call_output" | "custom_tool_call_output", "output": output}:
            text = "\n".join(texts(output.get("content") if isinstance(output, dict) else output))
            code, printed = _outcome(text)
            yield tool_result(item.get("call_id"), printed, failed=code != 0)
        case {"type": str() as type} if type != "message" and type not in _BOOKKEEPING:
            yield {"type": type}


def _outcome(result: str) -> tuple[object, str]:
    """A command's exit code and what it printed, which Codex wraps in a header, or in JSON before that."""
    header, _, printed = result.partition("\nOutput:\n")
    if code := _EXIT_CODE.search(header):
        return int(code[1]), f"Exit code {code[1]}\n{printed}"
    match unpacked(result):
        case {"output": str() as printed, "metadata": {"exit_code": number}}:
            return number, f"Exit code {number}\n{printed}"
    return 0, result


FORMAT = Format("a Codex session log", _recognises, _read, is_log=True)
