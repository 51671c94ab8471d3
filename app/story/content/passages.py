"""One continuous text, kept as passages with stable ids."""

from collections.abc import Collection
from itertools import accumulate
from typing import Literal, NamedTuple

from taleloom.app.text.styled import Span, Style, Styled, cut, cut_at, joined, spans_of

Author = Literal["writer", "model"]

LONGEST = 8192  # characters; a longer passage is split, so that an edit costs the same in any story
SMALLEST_GAP = 1e-6  # between ranks; below it, all passages are ranked anew
NO_ID = -1  # of a passage that has yet to be placed


class Passage(NamedTuple):
    """A piece of the text, which is stored as one row."""

    id: int
    rank: float  # orders the passages
    author: Author
    text: str  # a `Styled`, if anything is anchored to it


Change = dict[int, Passage | None]  # by id; None for a deleted passage


class Passages:
    """The text of a story, as a list of passages that can be sliced and edited as one.

    The first passage is numbered 0. No other id is ever used twice.

    Text added at the end by another author than the last passage's starts a new one. So what the
    writer has typed since the model last wrote, the turn's submission, is a passage of its own.
    """

    def __init__(self, passages: list[Passage], next_id: int) -> None:
        self.items = passages
        self.next_id = next_id
        self.length = sum(len(passage.text) for passage in passages)
        self._recent = (0, 0)  # a passage's index and start, near which the next is likely wanted

    @classmethod
    def of(cls, text: str) -> "Passages":
        """Makes passages of a text, to try edits on."""
        passages = cls([], next_id=1)
        passages.edit(0, 0, text, "writer")
        return passages

    def slice(self, start: int, end: int) -> str:
        """Gives characters [start, end), without their styles."""
        if start >= min(end, self.length):
            return ""
        first, offset = self._find(start)
        text = self.items[first].text
        if end - offset > len(text):
            last, _ = self._find(end)
            text = "".join(passage.text for passage in self.items[first : last + 1])
        return text[start - offset : end - offset]

    def styled(self, start: int, end: int) -> Styled:
        """Gives characters [start, end), with what is anchored to them."""
        overlaps = self._overlaps(start, end)
        return joined(cut(self.items[index].text, low, high) for index, low, high in overlaps)

    def spans(self, styles: Collection[Style]) -> list[Span]:
        """Gives all spans of some styles. One that runs on into the next passage is one span."""
        found: list[Span] = []
        latest: dict[tuple[Style, str], int] = {}  # the index of the last span with each value
        offset = 0
        for passage in self.items:
            for start, end, style, value in spans_of(passage.text):
                if style not in styles:
                    continue
                index = latest.get((style, value))
                if index is not None and found[index].end == offset + start:
                    found[index] = found[index]._replace(end=offset + end)
                else:
                    latest[style, value] = len(found)
                    found.append(Span(offset + start, offset + end, style, value))
            offset += len(passage.text)
        return found

    def restyle(self, start: int, text: str) -> Change:
        """Gives other spans to a text that is there already. The passages keep their edges."""
        change = Change()
        overlaps = self._overlaps(start, start + len(text))
        edges = [0, *accumulate(high - low for _, low, high in overlaps)]
        for (index, low, high), part in zip(overlaps, cut_at(text, edges), strict=True):
            old = self.items[index]
            new = joined([cut(old.text, 0, low), part, cut(old.text, high)])
            self.items[index] = old._replace(text=new)
            change[old.id] = self.items[index]
        return change

    def _overlaps(self, start: int, end: int) -> list[tuple[int, int, int]]:
        """Gives the index of each passage that a range touches, and the range within it."""
        index, offset = self._find(start + 1)
        found = []
        while max(start, offset) < end and index < len(self.items):
            size = len(self.items[index].text)
            found.append((index, max(0, start - offset), min(size, end - offset)))
            index += 1
            offset += size
        return found

    def starts_before(self, position: int, count: int) -> list[int]:
        """Gives where the last `count` passages before a position begin, the nearest first."""
        index, offset = self._find(position)
        starts = [offset]
        for passage in reversed(self.items[max(0, index - count + 1) : index]):
            starts.append(starts[-1] - len(passage.text))
        return starts

    def edit(self, start: int, end: int, text: str, author: Author, fresh: bool = False) -> Change:
        """Replaces characters [start, end). With `fresh`, text at the end starts a new passage."""
        if not 0 <= start <= end <= self.length:
            raise ValueError(f"{start}..{end} is outside a text of {self.length}")
        last, last_offset = self._find(end)
        first, offset = self._find(min(start + 1, end))  # a replacement goes where the old was
        old = self.items[first : last + 1]
        if not old:
            new = [Passage(id=0, rank=0, author=author, text=text)]
        elif end == self.length and (fresh or (start == end and old[0].author != author)):
            kept = old[0]._replace(text=cut(old[0].text, 0, start - offset))
            new = [kept, Passage(id=NO_ID, rank=0, author=author, text=text)]
        else:
            head = joined([cut(old[0].text, 0, start - offset), text])
            tail = cut(old[-1].text, end - last_offset)
            if len(old) == 1:
                new = [old[0]._replace(text=joined([head, tail]))]
            else:
                new = [old[0]._replace(text=head), old[-1]._replace(text=tail)]
        parts = [part for passage in new for part in _split(passage)]
        new = self._place(parts, first, replaced=len(old))
        self.length += len(text) - (end - start)
        recent_index, _ = self._recent
        if recent_index >= first:
            self._recent = (first, offset) if first < len(self.items) else (0, 0)
        change: Change = dict.fromkeys(passage.id for passage in old)
        change |= {passage.id: passage for passage in new}
        if self.items and self.items[0].id != 0:
            change[self.items[0].id] = None
            self.items[0] = self.items[0]._replace(id=0)
            change[0] = self.items[0]
        return change

    def _place(self, new: list[Passage], first: int, replaced: int) -> list[Passage]:
        """Puts passages in the list, with ids for those that lack one. Gives all that changed."""
        if all(passage.id != NO_ID for passage in new):
            self.items[first : first + replaced] = new
            return new
        low = self.items[first - 1].rank if first else -1.0
        following = self.items[first + replaced : first + replaced + 1]
        gap = (following[0].rank - low) / (len(new) + 1) if following else 1.0
        for index, passage in enumerate(new):
            id_ = passage.id
            if id_ == NO_ID:
                id_ = self.next_id
                self.next_id += 1
            new[index] = passage._replace(id=id_, rank=low + gap * (index + 1))
        self.items[first : first + replaced] = new
        if gap >= SMALLEST_GAP:
            return new
        self.items = [passage._replace(rank=rank) for rank, passage in enumerate(self.items)]
        return self.items

    def _find(self, position: int) -> tuple[int, int]:
        """Gives the index of the passage that holds or ends at a position, and where it starts."""
        index, offset = self._recent
        near_the_end = bool(self.items) and self.length - position <= 2 * LONGEST
        if near_the_end:
            index = len(self.items) - 1
            offset = self.length - len(self.items[-1].text)
        while index > 0 and offset >= position:
            index -= 1
            offset -= len(self.items[index].text)
        while index + 1 < len(self.items) and offset + len(self.items[index].text) < position:
            offset += len(self.items[index].text)
            index += 1
        if not near_the_end:  # the model may write there while the writer types far away
            self._recent = index, offset
        return index, offset


def _split(passage: Passage) -> list[Passage]:
    """Cuts a passage into parts that are neither empty nor too long, at line breaks if it can."""
    text = passage.text
    edges = [0]
    while edges[-1] < len(text):
        start = edges[-1]
        end = len(text)
        if end - start > LONGEST:
            most = start + LONGEST // 2
            breaks = (text.rfind(gap, start + 1, most) + 1 for gap in "\n ")
            end = next(filter(None, breaks), most)
        edges.append(end)
    parts = enumerate(cut_at(text, edges))
    return [passage._replace(id=NO_ID if index else passage.id, text=part) for index, part in parts]
