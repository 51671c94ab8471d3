"""Has llama.cpp apply an adapter. PEFT's is first written in the only form that it reads."""

import ctypes
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from taleloom.backends.checkpoint.adapting import Adaptation, stored_layers
from taleloom.backends.checkpoint.gguf_tensors import GgufTensor
from taleloom.backends.checkpoint.kinds import GgufCheckpoint
from taleloom.backends.llama_cpp.library import Weights, library, logged_cause
from taleloom.backends.system.errors import TaleloomError


def adapt(context: Any, weights: Weights, adaptation: Adaptation) -> None:
    """Applies an adapter to a context. The weights free it when they go."""
    llama = library()
    with TemporaryDirectory(prefix="taleloom-") as folder:
        file = adaptation.path
        strength = adaptation.strength
        if adaptation.adapter.format == "peft":
            file = Path(folder, "adapter.gguf")
            strength = 1
            _write_gguf(file, weights.checkpoint, adaptation)
        handle = llama.llama_adapter_lora_init(weights.handle, os.fsencode(file))
    if not handle:
        raise TaleloomError(f"llama.cpp cannot load {adaptation.path}: {logged_cause()}.")
    if hasattr(llama, "llama_set_adapters_lora"):  # which has taken the other's place
        handles = (llama.llama_adapter_lora_p_ctypes * 1)(handle)
        llama.llama_set_adapters_lora(context, handles, 1, (ctypes.c_float * 1)(strength))
    else:
        llama.llama_set_adapter_lora(context, handle, strength)


def _write_gguf(file: Path, checkpoint: GgufCheckpoint, adaptation: Adaptation) -> None:
    """Writes an adapter with the model's names and order of rows, and with its scales applied."""
    import gguf

    writer = gguf.GGUFWriter(file, checkpoint.model_type)
    writer.add_type(gguf.GGUFType.ADAPTER)
    writer.add_string(gguf.Keys.Adapter.TYPE, "lora")
    stored = stored_layers(checkpoint)
    for key, pair in adaptation.pairs.items():
        matrix = checkpoint.tensors.get(f"{stored.get(key)}.weight")
        if not isinstance(matrix, GgufTensor):
            raise TaleloomError(f"llama.cpp cannot adapt the {key} that {adaptation.path} has.")
        down, up = adaptation.read(key)
        if head := matrix.paired_rows:
            up = up.reshape(-1, 2, head // 2, len(down)).swapaxes(1, 2).reshape(up.shape)
        writer.add_tensor(f"{matrix.name}.lora_a", down)
        writer.add_tensor(f"{matrix.name}.lora_b", up * pair.scale)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
