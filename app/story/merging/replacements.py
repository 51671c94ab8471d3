"""Keeps a tracked replacement whole, although some words are the same on both sides of it."""

from bisect import bisect_left, bisect_right

from taleloom.app.text.aligning.alignment import Alignment, Segment

LONGEST_SHARED = 40  # characters between two parts of one replacement
SLACK = 1  # for the space beside a word


def with_replacements_whole(alignment: Alignment, new: str, places: list[int]) -> Alignment:
    """Joins each change that has no tracked place of its own to a tracked one just before it.

    The `places` are positions in the `new` text, in order.
    """

    def has_place(start: int, end: int) -> bool:
        """Tells whether a change is tracked within a range of the new text."""
        return bisect_left(places, start - SLACK) < bisect_right(places, end + SLACK)

    def goes_on(first: Segment, second: Segment) -> bool:
        """Tells whether two changes are parts of one tracked replacement."""
        between = second.old_start - first.old_end
        if between > LONGEST_SHARED or second.new_start - first.new_end != between:
            return False
        is_on_one_line = "\n" not in new[first.new_start : second.new_end]
        is_tracked = has_place(first.new_start - LONGEST_SHARED, first.new_end)
        return is_on_one_line and is_tracked and not has_place(second.new_start, second.new_end)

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
