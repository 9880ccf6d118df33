"""Puts tool calls and answers into the form that `learn` reads."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class ToolCall(NamedTuple):
    name: str
    arguments: str
    result: str
    failed: bool = False


def transcript(calls: Sequence[ToolCall], answers: Sequence[str] = ()) -> list[dict[str, Any]]:
    """There is no prompt in it: one holds recalled memories and peers' text, which would be learned as a user's."""
    messages: list[dict[str, Any]] = []
    for number, call in enumerate(calls):
        id, function = f"call-{number}", {"name": call.name, "arguments": call.arguments}
        messages.append({"role": "assistant", "tool_calls": [{"id": id, "function": function}]})
        messages.append({"role": "tool", "tool_call_id": id, "content": call.result, "is_error": call.failed})
    return [*messages, *({"role": "assistant", "content": each} for each in answers)]
