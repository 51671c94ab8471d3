"""What Taleloom remembers between runs, in settings.json."""

import json
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from taleloom.backends.checkpoint.configs import read_config
from taleloom.backends.errors import TaleloomError
from taleloom.backends.folders import replacing, settings_folder

Key = Literal["last_model", "last_story"]


def recall(key: Key) -> str | None:
    value = _read().get(key)
    return value if isinstance(value, str) and value else None


def remember(key: Key, value: str) -> None:
    """Keeps the keys of other versions. A folder that cannot be written stops nobody's writing."""
    stored = _read()
    if stored.get(key) != value:
        with suppress(OSError), replacing(_path()) as temporary:
            temporary.write_text(json.dumps(stored | {key: value}, indent=2), encoding="utf-8")


def _path() -> Path:
    return settings_folder() / "settings.json"


def _read() -> dict[str, Any]:
    try:
        return read_config(_path())
    except TaleloomError:
        with suppress(OSError):
            shutil.copyfile(_path(), _path().with_suffix(".damaged.json"))
        return {}
