"""The books that a story follows. They are only read, and one that is missing harms nothing."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from taleloom.app.recall.finding import Found
from taleloom.app.recall.index import Index
from taleloom.app.saving.database import SUFFIX
from taleloom.app.saving.keys import BOOK_BEFORE, STORY_ID, Table
from taleloom.app.settings.groups import LoreEntry
from taleloom.app.story.content.passages import Passage
from taleloom.app.story.content.pictures import without_marks
from taleloom.app.story.derived.fingerprints import ReadableBook
from taleloom.app.story.derived.standing_lore import final_lore
from taleloom.app.story.derived.withholding import withheld
from taleloom.app.story.notes.details import Details, book_title, details_of
from taleloom.app.story.outline.entries import Entry
from taleloom.app.story.story import Story
from taleloom.app.text.styled import Span
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.notices import notify

MOST_BOOKS = 50  # before one
MISSING = "The book before “{title}” cannot be read, so the model does not know it. {cause}"

Stamp = tuple[tuple[int, int], ...]  # the size and the time of a story's files


@dataclass(frozen=True)
class EarlierBook:
    """What a sequel knows of a book, as it stands at its end. Any thread may use it."""

    path: Path
    id: str
    identity: str  # by which its voice is kept
    title: str
    details: Details
    link: Table  # to the one before it
    lore: list[LoreEntry]
    entries: list[Entry]
    readable: ReadableBook
    passages: tuple[Passage, ...]
    unread: list[Span]
    stamp: Stamp
    index: Index = field(default_factory=Index)

    def placed(self, found: Found, books_back: int) -> Found:
        """Marks a passage as being of this book."""
        chapter = ", ".join(filter(None, [self.title, found.chapter]))
        return replace(found, chapter=chapter, books_back=books_back)


_KNOWN: dict[Path, EarlierBook] = {}
_LOCK = threading.Lock()


@dataclass(frozen=True)
class Series:
    """A story's link to the book before it, which any thread may follow."""

    path: Path
    id: str
    title: str
    link: Table

    @classmethod
    def of(cls, story: Story) -> "Series":
        """Copies a story's link."""
        return cls(story.path, story.stored(STORY_ID), book_title(story), story.stored(BOOK_BEFORE))

    def read(self) -> tuple[list[EarlierBook], str]:
        """Gives the earlier books, the nearest first, and why the next cannot be read, if so."""
        books: list[EarlierBook] = []
        later: Series | EarlierBook = self
        while later.link and len(books) < MOST_BOOKS:
            try:
                book = _linked(later.path, later.link)
            except (TaleloomError, OSError) as error:
                return books, MISSING.format(title=later.title, cause=error)
            if book.path in [self.path.resolve(), *(each.path for each in books)]:
                break
            books.append(book)
            later = book
        return books, ""

    def books(self) -> list[EarlierBook]:
        """Gives the earlier books, the nearest first. A notice names one that is missing."""
        books, problem = self.read()
        if problem:
            notify(problem, once=True)
        return books


def earlier_books(story: Story) -> list[EarlierBook]:
    """Gives the books before a story, the nearest first."""
    return Series.of(story).books() if story.stored(BOOK_BEFORE) else []


def with_earlier_lore(story: Story, own: Iterable[LoreEntry]) -> tuple[LoreEntry, ...]:
    """Adds the earlier books' lore to a story's."""
    lore = list(own)
    return (*lore, *(entry for _, entry in inherited_lore(story, lore)))


def inherited_lore(story: Story, own: list[LoreEntry]) -> Iterator[tuple[str, LoreEntry]]:
    """Yields the earlier books' entries, each after its book's title.

    Of entries with one name, the latest book's count. What stayed secret is not passed on.
    """
    names = _names(own)
    for book in earlier_books(story):
        yield from ((book.title, each) for each in book.lore if names.isdisjoint(_names([each])))
        names |= _names(book.lore)


def _names(lore: list[LoreEntry]) -> set[str]:
    """Gives the names of those entries that have a name or keys, as they are compared."""
    return {entry.title.casefold() for entry in lore if entry.name or entry.keys}


def earlier_text(story: Story) -> str:
    """Gives what a model may read of the earlier books, in the order of the series."""
    return "".join(
        f"{book.readable.body(entry)}\n\n"
        for book in reversed(earlier_books(story))
        for entry in book.entries
        if not entry.is_aside
    )


def earlier_synopses(story: Story) -> str:
    """Gives the synopses of the earlier books' chapters or parts, in the order of the series."""
    return "\n".join(
        synopsis
        for book in reversed(earlier_books(story))
        for synopsis in book.readable.synopses_of(book.entries)
    )


def _linked(later: Path, link: Table) -> EarlierBook:
    """Reads the book that a link names, where it lies beside the later one or where it was."""
    places = [(later.parent / link["path"]).resolve(), Path(link["place"])]
    for path in places:
        if path.suffix == SUFFIX and path.is_file() and (book := read_book(path)).id == link["id"]:
            return book
    for path in sorted(places[0].parent.glob(f"*{SUFFIX}")):  # it may have been renamed
        with suppress(TaleloomError, OSError):
            if path != later.resolve() and _id_at(path, _stamp(path)) == link["id"]:
                return read_book(path)
    raise TaleloomError(f"It is no longer at {places[0]}. Choose it again.")


@lru_cache(maxsize=1024)
def _id_at(path: Path, stamp: Stamp) -> str:
    """Gives the id of the story in a file, which is read once for each `stamp`."""
    with closing(Story(path, read_only=True)) as story:
        return story.stored(STORY_ID)


def read_book(path: Path) -> EarlierBook:
    """Reads a book, unless its files are as they were the last time."""
    if not path.is_file():
        raise TaleloomError(f"There is no story at {path}.")
    with _LOCK:
        known = _KNOWN.get(path)
        stamp = _stamp(path)
        if known and known.stamp == stamp:
            return known
        with closing(Story(path, read_only=True)) as story:
            lore = (entry for entry in final_lore(story).values() if not entry.secret)
            _KNOWN[path] = EarlierBook(
                path=path,
                id=story.stored(STORY_ID),
                identity=story.identity,
                title=book_title(story),
                details=details_of(story),
                link=story.stored(BOOK_BEFORE),
                lore=[replace(entry, text=without_marks(entry.text)) for entry in lore],
                entries=story.entries(),
                readable=ReadableBook(story),
                passages=tuple(story.passages.items),
                unread=withheld(story),
                stamp=stamp,
                index=known.index if known else Index(),
            )
        return _KNOWN[path]


def _stamp(path: Path) -> Stamp:
    """Gives what changes whenever a story is saved."""
    states = []
    for each in [path, path.with_name(f"{path.name}-wal")]:
        with suppress(FileNotFoundError):
            states.append(each.stat())
    return tuple((state.st_size, state.st_mtime_ns) for state in states if state.st_size)
