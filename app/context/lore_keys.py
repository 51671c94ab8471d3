"""Whether a lore key occurs in a text, however either of them is typed."""

import re
import unicodedata
from functools import lru_cache

from taleloom.app.context.lore_patterns import PatternSearch, is_pattern
from taleloom.app.language.attached import (
    LONGEST_ENDING,
    LONGEST_PREFIX,
    edges_of,
    is_ending,
    is_prefix,
)
from taleloom.app.language.folding import caseless, without_optional_marks
from taleloom.app.settings.groups import LoreEntry
from taleloom.app.text.prose import UNSPACED, joins

BOTH = " && "  # joins keys that must all occur
_ALIKE = {
    "'": "‘’‚‛ʼʻʹ′`´＇׳",
    '"': "“”„‟״",
    "-": "‐‑‒–−⁃﹣－֊־゠",
    " ": "\u200b",
    "": "\u200c\u200d\u200e\u200f\u2060\ufeff",
}
_USUAL = {ord(other): usual for usual, others in _ALIKE.items() for other in others}
_SOFT_HYPHEN = re.compile("\u00ad\n?")
_IDLE_SPACE = re.compile(f"(?<={UNSPACED.pattern}) (?={UNSPACED.pattern})")
_BETWEEN_WORDS = "(?: |- ?)"
_WORD_BREAK = re.compile(f"(?<=[^ ]){_BETWEEN_WORDS}(?=[^ ])")


def needed_by(key: str) -> list[str]:
    """Splits a key into the keys that must all occur for it."""
    return [part for part in map(str.strip, key.split(BOTH)) if part]


def _plain(text: str, exact_case: bool) -> str:
    """Spells a text as it is compared, with one form of each quote, dash and space."""
    text = _SOFT_HYPHEN.sub("", without_optional_marks(text)).translate(_USUAL)
    text = _IDLE_SPACE.sub("", " ".join(text.split()))
    return text if exact_case else caseless(text)


def _words_of(key: str, exact_case: bool) -> list[str]:
    """Splits the part of a key that never changes into plain words, at spaces and hyphens."""
    return _WORD_BREAK.split(edges_of(_plain(key, exact_case)).core)


def _is_whole(match: re.Match[str]) -> bool:
    """Tells whether a match is whole words, but for any prefixes and particles."""
    text = match.string
    start, end = match.span()
    first = _edge_of_word(text, start, step=-1, most=LONGEST_PREFIX)
    last = _edge_of_word(text, end, step=1, most=LONGEST_ENDING)
    starts_word = first == start or is_prefix(text[first:start], match[0])
    return starts_word and (last == end or is_ending(text[end:last], match[0]))


def _edge_of_word(text: str, at: int, step: int, most: int) -> int:
    """Goes from a place to the edge of its word, but at most one letter beyond `most`."""
    for _ in range(most + 1):
        if 0 < at < len(text) and joins(text[at - 1], text[at]):
            at += step
    return at


@lru_cache(maxsize=2**18)
def _clue(key: str) -> str:
    """Gives a word that any text with the key must hold, which rules most keys out quickly."""
    parts = (part for part in needed_by(key) if not is_pattern(part) and "*" not in part)
    words = (word for part in parts for word in _words_of(part, exact_case=False))
    return max(words, key=len, default="")


class KeySearch:
    """Looks for lore keys in one text. Its asterisks count only for a key that has some."""

    def __init__(self, text: str, patterns: PatternSearch) -> None:
        self._text = unicodedata.normalize("NFC", text)
        self._patterns = patterns
        self._folded = _plain(self._text.replace("*", ""), exact_case=False)
        self._forms = {(False, False): self._folded}  # by the arguments of `_form`

    def first_of(self, keys: tuple[str, ...], entry: LoreEntry) -> str | None:
        """Finds the first of the keys that occurs, and gives it as a reason would quote it."""
        for key in keys:
            if _clue(key) in self._folded and (found := self._all_found(needed_by(key), entry)):
                return " and ".join(f"“{words}”" for words in found)
        return None

    def _all_found(self, keys: list[str], entry: LoreEntry) -> list[str]:
        """Gives the words that each key is found by, or nothing if any key is missing."""
        found = []
        for key in keys:
            if not (words := self._found(key, entry)):
                return []
            found.append(words)
        return found

    def _found(self, key: str, entry: LoreEntry) -> str | None:
        """Gives a key if it occurs by the entry's rules, or for a pattern, what it matches."""
        if is_pattern(key):
            return self._patterns.found(unicodedata.normalize("NFC", key), self._text)
        text = self._form(entry.exact_case, with_asterisks="*" in key)
        words = _words_of(key, entry.exact_case)
        if not any(words) or not all(word in text for word in words):
            return None
        before, _, after = edges_of(_plain(key, entry.exact_case))
        pattern = before + _BETWEEN_WORDS.join(map(re.escape, words)) + after
        for match in re.finditer(pattern, text):
            if entry.substrings or _is_whole(match):
                return key
        return None

    def _form(self, exact_case: bool, with_asterisks: bool) -> str:
        """Gives the text as a key of this sort is compared with it, and remembers that."""
        if (exact_case, with_asterisks) not in self._forms:
            text = self._text if with_asterisks else self._text.replace("*", "")
            self._forms[exact_case, with_asterisks] = _plain(text, exact_case)
        return self._forms[exact_case, with_asterisks]
