"""The measures of a designed page, and a printer's rules for them. Lengths are in points."""

from typing import NamedTuple

from taleloom.app.formats.write.designs import Design
from taleloom.app.formats.write.page_styles import Page

INCH = 72
# Kindle Direct Publishing's least inside margins in inches, each up to so many pages.
LEAST_GUTTERS = {150: 0.375, 300: 0.5, 500: 0.625, 700: 0.75, 828: 0.875}
FEWEST_PAGES = 24
MOST_PAGES = max(LEAST_GUTTERS)
PAGE_THICKNESS = {"white": 0.002252, "cream": 0.0025}  # inches
COMFORT = 0.25 * INCH  # of gutter, beyond the least
LEAST_SHIFT = 0.05 * INCH  # of the text, away from the spine
LEAST_OUTSIDE = 0.5 * INCH
HEAD_ROOM = 2.2  # sizes above and below the text, for a running head or a page's number
USUAL_MEASURE = 4 * INCH
GROWTH = 0.35  # the power of the measure by which the letters grow
CHARACTER_WIDTH = 0.43  # on average, in sizes
PAGES_LOST = 1.2  # to each section's opening and end


class Layout(NamedTuple):
    """Where the text stands on a page, and how large it is."""

    width: float
    height: float
    inside: float
    outside: float
    top: float
    bottom: float
    size: float
    line: float  # from one to the next
    lines: int

    @classmethod
    def of(cls, page: Page, design: Design) -> "Layout":
        """Lays out a page with equal margins at its sides, and a whole number of lines."""
        measure = page.width - 2 * page.margin
        scale = (measure / USUAL_MEASURE) ** GROWTH if design.is_justified else 1
        size = round(design.size * scale, 1)
        line = size * design.spacing
        top = max(page.margin, LEAST_OUTSIDE + HEAD_ROOM * size)
        lines = int((page.height - 2 * top - size) / line) + 1
        bottom = page.height - top - size - (lines - 1) * line - 0.5
        return cls(
            page.width, page.height, page.margin, page.margin, top, bottom, size, line, lines
        )

    def bound(self, pages: int) -> "Layout":
        """Moves the text away from the spine of a book of this length. No line changes."""
        least = next((inches for most, inches in LEAST_GUTTERS.items() if pages <= most), None)
        both = self.inside + self.outside
        gutter = (least or LEAST_GUTTERS[MOST_PAGES]) * INCH + COMFORT
        inside = min(max(gutter, both / 2 + LEAST_SHIFT), both - LEAST_OUTSIDE)
        return self._replace(inside=inside, outside=both - inside)

    def likely_pages(self, paragraphs: list[int], sections: int) -> int:
        """Estimates a book's pages from the lengths of its paragraphs."""
        in_a_line = (self.width - self.inside - self.outside) / (CHARACTER_WIDTH * self.size)
        lines = sum(length // in_a_line + 1 for length in paragraphs)
        return round(lines / self.lines + PAGES_LOST * sections)


def spine_inches(pages: int) -> dict[str, float]:
    """Gives the width of a paperback's spine, on each kind of paper."""
    return {paper: round(pages * inches, 3) for paper, inches in PAGE_THICKNESS.items()}
