"""The engine's shared library. The structures mirror csrc/engine.h."""

import ctypes
import os
from ctypes import c_char_p, c_float, c_int32, c_int64, c_void_p
from functools import cache
from pathlib import Path
from typing import Any, get_args

from numpy.typing import NDArray

from taleloom.backends.interface.model import KvCache
from taleloom.backends.system.errors import TaleloomError

LIBRARY = Path(__file__).with_name("libengine.dll" if os.name == "nt" else "libengine.so")
KV_FORMATS: tuple[str, ...] = get_args(KvCache)  # in the order of tl_kv_format
PAGE_TOKENS = 32
ACTIVATIONS = ("silu", "gelu")  # in the order of tl_activation
MAX_HEAD_DIM = 512


def _fields_of_type(kind: Any, names: str) -> list[tuple[str, Any]]:
    """Declares a field of one C type for each of the names, which spaces separate."""
    return [(name, kind) for name in names.split()]


class LowRank(ctypes.Structure):
    """The addresses and sizes of one linear layer's adapter."""

    _fields_ = (*_fields_of_type(c_void_p, "down up"), ("rank", c_int32), ("scale", c_float))


class Matrix(ctypes.Structure):
    """The addresses and sizes of one linear layer's packed weights."""

    _fields_ = (
        *_fields_of_type(c_void_p, "codes scales zeros order bias"),
        *_fields_of_type(c_int32, "inputs outputs segments segment_blocks bits scale_bytes format"),
        ("adapter", LowRank),
    )


class Mlp(ctypes.Structure):
    """The three matrices of a gated feed-forward block."""

    _fields_ = _fields_of_type(Matrix, "gate up down")


class Attention(ctypes.Structure):
    """One layer's attention: its matrices, norms, cache and sizes."""

    _fields_ = (
        *_fields_of_type(Matrix, "query key value output"),
        *_fields_of_type(c_void_p, "query_norm key_norm value_norm key_centre cache"),
        ("page_bytes", c_int64),
        *_fields_of_type(
            c_int32, "pool heads kv_heads head_dim window rotary_start rotary_dim gated"
        ),
        *_fields_of_type(c_float, "score_scale score_cap"),
    )


class DeltaNet(ctypes.Structure):
    """One layer's gated delta net, which keeps a recurrent state in place of a KV cache."""

    _fields_ = (
        *_fields_of_type(Matrix, "input gate alpha beta output"),
        *_fields_of_type(c_void_p, "convolution decay alpha_bias norm"),
        ("state_start", c_int64),
        *_fields_of_type(c_int32, "key_heads value_heads key_dim value_dim taps tiled"),
    )


class Experts(ctypes.Structure):
    """One layer's mixture of experts, with the router that chooses among them."""

    _fields_ = (
        ("each", ctypes.POINTER(Mlp)),
        *_fields_of_type(
            c_void_p, "router router_norm input_norm output_norm mlp_output_norm scales"
        ),
        *_fields_of_type(c_int32, "count used renormalised shared"),
    )


class Layer(ctypes.Structure):
    """One decoder layer: attention or a delta net, and then an MLP, experts or both."""

    _anonymous_ = ("attention", "mlp")
    _fields_ = (
        ("attention", Attention),
        ("delta", DeltaNet),
        ("mlp", Mlp),
        ("experts", Experts),
        *_fields_of_type(Matrix, "embedding_gate embedding_output"),
        *_fields_of_type(c_void_p, "attention_norm mlp_norm"),
        *_fields_of_type(
            c_void_p, "after_attention_norm after_mlp_norm after_embedding_norm scale"
        ),
    )


class Model(ctypes.Structure):
    """A whole network: its layers, its output head and the settings that they share."""

    _fields_ = (
        ("layers", ctypes.POINTER(Layer)),
        ("final_norm", c_void_p),
        *_fields_of_type(Matrix, "head layer_projection pre_projection post_projection"),
        *_fields_of_type(c_void_p, "layer_projection_norm states"),
        ("state_floats", c_int64),
        *_fields_of_type(
            c_int32,
            "layer_count rotary_width activation kv_format max_rows context_limit most_rank",
        ),
        *_fields_of_type(c_float, "norm_epsilon logit_cap"),
    )


class Batch(ctypes.Structure):
    """The rows that one forward pass reads, and the places for what it gives."""

    _fields_ = (
        *_fields_of_type(
            c_void_p, "hidden inputs layer_embeddings rotary query_scales slots page_tables"
        ),
        *_fields_of_type(c_void_p, "table_starts states wanted logits final_states"),
        *_fields_of_type(c_int32, "rows wanted_count"),
    )


class Heads(ctypes.Structure):
    """The queries, keys and values of one attention without a cache, and its results."""

    _fields_ = (
        *_fields_of_type(c_void_p, "queries keys values results"),
        *_fields_of_type(c_int32, "rows heads head_dim"),
        ("score_scale", c_float),
    )


def address(array: NDArray[Any] | None) -> int | None:
    """Gives the address of an array's data, or None for a null pointer."""
    return None if array is None else array.ctypes.data


@cache
def library() -> ctypes.CDLL:
    """Loads the engine's shared library once, and declares the types of its functions."""
    try:
        engine = ctypes.CDLL(str(LIBRARY))
    except OSError as error:
        raise TaleloomError("the native engine is not built (install Taleloom again)") from error
    signatures: list[tuple[Any, Any, list[Any]]] = [
        (engine.tl_kernel_name, c_char_p, [c_int32]),
        (engine.tl_page_bytes, c_int64, [c_int32] * 4),
        (engine.tl_state_floats, c_int64, [ctypes.POINTER(DeltaNet)]),
        (engine.tl_create, c_void_p, [ctypes.POINTER(Model), c_int32, c_int32]),
        (engine.tl_forward, None, [c_void_p, ctypes.POINTER(Batch)]),
        (engine.tl_log_chances, None, [c_void_p, c_void_p, c_int32, *[c_void_p] * 3]),
        (engine.tl_destroy, None, [c_void_p]),
        (engine.tl_create_multiplier, c_void_p, [c_int32] * 3),
        (engine.tl_multiply, None, [c_void_p, ctypes.POINTER(Matrix), c_void_p, c_int32, c_void_p]),
        (engine.tl_attend, c_int32, [c_void_p, ctypes.POINTER(Heads)]),
        (engine.tl_destroy_multiplier, None, [c_void_p]),
    ]
    for function, result, arguments in signatures:
        function.restype = result
        function.argtypes = arguments
    return engine


def usable_kernels() -> list[str]:
    """Gives the names of the kernel sets that this processor runs, fastest first."""
    names: list[str] = []
    while name := library().tl_kernel_name(len(names)):
        names.append(name.decode())
    return names


def chosen_kernels() -> str:
    """Gives the kernel set that TALELOOM_KERNELS names, or else the fastest that runs here."""
    usable = usable_kernels()
    name = os.environ.get("TALELOOM_KERNELS") or usable[0]
    if name not in usable:
        raise TaleloomError(
            f"TALELOOM_KERNELS is '{name}', but this processor runs only: {', '.join(usable)}."
        )
    return name


def kernel_index() -> int:
    """Gives the number by which the engine knows the chosen kernel set."""
    return usable_kernels().index(chosen_kernels())
