"""A stretch of the story as the page shows it: without the # of headings or blank lines between."""

import re
from bisect import bisect_right
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from taleloom.app.story.content.pictures import MARK
from taleloom.app.story.editing.formatting import Look, look_of
from taleloom.app.story.outline.lines import HASHES, ROLES
from taleloom.app.story.suggestions.showing import MarkedUp, Spot
from taleloom.app.text.styled import Span, Styled, cut, cut_at, spans_of

OBJECT = "\ufffc"  # stands for a picture in Qt's document
SEPARATOR = "\u2029"  # ends a paragraph there
CHANGED = ("struck", "moved", "added")
SHOWN_STYLES = ("italic", "bold", "comment", "footnote", "model", "unread", *CHANGED)
WRAPPED = re.compile(r".{44,100}[^.!?:…\"'”’»]")  # a line that a program has cut to a width
_LINE = re.compile(r"([^\n]*)(\n\n?|\Z)")
# Qt would begin a block or a frame at some of these, and take others for a byte-order mark.
_STAND_INS = str.maketrans(
    "\r\u2029\ufeff\ufffe\ufdd0\ufdd1", "\u2028\u2028\u2060\ufffd\ufffd\ufffd"
)
_NEEDS_STAND_IN = re.compile("[\r\u2029\ufeff\ufffe\ufdd0\ufdd1]")


class Paragraph(NamedTuple):
    """One line of the story, with all that decides how the page sets it."""

    text: str
    spans: tuple[Span, ...]
    look: Look
    hashes: int  # characters of the story before the text
    gap: int  # and the line breaks after it
    opens: bool  # it follows a heading or another kind of paragraph, or begins a stanza
    runs_on: bool  # it is the next line of a paragraph that was cut into lines


def units(text: str) -> int:
    """Gives the length of a text as Qt counts it, in UTF-16 code units."""
    if text.isascii():
        return len(text)
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def index_in(text: str, place: int) -> int:
    """Gives the index of the character that lies so many UTF-16 code units into a text."""
    before = text.encode("utf-16-le", "surrogatepass")[: 2 * place]
    return len(before.decode("utf-16-le", "ignore"))


def for_qt(text: str) -> str:
    """Replaces pictures' marks and the characters that Qt would misread, one for one."""
    if text.isascii() and "\r" not in text:
        return text
    if _NEEDS_STAND_IN.search(text):
        text = text.translate(_STAND_INS)
    return MARK.sub(OBJECT, text)


@lru_cache(maxsize=1024)
def _styling(
    line: str, spans: tuple[Span, ...], length: int, chapter_hashes: int | None
) -> tuple[Look, int, tuple[Span, ...]]:
    """Gives a line's look, the length of its #, and the spans that are shown after them.

    It is remembered, since a keystroke leaves all of the page's lines but one as they were.
    """
    look = look_of(line, chapter_hashes)
    found = HASHES.match(line) if look in ROLES else None
    hashes = found.end() if found else 0
    within = cut(line, hashes, length).spans if spans else ()
    return look, hashes, tuple(span for span in within if span.style in SHOWN_STYLES)


class Paragraphs:
    """The paragraphs of a stretch of the story, and the way from its positions to Qt's and back.

    A `position` counts characters of the story, an `index` those of the text that is `shown`, and
    a `place` counts that text as Qt does. What is shown has the words that suggestions would add.
    """

    def __init__(
        self,
        text: Styled,
        *,
        first: int,
        last: int,
        cursor: Spot | None = None,
        chapter_hashes: int | None = None,
    ) -> None:
        """Splits the text from `first` to `last`, which may come with the line break after it."""
        self.first = first
        self.last = last
        self.chapter_hashes = chapter_hashes
        self.items: list[Paragraph] = []
        self._marked_up = MarkedUp(text, last - first)
        text = self._marked_up.text
        at = self._offset_of(cursor) if cursor and self.holds(cursor.position) else -1
        lines = _line_lengths(text, size=self._offset_of(Spot(last)), cursor=at)
        self._text = text
        self._starts = [0, *accumulate(map(sum, lines))]
        styled_lines = cut_at(text, [*self._starts[:-1], len(text)]) if text.spans else []
        for number, (length, gap) in enumerate(lines):
            start = self._starts[number]
            line = styled_lines[number] if styled_lines else text[start : start + length + 1]
            if not line:
                line = cut(text, max(0, start - 1), start)  # as `look_at` has it
            self._add(line, length, gap)
        shown = [for_qt(paragraph.text) for paragraph in self.items]
        self.shown = SEPARATOR.join(shown)
        self._indexes = [0, *accumulate(len(text) + 1 for text in shown)]
        self._are_places_indexes = units(self.shown) == len(self.shown)

    def _add(self, line: str, length: int, gap: int) -> None:
        """Adds the paragraph for a line of this length, which so many line breaks follow."""
        look, hashes, spans = _styling(line, spans_of(line), length, self.chapter_hashes)
        opens = True
        runs_on = False
        if self.items:
            above = self.items[-1]
            opens = above.look != look or (look == "verse" and above.gap > 1)
            if not opens and above.gap == 1:
                runs_on = (above.runs_on and length > 0) or bool(WRAPPED.fullmatch(above.text))
        text = line[hashes:length]
        # By position, which is quicker: every keystroke makes all the paragraphs anew.
        self.items.append(Paragraph(text, spans, look, hashes, gap, opens, runs_on))

    def holds(self, position: int) -> bool:
        """Tells whether a position lies within the stretch or at one of its ends."""
        return self.first <= position <= self.last

    def move(self, by: int) -> None:
        """Shifts the stretch by so many characters, after an edit above it."""
        self.first += by
        self.last += by

    def number_at(self, index: int) -> int:
        """Gives the number of the paragraph that holds an index."""
        return min(bisect_right(self._indexes, index), len(self.items)) - 1

    def _offset_of(self, spot: Spot) -> int:
        """Gives where a spot is in the marked-up text, or the nearest place if it lies outside."""
        position = min(max(spot.position, self.first), self.last)
        return self._marked_up.offset_of(position - self.first, spot.behind)

    def index_of(self, spot: Spot) -> int:
        """Gives the index of a spot, or the nearest if the spot is not shown."""
        offset = self._offset_of(spot)
        number = min(bisect_right(self._starts, offset), len(self.items)) - 1
        paragraph = self.items[number]
        within = offset - self._starts[number] - paragraph.hashes
        return self._indexes[number] + min(max(within, 0), len(paragraph.text))

    def spot_of(self, index: int) -> Spot:
        """Gives the spot in the story of an index in the text that is shown."""
        number = self.number_at(index)
        within = self.items[number].hashes + index - self._indexes[number]
        position, behind = self._marked_up.spot_at(self._starts[number] + within)
        return Spot(self.first + position, behind)

    def to_qt(self, spot: Spot) -> int:
        """Gives the place in Qt's document that is nearest to a spot in the story."""
        index = self.index_of(spot)
        return index if self._are_places_indexes else units(self.shown[:index])

    def from_qt(self, place: int) -> Spot:
        """Gives the spot in the story of a place in Qt's document."""
        index = place if self._are_places_indexes else index_in(self.shown, place)
        return self.spot_of(min(index, len(self.shown)))

    @cached_property
    def changed_ends(self) -> list[tuple[int, Span]]:
        """The numbers of the paragraphs whose ends a suggestion adds or strikes, with its spans."""
        found = []
        for span in self._text.spans:
            if span.style in CHANGED and self._text.find("\n", span.start, span.end) >= 0:
                first = bisect_right(self._starts, span.start) - 1
                last = min(bisect_right(self._starts, span.end), len(self.items)) - 1
                found += [(number, span) for number in range(first, last)]
        return found


def _line_lengths(text: str, size: int, cursor: int) -> list[tuple[int, int]]:
    """Gives the length of each line up to `size`, with the number of line breaks that end it.

    A blank line between two paragraphs counts as a line only while the cursor is on it.
    """
    lines = []
    start = 0
    while True:
        found = _LINE.match(text, start, size)
        assert found
        words, breaks = found.groups()
        gap = len(breaks)
        if gap == 2 and cursor == found.end() - 1:
            gap = 1
        lines.append((len(words), gap))
        if not gap:
            return lines
        start += len(words) + gap
