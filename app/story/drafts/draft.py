"""The text and the outline of a story at one step of its history."""

from functools import cached_property

from taleloom.app.story.outline.entries import Entry, all_of
from taleloom.app.story.story import Story
from taleloom.app.text.styled import Styled


class Draft:
    """A copy of a story's text with its outline, which later edits leave alone."""

    def __init__(self, story: Story, step: int | None = None) -> None:
        """Takes the story as it is after a step, by default the current one."""
        self.passages, self.top = story.state_at(story.history.current if step is None else step)
        self.by_id = {entry.id: entry for entry in all_of(self.top)}

    @property
    def text(self) -> Styled:
        """The whole text, with its styles."""
        return self.passages.styled(0, self.passages.length)

    @cached_property
    def plain_text(self) -> str:
        """The whole text, without its styles."""
        return self.passages.slice(0, self.passages.length)

    def own_range(self, entry: Entry) -> tuple[int, int]:
        """Gives an entry's words without the entries in it, its scene break and the gaps around."""
        start = entry.start if entry.is_headed else entry.start + len(entry.line)
        return self._trimmed(start, entry.children[0].start if entry.children else entry.end)

    def whole_range(self, entry: Entry) -> tuple[int, int]:
        """Gives an entry's words as `own_range` does, but with all that is in it."""
        start = entry.start if entry.is_headed else entry.start + len(entry.line)
        return self._trimmed(start, entry.end)

    def _trimmed(self, start: int, end: int) -> tuple[int, int]:
        """Takes the line breaks off both ends of a range."""
        text = self.passages.slice(start, end)
        first = start + len(text) - len(text.lstrip("\n"))
        return first, max(first, start + len(text.rstrip("\n")))
