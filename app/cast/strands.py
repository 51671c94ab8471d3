"""Where each character, place and thread runs through the book. It needs no model."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from taleloom.app.cast.names import Name, cast_of
from taleloom.app.saving.keys import DISMISSED_NAMES
from taleloom.app.story.outline.entries import Entry, shown_in
from taleloom.app.story.story import Story
from taleloom.app.text.search import find_all

MOST_NAMES = 100


@dataclass(frozen=True)
class Strand:
    """A row of the map."""

    name: str
    kind: Literal["thread", "person", "place"]
    aliases: list[str]
    counts: dict[Entry, int]  # of its mentions in each scene that has it, in the book's order


class BookMap:
    """The book's scenes, with all that another thread needs of the story to find the strands."""

    def __init__(self, story: Story, text: str) -> None:
        """Copies what the strands are made of.

        The `text` is the story's, with what is left out blanked.
        """
        self.text = text
        self.scenes = list(_scenes(story.entries()))
        self._dismissed = set(story.stored(DISMISSED_NAMES))
        self._lore = [entry for entry in story.lore.values() if not entry.secret]

    def strands(self) -> list[Strand]:
        """Lists the threads, and then the people and the places, the most mentioned first."""
        names = [name for name in cast_of(self.text) if self._dismissed.isdisjoint(name.forms)]
        people_first = sorted(names[:MOST_NAMES], key=lambda name: name.kind != "person")
        return [*self._threads(), *map(self._of_name, people_first)]

    def _threads(self) -> Iterator[Strand]:
        """Yields the tags of the cards. Their letter case makes no difference."""
        strands: dict[str, Strand] = {}
        for scene in self.scenes:
            for tag in _tags(scene):
                strands.setdefault(tag.casefold(), Strand(tag, "thread", [], {})).counts[scene] = 1
        yield from strands.values()

    def _of_name(self, name: Name) -> Strand:
        """Counts a name's mentions, with those by the keys of its lore, and its point of view."""
        forms = {form.casefold() for form in name.forms}
        keys = [
            key
            for entry in self._lore
            if entry.title.casefold() in forms
            for key in entry.keys
            if key.casefold() not in forms
        ]
        places = list(name.places)
        for key in keys:
            places += find_all(self.text, key, whole_words=True)
        starts = [scene.start for scene in self.scenes]
        found = Counter(bisect_right(starts, start) - 1 for start, _ in places)
        counts = {
            scene: max(found[index], 1)
            for index, scene in enumerate(self.scenes)
            if found[index] or scene.point_of_view.strip().casefold() in forms
        }
        return Strand(name.name, name.kind, [*name.aliases, *keys], counts)


def _scenes(entries: list[Entry]) -> Iterator[Entry]:
    """Yields the innermost entries that the outline shows, of those in the book."""
    for entry in entries:
        if not entry.is_aside:
            yield from _scenes(inner) if (inner := shown_in(entry)) else [entry]


def _tags(entry: Entry) -> list[str]:
    """Lists the tags of an entry and of those that hold it."""
    own = [" ".join(tag.split()) for tag in entry.card.threads.replace(";", ",").split(",")]
    return [*(_tags(entry.parent) if entry.parent else []), *filter(None, own)]
