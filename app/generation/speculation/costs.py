"""What checking and making guesses cost on this computer, learnt from the passes themselves.

A cost is a share of the time of a pass with one row.
"""

import math

MOST_GUESSES = 7
FIRST_ROW_COST = 0.07
LEAST_ROW_COST = 0.04
FIRST_DRAFT_COST = 0.11
RATE = 0.15  # of the way to each new measurement
MOST_SURPRISE = 0.3  # as a logarithm: a pass that took far longer was interrupted
FADING = 0.05  # of the way back to the first beliefs, with each passage


class Costs:
    """The learnt costs of checking a guess and of drafting one."""

    def __init__(self) -> None:
        self._growth = [FIRST_ROW_COST] * MOST_GUESSES  # in the logarithm of a pass, by each guess
        self.draft = FIRST_DRAFT_COST
        self._last: tuple[int, float] | None = None  # guesses, and the logarithm of the seconds
        self._spent = self._gained = 1.0

    @property
    def token(self) -> float:
        """What a token has cost of late, which is what a right guess saves."""
        return min(1, self._spent / self._gained)

    def of_guess(self, number: int) -> float:
        """Gives the cost of checking one more guess, after so many."""
        return self._of_pass(number + 1) - self._of_pass(number)

    def begin_passage(self, afresh: bool) -> None:
        """Moves high costs back towards the first beliefs: a little, or all the way."""
        share = 1 if afresh else FADING
        self._last = None
        self.draft += share * min(0, FIRST_DRAFT_COST - self.draft)
        self._growth = [each + share * min(0, FIRST_ROW_COST - each) for each in self._growth]

    def note_pass(self, guesses: int, seconds: float, expected_tokens: float, drafts: int) -> None:
        """Learns from the time that a pass with so many guesses took.

        Two passes in a row show what the difference in their rows costs.
        """
        now = math.log(seconds)
        if self._last:
            last_guesses, last_time = self._last
            between = range(min(last_guesses, guesses), max(last_guesses, guesses))
            if between:
                sign = 1 if guesses > last_guesses else -1
                error = sign * (now - last_time) - sum(self._growth[each] for each in between)
                change = RATE * max(-MOST_SURPRISE, min(error, MOST_SURPRISE)) / len(between)
                for each in between:
                    self._growth[each] = max(LEAST_ROW_COST, self._growth[each] + change)
        self._last = guesses, now
        self._spent += RATE * (self._of_pass(guesses) + drafts * self.draft - self._spent)
        self._gained += RATE * (expected_tokens - self._gained)

    def note_draft(self, seconds: float) -> None:
        """Learns from the time that the drafter took for one guess."""
        if self._last:
            last_guesses, last_time = self._last
            measured = seconds / math.exp(last_time) * self._of_pass(last_guesses)
            self.draft += RATE * (min(measured, 3 * self.draft) - self.draft)

    def _of_pass(self, guesses: int) -> float:
        """Gives the cost of a pass with so many guesses."""
        return math.exp(sum(self._growth[:guesses]))
