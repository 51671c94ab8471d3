"""A model in the C++ engine: its weights, the memory of its caches, and one forward pass."""

import weakref
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np

from taleloom.backends.checkpoint.adapting import Adaptation
from taleloom.backends.checkpoint.kinds import Checkpoint
from taleloom.backends.families.architecture import Architecture
from taleloom.backends.families.rotary import Rotary
from taleloom.backends.interface.model import Floats
from taleloom.backends.kernels import abi
from taleloom.backends.kernels.pack_cache import packed_arrays
from taleloom.backends.native.layout import FLOAT_BYTES, Layout
from taleloom.backends.native.pages import PagePool
from taleloom.backends.native.states import POOL_STATES
from taleloom.backends.native.weights import Weights
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.progress import Progress
from taleloom.backends.vision.tokens import PictureToken


@dataclass
class Pass:
    """The input of one forward pass, as tl_batch has it: a row for each token."""

    table_starts: list[list[int]]  # for each pool
    tokens: list[int] = field(default_factory=list)
    positions: list[Any] = field(default_factory=list)  # a number, or M-RoPE's three
    slots: list[int] = field(default_factory=list)
    page_tables: list[int] = field(default_factory=list)
    states: list[tuple[int, int]] = field(default_factory=list)
    wanted: list[int] = field(default_factory=list)
    inputs: Floats | None = None  # a family's drafter has them in place of tokens


class Engine:
    """One model, loaded into the C++ engine."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        shape: Architecture,
        *,
        kv_cache: str,
        context_limit: int,
        threads: int,
        pages: int | None,
        plain_bits: int,
        progress: Progress,
        borrows_from: "Engine | None" = None,
        adaptation: Adaptation | None = None,
    ) -> None:
        """Packs and loads it. With `borrows_from` it reads another's caches, and has none."""
        self.shape = shape
        weights = Weights(checkpoint, shape, plain_bits)
        layout: Layout = (
            borrows_from.layout if borrows_from else Layout(shape, kv_cache, context_limit)
        )
        self.layout: Layout = layout
        part = _cache_part(shape, plain_bits)
        self._arrays = packed_arrays(
            checkpoint, lambda: weights.pack(progress), part, weights.packed_bytes
        )
        model = weights.described(self._arrays)
        self._model = model
        self._adapter_arrays = weights.adapt(model, adaptation) if adaptation else []
        model.kv_format = abi.KV_FORMATS.index(kv_cache)
        model.max_rows = layout.pass_rows
        model.context_limit = context_limit
        self._rotaries = _place_rotaries(model, shape)
        no_room = TaleloomError(
            f"There is not enough memory for {context_limit:,} tokens. Lower the context limit."
        )
        try:
            if borrows_from:
                self.pools = _borrow_pages(model, shape, borrows_from)
            else:
                self.pools = _place_pages(model, layout, pages)
            self.state_pool = _place_states(model, layout)
        except (OSError, OverflowError) as error:
            raise no_room from error
        # Embeddings stay in the checkpoint: a row at a time is exact, and takes no memory.
        scales = [shape.embedding_scale, shape.layer_embedding_width**0.5]
        tables = zip([weights.embeddings, weights.layer_embeddings], scales, strict=True)
        self._tables = [(table, table.open(), scale) for table, scale in tables if table]
        self._handle = abi.library().tl_create(model, abi.kernel_index(), threads)
        files = [file for _, file, _ in self._tables]
        weakref.finalize(self, _release, self._handle, files).atexit = False
        if not self._handle:
            raise no_room

    def embeddings(self, tokens: list[int], table: int = 0) -> Floats:
        """Looks up the tokens' embeddings. Table 1 has those for each layer."""
        stored, file, scale = self._tables[table]
        unscaled = stored.read_rows(file, tokens).astype(np.float32, copy=False)
        rows: Floats = unscaled * np.float32(scale)
        for index, token in enumerate(tokens):
            if isinstance(token, PictureToken) and not table:
                rows[index] = token.picture.vision_embeds[token.row]
        return rows

    def forward(self, rows: Pass, logits: Floats, final_states: Floats | None = None) -> None:
        """Runs one pass, and fills in the logits and the final states of the wanted rows."""
        is_given = rows.inputs is not None
        size = (len(rows.slots), self.shape.width)
        hidden = np.empty(size, np.float32) if is_given else self.embeddings(rows.tokens)
        names = ["slots", "page_tables", "table_starts", "states", "wanted"]
        arrays: dict[str, Any] = {name: np.array(getattr(rows, name), np.int32) for name in names}
        positions = np.array(rows.positions, np.int32)
        arrays |= {
            "hidden": hidden,
            "layer_embeddings": self.embeddings(rows.tokens, 1) if self._tables[1:] else None,
            "inputs": rows.inputs,
            "final_states": final_states,
            "rotary": np.hstack([rotary.table(positions) for rotary in self._rotaries]),
            "query_scales": self.shape.rotary.query_scales(arrays["slots"]),
            "logits": logits,
        }
        addresses = {name: abi.address(array) for name, array in arrays.items()}
        batch = abi.Batch(**addresses, rows=len(hidden), wanted_count=len(rows.wanted))
        abi.library().tl_forward(self._handle, batch)

    def log_chances(self, logits: Floats, picks: list[list[int]]) -> list[Floats]:
        """Gives the log-probabilities of some tokens in each row of logits."""
        tokens = np.array([token for own in picks for token in own], np.int32)
        starts = np.cumsum([0, *map(len, picks)], dtype=np.int32)
        chances = np.empty(len(tokens), np.float32)
        arrays = map(abi.address, [tokens, starts, chances])
        abi.library().tl_log_chances(self._handle, abi.address(logits), len(picks), *arrays)
        return np.split(chances, starts[1:-1])[: len(picks)]


def _cache_part(shape: Architecture, plain_bits: int) -> str:
    """Names the packing of these weights in the cache of packed models."""
    if shape.drafts_for:
        return "own drafter"
    return "all" if plain_bits == 8 else "drafter"


def _place_rotaries(model: abi.Model, shape: Architecture) -> list[Rotary]:
    """Lists the kinds of RoPE, and tells each layer where its table lies among theirs."""
    kinds: dict[tuple[bytes, float], tuple[Rotary, int]] = {}
    for index, layer in enumerate(shape.each_layer):
        rotary = layer.rotary
        size = 2 * len(layer.rotary.frequencies)
        kind = (rotary.frequencies.tobytes(), rotary.magnitude)
        if kind not in kinds:
            kinds[kind] = rotary, model.rotary_width
            model.rotary_width += size
        model.layers[index].rotary_start = kinds[kind][1]
        model.layers[index].rotary_dim = size if shape.rotated[index] else 0
    return [rotary for rotary, _ in kinds.values()]


def _place_pages(model: abi.Model, layout: Layout, pages: int | None) -> list[PagePool]:
    """Makes the pools of pages, and points each layer at its part of them."""
    pools = []
    for number, each in enumerate(layout.pools):
        pools.append(PagePool(pages or layout.pages_in(each), each.page_bytes))
        for index, start in each.starts.items():
            layer = model.layers[index]
            layer.cache = pools[-1].memory.ctypes.data + start
            layer.pool = number
            layer.page_bytes = each.page_bytes
    return pools


def _borrow_pages(model: abi.Model, shape: Architecture, lender: Engine) -> list[PagePool]:
    """Points each layer at the cache that it reads in another engine."""
    for index, own in enumerate(shape.each_layer):
        layer = model.layers[index]
        source = lender._model.layers[own.cache_of]
        layer.cache = source.cache
        layer.pool = source.pool
        layer.page_bytes = source.page_bytes
    return lender.pools


def _place_states(model: abi.Model, layout: Layout) -> PagePool | None:
    """Makes the pool of recurrent states, if the model has any."""
    if not layout.state_floats:
        return None
    pool = PagePool(POOL_STATES, layout.state_floats * FLOAT_BYTES)
    model.states = abi.address(pool.memory)
    model.state_floats = layout.state_floats
    for index, start in layout.state_starts.items():
        model.layers[index].delta.state_start = start
    return pool


def _release(engine: int | None, files: list[BinaryIO]) -> None:
    """Frees the engine and closes its files."""
    abi.library().tl_destroy(engine)
    for file in files:
        file.close()
