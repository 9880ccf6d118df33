"""Follows a kickoff through CrewAI's hooks, because CrewAI doesn't tell a memory which agent is asking."""

import json
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, runtime_checkable

from crewai.context import get_current_task_id
from crewai.execution import get_execution_uuid
from crewai.hooks import InterceptionPoint, ToolCallHookContext, get_hooks, register_hook
from crewai.hooks.contexts import InterceptionContext
from crewai.tools import BaseTool
from crewai.tools.agent_tools.base_agent_tools import BaseAgentTool
from crewai.tools.memory_tools import RecallMemoryTool, RememberTool

from agent_node.adapters.caller import Caller, User, identify
from agent_node.adapters.transcripts import ToolCall
from agent_node.errors import NodeError, Refused

_RESULT_CHARACTERS = 8_000


@dataclass
class Kickoff:
    crew: Any
    execution: str | None
    user: object
    outer: "Stage | None"
    results: list[tuple[Any, str]] = field(default_factory=list)  # Each finished task's agent and output.
    calls: list[tuple["Stage", ToolCall]] = field(default_factory=list)  # Not yet learned from.
    savers: dict[int, Callable[[str], object]] = field(default_factory=dict)  # By `id` of a guarded task.


class Stage(NamedTuple):
    """Who is at work. A delegate works on the task of the agent that delegated."""

    kickoff: Kickoff
    agent: Any = None
    task: Any = None
    in_tool: bool = False
    delegated: str | None = None
    guarded: bool = False  # A guardrail has yet to pass the task's answer.

    @property
    def asked(self) -> str:
        return self.delegated or str(self.task.description)

    def take_calls(self) -> list[ToolCall]:
        calls = self.kickoff.calls
        own = [each for each in list(calls) if each[0].agent is self.agent and each[0].task is self.task]
        for each in own:
            calls.remove(each)
        return [call for _, call in own]


@runtime_checkable
class CrewListener(Protocol):
    """A memory that wants to know how its crew's run goes."""

    def on_kickoff(self, stage: Stage) -> None: ...
    def on_handover(self, stage: Stage, giver: Any, taker: Any, what: str, text: str) -> None: ...
    def on_end(self, stage: Stage) -> None: ...


_STAGE: ContextVar[Stage | None] = ContextVar("agent_node_crew_stage", default=None)


def current() -> Stage | None:
    """An interrupted kickoff has no end, and the next must not inherit its user."""
    stage = _STAGE.get()
    return stage if stage and stage.kickoff.execution == get_execution_uuid() else None


def held_for_guardrail(save: Callable[[str], object]) -> bool:
    """CrewAI saves each attempt before a guardrail sees it. If this is one, `save` gets the answer that passes."""
    stage = current()
    if stage is None or not stage.guarded or stage.in_tool or stage.delegated is not None:
        return False
    stage.kickoff.savers[id(stage.task)] = save
    return True


def is_executing() -> bool:
    """Whether a crew, a flow or a lone agent is running, so that what is saved may be a model's words."""
    return get_execution_uuid() is not None or get_current_task_id() is not None


def caller(user: User, run: str) -> Caller:
    """The `user_id` input picks a kickoff's end user."""
    stage = current()
    if get_current_task_id() is not None and not _is_installed():
        raise Refused(
            "CrewAI's hooks were cleared, so the user is unknown. Make the memory after clearing them."
        )
    return identify(user, get_execution_uuid() or run, stage and stage.kickoff.user)


def never_cache(arguments: Any = None, result: Any = None) -> bool:
    return False


def _listeners(crew: Any) -> list[CrewListener]:
    memories = {id(each): each for each in (crew.memory, *(agent.memory for agent in crew.agents))}
    return [each for each in memories.values() if isinstance(each, CrewListener)]


def _kicked_off(context: InterceptionContext) -> None:
    if (crew := context.crew) is None:
        return
    outer, user = current(), (context.payload or {}).get("user_id")
    if user is None and outer is not None:
        user = outer.kickoff.user
    _STAGE.set(stage := Stage(Kickoff(crew, get_execution_uuid(), user, outer)))
    for agent in crew.agents:  # Agent.copy turns its memory into a stock one, which keeps only our storage.
        if isinstance(
            memory := getattr(getattr(agent.memory, "storage", None), "memory", None), CrewListener
        ):
            agent.memory = agent.memory if isinstance(agent.memory, CrewListener) else memory
    for listener in _listeners(crew):
        listener.on_kickoff(stage)


def _ended(context: InterceptionContext) -> None:
    if (stage := current()) and stage.kickoff.crew is context.crew:
        try:
            for listener in _listeners(context.crew):
                listener.on_end(stage)
        finally:
            _STAGE.set(stage.kickoff.outer)


def _task_began(context: InterceptionContext) -> None:
    if (stage := current()) and context.task is not None:
        guarded = bool(context.task.guardrail or context.task.guardrails)
        _STAGE.set(stage := Stage(stage.kickoff, context.agent, context.task, guarded=guarded))
        for giver, output in list(stage.kickoff.results):
            if output and output in (context.payload or ""):
                _hand_over(stage, giver, context.agent, "Handover", output)


def _task_ended(context: InterceptionContext) -> None:
    if (stage := current()) and context.task is not None:
        stage.kickoff.results.append((context.agent, context.payload.raw))
        if save := stage.kickoff.savers.pop(id(context.task), None):
            _STAGE.set(Stage(stage.kickoff, context.agent, context.task))
            with suppress(NodeError):  # The memory has logged it.
                save(context.payload.raw)
        _STAGE.set(Stage(stage.kickoff))


def _hand_over(stage: Stage, giver: Any, taker: Any, what: str, text: str) -> None:
    for listener in _listeners(stage.kickoff.crew):
        listener.on_handover(stage, giver, taker, what, text)


def _tool_of(context: ToolCallHookContext) -> Any:
    """CrewAI wraps each tool, and the wrapper's function is a method of the tool."""
    wrapped = getattr(getattr(context.tool, "func", None), "__self__", None)
    return wrapped if isinstance(wrapped, BaseTool) else context.tool


def _delegate(context: ToolCallHookContext) -> Any:
    """The agent that this call hands work to, by CrewAI's own rule."""
    if not isinstance(tool := _tool_of(context), BaseAgentTool):
        return None
    named = str(context.tool_input.get("coworker") or context.tool_input.get("co_worker") or "")
    if named.startswith("[") and named.endswith("]"):  # Of a list, the first.
        named = named[1:-1].split(",")[0]
    wanted = tool.sanitize_agent_name(named)
    return next((each for each in tool.agents if tool.sanitize_agent_name(each.role) == wanted), None)


def _tool_began(context: ToolCallHookContext) -> None:
    tool = _tool_of(context)
    if isinstance(tool, RecallMemoryTool | RememberTool) and isinstance(tool.memory, CrewListener):
        tool.cache_function = never_cache  # A crew has one cache for all its agents and users.
    if (stage := current()) is None or context.agent is None:
        return
    if (delegate := _delegate(context)) is None:
        _STAGE.set(stage._replace(agent=context.agent, in_tool=True))
        return
    given = context.tool_input
    asked = str(given.get("task") or given.get("question") or "")
    _STAGE.set(stage := stage._replace(agent=delegate, in_tool=False, delegated=asked))
    _hand_over(stage, context.agent, delegate, "Delegation", f"{asked}\n{given.get('context') or ''}".strip())


def _tool_ended(context: ToolCallHookContext) -> None:
    if (stage := current()) is None or context.agent is None:
        return
    _STAGE.set(stage := stage._replace(agent=context.agent, in_tool=False))
    result, tool = str(context.tool_result or ""), _tool_of(context)
    if (delegate := _delegate(context)) is not None:
        _STAGE.set(stage._replace(delegated=None))
        _hand_over(stage, delegate, context.agent, "Answer", result)
    elif not isinstance(tool, RecallMemoryTool | RememberTool) and tool.cache_function is not never_cache:
        arguments = json.dumps(context.tool_input, ensure_ascii=False, default=str)
        stage.kickoff.calls.append(
            (stage, ToolCall(context.tool_name, arguments, result[:_RESULT_CHARACTERS]))
        )


_HOOKS: dict[InterceptionPoint, Any] = {
    InterceptionPoint.INPUT: _kicked_off,
    InterceptionPoint.EXECUTION_END: _ended,
    InterceptionPoint.PRE_STEP: _task_began,
    InterceptionPoint.POST_STEP: _task_ended,
    InterceptionPoint.PRE_TOOL_CALL: _tool_began,
    InterceptionPoint.POST_TOOL_CALL: _tool_ended,
}


def _is_installed() -> bool:
    return all(hook in get_hooks(point) for point, hook in _HOOKS.items())


def install() -> None:
    for point, hook in _HOOKS.items():
        if hook not in get_hooks(point):
            register_hook(point, hook)
