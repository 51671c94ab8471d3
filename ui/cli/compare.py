"""taleloom compare"""

from contextlib import closing
from typing import Annotated

from typer import Argument

from taleloom.app.story.drafts.comparing import Compared, compared
from taleloom.app.story.drafts.draft import Draft
from taleloom.app.story.drafts.snapshots import snapshot_named
from taleloom.app.story.files.library import open_to_read
from taleloom.ui.cli.options import JsonFlag, typed_text
from taleloom.ui.cli.output import report
from taleloom.ui.cli.stories import StoryArgument


def compare(
    path: StoryArgument,
    older: Annotated[str, Argument(metavar="NAME", help="A snapshot.")],
    newer: Annotated[str | None, Argument(metavar="[NAME]", help="By default, today.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Tell which chapters and scenes were added, cut, moved or edited since a snapshot."""
    with closing(open_to_read(path)) as story:
        old = Draft(story, snapshot_named(story, typed_text(older)).step)
        new = Draft(story, snapshot_named(story, typed_text(newer)).step if newer else None)
    rows = compared(old, new)
    listed = [
        {
            "id": row.entry.id,
            "title": row.entry.label,
            "kind": row.entry.role,
            "change": row.change,
            "added": row.added,
            "removed": row.removed,
        }
        for row in rows
    ]
    lines = [_line(row) for row in rows if row.change != "same"]
    report({"entries": listed}, as_json, lines or ["Nothing differs."])


def _line(row: Compared) -> str:
    """Gives the printed line for an entry that differs."""
    title = "  " * (row.entry.level - 1) + row.entry.label
    return f"{row.entry.id}  {row.change:8}{row.added:+8,}{-row.removed:8,}  {title}"
