"""The store at a glance: totals, the tree of scopes, and what waits for review."""

import json
from typing import Annotated, ClassVar

from msgspec import Meta, Struct, field

from agent_node import limits
from agent_node.audit import history
from agent_node.audit.history import Records
from agent_node.calls import Call
from agent_node.erasure import requests
from agent_node.erasure.requests import Waiting
from agent_node.log.scopes import parse_scope
from agent_node.memory.erase import asked
from agent_node.memory.erase.asked import Withdrawal
from agent_node.memory.query import counting, finding, review_queue
from agent_node.memory.query.finding import Matches
from agent_node.memory.query.stats import Stats, stats_of
from agent_node.memory.views import Memory
from agent_node.operations import arguments as arg
from agent_node.operations.declaration import operation
from agent_node.operations.provenance import provenance


class ScopeSize(Struct):
    """`memories` lie in exactly this scope, `total` in it and below it, and `children` are the scopes one down."""

    scope: str
    memories: int
    total: int
    children: int


class Scopes(Struct):
    scopes: list[ScopeSize]
    next: str | None = None


class Conflict(Struct):
    COLUMNS: ClassVar = ("ids", "scope", "text")

    memories: list[Memory]

    @property
    def ids(self) -> list[str]:
        return [each.id[:12] for each in self.memories]

    @property
    def scope(self) -> str:
        return self.memories[0].scope

    @property
    def text(self) -> str:
        return " | ".join(each.text or json.dumps(each.value) for each in self.memories)


class Pending(Struct):
    """`to_forget` has users' requests to forget. `more` says that a list was cut at the limit."""

    IF_EMPTY: ClassVar = "Nothing is waiting for your decision."

    proposed: list[Memory]
    conflicts: list[Conflict]
    more: bool
    to_forget: list[Withdrawal] = field(default_factory=list)
    requests: list[Waiting] = field(default_factory=list)


@operation("read", "", "--scope /users --depth 1")
def scopes(
    call: Call,
    *,
    scope: Annotated[str, arg.doc("Only this scope and those below it.")] = "/",
    depth: Annotated[
        int, Meta(ge=0, le=limits.SCOPE_LEVELS, description="Only this many levels below it.")
    ] = limits.SCOPE_LEVELS,
    limit: arg.Limit = 1_000,
    cursor: arg.Cursor = None,
) -> Scopes:
    """List the scopes that hold memories, or lie above one that does.

    Each page is sorted by name. Versions that their author has replaced are not counted.
    """
    counts, next = counting.by_scope(call.agent, parse_scope(scope), depth, limit, cursor)
    return Scopes([ScopeSize(*each) for each in counts], next)


@operation("read", "ann", "acme --scope /sales", name="find-scope")
def find_scope(
    call: Call,
    text: Annotated[str, arg.doc("A part of the name, in any letter case and with or without accents.")] = "",
    *,
    scope: Annotated[str, arg.doc("Look one level below this scope.")] = "/users",
    limit: arg.Limit = 30,
) -> Matches:
    """Find a user, or any scope one level below another, by a part of its name.

    It finds those that hold memories or conversations. With no text, it lists the latest in use.
    """
    return finding.find(call.agent, parse_scope(scope), text, limit)


@operation("read", "", "--scope /sales --zone America/Los_Angeles")
def stats(
    call: Call,
    *,
    scope: Annotated[str, arg.doc("Only this scope and all below it.")] = "/",
    zone: Annotated[
        str | None, arg.doc("The time zone of the days, such as Europe/Paris. The default is UTC.")
    ] = None,
) -> Stats:
    """Count memories by type and author, in all and over time.

    Versions that their author has replaced are not counted.
    """
    return stats_of(call.agent, scope, zone)


@operation("admin", "")
def pending(call: Call, *, limit: arg.Limit = 100) -> Pending:
    """List the proposed memories and the conflicts that wait for `review`.

    `settle` keeps one side of a conflict. What a user asked to have forgotten is out of
    use already: `forget ID` erases all that one request took, and `review ID approve` puts it back. Peers'
    `requests` to erase a scope wait for `answer`.
    """
    proposed, more_proposed = review_queue.proposed(call.agent, limit)
    conflicts, more_conflicts = review_queue.conflicts(call.agent, limit)
    to_forget = call.agent.read(lambda txn: asked.waiting(txn, limit + 1))
    from_peers, more_requests = requests.waiting(call.agent, limit)
    more = more_proposed or more_conflicts or more_requests or len(to_forget) > limit
    return Pending(proposed, [Conflict(each) for each in conflicts], more, to_forget[:limit], from_peers)


@operation("admin", "", "--marked")
def records(
    call: Call,
    *,
    marked: Annotated[bool, arg.doc("Only erasures, and what is erased, withheld or excluded.")] = False,
    limit: Annotated[int, Meta(ge=1, le=limits.PAGE_RECORDS, description="The most to return.")] = 25,
    cursor: arg.Cursor = None,
) -> Records:
    """List the signed records of every kind, the latest arrival first, with their witnessed times.

    Each was verified when it came. `audit` verifies them all again.
    """
    return history.page(call.agent, limit, cursor, marked=marked)


class OverviewVerbs:
    records = records
    pending = pending
    provenance = provenance
    stats = stats
    scopes = scopes
    find_scope = find_scope
