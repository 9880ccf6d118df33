"""Carries exchanges to a peer: sealed over HTTP, or straight to another agent of this home."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Protocol, TypeVar

from agent_node import limits, times
from agent_node.agent import Agent
from agent_node.errors import NodeError, Unreachable, Unverified
from agent_node.peers import public_hosts, sealing
from agent_node.peers.links import Peer
from agent_node.peers.messages import Exchange
from agent_node.peers.watching import OnArrival, Watch, answer_in_time
from agent_node.revocation import keyring
from agent_node_identity import Binding

if TYPE_CHECKING:
    import aiohttp

T = TypeVar("T")

_CONNECT_SECONDS = 5
_BUSY_PAUSE = 0.5
_NEIGHBOUR_POLL_SECONDS = 0.25


def server_keys(agent: Agent) -> sealing.ServerKeys:
    return sealing.ServerKeys(agent.key, agent.binding)


def cards(agent: Agent) -> dict[str, sealing.Server]:
    """The last verified card from each URL, which saves this process's next sync a request."""
    return {}


class Channel(Protocol):
    async def server(self) -> Binding:
        """The verified binding of the node at the other end."""

    def is_loop(self) -> bool:
        """Whether that is this very sidecar, as it can be since a wallet's nodes share their URLs."""

    async def call(self, payload: bytes, wait: int = 0) -> bytes: ...


async def drive(channel: Channel, exchange: Exchange[T], wait: int = 0) -> T:
    """The exchange's own steps touch the store, so they run off the event loop."""

    def step(reply: bytes | None) -> bytes | tuple[T]:
        try:
            return next(exchange) if reply is None else exchange.send(reply)
        except StopIteration as end:
            return (end.value,)

    said = await asyncio.to_thread(step, None)
    while isinstance(said, bytes):
        said = await asyncio.to_thread(step, await channel.call(said, wait))
        wait = 0
    return said[0]


class HomeChannel:
    def __init__(self, caller: Agent, other: Agent, watch: Watch, on_arrival: OnArrival) -> None:
        self._caller = caller.binding
        self._other = other
        self._watch = watch
        self._on_arrival = on_arrival

    async def server(self) -> Binding:
        return self._other.binding

    def is_loop(self) -> bool:
        return False

    async def call(self, payload: bytes, wait: int = 0) -> bytes:
        return (await answer_in_time(self._other, self._caller, payload, self._watch, self._on_arrival)).reply


class HttpChannel:
    def __init__(
        self, agent: Agent, url: str, session: "aiohttp.ClientSession", card: sealing.Server | None
    ) -> None:
        self._agent = agent
        self._url = url
        self._session = session
        self._timeout = times.parse_duration(agent.settings.peer_timeout) / times.SECOND
        self._server = card

    async def server(self) -> Binding:
        return (self._server or await self._read_card()).binding

    def is_loop(self) -> bool:
        """The node key doesn't tell: a copy of this home has the same."""
        return self._server is not None and self._server.key == self._agent.service(server_keys).current()[0]

    async def _read_card(self) -> sealing.Server:
        status, raw = await self._fetch(sealing.CARD_PATH, None, sealing.CARD_BYTES, self._timeout)
        if status != 200:
            raise _unexpected(status)
        server = sealing.read_card(raw)
        if self._server is not None and self._server.binding != server.binding:
            raise Unreachable("Another node has taken over this URL. Sync again.", code="peer_changed")
        await asyncio.to_thread(self._verify, server.binding)
        self._server = self._agent.service(cards)[self._url] = server
        return server

    def _verify(self, binding: Binding) -> None:
        if self._agent.read(lambda txn: keyring.binding_of(txn, binding)) is None:
            keyring.verify([binding])
            self._agent.write(lambda txn: keyring.add(txn, [binding]))

    async def call(self, payload: bytes, wait: int = 0) -> bytes:
        deadline = time.monotonic() + self._timeout
        server = self._server or await self._read_card()
        renewed = False
        while True:
            request = sealing.SealedRequest(self._agent.key, self._agent.binding, server, payload)
            status, raw = await self._fetch(
                sealing.PEER_PATH, request.body, limits.MESSAGE_BYTES, self._timeout + wait
            )
            if status == 200:
                return request.open_reply(raw)
            if status == 409 and not renewed:
                server, renewed = await self._read_card(), True
            elif status == 429 and time.monotonic() < deadline:
                await asyncio.sleep(_BUSY_PAUSE)
            else:
                raise _unexpected(status)

    async def _fetch(self, path: str, body: bytes | None, most: int, seconds: float) -> tuple[int, bytes]:
        import aiohttp

        timeout = aiohttp.ClientTimeout(total=seconds, sock_connect=_CONNECT_SECONDS)
        method = "GET" if body is None else "POST"
        try:
            async with self._session.request(
                method, self._url + path, data=body, timeout=timeout, allow_redirects=False
            ) as response:
                chunks, size = [], 0
                async for chunk in response.content.iter_any():
                    chunks.append(chunk)
                    if max(size := size + len(chunk), response.content_length or 0) > most:
                        raise Unverified(
                            f"The peer's reply is over the limit of {most:,} bytes.", code="oversized"
                        )
                return response.status, b"".join(chunks)
        except TimeoutError:
            raise Unreachable(f"The peer did not answer within {seconds:g} s (peer_timeout).") from None
        except (aiohttp.ClientError, ValueError) as error:
            raise Unreachable(
                f"Can't reach the peer: {_cause(error)}. Check that it is running, and its URL."
            ) from None


def _cause(error: Exception) -> str:
    """asyncio puts its own text in place of the system's, which TLS and name look-ups have none of."""
    import aiohttp

    if not isinstance(error, OSError) or not error.strerror:
        return "it gave no whole HTTP answer"
    is_of_system = (error.errno or 0) > 0 and not isinstance(error, aiohttp.ClientSSLError)
    return os.strerror(error.errno or 0) if is_of_system else error.strerror


def _unexpected(status: int) -> NodeError:
    reasons = {
        401: "This may be its local API: use its peer URL.",
        404: "Check that this is its peer URL.",
        413: "It, or a proxy before it, takes less than the 16 MiB that a message may have.",
        429: "It is over its request rate for strangers. Try again later.",
    }
    reason = (
        "Redirects are not followed: give the new URL." if 300 <= status < 400 else reasons.get(status, "")
    )
    return Unreachable(f"The peer answered HTTP {status}. {reason}".strip())


@asynccontextmanager
async def connect(
    agent: Agent, peer: Peer, on_arrival: OnArrival, card: sealing.Server | None = None
) -> AsyncIterator[Channel]:
    """`on_arrival` does for another agent of this home what its sidecar would do on getting records."""
    if peer.url is None:
        other = await asyncio.to_thread(
            lambda: Agent(agent.home, agent.home.credential(peer.address), agent.configured)
        )
        try:
            async with Watch(other.store, _NEIGHBOUR_POLL_SECONDS) as watch:
                yield HomeChannel(agent, other, watch, on_arrival)
        finally:
            other.close()
        return
    import aiohttp

    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(socket_factory=public_hosts.open_socket if peer.announced else None),
        auto_decompress=False,
        skip_auto_headers=["Accept-Encoding"],
        cookie_jar=aiohttp.DummyCookieJar(),
    ) as session:
        yield HttpChannel(agent, peer.url, session, card)
