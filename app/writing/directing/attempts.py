"""Has a small model try a beat of a draft several ways at once, and chooses the attempt to show.

Several rows of one pass cost little more than one.
"""

from dataclasses import replace

from taleloom.app.context.excerpt import Excerpt
from taleloom.app.generation.request import Completion, Request, Stopper, Verdict
from taleloom.app.writing.directing.beat_ends import told_share
from taleloom.app.writing.directing.slips import Slips

ATTEMPTS = 3
UNGUIDED = 2  # of the first round; steered prose is stiffer, so it must win by telling more
ROUNDS = 2
# Shares of a beat that are told: with which an attempt is taken at once, and is worth keeping.
WELL_TOLD = 0.65
BARELY_TOLD = 0.25
SLIP_COST = 0.15
NARRATOR_COST = 0.5
GUIDED_COST = 0.05
# At the samplers that suit free writing, a small model loses the thread of a plan.
COOLING = 0.8
LEAST_MIN_P = 0.1


class Attempts:
    """The rounds of attempts at one passage of a draft. It is also their stopper."""

    def __init__(self, request: Request, excerpt: Excerpt) -> None:
        self._request = request
        self._beat = excerpt.beat
        self._is_part = bool(excerpt.plan and excerpt.plan.share.is_part)
        self._slips = Slips(excerpt)
        self._under_way: dict[int, Completion] = {}
        self._has_winner = False
        self._unguided = UNGUIDED

    def request(self, round_: int) -> Request:
        """Gives the request for a round. In the second, every attempt is steered."""
        settings = self._request.settings
        settings = replace(
            settings,
            count=ATTEMPTS,
            seed=settings.seed if settings.seed is None else settings.seed ^ round_,
            temperature=settings.temperature * COOLING,
            min_p=max(settings.min_p, LEAST_MIN_P),
        )
        self._under_way = {}
        self._has_winner = False
        self._unguided = 0 if round_ else UNGUIDED
        stoppers: list[Stopper] = [*self._request.stoppers, self]
        return replace(self._request, settings=settings, stoppers=stoppers, unguided=self._unguided)

    def __call__(self, passage: Completion) -> Verdict | None:
        """Stops the other attempts once one has ended that tells the beat well."""
        self._under_way[passage.index] = passage
        for other in [each for each in self._under_way.values() if each.finish]:
            del self._under_way[other.index]
            self._has_winner |= self._told(other) >= WELL_TOLD
        return Verdict("halted") if self._has_winner else None

    def score(self, passage: Completion) -> float:
        """Scores an attempt of the latest round. One that was stopped for another has no score."""
        if passage.finish == "halted":
            return float("-inf")
        score = self._told(passage) - SLIP_COST * self._slips.count(passage.text)
        return score - GUIDED_COST * (passage.index >= self._unguided)

    def _told(self, passage: Completion) -> float:
        """Gives how much of the beat an attempt tells. A part of a beat need not tell any of it."""
        if not passage.text.strip():
            return 0
        told = 1 if self._is_part else told_share(self._beat, passage.text)
        return told - NARRATOR_COST * self._slips.loses_narrator(passage.text)
