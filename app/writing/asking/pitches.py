"""Drafts what sells a book, from its synopses: a synopsis of the whole, a blurb or a query letter.

A blurb or a query cannot give a secret away, since the model reads only how the book begins.
"""

from collections.abc import Iterable, Iterator
from typing import Literal

from taleloom.app.language import prompts
from taleloom.app.models.loading import LoadedModel
from taleloom.app.settings.groups import Notes
from taleloom.app.story.content.pictures import without_marks
from taleloom.app.story.derived.fingerprints import ReadableBook
from taleloom.app.story.derived.standing_lore import final_lore, lore_at
from taleloom.app.story.derived.withholding import withheld
from taleloom.app.story.notes.details import book_title
from taleloom.app.story.notes.lore_changes import lore_changes
from taleloom.app.story.notes.noting import change_research
from taleloom.app.story.outline.entries import Entry, all_of
from taleloom.app.story.story import Story
from taleloom.app.writing.asking.answers import (
    background,
    fitted_sections,
    instruction_request,
    room_beside,
)
from taleloom.app.writing.asking.synopses import Ask, Synopsis, summaries_of
from taleloom.backends.system.errors import Cancelled, TaleloomError

Kind = Literal["synopsis", "blurb", "query"]
TITLES: dict[Kind, str] = {"synopsis": "Synopsis", "blurb": "Blurb", "query": "Query letter"}
WORDS: dict[Kind, int] = {"synopsis": 600, "blurb": 130, "query": 200}
TOKENS_A_WORD = 2  # more than prose has, so that the text ends by itself
STORY_SHARE = 3 / 4  # of the room; the notes have the rest
CONDENSED_AT_ONCE = 512  # tokens
TEMPERATURE = 0.5
LETTER = """Dear [agent's name],

{pitch}

{title} is a [genre] novel of {words:,} words. It will appeal to readers of [two recent books].

[A few lines about you.]

Thank you for your time.

[Your name]"""


class Pitch:
    """A pitch to be drafted, with all that another thread needs of the story to draft it."""

    def __init__(self, story: Story, kind: Kind) -> None:
        self._kind = kind
        self._book = ReadableBook(story)
        self._seed = story.settings.seed
        self._title = book_title(story)
        in_book = [entry for entry in all_of(story.entries()) if not entry.is_aside]
        self._words = sum(entry.words for entry in in_book if not entry.children)
        is_whole = kind == "synopsis"
        self.end = story.length if is_whole else _end_of_beginning(story)
        self._entries = list(_chapters_until(story.entries(), self.end))
        self._notes = Notes(premise=story.notes.premise)
        lore = final_lore(story) if is_whole else lore_at(story, self.end, withheld(story))
        self._lore = tuple(lore.values())

    def write(self, loaded: LoadedModel, ask: Ask, new: Iterable[Synopsis]) -> str:
        """Has the model draft it. The `new` synopses were written after this was made."""
        written = {(each.role, each.start): each.text for each in new}
        synopses = self._book.synopses_of(
            self._entries, newer=lambda entry: written.get((entry.role, entry.start))
        )
        told = without_marks("\n".join(synopses))
        if not told and not self._notes.premise.strip():
            raise TaleloomError("There is too little to go on. Give the book a premise first.")
        tokenizer = loaded.model.tokenizer
        tokens = min(WORDS[self._kind] * TOKENS_A_WORD, loaded.model.context_limit // 3)
        task = prompts.PITCH_TASKS[self._kind].format(words=tokens // TOKENS_A_WORD)
        room = room_beside(loaded, prompts.PITCH.format(sections="", task=task), tokens)
        is_whole = self._kind == "synopsis"
        title = prompts.TITLE_OF_WHOLE_STORY if is_whole else prompts.TITLE_OF_BEGINNING
        texts = {
            prompts.TITLE_OF_NOVEL: background(self._notes, self._lore, told),
            title: self._condensed(loaded, ask, told, int(room * STORY_SHARE)),
        }
        sections = fitted_sections(tokenizer, texts, room, keep_ends=set())
        request = instruction_request(
            loaded,
            prompts.PITCH.format(sections=sections, task=task),
            prompts.PITCH_HEADING,
            tokens=tokens,
            temperature=TEMPERATURE,
            seed=self._seed,
            ban=prompts.PITCH_BANS,
        )
        if (answer := ask(request)) is None:
            raise Cancelled
        if self._kind != "query":
            return answer.strip()
        words = round(self._words, -3) or self._words
        return LETTER.format(pitch=answer.strip(), title=self._title.upper(), words=words)

    def _condensed(self, loaded: LoadedModel, ask: Ask, text: str, room: int) -> str:
        """Has a text summarised until it fits, so that no part of the story is cut off."""
        while len(loaded.model.tokenizer.encode(text)) > room:
            shorter = "\n".join(summaries_of(loaded, ask, text, self._seed, CONDENSED_AT_ONCE))
            if len(shorter) >= len(text):
                break
            text = shorter
        return text


def keep_pitch(story: Story, kind: Kind, text: str) -> int:
    """Adds a pitch to the research notes, and gives the note's id."""
    return change_research(story, None, f"{TITLES[kind]}\n\n{text}")


def _end_of_beginning(story: Story) -> int:
    """Gives where the first third of the scenes ends, or the first revelation if that is sooner."""
    reveals = (each.start for each in lore_changes(story) if story.lore[each.value.lore].secret)
    scenes = [each for each in all_of(story.entries()) if not (each.is_aside or each.children)]
    first_third = scenes[: len(scenes) // 3]
    return min([first_third[-1].end if first_third else 0, *reveals])


def _chapters_until(entries: list[Entry], end: int) -> Iterator[Entry]:
    """Yields the chapters that end before a place, and then the scenes that do."""
    for entry in entries:
        if entry.card.is_aside:
            continue
        if entry.end <= end and not (entry.role == "part" and entry.children):
            yield entry
        else:
            yield from _chapters_until(entry.children, end)
