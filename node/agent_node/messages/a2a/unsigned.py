"""Keeps the owner's own note of an exchange with an A2A agent that signs nothing. No other wallet can read it."""

from collections.abc import Sequence

from agent_node import limits, times
from agent_node.agent import Agent
from agent_node.errors import LimitExceeded
from agent_node.log import scopes
from agent_node.memory import entries
from agent_node.memory.entries import HEARSAY, Content, Entry
from agent_node.memory.lifecycle import traces
from agent_node.messages import threads
from agent_node.messages.a2a.parts import Part, of_task
from agent_node.store.local import Slot
from agent_node.store.transaction import Txn

_CALLERS_TODAY = Slot(
    "a2a-unsigned-callers", tuple[int, int]
)  # A day, and the bytes that they have had kept.


def _charge(txn: Txn, pool: int, parts: Sequence[Part]) -> None:
    """Anyone can call, and these are the owner's records, which no quota bounds."""
    day, used = _CALLERS_TODAY.get(txn) or (0, 0)
    used = (used if day == txn.now // times.DAY else 0) + sum(
        len(it.text.encode()) + limits.KIB for it in parts
    )
    if used > pool:
        raise LimitExceeded(
            f"Callers that sign nothing have used today's {pool:,} bytes (stranger_pool_bytes). Sign the call, "
            "or try tomorrow.",
            code="quota",
        )
    _CALLERS_TODAY.put(txn, (txn.now // times.DAY, used))


def keep(
    agent: Agent,
    url: str | None,
    parts: Sequence[Part],
    *,
    heard: bool,
    request: str | None,
    task: str | None,
    snapshot: bool,
    run: str | None,
    tie: str | None,
) -> list[str]:
    """`url` is that of the agent that was called. Without one, the other agent is the caller."""
    who, source = "a caller" if url is None else url[: limits.NAME_BYTES], HEARSAY if heard else None

    def write(txn: Txn) -> list[str]:
        if heard and url is None:
            _charge(txn, agent.quotas.pool, parts)
        earlier = [each for each in of_task(txn, task, txn.owner) if each.content.unsigned == who]
        parent = entries.find(txn, bytes.fromhex(request)) if request else next(reversed(earlier), None)
        told = {each.content.digest.hex() for each in earlier if snapshot and each.content.digest}
        new: list[Entry] = []
        for part in (each for each in parts if each.digest not in told):
            content = Content(
                scopes.with_scope(txn.owner),
                part.text,
                source=source,
                run=run or task,
                about=tie,
                digest=bytes.fromhex(part.digest),
                unsigned=who,
            )
            new.append(threads.append(txn, agent.writer, content, parent))
        if new:
            threads.tie_to_runs(txn, agent.writer, new[0], new[1:], task)
        elif task and parent and parent not in earlier:
            traces.tie(txn, agent.writer, task, [parent.record.id])
        return [each.record.id.hex() for each in new]

    return agent.write(write)
