"""A sentence-embedding model that runs in this process on ONNX Runtime."""

import os
import zlib
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from agent_node.models.embedding import Embedding, ModelUnavailable
from agent_node.models.model_files import ModelFiles
from agent_node.store.locks import SharedLock

T = TypeVar("T")
Text = TypeVar("Text")

MAX_TOKENS = 256
_MAX_THREADS = 8
_TEXTS_PER_THREAD = 4
_POOLED = {"mean": slice(None), "cls": slice(1), "last": slice(-1, None)}

# A fork waits for the texts that are being embedded, or the child would inherit the runtime's locks held.
_running, _forking = SharedLock(), ExitStack()


def _after_fork_in_child() -> None:
    _running.reset()
    _forking.pop_all().close()


os.register_at_fork(
    before=lambda: _forking.enter_context(_running.alone()),
    after_in_parent=lambda: _forking.pop_all().close(),
    after_in_child=_after_fork_in_child,
)


def open_session(graph: Path, weights: Mapping[str, NDArray[Any]] | None = None) -> Any:
    """`weights` are those that the graph leaves out, and must outlive the session."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime  # type: ignore[import-untyped]

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    if weights:
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(each) for each in weights.values()]
        options.add_external_initializers(list(weights), values)
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def open_tokenizer(path: Path, most_tokens: int) -> Any:
    from tokenizers import Tokenizer

    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception:  # The library has no narrower base class.
        raise broken_file(path) from None
    tokenizer.no_padding()
    tokenizer.enable_truncation(most_tokens)
    return tokenizer


def on_each_core(read: Callable[[Text], T], texts: Sequence[Text]) -> list[T]:
    """Runs one text at a time on each core.

    A quantized model's output shifts with the rest of its batch, and this way equal texts get equal vectors.
    The runtime also keeps no threads of its own, so it survives a fork and is idle between calls.
    """

    def run(text: Text) -> T:
        with _running.shared():
            return read(text)

    threads = min(_cores(), _MAX_THREADS, len(texts) // _TEXTS_PER_THREAD)
    if threads < 2:
        return [run(text) for text in texts]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(run, texts))


class OnnxModel:
    def __init__(self, files: ModelFiles, pooling: str = "mean") -> None:
        self.files = files
        self._tokenizer = open_tokenizer(files.tokenizer, MAX_TOKENS)
        try:
            self._session = open_session(self.files.weights)
        except Exception:  # The runtime has no narrower base class.
            raise broken_file(self.files.weights) from None
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.name = f"onnx:{_checksum([self.files.weights, *files.external_data()]):08x}"  # The same wherever they lie.
        self.name += "" if pooling == "mean" else f":{pooling}"
        self._pooled = _POOLED[pooling]

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        return on_each_core(self._embed_one, texts)

    def count_tokens(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False))

    def _embed_one(self, text: str) -> Embedding:
        encoded = self._tokenizer.encode(text)
        ids = np.array([encoded.ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        known["position_ids"] = np.arange(ids.size, dtype=np.int64)[None]
        try:
            output = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        except Exception:
            raise broken_file(self.files.weights) from None
        output = output.astype(np.float32, copy=False)
        if output.ndim == 1:
            return Embedding(output)
        real = [i for i, (start, end) in enumerate(encoded.offsets) if start < end]
        offsets = encoded.offsets
        # Some tokenizers count the space before a word as part of it.
        starts = [offsets[i][0] + text[offsets[i][0]].isspace() for i in real]
        return Embedding(output[self._pooled].mean(axis=0), output[real], starts)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _checksum(paths: Sequence[Path]) -> int:
    checksum = 0
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                checksum = zlib.crc32(block, checksum)
    return checksum


def broken_file(path: Path) -> ModelUnavailable:
    return ModelUnavailable(
        f"The embedding model's file {path} is broken, or is not of a text embedder. "
        "Replace it, or delete its model's folder from the cache to download it again."
    )
