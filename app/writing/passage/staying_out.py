"""Keeps a heading or a scene break that the model writes in left-out text from ending it."""

from taleloom.app.story.derived.withholding import is_left_out
from taleloom.app.story.outline.cards import Card
from taleloom.app.story.outline.entries import entry_at
from taleloom.app.story.outline.lines import markers
from taleloom.app.story.story import Story
from taleloom.app.text.styled import Span, Styled, spans_of

LEFT_OUT = Card(left_out=True).stored


class StayingOut:
    """Marks the entries that a passage begins, if they would not be left out with its place."""

    def __init__(self, story: Story, place: int) -> None:
        self._marks_headings = is_left_out(story, place)
        entry = entry_at(story.entries(), place) if self._marks_headings else None
        holder = entry.parent if entry and entry.role == "scene" else entry
        self._marks_breaks = self._marks_headings and not (holder and holder.is_left_out)

    def marked(self, written: str, piece: str) -> str:
        """Gives the next piece of a passage, with a card on any line that begins such an entry."""
        if not self._marks_headings:
            return piece
        line = written.rpartition("\n")[2]
        cards = [
            Span(start - len(line), end - len(line), "card", LEFT_OUT)
            for start, end, is_heading in markers(line + piece)
            if is_heading or self._marks_breaks
        ]
        return Styled(piece, [*spans_of(piece), *cards])
