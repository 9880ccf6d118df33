"""Finds what a user gave up in Codex, which goes on in a new log and leaves the reverted prompts in the old one."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO

from agent_node import limits

_ROLL_BACK_ALL = b'{"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1000000}}\n'
_ID = re.compile(r"[\w-]{8,64}")

Log = tuple[str, Callable[[], IO[bytes]]]  # A file's name, without its folder, and how to open it.


def given_up(log: Log, others: Iterable[Log]) -> bytes:
    """A log of those messages that ends by rolling them back. Empty unless this log begins at a revert."""
    name, open_log = log
    with open_log() as file:
        header = file.readline(limits.MIB)
    try:
        start = json.loads(header)["payload"]
        session, base = start["id"], start["history_base"]
        if not _ID.fullmatch(session):
            return b""
        kept = f"{base['thread_id']}.jsonl", int(base["end_byte_offset"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return b""
    # Logs are named by their time and session. A fork's base is another session's.
    named = re.compile(rf"rollout-.*{session}.*\.jsonl")
    earlier = (each for each in others if named.fullmatch(each[0]) and each[0] < name)
    lines, room = [], limits.MESSAGE_BYTES // 2
    for line in _lines_after(earlier, *kept):
        if b'"role"' in line and line.endswith(b"\n") and (room := room - len(line)) > 0:
            lines.append(line)
    return b"".join([header, *lines, _ROLL_BACK_ALL]) if lines else b""


def log_at(path: Path) -> Log:
    return path.name, lambda: path.open("rb")


def logs_beside(log: Path) -> Iterator[Log]:
    """Codex keeps a folder for each day. Nothing is searched until the first is asked for."""
    day = log.absolute().parent
    found = day.parents[2].glob("*/*/*/*") if day.match("[0-9]*/[0-9]*/[0-9]*") else day.glob("*")
    yield from map(log_at, found)


def _lines_after(earlier: Iterable[Log], base: str, offset: int) -> Iterator[bytes]:
    for name, open_log in sorted(earlier, key=lambda each: each[0], reverse=True):
        with open_log() as file:
            file.seek(max(offset, 0) if name.endswith(base) else 0)
            yield from iter(lambda: file.readline(limits.MIB), b"")
        if name.endswith(base):
            return
