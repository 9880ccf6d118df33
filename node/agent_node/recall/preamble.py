"""The memories that stand at the start of a run, when there is no query yet."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np
from msgspec.structs import replace

from agent_node.agent import Agent
from agent_node.memory import entries, kinds
from agent_node.memory.entries import Entry
from agent_node.memory.query.selection import Selection
from agent_node.recall import backlog, facets, index, threads
from agent_node.recall.block import Note
from agent_node.recall.notes import note_of
from agent_node.store import feed
from agent_node.store.transaction import Txn

_TYPES = kinds.STANDING | {"decision"}
_STEP = 25


def preamble(agent: Agent, selection: Selection) -> Iterator[Note]:
    """The owner's, then those of peers, and then the latest messages."""
    messages = agent.read(lambda txn: [note_of(txn, each) for each in threads.latest(txn, selection)])
    selection = replace(selection, types=selection.types or _TYPES, turns=False)
    backlog.catch_up(agent)
    for own in (True, False):
        yield from _standing(agent, selection, own=own)
    yield from messages


def is_offered(txn: Txn, entry: Entry, selection: Selection) -> bool:
    """A session's working notes are for that session alone."""
    content = entry.content
    is_working = kinds.tier(entry.type, content.decay) == "working"
    return (not is_working or content.session in (None, *selection.sessions)) and selection.admits(txn, entry)


def _standing(agent: Agent, selection: Selection, *, own: bool) -> Iterator[Note]:
    """Newest first, and within each few the surest first."""
    shown: set[int] = set()
    newest = agent.read(partial(_newest_first, selection=selection, own=own))
    left = (seq for seq, wording in newest if wording not in shown)
    while seqs := list(islice(left, _STEP)):
        for note, wording in agent.read(partial(_notes, seqs=seqs, selection=selection)):
            shown.add(wording)
            yield note


def _newest_first(txn: Txn, selection: Selection, *, own: bool) -> Iterator[tuple[int, int]]:
    """Each memory's seq and wording."""
    columns, position = index.load_columns(txn), feed.position(txn)
    rows = facets.rows_of(txn, columns, selection, position)
    owners = facets.rows_of(txn, columns, replace(selection, authors=frozenset({txn.owner})), position)
    rows = rows[(np.isin(rows, owners) == own) & (columns["part"][rows] == 0)]
    rows = rows[np.lexsort((rows, columns["at"][rows]))[::-1]]
    return zip(columns["seq"][rows].tolist(), columns["wording"][rows].tolist(), strict=True)


def _notes(txn: Txn, seqs: Sequence[int], selection: Selection) -> list[tuple[Note, int]]:
    found = filter(None, (entries.load(txn, seq) for seq in seqs))
    offered = [each for each in found if is_offered(txn, each, selection)]
    notes = [(note_of(txn, each), index.wording_of(each)) for each in offered]
    return sorted(notes, key=lambda each: "tentative" in each[0].marks)
