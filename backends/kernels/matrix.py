"""Lays one matrix out as the kernels read it (see tl_matrix in csrc/engine.h)."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from taleloom.backends.checkpoint.gptq import Quantised
from taleloom.backends.system.errors import TaleloomError

BLOCK = 32
PANEL = 64
QUAD = 4
MAX_SEGMENT_BLOCKS = 4
SEGMENT_OVERHEAD_BITS = 24  # an output's scale and zero point

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Segments:
    """Inputs sorted by group and cut into equal segments, none of which spans two groups."""

    order: NDArray[np.int32]  # [segments, inputs]; −1 is padding
    groups: NDArray[np.intp]  # of each segment


def stored_bits(bits: int) -> int:
    """Gives the bits that a code takes once packed. 2-bit and 3-bit codes take 4."""
    return 4 if bits <= 4 else 8


def _best_segment_size(sizes: NDArray[np.intp], bits: int) -> tuple[int, int]:
    """Gives the fewest bits that an output can take, and the size of segment that gives them.

    `sizes` has the number of inputs in each group.
    """
    choices = []
    for size in range(BLOCK, BLOCK * MAX_SEGMENT_BLOCKS + 1, BLOCK):
        segments = int(np.ceil(sizes / size).sum())
        segment_bits = size * stored_bits(bits) + SEGMENT_OVERHEAD_BITS
        choices.append((segments * segment_bits, size))
    return min(choices)


def packed_bytes(groups: NDArray[np.int32], outputs: int, bits: int) -> int:
    """Gives the size that a matrix has once it is packed, given the group of each input."""
    bits_per_output, _ = _best_segment_size(np.bincount(groups), bits)
    padded_outputs = math.ceil(outputs / PANEL) * PANEL
    return bits_per_output * padded_outputs // 8


def cut_segments(groups: NDArray[np.int32], bits: int) -> Segments:
    """Sorts the inputs by group, and pads each group to whole segments of the best size."""
    sizes = np.bincount(groups)
    _, size = _best_segment_size(sizes, bits)
    counts = -(-sizes // size)  # segments in each group, rounded up
    padding = counts * size - sizes
    padding_before = np.cumsum(padding) - padding
    by_group = np.argsort(groups, kind="stable")
    order = np.full(counts.sum() * size, -1, np.int32)
    order[np.arange(len(groups)) + padding_before[groups[by_group]]] = by_group
    return Segments(order=order.reshape(-1, size), groups=np.repeat(np.arange(len(sizes)), counts))


def pack_matrix(weights: Quantised, bias: NDArray[Any] | None) -> Arrays:
    """Packs a quantised matrix for the kernels: the same numbers in another order."""
    segments = cut_segments(weights.groups, weights.bits)
    order = segments.order.ravel()
    unchanged = np.array_equal(order, np.arange(len(weights.groups)))
    # Padding may hold any code, since its activations are zero.
    codes: NDArray[Any] = weights.codes if unchanged else weights.codes[order]
    if stored_bits(weights.bits) == 4:
        halves = codes.reshape(-1, 2, QUAD, codes.shape[1])
        codes = halves[:, 0] | halves[:, 1] << 4
    quads = codes.reshape(-1, QUAD, codes.shape[-1])
    lanes = np.empty((len(quads), quads.shape[2], QUAD), np.uint8)
    for index in range(QUAD):
        lanes[..., index] = quads[:, index]
    with np.errstate(over="ignore"):
        halved = weights.scales.astype(np.float16)
    scales = halved if np.array_equal(halved, weights.scales) else weights.scales.astype(np.float32)
    arrays = {
        "codes": _in_panels(lanes.view(np.uint32)[..., 0]),
        "scales": _in_panels(scales[segments.groups]),
        "zeros": _in_panels(weights.zeros[segments.groups]),
    }
    if not unchanged:
        arrays["order"] = order
    return arrays | pack_bias(bias)


def pack_bias(bias: NDArray[Any] | None) -> Arrays:
    """Packs a bias into panels, or gives nothing if it is absent or all zeros."""
    if bias is None or not bias.any():
        return {}
    return {"bias": _in_panels(np.array(bias, np.float32)[None])}


def pack_low_rank(down: NDArray[Any], up: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], float]:
    """Packs an adapter's [rank, inputs] and [outputs, rank] in float16, and gives their scale.

    Each is brought to a peak of one, so that small weights keep their precision.
    """
    down_peak, up_peak = (float(np.abs(each).max()) or 1 for each in (down, up))
    padded = np.pad(down / down_peak, [(0, 0), (0, -down.shape[1] % BLOCK)])
    panels = _in_panels((up / up_peak).T.astype(np.float16))
    return padded.astype(np.float16), panels, down_peak * up_peak


def _in_panels(array: NDArray[Any]) -> NDArray[Any]:
    """Turns [rows, outputs] into [panels, rows, PANEL], and pads the last panel with zeros."""
    padded = np.pad(array, [(0, 0), (0, -array.shape[1] % PANEL)])
    return np.ascontiguousarray(padded.reshape(len(array), -1, PANEL).swapaxes(0, 1))


def check_finite(array: NDArray[Any] | None, source: object) -> None:
    """Refuses weights with a NaN or an infinity, which the engine's rounding would hide."""
    if array is not None and array.dtype.kind == "f" and not np.isfinite(array).all():
        raise TaleloomError(f"{source} has weights that are not numbers.")
