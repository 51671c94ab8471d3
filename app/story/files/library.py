"""The writer's stories: finding, naming, copying and deleting them."""

import os
import re
import shutil
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from taleloom.app.saving.backup_files import STAMP, backup_folder, identity_of, missing_stories
from taleloom.app.saving.contexts import forget_contexts, forget_voices, move_contexts
from taleloom.app.saving.database import SUFFIX, cause_of
from taleloom.app.saving.file import LockedError
from taleloom.app.saving.keys import (
    BEAT,
    BOOK_BEFORE,
    DETAILS,
    DICTIONARY,
    GOALS,
    IMPORT_REPORTS,
    NEXT_EXCHANGE_ID,
    SCRIPTS,
    SETTINGS,
    TITLE,
    UNADDED_CARDS,
    StoredKey,
)
from taleloom.app.saving.old_log import clear_name
from taleloom.app.saving.recovery import FolderAwayError, recover, recovered_beside, settle
from taleloom.app.saving.working_copy import WorkingCopy, record_of, records
from taleloom.app.settings import preferences
from taleloom.app.settings.groups import Notes
from taleloom.app.story.files.backups import backups, move_backups, set_aside_others
from taleloom.app.story.story import Story
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.folders import PRIVATE, mode_of, replacing, stories_folder

UNTITLED = "Untitled"
# What a story may hold although it has no step.
WORK: tuple[StoredKey[Any], ...] = (BEAT, DETAILS, BOOK_BEFORE, UNADDED_CARDS, NEXT_EXCHANGE_ID)
CHOICES: tuple[StoredKey[Any], ...] = (SETTINGS, SCRIPTS, GOALS, IMPORT_REPORTS, DICTIONARY)
MOST_RECENT = 50
MAX_TITLE_BYTES = 200
FORBIDDEN_IN_NAMES = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^\.')


def recent_stories() -> list[Path]:
    """Lists the stories that were opened lately, the latest first."""
    names = preferences.RECENT_STORIES.get()
    return [Path(name) for name in names if isinstance(name, str)]


def note_opened(path: Path) -> None:
    """Puts a story at the head of those that were opened lately."""
    _set_recent(list(dict.fromkeys([path, *recent_stories()]))[:MOST_RECENT])


def _set_recent(paths: Iterable[Path]) -> None:
    """Stores the list of the stories that were opened lately."""
    preferences.RECENT_STORIES.set([str(path) for path in paths])


def _drop_from_recent(path: Path) -> None:
    """Takes a story off the list of those that were opened lately."""
    _set_recent(other for other in recent_stories() if other != path)


def all_stories() -> list[Path]:
    """Lists the stories in the stories folder and those opened lately, even if only as copies."""
    known = [*recent_stories(), *sorted(stories_folder().glob(f"*{SUFFIX}"))]
    unclosed = {record.story for record in records()}
    known += sorted(unclosed - {path.resolve() for path in known})
    known += _lost_stories(known)
    paths = dict.fromkeys(other for path in known for other in [path, *recovered_beside(path)])
    return [path for path in paths if path.is_file() or backups(path) or path in unclosed]


def _lost_stories(known: list[Path]) -> list[Path]:
    """Lists the stories of which only backups are left, but for those that have just moved."""
    missing = missing_stories()
    if not missing:
        return []
    taken = {file for path in known if path.is_file() for file in backups(path).values()}
    return [path for path in missing if not taken.issuperset(backups(path).values())]


def free_path(title: str, folder: Path | None = None) -> Path:
    """Gives a file name for a title that no story has, or has had and left backups under."""
    names = (f"{title} {number}" if number > 1 else title for number in count(1))
    paths = ((folder or stories_folder()) / (name + SUFFIX) for name in names)
    return next(path for path in paths if not (path.exists() or record_of(path) or backups(path)))


def path_for(title: str) -> Path:
    """Gives a free name in the stories folder, for a title that may not be fit for a file."""
    name = " ".join(FORBIDDEN_IN_NAMES.sub(" ", title).split()).strip(". ")
    name = name.encode(errors="replace")[: MAX_TITLE_BYTES // 2].decode(errors="ignore")
    return free_path(name.strip() or UNTITLED)


def set_title(story: Story, title: str, path: Path) -> None:
    """Stores an imported title, which holds for as long as the story's file keeps this name."""
    story.store(TITLE, {"text": title, "file": os.fsencode(path.name).hex()})


def title_of(story: Story) -> str:
    """Gives a story's imported title, or else the name of its file."""
    title = story.stored(TITLE)
    if title.get("file") == os.fsencode(story.path.name).hex() and title["text"]:
        return str(title["text"])
    return os.fsencode(story.path.stem).decode(errors="replace")


def rename(path: Path, title: str) -> Path:
    """Renames a closed story's file, and gives its new path. Its backups follow it."""
    title = title.strip()
    if not 0 < len(title.encode()) <= MAX_TITLE_BYTES or FORBIDDEN_IN_NAMES.search(title):
        raise TaleloomError(
            f"A title takes up to {MAX_TITLE_BYTES} bytes, with no full stop in front and none of "
            '< > : " / \\ | ? *'
        )
    target = path.with_name(title + SUFFIX)
    if target.exists() and not target.samefile(path):
        raise TaleloomError(f"{target} already exists. Choose another name.")
    open_existing(path).close()  # refuses one that is open, and takes in what a crash left
    clear_name(target)
    try:
        path.rename(target)
    except OSError as error:
        raise TaleloomError(f"{path} cannot be renamed: {error.strerror}.") from error
    move_backups(path, target)
    move_contexts(path, target)
    _set_recent(target if other == path else other for other in recent_stories())
    return target


def delete(path: Path) -> None:
    """Moves a closed story and its backups to the system's trash, even if it is damaged."""
    from send2trash import send2trash

    if not (path.exists() or record_of(path) or backups(path)):
        raise TaleloomError(f"There is no story at {path}.")
    if path.exists() and not _is_story(path):
        raise TaleloomError(f"{path} is not a Taleloom story.")
    try:
        with closing(WorkingCopy(path)) as working:  # refuses one that is open
            with suppress(FolderAwayError):  # its words are in a recovered story by then
                settle(working, working.story)
            working.remove()
            identity = identity_of(path)
            set_aside_others(path, identity)
            send2trash([os.fspath(each) for each in [path, backup_folder(path)] if each.exists()])
    except (OSError, sqlite3.Error) as error:
        raise TaleloomError(f"{path} cannot be moved to the trash: {cause_of(error)}.") from error
    forget_contexts(path)
    if not any(identity_of(other) == identity for other in all_stories() if other != path):
        forget_voices(str(identity))  # which a restored backup shares with its original
    _drop_from_recent(path)


def _is_story(path: Path) -> bool:
    """Tells whether a file is a story, by its name or its content."""
    return path.is_file() and (path.suffix.lower() == SUFFIX or identity_of(path) is not None)


def is_blank(story: Story) -> bool:
    """Tells whether a story has no text, history, lore or notes, and no other work."""
    has_work = story.notes != Notes() or any(story.stored(key) != key.default for key in WORK)
    return not (story.length or story.history.steps or story.lore or has_work)


def is_untitled(path: Path) -> bool:
    """Tells whether a story still has the name and the place that it was made with."""
    return path.parent == stories_folder() and bool(re.fullmatch(rf"{UNTITLED}( \d+)?", path.stem))


def forget_if_unused(path: Path) -> None:
    """Deletes a closed story that has no title and nothing in it, not even a setting."""
    if is_untitled(path):
        with suppress(OSError, TaleloomError):
            with closing(open_existing(path)) as story:
                if not is_blank(story) or any(story.stored(key) for key in CHOICES):
                    return
            path.unlink()
            _drop_from_recent(path)


def exists(path: Path) -> bool:
    """Tells whether a story has a file. If not, it first saves whatever a crash left of it."""
    if not path.exists():
        recover(path)
    return path.exists()


def open_existing(path: Path) -> Story:
    """Opens a story, or refuses if there is none at the path."""
    if not exists(path):
        raise TaleloomError(f"There is no story at {path}.")
    return Story(path)


def open_to_read(path: Path) -> Story:
    """Opens a story for a reader, even while it is open elsewhere or its folder is read-only."""
    try:
        return open_existing(path)  # which also saves what a crash left
    except LockedError:
        return Story(path, read_only=True)


def duplicate(story: Story | Path) -> Path:
    """Copies a story, open or not, to a free name beside it, and gives that path."""
    if isinstance(story, Path):
        with closing(open_to_read(story)) as opened:
            return duplicate(opened)
    target = free_path(f"{story.path.stem} copy", story.path.parent)
    story.duplicate_to(target)
    return target


def restore(path: Path, made: datetime) -> Path:
    """Makes a new story of a backup, and leaves the present one as it is."""
    target = free_path(f"{path.stem} ({made.strftime(STAMP)})")
    clear_name(target)
    try:
        with replacing(target, mode=mode_of(path) or PRIVATE) as temporary:
            shutil.copyfile(backups(path)[made], temporary)
    except (OSError, KeyError) as error:
        raise TaleloomError(f"The backup cannot be restored: {error}.") from error
    return target
