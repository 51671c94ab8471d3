"""Perplexity: how well a model predicts a text."""

import math

from taleloom.app.generation.likelihood import log_likelihood
from taleloom.app.generation.request import Voice
from taleloom.backends.interface.model import Feed, Model, Prompt
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.progress import Progress, ignore_progress

CHARACTERS_PER_TOKEN = 64  # far more than any real text averages
MOST_SURPRISE = 700  # nats a token; the exponential of much more would overflow a float


def first_tokens(model: Model, text: str, count: int) -> list[int]:
    """Gives a text's first `count` tokens, and encodes no more of it than that needs."""
    beginning = text[: (count + 16) * CHARACTERS_PER_TOKEN]
    return model.tokenizer.encode(beginning)[:count]


def perplexity(
    model: Model,
    tokens: list[int],
    progress: Progress = ignore_progress,
    voice: Voice | None = None,
) -> float:
    """Reads the tokens as one sequence, and gives the perplexity of all but the first."""
    if len(tokens) < 2:
        raise TaleloomError("The text is too short to score: it needs at least two tokens.")
    if len(tokens) > model.context_limit:
        raise TaleloomError(
            f"{len(tokens):,} tokens do not fit the context limit of {model.context_limit:,}."
        )
    sequence = model.open(Prompt([]))
    surprise = 0.0
    try:
        for start in range(0, len(tokens) - 1, model.chunk_tokens):
            progress("Scoring", start, len(tokens))
            following = tokens[start + 1 : start + 1 + model.chunk_tokens]
            chunk = tokens[start : start + len(following)]
            logits = model.step([Feed(sequence, chunk, wanted=len(chunk))])
            if voice:
                for row, token in zip(logits, chunk, strict=True):
                    voice.correct(row, token)
            surprise -= log_likelihood(logits, following)
    finally:
        model.close(sequence)
    if not math.isfinite(surprise):
        raise TaleloomError("The model's output is not a number; its weights may be damaged.")
    mean_surprise = surprise / (len(tokens) - 1)
    return math.exp(min(mean_surprise, MOST_SURPRISE))
