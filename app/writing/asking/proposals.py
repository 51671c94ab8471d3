"""Lists that the model proposes: a scene's beats from its card, and what could happen next."""

from dataclasses import dataclass, field, replace

from taleloom.app.context.reading import as_read, last_words_in_book, text_before
from taleloom.app.generation.request import Request
from taleloom.app.language import prompts
from taleloom.app.models.allowance import allowance_of
from taleloom.app.models.loading import LoadedModel
from taleloom.app.recall.series import with_earlier_lore
from taleloom.app.settings.groups import LoreEntry, Notes
from taleloom.app.story.derived.fingerprints import ReadableBook
from taleloom.app.story.derived.standing_lore import lore_at
from taleloom.app.story.derived.withholding import Asked, is_withheld, withheld
from taleloom.app.story.outline.entries import Entry, all_of, entry_at
from taleloom.app.story.story import Story
from taleloom.app.writing.asking.answers import (
    background,
    fitted_sections,
    instruction_request,
    items_in,
    numbered_list,
    room_beside,
)
from taleloom.backends.system.errors import TaleloomError

USUAL_BEATS = 5
USUAL_NEXT = 3
MOST_ITEMS = 12
MOST_CARDS = 60
# The tokens of one item, and of one by a model that has the time for more.
CARD_TOKENS = 72
BEAT_TOKENS = 48
MOST_ITEM_TOKENS = 128
LEAST_CARD_TOKENS = 32
ENDING_TOKENS = 32  # more for each item, so that its last sentence is never cut short
ITEM_CHARACTERS = 3  # for each of its tokens, after which an item ends with its sentence
LEAST_CHARACTERS = 40
TEMPERATURE = 0.8
RECENT_CHARACTERS = 60_000  # that are copied; the model reads what it has time and room for
EARLIER_CHARACTERS = 600  # of the synopses before, for a small model
NOTHING = "The model proposed nothing. Ask again."


@dataclass(frozen=True)
class Proposal:
    """A list to ask the model for, with all that another thread needs of its story to do so."""

    template: str  # of the message
    heading: str
    count: int
    notes: Notes
    lore: tuple[LoreEntry, ...]
    texts: dict[str, str]  # by title; their ends matter most
    words: dict[str, str] = field(default_factory=dict)  # for the template's other fields
    is_titled: bool = False  # each item begins with a title
    is_within: bool = False  # it plans one stretch, so a small model must not see the whole

    def __post_init__(self) -> None:
        most = MOST_CARDS if self.is_titled else MOST_ITEMS
        if not 1 <= self.count <= most:
            raise TaleloomError(f"The model can propose from 1 to {most} at a time.")

    def request(self, loaded: LoadedModel, seed: int | None = None) -> Request:
        """Makes the request for the list."""
        allowance = allowance_of(loaded)
        least = CARD_TOKENS if self.is_titled else BEAT_TOKENS
        usual = allowance.answer(self.count * least, self.count * MOST_ITEM_TOKENS)
        tokens = min(usual + self.count * ENDING_TOKENS, loaded.model.context_limit // 2)
        characters = max(LEAST_CHARACTERS, (tokens // self.count - ENDING_TOKENS) * ITEM_CHARACTERS)
        if self.count > MOST_ITEMS and tokens < self.count * LEAST_CARD_TOKENS:
            raise TaleloomError(
                f"There is no room for {self.count} at a time. Plan parts first, "
                "or raise the context limit."
            )
        room = min(room_beside(loaded, self._message(""), tokens), allowance.reads)
        return instruction_request(
            loaded,
            self._message(self._sections(loaded, room)),
            self.heading,
            tokens=tokens,
            temperature=TEMPERATURE,
            seed=seed,
            grammar=numbered_list(self.count, titled=self.is_titled, characters=characters),
            ban=prompts.PROPOSAL_BANS,
        )

    def _message(self, sections: str) -> str:
        """Fills the template."""
        return self.template.format(sections=sections, count=self.count, **self.words)

    def _sections(self, loaded: LoadedModel, room: int) -> str:
        """Sets out the book's background and the texts, cut to fit the room."""
        notes = self.notes
        texts = dict(self.texts)
        if self.is_within and not loaded.follows_plans:
            # With the premise or what is to come in view, a small model runs on into it.
            notes = replace(notes, premise="")
            texts.pop(prompts.TITLE_OF_LATER, None)
            texts.pop(prompts.TITLE_OF_TEXT_BEFORE_SCENE, None)  # which it would plan again
            if earlier := texts.get(prompts.TITLE_OF_EARLIER):
                texts[prompts.TITLE_OF_EARLIER] = last_characters(earlier, EARLIER_CHARACTERS)
        scanned = "\n".join([notes.premise, *texts.values()])
        known = {prompts.TITLE_OF_NOVEL: background(notes, self.lore, scanned)}
        keep_ends = texts.keys() - {prompts.TITLE_OF_LATER}
        return fitted_sections(loaded.model.tokenizer, known | texts, room, keep_ends)


def last_characters(text: str, most: int) -> str:
    """Gives the end of a text, from the start of a word."""
    return text if len(text) <= most else text[-most:].split(None, 1)[-1]


def beats_of(story: Story, entry: Entry, count: int = USUAL_BEATS) -> Proposal:
    """Asks for the small events of a scene, from the synopsis on its card."""
    synopsis = ReadableBook(story).synopsis_of(entry)
    if not synopsis.strip():
        raise TaleloomError(f"Give “{entry.label}” a synopsis first, on its card.")
    return Proposal(
        template=prompts.BEATS,
        heading=prompts.BEATS_HEADING,
        count=count,
        notes=story.notes,
        lore=_lore_at(story, entry.end, (entry.start, entry.end)),
        texts={
            prompts.TITLE_OF_TEXT_BEFORE_SCENE: recent_text(story, entry.start),
            prompts.TITLE_OF_LATER: next_synopsis(story, entry),
            prompts.TITLE_OF_POINT_OF_VIEW: entry.point_of_view,
            prompts.TITLE_OF_SCENE: synopsis,
        },
        is_within=True,
    )


def next_synopsis(story: Story, entry: Entry) -> str:
    """Gives the synopsis of the first entry after this one that is in the book and has one."""
    book = ReadableBook(story)
    later = (each for each in all_of(story.entries()) if each.start >= entry.end)
    in_book = (each for each in later if not each.is_aside and each is not entry)
    return next(filter(None, map(book.synopsis_of, in_book)), "")


def what_next(story: Story, position: int | None, count: int = USUAL_NEXT) -> Proposal:
    """Asks what could follow a place, or with none, the last words of the book."""
    asked = None if position is None else (position, position)
    if position is None:
        is_cut = is_withheld(story, story.length)
        position = last_words_in_book(story) if is_cut else story.length
    entry = None if is_withheld(story, position, asked) else entry_at(story.entries(), position)
    recent = recent_text(story, position, asked)
    if not (recent + story.notes.premise).strip():
        raise TaleloomError("Write a line or two first, or give the book a premise.")
    plan = entry.card.synopsis if entry else ""
    return Proposal(
        template=prompts.WHAT_NEXT,
        heading=prompts.WHAT_NEXT_HEADING,
        count=count,
        notes=story.notes,
        lore=_lore_at(story, position, asked),
        texts={prompts.TITLE_OF_PLAN: plan, prompts.TITLE_OF_TEXT: recent},
    )


def recent_text(story: Story, end: int, asked: Asked = None) -> str:
    """Gives the last words before a place that the model may read."""
    start, before = text_before(story, end, RECENT_CHARACTERS, withheld(story, asked))
    text, _ = as_read(before)
    return text.partition(" ")[2] if start else text


def proposed(answer: str) -> list[str]:
    """Gives the items of the model's answer, or raises if it has none."""
    if not (items := items_in(answer)):
        raise TaleloomError(NOTHING)
    return items


def _lore_at(story: Story, position: int, asked: Asked) -> tuple[LoreEntry, ...]:
    """Gives the lore of the series as it stands at a place."""
    return with_earlier_lore(story, lore_at(story, position, withheld(story, asked)).values())
