"""Works out what a folder holds. It imports no torch, and runs nothing from the folder."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from taleloom.backends.checkpoint import look_alikes
from taleloom.backends.checkpoint.configs import as_int, read_config
from taleloom.backends.checkpoint.declared import Declared, read_declared
from taleloom.backends.checkpoint.gptq import ONE_GROUP, GptqLayer, describe_layer
from taleloom.backends.checkpoint.tensors import Tensor
from taleloom.backends.checkpoint.weight_files import SUFFIX, Weights, find_weights
from taleloom.backends.checkpoint.zeros import Zeros, find_convention
from taleloom.backends.errors import TaleloomError
from taleloom.backends.tokenizer import tokenizer_file

INSTEAD = "Get a GPTQ or plain safetensors version of the model."


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    config: dict[str, Any]
    tensors: dict[str, Tensor]
    notes: list[str]  # what the writer should know: conflicts, guesses, doubts
    layers: dict[str, GptqLayer] = field(default_factory=dict)  # empty for plain weights
    zeros: Zeros = Zeros.V2

    @property
    def format(self) -> Literal["gptq", "plain"]:
        return "gptq" if self.layers else "plain"

    @property
    def model_type(self) -> str:
        return str(self.config.get("model_type") or "")

    @property
    def weight_files(self) -> list[Path]:
        return sorted({tensor.path for tensor in self.tensors.values()})

    @property
    def text_config(self) -> dict[str, Any]:
        """The language model's settings, which a model that also sees pictures keeps apart."""
        inner = self.config.get("text_config")
        return self.config | inner if isinstance(inner, dict) else self.config

    @property
    def bits(self) -> int | None:
        """Of most layers; each may have its own."""
        return _commonest([layer.bits for layer in self.layers.values()])

    @property
    def group_size(self) -> int | None:
        """Of most layers. One too narrow for a second group says nothing about the others."""
        sizes = [layer.group_size for layer in self.layers.values()]
        return _commonest([size for size in sizes if size != ONE_GROUP] or sizes)

    @property
    def act_order(self) -> bool:
        return any(layer.act_order for layer in self.layers.values())

    @property
    def description(self) -> str:
        if not self.layers:
            return "plain weights"
        return _gptq_in_words(self.bits, self.group_size, self.act_order)


def read_checkpoint(path: Path) -> Checkpoint:
    """`path` is a model folder, or one weights file in it."""
    try:
        return _read(*((path, None) if path.is_dir() else (path.parent, path)))
    except OSError as error:
        raise TaleloomError(
            f"{error.filename or path} cannot be read: {error.strerror}."
        ) from error


def _read(folder: Path, chosen: Path | None) -> Checkpoint:
    if chosen and chosen.suffix.lower() != SUFFIX:
        _refuse_foreign(chosen, look_alikes.named_by_files([chosen]))
        with chosen.open("rb") as file:
            _refuse_foreign(chosen, "GGUF" if file.read(4) == b"GGUF" else None)
        raise TaleloomError(f"{chosen} is not a model. Choose a model's folder.")
    config = read_config(folder / "config.json")
    declared = read_declared(folder, config)
    weights = _find_weights(folder, chosen, declared)
    declared = declared.with_metadata(weights.metadata)
    _refuse_foreign(folder, look_alikes.named_by_configs(declared))
    _refuse_foreign(folder, look_alikes.named_by_tensors(weights.tensors))

    names = [name.removesuffix(".qweight") for name in weights.tensors if name.endswith(".qweight")]
    layers = {name: describe_layer(name, weights.tensors, declared, config) for name in names}
    if not config:
        raise TaleloomError(f"{folder} has no config.json. Copy it in from the model's page.")
    tokenizer_file(folder)
    if not layers:
        if declared.sources:
            weights.notes.append("The settings say GPTQ, but the tensors are plain.")
        return Checkpoint(folder, config, weights.tensors, weights.notes)
    packed = [(layer.qzeros.read(), layer.bits, layer.outputs) for layer in layers.values()]
    zeros, doubts = find_convention(packed, declared)
    checkpoint = Checkpoint(folder, config, weights.tensors, weights.notes + doubts, layers, zeros)
    checkpoint.notes.extend(_conflicts(checkpoint, declared))
    return checkpoint


def _find_weights(folder: Path, chosen: Path | None, declared: Declared) -> Weights:
    base_name = declared.get("model_file_base_name")
    weights = find_weights(folder, chosen, base_name if isinstance(base_name, str) else None)
    if weights.tensors:
        return weights
    _refuse_foreign(folder, look_alikes.named_by_files([*folder.iterdir(), *folder.glob("onnx/*")]))
    advice = "Choose a folder with config.json and .safetensors files."
    if foreign := look_alikes.named_by_configs(declared):
        advice = f"Its settings describe {foreign}, which Taleloom cannot run. {INSTEAD}"
    elif declared.bits:
        kind = _gptq_in_words(declared.bits, declared.group_size, declared.act_order)
        advice = f"Its settings describe {kind}. Download its .safetensors files."
    raise TaleloomError(f"{folder} has no weights. {advice}")


def _refuse_foreign(path: Path, name: str | None) -> None:
    if name:
        raise TaleloomError(f"{path} holds weights in {name}, which Taleloom cannot run. {INSTEAD}")


def _conflicts(checkpoint: Checkpoint, declared: Declared) -> list[str]:
    layers = checkpoint.layers.values()
    notes = []
    for place, settings in declared.sources.items():
        bits, size = as_int(settings.get("bits")), as_int(settings.get("group_size"))
        if bits and all(layer.bits != bits for layer in layers):
            notes.append(
                f"{bits} bits according to {place}, but the tensors have {checkpoint.bits}."
            )
        if size and not _has_group_size(checkpoint, size):
            found = checkpoint.group_size
            notes.append(f"Group size {size} according to {place}, but the tensors have {found}.")
    if any(layer.group_size_guessed for layer in layers):
        notes.append(f"No file gives the group size; {checkpoint.group_size} is a guess that fits.")
    return notes


def _has_group_size(checkpoint: Checkpoint, size: int) -> bool:
    layers = checkpoint.layers.values()
    if size >= max(layer.inputs for layer in layers):
        size = ONE_GROUP
    return any(layer.group_size == size for layer in layers)


def _gptq_in_words(bits: int | None, group_size: int | None, act_order: bool) -> str:
    if group_size in {None, ONE_GROUP}:
        return f"{bits}-bit GPTQ without groups"
    return f"{bits}-bit GPTQ in groups of {group_size}" + (" with act-order" if act_order else "")


def _commonest(values: list[int]) -> int | None:
    return Counter(values).most_common(1)[0][0] if values else None
