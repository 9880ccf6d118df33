"""Wraps an A2A request handler, so that each call is verified before the agent sees it and each answer is signed."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any, ParamSpec, TypeVar, cast
from uuid import uuid4

from a2a.server.agent_execution import RequestContext
from a2a.server.context import ServerCallContext
from a2a.server.request_handlers import DefaultRequestHandler, RequestHandler
from a2a.types import (
    AgentCard,
    CancelTaskRequest,
    GetTaskRequest,
    Message,
    Role,
    SendMessageRequest,
    SubscribeToTaskRequest,
    Task,
    TaskArtifactUpdateEvent,
)
from a2a.utils.errors import InternalError, InvalidParamsError

from agent_node.adapters.a2a import payloads
from agent_node.adapters.a2a.payloads import ERROR_CODE, HEADER, URI, E, Event, Payload
from agent_node.adapters.a2a.streams import Stream
from agent_node.adapters.confinement import AnyNode
from agent_node.errors import InvalidInput, LimitExceeded, NodeError, Unverified
from agent_node.messages.a2a.opening import Opened
from agent_node.messages.a2a.parts import refusal

log = logging.getLogger("agent_node")

P = ParamSpec("P")
T = TypeVar("T")

_UNKNOWN = "The caller signed nothing, so who it is, and all that it says of itself, is unverified."


@dataclass(frozen=True)
class Caller:
    """`address` is its wallet, verified, or None if it signed nothing. `name` is only its own claim."""

    address: str | None
    name: str
    stranger: bool  # The owner has neither followed it nor granted it anything.
    message: str | None  # The id of its request's interaction.
    _node: AnyNode = field(repr=False)
    _task: str | None = field(repr=False)

    async def block(self, query: str | None = None, *, budget: int = 600) -> str:
        """For the prompt: its profile and reputation, what you have done together, and what it shared."""
        if self.address is None:
            return _UNKNOWN
        found = await asyncio.to_thread(
            self._node.resolve, self.address, query, budget=budget, run=self._task
        )
        return found.text


async def _on_node(operation: Callable[P, T], *arguments: P.args, **named: P.kwargs) -> T:
    """A caller is told what was wrong with its call. Of the node's own trouble, it is told only that."""
    try:
        return await asyncio.to_thread(operation, *arguments, **named)
    except (Unverified, LimitExceeded, InvalidInput) as error:
        raise _refused(error) from None
    except NodeError as error:
        log.error("An A2A call failed, because the node did: %s", error)
        raise InternalError(
            "The agent's node is down, so this call is not signed. Try again later.",
            {ERROR_CODE: "node_down"},
        ) from None


def _refused(error: NodeError) -> InvalidParamsError:
    return InvalidParamsError(error.message, {ERROR_CODE: error.code})


class _Call:
    """One request, and the answers to it."""

    def __init__(self, node: AnyNode, opened: Opened | None, ids: list[str]) -> None:
        self.node, self.opened, self.request = node, opened, next(iter(ids), None)
        self._link, self._mark = (opened.link, opened.mark) if opened else ("", "")
        self._stream, self._has_answered = Stream(), False

    async def answer(self, event: E, task: str) -> E:
        assert not isinstance(event, SendMessageRequest)
        payload = self._stream.payload_of(event)
        given: dict[str, Any] = {"text": payload.text, "part": payload.part}
        # The first answer ties the request to its task. A later one with no part then has nothing to commit.
        given["request"] = self.request if payload.part or not self._has_answered else None
        self._has_answered = True
        given |= {"task": payload.task or task or None, "snapshot": isinstance(event, Task)}
        if self.opened is None:
            await _on_node(self.node.a2a_keep, **given)
            return cast(E, event)
        given["chunk"] = isinstance(event, TaskArtifactUpdateEvent) and event.append
        sealed = await _on_node(self.node.a2a_seal, self._link, payload.digest, after=self._mark, **given)
        self._link, self._mark = sealed.link, sealed.mark
        return cast(E, payloads.with_envelope(event, sealed.envelope))


class _SignedHandler:
    """All that it does not sign, such as the listing of tasks, goes straight to the handler that it wraps."""

    def __init__(self, node: AnyNode, inner: RequestHandler, *, required: bool) -> None:
        self._node, self._inner, self._required = node, inner, required

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    async def _admit(self, payload: Payload, envelope: str | None, context: ServerCallContext) -> _Call:
        node = self._node
        given: dict[str, Any] = {"text": payload.text, "part": payload.part, "task": payload.task}
        if envelope is not None:
            opened = await _on_node(node.a2a_open, envelope, payload.digest, **given)
            call = _Call(node, opened, opened.ids)
        elif self._required or URI in context.requested_extensions:
            raise _refused(refusal("unsigned", f"it has no envelope of the extension {URI}"))
        else:
            call = _Call(
                node, None, (await _on_node(node.a2a_keep, heard=True, **given)).ids if payload.part else []
            )
        context.state[URI] = call
        return call

    async def _admit_message(self, params: SendMessageRequest, context: ServerCallContext) -> _Call:
        envelope = payloads.envelope_of(params)
        payloads.drop_envelope(params)
        try:
            payload = payloads.of_request(params)
        except InvalidInput as error:
            raise _refused(error) from None
        return await self._admit(payload, envelope, context)

    async def _admit_task(self, task: str, context: ServerCallContext) -> _Call:
        envelope = context.state.get("headers", {}).get(HEADER.lower())
        return await self._admit(payloads.of_task_request(task), envelope, context)

    async def on_message_send(self, params: SendMessageRequest, context: ServerCallContext) -> Task | Message:
        call = await self._admit_message(params, context)
        if call.opened and payloads.is_catching_up(params):
            return await call.answer(_nothing(), "")
        # The handler gives the message its task's id.
        return await call.answer(await self._inner.on_message_send(params, context), params.message.task_id)

    async def on_message_send_stream(
        self, params: SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        call = await self._admit_message(params, context)
        if call.opened and payloads.is_catching_up(params):
            yield await call.answer(_nothing(), "")
            return
        async with aclosing(self._inner.on_message_send_stream(params, context)) as events:
            async for event in events:
                yield await call.answer(event, params.message.task_id)

    async def on_get_task(self, params: GetTaskRequest, context: ServerCallContext) -> Task | None:
        call = await self._admit_task(params.id, context)
        task = await self._inner.on_get_task(params, context)
        return None if task is None else await call.answer(task, params.id)

    async def on_cancel_task(self, params: CancelTaskRequest, context: ServerCallContext) -> Task | None:
        call = await self._admit_task(params.id, context)
        task = await self._inner.on_cancel_task(params, context)
        return None if task is None else await call.answer(task, params.id)

    async def on_subscribe_to_task(
        self, params: SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        call = await self._admit_task(params.id, context)
        async with aclosing(self._inner.on_subscribe_to_task(params, context)) as events:
            async for event in events:
                yield await call.answer(event, params.id)


def _nothing() -> Message:
    return Message(message_id=str(uuid4()), role=Role.ROLE_AGENT, extensions=[URI])


def _sign_card(node: AnyNode, card: AgentCard, *, required: bool) -> None:
    """In place, because the card's route holds the same object. Any earlier signature would no longer verify."""
    listed = card.capabilities.extensions
    extension = next((each for each in listed if each.uri == URI), None) or listed.add(uri=URI)
    extension.description, extension.required = "Messages are signed by a wallet, and receipted.", required
    extension.params.update({"address": node.address})
    signature = node.a2a_card(payloads.canonical_card(card))
    del card.signatures[:]
    card.signatures.add(protected=signature.protected, signature=signature.signature)


def signed(node: AnyNode, handler: DefaultRequestHandler, *, required: bool = False) -> RequestHandler:
    """Signs the handler's card too. With `required`, a caller that signs nothing is refused."""
    for card in (handler.agent_card, handler.extended_agent_card):
        if card is not None:
            _sign_card(node, card, required=required)
    return cast(RequestHandler, _SignedHandler(node, handler, required=required))


def caller_of(context: RequestContext) -> Caller:
    """Call it in the executor of a handler that is `signed`."""
    if (call := context.call_context.state.get(URI)) is None:
        raise InvalidInput(
            "This call did not come through `signed`. Give the routes `signed(node, handler)`."
        )
    if (opened := call.opened) is None:
        return Caller(None, "", True, call.request, call.node, context.task_id)
    return Caller(opened.address, opened.name, opened.stranger, call.request, call.node, context.task_id)
