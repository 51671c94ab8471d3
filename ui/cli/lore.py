"""taleloom lore"""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from typer import Option

from taleloom.app.formats.exporting import save_export
from taleloom.app.formats.write.own_json import places_without_pictures
from taleloom.app.formats.write.world_info import world_info
from taleloom.app.settings.groups import LoreEntry
from taleloom.app.story.content.pictures import marks_named, without_marks
from taleloom.app.story.notes.comments import delete_comment
from taleloom.app.story.notes.lore_changes import add_change, lore_changes
from taleloom.app.story.notes.noting import change_lore
from taleloom.app.story.story import Story
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.cli.options import Given, JsonFlag, setting_flags
from taleloom.ui.cli.output import report
from taleloom.ui.cli.stories import StoryArgument, opening, typed_span


@setting_flags("given", LoreEntry)
def lore(
    given: Given,
    path: StoryArgument,
    entry: Annotated[int | None, Option(help="Change this entry, and add none.")] = None,
    delete: Annotated[int | None, Option(help="Delete this entry.")] = None,
    since: Annotated[
        str | None, Option(metavar="WORDS", help="The entry, or its --text, holds after these.")
    ] = None,
    delete_change: Annotated[str | None, Option(metavar="ID", help="Delete this change.")] = None,
    export: Annotated[Path | None, Option(metavar="FILE", help="Write it as world info.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """List a story's lore. With any of an entry's flags, add one."""
    LoreEntry(**given)  # refuses a bad value before a story is started
    if since is not None and entry is None and not given:
        raise TaleloomError("--since needs --entry, or the flags of a new entry.")
    is_changed = bool(given) or {delete, since, delete_change} != {None}
    with opening(path, to_change=is_changed, may_start=bool(given) and entry is None) as story:
        if unknown := {entry, delete} - {None, *story.lore}:
            raise TaleloomError(f"{path} has no lore entry {unknown.pop()}.")
        if since is not None:
            _change_since(story, entry, given, typed_span(story, since))
        elif given:
            old = LoreEntry() if entry is None else story.lore[entry]
            change_lore(story, entry, replace(old, **given))
        if delete_change is not None:
            named = (each for each in lore_changes(story) if each.id == delete_change)
            if not (change := next(named, None)):
                raise TaleloomError(f"{path} has no change of lore {delete_change}.")
            delete_comment(story, change)
        if delete is not None:
            change_lore(story, delete, None)
        if export:
            save_export(world_info(story), export)
    _report(story, as_json)


def _change_since(story: Story, id_: int | None, given: Given, words: tuple[int, int]) -> None:
    """Has a new entry hold after some words, or an old one with any new text."""
    fields = dict(given)
    text = "" if id_ is None else fields.pop("text", "")
    old = LoreEntry() if id_ is None else story.lore[id_]
    if not text:
        fields["secret"] = True
    id_ = change_lore(story, id_, replace(old, **fields))
    add_change(story, id_, *words, text)


def _report(story: Story, as_json: bool) -> None:
    """Prints the entries with their changes."""
    place = places_without_pictures(story.text)
    changes: dict[int, list[dict[str, object]]] = {id_: [] for id_ in story.lore}
    for each in lore_changes(story):
        on = without_marks(story.passages.slice(each.start, each.end))
        described = {"id": each.id, "start": place(each.start), "on": on, "text": each.words}
        changes[each.value.lore].append(dict(described))
    lines = []
    for id_, entry in story.lore.items():
        lines.append(
            f"{id_:4}  {entry.title}{' (secret)' * entry.secret}: {marks_named(entry.text)}"
        )
        for change in changes[id_]:
            lines.append(
                f"      {change['id']}  after “{change['on']}”: {change['text'] or 'known'}"
            )
    listed = [
        {"id": id_, **asdict(each), "changes": changes[id_]} for id_, each in story.lore.items()
    ]
    report({"lore": listed}, as_json, lines)
