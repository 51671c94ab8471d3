"""Fits the end of a text into the model's context."""

import math

from taleloom.app.generation.request import Request
from taleloom.app.settings import Writing
from taleloom.backends.errors import TaleloomError
from taleloom.backends.model import Model, Prompt

CHARACTERS_PER_TOKEN = 8  # about twice what prose averages
STEPS_PER_CONTEXT = 4


def continuation(model: Model, text: str, settings: Writing, raw: bool = False) -> Request:
    """A request to continue `text`.

    A word's token carries the space before it, so a closing space would spoil the next word. Unless
    `raw`, the model reads the text without it, and must then write it itself.
    """
    space_typed = not raw and text.endswith(" ") and not text[-2:].isspace()
    tokens = _fit(model, text[:-1] if space_typed else text, model.context_limit - settings.tokens)
    return Request(Prompt(tokens), settings, space_typed=space_typed, blank_page=not text)


def _fit(model: Model, text: str, room: int) -> list[int]:
    """Old text leaves in large steps, so that the next passage finds its prompt in the cache."""
    tokenizer = model.tokenizer
    budget = room - len(tokenizer.start_ids)
    if budget < 1:
        raise TaleloomError(
            f"A passage of {model.context_limit - room:,} tokens leaves no room for the story in a "
            f"context of {model.context_limit:,}. Ask for fewer tokens."
        )
    span = budget * CHARACTERS_PER_TOKEN
    tokens = tokenizer.encode(text[max(0, len(text) // span - 1) * span :])
    if not tokens:
        return list(tokenizer.blank_page_ids or tokenizer.encode("\n"))
    step = math.ceil(budget / STEPS_PER_CONTEXT)
    dropped = math.ceil(max(0, len(tokens) - budget) / step) * step
    return tokenizer.start_ids + tokens[dropped:]
