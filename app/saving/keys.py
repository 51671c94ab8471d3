"""Every value that a story stores by name, declared once with its type.

A name is part of the file's format, and never changes.
"""

from copy import copy
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

T = TypeVar("T")
Table = dict[str, Any]


@dataclass(frozen=True)
class StoredKey(Generic[T]):
    """The name of a stored JSON value, and what it is until one is stored."""

    name: str
    default: T
    kind: type | None = None  # of a value whose default is None

    def read(self, values: Table) -> T:
        """Gives this key's value. One of another type, as a later version may store, is ignored."""
        value = values.get(self.name)
        if isinstance(value, self.kind or type(self.default)):
            return cast(T, value)
        return copy(self.default)


def table(name: str) -> StoredKey[Table]:
    """Declares a JSON object, whose fields a step of the history can change one by one."""
    return StoredKey(name, {})


# The story's own bookkeeping.
STORY_ID = StoredKey("id", "")
SITTINGS = StoredKey[dict[str, int]]("sittings", {})  # the changes made in each, the newest last
CURRENT_STEP = StoredKey("current_step", 0)
NEXT_PASSAGE_ID = StoredKey("next_passage_id", 1)
NEXT_LORE_ID = StoredKey("next_lore_id", 1)
NEXT_RESEARCH_ID = StoredKey("next_research_id", 1)
NEXT_EXCHANGE_ID = StoredKey("next_exchange_id", 1)
HAS_ENTRY_IDS = StoredKey("has_entry_ids", False)  # not before format 3
OPENING_IDS: StoredKey[dict[Any, str]] = StoredKey("opening_ids", {})  # as a heading holds them
UNFINISHED_RETRY = StoredKey[list[int] | None]("retry", None, list)  # the steps around it

# What the writer has written or chosen.
NOTES = table("notes")
SETTINGS = table("settings")
GOALS = table("goals")
TITLE = table("title")  # its `text`, and the name of the `file` for which it holds
OPENING: StoredKey[dict[Any, str]] = StoredKey("opening", {})  # the cards before the first heading
BEAT = StoredKey("beat", "")  # the one that is not yet written
UNADDED_CARDS = StoredKey("unadded_cards", "")  # as they were left in Plan the Book
LANGUAGE = StoredKey("language", "")  # a tag such as pt-BR
SPELLING_OFF = StoredKey("spelling_off", False)
CHOSEN_QUOTES = StoredKey[str | None]("quotes", None, str)  # empty for straight ones
DICTIONARY = StoredKey[list[str]]("words", [])  # words that are no spelling mistakes
DISMISSED_FINDINGS = StoredKey[list[str]]("dismissed_findings", [])  # their ids
DISMISSED_NAMES = StoredKey[list[str]]("dismissed_names", [])  # that the cast leaves out
EXPORT_CHOICES = table("export")
ADAPTER = table("adapter")  # its `path` and its `strength`
DETAILS = table("details")  # of the book, for its title page and the shops
IMPORT_REPORTS = StoredKey[list[Table]]("imports", [])
SNAPSHOTS = StoredKey[list[Table]]("snapshots", [])  # each one's `name`, `step`, `time` and more
BOOK_BEFORE = table("book_before")  # in a series: its `path` from this folder, `place` and `id`
DAY = StoredKey[list[Any]]("day", ["", 0])  # a date, and the words that the story had at its start

# Scripts.
SCRIPTS = StoredKey[list[Any]]("scripts", [])  # each one's `path`, and whether it is `enabled`
SCRIPT_STATE = table("script_state")  # by a script's file name
KOBOLD_SETTINGS = table("kobold_settings")  # those that Taleloom has no setting for
SUBMITTED = StoredKey[list[int]]("submitted", [0, 0])  # where their last turn ended; a checksum

# The layout of the last context at the end of the story, and of the last one before the end.
ANCHORS = table("anchors")  # positions, which move along with the text
HINTS = StoredKey("hints", "")
INNER_ANCHORS = table("inner_anchors")
INNER_HINTS = StoredKey("inner_hints", "")

RESEARCH_PREFIX = "research "
DIRECTION_PREFIX = "direction "
EXCHANGE_PREFIX = "exchange "


def research_key(id_: int) -> StoredKey[Table]:
    """Gives the key of a research note, which has its `text`."""
    return table(f"{RESEARCH_PREFIX}{id_}")


def direction_key(step: int) -> StoredKey[Table]:
    """Gives the key of the beat, the bridge or the instruction that a step was written by."""
    return table(f"{DIRECTION_PREFIX}{step}")


def exchange_key(id_: int) -> StoredKey[Table]:
    """Gives the key of a message to the model about the book, with its reply."""
    return table(f"{EXCHANGE_PREFIX}{id_}")
