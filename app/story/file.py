"""The story file: one SQLite database, to which every change is committed as it happens."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from taleloom.app.story.passages import Change, Passage, Passages
from taleloom.backends.errors import TaleloomError

SUFFIX = ".tale"
APPLICATION_ID = int.from_bytes(b"TALE")

# One script a format version. A released script never changes: add another.
MIGRATIONS = [
    """
    CREATE TABLE passages (
        id INTEGER PRIMARY KEY,
        author TEXT NOT NULL CHECK (author IN ('writer', 'model')),
        text TEXT NOT NULL
    );
    CREATE TABLE story (key TEXT PRIMARY KEY, value);
    INSERT INTO story VALUES ('next_passage_id', 1);
    """
]
CAUSES = {
    sqlite3.SQLITE_BUSY: "it is open in another window or program",
    sqlite3.SQLITE_CORRUPT: "it is damaged",
    sqlite3.SQLITE_NOTADB: "it is damaged, or not a Taleloom story",
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_READONLY: "it or its folder is read-only",
    sqlite3.SQLITE_CANTOPEN: "its folder is missing or read-only",
}
PRIMARY_CODE = 0xFF


class StoryFile:
    """Holds the file for itself while open. A commit survives a crash; `sync` adds a power cut."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._explained("opened"):
            self._connection = sqlite3.connect(path, timeout=0, isolation_level=None)
            try:
                self._prepare()
            except BaseException:
                self._connection.close()
                raise

    def read(self) -> Passages:
        with self._explained("read"):
            rows = self._connection.execute("SELECT id, author, text FROM passages ORDER BY id")
            passages = [Passage(*row) for row in rows]
            next_id = self._value("SELECT value FROM story WHERE key = 'next_passage_id'")
        return Passages(passages, next_id)

    def write(self, change: Change, next_id: int) -> None:
        with self._explained("saved"), self._connection as database:
            database.execute("BEGIN")
            database.executemany("DELETE FROM passages WHERE id = ?", zip(change.deleted))
            rows = [(passage.id, passage.author, passage.text) for passage in change.stored]
            database.executemany("REPLACE INTO passages VALUES (?, ?, ?)", rows)
            database.execute(
                "UPDATE story SET value = ?1 WHERE key = 'next_passage_id' AND value != ?1",
                [next_id],
            )

    def sync(self) -> None:
        """Moves the log into the file itself and flushes it to the disk."""
        with self._explained("saved"):
            self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._connection.close()

    def _prepare(self) -> None:
        """Writes nothing until the file is known to be a whole story of a version that we know."""
        self._connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        version = self._value("PRAGMA user_version")
        is_new = not version and not self._value("SELECT count(*) FROM sqlite_master")
        if not is_new and self._value("PRAGMA application_id") != APPLICATION_ID:
            raise TaleloomError(f"{self.path} is not a Taleloom story.")
        if version > len(MIGRATIONS):
            raise TaleloomError(f"{self.path} was written by a newer Taleloom. Update to open it.")
        if self._connection.execute("PRAGMA quick_check").fetchone() != ("ok",):
            raise TaleloomError(f"{self.path} cannot be opened: it is damaged.")
        self._connection.execute("PRAGMA journal_mode = WAL")
        self._connection.execute("PRAGMA synchronous = NORMAL")
        for number, script in enumerate(MIGRATIONS[version:], version + 1):
            self._connection.executescript(
                f"BEGIN; {script} PRAGMA application_id = {APPLICATION_ID};"
                f"PRAGMA user_version = {number}; COMMIT;"
            )

    def _value(self, query: str) -> int:
        row = self._connection.execute(query).fetchone()
        if row is None or not isinstance(row[0], int):
            raise TaleloomError(f"{self.path} cannot be opened: it is damaged.")
        return row[0]

    @contextmanager
    def _explained(self, verb: str) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            cause = CAUSES.get(getattr(error, "sqlite_errorcode", 0) & PRIMARY_CODE, error)
            raise TaleloomError(f"{self.path} cannot be {verb}: {cause}.") from error
