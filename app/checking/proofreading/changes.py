"""A small change to a text, which may mend a slip."""

from typing import Literal, NamedTuple

from taleloom.app.checking.proofreading.lookalikes import Likeness

# An "unclosed" quotation is open at the end of its paragraph, where it may rightly go on.
Slip = Likeness | Literal["missing", "doubled", "opener", "closer", "unclosed"]
OF_MARKS: tuple[Slip, ...] = ("opener", "closer", "unclosed")


class Change(NamedTuple):
    """Other words for characters [start, end) of a text."""

    start: int
    end: int
    new: str
    slip: Slip
    gain: float = 0  # in nats: how much likelier it makes the text
    reach: int = 0  # up to where the text must be read to judge it, if further than is usual

    def moved(self, by: int) -> "Change":
        """Gives it at another place."""
        return self._replace(start=self.start + by, end=self.end + by, reach=0)
