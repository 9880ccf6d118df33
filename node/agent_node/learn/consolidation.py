"""Merges the owner's repeated memories, and notes the wishes that contradict each other."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from agent_node.agent import Agent
from agent_node.language.agreement import Claim, claim
from agent_node.learn import known
from agent_node.learn.lessons import SESSIONS_KEPT, session_tag
from agent_node.memory import entries, sources
from agent_node.memory.entries import Entry
from agent_node.memory.lifecycle import lineage, reviews, statuses
from agent_node.memory.lifecycle.reviews import Review
from agent_node.memory.query import listing
from agent_node.memory.query.selection import select
from agent_node.memory.write import drafts, remembering
from agent_node.store.transaction import Txn

_PER_COMMIT = 100
_RIVALS = 20  # Later wishes on one subject that a wish is held against.


class Outcome(NamedTuple):
    written: list[Entry]
    merged: int
    conflicts: int


def own_active(agent: Agent, scope: str) -> list[Entry]:
    """Newest first."""

    def pick(txn: Txn, entry: Entry) -> Entry | None:
        return entry._replace(record=entry.record._replace(body=None)) if not entry.is_interaction else None

    return [entry for _, entry, _ in listing.selected(agent, select(scope, agent.address), pick)]


def consolidate(agent: Agent, scope: str) -> Outcome:
    memories = own_active(agent, scope)
    merges = list(_merges(memories))
    written: list[Entry] = []
    for start in range(0, len(merges), _PER_COMMIT):
        written += agent.write(partial(_write, agent=agent, merges=merges[start : start + _PER_COMMIT]))
    pairs = list(_contradictions(own_active(agent, scope) if merges else memories))
    conflicts = agent.write(partial(_note_conflicts, agent=agent, pairs=pairs)) if pairs else 0
    return Outcome(written, sum(len(each.content.repeats) for each in written), conflicts)


def _class_of(entry: Entry) -> Hashable:
    """Only memories that every filter and rule treats alike are merged, apart from their time and session."""
    content = entry.content
    return (
        content.scope,
        claim(content.text, content.name)[:2],
        entry.type,
        (entry.decay, content.session if entry.decay == "transient" else None),
        (content.value, content.metadata, content.anchor),
        (sources.voice(content.source), entry.record.header.expiry > 0),
    )


def _merges(memories: Sequence[Entry]) -> Iterator[list[Entry]]:
    """Each set of repeats, with the one whose wording is kept first."""
    classes: defaultdict[Hashable, list[Entry]] = defaultdict(list)
    for entry in memories:
        # A key that the owner chose must go on being found by `get`, and a tool's error by `learn`.
        if entry.content.key is None or (entry.content.lesson and not known.is_tool_error(entry)):
            classes[_class_of(entry)].append(entry)
    for members in classes.values():
        if len(members) > 1:
            # No wording may outlive its own expiry, so that of the longest-lived is kept.
            yield sorted(members, key=lambda each: -each.record.header.expiry)[: lineage.MOST_LINKS]


def still_active(txn: Txn, entry: Entry) -> bool:
    """It may have been forgotten or replaced since it was read."""
    held = entries.load(txn, entry.record.seq)
    return held is not None and statuses.state_of(txn, held).status == "active"


def _write(txn: Txn, agent: Agent, merges: Sequence[list[Entry]]) -> list[Entry]:
    written = []
    for members in merges:
        if not all(still_active(txn, each) for each in members):
            continue
        kept, ids = members[0], tuple(each.record.id for each in members)
        confidence, heard = _evidence(txn, members)
        named = next((each.content for each in members if each.content.key), kept.content)
        content = replace(
            kept.content,
            key=named.key,
            lesson=named.lesson,
            session=kept.content.session if len({each.content.session for each in members}) == 1 else None,
            at=max(each.at for each in members),
            anchor=statuses.anchor_of(kept, reviews.steps_of(txn, kept)),
            proposed=False,
            confidence=confidence,
            heard_in=heard,
            derived_from=ids,
            repeats=ids,
        )
        merge = drafts.composed(content, kept.record.header.expiry, members)
        written.append(remembering.remember(txn, agent.writer, merge)[0])
    return written


def _evidence(txn: Txn, members: Sequence[Entry]) -> tuple[float, tuple[bytes, ...]]:
    """The surest one's confidence, raised once for each session that only the others were said in."""

    def sessions(entry: Entry) -> tuple[bytes, ...]:
        return entry.content.heard_in or (
            (session_tag(entry.content.session),) if entry.content.session else ()
        )

    confidence, counted = max((statuses.state_of(txn, each).confidence, sessions(each)) for each in members)
    heard = tuple(dict.fromkeys(tag for each in members for tag in sessions(each)))[:SESSIONS_KEPT]
    for _ in set(heard) - set(counted):
        confidence = reviews.confirmed(confidence)
    return confidence, heard


def _contradictions(memories: Sequence[Entry]) -> Iterator[tuple[Entry, Entry]]:
    later: defaultdict[tuple[str, str], list[tuple[Entry, Claim]]] = defaultdict(list)
    for entry in (each for each in memories if each.type in known.WISHES and each.content.text):
        said, scope = claim(entry.content.text, entry.content.name), entry.content.scope
        yield from (
            (entry, each) for each, other in later[scope, said.subject][-_RIVALS:] if other.opposes(said)
        )
        for subject in filter(None, (said.subject, said.displaces)):
            later[scope, subject].append((entry, said))


def _note_conflicts(txn: Txn, agent: Agent, pairs: Sequence[tuple[Entry, Entry]]) -> int:
    active_pairs = [(a, b) for a, b in pairs if still_active(txn, a) and still_active(txn, b)]
    for first, second in active_pairs:
        if second.record.id not in {each.record.id for each in statuses.state_of(txn, first).conflicts}:
            reviews.append(
                txn, agent.writer, first, Review(first.record.id, reviews.CONFLICT, other=second.record.id)
            )
    return len(active_pairs)
