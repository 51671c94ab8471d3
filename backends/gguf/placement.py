"""How much of a GGUF model goes on a GPU."""

from taleloom.backends.checkpoint.configs import as_int
from taleloom.backends.checkpoint.kinds import GgufCheckpoint
from taleloom.backends.errors import TaleloomError
from taleloom.backends.gguf.library import library

CUDA_ADVICE = "llama-cpp-python was built without CUDA; docs/models.md says how to use the GPU."


def placement(checkpoint: GgufCheckpoint, share: float | None) -> tuple[int, str, list[str]]:
    """The number of layers on the GPU, that in words, and any advice.

    `share` of the model fits on a CUDA GPU. The size of any other GPU is not known, so it gets all.
    """
    try:
        has_gpu = library().llama_supports_gpu_offload()
    except TaleloomError as missing:
        return 0, "", [str(missing)]
    if not has_gpu:
        return 0, " on the CPU", [] if share is None else [CUDA_ADVICE]
    layers = max(as_int(checkpoint.config["num_hidden_layers"]) or 0, 0) + 1  # with the output
    if share is None or share >= 1:
        return layers, " on the GPU", []
    fitting = int(layers * share)
    return fitting, f" with {fitting} of its {layers} layers on the GPU", []
