"""Turns the writer's typing into suggestions, and lets them retype suggested words."""

from taleloom.app.story.content.ids import id_from
from taleloom.app.story.content.inheriting import inherited
from taleloom.app.story.content.passages import Passages
from taleloom.app.story.content.span_json import time_now
from taleloom.app.story.content.suggestion_values import SuggestionValue, insertions_at
from taleloom.app.story.history.restyling import restyling
from taleloom.app.story.notes.noting import LONGEST_KEYSTROKE
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions.listing import Suggestion, gathered
from taleloom.app.story.suggestions.proposing import Proposed, spans_for
from taleloom.app.story.suggestions.showing import BEFORE_ALL, Spot
from taleloom.app.text.styled import (
    EMPHASES,
    OF_SUGGESTIONS,
    SET_APART,
    Span,
    Style,
    Styled,
    cut,
    joined,
    moved,
    only,
)
from taleloom.backends.system.errors import TaleloomError

KEPT_STYLES: tuple[Style, ...] = (*EMPHASES, *SET_APART, "heading", "model", "footnote")
REACH = 200  # characters that are first looked at on each side, for a suggestion to go on with


def settled(passages: Passages, spot: Spot) -> Spot:
    """Gives a spot that is behind no more suggested characters than its position has."""
    return spot._replace(behind=min(spot.behind, len(_suggested_at(passages, spot.position))))


def spots_of(passages: Passages, suggestion: Suggestion) -> tuple[Spot, Spot]:
    """Gives where a suggestion begins and ends on the page. Of a move, it is the struck words."""
    end = suggestion.end
    there = insertions_at(passages, end, end)
    lengths = [len(each.value.words) for each in there]
    ids = [each.value.id for each in there]
    if suggestion.id not in ids or suggestion.is_move:
        return Spot(suggestion.start), Spot(end, sum(lengths))
    index = ids.index(suggestion.id)
    start = Spot(suggestion.start) if suggestion.struck else Spot(end, sum(lengths[index:]))
    return start, Spot(end, sum(lengths[index + 1 :]))


def _suggested_at(passages: Passages, position: int) -> Styled:
    """Gives all the words that are suggested at a position."""
    return joined(each.value.text for each in insertions_at(passages, position, position))


def words_between(passages: Passages, start: Spot, end: Spot) -> Styled:
    """Gives the text of a range of the page, or the suggested words if it has only such."""
    if start.position < end.position:
        return passages.styled(start.position, end.position)
    words = _suggested_at(passages, start.position)
    return cut(words, max(0, len(words) - start.behind), len(words) - end.behind)


def read_before(passages: Passages, spot: Spot, most: int) -> tuple[str, int]:
    """Gives the text before a spot as it would be, and counts the suggested end of it."""
    text = passages.styled(max(0, spot.position - most), spot.position)
    struck = [span for span in only(text, ["struck"]).spans if span.end == len(text)]
    suggested = words_between(passages, spot._replace(behind=BEFORE_ALL), spot)
    return text[: struck[0].start if struck else None] + suggested, len(suggested)


def is_in_suggested_words(passages: Passages, start: Spot, end: Spot) -> bool:
    """Tells whether a range of the page lies within words that are only suggested."""
    if start.position != end.position or not start.behind:
        return False
    total = len(_suggested_at(passages, start.position))
    return total > 0 and (start != end or start.behind < total)


def retype(story: Story, start: Spot, end: Spot, text: str) -> Spot:
    """Types in place of a range of suggested words, and gives where the cursor goes."""
    insertions = insertions_at(story.passages, start.position, start.position)
    length = sum(len(each.value.words) for each in insertions)
    first = max(0, length - start.behind)
    last = length - end.behind
    size = last - first + len(text)
    removed = []
    added = []
    for insertion in insertions:
        old = insertion.value.text
        if first <= len(old) and (text or (first < len(old) and last > 0)):
            if insertion.value.is_move:
                raise TaleloomError("Change moved words at their old place, or accept the move.")
            head = cut(old, 0, max(0, first))
            typed = (
                only(text, KEPT_STYLES) if isinstance(text, Styled) else _typed_after(head, text)
            )
            removed.append(insertion.span)
            if new := joined([head, typed, cut(old, last)]):
                added.append(insertion.span._replace(value=insertion.value.with_text(new).stored))
            text = ""
        first -= len(old)
        last -= len(old)
    _change(story, removed, added, size)
    return end


def make_way(story: Story, start: Spot, end: Spot) -> None:
    """Gets the suggested words at a range of the page ready for real text to be typed there.

    Those within the range go. The others hold on to their side of it.
    """
    passages = story.passages
    if start.position < end.position:
        edges = [(start, Spot(start.position)), (Spot(end.position, BEFORE_ALL), end)]
        for first, last in edges:
            insertions = insertions_at(passages, first.position, first.position)
            if words_between(passages, first, last) and not any(
                each.value.is_move for each in insertions
            ):
                retype(story, settled(passages, first), last, "")
        return
    at = start.position
    goes_before = start.behind > 0
    anchor = at if goes_before else at - 1
    wrong = [
        each for each in insertions_at(passages, at, at) if each.value.goes_before != goes_before
    ]
    if wrong and 0 <= anchor < passages.length:
        values = (each.value._replace(goes_before=goes_before) for each in wrong)
        added = [Span(anchor, anchor + 1, "inserted", value.stored) for value in values]
        _change(story, [each.span for each in wrong], added, size=0)


def suggest(story: Story, start: Spot, end: Spot, text: str) -> Spot:
    """Suggests a text in place of a range of the page, and gives the place after that text.

    It goes on with any suggestion of the writer's own that it touches.
    """
    passages = story.passages
    if not isinstance(text, Styled):
        text = only(inherited(passages, start.position, end.position, text), EMPHASES)
    own = _own_suggestions(passages, start.position, end.position)
    before = []
    after = []
    for each in own:
        if each.insertion:
            at = each.insertion.position
            kept = len(each.new) - start.behind if at == start.position else len(each.new)
            before.append(cut(each.new, 0, max(0, kept) if at <= start.position else 0))
            rest = len(each.new) - end.behind if at == end.position else 0
            after.append(cut(each.new, max(0, rest) if at >= end.position else len(each.new)))
    first = min([start.position, *(each.start for each in own)])
    last = max([end.position, *(each.end for each in own)])
    behind = sum(map(len, after))
    new = joined([*before, only(text, KEPT_STYLES), *after])
    id_ = id_from("suggestion", len(story.history.steps), first)
    value = own[0].value if own else SuggestionValue(id_, time=time_now())
    change = Proposed.replacing(first, last, new, author="")
    added = spans_for(passages, change, value._replace(rank=len(story.history.steps)))
    removed = [span for each in own for span in each.spans]
    _change(story, removed, list(added), size=end.position - start.position + len(text))
    return Spot(last, behind)


def _typed_after(before: Styled, text: str) -> Styled:
    """Gives typed letters the emphasis of the letter before them."""
    spans = only(cut(before, max(0, len(before) - 1)), EMPHASES).spans
    return Styled(text, (span._replace(end=len(text)) for span in spans))


def _own_suggestions(passages: Passages, start: int, end: int) -> list[Suggestion]:
    """Gives the writer's own suggestions of one piece that touch a range."""
    reach = REACH
    while True:
        first = max(0, start - reach)
        last = min(passages.length, end + reach)
        spans = moved(only(passages.styled(first, last), OF_SUGGESTIONS).spans, first)
        own = [
            each for each in gathered(spans) if not each.value.author and each.touches(start, end)
        ]
        is_cut_short = any(
            0 < each.start == first or each.end == last < passages.length for each in own
        )
        if not is_cut_short:
            return [each for each in own if _is_of_one_piece(each)]
        reach *= 4


def _is_of_one_piece(suggestion: Suggestion) -> bool:
    """Tells whether none of the writer's text lies within a suggestion."""
    insertion = suggestion.insertion
    return len(suggestion.struck) <= 1 and (not insertion or insertion.position == suggestion.end)


def _change(story: Story, removed: list[Span], added: list[Span], size: int) -> None:
    """Replaces the spans of some suggestions. A burst of keystrokes in one makes one step."""
    if edits := restyling(story.passages, removed, added):
        story.add_metadata_step("suggest", edits, [], is_keystroke=size <= LONGEST_KEYSTROKE)
