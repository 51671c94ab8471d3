"""Tells whether a text has moved on since a synopsis was written of it. A typo does not count."""

import re
import zlib
from collections.abc import Callable, Iterator

from taleloom.app.story.content.passages import Passages
from taleloom.app.story.derived.withholding import readable_parts, withheld
from taleloom.app.story.outline.entries import Entry, all_of
from taleloom.app.story.story import Story

SAMPLED = 24  # sentences
MOST_CHANGED = 0.15  # as a share of those
MOST_GROWTH = 0.05  # as a share of the text
MOST_GROWN = 1000  # characters
WITHOUT = " without "  # ends a fingerprint, before the number of entries in it that were left out
_SENTENCE = re.compile(r"[^.!?。\n]+")


def fingerprint(text: str) -> str:
    """Gives a text's length and the lowest checksums of its sentences, which are a fair sample."""
    sentences = {each.strip().encode(errors="replace") for each in _SENTENCE.findall(text)}
    lowest = sorted({zlib.crc32(each) for each in sentences if each})[:SAMPLED]
    return " ".join([str(len(text.strip())), *(f"{number & 0xFFFF:x}" for number in lowest)])


def is_stale(text: str, sketch: str) -> bool:
    """Tells whether a text has grown, shrunk or changed much since a fingerprint was taken."""
    size, *now = fingerprint(text).split()
    old_size, *then = sketch.split() or ["0"]
    grown = abs(int(size) - int(old_size)) if old_size.isdecimal() else MOST_GROWN
    is_changed = len(set(now) ^ set(then)) > 2 * MOST_CHANGED * max(len(now), len(then))
    return is_changed or grown >= min(MOST_GROWTH * int(size), MOST_GROWN)


def body_of(entry: Entry) -> tuple[int, int]:
    """Gives the range of an entry without its heading, which may be renamed or numbered anew."""
    return entry.start + len(entry.line), entry.end


def is_outrun(story: Story, entry: Entry) -> bool:
    """Tells whether the synopsis that an entry shows is the model's, and out of date."""
    return entry.card.is_by_model and not ReadableBook(story).fits(entry, entry.card.summary_of)


class ReadableBook:
    """The texts and synopses of entries, as far as a model may read them. Any thread may use it."""

    def __init__(self, story: Story) -> None:
        self._passages = Passages(list(story.passages.items), story.passages.next_id)
        self._unread = withheld(story)
        self._told: dict[Entry, str] = {}

    def body(self, entry: Entry) -> str:
        """Gives an entry's text, without its heading and without what is left out in it."""
        unread = [] if entry.is_aside else self._unread
        parts = readable_parts(*body_of(entry), unread)
        return "".join(self._passages.slice(start, end) for start, end in parts)

    def sketch(self, entry: Entry) -> str:
        """Gives the fingerprint to keep with a synopsis that is written of an entry."""
        count = _left_out_in(entry)
        return fingerprint(self.body(entry)) + (f"{WITHOUT}{count}" if count else "")

    def fits(self, entry: Entry, sketch: str) -> bool:
        """Tells whether a synopsis with this fingerprint was written of the entry as it stands."""
        sketch, _, count = sketch.partition(WITHOUT)
        if (count or "0") != str(_left_out_in(entry)):
            return False
        return not is_stale(self.body(entry), sketch)

    def synopsis_of(self, entry: Entry) -> str:
        """Gives the synopsis that a model may read of an entry of the book.

        One that the model wrote of other text may tell what has since been left out, here or
        elsewhere. So while anything is left out, it is read only if it is up to date.
        """
        card = entry.card
        if not self._unread or not card.is_by_model:
            return card.shown_synopsis
        if entry not in self._told:
            self._told[entry] = card.summary if self.fits(entry, card.summary_of) else ""
        return self._told[entry]

    def synopses_of(
        self, entries: list[Entry], newer: Callable[[Entry], str | None] = lambda entry: None
    ) -> Iterator[str]:
        """Yields the synopsis of each entry, or else those within it. A `newer` one comes first."""
        for entry in entries:
            if entry.is_aside:
                continue
            if synopsis := newer(entry) or self.synopsis_of(entry):
                yield synopsis
            else:
                yield from self.synopses_of(entry.children, newer)


def _left_out_in(entry: Entry) -> int:
    """Counts the entries within this one that are marked as left out."""
    return sum(inner.card.left_out for inner in all_of(entry.children))
