"""A book's open suggestions as a word processor tracks them: words that are added or struck."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from taleloom.app.story.content.passages import Passages
from taleloom.app.story.content.suggestion_values import insertions_in, suggestion_from
from taleloom.app.story.suggestions.deciding import all_accepted, with_a_gap
from taleloom.app.story.suggestions.listing import gathered
from taleloom.app.story.suggestions.showing import MarkedUp
from taleloom.app.text.styled import (
    EMPHASES,
    OF_SUGGESTIONS,
    SET_APART,
    Span,
    Style,
    Styled,
    cut_at,
    joined,
    only,
    spans_of,
    without,
)

TRACKED: tuple[Style, ...] = ("added", "struck")


class Change(NamedTuple):
    """What a tracked change does to some words, and whose it is."""

    kind: Literal["added", "struck"]
    author: str  # empty for the writer
    time: str


def with_changes_tracked(text: Styled) -> Styled:
    """Sets the suggested words into a text. A move becomes a deletion and an insertion."""
    passages = Passages.of(text)
    spans = [span for span in text.spans if span.style not in ("moved", "inserted")]
    within_moves = bytearray(len(text))
    insertions = {each.value.id: each.span for each in insertions_in(text)}
    for each in gathered(passages.spans(OF_SUGGESTIONS)):
        if not each.insertion or not each.insertion.value.is_move:
            spans += [span._replace(style="struck") for span in each.struck]
            continue
        del insertions[each.id]  # its own words may since have been left out
        lead, tail = each.insertion.value.gaps
        parts = []
        for span in each.struck:
            start, end = with_a_gap(passages, *span[:2]) if lead or tail else span[:2]
            spans.append(Span(start, end, "struck", span.value))
            within_moves[span.start : span.end] = b"\1" * (span.end - span.start)
            own = all_accepted(without(passages.styled(span.start, span.end), ["moved"]))
            parts += [lead, only(own, [*EMPHASES, *SET_APART, "heading"]), tail]
        value = each.insertion.value.with_text(joined(parts))
        spans.append(each.insertion.span._replace(value=value.stored))
    spans += [span for span in insertions.values() if not within_moves[span.start]]
    return MarkedUp(Styled(text, spans)).text


def by_change(text: str) -> Iterator[tuple[str, Change | None]]:
    """Yields a text in stretches, each with the one change that all of it has, if any."""
    spans = [span for span in spans_of(text) if span.style in TRACKED]
    if not spans:
        yield text, None
        return
    edges = {0, len(text), *(edge for span in spans for edge in span[:2])}
    for part in cut_at(text, sorted(edges)):
        yield part, change_of(part)


def change_of(text: str) -> Change | None:
    """Gives the change of a text's first character."""
    for span in spans_of(text):
        if span.start == 0 and (span.style == "added" or span.style == "struck"):
            value = suggestion_from(span.value)
            return Change(span.style, value.author, value.time)
    return None


def change_of_gap(gap: str) -> Change | None:
    """Gives the change of the line breaks between two paragraphs, if all of them have its kind."""
    changes = [change for part, change in by_change(gap) if "\n" in part]
    kinds = {change.kind if change else None for change in changes}
    return changes[0] if len(kinds) == 1 else None
