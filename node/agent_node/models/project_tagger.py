"""Marks the words of an English sentence, said to a coding agent, that outlast the task at hand.

It is the default embedding model, tuned for this. Only the changes ship, and the rest is read from that model's file,
so there is nothing more to download. `scripts/train-project-models` makes them.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agent_node.models.bert_graph import BertGraph, is_in_graph
from agent_node.models.embedder import Embedder
from agent_node.models.embedding import Floats
from agent_node.models.model_files import ModelFiles
from agent_node.models.onnx_model import OnnxModel, on_each_core, open_tokenizer
from agent_node.models.regression import softmax

WEIGHTS = Path(__file__).with_suffix(".npz")
MAX_TOKENS = 160

_Shipped = Mapping[str, NDArray[Any]]


class Tags(NamedTuple):
    starts: list[int]  # Where each token starts in the text.
    shares: Floats  # A row for each token, with the probability of each of `project_classifier.KINDS`.


class Tagger:
    def __init__(self, files: ModelFiles, shipped: _Shipped) -> None:
        file = np.memmap(files.weights, np.uint8, "r").view(np.ndarray)
        self._tokenizer = open_tokenizer(files.tokenizer, MAX_TOKENS)
        self._vocabulary = _stored(file, shipped["vocabulary.place"])
        self._zero, self._scale = shipped["vocabulary.zero"], shipped["vocabulary.scale"]
        self._positions, self._head, self._bias = (shipped[each] for each in ("positions", "head", "bias"))
        self._graph = BertGraph(_tuned(file, shipped))

    def tag(self, texts: Sequence[str]) -> list[Tags]:
        return on_each_core(self._tag_one, texts)

    def _tag_one(self, text: str) -> Tags:
        encoded = self._tokenizer.encode(as_read(text))
        tokens = (self._vocabulary[encoded.ids] - self._zero) * self._scale
        states, _ = self._graph.run(tokens + self._positions[: len(tokens)])
        points = np.einsum("td,kd->tk", states[1:-1], self._head) + self._bias
        return Tags([start for start, _ in encoded.offsets[1:-1]], softmax(points))


@lru_cache(maxsize=4)
def tagger_for(embedder: Embedder) -> Tagger | None:
    """None unless its model is the very one that was tuned."""
    with np.load(WEIGHTS) as shipped:
        if isinstance(embedder.model, OnnxModel) and embedder.model.name == shipped["model"]:
            return Tagger(embedder.model.files, shipped)
    return None


def as_read(text: str) -> str:
    """A full stop tells of the typist, and not of the sentence."""
    return text.rstrip(".")


def _stored(file: NDArray[np.uint8], place: NDArray[np.int64]) -> NDArray[np.uint8]:
    start, rows, columns = place
    return file[start : start + rows * columns].reshape(rows, columns)


def _tuned(file: NDArray[np.uint8], shipped: _Shipped) -> Iterator[tuple[str, Floats]]:
    """A matrix is the model's own, plus the product of two thin ones. The small tensors ship whole."""
    for key in filter(is_in_graph, shipped):
        name, _, part = key.rpartition(".")
        if part == "place":
            base = _stored(file, shipped[key]).view(np.int8) * shipped[f"{name}.scale"]
            up, down = (shipped[f"{name}.{each}"].astype(np.float32) for each in ("up", "down"))
            yield name, base.T + np.einsum("or,ri->oi", up, down)
        elif part in ("weight", "bias"):
            yield key, shipped[key]
