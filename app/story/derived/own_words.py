"""The words of a book that the writer wrote: not the model's, and none that are left out."""

from collections.abc import Iterator

from taleloom.app.story.content.passages import Passage
from taleloom.app.story.derived.withholding import readable_parts, withheld
from taleloom.app.story.story import Story
from taleloom.app.text.styled import Span, moved, spans_of


class OwnWords:
    """The writer's words as a story had them when this was made. Any thread may read them."""

    def __init__(self, story: Story) -> None:
        self._passages = list(story.passages.items)
        self._unread = withheld(story)

    def pieces(self) -> Iterator[tuple[int, str]]:
        """Yields the writer's part of each passage, in order, with its place in the story."""
        start = 0
        for passage in self._passages:
            for first, last in self._ranges_in(passage, start):
                yield first, passage.text[first - start : last - start]
            start += len(passage.text)

    def stretches(self) -> list[str]:
        """Lists the writer's unbroken stretches of text."""
        stretches: list[list[str]] = []
        end = -1
        for start, piece in self.pieces():
            if start != end:
                stretches.append([])
            stretches[-1].append(piece)
            end = start + len(piece)
        return ["".join(pieces) for pieces in stretches]

    def _ranges_in(self, passage: Passage, start: int) -> Iterator[tuple[int, int]]:
        """Yields the writer's ranges of the story within a passage that begins at `start`."""
        by_model: list[Span] = [span for span in spans_of(passage.text) if span.style == "model"]
        for first, last in readable_parts(start, start + len(passage.text), self._unread):
            yield from readable_parts(first, last, moved(by_model, start))
