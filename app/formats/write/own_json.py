"""All that a story holds, but for its history, as JSON values."""

import json
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import asdict, replace
from itertools import accumulate
from typing import Any

from taleloom.app.formats.reports import ABOUT_THIS_COMPUTER, Report
from taleloom.app.formats.write import markdown
from taleloom.app.formats.write.manuscript import Manuscript
from taleloom.app.saving.keys import DICTIONARY, IMPORT_REPORTS, OPENING, OPENING_IDS
from taleloom.app.story.content.anchored_comments import Comment
from taleloom.app.story.content.pictures import MARK_AND_BREAKS, marks_in, without_marks
from taleloom.app.story.notes.comments import comments_of, footnotes_of
from taleloom.app.story.notes.conversations import Exchange, conversations_of
from taleloom.app.story.notes.details import details_of
from taleloom.app.story.notes.goals import goals_of
from taleloom.app.story.notes.lore_changes import renumbered
from taleloom.app.story.notes.noting import research_of
from taleloom.app.story.outline.entries import Entry
from taleloom.app.story.story import Story


def everything(story: Story, title: str) -> dict[str, Any]:
    """Describes the whole story. Each `start` and `end` counts characters of `text`."""
    lore = [replace(entry, text=without_marks(entry.text)) for entry in story.lore.values()]
    place = places_without_pictures(story.text)
    reports = [_shareable(report) for report in story.stored(IMPORT_REPORTS)]
    return {
        "title": title,
        "language": story.stated_language,
        "text": without_marks(story.text),
        "markdown": markdown.write(Manuscript.of(story, title, whole=True)).decode(),
        "outline": [_entry(entry, place) for entry in story.entries()],
        "comments": [comment_json(comment, place) for comment in comments_of(story)],
        "footnotes": [comment_json(footnote, place) for footnote in footnotes_of(story)],
        "research": [without_marks(note) for note in research_of(story).values()],
        "conversations": [list(map(_exchange, each)) for each in conversations_of(story).values()],
        **asdict(story.notes),
        "lore": [asdict(entry) for entry in lore],
        "settings": asdict(story.settings),
        "goals": asdict(goals_of(story)),
        "details": asdict(details_of(story)),
        "dictionary": story.stored(DICTIONARY),
        "imports": reports,
        "formatting": _formatting(story, reports, place),
    }


def _exchange(exchange: Exchange) -> dict[str, str]:
    """Describes a message to the model, with its reply and any character who gave that."""
    return {"message": exchange.message, "answer": exchange.answer, "speaker": exchange.speaker}


def _shareable(report: Report) -> Report:
    """Gives an import's report without what it says of the writer's own files."""
    return {key: value for key, value in report.items() if key not in ABOUT_THIS_COMPUTER}


def _formatting(story: Story, reports: list[Report], place: Callable[[int], int]) -> dict[str, Any]:
    """Gives what an import needs to make the very same story of `text` and `lore`."""
    text = story.passages.styled(0, story.length)
    entries = enumerate(story.lore.values())
    lore = {str(index): entry.text for index, entry in entries if marks_in(entry.text)}
    ids = {id_: number for number, id_ in enumerate(story.lore, 1)}  # as an import gives them
    spans = (renumbered(span, ids) for span in text.spans)
    pictures = {}
    holders = [text, lore, reports, details_of(story).cover]
    for mark in dict.fromkeys(marks_in(json.dumps(holders, ensure_ascii=False))):
        if picture := story.picture(mark):
            pictures[mark] = picture.data_url
    return {
        "length": place(story.length),
        "insertions": [
            {"start": place(found.start()), "text": found[0]}
            for found in MARK_AND_BREAKS.finditer(text)
        ],
        "spans": [list(span) for span in spans if span],
        "opening": story.stored(OPENING),
        "opening_ids": story.stored(OPENING_IDS),
        "lore": lore,
        "pictures": pictures,
    }


def comment_json(comment: Comment, place: Callable[[int], int]) -> dict[str, Any]:
    """Describes a comment or a footnote, and the range that it is about."""
    value = comment.value
    described = {
        "id": value.id,
        "start": place(comment.start),
        "end": place(comment.end),
        "text": value.words,
    }
    if comment.kind == "footnote":
        return described
    return described | {
        "author": value.author,
        "time": value.time,
        "replies": [
            {"text": words, "author": author, "time": time} for words, author, time in value.replies
        ],
        "resolved": value.is_resolved,
        "shared": value.is_shared,
    }


def _entry(entry: Entry, place: Callable[[int], int]) -> dict[str, Any]:
    """Describes an entry of the outline, with its card and the entries within it."""
    return asdict(entry.card) | {
        "id": entry.id,
        "title": entry.title,
        "kind": entry.role,
        "start": place(entry.start),
        "end": place(entry.end),
        "entries": [_entry(child, place) for child in entry.children],
    }


def places_without_pictures(text: str) -> Callable[[int], int]:
    """Gives a function that tells where a position goes when the pictures are taken out."""
    gone = [(0, 0), *(found.span() for found in MARK_AND_BREAKS.finditer(text))]
    totals = list(accumulate(end - start for start, end in gone))

    def place(position: int) -> int:
        """Gives where a position is once the pictures are taken out."""
        index = bisect_right(gone, position, key=lambda span: span[0]) - 1
        return max(position, gone[index][1]) - totals[index]

    return place
