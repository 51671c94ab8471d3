"""Some paragraphs that a model has read, in which it can score changes."""

import math
from bisect import bisect_right
from collections.abc import Callable

import numpy as np

from taleloom.app.checking.proofreading.changes import Change
from taleloom.app.models.loading import LoadedModel
from taleloom.app.models.reader import Branch, Reader
from taleloom.backends.interface.model import Floats

SPARE_TOKENS = 24  # of the context, for a change that is longer than what it replaces


class Block:
    """A text that a model reads as one sequence, and what it expected there."""

    def __init__(self, loaded: LoadedModel, reader: Reader, text: str) -> None:
        """Encodes as much of the text as the context holds."""
        model = loaded.local
        self._reader = reader
        self._tokenizer = model.tokenizer
        self.text = text
        opening = model.tokenizer.start_ids or model.tokenizer.encode_within("\n")
        tokens, starts = model.tokenizer.encode_with_starts(text)
        room = model.context_limit - len(opening) - SPARE_TOKENS
        self.tokens = opening + tokens[:room]
        self.starts = [*([-1] * len(opening)), *[*starts, len(text)][: room + 1]]
        self.end = self.starts[-1]
        self._surprises: Floats = np.zeros(len(self.tokens), np.float32)
        self._chances: dict[int, dict[int, float]] = {}

    def token_at(self, position: int) -> int:
        """Gives the first token of the character at a position."""
        index = bisect_right(self.starts, position) - 1
        while self.starts[index - 1] == self.starts[index]:
            index -= 1
        return index

    def read(self, wanted: dict[int, list[int]], first: int) -> None:
        """Reads the text, and notes the chances of the `wanted` tokens in the place of each."""
        indexes = range(first, len(self.tokens))
        picks = [[self.tokens[index], *wanted.get(index, [])] for index in indexes]
        rows = self._reader.read(self.tokens[:-1], picks)
        for index, own, row in zip(indexes, picks, rows, strict=True):
            self._surprises[index] = -row[0]
            self._chances[index] = dict(zip(own[1:], row[1:].tolist(), strict=True))

    def surprise(self, first: int, last: int) -> float:
        """Gives the negative log-probability of some tokens of the text."""
        return float(self._surprises[first:last].sum())

    def chance(self, index: int, token: int) -> float:
        """Gives the log-probability of a wanted token in another's place."""
        return self._chances[index].get(token, -math.inf)

    def tokens_of(self, change: Change, following: int) -> list[int]:
        """Gives the tokens of a change and so many after it, from where the text would differ."""
        first, last = self._window(change, following)
        before = self.text[self.starts[first] : change.start]
        after = self.text[change.end : self.starts[last]]
        return self._tokenizer.encode_within(before + change.new + after)[
            : last - first + SPARE_TOKENS
        ]

    def scored(self, changes: list[Change], following: Callable[[Change], int]) -> list[Change]:
        """Gives each change with the nats that it gains, up to some `following` tokens after it."""
        versions = [(each, self.tokens_of(each, following(each))) for each in changes]
        versions = [(each, tokens) for each, tokens in versions if len(tokens) > 1]
        branches = [Branch(self.token_at(each.start), tokens) for each, tokens in versions]
        scored = []
        for (change, tokens), others in zip(versions, self._reader.scored(branches), strict=True):
            first, last = self._window(change, following(change))
            gain = self.chance(first, tokens[0]) + others + self.surprise(first, last)
            scored.append(change._replace(gain=gain))
        return scored

    def _window(self, change: Change, following: int) -> tuple[int, int]:
        """Gives the tokens of the text by which a change is judged."""
        last = bisect_right(self.starts, max(change.end, change.reach) - 1) + following
        return self.token_at(change.start), min(last, len(self.tokens))
