"""Holds every operation to a token's limits. What its arguments can't confine is refused."""

from typing import Any

from agent_node.errors import NotFound, Refused
from agent_node.log.scopes import Digests, covers, parse_scope, scope_digests
from agent_node.memory import catalog
from agent_node.operations.declaration import Operation
from agent_node.sidecar.gate import Permit
from agent_node.store.transaction import Txn
from agent_node.values import as_list

# What a token with a scope may call. Each but `status` takes a `scope` or an `id`. A new operation is refused until
# it is here, and tests/sidecar/test_confinement.py then calls it with all that it declares.
SCOPED = frozenset().union(
    ("remember", "correct", "learn", "consolidate", "forget", "export"),
    (
        "get",
        "show",
        "list",
        "turns",
        "history",
        "recall",
        "context",
        "provenance",
        "policy",
        "stats",
        "scopes",
    ),
    ("resolve",),  # It leaves out the dealings that its scope doesn't reach.
    ("status",),  # It shows no memory, and is how a client learns the agent's address.
)
# What it may also call if it names wallets to talk to. These operations keep to those wallets themselves.
TALKING = frozenset({"send", "inbox", "thread", "dismiss", "discover"})
_SELECTORS = ("id", "key", "session")
# Arguments that are checked below, or that lead nowhere outside the scope. A new one is refused until it is here.
_CONFINED = frozenset().union(
    ("scope", "id", "derived_from", "address", "attach", "reply_to", "wait", "skill", "name"),
    ("text", "value", "key", "type", "session", "at", "ttl", "metadata", "source", "confidence", "decay"),
    ("query", "author", "since", "until", "status", "where", "exclude", "half_life", "without", "standing"),
    ("counted", "format", "recipient", "encrypt", "brief", "seen", "zone", "lessons", "coding"),
    ("limit", "cursor", "budget", "depth", "explain", "run", "file", "propose", "dry_run", "turns", "said"),
)
# What a token with a `source` may do besides reading. Any other operation could speak as the owner.
_CAPPED = frozenset({"remember", "import", "forget"})


def _refusal(why: str) -> Refused:
    return Refused(f"{why} Use another token: `agent-node token` makes one.", code="token_limited")


def admit(permit: Permit, operation: Operation[..., Any]) -> None:
    """What can be decided before the arguments are read."""
    if permit.read_only and operation.access != "read":
        raise _refusal(f"This token is read-only, and `{operation.name}` needs more.")
    if permit.talks_to and operation.name in TALKING:
        return
    if permit.scope is not None and operation.name in TALKING:
        raise _refusal(f"This token is limited to {permit.scope}, and was given no wallet to --talk-to.")
    if permit.scope is not None and operation.name not in SCOPED:
        raise _refusal(f"This token is limited to {permit.scope}, and `{operation.name}` can reach past it.")
    if permit.cap is not None and not _is_cappable(operation, permit.cap):
        raise _refusal(f"This token writes as a {permit.cap}, and `{operation.name}` needs more trust.")


def _is_cappable(operation: Operation[..., Any], cap: str) -> bool:
    """A transcript names its own speakers, of whom the most trusted is the user."""
    return (
        operation.access == "read" or operation.name in _CAPPED or (operation.name, cap) == ("learn", "user")
    )


def confine(permit: Permit, operation: Operation[..., Any], arguments: dict[str, Any]) -> dict[str, Any]:
    """The checked arguments of an admitted operation, with the token's scope where none was given."""
    if permit.cap is not None and arguments.get("ask_peers"):
        raise _refusal(f"This token writes as a {permit.cap}, and `ask_peers` needs more trust.")
    if operation.name == "token" and not any(map(arguments.get, ("scope", "list", "revoke"))):
        raise _refusal("A token that is made over HTTP needs a `scope`, so that it can make no others.")
    if permit.scope is None:
        return arguments
    if operation.name == "export" and arguments.get("format", "bundle") == "bundle":
        raise Refused(
            f"A bundle holds records from outside {permit.scope}. Give `format` jsonl, for all that lies in it.",
            code="token_limited",
        )
    limit, takes_scope = scope_digests(permit.scope), "scope" in operation.parameters
    given = as_list(arguments.get("scope"))
    if not all(covers(limit, scope_digests(parse_scope(each))) for each in given):
        raise _refusal(f"This token is limited to {permit.scope} and what lies below it.")
    if others := [name for name, value in arguments.items() if name not in _CONFINED and value is not False]:
        raise _refusal(f"This token is limited to {permit.scope}, and `{others[0]}` can reach past it.")
    # Beside a scope, an id is a selector that the scope narrows.
    named = ["derived_from", "attach", *([] if takes_scope or operation.name in TALKING else ["id"])]
    if ids := [id for name in named for id in as_list(arguments.get(name))]:
        permit.agent.read(lambda txn: _require_within(txn, limit, ids))
    if takes_scope and not given and not _selects_nothing(operation, arguments):
        return {**arguments, "scope": permit.scope}
    return arguments


def _selects_nothing(operation: Operation[..., Any], arguments: dict[str, Any]) -> bool:
    """Such a `forget` refuses itself. With a scope filled in, it would erase all of that scope."""
    return operation.name == "forget" and not any(name in arguments for name in _SELECTORS)


def _require_within(txn: Txn, limit: Digests, ids: list[str]) -> None:
    for id in ids:
        try:
            within = covers(limit, catalog.require(txn, id).scope)
        except NotFound:
            within = False
        if not within:
            raise NotFound(
                f"No memory that this token reaches has the id {id}. `list` shows those that it does."
            )
