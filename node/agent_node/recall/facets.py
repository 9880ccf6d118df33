"""A memory's scope, author, type, session and metadata as terms, so that a filter finds its rows unread."""

import numpy as np
from numpy.typing import NDArray

from agent_node.log import scopes
from agent_node.memory.entries import Entry
from agent_node.memory.query import where
from agent_node.memory.query.selection import Selection
from agent_node.recall import postings
from agent_node.recall.columns import Columns
from agent_node.recall.passages import Voice
from agent_node.recall.postings import facet
from agent_node.store.transaction import Txn


def facets_of(entry: Entry) -> list[bytes]:
    above = dict.fromkeys(entry.scope + entry.place)
    found = [_scope_facet(digest) for digest in above]
    found += [facet("author", entry.record.author), facet("type", entry.type)]
    found += [facet("metadata", fact) for fact in sorted(where.facts(entry.metadata))]
    return found if entry.content.session is None else [*found, facet("session", entry.content.session)]


def rows_of(txn: Txn, columns: Columns, selection: Selection, position: int) -> NDArray[np.intp]:
    """Of the memories up to a feed position that the selection may admit, in the order of `Columns.in_order`."""
    held = _in_scopes(txn, len(columns), selection)
    for name, values in (
        ("author", selection.authors),
        ("type", selection.types),
        ("session", selection.sessions),
        *(("metadata", facts) for facts in where.required(selection.where or {})),
    ):
        if values:
            held &= _holding(txn, len(columns), [facet(name, value) for value in values])
    rows = np.flatnonzero(held)
    passing = columns["seq"][rows] <= position
    if not selection.turns:
        passing &= is_memory(columns["voice"][rows])
    if not selection.takes_retired:
        passing &= ~columns["retired"][rows]
    if selection.since is not None:
        passing &= columns["at"][rows] >= selection.since
    if selection.until is not None:
        passing &= columns["at"][rows] <= selection.until
    return columns.in_order(rows[passing])


def is_memory(voices: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """And so no turn."""
    found: NDArray[np.bool_] = (voices == Voice.MEMORY) | (voices == Voice.LESSON)
    return found


def _in_scopes(txn: Txn, size: int, selection: Selection) -> NDArray[np.bool_]:
    reached = np.zeros(size, np.bool_)
    for scope, chosen in sorted(selection.marks.items(), key=lambda mark: len(mark[0])):
        # An exclusion that lies in no chosen scope takes nothing away, and its rows may be most of the store.
        may_matter = selection.reaches(scope[:-1]) or scope == scopes.WITH
        if chosen or may_matter:
            reached[postings.find(txn, _scope_facet(scope[-1]))[0]] = chosen
    return reached


def _holding(txn: Txn, size: int, terms: list[bytes]) -> NDArray[np.bool_]:
    holding = np.zeros(size, np.bool_)
    for term in terms:
        holding[postings.find(txn, term)[0]] = True
    return holding


def _scope_facet(digest: bytes) -> bytes:
    return facet("scope", digest.hex())
