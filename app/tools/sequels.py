"""Makes a story the sequel of another."""

import os
from contextlib import suppress
from pathlib import Path

from taleloom.app.recall.series import MOST_BOOKS, Series, read_book
from taleloom.app.saving.keys import BOOK_BEFORE
from taleloom.app.story.notes.details import details_of, set_details
from taleloom.app.story.story import Story
from taleloom.app.tools.voice import inherit_voice
from taleloom.backends.system.errors import TaleloomError


def follow(story: Story, path: Path | None) -> None:
    """Makes a story the next book of another, or of none.

    It takes over the details that it lacks, and the voice unless it has one.
    """
    if path is None:
        story.store(BOOK_BEFORE, {})
        return
    book = read_book(path.resolve())
    before, _ = Series(book.path, book.id, book.title, book.link).read()
    if story.path.resolve() in [each.path for each in [book, *before]]:
        raise TaleloomError("A book cannot follow itself, or one of its own sequels.")
    if len(before) >= MOST_BOOKS:
        raise TaleloomError(f"A book follows up to {MOST_BOOKS} others.")
    relative = book.path.name
    with suppress(ValueError):  # it is on another drive
        relative = Path(os.path.relpath(book.path, story.path.resolve().parent)).as_posix()
    story.store(BOOK_BEFORE, {"path": relative, "place": str(book.path), "id": book.id})
    set_details(story, details_of(story).after(book.details))
    inherit_voice(story, book.identity)
