"""Finds where the beats of a draft stand on the page, by following the history."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from taleloom.app.context.scene_plan import Share
from taleloom.app.saving.keys import direction_key
from taleloom.app.story.derived.origins import STEPS_SEARCHED
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.story import Story


class DraftedPassage(NamedTuple):
    """The text that was drafted for a beat or a part of a long one, without the gaps around it."""

    start: int
    end: int
    beat: str
    share: Share


def direction_of(story: Story, step: int) -> dict[str, Any]:
    """Gives the fields of the task that a step was written by, besides its kind and its place."""
    direction = dict(story.stored(direction_key(step)))
    if "share" in direction:
        direction["share"] = Share(**direction["share"])
    return direction


def drafted_passages(story: Story) -> list[DraftedPassage]:
    """Lists the passages that recent steps have drafted, in the order of the text."""
    found: list[DraftedPassage] = []
    for passage in sorted(_steps(story), key=lambda passage: passage.start):
        if found and _are_one(story, found[-1], passage):
            found[-1] = found[-1]._replace(end=max(found[-1].end, passage.end))
        else:
            found.append(passage)
    return found


def _are_one(story: Story, first: DraftedPassage, second: DraftedPassage) -> bool:
    """Tells whether one step's text has replaced another's, or goes on with it after typing."""
    if second.start < first.end:
        return first.share == second.share
    between = story.passages.slice(first.end, second.start)
    is_in_one_paragraph = not between.strip(" ")
    return is_in_one_paragraph and (first.beat, first.share) == (second.beat, second.share)


def _steps(story: Story) -> Iterator[DraftedPassage]:
    """Yields the text of each drafted step that is still there, the newest first."""
    later: list[Edit] = []  # the newest first
    for step in islice(story.history.lineage(story.history.current), STEPS_SEARCHED):
        direction = direction_of(story, step.id) if step.generated else {}
        if "share" in direction:
            start, _, text = step.edits[0]
            end = start + len(text.rstrip())
            start += len(text) - len(text.lstrip())
            for edit in reversed(later):
                start = edit.shift_start(start)
                end = edit.shift(end)
            if start < end:
                yield DraftedPassage(start, end, direction["beat"], direction["share"])
        later += reversed(step.edits)
