"""What Taleloom remembers between runs, in settings.json. Each preference is declared once."""

import json
import shutil
import threading
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

from taleloom.backends.checkpoint.configs import read_config
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.folders import replacing, settings_folder
from taleloom.backends.system.notices import notify

T = TypeVar("T")
Table = dict[str, Any]

# The window and the model's thread both use them, and Windows cannot replace a file that is open.
_IN_USE = threading.RLock()
_missed: set[str] = set()  # could not be read when last asked for, so a list built on it is short


@dataclass(frozen=True)
class Preference(Generic[T]):
    """A key of settings.json, and its value until the writer has chosen one."""

    name: str
    default: T
    kind: type | None = None  # of a value whose default is None

    def get(self) -> T:
        """Reads the value from the file. One of another type counts as not chosen."""
        stored = _read()
        if stored is None:
            _missed.add(self.name)
            return copy(self.default)
        _missed.discard(self.name)
        value = stored.get(self.name)
        if isinstance(value, self.kind or type(self.default)):
            return cast(T, value)
        return copy(self.default)

    def set(self, value: T) -> bool:
        """Writes the value, and keeps the keys of other versions.

        It gives False if the file cannot be written, which must stop no writing.
        """
        try:
            with _IN_USE:
                stored = _read()
                is_incomplete = self.name in _missed and isinstance(value, list | dict)
                if stored is None or is_incomplete:
                    return False
                if stored.get(self.name) != value:
                    _write(stored | {self.name: value})
        except OSError:
            return False
        return True


# Models.
LAST_MODEL = Preference("last_model", "")
RECENT_MODELS = Preference[list[Any]]("recent_models", [])
MODEL_FOLDERS = Preference[list[Any]]("model_folders", [])
CONTEXT_LIMITS = Preference[Table]("context_limits", {})  # by a model's name
KNOWN_DESTINATIONS = Preference[list[str]]("known_destinations", [])  # servers that were agreed to
SERVER = Preference[Table]("server", {})  # how the window serves its model

# Stories.
RECENT_STORIES = Preference[list[Any]]("recent_stories", [])
PLACES = Preference[Table]("places", {})  # where the writer was in each
EXPORT = Preference[Table]("export", {})  # the choices that carry over from story to story
LAST_LANGUAGE = Preference("language", "")  # that the writer chose for a story
CHECKS_SPELLING = Preference[bool | None]("checks_spelling", None, bool)
SPELLING = Preference("spelling", "en")  # stands in for both until they are chosen; empty for off

# Writing.
PRESETS = Preference[Table]("presets", {})
INSTRUCTIONS = Preference[list[Any] | None]("instructions", None, list)
WORN_PHRASES = Preference[list[Any] | None]("worn_phrases", None, list)
VOICES = Preference[Table]("voices", {})  # by the id of a story that learns one: other manuscripts
SCENE_WORDS = Preference[int | None]("drafting", None, int)  # the length of the last drafted scene
WRITE_AHEAD = Preference("write_ahead", True)
SUGGESTIONS = Preference("suggestions", False)
IDLE_SYNOPSES = Preference("idle_synopses", True)
IDLE_PROOFREADING = Preference("idle_proofreading", False)
SEARCH_BY_MEANING = Preference("search_by_meaning", False)
MEANING_DECLINED = Preference("meaning_declined", False)
SCRIPTING = Preference[Table]("scripting", {})
ENABLED_SCRIPTS = Preference[list[str]]("enabled_scripts", [])  # that may run on this computer

# The window.
THEME = Preference("theme", "system")
FONT = Preference("font", "")
FONT_SIZE = Preference("font_size", 13)
PARAGRAPHS = Preference("paragraphs", "indented")
LINE_SPACING = Preference("line_spacing", "normal")
TYPEWRITER = Preference("typewriter", False)
ALL_SETTINGS = Preference("all_settings", False)  # whether the panel shows the rare ones too
WINDOW = Preference[list[Any]]("window", [])  # its width and height
MAXIMISED = Preference("maximised", False)
INTRODUCED_APP = Preference("introduced_app", "")  # the program that has its entry in the menu


def _path() -> Path:
    """Gives the place of settings.json."""
    return settings_folder() / "settings.json"


def _write(values: Table) -> None:
    """Replaces settings.json whole."""
    with replacing(_path()) as temporary:
        temporary.write_text(json.dumps(values, indent=2), "utf-8")


def _read() -> Table | None:
    """Reads settings.json. Gives None if it holds settings that writing over it would lose."""
    with _IN_USE:
        try:
            return read_config(_path())
        except TaleloomError as error:
            damaged = None
            if not isinstance(error.__cause__, OSError):  # which may pass
                with suppress(OSError):
                    damaged = shutil.copyfile(_path(), _path().with_suffix(".damaged.json"))
            kept = f" Yours are kept in {damaged.name}." if damaged else ""
            notify(f"{error} The usual settings are used.{kept}", once=True)
            return {} if damaged else None
