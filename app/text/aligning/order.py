"""Tells which of some things have kept their order, and so which have moved."""

from bisect import bisect_left
from collections.abc import Sequence


def in_order(places: Sequence[int], weights: Sequence[int]) -> set[int]:
    """Gives the indexes of the heaviest choice of items whose places rise."""
    ends: list[int] = []  # the last place of each choice that is worth going on with
    totals: list[int] = []  # their weights, which rise too
    lasts: list[int] = []
    before: dict[int, int | None] = {}
    for index, (place, weight) in enumerate(zip(places, weights, strict=True)):
        at = bisect_left(ends, place)
        before[index] = lasts[at - 1] if at else None
        total = weight + (totals[at - 1] if at else 0)
        outdone = bisect_left(totals, total + 1, lo=at)
        ends[at:outdone] = [place]
        totals[at:outdone] = [total]
        lasts[at:outdone] = [index]
    chosen = set()
    last = lasts[-1] if lasts else None
    while last is not None:
        chosen.add(last)
        last = before[last]
    return chosen
