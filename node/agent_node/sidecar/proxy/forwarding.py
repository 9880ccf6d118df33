"""Passes a request to the upstream and its reply back, byte for byte and as the bytes arrive."""

import urllib.request
from collections.abc import AsyncIterator, Mapping
from urllib.parse import unquote

import aiohttp
from aiohttp import web
from yarl import URL

from agent_node import limits
from agent_node.errors import InvalidInput, Unreachable
from agent_node.sidecar.proxy.memory import ProxyMemory

_CONNECT_SECONDS = 10
_KEEP_SECONDS = 4  # Below the 5 s after which many model servers close an idle connection.
_KEPT_REPLY_BYTES = 4 * limits.MIB
_OF_ONE_HOP = frozenset().union(
    ("connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"),
    ("proxy-authenticate", "proxy-authorization", "proxy-connection"),
)
_OF_THIS_REQUEST = frozenset(
    {"host", "expect", "referer", "origin"}
)  # A referrer would hold the URL's token.


def parse_upstream(text: str) -> URL:
    try:
        url = URL(text.strip())
        valid = url.scheme in ("http", "https") and bool(url.host) and url.port != 0
    except ValueError:
        valid = False
    if not valid or url.user is not None or url.password is not None:
        raise InvalidInput(
            "--proxy takes the base URL of an OpenAI-style API, with no key in it, such as "
            "https://api.openai.com/v1."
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
        path = "/".join([self._url.raw_path.rstrip("/"), *below])
        query = "&".join(filter(None, [self._url.raw_query_string, request.rel_url.raw_query_string]))
        return URL(f"{self._url.origin()}{path}{'?' if query else ''}{query}", encoded=True)

    async def forward(self, request: web.Request, memory: ProxyMemory) -> web.StreamResponse:
        target, headers = self._target(request), _passed_on(request.headers, _OF_THIS_REQUEST)
        body: bytes | AsyncIterator[bytes] | None = None
        prepared = None
        if request.method == "POST" and request.path.rstrip("/").endswith("/chat/completions"):
            start, is_whole = await _read_start(request)
            if is_whole:
                prepared = await memory.prepare(start)
                changed = ("content-length", "accept-encoding")  # The reply must be readable, to learn from.
                headers = [each for each in headers if each[0].lower() not in changed]
                headers.append(("Accept-Encoding", "identity"))
            body = prepared.body if prepared else _rest(request, start)
        elif request.body_exists:
            body = _rest(request, b"")
        try:
            reply = await self.session.request(
                request.method, target, headers=headers, data=body, allow_redirects=False, proxy=self._tunnel
            )
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unreachable(
                f"The proxy can't reach {self._url.origin()} ({type(error).__name__}). Check the URL of --proxy.",
                code="upstream_unreachable",
            ) from None
        kept = bytearray()
        async with reply:
            try:
                return await _relay(request, reply, kept if prepared else None)
            finally:  # Also when the caller hangs up, as some do at a stream's last event.
                if prepared and reply.status == 200:
                    memory.learn_later(
                        prepared, bytes(kept), streamed=reply.content_type == "text/event-stream"
                    )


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
    request: web.Request, reply: aiohttp.ClientResponse, kept: bytearray | None
) -> web.StreamResponse:
    response = web.StreamResponse(status=reply.status, reason=reply.reason, headers=_passed_on(reply.headers))
    await response.prepare(request)
    try:
        async for chunk in reply.content.iter_any():
            if kept is not None and len(kept) < _KEPT_REPLY_BYTES:
                kept += chunk
            await response.write(chunk)
    except aiohttp.ClientError:
        if request.transport is not None:
            request.transport.close()  # A reply that was cut short must not end as if it were whole.
    return response
