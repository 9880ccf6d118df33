"""Embeds other languages in the English model's space, so that one index and one ranker serve all.

A rotation carries the multilingual model's vectors there, and keeps the angles between them.
`scripts/fit-multilingual` makes it, and the graph that the model's weights are run in.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from agent_node.language.identify import ENGLISH, UNKNOWN, language_of
from agent_node.models.bert_graph import BertGraph, is_in_graph
from agent_node.models.embedding import Embedding, Floats, ModelUnavailable, unit
from agent_node.models.model_files import ModelFiles
from agent_node.models.onnx_model import MAX_TOKENS, OnnxModel, broken_file, on_each_core

ROTATIONS = Path(__file__).with_name("multilingual.npz")

_START, _END, _UNKNOWN_TOKEN, _FIRST_POSITION = 0, 2, 3, 2  # As in XLM-RoBERTa.
_ENGLISH_TOKENS_PER_WORD = 2


class _Tensor(msgspec.Struct):
    shape: list[int] = []
    data_offsets: tuple[int, int] = (0, 0)


class Encoder:
    """The model in its own space. Its vocabulary is nine tenths of it, and stays on disk but for the rows in use."""

    def __init__(self, files: ModelFiles) -> None:
        try:
            from sentencepiece import SentencePieceProcessor
        except ImportError:
            raise ModelUnavailable("sentencepiece is not installed. Install agent-node again.") from None
        try:
            self._tokenizer = SentencePieceProcessor(model_file=str(files.tokenizer))
        except (OSError, RuntimeError):
            raise broken_file(files.tokenizer) from None
        try:
            tensors = read_tensors(files.weights)
            self._vocabulary = tensors["embeddings.word_embeddings.weight"]
            self._positions = _floats(tensors["embeddings.position_embeddings.weight"][_FIRST_POSITION:])
            self._positions += _floats(tensors["embeddings.token_type_embeddings.weight"][0])
            self._graph = BertGraph(graph_tensors(tensors))
        except Exception:  # The runtime has no narrower base class.
            raise broken_file(files.weights) from None

    def encode(self, text: str) -> Embedding:
        encoded = self._tokenizer.encode(text, return_type="offset_mapping")
        pieces = [each + 1 if each else _UNKNOWN_TOKEN for each in encoded["ids"][: MAX_TOKENS - 2]]
        ids = [_START, *pieces, _END]
        last, early = self._graph.run(_floats(self._vocabulary[ids]) + self._positions[: len(ids)])
        # A token takes in the space before it.
        starts = [end - len(text[start:end].lstrip()) for start, end in encoded["offsets"][: len(pieces)]]
        return Embedding(unit(last[0]), early[1:-1], starts)


class MultilingualModel:
    def __init__(self, files: ModelFiles) -> None:
        self._encoder = Encoder(files)
        with np.load(ROTATIONS) as shipped:
            self._texts, self._tokens = (shipped[each].astype(np.float32) for each in ("texts", "tokens"))

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        return on_each_core(self._embed_one, texts)

    def _embed_one(self, text: str) -> Embedding:
        vector, tokens, starts = self._encoder.encode(text)
        assert tokens is not None
        return Embedding(_carried(vector, self._texts), _carried(tokens, self._tokens), starts)


class RoutedModel:
    """Gives each text to the model that reads it. English gets the very vectors that it would get alone."""

    def __init__(self, english: OnnxModel, others: MultilingualModel) -> None:
        self.name = english.name
        self._english, self.others = english, others

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        routes = [self._is_english(text) for text in texts]
        english = iter(
            self._english.embed([text for text, route in zip(texts, routes, strict=True) if route])
        )
        others = iter(
            self.others.embed([text for text, route in zip(texts, routes, strict=True) if not route])
        )
        return [next(english if route else others) for route in routes]

    def _is_english(self, text: str) -> bool:
        """A few bare words are English if the English model needn't cut them to bits."""
        if (language := language_of(text)) != UNKNOWN:
            return language == ENGLISH
        words = [word for word in text[:MAX_TOKENS].split() if word.isalpha()]
        return (
            self._english.count_tokens(" ".join(words)) < _ENGLISH_TOKENS_PER_WORD * len(words) or not words
        )


def read_tensors(path: Path) -> dict[str, NDArray[np.uint16]]:
    """Maps a safetensors file of bfloat16, a type that its own library can't give to numpy."""
    file = np.memmap(path, np.uint8, "r").view(np.ndarray)
    start = 8 + int.from_bytes(file[:8].tobytes(), "little")
    header = msgspec.json.decode(file[8:start].data, type=dict[str, _Tensor])
    return {
        name: file[start:][slice(*each.data_offsets)].view("<u2").reshape(each.shape)
        for name, each in header.items()
        if each.shape
    }


def graph_tensors(tensors: dict[str, NDArray[np.uint16]]) -> Iterator[tuple[str, Floats]]:
    return ((name, _floats(values)) for name, values in tensors.items() if is_in_graph(name))


def _floats(halves: NDArray[np.uint16]) -> Floats:
    return (halves.astype(np.uint32) << 16).view(np.float32)


def _carried(vectors: Floats, rotation: Floats) -> Floats:
    """The last row is a shift. `einsum` starts no threads, as a matrix product would."""
    carried: Floats = np.einsum("...d,de->...e", vectors, rotation[:-1]) + rotation[-1]
    return carried
