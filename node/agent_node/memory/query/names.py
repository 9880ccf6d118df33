"""Finds a scope's readable name, which only the bodies of its memories hold."""

from agent_node.log import scopes
from agent_node.log.scopes import Digests
from agent_node.memory import catalog
from agent_node.store.transaction import Txn


def name_of(txn: Txn, scope: Digests) -> str | None:
    """None if no memory lies in the scope or below it."""
    if scope == scopes.ROOT:
        return "/"
    prefixes = catalog.in_scope(scope), catalog.in_scope(scope, retired=True), catalog.logged_under(scope)
    entry = next((each for prefix in prefixes for each in catalog.under(txn, prefix)), None)
    return None if entry is None else "/" + "/".join(scopes.segments(entry.content.scope)[: len(scope) - 1])
