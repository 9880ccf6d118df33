"""The bearer token of the local API."""

import hmac
import secrets
from pathlib import Path

from aiohttp import web

from agent_node.agent import Agent
from agent_node.errors import Unauthorized
from agent_node.store.home import write_private


class Tokens:
    def __init__(self, agent: Agent) -> None:
        self.file: Path = agent.folder / "token"
        with agent.home.locked():
            if not self.file.exists() or not self.file.read_bytes().strip():
                write_private(self.file, secrets.token_urlsafe(32).encode())
        self._token = self.file.read_bytes().strip()

    def check(self, request: web.Request) -> None:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        given = token.strip().encode(errors="replace")
        if scheme.lower() != "bearer" or not hmac.compare_digest(given, self._token):
            raise Unauthorized("Send `Authorization: Bearer <token>`, with the contents of the `token_file`.")
