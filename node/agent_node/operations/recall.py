"""Finding memories by meaning. The `recall` package is imported on use, because numpy is slow to load."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from agent_node.calls import Call
from agent_node.log import scopes
from agent_node.maintenance import indexes
from agent_node.memory import catalog
from agent_node.memory.lifecycle import traces
from agent_node.memory.query.listing import filter_notice
from agent_node.memory.query.selection import select
from agent_node.memory.query.shortening import shorten
from agent_node.memory.views import Memories
from agent_node.operations import arguments as arg
from agent_node.operations.arguments import doc
from agent_node.operations.declaration import operation
from agent_node.recall.reasons import Reason
from agent_node.store.transaction import Txn
from agent_node.times import parse_duration
from agent_node.values import as_list

if TYPE_CHECKING:
    from agent_node.recall.candidates import Options

BUDGET, PREAMBLE_BUDGET = 1_000, 200  # Tokens. Doors leave the choice to `context`.

Signal = Literal[
    "vectors",
    "keywords",
    "meaning",
    "outstanding",
    "words",
    "verbatim",
    "reply",
    "neighbours",
    "occasion",
    "subject",
    "date",
    "answer",
    "substance",
    "voice",
    "brief",
    "newer",
    "age",
]
HalfLife = Annotated[
    arg.Duration | None,
    doc(
        "Favour recent memories, by a half-life such as 30d. `none` overrides the recency_half_life setting."
    ),
]


class Recalled(Memories):
    """The best first."""


class Context(Struct):
    text: str
    ids: list[str]
    notice: str | None = None
    reasons: list[Reason] | None = None  # With --explain.
    parts: list[traces.Part] = []  # What it shows of each record.

    def __str__(self) -> str:
        return self.text

    def prose(self) -> str:
        told = (
            f"{'in ' if each.shown else 'out'}  {each.id[:12]}  {each.why}: {' '.join(each.text.split()):.100}"
            for each in self.reasons or ()
        )
        return "\n".join([self.text, *told])


class Reindexed(Struct):
    indexed: int
    unindexed: int


def _has_users(txn: Txn) -> bool:
    return any(next(catalog.under(txn, each), None) for each in catalog.everything_in(scopes.USERS))


def _options(call: Call, half_life: arg.Duration | None, without: Collection[str] = ()) -> "Options":
    from agent_node.recall.candidates import Options

    chosen = call.agent.settings.recency_half_life if half_life is None else half_life
    if chosen is None or str(chosen).strip().lower() in ("none", "0", "0.0"):
        return Options(None, without)
    assert isinstance(chosen, str | float | int)
    return Options(parse_duration(chosen, "`half_life`"), without)


@operation("read", '"when does Acme renew?" --scope /sales', "ERR_4012 --since 2025-03-01 --explain")
def recall(
    call: Call,
    query: Annotated[str, doc("A question or some words.")],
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
    limit: arg.Limit = 10,
    cursor: arg.Cursor = None,
    half_life: HalfLife = None,
    explain: Annotated[bool, doc("Show the points that each signal gave to each memory.")] = False,
    without: Annotated[
        Signal | list[Signal] | None, doc("Switch a signal off. `vectors` is all that needs a model.")
    ] = None,
    turns: Annotated[bool, doc("Search the turns of conversations too.")] = False,
    brief: arg.Brief = False,
    run: arg.Run = None,
) -> Recalled:
    """Find the memories that bear most on a query, best first.

    It compares words, meaning, the turns around a memory, and the people and dates that the query names.
    A score lies between 0 and 1.
    """
    from agent_node.recall import results

    selection = select(
        scope,
        author,
        type,
        session,
        since,
        until,
        status,
        where,
        exclude,
        turns=turns,
        messages_for=call.caller,
    )
    options = _options(call, half_life, as_list(without))
    page = results.page(call.agent, query, selection, options, limit, cursor, explain=explain, verbatim=brief)
    parts = shorten(page.memories) if brief else None
    traces.record(call.agent, run, [memory.id for memory in page.memories], parts)
    doubt = filter_notice(call.agent, selection, found=bool(page.memories or cursor))
    return Recalled(page.memories, page.next, doubt or page.notice)


@operation("read", '"plan the Acme call" --budget 300', "--scope /users/ann")
def context(
    call: Call,
    query: Annotated[str | None, doc("What the prompt is about. Leave it out at the start of a run.")] = None,
    *,
    budget: Annotated[
        Annotated[int, Meta(ge=0, le=1_000_000)] | None,
        doc(
            "The most tokens that the block may take. The default is 1,000, or 200 with neither a query nor `coding`."
        ),
    ] = None,
    standing: Annotated[
        bool, doc("Add my preferences, constraints and procedures, those that bear most on the query first.")
    ] = False,
    scope: arg.Scopes = None,
    exclude: arg.Excluded = None,
    author: arg.Authors = None,
    type: arg.Types = None,
    session: arg.Sessions = None,
    since: arg.Since = None,
    until: arg.Until = None,
    status: arg.Statuses = None,
    where: arg.Where = None,
    half_life: HalfLife = None,
    turns: Annotated[bool, doc("Draw on the turns of conversations too.")] = True,
    said: Annotated[
        arg.Many[str],
        doc(
            "The conversation's messages before the query, oldest first. A follow-up is read in their light, "
            "and the block doesn't repeat them."
        ),
    ] = None,
    system: Annotated[
        str | None,
        doc("The system prompt. If it shows that a program asks, as for a chat's title, the block is empty."),
    ] = None,
    coding: Annotated[
        bool,
        doc(
            "For a coding agent. With no query, add where the last session stopped. With one, give only what is "
            "close to it, and quote conversations only if it asks about the past."
        ),
    ] = False,
    explain: Annotated[bool, doc("Also say why each note is in the block, and which nearly were.")] = False,
    run: arg.Run = None,
) -> Context:
    """Give the relevant memories and sentences of conversations as a block of text for a prompt.

    It is empty when nothing is relevant. With no query it holds standing preferences and decisions.
    """
    from agent_node.learn.authorship import typed_or_pasted
    from agent_node.recall.context import Request, choose

    agent, options = call.agent, _options(call, half_life)
    selection = select(
        scope,
        author,
        type,
        session,
        since,
        until,
        status,
        where,
        exclude,
        turns=turns,
        messages_for=call.caller,
    )
    # Several people's words in one block would read as one person's.
    unnamed = selection.reaches(scopes.USERS)
    selection = replace(
        selection,
        scopes=tuple(each for each in selection.scopes if each != scopes.USERS),
        excluded=(*selection.excluded, scopes.USERS),
    )
    if budget is None:
        budget = BUDGET if coding or (query and query.strip()) else PREAMBLE_BUDGET
    is_a_prompt = coding or standing or system
    if is_a_prompt and query and query.strip() and not (query := typed_or_pasted(query, system or "")):
        return Context("", [], None, [] if explain else None, [])  # The client speaks to itself.
    request = Request(query or "", budget, standing, as_list(said), explain, coding)
    block, notice, reasons = choose(agent, request, selection, options)
    traces.record(agent, run, block.ids, block.parts)
    notice = filter_notice(agent, selection, found=bool(block.ids)) or notice
    if not block.ids and unnamed and agent.read(_has_users):
        notice = "A block draws on an end user only if `scope` names that user, as in /users/ann."
    return Context(block.text, block.ids, notice, reasons, list(block.parts))


@operation("admin", "")
def reindex(call: Call) -> Reindexed:
    """Build every index again from the logs, and embed all memories anew.

    If it is interrupted, the next searches or the sidecar finish it. While a sidecar runs, it writes over
    the indexes so that searches go on. To start from empty ones, as after damage, stop the sidecar first.
    """
    from agent_node.recall import index

    agent = call.agent
    indexes.rebuild(call)
    return Reindexed(agent.read(index.count_members), indexes.unindexed(agent))


class RecallVerbs:
    recall = recall
    context = context
    reindex = reindex
