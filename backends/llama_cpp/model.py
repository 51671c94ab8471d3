"""The GGUF backend: llama.cpp turns tokens into logits, for all sequences in one batch."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import count, islice
from typing import Any

import numpy as np

from taleloom.backends.checkpoint.adapting import Adaptation
from taleloom.backends.checkpoint.kinds import GgufCheckpoint
from taleloom.backends.interface.model import Feed, Floats, Sequence, check_tokens
from taleloom.backends.interface.prefixes import PrefixCache
from taleloom.backends.llama_cpp.adapters import adapt
from taleloom.backends.llama_cpp.library import Weights, free_when_dropped, library, logged_cause
from taleloom.backends.llama_cpp.tokenizer import GgufTokenizer
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.progress import Progress, ignore_progress
from taleloom.backends.tokenizer.base import Tokenizer

CACHE_TYPES = {"f32": 0, "f16": 1}  # ggml's numbers
SPARE_TOKENS = 2048  # in the cache besides one full context, for alternatives
BATCH_TOKENS = 512
SEQUENCES = 64
RECURRENT_SEQUENCES = 8  # each has a state of its own, allocated at once
IDLE_SEQUENCES = 4


def sequence_count(checkpoint: GgufCheckpoint) -> int:
    """Returns how many sequences llama.cpp is asked to make room for."""
    return RECURRENT_SEQUENCES if checkpoint.recurrent else SEQUENCES


@dataclass
class _Slot:
    """One of llama.cpp's numbered sequences."""

    number: int
    cells: list[int] = field(default_factory=list)  # a label for each cached token; forks share


class GgufModel(PrefixCache):
    """A `Model` that runs in llama.cpp.

    A sequence may have fewer cells than tokens, and then reads the rest again at its next step.
    That happens when every slot is taken, or a recurrent state would have to be cut back.
    """

    def __init__(
        self,
        checkpoint: GgufCheckpoint,
        *,
        kv_cache: str,
        gpu_layers: int,
        context_limit: int,
        threads: int,
        adaptation: Adaptation | None = None,
        progress: Progress = ignore_progress,
    ) -> None:
        super().__init__(IDLE_SEQUENCES)
        llama = library()
        self._llama = llama
        weights = Weights(checkpoint, gpu_layers=gpu_layers, progress=progress)
        self.tokenizer: Tokenizer = GgufTokenizer(weights)
        self.context_limit = context_limit
        self.vocabulary_size = len(self.tokenizer.pieces)
        self.chunk_tokens = BATCH_TOKENS if gpu_layers else BATCH_TOKENS // 2
        self.kernels = f"llama.cpp-{'gpu' if gpu_layers else 'cpu'}"

        options = llama.llama_context_default_params()
        options.n_ctx = context_limit + SPARE_TOKENS
        options.n_batch = options.n_ubatch = BATCH_TOKENS
        options.n_seq_max = sequence_count(checkpoint)
        options.n_threads = options.n_threads_batch = threads
        options.type_k = options.type_v = CACHE_TYPES[kv_cache]
        options.kv_unified = True  # so that forks share their cells
        options.op_offload = bool(gpu_layers)  # or it would use a GPU for long prompts anyway
        options.swa_full = True  # so that a sliding window can be rewound
        self._context = llama.llama_init_from_model(weights.handle, options)
        if not self._context:
            raise TaleloomError(
                f"llama.cpp cannot make a cache for {checkpoint.source}: {logged_cause()}. "
                "Lower the context limit."
            )
        self._batch = llama.llama_batch_init(BATCH_TOKENS, 0, 1)
        free_when_dropped(self, _free, self._context, self._batch, weights)
        if adaptation:
            adapt(self._context, weights, adaptation)
        self._memory = llama.llama_get_memory(self._context)
        self._capacity: int = options.n_ctx
        self._slots: dict[Sequence, _Slot] = {}
        self._free_numbers = list(range(options.n_seq_max))[::-1]
        self._holders: Counter[int] = Counter()  # of each cell in use
        self._labels = count()

    def reserve(self, feeds: list[Feed]) -> bool:
        """Evicts idle sequences until a step has room. Returns False if it cannot have it."""
        slots = sum(feed.sequence not in self._slots for feed in feeds)
        cells = sum(len(self._unread(feed)) for feed in feeds)
        while slots > len(self._free_numbers) or len(self._holders) + cells > self._capacity:
            if not self._evict():
                return False
        return True

    def step(self, feeds: list[Feed]) -> Floats:
        """Feeds each sequence its tokens, and returns the logits that were wanted."""
        check_tokens(self, [token for feed in feeds for token in feed.tokens])
        if not self.reserve(feeds):
            raise TaleloomError("The KV cache is full. Ask for fewer alternatives or tokens.")
        rows: list[tuple[int, int, int, bool]] = []  # token, position, slot, logits wanted
        for feed in feeds:
            if feed.sequence not in self._slots:
                self._slots[feed.sequence] = _Slot(self._free_numbers.pop())
            slot = self._slots[feed.sequence]
            unread = self._unread(feed)
            first_wanted = len(slot.cells) + len(unread) - feed.wanted
            for position, token in enumerate(unread, len(slot.cells)):
                rows.append((token, position, slot.number, position >= first_wanted))
            self._hold(slot, list(islice(self._labels, len(unread))))
        try:
            starts = range(0, len(rows), BATCH_TOKENS)
            logits = np.concatenate([self._decode(rows[at : at + BATCH_TOKENS]) for at in starts])
        except BaseException:  # how much of the batch was cached is not known
            for feed in feeds:
                self._release(feed.sequence)
            raise
        for feed in feeds:
            feed.sequence.tokens += feed.tokens
        return logits

    def _decode(self, rows: list[tuple[int, int, int, bool]]) -> Floats:
        """Runs one batch of rows, and returns the logits of those that want them."""
        batch = self._batch
        batch.n_tokens = len(rows)
        for index, (token, position, number, wanted) in enumerate(rows):
            batch.token[index] = token
            batch.pos[index] = position
            batch.logits[index] = wanted
            batch.n_seq_id[index] = 1
            batch.seq_id[index][0] = number
        if self._llama.llama_decode(self._context, batch):
            raise TaleloomError(f"llama.cpp cannot run this model: {logged_cause()}.")
        shape = (sum(row[-1] for row in rows), self.vocabulary_size)
        if not shape[0]:
            return np.empty(shape, np.float32)
        logits = np.ctypeslib.as_array(self._llama.llama_get_logits(self._context), shape).copy()
        if np.isnan(logits).any():
            raise TaleloomError("The model's output is not a number; its file may be damaged.")
        return logits

    def _unread(self, feed: Feed) -> list[int]:
        """Lists the tokens that a feed must read: those not cached, and then its own."""
        slot = self._slots.get(feed.sequence)
        cached = len(slot.cells) if slot else 0
        return feed.sequence.tokens[cached:] + feed.tokens

    def _hold(self, slot: _Slot, cells: list[int]) -> None:
        """Adds cells to a slot."""
        slot.cells += cells
        self._holders.update(cells)

    def _share(self, source: Sequence, copy: Sequence) -> None:
        """Gives `copy` a slot on the cells of `source`, if a slot can be had."""
        while not self._free_numbers:
            other = self._idle_besides(source)
            if not other:
                return
            self._drop(other)
        if shared := self._slots.get(source):
            slot = _Slot(self._free_numbers.pop())
            self._slots[copy] = slot
            self._llama.llama_memory_seq_cp(self._memory, shared.number, slot.number, -1, -1)
            self._hold(slot, shared.cells)

    def _idle_besides(self, source: Sequence) -> Sequence | None:
        """Finds the oldest idle sequence other than `source`."""
        return next((other for other in self._idle if other is not source), None)

    def _trim(self, sequence: Sequence) -> None:
        """Frees the cells past a sequence's tokens, or all of them if llama.cpp cannot cut."""
        slot = self._slots.get(sequence)
        length = len(sequence.tokens)
        if slot and length < len(slot.cells):
            if length and self._llama.llama_memory_seq_rm(self._memory, slot.number, length, -1):
                self._drop_cells(slot, length)
            else:
                self._release(sequence)

    def _release(self, sequence: Sequence) -> None:
        """Frees a sequence's slot and all its cells."""
        slot = self._slots.pop(sequence)
        self._llama.llama_memory_seq_rm(self._memory, slot.number, -1, -1)
        self._drop_cells(slot, 0)
        self._free_numbers.append(slot.number)

    def _drop_cells(self, slot: _Slot, length: int) -> None:
        """Takes the cells past `length` from a slot."""
        for cell in slot.cells[length:]:
            self._holders[cell] -= 1
            if not self._holders[cell]:
                self._holders.pop(cell)
        del slot.cells[length:]


def _free(context: Any, batch: Any, weights: Weights) -> None:
    """Frees a context and its batch. It is given the weights so that they outlast the context."""
    library().llama_free(context)
    library().llama_batch_free(batch)
