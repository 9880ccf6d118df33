"""Memory tools and the `Memory` protocol for AutoGen."""
# ruff: noqa: E402

import asyncio
import logging
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from agent_node.adapters.extras import require

require("autogen_core", "autogen")

from autogen_core import CancellationToken
from autogen_core.memory import Memory, MemoryContent, MemoryMimeType, MemoryQueryResult, UpdateContextResult
from autogen_core.model_context import ChatCompletionContext
from autogen_core.models import AssistantMessage, LLMMessage, UserMessage
from autogen_core.tools import BaseTool
from pydantic import ValidationError

from agent_node.adapters.caller import User, identify, new_run
from agent_node.adapters.confinement import USERS, AnyNode, Confinement, adapter_scope
from agent_node.adapters.message_tools import TalkTo, message_tools
from agent_node.adapters.paging import every
from agent_node.adapters.tools import AGENT_TOOLS, Tool, failure
from agent_node.errors import InvalidInput, NodeError
from agent_node.memory.views import Memory as StoredMemory
from agent_node.recall.block import OPEN

__all__ = ["NodeMemory", "memory_tools"]

log = logging.getLogger(__name__)

_SOURCE = "memory"

_RECENT = 100  # Messages.


class _Read(NamedTuple):
    """How far a conversation is learned, and for whom."""

    message: LLMMessage
    scope: str
    run: str
    turn: str | None  # The id of its last question.


class _MemoryTool(BaseTool[Tool, Any]):
    def __init__(self, tool: type[Tool], node: AnyNode, scope: str, user: User, run: str) -> None:
        super().__init__(tool, str, tool.name_in(scope), tool.description_in(scope))
        self._tool, self._node, self._scope, self._user, self._run = tool, node, scope, user, run

    async def run(self, args: Tool, cancellation_token: CancellationToken) -> str:
        try:
            caller = identify(self._user, self._run)
            return await asyncio.to_thread(self._tool.call, self._node, self._scope, caller, dict(args))
        except NodeError as error:
            return failure(error)

    async def run_json(
        self, args: Mapping[str, Any], cancellation_token: CancellationToken, call_id: str | None = None
    ) -> Any:
        try:
            return await super().run_json(args, cancellation_token, call_id)
        except ValidationError as error:
            return failure(self._tool.explain(error))


def memory_tools(
    node: AnyNode, scope: str = "/", *, user: User = None, talk_to: TalkTo = ()
) -> list[BaseTool[Any, Any]]:
    """Remember, recall, list and context, confined to a scope.

    With `talk_to`, also the tools that find those wallets, send to them and read what they sent.
    """
    run = new_run()
    return [_MemoryTool(tool, node, scope, user, run) for tool in (*AGENT_TOOLS, *message_tools(talk_to))]


class NodeMemory(Memory):
    """For `AssistantAgent(memory=[NodeMemory(node)])`. Reads are traced, and turns kept, under `run`."""

    def __init__(
        self,
        node: AnyNode,
        scope: str = "/",
        *,
        user: User = None,
        budget: int | None = None,
        learn: bool = True,
    ) -> None:
        self._learns = learn
        self._node, self._scope, self._user, self._budget = node, adapter_scope(scope), user, budget
        self._read: WeakKeyDictionary[ChatCompletionContext, _Read] = WeakKeyDictionary()
        self.run = new_run()

    def _within(self) -> tuple[Confinement, str]:
        caller = identify(self._user, self.run)
        return Confinement(self._scope, caller.user), caller.run

    async def update_context(self, model_context: ChatCompletionContext) -> UpdateContextResult:
        """Adds a block that bears on the last user message. If memory fails, the agent goes on without."""
        messages = await model_context.get_messages()
        recent = [each for each in messages[-_RECENT:] if _role(each) and isinstance(each.content, str)]
        try:
            within, run = self._within()
            block = await asyncio.to_thread(
                self._node.context,
                _last_said(messages),
                **within.reading(),
                budget=self._budget,
                standing=True,
                # Earlier blocks go first, since the last messages steer a follow-up.
                said=[str(each.content) for each in sorted(recent, key=lambda each: not _is_block(each))],
                run=run,
            )
            if self._learns:
                spoken = [each for each in recent if not _is_block(each)]
                await asyncio.to_thread(self._learn, model_context, spoken, within.writing(), run)
        except NodeError as error:
            log.warning("The agent goes on without memory. %s", error.message)
            return UpdateContextResult(memories=MemoryQueryResult(results=[]))
        if not block.text:
            return UpdateContextResult(memories=MemoryQueryResult(results=[]))
        if block.text != _last_block(messages):
            # AutoGen's clients for Anthropic and Gemini refuse a system message after the first.
            await model_context.add_message(UserMessage(content=block.text, source=_SOURCE))
        added = MemoryContent(content=block.text, mime_type=MemoryMimeType.TEXT, metadata={"ids": block.ids})
        return UpdateContextResult(memories=MemoryQueryResult(results=[added]))

    def _learn(
        self, context: ChatCompletionContext, spoken: Sequence[LLMMessage], scope: str, run: str
    ) -> None:
        """AutoGen shows a memory an answer only with the next message, which may be another user's."""
        before = self._read.get(context)
        seen = [place + 1 for place, each in enumerate(spoken) if before and each is before.message]
        asked = [place for place, each in enumerate(spoken) if _role(each) == "user"]
        start = seen[-1] if seen else asked[-1] if asked else len(spoken)
        question = next((place for place in asked if place >= start), len(spoken))
        if before and start < question and before.turn:
            answers = [each | {"reply_to_turn": before.turn} for each in _dated(spoken[start:question])]
            self._node.learn(answers, scope=before.scope, session=before.run)
        if spoken[question:]:
            self._node.learn(_dated(spoken[question:]), scope=scope, session=run)
            turn = next((each.id for each in self._node.turns(scope=scope, session=run, limit=1)), None)
            self._read[context] = _Read(spoken[-1], scope, run, turn)
        elif before and spoken:
            self._read[context] = before._replace(message=spoken[-1])

    async def query(
        self, query: str | MemoryContent, cancellation_token: CancellationToken | None = None, **kwargs: Any
    ) -> MemoryQueryResult:
        """Takes `limit` and the filters of `recall`. A `scope` must lie in this memory's own."""
        within, run = self._within()
        words = query if isinstance(query, str) else str(query.content)
        reading = within.reading(kwargs.pop("scope", None))
        found = await asyncio.to_thread(self._node.recall, words, **reading, run=run, **kwargs)
        return MemoryQueryResult(results=[_content(each) for each in found])

    async def add(self, content: MemoryContent, cancellation_token: CancellationToken | None = None) -> None:
        body = content.content
        if not isinstance(body, str | dict):
            raise InvalidInput(
                "A memory holds text or JSON. Store a description of the image or file instead."
            )
        text, value = (body, None) if isinstance(body, str) else (None, body)
        scope = self._within()[0].writing()
        await asyncio.to_thread(
            self._node.remember, text, value=value, scope=scope, metadata=content.metadata
        )

    async def clear(self) -> None:
        """Forgets what this wallet wrote where `add` writes, and below. End users' memory stays."""
        await asyncio.to_thread(self._clear, self._within()[0].writing())

    def _clear(self, scope: str) -> None:
        node = self._node
        if scope != "/":
            node.forget(scope=scope, author=node.address)
            return
        listed = every(
            lambda cursor: node.list_memories(
                exclude=[USERS, "/.with"], author=node.address, status="all", cursor=cursor
            )
        )
        for memory in listed:
            node.forget(memory.id)
        while turns := node.turns(exclude=USERS):
            for turn in turns:
                node.forget(turn.id)

    async def close(self) -> None:
        """The node is its opener's to close."""


def _role(message: LLMMessage) -> str | None:
    """In a team, another agent's words arrive as a `UserMessage` with that agent's name."""
    if isinstance(message, UserMessage):
        return "user" if message.source == "user" else "assistant"
    return "assistant" if isinstance(message, AssistantMessage) else None


def _dated(messages: Sequence[LLMMessage]) -> list[dict[str, Any]]:
    """The time tells a message from an earlier one with the same words."""
    now = datetime.now(UTC).isoformat()
    return [{"role": _role(each), "content": each.content, "timestamp": now} for each in messages]


def _last_said(messages: Sequence[LLMMessage]) -> str | None:
    said = (each for each in reversed(messages) if isinstance(each, UserMessage) and not _is_block(each))
    content = next((each.content for each in said), [])
    return (
        content if isinstance(content, str) else " ".join(each for each in content if isinstance(each, str))
    )


def _is_block(message: LLMMessage) -> bool:
    return (
        isinstance(message, UserMessage)
        and message.source == _SOURCE
        and str(message.content).startswith(OPEN)
    )


def _last_block(messages: Sequence[LLMMessage]) -> object:
    return next((each.content for each in reversed(messages) if _is_block(each)), None)


def _content(memory: StoredMemory) -> MemoryContent:
    about = {"id": memory.id, "author": memory.author, "scope": memory.scope, "score": memory.score}
    is_json = not memory.text and isinstance(memory.value, dict)
    return MemoryContent(
        content=memory.value if is_json else memory.text or str(memory.value),
        mime_type=MemoryMimeType.JSON if is_json else MemoryMimeType.TEXT,
        metadata={**memory.metadata, **about},
    )
