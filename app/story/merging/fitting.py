"""Fits a reader's changes to the outline of the book, which their file shows only in part."""

from collections.abc import Iterable, Iterator

from taleloom.app.story.derived.withholding import left_out_spans
from taleloom.app.story.editing import formatting
from taleloom.app.story.outline.lines import BREAK, ROLES, hashes_of, markers, stated_role
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions.proposing import Proposed
from taleloom.app.text.styled import Span, cut, joined, spans_of, styled


def fitted(story: Story, changes: Iterable[Proposed]) -> Iterator[Proposed]:
    """Yields the changes with headings as the book spells them, and with new text in the book."""
    left_out = left_out_spans(story)
    for change in changes:
        if "\n" in change.new:
            change = change._replace(new=_with_own_headings(story, change.new))
            if change.is_move or not change.struck:
                change = _beside_left_out(story, change, left_out)
        yield change


def _with_own_headings(story: Story, text: str) -> str:
    """Gives each heading of a text as many # as those of its rank have in the book."""
    if not any(span.style == "heading" for span in spans_of(text)):
        return text
    for start, end, _ in reversed(markers(text)):
        line = cut(text, start, end)
        role = stated_role(line)
        if role not in ROLES or (start == 0 and not text.endswith("\n")):
            continue
        hashes = formatting.heading(story, "", role)
        count = hashes_of(line)
        if max(1, count) != hashes_of(hashes):
            title = styled(cut(line, count + 1 if count else 0), "heading", role)
            text = joined([cut(text, 0, start), hashes, title, cut(text, end)])
    return text


def _beside_left_out(story: Story, change: Proposed, left_out: list[Span]) -> Proposed:
    """Takes new paragraphs to the book's side of left-out text that they would become part of."""
    for start, end, *_ in left_out:
        has_own_line = formatting.look_at(story, start) not in formatting.OF_TEXT
        if has_own_line and start == 0 and change.position == end:
            return change._replace(position=0)
        if not has_own_line and start - 1 <= change.position <= end:
            return _after(story, change, end)
    return change


def _after(story: Story, change: Proposed, end: int) -> Proposed:
    """Puts new paragraphs into the scene that begins at a place, or else into a new one there."""
    gap = formatting.paragraph_break(story, end)
    new = change.new
    words = cut(new, len(new) - len(new.lstrip("\n")), len(new.rstrip("\n")))
    if end < story.length and formatting.look_at(story, end) in ("break", "scene"):
        _, line_end = formatting.line_at(story, end)
        return change._replace(position=line_end, new=joined([gap, words]))
    at = len(story.passages.slice(0, end).rstrip("\n"))
    return change._replace(position=at, new=joined([gap, BREAK, gap, words]), is_move=False)
