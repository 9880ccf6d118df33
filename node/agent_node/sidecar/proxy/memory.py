"""The proxy's use of memory: context before a request, keeping before its reply ends. Neither can fail a request."""

import asyncio
import logging
import secrets
from collections import Counter, OrderedDict
from collections.abc import Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from copy import copy
from functools import partial
from typing import Any, NamedTuple

from agent_node import limits, times
from agent_node.agent import Agent
from agent_node.calls import Call
from agent_node.errors import NodeError
from agent_node.learn import resuming, served, waiting
from agent_node.learn.authorship import is_background_call
from agent_node.learn.exchanges import Asker, Exchange, Exchanges, Message, Sent
from agent_node.learn.learner import Learner, Outcome, cause
from agent_node.learn.transcript import Turn
from agent_node.log.scopes import user_scope
from agent_node.maintenance.status import proxy_settings
from agent_node.memory.write.secrets import find_secret
from agent_node.operations.lifecycle import learn
from agent_node.operations.recall import context
from agent_node.recall.backlog import has_embedder
from agent_node.recall.block import Block
from agent_node.sidecar.metrics import Metrics
from agent_node.sidecar.proxy.blocks import blocks_for, is_partial
from agent_node.sidecar.proxy.protocols.request import Reply, Request
from agent_node.values import check_name

log = logging.getLogger("agent_node.proxy")

USER_HEADER, SESSION_HEADER = "Agent-Node-User", "Agent-Node-Session"
MEMORY_HEADER, WITHDRAWN_HEADER = "Agent-Node-Memory", "Agent-Node-Withdrawn"

_THREADS = 4  # Its own, so that a stuck model can't take those of the local API.
_WARM_SECONDS = 5
_CATCH_UP_SECONDS = 2
_FORGET_SECONDS = 2
_FINISH_SECONDS = 5
_RUN_CHARACTERS = limits.NAME_BYTES // 4
_PENDING_REPLIES = 1_000
_NO_BLOCK = Block("", [])
_NO_USER = (
    "The request named no user, so it got no memory and taught nothing. Set `user` (for Anthropic, "
    f"`metadata.user_id`) or the header {USER_HEADER}. If only one person uses this proxy, start it with "
    "--proxy-user NAME."
)


class Chat(NamedTuple):
    request: Request
    asker: Asker
    exchange: Exchange
    question: asyncio.Future[list[Turn]]  # It is read while the model answers.


class Prepared(NamedTuple):
    body: bytes  # What goes upstream.
    headers: dict[str, str]  # What the client is told.
    request: Request | None = None
    blocks: Mapping[int, str] = {}
    chat: Chat | None = None  # None: nothing is learned.

    def fallback(self) -> bytes | None:
        return self.request.fallback(self.blocks) if self.request else None


class ProxyMemory:
    def __init__(self, agent: Agent, metrics: Metrics) -> None:
        self._agent = agent
        self._call = Call.on(agent)
        self._outcomes = metrics.proxy_memory
        self._seconds = times.parse_duration(agent.settings.proxy_timeout) / times.SECOND
        self._one_person = proxy_settings(agent.settings).scope
        self._started = times.now()
        self._exchanges = Exchanges()
        self._learner = agent.service(Learner)
        self._reading = ThreadPoolExecutor(_THREADS)
        self._pending: OrderedDict[str, Chat] = (
            OrderedDict()
        )  # By the id of a reply that is still being written.
        self._said = Counter[str]()
        self._warned: set[str] = set()

    async def warm(self) -> None:
        """Loads the model and the rules, which would otherwise cost the first request its context."""

        def load() -> None:
            learn.run(self._call, {"file": b"[]"})
            find_secret("A word as long as internationalisation is scanned for vendors' keys.")
            has_embedder(self._agent)
            context.run(self._call, {"query": "warm", "budget": 1, "standing": True})

        await _done([self._reading.submit(load)], _WARM_SECONDS)
        await _done(await asyncio.to_thread(self._learner.adopt), _CATCH_UP_SECONDS)

    async def close(self) -> None:
        await _done(self._learner.under_way(), _FINISH_SECONDS)
        self._reading.shutdown(wait=False, cancel_futures=True)
        if left := len(waiting.files(self._agent)):
            log.warning("%d answered chat(s) are kept, and will be learned at the next start.", left)

    def pass_over(self, what: str, outcome: str = "unsupported") -> dict[str, str]:
        warning = f"The proxy can't add memory to {what}, or learn from that. See docs/proxy.md."
        if warning not in self._warned:
            self._warned.add(warning)
            log.warning("%s", warning)
        return self._count(outcome, why=warning)

    async def prepare(self, protocol: type[Request], body: bytes, headers: Mapping[str, str]) -> Prepared:
        try:
            read = partial(_read, protocol, body, headers)
            request, is_a_programs = read() if len(body) < 64 * limits.KIB else await asyncio.to_thread(read)
            asker = await self._asker(request, headers)
        except ValueError:
            unread = "a request whose messages, user or session it can't read"
            return Prepared(body, self.pass_over(unread, "not_understood"))
        if asker is None:
            return Prepared(body, self._count("no_user", trouble=_NO_USER, why=_NO_USER))
        if is_a_programs:
            why = "A program wrote this prompt, so it got no memory and taught nothing."
            return Prepared(body, self._count("not_the_users", why=why), request)
        if (exchange := self._exchanges.of(request.sent, asker)) is None:
            return Prepared(body, self.pass_over("a tool loop that began before it started"))
        await self._forget_first(exchange, request.sent)
        blocks: dict[int, str] = {}
        told = {MEMORY_HEADER: "learning_only"}
        if request.sent.questions and self._agent.settings.proxy_budget != 0:
            blocks, told = await self._blocks(request, asker, exchange)
            body = request.with_blocks(blocks)
        if withdrawn := self._learner.withdrawn(exchange.scope):
            told[WITHDRAWN_HEADER] = ", ".join(f"{id}; count={count}" for id, count in withdrawn.items())
        question = partial(served.question_of, self._agent, exchange, request.sent, self._started)
        chat = Chat(request, asker, exchange, asyncio.ensure_future(asyncio.to_thread(question)))
        chat.question.add_done_callback(lambda done: done.cancelled() or done.exception())
        return Prepared(body, told, request, blocks, chat)

    async def _forget_first(self, exchange: Exchange, sent: Sent) -> None:
        """A request to forget is carried out before the model is asked, so that its block and headers show it."""

        def keep() -> Future[Outcome]:
            asked = served.question_of(self._agent, exchange, sent, self._started)
            return self._learner.keep(served.chat_of(exchange, "", asked, []))

        if (
            sent.questions
            and not exchange.is_answered
            and served.may_ask_to_forget(sent.messages[sent.end - 1].content)
        ):
            with suppress(OSError, NodeError):  # It is kept again with its answer, which reports a failure.
                await _done([await asyncio.to_thread(keep)], max(self._seconds, _FORGET_SECONDS))

    async def _asker(self, request: Request, headers: Mapping[str, str]) -> Asker | None:
        """The user that it names, or else that of the reply that it follows, or else the one person."""
        named, sent = request.named, request.sent
        user, session = headers.get(USER_HEADER, named.user), headers.get(SESSION_HEADER, named.session)
        check_name(session, "session")
        if sent.follows and not self._exchanges.linked(sent):
            with suppress(Exception):  # A store that fails is reported when the block is asked for.
                find = partial(resuming.of_reply, reply=sent.follows[0][:_RUN_CHARACTERS])
                if earlier := await asyncio.to_thread(self._agent.read, find):
                    self._exchanges.link(sent.follows[0], earlier)
        if user is not None:
            return Asker(user_scope(user), session)
        linked = self._exchanges.linked(sent)
        scope = (linked and linked.scope) or self._one_person or (named.device and user_scope(named.device))
        return Asker(scope, session) if scope else None

    async def _blocks(
        self, request: Request, asker: Asker, exchange: Exchange
    ) -> tuple[dict[int, str], dict[str, str]]:
        """By question. A tool loop keeps its first block, even an empty one."""
        sent, newest = request.sent, len(request.places) - 1
        bound = request.bound_question()
        blocks = {} if bound is None else self._exchanges.blocks_with(sent, asker, bound)
        if exchange.block is not None:
            blocks[newest] = exchange.block
        try:
            async with asyncio.timeout(self._seconds):
                # A running conversation that is sent whole already holds all that it taught.
                if newest not in blocks and (exchange.opens or is_partial(sent)):
                    await _done(self._learner.under_way(exchange.scope), self._seconds / 2)
                recall = partial(blocks_for, self._call, exchange, sent, blocks)
                blocks = await asyncio.wrap_future(self._reading.submit(recall))
        except TimeoutError:
            told = self._count(
                "timed_out", f"Memory took over {self._seconds:g} s (proxy_timeout), so none was added."
            )
        except Exception as error:
            told = self._count("failed", f"Memory failed ({cause(error)}), so none was added.")
        else:
            told = self._count("added" if blocks[newest].text else "nothing_relevant")
        exchange.block = blocks.get(newest, _NO_BLOCK)
        exchange.earlier_blocks = {at: each for at, each in blocks.items() if at != newest and each.text}
        return {at: each.text for at, each in blocks.items() if each.text}, told

    def pending(self, reply: str) -> Chat | None:
        return self._pending.get(reply)

    async def keep(self, chat: Chat, reply: Reply) -> None:
        """When this returns, the chat survives a kill. The client gets the reply's end only then."""
        request, asker, exchange, question = chat
        is_first = not exchange.is_answered
        if reply.is_pending and reply.id:
            self._pending[reply.id] = chat
            if len(self._pending) > _PENDING_REPLIES:
                self._pending.popitem(last=False)
        elif reply.id:
            self._pending.pop(reply.id, None)
        try:
            asked = await question
            asked, rest = self._exchanges.answered(request.sent, asker, exchange, asked, reply.answer())
            run = (reply.id or f"proxy-{secrets.token_hex(8)}")[:_RUN_CHARACTERS]
            if (asked or rest or (exchange.block and exchange.block.ids)) and (
                is_first or not reply.is_pending
            ):
                await asyncio.to_thread(self._keep, copy(exchange), run, asked, rest)
        except Exception as error:
            self._count("not_learned", f"A chat could not be kept ({cause(error)}).")

    def _keep(self, exchange: Exchange, run: str, asked: list[Turn], rest: list[Message]) -> None:
        self._learner.keep(served.chat_of(exchange, run, asked, rest)).add_done_callback(self._learned)

    def _learned(self, lesson: Future[Outcome]) -> None:
        self._outcomes.labels(lesson.result()).inc()

    def _count(self, outcome: str, trouble: str | None = None, why: str | None = None) -> dict[str, str]:
        """Gives the header that tells the client."""
        self._outcomes.labels(outcome).inc()
        self._said[outcome] += 1
        if trouble and self._said[outcome].bit_count() == 1:  # The 1st, 2nd, 4th and so on.
            log.warning("%s Times so far: %d.", trouble, self._said[outcome])
        return {MEMORY_HEADER: "; ".join(filter(None, [outcome, why or trouble]))}


def _read(protocol: type[Request], body: bytes, headers: Mapping[str, str]) -> tuple[Request, bool]:
    """With whether a program, and no person, asks."""
    request = protocol(body, headers)
    newest = (request.sent.messages[at].content for at in request.sent.questions[-1:])
    return request, request.named.is_a_programs or any(
        is_background_call(each, request.system_prompt()) for each in newest
    )


async def _done(work: Iterable[Future[Any]], seconds: float) -> None:
    if waited := [asyncio.wrap_future(each) for each in work]:
        for each in waited:
            each.add_done_callback(lambda done: done.cancelled() or done.exception())
        await asyncio.wait(waited, timeout=seconds)
