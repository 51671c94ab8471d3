"""What the spans of a suggestion hold.

The text stays the writer's. What would go has a span of the style "struck", or "moved" if it would
come again elsewhere. What would come is held by an "inserted" span on a character beside its place.
All spans of one suggestion have its id.
"""

from functools import lru_cache
from typing import Any, NamedTuple, get_args

from taleloom.app.story.content.passages import Passages
from taleloom.app.story.content.span_json import fields_from, stored_fields
from taleloom.app.text.styled import OF_SUGGESTIONS, Span, Style, Styled, moved, spans_of


class SuggestionValue(NamedTuple):
    """A suggestion without its place in the text."""

    id: str
    author: str = ""  # empty for the writer
    time: str = ""
    pen: int = 0  # the number of its author's colour
    is_clash: bool = False  # the writer has changed the same words
    # Only an "inserted" span has these.
    words: str = ""
    spans: tuple[Any, ...] = ()
    is_move: bool = False  # the words only show what is moved
    goes_before: bool = False  # its character, and not after it
    rank: int = 0  # among those at one place
    was_on: str = ""  # its character, once that has gone

    @property
    def stored(self) -> str:
        """The value of its span."""
        return stored_fields(self)

    @property
    def text(self) -> Styled:
        """The words that would come, with their styles."""
        return Styled(self.words, (Span(*span) for span in self.spans))

    @property
    def gaps(self) -> tuple[str, str]:
        """The line breaks before and after its words. A move with any is of whole paragraphs."""
        words = self.words
        return words[: len(words) - len(words.lstrip("\n"))], words[len(words.rstrip("\n")) :]

    @property
    def bare(self) -> "SuggestionValue":
        """What all of the suggestion's spans have alike."""
        return SuggestionValue(self.id, self.author, self.time, self.pen, self.is_clash)

    def with_text(self, text: str) -> "SuggestionValue":
        """Gives it other words, with their styles."""
        return self._replace(words=str(text), spans=spans_of(text))


class Tracked(NamedTuple):
    """A place in a file's text where it records a change."""

    position: int
    author: str
    time: str
    ends_insertion: bool = False  # which began at the place before


class Insertion(NamedTuple):
    """An "inserted" span, with its value."""

    span: Span
    value: SuggestionValue

    @property
    def position(self) -> int:
        """Where its words would come."""
        return self.span.start if self.value.goes_before else self.span.end


@lru_cache(maxsize=2**17)
def suggestion_from(stored: str) -> SuggestionValue:
    """Reads the value of a suggestion's span."""
    fields = fields_from(stored, SuggestionValue(""))
    spans = tuple(Span(*span) for span in fields.get("spans", ()) if _is_span(span))
    return SuggestionValue("")._replace(**fields)._replace(spans=spans)


def _is_span(values: object) -> bool:
    """Tells whether a JSON value is a span that suggested words can have."""
    match values:
        case [int(), int(), str(style), str()]:
            return style in get_args(Style) and style not in OF_SUGGESTIONS
    return False


def insertions_in(text: str) -> list[Insertion]:
    """Lists the insertions that are anchored to a text, in the order of reading."""
    spans = (span for span in spans_of(text) if span.style == "inserted")
    found = (Insertion(span, suggestion_from(span.value)) for span in spans)
    return sorted(found, key=lambda each: (each.position, each.value.goes_before, each.value.rank))


def insertions_at(passages: Passages, start: int, end: int) -> list[Insertion]:
    """Lists the insertions within a range of a story and at its ends, in order."""
    first = max(0, start - 1)
    found = insertions_in(passages.styled(first, end + 1))
    placed = (each._replace(span=moved([each.span], first)[0]) for each in found)
    return [each for each in placed if start <= each.position <= end]


def anchored(value: SuggestionValue, position: int, before: str, after: str) -> Span:
    """Gives the span for an insertion between two characters, of which one may be missing.

    At the start of a line it holds on to that line, so that the two are moved together.
    """
    goes_before = not before or (before == "\n" and after not in ("", "\n"))
    start = position if goes_before else position - 1
    return Span(start, start + 1, "inserted", value._replace(goes_before=goes_before).stored)
