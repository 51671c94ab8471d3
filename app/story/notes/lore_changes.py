"""Changes of lore at places in the book, and secrets.

A change gives an entry another text after some words, and ends its secrecy. It is stored as a
comment on those words is, so it moves with them and outlasts them.
"""

import re
from collections.abc import Mapping

from taleloom.app.settings.groups import LoreEntry
from taleloom.app.story.content.anchored_comments import Comment
from taleloom.app.story.content.comment_values import comment_from, is_lore_change
from taleloom.app.story.history.changes import FieldChange
from taleloom.app.story.notes.comments import add_comment, notes_of
from taleloom.app.story.notes.noting import fields_of
from taleloom.app.story.outline.entries import entry_at
from taleloom.app.story.story import Story
from taleloom.app.text.styled import Span
from taleloom.backends.system.errors import TaleloomError

SECRETS = "Secrets"  # the folder for those that come from the premise
TITLE_WORDS = 5
WORD = re.compile(r"\S+")


def lore_changes(story: Story) -> list[Comment]:
    """Lists the changes of the story's entries, in the order in which they take effect."""
    notes = notes_of(story) if story.lore else []
    return sorted(
        (each for each in notes if each.value.lore in story.lore), key=lambda each: each.end
    )


def add_change(story: Story, id_: int, start: int, end: int, text: str) -> Comment:
    """Gives an entry another text after characters [start, end). Without one, it only reveals."""
    scene = entry_at(story.entries(), max(end - 1, 0))
    if scene and not scene.is_headed and end <= scene.start + len(scene.line):
        start = scene.start + len(scene.line)  # a break is made anew when its scene moves
        found = WORD.search(story.passages.slice(start, scene.end))
        start, end = (start + found.start(), start + found.end()) if found else (0, 0)
    if start == end:
        raise TaleloomError("Lore changes after some words or a heading. There are none here yet.")
    return add_comment(story, start, end, text, lore=id_)


def make_secret(story: Story, start: int, end: int) -> int:
    """Moves some characters of the premise into a secret entry, as one step, and gives its id."""
    premise = story.notes.premise
    text = premise[start:end].strip()
    if not text:
        raise TaleloomError("Select the words of the premise that give too much away.")
    name = " ".join(text.split()[:TITLE_WORDS])
    entry = LoreEntry(name=name, text=text, folder=SECRETS, constant=True, secret=True)
    rest = f"{premise[:start].rstrip(' ')} {premise[end:].lstrip(' ')}".strip()
    with story.transaction():
        id_ = story.new_lore_id()
        changes = [
            FieldChange("notes", "", "premise", before=premise, after=rest),
            FieldChange("lore", id_, "", before=None, after=fields_of(entry)),
        ]
        story.add_step("note", [], changes)
    return id_


def renumbered(span: Span, ids: Mapping[int, int]) -> Span | None:
    """Gives a span for a story whose entries have other ids. A change of none of them goes."""
    if not is_lore_change(span):
        return span
    value = comment_from(span.value)
    if value.lore not in ids:
        return None
    return span._replace(value=value._replace(lore=ids[value.lore]).stored)
