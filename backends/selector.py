"""Checkpoint and hardware in; the backend out, with the reason in words."""

import math
from dataclasses import dataclass

from taleloom.backends.checkpoint.configs import as_int
from taleloom.backends.checkpoint.detect import Checkpoint
from taleloom.backends.checkpoint.kinds import GgufCheckpoint
from taleloom.backends.errors import TaleloomError
from taleloom.backends.exllama import choice as exllama
from taleloom.backends.gguf.library import Weights as GgufWeights
from taleloom.backends.gguf.model import GgufModel
from taleloom.backends.gguf.placement import placement
from taleloom.backends.gguf.tokenizer import GgufTokenizer
from taleloom.backends.hardware import Hardware, default_threads, detect_hardware
from taleloom.backends.model import BackendName, KvCache, Model
from taleloom.backends.native import abi
from taleloom.backends.native.architecture import Architecture, read_architecture
from taleloom.backends.native.model import NativeModel
from taleloom.backends.native.pages import pages_for
from taleloom.backends.native.weights import Weights
from taleloom.backends.progress import Progress, ignore_progress, size_in_words
from taleloom.backends.remote.model import RemoteModel, Served
from taleloom.backends.tokenizer import Tokenizer
from taleloom.backends.transformers import support
from taleloom.backends.vision.families import family_of

DEFAULT_CONTEXT = 4096
CONTEXT_KEYS = ["max_position_embeddings", "n_positions", "max_seq_len", "seq_length", "n_ctx"]
OWN_BACKENDS = {"gguf", "remote"}  # each runs the format of its name, and no other does
GPU_SHARE = 0.85  # of its memory; the rest is for activations and the desktop
FLOAT32_SHARE = 0.5  # of main memory, past which transformers computes in bfloat16


@dataclass(frozen=True)
class Wishes:
    """What the writer asked for. None leaves the choice to the selector."""

    backend: BackendName | None = None
    kv_cache: KvCache | None = None
    accuracy: bool = False
    threads: int | None = None
    context_limit: int | None = None


@dataclass(frozen=True)
class Plan:
    checkpoint: Checkpoint
    backend: BackendName
    kv_cache: str  # for transformers, also the precision that it computes in
    device: str
    threads: int
    context_limit: int
    memory_bytes: int  # the weights and one full context
    reason: str
    gpu_layers: int = 0  # of a GGUF model


def select(checkpoint: Checkpoint, wishes: Wishes, hardware: Hardware | None = None) -> Plan:
    hardware = hardware or detect_hardware()
    asked, kind = wishes.backend, checkpoint.format
    if asked and asked != kind and {asked, kind} & OWN_BACKENDS:
        raise TaleloomError(
            f"The {asked} backend cannot run {checkpoint.source} "
            f"({checkpoint.description}). Leave the choice of backend to Taleloom."
        )
    if isinstance(checkpoint, GgufCheckpoint):
        return _plan_gguf(checkpoint, wishes, hardware)
    if isinstance(checkpoint, Served):
        return _plan_remote(checkpoint, wishes)
    return _plan_folder(checkpoint, wishes, hardware)


def _plan_folder(checkpoint: Checkpoint, wishes: Wishes, hardware: Hardware) -> Plan:
    shape, obstacle = _native_architecture(checkpoint)
    limit = _context_limit(checkpoint, shape, wishes)
    threads = wishes.threads or default_threads()
    offer = exllama.consider(
        checkpoint,
        hardware,
        limit,
        backend=wishes.backend,
        kv_cache=wishes.kv_cache,
        accuracy=wishes.accuracy,
    )
    if isinstance(offer, exllama.Offer):
        return Plan(
            checkpoint,
            "exllama",
            offer.kv_cache,
            "cuda",
            threads,
            limit,
            offer.memory_bytes,
            offer.reason,
        )
    fits_gpu = support.memory_bytes(checkpoint, "f16", limit) < GPU_SHARE * hardware.gpu_bytes
    sees = family_of(checkpoint.config) is not None
    backend = wishes.backend or ("native" if shape and (sees or not fits_gpu) else "transformers")
    notes = checkpoint.notes + offer
    if backend == "native":
        if shape is None:
            raise TaleloomError(f"The native backend cannot run {checkpoint.folder}: {obstacle}.")
        device = "cpu"
        kv_cache: str = wishes.kv_cache or (
            "f32" if wishes.accuracy else "f16" if hardware.arm else "u8"
        )
        memory = Weights(checkpoint, shape).packed_bytes + pages_for(limit) * shape.page_bytes(
            kv_cache
        )
        how = f"on the native engine with its {abi.chosen_kernels()} kernels"
        how += "" if checkpoint.layers else ", packed to 8 bits"
        why = "it sees pictures" if sees else "it is of the Llama family"
    else:
        if sees:
            raise TaleloomError(
                f"{checkpoint.folder} sees pictures, so only the native engine can run it"
                + (f", but {obstacle}." if obstacle else ".")
            )
        support.refuse_unknown(checkpoint)
        device = "cuda" if fits_gpu else "cpu"
        kv_cache = _transformers_precision(checkpoint, wishes, hardware, device, limit)
        memory = support.memory_bytes(checkpoint, kv_cache, limit)
        how = f"in transformers on the {'GPU' if fits_gpu else 'CPU'}"
        why = obstacle or "the native engine runs only on a CPU"
        notes += _cache_notes(wishes, kv_cache)
    if hardware.gpu_bytes and not fits_gpu:
        notes.append("It is too large for the GPU.")
    if device == "cpu":
        notes += _memory_notes(memory, hardware)
    reason = (
        f"This {checkpoint.model_type} model ({checkpoint.description}) runs {how}, "
        f"because {'you asked for that' if wishes.backend else why}."
    )
    return Plan(
        checkpoint, backend, kv_cache, device, threads, limit, memory, " ".join([reason, *notes])
    )


def load(plan: Plan, progress: Progress = ignore_progress) -> Model:
    progress("Loading the model", 0, 0)
    if isinstance(plan.checkpoint, GgufCheckpoint):
        return GgufModel(
            plan.checkpoint,
            kv_cache=plan.kv_cache,
            gpu_layers=plan.gpu_layers,
            context_limit=plan.context_limit,
            threads=plan.threads,
            progress=progress,
        )
    if isinstance(plan.checkpoint, Served):
        return RemoteModel(plan.checkpoint.server, plan.context_limit, progress)
    if plan.backend == "native":
        return NativeModel(
            plan.checkpoint,
            kv_cache=plan.kv_cache,
            context_limit=plan.context_limit,
            threads=plan.threads,
            progress=progress,
        )
    if plan.backend == "exllama":
        from taleloom.backends.exllama.model import ExllamaModel

        return ExllamaModel(
            plan.checkpoint,
            kv_cache=plan.kv_cache,
            context_limit=plan.context_limit,
            progress=progress,
        )
    from taleloom.backends.transformers.model import TransformersModel

    return TransformersModel(
        plan.checkpoint,
        precision=plan.kv_cache,
        device=plan.device,
        context_limit=plan.context_limit,
        threads=plan.threads,
        progress=progress,
    )


def load_tokenizer(plan: Plan) -> Tokenizer:
    """Without the weights."""
    if isinstance(plan.checkpoint, GgufCheckpoint):
        return GgufTokenizer(GgufWeights(plan.checkpoint, vocabulary_only=True))
    if isinstance(plan.checkpoint, Served):
        return load(plan).tokenizer
    return Tokenizer(plan.checkpoint.folder)


def _plan_remote(served: Served, wishes: Wishes) -> Plan:
    limit = _context_limit(served, None, wishes)
    reason = (
        f"This model ({served.description}) runs at {served.server.connection.root}, which is sent "
        "the text that it reads. A server gives no logits, so scripts' generation modifiers and "
        "some samplers have no effect."
    )
    return Plan(served, "remote", "server", "remote", 0, limit, 0, reason)


def _plan_gguf(checkpoint: GgufCheckpoint, wishes: Wishes, hardware: Hardware) -> Plan:
    limit = _context_limit(checkpoint, None, wishes)
    usual = "f32" if wishes.accuracy else "f16"
    kv_cache: str = wishes.kv_cache if wishes.kv_cache in ("f16", "f32") else usual
    memory = checkpoint.weight_bytes + support.memory_bytes(checkpoint, kv_cache, limit)
    share = GPU_SHARE * hardware.gpu_bytes / memory if hardware.gpu_bytes else None
    gpu_layers, where, advice = placement(checkpoint, share)
    sentences = [
        f"This {checkpoint.model_type} model ({checkpoint.description}) runs in llama.cpp{where}, "
        "because it is a GGUF file.",
        *advice,
        *checkpoint.notes,
        *_cache_notes(wishes, kv_cache),
        *([] if gpu_layers else _memory_notes(memory, hardware)),
    ]
    device, threads = "cuda" if gpu_layers else "cpu", wishes.threads or default_threads()
    reason = " ".join(sentences)
    return Plan(checkpoint, "gguf", kv_cache, device, threads, limit, memory, reason, gpu_layers)


def _cache_notes(wishes: Wishes, kv_cache: str) -> list[str]:
    if wishes.kv_cache in {None, kv_cache}:
        return []
    return [f"This backend has no {wishes.kv_cache} cache; {kv_cache} is used."]


def _memory_notes(memory: int, hardware: Hardware) -> list[str]:
    if memory <= hardware.memory_bytes:
        return []
    return [f"It needs {size_in_words(memory)}, more than this computer's memory."]


def _native_architecture(checkpoint: Checkpoint) -> tuple[Architecture | None, str]:
    """The model's shape if the engine can run it, or else a clause that says why not."""
    try:
        abi.library()
        return read_architecture(checkpoint.config), ""
    except TaleloomError as obstacle:
        return None, str(obstacle)


def _context_limit(checkpoint: Checkpoint, shape: Architecture | None, wishes: Wishes) -> int:
    stated = (as_int(checkpoint.text_config.get(key)) or 0 for key in CONTEXT_KEYS)
    own = shape.context_limit if shape else next((n for n in stated if n > 0), math.inf)
    if wishes.context_limit and wishes.context_limit > own:
        raise TaleloomError(
            f"This model reads at most {own:,} tokens, so the context limit cannot be "
            f"{wishes.context_limit:,}."
        )
    return wishes.context_limit or int(min(own, DEFAULT_CONTEXT))


def _transformers_precision(
    checkpoint: Checkpoint, wishes: Wishes, hardware: Hardware, device: str, limit: int
) -> str:
    if wishes.kv_cache in ("f16", "f32"):
        return wishes.kv_cache
    if wishes.accuracy:
        return "f32"
    if device == "cuda":
        # Models trained in bfloat16 can overflow float16.
        trained = checkpoint.config.get("dtype") or checkpoint.config.get("torch_dtype")
        return "bf16" if trained == "bfloat16" else "f16"
    roomy = support.memory_bytes(checkpoint, "f32", limit) < FLOAT32_SHARE * hardware.memory_bytes
    return "f32" if roomy else "bf16"
