"""Keeps what a model has found in each paragraph of a story, so that none is read twice."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from taleloom.app.checking.proofreading.changes import OF_MARKS, Change
from taleloom.app.saving.contexts import contexts_folder, keep_json

FILE = "proofread-1.json"  # whose number changes with the way of reading
LEAST_KEPT_GAIN = -2


class Memory:
    """The changes that were tried in each paragraph, and by which model. It is only a cache."""

    def __init__(self, story: Path | None) -> None:
        """Reads what was kept for a story. Without one, nothing is kept on disk."""
        self._story = story
        self._known: dict[str, tuple[str, list[Change]]] = {}
        if story:
            with suppress(OSError, ValueError, TypeError, AttributeError):
                stored = json.loads((contexts_folder(story) / FILE).read_bytes())
                self._known = {
                    key: (model, [Change(*each) for each in changes])
                    for key, (model, changes) in stored.items()
                }

    def __bool__(self) -> bool:
        return bool(self._known)

    def has(self, paragraph: str, model: str) -> bool:
        """Tells whether the model of this name has read a paragraph."""
        reader, _ = self._known.get(_digest(paragraph), ("", []))
        return reader == _digest(model)

    def share_of(self, paragraphs: Iterable[str]) -> float:
        """Gives the share of some paragraphs' characters that any model has read."""
        sizes = [(len(each), _digest(each) in self._known) for each in paragraphs]
        return sum(size for size, is_read in sizes if is_read) / max(
            1, sum(size for size, _ in sizes)
        )

    def changes(self, paragraph: str) -> list[Change]:
        """Gives what the last model to read a paragraph has tried in it."""
        _, changes = self._known.get(_digest(paragraph), ("", []))
        return changes

    def keep(self, paragraph: str, model: str, changes: list[Change]) -> None:
        """Notes what a model has tried in a paragraph, as far as it may matter."""
        kept = [
            each._replace(gain=round(each.gain, 2))
            for each in changes
            if each.gain > LEAST_KEPT_GAIN or each.slip in OF_MARKS
        ]
        self._known[_digest(paragraph)] = (_digest(model), kept)

    def keep_only(self, paragraphs: Iterable[str]) -> None:
        """Forgets all other paragraphs."""
        keys = set(map(_digest, paragraphs))
        self._known = {key: known for key, known in self._known.items() if key in keys}

    def save(self) -> None:
        """Writes the file, if the disk takes it."""
        if self._story:
            keep_json(self._story, FILE, self._known)


def _digest(text: str) -> str:
    """Gives a short key for a text."""
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=10).hexdigest()
