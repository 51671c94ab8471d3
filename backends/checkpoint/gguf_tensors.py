"""A GGUF file's tensors, under transformers' names and with its order of rows."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from taleloom.backends.checkpoint.ggml import TYPES
from taleloom.backends.checkpoint.tensors import FLOAT_TYPES, NUMPY_TYPES, Tensor

OUTER_NAMES = {
    "token_embd": "model.embed_tokens",
    "output_norm": "model.norm",
    "output": "lm_head",
    "per_layer_token_embd": "model.embed_tokens_per_layer",
    "per_layer_model_proj": "model.per_layer_model_projection",
    "per_layer_proj_norm": "model.per_layer_projection_norm",
}
# In a layer. Those that are listed whole do not end alike in both.
COMMON_NAMES = {
    "attn_norm": "input_layernorm",
    "attn_q": "self_attn.q_proj",
    "attn_k": "self_attn.k_proj",
    "attn_v": "self_attn.v_proj",
    "attn_output": "self_attn.o_proj",
    "attn_q_norm": "self_attn.q_norm",
    "attn_k_norm": "self_attn.k_norm",
    "ffn_norm": "post_attention_layernorm",
    "post_attention_norm": "post_attention_layernorm",
    "ffn_gate": "mlp.gate_proj",
    "ffn_up": "mlp.up_proj",
    "ffn_down": "mlp.down_proj",
}
PROJECTIONS = ["gate", "up", "down", "gate_up"]
QWEN_NAMES = {
    "ffn_gate_inp": "mlp.gate",
    "ffn_gate_inp_shexp": "mlp.shared_expert_gate",
    **{f"ffn_{part}_exps.weight": f"mlp.experts.{part}_proj" for part in PROJECTIONS},
    **{f"ffn_{part}_shexp": f"mlp.shared_expert.{part}_proj" for part in PROJECTIONS},
    "attn_qkv": "linear_attn.in_proj_qkv",
    "attn_gate": "linear_attn.in_proj_z",
    "ssm_alpha": "linear_attn.in_proj_a",
    "ssm_beta": "linear_attn.in_proj_b",
    "ssm_out": "linear_attn.out_proj",
    "ssm_conv1d": "linear_attn.conv1d",
    "ssm_norm": "linear_attn.norm",
    "ssm_a": "linear_attn.A",  # the negative exponential of A_log
    "ssm_dt.bias": "linear_attn.dt_bias",
}
GEMMA_NAMES = {
    "ffn_norm": "pre_feedforward_layernorm",
    "post_ffw_norm": "post_feedforward_layernorm",
    "pre_ffw_norm_2": "pre_feedforward_layernorm_2",
    "post_ffw_norm_1": "post_feedforward_layernorm_1",
    "post_ffw_norm_2": "post_feedforward_layernorm_2",
    "ffn_gate_inp": "router.proj",
    "ffn_gate_inp.scale": "router.scale",
    "ffn_down_exps.scale": "router.per_expert_scale",
    **{f"ffn_{part}_exps.weight": f"experts.{part}_proj" for part in PROJECTIONS},
    "inp_gate": "per_layer_input_gate",
    "proj": "per_layer_projection",
    "post_norm": "post_per_layer_input_norm",
    "layer_output_scale.weight": "layer_scalar",
}
ROPE_DIVISORS = "rope_freqs.weight"
NAME = re.compile(r"(?:blk\.(\d+)\.)?((\w+)(.*))")
INTERLEAVING = {"llama", "mistral3", "smollm3"}  # llama.cpp rotates their pairs, and not halves


@dataclass(frozen=True)
class GgufTensor(Tensor):
    """A tensor in a GGUF file. A quantised one reads as float32."""

    paired_rows: int = 0  # the size of a head, if its two halves lie interleaved
    name: str = ""  # in its file

    @property
    def is_readable(self) -> bool:
        """Whether it holds real numbers, or a quantised type that can be decoded."""
        return self.dtype in FLOAT_TYPES or self.dtype in TYPES

    def read(self) -> NDArray[Any]:
        """Reads and decodes the whole tensor."""
        with self.open() as file:
            return self._decoded(self.raw_rows(file, 0, self.shape[0])).reshape(self.shape)

    def read_rows(self, file: BinaryIO, starts: list[int], count: int = 1) -> NDArray[Any]:
        """Reads and decodes `count` rows from each of `starts`, out of the tensor's open file."""
        rows = np.concatenate([self.raw_rows(file, start, count) for start in starts])
        return self._decoded(rows).reshape(-1, self.shape[1])

    def raw_rows(self, file: BinaryIO, start: int, count: int) -> NDArray[np.uint8]:
        """Reads `count` rows from `start` as undecoded bytes, in transformers' order of rows."""
        head = self.paired_rows or 1
        stride = self.size // self.shape[0]
        first = start - start % head
        end = math.ceil((start + count) / head) * head
        data = np.frombuffer(
            self._read_bytes(file, first * stride, (end - first) * stride), np.uint8
        )
        if self.paired_rows:
            data = data.reshape(-1, head // 2, 2, stride).swapaxes(1, 2)
        return data.reshape(-1, stride)[start - first :][:count]

    def _decoded(self, rows: NDArray[np.uint8]) -> NDArray[Any]:
        """Gives the numbers that rows of bytes stand for, as a flat array."""
        data = rows.tobytes()
        return TYPES[self.dtype].decode(data) if self.dtype in TYPES else self._as_numbers(data)


def size_of(dtype: str, shape: tuple[int, ...]) -> int:
    """Gives the bytes that a tensor of this type and shape takes, or 0 for an unknown type."""
    if not (kind := TYPES.get(dtype)):
        return math.prod(shape) * np.dtype(NUMPY_TYPES.get(dtype, "V0")).itemsize
    if not shape or shape[-1] % kind.weights:
        raise ValueError("rows are not whole blocks")
    return math.prod(shape) // kind.weights * kind.size


def under_common_names(
    tensors: dict[str, GgufTensor], architecture: str, head_dim: int
) -> dict[str, Tensor]:
    """Gives the tensors under transformers' names, and marks those with interleaved rows.

    A tensor that the engine has no use for keeps its own name.
    """
    in_layers = COMMON_NAMES | (GEMMA_NAMES if architecture.startswith("gemma") else QWEN_NAMES)
    named: dict[str, Tensor] = {}
    for name, tensor in tensors.items():
        if found := NAME.fullmatch(name):
            layer, whole, stem, end = found.groups()
            names = in_layers if layer else OUTER_NAMES
            prefix = f"model.layers.{layer}." if layer else ""
            if whole in names:
                name = prefix + names[whole]
            elif stem in names:
                name = prefix + names[stem] + end
            if architecture in INTERLEAVING and stem in ("attn_q", "attn_k"):
                tensor = replace(tensor, paired_rows=head_dim)
        named[name] = tensor
    return named
