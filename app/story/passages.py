"""One continuous text, kept as passages with stable ids."""

from dataclasses import dataclass, replace
from typing import Literal

Author = Literal["writer", "model"]


@dataclass(frozen=True)
class Passage:
    id: int
    author: Author
    text: str


@dataclass(frozen=True)
class Change:
    """Passages to store, and the ids of those to delete."""

    stored: list[Passage]
    deleted: list[int]


class Passages:
    """The first passage is numbered 0. Other ids rise through the story and are never used twice.

    Text added at the end by another author than the last passage's starts a new one. So what the
    writer has typed since the model last wrote, the turn's submission, is a passage of its own.
    """

    def __init__(self, passages: list[Passage], next_id: int) -> None:
        self.items = passages
        self.next_id = next_id
        self.length = sum(len(passage.text) for passage in passages)

    @property
    def text(self) -> str:
        return "".join(passage.text for passage in self.items)

    def edit(self, start: int, end: int, text: str, author: Author, fresh: bool = False) -> Change:
        """Replaces characters [start, end). With `fresh`, text at the end starts a new passage."""
        if not 0 <= start <= end <= self.length:
            raise ValueError(f"{start}..{end} is outside a text of {self.length}")
        first, offset = self._find(start)
        at_end = start == end == self.length
        if at_end and (fresh or not self.items or self.items[-1].author != author):
            first, old = len(self.items), []
            new = [Passage(self._take_id(), author, text)] if text else []
        else:
            last, last_offset = self._find(end) if end > start else (first, offset)
            old = self.items[first : last + 1]
            head, tail = old[0].text[: start - offset] + text, old[-1].text[end - last_offset :]
            pieces = [head + tail] if len(old) == 1 else [head, tail]
            kept = zip([old[0], old[-1]], pieces, strict=False)
            new = [replace(passage, text=piece) for passage, piece in kept if piece]
        self.items[first : first + len(old)] = new
        self.length += len(text) - (end - start)
        if self.items and self.items[0].id != 0:
            promoted, self.items[0] = self.items[0], replace(self.items[0], id=0)
            old.append(promoted)
            new = [self.items[0], *(passage for passage in new if passage.id != promoted.id)]
        return Change(new, sorted({p.id for p in old} - {p.id for p in new}))

    def _take_id(self) -> int:
        if not self.items:
            return 0
        self.next_id += 1
        return self.next_id - 1

    def _find(self, position: int) -> tuple[int, int]:
        """The passage that holds or ends at a position, and where it starts."""
        offset = self.length
        for index in reversed(range(len(self.items))):
            offset -= len(self.items[index].text)
            if offset < position:
                return index, offset
        return 0, 0
