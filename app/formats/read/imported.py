"""What a foreign file holds, in Taleloom's terms. Each format's reader fills one in."""

import base64
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import Any

from taleloom.app.formats.read.cancelling import stop_if_cancelled
from taleloom.app.formats.read.fields import Fields, check_count
from taleloom.app.settings.groups import GenerationSettings, LoreEntry, Notes
from taleloom.app.story.content.pictures import StoredPicture, marks_for, marks_named
from taleloom.app.story.content.suggestion_values import Tracked
from taleloom.app.story.fields import MAX_LORE_ENTRIES
from taleloom.app.story.files.picture_files import read_picture
from taleloom.app.story.notes.details import LONGEST_OF_PICTURE, Details
from taleloom.app.story.notes.noting import LONGEST_RESEARCH, MOST_RESEARCH
from taleloom.backends.system.errors import TaleloomError

MAX_PASSAGES = 500_000
MAX_CHARACTERS = 50_000_000
MAX_PICTURES = 5000
MOST_LISTED = 12  # names in one warning
LONGEST_LISTED = 60  # characters of each


@dataclass
class Piece:
    """A passage of the imported story, with the other texts that were tried in its place.

    One without text was deleted or undone, and only holds its alternatives.
    """

    text: str
    by_writer: bool = False
    alternatives: list[str] = field(default_factory=list)


@dataclass
class Source:
    """The file or folder that is imported."""

    path: Path | None = None  # of the file, or of the folder of a project
    digest: str = ""  # SHA-256, if it is one file
    texts: list[str] = field(default_factory=list)  # its crude text, which the import must hold
    repeats_itself: bool = False  # so that a word need arrive only once


@dataclass
class Imported:
    """All that an import has read, with the warnings for the writer and the counts for limits."""

    format: str = ""
    title: str = ""
    is_story: bool = False  # not something to add to one, as lore, a card and presets are
    pieces: list[Piece] = field(default_factory=list)
    branches: list[list[str]] = field(default_factory=list)  # each from the first passage on
    notes: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    lore: list[LoreEntry] = field(default_factory=list)
    presets: list[tuple[str, GenerationSettings]] = field(default_factory=list)
    pictures: dict[str, StoredPicture] = field(default_factory=dict)  # by a provisional mark
    kept: dict[str, Any] = field(default_factory=dict)  # what has no place, by where it was
    research: list[str] = field(default_factory=list)
    joins_titles: bool = False  # to the numbers above them, as a second step
    opening: dict[str, str] = field(default_factory=dict)  # cards, before the first heading
    facts: dict[str, str] = field(default_factory=dict)  # of Markdown's front matter
    author: str = ""
    details: Details = field(default_factory=Details)
    language: str = ""  # as the file names it
    stored: dict[str, Any] = field(default_factory=dict)  # further values for a new story, by key
    # Of a manuscript that a reader has had. Its text has the tracked changes accepted.
    tracked: list[Tracked] = field(default_factory=list)
    unchanged: Callable[[], str] | None = None  # reads the text with those changes refused
    deleted: list[str] = field(default_factory=list)  # by them
    last_editor: str = ""
    mark: str = ""  # of the snapshot that the file was made of
    source: Source = field(default_factory=Source)
    _filled_in: int = 0  # characters that have replaced placeholders
    _warnings: dict[str, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))
    _counts: Counter[str] = field(default_factory=Counter)

    @property
    def warnings(self) -> list[str]:
        """The warnings as sentences, each with a list of what it is about."""
        return [f"{message}{_listed(names)}." for message, names in self._warnings.items()]

    def check(self) -> None:
        """Refuses an import that is too long, has faulty notes or holds nothing."""
        texts = [text for piece in self.pieces for text in [piece.text, *piece.alternatives]]
        texts += [text for branch in self.branches for text in branch]
        check_length(texts, len(texts))
        Notes(**self.notes)  # checks them
        if not (self.is_story or self.pieces or self.lore or self.presets or self.notes):
            raise TaleloomError("it holds no lore entry.")

    def set_text(self, text: str) -> None:
        """Makes a manuscript the whole story, as one passage of the writer's."""
        self.is_story = True
        self.pieces = [Piece(text, by_writer=True)]

    @contextmanager
    def part(self, name: str) -> Iterator["Imported"]:
        """Gives an `Imported` of its own to one document of several.

        They share their pictures, warnings and limits. What the document keeps aside is then kept
        here, under `name`.
        """
        inner = Imported(
            pictures=self.pictures,
            _warnings=self._warnings,
            _counts=self._counts,
            source=self.source,
        )
        yield inner
        for place, value in inner.kept.items():
            key = f"{name}: {place}"
            self._counts[key] += 1
            if self._counts[key] > 1:
                key = f"{key} {self._counts[key]}"
            self.kept[key] = value

    def for_second_reading(self) -> "Imported":
        """Gives an `Imported` that shares only this one's title and pictures."""
        return Imported(title=self.title, pictures=self.pictures)

    def count(self, what: str, more: int, most: int) -> None:
        """Adds to a count, and refuses the import once all its files together pass `most`."""
        stop_if_cancelled()
        self._counts[what] += more
        check_count(self._counts[what], most, what)

    def count_text(self, text: str) -> None:
        """Counts a text's characters, and refuses the import once they pass the limit."""
        stop_if_cancelled()
        self._counts["characters"] += len(text)
        if self._counts["characters"] > MAX_CHARACTERS:
            raise _too_long()

    def add_research(self, path: list[str], text: str) -> None:
        """Adds a research note whose first line says where it was. A long one becomes several."""
        title = " / ".join(path)[-LONGEST_RESEARCH // 100 :]
        room = LONGEST_RESEARCH - len(title) - 2
        text = marks_named(text)
        for start in range(0, len(text), room):
            self.research.append(f"{title}\n\n{text[start : start + room]}")
        check_count(len(self.research), MOST_RESEARCH, "research notes")

    def change_passages(self, change: Callable[[str], str]) -> None:
        """Passes every passage through `change`, those of alternatives and branches too."""
        for piece in self.pieces:
            piece.text = change(piece.text)
            piece.alternatives = list(map(change, piece.alternatives))
        self.branches = [list(map(change, branch)) for branch in self.branches]

    def counted_replacement(self, text: str) -> str:
        """Gives back the text that replaces a placeholder, after counting it against a limit.

        Without one, a small file could grow without end.
        """
        self._filled_in += len(text)
        if self._filled_in > MAX_CHARACTERS:
            raise TaleloomError(
                f"its placeholders pass the limit of {MAX_CHARACTERS:,} characters."
            )
        return text

    def warn(self, message: str, about: str = "") -> None:
        """Adds a warning. Each message is shown once, and lists all that it is about."""
        self._warnings[message][about] = None

    def keep(self, name: str, value: object) -> None:
        """Keeps a value that a story has no place for in the report, and warns of it."""
        if value:
            self.kept[name] = value
            self.warn("Kept but not used, from the file", name)

    def keep_leftovers(self, root: Fields) -> None:
        """Keeps each field of the JSON that no reader has asked for, and warns of it."""
        for fields, name, value in root.leftovers():
            self.kept[fields.place(name)] = value
            self.warn(f"Kept but not used, from {fields.kind}", name)

    def add_lore(self, priority: int = 0, **values: Any) -> LoreEntry:
        """Makes a lore entry of the values, and adds it unless it is blank."""
        stop_if_cancelled()
        check_count(len(self.lore) + 1, MAX_LORE_ENTRIES, "lore entries")
        try:
            entry = LoreEntry(priority=LoreEntry.nearest("priority", priority), **values)
        except TaleloomError as error:
            raise TaleloomError(f"lore entry {len(self.lore) + 1} is too long. {error}") from error
        if entry.text or entry.keys or entry.secondary_keys or entry.name:
            self.lore.append(entry)
        return entry

    def set_note(self, text: str, template: str = "", depth: int | None = None) -> None:
        """Sets the author's note, with its template and depth if they are given."""
        self.notes["authors_note"] = text
        if template:
            self.notes["note_template"] = template
        if depth is not None:
            self.notes["note_depth"] = Notes.nearest("note_depth", depth)

    def set_setting(self, name: str, value: object) -> None:
        """Sets a generation setting, or keeps the value aside if Taleloom would refuse it."""
        try:
            GenerationSettings().with_field(name, value)
        except TaleloomError:
            self.kept[name] = value
            self.warn("Kept but not used, being out of range", name)
        else:
            self.settings[name] = value

    def add_picture(self, data: bytes | str | None, name: str) -> str:
        """Adds a picture and gives its mark, or warns and gives nothing if it is unreadable.

        The picture may be bytes, base64 or a data address.
        """
        stop_if_cancelled()
        check_count(len(self.pictures) + 1, MAX_PICTURES, "pictures")
        try:
            if isinstance(data, str):
                data = base64.b64decode(data.rpartition(",")[2] + "==")
            picture = read_picture(data or b"")
        except (ValueError, TaleloomError):
            self.warn("Pictures left out, being missing, too large or unreadable", name)
            return ""
        marks = marks_for(picture)
        return next(mark for mark in marks if self.pictures.setdefault(mark, picture) == picture)

    def describe_picture(self, mark: str, words: str) -> None:
        """Notes what a picture shows, for the book's details."""
        if mark and 0 < len(words.strip()) <= LONGEST_OF_PICTURE:
            self.details.pictures[mark] = words.strip()


def check_length(texts: Iterable[str], passages: int = 1) -> None:
    """Refuses too many passages or characters, reading no more of the texts than it must."""
    totals = accumulate(map(len, texts))
    if passages > MAX_PASSAGES or any(total > MAX_CHARACTERS for total in totals):
        raise _too_long()


def _too_long() -> TaleloomError:
    """Makes the error for an import that is longer than a story may be."""
    return TaleloomError(
        f"the limit is {MAX_PASSAGES:,} passages and {MAX_CHARACTERS:,} characters."
    )


def _listed(names: Iterable[str]) -> str:
    """Gives the end of a warning: a colon, the first few names, and how many more there are."""
    named = list(filter(None, names))
    if not named:
        return ""
    shown = [_shortened(name) for name in named[:MOST_LISTED]]
    more = f" and {len(named) - MOST_LISTED:,} more" if len(named) > MOST_LISTED else ""
    separator = "; " if any("," in name for name in shown) else ", "
    return f": {separator.join(shown)}{more}"


def _shortened(name: str) -> str:
    """Puts a name on one line, and cuts a long one short with an ellipsis."""
    start = " ".join(name[:LONGEST_LISTED].split())
    return f"{start}…" if len(name) > LONGEST_LISTED else start
