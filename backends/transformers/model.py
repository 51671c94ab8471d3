"""The transformers backend. It cannot batch, so it runs its feeds in turn."""

import inspect
from copy import copy as shallow_copy
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from transformers import DynamicCache

from taleloom.backends.checkpoint.adapting import Adaptation
from taleloom.backends.checkpoint.kinds import Checkpoint
from taleloom.backends.interface.model import Feed, Floats, Sequence, check_tokens
from taleloom.backends.interface.prefixes import PrefixCache
from taleloom.backends.kernels.multiplier import Multiplier
from taleloom.backends.networks.low_rank import adapt
from taleloom.backends.networks.network import load_network
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.progress import Progress, ignore_progress
from taleloom.backends.tokenizer.base import Tokenizer
from taleloom.backends.tokenizer.folder import FolderTokenizer

DTYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}
CHUNK_TOKENS = {"cpu": 256, "cuda": 1024}
IDLE_SEQUENCES = 2  # each holds a whole cache of its own
ATTENTION_LAYERS = {"full_attention", "sliding_attention", "chunked_attention"}
CACHE_ARGUMENTS = ["cache", "past_key_values", "cache_params", "state"]
OUT_OF_MEMORY = "The GPU ran out of memory. Lower the context limit, or use the native backend."


class TransformersModel(PrefixCache):
    """A `Model` on transformers, in which each sequence has a cache of its own."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        *,
        precision: str,
        device: str,
        context_limit: int,
        threads: int,
        on_kernels: bool = False,
        adaptation: Adaptation | None = None,
        progress: Progress = ignore_progress,
    ) -> None:
        super().__init__(IDLE_SEQUENCES)
        torch.set_num_threads(threads)
        self.tokenizer: Tokenizer = FolderTokenizer(checkpoint.folder)
        multiplier = Multiplier(checkpoint, threads, progress) if on_kernels else None
        self.network = load_network(checkpoint, DTYPES[precision], multiplier, progress)
        try:
            self.network.to(device)
            if adaptation:
                adapt(self.network, adaptation, device)
        except torch.OutOfMemoryError as error:
            raise TaleloomError(OUT_OF_MEMORY) from error
        config = self.network.config.get_text_config()
        self.context_limit = context_limit
        self.vocabulary_size: int = config.vocab_size
        self.chunk_tokens = CHUNK_TOKENS[device]
        self.kernels = multiplier.kernels if multiplier else f"torch-{device}"
        self._device = device
        self._arguments = inspect.signature(self.network.forward).parameters
        self._cache_argument = next(
            (name for name in CACHE_ARGUMENTS if name in self._arguments), None
        )
        # A recurrent state cannot be cut back, so such a model reads again after a rewind.
        self._rewindable = (
            self._cache_argument in ("cache", "past_key_values")
            and not getattr(self.network, "_is_stateful", False)
            and set(getattr(config, "layer_types", None) or []) <= ATTENTION_LAYERS
        )
        self._caches: dict[Sequence, tuple[Any, int]] = {}  # with the number of tokens in each

    def reserve(self, feeds: list[Feed]) -> bool:
        """Always agrees, since a sequence's cache grows as it is needed."""
        return True

    def step(self, feeds: list[Feed]) -> Floats:
        """Reads the feeds in turn, and gives their wanted logits as [rows, vocabulary]."""
        check_tokens(self, [token for feed in feeds for token in feed.tokens])
        try:
            return np.concatenate([self._read(feed) for feed in feeds])
        except torch.OutOfMemoryError as error:
            self.forget()
            raise TaleloomError(OUT_OF_MEMORY) from error
        except (RuntimeError, ValueError, IndexError, TypeError, AttributeError) as error:
            raise TaleloomError(f"transformers cannot run this model: {error}") from error

    @torch.inference_mode()
    def _read(self, feed: Feed) -> Floats:
        """Reads one feed, after whatever its cache lacks, and gives the wanted logits."""
        # Taken out while in use: a pass that fails leaves the cache half written.
        cache, cached = self._caches.pop(feed.sequence, (None, 0))
        if not self._rewindable and len(feed.tokens) > 1:
            cache = None
            cached = 0
        tokens = feed.sequence.tokens[cached:] + feed.tokens
        options: dict[str, Any] = {}
        if self._cache_argument:
            # Without a config, every layer keeps all its tokens, sliding windows included.
            if cache is None and self._rewindable:
                cache = DynamicCache()
            options = {self._cache_argument: cache, "use_cache": True}
        if "logits_to_keep" in self._arguments:
            options["logits_to_keep"] = max(feed.wanted, 1)
        output = self.network(torch.tensor([tokens], device=self._device), **options)
        feed.sequence.tokens += feed.tokens
        cache = output.get(self._cache_argument)
        if cache is not None:
            self._caches[feed.sequence] = cache, len(feed.sequence.tokens)
        logits = output.logits[0]
        wanted: Floats = logits[len(logits) - feed.wanted :].float().cpu().numpy()
        if np.isnan(wanted).any():
            raise TaleloomError(
                "The model's output is not a number. Try --accuracy, or other weights."
            )
        return wanted

    @torch.inference_mode()
    def _share(self, source: Sequence, copy: Sequence) -> None:
        """Gives `copy` the cache of `source`, sharing its tensors where that is safe."""
        if source not in self._caches:
            return
        cache, cached = self._caches[source]
        if self._rewindable:  # its tensors are replaced and never changed, so they can be shared
            cache = shallow_copy(cache)
            cache.layers = [shallow_copy(layer) for layer in cache.layers]
        else:
            cache = deepcopy(cache)
        self._caches[copy] = cache, cached

    @torch.inference_mode()
    def _trim(self, sequence: Sequence) -> None:
        """Cuts the cache back to the sequence's tokens, or drops one that cannot be cut."""
        cache, cached = self._caches.get(sequence, (None, 0))
        length = len(sequence.tokens)
        if length >= cached:
            return
        if length and self._rewindable:
            cache.crop(length - cached)
            self._caches[sequence] = cache, length
        else:
            del self._caches[sequence]
