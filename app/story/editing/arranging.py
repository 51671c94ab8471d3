"""The writer's commands on the outline: where an entry goes, and what a new one is called."""

import re
from dataclasses import replace
from typing import Any, Literal

from taleloom.app.language.headings import keyword_languages
from taleloom.app.story.editing.rearranging import set_card
from taleloom.app.story.outline.entries import Entry, all_of, numbered
from taleloom.app.story.outline.lines import Role
from taleloom.app.story.story import Story


def change_card(story: Story, entry: Entry, **fields: Any) -> None:
    """Changes some fields of an entry's card. A synopsis takes the place of the model's own."""
    card = replace(entry.card, **fields)
    if "synopsis" in fields:
        card = replace(card, summary="", summary_of="")
    set_card(story, entry, card)


def stand_in_title(role: Role) -> str:
    """Gives the title that a new entry has until the writer types one."""
    return f"New {role.capitalize()}"


def new_title(story: Story, role: Role, at: int) -> str:
    """Gives the title for a new entry at a place. It is numbered if the one before it is."""
    earlier = [
        entry
        for entry in all_of(story.entries())
        if entry.role == role and entry.is_headed and not entry.card.matter and entry.start < at
    ]
    last_title = earlier[-1].title if earlier else ""
    found = re.match(r"(\w+) (\d{1,6})", last_title)
    if found and (found[1].lower() == role or keyword_languages(last_title)):
        return f"{found[1]} {int(found[2]) + 1}"
    return stand_in_title(role)


def shifted_place(story: Story, entry: Entry, by: Literal[-1, 1]) -> int | None:
    """Gives where an entry goes when it moves up or down, or None if it is first or last.

    It passes one neighbour of its rank, or crosses the edge of the chapter or part that holds it.
    """
    alike = [other for other in all_of(story.entries()) if other.role == entry.role]
    index = alike.index(entry) + by
    if not 0 <= index < len(alike):
        return None
    neighbour = alike[index]
    if neighbour.parent is entry.parent:
        return neighbour.end if by > 0 else neighbour.start
    return neighbour.start if by > 0 else neighbour.end


def chapter_span_at(story: Story, at: int) -> tuple[int, int]:
    """Gives the range of the chapter that holds a place, which is empty if there is none."""
    begun = [chapter for chapter in numbered(story.entries()) if chapter.start <= at]
    if not begun:
        return 0, 0
    return begun[-1].start, begun[-1].section_end
