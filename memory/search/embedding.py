"""Sentence embeddings from an ONNX model, loaded on first use."""

import json
import logging
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from memory.search.terms import spell_out

logger = logging.getLogger(__name__)

Vectors = NDArray[np.float32]

# In order of preference: 8-bit weights rank as well as full precision in under half the time.
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
MAX_TOKENS = 256
RETRY_SECONDS = 60

# Notes and alerts both name their subject first and trail off into detail, so early tokens count for more.
_TOKEN_WEIGHTS = np.exp(-np.arange(MAX_TOKENS, dtype=np.float32) / 50)


class EmbeddingUnavailable(ValueError):
    """The model cannot be loaded. Callers carry on by wording alone."""


class Embedder:
    """Turns text into unit vectors. Store `name` beside each one: vectors of two models do not compare."""

    def __init__(self, name: str, threads: int = 1) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        self.name = name
        folder, weights = _locate(name)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        self._outputs = [self._session.get_outputs()[0].name]
        self._tokenizer = Tokenizer.from_file(folder / TOKENIZER).compile()
        self._truncation = Truncation(MAX_TOKENS)
        pooling = json.loads((folder / POOLING).read_bytes()) if (folder / POOLING).is_file() else {}
        self._first_token_only = pooling.get("pooling_mode_cls_token", False)
        self.dimensions = len(self.embed_one("ready"))

    def embed_one(self, text: str) -> Vectors:
        # The tokenizer reads all of a text before it truncates, and refuses lone surrogates.
        text = spell_out(text[: MAX_TOKENS * 16]).encode(errors="replace").decode()
        ids = np.array([self._tokenizer.encode(text, padding=None, truncation=self._truncation).ids])
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(self._outputs, {name: feed[name] for name in self._inputs})[0][0]
        vector = tokens[0] if self._first_token_only else _TOKEN_WEIGHTS[: len(tokens)] @ tokens
        return vector / np.linalg.norm(vector)

    def embed(self, texts: Iterable[str]) -> Vectors:
        """One row a text.

        Texts run one at a time. On a CPU a batch is no faster, and an 8-bit model scales its activations
        over the whole batch, which would make a text's vector depend on its neighbours.
        """
        return np.array([self.embed_one(text) for text in texts], np.float32).reshape(-1, self.dimensions)


def _locate(name: str) -> tuple[Path, Path]:
    """The model's folder and its weights. The hub is contacted only if they are not on disk yet."""
    source, _, chosen = name.partition("#")
    candidates = [chosen] if chosen else WEIGHTS
    folder = Path(source).expanduser()
    if folder.is_dir():
        for candidate in candidates:
            if (folder / candidate).is_file():
                return folder, folder / candidate
        raise FileNotFoundError(f"the folder has no {' or '.join(candidates)}")
    if folder.is_absolute():
        raise FileNotFoundError("there is no such folder")

    from huggingface_hub import hf_hub_download, list_repo_files, try_to_load_from_cache
    from huggingface_hub.utils import disable_progress_bars

    tokenizer = try_to_load_from_cache(source, TOKENIZER)
    for candidate in candidates:
        weights = try_to_load_from_cache(source, candidate)
        if isinstance(tokenizer, str) and isinstance(weights, str):
            return Path(tokenizer).parent, Path(weights)

    files = set(list_repo_files(source))
    offered = next((candidate for candidate in candidates if candidate in files), None)
    if offered is None:
        raise FileNotFoundError(f"the hub's copy has no {' or '.join(candidates)}")
    logger.info("Downloading the embedding model %s", source)
    with disable_progress_bars():
        if POOLING in files:
            hf_hub_download(source, POOLING)
        return Path(hf_hub_download(source, TOKENIZER)).parent, Path(hf_hub_download(source, offered))


@dataclass
class _Failure:
    message: str
    retry_at: float


_models: dict[str, Embedder | _Failure] = {}
_loading = threading.Lock()


def get_embedder(name: str | None = None) -> Embedder:
    """This process's copy of a model, by default the configured one. Raises EmbeddingUnavailable."""
    name = name or settings.EMBEDDING_MODEL
    if name not in _models:
        with _loading:
            if name not in _models:
                _load(name)
    model = _models[name]
    if isinstance(model, Embedder):
        return model
    if time.monotonic() >= model.retry_at:
        # An unreachable hub can take minutes to fail, so no caller waits for a second attempt.
        model.retry_at = float("inf")
        threading.Thread(target=_load, args=[name], daemon=True).start()
    raise EmbeddingUnavailable(model.message)


def available_embedder() -> Embedder | None:
    """The configured model, or None if it cannot be loaded."""
    try:
        return get_embedder()
    except EmbeddingUnavailable:
        return None


def _load(name: str) -> None:
    try:
        _models[name] = Embedder(name, settings.EMBEDDING_THREADS)
    except Exception as error:  # The hub, ONNX Runtime and the tokenizer share no narrower base class.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        message = f"The embedding model {name} is unavailable: {cause}"
        logger.warning("%s", message)
        _models[name] = _Failure(message, time.monotonic() + RETRY_SECONDS)
