"""How often ordinary English has each word. The counts are pyspellchecker's, of film subtitles."""

from collections import Counter
from functools import cache


def english_rate(word: str) -> float:
    """Gives the share of all words that one has. It is given in small letters."""
    counts, total = _counts()
    return counts[word] / total


@cache
def _counts() -> tuple[Counter[str], int]:
    """Loads the count of each word, and their sum."""
    from spellchecker import SpellChecker

    counts = Counter(SpellChecker(language="en").word_frequency.dictionary)
    return counts, counts.total()
