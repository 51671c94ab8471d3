"""Tells whether one version of a story holds every word of another."""

import json
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

from taleloom.app.saving import database
from taleloom.app.saving.keys import (
    BEAT,
    DETAILS,
    DICTIONARY,
    DIRECTION_PREFIX,
    EXCHANGE_PREFIX,
    NOTES,
    OPENING,
    OPENING_IDS,
    RESEARCH_PREFIX,
    SITTINGS,
    SNAPSHOTS,
    UNADDED_CARDS,
)
from taleloom.app.settings.groups import Notes
from taleloom.app.text.splices import Surroundings

PROSE_NOTES = [declared.name for declared in fields(Notes) if declared.metadata.get("prose")]
NOT_WORDS = ("id", "first_scene_id")  # styles whose values the writer has not written
BEAT_FIELD = ("stored", BEAT.name, "")
WITHOUT_STEPS = (BEAT.name, DETAILS.name, UNADDED_CARDS.name, EXCHANGE_PREFIX)  # how keys begin

Field = tuple[str, int | str, str]  # place, key and name, as a step's change gives them


class StoredStep(NamedTuple):
    """A step of the history, as its row holds it."""

    parent: int
    kind: str
    time: float  # when it began, which tells it from another computer's step of the same number
    edits: list[Any]
    changes: list[Any]
    anchored: list[str]  # the words of its comments and cards

    def holds(self, other: "StoredStep") -> bool:
        """Tells whether this is the other step, or that step after more typing or generating."""
        if (self.parent, self.kind, self.time) != (other.parent, other.kind, other.time):
            return False
        if len(self.edits) != len(other.edits) or self.changes != other.changes:
            return False
        if not set(self.anchored) >= set(other.anchored):
            return False
        for own, others in zip(self.edits, other.edits, strict=True):
            own_start, own_removed, own_inserted = own
            start, removed, inserted = others
            if inserted and own_start != start:
                return False
            if removed not in own_removed or not own_inserted.startswith(inserted):
                return False
        return True


@dataclass
class Version:
    """The writer's work in one version of a story."""

    steps: dict[int, StoredStep] = field(default_factory=dict)
    texts: dict[Field, Any] = field(default_factory=dict)  # all that is not in a step
    used_beats: set[str] = field(default_factory=set)
    spellings: set[str] = field(default_factory=set)  # words added to the story's dictionary
    snapshots: set[str] = field(default_factory=set)  # their names
    sittings: dict[str, int] = field(default_factory=dict)  # as `SITTINGS` stores them

    def __bool__(self) -> bool:
        return bool(self.steps or self.texts)

    def without_times(self) -> "Version":
        """Gives this version for comparing with one of 0.1, whose steps were dated as they grew."""
        steps = {id_: step._replace(time=0) for id_, step in self.steps.items()}
        return replace(self, steps=steps, sittings={})

    def descends_from(self, other: "Version") -> bool:
        """Tells whether this version is the other, or was made from it by further changes."""
        if not other.sittings:
            return False
        sitting, changes = list(other.sittings.items())[-1]
        return self.sittings.get(sitting, 0) >= changes

    def holds_history_of(self, other: "Version") -> bool:
        """Tells whether this version has every step of the other."""
        return self.descends_from(other) or all(
            id_ in self.steps and self.steps[id_].holds(step) for id_, step in other.steps.items()
        )

    def holds_all_of(self, other: "Version") -> bool:
        """Tells whether nothing that the writer did would be lost with the other version."""
        if not self.holds_history_of(other) or not self.spellings >= other.spellings:
            return False
        if not self.snapshots >= other.snapshots and not self.descends_from(other):
            return False
        later = [step for id_, step in self.steps.items() if id_ not in other.steps]
        changes = [change for step in later for change in step.changes]
        lacking = [
            place
            for place, text in other.texts.items()
            if not self._holds_text(place, text, changes)
        ]
        if lacking and self.descends_from(other):
            recorded = (place for place in lacking if not str(place[1]).startswith(WITHOUT_STEPS))
            return all(map(self._has_history_for, recorded))
        return not lacking

    def _has_history_for(self, place: Field) -> bool:
        """Tells whether any step changes a field, so that the writer can get its old text back."""
        kind, key, name = place
        changes = (change for step in self.steps.values() for change in step.changes)
        return any(change[:3] in ([kind, key, name], [kind, key, ""]) for change in changes)

    def _holds_text(self, place: Field, text: Any, changes: list[Any]) -> bool:
        """Tells whether a text stands here, or one of these changes can be undone to give it."""
        if self.texts.get(place) == text or (place == BEAT_FIELD and text in self.used_beats):
            return True
        return any(_starts_from(change, place, text) for change in changes)


def _starts_from(change: list[Any], place: Field, text: Any) -> bool:
    """Tells whether a stored change was made to a field that held just this text."""
    kind, key, name, before, _, *more = change
    field_kind, field_key, field_name = place
    if (kind, key) != (field_kind, field_key):
        return False
    if not name:  # a whole lore entry
        return bool(before) and before.get(field_name) == text
    if name != field_name:
        return False
    if more and more[0]:
        return Surroundings(*more[0]).enclose(before, text)
    return bool(before == text)


def version_in(connection: sqlite3.Connection) -> Version:
    """Reads the writer's work from a story's tables, in any format."""
    version = Version()
    for row in connection.execute("SELECT * FROM history"):
        version.steps[row[0]] = _step_from(row)
    for id_, entry in connection.execute("SELECT id, entry FROM lore"):
        for name, value in json.loads(entry).items():
            version.texts["lore", id_, name] = value
    for key, stored in connection.execute("SELECT id, value FROM story"):
        _add_stored(version, key, json.loads(stored))
    version.texts = {place: text for place, text in version.texts.items() if text}
    return version


def _step_from(row: database.Row) -> StoredStep:
    """Reads a row of the history. Format 1 has no spans."""
    _, parent, kind, time, edits, _, changes, *spans = row
    sides = [side for edit in json.loads(spans[0]) for side in edit] if spans else []
    values = ((style, value) for side in sides for _, _, style, value in side)
    anchored = [value for style, value in values if value and style not in NOT_WORDS]
    field_changes = [change for change in json.loads(changes) if OPENING_IDS.name not in change[:2]]
    return StoredStep(
        parent, kind, time, edits=json.loads(edits), changes=field_changes, anchored=anchored
    )


def _add_stored(version: Version, key: str, value: Any) -> None:
    """Notes a stored value, if it holds words of the writer's or tells the version's descent."""
    if key == NOTES.name:
        for name in PROSE_NOTES:
            version.texts["notes", "", name] = value.get(name)
    elif key in (OPENING.name, DETAILS.name) or key.startswith((RESEARCH_PREFIX, EXCHANGE_PREFIX)):
        for name, text in value.items():
            version.texts["stored", key, name] = text
    elif key in (BEAT.name, UNADDED_CARDS.name):
        version.texts["stored", key, ""] = value
    elif key.startswith(DIRECTION_PREFIX):
        version.used_beats.add(value.get("beat", ""))
    elif key == DICTIONARY.name:
        version.spellings = set(value)
    elif key == SNAPSHOTS.name:
        version.snapshots = {each.get("name", "") for each in value}
    elif key == SITTINGS.name:
        version.sittings = value


def version_in_file(path: Path) -> Version:
    """Reads the writer's work from a story's file. One that is missing or damaged has none."""
    with suppress(*database.UNREADABLE), closing(database.peek(path)) as connection:
        if database.is_sound(connection):
            return version_in(connection)
    return Version()
