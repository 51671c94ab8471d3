"""Reads a LoRA adapter, from PEFT's folder or a GGUF file. Only its headers are read here."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from taleloom.backends.checkpoint.configs import read_config
from taleloom.backends.checkpoint.gguf_files import is_gguf
from taleloom.backends.checkpoint.gguf_header import read_gguf_header
from taleloom.backends.checkpoint.gguf_tensors import under_common_names
from taleloom.backends.checkpoint.tensors import Tensor, read_header
from taleloom.backends.system.errors import TaleloomError

CONFIG = "adapter_config.json"
WEIGHTS = "adapter_model.safetensors"
MOST_RANK = 1024
MERGE = "Merge it into its model, and open that."
# PEFT's settings with which an adapter is more than a sum of two matrices' product.
UNSUPPORTED = {
    "use_dora": "is a DoRA adapter",
    "layer_replication": "repeats layers",
    "alora_invocation_tokens": "applies only after certain tokens",
    "target_parameters": "adapts experts",
}
CHANGE_THE_MODEL = ("pissa", "olora", "corda", "loftq")  # ways to begin training
_PEFT_NAME = re.compile(r"(?:base_model\.model\.)?(?P<layer>.+)\.lora_(?P<half>[AB])\.weight")
_GGUF_NAME = re.compile(r"(?P<layer>.+)\.weight\.lora_(?P<half>[ab])")
NOT_OF_TEXT = re.compile(r"vision|visual|audio|multi_modal_projector|mtp")


@dataclass(frozen=True)
class Pair:
    """What one linear layer's weights gain: `scale` times `up` times `down`."""

    down: Tensor  # [rank, inputs]
    up: Tensor  # [outputs, rank]
    scale: float


@dataclass(frozen=True)
class Adapter:
    """An adapter on disk. Its pairs are listed by transformers' names for their layers."""

    path: Path
    format: Literal["peft", "gguf"]
    base_name: str  # of the model that it was trained on, if it says
    architecture: str  # as GGUF names it; PEFT does not say
    pairs: dict[str, Pair]

    @property
    def weight_file(self) -> Path:
        """The file that holds its tensors."""
        return self.path / WEIGHTS if self.format == "peft" else self.path


def read_adapter(path: Path) -> Adapter:
    """Describes the adapter in a GGUF file, or in a PEFT folder, given that or a file in it."""
    try:
        if path.is_file() and is_gguf(path):
            return _read_gguf(path)
    except OSError as error:
        raise TaleloomError(f"{path} cannot be read: {error.strerror}.") from error
    folder = path.parent if path.is_file() else path
    if not (config := read_config(folder / CONFIG) if folder.is_dir() else {}):
        raise TaleloomError(f"{path} is no adapter. Name a GGUF file, or a folder with {CONFIG}.")
    return _read_peft(folder, config)


def _read_peft(folder: Path, config: dict[str, Any]) -> Adapter:
    """Describes PEFT's adapter, and refuses any kind that would not be applied as PEFT does."""
    if str(config.get("peft_type", "LORA")).upper() != "LORA":
        raise TaleloomError(f"{folder} is a {config['peft_type']} adapter, and not LoRA. {MERGE}")
    for key, what in UNSUPPORTED.items():
        if config.get(key):
            raise TaleloomError(f"{folder} {what}, which Taleloom cannot apply. {MERGE}")
    if str(config.get("init_lora_weights")).lower().startswith(CHANGE_THE_MODEL):
        raise TaleloomError(f"{folder} needs a changed copy of its model. {MERGE}")
    if not (folder / WEIGHTS).exists():
        raise TaleloomError(f"{folder} has no {WEIGHTS}. A pickled .bin is never opened.")
    tensors, _ = read_header(folder / WEIGHTS)
    pairs = {}
    for layer, (down, up) in _halves(folder, tensors, _PEFT_NAME).items():
        rank = down.shape[0]
        divisor = math.sqrt(rank) if config.get("use_rslora") else rank
        pairs[layer] = Pair(down, up, _alpha_of(folder, layer, config) / divisor)
    return Adapter(folder, "peft", str(config.get("base_model_name_or_path") or ""), "", pairs)


def _alpha_of(folder: Path, layer: str, config: dict[str, Any]) -> float:
    """Gives a layer's alpha. A key of `alpha_pattern` names the layers that end with it."""
    alpha = config.get("lora_alpha", 8)
    pattern = config.get("alpha_pattern")
    for key, own in reversed(pattern.items()) if isinstance(pattern, dict) else []:
        if not re.fullmatch(r"\^?[\w.]+", key):
            raise TaleloomError(f"{folder} has a regular expression in alpha_pattern. {MERGE}")
        if f"^{layer}" == key or f".{layer}".endswith(f".{key}"):
            alpha = own
    return _number(folder, alpha)


def _read_gguf(file: Path) -> Adapter:
    """Describes llama.cpp's adapter. Without an alpha, its strength alone scales it."""
    header = read_gguf_header(file)
    settings = header.settings
    if (settings.get("general.type"), settings.get("adapter.type")) != ("adapter", "lora"):
        raise TaleloomError(f"{file} is no LoRA adapter. If it is a model, open it as one.")
    if "adapter.alora.invocation_tokens" in settings:
        raise TaleloomError(f"{file} {UNSUPPORTED['alora_invocation_tokens']}. {MERGE}")
    architecture = str(settings.get("general.architecture", ""))
    alpha = _number(file, settings.get("adapter.lora.alpha", 0))
    tensors = under_common_names(header.tensors, architecture, head_dim=0)
    pairs = {
        layer: Pair(down, up, alpha / down.shape[0] if alpha else 1)
        for layer, (down, up) in _halves(file, tensors, _GGUF_NAME).items()
    }
    return Adapter(
        file, "gguf", str(settings.get("general.base_model.0.name", "")), architecture, pairs
    )


def _halves(
    source: Path, tensors: dict[str, Tensor], naming: re.Pattern[str]
) -> dict[str, tuple[Tensor, Tensor]]:
    """Pairs the tensors by layer. Those for pictures and sound, and copies, are passed over."""
    found: dict[str, dict[str, Tensor]] = {}
    for name, tensor in tensors.items():
        if name.endswith(".base_layer.weight") or NOT_OF_TEXT.search(name):
            continue
        parts = naming.fullmatch(name)
        if not parts or len(tensor.shape) != 2 or re.search("embed_tokens|experts", name):
            raise TaleloomError(f"{source} changes {name}, which Taleloom cannot apply. {MERGE}")
        found.setdefault(parts["layer"], {})[parts["half"].lower()] = tensor
    if not found:
        raise TaleloomError(f"{source} adapts nothing of a language model.")
    pairs = {}
    for layer, halves in found.items():
        down = halves.get("a")
        up = halves.get("b")
        if (
            not (down and up and down.is_readable and up.is_readable)
            or down.shape[0] != up.shape[1]
        ):
            raise TaleloomError(f"{source} is damaged at {layer}. Download it again.")
        if not 0 < down.shape[0] <= MOST_RANK:
            raise TaleloomError(
                f"An adapter's rank is up to {MOST_RANK:,}, unlike that of {source}."
            )
        pairs[layer] = (down, up)
    return pairs


def _number(source: Path, value: object) -> float:
    """Gives an alpha as a number, or refuses it."""
    if not isinstance(value, int | float) or not abs(value) < 1e9:
        raise TaleloomError(f"The alpha of {source} is no usable number.")
    return float(value)
