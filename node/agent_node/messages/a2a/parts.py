"""An A2A message or artifact, as far as a node needs it, and its place in a task's thread."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

from agent_node.errors import InvalidInput, Unverified
from agent_node.log.records import Kind
from agent_node.memory import catalog, entries
from agent_node.memory.entries import Entry
from agent_node.memory.lifecycle import traces
from agent_node.memory.lifecycle.traces import Activity
from agent_node.store.transaction import Txn

Digest = Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]


class Part(Struct, frozen=True):
    """`text` is what is remembered of it, and `digest` covers all of it."""

    text: str
    digest: Digest


def parts_of(texts: Sequence[str], digests: Sequence[str]) -> list[Part]:
    if len(texts) != len(digests):
        raise InvalidInput("Give one `part` for each `text`.", argument="part")
    return list(map(Part, texts, digests))


def of_task(txn: Txn, task: str | None, wallet: str) -> list[Entry]:
    """What was exchanged with one wallet under a task's id, the oldest first."""
    ids: set[bytes] = set()
    for record in traces.tied_to(txn, task) if task else ():
        activity = record.content(Activity) if record.header.kind == Kind.ACTIVITY else None
        ids.update(activity.ids if activity else [record.id])
    found = filter(None, (entries.find(txn, id) for id in ids))
    carried = (each for each in found if each.is_interaction and each.content.digest)
    return sorted((it for it in carried if catalog.counterpart(txn.owner, it) == wallet), key=catalog.order)


def refusal(code: str, why: str) -> Unverified:
    return Unverified(f"The A2A message is refused, and nothing of it was stored: {why}.", code=code)
