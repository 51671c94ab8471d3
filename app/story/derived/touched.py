"""Tells which scenes and chapters each step of the history has touched."""

from bisect import bisect_left, bisect_right

import numpy as np

from taleloom.app.story.history.steps import Edit, History, Step
from taleloom.app.story.outline.entries import Entry, all_of, outermost, stored_on
from taleloom.app.story.outline.lines import markers
from taleloom.app.story.story import Story
from taleloom.app.text.styled import Cutter


class TouchedEntries:
    """Where in the book each step has been. It remembers what it has found."""

    def __init__(self) -> None:
        self._history = History()
        self._ids: dict[int, list[str]] = {}  # of the innermost entries, by step
        self._entries: dict[str, Entry] = {}

    def update(self, story: Story) -> None:
        """Follows the steps that have led to the story as it stands."""
        if self._history is not story.history:
            self._history = story.history
            self._ids = {}
        self._entries = {entry.id: entry for entry in all_of(story.entries())}
        edges = _Edges(story.entries())
        for step in story.history.lineage(story.history.current):
            is_known = step.id in self._ids
            ids = [id_ for edit in reversed(step.edits) for id_ in edges.undo(edit)]
            self._ids[step.id] = list(dict.fromkeys(ids))
            if is_known:
                break

    def chapters_of(self, step: int) -> list[str]:
        """Gives the titles of the chapters that a step has touched, in the order of the book."""
        entries = (self._entries[id_] for id_ in self._ids.get(step, []) if id_ in self._entries)
        chapters = {outermost(entry, "chapter") for entry in entries}
        return [
            each.label for each in sorted(chapters, key=lambda each: each.start) if each.is_headed
        ]

    def chapters_named(self, step: int) -> str:
        """Names the chapter that a step has touched, or counts several."""
        chapters = self.chapters_of(step)
        return f"{len(chapters):,} chapters" if len(chapters) > 1 else "".join(chapters)

    def steps_in(self, entry: Entry) -> list[Step]:
        """Gives the steps that have touched an entry, the oldest first."""
        own = {each.id for each in all_of([entry])}
        steps = self._history.steps.values()
        return [step for step in steps if not own.isdisjoint(self._ids.get(step.id, []))]


class _Edges:
    """Where the entries of a text begin, as that text is taken back through its edits."""

    def __init__(self, top: list[Entry]) -> None:
        leaves = [entry for entry in all_of(top) if not entry.first_scene]
        self._ids = [entry.id for entry in leaves]
        starts = [(entry if entry.line else entry.parent or entry).start for entry in leaves]
        self._starts = np.array(starts, np.int64)

    def undo(self, edit: Edit) -> list[str]:
        """Takes an edit back, and gives the ids of the entries that it has touched."""
        starts = self._starts
        end = edit.start + len(edit.inserted)
        lead = len(edit.inserted) - len(edit.inserted.lstrip("\n"))
        first = max(0, bisect_right(starts, edit.start + lead * bool(edit.inserted.strip())) - 1)
        last = bisect_left(starts, end)
        touched = self._ids[first : max(first + 1, last)]
        if edit.only_styles:
            return touched
        if "\n" not in edit.removed + edit.inserted:
            starts[bisect_right(starts, edit.start) :] += len(edit.removed) - len(edit.inserted)
            return touched
        earlier = _entries_in(edit)
        inside = bisect_left(starts, edit.start)
        if inside < last and starts[inside] == 0 and not markers(edit.inserted):
            inside += 1  # the opening has no line, and stays
        shifted = starts[max(inside, last) :] + len(edit.removed) - len(edit.inserted)
        self._starts = np.concatenate(
            [starts[:inside], np.array([*earlier.values()], np.int64), shifted]
        )
        self._ids[inside : max(inside, last)] = earlier
        return [*earlier] if earlier and not edit.inserted else [*touched, *earlier]


def _entries_in(edit: Edit) -> dict[str, int]:
    """Gives the ids of the innermost entries whose lines an edit has removed, with their starts."""
    cutter = Cutter(edit.removed)
    found = {}
    for start, end, _ in markers(edit.removed):
        line = cutter.cut(start, end)
        if id_ := stored_on(line, "first_scene_id") or stored_on(line, "id"):
            found[id_] = edit.start + start
    return found
