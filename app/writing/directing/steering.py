"""Steers a passage towards its beat, by classifier-free guidance.

The model also reads the story with a beat that says nothing. A token gains by how much likelier the
real beat makes it. That ends once the passage holds most of the beat's words.
"""

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate

import numpy as np

from taleloom.app.context.assembly import Context
from taleloom.app.language import prompts
from taleloom.app.language.english.narration import tense_of
from taleloom.app.language.english.word_forms import (
    DETERMINERS,
    may_be_present_verb,
    with_past_forms,
)
from taleloom.app.language.key_words import key_words
from taleloom.app.text.prose import joins, lower
from taleloom.backends.interface.model import Floats, Prompt
from taleloom.backends.tokenizer.base import Tokenizer

MOST_GAIN = 5  # logits
MOST_LOSS = 3  # logits
IMPLAUSIBLE = 6  # logits below the best token, past which a token is never chosen
# A passage of so many characters with no word of its beat may gain, and stray, so many more logits.
DUE_CHARACTERS = 250
URGENCY = 4
LEFT_UNSAID = 0.25  # the share of the words at which steering ends
MOST_WORDS = 64


class Steering:
    """The guidance of one request towards the words of its beat."""

    def __init__(
        self, tokenizer: Tokenizer, context: Context, *, beat: str, strength: float
    ) -> None:
        self.contrast = Prompt(_without_beat(tokenizer, context, beat))
        self._tokenizer = tokenizer
        self._strength = strength
        self._determiners = {self._first_token(word) for word in DETERMINERS}
        self._words: list[re.Pattern[str]] = []  # each matches any form of a word of the beat
        self._nouns: list[tuple[int, re.Pattern[str]]] = []  # with their first tokens
        self._tenses: list[list[int]] = []  # for each word, the tokens of its forms
        story = "".join(part.text for part in context.parts if part.kind == "story")
        is_in_past = tense_of(story) == "past"
        for word in key_words(beat)[:MOST_WORDS]:
            forms = with_past_forms(word)
            pattern = re.compile("|".join(re.escape(lower(form)) for form in forms))
            self._words.append(pattern)
            if not may_be_present_verb(word):
                self._nouns.append((self._first_token(word), pattern))
            tokens = self._tokens_of_forms(forms) if is_in_past else []
            if len(tokens) > 1:
                self._tenses.append(tokens)

    def is_needed(self, passage: str) -> bool:
        """Tells whether the passage still lacks too many of the beat's words."""
        return bool(self._words) and self._unsaid_share(passage) >= LEFT_UNSAID

    def steer(self, passage: str, logits: Floats, contrast: Floats) -> None:
        """Changes the next token's logits in place, given its logits without the beat."""
        best = int(logits.argmax())
        # A noun would otherwise push in before its article.
        if best in self._determiners or self._continues_word(passage, best):
            return
        urgency = self._urgency(passage)
        is_implausible = logits < logits[best] - IMPLAUSIBLE - urgency
        gain = logits - _log_sum_exp(logits) - contrast + _log_sum_exp(contrast)
        logits += np.clip(self._strength * np.nan_to_num(gain), -MOST_LOSS, MOST_GAIN + urgency)
        # Where the model has strayed, the beat gains nothing by itself, so its nouns are raised.
        text = lower(passage)
        unsaid_nouns = [token for token, noun in self._nouns if not noun.search(text)]
        logits[unsaid_nouns] += urgency
        logits[is_implausible] = -np.inf
        for forms in self._tenses:  # the beat chooses the verb, and the book its tense
            if not is_implausible[forms].all():
                shares = contrast[forms] - _log_sum_exp(contrast[forms])
                logits[forms] = shares + _log_sum_exp(logits[forms])

    def _first_token(self, word: str) -> int:
        """Gives the token with which a word begins after a space."""
        return self._tokenizer.encode_within(f" {word}")[0]

    def _tokens_of_forms(self, forms: list[str]) -> list[int]:
        """Gives the first token of a word, and the token of each other form that is only one."""
        word, *others = (self._tokenizer.encode_within(f" {form}") for form in forms)
        single = [tokens[0] for tokens in others if len(tokens) == 1]
        return sorted({*word[:1], *single})

    def _continues_word(self, passage: str, token: int) -> bool:
        """Tells whether a token would go on with the passage's last word."""
        spelled = self._tokenizer.spell([token])[0].decode(errors="replace")
        return bool(passage and spelled) and joins(passage[-1], spelled[0])

    def _urgency(self, passage: str) -> float:
        """Gives the logits that are added for how far a passage has fallen behind its beat."""
        due = min(1, len(passage) / DUE_CHARACTERS)
        said = 1 - self._unsaid_share(passage)
        return URGENCY * max(0, due - said)

    def _unsaid_share(self, passage: str) -> float:
        """Gives the share of the beat's words that the passage has in no form."""
        text = lower(passage)
        return sum(not word.search(text) for word in self._words) / len(self._words)


def _log_sum_exp(logits: Floats) -> float:
    """Gives the logarithm of the sum of the logits' exponentials."""
    best = logits.max()
    return float(best + np.log(np.exp(logits - best).sum()))


def _without_beat(tokenizer: Tokenizer, context: Context, beat: str) -> list[int]:
    """Gives the context's tokens with a beat that says nothing in the place of the real one.

    The tokens around it stay as they are, and the result is no longer than the context.
    """
    part = context.tokens_of("beat")
    first = part.start
    last = part.stop
    pieces = tokenizer.spell(context.tokens[first:last])
    beat_bytes = beat.encode(errors="replace")
    if (found := b"".join(pieces).rfind(beat_bytes)) >= 0:
        ends = list(accumulate(map(len, pieces)))
        first = part.start + bisect_right(ends, found)
        last = part.start + bisect_left(ends, found + len(beat_bytes)) + 1
    empty_beats = (tokenizer.encode_within(f" {each}") for each in prompts.EMPTY_BEATS)
    empty_beat = next((tokens for tokens in empty_beats if len(tokens) <= last - first), [])
    return context.tokens[:first] + empty_beat + context.tokens[last:]
