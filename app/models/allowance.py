"""How much a model may read and write for a request that the writer waits for."""

import math
from dataclasses import dataclass

from taleloom.app.models.loading import LoadedModel
from taleloom.app.models.speeds import (
    WORDS_PER_TOKEN,
    expected_reading_seconds,
    expected_words_per_second,
)

# How long a writer is asked to wait for each of the two. A small model makes less use of more.
READING_SECONDS = 90
WRITING_SECONDS = 60
SMALL_MODELS_SHARE = 1 / 3
LEAST_READ = 1024  # tokens, however slow the model is
LEAST_WRITTEN = 64
MOST_READ_BY_SMALL = 4096  # it loses the thread of more
MOST_WRITTEN_BY_SMALL = 128
ANSWER_SHARE = 1 / 8  # of the context


@dataclass(frozen=True)
class Allowance:
    """The tokens that a proposal, a revision, a synopsis or a question may read and write."""

    reads: int
    writes: int

    def answer(self, least: int, most: int) -> int:
        """Gives the tokens for an answer that needs some, and has no use for more than so many."""
        return min(max(self.writes, least), most)


def allowance_of(loaded: LoadedModel) -> Allowance:
    """Gives a model's allowance, from its context and its speed.

    Speeds count in powers of two, so that the noise of a timing seldom changes a prompt.
    """
    reading, writing = _speeds(loaded)
    limit = loaded.model.context_limit
    share = 1 if loaded.follows_plans else SMALL_MODELS_SHARE
    reads = min(_rounded(reading * READING_SECONDS * share, LEAST_READ), limit)
    writes = min(_rounded(writing * WRITING_SECONDS * share, LEAST_WRITTEN), limit * ANSWER_SHARE)
    if not loaded.follows_plans:
        reads = min(reads, MOST_READ_BY_SMALL)
        writes = min(writes, MOST_WRITTEN_BY_SMALL)
    return Allowance(int(reads), int(writes))


def _speeds(loaded: LoadedModel) -> tuple[float, float]:
    """Gives the tokens that a model reads and writes in a second.

    The native engine's kernels can be timed beforehand. Until any other has been seen at work, a
    server or a GPU is taken to be fast, and a processor to be slow.
    """
    plan = loaded.plan
    if seconds := expected_reading_seconds(plan):
        return plan.context_limit / seconds, expected_words_per_second(plan) / WORDS_PER_TOKEN
    is_on_processor = not loaded.server and plan.device == "cpu" and not plan.gpu_layers
    unseen = 0 if is_on_processor else math.inf
    pace = loaded.batch.pace
    return pace.reading or unseen, pace.writing or unseen


def _rounded(tokens: float, least: int) -> float:
    """Rounds a number of tokens to the nearest power of two, and to no fewer than so many."""
    return tokens if tokens == math.inf else 2.0 ** round(math.log2(max(tokens, least)))
