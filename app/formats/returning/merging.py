"""Makes suggestions and comments of what a reader has done to a manuscript."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from taleloom.app.formats.read.imported import Imported
from taleloom.app.formats.returning.base import base_of, unseen_ranges, unwrapped
from taleloom.app.formats.returning.looks import is_respelling, new_looks
from taleloom.app.formats.returning.numbered_notes import with_footnotes
from taleloom.app.formats.returning.renames import with_new_names
from taleloom.app.story.content.ids import id_from
from taleloom.app.story.content.passages import Passages
from taleloom.app.story.content.pictures import marks_in
from taleloom.app.story.content.suggestion_values import Tracked, suggestion_from
from taleloom.app.story.drafts.snapshots import keep_snapshot, snapshot_now
from taleloom.app.story.history.restyling import restyling
from taleloom.app.story.merging.comments import CommentsMerge
from taleloom.app.story.merging.fitting import fitted
from taleloom.app.story.merging.three_way import ThreeWay
from taleloom.app.story.notes.comments import footnotes_of
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions.listing import Suggestion, suggestions_of
from taleloom.app.story.suggestions.proposing import Proposed, met_before, new_spans
from taleloom.app.text.aligning.words import Words
from taleloom.app.text.prose import counted
from taleloom.app.text.styled import (
    EMPHASES,
    OF_NOTES,
    Style,
    Styled,
    joined,
    only,
    spans_of,
    without,
)
from taleloom.backends.system.errors import TaleloomError

LEAST_SHARED = 0.3  # of the shorter text, for a file to be a version of the story
MINUTE = len("2000-01-01T00:00")  # of a time, which is all that Word keeps
MOST_NAMED = 5  # chapters that a file lacks


class UnrelatedError(TaleloomError):
    """A manuscript is no version of the story that it was to be merged into."""


class Merged(NamedTuple):
    """What a returned file has brought."""

    suggestions: int
    clashes: int  # among those
    comments: int  # with replies
    absent: list[str]  # the titles of the chapters that it lacks
    is_of_today: bool  # no earlier text was known to compare it with

    def summary(self, name: str) -> str:
        """Says in a few sentences what the file of this name has brought."""
        brought = (
            f"{counted(self.suggestions, 'suggestion')} and {counted(self.comments, 'comment')}"
        )
        told = [
            f"{name} brought {brought if self.suggestions or self.comments else 'nothing new'}."
        ]
        if self.clashes:
            told.append(f"You have changed the same words in {counted(self.clashes, 'place')}.")
        if self.is_of_today and self.suggestions:
            told.append(
                "It was compared with today's text, so some may take back changes of your own."
            )
        if self.absent:
            more = len(self.absent) - MOST_NAMED
            titles = ", ".join(self.absent[:MOST_NAMED]) + (
                f" and {more:,} more" if more > 0 else ""
            )
            told.append(f"Not in the file, and left as they are: {titles}.")
        return " ".join(told)


class Merge:
    """A manuscript's differences from a story. Working them out changes nothing."""

    def __init__(self, story: Story, imported: Imported, source: Path) -> None:
        """Refuses a manuscript that has little in common with the story."""
        self._story = story
        self._imported = imported
        self._name = source.name
        theirs = joined(piece.text for piece in imported.pieces)
        if imported.format == "text" and footnotes_of(story):
            theirs = with_footnotes(theirs)
        base = base_of(story, imported, Words(theirs))
        mine = unwrapped(story.passages.styled(0, story.length))
        given = base.text
        if imported.format == "text":  # which cannot hold them
            unheld: Sequence[Style] = ["comment"] if only(theirs, ["footnote"]).spans else OF_NOTES
            given = without(given, [*EMPHASES, *unheld])
            mine = without(mine, EMPHASES)
        merge = ThreeWay(given, mine, theirs, unseen_ranges(story, base))
        if not base.is_certain and (not given or merge.shared_share < LEAST_SHARED):
            raise UnrelatedError(
                f"{source} has little in common with {story.path.name}, which has text already. "
                "Name a new story."
            )
        self._base = base
        met = met_before(story)
        sent = {(each.author, each.time[:MINUTE]) for each in base.suggestions.values()}
        tracked = [
            each for each in imported.tracked if (each.author, each.time[:MINUTE]) not in sent
        ]
        reader = _reader_of(imported, tracked, source)
        changes = self._settled(merge.changes(reader, tracked))
        unmet = [each for each in changes if each.id not in met]
        self._changes = with_new_names(story, base.step, unmet)
        self._comments = CommentsMerge(story.passages, merge, reader, met)
        self._comments.take(given, theirs, changes)
        for (start, end), words in new_looks(merge, given, theirs):
            self._comments.remark(start, end, words)

    def apply(self) -> Merged:
        """Makes a snapshot, and then brings in all that is new as one step."""
        story = self._story
        base = self._base
        is_of_today = not base.is_sent and base.step == story.history.current
        with story.transaction():
            known = suggestions_of(story)
            sent = [each for each in known if each.id in base.suggestions]
            changes, reworded = _in_place_of(sent, list(map(self._with_pictures, self._changes)))
            spans, made = new_spans(story.passages, changes, known, step=0)
            comments = self._comments
            removed = comments.removed + [span for each in reworded for span in each.spans]
            if edits := restyling(story.passages, removed, spans + comments.added):
                snapshot = snapshot_now(story, f"Before {self._name}")
                keep_snapshot(story, snapshot._replace(merged_from=base.step))
                story.add_step("returned", edits, [])
        values = (suggestion_from(span.value) for span in spans)
        clashes = {value.id for value in values if value.is_clash}
        absent = [each.label for each in base.absent]
        return Merged(made, len(clashes), comments.count, absent, is_of_today)

    def _settled(self, changes: list[Proposed]) -> list[Proposed]:
        """Gives the true changes, fitted to the book. Their ids differ from export to export."""
        base = self._base
        own = (
            each._replace(id=id_from(each.id, base.step)) if base.is_sent else each
            for each in changes
            if not is_respelling(self._story, each)
        )
        return list(fitted(self._story, own))

    def _with_pictures(self, change: Proposed) -> Proposed:
        """Stores the pictures that a change would add, and gives it with the story's marks."""
        pictures = self._imported.pictures
        own = (mark for mark in marks_in(change.new) if mark in pictures)
        marks = {ord(mark): self._story.add_picture(pictures[mark]) for mark in own}
        return change._replace(new=Styled(change.new.translate(marks), spans_of(change.new)))


def with_suggestions(imported: Imported, author: str) -> str:
    """Gives a manuscript with suggestions in place of its tracked changes."""
    theirs = imported.pieces[0].text
    base = imported.unchanged() if imported.unchanged else ""
    if not base.strip():
        return theirs
    changes = ThreeWay(base, base, theirs).changes(imported.last_editor or author, imported.tracked)
    spans, _ = new_spans(Passages.of(base), changes, known=[], step=0)
    return Styled(base, [*spans_of(base), *spans])


def _in_place_of(
    sent: list[Suggestion], changes: list[Proposed]
) -> tuple[list[Proposed], list[Suggestion]]:
    """Gives the changes, and those suggestions that went out and that the reader has reworded.

    Such a change takes the suggestion's place, and is no clash.
    """
    starts = [each.start for each in sent]
    reworded: list[Suggestion] = []
    settled = []
    for change in changes:
        within = []
        if change.is_clash:
            end = change.struck[-1][1] if change.struck else change.position
            near = sent[bisect_left(starts, change.start) : bisect_right(starts, end)]
            within = [each for each in near if each.end <= end and not each.is_move]
        reworded += within
        settled.append(change._replace(is_clash=False) if within else change)
    return settled, reworded


def _reader_of(imported: Imported, tracked: list[Tracked], source: Path) -> str:
    """Gives the name to sign untracked changes with. If none is known, it is the file's."""
    authors = {each.author for each in tracked} - {""}
    if imported.last_editor and imported.last_editor != imported.author:
        return imported.last_editor
    return authors.pop() if len(authors) == 1 else source.name
