"""Who may use the local port: a token names an agent and rights."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from aiohttp import web
from msgspec import Struct
from msgspec.structs import replace

from agent_node.accounts import tokens
from agent_node.agent import Agent
from agent_node.errors import Refused, Unauthorized
from agent_node.log.scopes import parse_scope
from agent_node.peers.watching import Watch


class Permit(Struct, frozen=True):
    agent: Agent
    watch: Watch
    scope: str | None = None
    read_only: bool = False
    cap: str | None = None  # The most trusted source that it may write as.
    talks_to: frozenset[str] = frozenset()
    source: str = ""  # The hash of the token that it came from.

    def require_full(self) -> None:
        if self.read_only or self.scope is not None or self.cap is not None:
            raise Refused(
                "This needs a token with no limits, such as the `token_file`.", code="token_limited"
            )


class UnknownToken(Unauthorized):
    """Raised before anything is read of a request's body, so the request can be tried again."""


class Gate:
    def __init__(self) -> None:
        self._owners: dict[str, Permit] = {}
        self._lent: dict[str, tuple[str, float]] = {}

    @contextmanager
    def admitting(self, agent: Agent, watch: Watch, owner_token: str) -> Iterator[None]:
        hashed = tokens.hash_of(owner_token)
        if other := self._owners.get(hashed):
            raise Refused(
                f"It has the same token as {other.agent.address}. Delete `{tokens.OWNER_FILE}` in its folder."
            )
        self._owners[hashed] = Permit(agent, watch, source=hashed)
        try:
            yield
        finally:
            del self._owners[hashed]

    def agents(self) -> list[Agent]:
        return [each.agent for each in list(self._owners.values())]

    def check(self, request: web.Request) -> Permit:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        hashed = tokens.hash_of(secret.strip())
        if (loan := self._lent.get(hashed)) and time.time() < loan[1]:
            hashed = loan[0]
        if scheme.lower() == "bearer" and (permit := self._owners.get(hashed) or self._made(hashed)):
            return permit
        raise UnknownToken(
            "The token is missing, wrong, expired or revoked. Send `Authorization: Bearer <token>`, with the "
            "contents of the `token_file` or a token from `agent-node token`."
        )

    def _made(self, hashed: str) -> Permit | None:
        for owner in self._owners.values():
            if rights := tokens.find(owner.agent, hashed):
                return replace(
                    owner,
                    scope=rights.scope and parse_scope(rights.scope),
                    read_only=rights.read_only,
                    cap=rights.source,
                    talks_to=frozenset(rights.talks_to),
                    source=hashed,
                )
        return None

    def lend(self, permit: Permit, seconds: float) -> str:
        """A token with the same rights, which ends with this process or with the token that it came from."""
        now, secret = time.time(), tokens.new_secret()
        self._lent = {hashed: loan for hashed, loan in self._lent.items() if now < loan[1]}
        self._lent[tokens.hash_of(secret)] = permit.source, now + seconds
        return secret

    def take_back(self, permit: Permit) -> None:
        """Ends every token that was lent from the same one."""
        self._lent = {hashed: loan for hashed, loan in self._lent.items() if loan[0] != permit.source}
