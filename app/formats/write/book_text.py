"""The text that goes into a book: the chosen chapters, without what is left out."""

import re
from collections.abc import Collection, Iterable, Iterator

from taleloom.app.story.content.pictures import marks_in
from taleloom.app.story.derived.withholding import readable_parts
from taleloom.app.story.outline.entries import Entry, numbered, outwards
from taleloom.app.story.story import Story
from taleloom.app.text.styled import Span, Styled, cut, cut_at, joined
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.notices import notify

GAP = re.compile(r"(?:[^\S\n]*\n)*")


def book_text(
    story: Story, chapters: Collection[int] | None = None, with_matter: bool = True
) -> Styled:
    """Gives the story's text without what is left out, and with only the chosen chapters.

    A chosen entry comes with all that is in it, and under the headings of those around it.
    """
    text = story.passages.styled(0, story.length)
    top = story.entries()
    unchosen = set() if chapters is None else _unchosen(numbered(top), chapters)
    if not with_matter:
        unchosen |= _matter(top)
    dropped = list(_dropped(top, unchosen, text))
    kept = replaced(text, ((start, end, "") for start, end in dropped))
    if dropped and dropped[-1][1] == len(text):  # it ends as the story does
        return joined([cut(kept, 0, len(kept.rstrip("\n"))), text[len(text.rstrip("\n")) :]])
    return kept


def omitted(entries: list[Entry], text: str) -> list[tuple[int, int]]:
    """Lists the ranges of a text that no export of the whole book has."""
    return list(_dropped(entries, set(), text))


def check_has_text(story: Story, chapters: Collection[int] | None) -> None:
    """Refuses an export of nothing but what is left out, and names chosen entries that are."""
    entries = numbered(story.entries())
    if chapters is None:
        if entries and not _has_book_text(story.entries()):
            raise TaleloomError("All of the story is left out. Put some of it back to export it.")
        return
    _unchosen(entries, chapters)  # checks the numbers
    chosen = [entries[number - 1] for number in sorted(chapters)]
    missing = [entry for entry in chosen if not _has_book_text([entry])]
    if not missing:
        return
    others = f" So are {len(missing) - 1:,} more of those chosen." if len(missing) > 1 else ""
    told = f"“{missing[0].label}” is left out of the book.{others}"
    if len(missing) == len(chosen):
        raise TaleloomError(f"{told} There is nothing to export until it is put back.")
    notify(told)


def _has_book_text(entries: list[Entry]) -> bool:
    """Tells whether any entry is in the book as more than a heading over what is left out."""
    return any(
        not entry.is_left_out and (not entry.children or _has_book_text(entry.children))
        for entry in entries
    )


def book_passages(story: Story) -> list[str]:
    """Gives the passages with what remains of each in the story itself. Some may be empty."""
    ranges = _dropped(story.entries(), _matter(story.entries()), story.text)
    dropped = [Span(start, end, "unread") for start, end in ranges]
    passages = []
    start = 0
    for passage in story.passages.items:
        end = start + len(passage.text)
        parts = readable_parts(start, end, dropped)
        passages.append("".join(story.passages.slice(*part) for part in parts))
        start = end
    return passages


def replaced(text: str, changes: Iterable[tuple[int, int, str]]) -> Styled:
    """Replaces ranges of a text. Each change is a start, an end and a new text, and they ascend.

    What comes in has the styles of what it replaces.
    """
    listed = list(changes)
    edges = [edge for start, end, _ in listed for edge in (start, end)]
    parts = cut_at(text, [0, *edges, len(text)])
    for index, (_, _, new) in enumerate(listed):
        old = parts[2 * index + 1]
        spans = (span._replace(start=0, end=len(new)) for span in old.spans)
        parts[2 * index + 1] = Styled(new, spans)
    return joined(parts)


def _unchosen(entries: list[Entry], chapters: Collection[int]) -> set[int]:
    """Gives the `id()` of each entry that is not chosen, nor within or around a chosen one.

    It refuses an empty choice, and numbers that the outline lacks.
    """
    if not chapters:
        raise TaleloomError("Choose at least one chapter.")
    if wrong := [number for number in chapters if not 1 <= number <= len(entries)]:
        raise TaleloomError(
            f"The outline has no entry {min(wrong)}. It has {len(entries):,}, counted from 1."
        )
    chosen = {id(entries[number - 1]) for number in chapters}
    around = {id(outer) for number in chapters for outer in outwards(entries[number - 1])}
    return {
        id(entry)
        for entry in entries
        if id(entry) not in around and chosen.isdisjoint(map(id, outwards(entry)))
    }


def _matter(entries: list[Entry]) -> set[int]:
    """Gives the `id()` of each entry of front or back matter."""
    return {id(entry) for entry in entries if entry.card.matter}


def _dropped(entries: list[Entry], unchosen: set[int], text: str) -> Iterator[tuple[int, int]]:
    """Yields the ranges of the text that the book omits, in order.

    They are the entries that are left out or unchosen, and scene breaks with nothing before them.
    """
    has_begun = False
    for index, entry in enumerate(entries):
        if entry.card.left_out or id(entry) in unchosen:
            is_under_heading = entry.parent is not None and not entry.line
            start = _after_gap(text, entry.start) if is_under_heading else entry.start
            yield start, entry.end
            continue
        is_inner = entry.parent is not None and entry.parent.role != "scene"
        if is_inner and not has_begun and not entry.is_headed:
            has_card_on_break = bool(entry.line and entry.card.stored)
            if index > 0 or has_card_on_break:  # its break would part it from nothing
                break_end = _after_gap(text, entry.start + len(entry.line))
                yield entry.start, min(entry.end, break_end)
        has_begun = True
        yield from _dropped(entry.children, unchosen, text)


def _after_gap(text: str, at: int) -> int:
    """Gives the position after the blank lines that begin at a position."""
    gap = GAP.match(text, at)
    return gap.end() if gap else at


def pictures_in_book(story: Story) -> list[str]:
    """Lists the marks of the pictures that the book shows, each once and in order."""
    return [mark for mark in dict.fromkeys(marks_in(book_text(story))) if story.picture(mark)]
