"""Finds words or a pattern in a story's text, and in its footnotes and comments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from taleloom.app.story.content.anchored_comments import Comment
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.notes.comments import notes_of
from taleloom.app.story.story import Story
from taleloom.app.text.search import filled_in, find_all, find_pattern
from taleloom.app.text.speech import without_speech

Voice = Literal["any", "speech", "narration"]

_EMPHASIS_TAG = re.compile("</?[ib]>")  # in a footnote


class Hit(NamedTuple):
    """A range of the text, or of the words of `comment` if it has one."""

    start: int
    end: int
    comment: Comment | None = None

    @property
    def on_page(self) -> tuple[int, int]:
        """The range itself, or the words that its comment is anchored to."""
        anchor = self.comment or self
        return anchor.start, anchor.end

    @property
    def order(self) -> tuple[int, int, str, int]:
        """Sorts hits as they are read. A comment comes after the words that it is about."""
        if self.comment:
            return self.comment.end, -1 - self.comment.start, self.comment.words, self.start
        return self.start, 0, "", 0

    def shifted(self, edit: Edit) -> "Hit":
        """Gives the hit at its place after an edit of the text."""
        start, end = map(edit.shift, self.on_page)
        if self.comment:
            return self._replace(comment=self.comment._replace(start=start, end=end))
        return Hit(start, end)


@dataclass(frozen=True)
class Search:
    """Looks for any of several texts. Where two are found at one place, the longer counts."""

    wanted: tuple[str, ...]
    exact_case: bool = False
    whole_words: bool = False
    is_pattern: bool = False  # a regular expression
    within: tuple[int, int] | None = None  # a range of whole lines, such as a chapter
    voice: Voice = "any"

    def hits(self, story: Story) -> list[Hit]:
        """Gives every place that is found, in the order of the book."""
        first, last = self.within or (0, story.length)
        found = self.on_page(story, first, last)
        for comment in notes_of(story) if self.voice == "any" else []:
            if first <= comment.start < last and not comment.value.lore:
                found += self._hits_in(comment)
        return sorted(found, key=lambda hit: hit.order)

    def on_page(self, story: Story, first: int, last: int) -> list[Hit]:
        """Gives the places in some whole lines of the text, without those in its notes."""
        low, high = self.within or (first, last)
        first = max(first, low)
        text = story.passages.slice(first, min(last, high))
        ranges = self._in_voice(text, self._ranges(text))
        return [Hit(first + start, first + end) for start, end in ranges]

    def replacement_at(self, text: str, start: int, replacement: str) -> str:
        """Gives the words for a hit. After a pattern, \\1 stands for its first group, and so on."""
        if self.is_pattern:
            return filled_in(replacement, self.wanted[0], text, start, self.exact_case)
        return replacement

    def _hits_in(self, comment: Comment) -> Iterator[Hit]:
        """Searches a note's words, but not the tags of a footnote."""
        tags = _EMPHASIS_TAG.finditer(comment.words) if comment.kind == "footnote" else []
        in_tags = {position for tag in tags for position in range(*tag.span())}
        for start, end in self._ranges(comment.words):
            if start not in in_tags and end - 1 not in in_tags:
                yield Hit(start, end, comment)

    def _ranges(self, text: str) -> Iterator[tuple[int, int]]:
        """Gives the matches in one text, in order and apart."""
        find = find_pattern if self.is_pattern else find_all
        found: list[tuple[int, int]] = []
        for wanted in self.wanted:
            found += find(text, wanted, self.exact_case, self.whole_words)
        done = 0
        for start, end in sorted(found, key=lambda each: (each[0], -each[1])):
            if start >= done:
                yield start, end
                done = end

    def _in_voice(self, text: str, ranges: Iterator[tuple[int, int]]) -> Iterator[tuple[int, int]]:
        """Keeps the matches that lie in speech, or those that lie outside it, as is asked."""
        if self.voice == "any":
            yield from ranges
            return
        line_start = 0
        narration = ""
        for start, end in ranges:
            if start >= line_start + len(narration):
                line_start = text.rfind("\n", 0, start) + 1
                line_end = text.find("\n", start)
                narration = without_speech(text[line_start : None if line_end < 0 else line_end])
            told = narration[start - line_start : end - line_start]
            is_spoken = not told.strip() and bool(text[start:end].strip())
            if is_spoken if self.voice == "speech" else text.startswith(told, start):
                yield start, end
