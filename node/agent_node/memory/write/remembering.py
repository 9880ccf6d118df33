"""The one way in which a memory is written: check, policy, duplicate, append, supersede."""

from collections.abc import Sequence
from itertools import chain, islice

from msgspec.structs import replace

from agent_node import limits
from agent_node.access import choices, controls
from agent_node.access.bodies import Supersede
from agent_node.errors import InvalidInput, Refused
from agent_node.log import scopes
from agent_node.log.records import Kind
from agent_node.memory import catalog, entries, sources
from agent_node.memory.entries import DEFAULT_TYPE, Content, Entry
from agent_node.memory.lifecycle import reviews, staleness, statuses
from agent_node.memory.lifecycle.reviews import Review, Step
from agent_node.memory.write.drafts import Draft
from agent_node.replica.writing import Writer
from agent_node.store.local import tag
from agent_node.store.transaction import Txn

_COPIES_COMPARED = 32  # The newest. A text that is written every minute with a TTL has thousands.


def remember(txn: Txn, writer: Writer, draft: Draft) -> tuple[Entry, bool]:
    """Returns the memory, and whether it is new. New words must have been through `policy.govern`."""
    # 1. Check what it links to, and find what it would replace.
    content = draft.content
    if draft.derived_from:
        links = tuple(_full_id(txn, id) for id in dict.fromkeys(draft.derived_from))
        content = replace(content, derived_from=links)
    replaced = [_replaceable(txn, id, content) for id in draft.replaces]
    current = None if draft.composed else current_version(txn, content)
    earlier = None if draft.composed else current or next(iter(replaced), None)
    is_history = current is not None and content.at is not None and content.at < current.at
    older = replaced if draft.composed or is_history else [*versions_to_supersede(txn, content), *replaced]

    # 2. Policy: the scope's rules on types, and then the rule of authority.
    if draft.barred or draft.held:
        content = _admitted(draft, content, earlier)
    if older:
        stronger = [each for each in older if _outranks(txn, each, draft)]
        if any(statuses.own_status(txn, each) in ("active", "stale") for each in stronger):
            content = replace(content, proposed=True)
        older = [] if content.proposed else [each for each in older if each not in stronger]
    if (content.anchor or content.source) and draft.sees_versions and not content.proposed:
        staleness.note_sightings(txn, writer, staleness.tools_named(content.anchor, content.source))

    # 3. A duplicate adds no copy.
    if not draft.composed and (duplicate := _duplicate(txn, draft, content, is_history=is_history)):
        if not content.proposed:
            _restate(txn, writer, draft, duplicate, older, is_history=is_history)
        return duplicate, False

    # 4. Append.
    if earlier and earlier.record.author == txn.owner:
        metadata = earlier.content.metadata if draft.metadata is None else content.metadata
        content = replace(content, type=content.type or earlier.content.type, metadata=metadata)
    scope = scopes.scope_digests(content.scope)
    record = writer.append(txn, scope, Kind.MEMORY, content, draft.expiry_at(txn.now))
    catalog.add(txn, entry := entries.written(record, content))

    # 5. Supersede. A version that is dated before the current one goes straight into the key's history.
    if current is not None and is_history:
        supersede(txn, writer, current, [entry])
    if older:
        supersede(txn, writer, entry, older)
    return entry, True


def _outranks(txn: Txn, held: Entry, draft: Draft) -> bool:
    """A composed draft restates or follows up what it replaces, so only their sources are compared."""
    own = sources.rank(draft.content.source, draft.trusted)
    if sources.rank(held.content.source, draft.trusted) > own:
        return True
    if draft.composed or sources.rank(held.content.source, approved=True) <= own:
        return False
    return reviews.is_upheld(reviews.steps_of(txn, held), txn.owner)


def _restate(
    txn: Txn, writer: Writer, draft: Draft, held: Entry, older: list[Entry], *, is_history: bool
) -> None:
    """A duplicate settles its key's conflicts, and the owner's word confirms it."""
    state = statuses.state_of(txn, held)
    if state.status == "quarantined":
        return
    is_current = state.status == "active" and not is_history
    if draft.replaces or (is_current and state.conflicts):
        supersede(txn, writer, held, [each for each in older if each.record.id != held.record.id])
    by_owner = draft.confidence is None and sources.voice(draft.content.source) == "owner"
    if is_current and by_owner and state.confidence < 1:
        writer.append(txn, held.record.log.scope, Kind.REVIEW, Review(held.record.id, "confirm"))
    elif is_current and by_owner and held.content.key and _is_unvouched(txn, held, state.steps):
        reviews.append(txn, writer, held, Review(held.record.id, "approve"))


def _is_unvouched(txn: Txn, held: Entry, steps: Sequence[Step]) -> bool:
    """Until the owner approves it, its own source could replace it."""
    return sources.voice(held.content.source) in sources.UNTRUSTED and not reviews.is_upheld(steps, txn.owner)


def check(txn: Txn, draft: Draft) -> None:
    """Raises what `remember` would refuse a governed draft for, and writes nothing."""
    for id in draft.derived_from:
        _full_id(txn, id)
    replaced = [_replaceable(txn, id, draft.content) for id in draft.replaces]
    if draft.barred:
        _admitted(draft, draft.content, current_version(txn, draft.content) or next(iter(replaced), None))


def _admitted(draft: Draft, content: Content, earlier: Entry | None) -> Content:
    type = content.type or (earlier.type if earlier else DEFAULT_TYPE)
    if type in draft.barred:
        raise Refused(
            f"The policy for {content.scope} keeps no {type} memories. `policy` shows the types that it "
            "keeps.",
            code="policy",
            argument="type",
            reason=f"The policy for {content.scope} keeps no {type} memories. Choose another type or scope.",
        )
    held = type in draft.held or (
        earlier is not None and earlier.type in draft.held
    )  # Or it could remove one.
    return replace(content, proposed=True) if held else content


def supersede(txn: Txn, writer: Writer, by: Entry, older: Sequence[Entry]) -> None:
    """A supersede counts only in the log's scope of what it names, and a user's scope may have several."""
    for scope in dict.fromkeys(each.record.log.scope for each in older):
        ids = list(dict.fromkeys(each.record.id for each in older if each.record.log.scope == scope))
        for start in range(0, len(ids), limits.IDS_PER_RECORD):
            body = Supersede(by.record.id, ids[start : start + limits.IDS_PER_RECORD])
            writer.append(txn, scope, Kind.SUPERSEDE, body)


def current_version(txn: Txn, content: Content) -> Entry | None:
    """A peer's version is not one that the owner's write replaces or inherits from, unless it is a teammate's."""
    found = None if content.key is None else statuses.current(txn, content.scope, content.key)
    return found if found and txn.owner in statuses.circle(txn, found) else None


def versions_to_supersede(txn: Txn, content: Content) -> list[Entry]:
    """Also the owner's that only a teammate has superseded, or they would come back when the team ends."""
    if content.key is None:
        return []
    team = choices.team(txn, scopes.scope_digests(content.scope))
    return [
        each
        for each in catalog.open_versions(txn, content.scope, content.key)
        if each.record.author in team and tag(txn.owner) not in controls.superseders(txn, each.record)
    ]


def _full_id(txn: Txn, id: str) -> bytes:
    """A whole id may name a record that this node doesn't hold, as when an export is imported."""
    record = catalog.find_record(txn, id)
    return bytes.fromhex(id) if record is None and len(id) == 64 else catalog.require(txn, id).record.id


def _replaceable(txn: Txn, id: str, content: Content) -> Entry:
    entry = catalog.require(txn, id)
    if entry.content.scope != content.scope or txn.owner not in statuses.circle(txn, entry):
        raise InvalidInput(f"Only a memory of yours or your team's in {content.scope} can be replaced there.")
    return entry


def _duplicate(txn: Txn, draft: Draft, content: Content, *, is_history: bool) -> Entry | None:
    candidates = catalog.alike(txn, content, draft.value, draft.metadata, retired=False)
    if is_history:
        candidates = chain(candidates, catalog.alike(txn, content, draft.value, draft.metadata, retired=True))
    accepted = {"superseded" if is_history else "active", "proposed" if content.proposed else "active"}
    if sources.voice(content.source) in sources.UNTRUSTED:
        accepted.add("quarantined")  # Saying it again must not get it out.
    expiry = draft.expiry_at(txn.now)
    for each in islice(candidates, _COPIES_COMPARED):
        held, held_expiry = each.content, each.record.header.expiry
        given = (
            (content.type, each.type),
            (content.source, held.source),
            (draft.confidence, held.confidence),
            (content.decay, each.decay),
            (content.anchor, held.anchor),
            (content.derived_from or None, held.derived_from),
        )
        if (
            all(wanted is None or wanted == actual for wanted, actual in given)
            and (held_expiry == 0 or 0 < expiry <= held_expiry)
            and statuses.state_of(txn, each).status in accepted
        ):
            return each
    return None
