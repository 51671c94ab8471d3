"""The writer's changes to notes, lore and research, as steps of the history."""

from dataclasses import asdict
from typing import Any

from taleloom.app.saving.keys import NEXT_RESEARCH_ID, RESEARCH_PREFIX, research_key
from taleloom.app.settings.groups import LoreEntry, Notes
from taleloom.app.story.content.pictures import marks_named
from taleloom.app.story.events import StoryEvent, ValueStored
from taleloom.app.story.history.changes import FieldChange, as_json
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.story import Story
from taleloom.backends.system.errors import TaleloomError

LONGEST_RESEARCH = 200_000
MOST_RESEARCH = 10_000
LONGEST_TITLE = 80  # characters of a title that each step keeps
LONGEST_KEYSTROKE = 4  # characters, as an input method may give


def is_keystroke(before: Any, after: Any) -> bool:
    """Tells whether a field has changed by no more than one keystroke.

    A larger change gets a step of its own, so that what it removes stays in the history.
    """
    _, removed, inserted = Edit.between(str(before or ""), str(after or ""))
    return len(removed) + len(inserted) <= LONGEST_KEYSTROKE


def change_notes(story: Story, notes: Notes) -> None:
    """Replaces the notes, as a step."""
    before = fields_of(story.notes)
    after = fields_of(notes)
    changes = [
        FieldChange("notes", "", name, before=before[name], after=after[name]) for name in after
    ]
    _add_step(story, changes)


def change_lore(story: Story, id_: int | None, entry: LoreEntry | None) -> int:
    """Changes a lore entry as a step, and gives its id. No id adds one, and no entry deletes it."""
    id_ = story.new_lore_id() if id_ is None else id_
    old = story.lore.get(id_)
    if old and entry:
        title = entry.title[:LONGEST_TITLE]
        before = fields_of(old)
        changes = [
            FieldChange("lore", id_, name, before=before[name], after=after, title=title)
            for name, after in fields_of(entry).items()
        ]
    else:
        whole_before = fields_of(old) if old else None
        whole_after = fields_of(entry) if entry else None
        changes = [FieldChange("lore", id_, "", before=whole_before, after=whole_after)]
    _add_step(story, changes)
    return id_


def research_of(story: Story) -> dict[int, str]:
    """Gives the research notes by their ids. The model never reads them."""
    ids = range(1, story.stored(NEXT_RESEARCH_ID))
    notes = {id_: story.stored(research_key(id_)).get("text") for id_ in ids}
    return {id_: text for id_, text in notes.items() if text is not None}


def research_title(text: str) -> str:
    """Gives the name of a research note, which is its first line."""
    first_line = text.lstrip()[:LONGEST_TITLE].partition("\n")[0]
    return marks_named(" ".join(first_line.split())) or "Untitled"


def is_of_research(event: StoryEvent) -> bool:
    """Tells whether an event is a change of a research note."""
    return isinstance(event, ValueStored) and event.name.startswith(RESEARCH_PREFIX)


def change_research(story: Story, id_: int | None, text: str | None) -> int:
    """Changes a research note as a step, and gives its id. No id adds one; no text deletes it."""
    if len(text or "") > LONGEST_RESEARCH:
        raise TaleloomError(f"A research note takes up to {LONGEST_RESEARCH:,} characters.")
    with story.transaction():
        if id_ is None:
            if len(research_of(story)) >= MOST_RESEARCH:
                raise TaleloomError(f"A story holds up to {MOST_RESEARCH:,} research notes.")
            id_ = story.stored(NEXT_RESEARCH_ID)
            story.store(NEXT_RESEARCH_ID, id_ + 1)
        key = research_key(id_)
        before = story.stored(key).get("text")
        title = (text or before or "").lstrip()[:LONGEST_TITLE].partition("\n")[0]
        _add_step(
            story, [FieldChange("stored", key.name, "text", before=before, after=text, title=title)]
        )
    return id_


def fields_of(group: Notes | LoreEntry) -> dict[str, Any]:
    """Gives the fields of the notes or of a lore entry, as JSON values."""
    return {name: as_json(value) for name, value in asdict(group).items()}


def _add_step(story: Story, changes: list[FieldChange]) -> None:
    """Makes one step of those changes that change anything. A keystroke may join the last."""
    changes = [change for change in changes if change.before != change.after]
    if not changes:
        return
    is_typed = all(
        change.after is not None and is_keystroke(change.before, change.after) for change in changes
    )
    story.add_metadata_step("note", [], changes, is_keystroke=is_typed)
