"""Learns each conversation of a file, a zip or a folder in turn, and sums up what they taught."""

from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from agent_node import limits, times
from agent_node.calls import Call
from agent_node.files.chats.reading import Reader
from agent_node.learn.learning import learn_conversation
from agent_node.memory import catalog, entries
from agent_node.memory.erase.asked import Withdrawal
from agent_node.memory.views import Memory, view
from agent_node.memory.write import drafts
from agent_node.store.transaction import Txn
from agent_node.values import check_name

_NOTICES = 10


class Summary(NamedTuple):
    memories: list[Memory]
    session: str  # Empty if there were several.
    notice: str | None
    turns: int
    conversations: int
    left_out: int
    withdrawn: list[Withdrawal]


def learn_file(
    call: Call, given: bytes | Path, scope: str, session: str | None, when: datetime | None, *, again: bool
) -> Summary:
    scope = drafts.writable_scope(scope)
    check_name(session, "session")
    at = None if when is None else min(max(times.parse_time(when), times.EARLIEST), times.LATEST)
    offset = None if when is None else times.utc_offset(when)
    lessons: dict[str, Memory] = {}
    withdrawn: list[Withdrawal] = []
    sessions: set[str] = set()
    turns = count = left_out = 0
    with Reader(given, scope, session) as reader, call.console.progress("Learning", reader.size) as advance:
        for each in reader.conversations(advance):
            if not each.messages:
                continue
            learned = learn_conversation(
                call.agent,
                each.messages,
                scope,
                each.session,
                each.at or at,
                call.caller,
                forked_from=each.forked_from,
                utc_offset=offset,
                again=again,
            )
            if len(lessons) < limits.RESULTS:
                lessons |= {memory.id: memory for memory in learned.memories}
            if learned.notice:
                reader.notices.append(learned.notice)
            left_out += learned.left_out
            withdrawn += learned.withdrawn
            sessions.add(learned.session)
            turns, count = turns + learned.turns, count + 1
    memories = list(lessons.values())
    if count > 1:
        memories = call.agent.read(partial(_still_active, ids=list(lessons)[: limits.RESULTS]))
    notices = list(dict.fromkeys(reader.notices if count else [*reader.notices, "It holds no messages."]))
    if len(notices) > _NOTICES:
        notices[_NOTICES:] = [f"There were {len(notices) - _NOTICES:,} more such notices."]
    only = sessions.pop() if len(sessions) == 1 else "" if sessions else session or ""
    return Summary(
        memories, only, "\n".join(notices) or None, turns, count, left_out, withdrawn[: limits.RESULTS]
    )


def _still_active(txn: Txn, ids: list[str]) -> list[Memory]:
    """A later conversation may have replaced what an earlier one taught."""
    held = (entries.live(txn, catalog.find_record(txn, id)) for id in ids)
    return [memory for entry in held if entry and (memory := view(txn, entry)).status != "superseded"]
