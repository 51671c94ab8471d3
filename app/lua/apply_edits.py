"""Brings what scripts did in a turn into the story, as one step of its history."""

from dataclasses import replace

from taleloom.app.lua.edits import ScriptEdits
from taleloom.app.lua.hooks import Outcome
from taleloom.app.lua.proposals import proposing_edits
from taleloom.app.lua.snapshot import Chunk, note_submitted
from taleloom.app.story.derived.withholding import kept_apart
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.outline.left_out_guard import LeftOutError
from taleloom.app.story.story import Story
from taleloom.app.writing.passage.alternatives import Alternatives

CONFLICT = (
    "The scripts' changes were left out, since you changed the same text meanwhile, "
    "or they would have changed what is in the book."
)


def apply_edits(story: Story, edits: ScriptEdits, end: int) -> bool:
    """Makes all the scripts' edits in the story, or none if the writer has changed the same.

    `end` is the place of writing.
    """
    starts: dict[int | None, int] = {}
    at = 0
    for passage in story.passages.items:
        starts[passage.id] = at
        at += len(passage.text)

    def edit(chunk: Chunk, text: str) -> Edit | None:
        """Gives the edit that puts a text in a chunk's place, or None if the chunk has changed."""
        if not chunk.text:
            return Edit(end, "", str(text))
        start = starts.get(chunk.passage, story.length) + chunk.offset
        if story.passages.slice(start, min(start + len(chunk.text), end)) != chunk.text:
            return None
        least = Edit.between(chunk.text, text, start)
        # Text added at a passage's very edge could be counted to its neighbour.
        return least if least.removed else Edit(start, chunk.text, str(text))

    text_edits = [edit(*pair) for pair in reversed(edits.edited_chunks())]
    changes = edits.field_changes(story.settings)
    if None in text_edits or not all(map(story.can_change, changes)):
        return False
    try:
        checked = kept_apart(story, list(filter(None, text_edits)))
    except LeftOutError:
        return False
    checked = proposing_edits(story, edits.proposals) + checked
    if checked or changes:
        story.add_script_step(checked, changes)
    return True


def apply_outcome(
    story: Story, alternatives: Alternatives, outcome: Outcome
) -> tuple[Alternatives, bool]:
    """Carries what the scripts of a turn did into the story.

    Their step goes before the passage, so that Retry and the alternatives all build on it.
    What the model wrote before a script changed it stays in the history, as another branch.
    Gives the alternatives as they now stand, and False if `CONFLICT` applies.
    """
    edits = outcome.edits
    applied = True
    if not alternatives.can_take_back:
        applied = apply_edits(story, edits, alternatives.start) and not outcome.rewritten
    elif (
        outcome.rewritten
        or edits.edited_chunks()
        or edits.proposals
        or edits.field_changes(story.settings)
    ):
        with story.transaction():
            alternatives, applied = _apply_anew(story, alternatives, outcome)
    note_submitted(story, alternatives.start)
    return alternatives, applied


def _apply_anew(story: Story, old: Alternatives, outcome: Outcome) -> tuple[Alternatives, bool]:
    """Takes the passage back, makes the scripts' edits, and puts their outputs after them."""
    considered = [old.considered(index, text) for index, text in enumerate(outcome.outputs)]
    task = old.take_back()
    length = story.length
    old.close()
    applied = apply_edits(story, outcome.edits, task.start)
    growth = story.length - length
    task = replace(task, start=task.start + growth, end=task.end + growth)
    alternatives = Alternatives(story, task, len(outcome.outputs))
    for index, text in enumerate(outcome.outputs):
        alternatives.receive(index, text, considered[index], last=True)
    if old.picked is not None and len(old.texts) == len(alternatives.texts):
        alternatives.pick(old.picked)
    return alternatives, applied
