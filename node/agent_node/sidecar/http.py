"""What both ports do alike: bounded bodies, and errors as JSON."""

import logging
from collections.abc import Awaitable, Callable

import msgspec
from aiohttp import web

from agent_node import limits
from agent_node.errors import LimitExceeded, NodeError

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

log = logging.getLogger("agent_node")


def json_response(value: object, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), status=status, content_type="application/json")


def error_response(error: NodeError, status: int | None = None) -> web.Response:
    response = json_response(error.as_json(), status or error.status)
    if response.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


@web.middleware
async def json_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except NodeError as error:
        return error_response(error)
    except web.HTTPError as error:
        code = error.reason.lower().replace(" ", "_")
        response = error_response(NodeError(f"{error.reason}: no such route.", code=code), error.status)
        if allowed := error.headers.get("Allow"):
            response.headers["Allow"] = allowed
        return response
    except (web.HTTPException, ConnectionError):
        raise
    except Exception:
        log.exception("A request failed")
        return error_response(NodeError("The node failed. Its log has the cause.", code="internal"))


async def read_body(request: web.Request) -> bytes:
    chunks, size = [], request.content_length or 0
    if size <= limits.MESSAGE_BYTES:
        size = 0
        while size <= limits.MESSAGE_BYTES and (chunk := await request.content.readany()):
            chunks.append(chunk)
            size += len(chunk)
    if size > limits.MESSAGE_BYTES:
        raise LimitExceeded("A request has at most 16 MiB. Send less at once.")
    return b"".join(chunks)
