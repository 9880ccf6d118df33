"""The embedder that the settings name: loaded once, and left alone for a while after it fails."""

import os
import threading
import time
import zlib
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from importlib.util import find_spec

import numpy as np

from agent_node.calls import waited_for
from agent_node.models.embedding import (
    DownloadFailed,
    Embedding,
    Floats,
    Model,
    ModelUnavailable,
    TextRefused,
    Usage,
    unit,
)
from agent_node.models.model_files import DEFAULT_MODEL as DEFAULT_MODEL
from agent_node.models.model_files import MULTILINGUAL_MODEL, find_model, find_multilingual
from agent_node.settings import Settings

_PAUSE_PER_SECOND_LOST = 10
_DOWNLOAD_PAUSE_SECONDS = 60
_ALIKE = 0.3
_PAST_LATIN = "\u0370"
_AS_ITS_FILES_SAY = Usage()
_UNRELATED = (
    "The train leaves at noon.",
    "She baked bread with her uncle.",
    "Restart the database after upgrading.",
    "Who won the football match?",
    "Invoices are due within thirty days.",
    "My knee hurts when I climb stairs.",
    "Volcanoes form where plates meet.",
    "That violin concert was wonderful!",
    "Parliament passed the new law.",
    "Where did the cat hide?",
    "He prefers short emails.",
    "Tomorrow will be cold and windy.",
)
_UNRELATED_FOREIGN = ("Поезд уходит в полдень", "Она испекла пирог")


class Embedder:
    """Gives unit vectors on one scale, whatever the model: unrelated texts have a cosine near 0.

    Some models put all texts close together. Their common direction is measured and taken away.
    """

    def __init__(self, model: Model, usage: Usage = _AS_ITS_FILES_SAY) -> None:
        self.model = model
        self._query_prefix, self._document_prefix = usage.query_prefix or "", usage.document_prefix or ""
        *probes, one, other = self._prefixed(self._document_prefix, _UNRELATED + _UNRELATED_FOREIGN)
        vectors = unit(np.stack([probe.vector for probe in probes]))
        self.dimensions: int = vectors.shape[1]
        self.name = f"{model.name}:{self.dimensions}"  # Vectors are comparable only under one name.
        if self._document_prefix:
            self.name += f":{zlib.crc32(self._document_prefix.encode()):08x}"
        all_alike = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean() > _ALIKE
        self._centre = vectors.mean(axis=0) if all_alike else None
        # To an English model, any two texts in another script look alike.
        self.multilingual = float(self._scaled(one).vector @ self._scaled(other).vector) < _ALIKE

    def embed(self, texts: Sequence[str], *, as_query: bool = False) -> list[Embedding]:
        embeddings = self._prefixed(self._query_prefix if as_query else self._document_prefix, texts)
        if any(len(each.vector) != self.dimensions for each in embeddings):
            raise ModelUnavailable("The embedding model changed its dimensions. The next call adopts it.")
        if not self.multilingual:
            embeddings = list(map(_without_unread_tokens, texts, embeddings))
        return [self._scaled(each) for each in embeddings]

    def vectors(self, texts: Sequence[str]) -> Floats:
        return np.array([each.vector for each in self.embed(texts)], np.float32).reshape(-1, self.dimensions)

    def word_vectors(self, words: Sequence[str]) -> Floats:
        """All from one model, since a word and its translation are far apart if each is read by another."""
        from agent_node.models.multilingual import RoutedModel

        if not isinstance(self.model, RoutedModel):
            return self.vectors(words)
        return unit(np.stack([each.vector for each in self.model.others.embed(words)]))

    def _prefixed(self, prefix: str, texts: Sequence[str]) -> list[Embedding]:
        embeddings = self.model.embed([prefix + text for text in texts])
        return [_past(len(prefix), each) for each in embeddings] if prefix else embeddings

    def _scaled(self, each: Embedding) -> Embedding:
        if self._centre is None:
            return each._replace(vector=unit(each.vector))
        tokens = None if each.tokens is None else each.tokens - self._centre * np.linalg.norm(each.vector)
        return Embedding(unit(unit(each.vector) - self._centre), tokens, each.starts)


def _without_unread_tokens(text: str, each: Embedding) -> Embedding:
    """Or all words of another script would seem alike."""
    if text.isascii() or each.tokens is None:
        return each
    read = [at for at, start in enumerate(each.starts) if text[start : start + 1] < _PAST_LATIN]
    return Embedding(each.vector, each.tokens[read], [each.starts[at] for at in read])


def _past(characters: int, each: Embedding) -> Embedding:
    """Without the tokens of the text's first characters."""
    first = bisect_left(each.starts, characters)
    tokens = None if each.tokens is None else each.tokens[first:]
    return Embedding(each.vector, tokens, [start - characters for start in each.starts[first:]])


class EmbedderSource:
    """After a slow failure it waits ten times as long, so that a dead endpoint can't slow every call."""

    def __init__(self, name: str, url: str | None, key: str | None, usage: Usage = _AS_ITS_FILES_SAY) -> None:
        self.name = name
        self._usage = usage
        self._url = url
        self._key = key
        self._embedder: Embedder | None = None
        self._locks: dict[int, threading.Lock] = {}  # By process, because a fork may copy a held one.
        self._failure = ""
        self._retry_at = 0.0
        # The same with a second model for other languages. An embedder of the owner's choice reads all by itself.
        is_default = (name, url, usage) == (DEFAULT_MODEL, None, _AS_ITS_FILES_SAY)
        self.all_languages: EmbedderSource | None = _AllLanguages(self) if is_default else None

    def load(self) -> Embedder:
        """Raises `ModelUnavailable`."""
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            if self._embedder is None:
                started = time.monotonic()
                if started < self._retry_at:
                    raise ModelUnavailable(self._failure)
                try:
                    self._embedder = self._make()
                except ModelUnavailable as error:
                    self._failed(error, started)
                    raise
            return self._embedder

    def embed(self, embedder: Embedder, texts: Sequence[str], *, as_query: bool = False) -> list[Embedding]:
        started = time.monotonic()
        try:
            return waited_for(lambda: embedder.embed(texts, as_query=as_query))
        except TextRefused:
            raise
        except ModelUnavailable as error:
            self._failed(error, started)
            raise

    def _failed(self, error: ModelUnavailable, started: float) -> None:
        now = time.monotonic()
        self._embedder, self._failure = None, error.message
        pause = (now - started) * _PAUSE_PER_SECOND_LOST if now - started > 1 else 0
        self._retry_at = now + max(pause, _DOWNLOAD_PAUSE_SECONDS * isinstance(error, DownloadFailed))

    def _make(self) -> Embedder:
        if self._url:
            from agent_node.models.endpoint_model import EndpointModel

            if not self.name:
                raise ModelUnavailable("embedder_url needs embedder too: the model's name at that endpoint.")
            return Embedder(EndpointModel(self.name, self._url, self._key), self._usage)
        from agent_node.models.onnx_model import OnnxModel

        if not find_spec("onnxruntime"):
            raise ModelUnavailable(
                "onnxruntime is not installed, as it has no build for some systems and Pythons. "
                "Install agent-node with Python 3.13, or set embedder_url."
            )
        files = find_model(self.name)
        usage = self._usage.over(files.usage())
        return Embedder(OnnxModel(files, usage.pooling or "mean"), usage)


class _AllLanguages(EmbedderSource):
    """It loads and fails apart from the English model, which goes on working meanwhile."""

    def __init__(self, english: EmbedderSource) -> None:
        super().__init__(MULTILINGUAL_MODEL, None, None)
        self._english = english

    def _make(self) -> Embedder:
        from agent_node.models.multilingual import MultilingualModel, RoutedModel
        from agent_node.models.onnx_model import OnnxModel

        english = self._english.load().model
        assert isinstance(english, OnnxModel)
        return Embedder(RoutedModel(english, MultilingualModel(find_multilingual())))


_source = lru_cache(maxsize=4)(EmbedderSource)


def configured_embedder(settings: Settings) -> EmbedderSource | None:
    """None if the owner turned it off. All agents of a process share one copy of a model."""
    name = (settings.embedder or "").strip()
    if name.lower() == "none":
        return None
    name = name or ("" if settings.embedder_url else DEFAULT_MODEL)
    usage = Usage(
        settings.embedder_pooling, settings.embedder_query_prefix, settings.embedder_document_prefix
    )
    return _source(name, settings.embedder_url, settings.embedder_key, usage)
