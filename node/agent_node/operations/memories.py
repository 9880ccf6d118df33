"""Writing, reading and forgetting memories."""

from functools import partial
from typing import Annotated, Any

from msgspec import Meta

from agent_node.calls import Call
from agent_node.erasure import requests
from agent_node.errors import InvalidInput
from agent_node.log.scopes import parse_scope, scope_digests
from agent_node.maintenance.compaction import after_erasing
from agent_node.memory import catalog
from agent_node.memory.erase import forgetting
from agent_node.memory.erase.preview import Forgotten, summary
from agent_node.memory.kinds import Decay, MemoryType
from agent_node.memory.lifecycle import statuses, traces
from agent_node.memory.query import listing
from agent_node.memory.query.selection import select
from agent_node.memory.query.shortening import shorten
from agent_node.memory.views import Memories, Memory, Turns, lessons_of, view
from agent_node.memory.write import correcting, drafts, policy, remembering
from agent_node.operations import arguments as arg
from agent_node.operations.arguments import doc
from agent_node.operations.declaration import operation
from agent_node.store.transaction import Txn
from agent_node.values import check_name
from agent_node_identity import parse_address

Key = Annotated[str, doc("The name under which the memory was written.")]


def _traced(call: Call, run: str | None, page: Memories, *, brief: bool = False) -> Memories:
    traces.record(call.agent, run, (each.id for each in page), shorten(page) if brief else None)
    return page


@operation(
    "write",
    '"Acme renews in March" --scope /sales --key acme-renewal',
    "--key limits --value '{\"seats\": 40}' --ttl 90d",
)
def remember(
    call: Call,
    text: Annotated[str | None, doc("What to remember.")] = None,
    *,
    scope: arg.Scope = "/",
    key: Annotated[str | None, doc("A name for it. Writing to a key again makes a new version.")] = None,
    value: Annotated[Any, doc("Any JSON, beside the text or in its place.")] = None,
    type: Annotated[MemoryType | None, doc("What kind of memory it is. The default is semantic.")] = None,
    session: Annotated[str | None, doc("The run or conversation that it belongs to.")] = None,
    at: Annotated[arg.Time | None, doc("When it happened. The default is now.")] = None,
    ttl: Annotated[
        arg.Duration | None, doc("Hide and then erase it after this long (90d), or at this time.")
    ] = None,
    metadata: Annotated[dict[str, Any] | None, doc("A JSON object that --where can match.")] = None,
    source: Annotated[
        str | None, doc("Who said it. user, model, tool:NAME and web:URL fall under the write policy.")
    ] = None,
    derived_from: Annotated[arg.Many[str], doc("The id of a memory that it was worked out from.")] = None,
    confidence: Annotated[
        Annotated[float, Meta(ge=0, le=1)] | None, doc("From 0 to 1. The default is 1.")
    ] = None,
    decay: Annotated[Decay | None, doc("How fast it fades in recall.")] = None,
    anchor: Annotated[
        str | None, doc("git:PATH or tool:NAME@VERSION. It goes stale when that changes.")
    ] = None,
    propose: Annotated[bool, doc("Hold it back until it is approved.")] = False,
) -> Memory:
    """Write a signed memory.

    It is on disk when this returns. Writing the same thing again adds no copy.
    """
    agent = call.agent
    draft = drafts.draft(
        text,
        scope=scope,
        key=key,
        value=value,
        type=type,
        session=session,
        at=at,
        ttl=ttl,
        metadata=metadata,
        source=source,
        derived_from=derived_from,
        confidence=confidence,
        decay=decay,
        anchor=anchor,
        propose=propose,
    )
    draft = policy.govern(agent.settings, draft, call.caller)
    return agent.write(lambda txn: view(txn, *remembering.remember(txn, agent.writer, draft)))


@operation("write", '3f9a12c07be4 "Acme renews in May"')
def correct(
    call: Call,
    id: arg.Id,
    text: Annotated[str, doc("What it should say.")],
    *,
    value: Annotated[Any, doc("New JSON. The default is to keep the value.")] = None,
) -> Memory:
    """Change a memory's words, and keep its source, date, status, confidence, lineage and expiry.

    The old version is superseded, and each links to the other. It fails if that version is no longer current.
    """
    agent = call.agent
    return agent.write(lambda txn: view(txn, correcting.correct(txn, agent.writer, id, text, value)))


@operation("read", "acme-renewal --scope /sales", missing="That scope has no active memory with that key.")
def get(call: Call, key: Key, *, scope: arg.Scope = "/", run: arg.Run = None) -> Memory | None:
    """Read the current version of a key, in exactly one scope.

    Your own version comes before a peer's.
    """
    check_name(key, "key")

    def find(txn: Txn) -> Memory | None:
        entry = statuses.current(txn, parse_scope(scope), key)
        return None if entry is None else view(txn, entry)

    found = call.agent.read(find)
    traces.record(call.agent, run, [found.id] if found else [])
    return found


@operation("read", "3f9a12c07be4")
def show(call: Call, id: arg.Id, *, run: arg.Run = None) -> Memory:
    """Read one memory by its id, whatever its status."""
    found = call.agent.read(lambda txn: view(txn, catalog.require(txn, id)))
    traces.record(call.agent, run, [found.id])
    return found


@operation("read", "--scope /sales", "--status proposed --since 2025-03-01", name="list")
def list_memories(
    call: Call,
    *,
    scope: arg.Scopes = None,
    exclude: arg.Excluded = None,
    author: arg.Authors = None,
    type: arg.Types = None,
    session: arg.Sessions = None,
    since: arg.Since = None,
    until: arg.Until = None,
    status: arg.Statuses = None,
    where: arg.Where = None,
    counted: Annotated[
        bool, doc("What `stats` and `scopes` count: any status, but no replaced version and no interaction.")
    ] = False,
    limit: arg.Limit = 100,
    cursor: arg.Cursor = None,
    brief: arg.Brief = False,
    run: arg.Run = None,
) -> Memories:
    """List memories, newest first."""
    selection = select(scope, author, type, session, since, until, status, where, exclude, counted=counted)
    return _traced(call, run, listing.page(call.agent, selection, limit, cursor), brief=brief)


@operation("read", "--scope /users/ann", "--scope /users/ann --session 2025-03-01-a")
def turns(
    call: Call,
    *,
    scope: arg.Scopes = None,
    exclude: arg.Excluded = None,
    session: arg.Sessions = None,
    since: arg.Since = None,
    until: arg.Until = None,
    lessons: Annotated[
        bool, doc("Also give what was learned from these turns, whatever its status.")
    ] = False,
    limit: arg.Limit = 100,
    cursor: arg.Cursor = None,
    run: arg.Run = None,
) -> Turns:
    """List the turns of conversations that `learn` kept, newest first.

    A turn's `source` is user or model. Turns reach this wallet's own nodes, and never a peer.
    """
    selection = select(scope, None, None, session, since, until, "all", exclude=exclude, turns=True)
    page = listing.turns(call.agent, selection, limit, cursor)
    if lessons:
        taught = (each for turn in page.turns for each in call.agent.read(partial(lessons_of, turn=turn)))
        page.lessons = list({each.id: each for each in taught}.values())
    traces.record(call.agent, run, (each.id for each in (*page.turns, *page.lessons)))
    return page


@operation("read", "acme-renewal --scope /sales")
def history(
    call: Call,
    key: Key,
    *,
    scope: arg.Scope = "/",
    limit: arg.Limit = 100,
    cursor: arg.Cursor = None,
    run: arg.Run = None,
) -> Memories:
    """List every version of a key, newest first."""
    check_name(key, "key")
    return _traced(call, run, listing.history(call.agent, parse_scope(scope), key, limit, cursor))


@operation("write", "3f9a12c07be4", "--key acme-renewal --scope /sales", "--scope /users/u-1042")
def forget(
    call: Call,
    id: Annotated[str | None, doc("One memory's id.")] = None,
    *,
    key: Annotated[str | None, doc("Every version of this key, in exactly one scope.")] = None,
    scope: Annotated[str | None, doc("This scope and, without --key, all below it.")] = None,
    session: Annotated[str | None, doc("This session.")] = None,
    author: Annotated[str | None, doc("Of those, only what this wallet wrote.")] = None,
    dry_run: Annotated[bool, doc("Only say what would go.")] = False,
    ask_peers: Annotated[
        bool, doc("Also ask the scope's readers to erase what they wrote or derived there themselves.")
    ] = False,
    seen: Annotated[
        str | None, doc("Do nothing unless it would erase just what the dry run with this `version` showed.")
    ] = None,
) -> Forgotten:
    """Erase memories and what was derived from them, here and on peers that follow them.

    Selectors intersect. Of a peer's memory only your copy goes, for good. `bytes` says when the last bytes go.
    """
    if id is None and key is None and scope is None and session is None:
        raise InvalidInput("Say what to forget: an id, --key, --scope or --session.", code="no_selector")
    check_name(key, "key")
    check_name(session, "session")
    target = forgetting.Target(
        id=id,
        key=key,
        scope=None if scope is None else parse_scope(scope),
        session=session,
        author=None if author is None else parse_address(author),
        reach=call.caller.scope,
    )
    if ask_peers:
        tally, asked = requests.forget_and_ask(call.agent, target, dry_run=dry_run, seen=seen)
    else:
        tally, asked = forgetting.forget(call.agent, target, dry_run=dry_run, seen=seen), 0
    top = None if target.scope is None else scope_digests(target.scope)
    result = summary(call.agent, tally, top, dry_run=dry_run, asked=asked)
    going = (
        None if dry_run else after_erasing(call)
    )  # Also with no record erased: a chat may wait to be learned.
    result.bytes = going if result.erasure else None
    return result


class MemoryVerbs:
    remember = remember
    correct = correct
    get = get
    show = show
    list_memories = list_memories
    turns = turns
    history = history
    forget = forget
