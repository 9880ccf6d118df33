"""Turns a selection into index ranges that hold all that it admits, and little else. `Selection.admits` decides.

The catalog has the ranges of scopes and sessions. The rest are in an index of their own, which a write never reads.
"""

from collections.abc import Iterator
from itertools import islice

from agent_node.access import choices, controls
from agent_node.log import scopes
from agent_node.log.hashing import digest
from agent_node.log.records import Kind
from agent_node.log.scopes import Digests
from agent_node.memory import catalog, entries
from agent_node.memory.entries import Entry
from agent_node.memory.lifecycle import reviews
from agent_node.memory.lifecycle.reviews import Review
from agent_node.memory.query import where
from agent_node.memory.query.joins import Clause, Range
from agent_node.memory.query.selection import Selection
from agent_node.store import feed, indexes
from agent_node.store.feed import Record, seq_key
from agent_node.store.indexes import FeedIndex, seq_of
from agent_node.store.transaction import Txn, after

_CURRENT, _RETIRED, _TURNS = b"c", b"r", b"t"  # The shelves of a scope.
_WORTH_AVOIDING = 32  # Excluded memories. Fewer are read and passed over.
_SIBLINGS = 500  # Of an excluded scope. With more, walking each of them costs more than it saves.
_MAY_LEAVE = {"quarantine": "quarantined", "contradict": "superseded"}


def _facet(name: str, value: str) -> bytes:
    return b"f" + digest("filter", f"{name}\0{value}".encode(errors="surrogatepass"))[:8]


def _path(shelf: bytes, scope: Digests) -> bytes:
    """A one opens each step, and a zero ends the path, so that a scope's own memories sort before those below."""
    return shelf + b"".join(b"\1" + each[:8] for each in scope)


def _possible_statuses(txn: Txn, entry: Entry) -> set[str | None]:
    """Apart from `active`, and from what the owner's choice to review a peer brings."""
    record, content = entry.record, entry.content
    is_contested = content.key is not None or controls.superseders(txn, record)
    reviewed = filter(None, (each.content(Review) for each in reviews.naming(txn, record.id)))
    return {
        "proposed" if content.proposed else None,
        "stale" if content.anchor else None,
        "superseded" if is_contested else None,
        *(_MAY_LEAVE.get(each.action) for each in reviewed),
    }


def _review_keys(txn: Txn, record: Record) -> list[bytes]:
    """A review that arrives after its memory files that memory itself."""
    review = record.content(Review)
    if review is None or review.action not in _MAY_LEAVE:
        return []
    entry = entries.entry_of(indexes.find(txn, review.id))
    if entry is None:
        return []
    return [_facet("status", _MAY_LEAVE[review.action]) + catalog.order(entry) + seq_key(entry.record.seq)]


def _keys(txn: Txn, record: Record) -> list[bytes]:
    if record.header.kind == Kind.REVIEW:
        return _review_keys(txn, record)
    if (entry := entries.entry_of(record)) is None:
        return []
    shelf = _TURNS if entry.is_turn else _RETIRED if catalog.is_retired(txn, record) else _CURRENT
    prefixes = [_path(shelf, entry.scope) + b"\0"]
    if not entry.is_turn:
        prefixes += [_facet("author", record.author), _facet("type", entry.type)]
        prefixes += [_facet("status", each) for each in _possible_statuses(txn, entry) if each]
        prefixes += [_facet("metadata", fact) for fact in where.facts(entry.metadata)]
    place = catalog.order(entry)
    return [prefix + place for prefix in prefixes]


INDEX = FeedIndex("filters", _keys, entries.KINDS | {Kind.REVIEW}, version=3)


def in_catalog(*prefixes: bytes) -> Clause:
    return [Range(catalog.INDEX, prefix) for prefix in prefixes]


def clauses(txn: Txn, selection: Selection) -> list[Clause]:
    """With `turns` they lead to turns alone."""
    if selection.turns and selection.sessions:
        pairs = ((scope, session) for scope in selection.scopes for session in selection.sessions)
        return [in_catalog(*(catalog.turns_in(*each) for each in pairs))]
    if selection.turns:
        return [_in_scopes(txn, selection, _TURNS)]
    scoped = _in_scopes(txn, selection, _CURRENT)
    if selection.talks_to != frozenset():
        scoped += in_catalog(*map(catalog.tied_to, selection.scopes))
    if selection.takes_retired:
        scoped += _in_scopes(txn, selection, _RETIRED)
    sessions = in_catalog(*map(catalog.in_session, selection.sessions))
    wanted = [
        [_facet("author", each) for each in selection.authors],
        [_facet("type", each) for each in selection.types],
        *([_facet("metadata", fact) for fact in some] for some in where.required(selection.where or {})),
    ]
    narrower = [sessions, _by_status(txn, selection), *([Range(INDEX, it) for it in some] for some in wanted)]
    return [scoped, *filter(None, narrower)]


def _by_status(txn: Txn, selection: Selection) -> Clause:
    """Empty if active memories are wanted, as nearly any may be one."""
    if "active" in selection.statuses:
        return []
    facets = [_facet("status", each) for each in selection.statuses]
    if "proposed" in selection.statuses:
        facets += [_facet("author", it) for it in choices.followed(txn) if choices.holds_for_review(txn, it)]
    return [Range(INDEX, each) for each in facets]


def _whole(shelf: bytes, scope: Digests) -> Range:
    prefix = (
        catalog.turns_in(scope) if shelf == _TURNS else catalog.in_scope(scope, retired=shelf == _RETIRED)
    )
    return Range(catalog.INDEX, prefix)


def _in_scopes(txn: Txn, selection: Selection, shelf: bytes) -> list[Range]:
    """A scope that holds a large excluded one is taken apart: its own memories, and each of its other children."""
    avoided = {each for each in selection.excluded if _is_in_the_way(txn, selection, shelf, each)}
    above = {scope[:length] for scope in avoided for length in range(1, len(scope))}
    ranges, pending = list[Range](), list(selection.scopes)
    while pending:
        scope = pending.pop()
        children = list(islice(_children(txn, shelf, scope), _SIBLINGS + 1)) if scope in above else None
        if children is None or len(children) + len(ranges) + len(pending) > _SIBLINGS:
            ranges.append(_whole(shelf, scope))
            continue
        ranges.append(Range(INDEX, _path(shelf, scope) + b"\0"))
        pending += [each for each in children if each not in avoided]
        if scope == scopes.ROOT:
            ranges.append(_whole(shelf, scopes.WITH))
    return ranges


def _is_in_the_way(txn: Txn, selection: Selection, shelf: bytes, excluded: Digests) -> bool:
    if selection.reaches(excluded) or not selection.reaches(excluded[:-1]):
        return False
    return any(islice(catalog.INDEX.entries(txn, _whole(shelf, excluded).prefix), _WORTH_AVOIDING, None))


def _children(txn: Txn, shelf: bytes, scope: Digests) -> Iterator[Digests]:
    prefix, start = _path(shelf, scope) + b"\1", b""
    while (found := next(INDEX.entries(txn, prefix, start), None)) is not None:
        if record := feed.get(txn, seq_of(found)):
            yield entries.scope_of(record)[: len(scope) + 1]
        start = after(found[: len(prefix) + 8])
