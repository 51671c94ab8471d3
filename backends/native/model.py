"""The native backend: what each sequence has cached, and the passes that a step is cut into."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate

import numpy as np

from taleloom.backends.checkpoint.adapting import Adaptation
from taleloom.backends.checkpoint.kinds import Checkpoint, GgufCheckpoint
from taleloom.backends.families.reading import architecture_of
from taleloom.backends.interface.model import Feed, Floats, Prompt, Sequence, check_feeds
from taleloom.backends.interface.prefixes import PrefixCache
from taleloom.backends.kernels import abi
from taleloom.backends.native.engine import Engine, Pass
from taleloom.backends.native.pages import Bytes, PageTables
from taleloom.backends.native.states import States
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.progress import Progress, ignore_progress
from taleloom.backends.tokenizer.base import Tokenizer
from taleloom.backends.tokenizer.folder import FolderTokenizer
from taleloom.backends.tokenizer.gguf import NativeGgufTokenizer
from taleloom.backends.vision.encoder import open_picture_encoder
from taleloom.backends.vision.tokens import grid_positions

IDLE_SEQUENCES = 16


class NativeModel(PrefixCache):
    """A `Model` whose logits for a sequence depend on its tokens alone, to the last bit.

    A delta net cannot go back to any token, nor can a sliding layer that has given up its pages.
    A sequence may therefore have cached fewer tokens than it has, and reads the rest again.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        *,
        kv_cache: str,
        context_limit: int,
        threads: int,
        pages: int | None = None,
        plain_bits: int = 8,
        adaptation: Adaptation | None = None,
        progress: Progress = ignore_progress,
    ) -> None:
        super().__init__(IDLE_SEQUENCES)
        shape = architecture_of(checkpoint)
        self.tokenizer = tokenizer_of(checkpoint)
        engine = Engine(
            checkpoint,
            shape,
            kv_cache=kv_cache,
            context_limit=context_limit,
            threads=threads,
            pages=pages,
            plain_bits=plain_bits,
            progress=progress,
            adaptation=adaptation,
        )
        self.engine = engine
        self.adapter_fingerprint = adaptation.fingerprint if adaptation else ""
        self.picture_encoder = open_picture_encoder(checkpoint, self.tokenizer, threads)
        self.checkpoint = checkpoint
        self.threads = threads
        self.context_limit = context_limit
        self.vocabulary_size = shape.vocabulary
        self.context_bytes = engine.layout.context_bytes
        self.chunk_tokens = engine.layout.pass_rows
        self.kernels = abi.chosen_kernels()
        self.pool = engine.pools[0]
        self._on_grid = shape.rotary.axes is not None
        self._tables = [
            PageTables(pool, window=each.window, held=each.held, pass_rows=self.chunk_tokens)
            for pool, each in zip(engine.pools, engine.layout.pools, strict=True)
        ]
        self._states = States(engine.state_pool, self._open) if engine.state_pool else None
        self._stores: list[States | PageTables] = [*filter(None, [self._states]), *self._tables]
        # The numbers of the stores, as `memory_of` and `open_unfilled` have them.
        self.state_store = self._stores.index(self._states) if self._states else None
        self.page_stores = [self._stores.index(tables) for tables in self._tables]
        self.kv_cache = kv_cache
        # If a drafter asks: the last step's, for each sequence, with the slot of the first.
        self.final_states: dict[Sequence, tuple[int, Floats]] | None = None
        self._cached: dict[Sequence, int] = {}
        self._reading: set[Sequence] = set()  # have given no logits since they were opened

    def open(self, prompt: Prompt) -> Sequence:
        """Starts a sequence from the longest cached start of the prompt."""
        sequence = super().open(prompt)
        if len(self._stores) > 1:
            self._reading.add(sequence)
        return sequence

    def close(self, sequence: Sequence) -> None:
        """Leaves a sequence idle, for later ones to start from."""
        self._reading.discard(sequence)
        super().close(sequence)

    def reserve(self, feeds: list[Feed]) -> bool:
        """Evicts idle sequences until a step has room. Returns False if it cannot have it."""
        growth = {feed.sequence: self._unread(feed) for feed in feeds if feed.tokens}
        layout = self.engine.layout
        pool = self.engine.pools[-1]
        while pool.used > layout.usual_pages(layout.pools[-1]) and self._evict():
            pass
        while not all(store.has_room(growth) for store in self._stores):
            if not self._evict():
                return False
        return True

    def step(self, feeds: list[Feed]) -> Floats:
        """Feeds each sequence its tokens, and returns the logits that were wanted."""
        if len({feed.sequence for feed in feeds} & self._open) != len(feeds):
            raise ValueError("each feed needs an open sequence of its own")
        check_feeds(self, feeds)
        if not self.reserve(feeds):
            raise TaleloomError("The KV cache is full.")
        logits = np.empty((sum(feed.wanted for feed in feeds), self.vocabulary_size), np.float32)
        done = 0
        fed = [feed for feed in feeds if feed.tokens]
        is_kept = self.final_states is not None
        kept_rows = len(logits) if is_kept else 0
        states = np.empty((kept_rows, self.engine.shape.width), np.float32)
        try:
            for rows in self._passes(fed):
                self.engine.forward(rows, logits[done:], states[done:] if is_kept else None)
                done += len(rows.wanted)
        except BaseException:  # how much of the step was cached is not known
            for feed in fed:
                self._cut(feed.sequence, 0)
            raise
        if self.final_states is not None:
            self.final_states = {}
            ends = accumulate(feed.wanted for feed in fed)
            for feed, end in zip(fed, ends, strict=True):
                first_slot = len(feed.sequence.tokens) + len(feed.tokens) - feed.wanted
                self.final_states[feed.sequence] = (first_slot, states[end - feed.wanted : end])
        for feed in fed:
            feed.sequence.tokens += feed.tokens
            if feed.wanted and feed.sequence in self._reading:
                self._keep_for_retry(feed)
        return logits

    def log_chances(self, logits: Floats, picks: list[list[int]]) -> list[Floats]:
        """Gives the log-probabilities of some tokens in each row, which only the engine reads."""
        return self.engine.log_chances(logits, picks)

    def memory_of(self, sequence: Sequence) -> dict[tuple[int, int], Bytes]:
        """Returns all that a sequence has cached, by store and by the length it ends at."""
        length = self._cached.get(sequence, 0)
        return {
            (number, end): memory
            for number, store in enumerate(self._stores)
            for end, memory in store.memory_of(sequence, length).items()
        }

    def open_unfilled(self, tokens: list[int], offered: list[tuple[int, int]]) -> Sequence:
        """Opens a sequence of as many of the tokens as the offered pieces allow.

        Its memory is not filled: fill `memory_of` it, or rewind it to 0.
        """
        sequence = self.fork(Sequence())
        sequence.tokens = list(tokens)
        self._cached[sequence] = len(tokens)
        is_placed = False
        with suppress(TaleloomError):  # memory has run out, which the next step will say
            is_placed = self._place(sequence, offered)
        self.rewind(sequence, self._usable(sequence, len(tokens)) if is_placed else 0)
        return sequence

    def page_tables(self, sequence: Sequence) -> list[list[int]] | None:
        """Returns a sequence's table in each pool, or None unless all its tokens are cached."""
        is_whole = self._cached.get(sequence) == len(sequence.tokens)
        return [tables.of(sequence) for tables in self._tables] if is_whole else None

    def _place(self, sequence: Sequence, offered: list[tuple[int, int]]) -> bool:
        """Gives a sequence unfilled memory in every store. Returns False if there is no room."""
        for number, store in enumerate(self._stores):
            ends = [end for store_number, end in offered if store_number == number]
            while not store.place(sequence, ends, len(sequence.tokens)):
                if not self._evict():
                    return False
        return True

    def _unread(self, feed: Feed) -> range:
        """Gives the slots that a feed must read: those not cached, and then its own."""
        cached = self._cached.get(feed.sequence, 0)
        return range(cached, len(feed.sequence.tokens) + len(feed.tokens))

    def _passes(self, feeds: list[Feed]) -> Iterator[Pass]:
        """Cuts the feeds into passes of at most `chunk_tokens` rows."""
        rows = Pass([[] for _ in self._tables])
        for feed in feeds:
            slots = self._unread(feed)
            while slots:
                room = self.chunk_tokens - len(rows.tokens)
                self._add(rows, feed, slots[:room], slots.stop - feed.wanted)
                slots = slots[room:]
                if len(rows.tokens) == self.chunk_tokens:
                    yield rows
                    rows = Pass([[] for _ in self._tables])
        if rows.tokens:
            yield rows

    def _add(self, rows: Pass, feed: Feed, slots: range, first_wanted: int) -> None:
        """Adds the rows of some of a feed's slots to a pass."""
        sequence = feed.sequence
        known = len(feed.sequence.tokens)
        new = slice(max(0, slots.start - known), max(0, slots.stop - known))
        tokens = sequence.tokens[slots.start : slots.stop] + feed.tokens[new]
        rows.wanted += [row for row, at in enumerate(slots, len(rows.tokens)) if at >= first_wanted]
        rows.tokens += tokens
        rows.slots += slots
        if self._on_grid:
            rows.positions += grid_positions((sequence.tokens + feed.tokens)[: slots.start], tokens)
        else:
            rows.positions += slots
        for tables, starts in zip(self._tables, rows.table_starts, strict=True):
            starts += [len(rows.page_tables)] * len(slots)
            rows.page_tables += tables.extend(sequence, slots)
        if self._states:  # a retry or a ban is likely to come back to where reading ended
            is_writing = (len(slots) == 1 or feed.tentative) and sequence not in self._reading
            kept = 0 if is_writing else first_wanted
            certain = known + len(feed.tokens) - feed.tentative
            rows.states += self._states.advance(sequence, slots, kept=kept, certain=certain)
        self._cached[sequence] = slots.stop

    def _keep_for_retry(self, feed: Feed) -> None:
        """Leaves an idle copy of the prompt, which holds on to what the passage gives up."""
        self._reading.remove(feed.sequence)
        if self._states:
            self._states.passages += 1
        prompt = self.fork(feed.sequence)
        self.rewind(prompt, len(prompt.tokens) - feed.wanted)
        self.close(prompt)

    def _usable(self, sequence: Sequence, length: int) -> int:
        """Finds the longest start, within `length`, that every store can go on from."""
        length = min(length, self._cached.get(sequence, 0))
        for store in self._stores:
            length = store.usable(sequence, length)
        return length

    def _share(self, source: Sequence, copy: Sequence) -> None:
        """Gives `copy` what `source` has cached."""
        self._cached[copy] = self._cached.get(source, 0)
        for store in self._stores:
            store.share(source, copy, self._cached[copy])

    def _trim(self, sequence: Sequence) -> None:
        """Frees what a sequence has cached past its tokens."""
        self._cut(sequence, self._usable(sequence, len(sequence.tokens)))

    def _cut(self, sequence: Sequence, length: int) -> None:
        """Frees what a sequence has cached past `length`."""
        for store in self._stores:
            store.trim(sequence, length)
        self._cached[sequence] = length
        if not length:
            del self._cached[sequence]


def tokenizer_of(checkpoint: Checkpoint) -> Tokenizer:
    """Loads the tokenizer of a GGUF file or of a folder."""
    if isinstance(checkpoint, GgufCheckpoint):
        return NativeGgufTokenizer(checkpoint.files[0])
    return FolderTokenizer(checkpoint.folder)
