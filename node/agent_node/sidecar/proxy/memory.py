"""The proxy's use of memory: context before a request, learning after its reply. Neither can fail a request."""

import asyncio
import logging
import secrets
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from functools import partial
from typing import NamedTuple

import msgspec

from agent_node import limits, times
from agent_node.agent import Agent
from agent_node.calls import Call
from agent_node.errors import NodeError
from agent_node.log.scopes import parse_scope, user_scope
from agent_node.memory import entries
from agent_node.memory.erase import pending
from agent_node.memory.lifecycle import traces
from agent_node.memory.write.secrets import find_secret
from agent_node.operations.lifecycle import learn
from agent_node.operations.recall import context
from agent_node.recall.backlog import has_embedder
from agent_node.recall.block import Block
from agent_node.sidecar.metrics import Metrics
from agent_node.sidecar.proxy.conversations import Caller, Conversations, Exchange
from agent_node.sidecar.proxy.protocols.request import Reply, Request
from agent_node.store.transaction import Txn
from agent_node.values import check_name

log = logging.getLogger("agent_node.proxy")

USER_HEADER, SESSION_HEADER = "Agent-Node-User", "Agent-Node-Session"

_USERS = "/users"
_THREADS = 4  # Its own, so that a stuck model can't take those of the local API.
_BACKLOG_BYTES = 64 * limits.MIB
_WARM_SECONDS = 5
_FINISH_SECONDS = 3
_RUN_CHARACTERS = limits.NAME_BYTES // 4
_QUERY_CHARACTERS = 2_000
_SAID_MESSAGES, _SAID_CHARACTERS = 8, 100_000
_NO_BLOCK = Block("", [])
_NAME_A_USER = (
    f"Set `user` (for Anthropic, `metadata.user_id`) or the header {USER_HEADER}. "
    "`prompt_cache_key` names no user."
)


class Chat(NamedTuple):
    request: Request
    caller: Caller
    exchange: Exchange


class Prepared(NamedTuple):
    body: bytes  # What goes upstream.
    chat: Chat | None = None


class ProxyMemory:
    def __init__(self, agent: Agent, metrics: Metrics) -> None:
        self._agent = agent
        self._call = Call.on(agent)
        self._outcomes = metrics.proxy_memory
        self._seconds = times.parse_duration(agent.settings.proxy_timeout) / times.SECOND
        shared = agent.settings.proxy_shared
        self._shared = [parse_scope(each) for each in ([shared] if isinstance(shared, str) else shared)]
        self._conversations = Conversations()
        self._reading = ThreadPoolExecutor(_THREADS)
        self._learning = ThreadPoolExecutor(1)  # In order, so that a correction comes after what it corrects.
        self._lessons: dict[str | None, asyncio.Future[None]] = {}  # Each scope's last, until it is done.
        self._backlog = 0
        self._said = Counter[str]()
        self._warned: set[str] = set()

    async def warm(self) -> None:
        """Loads the model and the rules, which would otherwise cost the first request its context."""

        def load() -> None:
            learn.run(self._call, {"file": b"[]"})
            find_secret("A word as long as internationalisation is scanned for vendors' keys.")
            has_embedder(self._agent)
            context.run(self._call, {"query": "warm", "budget": 1, "standing": True})

        loading = asyncio.wrap_future(self._reading.submit(load))
        loading.add_done_callback(lambda done: done.cancelled() or done.exception())
        await asyncio.wait([loading], timeout=_WARM_SECONDS)

    async def close(self) -> None:
        if self._lessons:
            await asyncio.wait(self._lessons.values(), timeout=_FINISH_SECONDS)
        for threads in (self._reading, self._learning):
            threads.shutdown(wait=False, cancel_futures=True)

    def pass_over(self, what: str, outcome: str = "unsupported") -> None:
        self._count(outcome)
        self._warn_once(f"The proxy can't add memory to {what}, or learn from that. See docs/proxy.md.")

    async def prepare(self, protocol: type[Request], body: bytes, headers: Mapping[str, str]) -> Prepared:
        try:
            request = (
                protocol(body) if len(body) < 64 * limits.KIB else await asyncio.to_thread(protocol, body)
            )
            user, session = headers.get(USER_HEADER, request.user), headers.get(SESSION_HEADER)
            check_name(session, "session")
            caller = Caller(None if user is None else user_scope(user), session)
        except ValueError:
            self.pass_over("a request whose messages, user or session it can't read", "not_understood")
            return Prepared(body)
        if (exchange := self._conversations.exchange_of(request, caller)) is None:
            self.pass_over("a tool loop that began before it started")
            return Prepared(body)
        if exchange.scope is None and not self._serves_no_user():
            return Prepared(body)
        chat = Chat(request, caller, exchange)
        if not (request.asked and self._agent.settings.proxy_budget):
            return Prepared(body, chat)
        blocks = await self._blocks(chat)
        return Prepared(request.with_blocks(blocks) if blocks else body, chat)

    def _serves_no_user(self) -> bool:
        if self._agent.settings.proxy_require_user:
            self._count("no_user")
            self._warn_once(
                f"A request named no user, so it got no memory (proxy_require_user). {_NAME_A_USER}"
            )
            return False
        self._warn_once(
            f"A request named no user, and all such requests share one memory. {_NAME_A_USER} "
            "With `proxy_require_user = true`, they get none."
        )
        return True

    async def _blocks(self, chat: Chat) -> dict[int, str]:
        """By the place of their messages. A tool loop keeps its first block, even an empty one."""
        request, caller, exchange = chat
        newest = request.places[-1]
        blocks = self._conversations.bound_blocks(request, caller)
        if exchange.block is not None:
            blocks[newest] = exchange.block
        try:
            async with asyncio.timeout(self._seconds):
                # A running conversation already holds all that it taught.
                if exchange.opens and newest not in blocks and (lesson := self._lessons.get(exchange.scope)):
                    await asyncio.wait([lesson], timeout=self._seconds / 2)
                blocks = await asyncio.wrap_future(self._reading.submit(self._recall, chat, blocks))
        except TimeoutError:
            self._count("timed_out", f"Memory took over {self._seconds:g} s (proxy_timeout)")
        except Exception as error:
            self._count("failed", f"Memory failed ({_cause(error)})")
        else:
            self._count("added" if blocks[newest].text else "nothing_relevant")
        exchange.block = blocks.get(newest, _NO_BLOCK)
        return {place: each.text for place, each in blocks.items() if each.text}

    def _recall(self, chat: Chat, given: dict[int, Block]) -> dict[int, Block]:
        """A block that was given before is given again, unless something in it has been forgotten."""
        request, _, exchange = chat
        blocks = self._agent.read(lambda txn: {at: each for at, each in given.items() if _stands(txn, each)})
        if request.places[-1] not in blocks:
            where = {"scope": [exchange.scope, *self._shared]} if exchange.scope else {"exclude": _USERS}
            asked = {"query": _query(request), "said": _said(request), "standing": True}
            found = context.run(self._call, {**asked, **where, "budget": self._agent.settings.proxy_budget})
            blocks[request.places[-1]] = Block(found.text, found.ids)
        return blocks

    def learn_later(self, chat: Chat, reply: Reply) -> None:
        exchange = chat.exchange
        messages = self._conversations.answered(*chat, reply)
        transcript = msgspec.json.encode(messages) if messages else b""
        size = len(transcript) + 4 * limits.KIB
        if self._backlog + size > _BACKLOG_BYTES:
            self._count("not_learned", "Learning has fallen too far behind")
            return
        self._backlog += size
        run = (reply.id or f"proxy-{secrets.token_hex(8)}")[:_RUN_CHARACTERS]
        work = partial(self._learn, copy(exchange), transcript, run)
        self._lessons[exchange.scope] = lesson = asyncio.wrap_future(self._learning.submit(work))
        lesson.add_done_callback(partial(self._learned, exchange.scope, size))

    def _learn(self, exchange: Exchange, transcript: bytes, run: str) -> None:
        scope = exchange.scope or "/"
        with pending.unless_forgotten(self._agent, scope, exchange.session, since=exchange.sent):
            if transcript:
                learn.run(self._call, {"file": transcript, "scope": scope, "session": exchange.session})
            if exchange.block and exchange.block.ids:
                traces.record(self._agent, run, exchange.block.ids)

    def _learned(self, scope: str | None, size: int, lesson: asyncio.Future[None]) -> None:
        self._backlog -= size
        if self._lessons.get(scope) is lesson:
            del self._lessons[scope]
        if lesson.cancelled():
            return
        if isinstance(error := lesson.exception(), pending.ForgottenMeanwhile):
            self._count("forgotten")
        elif error:
            self._count("not_learned", f"Learning failed ({_cause(error)})")
        else:
            self._count("learned")

    def _count(self, outcome: str, trouble: str | None = None) -> None:
        self._outcomes.labels(outcome).inc()
        self._said[outcome] += 1
        if trouble and self._said[outcome].bit_count() == 1:  # The 1st, 2nd, 4th and so on.
            log.warning("%s. Requests go on without it. Times so far: %d.", trouble, self._said[outcome])

    def _warn_once(self, warning: str) -> None:
        if warning not in self._warned:
            self._warned.add(warning)
            log.warning("%s", warning)


def _stands(txn: Txn, block: Block) -> bool:
    return all(entries.find(txn, bytes.fromhex(id)) for id in block.ids)


def _query(request: Request) -> str:
    """The user's newest message. Of a long one its two ends, where the question usually stands."""
    text, half = request.asked[-1].content, _QUERY_CHARACTERS // 2
    return text if len(text) <= _QUERY_CHARACTERS else f"{text[:half]}\n{text[-half:]}"


def _said(request: Request) -> list[str]:
    """Each text widens the search, so those before the last few go as one."""
    texts = [each.content for each in (*request.history, *request.asked) if each.role != "tool"]
    texts[:-_SAID_MESSAGES] = ["\n".join(texts[:-_SAID_MESSAGES])]
    return [each[-_SAID_CHARACTERS:] for each in texts if each]


def _cause(error: BaseException) -> str:
    """Never the message, which can quote a conversation."""
    return error.code if isinstance(error, NodeError) else type(error).__name__
