"""The story file: one SQLite database, to which every change is committed as it happens."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from taleloom.backends.errors import TaleloomError
from taleloom.backends.folders import replacing

SUFFIX = ".tale"
APPLICATION_ID = int.from_bytes(b"TALE")

# One script a format version. A released script never changes: add another.
MIGRATIONS = [
    """
    CREATE TABLE story (id TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
    CREATE TABLE passages (
        id INTEGER PRIMARY KEY, rank REAL NOT NULL, author TEXT NOT NULL, text TEXT NOT NULL
    ) STRICT;
    CREATE TABLE history (
        id INTEGER PRIMARY KEY, parent INTEGER NOT NULL, kind TEXT NOT NULL, time REAL NOT NULL,
        edits TEXT NOT NULL, visited INTEGER NOT NULL, changes TEXT NOT NULL
    ) STRICT;
    CREATE TABLE considered (id INTEGER PRIMARY KEY, tokens TEXT NOT NULL) STRICT;
    CREATE TABLE lore (id INTEGER PRIMARY KEY, entry TEXT NOT NULL) STRICT;
    CREATE TABLE pictures (
        id INTEGER PRIMARY KEY, media_type TEXT NOT NULL, data BLOB NOT NULL
    ) STRICT;
    """
]
TABLES = ["story", "passages", "history", "considered", "lore"]  # those that are read whole
Rows = dict[tuple[str, int | str], tuple[Any, ...] | None]  # by table and id; None deletes
CAUSES = {
    sqlite3.SQLITE_BUSY: "it is open in another window or program",
    sqlite3.SQLITE_CORRUPT: "it is damaged",
    sqlite3.SQLITE_NOTADB: "it is damaged, or not a Taleloom story",
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_READONLY: "it or its folder is read-only",
    sqlite3.SQLITE_CANTOPEN: "its folder is missing or read-only",
}
PRIMARY_CODE = 0xFF
MOST_LOG_PAGES = 16384  # so many that a keystroke seldom waits for the log to be emptied
EFFECTIVE = {"effective_ids": os.access in os.supports_effective_ids}


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=0, isolation_level=None)


def clear_name(path: Path) -> None:
    """Sets aside a log that an earlier story of this name left, which would ruin a new one."""
    with suppress(OSError):
        os.replace(f"{path}-wal", f"{path}-wal.orphan")


def _create(path: Path) -> None:
    """The file appears whole, so one that is empty can only be damaged."""
    clear_name(path)
    with replacing(path) as temporary, closing(_connect(temporary)) as connection:
        connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        _migrate(connection, 0)


def _migrate(connection: sqlite3.Connection, version: int) -> None:
    for number, script in enumerate(MIGRATIONS[version:], version + 1):
        connection.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;")


def _write(connection: sqlite3.Connection, rows: Rows) -> None:
    with connection:
        connection.execute("BEGIN")
        for (table, id_), row in rows.items():
            if row is None:
                connection.execute(f"DELETE FROM {table} WHERE id = ?", [id_])
            else:
                connection.execute(f"REPLACE INTO {table} VALUES ({','.join('?' * len(row))})", row)


def _cause(error: Exception) -> str:
    code = getattr(error, "sqlite_errorcode", 0) & PRIMARY_CODE
    return CAUSES.get(code) or getattr(error, "strerror", None) or str(error)


class StoryFile:
    """Holds the file for itself while open. A commit goes to a log, and survives a crash."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if path.is_file() and not path.stat().st_size:
            raise TaleloomError(f"{path} cannot be opened: it is empty.")
        with self._explained("opened"):
            if not path.exists():
                _create(path)
            self._identity = path.stat()
            self._connection = _connect(path)
            try:
                self._prepare()
            except BaseException:
                self._connection.close()
                raise

    def read(self) -> dict[str, list[Any]]:
        with self._explained("read"):
            select = self._connection.execute
            return {name: select(f"SELECT * FROM {name} ORDER BY id").fetchall() for name in TABLES}

    def read_picture(self, id_: int) -> tuple[Any, ...] | None:
        with self._explained("read"):
            found = self._connection.execute("SELECT * FROM pictures WHERE id = ?", [id_])
            row: tuple[Any, ...] | None = found.fetchone()
            return row

    def write(self, rows: Rows) -> None:
        if not self._is_in_place():
            with suppress(TaleloomError):
                self.sync()  # or the log would be applied to whatever has taken the name
            raise TaleloomError(
                f"{self.path} cannot be saved: another program has moved, replaced or deleted it."
            )
        if rows:
            with self._explained("saved"):
                _write(self._connection, rows)

    def copy_to(self, path: Path, unsaved: Rows) -> None:
        """A whole copy, or none. It never replaces a file."""
        if path.exists():
            raise TaleloomError(f"{path} already exists. Choose another name.")
        clear_name(path)
        try:
            with replacing(path) as temporary, closing(_connect(temporary)) as copy:
                self._connection.backup(copy)
                _write(copy, unsaved)
        except (sqlite3.Error, OSError) as error:
            raise TaleloomError(f"{path} cannot be written: {_cause(error)}.") from error

    def flush(self) -> None:
        """Makes what is committed safe from a power cut. Any thread may call this."""
        with suppress(OSError), open(f"{self.path.resolve()}-wal", "rb+") as log:
            os.fsync(log.fileno())

    def sync(self) -> None:
        """Moves the log into the file itself and flushes it to the disk."""
        with self._explained("saved"):
            self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._connection.close()

    def _is_in_place(self) -> bool:
        try:
            return os.path.samestat(self._identity, self.path.stat())
        except OSError:
            return False

    def _prepare(self) -> None:
        """Writes nothing until the file is known to be a whole story of a version that we know."""
        if not all(os.access(p, os.W_OK, **EFFECTIVE) for p in [self.path, self.path.parent]):
            raise TaleloomError(
                f"{self.path} cannot be opened: it or its folder is read-only. Copy it elsewhere."
            )
        self._connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        version = self._value("PRAGMA user_version")
        if self._value("PRAGMA application_id") != APPLICATION_ID:
            raise TaleloomError(f"{self.path} is not a Taleloom story.")
        if version > len(MIGRATIONS):
            raise TaleloomError(f"{self.path} was written by a newer Taleloom. Update to open it.")
        if self._connection.execute("PRAGMA quick_check").fetchone() != ("ok",):
            raise TaleloomError(f"{self.path} cannot be opened: it is damaged.")
        self._connection.execute("PRAGMA journal_mode = WAL")
        self._connection.execute("PRAGMA synchronous = NORMAL")
        self._connection.execute(f"PRAGMA wal_autocheckpoint = {MOST_LOG_PAGES}")
        _migrate(self._connection, version)

    def _value(self, query: str) -> int:
        row = self._connection.execute(query).fetchone()
        if row is None or not isinstance(row[0], int):
            raise TaleloomError(f"{self.path} cannot be opened: it is damaged.")
        return row[0]

    @contextmanager
    def _explained(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise TaleloomError(f"{self.path} cannot be {verb}: {_cause(error)}.") from error
