"""Has a model read a text once, and then score other versions of its parts at little cost."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from taleloom.app.models.loading import LoadedModel
from taleloom.backends.interface.chances import chances_after, log_probabilities
from taleloom.backends.interface.model import Feed, Floats, Prompt, Sequence
from taleloom.backends.system.errors import Cancelled, TaleloomError

STEP_TOKENS = 64  # so few that a writer who wants the model hardly waits
MOST_FORKS = 32
FULL = "The model's cache is full. Try again when it is idle."


class Branch(NamedTuple):
    """Tokens that follow the first `length` of those that have been read."""

    length: int
    tokens: list[int]


class Reader:
    """One sequence of a local model. It holds the model for a step at a time."""

    def __init__(
        self, loaded: LoadedModel, sequence: Sequence, stopped: Callable[[], bool]
    ) -> None:
        self._model = loaded.local
        self._alone = loaded.batch.alone
        self._sequence = sequence
        self._stopped = stopped

    def read(self, tokens: list[int], picks: list[list[int]]) -> list[Floats]:
        """Reads tokens, and gives the log-probabilities of some picks after each of the last."""
        first_wanted = len(tokens) - len(picks)
        chances: list[Floats] = []
        for start in range(0, len(tokens), STEP_TOKENS):
            chunk = tokens[start : start + STEP_TOKENS]
            wanted = min(len(chunk), max(0, start + len(chunk) - first_wanted))
            with self._turn():
                feeds = self._reserved([Feed(self._sequence, chunk, wanted)])
                chances += chances_after(self._model, feeds, picks[len(chances) :][:wanted])
        return chances

    def logits(self, tokens: list[int], wanted: int) -> Floats:
        """Reads a few tokens in one step, and gives the logits after each of the last `wanted`."""
        with self._turn():
            return self._model.step(self._reserved([Feed(self._sequence, tokens, wanted)]))

    def scored(self, branches: list[Branch]) -> Iterator[float]:
        """Yields the log-probability of each branch's tokens after its first."""
        shorter = [Branch(length, tokens[:-1]) for length, tokens in branches]
        done = 0
        while done < len(branches):
            with self._forked(shorter[done:]) as feeds:
                own = branches[done : done + len(feeds)]
                picks = [[token] for _, tokens in own for token in tokens[1:]]
                chances = iter(chances_after(self._model, feeds, picks))
            yield from (float(np.sum([*islice(chances, feed.wanted)])) for feed in feeds)
            done += len(feeds)

    def following(self, branches: list[Branch]) -> Iterator[Floats]:
        """Yields the log-probabilities of every token after each branch."""
        done = 0
        while done < len(branches):
            with self._forked(branches[done:]) as feeds:
                logits = self._model.step([replace(feed, wanted=1) for feed in feeds])
            yield from log_probabilities(logits)
            done += len(feeds)

    def close(self) -> None:
        """Ends the sequence, and leaves nothing in the cache."""
        with self._alone():
            self._drop(self._sequence)

    def _reserved(self, feeds: list[Feed]) -> list[Feed]:
        """Gives some feeds once the cache has room for them, or refuses."""
        if not self._model.reserve(feeds):
            raise TaleloomError(FULL)
        return feeds

    @contextmanager
    def _forked(self, branches: list[Branch]) -> Iterator[list[Feed]]:
        """Holds the model, with a feed for each of the first branches, for one step."""
        with self._turn():
            feeds = self._feeds(branches[:MOST_FORKS])
            try:
                yield feeds
            finally:
                for feed in feeds:
                    self._drop(feed.sequence)

    def _feeds(self, branches: list[Branch]) -> list[Feed]:
        """Forks the sequence for as many of the first branches as one step and the cache take."""
        model = self._model
        feeds: list[Feed] = []
        for length, tokens in branches:
            if feeds and sum(feed.wanted for feed in feeds) + len(tokens) > STEP_TOKENS:
                break
            fork = model.fork(self._sequence)
            model.rewind(fork, length)
            feeds.append(Feed(fork, tokens, len(tokens)))
        while feeds and not model.reserve(feeds):
            self._drop(feeds.pop().sequence)
        if not feeds:
            raise TaleloomError(FULL)
        return feeds

    def _drop(self, sequence: Sequence) -> None:
        """Closes a sequence so that it is not kept for reuse."""
        self._model.rewind(sequence, 0)
        self._model.close(sequence)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Holds the model for one step, or raises `Cancelled` if the work is to stop."""
        if self._stopped():
            raise Cancelled
        with self._alone():
            yield


def reader_for(loaded: LoadedModel, stopped: Callable[[], bool]) -> Reader:
    """Opens a reader at the start of a text. It must be closed."""
    with loaded.batch.alone():
        return Reader(loaded, loaded.local.open(Prompt([])), stopped)
