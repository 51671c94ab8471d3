"""What scripts have changed of a snapshot. Each write has its author, and can be undone."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

from taleloom.app.context.excerpt import CHARACTERS_PER_TOKEN, Excerpt
from taleloom.app.context.reading import as_read
from taleloom.app.lua.proposals import Proposal
from taleloom.app.lua.snapshot import Chunk, StorySnapshot
from taleloom.app.settings.groups import GenerationSettings, Group, LoreEntry, Notes
from taleloom.app.story.history.changes import FieldChange, as_json
from taleloom.app.text.styled import in_place_of, joined, styled
from taleloom.backends.system.errors import TaleloomError

Key = tuple[str, Any, str]  # a place, such as "lore"; which one there; and a field of it
G = TypeVar("G", bound=Group)

MAX_WRITTEN_CHARACTERS = 64_000_000  # by all scripts in one turn
COMMENT = re.compile(r"<\|.*?\|>", re.DOTALL)
CLOSING_SPACES = re.compile(r"(?<![ \t])[ \t]+(?=\n*\Z)")
SUBMISSION: Key = ("submission", "", "")
HALT: Key = ("halt", "", "")
RESTART: Key = ("restart", "", "")


class ScriptEdits:
    """What the scripts of one turn have written, laid over the snapshot that they read."""

    def __init__(self, snapshot: StorySnapshot) -> None:
        self.snapshot = snapshot
        self.submitted = False  # the submission has become a chunk
        self.version = 0  # rises with every change
        self._writes: dict[tuple[object, Key], Any] = {}  # by author, oldest first
        self._now: dict[tuple[Any, Any], dict[str, Any]] = {}
        self._size = 0

    def write(self, author: object, key: Key, value: object) -> None:
        """Records a script's write, or refuses if the turn has written too much."""
        growth = _size(value) - _size(self._writes.get((author, key)))
        if self._size + growth > MAX_WRITTEN_CHARACTERS:
            raise TaleloomError(f"scripts may write {MAX_WRITTEN_CHARACTERS:,} characters a turn")
        self._size += growth
        self._writes.pop((author, key), None)
        self._writes[author, key] = value
        place, which, name = key
        self._now.setdefault((place, which), {})[name] = value
        self.version += 1

    def roll_back(self, author: object) -> None:
        """Undoes every write of one script."""
        kept = [(by, key, value) for (by, key), value in self._writes.items() if by is not author]
        self._writes = {}
        self._now = {}
        self._size = 0
        self.version += 1
        for write in kept:
            self.write(*write)

    def authors(self, *places: str) -> list[Any]:
        """Lists the scripts that have written to any of these places."""
        return list(dict.fromkeys(author for author, key in self._writes if key[0] in places))

    def read(self, key: Key, default: Any) -> Any:
        """Gives what was last written under a key, or else the default."""
        place, which, name = key
        return self.written(place, which).get(name, default)

    def written(self, place: str, which: object = "") -> dict[str, Any]:
        """Gives the fields that have been written of one thing, such as a lore entry."""
        return self._now.get((place, which), {})

    def submit(self) -> None:
        """Makes the submission a chunk of the story."""
        self.submitted = True
        self.version += 1

    @property
    def notes(self) -> Notes:
        """The story's notes, with the scripts' changes."""
        return self._changed(self.snapshot.excerpt.notes, "notes")

    @property
    def settings(self) -> GenerationSettings:
        """The turn's settings, with the scripts' changes."""
        return self._changed(self.snapshot.settings, "settings")

    def entry(self, uid: int) -> LoreEntry:
        """Gives a lore entry, with the scripts' changes."""
        return self._changed(self.snapshot.lore[uid], "lore", uid)

    @property
    def lore(self) -> dict[int, LoreEntry]:
        """All lore entries, with the scripts' changes."""
        return {uid: self.entry(uid) for uid in self.snapshot.lore}

    def stored(self, table: str) -> dict[str, Any]:
        """Gives one of the story's stored tables, with the scripts' changes."""
        return self.snapshot.stored.get(table, {}) | self.written("stored", table)

    @property
    def proposals(self) -> list[Proposal]:
        """The suggestions and comments that the scripts have made."""
        return list(self.written("proposals").values())

    # The text

    @property
    def submission(self) -> str:
        """The text that the writer has submitted, as the scripts have left it."""
        return str(self.read(SUBMISSION, self.snapshot.submission.text))

    @property
    def chunks(self) -> list[Chunk]:
        """The chunks as they were when the turn began. `content` gives what each holds now."""
        added = self.submitted and bool(self.submission)
        return [*self.snapshot.chunks, self.snapshot.submission] if added else self.snapshot.chunks

    def content(self, num: int) -> str | None:
        """Gives a chunk's text as a script reads it. A submission has no spaces at its end."""
        if num == self.snapshot.submission.num and self.submitted and self.submission:
            return str(self.read(("chunk", num, ""), CLOSING_SPACES.sub("", self.submission)))
        return self.read(("chunk", num, ""), self._texts[num]) if num in self._texts else None

    def text_of(self, chunk: Chunk) -> str:
        """Gives a chunk's text as the story is to hold it, with the writer's own spaces."""
        now = self.content(chunk.num) or ""
        if chunk is self.snapshot.submission and now == CLOSING_SPACES.sub("", chunk.text):
            return chunk.text
        return now

    def edited_chunks(self) -> list[tuple[Chunk, str]]:
        """Lists each chunk that the scripts have changed, with its new text."""
        chunks = [c for c in self.snapshot.chunks if ("chunk", c.num) in self._now]
        if self.submitted:
            chunks.append(self.snapshot.submission)
        return [(chunk, text) for chunk in chunks if (text := self.text_of(chunk)) != chunk.text]

    def excerpt(self, limit: int, keep_prompt: bool) -> Excerpt:
        """Builds what the model may read from the chunks as the scripts have left them.

        With `keep_prompt`, chunk 0 is read with the memory instead of as part of the story.
        """
        chunks = self.chunks
        notes = self.notes
        if keep_prompt and chunks:
            prompt, _ = as_read(self._as_read(chunks[0]))
            notes = replace(notes, memory="\n".join(filter(None, [notes.memory, prompt])))
        texts = []
        starts = []
        size = 0
        start = self._length
        if self.submitted:
            start += self.snapshot.submission.skipped + len(self.submission)
        for chunk in reversed(chunks[keep_prompt:]):
            if size >= limit * CHARACTERS_PER_TOKEN:
                break
            if text := self._as_read(chunk):
                texts.append(text)
                start -= len(text)
                starts.append(start)
                size += len(text)
            if chunk.skipped:  # it stands in for what is withheld, so that places agree
                texts.append(styled(" " * chunk.skipped, "unread"))
                start -= chunk.skipped
        else:
            starts = [at - start for at in starts]
            start = 0
        text, shifts = as_read(joined(reversed(texts)), self.snapshot.open_emphasis)
        return replace(
            self.snapshot.excerpt,
            text=text + self.snapshot.opening,
            shifts=shifts,
            offset=start,
            passage_starts=starts,
            notes=notes,
            lore=tuple(self.lore.values()),
        )

    # What has changed

    def field_changes(self, story_settings: GenerationSettings) -> list[FieldChange]:
        """Lists the scripts' changes to notes, settings, lore and stored tables.

        Flags may have overruled the story's settings for this turn, so those are asked for.
        """
        snapshot = self.snapshot
        before: dict[str, Callable[[Any, str], object]] = {
            "notes": lambda _, name: getattr(snapshot.excerpt.notes, name),
            "settings": lambda _, name: getattr(story_settings, name),
            "lore": lambda uid, name: getattr(snapshot.lore[uid], name),
            "stored": lambda table, name: snapshot.stored.get(table, {}).get(name),
        }
        changes = (
            FieldChange(place, which, name, as_json(before[place](which, name)), as_json(value))
            for (place, which), fields in self._now.items()
            if place in before
            for name, value in fields.items()
            if place != "settings" or value != getattr(snapshot.settings, name)
        )
        return [change for change in changes if change.before != change.after]

    def following(self, output: str) -> StorySnapshot:
        """Makes the snapshot for a restarted turn, where no story takes the changes in."""
        texts = [(chunk.num, self.text_of(chunk)) for chunk in self.chunks]
        texts.append((max((num for num, _ in texts), default=-1) + 1, output))
        chunks = [Chunk(num, text) for num, text in texts if text]
        tables = {*self.snapshot.stored, *(name for place, name in self._now if place == "stored")}
        return StorySnapshot(
            replace(self.snapshot.excerpt, notes=self.notes),
            self.settings,
            chunks,
            Chunk(texts[-1][0] + 1 if chunks else 0, ""),
            self.lore,
            {table: self.stored(table) for table in tables},
            feedback=output,
        )

    def _as_read(self, chunk: Chunk) -> str:
        """Gives a chunk's text for the model, without KoboldAI's comments."""
        text = self.text_of(chunk)
        text = COMMENT.sub("", text) if self.snapshot.hides_comments else text
        return chunk.text if text == chunk.text else in_place_of(chunk.text, text)

    def _changed(self, group: G, place: str, which: object = "") -> G:
        """Gives a group of settings with what the scripts have written to it."""
        changes = self.written(place, which)
        return replace(group, **changes) if changes else group

    @cached_property
    def _texts(self) -> dict[int, str]:
        """The chunks' texts when the turn began, by their numbers."""
        return {chunk.num: chunk.text for chunk in self.snapshot.chunks}

    @cached_property
    def _length(self) -> int:
        """The number of characters of the story that the chunks reach over."""
        return sum(chunk.skipped + len(chunk.text) for chunk in self.snapshot.chunks)


def _size(value: object) -> int:
    """Counts the characters of a written value, if it is a text or a proposal."""
    if isinstance(value, Proposal):
        return len(value.text) + sum(map(len, value.around))
    return len(value) if isinstance(value, str) else 0
