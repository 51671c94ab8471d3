"""Has the model write the synopses that are missing or stale. The writer's own stay."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from taleloom.app.generation.request import Request
from taleloom.app.language import prompts
from taleloom.app.models.allowance import allowance_of
from taleloom.app.models.loading import LoadedModel
from taleloom.app.story.content.pictures import without_marks
from taleloom.app.story.derived.fingerprints import ReadableBook
from taleloom.app.story.editing.plans import card_plan
from taleloom.app.story.outline.entries import Entry, all_of
from taleloom.app.story.story import Story
from taleloom.app.writing.asking.answers import LETTER, instruction_request, room_beside, stretches
from taleloom.backends.system.errors import Cancelled, TaleloomError
from taleloom.backends.system.progress import Progress, ignore_progress

TOKENS = 80  # of a synopsis
FULL_TOKENS = 160  # where the model has the time
TEMPERATURE = 0.2
LEAST_ROOM = 176  # tokens, for the text
MOST_READ_BY_SMALL = 1800  # tokens; it loses the thread of more
NEAREST = 8  # entries to where a synopsis belonged, among which its own is looked for
GRAMMAR = LETTER + "{20,800}"

Ask = Callable[[Request], str | None]  # None if it was stopped


@dataclass(frozen=True)
class Synopsis:
    """A synopsis by the model, with what is needed to find its entry again after edits."""

    role: str
    start: int
    text: str
    fingerprint: str  # of the text that it was written from


def _summarised_entries(entries: list[Entry]) -> Iterator[Entry]:
    """Gives the entries that should have a synopsis, each after all that is in it."""
    for entry in entries:
        if entry.card.is_aside:
            continue
        if not _is_one_scene(entry):
            yield from _summarised_entries(entry.children)
        yield entry


def _is_one_scene(entry: Entry) -> bool:
    """Tells whether an entry holds only a scene with no heading or synopsis of its own."""
    if len(entry.children) != 1:
        return False
    (scene,) = entry.children
    return not scene.line and not scene.card.shown_synopsis


class Summariser:
    """Writes the synopses that a story lacks.

    It copies what it needs of the story, so that another thread can do the rest.
    """

    def __init__(
        self, story: Story, least_words: int = 1, not_at: int | None = None, end: int | None = None
    ) -> None:
        """Passes over what holds `not_at`, as still being written, and what goes past `end`."""
        self._book = ReadableBook(story)
        self._seed = story.settings.seed
        self._entries = [
            entry
            for entry in _summarised_entries(story.entries())
            if entry.words >= least_words and not entry.card.synopsis
            if not_at is None or not entry.start <= not_at <= entry.end
            if end is None or entry.end <= end
        ]

    @cached_property
    def due(self) -> list[Entry]:
        """The entries with text whose synopsis is missing or stale."""
        return [
            entry
            for entry in self._entries
            if has_text(entry)
            if not entry.card.summary or not self._book.fits(entry, entry.card.summary_of)
        ]

    def write(
        self, loaded: LoadedModel, ask: Ask, progress: Progress = ignore_progress
    ) -> Iterator[Synopsis]:
        """Has the model write each synopsis that is due, and yields them as they are done."""
        written: dict[Entry, str] = {}
        for done, entry in enumerate(self.due):
            progress("Writing synopses", done, len(self.due))
            text = without_marks(self._source_of(entry, written)).strip()
            if summary := self._summary(loaded, ask, text):
                written[entry] = summary
                yield Synopsis(entry.role, entry.start, summary, self._book.sketch(entry))

    def _source_of(self, entry: Entry, written: dict[Entry, str]) -> str:
        """Gives the text to summarise: the entry's own, or the synopses of the several in it."""
        if len(entry.children) <= 1:
            return self._book.body(entry)
        return "\n".join(
            written.get(child) or self._book.synopsis_of(child) or self._book.body(child)
            for child in entry.children
            if has_text(child)
        )

    def _summary(self, loaded: LoadedModel, ask: Ask, text: str) -> str:
        """Summarises a text. A long one is summarised in stretches, and then the summaries are."""
        summaries = summaries_of(loaded, ask, text, self._seed)
        joined = "\n".join(summaries)
        if len(summaries) > 1 and len(joined) < len(text):
            return self._summary(loaded, ask, joined)
        return " ".join(summaries)


def summaries_of(
    loaded: LoadedModel, ask: Ask, text: str, seed: int | None, most_read: int | None = None
) -> list[str]:
    """Summarises each stretch of a text. Stretches are as long as the model can read."""
    is_full = allowance_of(loaded).writes >= FULL_TOKENS
    tokens = FULL_TOKENS if is_full else TOKENS
    length = prompts.FULL_SYNOPSIS_LENGTH if is_full else prompts.SYNOPSIS_LENGTH
    room = room_beside(loaded, prompts.SYNOPSIS.format(text="", length=length), tokens)
    if not loaded.follows_plans:  # all of the text is read either way, so time plays no part
        room = min(room, MOST_READ_BY_SMALL)
    if room < LEAST_ROOM:
        raise TaleloomError("There is no room for a synopsis. Raise the context limit.")
    summaries = []
    for stretch in stretches(loaded.model.tokenizer, text, min(room, most_read or room)):
        request = instruction_request(
            loaded,
            prompts.SYNOPSIS.format(text=stretch, length=length),
            prompts.SYNOPSIS_HEADING,
            tokens=tokens,
            temperature=TEMPERATURE,
            seed=seed,
            grammar=GRAMMAR,
            ban=prompts.SYNOPSIS_BANS,
        )
        if (answer := ask(request)) is None:
            raise Cancelled
        summaries.append(" ".join(answer.split()))
    return summaries


def has_text(entry: Entry) -> bool:
    """Tells whether an entry has any words that are in the book, besides headings."""
    if entry.card.is_aside:
        return False
    return bool(entry.first_words) or any(map(has_text, entry.children))


def keep_synopsis(story: Story, synopsis: Synopsis) -> bool:
    """Puts a synopsis on its entry's card, or gives False if the entry's text has changed.

    It is no step of the history, since it comes unasked.
    """
    book = ReadableBook(story)
    alike = [entry for entry in all_of(story.entries()) if entry.role == synopsis.role]
    alike.sort(key=lambda entry: abs(entry.start - synopsis.start))
    for entry in alike[:NEAREST]:
        if book.fits(entry, synopsis.fingerprint):
            card = replace(entry.card, summary=synopsis.text, summary_of=synopsis.fingerprint)
            story.restyle_unrecorded(*card_plan(story, entry, card))
            return True
    return False
