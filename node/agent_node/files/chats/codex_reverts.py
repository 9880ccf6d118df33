"""Finds what a user gave up in Codex, which goes on in a new log and leaves the reverted prompts in the old one."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from agent_node import limits

_ROLL_BACK_ALL = b'{"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1000000}}\n'
_ID = re.compile(r"[\w-]{8,64}")


def given_up(log: Path) -> bytes:
    """A log of those messages that ends by rolling them back. Empty unless this log begins at a revert."""
    with log.open("rb") as file:
        header = file.readline(limits.MIB)
    try:
        start = json.loads(header)["payload"]
        session, base = start["id"], start["history_base"]
        if not _ID.fullmatch(session):
            return b""
        kept = f"{base['thread_id']}.jsonl", int(base["end_byte_offset"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return b""
    lines, room = [], limits.MESSAGE_BYTES // 2
    for line in _lines_after(log, session, *kept):
        if b'"role"' in line and line.endswith(b"\n") and (room := room - len(line)) > 0:
            lines.append(line)
    return b"".join([header, *lines, _ROLL_BACK_ALL]) if lines else b""


def _lines_after(log: Path, session: str, base: str, offset: int) -> Iterator[bytes]:
    """Logs are named by their time and session, in a folder for each day. A fork's base is another session's."""
    days = log.absolute().parent
    pattern = f"rollout-*{session}*.jsonl"
    found = (
        days.parents[2].glob(f"*/*/*/{pattern}") if days.match("[0-9]*/[0-9]*/[0-9]*") else days.glob(pattern)
    )
    for each in sorted(
        (each for each in found if each.name < log.name), key=lambda each: each.name, reverse=True
    ):
        with each.open("rb") as file:
            file.seek(max(offset, 0) if each.name.endswith(base) else 0)
            yield from iter(lambda: file.readline(limits.MIB), b"")
        if each.name.endswith(base):
            return
