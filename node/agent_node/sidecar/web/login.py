"""Trades the owner's token for a single-use link, and that link for a token that the page may keep.

There is no cookie, because a browser would send it to every other port of this machine.
"""

import secrets
import time

from aiohttp import web

from agent_node.errors import Unauthorized
from agent_node.sidecar.gate import Gate, Permit
from agent_node.sidecar.http import json_response, read_body
from agent_node.values import parse_json

LINK_SECONDS = 10 * 60
SESSION_SECONDS = 12 * 3_600


class Logins:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._codes: dict[str, tuple[Permit, float]] = {}

    def _drop_expired(self) -> None:
        self._codes = {code: each for code, each in self._codes.items() if each[1] > time.time()}

    async def issue(self, request: web.Request) -> web.Response:
        permit = self._gate.check(request)
        permit.require_full()
        self._drop_expired()
        code = secrets.token_urlsafe(32)
        self._codes[code] = permit, time.time() + LINK_SECONDS
        behind_tls = request.headers.get("X-Forwarded-Proto") == "https"
        origin = f"https://{request.host}" if behind_tls else request.url.origin()
        # A browser sends a fragment to no server, so a link that is only previewed is not used up.
        return json_response({"url": f"{origin}/#login={code}"})

    async def redeem(self, request: web.Request) -> web.Response:
        given = parse_json(await read_body(request), "the request")
        code = given.get("code") if isinstance(given, dict) else None
        self._drop_expired()
        if not isinstance(code, str) or code not in self._codes:
            raise Unauthorized(
                "This login link has been used or has expired. Run `agent-node ui` for a new one.",
                code="login_expired",
            )
        permit, _ = self._codes.pop(code)
        return json_response(
            {"token": self._gate.lend(permit, SESSION_SECONDS), "agent": permit.agent.address}
        )

    async def end(self, request: web.Request) -> web.Response:
        self._gate.take_back(self._gate.check(request))
        return json_response({})
