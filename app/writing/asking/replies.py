"""What the writer can do with a reply: go to the passages that it names, and keep its words."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from taleloom.app.settings.groups import LoreEntry
from taleloom.app.story.editing import rearranging
from taleloom.app.story.notes.noting import change_lore, change_research
from taleloom.app.story.outline.cards import Card
from taleloom.app.story.outline.entries import entry_at
from taleloom.app.story.story import Story
from taleloom.backends.system.errors import TaleloomError

NUMBER = re.compile(r"\[(\d{1,3})\]")  # of a passage
NAME_WORDS = 5
EDGE = 40  # characters by which a passage is found after it was edited


def without_numbers(reply: str) -> str:
    """Takes the numbers of passages out of a reply."""
    return re.sub(f" ?{NUMBER.pattern}", "", reply).strip()


def place_of(story: Story, passage: dict[str, Any]) -> tuple[int, int]:
    """Gives the range of a passage today, or of its start or its end if it has been edited."""
    if passage.get("books_back"):
        raise TaleloomError(f"That passage is in an earlier book: {passage['chapter']}.")
    text = passage["text"]
    for words in [text, text[:EDGE], text[-EDGE:]]:
        if places := [found.span() for found in re.finditer(re.escape(words), story.text)]:
            return min(places, key=lambda place: abs(place[0] - passage["start"]))
    raise TaleloomError("That passage is no longer in the book.")


def _as_beat(story: Story, words: str, cursor: int) -> str:
    """Adds a beat to the card of the scene at the cursor."""
    if not (entry := entry_at(story.entries(), cursor)):
        raise TaleloomError("There is no scene yet.")
    beats = f"{entry.card.beats}\n{' '.join(words.split())}".strip()
    rearranging.set_card(story, entry, replace(entry.card, beats=beats))
    return f"It is the last beat of “{entry.label}”."


def _as_card(story: Story, words: str, _cursor: int) -> str:
    """Adds a scene with a card at the end of the book."""
    rearranging.add_cards(story, "scene", [Card(words, "Idea")])
    return "It is a new card at the end of the book."


def _as_lore(story: Story, words: str, _cursor: int) -> str:
    """Adds a lore entry, which has no keys yet."""
    change_lore(story, None, LoreEntry(name=" ".join(words.split()[:NAME_WORDS]), text=words))
    return "It is a new lore entry. Give it keys in the Lore panel."


def _as_note(story: Story, words: str, _cursor: int) -> str:
    """Adds a research note."""
    change_research(story, None, words)
    return "It is a new research note."


# Each takes the words and the cursor's place, and says what became of them.
KEEPERS: dict[str, Callable[[Story, str, int], str]] = {
    "A Beat": _as_beat,
    "A Card": _as_card,
    "Lore": _as_lore,
    "A Research Note": _as_note,
}
