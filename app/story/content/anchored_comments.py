"""Finds the comments and footnotes that are anchored to a story, each with an id of its own."""

from itertools import count
from typing import NamedTuple

from taleloom.app.story.content.comment_values import CommentValue, comment_from
from taleloom.app.story.content.ids import id_from
from taleloom.app.story.content.passages import Passages
from taleloom.app.text.styled import OF_NOTES, Span, Style


class Comment(NamedTuple):
    """A comment or a footnote on characters [start, end) of the text."""

    start: int
    end: int
    value: CommentValue
    kind: Style = "comment"

    @property
    def id(self) -> str:
        """What tells it from all others in the story."""
        return self.value.id

    @property
    def words(self) -> str:
        """What it says."""
        return self.value.words

    @property
    def span(self) -> Span:
        """The span that stores it."""
        return Span(self.start, self.end, self.kind, self.value.stored)

    def reworded(self, words: str) -> "Comment":
        """Gives it with other words."""
        return self._replace(value=self.value._replace(words=words))


def anchored_comments(passages: Passages) -> dict[Comment, Span]:
    """Gives the comments and footnotes in the order of the text, each with the span that holds it.

    Text that is pasted into a comment parts it in two. The first part keeps the id, and the other
    has one that follows from it, until Undo joins them again.
    """
    spans = passages.spans(OF_NOTES)
    values = [comment_from(span.value) for span in spans]
    taken = {value.id for value in values}
    attempts: dict[str, count[int]] = {}  # for each id that has been met
    comments = {}
    for span, value in zip(spans, values, strict=True):
        id_ = value.id
        if id_ in attempts:
            while id_ in taken:
                id_ = id_from(value.id, next(attempts[value.id]))
            taken.add(id_)
        else:
            attempts[id_] = count()
        comments[Comment(span.start, span.end, value._replace(id=id_), span.style)] = span
    return comments
