"""Accepts and refuses suggestions. Each decision is one step of the history."""

from collections.abc import Iterable
from itertools import product

from taleloom.app.story.content.inheriting import inherited
from taleloom.app.story.content.passages import Passages
from taleloom.app.story.content.suggestion_values import (
    Insertion,
    anchored,
    insertions_at,
    insertions_in,
    suggestion_from,
)
from taleloom.app.story.derived.withholding import kept_apart
from taleloom.app.story.history.outlasting import outlasting
from taleloom.app.story.history.restyling import restyling
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.outline.lines import LONGEST_HEADING, Role, markers, stated_role
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions.listing import Suggestion, gathered
from taleloom.app.text.styled import (
    EMPHASES,
    OF_SUGGESTIONS,
    Span,
    Styled,
    cut,
    joined,
    only,
    styled,
    without,
)

LONGEST_GAP = 64  # line breaks


def refuse(story: Story, suggestions: list[Suggestion]) -> None:
    """Takes some suggestions away, and leaves the text as it is."""
    if suggestions:
        spans = (span for each in suggestions for span in each.spans)
        story.add_step("refuse", restyling(story.passages, removed=spans), [])


def accept(story: Story, suggestions: list[Suggestion]) -> None:
    """Makes the changes that some suggestions propose. Of rivals, only the first is taken."""
    if suggestions:
        trial = _Trial(Passages(list(story.passages.items), story.passages.next_id))
        trial.accept(_without_rivals(story.passages, suggestions))
        story.add_step("accept", kept_apart(story, trial.edits), [])


def all_accepted(text: str) -> Styled:
    """Gives a text as it would be with every one of its suggestions."""
    trial = _Trial(Passages.of(text))
    trial.accept(trial.suggestions())
    return trial.passages.styled(0, trial.passages.length)


class _Trial:
    """A copy of the text on which suggestions are accepted, and the edits that this has taken."""

    def __init__(self, passages: Passages) -> None:
        self.passages = passages
        self.edits: list[Edit] = []

    def suggestions(self) -> list[Suggestion]:
        """Gives those that are still open."""
        return gathered(self.passages.spans(OF_SUGGESTIONS))

    def accept(self, suggestions: list[Suggestion]) -> None:
        """Makes the changes, and then the moves, which take any changes within them along."""
        changes = [each for each in suggestions if not each.is_move]
        ranges = [(span.start, span.end) for each in changes for span in each.struck]
        ranges += [(each.insertion.position,) * 2 for each in changes if each.insertion]
        ids = {each.id for each in changes}
        for start, end in reversed(_united(ranges)):
            self._replace(start, end, ids)
        moves = [each.insertion for each in suggestions if each.is_move and each.insertion]
        for insertion in sorted(moves, key=lambda each: each.value.rank):
            for current in self._with_id(insertion.value.id):
                self._move(current)

    def _with_id(self, id_: str) -> list[Suggestion]:
        """Gives the suggestion with an id as it now stands, if it is still open."""
        spans = (span for span in self.passages.spans(OF_SUGGESTIONS) if id_ in span.value)
        return [each for each in gathered(list(spans)) if each.id == id_]

    def _make(self, edits: Iterable[Edit]) -> None:
        """Makes edits on the copy."""
        for edit in edits:
            if edit.only_styles:
                self.passages.restyle(edit.start, edit.inserted)
            else:
                end = edit.start + len(edit.removed)
                self.passages.edit(edit.start, end, edit.inserted, "writer")
            if edit.removed or edit.inserted:
                self.edits.append(edit)

    def _replace(self, start: int, end: int, ids: set[str], moving: str | None = None) -> None:
        """Puts in place of a range the words of those of its insertions that have these ids.

        The other insertions keep their order among them. `moving` stands in for the words.
        """
        insertions = insertions_at(self.passages, start, end)
        parts = []
        waiting: list[tuple[Insertion, int]] = []
        length = 0
        for insertion in insertions:
            if insertion.value.id in ids:
                parts.append(self._in_place(insertion, start, end) if moving is None else moving)
                length += len(parts[-1])
            else:
                waiting.append((insertion, start + length))
        outer = [each.span for each in insertions if not start <= each.span.start < end]
        self._make(restyling(self.passages, removed=outer))
        old = self.passages.styled(start, end)
        new = joined(parts)
        for span in only(old, ["struck"]).spans:
            is_rival = suggestion_from(span.value).id not in ids
            if is_rival and old[span.start : span.end].strip():  # it now strikes the new words
                new = styled(new, "struck", span.value)
        edit = Edit(start, without(old, ["inserted"]), new)
        _, *anchoring = outlasting(self.passages, edit, keeps_all=True)
        _, line = self._line_at(start)
        self._make([edit._replace(removed=old), *anchoring])
        self._make(restyling(self.passages, added=map(self._anchored_anew, waiting)))
        if "\n" not in old + new and markers(line) and (role := stated_role(line)):
            self._keep_heading(start, role)

    def _line_at(self, position: int) -> tuple[int, Styled]:
        """Gives where the line at a position starts, and the line if it may be a heading."""
        before = self.passages.slice(max(0, position - LONGEST_HEADING), position)
        after = self.passages.slice(position, position + LONGEST_HEADING)
        start = position - len(before.rpartition("\n")[2])
        end = position + len(after.partition("\n")[0])
        return start, self.passages.styled(
            start, end
        ) if end - start < LONGEST_HEADING else Styled()

    def _keep_heading(self, position: int, role: Role) -> None:
        """Has a line stay a heading, although its new words alone would not make it one."""
        start, line = self._line_at(position)
        if line.strip() and not markers(line):
            self._make([Edit(start, line, styled(line, "heading", role))])

    def _anchored_anew(self, waiting: tuple[Insertion, int]) -> Span:
        """Gives the span for an insertion at its new position."""
        insertion, at = waiting
        before = self.passages.slice(max(0, at - 1), at)
        return anchored(insertion.value, at, before, self.passages.slice(at, at + 1))

    def _in_place(self, insertion: Insertion, start: int, end: int) -> Styled:
        """Gives an insertion's words the styles of their place, such as those of a heading."""
        text = insertion.value.text
        place = without(inherited(self.passages, start, end, text), [*EMPHASES, "model", "moved"])
        anchor = self.passages.styled(insertion.span.start, insertion.span.end)
        is_above = insertion.value.goes_before and text.endswith("\n")
        moves = (span for span in anchor.spans if span.style == "moved" and not is_above)
        whole = (span._replace(start=0, end=len(text)) for span in moves)
        return Styled(text, [*text.spans, *place.spans, *whole])

    def _move(self, suggestion: Suggestion) -> None:
        """Takes the struck words as they now stand, with all that is anchored to them."""
        insertion = suggestion.insertion
        struck = suggestion.struck
        # Another suggestion may have deleted its words, or moved its place into them.
        if not insertion or any(span.start <= insertion.span.start < span.end for span in struck):
            self._make(restyling(self.passages, removed=suggestion.spans))
            return
        self._make(restyling(self.passages, removed=suggestion.struck))
        lead, tail = insertion.value.gaps
        parts = [self._take_out(span, bool(lead or tail)) for span in reversed(suggestion.struck)]
        text = joined(each for part in reversed(parts) for each in [lead, part, tail] if part)
        for current in self._with_id(suggestion.id):
            self._replace(current.start, current.start, {current.id}, moving=text)

    def _take_out(self, span: Span, is_of_paragraphs: bool) -> Styled:
        """Deletes and gives the words of a span. Whole paragraphs take one of their gaps along."""
        start = span.start
        end = span.end
        text = self.passages.styled(start, end)
        above = [each for each in insertions_in(text) if _stands_above(each)]
        text = Styled(text, set(text.spans) - {each.span for each in above})
        if is_of_paragraphs:
            text = cut(text, len(text) - len(text.lstrip("\n")), len(text.rstrip("\n")))
            start, end = with_a_gap(self.passages, start, end)
        edges = insertions_at(self.passages, start, span.start) + insertions_at(
            self.passages, span.end, end
        )
        in_gap = [each for each in edges if not span.start <= each.span.start < span.end]
        staying = [each for each in in_gap if start <= each.span.start < end] + above
        self._make([Edit(start, self.passages.styled(start, end), Styled())])
        spans = [self._anchored_anew((each, start)) for each in staying]
        self._make(restyling(self.passages, added=spans))
        return text


def with_a_gap(passages: Passages, start: int, end: int) -> tuple[int, int]:
    """Widens whole paragraphs by the line breaks before them, or else by those after them."""
    before = passages.slice(max(0, start - LONGEST_GAP), start)
    after = passages.slice(end, end + LONGEST_GAP)
    if passages.slice(start, start + 1) == "\n":
        return start, end
    if before:
        return start - len(before) + len(before.rstrip("\n")), end
    return start, end + len(after) - len(after.lstrip("\n"))


def _without_rivals(passages: Passages, suggestions: list[Suggestion]) -> list[Suggestion]:
    """Drops each suggestion that strikes some of the same words as one before it in the text."""
    kept = []
    struck: list[Span] = []  # by those that are kept, as far as it may be met again
    for each in sorted(suggestions, key=lambda each: (each.start, each.rank)):
        struck = [span for span in struck if span.end > each.start]
        own = [] if each.is_move else each.struck
        shared = (
            (max(one.start, other.start), min(one.end, other.end))
            for one, other in product(own, struck)
        )
        if not any(start < end and passages.slice(start, end).strip() for start, end in shared):
            kept.append(each)
            struck += own
    return kept


def _stands_above(insertion: Insertion) -> bool:
    """Tells whether an insertion is whole paragraphs before the first character of a text."""
    return insertion.position == 0 and insertion.value.words.endswith("\n")


def _united(ranges: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Joins the ranges that overlap or touch, and gives them in order."""
    united: list[tuple[int, int]] = []
    for start, end in sorted(ranges):
        if united and start <= united[-1][1]:
            start, last_end = united.pop()
            end = max(end, last_end)
        united.append((start, end))
    return united
