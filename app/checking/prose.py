"""The paragraphs of a book as the checks read them, and what they all count in it."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple

from taleloom.app.language.guessing import base_of
from taleloom.app.story.content.pictures import MARK
from taleloom.app.story.derived.withholding import left_out_spans, readable_parts
from taleloom.app.story.outline.lines import markers
from taleloom.app.story.story import Story
from taleloom.app.text.prose import lower, sentence_ends
from taleloom.app.text.spelling import LETTERS
from taleloom.app.text.styled import Span

LONGEST_PIECE = 2400  # characters
_PIECE = re.compile(rf"\S.{{0,{LONGEST_PIECE - 1}}}(?!\S)|\S{{{LONGEST_PIECE}}}")
_LINE = re.compile(r"\S(?:.*\S)?")
_WITHIN_SENTENCE = re.compile(r"(?<=[^\W\d_][ ,;]|[,;] )[^\W\d_]+")


class Paragraph(NamedTuple):
    """A line of prose, and where it begins in the story."""

    start: int
    text: str

    @property
    def end(self) -> int:
        """Where it ends in the story."""
        return self.start + len(self.text)

    def sentences(self) -> Iterator["Paragraph"]:
        """Yields each of its sentences, without the spaces around it."""
        ends = [end for end, _ in sentence_ends(self.text)]
        for start, end in pairwise([0, *ends, len(self.text)]):
            if found := _LINE.search(self.text, start, end):
                yield Paragraph(self.start + found.start(), found[0])


class Prose:
    """A copy of a book's text, without headings and what is left out. Any thread may read it."""

    def __init__(self, text: str, language: str, unread: list[Span] | None = None) -> None:
        self.text = text
        self.language = language
        self.is_english = base_of(language) == "en"
        self._unread = unread or []

    @classmethod
    def of(cls, story: Story, language: str = "") -> "Prose":
        """Copies a story's text. Giving its language spares a guess."""
        text = story.passages.styled(0, story.length)
        return cls(text, language or story.language, left_out_spans(story))

    @cached_property
    def paragraphs(self) -> list[Paragraph]:
        """The lines of prose, in order. A picture counts as a space."""
        others = {marker.start for marker in markers(self.text)}
        plain = MARK.sub(" ", self.text)
        lines = (
            line
            for start, end in readable_parts(0, len(plain), self._unread)
            for line in _LINE.finditer(plain, start, end)
        )
        return [
            Paragraph(line.start(), line[0])
            for line in lines
            if plain.rfind("\n", 0, line.start()) + 1 not in others
        ]

    def holds(self, position: int) -> bool:
        """Tells whether a position lies in one of the paragraphs."""
        index = bisect_right(self.paragraphs, position, key=lambda each: each.start) - 1
        return index >= 0 and position < self.paragraphs[index].end

    @cached_property
    def pieces(self) -> list[Paragraph]:
        """The paragraphs as a model reads them. A very long one is cut between its words."""
        return [
            Paragraph(each.start + piece.start(), piece[0])
            for each in self.paragraphs
            for piece in _PIECE.finditer(each.text)
        ]

    @cached_property
    def sentences(self) -> list[list[Paragraph]]:
        """The sentences of each paragraph."""
        return [list(each.sentences()) for each in self.paragraphs]

    @cached_property
    def words(self) -> list[list[str]]:
        """The words of each paragraph, as they are compared."""
        return [LETTERS.findall(lowered(each.text)) for each in self.paragraphs]

    @cached_property
    def counts(self) -> Counter[str]:
        """How often the book has each word."""
        return Counter(chain.from_iterable(self.words))

    @cached_property
    def names(self) -> Counter[str]:
        """How often each word has a capital within a sentence, if it mostly has one there."""
        spelled = Counter(
            _WITHIN_SENTENCE.findall("\n".join(each.text for each in self.paragraphs))
        )
        capitals = {word: count for word, count in spelled.items() if word[0].isupper()}
        return Counter(
            {word: count for word, count in capitals.items() if count > spelled[lower(word)]}
        )


def lowered(text: str) -> str:
    """Gives a text in small letters and with straight apostrophes, every character in its place."""
    return lower(text).replace("’", "'")


def spelled_like(word: str, other: str) -> str:
    """Gives a lowered word the capitals of another."""
    if other.isupper() and len(other) > 1:
        return word.upper()
    return word[0].upper() + word[1:] if other[0].isupper() else word
