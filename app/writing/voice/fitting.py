"""Works a voice out from what a model expected of a writer's text, and what stood there.

A token's logit changes by the logarithm of how often it was used over how often it was expected.
The same is then done for each token after each other token. Nothing is learnt of longer runs, so a
voice cannot copy the book, and nothing of names, so it brings nobody on stage.
"""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from taleloom.app.text.prose import count_words
from taleloom.app.writing.voice.learnt import Habit, LearntVoice
from taleloom.app.writing.voice.names import are_of_names, names_in
from taleloom.app.writing.voice.reading import Reading
from taleloom.backends.interface.model import Floats
from taleloom.backends.tokenizer.base import Tokenizer

PRIOR_USES = 2  # are added to both counts, so that a chance use proves little
# A long context shows the model much of the voice, so only these shares are corrected.
TOKEN_SHARE = 0.6
PAIR_SHARE = 0.7
LEAST_PAIR_CHANGE = 0.01
MOST_HABITS = 40  # of each kind
LEAST_SURPRISE = 2.5  # standard deviations, for a habit
LEAST_HABIT_RATIO = 1.5
LEAST_SECTIONS_SHARE = 0.15  # that have a raised word: one that is in fewer is a subject
SHORTEST_UNSEEN = 4  # letters of a word that the writer never uses; a shorter one may be a fragment
_WHOLE_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)?")

Counts = NDArray[Any]  # of uses, or of expected uses, which are not whole


def fitted_voice(
    tokenizer: Tokenizer, vocabulary_size: int, readings: dict[str, Reading]
) -> LearntVoice:
    """Gives the voice of some sections, each with the model's reading of it."""
    whole = Reading(*map(np.concatenate, zip(*readings.values(), strict=True)))
    names = names_in(readings)
    is_name = np.concatenate(
        [are_of_names(tokenizer, each.tokens.tolist(), names) for each in readings.values()]
    )
    expected = np.bincount(whole.expected_ids, whole.expected, vocabulary_size)
    uses = np.bincount(whole.tokens[~is_name], minlength=vocabulary_size)
    is_name_token = np.bincount(whole.tokens[is_name], minlength=vocabulary_size) > uses
    changes = TOKEN_SHARE * _log_ratio(uses, expected)
    changes[is_name_token] = 0
    pairs, pair_changes = _pair_changes(whole, is_name, changes)
    is_kept = ~is_name_token[pairs % vocabulary_size] & (abs(pair_changes) > LEAST_PAIR_CHANGE)
    raised, lowered = _habits(tokenizer, list(readings), uses, expected, changes)
    return LearntVoice(
        words=sum(map(count_words, readings)),
        raised=raised,
        lowered=lowered,
        changes=changes,
        pairs=pairs[is_kept],
        pair_changes=pair_changes[is_kept],
    )


def _log_ratio(uses: Counts, expected: Counts) -> Floats:
    """Gives the logarithm of uses over expected uses, drawn towards 0 where both are few."""
    ratio: Floats = np.log((uses + PRIOR_USES) / (expected + PRIOR_USES)).astype(np.float32)
    return ratio


def _pair_changes(
    whole: Reading, is_name: NDArray[np.bool_], changes: Floats
) -> tuple[NDArray[np.int64], Floats]:
    """Gives the pairs of tokens, with what is left to change of each once `changes` are made."""
    chances = whole.chances.astype(np.float32)
    unlisted = np.maximum(0, 1 - chances.sum(axis=1, keepdims=True))
    chances *= np.exp(changes)[whole.likeliest]
    chances /= chances.sum(axis=1, keepdims=True) + unlisted
    before = whole.before.astype(np.int64) * len(changes)
    expected_pairs = (before[:, None] + whole.likeliest).ravel()
    used_pairs = (before + whole.tokens)[~is_name]
    pairs, numbers = np.unique(np.concatenate([expected_pairs, used_pairs]), return_inverse=True)
    expected = np.bincount(numbers[: len(expected_pairs)], chances.ravel(), len(pairs))
    uses = np.bincount(numbers[len(expected_pairs) :], minlength=len(pairs))
    return pairs, PAIR_SHARE * _log_ratio(uses, expected)


def _habits(
    tokenizer: Tokenizer,
    sections: list[str],
    uses: Counts,
    expected: Counts,
    changes: Floats,
) -> tuple[list[Habit], list[Habit]]:
    """Lists the whole words that are raised, and those that are lowered, the most telling first."""
    vocabularies = [set(_WHOLE_WORD.findall(section.lower())) for section in sections]
    surprise = (uses - expected) / np.sqrt(np.maximum(expected, PRIOR_USES))
    is_marked = abs(changes) > TOKEN_SHARE * np.log(LEAST_HABIT_RATIO)
    marked = np.flatnonzero(is_marked & (abs(surprise) > LEAST_SURPRISE))
    raised = []
    lowered = []
    for token in sorted(marked.tolist(), key=lambda token: -abs(surprise[token] * changes[token])):
        piece = tokenizer.spell([token])[0].decode(errors="replace")
        word = piece.removeprefix(" ")
        if word == piece or not word.isalpha() or not word.islower():
            continue
        having = sum(word in vocabulary for vocabulary in vocabularies)
        habit = Habit(word, int(uses[token]), float(expected[token]), float(changes[token]))
        if habit.change > 0 and having >= LEAST_SECTIONS_SHARE * len(sections):
            raised.append(habit)
        elif habit.change < 0 and (having or len(word) >= SHORTEST_UNSEEN):
            lowered.append(habit._replace(uses=max(habit.uses, having)))
    return raised[:MOST_HABITS], lowered[:MOST_HABITS]
