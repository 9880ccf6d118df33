"""A memory's scope, author, type and session as terms, so that a filter finds its rows unread."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from agent_node.log import scopes
from agent_node.memory.entries import Entry
from agent_node.memory.selection import Selection
from agent_node.recall import postings
from agent_node.recall.columns import Columns
from agent_node.recall.postings import facet
from agent_node.store.transaction import Txn


def facets_of(entry: Entry) -> list[bytes]:
    above = entry.record.log.scope + (scopes.ROOT if entry.is_interaction else ())
    found = [facet("scope", digest.hex()) for digest in above]
    found += [facet("author", entry.record.author), facet("type", entry.type)]
    return found if entry.content.session is None else [*found, facet("session", entry.content.session)]


def rows_of(txn: Txn, columns: Columns, selection: Selection, position: int) -> NDArray[np.intp]:
    """Of the memories up to a feed position that the selection may admit, in the order of `Columns.order`."""
    passing = columns["seq"] <= position
    for alternatives in filter(None, _wanted(selection)):
        holding = np.zeros(len(columns), np.bool_)
        for term in alternatives:
            holding[postings.find(txn, term)[0]] = True
        passing &= holding
    if selection.statuses == {"active"}:
        passing &= ~columns["retired"]
    if selection.since is not None:
        passing &= columns["at"] >= selection.since
    if selection.until is not None:
        passing &= columns["at"] <= selection.until
    return columns.order[passing[columns.order]]


def _wanted(selection: Selection) -> Iterator[list[bytes]]:
    yield [facet("scope", scope[-1].hex()) for scope in selection.scopes]
    yield [facet("author", author) for author in selection.authors]
    yield [facet("type", type) for type in selection.types]
    yield [facet("session", session) for session in selection.sessions]
