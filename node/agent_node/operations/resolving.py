"""All that this agent knows of a wallet, as text for a prompt."""

from typing import Annotated

from msgspec import Meta

from agent_node.calls import Call
from agent_node.connections import briefing
from agent_node.connections.briefing import (
    Resolved,
)
from agent_node.operations import arguments as arg
from agent_node.operations.arguments import doc
from agent_node.operations.declaration import operation


@operation("read", "0x5aAe...eAed", '0x5aAe...eAed "the Acme renewal" --budget 600')
def resolve(
    call: Call,
    address: arg.Address,
    query: Annotated[str | None, doc("What you want to know. Without it, the newest comes first.")] = None,
    *,
    scope: Annotated[
        arg.Many[str], doc("Only what it shared under this scope, and the messages that are tied to it.")
    ] = None,
    exclude: arg.Excluded = None,
    budget: Annotated[
        int, Meta(ge=150, le=1_000_000, description="The most tokens that the text may take.")
    ] = 2_000,
    run: arg.Run = None,
) -> Resolved:
    """Sync with a wallet, then give its reputation, its profile, your interactions and what it shared.

    All that it wrote is quoted as data, so the text can go into a prompt.
    """
    return briefing.resolve(call, address, query, scope=scope, exclude=exclude, budget=budget, run=run)
