"""Keeps a tracked replacement whole, although some words are the same on both sides of it."""

from bisect import bisect_right
from itertools import pairwise

from taleloom.app.story.content.suggestion_values import Tracked
from taleloom.app.text.aligning.alignment import Alignment, Range, Segment

LONGEST_SHARED = 40  # characters between two parts of one replacement


def with_replacements_whole(alignment: Alignment, new: str, tracked: list[Tracked]) -> Alignment:
    """Joins the nearby changes of a line that lie within one tracked insertion of the new text."""
    insertions = _insertions(tracked)
    starts = [start for start, _ in insertions]

    def goes_on(first: Segment, second: Segment) -> bool:
        """Tells whether two changes are parts of one tracked replacement."""
        between = second.old_start - first.old_end
        if between > LONGEST_SHARED or second.new_start - first.new_end != between:
            return False
        is_deletion = first.new_start == first.new_end  # which takes the space before it along
        begun = bisect_right(starts, first.new_end + is_deletion)
        is_within = begun > 0 and second.new_start <= insertions[begun - 1][1]
        return is_within and "\n" not in new[first.new_start : second.new_end]

    segments: list[Segment] = []
    last = None  # the index of the last change among them
    for segment in alignment.segments:
        if segment.is_change and last is not None and goes_on(segments[last], segment):
            whole = segments[last]._replace(old_end=segment.old_end, new_end=segment.new_end)
            segments[last:] = [whole]
            continue
        if segment.is_change:
            last = len(segments)
        segments.append(segment)
    return Alignment(segments, alignment.moves)


def _insertions(tracked: list[Tracked]) -> list[Range]:
    """Lists the ranges of the tracked insertions. Those that touch count as one."""
    ranges: list[Range] = []
    for before, mark in pairwise(tracked):
        if mark.ends_insertion:
            start = before.position
            if ranges and ranges[-1][1] == start:
                start, _ = ranges.pop()
            ranges.append((start, mark.position))
    return ranges
