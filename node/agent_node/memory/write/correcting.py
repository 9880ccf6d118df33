"""Corrects a memory's words in one commit, and keeps everything else about it."""

from typing import Any

from msgspec.structs import replace

from agent_node.errors import InvalidInput, Refused
from agent_node.memory import catalog
from agent_node.memory.entries import Entry, encode_json
from agent_node.memory.lifecycle import reviews, statuses
from agent_node.memory.lifecycle.reviews import Review
from agent_node.memory.write import drafts, remembering
from agent_node.replica.writing import Writer
from agent_node.store.transaction import Txn


def correct(txn: Txn, writer: Writer, id: str, text: str, value: Any) -> Entry:
    old = catalog.require(txn, id)
    if old.is_turn or old.is_interaction:
        raise InvalidInput(
            f"{id} records what was said or done, so it can't be corrected. `forget` erases it."
        )
    if old.record.author != txn.owner:
        raise Refused(
            f"Memory {id} is another wallet's. Write your own version, or `review` it with contradict.",
            code="not_yours",
        )
    state = statuses.state_of(txn, old)
    if state.status == "superseded" or statuses.is_superseded(txn, old):
        raise Refused(
            "This memory has been replaced by a later one, so nothing was changed. Correct the current one.",
            code="superseded",
        )
    encoded = old.content.value if value is None else encode_json(value)
    if not text.strip() and encoded is None:
        raise InvalidInput("A correction needs text. To remove the memory, forget it.", argument="text")
    if (text, encoded) == (old.content.text, old.content.value):
        return old
    content = replace(
        old.content,
        text=text,
        value=encoded,
        at=old.at,
        confidence=state.confidence,
        anchor=statuses.anchor_of(old, state.steps),
        proposed=state.status in ("proposed", "quarantined"),
        corrects=old.record.id,
    )
    new, _ = remembering.remember(txn, writer, drafts.composed(content, old.record.header.expiry, [old]))
    if content.proposed:  # The old one is held too, so nothing that is in use is displaced.
        remembering.supersede(txn, writer, new, [old])
    if state.status == "quarantined":
        reviews.append(txn, writer, new, Review(new.record.id, "quarantine"))
    elif not content.proposed and reviews.is_upheld(state.steps, txn.owner):
        reviews.append(txn, writer, new, Review(new.record.id, "approve"))
    return new
