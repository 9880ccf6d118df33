"""The halves of `invite` and `join` that touch no key. The whole operations are not served over HTTP."""

import asyncio
from typing import Any

from aiohttp import web

from agent_node.calls import Call
from agent_node.connections.invitations import checked_url, join_as_reader
from agent_node.errors import InvalidInput
from agent_node.operations import inviting
from agent_node.peers import invites
from agent_node.sidecar.gate import Gate
from agent_node.sidecar.http import json_response, read_body
from agent_node.values import parse_json


async def _owner_call(gate: Gate, request: web.Request, *allowed: str) -> tuple[Call, dict[str, Any]]:
    permit = gate.check(request)
    permit.require_full()
    given = parse_json(await read_body(request), "the request")
    if not isinstance(given, dict) or not given.keys() <= set(allowed):
        raise InvalidInput(f"Send one JSON object that holds only: {', '.join(allowed)}.")
    return Call.on(permit.agent), given


async def invite_reader(gate: Gate, request: web.Request) -> web.Response:
    call, given = await _owner_call(gate, request, "scope", "ttl", "url", "via")
    return json_response(await asyncio.to_thread(inviting.invite.run, call, inviting.invite.check(given)))


async def join(gate: Gate, request: web.Request) -> web.Response:
    call, given = await _owner_call(gate, request, "code", "url")
    checked = inviting.join.check(given)
    code = invites.parse_code(checked["code"])
    url = checked_url(checked.get("url") or code.url)
    return json_response(await asyncio.to_thread(join_as_reader, call, code, url))
