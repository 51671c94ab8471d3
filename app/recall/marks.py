"""Passages that are always recalled, or never. The marks are anchored to the text."""

from typing import Literal

from taleloom.app.story.history.steps import Edit
from taleloom.app.story.story import Story
from taleloom.app.text.styled import Span, same, styled, without
from taleloom.backends.system.errors import TaleloomError

Mark = Literal["pinned", "barred"]
LONGEST_PIN = 2000  # characters


def mark_passage(story: Story, start: int, end: int, mark: Mark | None) -> None:
    """Pins or bars a range, or with None takes its mark off, as a step of the history."""
    if not 0 <= start < end <= story.length:
        raise TaleloomError("Select the passage first.")
    if mark == "pinned" and end - start > LONGEST_PIN:
        raise TaleloomError(f"A pinned passage takes up to {LONGEST_PIN:,} characters.")
    old = story.passages.styled(start, end)
    new = without(old, ["recall"])
    if mark:
        new = styled(new, "recall", mark)
    if not same(old, new):
        story.add_step("recall", [Edit(start, old, new)], [])


def marked_passages(story: Story) -> list[Span]:
    """Lists the pinned and barred ranges in order. Each has its mark as its `value`."""
    return story.passages.spans(["recall"])
