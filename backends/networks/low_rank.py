"""Applies an adapter to a transformers network, whatever its linear layers are made of."""

from functools import partial
from typing import Any

import torch

from taleloom.backends.checkpoint.adapting import Adaptation, layer_key
from taleloom.backends.system.errors import TaleloomError


def adapt(network: Any, adaptation: Adaptation, device: str) -> None:
    """Has each adapted layer add the adapter's share to its output, in float32."""
    modules = {layer_key(name): module for name, module in network.named_modules()}
    for key, pair in adaptation.pairs.items():
        if key not in modules:
            raise TaleloomError(f"{adaptation.path.name} adapts {key}, which transformers lacks.")
        down, up = (torch.tensor(each, device=device) for each in adaptation.read(key))
        modules[key].register_forward_hook(partial(_with_share, down, up * pair.scale))


def _with_share(
    down: torch.Tensor,
    up: torch.Tensor,
    _module: torch.nn.Module,
    inputs: tuple[torch.Tensor, ...],
    output: torch.Tensor,
) -> torch.Tensor:
    """Gives a layer's output with the adapter's share."""
    return output + (inputs[0].float() @ down.T @ up.T).to(output.dtype)
