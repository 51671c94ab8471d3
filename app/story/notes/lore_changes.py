"""Lore as it stands at a place in the book.

A change gives an entry another text after some words, and ends its secrecy. It is stored as a
comment on those words is, so it moves with them and outlasts them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from taleloom.app.settings.groups import LoreEntry
from taleloom.app.story.content.anchored_comments import Comment
from taleloom.app.story.content.comment_values import comment_from
from taleloom.app.story.content.pictures import marks_in
from taleloom.app.story.derived.withholding import withheld
from taleloom.app.story.history.changes import FieldChange
from taleloom.app.story.notes.comments import add_comment, notes_of
from taleloom.app.story.notes.noting import fields_of
from taleloom.app.story.story import Story
from taleloom.app.text.search import find_all
from taleloom.app.text.styled import Span
from taleloom.backends.system.errors import TaleloomError

SECRETS = "Secrets"  # the folder for those that come from the premise
TITLE_WORDS = 5
REACH = 100  # characters around a place, for a name


def lore_changes(story: Story) -> list[Comment]:
    """Lists the changes of the story's entries, in the order in which they take effect."""
    notes = notes_of(story) if story.lore else []
    return sorted(
        (each for each in notes if each.value.lore in story.lore), key=lambda each: each.end
    )


def add_change(story: Story, id_: int, start: int, end: int, text: str) -> Comment:
    """Gives an entry another text after characters [start, end). Without one, it only reveals."""
    return add_comment(story, start, end, text, lore=id_)


def lore_at(story: Story, position: int, unread: Sequence[Span]) -> dict[int, LoreEntry]:
    """Gives the entries as they stand at a place, without those that are still secret."""
    lore = lore_with_secrets(story, position, unread)
    return {id_: entry for id_, entry in lore.items() if not entry.secret}


def final_lore(story: Story) -> dict[int, LoreEntry]:
    """Gives the entries as they stand at the end of the book, with any that are still secret."""
    return lore_with_secrets(story, story.length, withheld(story))


def lore_with_secrets(story: Story, position: int, unread: Sequence[Span]) -> dict[int, LoreEntry]:
    """Gives every entry as it stands at a place. Changes in `unread` text do not count."""
    lore = dict(story.lore)
    for change in lore_changes(story):
        is_unread = any(span.start < change.end <= span.end for span in unread)
        if change.end <= position and not is_unread:
            entry = lore[change.value.lore]
            text = (
                "".join(marks_in(entry.text)) + change.words if change.words.strip() else entry.text
            )
            lore[change.value.lore] = replace(entry, text=text, secret=False)
    return lore


def named_at(story: Story, position: int) -> dict[int, LoreEntry]:
    """Gives the entries whose name or key stands at a place, each as it is there."""
    first = max(0, position - REACH)
    around = story.passages.slice(first, position + REACH)
    folded = around.casefold()

    def is_named(entry: LoreEntry) -> bool:
        """Tells whether one of an entry's names covers the place."""
        names = (name for name in [entry.name, *entry.keys] if name and name.casefold() in folded)
        places = (each for name in names for each in find_all(around, name, entry.exact_case, True))
        return any(start <= position - first <= end for start, end in places)

    named = [id_ for id_, entry in story.lore.items() if is_named(entry)]
    lore = (
        lore_with_secrets(story, position, withheld(story, (position, position))) if named else {}
    )
    return {id_: lore[id_] for id_ in named}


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
    value = comment_from(span.value) if span.style == "comment" else None
    if not value or not value.lore:
        return span
    return (
        span._replace(value=value._replace(lore=ids[value.lore]).stored)
        if value.lore in ids
        else None
    )
