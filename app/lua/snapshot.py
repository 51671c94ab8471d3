"""A copy of a story for scripts to work on, away from the thread that owns it."""

import zlib
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from taleloom.app.context.excerpt import Excerpt
from taleloom.app.context.reading import left_out
from taleloom.app.lua.proposals import ScriptOutline
from taleloom.app.saving.keys import KOBOLD_SETTINGS, SCRIPT_STATE, SUBMITTED
from taleloom.app.settings.groups import GenerationSettings, LoreEntry
from taleloom.app.story.content.inheriting import open_emphasis
from taleloom.app.story.derived.standing_lore import lore_at
from taleloom.app.story.derived.withholding import readable_parts
from taleloom.app.story.drafts.draft import Draft
from taleloom.app.story.story import Story
from taleloom.app.text.styled import Span, Style, cut, joined
from taleloom.app.writing.passage.tasks import TaskInput

CHECKED_CHARACTERS = 200
LONG_SUBMISSION = 100_000  # characters, past which no earlier passage joins it


class Chunk(NamedTuple):
    """A passage, or a part of one, as KoboldAI's scripts know it."""

    num: int
    text: str
    passage: int | None = None  # where the story holds it
    offset: int = 0
    skipped: int = 0  # characters just before it that are withheld


@dataclass(frozen=True)
class StorySnapshot:
    """All that the scripts of one turn may read of a story."""

    excerpt: Excerpt  # gives the notes, and whatever else a context needs besides text and lore
    settings: GenerationSettings
    chunks: list[Chunk]  # up to the place of writing, without the submission
    submission: Chunk
    lore: dict[int, LoreEntry] = field(default_factory=dict)
    stored: dict[str, dict[str, Any]] = field(default_factory=dict)
    opening: str = ""  # the words that the passage is to begin with
    feedback: str | None = None
    hides_comments: bool = False  # <|these|>, which in a bare prompt may be a model's own tokens
    open_emphasis: frozenset[Style] = frozenset()  # which goes on after the place of writing
    outline: ScriptOutline | None = None  # a bare prompt has none


def snapshot_of_story(
    story: Story, asked: TaskInput, submits: bool, feedback: str | None = None
) -> StorySnapshot:
    """Copies a story for its scripts.

    If the turn `submits`, what was typed at the end since the last turn is its submission.
    """
    unread = left_out(story, asked.task.start)
    chunks = _chunks(story, asked.task.start, unread)
    submission = Chunk(story.passages.next_id if chunks else 0, "")
    if submits and asked.task.start == story.length:
        start = max([_submission_start(story), *(span.end for span in unread[-1:])])
        submission = _take_submission(story, chunks, story.length - start) or submission
    stored = {key.name: story.stored(key) for key in [KOBOLD_SETTINGS, SCRIPT_STATE]}
    return StorySnapshot(
        asked.excerpt,
        asked.settings,
        chunks,
        submission,
        lore=lore_at(story, asked.task.start, unread),
        stored=stored,
        opening=asked.task.opening,
        feedback=feedback,
        hides_comments=True,
        open_emphasis=open_emphasis(story.passages, asked.task.start),
        outline=ScriptOutline(Draft(story)),
    )


def _chunks(story: Story, end: int, unread: list[Span]) -> list[Chunk]:
    """Gives the passages before a place. Scripts feed the model, so they get nothing withheld.

    A passage with such text in its middle makes several chunks.
    """
    chunks: list[Chunk] = []
    spare_numbers = count(story.passages.next_id + 1)
    passage_start = 0
    done = 0
    for passage in story.passages.items:
        if passage_start >= end:
            break
        passage_end = min(end, passage_start + len(passage.text))
        for index, (first, last) in enumerate(readable_parts(passage_start, passage_end, unread)):
            number = next(spare_numbers) if index else passage.id
            offset = first - passage_start
            text = passage.text
            if last - first < len(text):
                text = cut(text, offset, last - passage_start)
            chunks.append(Chunk(number if chunks else 0, text, passage.id, offset, first - done))
            done = last
        passage_start = passage_end
    return chunks


def _take_submission(story: Story, chunks: list[Chunk], length: int) -> Chunk | None:
    """Takes so many characters off the end of the chunks, and gives them as one."""
    submission = None
    while chunks and length > 0:
        last = chunks.pop()
        kept = max(0, len(last.text) - length)
        length -= len(last.text)
        text = joined([cut(last.text, kept), submission.text if submission else ""])
        submission = last._replace(text=text)
        if kept:
            chunks.append(last._replace(text=cut(last.text, 0, kept)))
            submission = Chunk(story.passages.next_id, text, last.passage, last.offset + kept)
    return submission


def snapshot_of_prompt(excerpt: Excerpt, settings: GenerationSettings) -> StorySnapshot:
    """Makes a prompt that belongs to no story the first submission of an empty one."""
    lore = dict(enumerate(excerpt.lore, 1))
    return StorySnapshot(excerpt, settings, [], Chunk(0, excerpt.text), lore)


def note_submitted(story: Story, end: int) -> None:
    """Stores how far the text has been submitted, so that no turn submits it again."""
    story.store(SUBMITTED, [end, _checksum(story, end)])


def _submission_start(story: Story) -> int:
    """Finds where the text begins that the writer has typed since the last turn."""
    start = story.length
    for passage in reversed(story.passages.items):
        if passage.author != "writer" or story.length - start > LONG_SUBMISSION:
            break
        start -= len(passage.text)
    end, checksum = story.stored(SUBMITTED)
    return int(end) if start < end <= story.length and _checksum(story, end) == checksum else start


def _checksum(story: Story, end: int) -> int:
    """Sums the characters before a place, to tell later whether they have changed."""
    return zlib.crc32(story.passages.slice(max(0, end - CHECKED_CHARACTERS), end).encode())
