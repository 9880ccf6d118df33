"""What every format of conversations gives, and the parts of reading that several share."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from agent_node.errors import NodeError
from agent_node.language.program_prompts import OPEN_TASKS
from agent_node.learn.authorship import typed_or_pasted
from agent_node.learn.transcript import is_spoken
from agent_node.values import parse_json

Record = dict[str, Any]
Message = dict[str, Any]  # In OpenAI's shape, with a `timestamp` where the file has one.

_RESULT_CHARACTERS = 8_000
_COMMAND = re.compile(r"/([\w:-]+)(?:\s+|\Z)(.*)", re.S)


class Conversation(NamedTuple):
    session: str | None
    messages: list[Message]
    forked_from: str | None = None
    at: int | None = None  # For messages that have no time.


class Format(NamedTuple):
    """A record is an item of the file's array, or a value at its top level."""

    name: str
    recognises: Callable[[Record], bool]  # Given the first record.
    read: Callable[[Iterable[Record]], Iterator[Conversation]]
    is_log: bool = False  # Its client appends a record a line, so a crash can leave one cut short.
    has_messages: bool = False  # Its first record may have a field `messages`, as a plain transcript does.


def message(role: str, text: str, timestamp: object) -> Message:
    return {"role": role, "content": text, "timestamp": timestamp}


def tool_result(call: object, text: str, *, failed: bool) -> Message:
    """An error is named near one end of a result, so the middle of a long one isn't held."""
    if len(text) > _RESULT_CHARACTERS:
        text = f"{text[: _RESULT_CHARACTERS // 2]}\n{text[-_RESULT_CHARACTERS // 2 :]}"
    return {"role": "tool", "tool_call_id": call, "content": text, "is_error": failed}


def objects(value: object) -> list[Record]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def identifier(record: Record, *names: str) -> str | None:
    return next((value for name in names if isinstance(value := record.get(name), str) and value), None)


def texts(content: object) -> list[str]:
    """The texts of a message's parts, without its images, thinking and tools."""
    if isinstance(content, str):
        return [content]
    return [
        part["text"] for part in objects(content) if is_spoken(part) and isinstance(part.get("text"), str)
    ]


def prompt(parts: Iterable[str], timestamp: object, piped: str = "") -> list[Message]:
    """The user's message to a coding agent, if they wrote any of it. A client's additions are separate parts."""
    text = "\n".join(filter(None, map(typed_or_pasted, parts)))
    return [message("user", text, timestamp) | {"coding": True, "pasted": piped}] if text else []


def command_in_tags(typed: str) -> str:
    """A slash command as Claude Code logs it, which is how `authorship` knows one."""
    command = _COMMAND.fullmatch(typed)
    return (
        f"<command-name>{command[1]}</command-name><command-args>{command[2]}</command-args>"
        if command
        else typed
    )


def roll_back(said: list[Message], start: int) -> None:
    """They stay in the list, so that what was learned from them earlier is taken back."""
    said[start:] = [each and each | {"rolled_back": True} for each in said[start:]]


def with_open_tasks(said: list[Message]) -> list[Message]:
    """An agent keeps its list of tasks through a tool. What is left of it when a turn ends is part of the answer."""
    result: list[Message] = []
    left: list[Message] = []
    for each in said:
        if each.get("role") == "user":
            result += left
            left = []
        for call in each.get("tool_calls", ()):
            if (tasks := _open_tasks(call.get("input") or unpacked(str(call.get("arguments"))))) is not None:
                text = "\n- ".join([OPEN_TASKS, *tasks])
                left = [each | {"content": text, "tool_calls": []}] if tasks else []
        result.append(each)
    return result + left


def _open_tasks(arguments: object) -> list[str] | None:
    match arguments:
        case {"todos": list() as tasks} | {"plan": list() as tasks}:
            waiting = (each for each in objects(tasks) if each.get("status") in ("pending", "in_progress"))
            return [text for each in waiting if (text := identifier(each, "content", "step"))]
    return None


def unpacked(text: str) -> object:
    """The value of a text that is JSON, or None."""
    with suppress(NodeError):
        return parse_json(text, "message")
    return None


def branch(nodes: Mapping[str, Record], leaf: str | None, parent: str) -> list[Record]:
    """The path from the root of a tree of messages to one leaf."""
    path: dict[str, Record] = {}
    while leaf is not None and leaf in nodes and leaf not in path:
        path[leaf] = nodes[leaf]
        leaf = identifier(nodes[leaf], parent)
    return list(path.values())[::-1]
