"""Text with ranges anchored to it: emphasis, comments, who wrote it.

A `Styled` is a `str`, and compares as its plain text. Only the functions here keep its ranges.
"""

import re
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple, Self, get_args

Style = Literal[
    "italic", "bold", "quote", "verse", "model", "comment", "heading", "card", "first_scene",
    "id", "first_scene_id", "unread", "recall", "footnote", "struck", "moved", "inserted", "added",
    "centred", "epigraph",
]  # fmt: skip
EMPHASES: tuple[Style, ...] = ("italic", "bold")
# A line has the one of these that is on its first character.
SetApart = Literal["verse", "quote", "epigraph", "centred"]
SET_APART: tuple[SetApart, ...] = get_args(SetApart)
# These hold anywhere on their line.
OF_HEADINGS: tuple[Style, ...] = ("heading", "card", "first_scene", "id", "first_scene_id")
OF_NOTES: tuple[Style, ...] = ("comment", "footnote")
OF_SUGGESTIONS: tuple[Style, ...] = ("struck", "moved", "inserted")
MOST_DIFFERENCES = 20_000  # words, past which two texts count as unrelated
_WORD_OR_SIGN = re.compile(r"\w+|[^\w ]")


class Span(NamedTuple):
    """A range of characters that has a style."""

    start: int
    end: int
    style: Style
    value: str = ""  # such as a comment's words


class Match(NamedTuple):
    """A run of items that two sequences share, and where it starts in each."""

    old: int
    new: int
    size: int


class Styled(str):
    """A text with spans. They are in order, and those that are alike neither touch nor overlap."""

    __slots__ = ("spans",)
    spans: tuple[Span, ...]

    def __new__(cls, text: str = "", spans: Iterable[Span] = ()) -> Self:
        """Makes a text with these spans, cut to its length and merged."""
        made = super().__new__(cls, text)
        made.spans = merged_spans(spans, len(text)) if spans else ()
        return made


def merged_spans(spans: Iterable[Span], length: int) -> tuple[Span, ...]:
    """Sorts spans, clips them to a text's length, and joins those that are alike and touch."""
    merged: list[Span] = []
    last: dict[tuple[Style, str], int] = {}
    for span in sorted(spans):
        start, end, style, value = span
        if start < 0 or end > length:
            start = max(start, 0)
            end = min(end, length)
            span = Span(start, end, style, value)
        if start >= end:
            continue
        index = last.get((style, value))
        if index is not None and merged[index].end >= start:
            merged[index] = Span(merged[index].start, max(end, merged[index].end), style, value)
        else:
            last[style, value] = len(merged)
            merged.append(span)
    return tuple(sorted(merged))


def spans_of(text: str) -> tuple[Span, ...]:
    """Gives the spans of any text. A plain `str` has none."""
    return text.spans if isinstance(text, Styled) else ()


def same(one: str, other: str) -> bool:
    """Tells whether two texts have the same characters and the same spans."""
    return one == other and spans_of(one) == spans_of(other)


def moved(spans: Iterable[Span], by: int) -> list[Span]:
    """Shifts spans by a number of characters."""
    return [Span(start + by, end + by, style, value) for start, end, style, value in spans]


def cut(text: str, start: int, end: int | None = None) -> Styled:
    """Gives characters [start, end) of a text, with their spans."""
    end = len(text) if end is None else end
    within = (span for span in spans_of(text) if span.start < end and span.end > start)
    return Styled(text[start:end], moved(within, -start))


class Cutter:
    """Cuts many parts out of a long text, each without a pass over all of its spans."""

    SHEET = 4096  # characters

    def __init__(self, text: str) -> None:
        self._sheets = cut_at(text, [*range(0, len(text), self.SHEET), len(text)])

    def cut(self, start: int, end: int) -> Styled:
        """Gives characters [start, end), with their spans."""
        first = start // self.SHEET
        text = joined(self._sheets[first : (end - 1) // self.SHEET + 1])
        return cut(text, start - first * self.SHEET, end - first * self.SHEET)


def cut_at(text: str, edges: list[int]) -> list[Styled]:
    """Gives the parts of a text between rising positions, in one pass over its spans."""
    waiting = list(reversed(spans_of(text)))
    reaching: list[Span] = []
    parts = []
    for start, end in pairwise(edges):
        while waiting and waiting[-1].start < end:
            reaching.append(waiting.pop())
        if reaching:
            reaching = [span for span in reaching if span.end > start]
        parts.append(Styled(text[start:end], moved(reaching, -start) if reaching else ()))
    return parts


def joined(parts: Iterable[str]) -> Styled:
    """Joins texts, and keeps their spans."""
    texts = list(parts)
    spans: list[Span] = []
    at = 0
    for text in texts:
        spans += moved(spans_of(text), at)
        at += len(text)
    return Styled("".join(texts), spans)


def styled(text: str, style: Style, value: str = "") -> Styled:
    """Gives a text with one more style on all of it."""
    return Styled(text, [*spans_of(text), Span(0, len(text), style, value)])


def without(text: str, styles: Collection[Style]) -> Styled:
    """Gives a text without its spans of these styles."""
    return Styled(text, (span for span in spans_of(text) if span.style not in styles))


def only(text: str, styles: Collection[Style]) -> Styled:
    """Gives a text with no spans but those of these styles."""
    return Styled(text, (span for span in spans_of(text) if span.style in styles))


def value_of(text: str, style: Style) -> str | None:
    """Gives the value of a text's first span of this style, if it has one."""
    return next((span.value for span in spans_of(text) if span.style == style), None)


def runs(text: str, styles: Collection[Style]) -> Iterator[tuple[str, frozenset[Style]]]:
    """Yields a text in stretches, each with those of the styles that all of it has."""
    wanted = only(text, styles)
    edges = {0, len(text)}
    for span in wanted.spans:
        edges.update((span.start, span.end))
    for part in cut_at(wanted, sorted(edges)):
        yield str(part), frozenset(span.style for span in part.spans)


def matches(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Match]:
    """Lists the runs of words that two texts share, in order. Unrelated texts share none.

    The time that it takes grows with the length times the number of differences.
    """
    from rapidfuzz.distance import Levenshtein

    distance = Levenshtein.distance(old, new, score_cutoff=MOST_DIFFERENCES, score_hint=1)
    if distance > MOST_DIFFERENCES:
        return []
    blocks = Levenshtein.opcodes(old, new, score_hint=distance).as_matching_blocks()
    return [Match(block.a, block.b, block.size) for block in blocks if block.size]


def in_place_of(old: str, new: str) -> Styled:
    """Styles a new version of a text as the old one was.

    Words that have stayed keep their styles, and others get those of the words that they replace.
    """
    if not spans_of(old):
        return Styled(new)
    old_edges, new_edges = _edges_of_changes(old, new)
    parts = []
    for index, old_part in enumerate(cut_at(old, old_edges)):
        new_part = new[new_edges[index] : new_edges[index + 1]]
        if old_part:
            parts.append(_stretched_over(old_part, new_part))
        else:
            parts.append(Styled(new_part, _spans_across(old, old_edges[index], len(new_part))))
    return joined(parts)


def _edges_of_changes(old: str, new: str) -> tuple[list[int], list[int]]:
    """Gives the positions that cut two texts into as many parts, kept and changed by turns."""
    old_words = list(_WORD_OR_SIGN.finditer(old))
    new_words = list(_WORD_OR_SIGN.finditer(new))
    kept: list[tuple[tuple[int, int], tuple[int, int]]] = []
    for match in matches([word[0] for word in old_words], [word[0] for word in new_words]):
        for index in range(match.size):
            kept.append((old_words[match.old + index].span(), new_words[match.new + index].span()))
    kept.append(((len(old), len(old)), (len(new), len(new))))
    old_edges = [0]
    new_edges = [0]
    old_done = 0
    new_done = 0
    for (old_start, old_end), (new_start, new_end) in kept:
        if old[old_done:old_start] != new[new_done:new_start]:
            old_edges += [old_done, old_start]
            new_edges += [new_done, new_start]
        old_done = old_end
        new_done = new_end
    return [*old_edges, len(old)], [*new_edges, len(new)]


def _spans_across(text: str, position: int, length: int) -> Iterator[Span]:
    """Yields the spans that an insertion of this length gets: those that go on across its place."""
    for span in spans_of(text):
        if span.start < position < span.end:
            yield span._replace(start=0, end=length)


def _stretched_over(old: Styled, new: str) -> Styled:
    """Gives a new text the spans of an old one, each edge as far from the nearer end as it was."""

    def place(edge: int) -> int:
        """Moves a span's edge so that it keeps its distance from the nearer end."""
        if 2 * edge < len(old):
            return edge
        return max(len(new) - len(old) + edge, min(edge, 1))

    spans = (span._replace(start=place(span.start), end=place(span.end)) for span in old.spans)
    return Styled(new, spans)
