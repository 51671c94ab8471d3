"""Makes one edit of many small ones that lie close together, which is far quicker to make."""

from collections.abc import Iterable, Iterator

from taleloom.app.story.content.passages import Passages
from taleloom.app.story.history.steps import Edit
from taleloom.app.text.styled import OF_HEADINGS, cut_at, joined, only

LONGEST_RUN = 3000  # characters


def in_runs(passages: Passages, edits: Iterable[Edit]) -> Iterator[Edit]:
    """Yields edits with the same outcome. Each must be made before the next is asked for."""
    run: list[Edit] = []
    for edit in edits:
        if run and not _goes_on(run, edit):
            yield from _as_one(passages, run)
            run = []
        run.append(edit)
    yield from _as_one(passages, run)


def _goes_on(run: list[Edit], edit: Edit) -> bool:
    """Tells whether an edit lies a little after the last of a run, as each step's undoing does."""
    last = run[-1]
    is_near = edit.start + len(edit.removed) <= run[0].start + LONGEST_RUN
    return is_near and last.start + len(last.inserted) <= edit.start


def _as_one(passages: Passages, run: list[Edit]) -> list[Edit]:
    """Joins the edits of a run, unless there is a heading among them, which has ids to keep."""
    if len(run) <= 1:
        return run
    start = run[0].start
    edges = []
    growth = 0
    for edit in run:
        at = edit.start - start - growth
        edges += [at, at + len(edit.removed)]
        growth += len(edit.inserted) - len(edit.removed)
    old = passages.styled(start, start + edges[-1])
    if only(old, OF_HEADINGS).spans:
        return run
    parts = cut_at(old, edges)
    parts[::2] = [joined([edit.inserted]) for edit in run]
    return [Edit(start, old, joined(parts))]
