"""Brings the indexes up to date: by keyword at once, and with vectors as far as there is time and a model."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial

from agent_node.agent import Agent
from agent_node.memory import entries
from agent_node.memory.entries import Content, Entry
from agent_node.memory.query.selection import Selection
from agent_node.models.embedder import Embedder, EmbedderSource, configured_embedder
from agent_node.models.embedding import Embedding, Floats, ModelUnavailable, TextRefused
from agent_node.recall import index, languages, vectors
from agent_node.recall.labels import labels_of
from agent_node.recall.passages import passages_of_turn, said_words
from agent_node.recall.waiting import for_vectors
from agent_node.store import feed, indexes
from agent_node.store.transaction import Txn

_BATCH = 128  # Passages: under a second on two cores.
_ANSWERS_BATCH = 16
_SECONDS_PER_SEARCH = 1.5
_HELD_AT_ONCE = 32  # Their tokens' vectors take far more room than what is stored.
_FEW = 8
_STALLED_STEPS = 64  # More than the largest memory takes.
_COUNTED_AT_ONCE = 1_000

_Encoded = dict[Embedder, dict[str, bytes]]

log = logging.getLogger("agent_node.recall")


class _Work:
    """What one process knows of an agent's backlog."""

    def __init__(self, agent: Agent) -> None:
        self.embedding = threading.Lock()
        self.analysing = threading.Lock()
        self.foreseen: dict[object, list[index.Analysed]] = {}
        self.warned = ""


def catch_up(agent: Agent) -> None:
    """Makes all that is stored findable by keyword, and removes all that was indexed from what is gone."""
    while _advance(agent):
        pass


def _advance(agent: Agent) -> bool:
    """One batch by keyword. A large text takes seconds to analyse, which no other write must wait for."""
    large = agent.read(lambda txn: None if index.is_current(txn) else index.large_ahead(txn))
    if large is None:
        return False
    with agent.service(_Work).analysing if large else nullcontext():
        waiting = agent.read(index.large_ahead) if large else []  # Another thread may have done them.
        analysed = {each.record.id: index.analyse(each, _foreseen(agent, each)) for each in waiting}
        return agent.store.write(partial(index.advance, analysed=analysed))


@contextmanager
def foreseeing(agent: Agent, turn: Content) -> Iterator[None]:
    """For storing a large turn. The index takes records in order, so all would wait if it were analysed later."""
    foreseen = agent.service(_Work).foreseen
    foreseen[_words_of(turn)] = index.analyse_words(passages_of_turn(turn), turn.name)
    try:
        yield
        catch_up(agent)
    finally:
        foreseen.pop(_words_of(turn), None)


def _foreseen(agent: Agent, entry: Entry) -> list[index.Analysed] | None:
    return agent.service(_Work).foreseen.pop(_words_of(entry.content), None) if entry.is_turn else None


def _words_of(turn: Content) -> object:
    return turn.scope, turn.text, turn.source, turn.name, turn.pasted


def has_embedder(agent: Agent) -> bool:
    """Loads it, downloading it if need be. A failure is a warning."""
    try:
        return (source := configured_embedder(agent.settings)) is not None and bool(source.load())
    except ModelUnavailable as error:
        warn(agent, error)
        return False


def embedder_for(
    agent: Agent, source: EmbedderSource, texts: Sequence[str] = (), query: str = ""
) -> tuple[Embedder, str | None]:
    """For the agent's languages and those of these texts, with a notice if the English model must stand in."""
    english = source.load()
    if (wanted := languages.source_for(agent, source, texts, query)) is source:
        return english, None
    try:
        embedder = wanted.load()
    except ModelUnavailable as error:
        return english, warn(agent, error, "text in other languages is")
    languages.adopt(agent)
    return embedder, None


def step(agent: Agent) -> bool:
    """A bounded amount of work, keywords first. Says whether more can be done now."""
    if _advance(agent):
        return True
    source = configured_embedder(agent.settings)
    if source is None or not agent.read(
        lambda txn: _count_waiting(txn, source) or _count_left(txn) or languages.has_misread(txn)
    ):
        return False
    try:
        embedder = source.load()
        with agent.service(_Work).embedding:
            _embed_batch(agent, source, embedder, _newest_or_answers)
    except ModelUnavailable as error:
        warn(agent, error)
        return False
    return agent.read(_count_left) > 0


def _count_left(txn: Txn) -> int:
    return index.count_pending(txn) + index.count_answers_pending(txn)


def embed_all(agent: Agent, advance: Callable[[int], object]) -> None:
    """Tells `advance` of each number of memories done."""
    waiting, stalled = count_unindexed(agent) + agent.read(index.count_answers_pending), 0
    # Another process may write faster than this embeds, or keep putting its own model in place.
    while stalled < _STALLED_STEPS and step(agent):
        left = agent.read(_count_left)
        advance(max(waiting - left, 0))
        waiting, stalled = (left, 0) if left < waiting else (waiting, stalled + 1)


def embed_before_search(
    agent: Agent, source: EmbedderSource, embedder: Embedder, selection: Selection
) -> None:
    """Only what the search can find. Leaves a long backlog to a thread that is already at it, and so any of answers."""
    if agent.read(index.state).model != embedder.name:
        _adopt(agent, source, embedder)
    if not (seqs := agent.read(partial(for_vectors, selection=selection, answers=_FEW))):
        return
    if selection.turns and 0 < agent.read(index.count_answers_pending) <= _FEW:
        _embed_batch(agent, source, embedder, partial(index.unembedded, limit=_FEW, answers=True))
    own = partial(index.unembedded_of, limit=_BATCH, seqs=seqs)
    if not agent.service(_Work).embedding.locked():
        with agent.service(_Work).embedding:
            deadline = time.monotonic() + _SECONDS_PER_SEARCH
            while _embed_batch(agent, source, embedder, own) == _BATCH and time.monotonic() < deadline:
                pass
    elif len(agent.read(partial(own, limit=_FEW + 1))) <= _FEW:
        _embed_batch(agent, source, embedder, own)


def warn(agent: Agent, error: ModelUnavailable, found: str = "memories are") -> str:
    """Logs the failure unless it was the last one too, and returns what to tell the caller."""
    notice = f"{error.message} Until then, {found} found by keyword alone."
    work = agent.service(_Work)
    if work.warned != notice:
        work.warned = notice
        log.warning("%s", notice)
    return notice


def count_unindexed(agent: Agent) -> int:
    """The memories that wait for a vector: 0 with no embedder. Loads no model and writes nothing."""
    source = configured_embedder(agent.settings)
    if source is None:
        return 0
    count, position = agent.read(lambda txn: (_count_waiting(txn, source), index.state(txn).position))
    fresh: dict[int, int] = {}
    while position < agent.read(feed.position):
        changes, position = agent.read(partial(_changes_to_count, position=position))
        fresh.update(changes)
    return max(count + sum(fresh.values()), 0)


def _count_waiting(txn: Txn, source: EmbedderSource) -> int:
    return index.count_pending(txn) if index.state(txn).setting == source.name else index.count_members(txn)


def _changes_to_count(txn: Txn, position: int) -> tuple[dict[int, int], int]:
    changed, position = feed.changes(txn, position, _COUNTED_AT_ONCE, entries.KINDS)
    counts = {}
    for seq, record in changed.items():
        if record is not None and record.body is not None and record.counts:
            counts[seq] = int(not index.is_member(txn, seq))
        else:
            counts[seq] = -index.is_pending(txn, seq)
    return counts, position


class Vectors:
    """Embeds each text once for the length of one call, so that the index and the classifier share the work."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self.encoded: _Encoded = {}

    def of(self, texts: Sequence[str]) -> Floats | None:
        """None without a model."""
        if (source := configured_embedder(self._agent.settings)) is None:
            return None
        try:
            # With no turns kept, this is the only sight of what the user says.
            embedder, _ = embedder_for(self._agent, source, [] if self.encoded else [" ".join(texts)])
            return vectors.decode_vectors(_encode(source, embedder, texts, self.encoded), embedder.dimensions)
        except ModelUnavailable as error:
            warn(self._agent, error)
            return None


def index_now(agent: Agent, ids: Sequence[bytes], shared: Vectors) -> None:
    """Returns once these records can be found, by meaning too unless the model fails."""
    if not ids:
        return
    catch_up(agent)
    if (source := configured_embedder(agent.settings)) is None:
        return
    try:
        embedder = source.load()
        for start in range(0, len(ids), _BATCH):
            waiting = partial(_unembedded_among, ids=ids[start : start + _BATCH])
            while _embed_batch(agent, source, embedder, waiting, shared.encoded) == _BATCH:
                pass
    except ModelUnavailable as error:
        warn(agent, error)


def _unembedded_among(txn: Txn, ids: Sequence[bytes]) -> list[index.Unembedded]:
    return index.unembedded_of(txn, _BATCH, (each.seq for id in ids if (each := indexes.find(txn, id))))


def _newest(txn: Txn) -> list[index.Unembedded]:
    return index.unembedded(txn, _BATCH)


def _newest_or_answers(txn: Txn) -> list[index.Unembedded]:
    return _newest(txn) or index.unembedded(txn, _ANSWERS_BATCH, answers=True)


def _adopt(agent: Agent, source: EmbedderSource, embedder: Embedder) -> None:
    state = agent.read(index.state)
    if (state.model, state.setting) != (embedder.name, source.name):
        agent.write(lambda txn: index.adopt_model(txn, embedder.name, source.name, embedder.dimensions))


def _embed_batch(
    agent: Agent,
    source: EmbedderSource,
    embedder: Embedder,
    choose: Callable[[Txn], list[index.Unembedded]],
    encoded: _Encoded | None = None,
) -> int:
    _adopt(agent, source, embedder)
    build, waiting = agent.read(lambda txn: (index.state(txn).build, choose(txn)))
    embedder, _ = embedder_for(agent, source, languages.own_texts(waiting))
    if not waiting:
        return 0
    stored = _encode(source, embedder, [each.text for each in waiting], {} if encoded is None else encoded)
    made = list(map(index.Embedded, stored, labels_of(embedder, waiting, stored)))

    def put(txn: Txn) -> None:
        index.put_vectors(txn, build, embedder.name, list(zip(waiting, made, strict=True)))
        if source.all_languages and not embedder.multilingual:
            languages.note_misread(txn, waiting)

    agent.write(put)
    return len(made)


def _encode(source: EmbedderSource, embedder: Embedder, texts: Sequence[str], made: _Encoded) -> list[bytes]:
    """In the form that the index stores. `made` holds what is already made, and gains the rest."""
    encoded = made.setdefault(embedder, {})
    new = [text for text in dict.fromkeys(texts) if text and text not in encoded]
    for start in range(0, len(new), _HELD_AT_ONCE):
        some = new[start : start + _HELD_AT_ONCE]
        for text, embedding in zip(some, _embed_each(source, embedder, some), strict=True):
            encoded[text] = b"" if embedding is None else vectors.encode(embedding, said_words(text))
    return [encoded.get(text, b"") for text in texts]


def _embed_each(source: EmbedderSource, embedder: Embedder, texts: Sequence[str]) -> list[Embedding | None]:
    """None for a text that an endpoint refuses, which must not hold up the others for ever."""
    try:
        return list(source.embed(embedder, texts))
    except TextRefused:
        if len(texts) == 1:
            source.embed(embedder, ["a word"])  # If it refuses this too, the text is not the cause.
            return [None]
        half = len(texts) // 2
        return _embed_each(source, embedder, texts[:half]) + _embed_each(source, embedder, texts[half:])
