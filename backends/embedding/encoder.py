"""Turns a sentence into a vector of its meaning, with a small model on ONNX Runtime."""

import os
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tokenizers

from taleloom.backends.embedding.bert import Bert
from taleloom.backends.embedding.onnx_graph import INPUT
from taleloom.backends.hub.cache import snapshot
from taleloom.backends.hub.downloads import download
from taleloom.backends.hub.lookup import explain_hub_errors
from taleloom.backends.hub.names import HubName
from taleloom.backends.interface.model import Floats
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.progress import Progress
from taleloom.backends.tokenizer.base import valid_text

WIDTH = 384
MOST_TOKENS = 128


@dataclass(frozen=True)
class EmbeddingModel:
    """A model on the hub that gives vectors. Those of two models cannot be compared."""

    name: HubName
    vocabulary: str
    weights: str
    megabytes: int  # of both files


ENGLISH = EmbeddingModel(
    name=HubName("Xenova/all-MiniLM-L6-v2"),
    vocabulary="tokenizer.json",
    weights="onnx/model_quantized.onnx",
    megabytes=24,
)
MULTILINGUAL = EmbeddingModel(
    name=HubName("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"),
    vocabulary="sentencepiece.bpe.model",
    weights="model.safetensors",
    megabytes=476,
)


def is_fetched(model: EmbeddingModel) -> bool:
    """Tells whether an embedding model's files are in the Hugging Face cache."""
    folder = snapshot(model.name)
    return all((folder / file).is_file() for file in [model.weights, model.vocabulary])


def fetch(model: EmbeddingModel, progress: Progress) -> Path:
    """Gives an embedding model's folder, after downloading it if it is not in the cache."""
    if is_fetched(model):
        return snapshot(model.name)
    with explain_hub_errors(model.name):
        return download(model.name, [model.vocabulary, model.weights], progress)


def load(model: EmbeddingModel, folder: Path) -> "SentenceEncoder":
    """Loads an embedding model from the folder that holds its files."""
    kind = _EnglishEncoder if model == ENGLISH else _MultilingualEncoder
    try:
        return kind(model, folder)
    except Exception as error:  # the libraries have no common class for their errors
        advice = f"Delete {folder} to fetch it anew."
        raise TaleloomError(f"{model.name} is damaged. {advice}") from error


class SentenceEncoder(ABC):
    """A loaded embedding model. Any thread may use it, and several at once."""

    def __init__(self, model: EmbeddingModel, network: Path | bytes) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self.model = model
        self._session = onnxruntime.InferenceSession(
            network, options, providers=["CPUExecutionProvider"]
        )

    def encode(self, text: str) -> Floats:
        """Gives a vector of length one for the meaning of a text.

        It takes one text at a time, since in a batch a text's rounding would depend on the others.
        """
        outputs = self._session.run(output_names=None, input_feed=self._inputs(valid_text(text)))
        [token_vectors] = outputs[0]
        mean = token_vectors.mean(axis=0)
        vector: Floats = mean / np.linalg.norm(mean)
        return vector

    @abstractmethod
    def _inputs(self, text: str) -> dict[str, Any]:
        """Gives the network's inputs for a text, by their names."""


class _EnglishEncoder(SentenceEncoder):
    """The encoder of a model that is published as an ONNX file."""

    def __init__(self, model: EmbeddingModel, folder: Path) -> None:
        super().__init__(model, folder / model.weights)
        self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / model.vocabulary))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MOST_TOKENS)

    def _inputs(self, text: str) -> dict[str, Any]:
        """Gives a text's tokens, as one unmasked sentence."""
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        return {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }


class _MultilingualEncoder(SentenceEncoder):
    """The encoder of a BERT checkpoint with XLM-RoBERTa's vocabulary."""

    START = 0
    END = 2
    UNKNOWN = 3

    def __init__(self, model: EmbeddingModel, folder: Path) -> None:
        from sentencepiece import SentencePieceProcessor

        self._bert = Bert(folder / model.weights)
        super().__init__(model, self._bert.network())
        vocabulary = (folder / model.vocabulary).read_bytes()
        self._tokenizer = SentencePieceProcessor(model_proto=vocabulary)

    def _inputs(self, text: str) -> dict[str, Any]:
        """Gives a text's embedded tokens. The model numbers them one above SentencePiece."""
        pieces = self._tokenizer.encode(text)[: MOST_TOKENS - 2]
        tokens = [piece + 1 if piece else self.UNKNOWN for piece in pieces]
        return {INPUT: self._bert.embedded([self.START, *tokens, self.END])}
