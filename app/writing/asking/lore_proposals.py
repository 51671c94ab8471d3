"""Proposes a lore entry from the passages that mention someone, or from a selection."""

from collections.abc import Iterable
from dataclasses import replace

from taleloom.app.cast.names import Name, cast_of
from taleloom.app.generation.request import Request
from taleloom.app.language import prompts
from taleloom.app.language.english.name_clues import AFTER_INTRODUCED
from taleloom.app.models.loading import LoadedModel
from taleloom.app.settings.groups import LoreEntry
from taleloom.app.story.content.pictures import without_marks
from taleloom.app.text.prose import sentence_ends
from taleloom.app.text.search import find_all
from taleloom.app.writing.asking.answers import (
    LETTER,
    escaped,
    instruction_request,
    room_beside,
    truncate_to_tokens,
)
from taleloom.backends.system.errors import TaleloomError

TOKENS = 80  # of an entry's text
TEMPERATURE = 0.2
MOST_READ = 900  # tokens
MOST_KEYS = 8
MOST_MENTIONS = 10
MOST_INTRODUCTIONS = 6  # among those mentions
REACH = 200  # characters on each side of a mention
LONGEST_NAME = 60  # characters
MOST_NAME_WORDS = 4
FOLDERS = {"person": "People", "place": "Places"}


def known_names(lore: Iterable[LoreEntry]) -> set[str]:
    """Gives the names and keys of all the lore, with their case folded."""
    return {word.casefold() for entry in lore for word in [entry.name, *entry.keys]}


def has_lore(name: Name, known: set[str]) -> bool:
    """Tells whether any form of a name is among the `known_names`."""
    return any(form.casefold() in known for form in name.forms)


def entry_for(name: Name) -> LoreEntry:
    """Makes a lore entry, without text, for a row of the cast.

    A form that holds a shorter one is not needed as a key.
    """
    keys = [
        form
        for form in name.forms
        if not any(other != form and f" {other} " in f" {form} " for other in name.forms)
    ]
    return LoreEntry(name.name, tuple(keys[:MOST_KEYS]), folder=FOLDERS[name.kind], exact_case=True)


def passages_about(text: str, places: list[tuple[int, int]]) -> str:
    """Quotes the first mentions, and the first that go on to say who or what someone is."""
    introductions = [(start, end) for start, end in places if AFTER_INTRODUCED.match(text, end)]
    introductions = introductions[:MOST_INTRODUCTIONS]
    first_mentions = places[: MOST_MENTIONS - len(introductions)]
    passages = []
    done = 0
    for start, end in sorted({*first_mentions, *introductions}):
        if start >= done:
            first, done = _sentences_around(text, start, end, not_before=done)
            passages.append(text[first:done].strip())
    return "\n\n".join(passages)


def _sentences_around(text: str, start: int, end: int, not_before: int) -> tuple[int, int]:
    """Gives the range of the sentences that are within reach of a mention, in its paragraph."""
    line_start = text.rfind("\n", max(0, start - REACH), start) + 1
    low = max(not_before, line_start, start - REACH)
    near = text[low : end + REACH].partition("\n")[0]
    ends = [low + at for at, _ in sentence_ends(near)]
    if text[low - 1 : low] in ("", "\n"):
        first = low
    else:
        first = min((at for at in ends if at <= start), default=low)
    last = max((at for at in ends if at >= end), default=low + len(near))
    return first, last


def from_selection(text: str, start: int, end: int) -> tuple[LoreEntry, str]:
    """Makes an entry without text for a selection, and gives the passages to write it from.

    A few words are taken as a name. A longer selection is about whoever it names most.
    """
    selected = without_marks(text[start:end]).strip()
    if not selected:
        raise TaleloomError("Select a name, or a passage about someone or something.")
    name = " ".join(selected.split()).strip(' .,;:!?"“”')
    if name and len(name) <= LONGEST_NAME and len(name.split()) <= MOST_NAME_WORDS:
        places = list(find_all(text, name, exact_case=name[0].isupper(), whole_words=True))
        return LoreEntry(name, (name,)), passages_about(text, places or [(start, end)])
    subject = _most_named(text, start, end)
    entry = entry_for(subject) if subject else LoreEntry()
    return entry, selected


def _most_named(text: str, start: int, end: int) -> Name | None:
    """Finds the name that a range has most often. Of equals, it is the rarest in the book."""

    def mentions_within(name: Name) -> int:
        """Counts the mentions of a name within the selection."""
        return sum(start <= at < end for at, _ in name.places)

    named = filter(mentions_within, cast_of(text))
    return max(named, key=lambda name: (mentions_within(name), -name.mentions), default=None)


def lore_request(loaded: LoadedModel, entry: LoreEntry, passages: str, seed: int | None) -> Request:
    """Makes the request for an entry's text, from as much of the passages as there is room for."""
    name = entry.name or prompts.LORE_SUBJECT_WITHOUT_NAME
    subject = name
    if aliases := ", ".join(key for key in entry.keys[:MOST_KEYS] if key != entry.name):
        subject = prompts.LORE_SUBJECT_WITH_ALIASES.format(subject=name, aliases=aliases)
    room = room_beside(loaded, prompts.LORE.format(extracts="", subject=subject), TOKENS)
    extracts = truncate_to_tokens(loaded.model.tokenizer, passages, min(room, MOST_READ))
    return instruction_request(
        loaded,
        prompts.LORE.format(extracts=extracts, subject=subject),
        prompts.LORE_HEADING.format(subject=name),
        tokens=TOKENS,
        temperature=TEMPERATURE,
        seed=seed,
        grammar=rf"({prompts.LORE_ARTICLE})?{escaped(entry.name)}{LETTER}{{20,600}}",
        ban=prompts.LORE_BANS,
    )


def with_text(entry: LoreEntry, answer: str) -> LoreEntry:
    """Gives the entry with the model's answer, on one line, as its text."""
    return replace(entry, text=" ".join(answer.split()))
