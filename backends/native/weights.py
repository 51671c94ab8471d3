"""Every tensor that the engine reads, packed and put in its place in the engine's structures."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from taleloom.backends.checkpoint.adapting import HEAD as STORED_HEAD
from taleloom.backends.checkpoint.adapting import Adaptation, layer_key
from taleloom.backends.checkpoint.kinds import Checkpoint
from taleloom.backends.checkpoint.tensors import Tensor
from taleloom.backends.families.architecture import Architecture, DeltaNet, Experts
from taleloom.backends.kernels import abi, matrix
from taleloom.backends.kernels.linear import Linear, checked_finite, pack_linears
from taleloom.backends.native.tensors import Finder
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.progress import Progress

HEAD = "head"
FINAL_NORM = "final_norm"
# Where a checkpoint keeps its language model. One that sees pictures has a tower beside it.
PREFIXES = [
    "",
    "model.",
    "model.text_model.",
    "model.language_model.",
    "language_model.model.",
    "language_model.",
]


class Weights:
    """A checkpoint's tensors, under the names of their places in the engine.

    A name is a path in the engine's structures, such as "3.query" or "3.experts.each.7.up".
    """

    def __init__(
        self, checkpoint: Checkpoint, architecture: Architecture, plain_bits: int = 8
    ) -> None:
        self._checkpoint = checkpoint
        self._shape = architecture
        find = Finder(checkpoint, plain_bits)
        self._find = find
        self.linears: dict[str, Linear] = {}
        self._places = {STORED_HEAD: HEAD}  # of the matrices that an adapter may change, by key
        self._vectors: dict[str, Callable[[], NDArray[Any]]] = {}
        prefix = next((each for each in PREFIXES if find.has(f"{each}norm.weight")), "model.")
        self._prefix = prefix
        for index, layer in enumerate(architecture.each_layer):
            self._add_layer(index, f"{prefix}layers.{index}", layer)
        beyond = f"{prefix}layers.{architecture.layers}.input_layernorm.weight"
        if find.has(beyond) and not self._drafts(beyond):
            raise TaleloomError(
                f"{checkpoint.source} has more layers than {find.settings} implies."
            )
        self._add_norm(FINAL_NORM, f"{prefix}norm", architecture.width)
        self.embeddings = self._add_head()
        self.layer_embeddings = self._add_layer_embeddings()
        if outer := architecture.drafts_for:
            inner = architecture.width
            self.linears["pre_projection"] = find.linear("pre_projection", 2 * outer, inner)
            if find.has("post_projection.weight") or outer != inner:
                self.linears["post_projection"] = find.linear("post_projection", inner, outer)

    @property
    def packed_bytes(self) -> int:
        """The size of all matrices once they are packed."""
        return sum(linear.packed_bytes for linear in self.linears.values())

    @property
    def unused(self) -> set[str]:
        """The names of the tensors that the engine knows nothing of."""
        layers = enumerate(self._shape.each_layer)
        sharing = [index for index, layer in layers if layer.cache_of is not None]
        spare = tuple(
            f"{self._prefix}layers.{index}.self_attn.{part}_" for index in sharing for part in "kv"
        )
        return {
            name
            for name in self._find.unused
            if not name.startswith(spare) and not self._drafts(name)
        }

    def pack(self, progress: Progress) -> Iterator[tuple[str, NDArray[Any]]]:
        """Makes the engine's arrays, one matrix at a time."""
        yield from pack_linears(self._checkpoint, self.linears, progress)
        vectors = ((name, np.ascontiguousarray(make())) for name, make in self._vectors.items())
        yield from checked_finite(self._checkpoint, vectors)

    def layers(self, arrays: matrix.Arrays) -> Any:
        """Builds the engine's array of layers, pointing into what `pack` made."""
        return self._described(arrays)[1]

    def described(self, arrays: matrix.Arrays) -> abi.Model:
        """Builds the engine's model without its caches, pointing into what `pack` made."""
        return self._described(arrays)[0]

    def adapt(self, model: abi.Model, adaptation: Adaptation) -> list[NDArray[Any]]:
        """Gives the model's matrices their adapters, and returns the arrays that those point to."""
        arrays = []
        for key, pair in adaptation.pairs.items():
            if key not in self._places:
                raise TaleloomError(
                    f"{adaptation.path.name} adapts {key}, which the native engine cannot do. "
                    "Choose another backend."
                )
            down, up, scale = matrix.pack_low_rank(*adaptation.read(key))
            low_rank = abi.LowRank(
                abi.address(down), abi.address(up), len(down), scale * pair.scale
            )
            place = self._places[key]
            if place == HEAD:
                model.head.adapter = low_rank
            else:
                _put(model, f"{place}.adapter", low_rank)
            model.most_rank = max(model.most_rank, len(down))
            arrays += [down, up]
        return arrays

    def _described(self, arrays: matrix.Arrays) -> tuple[abi.Model, Any]:
        """Builds the engine's model and its array of layers."""
        shape = self._shape
        layers = (abi.Layer * shape.layers)()
        for layer, own, window in zip(layers, shape.each_layer, shape.windows, strict=True):
            _describe(layer, own)
            layer.window = window
            layer.delta.tiled = self._checkpoint.format == "gguf"
        model = abi.Model(
            layers=layers,
            layer_count=shape.layers,
            activation=abi.ACTIVATIONS.index(shape.activation),
            norm_epsilon=shape.norm_epsilon,
            logit_cap=shape.logit_cap,
        )
        for name, linear in self.linears.items():
            _put(model, name, linear.described(name, arrays))
        for name in self._vectors:
            _put(model, name, abi.address(arrays[name]))
        return model, layers

    def _drafts(self, name: str) -> bool:
        """Tells whether a GGUF tensor is of a block past the last layer, which only drafts."""
        index = next((int(part) for part in name.split(".") if part.isdecimal()), 0)
        blocks = self._checkpoint.config.get("num_hidden_layers", 0)
        return self._checkpoint.format == "gguf" and self._shape.layers <= index < blocks

    def _add_layer(self, index: int, stored: str, layer: Architecture) -> None:
        """Adds a layer's tensors, whose names in the checkpoint begin with `stored`."""
        for part, (name, inputs, outputs) in layer.matrices().items():
            self._places[layer_key(f"{stored}.{name}")] = f"{index}.{part}"
            self.linears[f"{index}.{part}"] = self._find.linear(
                f"{stored}.{name}", inputs, outputs, biased=part in layer.biased
            )
        for part, (name, size) in layer.norms().items():
            self._add_norm(f"{index}.{part}", f"{stored}.{name}", size)
        if layer.delta:
            self._add_delta_net(f"{index}.delta", f"{stored}.linear_attn", layer.delta)
        if layer.experts:
            self._add_experts(f"{index}.experts", stored, layer, layer.experts)
        if layer.value_norm:
            self._vectors[f"{index}.value_norm"] = partial(np.ones, layer.head_dim, np.float32)
        if layer.layer_scales and self._find.has(f"{stored}.layer_scalar"):
            self._add_vector(f"{index}.scale", f"{stored}.layer_scalar", 1)
        key = self.linears.get(f"{index}.key")
        if key and key.bias and not layer.head_norms:
            centre = partial(_key_centre, key.bias, layer, layer.rotated[index])
            self._vectors[f"{index}.key_centre"] = centre

    def _add_delta_net(self, name: str, stored: str, net: DeltaNet) -> None:
        """Adds a delta net's convolution and vectors."""
        taps = self._find.tensor(f"{stored}.conv1d.weight", net.channels, net.taps)
        self._vectors[f"{name}.convolution"] = lambda: _floats(taps).T
        self._add_vector(f"{name}.alpha_bias", f"{stored}.dt_bias", net.value_heads)
        self._add_vector(f"{name}.norm", f"{stored}.norm.weight", net.value_dim)
        if self._checkpoint.format == "gguf":
            self._add_vector(f"{name}.decay", f"{stored}.A", net.value_heads)
        else:
            logarithm = self._find.tensor(f"{stored}.A_log", net.value_heads)
            self._vectors[f"{name}.decay"] = lambda: -np.exp(_floats(logarithm))

    def _add_experts(self, name: str, stored: str, layer: Architecture, experts: Experts) -> None:
        """Adds a layer's router and the matrices of each expert."""
        find = self._find
        width = layer.width
        router = f"{stored}.mlp.gate"
        stack = f"{stored}.mlp.experts"
        if layer.sandwich:
            router = f"{stored}.router.proj"
            stack = f"{stored}.experts"
            norm = find.tensor(f"{stored}.router.scale", width)
            self._vectors[f"{name}.router_norm"] = lambda: _floats(norm) * np.float32(width**-0.5)
            self._add_vector(f"{name}.scales", f"{stored}.router.per_expert_scale", experts.count)
        rows = [find.linear(router, width, experts.count)]
        if experts.shared:
            rows.append(find.linear(f"{stored}.mlp.shared_expert_gate", width, 1))
        self._vectors[f"{name}.router"] = lambda: np.pad(
            np.vstack([find.values(linear) for linear in rows]),
            [(0, 0), (0, -width % matrix.BLOCK)],
        ).astype(np.float16)
        for part, (_, inputs, outputs) in layer.mlp_matrices(stack, experts.width).items():
            linears = find.experts(stack, part, count=experts.count, inputs=inputs, outputs=outputs)
            for index, linear in enumerate(linears):
                self.linears[f"{name}.each.{index}.{part}"] = linear

    def _add_head(self) -> Tensor:
        """Adds the head, and returns the embeddings, with which it may be tied."""
        shape = self._shape
        find = self._find
        head = "language_model.lm_head" if self._prefix == "language_model.model." else "lm_head"
        embeddings = f"{self._prefix}embed_tokens"
        if shape.tied and not find.has(f"{head}.weight") and not find.has(f"{head}.qweight"):
            head = embeddings
        if shape.tied and not find.has(f"{embeddings}.weight"):
            embeddings = head
        table = find.tensor(f"{embeddings}.weight", shape.vocabulary, shape.width)
        linear = find.linear(head, shape.width, shape.vocabulary)
        # A small model's guesses suffer most from a coarse head. A family's drafter is mostly head.
        self.linears[HEAD] = linear if shape.drafts_for else replace(linear, plain_bits=8)
        return table

    def _add_layer_embeddings(self) -> Tensor | None:
        """Adds what projects the embeddings by layer, and returns their table if there is one."""
        shape = self._shape
        prefix = self._prefix
        size = shape.layer_embedding_width
        if not size:
            return None
        self.linears["layer_projection"] = self._find.linear(
            f"{prefix}per_layer_model_projection", shape.width, shape.layers * size
        )
        self._add_norm("layer_projection_norm", f"{prefix}per_layer_projection_norm", size)
        name = f"{prefix}embed_tokens_per_layer.weight"
        return self._find.tensor(name, shape.vocabulary, shape.layers * size)

    def _add_norm(self, name: str, stored: str, size: int) -> None:
        """Adds a norm's weights, with the family's offset."""
        self._add_vector(name, f"{stored}.weight", size, self._shape.norm_offset)

    def _add_vector(self, name: str, stored: str, size: int, offset: float = 0) -> None:
        """Adds a vector, which is read when the weights are packed."""
        tensor = self._find.tensor(stored, size)
        self._vectors[name] = lambda: _floats(tensor) + np.float32(offset)


def _floats(tensor: Tensor) -> NDArray[Any]:
    """Reads a tensor as float32."""
    return tensor.read().astype(np.float32)


def _key_centre(bias: Tensor, layer: Architecture, rotated: bool) -> NDArray[Any]:
    """Computes the part of each key that is constant, and can be left out of the cache.

    Qwen2's key biases reach the hundreds, and would take up the whole range of an 8-bit cache.
    Where RoPE turns slowly they are nearly constant.
    """
    heads = _floats(bias).reshape(layer.kv_heads, layer.head_dim)
    return layer.rotary.average(heads) if rotated else heads


def _describe(layer: abi.Layer, shape: Architecture) -> None:
    """Fills in a layer's sizes."""
    layer.heads = shape.heads
    layer.kv_heads = shape.kv_heads
    layer.head_dim = shape.head_dim
    layer.score_scale = shape.score_scale or shape.head_dim**-0.5
    layer.score_cap = shape.score_cap
    layer.gated = shape.gated
    if shape.delta:
        layer.delta = abi.DeltaNet(**vars(shape.delta))
    if experts := shape.experts:
        layer.experts = abi.Experts(
            each=(abi.Mlp * experts.count)(),
            count=experts.count,
            used=experts.used,
            renormalised=experts.renormalised,
            shared=experts.shared,
        )


def _put(model: abi.Model, name: str, value: object) -> None:
    """Sets the field of the engine's structures that a name leads to."""

    def enter(owner: Any, step: str) -> Any:
        """Follows one step of a dotted path: an index or an attribute."""
        return owner[int(step)] if step.isdigit() else getattr(owner, step)

    *path, last = name.split(".")
    owner = reduce(enter, path, model.layers) if path else model
    setattr(owner, last, value)
