"""Keeps a reader's changes from bringing back a name that was changed while the file was away."""

from taleloom.app.language.name_forms import NameChange
from taleloom.app.story.editing.replacing import changed
from taleloom.app.story.history.step_names import plainest_change
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions.proposing import Proposed
from taleloom.app.text.styled import in_place_of

LEAD = 80  # characters before a change, which show whether a sentence begins with it


def with_new_names(story: Story, since: int, changes: list[Proposed]) -> list[Proposed]:
    """Gives the changes with every renaming since a step. A doubtful one becomes a clash."""
    for old, new in _renamings(story, since):
        renaming = NameChange(old, new, story.text)
        changes = [_renamed(story, renaming, each) for each in changes]
    return changes


def _renamings(story: Story, since: int) -> list[tuple[str, str]]:
    """Lists the old and the new name of each renaming since a step, the earliest first."""
    found = []
    for step in story.history.lineage(story.history.current):
        if step.id <= since:
            break
        if step.kind == "rename" and (names := plainest_change(step.edits)):
            found.append(names)
    return found[::-1]


def _renamed(story: Story, renaming: NameChange, change: Proposed) -> Proposed:
    """Gives one change with the new name."""
    if not change.new or change.is_move:
        return change
    lead = story.passages.slice(max(0, change.start - LEAD), change.start)
    found = [each for each in renaming.occurrences(lead + change.new) if each.start >= len(lead)]
    sure = [
        (each.start - len(lead), each.end - len(lead), each.new) for each in found if not each.doubt
    ]
    new = in_place_of(change.new, changed(change.new, sure)) if sure else change.new
    return change._replace(new=new, is_clash=change.is_clash or len(sure) < len(found))
