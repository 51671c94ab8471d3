"""A story's rolling backups."""

import sqlite3
from contextlib import closing, suppress
from datetime import datetime, timedelta
from pathlib import Path

from taleloom.app.saving import database
from taleloom.app.saving.backup_files import (
    OWNER,
    STAMP,
    backup_folder,
    identity_of,
    make_backup_folder,
    missing_stories,
)
from taleloom.app.saving.database import SUFFIX
from taleloom.app.story.story import Story
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.folders import PRIVATE

BACKUP_INTERVAL = timedelta(minutes=10)
NEWEST_BACKUPS = 6
BACKUP_DAYS = 14
LONGEST_STEM = 48  # characters, so that a longer name still fits
FINGERPRINT = [  # whatever else the writer changes is a step of the history
    "SELECT id, edits, changes, spans FROM history ORDER BY id DESC LIMIT 1",
    "SELECT * FROM lore ORDER BY id",
    "SELECT * FROM story WHERE id IN ('notes', 'current_step', 'beat') ORDER BY id",
]

Backups = dict[datetime, Path]


def backups(path: Path) -> Backups:
    """Lists the backups of the story at a path, newest first, but those dated in the future last.

    They include any that it made under a name that it has left. If its file is missing or damaged,
    they are all that were made at this path.
    """
    found = _made_at(path)
    if (identity := identity_of(path)) is not None:
        for former in missing_stories():
            found = _made_at(former) | found
        found = {time: file for time, file in found.items() if _is_of(identity, file, path)}
        found = {time: file for time, file in found.items() if _is_in_line(file, path)}
    now = datetime.now()
    order = sorted(found, key=lambda time: (time <= now, time), reverse=True)
    return {time: found[time] for time in order}


def _is_of(identity: object, backup: Path, path: Path) -> bool:
    """Tells whether a backup is of a story. A damaged one counts for the story at its path."""
    if (own := identity_of(backup)) is None:
        return backup.parent == backup_folder(path)
    return own == identity


def _is_in_line(backup: Path, path: Path) -> bool:
    """Tells whether a backup was made at this path, or else before the story was moved here.

    A copy that another program made has the story's identity too, but steps of its own.
    """
    if backup.parent == backup_folder(path):
        return True
    with (
        suppress(sqlite3.Error),
        closing(database.peek(backup)) as earlier,
        closing(database.peek(path)) as story,
    ):
        last = earlier.execute("SELECT id, time FROM history ORDER BY id DESC LIMIT 1").fetchone()
        alike = "SELECT 1 FROM history WHERE id = ? AND time = ?"
        return not last or bool(story.execute(alike, last).fetchone())
    return False


def _made_at(path: Path) -> Backups:
    """Lists the backups that were made at a path, of whichever story, newest first."""
    found = {}
    for file in sorted(backup_folder(path).glob(f"*{SUFFIX}"), reverse=True):
        with suppress(ValueError):
            found[datetime.strptime(file.stem.partition(" format ")[0], STAMP)] = file
    return found


def back_up(story: Story) -> None:
    """Makes a backup and prunes the rest, unless the last is recent or just the same."""
    now = datetime.now().replace(microsecond=0)
    set_aside_others(story.path, identity_of(story.path))
    past = {time: file for time, file in _made_at(story.path).items() if time <= now}
    newest = max(past, default=None)
    if not story.history.steps:
        return
    if newest and (now - newest <= BACKUP_INTERVAL or _is_unchanged(story, past[newest])):
        return
    try:
        target = make_backup_folder(story.path) / (now.strftime(STAMP) + SUFFIX)
    except OSError as error:
        raise TaleloomError(f"{error.filename} cannot be written: {error.strerror}.") from error
    story.copy_to(target, mode=PRIVATE)
    _prune({now: target} | past)


def _is_unchanged(story: Story, backup: Path) -> bool:
    """Tells whether a sound backup holds the story as it stands."""
    with story.tables() as tables:
        present = _fingerprint(tables)
    with suppress(sqlite3.Error), closing(database.peek(backup)) as tables:
        return _fingerprint(tables) == present
    return False


def _fingerprint(tables: sqlite3.Connection) -> list[object]:
    """Gives the few rows that differ whenever two versions of a story do."""
    return [tables.execute(query).fetchall() for query in FINGERPRINT]


def _prune(newest_first: Backups) -> None:
    """Keeps the newest few, the last of each recent writing day, and those of older formats."""
    rolling = {time: file for time, file in newest_first.items() if " format " not in file.stem}
    last_of_day = {time.date(): time for time in reversed(rolling)}
    kept = {*list(rolling)[:NEWEST_BACKUPS], *list(last_of_day.values())[-BACKUP_DAYS:]}
    for time in rolling.keys() - kept:
        with suppress(OSError):
            rolling[time].unlink()


def set_aside_others(path: Path, identity: object) -> None:
    """Gives the backups of an earlier story at this path a name of their own in the library."""
    if identity is None:
        return
    others: dict[object, Backups] = {}
    for time, file in _made_at(path).items():
        if not _is_of(identity, file, path):
            others.setdefault(identity_of(file), {})[time] = file
    for made in others.values():
        name = f"{path.stem[:LONGEST_STEM]} (until {max(made).strftime(STAMP)}){SUFFIX}"
        _move(made, path.with_name(name))


def move_backups(path: Path, target: Path) -> None:
    """Has the backups follow a story that has just been renamed."""
    identity = identity_of(target)
    set_aside_others(path, identity)
    set_aside_others(target, identity)
    if made := _made_at(path):
        _move(made, target)
    if not _made_at(path):
        with suppress(OSError):
            (backup_folder(path) / OWNER).unlink(missing_ok=True)
            backup_folder(path).rmdir()


def _move(made: Backups, target: Path) -> None:
    """Files backups under another story's path. None is written over."""
    with suppress(OSError):
        folder = make_backup_folder(target)
        for file in made.values():
            if not (folder / file.name).exists():
                file.rename(folder / file.name)
