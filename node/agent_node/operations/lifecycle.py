"""Learning, reviewing, consolidating and tracing memories. `learn` is imported on use, because numpy loads slowly."""

from typing import Annotated, ClassVar, Literal

from msgspec import Struct, field

from agent_node import limits, times
from agent_node.calls import Call
from agent_node.log.scopes import parse_scope
from agent_node.memory import kinds
from agent_node.memory.erase.asked import Withdrawal
from agent_node.memory.lifecycle.reviews import Action
from agent_node.memory.lifecycle.statuses import Status
from agent_node.memory.query import tracing
from agent_node.memory.query.tracing import Traced
from agent_node.memory.views import Memories, Memory, view
from agent_node.memory.write import reviewing, settling
from agent_node.memory.write.policy import rules_for
from agent_node.memory.write.settling import Settled
from agent_node.operations import arguments as arg
from agent_node.operations.arguments import doc
from agent_node.operations.declaration import operation
from agent_node.values import as_list


class Learned(Memories):
    session: str = ""  # Empty if the file held several.
    notice: str | None = None  # What was passed over, or why the transcript or the LLM gave nothing.
    turns: int = 0  # How many of the messages are kept, whether by this call or an earlier one.
    conversations: int = 0
    left_out: int = 0  # Messages and lessons that had been forgotten, with the answers that may repeat them.
    withdrawn: list[Withdrawal] = field(
        default_factory=list
    )  # Users' requests to forget, and what they took.

    def prose(self) -> str:
        lines = [
            f"{each.id[:12]}  {each.type}, {each.status}, {each.confidence:g}: {each.text}" for each in self
        ]
        read = f"Conversations: {self.conversations:,}. Turns kept: {self.turns:,}. Lessons: {len(lines):,}."
        if self.left_out:
            read += f"\nLeft out, because it was forgotten: {self.left_out:,}. To take it all the same, add --again."
        return "\n".join(
            [*lines, *(each.prose() for each in self.withdrawn), read, *filter(None, [self.notice])]
        )


class Rule(Struct):
    COLUMNS: ClassVar = ("type", "persist", "approval", "tier", "decay", "half_life_days", "ttl_days")

    type: str
    persist: bool
    approval: Literal["always", "untrusted", "instructions"]
    tier: str
    decay: str
    half_life_days: float | None
    ttl_days: float | None


class Policy(Struct):
    scope: str
    rules: list[Rule]

    def headline(self) -> str:
        return (
            "Under `approval`, `always` means that every memory of that type waits for your approval.\n"
            "`untrusted` means those from a model, a tool or a web page, unless the policy trusts it.\n"
            "`instructions` means only those of them that are worded as an order.\n"
            "Secrets are refused from every source but you."
        )


class Consolidated(Struct):
    merged: int  # How many memories were merged away.
    conflicts: int  # Pairs of active memories that contradict each other.
    memories: list[Memory]  # What was written in their place, and what was proposed.


@operation(
    "write",
    "chat.json --scope /users/ann --session 2025-03-01-a",
    "chatgpt-export.zip --scope /me",
    "~/.codex/sessions --scope /coding",
)
def learn(
    call: Call,
    file: Annotated[
        arg.Document,
        doc(
            "Chat messages in OpenAI's JSON, an export of ChatGPT or Claude, a session log of Claude Code, "
            "Codex, Gemini CLI or Cursor, an Open WebUI, ShareGPT or Letta file, or a zip or folder of these."
        ),
    ],
    *,
    scope: arg.Scope = "/",
    session: Annotated[
        str | None,
        doc("The conversation's id, if the file has none. The default is a digest of its messages."),
    ] = None,
    at: Annotated[
        arg.Time | None, doc("When it was said, if the messages don't tell. The default is now.")
    ] = None,
    again: Annotated[bool, doc("Also take what you have forgotten of it.")] = False,
) -> Learned:
    """Keep what a conversation taught: preferences, corrections, decisions, constraints and failures.

    Each further session that says the same adds confidence. The opposite
    supersedes it. Learning one transcript twice changes nothing, and what was forgotten stays out.
    """
    from agent_node.files.chats.learning import learn_file

    found = learn_file(
        call, file, scope, session, None if at is None else times.parse_moment(at, "`at`"), again=again
    )
    return Learned(**found._asdict())


@operation("admin", "3f9a12c07be4 approve --seen proposed", "3f9a12c07be4 quarantine", "3f9a12c07be4 undo")
def review(
    call: Call,
    id: arg.Id,
    action: Annotated[Literal[Action, "undo"], doc("Your verdict, or `undo` to take your last one back.")],
    *,
    seen: Annotated[Status | None, doc("Do nothing unless it still has this status.")] = None,
    seen_reviews: Annotated[int | None, doc("Do nothing unless it still has this many `reviews`.")] = None,
) -> Memory:
    """Approve, confirm, contradict or quarantine a memory.

    `approve` makes a proposed, stale or quarantined memory active, and `confirm` also raises its confidence.
    `contradict` lowers and supersedes it. A verdict on a peer's memory stays with you.
    """
    agent, saw = call.agent, reviewing.Seen(seen, seen_reviews)
    if action == "undo":
        return agent.write(lambda txn: view(txn, reviewing.undo(txn, agent.writer, saw.require(txn, id))))
    return reviewing.review(agent, id, action, saw)


@operation("admin", "3f9a12c07be4", "3f9a12c07be4 --over 77c0d1e2a9b3 --undo")
def settle(
    call: Call,
    id: Annotated[str, doc("The id of the side to keep.")],
    *,
    over: Annotated[arg.Many[str], doc("The sides that you saw. No other is touched.")] = None,
    undo: Annotated[bool, doc("Bring the sides in --over back.")] = False,
) -> Settled:
    """Keep one side of a conflict, and contradict the sides that disagree with it.

    A teammate's side is replaced for the whole team, and --undo brings it back for all.
    """
    agent, act = call.agent, settling.reopen if undo else settling.settle
    return agent.write(lambda txn: act(txn, agent.writer, id, as_list(over)))


@operation("write", "--scope /sales", "--lift /common")
def consolidate(
    call: Call,
    *,
    scope: Annotated[str, doc("Only this scope and all below it.")] = "/",
    lift: Annotated[
        str | None, doc("Also propose, in this scope, what three or more scopes under /users share.")
    ] = None,
) -> Consolidated:
    """Merge your repeated memories, and mark those that contradict each other.

    Each set of repeats in one scope becomes one memory, derived from them, and they are superseded.
    """
    from agent_node.learn import consolidation, lifting

    agent, common = call.agent, None if lift is None else lifting.common_scope(lift)
    with call.console.progress("Consolidating"):
        written, merged, conflicts = consolidation.consolidate(agent, scope)
        written += lifting.lift(agent, scope, common) if common else []
    shown = agent.read(lambda txn: [view(txn, each) for each in written[: limits.PAGE_RECORDS]])
    return Consolidated(merged, conflicts, shown)


@operation("read", "--scope /users/ann")
def policy(call: Call, *, scope: arg.Scope = "/") -> Policy:
    """Show a scope's write policy: for each type, whether it is kept, needs approval, fades or expires.

    Set it in config.toml, under [policy."/scope"].
    """
    scope = parse_scope(scope)
    rules = rules_for(call.agent.settings, scope)

    def rule(type: str) -> Rule:
        decay = rules.decay or kinds.default_decay(type)
        life = kinds.half_life(type, decay)
        return Rule(
            type,
            type not in rules.barred,
            "always" if type in rules.held else "untrusted" if type in kinds.STANDING else "instructions",
            kinds.tier(type, decay),
            decay,
            life / times.DAY if life else None,
            rules.ttl / times.DAY if rules.ttl else None,
        )

    return Policy(scope, [rule(type) for type in kinds.KINDS])


@operation("read", "3f9a12c07be4", "--run nightly-17", "--since 2025-03-01")
def trace(
    call: Call,
    id: Annotated[
        str | None, doc("Give the runs that used this memory, and what was derived from it.")
    ] = None,
    *,
    run: Annotated[str | None, doc("Give the memories that this run was given.")] = None,
    since: arg.Since = None,
    until: arg.Until = None,
) -> Traced:
    """Show what a memory influenced, what a run was told, or which runs read memory in a period.

    Reads are traced when they are given --run.
    """
    return tracing.trace(call, id, run=run, since=since, until=until)


class LifecycleVerbs:
    learn = learn
    review = review
    settle = settle
    consolidate = consolidate
    policy = policy
    trace = trace
