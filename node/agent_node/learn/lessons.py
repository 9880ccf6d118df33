"""Writes one finding into a scope: as a new memory, a confirmation, or the opposite of what was there."""

import os
from collections.abc import Sequence

from msgspec.structs import replace

from agent_node.language.agreement import claim
from agent_node.learn import known
from agent_node.memory import catalog, entries, sources
from agent_node.memory.entries import Content, Entry
from agent_node.memory.lifecycle import reviews, statuses
from agent_node.memory.lifecycle.reviews import Review
from agent_node.memory.write import remembering
from agent_node.memory.write.drafts import Draft
from agent_node.replica.writing import Writer
from agent_node.store.indexes import find
from agent_node.store.local import tag
from agent_node.store.transaction import Txn

SESSIONS_KEPT = 16


def session_tag(session: str) -> bytes:
    return tag(session)[:8]


def write_lesson(txn: Txn, writer: Writer, draft: Draft, updates: bytes | None) -> Entry | None:
    """Returns the memory that now says it, or None if the owner has shut it out.

    Each saying is a version of its own, which cites its turn. `updates` names a memory that an LLM found it to replace.
    """
    content = draft.content
    if copied := known.copied(txn, content):
        return copied[0]
    said_at = txn.now if content.at is None else content.at
    same, opposite = _bearing(txn, content, updates)
    if _having(txn, same, "quarantined"):
        _shut_out_turn(txn, writer, content, same)
        return None
    active, waiting = _having(txn, same, "active"), _having(txn, same, "proposed")
    if content.proposed and active:
        return active[0]
    if content.proposed and waiting:
        _shut_out_turn(txn, writer, content, same)
        return waiting[0]
    if stronger := [each for each in active if not _may_replace(content, each)]:
        return stronger[0]

    rivals = [each for each in opposite if _may_replace(content, each)]
    # Conversations may be learned in any order, and what was said last stands.
    later = [each for each in rivals if content.at is not None and each.at > said_at]
    beaten = [] if later else rivals
    replaced = [] if later else [*active, *beaten, *(each for each in waiting if _may_replace(content, each))]
    if content.key is None:
        # A proposal takes the key of what it contradicts, so that approving it replaces that.
        versions = [*replaced, *later, *(opposite if content.proposed else ())]
        key = next((each.content.key for each in versions if each.content.lesson), None)
        content = replace(content, key=key or _new_key())
    if active and not later:
        content = _confirming(txn, content, active, said_at)
    ids = tuple(each.record.id.hex() for each in replaced)
    entry, _ = remembering.remember(txn, writer, draft._replace(content=content, replaces=ids, composed=True))

    if later:
        remembering.supersede(txn, writer, later[0], [entry])
        return entry
    for each in opposite:
        if each in beaten and not entry.content.proposed:
            reviews.append(txn, writer, each, Review(each.record.id, "contradict"))
        else:
            reviews.append(
                txn, writer, entry, Review(entry.record.id, reviews.CONFLICT, other=each.record.id)
            )
    return entry


def _shut_out_turn(txn: Txn, writer: Writer, content: Content, same: Sequence[Entry]) -> None:
    """Or saying it again would put in a prompt, as a quotation, what the owner has not let in."""
    for id in set(content.derived_from).difference(*(each.content.derived_from for each in same)):
        turn = entries.live(txn, find(txn, id))
        if turn and turn.is_turn and not any(reviews.steps_of(txn, turn)):
            reviews.append(txn, writer, turn, Review(id, "quarantine"))


def _bearing(txn: Txn, content: Content, updates: bytes | None) -> tuple[list[Entry], list[Entry]]:
    """What says the same, and what is active and says the opposite."""
    if content.key is not None:
        versions = catalog.open_versions(txn, content.scope, content.key)
        return [each for each in versions if each.record.author == txn.owner], []
    said = claim(content.text, content.name)
    subjects = filter(None, (said.subject, said.displaces))
    held = [
        (each, claim(each.content.text, each.content.name))
        for subject in subjects
        for each in known.statements(txn, content.scope, subject)
    ]
    # What a user says anew, after asking to have it forgotten, is a new lesson.
    held = [each for each in held if not (each[0].content.lesson and reviews.waits_under(txn, each[0]))]
    same = [each for each, other in held if said.repeats(other)]
    opposite = {each.record.id: each for each, other in held if said.opposes(other)}
    updated = entries.live(txn, find(txn, updates)) if updates else None
    if updated and updated not in same and updated.content.name in (None, content.name):
        opposite[updated.record.id] = updated
    return same, _having(txn, list(opposite.values()), "active")


def _having(txn: Txn, held: Sequence[Entry], status: str) -> list[Entry]:
    return [each for each in held if statuses.own_status(txn, each) == status]


def _confirming(txn: Txn, content: Content, earlier: Sequence[Entry], said_at: int) -> Content:
    """Each session that says it halves the doubt. A model's saying lends a user's no weight."""
    last_said = max(each.at for each in earlier)
    content = replace(
        content,
        repeats=tuple(each.record.id for each in earlier),
        at=last_said if last_said > said_at else content.at,
    )
    alike = [each for each in earlier if sources.voice(each.content.source) == sources.voice(content.source)]
    if not alike:
        return content
    confidence, counted = max(
        (statuses.state_of(txn, each).confidence, each.content.heard_in) for each in alike
    )
    sessions = (tag for each in alike for tag in each.content.heard_in)
    heard = tuple(dict.fromkeys((*counted, *sessions, *content.heard_in)))
    for _ in set(heard) - set(counted):
        confidence = reviews.confirmed(confidence)
    return replace(content, confidence=confidence, heard_in=heard[-SESSIONS_KEPT:])


def _may_replace(content: Content, held: Entry) -> bool:
    """A user overrules a model, a model only a model, and nobody what the owner wrote by hand."""
    voice, holder = sources.voice(content.source), sources.voice(held.content.source)
    is_named = held.content.key is not None and held.content.lesson is None  # `get` must go on finding it.
    return not is_named and (voice == holder or (voice == "user" and holder in sources.UNTRUSTED))


def _new_key() -> str:
    """Not made of the memory's words, which would outlive it in the key's later versions."""
    return f"learned-{os.urandom(6).hex()}"
