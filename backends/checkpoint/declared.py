"""What a folder's configs say about its quantisation. The tensors have the last word."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from taleloom.backends.checkpoint.configs import as_bool, as_int, read_config

SIDECARS = ["quantize_config.json", "quant_config.json", "quantization_config.json"]
ALIASES = {
    "method": "quant_method",
    "format": "checkpoint_format",
    "w_bit": "bits",
    "wbits": "bits",
    "q_group_size": "group_size",
    "groupsize": "group_size",
}
PREFIX = "gptq_"  # of the keys in safetensors metadata and at the top of KoboldAI's config.json


@dataclass(frozen=True)
class Declared:
    """Settings by the place they were found in, the most trusted first."""

    sources: dict[str, dict[str, Any]]

    def get(self, key: str) -> Any:
        values = (settings.get(key) for settings in self.sources.values())
        return next((value for value in values if value is not None), None)

    def label(self, key: str) -> str:
        return str(self.get(key) or "").lower()

    @property
    def bits(self) -> int | None:
        return as_int(self.get("bits"))

    @property
    def group_size(self) -> int | None:
        return as_int(self.get("group_size"))

    @property
    def act_order(self) -> bool:
        """Whether the rows of a group are said to be scattered."""
        return bool(as_bool(self.get("desc_act")) and not as_bool(self.get("static_groups")))

    @property
    def writer(self) -> str:
        meta = self.get("meta")
        return str(meta.get("quantizer") or "").lower() if isinstance(meta, dict) else ""

    def with_metadata(self, metadata: dict[str, Any]) -> "Declared":
        return Declared(self.sources | _tidy({"the weights' metadata": _prefixed(metadata)}))


def read_declared(folder: Path, config: dict[str, Any]) -> Declared:
    inner = config.get("quantization_config") or config.get("compression_config")
    sources = {"config.json": _prefixed(config) | (inner if isinstance(inner, dict) else {})}
    return Declared(_tidy(sources | {name: read_config(folder / name) for name in SIDECARS}))


def _prefixed(settings: dict[str, Any]) -> dict[str, Any]:
    return {key.removeprefix(PREFIX): v for key, v in settings.items() if key.startswith(PREFIX)}


def _tidy(sources: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    return {
        place: {ALIASES[key]: value for key, value in settings.items() if key in ALIASES} | settings
        for place, settings in sources.items()
        if settings
    }
