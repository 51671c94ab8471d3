"""Lore as it stands at a place in the book."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from taleloom.app.settings.groups import LoreEntry
from taleloom.app.story.content.pictures import marks_in
from taleloom.app.story.derived.withholding import withheld
from taleloom.app.story.notes.lore_changes import lore_changes
from taleloom.app.story.story import Story
from taleloom.app.text.search import find_all
from taleloom.app.text.styled import Span

REACH = 100  # characters around a place, for a name


def lore_at(story: Story, position: int, unread: Sequence[Span]) -> dict[int, LoreEntry]:
    """Gives the entries as they stand at a place, without those that are still secret."""
    lore = lore_with_secrets(story, position, unread)
    return {id_: entry for id_, entry in lore.items() if not entry.secret}


def final_lore(story: Story) -> dict[int, LoreEntry]:
    """Gives the entries as they stand at the end of the book, with any that are still secret."""
    return lore_with_secrets(story, story.length, withheld(story))


def lore_with_secrets(story: Story, position: int, unread: Sequence[Span]) -> dict[int, LoreEntry]:
    """Gives every entry as it stands at a place. Changes in `unread` text do not count."""
    lore = dict(story.lore)
    for start, id_, entry in versions_of_lore(story, unread):
        if start > position:
            break
        lore[id_] = entry
    return lore


def versions_of_lore(story: Story, unread: Sequence[Span]) -> Iterator[tuple[int, int, LoreEntry]]:
    """Yields each change that counts, in order: its place, and its entry's id and new state."""
    lore = dict(story.lore)
    for change in lore_changes(story):
        if not any(span.start < change.end <= span.end for span in unread):
            id_ = change.value.lore
            entry = lore[id_]
            text = "".join(marks_in(entry.text)) + change.words
            lore[id_] = replace(
                entry, text=text if change.words.strip() else entry.text, secret=False
            )
            yield change.end, id_, lore[id_]


def named_at(story: Story, position: int) -> dict[int, LoreEntry]:
    """Gives the entries whose name or key stands at a place, each as it is there."""
    first = max(0, position - REACH)
    around = story.passages.slice(first, position + REACH)
    folded = around.casefold()

    def is_named(entry: LoreEntry) -> bool:
        """Tells whether one of an entry's names covers the place."""
        names = (name for name in [entry.name, *entry.keys] if name and name.casefold() in folded)
        places = (each for name in names for each in find_all(around, name, entry.exact_case, True))
        return any(start <= position - first <= end for start, end in places)

    named = [id_ for id_, entry in story.lore.items() if is_named(entry)]
    lore = (
        lore_with_secrets(story, position, withheld(story, (position, position))) if named else {}
    )
    return {id_: lore[id_] for id_ in named}
