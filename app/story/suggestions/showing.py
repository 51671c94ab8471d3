"""Sets the suggested words into a text, as the page and a file of tracked changes show them."""

from bisect import bisect_left, bisect_right
from itertools import accumulate
from typing import NamedTuple

from taleloom.app.story.content.suggestion_values import Insertion, insertions_in
from taleloom.app.story.outline.lines import markers
from taleloom.app.text.styled import SET_APART, Span, Style, Styled, spans_of

BEFORE_ALL = 2**31  # as far behind as puts a spot before all that is suggested at its position
_GOING_ON: tuple[Style, ...] = (
    *SET_APART,
    "heading",
    "unread",
)  # over words that are set into them


class Spot(NamedTuple):
    """A place on the page: a position, or so many suggested characters before it."""

    position: int
    behind: int = 0

    @property
    def order(self) -> tuple[int, int]:
        """Sorts spots as they are read."""
        return self.position, -self.behind


class MarkedUp:
    """A text with its insertions set in, each under a span of the style "added".

    A `position` counts the text alone, and an `offset` counts the marked-up one.
    """

    def __init__(self, text: Styled, last: int | None = None) -> None:
        """Sets in the insertions up to a `last` position."""
        last = len(text) if last is None else last
        self.insertions = [each for each in insertions_in(text) if each.position <= last]
        self._positions = [each.position for each in self.insertions]
        self._totals = [0, *accumulate(len(each.value.words) for each in self.insertions)]
        self._starts = [
            at + total for at, total in zip(self._positions, self._totals, strict=False)
        ]
        self.text = self._set_in(text) if self.insertions else text

    def offset_of(self, position: int, behind: int = 0) -> int:
        """Gives the offset of a position: after the words that are added there, less `behind`."""
        after = self._totals[bisect_right(self._positions, position)]
        before = self._totals[bisect_left(self._positions, position)]
        return position + max(before, after - behind)

    def spot_at(self, offset: int) -> tuple[int, int]:
        """Gives the position of an offset, and how many added characters lie between the two."""
        count = bisect_right(self._starts, offset)
        position = max(offset - self._totals[count], self._positions[count - 1] if count else 0)
        return position, self.offset_of(position) - offset

    def _set_in(self, text: str) -> Styled:
        """Gives the text with the words of its insertions."""
        parts = []
        spans = []
        done = 0
        for insertion, start in zip(self.insertions, self._starts, strict=True):
            value = insertion.value
            parts += [text[done : insertion.position], value.words]
            done = insertion.position
            spans.append(Span(start, start + len(value.words), "added", insertion.span.value))
            spans += [Span(start + a, start + b, *rest) for a, b, *rest in value.spans]
        headings = [
            Span(start, end, "heading")
            for start, end, is_heading in markers(text)
            if is_heading and self._within(start, end)
        ]
        for span in [*spans_of(text), *headings]:
            if span.style != "inserted":
                spans += self._carried(span)
        return Styled("".join([*parts, text[done:]]), spans)

    def _within(self, start: int, end: int) -> range:
        """Gives the indexes of the insertions within a range and at its ends."""
        return range(bisect_left(self._positions, start), bisect_right(self._positions, end))

    def _carried(self, span: Span) -> list[Span]:
        """Gives the parts of a span in the marked-up text. Added words cut it, or else join it."""
        within = self._within(span.start, span.end)
        start = span.start + self._totals[within.start]
        parts = []
        for index in within:
            if not self._takes_on(self.insertions[index], span):
                parts.append(Span(start, self._starts[index], span.style, span.value))
                start = self._starts[index] + len(self.insertions[index].value.words)
        return [*parts, Span(start, span.end + self._totals[within.stop], span.style, span.value)]

    @staticmethod
    def _takes_on(insertion: Insertion, span: Span) -> bool:
        """Tells whether added words are shown with a style of their place."""
        if span.style == "heading" and "\n" in insertion.value.words:
            return False
        return span.style in _GOING_ON and span.start <= insertion.span.start < span.end
