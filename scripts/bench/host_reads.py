"""Counts what would make the host wait for a GPU, on any device."""

from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

# Each gives the host a value from a tensor, or a shape that depends on a tensor's values.
READS = {
    "tolist", "item", "numpy", "cpu", "__bool__", "__int__", "__float__", "__index__", "__array__",
    "__contains__", "equal", "nonzero", "unique", "unique_consecutive", "masked_select",
    "repeat_interleave",
}  # fmt: skip


class HostReads(TorchFunctionMode):
    def __init__(self) -> None:
        super().__init__()
        self.count = 0
        self.attention_calls = 0

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name = getattr(func, "__name__", "")
        by_mask = name == "__getitem__" and getattr(args[1], "dtype", None) == torch.bool
        self.count += name in READS or by_mask
        self.attention_calls += name == "scaled_dot_product_attention"
        return func(*args, **(kwargs or {}))
