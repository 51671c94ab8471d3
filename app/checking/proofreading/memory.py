"""Keeps what a model has found in each paragraph of a story, so that none is read twice."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from taleloom.app.checking.proofreading.changes import OF_MARKS, Change
from taleloom.app.checking.proofreading.clues import Clue, Clues, clues_of
from taleloom.app.saving.contexts import contexts_folder, keep_json

FILE = "proofread-2.json"  # whose number changes with the way of reading
LEAST_KEPT_GAIN = -2


class _Known(NamedTuple):
    """What is known of one paragraph."""

    reader: str = ""  # a digest of the model; empty if none has read the paragraph as it is now
    changes: tuple[Change, ...] = ()
    clues: tuple[Clue, ...] = ()


class Memory:
    """The changes that were tried in each paragraph, and by which model. It is only a cache."""

    def __init__(self, story: Path | None) -> None:
        """Reads what was kept for a story. Without one, nothing is kept on disk."""
        self._story = story
        self._known: dict[str, _Known] = {}
        if story:
            with suppress(OSError, ValueError, TypeError, AttributeError):
                stored = json.loads((contexts_folder(story) / FILE).read_bytes())
                self._known = {
                    key: _Known(
                        reader,
                        tuple(Change(*each) for each in changes),
                        tuple(Clue(words, Change(*each)) for words, each in clues),
                    )
                    for key, (reader, changes, clues) in stored.items()
                }

    def __bool__(self) -> bool:
        return bool(self._known)

    def has(self, paragraph: str, model: str) -> bool:
        """Tells whether the model of this name has read a paragraph."""
        return self._of(paragraph).reader == _digest(model)

    def share_of(self, paragraphs: Iterable[str]) -> float:
        """Gives the share of some paragraphs' characters that any model has read."""
        sizes = [(len(each), self._of(each).reader) for each in paragraphs]
        total = sum(size for size, _ in sizes)
        return sum(size for size, reader in sizes if reader) / max(1, total)

    def changes(self, paragraph: str) -> list[Change]:
        """Gives what the last model to read a paragraph has tried in it."""
        return list(self._of(paragraph).changes)

    def keep(self, paragraph: str, model: str, changes: list[Change]) -> None:
        """Notes what a model has tried in a paragraph, as far as it may matter."""
        kept = tuple(
            each._replace(gain=round(each.gain, 2))
            for each in changes
            if each.gain > LEAST_KEPT_GAIN or each.slip in OF_MARKS
        )
        self._known[_digest(paragraph)] = _Known(_digest(model), kept, clues_of(paragraph, kept))

    def follow(self, paragraphs: Iterable[str]) -> None:
        """Forgets all other paragraphs. Their slips pass to edited ones that still have them."""
        present = {_digest(each): each for each in paragraphs}
        gone = [self._known.pop(key) for key in self._known.keys() - present.keys()]
        if clues := Clues(clue for known in gone for clue in known.clues):
            for key, paragraph in present.items():
                if key not in self._known and (changes := clues.changes_in(paragraph)):
                    self._known[key] = _Known("", changes, clues_of(paragraph, changes))

    def save(self) -> None:
        """Writes the file, if the disk takes it."""
        if self._story:
            keep_json(self._story, FILE, self._known)

    def _of(self, paragraph: str) -> _Known:
        """Gives what is known of a paragraph, which may be nothing."""
        return self._known.get(_digest(paragraph), _Known())


def _digest(text: str) -> str:
    """Gives a short key for a text."""
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=10).hexdigest()
