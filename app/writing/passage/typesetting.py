"""Sets what a model writes as the page has it: with emphasis, quotes and headings."""

from collections.abc import Callable
from dataclasses import dataclass

from taleloom.app.language.guessing import base_of
from taleloom.app.saving.keys import CHOSEN_QUOTES
from taleloom.app.story.content.inheriting import inherited, open_emphasis
from taleloom.app.story.derived.withholding import is_withheld
from taleloom.app.story.outline.lines import LONGEST_HEADING, typed_heading_spans
from taleloom.app.story.story import Story
from taleloom.app.text.emphasis import EmphasisReader
from taleloom.app.text.styled import OF_NOTES, SET_APART, Span, Styled, cut, joined, moved
from taleloom.app.text.typography import (
    LOOKED_BACK,
    OF_LANGUAGE,
    QUOTES,
    Curler,
    Quotes,
    quotes_in,
    with_apostrophes_of,
)

NEAR = 4000  # characters on each side whose quotes are followed


def quotes_at(story: Story, position: int) -> Quotes | None:
    """Gives the quotes to set at a position, or None for straight ones.

    They are those chosen for the story, else those of the text around, else its language's.
    """
    chosen = story.stored(CHOSEN_QUOTES)
    if chosen is not None:
        return QUOTES.get(chosen)
    near = story.passages.slice(max(0, position - NEAR), min(position + NEAR, story.length))
    kind = quotes_in(near)
    if kind is None:
        kind = OF_LANGUAGE.get(base_of(story.language), "en")
    return with_apostrophes_of(near, QUOTES[kind]) if kind in QUOTES else None


class HeadingMarker:
    """Marks the headings in a stream of text, as if they were typed."""

    def __init__(self, before: Styled, language: Callable[[], str]) -> None:
        self._line = _last_line(before)
        self._language = language

    def read(self, text: Styled) -> Styled:
        """Gives the stream's next text, with a span on any part of it that completes a heading."""
        lines = joined([self._line, text])
        headings = moved(typed_heading_spans(lines, self._language), -len(self._line))
        marked = Styled(text, [*text.spans, *headings])
        self._line = _last_line(joined([self._line, marked]))
        return marked


def _last_line(text: Styled) -> Styled:
    """Gives a text's last line, or enough of it to show that it is too long for a heading."""
    return cut(text, max(text.rfind("\n") + 1, len(text) - LONGEST_HEADING - 1))


@dataclass
class Typesetter:
    """Sets one stream of a model's text for its place in a story."""

    emphasis: EmphasisReader
    curler: Curler
    headings: HeadingMarker | None  # none in left-out text, which a heading would end
    kept: list[Span]  # what all of the new text has from its place

    def read(self, text: str, last: bool) -> Styled:
        """Takes the stream's next text, and gives what can be shown. The `last` holds none back."""
        made = self.curler.read(self.emphasis.read(text, last), last)
        if self.headings:
            made = self.headings.read(made)
        whole = (span._replace(start=0, end=len(made)) for span in self.kept)
        return Styled(made, [*made.spans, *whole])


def typesetter_at(story: Story, start: int, end: int) -> Typesetter:
    """Makes a typesetter for text in place of characters [start, end), whose comments it keeps."""
    passages = story.passages
    before = passages.styled(max(0, start - LOOKED_BACK), start)
    place = [*inherited(passages, start, end, " ").spans, *passages.styled(start, end).spans]
    kept = [
        span
        for span in place
        if span.style in OF_NOTES or (span.style in SET_APART and span.start == 0)
    ]
    still_open = open_emphasis(passages, start) if start == end else frozenset()
    headings = None if is_withheld(story, start) else HeadingMarker(before, lambda: story.language)
    return Typesetter(
        emphasis=EmphasisReader(before, still_open),
        curler=Curler(before, quotes_at(story, start)),
        headings=headings,
        kept=kept,
    )
