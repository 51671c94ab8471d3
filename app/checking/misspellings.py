"""Finds the misspelt words of a whole book."""

from collections import Counter
from collections.abc import Iterable, Iterator

from taleloom.app.checking.finding import Finding
from taleloom.app.checking.prose import Paragraph
from taleloom.app.story.derived.names import LEAST_MENTIONS
from taleloom.app.text.spelling import Speller, without_possessive


def misspellings(paragraphs: Iterable[Paragraph], speller: Speller) -> Iterator[Finding]:
    """Yields each misspelt word, but for names that the book keeps using.

    None has a correction yet, since finding one takes a while.
    """
    found = [
        (paragraph.start + start, paragraph.text[start:end])
        for paragraph in paragraphs
        for start, end in speller.mistakes(paragraph.text)
    ]
    counts = Counter(_name_of(word) for _, word in found)
    for start, word in found:
        if not word[0].isupper() or counts[_name_of(word)] < LEAST_MENTIONS:
            message = f"The dictionary does not have “{word}”."
            yield Finding(start, start + len(word), "spelling", word, message)


def _name_of(word: str) -> str:
    """Gives a word without a possessive ending, and one in capitals as a name is spelled."""
    name = without_possessive(word)
    return name.title() if name.isupper() else name
