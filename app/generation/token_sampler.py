"""Chooses each next token of a request: bans, biases, then samplers."""

import re
from collections.abc import Callable

import numpy as np

from taleloom.app.generation.bans import banned_ids, ids_within_a_word
from taleloom.app.generation.penalties import (
    History,
    PhraseBias,
    is_inside_a_word,
    penalise_dry,
    penalise_written,
)
from taleloom.app.generation.probabilities import Odds
from taleloom.app.generation.request import Request
from taleloom.app.generation.samplers import Draw, draw
from taleloom.backends.interface.model import Floats, Model

QUOTED_TOKENS = 6  # enough for a name, and too few to copy a passage
QUOTED_BOOST = 2.0  # nats, for words that only the quoted tokens have, in a sentence left open
SEEN_BOOST = 0.5  # a small model makes too little of the words that came before
SEEN_TOKENS = 400
OPEN_SENTENCE = re.compile(rb"[\w,:;] ?\Z")
WORD = re.compile(rb" \w")


class TokenSampler:
    """The bans, biases, penalties and samplers of one request."""

    def __init__(self, model: Model, request: Request) -> None:
        self._request = request
        self._pieces = model.tokenizer.pieces
        self.banned = banned_ids(model, request)
        self._end_ids = [id_ for id_ in model.tokenizer.end_ids if id_ < model.vocabulary_size]
        self._banned_first = ids_within_a_word(model) if request.space_typed else None
        self._bias = PhraseBias(request.settings, model.tokenizer, model.vocabulary_size)
        self._quoted = _only_quoted(request, model)
        self._grammar = None
        if request.grammar:
            from taleloom.app.generation.grammar import Grammar

            self._grammar = Grammar(model.tokenizer, request.grammar)

    def choose(
        self,
        logits: Floats,
        prompt: History,
        written: list[int],
        chance: Callable[[], float],
        *,
        may_end: bool = False,
    ) -> tuple[int | None, Odds | None]:
        """Samples the next token, or None if all are banned, with the odds if they are wanted.

        It uses up `logits`. If the passage `may_end`, the default bans spare EOS.
        """
        of_ends = logits[self._end_ids]
        self._ban(logits, written)
        if may_end:
            logits[self._end_ids] = of_ends
        odds = Odds(logits, self._pieces) if self._request.explained else None
        drawn = self._draw(logits, prompt, written, chance)
        return drawn.token if drawn else None, odds

    def guess(
        self, logits: Floats, prompt: History, written: list[int], chance: Callable[[], float]
    ) -> Draw | None:
        """Samples from a drafter's logits what `choose` would probably give."""
        logits[prompt[-SEEN_TOKENS:].tolist() + written] += SEEN_BOOST
        self._ban(logits, written)
        return self._draw(logits, prompt, written, chance)

    def _ban(self, logits: Floats, written: list[int]) -> None:
        """Bans, in place, the tokens that may not follow what has been written."""
        logits[self.banned] = -np.inf
        if not written and self._banned_first is not None:
            logits[self._banned_first] = -np.inf
        if self._grammar:
            self._grammar.constrain(logits, written)

    def _draw(
        self, logits: Floats, prompt: History, written: list[int], chance: Callable[[], float]
    ) -> Draw | None:
        """Applies the biases and penalties, and samples. Inside a word, nothing is penalised."""
        settings = self._request.settings
        quoted = self._request.quoted
        if spared := self._request.unpenalised:
            prompt = np.concatenate([prompt[: spared.start], prompt[spared.stop :]])
        if quoted and len(written) < QUOTED_TOKENS:
            prompt = np.concatenate([prompt[: quoted.start], prompt[quoted.stop :]])
            logits[self._quoted] += QUOTED_BOOST
        history = np.concatenate([prompt, np.array(written, np.intp)])
        self._bias.apply(logits, history)
        if self._request.voice and len(history):
            self._request.voice.correct(logits, int(history[-1]))
        if settings.keep_spelling and is_inside_a_word(logits, history, self._pieces):
            return draw(logits, history[:0], settings, chance)
        penalise_written(logits, written, settings)
        penalise_dry(logits, history, settings, self._pieces)
        return draw(logits, history, settings, chance)


def _only_quoted(request: Request, model: Model) -> list[int]:
    """Lists the tokens that begin a word and occur only in the prompt's quoted part.

    There are none unless the prompt ends inside a sentence.
    """
    tokens = request.prompt.tokens
    quoted = request.quoted
    spell = model.tokenizer.spell
    if not quoted or not OPEN_SENTENCE.search(b"".join(spell(tokens[-2:]))):
        return []
    own = {*tokens[quoted.start : quoted.stop]} - {*tokens[: quoted.start], *tokens[quoted.stop :]}
    return [token for token in own if WORD.match(spell([token])[0])]
