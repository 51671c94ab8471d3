"""taleloom footnotes"""

from typing import Annotated

from typer import Option

from taleloom.app.story.notes.comments import (
    add_comment,
    change_comment,
    delete_comment,
    footnotes_of,
)
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.cli.comments import note_flag, note_named, report_notes
from taleloom.ui.cli.options import JsonFlag, typed_text
from taleloom.ui.cli.stories import StoryArgument, opening, typed_span


def footnotes(
    path: StoryArgument,
    on: Annotated[str | None, Option(help="Add a footnote after these words.")] = None,
    text: Annotated[str | None, Option(help="What it says, with *italics* and **bold**.")] = None,
    change: Annotated[str | None, note_flag("Reword this footnote, by its number or id.")] = None,
    delete: Annotated[str | None, note_flag("Delete this footnote.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """List a story's footnotes, or add, reword or delete one. Readers see them."""
    if (on is not None) + (change is not None) != (text is not None):
        raise TaleloomError("--text goes together with either --on or --change.")
    words = typed_text(text or "")
    with opening(path, to_change=text is not None or delete is not None) as story:
        known = footnotes_of(story)
        if change is not None:
            change_comment(story, note_named(story, known, change, "footnote"), words=words)
        if delete is not None:
            delete_comment(story, note_named(story, known, delete, "footnote"))
        if on is not None:
            add_comment(story, *typed_span(story, on), words, kind="footnote")
    report_notes(story, "footnotes", footnotes_of(story), as_json)
