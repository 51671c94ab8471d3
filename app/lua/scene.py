"""A copy of a story for scripts to work on, away from the thread that owns it."""

import zlib
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from taleloom.app.context.excerpt import Excerpt
from taleloom.app.settings import LoreEntry, Writing
from taleloom.app.story.story import Story
from taleloom.app.writing.tasks import Brief

KOBOLD_SETTINGS, SCRIPT_STATE = "kobold_settings", "script_state"  # tables that a story stores
SUBMITTED = "submitted"
CHECKED_CHARACTERS = 200


class Chunk(NamedTuple):
    """KoboldAI's name for a passage."""

    num: int
    text: str
    passage: int | None = None  # where the story holds it
    offset: int = 0


@dataclass(frozen=True)
class Scene:
    excerpt: Excerpt  # gives the notes, and whatever else a context needs besides text and lore
    settings: Writing
    chunks: list[Chunk]  # up to the place of writing, without the submission
    submission: Chunk
    lore: dict[int, LoreEntry] = field(default_factory=dict)
    stored: dict[str, dict[str, Any]] = field(default_factory=dict)
    opening: str = ""  # the words that the passage is to begin with
    feedback: str | None = None


def scene_of_story(story: Story, asked: Brief, submits: bool, feedback: str | None = None) -> Scene:
    """If the turn `submits`, what was typed at the end since the last turn is its submission."""
    chunks, left = [], asked.task.start
    for passage in story.passages.items:
        if left > 0:
            chunks.append(Chunk(passage.id, passage.text[:left], passage.id))
        left -= len(passage.text)
    submission = Chunk(story.passages.next_id if chunks else 0, "")
    if submits and chunks and not left and story.passages.items[-1].author == "writer":
        last = chunks.pop()
        old = max(0, _submitted_up_to(story) - (story.length - len(last.text)))
        if old:
            chunks.append(last._replace(text=last.text[:old]))
        submission = Chunk(submission.num if old else last.num, last.text[old:], last.num, old)
    stored = {name: story.stored(name, {}) for name in [KOBOLD_SETTINGS, SCRIPT_STATE]}
    lore, opening = dict(story.lore), asked.task.opening
    return Scene(asked.excerpt, asked.settings, chunks, submission, lore, stored, opening, feedback)


def scene_of_prompt(excerpt: Excerpt, settings: Writing) -> Scene:
    """A prompt that belongs to no story is the first submission of an empty one."""
    return Scene(excerpt, settings, [], Chunk(0, excerpt.text), dict(enumerate(excerpt.lore, 1)))


def note_submitted(story: Story, end: int) -> None:
    """So that a turn that writes nothing does not leave its submission to be submitted again."""
    story.store(SUBMITTED, [end, _checksum(story, end)])


def _submitted_up_to(story: Story) -> int:
    end, checksum = story.stored(SUBMITTED, [0, 0])
    return int(end) if end <= story.length and _checksum(story, end) == checksum else 0


def _checksum(story: Story, end: int) -> int:
    return zlib.crc32(story.passages.slice(max(0, end - CHECKED_CHARACTERS), end).encode())
