"""Chooses among the three backends that run a model's folder."""

from dataclasses import dataclass, replace

from taleloom.backends.checkpoint.kinds import Checkpoint
from taleloom.backends.exllama import choice as exllama
from taleloom.backends.families import in_transformers
from taleloom.backends.families.architecture import Architecture
from taleloom.backends.families.reading import read_architecture
from taleloom.backends.families.vision import family_of
from taleloom.backends.interface.model import BackendName
from taleloom.backends.interface.plan import (
    GPU_SHARE,
    LoadOptions,
    Plan,
    cache_notes,
    context_limit,
    memory_notes,
)
from taleloom.backends.kernels import abi
from taleloom.backends.native.plan import (
    native_bytes,
    native_cache,
    native_notes,
    native_reason,
    native_way,
)
from taleloom.backends.native.weights import Weights
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.hardware import Hardware, default_threads
from taleloom.backends.system.torch_packages import torch_notes

FLOAT32_SHARE = 0.5  # of main memory, past which transformers computes in bfloat16
EXPANDED_WEIGHTS = 2**24  # up to so many, expanding GPTQ layers for each pass is quick enough


def plan_folder(checkpoint: Checkpoint, options: LoadOptions, hardware: Hardware) -> Plan:
    """Plans a folder: in exllamav2 if that suits it, else natively or in transformers."""
    shape, obstacle = _native_architecture(checkpoint)
    limit = context_limit(checkpoint, options, shape.context_limit if shape else None)
    offer = exllama.consider(
        checkpoint,
        hardware,
        limit,
        backend=options.backend,
        kv_cache=options.kv_cache,
        accuracy=options.accuracy,
    )
    planner = _Planner(checkpoint, options, hardware, limit)
    can_do_without = checkpoint.format == "gptq" and not options.backend
    if isinstance(offer, exllama.Offer) and options.has_adapter and can_do_without:
        offer = ["exllamav2 is not used, because of the adapter."]
    if isinstance(offer, exllama.Offer):
        return planner.plan(
            "exllama",
            kv_cache=offer.kv_cache,
            device="cuda",
            memory=offer.memory_bytes,
            reason=offer.reason,
        )
    notes = checkpoint.notes + offer
    suits_native = shape and (not planner.fits_gpu or planner.is_only_native)
    usual_backend = "native" if suits_native else "transformers"
    if (options.backend or usual_backend) != "native":
        return planner.in_transformers(obstacle, notes)
    if shape is None:
        raise TaleloomError(f"The native backend cannot run {checkpoint.folder}: {obstacle}.")
    return planner.on_native(shape, notes)


@dataclass(frozen=True)
class _Planner:
    """Makes the plan for one folder on whichever backend is chosen."""

    checkpoint: Checkpoint
    options: LoadOptions
    hardware: Hardware
    limit: int

    @property
    def sees(self) -> bool:
        """Whether the model takes pictures."""
        return family_of(self.checkpoint.config) is not None

    @property
    def is_only_native(self) -> bool:
        """Whether transformers cannot continue text with the model."""
        has_experts = any(".experts." in name for name in self.checkpoint.layers)
        return self.sees or has_experts or self.checkpoint.model_type == "mistral3"

    @property
    def fits_gpu(self) -> bool:
        """Whether transformers can hold the model on the first GPU."""
        return self._transformers_bytes("f16") < GPU_SHARE * self.hardware.gpu_bytes

    def plan(
        self, backend: BackendName, *, kv_cache: str, device: str, memory: int, reason: str
    ) -> Plan:
        """Completes a plan with what all backends share."""
        return Plan(
            checkpoint=self.checkpoint,
            backend=backend,
            kv_cache=kv_cache,
            device=device,
            threads=self.options.threads or default_threads(),
            context_limit=self.limit,
            memory_bytes=memory,
            reason=reason,
        )

    def on_native(self, shape: Architecture, notes: list[str]) -> Plan:
        """Plans the model on the native engine."""
        kv_cache = native_cache(shape, self.options, self.hardware)
        memory = native_bytes(Weights(self.checkpoint, shape), shape, kv_cache, self.limit)
        how = native_way(is_rounded=not self.checkpoint.layers)
        why = "it sees pictures" if self.sees else native_reason(shape)
        notes = notes + native_notes(shape, self.options) + self._cpu_notes(memory)
        reason = self._reason(how, why, notes)
        return self.plan("native", kv_cache=kv_cache, device="cpu", memory=memory, reason=reason)

    def in_transformers(self, obstacle: str, notes: list[str]) -> Plan:
        """Plans the model in transformers.

        `obstacle` is what keeps the native engine from running it, if anything.
        """
        if self.sees:
            raise TaleloomError(
                f"{self.checkpoint.folder} sees pictures, so only the native engine can run it"
                + (f", but {obstacle}." if obstacle else ".")
            )
        in_transformers.refuse_unknown(self.checkpoint)
        on_gpu = self.fits_gpu
        precision = self._precision()
        memory = self._transformers_bytes(precision)
        notes = notes + cache_notes(self.options, precision) + torch_notes()
        on_kernels = not on_gpu and self._suits_kernels()
        if on_kernels:
            notes.append(f"Its GPTQ layers use the native engine's {abi.chosen_kernels()} kernels.")
        reason = self._reason(
            f"in transformers on the {'GPU' if on_gpu else 'CPU'}",
            obstacle or "the native engine runs only on a CPU",
            notes if on_gpu else notes + self._cpu_notes(memory),
        )
        device = "cuda" if on_gpu else "cpu"
        plan = self.plan(
            "transformers", kv_cache=precision, device=device, memory=memory, reason=reason
        )
        return replace(plan, on_kernels=on_kernels)

    def _suits_kernels(self) -> bool:
        """Tells whether transformers should leave the GPTQ layers to the engine's kernels.

        Whoever asks for transformers or for accuracy gets no rounding of activations.
        """
        weights = sum(layer.inputs * layer.outputs for layer in self.checkpoint.layers.values())
        if weights <= EXPANDED_WEIGHTS or self.options.backend or self.options.accuracy:
            return False
        try:
            abi.library()
        except TaleloomError:
            return False
        return True

    def _precision(self) -> str:
        """Chooses the float format that transformers computes in."""
        if self.options.kv_cache in ("f16", "f32"):
            return self.options.kv_cache
        if self.options.accuracy:
            return "f32"
        if self.fits_gpu:
            # Models trained in bfloat16 can overflow float16.
            config = self.checkpoint.config
            trained = config.get("dtype") or config.get("torch_dtype")
            return "bf16" if trained == "bfloat16" else "f16"
        roomy = self._transformers_bytes("f32") < FLOAT32_SHARE * self.hardware.memory_bytes
        return "f32" if roomy else "bf16"

    def _transformers_bytes(self, precision: str) -> int:
        """Estimates the memory that the model takes in transformers."""
        return in_transformers.memory_bytes(self.checkpoint, precision, self.limit)

    def _cpu_notes(self, memory: int) -> list[str]:
        """Lists what the writer should know about running it on the CPU."""
        too_large = self.hardware.gpu_bytes and not self.fits_gpu
        notes = ["It is too large for the GPU."] if too_large else []
        return notes + memory_notes(memory, self.hardware)

    def _reason(self, how: str, why: str, notes: list[str]) -> str:
        """Words the choice for the writer."""
        checkpoint = self.checkpoint
        choice = (
            f"This {checkpoint.model_type} model ({checkpoint.description}) runs {how}, "
            f"because {'you asked for that' if self.options.backend else why}."
        )
        return " ".join([choice, *notes])


def _native_architecture(checkpoint: Checkpoint) -> tuple[Architecture | None, str]:
    """Returns the model's shape if the engine can run it, or else a clause that says why not."""
    try:
        abi.library()
        return read_architecture(checkpoint.config), ""
    except TaleloomError as obstacle:
        return None, str(obstacle)
