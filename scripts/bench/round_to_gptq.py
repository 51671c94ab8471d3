"""Plainly rounded 4-bit weights in GPTQ's format: as fast to run, and made in a minute.

Usage: python -m bench.round_to_gptq MODEL_FOLDER OUT GROUP_SIZE
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from taleloom.backends.checkpoint.detect import read_checkpoint
from taleloom.backends.checkpoint.gptq import Quantised
from taleloom.backends.checkpoint.tensors import Tensor
from taleloom.backends.quantize.output import write_folder, write_layers
from taleloom.backends.quantize.recipe import Recipe

TOP, ZERO = 15, 8


def rounded(tensor: Tensor, group_size: int) -> Quantised:
    weights = tensor.read().T.astype(np.float32, order="C")
    groups = np.arange(len(weights), dtype=np.int32) // group_size
    peaks = np.maximum.reduceat(np.abs(weights), range(0, len(weights), group_size))
    scales = np.maximum(2 * peaks / TOP, 1e-6).astype(np.float16)
    codes = np.clip(np.rint(weights / scales.astype(np.float32)[groups]) + ZERO, 0, TOP)
    return Quantised(
        codes.astype(np.uint8), np.full(scales.shape, ZERO, np.uint8), scales, groups, 4
    )


def main(source: str, out: str, group_size: str) -> None:
    checkpoint, recipe = read_checkpoint(Path(source)), Recipe(4, int(group_size))
    with tempfile.TemporaryDirectory(dir=Path(out).parent) as work:
        parts = []
        for name, tensor in checkpoint.tensors.items():
            if ".layers." in name and len(tensor.shape) == 2:
                parts.append(Path(work) / name)
                layer = {name.removesuffix(".weight"): rounded(tensor, recipe.group_size)}
                write_layers(parts[-1], layer, recipe)
        write_folder(Path(out), checkpoint, parts, recipe)


if __name__ == "__main__":
    main(*sys.argv[1:])
