"""exllamav2 for the tests: on the GPU if it is built for one, and otherwise on a stand-in."""

import os
from importlib.util import find_spec

import numpy as np
import pytest
import torch

from taleloom.backends.selector import choice as selector
from taleloom.backends.system.hardware import Hardware, gpu_sizes
from tests.support import cuda_stand_in, tiny

HAS_GPU = bool(gpu_sizes() and find_spec("exllamav2_ext"))  # as in scripts/test-gpu
HARDWARE = Hardware(arm=False, memory_bytes=2**35, gpu_bytes=next(iter(gpu_sizes()), 2**34))
# Sizes that exllamav2's kernels fit.
SHAPE = {"hidden_size": 128, "intermediate_size": 192, "num_attention_heads": 4, "head_dim": 64}
TOLERANCE = 0.02 if HAS_GPU else 0.005  # float16; the CUDA kernels also sum in it
needs_stand_in = pytest.mark.skipif(HAS_GPU, reason="looks inside the stand-in for CUDA")


def use_exllama(patch):
    if not HAS_GPU and os.environ.get("TALELOOM_NEEDS_GPU"):
        pytest.fail("No GPU runs exllamav2 here, and the stand-in would prove nothing.")
    if not HAS_GPU:
        cuda_stand_in.install(patch)
    patch.setattr(selector, "detect_hardware", lambda: HARDWARE)


def gptq(folder, kind="llama", **options):
    return tiny.gptq(folder, kind, **(SHAPE | options))


def exl2(folder, kind="llama", widths=(8, 6, 5, 4, 4, 4, 3, 2), **options):
    """A model in EXL2: shuffled inputs, in groups of 32 whose widths fall."""
    model = tiny.plain(folder, kind, dtype=torch.float16, **(SHAPE | options))
    tensors, rng = model.tensors(), np.random.default_rng(0)
    for name, module in model.network.named_modules():
        if not isinstance(module, torch.nn.Linear):
            continue
        order = rng.permutation(module.in_features)
        weight = module.weight.detach().numpy().T[order]
        weight = np.pad(weight, [(0, 0), (0, -module.out_features % 32)])
        words, groups, steps, peaks, meant = [], [], [], [], []
        for bits, rows in zip(widths, np.split(weight, len(weight) // 32), strict=False):
            middle = 2 ** (bits - 1)
            peak = np.float16(np.abs(rows).max() / middle)
            step = rng.integers(12, 17, weight.shape[1])
            scale = (step / 16) ** 2 * peak
            codes = np.clip(np.rint(rows / scale) + middle, 0, 2 * middle - 1)
            groups += [bits, sum(map(len, words))]
            words.append(tiny.pack(codes, bits))
            steps.append(step - 1)
            peaks.append(peak)
            meant.append((codes - middle) * scale)
        restored = np.concatenate(meant)[order.argsort(), : module.out_features]
        module.weight = torch.nn.Parameter(torch.tensor(restored.T).float())
        parts = {
            "q_weight": np.concatenate(words),
            "q_invperm": order.argsort().astype(np.int32),
            "q_scale": tiny.pack(np.stack(steps).T, 4).T,
            "q_scale_max": np.array(peaks),
            "q_groups": np.array(groups, np.int16),
        }
        tensors.pop(f"{name}.weight", None)
        tensors |= {f"{name}.{part}": torch.tensor(value) for part, value in parts.items()}
    model.save(tensors)
    model.edit_config(quantization_config={"quant_method": "exl2", "bits": 5.5})
    return model
