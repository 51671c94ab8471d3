"""The outline as scripts read it, and the suggestions and comments that they make in it."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from taleloom.app.lua import wire
from taleloom.app.story.content.anchored_comments import Comment
from taleloom.app.story.content.comment_values import CommentValue
from taleloom.app.story.content.ids import id_from
from taleloom.app.story.content.inheriting import inherited
from taleloom.app.story.content.span_json import time_now
from taleloom.app.story.derived.counting import entry_words
from taleloom.app.story.drafts.draft import Draft
from taleloom.app.story.history.restyling import restyling
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.notes.comments import LONGEST_COMMENT
from taleloom.app.story.outline.entries import all_of
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions.listing import suggestions_of
from taleloom.app.story.suggestions.proposing import Proposed, met_before, new_spans
from taleloom.app.text.styled import EMPHASES, only
from taleloom.backends.system.errors import TaleloomError

MOST_PROPOSALS = 10_000  # in a turn
CONTEXT = 30  # characters on each side, by which a proposal's place is known again


class Proposal(NamedTuple):
    """A script's suggestion for some words of an entry, or its comment on them."""

    author: str
    entry: str  # its id
    start: int  # in the entry's own text
    around: tuple[str, str, str]  # what comes before the words, the words, and what follows
    occurrence: int  # of all that in the entry
    text: str
    is_comment: bool

    @property
    def id(self) -> str:
        """What it has in every turn, so that one that has been refused does not come again."""
        place = (self.entry, *self.around, self.occurrence)
        return id_from(self.author, *place, self.text, self.is_comment)


class ScriptOutline:
    """A copy of the book's entries, without those that are left out."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft

    def entries(self) -> list[dict[str, Any]]:
        """Describes each part, chapter and scene, in the order of the book."""
        return [
            {
                "id": entry.id,
                "kind": entry.role,
                "level": entry.level,
                "title": entry.title,
                "words": entry_words(entry),
                "synopsis": entry.card.synopsis,
                "status": entry.card.status,
                "point_of_view": entry.point_of_view,
            }
            for entry in all_of(self._draft.top)
            if not entry.is_aside
        ]

    def text(self, id_: object) -> str:
        """Gives the words that are an entry's own: a scene's text, or a chapter's heading."""
        entry = self._draft.by_id.get(id_) if isinstance(id_, str) else None
        if not entry or entry.is_aside:
            raise TaleloomError(f"the outline has no entry with the id {id_}")
        return self._draft.passages.slice(*self._draft.own_range(entry))

    def proposal(
        self, author: str, id_: str, first: object, last: object, words: str, is_comment: bool
    ) -> Proposal:
        """Makes a proposal for the bytes from `first` to `last` of an entry, as Lua counts them."""
        data = wire.as_bytes(self.text(id_))
        if not isinstance(first, int) or not isinstance(last, int):
            raise TaleloomError("the first and the last byte must be whole numbers")
        if not 0 <= first - 1 <= last - is_comment <= len(data) - is_comment:
            raise TaleloomError(f"bytes {first} to {last} are not within that text")
        if is_comment and len(words) > LONGEST_COMMENT:
            raise TaleloomError(f"a comment takes up to {LONGEST_COMMENT:,} characters")
        try:
            parts = (data[: first - 1], data[first - 1 : last], data[last:])
            before, old, after = (part.decode() for part in parts)
        except UnicodeDecodeError as error:
            raise TaleloomError(f"bytes {first} to {last} cut a letter in two") from error
        around = (before[-CONTEXT:], old, after[:CONTEXT])
        occurrence = (before + old + around[2]).count("".join(around))
        return Proposal(author, id_, len(before), around, occurrence, words, is_comment)


def proposing_edits(story: Story, proposals: Iterable[Proposal]) -> list[Edit]:
    """Gives the edits that anchor those proposals that are new, and whose words are still there."""
    by_id = {each.id: each for each in proposals}
    if not by_id:
        return []
    today = Draft(story)
    met = met_before(story)
    changes = []
    comments = []
    for id_, each in by_id.items():
        if id_ in met or each.entry not in today.by_id:
            continue
        before, old, _ = each.around
        start = today.own_range(today.by_id[each.entry])[0] + each.start
        end = start + len(old)
        if story.passages.slice(start - len(before), end) != before + old:
            continue
        if each.is_comment:
            comments.append(
                Comment(start, end, CommentValue(each.text, id_, each.author, time_now())).span
            )
        elif each.text != old:
            new = only(inherited(story.passages, start, end, each.text), EMPHASES)
            changes.append(Proposed.replacing(start, end, new, each.author)._replace(id=id_))
    spans, _ = new_spans(story.passages, changes, suggestions_of(story), step=0)
    return restyling(story.passages, added=spans + comments)
