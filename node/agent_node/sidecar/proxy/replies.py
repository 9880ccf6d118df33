"""Reads the model's reply as its bytes pass, whole or as server-sent events."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import suppress

from agent_node import limits
from agent_node.sidecar.proxy.protocols.request import Json, Reply, Request, parse


class ReplyReader:
    def __init__(self, request: Request, *, streamed: bool) -> None:
        self._request, self._streamed = request, streamed
        self._reply = Reply()
        self._unread = bytearray()
        self._size = 0

    async def passing(
        self, chunks: AsyncIterator[bytes], keep: Callable[[Reply], Awaitable[None]]
    ) -> AsyncGenerator[bytes, None]:
        """The same bytes. Those that end the reply wait for `keep`, which a reply that breaks off gets too."""
        held, is_kept = b"", False
        try:
            async for chunk in chunks:
                if not is_kept and self._feed(chunk):
                    is_kept = True
                    await asyncio.shield(keep(self._close()))
                if self._streamed or held:
                    yield chunk if self._streamed else held
                held = b"" if self._streamed else chunk  # Any chunk of a whole reply may be its last.
        finally:
            if not is_kept:
                await asyncio.shield(keep(self._close()))
        if held:
            yield held

    def _feed(self, chunk: bytes) -> bool:
        """Says whether a stream's last event is in this chunk."""
        self._size += len(chunk)
        if self._size > limits.MESSAGE_BYTES:
            return False
        self._unread += chunk
        if self._streamed and b"\n" in chunk:
            *lines, self._unread = self._unread.split(b"\n")
            for line in lines:
                if line.startswith(b"data:"):
                    self._read(line[5:])
        return self._reply.has_ended

    def _close(self) -> Reply:
        self._read(self._unread.removeprefix(b"data:"))
        return self._reply

    def _read(self, document: bytearray) -> None:
        self._reply.has_ended |= document.strip() == b"[DONE]"
        with suppress(ValueError):
            self._request.read_reply(parse(bytes(document), Json), self._reply)
