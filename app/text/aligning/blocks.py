"""Finds the stretches of words that two texts have in common, wherever they stand.

Runs of four words that both texts have equally often are paired, so the time grows with the length
of the texts and not with the number of their differences.
"""

from dataclasses import dataclass
from itertools import chain, count
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from taleloom.app.text.aligning.order import in_order
from taleloom.app.text.aligning.words import Words
from taleloom.app.text.styled import Match, matches

RUN = 4  # words
LEAST_BLOCK = 8  # words in common; fewer may be chance
LEAST_LIKENESS = 1 / 3  # of a short paragraph that is taken to have moved with its neighbour
LONGEST_FRINGE = 400  # words
_MIXER = np.uint64(0x9E3779B97F4A7C15)

Codes = NDArray[np.uint64]


@dataclass
class Block:
    """A stretch of each text, in words, with the runs that they share in order."""

    old: range
    new: range
    runs: list[Match]
    has_moved: bool = False

    @property
    def weight(self) -> int:
        """The number of words in its runs."""
        return sum(run.size for run in self.runs)


def blocks_of(old: Words, new: Words) -> list[Block]:
    """Lists the blocks of two texts in the order of the old one. No two overlap in either."""
    blocks = _chained(_common_runs(old, new))
    blocks = _chained([run for each in blocks if each.weight >= LEAST_BLOCK for run in each.runs])
    staying = in_order([each.new.start for each in blocks], [each.weight for each in blocks])
    taken = (bytearray(len(old)), bytearray(len(new)))
    for index, block in enumerate(blocks):
        block.has_moved = index not in staying
        _trim(block, old, new)
        _take(taken, block.old, block.new)
    for block in sorted(blocks, key=lambda each: not each.has_moved):
        _widen(block, (old, new), taken, towards=-1)
        _widen(block, (old, new), taken, towards=1)
    return blocks


def shared_runs(text: Words, other: Words) -> NDArray[np.bool_]:
    """Tells of the run that begins at each word of a text whether another text has it too."""
    return np.isin(*_run_codes(text, other))


def _run_codes(old: Words, new: Words) -> tuple[Codes, Codes]:
    """Gives a number for the run that begins at each word of both texts."""
    numbers = dict(zip(dict.fromkeys(chain(old.keys, new.keys)), count(1)))

    def codes_of(words: Words) -> Codes:
        """Mixes the numbers of each run's words."""
        own = np.fromiter(map(numbers.__getitem__, words.keys), np.uint64, len(words))
        codes = np.zeros(max(0, len(own) - RUN + 1), np.uint64)
        for offset in range(RUN):
            codes = (codes + own[offset : offset + len(codes)]) * _MIXER
            codes ^= codes >> np.uint64(29)
        return codes

    return codes_of(old), codes_of(new)


def _paired(old: Codes, new: Codes) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Pairs the places of codes that both have equally often, in the order of the old ones."""
    old_values, old_counts = np.unique(old, return_counts=True)
    new_values, new_counts = np.unique(new, return_counts=True)
    _, in_old, in_new = np.intersect1d(old_values, new_values, True, return_indices=True)
    is_even = old_counts[in_old] == new_counts[in_new]
    places = []
    for codes, counts, shared in [(old, old_counts, in_old), (new, new_counts, in_new)]:
        is_paired = np.zeros(len(counts), bool)
        is_paired[shared[is_even]] = True
        places.append(np.argsort(codes, kind="stable")[np.repeat(is_paired, counts)])
    order = np.argsort(places[0])
    return places[0][order], places[1][order]


def _common_runs(old: Words, new: Words) -> list[Match]:
    """Lists runs of words that both texts have. Of two that overlap, the shorter gives way."""
    in_old, in_new = _paired(*_run_codes(old, new))
    if not len(in_old):
        return []
    step = np.diff(in_old)
    starts = np.flatnonzero(np.append(True, (step > RUN) | (step != np.diff(in_new))))
    sizes = in_old[np.append(starts[1:], len(in_old)) - 1] - in_old[starts] + RUN
    found = map(Match, in_old[starts].tolist(), in_new[starts].tolist(), sizes.tolist())
    taken = (bytearray(len(old)), bytearray(len(new)))
    runs = []
    for first, other, size in sorted(found, key=lambda run: -run.size):
        while size and (taken[0][first] or taken[1][other]):
            first += 1
            other += 1
            size -= 1
        for side, start in zip(taken, [first, other], strict=True):
            if (met := side.find(1, start, start + size)) >= 0:
                size = met - start
        if size:
            runs.append(Match(first, other, size))
            _take(taken, range(first, first + size), range(other, other + size))
    return sorted(runs)


def _take(taken: tuple[bytearray, bytearray], old: range, new: range) -> None:
    """Notes that some words of each text have their partners."""
    for side, words in zip(taken, [old, new], strict=True):
        side[words.start : words.stop] = b"\1" * len(words)


def _chained(runs: list[Match]) -> list[Block]:
    """Makes a block of all runs that follow each other in both texts."""
    ranks = {run: rank for rank, run in enumerate(sorted(runs, key=lambda run: run.new))}
    chains: list[list[Match]] = []
    for run in runs:
        if chains and ranks[run] == ranks[chains[-1][-1]] + 1:
            chains[-1].append(run)
        else:
            chains.append([run])
    return [Block(*_ranges_of(each), each) for each in chains]


def _ranges_of(runs: list[Match]) -> tuple[range, range]:
    """Gives the words of each text from the first run to the last."""
    first = runs[0]
    last = runs[-1]
    return range(first.old, last.old + last.size), range(first.new, last.new + last.size)


def _trim(block: Block, old: Words, new: Words) -> None:
    """Drops the word or two by which a block happens to reach into another paragraph."""

    def is_edge(run: Match, offset: int) -> bool:
        """Tells whether a paragraph begins in both texts so far into a run."""
        return old.opens_paragraph(run.old + offset) and new.opens_paragraph(run.new + offset)

    first = block.runs[0]
    head = next((at for at in range(min(RUN, first.size)) if is_edge(first, at)), 0)
    block.runs[0] = Match(first.old + head, first.new + head, first.size - head)
    last = block.runs[-1]
    ends = range(last.size, max(0, last.size - RUN), -1)
    block.runs[-1] = last._replace(size=next((at for at in ends if is_edge(last, at)), last.size))
    block.old, block.new = _ranges_of(block.runs)


def _widen(
    block: Block,
    texts: tuple[Words, Words],
    taken: tuple[bytearray, bytearray],
    towards: Literal[-1, 1],
) -> None:
    """Takes into a block the rest of its outer paragraph, and any like ones beyond that."""
    old, new = texts
    while True:
        edges = [words.start if towards < 0 else words.stop for words in [block.old, block.new]]
        is_whole = old.opens_paragraph(edges[0]) and new.opens_paragraph(edges[1])
        in_old = _fringe(old, taken[0], edges[0], towards, is_whole)
        in_new = _fringe(new, taken[1], edges[1], towards, is_whole)
        if in_old is None or in_new is None:
            return
        if is_whole:
            old_keys = old.keys[in_old.start : in_old.stop]
            new_keys = new.keys[in_new.start : in_new.stop]
            shared = sum(run.size for run in matches(old_keys, new_keys))
            if shared < LEAST_LIKENESS * max(len(in_old), len(in_new)):
                return
        _take(taken, in_old, in_new)
        block.old = range(min(block.old.start, in_old.start), max(block.old.stop, in_old.stop))
        block.new = range(min(block.new.start, in_new.start), max(block.new.stop, in_new.stop))


def _fringe(words: Words, taken: bytearray, edge: int, towards: int, goes_on: bool) -> range | None:
    """Gives the words from an edge to that of its paragraph, or of the next if it `goes_on`.

    It gives None if another block has any of them.
    """
    far = edge + towards * goes_on
    while 0 <= far <= len(words) and abs(far - edge) <= LONGEST_FRINGE:
        if words.opens_paragraph(far):
            fringe = range(min(edge, far), max(edge, far))
            return None if 1 in taken[fringe.start : fringe.stop] else fringe
        far += towards
    return None
