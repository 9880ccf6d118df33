"""Passes a request to the upstream and its reply back, byte for byte and as the bytes arrive."""

import urllib.request
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, aclosing
from functools import partial
from urllib.parse import unquote

import aiohttp
from aiohttp import web
from yarl import URL

from agent_node import limits
from agent_node.errors import InvalidInput, Unreachable
from agent_node.sidecar.proxy.memory import SESSION_HEADER, USER_HEADER, Prepared, ProxyMemory
from agent_node.sidecar.proxy.protocols import fetched_reply, other_model_call, protocol_of
from agent_node.sidecar.proxy.replies import ReplyReader

_CONNECT_SECONDS = 10
_KEEP_SECONDS = 4  # Below the 5 s after which many model servers close an idle connection.
_OF_ONE_HOP = frozenset().union(
    ("connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"),
    ("proxy-authenticate", "proxy-authorization", "proxy-connection"),
)
# A referrer would hold the URL's token.
_OF_THIS_REQUEST = frozenset(
    {"host", "expect", "referer", "origin", USER_HEADER.lower(), SESSION_HEADER.lower()}
)


def parse_upstream(text: str) -> URL:
    try:
        url = URL(text.strip())
        valid = url.scheme in ("http", "https") and bool(url.host) and url.port != 0
    except ValueError:
        valid = False
    if not valid or url.user is not None or url.password is not None:
        raise InvalidInput(
            "--proxy takes the base URL of a model API, with no key in it, such as https://api.openai.com/v1."
        )
    return url


def _passed_on(headers: Mapping[str, str], dropped: frozenset[str] = frozenset()) -> list[tuple[str, str]]:
    named = {each.strip() for each in headers.get("Connection", "").lower().split(",")}
    dropped = dropped | _OF_ONE_HOP | named
    return [(name, value) for name, value in headers.items() if name.lower() not in dropped]


class Upstream:
    def __init__(self, url: URL) -> None:
        self._url = url
        bypassed = url.scheme == "http" or urllib.request.proxy_bypass(url.host or "")
        self._tunnel = None if bypassed else urllib.request.getproxies().get("https")
        self.session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_KEEP_SECONDS),
            timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS),  # The caller has its own patience.
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            skip_auto_headers=["Accept", "Accept-Encoding", "Content-Type", "User-Agent"],
        )

    def _target(self, request: web.Request) -> URL:
        below = request.rel_url.raw_parts[3:]  # After /proxy/<token>.
        if ".." in unquote("/".join(below)).replace("\\", "/").split("/"):
            raise InvalidInput("A proxied path stays below the upstream's base URL. Remove the `..`.")
        base = self._url.raw_path.rstrip("/")
        # OpenAI's clients have /v1 in their base URL, and Anthropic's add it to each path.
        path = "/".join([base.removesuffix("/v1") if below[0] == "v1" else base, *below])
        query = "&".join(filter(None, [self._url.raw_query_string, request.rel_url.raw_query_string]))
        return URL(f"{self._url.origin()}{path}{'?' if query else ''}{query}", encoded=True)

    async def forward(self, request: web.Request, memory: ProxyMemory) -> web.StreamResponse:
        target, headers = self._target(request), _passed_on(request.headers, _OF_THIS_REQUEST)
        body: bytes | AsyncIterator[bytes] | None = _rest(request, b"") if request.body_exists else None
        prepared, is_post = Prepared(b"", {}), request.method == "POST"
        if is_post and (protocol := protocol_of(request.path)):
            start, is_whole = await _read_start(request)
            if is_whole:
                prepared = await memory.prepare(protocol, start, request.headers)
                body, headers = (
                    prepared.body,
                    [each for each in headers if each[0].lower() != "content-length"],
                )
            else:
                told = memory.pass_over(f"a request of over {limits.MESSAGE_BYTES // limits.MIB} MiB")
                body, prepared = _rest(request, start), Prepared(b"", told)
        elif (is_post or "Upgrade" in request.headers) and (route := other_model_call(request.path)):
            prepared = Prepared(b"", memory.pass_over(f"calls to {route}" if is_post else "WebSockets"))
        elif request.method == "GET" and (id := fetched_reply(request.path)):
            prepared = Prepared(b"", {}, chat=memory.pending(id))
        if chat := prepared.chat:  # The reply must be readable, to learn from.
            headers = [each for each in headers if each[0].lower() != "accept-encoding"]
            headers.append(("Accept-Encoding", "identity"))
        send = partial(
            self.session.request,
            request.method,
            target,
            headers=headers,
            allow_redirects=False,
            proxy=self._tunnel,
        )
        try:
            reply = await send(data=body)
            if reply.status == 400 and (plainer := prepared.fallback()):
                reply.release()
                reply = await send(data=plainer)
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unreachable(
                f"The proxy can't reach {self._url.origin()} ({type(error).__name__}). Check the URL of --proxy.",
                code="upstream_unreachable",
            ) from None
        chunks: AsyncIterator[bytes] = reply.content.iter_any()
        async with reply, AsyncExitStack() as stack:
            if chat and reply.status == 200:
                reader = ReplyReader(chat.request, streamed=reply.content_type == "text/event-stream")
                chunks = await stack.enter_async_context(
                    aclosing(reader.passing(chunks, partial(memory.keep, chat)))
                )
            return await _relay(request, reply, chunks, prepared.headers)


async def _read_start(request: web.Request) -> tuple[bytes, bool]:
    """The body up to the limit of a message, and whether that is all of it."""
    start = bytearray()
    while len(start) <= limits.MESSAGE_BYTES and (chunk := await request.content.readany()):
        start += chunk
    return bytes(start), len(start) <= limits.MESSAGE_BYTES


async def _rest(request: web.Request, start: bytes) -> AsyncIterator[bytes]:
    if start:
        yield start
    async for chunk in request.content.iter_any():
        yield chunk


async def _relay(
    request: web.Request, reply: aiohttp.ClientResponse, chunks: AsyncIterator[bytes], told: dict[str, str]
) -> web.StreamResponse:
    headers = [*_passed_on(reply.headers), *told.items()]
    response = web.StreamResponse(status=reply.status, reason=reply.reason, headers=headers)
    await response.prepare(request)
    try:
        async for chunk in chunks:
            await response.write(chunk)
    except aiohttp.ClientError:
        if request.transport is not None:
            request.transport.close()  # A reply that was cut short must not end as if it were whole.
    return response
