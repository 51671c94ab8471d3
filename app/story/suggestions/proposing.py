"""Anchors new suggestions to a story. No letter of its text changes."""

from collections.abc import Collection, Iterable, Iterator
from itertools import count, takewhile
from typing import NamedTuple

from taleloom.app.story.content.comment_values import comment_from
from taleloom.app.story.content.ids import id_from
from taleloom.app.story.content.inheriting import inherited
from taleloom.app.story.content.passages import Passages
from taleloom.app.story.content.span_json import time_now
from taleloom.app.story.content.suggestion_values import SuggestionValue, anchored, suggestion_from
from taleloom.app.story.history.restyling import restyling
from taleloom.app.story.history.steps import ROOT
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions.listing import Suggestion, suggestions_of
from taleloom.app.text.styled import EMPHASES, OF_SUGGESTIONS, Span, Style, only, spans_of
from taleloom.backends.system.errors import TaleloomError

MOST_SUGGESTIONS = 200_000


class Proposed(NamedTuple):
    """A change that is to become a suggestion."""

    struck: tuple[tuple[int, int], ...]
    position: int  # where the new words would come
    new: str
    author: str = ""
    time: str = ""
    id: str = ""  # if it follows from where the change came from
    is_move: bool = False
    is_clash: bool = False

    @property
    def start(self) -> int:
        """Where it begins: at the first words that it strikes, or else at its new ones."""
        return self.struck[0][0] if self.struck else self.position

    @classmethod
    def replacing(cls, start: int, end: int, new: str, author: str) -> "Proposed":
        """Proposes other words for a range, which may be empty."""
        return cls(((start, end),) if start < end else (), end, new, author)


def propose(story: Story, changes: Iterable[Proposed], replacing: Collection[str] = ()) -> int:
    """Makes suggestions of some changes, as one step, and counts those that are new.

    The suggestions whose ids are in `replacing` go.
    """
    known = suggestions_of(story)
    kept = [each for each in known if each.id not in replacing]
    removed = [span for each in known if each.id in replacing for span in each.spans]
    spans, made = new_spans(story.passages, changes, kept, len(story.history.steps))
    if made:
        story.add_step("suggest", restyling(story.passages, removed, spans), [])
    return made


def propose_words(story: Story, changes: Iterable[tuple[int, int, str]], author: str) -> int:
    """Suggests plain words for some ranges, each with the emphasis of its place."""
    proposed = (
        Proposed.replacing(
            start, end, only(inherited(story.passages, start, end, new), EMPHASES), author
        )
        for start, end, new in changes
    )
    return propose(story, proposed)


def new_spans(
    passages: Passages, changes: Iterable[Proposed], known: list[Suggestion], step: int
) -> tuple[list[Span], int]:
    """Gives the spans for those changes that are not among the `known`, and counts the changes."""
    pens = {each.value.author: each.value.pen for each in known} | {"": 0}
    seen = set(map(_content_of, known))
    spans: list[Span] = []
    made = 0
    now = time_now()
    for rank, change in enumerate(changes, len(known)):
        position = change.position if change.new else None
        content = (change.struck, position, change.new, spans_of(change.new))
        if content in seen or not passages.length or not (change.struck or change.new):
            continue
        seen.add(content)
        if change.author not in pens:
            pens[change.author] = next(pen for pen in count() if pen not in pens.values())
        value = SuggestionValue(
            id=change.id or id_from("suggestion", step, rank),
            author=change.author,
            time=change.time or now,
            pen=pens[change.author],
            is_clash=change.is_clash,
        )
        spans += spans_for(passages, change, value._replace(rank=rank))
        made += 1
    if len(known) + made > MOST_SUGGESTIONS:
        raise TaleloomError(f"A story holds up to {MOST_SUGGESTIONS:,} open suggestions.")
    return spans, made


def spans_for(passages: Passages, change: Proposed, value: SuggestionValue) -> Iterator[Span]:
    """Yields the spans that store one change."""
    style: Style = "moved" if change.is_move else "struck"
    for start, end in change.struck:
        yield Span(start, end, style, value.bare.stored)
    if change.new:
        at = change.position
        before = passages.slice(max(0, at - 1), at)
        # Words that take the place of others hold on to those.
        after = "" if change.struck and not change.is_move else passages.slice(at, at + 1)
        inserted = value.with_text(change.new)._replace(is_move=change.is_move)
        yield anchored(inserted, at, before, after)


def met_before(story: Story) -> set[str]:
    """Gives the ids of all that files and scripts have brought, also of what is gone since.

    What came before a snapshot was restored may come again.
    """
    texts = [passage.text for passage in story.passages.items]
    lineage = story.history.lineage(story.history.current)
    for step in takewhile(lambda each: each.kind != "restore", lineage):
        if step.kind in ("returned", "script") or step.parent == ROOT:  # as a first import is
            texts += [edit.inserted for edit in step.edits]
    spans = [span for text in texts for span in spans_of(text)]
    met = {suggestion_from(span.value).id for span in spans if span.style in OF_SUGGESTIONS}
    return met | {comment_from(span.value).id for span in spans if span.style == "comment"}


def _content_of(suggestion: Suggestion) -> object:
    """Gives all that two suggestions of the very same change have alike."""
    struck = tuple((span.start, span.end) for span in suggestion.struck)
    position = suggestion.insertion.position if suggestion.insertion else None
    return struck, position, suggestion.new, suggestion.new.spans
