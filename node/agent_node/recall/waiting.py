"""Whether a search must wait for indexing: only if some of what is not yet indexed lies in its own scopes."""

from itertools import islice

import numpy as np

from agent_node.log import scopes
from agent_node.memory import catalog
from agent_node.memory.entries import KINDS
from agent_node.memory.query.selection import Selection
from agent_node.recall import facets, index
from agent_node.replica import usage
from agent_node.store import branches, feed
from agent_node.store.indexes import seq_of
from agent_node.store.transaction import Txn

_FEW = 64  # Past this many records or logs, finding out would cost more than it is likely to save.


def for_keywords(txn: Txn, selection: Selection) -> bool:
    state = index.state(txn)
    behind = feed.position(txn) - state.position
    if not state.build or scopes.ROOT in selection.scopes or len(selection.scopes) > _FEW:
        return not index.is_current(txn)
    # A message lies in its own log, not in that of the scope that it is tied to.
    tied = (islice(catalog.INDEX.entries_back(txn, catalog.tied_to(it)), _FEW) for it in selection.scopes)
    if behind and any(seq_of(each) > state.position for some in tied for each in some):
        return True
    if behind <= _FEW:
        changed, reached = feed.changes(txn, state.position, _FEW, KINDS)
        if reached == feed.position(txn):
            return any(
                each is None or selection.reaches(scopes.subject_of(each.log.scope))
                for each in changed.values()
            )
    authors = [txn.owner, *(each.address for each in usage.wallets(txn))]
    places = [(author, scope) for scope in selection.scopes for author in authors]
    places += [(txn.owner, scopes.turns_of(scope)) for scope in selection.scopes]
    numbers = list(islice((each for place in places for each in branches.numbers_near(txn, *place)), _FEW))
    return len(numbers) == _FEW or any(
        branches.Branch(txn, number).head.changed > state.position for number in numbers
    )


def for_vectors(txn: Txn, selection: Selection, answers: int) -> list[int]:
    """The seqs of the selected records that have a passage with no vector, the newest first.

    Long answers are worth looking for only while there are no more than `answers`.
    """
    if not (index.count_pending(txn) or 0 < index.count_answers_pending(txn) <= answers):
        return []
    columns = index.load_columns(txn)
    rows = facets.rows_of(txn, columns, selection, feed.position(txn))
    seqs: list[int] = np.unique(columns["seq"][rows[~columns.embedded[rows]]])[::-1].tolist()
    return seqs
