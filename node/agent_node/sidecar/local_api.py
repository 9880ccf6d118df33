"""The local HTTP door: `POST /v1/<name>` for each operation."""

import asyncio
import json
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec
from aiohttp import web

from agent_node import limits
from agent_node.calls import Call, Caller
from agent_node.errors import InvalidInput, NodeError, NotFound
from agent_node.operations.arguments import DOCUMENT, NO_FILE_BYTES, RESULT_HEADER, WRITES
from agent_node.operations.declaration import Operation
from agent_node.operations.forms import from_text
from agent_node.operations.verbs import OPERATIONS
from agent_node.sidecar.batching import Batcher
from agent_node.sidecar.confinement import admit, confine
from agent_node.sidecar.gate import Gate, Permit
from agent_node.sidecar.hosts import same_site_only
from agent_node.sidecar.http import Underway, json_errors, json_response, read_body
from agent_node.sidecar.metrics import Metrics
from agent_node.sidecar.openapi import specification
from agent_node.sidecar.shares import Shares
from agent_node.sidecar.web import attach
from agent_node.store.spool import spooled
from agent_node.values import parse_json

_LOOK_UPS = ("get", "show")


class LocalApi:
    def __init__(self, gate: Gate, metrics: Metrics, underway: Underway) -> None:
        self._gate = gate
        self._metrics = metrics
        self._underway = underway
        self._shares = Shares()
        self._batchers: defaultdict[str, Batcher] = defaultdict(partial(Batcher, self._shares.pool))

    def application(self, allowed_hosts: frozenset[str]) -> web.Application:
        app = web.Application(middlewares=[json_errors, same_site_only(allowed_hosts)])
        app.router.add_get("/openapi.json", self._openapi)
        app.router.add_get("/metrics", self._metrics.serve)
        for operation in OPERATIONS.values():
            if operation.access != "local":
                app.router.add_post(f"/v1/{operation.name}", partial(self._handle, operation))
        attach(app, self._gate)
        app.on_cleanup.append(lambda app: asyncio.to_thread(self._shares.pool.shutdown))
        return app

    async def _openapi(self, request: web.Request) -> web.Response:
        return json_response(await asyncio.to_thread(specification))

    async def _handle(self, operation: Operation[..., Any], request: web.Request) -> web.StreamResponse:
        started, status = time.perf_counter(), 200
        try:
            permit = self._gate.check(request)
            admit(permit, operation)
            with self._underway:
                async with self._shares.place(permit, operation.name):
                    handle = self._handle_json if operation.file is None else self._handle_file
                    return await handle(permit, operation, request)
        except Exception as error:
            status = error.status if isinstance(error, NodeError) else 500
            raise
        finally:
            self._metrics.requests.labels(operation.name, status).inc()
            self._metrics.seconds.labels(operation.name).observe(time.perf_counter() - started)

    async def _handle_json(
        self, permit: Permit, operation: Operation[..., Any], request: web.Request
    ) -> web.StreamResponse:
        if request.query_string:
            raise InvalidInput(f"`{operation.name}` takes its arguments in a JSON body, not in the query.")
        body = await read_body(request)
        # Tracing a run commits, and commits are shared only between threads.
        is_brief = operation.name in _LOOK_UPS and len(body) < limits.KIB and b'"run"' not in body
        batcher = self._batchers[permit.agent.address] if is_brief else None
        return json_response(await self._run(permit, operation, partial(_json_arguments, body), batcher))

    async def _run(
        self,
        permit: Permit,
        operation: Operation[..., Any],
        arguments: Callable[[], Any],
        batcher: Batcher | None = None,
    ) -> Any:
        """`arguments` is called off the event loop too, since a large body takes time to parse."""

        def run() -> Any:
            checked = confine(permit, operation, operation.check(arguments()))
            return operation.run(
                Call.on(permit.agent, caller=Caller(permit.scope, permit.cap, permit.talks_to)), checked
            )

        result = await (
            self._shares.run(permit, operation.name, run) if batcher is None else batcher.run(run)
        )
        if result is None:
            raise NotFound(operation.missing or "Not found.")
        return result

    async def _handle_file(
        self, permit: Permit, operation: Operation[..., Any], request: web.Request
    ) -> web.StreamResponse:
        assert operation.file is not None
        name, role = operation.file.name, operation.file.file
        given = _query_arguments(operation, request)
        if role == WRITES:
            given |= _json_arguments(await read_body(request))
        if name in given:
            raise _no_paths(name)
        if role == DOCUMENT:
            given[name] = await read_body(request)
            return json_response(await self._run(permit, operation, lambda: given))
        with spooled(permit.agent.scratch_folder) as path:
            if role != WRITES:
                with path.open("wb") as file:
                    async for chunk in request.content.iter_chunked(limits.MIB):
                        await asyncio.to_thread(file.write, chunk)
            absent = (
                not operation.file.required
                and path.stat().st_size <= NO_FILE_BYTES
                and path.read_bytes().strip() in (b"", b"{}")
            )
            result = await self._run(
                permit, operation, lambda: given if absent else {**given, name: str(path)}
            )
            if role != WRITES:
                return json_response(result)
            if path.is_dir():
                raise InvalidInput("That format is a folder, which HTTP can't carry. Use the CLI or Node.")
            headers = {RESULT_HEADER: json.dumps(msgspec.to_builtins(result))}
            response = web.StreamResponse(headers=headers)
            response.content_type, response.content_length = "application/octet-stream", path.stat().st_size
            await response.prepare(request)
            with path.open("rb") as file:
                while chunk := await asyncio.to_thread(file.read, limits.MIB):
                    await response.write(chunk)
            return response


def _no_paths(name: str) -> InvalidInput:
    return InvalidInput(
        f"Over HTTP, `{name}` is never a path: the file is the body of the request or the reply."
    )


def _json_arguments(body: bytes) -> dict[str, Any]:
    given = parse_json(body, "the request") if body.strip() else {}
    if not isinstance(given, dict):
        raise InvalidInput("The request's body is one JSON object that holds the arguments.")
    return given


def _query_arguments(operation: Operation[..., Any], request: web.Request) -> dict[str, Any]:
    return {
        name: from_text(operation.parameters[name], request.query.getall(name))
        if name in operation.parameters
        else ""
        for name in request.query
    }
