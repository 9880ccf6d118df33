"""Marks the words of an English message to a coding agent that outlast the task at hand.

It is the default embedding model, tuned for this. Only the changes ship, and the rest is read from that model's file,
so there is nothing more to download. `scripts/train-project-models` makes them.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agent_node.models.bert_graph import BertGraph, is_in_graph
from agent_node.models.embedder import Embedder
from agent_node.models.embedding import Floats
from agent_node.models.model_files import ModelFiles
from agent_node.models.onnx_model import OnnxModel, on_each_core, open_tokenizer
from agent_node.models.regression import softmax

if TYPE_CHECKING:
    from tokenizers import Encoding, Tokenizer

WEIGHTS = Path(__file__).with_suffix(".npz")
MAX_TOKENS = 160

_Shipped = Mapping[str, NDArray[Any]]


class Tags(NamedTuple):
    starts: list[int]  # Where each token starts in the sentence.
    shares: Floats  # A row for each token, with the probability of each of `project_classifier.KINDS`.


class Tagger:
    def __init__(self, files: ModelFiles, shipped: _Shipped) -> None:
        file = np.memmap(files.weights, np.uint8, "r").view(np.ndarray)
        self._tokenizer = open_tokenizer(files.tokenizer, MAX_TOKENS)
        self._vocabulary = _stored(file, shipped["vocabulary.place"])
        self._zero, self._scale = shipped["vocabulary.zero"], shipped["vocabulary.scale"]
        self._positions, self._head, self._bias = (shipped[each] for each in ("positions", "head", "bias"))
        self._graph = BertGraph(_tuned(file, shipped))

    def tag(self, messages: Sequence[Sequence[str]]) -> list[Tags]:
        """For each sentence of each message, which is read with its neighbours."""
        runs = [run for each in messages for run in runs_of(encoded(self._tokenizer, each))]
        return [each for tags in on_each_core(self._tag_run, runs) for each in tags]

    def _tag_run(self, run: Sequence["Encoding"]) -> list[Tags]:
        tokens = (self._vocabulary[ids_of(run)].astype(np.float32) - self._zero) * self._scale
        states, _ = self._graph.run(tokens + self._positions[: len(tokens)])
        shares = softmax(np.einsum("td,kd->tk", states[1:], self._head) + self._bias)
        parts = np.split(shares, np.cumsum([len(each) - 1 for each in run[:-1]], dtype=int))
        return [Tags(starts_of(each), part[:-1]) for each, part in zip(run, parts, strict=True)]


@lru_cache(maxsize=4)
def tagger_for(embedder: Embedder) -> Tagger | None:
    """None unless its model is the very one that was tuned."""
    with np.load(WEIGHTS) as shipped:
        if isinstance(embedder.model, OnnxModel) and embedder.model.name == shipped["model"]:
            return Tagger(embedder.model.files, shipped)
    return None


def encoded(tokenizer: "Tokenizer", sentences: Sequence[str]) -> list["Encoding"]:
    """A full stop tells of the typist, and not of the sentence."""
    return [tokenizer.encode(each.rstrip(".")) for each in sentences]


def runs_of(sentences: Sequence["Encoding"]) -> Iterator[Sequence["Encoding"]]:
    """As many together as the model reads at once."""
    start = size = 0
    for at, each in enumerate(sentences):
        if (size := size + len(each)) > MAX_TOKENS:
            yield sentences[start:at]
            start, size = at, len(each)
    if sentences:
        yield sentences[start:]


def ids_of(run: Sequence["Encoding"]) -> list[int]:
    """One token opens the run, and one closes each sentence."""
    return [run[0].ids[0], *(id for each in run for id in each.ids[1:])]


def starts_of(sentence: "Encoding") -> list[int]:
    return [start for start, _ in sentence.offsets[1:-1]]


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
