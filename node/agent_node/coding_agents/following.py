"""Learns the part of a session log that is new since the last stop, so that a stop costs the same in a long session."""

import fcntl
import json
import os
from collections.abc import Iterator
from hashlib import blake2b
from io import BufferedReader

from agent_node import limits
from agent_node.coding_agents.log_ends import goes_back, still_queued
from agent_node.coding_agents.reaching import InProcess, ThroughSidecar

_PART_BYTES = limits.MESSAGE_BYTES // 2
_LOOKED_BACK = limits.MIB


def learn_new_part(memory: ThroughSidecar | InProcess, path: str, scope: str, session: str | None) -> None:
    if not os.path.isfile(path):  # A session in which nothing was said has no log.
        return
    os.makedirs(f"{memory.folder}/hooks", mode=0o700, exist_ok=True)
    salt = memory.salt().encode()
    name = _hidden(os.fsencode(f"{scope}\n{path}"), salt)
    with open(path, "rb") as log, open(f"{memory.folder}/hooks/{name}", "a+") as bookmark:
        fcntl.flock(bookmark, fcntl.LOCK_EX)
        bookmark.seek(0)
        offset = _first_unread(log, bookmark.read(), salt)
        if not offset and (reverted := _reverted_before(path)):
            memory.learn(reverted, scope, session)
        log.seek(offset)
        for part, end in _parts(log):
            if part.strip():
                memory.learn(part, scope, session)
            bookmark.truncate(0)
            print(_bookmark(log, _settled(part, end), salt), end="", file=bookmark, flush=True)


def _reverted_before(path: str) -> bytes:
    """Imported on use, since only a log's first stop needs it and `pathlib` is slow to load."""
    from pathlib import Path

    from agent_node.files.chats.codex_reverts import given_up, log_at, logs_beside

    return given_up(log_at(Path(path)), logs_beside(Path(path)))


def _first_unread(log: BufferedReader, saved: str, salt: bytes) -> int:
    """The start, if the log was written anew or the user went back: `learn` must then see what was given up."""
    offset = int(saved.partition(" ")[0] or 0)
    start = max(offset - _LOOKED_BACK, 0)
    before, new = os.pread(log.fileno(), offset - start, start), os.pread(log.fileno(), _PART_BYTES, offset)
    return offset if saved == _bookmark(log, offset, salt) and not goes_back(before, new) else 0


def _settled(part: bytes, end: int) -> int:
    """Up to a prompt that is still queued. The next stop reads it again, to know it for the one that was sent.

    One that opens the part has had its second reading, and may wait for ever in the log of a client that crashed.
    """
    return end - len(part) + (still_queued(part) or len(part))


def _hidden(said: bytes, salt: bytes) -> str:
    """Keyed, so that an encrypted home holds nothing against which a guess can be tried."""
    return blake2b(said, digest_size=16, key=salt).hexdigest()


def _bookmark(log: BufferedReader, offset: int, salt: bytes) -> str:
    """With a checksum of what comes just before it, which shows a log that was written anew."""
    start = max(offset - limits.KIB, 0)
    return f"{offset} {_hidden(os.pread(log.fileno(), offset - start, start), salt)}"


def _parts(log: BufferedReader) -> Iterator[tuple[bytes, int]]:
    """Whole lines, few enough for one request, and where they end. A longer line is an image, and is left out."""
    part, end = bytearray(), log.tell()
    while line := log.readline(_PART_BYTES):
        if len(line) == _PART_BYTES:
            while line and not line.endswith(b"\n"):
                line = log.readline(_PART_BYTES)
        elif line.endswith(b"\n") or _is_whole(line):
            part += line
        else:
            break  # The client is still writing it.
        end = log.tell()
        if len(part) >= _PART_BYTES:
            yield bytes(part), end
            part.clear()
    yield bytes(part), end


def _is_whole(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except ValueError:
        return False
