"""The embedder that the settings name: loaded once, and left alone for a while after it fails."""

import os
import threading
import time
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from agent_node.models.embedding import (
    DownloadFailed,
    Embedding,
    Floats,
    Model,
    ModelUnavailable,
    TextRefused,
    unit,
)
from agent_node.settings import Settings

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

_PAUSE_PER_SECOND_LOST = 10
_DOWNLOAD_PAUSE_SECONDS = 60
_CROWDED = 0.3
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

    def __init__(self, model: Model) -> None:
        self._model = model
        *probes, one, other = model.embed(_UNRELATED + _UNRELATED_FOREIGN)
        vectors = unit(np.stack([probe.vector for probe in probes]))
        self.dimensions: int = vectors.shape[1]
        self.name = f"{model.name}:{self.dimensions}"  # Vectors are comparable only under one name.
        crowded = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean() > _CROWDED
        self._centre = vectors.mean(axis=0) if crowded else None
        # To an English model, any two texts in another script look alike.
        self.multilingual = float(self._scaled(one).vector @ self._scaled(other).vector) < _CROWDED

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        embeddings = self._model.embed(texts)
        if any(len(each.vector) != self.dimensions for each in embeddings):
            raise ModelUnavailable("The embedding model changed its dimensions. The next call adopts it.")
        return [self._scaled(each) for each in embeddings]

    def vectors(self, texts: Sequence[str]) -> Floats:
        return np.array([each.vector for each in self.embed(texts)], np.float32).reshape(-1, self.dimensions)

    def _scaled(self, each: Embedding) -> Embedding:
        if self._centre is None:
            return each._replace(vector=unit(each.vector))
        tokens = None if each.tokens is None else each.tokens - self._centre * np.linalg.norm(each.vector)
        return Embedding(unit(unit(each.vector) - self._centre), tokens, each.starts)


class EmbedderSource:
    """After a slow failure it waits ten times as long, so that a dead endpoint can't slow every call."""

    def __init__(self, name: str, url: str | None, key: str | None) -> None:
        self.name = name
        self._url = url
        self._key = key
        self._embedder: Embedder | None = None
        self._locks: dict[int, threading.Lock] = {}  # By process, because a fork may copy a held one.
        self._failure = ""
        self._retry_at = 0.0

    def load(self) -> Embedder:
        """Raises `ModelUnavailable`."""
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            if self._embedder is None:
                started = time.monotonic()
                if started < self._retry_at:
                    raise ModelUnavailable(self._failure)
                try:
                    self._embedder = Embedder(self._model())
                except ModelUnavailable as error:
                    self._failed(error, started)
                    raise
            return self._embedder

    def embed(self, embedder: Embedder, texts: Sequence[str]) -> list[Embedding]:
        started = time.monotonic()
        try:
            return embedder.embed(texts)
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

    def _model(self) -> Model:
        if self._url:
            from agent_node.models.endpoint_model import EndpointModel

            if not self.name:
                raise ModelUnavailable("embedder_url needs embedder too: the model's name at that endpoint.")
            return EndpointModel(self.name, self._url, self._key)
        from agent_node.models.model_files import find_model
        from agent_node.models.onnx_model import OnnxModel

        return OnnxModel(find_model(self.name))


_source = lru_cache(maxsize=4)(EmbedderSource)


def configured_embedder(settings: Settings) -> EmbedderSource | None:
    """None if the owner turned it off. All agents of a process share one copy of a model."""
    name = (settings.embedder or "").strip()
    if name.lower() == "none":
        return None
    return _source(
        name or ("" if settings.embedder_url else DEFAULT_MODEL), settings.embedder_url, settings.embedder_key
    )
