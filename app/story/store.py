"""Carries each change of an open story to its file, or holds it until the file can take it."""

import json
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from taleloom.app.story.file import Rows, StoryFile
from taleloom.backends.errors import TaleloomError


def compact_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


class Store(ABC):
    """If the file cannot be written, changes hold in memory, and the next save includes them.

    No change raises for that: `trouble` says what is wrong, and `sync` raises it.
    """

    def __init__(self, path: Path) -> None:
        self._file = StoryFile(path.absolute())
        try:
            tables = self._file.read()
            self._values = {key: json.loads(value) for key, value in tables["story"]}
            self._load(tables)
        except TaleloomError:
            self._file.close()
            raise
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            self._file.close()
            raise TaleloomError(f"{path} cannot be opened: it is damaged.") from error
        self.trouble: str | None = None
        self._held = False
        self._unsaved: Rows = {}

    @property
    def path(self) -> Path:
        return self._file.path

    def stored(self, key: str, default: Any) -> Any:
        return self._values.get(key, default)

    def store(self, key: str, value: object) -> None:
        self._set(key, value)
        self._save()

    @contextmanager
    def together(self) -> Iterator[None]:
        """The changes made in the block are saved at its end, in one transaction."""
        held, self._held = self._held, True
        try:
            yield
        finally:
            self._held = held
        self._save()

    def sync(self) -> None:
        """Saves what an earlier failure left, and makes everything safe from a power cut."""
        self._save()
        if self.trouble:
            raise TaleloomError(self.trouble)
        self._file.sync()

    def flush_soon(self) -> None:
        """Makes what is saved safe from a power cut, without waiting for the disk."""
        threading.Thread(target=self._file.flush).start()

    def copy_to(self, path: Path) -> None:
        """Writes the story as it stands in memory to a new file."""
        self._file.copy_to(path, self._unsaved)

    def close(self) -> None:
        self._file.close()

    @abstractmethod
    def _load(self, tables: dict[str, list[Any]]) -> None: ...

    def _set(self, key: str, value: object) -> None:
        if self._values.get(key) != value:
            self._values[key] = value
            self._unsaved["story", key] = (key, compact_json(value))

    def _save(self) -> None:
        if self._held:
            return
        try:
            self._file.write(self._unsaved)
        except TaleloomError as error:
            self.trouble = str(error)
        else:
            self._unsaved, self.trouble = {}, None
