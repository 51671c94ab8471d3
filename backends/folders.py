"""Where Taleloom keeps its own files. `TALELOOM_HOME` moves them all."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

NAME = "taleloom"


def _folder(part: str, usual: Callable[[], Path]) -> Path:
    home = os.environ.get("TALELOOM_HOME")
    return Path(home).expanduser() / part if home else usual()


def cache_folder() -> Path:
    """Files that can be made again."""
    return _folder("cache", lambda: platformdirs.user_cache_path(NAME))


def settings_folder() -> Path:
    return _folder("", lambda: platformdirs.user_config_path(NAME))


def backups_folder() -> Path:
    return _folder("backups", lambda: platformdirs.user_data_path(NAME) / "backups")


def models_folder() -> Path:
    """Models that were quantised in the window."""
    return _folder("models", lambda: platformdirs.user_data_path(NAME) / "models")


def stories_folder() -> Path:
    return _folder("stories", lambda: platformdirs.user_documents_path() / NAME.title())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a temporary file to write, which then takes the place of `path` whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
