"""Recognises the front and back matter of an imported book."""

import re
from dataclasses import replace
from itertools import takewhile

from taleloom.app.language.matter import Matter, kind_titled, usual_title
from taleloom.app.story.editing import formatting
from taleloom.app.story.editing.plans import card_plan
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.outline.card_lines import with_card
from taleloom.app.story.outline.cards import Card
from taleloom.app.story.outline.entries import Entry, all_of
from taleloom.app.story.story import Story
from taleloom.app.text.styled import joined

LONGEST_OPENING = 4000  # characters, for it to be taken for matter
LONGEST_DEDICATION = 160
LONGEST_SEQUEL = 200  # of a line that only goes on with the page before
_LINE = re.compile(r".*\S.*")
_COPYRIGHT = re.compile(
    r"©|^\W*copyright\b|all rights reserved|\bISBN\b|a work of fiction|no part of this"
    r"|^\W*(?:first (?:published|edition|printing)|published (?:by|in)|printed (?:by|in))\b",
    re.IGNORECASE,
)
_DEDICATION = re.compile(
    r"\W*(?:(?:For|FOR|To|TO) (?:[Mm][Yy]\b|[Aa]ll\b|[Tt]he memory|[A-Z])"
    r"|(?i:dedicated to|in (?:loving )?memory of|this book is (?:for|dedicated)))"
)
_NARRATION = re.compile(r"\b(?:he|she|it|they|there) (?:is|was|were|had|would)\b")


def mark_matter(story: Story) -> list[str]:
    """Makes matter of what stands around the story, as one step, and lists its titles."""
    chapters = [entry for entry in all_of(story.entries()) if entry.role == "chapter"]
    headed = [entry for entry in chapters if entry.is_headed]
    language = story.language

    def kind_of(entry: Entry) -> Matter | None:
        """Gives the kind that a chapter's title names."""
        return kind_titled(entry.title, language)

    front = [entry for entry in takewhile(kind_of, headed) if not entry.parent]
    back = list(takewhile(kind_of, reversed(headed)))
    kinds = {entry: kind_of(entry) for entry in headed if entry in front or entry in back}
    if len(kinds) == len(chapters):  # no story would be left
        return []
    edits = []
    for entry, kind in kinds.items():
        if not entry.is_aside:
            edits += card_plan(story, entry, replace(entry.card, matter=kind or "")).edits
    titles = [entry.title for entry in kinds if not entry.is_aside]
    opening = chapters[0] if chapters and not chapters[0].is_headed else None
    if opening and not opening.is_aside and any(entry not in kinds for entry in headed):
        pages = _pages_of_opening(story, opening)
        titles = [usual_title(kind, language) for _, kind in pages] + titles
        edits += [_heading(story, start, kind) for start, kind in reversed(pages)]
    if edits:
        story.add_step("card", edits, [])
    return titles


def _pages_of_opening(story: Story, opening: Entry) -> list[tuple[int, Matter]]:
    """Lists where a notice, a dedication or an epigraph begins, if no prose follows them."""
    if opening.end > LONGEST_OPENING:
        return []
    pages: list[tuple[int, Matter]] = []
    for line in _LINE.finditer(story.passages.slice(0, opening.end)):
        kind = _kind_of_line(line[0], formatting.look_at(story, line.start()))
        last = pages[-1][1] if pages else None
        if kind and kind != last:
            pages.append((line.start(), kind))
        elif not kind and last and len(line[0]) > LONGEST_SEQUEL:
            return []
    return pages


def _kind_of_line(line: str, look: formatting.Look) -> Matter | None:
    """Tells which page a line of the opening belongs to, by its words or its look."""
    if _COPYRIGHT.search(line):
        return "copyright"
    if len(line) <= LONGEST_DEDICATION and _DEDICATION.match(line) and not _NARRATION.search(line):
        return "dedication"
    return "epigraph" if look == "epigraph" else None


def _heading(story: Story, start: int, kind: Matter) -> Edit:
    """Gives the edit that puts the heading of a page of matter before a line."""
    line = formatting.heading(story, usual_title(kind, story.language), "chapter")
    gap = formatting.paragraph_break(story, start)
    return Edit(start, "", joined([with_card(line, "card", Card(matter=kind)), gap]))
