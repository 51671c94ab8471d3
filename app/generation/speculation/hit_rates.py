"""How often each kind of guess has been right."""

from bisect import bisect_left
from typing import Literal, NamedTuple

LEADS = [0.5, 1, 2, 3, 5]  # in nats: a drafter's guess is graded by how far it came first
# The first beliefs, by grade. A guess that is looked up is graded by the length of its match.
FIRST_RATES = {
    "drafted": [0.3, 0.4, 0.5, 0.65, 0.8, 0.85],
    "agreed": [0.6, 0.7, 0.75, 0.85, 0.9, 0.95],
    "repeated": [0.03, 0.08, 0.15, 0.2, 0.3, 0.4],
    "copied": [0.3, 0.5, 0.65, 0.75, 0.8, 0.85],
}
FIRST_DRAFTER_RATE = 0.5
FIRST_TRIALS = 4  # that a first belief counts as
MEMORY = 0.98  # what a trial still counts for, after the next of its kind
FADING = 0.9  # the same, after a passage


class Kind(NamedTuple):
    """Where a guess came from, and how sure its source was."""

    source: Literal["drafted", "agreed", "repeated", "copied"]
    grade: int


def grade_of(lead: float) -> int:
    """Grades a drafter's guess by its lead over the next token."""
    return bisect_left(LEADS, lead)


class HitRates:
    """The learnt chance that a guess of each kind is right."""

    def __init__(self) -> None:
        self._counts: dict[Kind, tuple[float, float]] = {}  # hits and trials
        self.of_drafter = FIRST_DRAFTER_RATE  # of late, whatever the grade

    def of(self, kind: Kind) -> float:
        """Gives the chance for a kind, from its first belief and its recent trials."""
        hits, trials = self._counts.get(kind, (0, 0))
        first = FIRST_RATES[kind.source][kind.grade]
        return (hits + FIRST_TRIALS * first) / (trials + FIRST_TRIALS)

    def note(self, kind: Kind, is_hit: bool) -> None:
        """Counts one more guess of a kind as right or wrong."""
        hits, trials = self._counts.get(kind, (0, 0))
        self._counts[kind] = MEMORY * hits + is_hit, MEMORY * trials + 1
        if kind.source in ("drafted", "agreed"):
            self.of_drafter += (1 - MEMORY) * 2 * (is_hit - self.of_drafter)

    def begin_passage(self, afresh: bool) -> None:
        """Lets what was learnt from earlier passages count for less, or for nothing."""
        if afresh:
            self.of_drafter = FIRST_DRAFTER_RATE
            self._counts = {}
            return
        self.of_drafter += (1 - FADING) / 2 * (FIRST_DRAFTER_RATE - self.of_drafter)
        self._counts = {
            kind: (FADING * hits, FADING * trials) for kind, (hits, trials) in self._counts.items()
        }
