"""The formats of conversations. To add one, write a module with a `FORMAT`, and list it here."""

from agent_node.files.chats import (
    chatgpt,
    claude,
    claude_code,
    codex,
    cursor,
    gemini_cli,
    letta,
    open_webui,
    sharegpt,
)
from agent_node.files.chats.conversation import Format

FORMATS = (
    chatgpt.FORMAT,
    claude.FORMAT,
    claude_code.FORMAT,
    codex.FORMAT,
    cursor.FORMAT,
    gemini_cli.FORMAT,
    letta.FORMAT,
    open_webui.FORMAT,
    sharegpt.FORMAT,
)


def format_of(record: object) -> Format | None:
    """None for plain chat messages, which `learn.transcript` reads, and for anything unknown."""
    if not isinstance(record, dict) or record.keys() >= {"role", "content"}:
        return None
    possible = (each for each in FORMATS if each.has_messages or "messages" not in record)
    return next((each for each in possible if each.recognises(record)), None)
