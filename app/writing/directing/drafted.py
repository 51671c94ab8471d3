"""Finds where the beats of a draft stand on the page, by following the history."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from taleloom.app.context.scene_plan import Share
from taleloom.app.saving.keys import direction_key
from taleloom.app.story.derived.origins import STEPS_SEARCHED
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.story import Story


class DraftedBeat(NamedTuple):
    """The text that was drafted for one beat, without the gaps around it."""

    start: int
    end: int
    beat: str
    share: Share


def drafted_beats(story: Story) -> list[DraftedBeat]:
    """Lists the beats that recent steps have drafted, in the order of the text."""
    beats: list[DraftedBeat] = []
    for passage in sorted(_passages(story), key=lambda passage: passage.start):
        last = beats[-1] if beats else None
        if last and last.share.number == passage.share.number and _adjoin(story, last, passage):
            words = last.share.words + passage.share.words * (passage.start >= last.end)
            share = Share(last.share.number, words)
            beats[-1] = last._replace(end=max(last.end, passage.end), share=share)
        else:
            beats.append(passage._replace(share=Share(passage.share.number, passage.share.words)))
    return beats


def _adjoin(story: Story, first: DraftedBeat, second: DraftedBeat) -> bool:
    """Tells whether nothing but a gap lies between two passages."""
    return not story.passages.slice(first.end, second.start).strip()


def _passages(story: Story) -> Iterator[DraftedBeat]:
    """Yields each drafted passage that is still there, the newest first."""
    later: list[Edit] = []  # the newest first
    for step in islice(story.history.lineage(story.history.current), STEPS_SEARCHED):
        direction = story.stored(direction_key(step.id)) if step.generated else {}
        if "share" in direction:
            start, _, text = step.edits[0]
            end = start + len(text.rstrip())
            start += len(text) - len(text.lstrip())
            for edit in reversed(later):
                start = edit.shift(start)
                end = edit.shift(end)
            if start < end:
                yield DraftedBeat(start, end, direction["beat"], Share(**direction["share"]))
        later += reversed(step.edits)
