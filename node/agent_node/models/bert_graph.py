"""Runs a BERT encoder of six layers on weights that are given at load. `scripts/fit-multilingual` makes its graph."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agent_node.models.embedding import Floats
from agent_node.models.onnx_model import open_session

GRAPH = Path(__file__).with_suffix(".onnx")
LAYERS, HEADS, WIDTH = 6, 12, 384

_LEVELS = 63  # Seven bits, because sums of eight-bit products overflow on processors without VNNI.


class BertGraph:
    def __init__(self, tensors: Iterable[tuple[str, Floats]]) -> None:
        self._weights = graph_weights(tensors)
        self._session = open_session(GRAPH, self._weights)

    def run(self, embeddings: Floats) -> tuple[Floats, Floats]:
        """From the sum of each token's embeddings to its state in the last layer, and in an early one."""
        last, early = self._session.run(None, {"input": embeddings})
        return last, early


def is_in_graph(name: str) -> bool:
    """Of a tensor, as `transformers` names it."""
    return name.startswith(("encoder.", "embeddings.LayerNorm"))


def graph_weights(tensors: Iterable[tuple[str, Floats]]) -> dict[str, NDArray[Any]]:
    """Each matrix becomes whole numbers, with a scale for each of its outputs."""
    weights: dict[str, NDArray[Any]] = {}
    for name, values in tensors:
        weights[name] = values
        if values.ndim == 2:
            weights[f"{name}.scale"] = scale = np.abs(values).max(axis=1) / np.float32(_LEVELS)
            weights[name] = np.ascontiguousarray(np.rint(values.T / scale).astype(np.int8))
    return weights
