"""The filters that `recall`, `list` and `context` share."""

from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import Any, get_args

from msgspec import Struct

from agent_node import times
from agent_node.access import choices, permissions
from agent_node.calls import Caller
from agent_node.log import scopes
from agent_node.log.scopes import Digests, covers
from agent_node.memory import catalog
from agent_node.memory.entries import Entry
from agent_node.memory.lifecycle.statuses import Status, state_of
from agent_node.memory.query.where import check_where, matches
from agent_node.store import indexes
from agent_node.store.transaction import Txn
from agent_node.values import as_list
from agent_node_identity import parse_address

EVERY_STATUS = frozenset(get_args(Status))


class Selection(Struct, frozen=True, kw_only=True, dict=True):
    """An empty set leaves its field free. `since` and `until` are both included."""

    scopes: tuple[Digests, ...] = (scopes.ROOT,)
    excluded: tuple[Digests, ...] = ()
    authors: frozenset[str] = frozenset()
    types: frozenset[str] = frozenset()
    sessions: frozenset[str] = frozenset()
    since: int | None = None
    until: int | None = None
    statuses: frozenset[str] = frozenset({"active"})
    where: dict[str, Any] | None = None
    turns: bool = False  # Conversations' turns too.
    counted: bool = False  # No interaction, and no version that its author has replaced.
    talks_to: frozenset[str] | None = (
        frozenset()
    )  # Whose messages count in the scope of their tie. None: anyone's.
    look_alike: str | None = None  # What to say of a mistyped scope, if nothing is found.

    def reaches(self, scope: Digests) -> bool:
        """A search of `/` covers interactions, but no other dot scope. A chosen scope beats an exclusion above it."""
        for length in range(len(scope), 0, -1):
            if (chosen := self.marks.get(scope[:length])) is not None:
                return chosen
        return covers(scopes.WITH, scope) and self.marks.get(scopes.ROOT, False)

    @cached_property
    def marks(self) -> dict[Digests, bool]:
        """True for a chosen scope and False for an excluded one. The nearest above a memory decides."""
        return dict.fromkeys(self.excluded, False) | dict.fromkeys(self.scopes, True)

    @property
    def takes_retired(self) -> bool:
        """Whether it can admit a version that is replaced for good."""
        return not self.counted and bool(self.statuses & {"superseded", "quarantined"})

    def reaches_message(self, txn: Txn, entry: Entry) -> bool:
        """Its `/.with` scope decides if that was named, and otherwise the scope that it is tied to."""
        if entry.content.chunk:
            return False
        for named in (entry.scope, scopes.WITH):
            if (chosen := self.marks.get(named)) is not None:
                return chosen
        may_hear = self.talks_to is None or catalog.counterpart(txn.owner, entry) in self.talks_to
        return self.reaches(entry.place) and (may_hear or self.reaches(entry.scope))

    def admits(self, txn: Txn, entry: Entry) -> bool:
        author = entry.record.author
        return (
            (self.reaches_message(txn, entry) if entry.is_interaction else self.reaches(entry.scope))
            and (self.turns or not entry.is_turn)
            and (not self.authors or author in self.authors)
            and (not self.types or entry.type in self.types)
            and (not self.sessions or entry.content.session in self.sessions)
            and (self.since is None or entry.at >= self.since)
            and (self.until is None or entry.at <= self.until)
            and (not self.where or matches(entry.metadata, self.where))
            and (_is_welcome_message(txn, entry) if entry.is_interaction else is_welcome(txn, author))
            and not (self.counted and (entry.is_interaction or catalog.is_replaced(txn, entry.record)))
            and (self.statuses == EVERY_STATUS or state_of(txn, entry).status in self.statuses)
        )


def is_welcome(txn: Txn, author: str) -> bool:
    """What a wallet sent stays out of searches until the owner follows it."""
    return author == txn.owner or choices.is_followed(txn, author)


def _is_welcome_message(txn: Txn, entry: Entry) -> bool:
    """Of a wallet that is not followed, only a thread that the owner began, and never a stranger's words."""
    other = catalog.counterpart(txn.owner, entry)
    if entry.content.unsigned is not None or choices.is_followed(txn, other):
        return entry.content.unsigned is None
    first = entry.record if entry.content.thread is None else indexes.find(txn, entry.thread)
    if first is None or (first.author, first.log.scope) != (txn.owner, scopes.with_digests(other)):
        return False
    return entry.record.author == txn.owner or not permissions.is_stranger(txn, other)


def digests_of(names: Iterable[str]) -> tuple[Digests, ...]:
    return tuple(scopes.scope_digests(scopes.parse_scope(name)) for name in names)


def select(
    scope: str | list[str] | None = None,
    author: str | list[str] | None = None,
    type: str | list[Any] | None = None,
    session: str | list[str] | None = None,
    since: str | datetime | None = None,
    until: str | datetime | None = None,
    status: str | list[Any] | None = None,
    where: dict[str, Any] | None = None,
    exclude: str | list[str] | None = None,
    *,
    turns: bool = False,
    counted: bool = False,
    messages_for: Caller | None = None,
) -> Selection:
    """From the arguments as a door takes them. With `messages_for`, a scope holds the messages tied to it too."""
    check_where(where or {})
    statuses = frozenset(as_list(status) or ["all" if counted else "active"])
    return Selection(
        scopes=digests_of(as_list(scope) or ["/"]),
        excluded=digests_of(as_list(exclude)),
        authors=frozenset(map(parse_address, as_list(author))),
        types=frozenset(as_list(type)),
        sessions=frozenset(as_list(session)),
        since=None if since is None else times.parse_time(since, "`since`"),
        until=None if until is None else times.parse_time(until, "`until`"),
        statuses=EVERY_STATUS if "all" in statuses else statuses,
        where=where,
        turns=turns,
        counted=counted,
        talks_to=frozenset() if messages_for is None else messages_for.wallets,
        look_alike=scopes.look_alike_notice(*as_list(scope)),
    )
