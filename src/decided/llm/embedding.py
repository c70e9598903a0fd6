"""A small local model that turns a text into a vector, so that texts of like meaning can be found.

Only `download` uses the network. The libraries of the extra `semantic` are imported only when needed.
"""

import os
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from decided.core.errors import DecisionError, ErrorCode, invalid
from decided.core.text import one_line
from decided.llm import settings
from decided.support.stamps import of_files
from decided.support.user_folders import state_folder

_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "onnx/model.onnx", "model.onnx")
"""Where a model may have its weights, the smallest first."""
_LIBRARIES = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")
_MOST_TOKENS = 128


class Embedder:
    def __init__(self, folder: Path, weights: Path, identity: str) -> None:
        # Unless this is set before it is imported, ONNX Runtime reports its use to Microsoft.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        self.identity = identity
        """Identifies the model. It changes with the name, the weights file or the tokenizer file."""
        onnxruntime.disable_telemetry_events()
        tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
        tokenizer.padding, tokenizer.truncation = None, Truncation(_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._session = onnxruntime.InferenceSession(weights, providers=["CPUExecutionProvider"])

    def vector(self, text: str) -> Any:
        """The mean of the tokens' vectors, with length 1.

        Texts go in one at a time, since a quantised model's result depends on the rest of its batch.
        """
        import numpy as np

        tokens = self._tokenizer.encode(text)
        given = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        wanted = {each.name: np.array([given[each.name]], np.int64) for each in self._session.get_inputs()}
        mean = np.atleast_2d(self._session.run(None, wanted)[0][0]).mean(axis=0, dtype=np.float32)
        return mean / (np.linalg.norm(mean) or 1)


def installed() -> Embedder | None:
    """The model that the user's settings name, or None if the default one has not been downloaded."""
    name = settings.semantic_model()
    if name == "none":
        return None
    if (weights := _weights_in(folder_of(name))) is None:
        if name == settings.DEFAULT_SEMANTIC_MODEL:
            return None
        raise _unusable(name, "it is not on this machine", "Run `decided init --semantic`.")
    _require_libraries()
    stamp = of_files(map(str, (weights, folder_of(name) / _TOKENIZER)), settled_only=False)
    return _loaded(name, weights, f"{name} {stamp}")


def is_present(name: str) -> bool:
    return _weights_in(folder_of(name)) is not None


def folder_of(name: str) -> Path:
    """Return a model's folder. `name` is an absolute path, or else a repository on Hugging Face."""
    path = Path(os.path.expanduser(name))
    return path if path.is_absolute() else state_folder() / "models" / name.replace("/", "--")


def check_obtainable(name: str) -> None:
    _require_libraries()
    if name == "none":
        raise _unusable(name, "it turns search by meaning off", f"Name a model in {settings.path()}.")
    if not is_present(name) and Path(os.path.expanduser(name)).is_absolute():
        raise _unusable(
            name, f"that folder lacks {_TOKENIZER} or model.onnx", "Export the model to ONNX there."
        )


def download(name: str) -> None:
    """Fetch a model's tokenizer and its smallest weights. Its folder appears only once it is whole."""
    import shutil
    import tempfile

    from huggingface_hub import errors, hf_hub_download

    target = folder_of(name)
    try:
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            folder = Path(scratch, "model")
            hf_hub_download(name, _TOKENIZER, local_dir=folder)
            for weights in _WEIGHTS:
                with suppress(errors.EntryNotFoundError):
                    hf_hub_download(name, weights, local_dir=folder)
                    break
            else:
                raise ValueError("it has no weights in ONNX format, or they could not be fetched")
            shutil.rmtree(target, ignore_errors=True)
            folder.rename(target)
    except Exception as error:  # The client raises its own errors, its HTTP library's and the system's.
        way_out = f"Check the network, or name another model or a folder in {settings.path()}."
        raise _unusable(name, f"it could not be downloaded ({one_line(str(error), 200)})", way_out) from None


def _weights_in(folder: Path) -> Path | None:
    has_tokenizer = os.path.isfile(folder / _TOKENIZER)
    return next((folder / name for name in _WEIGHTS if has_tokenizer and os.path.isfile(folder / name)), None)


@lru_cache(1)
def _loaded(name: str, weights: Path, identity: str) -> Embedder:
    try:
        embedder = Embedder(folder_of(name), weights, identity)
        embedder.vector("A trial, which fails if this is not a model of text")
    except Exception as error:  # Neither library has one base class for its errors.
        way_out = (
            f"Replace {folder_of(name)}; after deleting a downloaded one, run `decided init --semantic`."
        )
        raise _unusable(name, one_line(str(error), 200), way_out) from None
    return embedder


def _require_libraries() -> None:
    if not all(map(find_spec, _LIBRARIES)):
        message = (
            "Search by meaning needs the extra `semantic`. Install decided again with it: '.[semantic]'."
        )
        raise DecisionError(ErrorCode.UNSUPPORTED_PLATFORM, message, {"needs": "semantic"})


def _unusable(name: str, cause: str, way_out: str) -> DecisionError:
    return invalid("semantic", f"Cannot use the model {one_line(name, 200)}: {cause}. {way_out}")
