"""Finds a scope's readable name, which only the bodies of records hold."""

from agent_node import limits
from agent_node.access.bodies import Body
from agent_node.log import scopes
from agent_node.log.records import Kind
from agent_node.log.scopes import Digests
from agent_node.memory import catalog
from agent_node.memory.entries import Name
from agent_node.replica.writing import Writer
from agent_node.store.feed import Record
from agent_node.store.indexes import FeedIndex
from agent_node.store.transaction import Txn


class ScopeName(Body, frozen=True):
    """Of a scope that was shared while it was empty. It lies with the scope's turns, and is forgotten with them."""

    scope: Name


def _keys(txn: Txn, record: Record) -> list[bytes]:
    is_named = record.author == txn.owner and record.content(ScopeName) is not None
    return [scopes.subject_of(record.log.scope)[-1]] if is_named else []


INDEX = FeedIndex("scope-names", _keys, {Kind.SCOPE_NAME})


def keep_name(txn: Txn, writer: Writer, name: str) -> None:
    """Call when a scope is shared, since a grant holds only digests."""
    scope = scopes.scope_digests(name)
    if len(scope) <= limits.SCOPE_LEVELS and name_of(txn, scope) is None:
        writer.append(txn, scopes.turns_of(scope), Kind.SCOPE_NAME, ScopeName(name))


def name_of(txn: Txn, scope: Digests) -> str | None:
    """None if no memory or turn lies in the scope or below it, and its name was not kept."""
    if scope == scopes.ROOT:
        return "/"
    prefixes = (
        catalog.in_scope(scope),
        catalog.in_scope(scope, retired=True),
        catalog.logged_under(scope),
        catalog.turns_in(scope),
    )
    entry = next((each for prefix in prefixes for each in catalog.under(txn, prefix)), None)
    if entry is not None:
        return "/" + "/".join(scopes.segments(entry.content.scope)[: len(scope) - 1])
    kept = (each.content(ScopeName) for each in INDEX.records(txn, scope[-1]))
    return next((each.scope for each in kept if each), None)
