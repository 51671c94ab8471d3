"""An open story. There is no Save: each edit goes to the file as it is made."""

from itertools import count
from pathlib import Path

from taleloom.app.story.file import SUFFIX, StoryFile
from taleloom.app.story.passages import Author, Change, Passage
from taleloom.backends.errors import TaleloomError
from taleloom.backends.folders import stories_folder


class Story:
    """If the file cannot be written, an edit holds in memory, and the next save includes it."""

    def __init__(self, path: Path) -> None:
        """Opens the story, or starts one if there is no such file."""
        self._file = StoryFile(path.absolute())
        try:
            self._passages = self._file.read()
        except TaleloomError:
            self._file.close()
            raise
        self._unsaved: dict[int, Passage | None] = {}  # None for a deleted passage

    @property
    def path(self) -> Path:
        return self._file.path

    @property
    def text(self) -> str:
        return self._passages.text

    @property
    def length(self) -> int:
        return self._passages.length

    @property
    def passages(self) -> list[Passage]:
        return list(self._passages.items)

    @property
    def saved(self) -> bool:
        return not self._unsaved

    def edit(
        self, start: int, end: int, text: str, author: Author = "writer", fresh: bool = False
    ) -> None:
        """Replaces characters [start, end). With `fresh`, text at the end starts a new passage."""
        storable = text.encode("utf-8", "replace").decode()  # a lone surrogate becomes "?"
        change = self._passages.edit(start, end, storable, author, fresh)
        self._unsaved |= dict.fromkeys(change.deleted) | {p.id: p for p in change.stored}
        self._save()

    def append(self, text: str, author: Author = "writer", fresh: bool = False) -> None:
        self.edit(self.length, self.length, text, author, fresh)

    def sync(self) -> None:
        """Saves what an earlier failure left, and makes everything safe from a power cut."""
        self._save()
        self._file.sync()

    def copy_to(self, path: Path) -> "Story":
        """The story as it stands in memory, in a new file."""
        if path.exists():
            raise TaleloomError(f"{path} already exists. Choose another name.")
        file = StoryFile(path)
        try:
            file.write(Change(self.passages, []), self._passages.next_id)
        finally:
            file.close()
        return Story(path)

    def close(self) -> None:
        self._file.close()

    def _save(self) -> None:
        if self._unsaved:
            stored = [passage for passage in self._unsaved.values() if passage]
            deleted = [id_ for id_, passage in self._unsaved.items() if passage is None]
            self._file.write(Change(stored, deleted), self._passages.next_id)
            self._unsaved.clear()


def untitled_path() -> Path:
    """A name that no story has yet, in the writer's stories folder."""
    folder = stories_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TaleloomError(f"{folder} cannot be made: {error.strerror}.") from error
    names = (f"Untitled {n}" if n > 1 else "Untitled" for n in count(1))
    return next(path for name in names if not (path := folder / (name + SUFFIX)).exists())
