"""The log-probabilities of a few tokens in each row, which is all that scoring a text needs."""

from typing import Protocol, runtime_checkable

import numpy as np

from taleloom.backends.interface.model import Feed, Floats, Model, check_tokens


@runtime_checkable
class Scorer(Protocol):
    """A model that works the log-probabilities out by itself."""

    def log_chances(self, logits: Floats, picks: list[list[int]]) -> list[Floats]:
        """Gives those of some tokens in each row of a step's logits."""


def chances_after(model: Model, feeds: list[Feed], picks: list[list[int]]) -> list[Floats]:
    """Runs a step, and gives the log-probabilities of the picked tokens in each wanted row."""
    if len(picks) != sum(feed.wanted for feed in feeds):
        raise ValueError("each wanted row needs its picks")
    check_tokens(model, [token for own in picks for token in own])
    logits = model.step(feeds)
    if isinstance(model, Scorer):
        return model.log_chances(logits, picks)
    return [row[own] for row, own in zip(log_probabilities(logits), picks, strict=True)]


def log_probabilities(logits: Floats) -> Floats:
    """Turns whole rows of logits into log-probabilities."""
    rows: Floats = logits - logits.max(axis=1, keepdims=True)
    rows -= np.log(np.exp(rows).sum(axis=1, keepdims=True))
    return rows
