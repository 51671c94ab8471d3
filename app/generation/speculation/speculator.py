"""Chooses the guesses for each pass: as many as are likely to save more than they cost."""

import time
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from taleloom.app.generation.alternative import Alternative
from taleloom.app.generation.penalties import History
from taleloom.app.generation.request import Request
from taleloom.app.generation.speculation.costs import MOST_GUESSES, Costs
from taleloom.app.generation.speculation.hit_rates import HitRates, Kind, grade_of
from taleloom.app.generation.speculation.lookup import look_up
from taleloom.app.generation.token_sampler import TokenSampler
from taleloom.backends.interface.model import Drafter

READING_SHARE = 0.25  # of the time of a guess, that a drafter takes to read a token
LEAST_GAIN = 0.08  # of a pass; less would be lost in the noise of the measurements
RESTING_PASSAGES = 2  # after which a drafter that did not pay is tried again


@dataclass
class Speculator:
    """A model's drafter, and what has been learnt about guessing with that model.

    Without a drafter, guesses are only looked up.
    """

    drafter: Drafter | None = None
    costs: Costs = field(default_factory=Costs)
    rates: HitRates = field(default_factory=HitRates)
    rested: int = 0  # passages since the drafter last paid

    def begin_passage(self) -> None:
        """Lets what was learnt fade. A drafter that has rested starts afresh.

        While it rests nothing is measured, so only a new try can show that it would pay again.
        """
        cost = self.costs.of_guess(0) + self.costs.draft
        pays = _with_further(self.rates.of_drafter) - cost > LEAST_GAIN
        afresh = self.rested == RESTING_PASSAGES and not pays
        self.rested = 0 if pays or afresh or not self.drafter else self.rested + 1
        self.costs.begin_passage(afresh)
        self.rates.begin_passage(afresh)


class _Guess(NamedTuple):
    """A token that may come next, and the kind of guess that it is."""

    token: int
    kind: Kind


class Speculation:
    """The guessing for one request."""

    def __init__(self, speculator: Speculator, request: Request, end_ids: frozenset[int]) -> None:
        self._drafter = speculator.drafter
        self._costs = speculator.costs
        self._rates = speculator.rates
        self._request = request
        self._end_ids = end_ids
        self.drafted = self.accepted = 0
        self._open: deque[list[_Guess]] = deque()  # for each coming token, the chosen one first
        self._checked = 0  # of those, by the pass
        self._expected = 1.0  # tokens from the pass
        self._drafts = 0  # the drafter's steps for it
        self._copied_at = 0
        self._has_read = False  # the drafter
        speculator.begin_passage()

    def guesses(self, row: Alternative, prompt: History, sampler: TokenSampler) -> list[int]:
        """Lists the tokens that may follow the row's newest, which the model has yet to read."""
        written = row.tokens
        guesses: list[int] = []
        chance = 1.0  # that all the guesses so far are right
        self._open.clear()
        self._expected = 1
        self._drafts = 0
        room = self._request.settings.most_tokens - len(written) - 1
        while len(guesses) < min(room, MOST_GUESSES):
            cost = self._costs.of_guess(len(guesses))
            worth = chance * self._costs.token
            found = self._look_up(prompt, written + guesses)
            lookup_rate = max((self._rates.of(each.kind) for each in found), default=0)
            lookup_gain = worth * _with_further(lookup_rate) - cost
            drafter_gain = worth * _with_further(self._rates.of_drafter) - cost - self._costs.draft
            if drafter_gain > max(LEAST_GAIN / 2, lookup_gain):
                found += self._draft(row, prompt, guesses, sampler, others=found)
            found.sort(key=lambda each: -self._rates.of(each.kind))
            self._open.append(found)
            if not found or found[0].token in self._end_ids:
                break
            rate = self._rates.of(found[0].kind)
            if worth * rate < cost + LEAST_GAIN:
                break
            guesses.append(found[0].token)
            chance *= rate
            self._expected += chance
        return guesses

    def note_pass(self, guesses: int, seconds: float) -> None:
        """Records that a pass checked so many guesses, and how long it took."""
        self._checked = guesses
        self.drafted += guesses
        self._costs.note_pass(guesses, seconds, self._expected, self._drafts)

    def note_token(self, token: int) -> None:
        """Scores the guesses for this position against the token that was sampled.

        Guesses that were not worth checking are scored too.
        """
        found = self._open.popleft() if self._open else []
        for guess in found:
            self._rates.note(guess.kind, guess.token == token)
        if found and found[0].token == token and self._checked:
            self.accepted += 1
            self._checked -= 1
        else:
            self.drop_guesses()

    def drop_guesses(self) -> None:
        """Forgets the guesses that are still open."""
        self._open.clear()
        self._checked = 0

    def _look_up(self, prompt: History, written: list[int]) -> list[_Guess]:
        """Guesses the token that followed the same words earlier, if they occurred."""
        history = np.concatenate([prompt, np.array(written, np.intp)])
        match = look_up(history, after=self._copied_at)
        if not match:
            return []
        at, length = match
        if length > 1 and at < len(prompt):
            self._copied_at = at
        kind = Kind("copied" if self._request.is_answer else "repeated", length - 1)
        return [_Guess(int(history[at]), kind)]

    def _draft(
        self,
        row: Alternative,
        prompt: History,
        guesses: list[int],
        sampler: TokenSampler,
        others: list[_Guess],
    ) -> list[_Guess]:
        """Has the drafter guess a token, unless its reading of the prompt would not pay."""
        drafter = self._drafter
        if not drafter or not row.sequence:
            return []
        if not self._has_read:
            to_come = self._request.settings.tokens - len(row.tokens)
            unread = drafter.unread(row.sequence.tokens)
            draft = self._costs.draft
            if unread * draft * READING_SHARE > to_come * (self._rates.of_drafter - 2 * draft):
                return []
            drafter.read(row.sequence.tokens, unread)
            self._has_read = True
        start = time.perf_counter()
        logits = drafter.predict(row.sequence, row.tokens[-1], guesses)
        if logits is None:
            return []
        written = row.tokens + guesses
        drawn = sampler.guess(logits, prompt, written, row.chance_at(len(written)))
        self._costs.note_draft(time.perf_counter() - start)
        self._drafts += 1
        if not drawn:
            return []
        is_agreed = any(other.token == drawn.token for other in others)
        return [
            _Guess(drawn.token, Kind("agreed" if is_agreed else "drafted", grade_of(drawn.lead)))
        ]


def _with_further(rate: float) -> float:
    """Gives the tokens that a guess should save, since a right one opens the way for the next."""
    return rate * (1 + rate / 2)
