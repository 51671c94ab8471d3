"""Pairs each part of an old text with what has become of it in a new one."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import compress, pairwise
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from taleloom.app.text.aligning.blocks import Block, blocks_of
from taleloom.app.text.aligning.words import Words
from taleloom.app.text.styled import Match, matches

MOST_ABSORBED = 2  # words between two longer changes, which read better as one
MOST_PAIRS = 10**7  # of words, each of which takes a bit of memory
LONGEST_SLIDE = 12  # words

Range = tuple[int, int]


class Segment(NamedTuple):
    """Characters of the old text, and those that stand for them in the new. Either may be none."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int
    is_change: bool

    def carried(self, position: int) -> int:
        """Gives where a position within an unchanged segment is in the new text."""
        if position <= self.old_start:
            return self.new_start
        return max(self.new_start, self.new_end - max(0, self.old_end - position))

    @property
    def inverse(self) -> "Segment":
        """The segment that leads from the new text to the old."""
        return Segment(self.new_start, self.new_end, self.old_start, self.old_end, self.is_change)


class Move(NamedTuple):
    """Characters of the old text that stand elsewhere in the new, perhaps with changes."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int
    to: int  # in the old text
    is_of_paragraphs: bool


class Alignment:
    """The segments of two texts in the order of the old one, and the moves among them."""

    def __init__(self, segments: list[Segment], moves: list[Move] | None = None) -> None:
        self.segments = sorted(segments)
        self.moves = moves or []
        self._starts = [segment.old_start for segment in self.segments]
        self._ends = [segment.old_end for segment in self.segments]

    @property
    def changes(self) -> list[Segment]:
        """The segments in which the texts differ."""
        return [segment for segment in self.segments if segment.is_change]

    def inverse(self) -> "Alignment":
        """Gives the segments that lead from the new text to the old."""
        return Alignment([segment.inverse for segment in self.segments])

    def touching(self, start: int, end: int) -> list[Segment]:
        """Lists the segments that overlap a range of the old text, or adjoin it."""
        return self.segments[bisect_left(self._ends, start) : bisect_right(self._starts, end)]

    def image(self, start: int, end: int) -> list[Range]:
        """Gives the ranges that stand for a range of the old text, with changes that it overlaps.

        There are several only if a part of it has moved.
        """
        ranges: list[Range] = []
        for segment in self.touching(start, end):
            if segment.old_start >= end or segment.old_end <= start:
                continue
            first = segment.new_start if segment.is_change else segment.carried(start)
            last = segment.new_end if segment.is_change else segment.carried(end)
            if ranges and ranges[-1][1] == first:
                first, _ = ranges.pop()
            ranges.append((first, last))
        return ranges

    def place(self, position: int, follows: bool = True) -> int:
        """Gives where a position is: after what stood before it, or else before what followed."""
        sides = [(position - 1, position), (position, position + 1)]
        for start, end in sides if follows else sides[::-1]:
            if ranges := self.image(start, end):
                return ranges[-1][1] if start < position else ranges[0][0]
        return 0


def aligned(old: Words, new: Words, finds_moves: bool = True) -> Alignment:
    """Aligns two texts. Without `finds_moves`, what has moved counts as removed and added."""
    blocks = blocks_of(old, new)
    staying = [each for each in blocks if not each.has_moved]
    moved = _moves_among(blocks, old, new) if finds_moves else []
    stretches = _stretches(staying, moved, old, new)
    segments = [each for block in stretches + moved for each in _segments_of(block, old, new)]
    segments += _removed_between(stretches + moved, old, new)
    moves = []
    to = 0
    done = 0
    for block in sorted(stretches + moved, key=lambda each: (each.new.start, each.new.stop)):
        if done < block.new.start:
            segments.append(Segment(to, to, new.edges[done], new.edges[block.new.start], True))
        done = block.new.stop
        if block.has_moved:
            edges = _edges_of(block.old, block.new, old, new)
            moves.append(Move(*edges, to, _is_of_paragraphs(block, old, new)))
        else:
            to = old.edges[block.old.stop]
    if old.edges[-1] < len(old.text) or new.edges[-1] < len(new.text):
        segments.append(Segment(old.edges[-1], len(old.text), new.edges[-1], len(new.text), False))
    return Alignment(segments, moves)


def _edges_of(in_old: range, in_new: range, old: Words, new: Words) -> tuple[int, int, int, int]:
    """Gives where some words of each text start and end."""
    return (
        old.edges[in_old.start],
        old.edges[in_old.stop],
        new.edges[in_new.start],
        new.edges[in_new.stop],
    )


def _is_of_paragraphs(block: Block, old: Words, new: Words) -> bool:
    """Tells whether a block is whole paragraphs in both texts."""
    sides = [(old, block.old), (new, block.new)]
    return all(
        words.opens_paragraph(own.start) and words.opens_paragraph(own.stop) for words, own in sides
    )


def _moves_among(blocks: list[Block], old: Words, new: Words) -> list[Block]:
    """Lists the blocks that count as moved.

    A text's first words have no gap to take along, so only whole paragraphs move to or from there.
    """
    moved = [each for each in blocks if each.has_moved]
    if not moved:
        return []
    first = next(each for each in blocks if not each.has_moved)
    is_early = [
        each.old.start < first.old.start or each.new.start < first.new.start for each in moved
    ]
    early = compress(moved, is_early)
    is_whole = old.opens_paragraph(first.old.start) and new.opens_paragraph(first.new.start)
    if is_whole and all(_is_of_paragraphs(each, old, new) for each in early):
        return moved
    return [each for each, is_left in zip(moved, is_early, strict=True) if not is_left]


def _stretches(staying: list[Block], moved: list[Block], old: Words, new: Words) -> list[Block]:
    """Joins the blocks that stay, and the ends of the texts, where nothing has moved between."""
    sources = sorted(block.old.start for block in moved)
    arrivals = sorted(block.new.start for block in moved)
    end = Block(range(len(old), len(old)), range(len(new), len(new)), [])
    stretches = [Block(range(0), range(0), [])]
    for block in [*staying, end]:
        last = stretches[-1]
        gaps = [
            (sources, last.old.stop, block.old.start),
            (arrivals, last.new.stop, block.new.start),
        ]
        if any(bisect_left(starts, low) < bisect_left(starts, high) for starts, low, high in gaps):
            stretches.append(Block(block.old, block.new, list(block.runs)))
        else:
            last.old = range(last.old.start, block.old.stop)
            last.new = range(last.new.start, block.new.stop)
            last.runs += block.runs
    return stretches


def _removed_between(blocks: list[Block], old: Words, new: Words) -> Iterator[Segment]:
    """Yields a removal for the old words that lie in no block."""
    in_order = sorted(blocks, key=lambda each: (each.old.start, each.old.stop))
    for before, after in pairwise(in_order):
        if before.old.stop < after.old.start:
            removed = range(before.old.stop, after.old.start)
            yield Segment(*_edges_of(removed, before.new[len(before.new) :], old, new), True)


def _segments_of(block: Block, old: Words, new: Words) -> Iterator[Segment]:
    """Yields all the segments of a block, in order."""
    runs = _readable(_all_runs(block, old, new), old, new)
    old_done = block.old.start
    new_done = block.new.start
    alike = [each for run in runs for each in _alike_within(run, old, new)]
    for first, other, size in [*alike, Match(block.old.stop, block.new.stop, 0)]:
        for changed in _by_paragraphs(range(old_done, first), range(new_done, other), old, new):
            yield from _narrowed(*_edges_of(*changed, old, new), old, new)
        old_done = first + size
        new_done = other + size
        if size:
            edges = _edges_of(range(first, old_done), range(other, new_done), old, new)
            yield Segment(*edges, is_change=False)


def _by_paragraphs(
    in_old: range, in_new: range, old: Words, new: Words
) -> list[tuple[range, range]]:
    """Parts the whole paragraphs that a change adds or removes from the rest of it."""
    if not in_old or not in_new:
        return [(in_old, in_new)] if in_old or in_new else []
    old_edges = [at for at in range(in_old.start, in_old.stop + 1) if old.opens_paragraph(at)]
    new_edges = [at for at in range(in_new.start, in_new.stop + 1) if new.opens_paragraph(at)]
    if in_old.start in old_edges and in_new.start in new_edges:
        which = -1
    elif in_old.stop in old_edges and in_new.stop in new_edges:
        which = 0
    else:
        return [(in_old, in_new)]
    first = (range(in_old.start, old_edges[which]), range(in_new.start, new_edges[which]))
    second = (range(old_edges[which], in_old.stop), range(new_edges[which], in_new.stop))
    return [pair for pair in [first, second] if any(pair)]


def _all_runs(block: Block, old: Words, new: Words) -> list[Match]:
    """Lists a block's runs and the shorter ones between them. The first and last may be empty."""
    runs = [Match(block.old.start, block.new.start, 0)]
    for run in [*block.runs, Match(block.old.stop, block.new.stop, 0)]:
        first = runs[-1].old + runs[-1].size
        other = runs[-1].new + runs[-1].size
        between = _shared(old.keys[first : run.old], new.keys[other : run.new])
        for found in [*(Match(first + a, other + b, size) for a, b, size in between), run]:
            last = runs[-1]
            if (last.old + last.size, last.new + last.size) == (found.old, found.new):
                runs[-1] = last._replace(size=last.size + found.size)
            else:
                runs.append(found)
    return runs


def _shared(old: list[str], new: list[str]) -> list[Match]:
    """Lists the most words that two stretches share in order, or nearly so if they are long."""
    if len(old) * len(new) > MOST_PAIRS:
        return matches(old, new)
    blocks = LCSseq.opcodes(old, new).as_matching_blocks() if old and new else []
    return [Match(block.a, block.b, block.size) for block in blocks if block.size]


def _readable(runs: list[Match], old: Words, new: Words) -> list[Match]:
    """Drops the runs that are chance, and has changes begin with a paragraph or a sentence."""

    def between(first: Match, second: Match) -> int:
        """Counts the words of the longer side of the change between two runs."""
        return max(second.old - first.old, second.new - first.new) - first.size

    kept = runs[:1]
    for run in runs[1:]:
        while len(kept) > 1 and kept[-1].size <= MOST_ABSORBED:
            if kept[-1].size >= min(between(kept[-2], kept[-1]), between(kept[-1], run)):
                break
            kept.pop()
        kept.append(run)
    for index in range(1, len(kept)):
        first, second = kept[index - 1 : index + 1]
        by = _best_slide(first, second, old, new)
        kept[index - 1] = first._replace(size=first.size + by)
        kept[index] = Match(second.old + by, second.new + by, second.size - by)
    return kept


def _best_slide(first: Match, second: Match, old: Words, new: Words) -> int:
    """Tells how far to slide words that were only added or only removed between two runs."""
    if first.old + first.size == second.old:
        words = new
        start = first.new + first.size
        end = second.new
    elif first.new + first.size == second.new:
        words = old
        start = first.old + first.size
        end = second.old
    else:
        return 0
    keys = words.keys
    least = 0
    while -least < min(first.size, LONGEST_SLIDE):
        if keys[start + least - 1] != keys[end + least - 1]:
            break
        least -= 1
    most = 0
    while most < min(second.size, LONGEST_SLIDE) and keys[start + most] == keys[end + most]:
        most += 1

    def merit(by: int) -> int:
        """Counts the edges of paragraphs and sentences that the change would have."""
        edges = [start + by, end + by]
        return sum(words.opens_paragraph(at) + words.opens_sentence(at) for at in edges)

    return max(range(most, least - 1, -1), key=merit)


def _alike_within(run: Match, old: Words, new: Words) -> Iterator[Match]:
    """Cuts a run at words whose gap or emphasis differs. One that reads the same stands alone."""
    first, other, size = run
    if old.exactly(first, first + size) == new.exactly(other, other + size):
        yield run
    elif size > 1:
        half = size // 2
        yield from _alike_within(Match(first, other, half), old, new)
        yield from _alike_within(Match(first + half, other + half, size - half), old, new)
    elif old.reading(first) == new.reading(other):
        yield run


def _narrowed(
    old_start: int, old_end: int, new_start: int, new_end: int, old: Words, new: Words
) -> Iterator[Segment]:
    """Yields a change, and apart from it the gaps and signs at its ends that have not changed."""
    if old_start == old_end or new_start == new_end:
        yield Segment(old_start, old_end, new_start, new_end, is_change=True)
        return
    old_pieces = list(old.pieces(old_start, old_end))
    new_pieces = list(new.pieces(new_start, new_end))
    shortest = min(len(old_pieces), len(new_pieces))
    head = 0
    while head < shortest and old_pieces[head][0] == new_pieces[head][0]:
        old_next = old_start + old_pieces[head][1]
        new_next = new_start + new_pieces[head][1]
        yield Segment(old_start, old_next, new_start, new_next, is_change=False)
        old_start = old_next
        new_start = new_next
        head += 1
    for _ in range(shortest - head):
        old_piece, old_length = old_pieces.pop()
        new_piece, new_length = new_pieces.pop()
        if old_piece != new_piece:
            break
        yield Segment(old_end - old_length, old_end, new_end - new_length, new_end, False)
        old_end -= old_length
        new_end -= new_length
    if old_start < old_end or new_start < new_end:
        yield Segment(old_start, old_end, new_start, new_end, is_change=True)
