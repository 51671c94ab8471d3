"""Tries exllamav2 in another process, where a compile, a hang or a crash harms nothing."""

import subprocess
import sys
from functools import cache
from importlib.util import find_spec

SECONDS = 120
INSTALL = "`scripts/run --gpu` installs it"
TRIAL = """
import glob, importlib.util, os, sys
import torch
from torch.utils.cpp_extension import _get_build_directory

if not torch.cuda.is_available():
    sys.exit(f"torch {torch.__version__} cannot use the GPU")
if not importlib.util.find_spec("exllamav2_ext"):
    # Its import would compile for many minutes, and leave a stale lock if that were cut short.
    folder = _get_build_directory("exllamav2_ext", False)
    if not glob.glob("exllamav2_ext.*", root_dir=folder):
        sys.exit("its CUDA code has not been built")
from exllamav2.ext import exllamav2_ext

values = torch.full((1, 64), 2.0).half().cuda()
result = torch.zeros_like(values)
exllamav2_ext.rms_norm(values, values[0], result, 1e-6)
if not result.cpu().allclose(values.cpu(), atol=0.01):
    sys.exit("its kernels do not run on this GPU")
"""


@cache
def obstacle() -> str:
    """A clause that says why exllamav2 does not load, or nothing if it does."""
    if find_spec("exllamav2") is None:
        return f"exllamav2 is missing ({INSTALL})"
    try:
        trial = subprocess.run(
            [sys.executable, "-P", "-c", TRIAL],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"exllamav2 did not load within {SECONDS} seconds"
    if not trial.returncode:
        return ""
    lines = trial.stderr.strip().splitlines() if trial.returncode == 1 else []
    errors = [line for line in lines if line.partition(":")[0].endswith("Error")]
    cause = (errors or lines or [f"it crashed with status {trial.returncode}"])[-1]
    return f"exllamav2 does not load here: {cause[:300].rstrip('.')} ({INSTALL} with its own torch)"
