"""Carries the part of a write policy that keeps less to the wallet's other nodes, and to a restored one.

Each configuration states its policy in a signed record. On any other node, a stated rule holds unless that node's
own settings have the same rule for the same scope.
"""

import os
from collections.abc import Iterator, Mapping
from functools import reduce

from msgspec.structs import asdict, replace

from agent_node.access.bodies import Body
from agent_node.log import scopes
from agent_node.log.hashing import Hash, digest
from agent_node.log.records import Kind
from agent_node.replica.writing import Writer
from agent_node.settings import Duration, Policy
from agent_node.store import branches, feed
from agent_node.store.feed import Record
from agent_node.store.transaction import Txn
from agent_node.times import parse_duration

SCOPE = scopes.scope_digests("/.node/policy")


class Restrictions(Body, frozen=True):
    """The rules of a `Policy` that travel. Whom a machine trusts stays its own choice."""

    persist: list[str] | None = None
    approve: list[str] | None = None
    untrusted: list[str] | None = None
    ttl: Duration | None = None
    turns: bool | None = None


class Stated(Body, frozen=True):
    origin: Hash
    scopes: dict[str, Restrictions]


def origin_of(node_key: bytes) -> bytes:
    """A command that runs without the sidecar's AGENT_NODE_CONFIG must not lift the sidecar's policy."""
    return digest("policy-origin", node_key, os.fsencode(os.environ.get("AGENT_NODE_CONFIG", "")))


def _restrictions(policies: Mapping[str, Policy]) -> dict[str, Restrictions]:
    every = {
        scopes.parse_scope(name): Restrictions(
            *(getattr(each, rule) for rule in Restrictions.__struct_fields__)
        )
        for name, each in policies.items()
    }
    for each in every.values():
        _lifetime(each.ttl or "none")  # Raises, so that no other node has to.
    return {name: each for name, each in every.items() if each != Restrictions()}


def statements(txn: Txn) -> Iterator[tuple[Record, Stated]]:
    for branch in branches.under(txn, txn.owner, SCOPE):
        for record in feed.get_many(txn, list(branch.seqs(0, branch.size))):
            if record.header.kind == Kind.POLICY and (stated := record.content(Stated)):
                yield record, stated


def is_stated(txn: Txn, origin: bytes, policies: Mapping[str, Policy]) -> bool:
    wanted = _restrictions(policies)
    return [each.scopes for _, each in statements(txn) if each.origin == origin] == (
        [wanted] if wanted else []
    )


def state(txn: Txn, writer: Writer, origin: bytes, policies: Mapping[str, Policy]) -> None:
    if not is_stated(txn, origin, policies):
        writer.forget(txn, [record for record, each in statements(txn) if each.origin == origin])
        if wanted := _restrictions(policies):
            writer.append(txn, SCOPE, Kind.POLICY, Stated(origin, wanted))


def _lifetime(ttl: Duration) -> float:
    return float("inf") if str(ttl).strip().lower() == "none" else parse_duration(ttl, "ttl of a policy")


def _stricter(one: Restrictions, other: Restrictions) -> Restrictions:
    def both(rule: str) -> list[list[str]]:
        names = (getattr(each, rule) for each in (one, other))
        return [[name.strip().lower() for name in each] for each in names if each is not None]

    kept, held, untrusted = both("persist"), both("approve"), both("untrusted")
    return Restrictions(
        persist=[name for name in kept[0] if name in kept[-1]] if kept else None,
        approve=sorted({*held[0], *held[-1]}) if held else None,
        untrusted=sorted({*untrusted[0], *untrusted[-1]}) if untrusted else None,
        ttl=min((each.ttl for each in (one, other) if each.ttl is not None), key=_lifetime, default=None),
        turns=min((each.turns for each in (one, other) if each.turns is not None), default=None),
    )


def in_force(txn: Txn, origin: bytes, configured: Mapping[str, Policy]) -> dict[str, Policy]:
    """Where two other nodes disagree, the rule that keeps less holds."""
    stated = [each.scopes for _, each in statements(txn) if each.origin != origin]
    policies = dict(configured)
    spelled = {scopes.parse_scope(name): name for name in configured} if stated else {}
    for scope in {name for each in stated for name in each}:
        name, inherited = (
            spelled.get(scope, scope),
            reduce(_stricter, (it[scope] for it in stated if scope in it)),
        )
        own = policies.get(name, Policy())
        unset = {rule: value for rule, value in asdict(inherited).items() if getattr(own, rule) is None}
        policies[name] = replace(own, **unset)
    return policies
