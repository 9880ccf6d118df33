"""Finds the messages that `send --scope` tied to a scope, and so to an end user."""

from agent_node.errors import InvalidInput, NodeError
from agent_node.log import scopes
from agent_node.log.records import Kind, read_body
from agent_node.log.scopes import Digests
from agent_node.memory import catalog, entries
from agent_node.memory.entries import Content
from agent_node.store.feed import Record
from agent_node.store.indexes import FeedIndex, seq_of
from agent_node.store.transaction import Txn


def parse_scope(text: str) -> str:
    if scopes.is_dot_scope(scope := scopes.parse_scope(text)):
        raise InvalidInput(f"A message can't be tied to the dot scope {scope}. Name one such as /users/ann.")
    return scope


def scope_of(record: Record) -> Digests | None:
    content = read_body(record.body, Content) if record.header.kind == Kind.INTERACTION else None
    if content is None or content.about is None:
        return None
    try:
        return scopes.scope_digests(parse_scope(content.about))
    except NodeError:
        return None


INDEX = FeedIndex(
    "scoped-messages", lambda txn, record: scope_of(record) or (), {Kind.INTERACTION}, version=2
)


def in_scope(txn: Txn, scope: Digests) -> list[int]:
    """The seqs of those tied to a scope or to one below it, sent or received."""
    return [seq_of(each) for each in INDEX.entries(txn, scope[-1])]


def correspondents(txn: Txn, scope: Digests) -> set[str]:
    found = filter(None, (entries.load(txn, seq) for seq in in_scope(txn, scope)))
    return {catalog.counterpart(txn.owner, each) for each in found}
