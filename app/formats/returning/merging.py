"""Makes suggestions and comments of what a reader has done to a manuscript."""

from pathlib import Path
from typing import NamedTuple

from taleloom.app.formats.read.imported import Imported
from taleloom.app.formats.returning.base import base_of, unseen_ranges, unwrapped
from taleloom.app.story.content.passages import Passages
from taleloom.app.story.content.pictures import marks_in
from taleloom.app.story.content.suggestion_values import suggestion_from
from taleloom.app.story.drafts.snapshots import keep_snapshot, snapshot_now
from taleloom.app.story.editing.span_values import restyling
from taleloom.app.story.merging.comments import CommentsMerge
from taleloom.app.story.merging.three_way import ThreeWay
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions.listing import suggestions_of
from taleloom.app.story.suggestions.proposing import Proposed, met_before, new_spans
from taleloom.app.text.aligning.words import Words
from taleloom.app.text.prose import counted
from taleloom.app.text.styled import Styled, joined, spans_of
from taleloom.backends.system.errors import TaleloomError

LEAST_SHARED = 0.3  # of the shorter text, for a file to be a version of the story
MOST_NAMED = 5  # chapters that a file lacks


class UnrelatedError(TaleloomError):
    """A manuscript is no version of the story that it was to be merged into."""


class Merged(NamedTuple):
    """What a returned file has brought."""

    suggestions: int
    clashes: int  # among those
    comments: int  # with replies
    absent: list[str]  # the titles of the chapters that it lacks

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
        self._base = base_of(story, imported, Words(theirs))
        mine = unwrapped(story.passages.styled(0, story.length))
        merge = ThreeWay(self._base.text, mine, theirs, unseen_ranges(story, self._base))
        if not self._base.is_certain and (not self._base.text or merge.shared_share < LEAST_SHARED):
            raise UnrelatedError(
                f"{source} has little in common with {story.path.name}, which has text already. "
                "Name a new story."
            )
        met = met_before(story)
        reader = _reader_of(imported, source)
        changes = merge.changes(reader, imported.tracked)
        self._changes = [each for each in changes if each.id not in met]
        self._comments = CommentsMerge(story.passages, self._base.text, met)
        self._comments.take(theirs, merge, changes, reader)

    def apply(self) -> Merged:
        """Makes a snapshot, and then brings in all that is new as one step."""
        story = self._story
        with story.transaction():
            changes = list(map(self._with_pictures, self._changes))
            spans, made = new_spans(story.passages, changes, suggestions_of(story), step=0)
            comments = self._comments
            if edits := restyling(story.passages, comments.removed, spans + comments.added):
                snapshot = snapshot_now(story, f"Before {self._name}")
                keep_snapshot(story, snapshot._replace(merged_from=self._base.step))
                story.add_step("returned", edits, [])
        values = (suggestion_from(span.value) for span in spans)
        clashes = {value.id for value in values if value.is_clash}
        return Merged(
            made, len(clashes), comments.count, [each.label for each in self._base.absent]
        )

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


def _reader_of(imported: Imported, source: Path) -> str:
    """Gives the name to sign untracked changes with. If none is known, it is the file's."""
    authors = {each.author for each in imported.tracked} - {""}
    if imported.last_editor and imported.last_editor != imported.author:
        return imported.last_editor
    return authors.pop() if len(authors) == 1 else source.name
