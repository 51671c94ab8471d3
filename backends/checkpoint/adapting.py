"""Fits an adapter to a model's layers, or says why it is for another model."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from taleloom.backends.checkpoint.adapters import NOT_OF_TEXT, Adapter, Pair
from taleloom.backends.checkpoint.configs import attention_heads
from taleloom.backends.checkpoint.gguf_tensors import INTERLEAVING, GgufTensor
from taleloom.backends.checkpoint.kinds import Checkpoint
from taleloom.backends.system.errors import TaleloomError

# For these, it is known how llama.cpp's converter orders a matrix's rows.
CONVERTIBLE = (*INTERLEAVING, "qwen2", "qwen3", "gemma")
TRANSPOSED = {"gpt2"}  # whose checkpoints have their matrices as [inputs, outputs]
HEAD = "lm_head"
_FROM_NUMBER = re.compile(r"(?<=\.)\d+\..+|[^.]+\Z")

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Adaptation:
    """An adapter that fits a model, at a strength. Its pairs are listed by `layer_key`."""

    adapter: Adapter
    strength: float
    pairs: dict[str, Pair]

    @property
    def path(self) -> Path:
        """The adapter's file or folder."""
        return self.adapter.path

    @property
    def fingerprint(self) -> str:
        """A text that differs whenever what it does to the model would."""
        file = self.adapter.weight_file
        status = file.stat() if file.exists() else None
        scales = sorted({pair.scale for pair in self.pairs.values()})
        return repr([str(file), status and (status.st_size, status.st_mtime_ns), scales])

    def read(self, key: str) -> tuple[Floats, Floats]:
        """Reads a layer's two matrices, with transformers' order of rows."""
        pair = self.pairs[key]
        down, up = (each.read().astype(np.float32) for each in (pair.down, pair.up))
        if not (np.isfinite(down).all() and np.isfinite(up).all()):
            raise TaleloomError(f"{self.path} has weights that are not numbers.")
        return down, up


def layer_key(name: str) -> str:
    """Gives a layer's name without the prefix in which checkpoints and adapters differ."""
    found = _FROM_NUMBER.search(name)
    return found[0] if found else name


def stored_layers(checkpoint: Checkpoint) -> dict[str, str]:
    """Gives the checkpoint's name for each matrix of its language model, by `layer_key`."""
    matrices = (name for name, tensor in checkpoint.tensors.items() if len(tensor.shape) == 2)
    plain = [name.removesuffix(".weight") for name in matrices if name.endswith(".weight")]
    names = (name for name in [*plain, *checkpoint.layers] if not NOT_OF_TEXT.search(name))
    return {layer_key(name): name for name in names}


def adapted(checkpoint: Checkpoint, adapter: Adapter, strength: float) -> Adaptation:
    """Fits an adapter to a model, and refuses one whose layers the model does not have."""
    _check_formats(checkpoint, adapter)
    stored = stored_layers(checkpoint)
    _, head_dim = attention_heads(checkpoint.text_config)
    pairs = {}
    for name, pair in adapter.pairs.items():
        key = layer_key(name)
        own = stored.get(key) or (stored.get("embed_tokens") if key == HEAD else None)
        if not own or _shape_of(checkpoint, own) != (pair.up.shape[0], pair.down.shape[1]):
            raise _for_another(checkpoint, adapter, "its layers do not fit")
        up = pair.up
        is_interleaved = adapter.architecture in INTERLEAVING and key.endswith(("q_proj", "k_proj"))
        if isinstance(up, GgufTensor) and is_interleaved:
            up = replace(up, paired_rows=head_dim)
        pairs[key] = Pair(pair.down, up, pair.scale * strength)
    return Adaptation(adapter, strength, pairs)


def _shape_of(checkpoint: Checkpoint, name: str) -> tuple[int, ...]:
    """Gives a matrix's outputs and inputs."""
    if layer := checkpoint.layers.get(name):
        return layer.outputs, layer.inputs
    shape = checkpoint.tensors[f"{name}.weight"].shape
    return shape[::-1] if checkpoint.model_type in TRANSPOSED and "." in layer_key(name) else shape


def _check_formats(checkpoint: Checkpoint, adapter: Adapter) -> None:
    """Refuses another architecture, and two formats whose rows might lie in different orders."""
    is_gguf = checkpoint.format == "gguf"
    if is_gguf == (adapter.format == "gguf"):
        if is_gguf and adapter.architecture != checkpoint.model_type:
            raise _for_another(checkpoint, adapter, f"it is of the {adapter.architecture} kind")
        return
    architecture = checkpoint.model_type if is_gguf else adapter.architecture
    has_delta_net = any("linear_attn" in name for name in adapter.pairs)
    if has_delta_net or not architecture.startswith(CONVERTIBLE) or architecture == "llama4":
        raise TaleloomError(
            f"For this kind of model, {adapter.path.name} needs its model in its own format. "
            "Use both as GGUF files, or both as folders."
        )


def _for_another(checkpoint: Checkpoint, adapter: Adapter, why: str) -> TaleloomError:
    """Words the refusal of an adapter for another model."""
    return TaleloomError(
        f"{adapter.path.name} is an adapter for {adapter.base_name or 'another model'}, "
        f"and not for {Path(checkpoint.source).name}: {why}."
    )
