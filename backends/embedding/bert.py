"""Makes an ONNX network of a BERT checkpoint, with the weights of its layers rounded to 8 bits."""

from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from taleloom.backends.embedding.onnx_graph import EXTENSIONS, INPUT, Graph
from taleloom.backends.interface.model import Floats

HEADS = 12
EPSILON = 1e-12
ZERO = 128  # weights are unsigned, since products with signed ones saturate under AVX2
LARGEST = 127


class Bert:
    """A checkpoint in safetensors. Its embeddings are most of it, and stay on disk until needed."""

    def __init__(self, path: Path) -> None:
        self._file: Any = safe_open(path, "numpy")
        self._words = self._slice("embeddings.word_embeddings.weight")
        positions = self._tensor("embeddings.position_embeddings.weight")
        self._positions = positions + self._tensor("embeddings.token_type_embeddings.weight")[0]

    def embedded(self, tokens: list[int]) -> Floats:
        """Gives the network's input for some tokens, as a batch of one."""
        words = np.concatenate([self._words[token : token + 1] for token in tokens])
        summed: Floats = words + self._positions[: len(tokens)]
        return summed[None]

    def network(self) -> bytes:
        """Gives an ONNX model from the embedded tokens to their vectors after the last layer."""
        graph = Graph()
        names = set(self._file.keys())
        layers = (f"encoder.layer.{number}" for number in count())
        hidden = self._norm(graph, "embeddings", INPUT)
        for layer in takewhile(lambda each: f"{each}.output.dense.bias" in names, layers):
            hidden = self._layer(graph, layer, hidden)
        return graph.model(hidden)

    def _layer(self, graph: Graph, layer: str, hidden: str) -> str:
        """Adds a layer's attention and its MLP."""
        projected = [
            self._linear(graph, f"{layer}.attention.self.{part}", hidden)
            for part in ["query", "key", "value"]
        ]
        attended = graph.apply("MultiHeadAttention", *projected, domain=EXTENSIONS, num_heads=HEADS)
        hidden = self._output(graph, f"{layer}.attention.output", attended, residual=hidden)
        widened = self._linear(graph, f"{layer}.intermediate.dense", hidden)
        activated = graph.apply("Gelu", widened, domain=EXTENSIONS)
        return self._output(graph, f"{layer}.output", activated, residual=hidden)

    def _output(self, graph: Graph, name: str, value: str, residual: str) -> str:
        """Adds the end of half a layer: a projection, the residual and a norm."""
        projected = self._linear(graph, f"{name}.dense", value)
        return self._norm(graph, name, graph.apply("Add", projected, residual))

    def _norm(self, graph: Graph, name: str, value: str) -> str:
        """Adds a layer norm."""
        weight = graph.constant(self._tensor(f"{name}.LayerNorm.weight"))
        bias = graph.constant(self._tensor(f"{name}.LayerNorm.bias"))
        return graph.apply("LayerNormalization", value, weight, bias, epsilon=EPSILON)

    def _linear(self, graph: Graph, name: str, value: str) -> str:
        """Adds a projection, whose weights have one scale for each output."""
        weight = self._tensor(f"{name}.weight").T
        scales = np.abs(weight).max(axis=0) / np.float32(LARGEST) + np.finfo(np.float32).tiny
        codes = (np.rint(weight / scales) + ZERO).astype(np.uint8)
        zeros = np.full(len(scales), ZERO, np.uint8)
        constants = map(graph.constant, [codes, scales, zeros, self._tensor(f"{name}.bias")])
        return graph.apply("DynamicQuantizeMatMul", value, *constants, domain=EXTENSIONS)

    def _slice(self, name: str) -> Any:
        """Gives a tensor whose rows are read when they are asked for."""
        return self._file.get_slice(name)

    def _tensor(self, name: str) -> Floats:
        """Reads a tensor of the checkpoint."""
        tensor: Floats = self._file.get_tensor(name)
        return tensor
