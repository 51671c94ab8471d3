"""Decides what a model may read of a story. Every path to a model asks `withheld`.

Comments and research need no rule, since they are no part of the text: a comment is the value of
a span, and research is stored beside it.
"""

from collections.abc import Iterable, Iterator

from taleloom.app.saving.keys import OPENING
from taleloom.app.story.derived.counting import left_out_entries
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.outline.entries import Entry, all_of, entry_at
from taleloom.app.story.outline.left_out_guard import guarded, has_cards
from taleloom.app.story.story import Story
from taleloom.app.text.styled import Span, merged_spans

Asked = tuple[int, int] | None  # the range that the writer has pointed the model at, if any
ASIDE_FIELDS = ["left_out", "matter"]  # of a card


def withheld(story: Story, asked: Asked = None) -> list[Span]:
    """Gives the stretches of the text that a model may not read, in order.

    They are what is left out, and front and back matter. A writer who points at a place or a
    selection that lies wholly in such text asks for the scenes that it touches, and for no other.
    """
    if not any(has_cards(story.passages, story.stored(OPENING), each) for each in ASIDE_FIELDS):
        return []
    entries = story.entries()
    allowed = _asked_for(story, *asked) if asked else set()
    spans = (
        Span(entry.start, _own_end(entry), "unread")
        for entry in all_of(entries)
        if entry.is_aside and entry not in allowed
    )
    return list(merged_spans(spans, story.length))


def is_withheld(story: Story, place: int, asked: Asked = None) -> bool:
    """Tells whether text that is written at a place goes into a stretch that is withheld."""
    character = min(place, story.length - 1)
    return any(span.start <= character < span.end for span in withheld(story, asked))


def left_out_spans(story: Story) -> list[Span]:
    """Gives the stretches of the text that are left out of the book, in order."""
    if not has_cards(story.passages, story.stored(OPENING), "left_out"):
        return []
    spans = (Span(each.start, each.end, "unread") for each in left_out_entries(story.entries()))
    return list(merged_spans(spans, story.length))


def is_left_out(story: Story, place: int) -> bool:
    """Tells whether text that is written at a place goes into a stretch that is left out."""
    character = min(place, story.length - 1)
    return any(span.start <= character < span.end for span in left_out_spans(story))


def readable_parts(start: int, end: int, unread: Iterable[Span]) -> Iterator[tuple[int, int]]:
    """Yields what remains of a range beside the withheld stretches."""
    for span in unread:
        if span.end <= start or span.start >= end:
            continue
        if start < span.start:
            yield start, span.start
        start = span.end
    if start < end:
        yield start, end


def kept_apart(story: Story, edits: list[Edit]) -> list[Edit]:
    """Gives the edits with any that keep text left out. Refuses those that mix it with the book."""
    return guarded(story.passages, story.outline, story.stored(OPENING), edits)


def _asked_for(story: Story, start: int, end: int) -> set[Entry]:
    """Gives the entries that a range touches, or none if it takes in words of the book."""
    entries = story.entries()
    touched = {
        entry
        for entry in all_of(entries)
        if entry.start < end and start < _own_end(entry)
        if story.passages.slice(max(start, entry.start), min(end, _own_end(entry))).strip()
    }
    if not touched and (innermost := entry_at(entries, start)):
        touched = {innermost}
    if not all(entry.is_aside for entry in touched):
        return set()
    return touched | {entry.parent for entry in touched if entry.parent and _is_lone(entry)}


def _is_lone(entry: Entry) -> bool:
    """Tells whether it is the whole text of its chapter, which the outline shows as one entry."""
    return not entry.line and entry.parent is not None and len(entry.parent.children) == 1


def _own_end(entry: Entry) -> int:
    """Gives where the entry's own text ends, and that of those in it begins."""
    return entry.children[0].start if entry.children else entry.end
