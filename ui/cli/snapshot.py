"""taleloom snapshot"""

from typing import Annotated

from typer import Option

from taleloom.app.story.content.span_json import local_time
from taleloom.app.story.derived.pointing import numbered_entry
from taleloom.app.story.drafts import restoring, snapshots
from taleloom.app.story.drafts.draft import Draft
from taleloom.app.story.story import Story
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.cli.options import JsonFlag, typed_text
from taleloom.ui.cli.output import report
from taleloom.ui.cli.stories import StoryArgument, opening


def snapshot(
    path: StoryArgument,
    save: Annotated[str | None, Option(metavar="NAME", help="Name the book as it stands.")] = None,
    restore: Annotated[str | None, Option(metavar="NAME", help="Bring its text back.")] = None,
    entry: Annotated[
        str | None, Option(metavar="N", help="Restore only this entry, or the one with this id.")
    ] = None,
    delete: Annotated[str | None, Option(metavar="NAME", help="Delete this snapshot.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """List a story's snapshots, or save, restore or delete one."""
    if entry is not None and restore is None:
        raise TaleloomError("--entry needs --restore.")
    to_change = any(name is not None for name in [save, restore, delete])
    with opening(path, to_change=to_change) as story:
        if save is not None:
            snapshots.save_snapshot(story, typed_text(save))
        if restore is not None:
            _restore(story, typed_text(restore), entry)
        if delete is not None:
            snapshots.delete_snapshot(story, snapshots.snapshot_named(story, typed_text(delete)))
    kept = snapshots.snapshots_of(story)
    listed = [{"name": each.name, "time": each.time, "words": each.words} for each in kept]
    lines = [f"{local_time(each.time):>18}  {each.words:9,}  {each.name}" for each in kept]
    report({"snapshots": listed}, as_json, lines or ["There is no snapshot."])


def _restore(story: Story, name: str, entry: str | None) -> None:
    """Restores a snapshot, or one entry of it: by today's number, or by its id if it is gone."""
    draft = Draft(story, snapshots.snapshot_named(story, name).step)
    if entry is None:
        restoring.restore_all(story, draft)
    else:
        id_ = entry if entry in draft.by_id else numbered_entry(story, entry).id
        restoring.restore_entry(story, draft, id_)
