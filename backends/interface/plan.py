"""What a writer asks of a backend, what is decided, and the rules that all backends share."""

import math
from dataclasses import dataclass, replace

from taleloom.backends.checkpoint.adapting import Adaptation
from taleloom.backends.checkpoint.configs import as_int
from taleloom.backends.checkpoint.kinds import Checkpoint
from taleloom.backends.interface.model import BackendName, KvCache
from taleloom.backends.interface.server import RemoteSource
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.hardware import Hardware
from taleloom.backends.system.progress import size_in_words

DEFAULT_CONTEXT = 4096
CONTEXT_KEYS = ["max_position_embeddings", "n_positions", "max_seq_len", "seq_length", "n_ctx"]
GPU_SHARE = 0.85  # of its memory; the rest is for activations and the desktop


@dataclass(frozen=True)
class LoadOptions:
    """What the writer asked for. None leaves the choice to the selector."""

    backend: BackendName | None = None
    kv_cache: KvCache | None = None
    accuracy: bool = False
    threads: int | None = None
    context_limit: int | None = None
    draft: str = "auto"  # or "off", or a model's name
    disk_cache: float = 4  # gigabytes
    adapter: str = ""  # a path
    adapter_strength: float = 1

    @property
    def has_adapter(self) -> bool:
        """Whether an adapter is named."""
        return self.adapter.strip().lower() not in ("", "off")


@dataclass(frozen=True)
class Plan:
    """The selector's decision on how to run a model, with its reason in words for the writer."""

    checkpoint: Checkpoint | RemoteSource
    backend: BackendName
    kv_cache: str  # for transformers, also the precision that it computes in
    device: str
    threads: int
    context_limit: int
    memory_bytes: int  # the weights and one full context
    reason: str
    gpu_layers: int = 0  # of a GGUF model
    on_kernels: bool = False  # transformers leaves the GPTQ layers to the native engine's kernels
    draft: str = "off"
    disk_cache_bytes: int = 0
    adaptation: Adaptation | None = None
    fallback: "Plan | None" = None  # on the CPU, in case the GPU fails
    gpu_note: str = ""  # why a GPU that is there is not used; it also ends the `reason`

    def without_gpu(self, why: str) -> "Plan":
        """Gives a copy whose reason also says why the GPU is not used."""
        note = f"The GPU is not used, because {why}."
        return replace(self, reason=f"{self.reason} {note}", gpu_note=note)


def context_limit(
    checkpoint: Checkpoint | RemoteSource, options: LoadOptions, known: int | None = None
) -> int:
    """Gives the context limit to load with, and refuses a wish for more than the model reads.

    `known` is the model's own limit, where its config is not the last word.
    """
    if isinstance(checkpoint, RemoteSource):
        own: float = checkpoint.context_limit
    else:
        stated = (as_int(checkpoint.text_config.get(key)) or 0 for key in CONTEXT_KEYS)
        own = known or next((limit for limit in stated if limit > 0), math.inf)
    if options.context_limit and options.context_limit > own:
        raise TaleloomError(
            f"This model reads at most {own:,} tokens, so the context limit cannot be "
            f"{options.context_limit:,}."
        )
    return options.context_limit or int(min(own, DEFAULT_CONTEXT))


def cache_notes(options: LoadOptions, kv_cache: str) -> list[str]:
    """Gives a note for the writer if the cache's precision is not the one that they asked for."""
    if options.kv_cache in {None, kv_cache}:
        return []
    return [f"This backend has no {options.kv_cache} cache; {kv_cache} is used."]


def memory_notes(memory: int, hardware: Hardware) -> list[str]:
    """Gives a note for the writer if the model needs more memory than the computer has."""
    if memory <= hardware.memory_bytes:
        return []
    return [f"It needs {size_in_words(memory)}, more than this computer's memory."]
