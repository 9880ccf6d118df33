"""Following an erasure to the wallets that were sent what it erased."""

from typing import Annotated, Literal

from msgspec import Struct

from agent_node.calls import Call
from agent_node.erasure import listing, requests
from agent_node.erasure.requests import Answered
from agent_node.erasure.states import Erasure
from agent_node.maintenance.compaction import after_erasing
from agent_node.operations import arguments as arg
from agent_node.operations.arguments import doc
from agent_node.operations.declaration import operation


class Erasures(Struct):
    """`more` says that the list was cut at the limit."""

    erasures: list[Erasure]
    more: bool = False

    def prose(self) -> str:
        more = ["There are more. Raise --limit."] if self.more else []
        return "\n".join([*(each.prose() for each in self.erasures), *more]) or "No erasures."


@operation("admin", "", "--incomplete", "--scope /users/ann", "7c1e90b2a4d3")
def erasures(
    call: Call,
    id: Annotated[str | None, doc("Only this erasure, by the id that `forget` gave.")] = None,
    *,
    incomplete: Annotated[bool, doc("Only those that some wallet has not finished.")] = False,
    scope: Annotated[
        str | None, doc("Only those that erased something in this scope, such as a user's.")
    ] = None,
    limit: arg.Limit = 100,
) -> Erasures:
    """List each `forget`, newest first, with every wallet that could have been sent what it erased.

    A wallet has signed that it has `dropped` it or has also `compacted` its store. Otherwise it is
    `outstanding`. A receipt is a signed claim, not proof.
    """
    if id is not None:
        return Erasures(listing.one(call.agent, id))
    return Erasures(*listing.newest(call.agent, limit, incomplete=incomplete, scope=scope))


@operation("admin", "5d02c7e1f9ab honour --dry-run", "5d02c7e1f9ab honour", "5d02c7e1f9ab refuse")
def answer(
    call: Call,
    id: Annotated[str, doc("A request's id, from `pending`.")],
    verdict: Annotated[Literal["honour", "refuse"], doc("Your answer, which is signed and final.")],
    *,
    dry_run: Annotated[bool, doc("Only say what would go, and sign no answer.")] = False,
    seen: Annotated[
        str | None, doc("Do nothing unless it would erase just what the dry run with this `version` showed.")
    ] = None,
) -> Answered:
    """Answer another wallet's request to erase a scope.

    `honour` forgets what you wrote there, and what you derived from that wallet's records there.
    The answer goes out with the next sync. `notice` says so if it can't.
    """
    answered = requests.answer(call.agent, id, honour=verdict == "honour", dry_run=dry_run, seen=seen)
    answered.erased.bytes = after_erasing(call) if answered.erasure else None
    return answered


class ErasureVerbs:
    erasures = erasures
    answer = answer
