"""Decides when an agent needs the model for other languages, and mends the vectors that were made without it.

It is a large download, so a quotation or a borrowed phrase must not cause it: whole messages or a question must.
"""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from agent_node.agent import Agent
from agent_node.language.identify import is_foreign, is_foreign_question, is_wholly_foreign
from agent_node.models.embedder import EmbedderSource
from agent_node.models.model_files import cached_multilingual
from agent_node.recall import columns, index
from agent_node.recall.passages import Voice
from agent_node.store.local import Slot
from agent_node.store.transaction import Txn

_ENOUGH = 3  # Messages or memories in another language. One will do if it costs no download, or is the first.

_SPOKEN = Slot("messages in other languages", int)
_MISREAD = Slot("embedded as english", bool)  # By seq.


def source_for(
    agent: Agent, source: EmbedderSource, texts: Sequence[str] = (), query: str = ""
) -> EmbedderSource:
    """The source for the agent's languages. `texts` are messages or memories that are about to be embedded."""
    if source.all_languages is None:
        return source
    earlier, is_new = agent.read(lambda txn: (_SPOKEN.get(txn) or 0, _has_no_vectors(txn)))
    spoken = _ENOUGH if earlier >= _ENOUGH else earlier + sum(map(is_wholly_foreign, texts))
    if spoken >= _ENOUGH or is_foreign_question(query):
        return source.all_languages
    opens_foreign = is_new and 3 * spoken >= len(texts)
    return source.all_languages if spoken and (opens_foreign or cached_multilingual()) else source


def own_texts(passages: Sequence[index.Unembedded]) -> list[str]:
    """Each message or memory in one piece, less what was pasted and what a model answered."""
    own = (
        each for each in passages if each.text and each.voice not in (Voice.PASTED, Voice.MODEL, Voice.BRIEF)
    )
    return [" ".join(each.text for each in some) for _, some in groupby(own, lambda each: each.seq)]


def note_misread(txn: Txn, passages: Sequence[index.Unembedded]) -> None:
    """The English model has embedded these, for want of the other."""
    foreign = [each for each in passages if is_foreign(each.text)]
    seqs = {each.seq for each in foreign if not _MISREAD.get(txn, each.seq.to_bytes(8))}
    for seq in seqs:
        _MISREAD.put(txn, True, seq.to_bytes(8))
    if spoken := sum(map(is_wholly_foreign, own_texts([each for each in passages if each.seq in seqs]))):
        _SPOKEN.put(txn, (_SPOKEN.get(txn) or 0) + spoken)


def has_misread(txn: Txn) -> bool:
    """Whether vectors wait to be made again by a model that the agent needs."""
    return (_SPOKEN.get(txn) or 0) >= _ENOUGH and next(_MISREAD.items(txn), None) is not None


def adopt(agent: Agent) -> None:
    """The model has loaded, and is the agent's from now on."""
    if agent.read(lambda txn: (_SPOKEN.get(txn) or 0) < _ENOUGH or has_misread(txn)):
        agent.write(_adopt)


def _adopt(txn: Txn) -> None:
    _SPOKEN.put(txn, _ENOUGH)
    seqs, position = [int.from_bytes(key) for key, _ in _MISREAD.items(txn)], 0
    # A search embeds only what has no signs.
    columns.erase_signs(txn, np.flatnonzero(np.isin(index.load_columns(txn)["seq"], seqs)).tolist())
    for seq in seqs:
        if seq > position:
            position = index.renew(txn, seq - 1)
    _MISREAD.clear(txn)


def _has_no_vectors(txn: Txn) -> bool:
    return index.count_members(txn) == index.count_pending(txn) + index.count_answers_pending(txn)
