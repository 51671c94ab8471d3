"""A voice that has been learnt: its changes to a model's logits, and the words that show it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taleloom.backends.interface.model import AnyModel, Floats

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
        habits = [*self.learnt.raised, *self.learnt.lowered]
        habits.sort(key=lambda habit: -abs(habit.change))
        biases = {}
        for habit in habits[:MOST_SERVER_BIASES]:
            first, *others = model.tokenizer.encode_within(f" {habit.word}")
            if not others:
                biases[first] = round(self.strength * habit.change, 3)
        return biases
