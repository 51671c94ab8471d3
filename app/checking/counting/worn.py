"""Finds the worn phrases in a book."""

from collections.abc import Iterator

from taleloom.app.checking.finding import Finding
from taleloom.app.checking.prose import Prose
from taleloom.app.writing.worn_phrases import places_of_worn_phrases


def worn(prose: Prose) -> Iterator[Finding]:
    """Yields each place that has a phrase of the list. Its single words are left to the writer."""
    for start, end, phrase in places_of_worn_phrases(prose.text):
        if prose.holds(start):
            yield Finding(
                start, end, "worn", prose.text[start:end], f"“{phrase}” is a worn phrase."
            )
