"""Puts the most promising of a passage's alternatives first."""

import math
from statistics import fmean

from taleloom.app.context.excerpt import Excerpt
from taleloom.app.generation.probabilities import TokenProbabilities
from taleloom.app.generation.request import EARLY_ENDS, Completion
from taleloom.app.writing.directing.beat_ends import told_share
from taleloom.app.writing.directing.slips import Slips

LEAST_CHANCE = 1e-4
# In nats a token, by which most alternatives of one passage differ less than 0.5.
SLIP_COST = 0.5
BEAT_WORTH = 2


def by_promise(
    excerpt: Excerpt, passages: list[Completion], considered: dict[int, list[TokenProbabilities]]
) -> list[Completion]:
    """Sorts alternatives, the best first. Each keeps its index.

    The best is whole, has no slip, tells its beat, and is the likeliest text to the model itself.
    """
    slips = Slips(excerpt)

    def promise(passage: Completion) -> tuple[bool, float]:
        """Gives whether an alternative is whole, and its score."""
        is_whole = bool(passage.text.strip()) and passage.finish not in {"stopped", *EARLY_ENDS}
        chances = [max(token.chance, LEAST_CHANCE) for token in considered.get(passage.index, [])]
        score = fmean(map(math.log, chances)) if chances else 0
        score += BEAT_WORTH * told_share(excerpt.beat, passage.text)
        return is_whole, score - SLIP_COST * slips.count(passage.text)

    return sorted(passages, key=promise, reverse=True)
