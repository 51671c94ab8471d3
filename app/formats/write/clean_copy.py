"""A copy of a story to give away, without what the writer has deleted or kept private."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from taleloom.app.formats.write.book_text import book_text
from taleloom.app.saving.database import SUFFIX
from taleloom.app.saving.keys import (
    CHOSEN_QUOTES,
    DICTIONARY,
    DISMISSED_NAMES,
    GOALS,
    LANGUAGE,
    OPENING,
    SPELLING_OFF,
    StoredKey,
)
from taleloom.app.story.content.comment_values import comment_from
from taleloom.app.story.content.pictures import marks_in
from taleloom.app.story.editing.plans import card_plan
from taleloom.app.story.files import library
from taleloom.app.story.notes.details import details_of, set_details
from taleloom.app.story.notes.lore_changes import renumbered
from taleloom.app.story.outline.card_lines import CARD_STYLES
from taleloom.app.story.outline.cards import Card, card_from
from taleloom.app.story.outline.entries import all_of
from taleloom.app.story.story import Story
from taleloom.app.text.styled import OF_NOTES, OF_SUGGESTIONS, Span, Styled
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.folders import mode_of

COPIED: tuple[StoredKey[Any], ...] = (
    GOALS,
    DICTIONARY,
    DISMISSED_NAMES,
    CHOSEN_QUOTES,
    LANGUAGE,
    SPELLING_OFF,
)


def write_clean_copy(story: Story, path: Path) -> None:
    """Writes a new story with the book's text, cards, notes, lore and settings, and nothing else.

    It is built from nothing, so no page of its file has ever held anything more.
    """
    if path.suffix.lower() != SUFFIX:
        raise TaleloomError(f"A clean copy is a story, so its name must end in {SUFFIX}.")
    if library.exists(path):
        raise TaleloomError(f"{path} already exists. Choose another name.")
    clean = Story(path, deferred=True)
    try:
        with clean.transaction():
            _fill(clean, story)
            library.set_title(clean, library.title_of(story), path)
        clean.copy_to(path, mode=mode_of(story.path))
    finally:
        clean.discard()


def _fill(clean: Story, story: Story) -> None:
    """Puts what may be given away into an empty story."""
    book = book_text(story)
    details = details_of(story)
    texts = [book, details.cover, *(entry.text for entry in story.lore.values())]
    marks = {}
    for mark in dict.fromkeys(mark for text in texts for mark in marks_in(text)):
        if picture := story.picture(mark):
            marks[ord(mark)] = clean.add_picture(picture)
    cards = {entry.card for entry in all_of(story.entries()) if not entry.is_left_out}
    ids = {id_: number for number, id_ in enumerate(story.lore, 1)}
    own = filter(None, (renumbered(span, ids) for span in book.spans))
    spans = (_cleaned(span, cards) for span in own)
    clean.type(0, 0, Styled(book.translate(marks), filter(None, spans)))
    for entry in story.lore.values():
        clean.set_lore(None, replace(entry, text=entry.text.translate(marks)))
    set_details(clean, details.with_marks(marks))
    clean.set_notes(story.notes)
    clean.set_settings(story.settings)
    opening = story.stored(OPENING).items()
    clean.store(OPENING, {style: _cleaned_card(stored, cards) for style, stored in opening})
    _keep_cards_of_first_scenes(clean, story)
    for key in COPIED:
        clean.store(key, story.stored(key))


def _cleaned(span: Span, cards: set[Card]) -> Span | None:
    """Drops a comment or a suggestion, and keeps of a card only what may be given away."""
    if span.style in OF_SUGGESTIONS:
        return None
    if span.style in OF_NOTES:
        note = comment_from(span.value)._replace(was_on="")  # which may have deleted words
        return span._replace(value=note.stored) if span.style == "footnote" or note.lore else None
    if span.style in CARD_STYLES:
        card = _cleaned_card(span.value, cards)
        return span._replace(value=card) if card else None
    return span


def _cleaned_card(stored: str | None, cards: set[Card]) -> str:
    """Gives the writer's own part of a card, if it is one of those of the book.

    The model's synopsis may tell of text that is gone, and so may the card of a deleted heading.
    """
    card = card_from(stored)
    return card.writers_own.stored if card in cards else ""


def _keep_cards_of_first_scenes(clean: Story, story: Story) -> None:
    """Gives its card back to a scene that has lost its break, since all before it is left out."""
    for chapter in all_of(story.entries()):
        kept = [scene for scene in chapter.scenes if not scene.is_left_out]
        if not kept or not kept[0].index or kept[0].is_headed or not kept[0].card.stored:
            continue
        copied = next((each for each in all_of(clean.entries()) if each.id == chapter.id), None)
        if copied and copied.scenes:
            plan = card_plan(clean, copied.scenes[0], kept[0].card.writers_own)
            clean.restyle_unrecorded(plan.edits, plan.changes)
