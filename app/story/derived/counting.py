"""How many words the book has. Matter and what is left out count in no total."""

from collections.abc import Iterator

from taleloom.app.story.outline.entries import Entry
from taleloom.app.story.story import Story
from taleloom.app.text.prose import count_words


def left_out_entries(entries: list[Entry]) -> Iterator[Entry]:
    """Gives the entries that are left out, in order, but not those inside them."""
    for entry in entries:
        if entry.card.left_out:
            yield entry
        else:
            yield from left_out_entries(entry.children)


def left_out_words(entries: list[Entry]) -> int:
    """Counts the words of all that is left out, among these entries or inside them."""
    return sum(entry.words for entry in left_out_entries(entries))


def entries_aside(entries: list[Entry]) -> Iterator[Entry]:
    """Gives the entries that are left out or are matter, in order, but not those inside them."""
    for entry in entries:
        if entry.card.is_aside:
            yield entry
        else:
            yield from entries_aside(entry.children)


def _words_aside(entries: list[Entry]) -> int:
    """Counts the words of all that is aside, among these entries or inside them."""
    return sum(entry.words for entry in entries_aside(entries))


def book_words(entries: list[Entry]) -> int:
    """Counts the words of the book, given the top of its outline."""
    return sum(entry.words for entry in entries) - _words_aside(entries)


def entry_words(entry: Entry) -> int:
    """Counts an entry with all that it keeps in. One that is aside gives its own size."""
    if entry.is_aside:
        return entry.words
    return entry.words - _words_aside(entry.children)


def section_words(entry: Entry) -> int:
    """Counts an entry as `entry_words` does, but only up to the next heading."""
    if entry.is_aside:
        return entry.section_words
    # A scene break under a scene's heading starts a sibling of that scene.
    owner = entry.parent if entry.role == "scene" and entry.parent else entry
    return entry.section_words - sum(
        scene.words
        for scene in entries_aside(owner.children)
        if entry.start <= scene.start < entry.section_end
    )


def selected_words(story: Story, start: int, end: int) -> int:
    """Counts the book's words in a range, or all of them if the whole range is aside."""
    words = 0
    done = start
    for entry in entries_aside(story.entries()):
        if entry.start <= start and end <= entry.end:
            break
        if entry.start < end and entry.end > done:
            words += count_words(story.passages.slice(done, entry.start))
            done = entry.end
    return words + count_words(story.passages.slice(done, end))
