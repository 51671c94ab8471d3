"""Token healing: a text may end inside what the model would read as one token.

The prompt's last tokens are then backed over, and the first token written must spell them and more.
The model's own chances decide whether to, so a finished word is left alone and "quietl" is not.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from taleloom.app.generation.bans import banned_ids
from taleloom.app.generation.request import Request
from taleloom.app.text.prose import joins
from taleloom.backends.interface.model import Floats, Model
from taleloom.backends.tokenizer.base import Tokenizer

MOST_TOKENS = 4  # that are backed over
WORD_GOES_ON = 0.03  # the odds, before the model is asked, that a writer has stopped inside a word
EXPECTED_WORD = 3e-4  # a last word with this chance is whole, whatever longer one is likelier
LEAST_SHARE = 0.2  # of the likeliest boundary's chance, for another to be drawn


@dataclass(frozen=True)
class Boundary:
    """A place near the prompt's end from which the model may write it again."""

    tokens: int  # how many of the prompt's are backed over
    typed: bytes  # what they spell
    allowed: NDArray[np.intp]  # the tokens that spell this and more


def boundaries(tokenizer: Tokenizer, prompt: list[int], banned: NDArray[np.intp]) -> list[Boundary]:
    """Lists the ways to back over the prompt's last tokens, the shortest first."""
    found = []
    typed = b""
    for count, token in enumerate(prompt[:0:-1][:MOST_TOKENS], 1):
        is_text = type(token) is int and token not in tokenizer.special_ids  # and no picture
        if not is_text or token >= len(tokenizer.pieces):
            break
        typed = tokenizer.pieces[token] + typed
        if typed.endswith(b"\n\n"):  # the paragraph has plainly ended
            break
        longer = [id_ for id_ in tokenizer.ids_starting(typed) if tokenizer.pieces[id_] != typed]
        allowed = np.setdiff1d(np.array(longer, np.intp), banned)
        if len(allowed):
            found.append(Boundary(count, typed, allowed))
    return found


def boundaries_for(model: Model, request: Request, banned: NDArray[np.intp]) -> list[Boundary]:
    """Lists the boundaries that a request may use on this model, if it heals at all."""
    if not request.heals or request.space_typed:
        return []
    unknown = np.arange(model.vocabulary_size, len(model.tokenizer.pieces))
    ways = boundaries(model.tokenizer, request.prompt.tokens, np.concatenate([banned, unknown]))
    return [way for way in ways if way.tokens < model.chunk_tokens]


def tokens_with_logits(ways: list[Boundary]) -> int:
    """Counts the prompt's last tokens that are read again for each passage."""
    return 1 + max((way.tokens for way in ways), default=0)


def settled_prompt(model: Model, request: Request) -> list[int]:
    """Gives the prompt's tokens that no healing backs over, which can be read ahead of time."""
    ways = boundaries_for(model, request, banned_ids(model, request))
    return request.prompt.tokens[: -tokens_with_logits(ways)]


class Healing:
    """The chances that the text ends inside a longer token, for each boundary.

    `logits` are for the prompt's last few tokens, as far back as the boundaries reach.
    """

    def __init__(
        self, ways: list[Boundary], prompt: list[int], logits: Floats, pieces: list[bytes]
    ) -> None:
        with np.errstate(invalid="ignore"):
            rows = np.exp(logits[:-1] - logits[:-1].max(axis=1, keepdims=True)).astype(np.float64)
            rows /= rows.sum(axis=1, keepdims=True)
        own = rows[np.arange(len(rows)), prompt[len(prompt) - len(rows) :]]
        weights = [own.prod()]
        is_word = pieces[prompt[-1]].startswith(b" ") and own[-1] >= EXPECTED_WORD
        goes_on = 0 if is_word else WORD_GOES_ON
        for way in ways:
            at = len(rows) - way.tokens
            last = way.typed.decode(errors="ignore")[-1:]
            rests = (pieces[id_][len(way.typed) :] for id_ in way.allowed)
            firsts = (rest.decode(errors="ignore")[:1] for rest in rests)
            odds = [goes_on if last and first and joins(last, first) else 1 for first in firsts]
            weights.append(own[:at].prod() * (rows[at, way.allowed] @ odds))
        self._ways = [None, *ways]
        self._weights = np.nan_to_num(weights)
        self._weights[self._weights < LEAST_SHARE * self._weights.max()] = 0

    def choose(self, chance: Callable[[], float], greedy: bool) -> Boundary | None:
        """Draws a boundary by its chance, or None to leave the prompt as it is."""
        if greedy or np.count_nonzero(self._weights) < 2:
            return self._ways[int(self._weights.argmax())]
        sums = np.cumsum(self._weights)
        return self._ways[int(sums.searchsorted(chance() * sums[-1], "right"))]
