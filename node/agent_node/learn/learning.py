"""Learns from one conversation: keeps its turns, makes them findable, and then writes its lessons."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from agent_node.agent import Agent
from agent_node.calls import OWNER, Caller
from agent_node.learn import keeping, teaching
from agent_node.learn.authorship import own_words
from agent_node.learn.novelty import Origin
from agent_node.learn.transcript import Turn, passed_over, read_turns
from agent_node.log.hashing import digest
from agent_node.log.packing import pack
from agent_node.log.scopes import scope_digests
from agent_node.memory.erase import asked
from agent_node.memory.erase.asked import Withdrawal
from agent_node.memory.lifecycle import staleness
from agent_node.memory.views import Memory
from agent_node.memory.write import drafts
from agent_node.recall import backlog
from agent_node.values import check_name


class Learned(NamedTuple):
    memories: list[Memory]
    session: str
    notice: str | None
    turns: int = 0  # How many of its messages are kept, whether by this call or an earlier one.
    left_out: int = 0  # Messages and lessons that had been erased.
    withdrawn: Sequence[Withdrawal] = ()  # Its requests to forget that wait for the owner.


def learn_conversation(
    agent: Agent,
    messages: list[Any],
    scope: str,
    session: str | None,
    at: int | None = None,
    caller: Caller = OWNER,
    *,
    forked_from: str | None = None,
    utc_offset: int | None = None,
    again: bool = False,
) -> Learned:
    """`messages` are in OpenAI's shape. Those that the scope already holds are not stored again.

    Nor is what was erased, unless it is to be taken `again`.
    """
    scope = drafts.writable_scope(scope)
    check_name(session, "session")
    read = read_turns(messages)
    origin = Origin(session or _session_of(read), forked_from, None if session else _session_of(read[:1]))
    if read and all(turn.speaker == "other" for turn in read):
        return Learned(
            [], origin.session, passed_over(messages) or "No message has the role user, assistant or tool."
        )
    learned = learn_turns(
        agent, own_words(read), scope, origin, at, caller, utc_offset=utc_offset, again=again
    )
    return learned._replace(notice=learned.notice or passed_over(messages))


def learn_turns(
    agent: Agent,
    own: list[Turn],
    scope: str,
    origin: Origin,
    at: int | None = None,
    caller: Caller = OWNER,
    *,
    utc_offset: int | None = None,
    again: bool = False,
    run: str | None = None,
) -> Learned:
    """`own` has been through `authorship`. `run` is the one whose block its answers were written with."""
    turns, session, left_out = keeping.keep_turns(
        agent, scope, origin, own, at, utc_offset, again=again, run=run
    )
    tools = staleness.tools_named(*{f"tool:{turn.tool}" for turn in own if turn.speaker == "tool"})
    if tools and caller.scope is None:  # A version makes memories stale in every scope.
        agent.write(lambda txn: staleness.note_sightings(txn, agent.writer, tools))
    vectors = backlog.Vectors(agent)
    backlog.index_now(agent, [turn.id for turn in turns if turn.id and turn.speaker == "user"], vectors)
    taught = teaching.teach(
        agent, scope, session, turns, vectors.of, again=again, forked_from=origin.forked_from
    )
    for answer, request in agent.read(lambda txn: asked.later_echoes(txn, scope_digests(scope), session)):
        agent.write(partial(asked.ask, writer=agent.writer, entry=answer, request=request, remainder=None))
    kept = sum(turn.id is not None for turn in turns)
    return Learned(taught.lessons, session, taught.notice, kept, left_out + taught.left_out, taught.withdrawn)


def _session_of(turns: list[Turn]) -> str:
    """Earlier releases named sessions by these same fields, so what they learned is recognised."""
    names = ("speaker", "text", "tool", "arguments", "failed")
    said = [{name: getattr(turn, name) for name in names} for turn in turns]
    return f"chat-{digest('lesson', pack([said])).hex()[:12]}"
