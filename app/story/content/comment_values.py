"""What the span of a comment or a footnote holds: a JSON object with its `words` and its `id`.

A span may also hold bare words, as those of format 2 and of a file that is being imported do.
"""

from functools import lru_cache
from typing import NamedTuple

from taleloom.app.story.content.ids import ID, id_from
from taleloom.app.story.content.span_json import fields_from, stored_fields
from taleloom.app.text.styled import OF_NOTES, Span, Styled, spans_of


class Reply(NamedTuple):
    """An answer to a comment."""

    words: str
    author: str = ""
    time: str = ""


class CommentValue(NamedTuple):
    """A comment or a footnote without its place in the text."""

    words: str  # first, since they order the comments on one range
    id: str
    author: str = ""  # empty for the writer
    time: str = ""
    replies: tuple[Reply, ...] = ()
    is_resolved: bool = False
    is_shared: bool = False  # it goes into an export for an editor
    lore: int = 0  # if it is no comment but a change of lore: the id of that entry
    was_on: str = ""  # its own words of the text, once those have gone

    @property
    def stored(self) -> str:
        """The value of its span."""
        return stored_fields(self)


@lru_cache(maxsize=4096)
def comment_from(stored: str) -> CommentValue:
    """Reads the value of a comment's span. Bare words get an id that follows from them."""
    fields = fields_from(stored, CommentValue("", ""))
    if not stored.startswith('{"words":"') or not ID.fullmatch(fields.get("id", "")):
        return CommentValue(stored, id_from("comment", stored))
    replies = []
    for reply in fields.get("replies", ()):
        match reply:
            case [str(words), str(author), str(time)]:
                replies.append(Reply(words, author, time))
    return CommentValue("", "")._replace(**fields)._replace(replies=tuple(replies))


def is_lore_change(span: Span) -> bool:
    """Tells whether a span holds a change of lore."""
    return span.style == "comment" and bool(comment_from(span.value).lore)


def words_of(stored: str) -> str:
    """Gives what a comment says, from the value of its span."""
    return comment_from(stored).words


def with_comment_ids(text: str, offset: int) -> Styled:
    """Gives an id of its own to each note of bare words, in a text that goes to this offset."""
    spans = []
    for span in spans_of(text):
        if span.style in OF_NOTES and words_of(span.value) == span.value:
            id_ = id_from("imported", offset + span.start, span.value)
            spans.append(span._replace(value=CommentValue(span.value, id_).stored))
        else:
            spans.append(span)
    return Styled(text, spans)
