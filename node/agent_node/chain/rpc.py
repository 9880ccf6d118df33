"""A JSON-RPC client with typed answers, whose URL never reaches an error or a log: it can hold an API key."""

import logging
import re
import time
from contextvars import ContextVar
from decimal import Decimal
from typing import Any
from urllib.parse import unquote

import msgspec

from agent_node import limits
from agent_node.errors import Unreachable
from agent_node.values import refuse_deep

TIMEOUT_SECONDS = 10

_calling = ContextVar("calling", default=False)
# httpx logs the URL of every request.
logging.getLogger("httpx").addFilter(lambda record: not _calling.get())


class RpcRefusal(Unreachable):
    """The endpoint understood a call and answered it with an error."""

    def __init__(self, message: str, number: int) -> None:
        super().__init__(message, code="rpc_refused")
        self.number = number


class _Error(msgspec.Struct):
    code: int = 0
    message: str = ""


class _Reply(msgspec.Struct):
    result: Any = msgspec.UNSET
    error: _Error | None = None


# Bitcoin writes amounts as JSON fractions.
_REPLY = msgspec.json.Decoder(_Reply, float_hook=Decimal)


class Rpc:
    def __init__(self, chain: str, url: str) -> None:
        import httpx

        self._chain = chain
        self._url = url.strip()
        self._client = httpx.Client(timeout=TIMEOUT_SECONDS)

    def close(self) -> None:
        self._client.close()

    def call(self, answer: Any, method: str, *params: object) -> Any:
        """Call `method`, and return its result as the type `answer`."""
        status, body = self._post({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        try:
            refuse_deep(body.decode(), "reply")
            reply = _REPLY.decode(body)
        except (ValueError, ArithmeticError, msgspec.DecodeError):
            reply = _Reply()
        if reply.error:
            said = self._without_secrets(reply.error.message)
            raise RpcRefusal(f"The {self._chain} RPC endpoint refused {method}: {said!r}.", reply.error.code)
        if status != 200:
            raise self.failure(f"answered HTTP {status}")
        try:
            return msgspec.convert(reply.result, answer)
        except msgspec.ValidationError:
            raise self.failure(f"gave a malformed answer to {method}") from None

    def failure(self, what: str) -> Unreachable:
        return Unreachable(
            f"The {self._chain} RPC endpoint {what}. Check chains.{self._chain}.rpc_url, or try again later.",
            code="rpc_unreachable",
        )

    def _post(self, request: object) -> tuple[int, bytearray]:
        import httpx

        deadline = time.monotonic() + 3 * TIMEOUT_SECONDS
        calling = _calling.set(True)
        try:
            with self._client.stream("POST", self._url, json=request) as response:
                body = bytearray()
                for part in response.iter_bytes():
                    body += part
                    if len(body) > limits.MESSAGE_BYTES or time.monotonic() > deadline:
                        raise self.failure("gave an answer that is over 16 MiB or never ends")
                return response.status_code, body
        except (httpx.UnsupportedProtocol, httpx.InvalidURL, UnicodeError):
            raise self.failure("is not an http:// or https:// URL") from None
        except httpx.HTTPError as error:
            raise self.failure(f"did not answer ({type(error).__name__})") from None
        finally:
            _calling.reset(calling)

    def _without_secrets(self, text: str) -> str:
        """Providers quote the key that they reject."""
        parts = re.split(r"[/:@?&=]", self._url)[1:]
        for part in sorted({*parts, *map(unquote, parts)}, key=len, reverse=True):
            if len(part) >= 4:
                text = text.replace(part, "...")
        return text[:200].rstrip(".")
