"""Finds an ONNX model and its tokenizer: in a folder, in the Hugging Face cache, or by one download."""

import sys
from pathlib import Path
from typing import NamedTuple

from agent_node.models.embedding import DownloadFailed, ModelUnavailable

_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_HUB_SECONDS = 5


class ModelFiles(NamedTuple):
    weights: Path
    tokenizer: Path


def find_model(name: str) -> ModelFiles:
    folder = Path(name).expanduser()
    if name.startswith(("/", ".", "~")) or folder.is_dir():
        return _in_folder(folder)
    try:
        return _cached(name) or _download(name)
    except DownloadFailed:
        raise
    except Exception as error:  # The hub's client raises those of whichever HTTP library it is built on.
        raise DownloadFailed(
            f"Can't download the embedding model {name} ({type(error).__name__}). Check its name and the "
            "network, or set embedder to a model's folder or to none."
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
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import EntryNotFoundError

    for each in _WEIGHTS:
        try:
            # Without a network this fails at once, where a download would go on retrying.
            size = get_hf_file_metadata(hf_hub_url(name, each), timeout=_HUB_SECONDS).size
        except EntryNotFoundError:
            continue
        megabytes = f" ({size / 1e6:.0f} MB)" if size else ""
        print(f"Downloading the embedding model {name}{megabytes} from Hugging Face, once.", file=sys.stderr)
        return ModelFiles(Path(hf_hub_download(name, each)), Path(hf_hub_download(name, _TOKENIZER)))
    raise DownloadFailed(f"{name} has no ONNX weights. Set embedder to a model that has onnx/model.onnx.")
