"""Finds an ONNX model and its tokenizer: in a folder, in the Hugging Face cache, or by one download."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from agent_node.models.embedding import DownloadFailed, ModelUnavailable, Usage

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "ibm-granite/granite-embedding-107m-multilingual"

_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_EXTERNAL_DATA = ("_data", ".data")  # What exporters add to the weights' name.
_POOLING, _PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"
_MULTILINGUAL_FILES = ("model.safetensors", "sentencepiece.bpe.model")
_HUB_SECONDS = 5


class _Pooling(msgspec.Struct):
    pooling_mode: Any = None
    pooling_mode_cls_token: bool = False
    pooling_mode_lasttoken: bool = False


class _Prompts(msgspec.Struct):
    prompts: dict[str, str | None] = msgspec.field(default_factory=dict)


class ModelFiles(NamedTuple):
    weights: Path
    tokenizer: Path

    def external_data(self) -> list[Path]:
        return [path for each in _EXTERNAL_DATA if (path := Path(f"{self.weights}{each}")).is_file()]

    def usage(self) -> Usage:
        """From the files that sentence-transformers saves with a model."""
        modes = self._read(_POOLING, _Pooling)
        is_cls = modes.pooling_mode_cls_token or modes.pooling_mode == "cls"
        is_last = modes.pooling_mode_lasttoken or modes.pooling_mode == "lasttoken"
        prompts = self._read(_PROMPTS, _Prompts).prompts
        document = prompts.get("document") or prompts.get("passage")
        return Usage("cls" if is_cls else "last" if is_last else "mean", prompts.get("query"), document)

    def _read(self, name: str, kind: type[Any]) -> Any:
        path = self.tokenizer.parent / name
        try:
            return msgspec.json.decode(path.read_bytes(), type=kind) if path.is_file() else kind()
        except (OSError, ValueError):
            raise ModelUnavailable(f"The embedding model's file {path} is broken. Replace it.") from None


def find_model(name: str) -> ModelFiles:
    folder = Path(name).expanduser()
    if name.startswith(("/", ".", "~")) or folder.is_dir():
        return _in_folder(folder)
    try:
        files = _cached(name) or _download(name)
    except DownloadFailed:
        raise
    except Exception as error:  # The hub's client raises those of whichever HTTP library it is built on.
        raise DownloadFailed(
            f"Can't download the embedding model {name} ({type(error).__name__}). Check its name and the "
            "network, or set embedder to a model's folder or to none."
        ) from None
    if name != DEFAULT_MODEL:  # Which is known to need nothing more.
        with suppress(Exception):  # Without a network, what is in the cache must do.
            _download_companions(name, files)
    return files


def cached_multilingual() -> ModelFiles | None:
    from huggingface_hub import try_to_load_from_cache

    weights, tokenizer = (try_to_load_from_cache(MULTILINGUAL_MODEL, each) for each in _MULTILINGUAL_FILES)
    if isinstance(weights, str) and isinstance(tokenizer, str):
        return ModelFiles(Path(weights), Path(tokenizer))
    return None


def find_multilingual() -> ModelFiles:
    try:
        return cached_multilingual() or _fetch(
            MULTILINGUAL_MODEL, *_MULTILINGUAL_FILES, purpose=", to read languages other than English"
        )
    except Exception as error:  # As in `find_model`.
        raise DownloadFailed(
            f"Can't download {MULTILINGUAL_MODEL}, the embedding model for languages other than English "
            f"({type(error).__name__}). Check the network."
        ) from None


def _in_folder(folder: Path) -> ModelFiles:
    weights = next((folder / each for each in _WEIGHTS if (folder / each).is_file()), None)
    if weights is None or not (folder / _TOKENIZER).is_file():
        raise ModelUnavailable(
            f"{folder} is not a folder with {_TOKENIZER} and model.onnx or onnx/model.onnx. Correct embedder."
        )
    return ModelFiles(weights, folder / _TOKENIZER)


def _cached(name: str) -> ModelFiles | None:
    from huggingface_hub import try_to_load_from_cache

    tokenizer = try_to_load_from_cache(name, _TOKENIZER)
    for each in _WEIGHTS:
        weights = try_to_load_from_cache(name, each)
        if isinstance(weights, str) and isinstance(tokenizer, str):
            return ModelFiles(Path(weights), Path(tokenizer))
    return None


def _download(name: str) -> ModelFiles:
    from huggingface_hub.errors import EntryNotFoundError

    for each in _WEIGHTS:
        with suppress(EntryNotFoundError):
            return _fetch(name, each, _TOKENIZER)
    raise DownloadFailed(f"{name} has no ONNX weights. Set embedder to a model that has onnx/model.onnx.")


def _fetch(name: str, weights: str, tokenizer: str, purpose: str = "") -> ModelFiles:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    # Without a network this fails at once, where a download would go on retrying.
    size = get_hf_file_metadata(hf_hub_url(name, weights), timeout=_HUB_SECONDS).size
    megabytes = f" ({size / 1e6:.0f} MB)" if size else ""
    print(
        f"Downloading the embedding model {name}{megabytes} from Hugging Face, once{purpose}.",
        file=sys.stderr,
    )
    return ModelFiles(Path(hf_hub_download(name, weights)), Path(hf_hub_download(name, tokenizer)))


def _download_companions(name: str, files: ModelFiles) -> None:
    """The cache also notes which of them the model lacks, so the hub is asked once."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError

    folder = files.tokenizer.parent
    weights = files.weights.relative_to(folder).as_posix()
    wanted = [*(weights + each for each in _EXTERNAL_DATA), _POOLING, _PROMPTS]
    if unknown := [
        each for each in wanted if try_to_load_from_cache(name, each, revision=folder.name) is None
    ]:
        get_hf_file_metadata(hf_hub_url(name, _TOKENIZER), timeout=_HUB_SECONDS)
    for each in unknown:
        with suppress(EntryNotFoundError):
            hf_hub_download(name, each, revision=folder.name)
