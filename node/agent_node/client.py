"""The remote doors: a sidecar's local API, with the methods of `Node`."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, Generic, Self, TypeVar

import httpx
import msgspec

from agent_node import limits
from agent_node.calls import translated_errors
from agent_node.errors import InvalidInput, Refused, Unreachable, from_reply
from agent_node.operations.arguments import DOCUMENT, NO_FILE_BYTES, RESULT_HEADER, WRITES
from agent_node.operations.declaration import AsyncDoor, Door, Operation, document_bytes
from agent_node.operations.verbs import Verbs
from agent_node.repositories import document_name
from agent_node.store.private_files import replacing

Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)

_CONNECT_SECONDS = 5


class _Error(msgspec.Struct):
    code: str
    message: str
    argument: str | None = None
    reason: str | None = None


class _ErrorReply(msgspec.Struct):
    error: _Error


class _Exchange:
    """One call as HTTP: the request's parts, and what becomes of the reply's bytes."""

    def __init__(self, operation: Operation[..., Any], arguments: dict[str, Any], files: ExitStack) -> None:
        if operation.access == "local":
            raise Refused(f"`{operation.name}` touches keys or servers. Use the CLI or Node for it.")
        self._operation = operation
        self._reply = bytearray()
        self._output: BinaryIO | None = None
        self.path = f"v1/{operation.name}"
        self.query: dict[str, Any] = {}
        self.body: bytes | BinaryIO = b""
        file = operation.file
        if file is None:
            self.body = msgspec.json.encode(arguments)
            return
        self.query = {name: value for name, value in arguments.items() if name != file.name}
        if (given := arguments.get(file.name)) is None or file.file == DOCUMENT:
            self.body = document_bytes(given or b"")
        elif file.file == WRITES:
            partial = files.enter_context(replacing(Path(given).expanduser().absolute()))
            self._output = files.enter_context(partial.open("wb"))
        else:
            self.body = files.enter_context(Path(given).expanduser().open("rb"))
            if operation.name == "import" and Path(given).expanduser().is_file():  # The sidecar sees no path.
                name = document_name(str(Path(given).expanduser().absolute()))
                self.query["name"] = self.query.get("name") or name
            if not file.required and os.fstat(self.body.fileno()).st_size <= NO_FILE_BYTES:
                raise InvalidInput(f"{given} holds next to nothing. Give another file.")

    def take(self, response: httpx.Response, chunk: bytes) -> None:
        if self._output is not None and response.is_success:
            self._output.write(chunk)
        else:
            self._reply += chunk

    def result(self, response: httpx.Response) -> Any:
        try:
            if response.is_success:
                raw = self._reply if self._output is None else response.headers[RESULT_HEADER]
                return msgspec.json.decode(raw, type=self._operation.result_type)
            error = msgspec.json.decode(self._reply, type=_ErrorReply).error
        except (msgspec.DecodeError, KeyError):
            raise Unreachable(
                f"What answers there with HTTP {response.status_code} is not a sidecar's local API. "
                "Use the `url` that `serve` prints."
            ) from None
        if error.code == "not_found" and self._operation.missing:
            return None
        raise from_reply(response.status_code, **msgspec.structs.asdict(error))


class _Remote(Verbs, Generic[Http]):
    _connection: type[Http]

    def __init__(
        self,
        url: str,
        token: str | None = None,
        *,
        token_file: str | os.PathLike[str] | None = None,
        timeout: float | None = None,
    ) -> None:
        """`timeout` is in seconds. By default a long import or audit is waited for."""
        with translated_errors():
            token = token or (Path(token_file).expanduser().read_text("latin-1") if token_file else "")
        if not (token.strip().isascii() and token.strip().isprintable()):
            raise InvalidInput(
                "That is not a token. Use the contents of the `token_file` that `serve` prints."
            )
        self.url = url
        try:
            self._http: Http = self._connection(
                base_url=url,
                headers={"Authorization": f"Bearer {token.strip()}"} if token.strip() else {},
                timeout=httpx.Timeout(timeout, connect=_CONNECT_SECONDS),
                trust_env=False,  # A proxy that the environment names must not see the token.
            )
        except httpx.InvalidURL:
            raise InvalidInput("That is not a URL. Use the `url` that `serve` prints.") from None

    @contextmanager
    def _exchange(self, operation: Operation[..., Any], arguments: dict[str, Any]) -> Iterator[_Exchange]:
        try:
            with translated_errors(), ExitStack() as files:
                yield _Exchange(operation, arguments, files)
        except httpx.HTTPError as error:
            raise Unreachable(
                f"The sidecar at {self.url} did not answer ({type(error).__name__}). "
                "Start it with `agent-node serve`, and check the URL."
            ) from None


class Client(_Remote[httpx.Client], Door):
    """Safe to share between threads."""

    _connection = httpx.Client

    def _perform(self, operation: Operation[..., Any], arguments: dict[str, Any]) -> Any:
        with (
            self._exchange(operation, arguments) as call,
            self._http.stream("POST", call.path, params=call.query, content=call.body) as response,
        ):
            for chunk in response.iter_bytes():
                call.take(response, chunk)
            return call.result(response)

    @cached_property
    def address(self) -> str:
        return self.status().address

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


async def _chunks(file: BinaryIO) -> AsyncIterator[bytes]:
    while chunk := await asyncio.to_thread(file.read, limits.MIB):
        yield chunk


class AsyncClient(_Remote[httpx.AsyncClient], AsyncDoor):
    _connection = httpx.AsyncClient

    async def _perform(self, operation: Operation[..., Any], arguments: dict[str, Any]) -> Any:
        with self._exchange(operation, arguments) as call:
            body = call.body if isinstance(call.body, bytes) else _chunks(call.body)
            async with self._http.stream("POST", call.path, params=call.query, content=body) as response:
                async for chunk in response.aiter_bytes():
                    call.take(response, chunk)
                return call.result(response)

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()
