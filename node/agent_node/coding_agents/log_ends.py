"""What a hook needs to know from the end of a session log, without loading the readers of `learn`."""

import json
import os
import re

from agent_node import limits

_READ_BYTES = 256 * limits.KIB
_MESSAGES, _MESSAGE_CHARACTERS = 40, 2_000
_COMPACTED = re.compile(rb'"isCompactSummary": ?true|"type": ?"compacted"')
_ROLLED_BACK = re.compile(rb'"type": ?"thread_rolled_back"')
_PROMPT = re.compile(rb'"type": ?"user"')
_QUEUE = re.compile(rb'"operation": ?"(enqueue|dequeue|remove|popAll)"')
_PARENT, _UUID = (re.compile(rb'"%s": ?"([^"]+)"' % name) for name in (b"parentUuid", b"uuid"))


def latest_messages(path: str, prompt: str) -> list[str]:
    """Those before the prompt that the model still has, oldest first."""
    try:
        with open(path, "rb") as log:
            log.seek(max(os.fstat(log.fileno()).st_size - _READ_BYTES, 0))
            lines = log.read(_READ_BYTES).split(b"\n")
    except OSError:  # A session's first prompt comes before its log.
        return []
    said: list[str] = []
    for line in reversed(lines):
        if _COMPACTED.search(line) or len(said) == _MESSAGES:
            break
        if b'"role"' in line and (text := _text(line)) and (said or text != prompt.strip()):
            said.append(text[:_MESSAGE_CHARACTERS].encode(errors="replace").decode())
    return said[::-1]


def _text(line: bytes) -> str:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return ""
    match record:
        case {"isMeta": True} | {"isSidechain": True}:
            return ""
        case {"message": {"content": content}} | {
            "payload": {"role": "user" | "assistant", "content": content}
        }:
            parts = content if isinstance(content, list) else [{"text": content}]
            spoken = (each.get("text") for each in parts if isinstance(each, dict))
            return "\n".join(each for each in spoken if isinstance(each, str)).strip()
    return ""


def still_queued(lines: bytes) -> int:
    """Where the first prompt stands that waits in Claude Code's queue, or else the end."""
    waiting: list[int] = []
    for operation in _QUEUE.finditer(lines):
        if operation[1] == b"enqueue":
            waiting.append(lines.rfind(b"\n", 0, operation.start()) + 1)
        else:
            del waiting[: len(waiting) if operation[1] == b"popAll" else 1]
    return waiting[0] if waiting else len(lines)


def goes_back(before: bytes, new: bytes) -> bool:
    """Whether the new lines give up a prompt that came before them. `before` is the end of the older lines.

    Codex says so. In Claude Code's log, a prompt then follows a record that another prompt has followed already.
    """
    if _ROLLED_BACK.search(new):
        return True
    outside = _followed_by_prompts(new) - {*_UUID.findall(new)}
    return bool(outside - {*_UUID.findall(before)} or outside & _followed_by_prompts(before))


def _followed_by_prompts(lines: bytes) -> set[bytes]:
    prompts = (line for line in lines.split(b"\n") if b'"tool_result"' not in line and _PROMPT.search(line))
    return {parent[1] for line in prompts if (parent := _PARENT.search(line))}
