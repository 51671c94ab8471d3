"""Finds the line breaks between the entries of the outline."""

from taleloom.app.story.editing import formatting
from taleloom.app.story.outline.entries import Entry
from taleloom.app.story.story import Story

LONGEST_GAP = 64  # line breaks


def gap_of(story: Story, entry: Entry) -> str:
    """Gives the line breaks that part an entry from its neighbours."""
    edge = entry.end if entry.end < story.length else after_gap(story, entry.start)
    gap = story.passages.styled(before_gap(story, edge, 0), edge)
    if not gap:
        return formatting.paragraph_break(story, edge)
    return gap if edge == entry.end else str(gap)


def missing_gap(story: Story, at: int, gap: str) -> str:
    """Gives the line breaks of a gap that the text before a place does not yet end with."""
    before = story.passages.slice(max(0, at - len(gap)), at)
    return gap[len(before) - len(before.rstrip("\n")) :] if at else ""


def after_gap(story: Story, at: int) -> int:
    """Gives the place after the line breaks that follow a place."""
    text = story.passages.slice(at, min(at + LONGEST_GAP, story.length))
    return at + len(text) - len(text.lstrip("\n"))


def before_gap(story: Story, at: int, least: int) -> int:
    """Gives the place before the line breaks that precede a place, but none before `least`."""
    text = story.passages.slice(max(least, at - LONGEST_GAP), at)
    return at - len(text) + len(text.rstrip("\n"))
