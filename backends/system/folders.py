"""Where Taleloom keeps its own files. `TALELOOM_HOME` moves them all."""

import os
import re
import stat
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

NAME = "taleloom"
PRIVATE = 0o600
PRIVATE_FOLDER = 0o700


def _folder(part: str, usual: Callable[[], Path]) -> Path:
    """Gives a folder under `TALELOOM_HOME` if that is set, or else the usual one of the system."""
    home = os.environ.get("TALELOOM_HOME")
    return Path(home).expanduser() / part if home else usual()


def cache_folder() -> Path:
    """Gives the folder for files that can be made again."""
    return _folder("cache", lambda: platformdirs.user_cache_path(NAME))


def settings_folder() -> Path:
    """Gives the folder for settings.json and the writer's scripts."""
    return _folder("", lambda: platformdirs.user_config_path(NAME))


def backups_folder() -> Path:
    """Gives the folder for the backups of all stories."""
    return _folder("backups", lambda: platformdirs.user_data_path(NAME) / "backups")


def models_folder() -> Path:
    """Gives the folder for models that were quantised in the window."""
    return _folder("models", lambda: platformdirs.user_data_path(NAME) / "models")


def packages_folder() -> Path:
    """Gives the folder for packages that are fetched when they are needed."""
    return _folder("packages", lambda: platformdirs.user_data_path(NAME) / "packages")


def dictionaries_folder() -> Path:
    """Gives the folder for spelling dictionaries that were fetched or chosen."""
    return _folder("dictionaries", lambda: platformdirs.user_data_path(NAME) / "dictionaries")


def working_folder() -> Path:
    """Gives the folder for the copies that open stories are edited in."""
    return _folder("working", lambda: platformdirs.user_data_path(NAME) / "working")


def stories_folder() -> Path:
    """Gives the folder where new stories go."""
    return _folder("stories", lambda: platformdirs.user_documents_path() / NAME.title())


@contextmanager
def replacing(
    path: Path, check: Callable[[], None] = lambda: None, mode: int | None = None
) -> Iterator[Path]:
    """Gives a temporary file to write, which then takes the place of `path` whole or not at all.

    `check` is called at the last moment, and may raise. The file has the permissions `mode`, or
    else those of the file that it replaces, before a byte is written.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    remove_abandoned(path)
    temporary = path.with_name(f"{path.name}.{os.getpid()}-{threading.get_native_id()}.partial")
    mode = mode_of(path) if mode is None else mode
    try:
        if mode is not None:
            temporary.touch(PRIVATE)
            with suppress(OSError):  # not every file system has permissions
                temporary.chmod(mode | PRIVATE)
        yield temporary
        with temporary.open("rb+") as file:
            flush_to_disk(file.fileno())
        check()
        temporary.replace(path)
        _flush_names(path.parent)
    finally:
        temporary.unlink(missing_ok=True)


def mode_of(path: Path) -> int | None:
    """Gives a file's permissions, or None if there is no file."""
    try:
        return stat.S_IMODE(path.stat().st_mode)
    except OSError:
        return None


def make_private_folder(folder: Path) -> None:
    """Makes a folder that only this user can look into, or closes one that is there."""
    folder.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
    with suppress(OSError):
        folder.chmod(PRIVATE_FOLDER)


def flush_to_disk(descriptor: int) -> None:
    """Waits until a file's data is on the disk. On macOS, fsync alone leaves it in a cache."""
    os.fsync(descriptor)
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # not every file system has it
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def remove_abandoned(path: Path) -> None:
    """Deletes what killed processes left of files of this kind, in this folder."""
    process_and_thread = r"(\d{1,9})(-\d+)?"
    abandoned = re.compile(rf"(?s).*{re.escape(path.suffix)}\.{process_and_thread}\.partial(-\w+)?")
    with suppress(OSError):
        for found in filter(None, map(abandoned.fullmatch, os.listdir(path.parent))):
            import psutil

            if not psutil.pid_exists(int(found[1])):
                path.with_name(found[0]).unlink()


def _flush_names(folder: Path) -> None:
    """Waits until a folder's list of names is on the disk, so that a renaming lasts."""
    with suppress(OSError):  # Windows cannot open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
