"""Reads a conversation in OpenAI's JSON, in the shapes that people save it in."""

import json
import re
import unicodedata
from contextlib import suppress
from typing import Any, Literal

import msgspec

from agent_node import limits, times
from agent_node.date_spellings import parse_zoned_date
from agent_node.errors import InvalidInput
from agent_node.memory.entries import Span
from agent_node.values import refuse_deep

Speaker = Literal["user", "model", "tool", "other"]

_SPEAKERS: dict[str, Speaker] = {
    "user": "user",
    "human": "user",
    "assistant": "model",
    "ai": "model",
    "model": "model",
    "tool": "tool",
    "function": "tool",
}
_INSTRUCTING_ROLES = ("system", "developer")
# The Responses API's items that are no message: its tools' calls and results, and its bookkeeping.
_ITEM_TYPE = re.compile(r"\w+_(call|output)|mcp_\w+|reasoning|item_reference|compaction")
_MESSAGE_TYPE = re.compile(r"message|msg|text|chat|human|user|input|prompt|question|^$", re.I)
_TEXT_PART = re.compile(r"(?:(?:input|output|plain)[_-]?)?text", re.I)
_CONTENT_NAMES = ("content", "parts", "text")
_TIME_NAMES = ("timestamp", "created_at", "create_time")
_NAME = 64  # Characters.
_SHAPE = 'Give a list of messages such as [{"role": "user", "content": "..."}].'


class Turn(msgspec.Struct, frozen=True):
    """One thing said. A tool's turn is its result, with the name and arguments of its call."""

    speaker: Speaker
    text: str
    tool: str = ""
    arguments: str = ""
    failed: bool = False
    coding: bool = False  # Said to a coding agent.
    succeeded: bool = False  # Its client says so. With neither, only the text can tell.
    at: int | None = None  # None: now.
    id: bytes | None = None  # Of the record that keeps it, which a lesson cites.
    reply_to: bytes | None = None  # The id of an earlier call's turn.
    name: str | None = None
    utc_offset: int | None = None  # The speaker's, in minutes.
    pasted: tuple[Span, ...] = ()  # What its client knows of, to which `authorship` adds.
    row: str | None = None  # The id that its client gave it.
    rolled_back: bool = False
    session: str | None = None  # The one that holds it already, which for a fork's copy is another.


def parse_messages(data: bytes, scope: str = "/") -> list[Any]:
    """The messages of a file: a list, an object with `messages`, or JSON Lines of either or of messages."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidInput(f"The transcript is not UTF-8 (byte {error.start}). Save it as UTF-8.") from None
    refuse_deep(text, "file", 2 * limits.NESTING_LEVELS)
    documents, position = [], 0
    decoder = json.JSONDecoder()
    while (position := _skip_space(text, position)) < len(text):
        try:
            document, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise InvalidInput(
                f"The transcript is not JSON: {error.msg} at line {error.lineno}, column {error.colno}. "
                f"{_SHAPE}"
            ) from None
        except ValueError:
            raise InvalidInput(f"The transcript has too long a number. {_SHAPE}") from None
        _refuse_own_scope(document, scope)
        documents.append(document)
    if not documents:
        raise InvalidInput(f"The transcript is empty. {_SHAPE}")
    return [message for document in documents for message in messages_of(document)]


def _refuse_own_scope(document: object, scope: str) -> None:
    """A file can't choose its scope. Passing over its wish would put one user's lessons where all read them."""
    if scope == "/" and isinstance(document, dict) and document.get("scope") not in (None, "/"):
        raise InvalidInput(
            'The transcript has a "scope" of its own, which `learn` doesn\'t follow. Give it as the argument '
            "`scope` (over HTTP, in the query), or remove it."
        )


def _skip_space(text: str, position: int) -> int:
    while position < len(text) and text[position].isspace():
        position += 1
    return position


def messages_of(document: object) -> list[Any]:
    match document:
        case list():
            return document
        case {"messages": list() as messages}:
            return messages
        case {"choices": [{"message": dict() as message}, *_]}:
            return [message]
        case {"object": "response", "output": list() as items} | {"object": "list", "data": list() as items}:
            return items
        case {"role": _}:
            return [document]
        case {"type": str() as type} if _ITEM_TYPE.fullmatch(type):
            return [document]
        case dict():
            raise InvalidInput(f'The transcript is an object with no list named "messages". {_SHAPE}')
    raise InvalidInput(f"The transcript is {_json_name(document)}, not a list of messages. {_SHAPE}")


def is_transcript(document: object) -> bool:
    with suppress(InvalidInput):
        return isinstance(document, dict) and bool(messages_of(document))
    return False


def passed_over(messages: list[Any]) -> str | None:
    """A notice, since a misspelt role or a new kind of item would otherwise lose its words in silence."""
    roles = {role for each in messages if isinstance(role := each.get("role"), str)}
    unknown = sorted(role for role in roles if role.strip().lower() not in (*_SPEAKERS, *_INSTRUCTING_ROLES))
    types = [each["type"] for each in messages if _has_unknown_type(each)]
    types += [each["type"] for message in messages for each in _unknown_parts(message)]
    notices = [
        unknown and f"Only the roles user, assistant and tool teach, so {_listed(unknown)} was passed over.",
        types
        and f"Items of an unknown type were passed over: {len(types):,}, of {_listed(sorted({*types}))}.",
    ]
    return " ".join(each for each in notices if each) or None


def _listed(names: list[str]) -> str:
    return ", ".join(f"{name!r:.40}" for name in names[:3])


def _has_unknown_type(message: object) -> bool:
    match message:
        case {"type": str() as type, "role": str() as role}:
            return _SPEAKERS.get(role) == "user" and not _MESSAGE_TYPE.search(type)
        case {"type": str() as type}:
            return type != "message" and not _ITEM_TYPE.fullmatch(type)
    return False


def _unknown_parts(message: dict[str, Any]) -> list[dict[str, Any]]:
    """Those with text, in a message of the user's. An answer's reasoning is no loss to report."""
    parts = message.get("content", message.get("parts"))
    if not isinstance(parts, list) or _SPEAKERS.get(str(message.get("role"))) != "user":
        return []
    return [each for each in parts if isinstance(each, dict) and "text" in each and not is_spoken(each)]


def is_spoken(part: dict[str, Any]) -> bool:
    """Reasoning, an attached file and a kind of part that is yet to come may have a `text` too."""
    type = part.get("type")
    return not isinstance(type, str) or _TEXT_PART.fullmatch(type) is not None


def read_turns(messages: list[Any]) -> list[Turn]:
    turns: list[Turn] = []
    calls: dict[str, tuple[str, str]] = {}
    for number, message in enumerate(messages, 1):
        try:
            said = _turns(message, calls)
            (at, offset), reply_to = _time_of(message), _replied_to(message)
            row = _checked(message["id"]) if isinstance(message.get("id"), str) else None
            known = {"reply_to": reply_to, "row": row, "rolled_back": message.get("rolled_back") is True}
            known["coding"] = message.get("coding") is True
            turns += [msgspec.structs.replace(each, at=at, utc_offset=offset, **known) for each in said]
        except InvalidInput as error:
            raise InvalidInput(f"Message {number} of the transcript {error.message}. {_SHAPE}") from None
    return turns


def _time_of(message: dict[str, Any]) -> tuple[int | None, int | None]:
    """With its offset from UTC. A time that can't be read is no reason to lose the message."""
    written = next((message[name] for name in _TIME_NAMES if message.get(name)), None)
    with suppress(InvalidInput):
        if written:
            moment = parse_zoned_date(written, "timestamp")
            return min(max(times.parse_time(moment), times.EARLIEST), times.LATEST), times.utc_offset(moment)
    return None, None


def _name_of(message: dict[str, Any]) -> str | None:
    """On one line, and short. A name that is not text is no reason to lose the message."""
    name = message.get("name")
    printable = "".join(c if c.isprintable() else " " for c in name[:_NAME]) if isinstance(name, str) else ""
    return unicodedata.normalize("NFC", " ".join(printable.split())) or None


def _replied_to(message: dict[str, Any]) -> bytes | None:
    if (id := message.get("reply_to_turn")) is None:
        return None
    if not (isinstance(id, str) and re.fullmatch("[0-9a-fA-F]{64}", id)):
        raise InvalidInput("has a `reply_to_turn` that is not the whole id of a turn")
    return bytes.fromhex(id)


def _turns(message: Any, calls: dict[str, tuple[str, str]]) -> list[Turn]:
    match message:
        case _ if _has_unknown_type(message):
            return []
        case {"role": str() as role}:
            speaker = _SPEAKERS.get(role.strip().lower(), "other")
        case {"type": "function_call" | "custom_tool_call"}:
            _note_call(message, calls)
            return []
        case {"type": "function_call_output" | "custom_tool_call_output"}:
            return [_result(message, message.get("output"), calls)]
        case {"type": str() as type} if _ITEM_TYPE.fullmatch(type):
            return []
        case dict():
            raise InvalidInput('has no "role" that is a string')
        case _:
            raise InvalidInput(f"is {_json_name(message)}, not an object")
    held = [message[name] for name in _CONTENT_NAMES if name in message]
    if speaker == "user" and not held and message.keys() - {"role", "name"}:  # Or its words would go unseen.
        raise InvalidInput('has no "content"')
    content = held[0] if held else None
    if speaker == "tool":
        return [_result(message, content, calls)]
    requested = message.get("tool_calls") or []
    if not isinstance(requested, list):
        raise InvalidInput(f'has {_json_name(requested)} as its "tool_calls", not a list')
    for call in [*requested, *filter(None, [message.get("function_call")])]:
        _note_call(call, calls)
    results = []
    for part in content if isinstance(content, list) else []:
        match part:
            case {"type": "tool_use"}:
                _note_call(part, calls)
            case {"type": "tool_result"}:  # It arrives in a user's message, but the user didn't say it.
                results.append(_result(part, part.get("content"), calls))
    text = _text(content)
    pasted = span_of(_checked(given), text) if isinstance(given := message.get("pasted"), str) else ()
    return [*results, Turn(speaker, text, name=_name_of(message), pasted=pasted)] if text else results


def span_of(pasted: str, text: str) -> tuple[Span, ...]:
    """One or none. If something was cut out of that part, it reaches from the first line that is left to the last."""
    if (part := pasted.strip()) and (start := text.find(part)) >= 0:
        return ((start, start + len(part)),)
    lines = set(part.split("\n"))
    left = [each for each in re.finditer(".+", text) if each[0] in lines] if part else []
    return ((left[0].start(), left[-1].end()),) if left else ()


def _note_call(call: object, calls: dict[str, tuple[str, str]]) -> None:
    if not isinstance(call, dict):
        raise InvalidInput(f"has {_json_name(call)} as a tool call, not an object")
    function = call["function"] if isinstance(call.get("function"), dict) else call
    name = _checked(str(function.get("name") or "tool"))
    arguments = function.get("arguments", function.get("input", function.get("args"))) or ""
    written = (
        arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False, default=str)
    )
    calls[str(call.get("call_id") or call.get("id") or name)] = calls[name] = calls[""] = (
        name,
        _checked(written),
    )


def _result(message: Any, content: object, calls: dict[str, tuple[str, str]]) -> Turn:
    name = _checked(str(message.get("name") or ""))
    call = message.get("tool_call_id") or message.get("call_id") or message.get("tool_use_id")
    tool, arguments = (call and calls.get(str(call))) or calls.get(name) or (name or "tool", "")
    is_data = isinstance(content, dict | int | float) or (
        isinstance(content, list) and not all(isinstance(part, dict) and "type" in part for part in content)
    )
    text = _checked(json.dumps(content, ensure_ascii=False, default=str)) if is_data else _text(content)
    failed = message.get("is_error") is True or message.get("status") == "error"
    return Turn("tool", text, tool, arguments, failed, succeeded=message.get("is_error") is False)


def _text(content: object) -> str:
    match content:
        case None:
            return ""
        case str():
            return _checked(content).strip()
        case list():
            return "\n".join(filter(None, map(_part_text, content)))
        case {"type": str()}:
            return _part_text(content)
    raise InvalidInput(f'has {_json_name(content)} as its "content", not text, a list of parts or null')


def _part_text(part: object) -> str:
    match part:
        case str() as text:
            return _checked(text).strip()
        case dict() if not is_spoken(part):
            return ""
        case {"text": str() as text} | {"text": {"value": str() as text}}:
            return _checked(text).strip()
        case dict() | None:
            return ""
    raise InvalidInput(f'has {_json_name(part)} among the parts of its "content"')


def _checked(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InvalidInput("holds a lone surrogate, which is not text") from None
    return unicodedata.normalize("NFC", text)


def _json_name(value: object) -> str:
    names = {dict: "an object", list: "a list", str: "a string", bool: "true or false", type(None): "null"}
    return names.get(
        type(value), "a number" if isinstance(value, int | float) else f"a {type(value).__name__}"
    )
