"""A text as the words that are compared, each with the gap before it.

How a gap between paragraphs, a scene break or a picture is spelled makes no difference, since a
word processor spells them in its own way.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate

from taleloom.app.text.prose import UNSPACED
from taleloom.app.text.styled import EMPHASES, spans_of

_HASHES = r"(?:(?<=\n)#{1,3} ++(?=\S))?"  # of a heading, which count as part of the gap
_BREAK = r"[^\S\n]*+\n\s*+[*#~⁂•·§—-](?:[^\S\n]*+[*#~⁂•·§—-])*+(?=[^\S\n]*+$)"
_SPACED = rf"[^\s{UNSPACED.pattern[1:-1]}]++"
_WORD = re.compile(rf"{_BREAK}|\s*+{_HASHES}(?:{_SPACED}|\S)", re.MULTILINE)
_GAP = re.compile(rf"\s*+{_HASHES}")
_SCENE_BREAK = re.compile(_BREAK)
_PICTURE = re.compile("[\U00100000-\U0010ffff]")
_PIECE = re.compile(rf"\s++{_HASHES}|{UNSPACED.pattern}|\w++(?:['’]\w++)*+|.")

Piece = tuple[str, bytes]  # as it is compared: its letters, and the emphasis of each


class Words:
    """The words of a text. A word's range takes in the gap before it, and its punctuation."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._spelled: list[str] = _WORD.findall(text, 0, len(text.rstrip()))
        self.edges = [0, *accumulate(map(len, self._spelled))]
        self._emphasis = bytearray(len(text))
        for span in spans_of(text):
            if span.style in EMPHASES:
                flag = 1 << EMPHASES.index(span.style)
                flags = self._emphasis[span.start : span.end]
                self._emphasis[span.start : span.end] = bytes(each | flag for each in flags)

    def __len__(self) -> int:
        return len(self._spelled)

    @cached_property
    def keys(self) -> list[str]:
        """What each word is matched by."""
        known = {word: _key_of(word) for word in set(self._spelled)}
        return [known[word] for word in self._spelled]

    def opens_paragraph(self, index: int) -> bool:
        """Tells whether a word is the first of its line. The end of the text counts as one."""
        return index in (0, len(self)) or "\n" in self._spelled[index]

    def opens_sentence(self, index: int) -> bool:
        """Tells whether a word follows a full stop or the like."""
        return self.opens_paragraph(index) or self.keys[index - 1].rstrip("\"'”’»")[-1:] in ".!?。"

    def exactly(self, first: int, last: int) -> tuple[str, bytearray]:
        """Gives some words as they are spelled, with their emphasis."""
        start = self.edges[first]
        end = self.edges[last]
        return self.text[start:end], self._emphasis[start:end]

    def pieces(self, start: int, end: int) -> Iterator[tuple[Piece, int]]:
        """Cuts a range into gaps, bare words and signs. Yields each with its length."""
        for found in _PIECE.finditer(self.text, start, end):
            letters = found[0]
            if letters[0].isspace():
                yield ("\n" if "\n" in letters else letters, b""), len(letters)
            else:
                emphasis = bytes(self._emphasis[found.start() : found.end()])
                yield (_PICTURE.sub("\ufffc", letters), emphasis), len(letters)

    def reading(self, index: int) -> list[Piece]:
        """Gives a word as a reader sees it, apart from how it is spelled."""
        if _SCENE_BREAK.fullmatch(self._spelled[index]):
            return []
        return [piece for piece, _ in self.pieces(self.edges[index], self.edges[index + 1])]


def _key_of(word: str) -> str:
    """Gives a word without the gap before it. All scene breaks are alike, and all pictures."""
    if _SCENE_BREAK.fullmatch(word):
        return "* * *"
    return _PICTURE.sub("\ufffc", _GAP.sub("", word, count=1))
