"""Works out which suggestions carry a reader's changes to a text that has changed meanwhile.

The `base` is what the reader was given, `theirs` is what they made of it, and `mine` is what the
writer has made of it. Where both have changed the same words, the suggestion is a clash: it strikes
the writer's version, and proposes the reader's.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator

from taleloom.app.story.content.comment_values import words_of
from taleloom.app.story.content.ids import id_from
from taleloom.app.story.content.suggestion_values import Tracked
from taleloom.app.story.derived.withholding import readable_parts
from taleloom.app.story.history.outlasting import range_near
from taleloom.app.story.merging.replacements import with_replacements_whole
from taleloom.app.story.suggestions.proposing import Proposed
from taleloom.app.text.aligning.alignment import Alignment, Move, Range, Segment, aligned
from taleloom.app.text.aligning.words import Words
from taleloom.app.text.prose import count_words
from taleloom.app.text.styled import (
    EMPHASES,
    SET_APART,
    Cutter,
    Span,
    Style,
    Styled,
    cut,
    joined,
    only,
)

LEAD = "\n\n"  # is put before each text, so that its first paragraph has a gap like any other
CONTEXT = 30  # characters on each side, by which a change is known again
NEAR_TRACKED = 200  # characters, within which a change is taken for a tracked one
OF_WORDS: tuple[Style, ...] = (*EMPHASES, "model", "footnote")
_EMPHASIS_SIGN = re.compile(r"[*_\\]|</?[ib]>")


class ThreeWay:
    """The alignments of three texts. Positions that it takes and gives count the texts as given."""

    def __init__(
        self,
        base: str,
        mine: str,
        theirs: str,
        hidden: list[Span] | None = None,
        finds_moves: bool = True,
    ) -> None:
        """Aligns the base with the writer's text and with the reader's.

        `hidden` are stretches of `mine` that the reader has not seen, and that stay as they are.
        """
        self._hidden = [
            Span(start + len(LEAD), end + len(LEAD), "unread") for start, end, *_ in hidden or []
        ]
        self._base = Words(joined([LEAD, base]))
        self._mine = Words(_blanked(joined([LEAD, mine]), self._hidden))
        self._theirs = Words(joined([LEAD, theirs]))
        self._to_theirs = aligned(self._base, self._theirs, finds_moves)
        self._to_mine = aligned(self._base, self._mine)
        self._from_theirs = self._to_theirs.inverse()
        self._cutter = Cutter(self._theirs.text)
        self._first = len(self._mine.text) - len(self._mine.text.lstrip())
        self._gap = "\n" if "\n" in mine.strip() and LEAD not in mine else LEAD
        self._known_footnotes = set(map(_footnote_words, only(base, ["footnote"]).spans))

    @property
    def shared_share(self) -> float:
        """The share of words that the reader's text and the base both have, of the shorter."""
        text = self._theirs.text
        kept = (each for each in self._to_theirs.segments if not each.is_change)
        shared = sum(count_words(text[each.new_start : each.new_end]) for each in kept)
        return shared / max(1, min(len(self._base), len(self._theirs)))

    def changes(self, author: str, tracked: list[Tracked] | None = None) -> list[Proposed]:
        """Lists the reader's changes. Those that no `tracked` place is near are the `author`'s."""
        if tracked:
            places = [each._replace(position=each.position + len(LEAD)) for each in tracked]
            self._to_theirs = with_replacements_whole(self._to_theirs, self._theirs.text, places)
        found = [*self._edits(), *filter(None, map(self._move, self._to_theirs.moves))]
        found.sort(key=lambda each: each[0].new_start)
        met = Counter[str]()
        changes = []
        for segment, change in found:
            start = max(0, segment.old_start - CONTEXT)
            old = self._base.text[start : segment.old_end + CONTEXT]
            new = self._theirs.text[segment.new_start : segment.new_end]
            content = id_from(old, segment.old_start - start, new)
            met[content] += 1
            by = _nearest(tracked or [], segment) or Tracked(0, author, "")
            change = self._without_lead(change)
            changes.append(
                change._replace(
                    id=id_from(content, met[content]), author=by.author or author, time=by.time
                )
            )
        return changes

    def carried(self, start: int, end: int) -> Range:
        """Gives the words of the writer's text that stand for some of the reader's."""
        in_base = self._from_theirs.image(start + len(LEAD), end + len(LEAD))[0]
        first, last = carried_range(self._to_mine, self._mine.text, *in_base)
        return max(0, first - len(LEAD)), max(1, last - len(LEAD))

    def returned(self, start: int, end: int) -> Range:
        """Gives the words of the reader's text that stand for some of the base."""
        in_base = (start + len(LEAD), end + len(LEAD))
        first, last = carried_range(self._to_theirs, self._theirs.text, *in_base)
        return max(0, first - len(LEAD)), max(1, last - len(LEAD))

    def words_around(self, position: int) -> str:
        """Gives the base's words around a place in the reader's text, to know it again by."""
        at = self._from_theirs.place(position + len(LEAD), follows=False)
        return self._base.text[max(0, at - CONTEXT) : at + CONTEXT]

    def _edits(self) -> Iterator[tuple[Segment, Proposed]]:
        """Yields each of the reader's changes with its suggestion, unless it is made already."""
        done: Range = (0, 0)
        for change in self._to_theirs.changes:
            if _overlaps(change, *done):
                continue
            start, end = self._with_clashing(change)
            if start == end:
                if proposed := self._insertion(change):
                    yield change, proposed
                continue
            done = (start, end)
            if proposed := self._replacement(start, end):
                yield change, proposed

    def _with_clashing(self, change: Segment) -> Range:
        """Widens the range of a change by all changes of both sides that it runs into."""
        extent = (change.old_start, change.old_end)
        while True:
            start, end = extent
            for side in [self._to_mine, self._to_theirs]:
                for other in side.touching(*extent):
                    if other.is_change and _overlaps(other, *extent):
                        start = min(start, other.old_start)
                        end = max(end, other.old_end)
            if (start, end) == extent:
                return extent
            extent = (start, end)

    def _insertion(self, change: Segment) -> Proposed | None:
        """Proposes words that the reader has only added."""
        at = change.old_start
        new = self._words([(change.new_start, change.new_end)])
        for own in self._to_mine.touching(at, at):
            is_inserted = own.is_change and own.old_start == own.old_end
            if is_inserted and new.strip() and new in self._mine.text[own.new_start : own.new_end]:
                return None
        return Proposed((), self._place(at, is_paragraph=new.startswith("\n")), new)

    def _replacement(self, start: int, end: int) -> Proposed | None:
        """Proposes the reader's version of a range of the base in place of the writer's."""
        struck = self._to_mine.image(start, end)
        theirs = self._to_theirs.image(start, end)
        if _reading(self._mine, struck) == _reading(self._theirs, theirs):
            return None
        inner = (
            each for each in self._to_theirs.touching(start, end) if _overlaps(each, start, end)
        )
        only_deletes = all(each.new_start == each.new_end for each in inner if each.is_change)
        if only_deletes and all(first == last for first, last in struck):
            return None
        own = self._to_mine.touching(start, end)
        is_clash = any(each.is_change and _overlaps(each, start, end) for each in own)
        visible = [part for each in struck for part in readable_parts(*each, self._hidden)]
        kept = tuple(sorted(part for part in visible if not self._is_gap_before_hidden(*part)))
        position = visible[-1][1] if visible else struck[-1][1]
        return Proposed(kept, position, self._words(theirs), is_clash=is_clash)

    def _move(self, move: Move) -> tuple[Segment, Proposed] | None:
        """Proposes a move of the writer's version of some words, unless they are there already."""
        text = self._mine.text
        ranges = self._to_mine.image(move.old_start, move.old_end)
        ranges = [part for each in ranges for part in readable_parts(*each, self._hidden)]
        if move.is_of_paragraphs:
            ranges = _whole_lines(text, ranges)
        position = self._place(move.to, is_paragraph=move.is_of_paragraphs)
        if not ranges or any(start < position <= end for start, end in ranges):
            return None
        is_there = position <= ranges[0][0] and not text[position : ranges[0][0]].strip()
        if is_there and self._to_mine.moves:
            return None
        new = self._words([(move.new_start, move.new_end)])
        segment = Segment(*move[:4], is_change=True)
        return segment, Proposed(tuple(sorted(ranges)), position, new, is_move=True)

    def _place(self, at: int, is_paragraph: bool) -> int:
        """Gives a position of the base in the writer's text. A paragraph follows a whole line."""
        base = self._base.text
        position = self._to_mine.place(at, follows=not base[max(0, at - 1)].isspace())
        if is_paragraph and base[at : at + 1] in ("", "\n") and position > self._first:
            return _line_end(self._mine.text, position)
        return position

    def _words(self, ranges: list[Range]) -> Styled:
        """Gives some of the reader's text as the writer's book would spell it."""
        text = joined(self._cutter.cut(start, end) for start, end in ranges)
        styles = (*OF_WORDS, *SET_APART, "heading") if "\n" in text else OF_WORDS
        spans = (
            span
            for span in only(text, styles).spans
            if span.style != "footnote" or _footnote_words(span) not in self._known_footnotes
        )
        text = Styled(text, spans)
        while self._gap != LEAD and (at := text.find(LEAD)) >= 0:
            text = joined([cut(text, 0, at + 1), cut(text, at + 2)])
        return text

    def _is_gap_before_hidden(self, start: int, end: int) -> bool:
        """Tells whether a range is only the line breaks before a hidden stretch."""
        is_blank = not self._mine.text[start:end].strip()
        return is_blank and any(span.start == end for span in self._hidden)

    def _without_lead(self, change: Proposed) -> Proposed:
        """Counts a change in the text as it was given, which begins without a gap."""
        text = self._mine.text
        first = self._first
        new = change.new
        struck = [(max(start, first), end) for start, end in change.struck if end > first]
        takes_lead = not change.is_move and any(start < first for start, _ in change.struck)
        if takes_lead or change.position < first:
            words = cut(new, len(new) - len(new.lstrip()))
            replaces = takes_lead and bool(struck)
            new = joined([words, "" if replaces or not words else self._gap])
            if replaces and not words:
                after = text[struck[0][1] :]
                struck[0] = (first, len(text) - len(after.lstrip("\n")))
        return change._replace(
            struck=tuple((start - len(LEAD), end - len(LEAD)) for start, end in struck),
            position=max(change.position, first) - len(LEAD),
            new=new,
        )


def carried_range(alignment: Alignment, text: str, start: int, end: int) -> Range:
    """Gives the words of a new text that stand for a range of the old, or else a word near."""
    ranges = alignment.image(start, end) or [(alignment.place(start),) * 2]
    for first, last in ranges:
        words = text[first:last]
        if words.strip():
            return first + len(words) - len(words.lstrip()), first + len(words.rstrip())
    return range_near(text, *ranges[0])


def bare_words(words: str) -> str:
    """Gives a note's words without their spacing and emphasis, which word processors respell."""
    return " ".join(_EMPHASIS_SIGN.sub("", words).split())


def _footnote_words(span: Span) -> str:
    """Gives the bare words of a footnote's span."""
    return bare_words(words_of(span.value))


def _blanked(text: Styled, hidden: list[Span]) -> Styled:
    """Gives a text with line breaks in place of all that is hidden."""
    parts = []
    done = 0
    for span in hidden:
        parts += [text[done : span.start], "\n" * (span.end - span.start)]
        done = span.end
    return Styled("".join([*parts, text[done:]]), text.spans) if hidden else text


def _overlaps(segment: Segment, start: int, end: int) -> bool:
    """Tells whether a segment and a range of the old text overlap, or one lies inside the other."""
    return segment.old_start < end and start < segment.old_end


def _reading(words: Words, ranges: list[Range]) -> list[object]:
    """Gives some ranges of a text as a reader sees them."""
    return [piece for start, end in ranges for piece, _ in words.pieces(start, end)]


def _line_end(text: str, position: int) -> int:
    """Gives the end of the line that holds a position."""
    end = text.find("\n", position)
    return len(text) if end < 0 else end


def _whole_lines(text: str, ranges: list[Range]) -> list[Range]:
    """Widens ranges to their lines, without the gaps around them, and joins those that meet."""
    lines: list[Range] = []
    for start, end in sorted(ranges):
        words = text[start:end]
        if words.strip():
            start = text.rfind("\n", 0, end - len(words.lstrip())) + 1
            end = _line_end(text, end - len(words) + len(words.rstrip()))
            if lines and start - lines[-1][1] <= len(LEAD):
                start, _ = lines.pop()
            lines.append((start, end))
    return lines


def _nearest(tracked: list[Tracked], segment: Segment) -> Tracked | None:
    """Finds the tracked place that is nearest to a change of the reader's, if any is near."""
    start = segment.new_start - len(LEAD)
    end = segment.new_end - len(LEAD)
    index = bisect_left(tracked, start, key=lambda each: each.position)

    def distance(each: Tracked) -> int:
        """Counts the characters from a place to the change."""
        return max(0, start - each.position, each.position - end)

    nearest = min(
        tracked[index : index + 1] + tracked[max(0, index - 1) : index], key=distance, default=None
    )
    return nearest if nearest and distance(nearest) <= NEAR_TRACKED else None
