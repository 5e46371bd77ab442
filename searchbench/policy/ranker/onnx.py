"""An ONNX embedding or reranking model, on one CPU thread."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from searchbench.core.errors import InfrastructureError, import_extra
from searchbench.core.graph import Floats


class OnnxModel:
    """Runs a model on one thread. One that gives a single number is a reranker; any other is an embedding."""

    def __init__(self, model: Path, tokenizer: Path, max_tokens: int) -> None:
        runtime, tokenizers = import_extra("onnxruntime", "neural"), import_extra("tokenizers", "neural")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            self._session = runtime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
            self._tokenizer = tokenizers.Tokenizer.from_file(str(tokenizer)).compile()
        except Exception as error:  # Neither library has an error class of its own to catch.
            raise InfrastructureError(f"{model} cannot be loaded with {tokenizer.name}: {error}") from error
        self._is_reranker = self._session.get_outputs()[0].shape[1:] == [1]
        self._truncation = tokenizers.Truncation(max_length=max_tokens)
        self._run = lru_cache(maxsize=256)(self._output)

    def likeness(self, query: str, texts: Sequence[str]) -> Floats:
        if self._is_reranker:
            return np.array([self._run((query, text))[0] for text in texts])
        return np.array([self._vector(text) for text in texts]) @ self._vector(query)

    def _vector(self, text: str) -> Floats:
        vector = np.atleast_2d(self._run(text)).mean(axis=0)
        return np.asarray(vector / (np.linalg.norm(vector) or 1))

    def _output(self, text: str | tuple[str, str]) -> Any:
        encoded = self._tokenizer.encode(text, padding=None, truncation=self._truncation)
        known = {
            "input_ids": encoded.ids,
            "attention_mask": encoded.attention_mask,
            "token_type_ids": encoded.type_ids,
        }
        inputs = {each.name: np.array([known[each.name]], np.int64) for each in self._session.get_inputs()}
        return self._session.run(None, inputs)[0][0].astype(float)


@lru_cache(maxsize=2)
def load_model(source: str | Path, model_file: str, max_tokens: int) -> OnnxModel:
    """Load a model from a folder, or by its name on the Hugging Face hub."""
    return OnnxModel(_fetch(source, model_file), _fetch(source, "tokenizer.json"), max_tokens)


def _fetch(source: str | Path, file: str) -> Path:
    if isinstance(source, Path):
        if not (source / file).is_file():
            raise InfrastructureError(f"no model file at {source / file}. Correct folder or model_file.")
        return source / file
    hub = import_extra("huggingface_hub", "neural")
    try:
        return Path(hub.hf_hub_download(source, file))
    except Exception as error:  # The hub passes on the errors of whichever HTTP client it uses.
        cause = str(error).strip().partition("\n")[0]
        raise InfrastructureError(f"{file} of the model {source} cannot be downloaded: {cause}") from error
