"""Crew members with a wallet each: their grants, and the signed record of what passes between them."""

import logging
from collections.abc import Iterable, Mapping
from hashlib import sha256
from itertools import permutations
from typing import Any

from agent_node.adapters.caller import Caller
from agent_node.adapters.confinement import AnyNode
from agent_node.adapters.crewai.places import role_of

log = logging.getLogger(__name__)

_SENT_CHARACTERS = 100_000


class Wallets:
    """An agent whose role has no node of its own uses the crew's."""

    def __init__(self, node: AnyNode, by_role: Mapping[str, AnyNode]) -> None:
        self.node = node
        self.by_role = {role.strip(): each for role, each in by_role.items()}

    def of(self, agent: Any) -> AnyNode:
        if agent is None:
            return self.node
        return self.by_role.get(role_of(agent)) or self.by_role.get(agent.role.strip()) or self.node

    def all(self) -> list[AnyNode]:
        return _distinct([self.node, *self.by_role.values()])

    def introduce(self, agents: Iterable[Any], pooled: str | None, common: Iterable[str]) -> None:
        """Members grant each other the pooled scope, and the crew's node grants them what is common."""
        members = _distinct([self.node, *map(self.of, agents)])
        for giver, taker in permutations(members, 2):
            wanted = [*filter(None, [pooled]), *(common if giver is members[0] else ())]
            granted = {each.scope for each in giver.peers().grants if each.address == taker.address}
            for scope in wanted:
                if scope not in granted:
                    giver.grant(taker.address, scope)
            if not any(each.address == giver.address and each.followed for each in taker.peers().peers):
                taker.follow(giver.address)

    def catch_up(self, agent: Any) -> None:
        if self.by_role:
            for error in self.of(agent).sync().errors:
                log.warning(
                    "%s may lack the newest memories of %s. %s", agent.role, error.address, error.message
                )

    def send(self, giver: Any, taker: Any, what: str, text: str, caller: Caller) -> None:
        """Interactions lie outside /users, so of an end user's run they hold only the text's hash."""
        sender, receiver = self.of(giver), self.of(taker)
        if sender.address == receiver.address:
            return
        if caller.user is not None or len(text) > _SENT_CHARACTERS:
            text = f"SHA-256 {sha256(text.encode(errors='replace')).hexdigest()}"
        sender.send(
            receiver.address, f"{what} from {role_of(giver)} to {role_of(taker)}: {text}", run=caller.run
        )


def _distinct(nodes: Iterable[AnyNode]) -> list[AnyNode]:
    first: dict[str, AnyNode] = {}
    for node in nodes:
        first.setdefault(node.address, node)
    return list(first.values())
