"""taleloom comments"""

from collections.abc import Iterator
from typing import Annotated, Any

from typer import Option

from taleloom.app.formats.write.own_json import comment_json, places_without_pictures
from taleloom.app.story.content.anchored_comments import Comment
from taleloom.app.story.content.pictures import marks_named
from taleloom.app.story.notes.comments import (
    add_comment,
    change_comment,
    comments_of,
    delete_comment,
    reply_to,
)
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions.listing import WRITER
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.cli.options import JsonFlag, typed_text
from taleloom.ui.cli.output import report
from taleloom.ui.cli.stories import StoryArgument, opening, typed_span


def note_flag(does: str) -> Any:
    """Declares a flag that names a comment or a footnote by its number or its id."""
    return Option(metavar="N", help=does)


def comments(
    path: StoryArgument,
    on: Annotated[str | None, Option(help="Add a comment on these words.")] = None,
    text: Annotated[str | None, Option(help="What the comment or the reply says.")] = None,
    reply: Annotated[str | None, note_flag("Answer this comment, by its number or id.")] = None,
    resolve: Annotated[str | None, note_flag("Mark this comment as dealt with.")] = None,
    reopen: Annotated[str | None, note_flag("Take that mark away.")] = None,
    share: Annotated[str | None, note_flag("Let an editor see this comment.")] = None,
    unshare: Annotated[str | None, note_flag("Make this comment private.")] = None,
    delete: Annotated[str | None, note_flag("Delete this comment.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """List a story's comments, or add, answer, resolve, share or delete one."""
    if (on is not None) + (reply is not None) != (text is not None):
        raise TaleloomError("--text goes together with either --on or --reply.")
    switches = [
        (resolve, {"is_resolved": True}),
        (reopen, {"is_resolved": False}),
        (share, {"is_shared": True}),
        (unshare, {"is_shared": False}),
    ]
    given = [text, resolve, reopen, share, unshare, delete]
    with opening(path, to_change=any(each is not None for each in given)) as story:
        known = comments_of(story)
        if reply is not None:
            reply_to(story, note_named(story, known, reply, "comment"), typed_text(text or ""))
        for name, fields in switches:
            if name is not None:
                change_comment(story, note_named(story, known, name, "comment"), **fields)
        if delete is not None:
            delete_comment(story, note_named(story, known, delete, "comment"))
        if on is not None:
            add_comment(story, *typed_span(story, on), typed_text(text or ""))
    report_notes(story, "comments", comments_of(story), as_json)


def note_named(story: Story, notes: list[Comment], name: str, kind: str) -> Comment:
    """Finds a comment or a footnote by its id, or by its number in the list."""
    for number, note in enumerate(notes, 1):
        if name in (note.id, str(number)):
            return note
    raise TaleloomError(f"{story.path} has no {kind} {name}.")


def report_notes(story: Story, key: str, notes: list[Comment], as_json: bool) -> None:
    """Prints some comments or footnotes, each with the words that it is about."""
    place = places_without_pictures(story.text)
    listed = []
    lines: list[str] = []
    for number, note in enumerate(notes, 1):
        words = marks_named(story.passages.slice(note.start, note.end))
        listed.append(comment_json(note, place) | {"on": words})
        lines += _lines(number, note, words)
    report({key: listed}, as_json, lines)


def _lines(number: int, note: Comment, words: str) -> Iterator[str]:
    """Yields the printed lines for a note and its replies."""
    value = note.value
    facts = [value.author, "shared" * value.is_shared, "resolved" * value.is_resolved]
    about = ", ".join(filter(None, facts))
    yield f"{number:4}  “{words}”: {value.words}" + (f" ({about})" if about else "")
    for reply in value.replies:
        yield f"        {reply.author or WRITER}: {reply.words}"
