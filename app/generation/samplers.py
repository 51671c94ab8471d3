"""From one row of logits to one token.

A filter takes scores whose best is 0, and gives the positions that it keeps. The first one to run
leaves few, so the rest cost almost nothing whatever the vocabulary.
"""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from taleloom.app.settings import Writing
from taleloom.backends.model import Floats

Positions = NDArray[np.intp]


def keep_top_k(scores: Floats, top_k: float) -> Positions:
    k = int(top_k)
    return np.sort(np.argpartition(scores, -k)[-k:]) if k < len(scores) else np.arange(len(scores))


def keep_top_p(scores: Floats, top_p: float) -> Positions:
    weights = np.exp(scores)
    total = float(weights.sum(dtype=np.float64))
    # Tokens below this floor cannot add up to what is left out, so they need no sorting.
    floor = min(1.0, total * (1 - top_p) / len(scores))
    likely = np.flatnonzero(weights >= floor)
    ranked = likely[np.argsort(-weights[likely], kind="stable")]
    return ranked[: np.cumsum(weights[ranked], dtype=np.float64).searchsorted(top_p * total) + 1]


def keep_min_p(scores: Floats, min_p: float) -> Positions:
    return np.flatnonzero(scores >= math.log(min_p))


def penalise_repetition(logits: Floats, history: NDArray[np.intp], settings: Writing) -> None:
    """KoboldAI's penalty, in place. A token that occurs twice takes its newest factor."""
    window, slope = settings.repetition_range, settings.repetition_slope
    recent = history[-window:] if window else history
    factors = np.array(settings.repetition_penalty, np.float32)
    if slope and window > 1:
        factors = _sloped_factors(settings.repetition_penalty, window, slope)[-len(recent) :]
    before = logits[recent]
    logits[recent] = np.where(before > 0, before / factors, before * factors)


@lru_cache(maxsize=8)
def _sloped_factors(penalty: float, window: int, slope: float) -> Floats:
    age = np.linspace(-1, 1, window)
    curve = slope * age / np.maximum(1 + np.abs(age) * (slope - 1), slope * np.abs(age))
    return (1 + (penalty - 1) * (curve + 1) / 2).astype(np.float32)


def sample(
    logits: Floats, history: NDArray[np.intp], settings: Writing, chance: float
) -> int | None:
    """The token that a `chance` from 0 to 1 picks, or None if all are banned. Uses up `logits`."""
    if settings.repetition_penalty != 1 and len(history):
        with np.errstate(over="ignore"):
            penalise_repetition(logits, history, settings)
    best = logits.max()
    if not np.isfinite(best):
        best = np.nan_to_num(logits, copy=False, nan=-np.inf, neginf=-np.inf).max()
    if best == -np.inf:
        return None
    if settings.temperature == 0:
        return int(logits.argmax())
    with np.errstate(over="ignore"):
        scores = np.subtract(logits, best, out=logits)
    tokens: Positions | None = None
    filters: list[tuple[Callable[[Floats, float], Positions], float, float]] = [
        (keep_top_k, settings.top_k, 0),
        (keep_top_p, settings.top_p, 1),
        (keep_min_p, settings.min_p, 0),
    ]
    for keep, value, off in filters:
        if value != off:
            kept = keep(scores, value)
            tokens, scores = kept if tokens is None else tokens[kept], scores[kept]
    position = _draw(scores, settings.temperature, chance)
    return position if tokens is None else int(tokens[position])


def _draw(scores: Floats, temperature: float, chance: float) -> int:
    """Picks the first position whose running sum exceeds a mark, so never one of weight zero."""
    with np.errstate(over="ignore"):
        sums = np.cumsum(np.exp(scores.astype(np.float64) / temperature))
    mark = min(chance * sums[-1], math.nextafter(sums[-1], 0))
    return int(sums.searchsorted(mark, side="right"))
