"""A story's tables in SQLite."""

import errno
import json
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import quote

from taleloom.app.saving import format_2, format_3
from taleloom.backends.system.errors import TaleloomError

SUFFIX = ".tale"
APPLICATION_ID = int.from_bytes(b"TALE")
OLDEST_SQLITE = (3, 37)  # for STRICT tables

# A script or a function for each format version. A released one never changes: add another.
MIGRATIONS: list[str | Callable[[sqlite3.Connection], None]] = [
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
    """,
    format_2.add_spans,
    format_3.add_journal_and_footnotes,
]
TABLES = ["story", "passages", "history", "considered", "lore"]  # those that are read whole
Row = tuple[Any, ...]
Rows = dict[tuple[str, int | str], Row | None]  # by table and id; None deletes
CAUSES = {
    sqlite3.SQLITE_BUSY: "it is open in another window or program",
    sqlite3.SQLITE_CORRUPT: "it is damaged",
    sqlite3.SQLITE_NOTADB: "it is damaged, or not a Taleloom story",
    sqlite3.SQLITE_READONLY: "it or its folder is read-only",
    sqlite3.SQLITE_CANTOPEN: "its folder is missing or read-only",
}
LONGEST_LOCK_SECONDS = 2
PRIMARY_CODE = 0xFF
DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
UNREADABLE = (sqlite3.Error, ValueError, TypeError, LookupError, AttributeError)


def connect(path: Path, options: str = "") -> sqlite3.Connection:
    """Opens a database for any thread, with SQLite's URI options. It never waits for a lock."""
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise TaleloomError(
            f"Stories need SQLite 3.37 or newer, and this Python has {sqlite3.sqlite_version}. "
            "Use Taleloom's self-contained app, or a Python from uv or conda-forge."
        )
    address = f"file:{quote(bytes(path.absolute()), safe='')}?{options}"
    return sqlite3.connect(address, 0, isolation_level=None, check_same_thread=False, uri=True)


def peek(path: Path) -> sqlite3.Connection:
    """Reads the file alone: it takes no lock, and applies no log that lies beside it."""
    return connect(path, "mode=ro&immutable=1")


def in_memory(source: sqlite3.Connection | None = None) -> sqlite3.Connection:
    """Makes a database in memory: a copy of the source, or else an empty one."""
    connection = connect(Path("story"), "mode=memory")
    if source:
        _back_up(source, connection)
    return connection


def format_of(connection: sqlite3.Connection) -> int:
    """Gives the number of the story's format."""
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def is_sound(connection: sqlite3.Connection) -> bool:
    """Tells whether SQLite finds the database undamaged."""
    return bool(connection.execute("PRAGMA quick_check").fetchone() == ("ok",))


def read_row(connection: sqlite3.Connection, table: str, id_: int | str) -> Row | None:
    """Gives the row of a table that has this id."""
    row: Row | None = connection.execute(f"SELECT * FROM {table} WHERE id = ?", [id_]).fetchone()
    return row


def migrate(connection: sqlite3.Connection) -> None:
    """Brings a story to the newest format, with a transaction for each format on the way."""
    version = format_of(connection)
    for number, change in enumerate(MIGRATIONS[version:], version + 1):
        with connection:
            connection.executescript(f"BEGIN; {change if isinstance(change, str) else ''}")
            try:
                if callable(change):
                    change(connection)
            except (ValueError, TypeError, LookupError) as error:
                raise error_with(sqlite3.SQLITE_CORRUPT) from error
            connection.execute(f"PRAGMA user_version = {number}")


def write(connection: sqlite3.Connection, rows: Rows) -> None:
    """Replaces and deletes rows in one transaction."""
    with connection:
        connection.execute("BEGIN")
        for (table, id_), row in rows.items():
            if row is None:
                connection.execute(f"DELETE FROM {table} WHERE id = ?", [id_])
            else:
                connection.execute(f"REPLACE INTO {table} VALUES ({','.join('?' * len(row))})", row)


def copy(source: sqlite3.Connection, path: Path, more: Rows | None = None) -> None:
    """Fills a new file. The caller flushes it."""
    with closing(connect(path)) as target:
        target.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        _back_up(source, target)
        if more:
            write(target, more)
            # The copy has its source's log. Closing would empty that too, but hide a full disk.
            target.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()


def _back_up(source: sqlite3.Connection, target: sqlite3.Connection) -> None:
    """Copies one database into another. Python alone would wait for a lock for ever."""
    give_up_at = time.monotonic() + LONGEST_LOCK_SECONDS

    def check(status: int, remaining: int, total: int) -> None:
        """Gives up if the database has been locked for too long."""
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED) and time.monotonic() > give_up_at:
            raise error_with(sqlite3.SQLITE_BUSY)

    source.backup(target, progress=check)


def error_with(code: int) -> sqlite3.Error:
    """Makes an error as SQLite would raise it with this result code."""
    error = sqlite3.DatabaseError()
    error.sqlite_errorcode = code
    return error


def code_of(error: Exception) -> int:
    """Gives SQLite's primary result code, or 0 for another kind of error."""
    return getattr(error, "sqlite_errorcode", 0) & PRIMARY_CODE


def is_full_disk(error: Exception) -> bool:
    """Tells whether SQLite or the system has found no room."""
    return code_of(error) == sqlite3.SQLITE_FULL or getattr(error, "errno", 0) == errno.ENOSPC


def cause_of(error: Exception) -> str:
    """Words the cause of an error of SQLite's or the system's, for the writer."""
    if is_full_disk(error):
        return "the disk is full"
    return CAUSES.get(code_of(error)) or getattr(error, "strerror", None) or str(error)


def compact_json(value: object) -> str:
    """Writes a value as JSON without spaces or escapes, as the story's file has it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
