"""The OpenAPI document of the local API, made from the operations' declarations."""

from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec

from agent_node.operations.arguments import RESULT_HEADER, WRITES
from agent_node.operations.declaration import Operation
from agent_node.operations.verbs import OPERATIONS

_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


class Error(msgspec.Struct):
    """For a form, `argument` names the one at fault, and `reason` is the message without arguments' names."""

    code: str
    message: str
    argument: str | None = None
    reason: str | None = None


class Failure(msgspec.Struct):
    error: Error


def _json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"application/json": {"schema": schema}}


def _route(
    operation: Operation[..., Any], arguments: dict[str, Any], result: Any, failure: Any
) -> dict[str, Any]:
    done: dict[str, Any] = {"description": "Done.", "content": _json(result)}
    route: dict[str, Any] = {
        "operationId": operation.name,
        "summary": operation.summary,
        "description": operation.doc,
        "responses": {
            "200": done,
            "default": {"description": "Refused, not found or failed.", "content": _json(failure)},
        },
    }
    if operation.file is None:
        return route | {
            "requestBody": {"required": bool(arguments.get("required")), "content": _json(arguments)}
        }
    route["parameters"] = [
        {"name": name, "in": "query", "required": name in arguments.get("required", ()), "schema": schema}
        for name, schema in arguments["properties"].items()
        if name != operation.file.name
    ]
    if operation.file.file == WRITES:
        header = {"description": "The result, as JSON.", "schema": {"type": "string"}}
        done |= {"content": _BYTES, "headers": {RESULT_HEADER: header}}
        return route
    return route | {"requestBody": {"required": operation.file.required, "content": _BYTES}}


@cache
def specification() -> dict[str, Any]:
    served = [each for each in OPERATIONS.values() if each.access != "local"]
    types = [Failure, *(each.result_type for each in served), *(each.arguments_type for each in served)]
    (failure, *schemas), components = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )
    paths = {
        f"/v1/{each.name}": {
            "post": _route(each, components.pop(each.arguments_type.__name__), result, failure)
        }
        for each, result in zip(served, schemas, strict=False)
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "agent-node", "version": version("agent-node")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
