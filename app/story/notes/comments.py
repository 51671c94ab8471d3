"""Comments and footnotes, which are anchored to the text. The model reads neither."""

from typing import Any

from taleloom.app.story.content.anchored_comments import Comment, anchored_comments
from taleloom.app.story.content.comment_values import CommentValue, Reply
from taleloom.app.story.content.ids import id_from
from taleloom.app.story.content.span_json import time_now
from taleloom.app.story.history.restyling import restyling
from taleloom.app.story.notes.noting import is_keystroke
from taleloom.app.story.story import Story
from taleloom.app.text.styled import Span, Style
from taleloom.backends.system.errors import TaleloomError

LONGEST_COMMENT = 20_000
MOST_REPLIES = 1000


def notes_of(story: Story) -> list[Comment]:
    """Gives the story's comments and footnotes, in the order of the text."""
    return list(anchored_comments(story.passages))


def comments_of(story: Story) -> list[Comment]:
    """Gives the story's comments, in the order of the text."""
    return [each for each in notes_of(story) if each.kind == "comment" and not each.value.lore]


def footnotes_of(story: Story) -> list[Comment]:
    """Gives the story's footnotes, in the order of their numbers."""
    footnotes = (each for each in notes_of(story) if each.kind == "footnote")
    return sorted(footnotes, key=lambda each: each.end)


def add_comment(
    story: Story, start: int, end: int, words: str, kind: Style = "comment", lore: int = 0
) -> Comment:
    """Puts a new comment or footnote on characters [start, end), as a step, and gives it."""
    _check_length(words, kind)
    if not 0 <= start < end <= story.length:
        raise TaleloomError(f"Select the words that the {kind} is about.")
    id_ = id_from("comment", len(story.history.steps), start, end)
    value = CommentValue(words, id_, time=time_now() if kind == "comment" else "", lore=lore)
    comment = Comment(start, end, value, kind)
    story.add_step("comment", restyling(story.passages, added=[comment.span]), [])
    return comment


def change_comment(story: Story, comment: Comment, **fields: Any) -> None:
    """Changes some fields of a comment or a footnote, such as its words. It is found by its id."""
    _check_length(fields.get("words", ""), comment.kind)
    current, stored = _as_it_stands(story, comment)
    new = current._replace(value=current.value._replace(**fields))
    if new != current:
        is_typed = new == current.reworded(new.words) and is_keystroke(current.words, new.words)
        edits = restyling(story.passages, removed=[stored], added=[new.span])
        story.add_metadata_step("comment", edits, [], is_keystroke=is_typed)


def delete_comment(story: Story, comment: Comment) -> None:
    """Deletes a comment with its replies, or a footnote."""
    _, stored = _as_it_stands(story, comment)
    story.add_step("comment", restyling(story.passages, removed=[stored]), [])


def reply_to(story: Story, comment: Comment, words: str) -> None:
    """Adds the writer's answer to a comment."""
    _check_length(words, "reply")
    current, _ = _as_it_stands(story, comment)
    if not words.strip():
        raise TaleloomError("A reply needs words.")
    if len(current.value.replies) >= MOST_REPLIES:
        raise TaleloomError(f"A comment takes up to {MOST_REPLIES:,} replies.")
    change_comment(story, current, replies=(*current.value.replies, Reply(words, time=time_now())))


def _as_it_stands(story: Story, comment: Comment) -> tuple[Comment, Span]:
    """Finds a comment by its id, and gives it with the span that holds it."""
    for current, span in anchored_comments(story.passages).items():
        if current.id == comment.id:
            return current, span
    raise TaleloomError(f"That {comment.kind} is no longer in the story.")


def _check_length(words: str, kind: str) -> None:
    """Refuses words that are too many for a comment, a reply or a footnote."""
    if len(words) > LONGEST_COMMENT:
        raise TaleloomError(f"A {kind} takes up to {LONGEST_COMMENT:,} characters.")
