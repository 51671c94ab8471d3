"""Knows a slip again by the words around it, after the rest of its paragraph has been edited."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from taleloom.app.checking.proofreading.changes import OF_MARKS, Change

REACH = 40  # characters that are searched for the words before a slip
_WORDS_BEFORE = re.compile(r"(?<!\S)\S+(?:\s+\S+)?\s*\Z")
_WORDS_AFTER = re.compile(r"(?:\s*\S+){0,2}")
_TWO_WORDS = re.compile(r"(?<!\S)(?=(\S+\s+\S+))")


class Clue(NamedTuple):
    """The two words on each side of a change, and the change as it lies among them."""

    words: str
    change: Change


def clues_of(paragraph: str, changes: Iterable[Change]) -> tuple[Clue, ...]:
    """Gives a clue for each change of words that makes its paragraph likelier."""
    clues = []
    for change in changes:
        if change.gain > 0 and change.slip not in OF_MARKS:
            before = _WORDS_BEFORE.search(paragraph, max(0, change.start - REACH), change.start)
            after = _WORDS_AFTER.match(paragraph, change.end)
            start = before.start() if before else change.start
            end = after.end() if after else change.end
            clues.append(Clue(paragraph[start:end], change.moved(-start)))
    return tuple(clues)


class Clues:
    """Clues, listed by their first two words."""

    def __init__(self, clues: Iterable[Clue]) -> None:
        self._by_opening: dict[str, set[Clue]] = defaultdict(set)
        for clue in clues:
            if opening := _TWO_WORDS.match(clue.words):
                self._by_opening[opening[1]].add(clue)

    def __bool__(self) -> bool:
        return bool(self._by_opening)

    def changes_in(self, paragraph: str) -> tuple[Change, ...]:
        """Gives the changes whose clues a paragraph has, at their places there."""
        return tuple(
            clue.change.moved(opening.start())
            for opening in _TWO_WORDS.finditer(paragraph)
            for clue in sorted(self._by_opening.get(opening[1], ()))
            if paragraph.startswith(clue.words, opening.start())
        )
