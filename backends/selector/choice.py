"""Sends a checkpoint to the backend that suits it: first for a plan, and then to be loaded."""

from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from taleloom.backends.checkpoint.adapters import read_adapter
from taleloom.backends.checkpoint.adapting import Adaptation, adapted
from taleloom.backends.checkpoint.kinds import Checkpoint, GgufCheckpoint
from taleloom.backends.families.in_transformers import refuse_unknown
from taleloom.backends.interface.model import AnyModel
from taleloom.backends.interface.plan import LoadOptions, Plan, context_limit
from taleloom.backends.interface.server import RemoteSource
from taleloom.backends.llama_cpp import builds
from taleloom.backends.llama_cpp.library import Weights as GgufWeights
from taleloom.backends.llama_cpp.model import GgufModel
from taleloom.backends.llama_cpp.plan import FETCHED
from taleloom.backends.llama_cpp.tokenizer import GgufTokenizer
from taleloom.backends.llama_cpp.trials import try_on_cpu, try_on_gpu
from taleloom.backends.native.model import NativeModel, tokenizer_of
from taleloom.backends.remote.server import TextServer
from taleloom.backends.selector.folder_plan import plan_folder
from taleloom.backends.selector.gguf_plan import plan_file
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.hardware import Hardware, detect_hardware
from taleloom.backends.system.progress import Progress, ignore_progress
from taleloom.backends.system.torch_packages import need_torch
from taleloom.backends.tokenizer.base import Tokenizer

BACKENDS_FOR = {"gguf": {"native", "gguf"}, "remote": {"remote"}}
FOLDER_BACKENDS = {"native", "transformers", "exllama"}


def select(
    checkpoint: Checkpoint | RemoteSource, options: LoadOptions, hardware: Hardware | None = None
) -> Plan:
    """Plans how a model will run, without loading it."""
    hardware = hardware or detect_hardware()
    asked = options.backend
    kind = checkpoint.format
    if asked and asked not in BACKENDS_FOR.get(kind, FOLDER_BACKENDS):
        raise TaleloomError(
            f"The {asked} backend cannot run {checkpoint.source} "
            f"({checkpoint.description}). Leave the choice of backend to Taleloom."
        )
    if isinstance(checkpoint, GgufCheckpoint):
        plan = plan_file(checkpoint, options, hardware)
    elif isinstance(checkpoint, RemoteSource):
        plan = _plan_remote(checkpoint, options)
    else:
        plan = plan_folder(checkpoint, options, hardware)
    adaptation = _adaptation(plan, options)
    fallback = plan.fallback and _with_native_options(plan.fallback, options)
    fallback = fallback and replace(fallback, adaptation=adaptation)
    return replace(_with_native_options(plan, options), fallback=fallback, adaptation=adaptation)


def _adaptation(plan: Plan, options: LoadOptions) -> Adaptation | None:
    """Fits the adapter that is asked for to a planned model."""
    if not options.has_adapter:
        return None
    if isinstance(plan.checkpoint, RemoteSource):
        raise TaleloomError("A server applies its own adapters. Give this one to the server.")
    if plan.backend == "exllama":
        raise TaleloomError("Taleloom applies no adapter in exllamav2. Use a GPTQ or GGUF model.")
    adapter = read_adapter(Path(options.adapter).expanduser().absolute())
    return adapted(plan.checkpoint, adapter, options.adapter_strength)


def _with_native_options(plan: Plan, options: LoadOptions) -> Plan:
    """Adds the drafter and the cache on disk, which only the native engine has."""
    draft = options.draft.strip() or "auto"
    if draft.lower() in ("auto", "off"):
        draft = draft.lower()
    if plan.backend == "native":
        return replace(plan, draft=draft, disk_cache_bytes=int(options.disk_cache * 10**9))
    if draft not in ("auto", "off"):
        raise TaleloomError(
            f"This model runs on the {plan.backend} backend, and only the native engine can use a "
            "drafter without changing a word. Set the drafter to auto or off."
        )
    return plan


def load_or_fall_back(plan: Plan, progress: Progress) -> tuple[Plan, AnyModel]:
    """Loads a model, on the CPU if the GPU fails. Returns the plan that was followed, too."""
    if plan.fallback:
        try:
            try_on_gpu(plan, progress)
            return plan, load(plan, progress)
        except TaleloomError as cause:
            builds.hide_gpus()
            plan = plan.fallback.without_gpu(f"the model failed there ({str(cause).rstrip('.')})")
    return plan, load(plan, progress)


def load(plan: Plan, progress: Progress = ignore_progress) -> AnyModel:
    """Loads a model as planned. A backend is imported only here, since some take seconds."""
    progress("Loading the model", 0, 0)
    source = plan.checkpoint
    if isinstance(source, RemoteSource):
        from taleloom.backends.remote.model import RemoteModel

        return RemoteModel(cast(TextServer, source.server), plan.context_limit, progress)
    shared: dict[str, Any] = {"context_limit": plan.context_limit, "progress": progress}
    if plan.backend == "exllama":
        from taleloom.backends.exllama.model import ExllamaModel

        return ExllamaModel(source, kv_cache=plan.kv_cache, **shared)
    shared |= {"threads": plan.threads, "adaptation": plan.adaptation}
    if plan.backend == "native":
        return NativeModel(source, kv_cache=plan.kv_cache, **shared)
    if isinstance(source, GgufCheckpoint):
        _need_llama_cpp(plan, progress)
        if not plan.gpu_layers:
            try_on_cpu(plan, progress)
        return GgufModel(source, kv_cache=plan.kv_cache, gpu_layers=plan.gpu_layers, **shared)
    need_torch("This model", progress)
    refuse_unknown(source)
    from taleloom.backends.transformers.model import TransformersModel

    return TransformersModel(
        source, precision=plan.kv_cache, device=plan.device, on_kernels=plan.on_kernels, **shared
    )


def load_tokenizer(plan: Plan) -> Tokenizer:
    """Loads a model's tokenizer, without its weights."""
    if isinstance(plan.checkpoint, GgufCheckpoint) and plan.backend == "gguf":
        _need_llama_cpp(plan)
        try_on_cpu(replace(plan, gpu_layers=0), ignore_progress, vocabulary_only=True)
        return GgufTokenizer(GgufWeights(plan.checkpoint, vocabulary_only=True))
    if isinstance(plan.checkpoint, RemoteSource):
        return load(plan).tokenizer
    return tokenizer_of(plan.checkpoint)


def _need_llama_cpp(plan: Plan, progress: Progress = ignore_progress) -> None:
    """Fetches llama.cpp unless it is there. A failure begins with the plan's reason for it."""
    if not builds.is_importable():
        try:
            builds.install("cpu", progress)
        except TaleloomError as failure:
            raise TaleloomError(f"{plan.reason.partition(FETCHED)[0]}{failure}") from failure


def _plan_remote(source: RemoteSource, options: LoadOptions) -> Plan:
    """Plans to use a model on a server."""
    limit = context_limit(source, options)
    server = cast(TextServer, source.server)
    reason = (
        f"This model ({source.description}) runs at {server.connection.root}, which is sent "
        "the text that it reads. A server gives no logits, so scripts' generation modifiers and "
        "some samplers have no effect."
    )
    if not server.shares_tokenizer:
        reason += " It does not share its tokenizer, so some room is left spare in the context."
    return Plan(
        checkpoint=source,
        backend="remote",
        kv_cache="server",
        device="remote",
        threads=0,
        context_limit=limit,
        memory_bytes=0,
        reason=reason,
    )
