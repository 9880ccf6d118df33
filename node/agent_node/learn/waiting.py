"""Holds a chat from its answer until it is learned, so that a stop or a kill loses nothing.

Each is a file, sealed if the home is. A row of the store would wait for others' commits, and would leave words in
free pages that the scope's policy may not keep.
"""

import logging
import os
import time
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from agent_node.agent import Agent
from agent_node.errors import NodeError
from agent_node.learn.transcript import Turn
from agent_node.log.scopes import scope_digests
from agent_node.memory import entries, marks
from agent_node.memory.erase import erased, pending
from agent_node.memory.lifecycle.traces import Part
from agent_node.store.private_files import PARTIAL, sync_path
from agent_node.store.transaction import Txn

log = logging.getLogger("agent_node.learn")

_FOLDER = "waiting"
_WRITE_SECONDS = 60  # A file that is half written for longer was a killed process's.


class Chat(msgspec.Struct, frozen=True, omit_defaults=True):
    scope: str
    session: str
    sent: int  # What is forgotten from then on takes it too.
    turns: list[Turn]  # With no secret and no program's text.
    run: str
    given: list[str] = []  # The ids of its block.
    parts: Sequence[Part] = ()


def new_file(agent: Agent) -> Path:
    """Names sort by time, and say nothing else."""
    return agent.folder / _FOLDER / f"{time.time_ns():020}-{os.urandom(4).hex()}.json"


def files(agent: Agent) -> list[Path]:
    return sorted((agent.folder / _FOLDER).glob("[0-9]*.json"))


def write(agent: Agent, file: Path, chat: Chat) -> None:
    if not file.parent.exists():
        file.parent.mkdir(mode=0o700, exist_ok=True)
        sync_path(agent.folder)
    agent.home.key.write(file, msgspec.json.encode(chat))


def read(agent: Agent, file: Path) -> Chat | None:
    """None if it has been learned or forgotten since."""
    try:
        return msgspec.json.decode(agent.home.key.read(file), type=Chat)
    except FileNotFoundError:
        return None


def all_held(txn: Txn, ids: Iterable[str]) -> bool:
    """Whether nothing of a block has been forgotten."""
    return all(entries.find(txn, bytes.fromhex(id)) for id in ids)


def unforgotten(txn: Txn, chat: Chat) -> Chat | None:
    """An answer may repeat any word of its question and of its block, so it goes with either."""
    if pending.was_forgotten(txn, chat.scope, chat.session, since=chat.sent):
        return None
    scope = scope_digests(chat.scope)
    moments = (marks.of_moment(each.speaker, each.text, each.at or 0) for each in chat.turns)
    if any(erased.holds(txn, scope, mark) for mark in moments):
        return None
    if all_held(txn, chat.given):
        return chat
    return replace(chat, turns=[each for each in chat.turns if each.speaker == "user"])


def remove_forgotten(agent: Agent) -> None:
    """Call after erasing. Learning would drop these too, but no sidecar may be running."""
    for file, chat in chats(agent):
        if (left := agent.read(partial(unforgotten, chat=chat))) is None:
            file.unlink(missing_ok=True)
        elif left != chat:
            write(agent, file, left)
    remove_leftovers(agent)


def remove_leftovers(agent: Agent) -> None:
    for file in (agent.folder / _FOLDER).glob(f"{PARTIAL}*"):
        with suppress(FileNotFoundError):
            if time.time() - file.stat().st_mtime > _WRITE_SECONDS:
                file.unlink()


def seal(agent: Agent) -> None:
    """For a home that has just been encrypted."""
    for file, chat in chats(agent):
        write(agent, file, chat)


def chats(agent: Agent, known: Container[Path] = ()) -> Iterator[tuple[Path, Chat]]:
    """A damaged file can't be learned, and may hold anything, so it goes."""
    for file in (each for each in files(agent) if each not in known):
        try:
            chat = read(agent, file)
        except (msgspec.DecodeError, NodeError):
            log.warning("%s is damaged, so the chat that waited in it is lost.", file)
            file.unlink(missing_ok=True)
        else:
            if chat:
                yield file, chat
