"""Wraps an A2A client, so that each request is signed, and each answer is verified before its caller sees it."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import aclosing, contextmanager, suppress
from typing import Any, Self
from uuid import uuid4

from a2a.client import Client, ClientCallContext, ClientConfig, create_client
from a2a.client.service_parameters import ServiceParametersFactory, with_a2a_extensions
from a2a.extensions.common import find_extension_by_uri
from a2a.types import (
    AgentCard,
    CancelTaskRequest,
    GetTaskRequest,
    Message,
    Role,
    SendMessageRequest,
    StreamResponse,
    SubscribeToTaskRequest,
    Task,
)
from a2a.utils.errors import A2AError
from yarl import URL

from agent_node.adapters.a2a import payloads
from agent_node.adapters.a2a.payloads import ERROR_CODE, HEADER, URI, Event, Payload
from agent_node.adapters.a2a.streams import Stream
from agent_node.adapters.caller import User, identify
from agent_node.adapters.confinement import AnyNode, Confinement
from agent_node.calls import translated_errors
from agent_node.errors import InvalidInput, NodeError, Refused, Unreachable, Unverified
from agent_node.messages.a2a import cards
from agent_node.messages.a2a.envelopes import Link, read_link
from agent_node.messages.a2a.parts import refusal
from agent_node_identity import parse_address

log = logging.getLogger("agent_node")

_IDLE_SECONDS = 0.1  # Then the last receipts go in a request of their own, since no next call has taken them.
_CATCHING_UP_SECONDS = 10
_MOST_ROUNDS = 256
_NOT_STORED = {
    "changed_message",
    "misaddressed",
    "bad_seal",
    "malformed",
    "unsigned",
    "wrong_wallet",
    "quota",
}


@contextmanager
def _refusals() -> Iterator[None]:
    """What the other agent's node refused, as the error that this node would raise."""
    try:
        yield
    except A2AError as error:
        if not (code := str((error.data or {}).get(ERROR_CODE, ""))).isidentifier():
            raise
        kind = Unreachable if code == "node_down" else Refused
        raise kind(f"The agent refused, saying: {error.message!r:.500}", code=code[:40]) from None


def _event_in(response: StreamResponse) -> Event:
    if (name := response.WhichOneof("payload")) is None:
        raise refusal("malformed", "it is empty")
    event: Event = getattr(response, name)
    return event


class _Call:
    """One request, and the answers to it."""

    def __init__(self, client: "SignedClient") -> None:
        self._client, self._stream = client, Stream()
        self.ids: list[str] = []
        self.mark: str | None = None
        self.answers = 0
        self.more = self.behind = False

    async def begin(self, payload: Payload, **given: Any) -> str | None:
        """The request's envelope, unless the agent is unsigned."""
        client, node = self._client, self._client.node
        given |= {"text": payload.text, "part": payload.part, "task": payload.task}
        if client.link is None:
            if payload.part:
                self.ids = (await asyncio.to_thread(node.a2a_keep, url=client.url, **given)).ids
            return None
        sealed = await asyncio.to_thread(node.a2a_seal, client.link, payload.digest, again=self.ids, **given)
        self.ids, self.mark = sealed.ids, sealed.mark
        return sealed.envelope

    async def take(self, event: Event) -> None:
        client, node, envelope = self._client, self._client.node, payloads.envelope_of(event)
        payloads.drop_envelope(event)
        payload, request = self._stream.payload_of(event), next(iter(self.ids), None)
        given: dict[str, Any] = {"text": payload.text, "part": payload.part, "task": payload.task}
        if client.link is None:
            given |= {"url": client.url, "request": request, "snapshot": isinstance(event, Task)}
            await asyncio.to_thread(node.a2a_keep, heard=True, **given)
        elif envelope is None:
            raise refusal("unsigned", f"the card of {client.wallet} promises a signature, and it has none")
        else:
            given |= {"link": client.link, "after": self.mark, "request": None if self.answers else request}
            opened = await asyncio.to_thread(node.a2a_open, envelope, payload.digest, **given)
            client.link, self.mark, self.more, self.behind = (
                opened.link,
                opened.mark,
                opened.more,
                opened.behind,
            )
        self.answers += 1


class SignedClient:
    """An A2A `Client`. `wallet` is the agent's, verified, or None if it signs nothing. Close it when you are done.

    What it does not sign, such as the listing of tasks, goes straight to the client that it wraps.
    """

    def __init__(
        self, node: AnyNode, inner: Client, url: str, link: Link | None, scope: str, user: User
    ) -> None:
        self.node, self.url = node, url
        self.wallet = link.node.address if link else None
        self.link = link.text() if link else None
        self._inner, self._scope, self._user = inner, scope, user
        self._idle: asyncio.Task[None] | None = None
        self._owes_receipts = False
        self._last_call = 0.0
        self._calls = 0
        self._context: ClientCallContext | None = None  # The last call's, which may hold its credentials.

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    def _asking(
        self, context: ClientCallContext | None, envelope: str | None = None
    ) -> ClientCallContext | None:
        if self.link is None:
            return context
        given = context or ClientCallContext()
        headers = ServiceParametersFactory.create_from(given.service_parameters, [with_a2a_extensions([URI])])
        return given.model_copy(
            update={"service_parameters": headers | ({HEADER: envelope} if envelope else {})}
        )

    async def _exchange(
        self, call: _Call, request: SendMessageRequest, context: ClientCallContext | None, **given: Any
    ) -> AsyncGenerator[StreamResponse]:
        envelope = await call.begin(payloads.of_request(request), **given)
        sealed = payloads.with_envelope(request, envelope) if envelope else request
        async with aclosing(
            self._taken(call, self._inner.send_message(sealed, context=self._asking(context)))
        ) as it:
            async for response in it:
                yield response

    async def _taken(self, call: _Call, responses: Any) -> AsyncGenerator[StreamResponse]:
        with _refusals():
            async with aclosing(responses):
                async for response in responses:
                    await call.take(_event_in(response))
                    yield response

    async def sync(self, context: ClientCallContext | None = None) -> None:
        """Trades what either node has for the other, such as receipts and erasures. The agent sees nothing of it."""
        self._owes_receipts, self._context = False, context or self._context
        for _ in range(_MOST_ROUNDS if self.link else 0):
            call, before = _Call(self), self.link
            nothing = Message(message_id=str(uuid4()), role=Role.ROLE_USER, extensions=[URI])
            async for _ in self._exchange(call, SendMessageRequest(message=nothing), self._context):
                pass
            if not call.more and not (call.behind and self.link != before):
                return

    async def _hand_over_receipts(self) -> None:
        try:
            async with asyncio.timeout(_CATCHING_UP_SECONDS):
                await self.sync()
        except (NodeError, A2AError, TimeoutError, RuntimeError) as error:
            log.warning("%s gets its last receipts with the next call or sync: %r", self.wallet, error)

    async def _when_idle(self) -> None:
        """Also as the event loop ends, for a program that never closes its client."""
        clock = asyncio.get_running_loop().time
        with suppress(asyncio.CancelledError):
            while self._owes_receipts:
                await asyncio.sleep(_IDLE_SECONDS)
                if not self._calls and clock() - self._last_call >= _IDLE_SECONDS:
                    await self._hand_over_receipts()
            return
        await self._hand_over_receipts()

    @contextmanager
    def _calling(self, context: ClientCallContext | None) -> Iterator[None]:
        loop = asyncio.get_running_loop()
        self._calls, self._context = self._calls + 1, context or self._context
        self._owe(loop)
        try:
            yield
        finally:
            self._calls, self._last_call = self._calls - 1, loop.time()
            self._owe(loop)

    def _owe(self, loop: asyncio.AbstractEventLoop) -> None:
        self._owes_receipts = self.link is not None
        if self._owes_receipts and (self._idle is None or self._idle.done()):
            self._idle = loop.create_task(self._when_idle())

    async def send_message(
        self,
        request: SendMessageRequest,
        *,
        context: ClientCallContext | None = None,
        attach: Sequence[str] = (),
    ) -> AsyncIterator[StreamResponse]:
        """`attach` gives the ids of memories to hand over with it."""
        caller, call = identify(self._user, ""), _Call(self)
        given: dict[str, Any] = {
            "scope": Confinement(self._scope, caller.user).own,
            "run": caller.run or None,
        }
        if attach and self.link is None:
            raise InvalidInput(
                "That agent has no wallet, so no copy could be taken back. Leave `attach` out."
            )
        given |= {"attach": attach} if attach else {}
        with self._calling(context):
            for is_last_try in (False, True):
                try:
                    async with aclosing(self._exchange(call, request, context, **given)) as responses:
                        async for response in responses:
                            yield response
                    return
                except Refused as error:
                    if error.code in _NOT_STORED and call.ids and not call.answers:
                        # Or the next sync would bring it there after all, and get it a receipt.
                        await asyncio.to_thread(self.node.forget, call.ids[0])
                    if error.code != "gap" or call.answers or is_last_try:
                        raise
                self.link = self.link and Link(read_link(self.link).node).text()  # It has lost what it held.
                await self.sync(context)

    async def _ask_for_task(
        self, method: Callable[..., Awaitable[Task]], request: Any, context: ClientCallContext | None
    ) -> Task:
        with self._calling(context), _refusals():
            call = _Call(self)
            envelope = await call.begin(payloads.of_task_request(request.id))
            task = await method(request, context=self._asking(context, envelope))
            await call.take(task)
            return task

    async def get_task(self, request: GetTaskRequest, *, context: ClientCallContext | None = None) -> Task:
        return await self._ask_for_task(self._inner.get_task, request, context)

    async def cancel_task(
        self, request: CancelTaskRequest, *, context: ClientCallContext | None = None
    ) -> Task:
        return await self._ask_for_task(self._inner.cancel_task, request, context)

    async def subscribe(
        self, request: SubscribeToTaskRequest, *, context: ClientCallContext | None = None
    ) -> AsyncIterator[StreamResponse]:
        with self._calling(context):
            call = _Call(self)
            envelope = await call.begin(payloads.of_task_request(request.id))
            responses = self._inner.subscribe(request, context=self._asking(context, envelope))
            async with aclosing(self._taken(call, responses)) as taken:
                async for response in taken:
                    yield response

    async def close(self) -> None:
        if (idle := self._idle) is not None and not idle.done():
            await asyncio.sleep(0)  # A task that has not begun would end without handing anything over.
            idle.cancel()
            await asyncio.wait([idle])
        await self._inner.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()


def _link_of(card: AgentCard, wallet: str | None) -> Link | None:
    if (extension := find_extension_by_uri(card, URI)) is None:
        if wallet is not None:
            raise Unverified(
                f"The agent's card names no wallet, so it is not {wallet}. Check the URL.",
                code="wrong_wallet",
            )
        return None
    named = extension.params.fields["address"].string_value if "address" in extension.params.fields else ""
    signatures = (cards.CardSignature(each.protected, each.signature) for each in card.signatures)
    return Link(cards.check(payloads.canonical_card(card), signatures, named, wallet))


async def connect(
    node: AnyNode,
    agent: str | AgentCard,
    client_config: ClientConfig | None = None,
    *,
    wallet: str | None = None,
    scope: str = "/",
    user: User = None,
    context: ClientCallContext | None = None,
    **options: Any,
) -> SignedClient:
    """As the SDK's `create_client`, whose other `options` it takes. With `wallet`, any other agent is refused.

    Its threads are tied to `scope`. `context` is for its first request, if the agent asks for credentials.
    """
    Confinement(scope)
    with translated_errors():
        expected = None if wallet is None else parse_address(wallet)
    seen: list[tuple[AgentCard, Link | None]] = []
    also_verify = options.pop("signature_verifier", None)

    def verify(card: AgentCard) -> None:
        if also_verify:
            also_verify(card)
        seen.append((card, _link_of(card, expected)))

    if not isinstance(agent, str):
        verify(agent)
    inner = await create_client(agent, client_config, signature_verifier=verify, **options)
    card, link = seen[0]
    url = agent if isinstance(agent, str) else card.supported_interfaces[0].url
    client = SignedClient(node, inner, str(URL(url).with_user(None).with_query(None)), link, scope, user)
    try:
        await client.sync(context)
    except BaseException:
        await inner.close()
        raise
    return client
