"""A voice that has been learnt: its changes to a model's logits, and the words that show it."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taleloom.backends.interface.model import AnyModel, Floats
from taleloom.backends.tokenizer.base import Tokenizer

MOST_SERVER_BIASES = 64


class Habit(NamedTuple):
    """A word that the writer uses far more or far less than the model would."""

    word: str
    uses: int
    expected: float
    change: float  # of its logit


@dataclass(frozen=True, eq=False)
class LearntVoice:
    """What one model has learnt of a writer."""

    words: int  # that it has read
    raised: list[Habit]  # the most telling first
    lowered: list[Habit]
    changes: Floats  # of every token's logit
    pairs: NDArray[np.int64]  # in order: the token before times the vocabulary's size, plus a token
    pair_changes: Floats  # of that token's logit after that one


@dataclass(frozen=True)
class VoiceInUse:
    """A learnt voice at the strength that the writer has chosen."""

    learnt: LearntVoice
    strength: float

    def correct(self, logits: Floats, last_token: int) -> None:
        """Changes the logits that follow a token, in place."""
        learnt = self.learnt
        size = len(learnt.changes)
        logits += np.float32(self.strength) * learnt.changes
        first, end = np.searchsorted(learnt.pairs, [last_token * size, (last_token + 1) * size])
        logits[learnt.pairs[first:end] % size] += self.strength * learnt.pair_changes[first:end]

    def strongest(self, model: AnyModel) -> dict[int, float]:
        """Gives the largest changes as biases, for those words that are one token on a server."""
        changes = _changes_of_words(self.learnt, model.tokenizer)
        return {token: round(self.strength * change, 3) for token, change in changes.items()}


@lru_cache(maxsize=1)
def _changes_of_words(learnt: LearntVoice, tokenizer: Tokenizer) -> dict[int, float]:
    """Gives the strongest words' changes by token. Each word costs a request to the server."""
    habits = sorted([*learnt.raised, *learnt.lowered], key=lambda habit: -abs(habit.change))
    changes = {}
    for habit in habits[:MOST_SERVER_BIASES]:
        first, *others = tokenizer.encode_within(f" {habit.word}")
        if not others:
            changes[first] = habit.change
    return changes
