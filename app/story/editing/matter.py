"""Adds front and back matter in its usual place, and reads or replaces its text."""

from dataclasses import replace
from datetime import date

from taleloom.app.language.matter import (
    ALL_RIGHTS,
    FRONT,
    GENERATED,
    KINDS,
    NO_NAME,
    Matter,
    usual_title,
)
from taleloom.app.story.editing import formatting, rearranging
from taleloom.app.story.notes.details import details_of
from taleloom.app.story.outline import lines
from taleloom.app.story.outline.cards import Card
from taleloom.app.story.outline.entries import Entry
from taleloom.app.story.story import Story
from taleloom.app.text.prose import count_words
from taleloom.app.text.styled import Span, Styled, joined
from taleloom.backends.system.errors import TaleloomError

LONGEST_TEXT = 200_000
MOST_WORDS_BESIDE = 50  # those that an export makes
NOTICE = """Copyright © {year} {author}
{rights}
This is a work of fiction. Its characters and events are invented, or are used fictitiously."""


def matter_of(story: Story) -> list[Entry]:
    """Lists a story's front and back matter, in the order of the outline."""
    return [entry for entry in story.entries() if entry.card.matter]


def text_range(story: Story, entry: Entry) -> tuple[int, int]:
    """Gives the range of an entry's text, without its heading and the blank lines around it."""
    start = entry.start + len(entry.line)
    text = story.passages.slice(start, entry.end)
    if not text.strip():
        return (min(start + 1, entry.end),) * 2
    return start + len(text) - len(text.lstrip("\n")), start + len(text.rstrip())


def add_matter(story: Story, kind: Matter, text: str | None = None) -> int:
    """Adds a page of matter, and gives where its text begins. A copyright page comes worded."""
    if text is None:
        text = _notice(story) if kind == "copyright" else ""
    at = _place_for(story, kind)
    title = usual_title(kind, story.language)
    return rearranging.add(
        story, "chapter", at, title, card=Card(matter=kind), text=_as_text(story, text)
    )


def set_matter(story: Story, kind: Matter, text: str) -> None:
    """Gives the first page of a kind another text, or adds such a page."""
    entry = next((each for each in matter_of(story) if each.card.matter == kind), None)
    if not entry:
        add_matter(story, kind, text)
        return
    start, end = text_range(story, entry)
    new = _as_text(story, text)
    if start == end and new:  # an empty page may lack the line breaks around a text
        gap = formatting.paragraph_break(story, start)
        start = entry.start + len(entry.line.rstrip("\n"))
        end = entry.end
        new = joined([gap, new, gap if end < story.length else ""])
    story.history.seal()
    story.type(start, end, new)
    story.history.seal()


def set_kind(story: Story, entry: Entry, kind: Matter | None) -> None:
    """Makes a chapter front or back matter, or a chapter of the story again."""
    if entry.role != "chapter" or not entry.is_headed:
        raise TaleloomError("Only a chapter with a heading can be front or back matter.")
    if kind in GENERATED and entry.words - count_words(entry.line) > MOST_WORDS_BESIDE:
        raise TaleloomError(f"An export fills that page by itself, and “{entry.label}” has a text.")
    if kind and entry.parent and entry.parent.is_left_out:
        raise TaleloomError(
            f"“{entry.parent.label}” is left out. Move the chapter out of it first."
        )
    rearranging.set_card(story, entry, replace(entry.card, matter=kind or ""))


def _as_text(story: Story, text: str) -> Styled:
    """Makes a paragraph of each line. None is a heading, though a title may be “Book Two”."""
    if len(text) > LONGEST_TEXT:
        raise TaleloomError(f"A page of matter takes up to {LONGEST_TEXT:,} characters.")
    filled = (line.rstrip() for line in text.splitlines() if line.strip())
    plain = formatting.paragraph_break(story, 0).join(filled)
    spans = []
    start = 0
    for line in plain.split("\n"):
        if lines.looks_like_heading(line):
            spans.append(Span(start, start + len(line), "heading", lines.NO_HEADING))
        start += len(line) + 1
    return Styled(plain, spans)


def _notice(story: Story) -> str:
    """Words a copyright page from the book's details."""
    details = details_of(story)
    author = details.author or NO_NAME
    return NOTICE.format(year=date.today().year, author=author, rights=details.rights or ALL_RIGHTS)


def _place_for(story: Story, kind: Matter) -> int:
    """Gives the usual place of a kind. Text that has no heading stays first in the outline."""
    headed = [entry for entry in story.entries() if entry.is_headed]
    last_chapter = max((each.start for each in headed if not each.card.matter), default=-1)
    for entry in headed:
        other = entry.card.matter
        is_later = bool(other) and KINDS.index(other) > KINDS.index(kind)
        if (kind in FRONT and (is_later or not other)) or (is_later and entry.start > last_chapter):
            return entry.start
    return story.length
