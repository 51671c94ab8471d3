"""The words that a writer may have meant by another: by its sound, its keys or its stem."""

import re
import sys
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal

from rapidfuzz import process
from rapidfuzz.distance import OSA

from taleloom.app.language.english.british import american_for
from taleloom.app.language.english.confusions import CONFUSED, IRREGULAR_FORMS, sounds_of
from taleloom.app.language.english.word_forms import IRREGULAR_PASTS
from taleloom.app.language.folding import without_accents
from taleloom.app.language.guessing import base_of
from taleloom.backends.tokenizer.base import Tokenizer

# From the likeliest slip to the least likely. A "key" is one that was missed, doubled, swapped or
# hit for its neighbour, and a "letter" is any other wrong one.
Likeness = Literal["sound", "form", "key", "letter"]
SHORTEST_STEM = 3
LONGEST_ENDING = 3
LONGEST_WORD = 30
KEY_ROWS = ["qwertyuiop", "asdfghjkl", "zxcvbnm"]
_KEYS = {
    key: (row, at + row / 2) for row, keys in enumerate(KEY_ROWS) for at, key in enumerate(keys)
}
_WHOLE_WORD = re.compile(r" [^\W\d_]+")
_ENGLISH_ENDING = re.compile(r"(?:|e|y|e?s|ie[sd]|.?ed|d|.?ing|ly|'s|n|en)")


class Lookalikes:
    """Finds the words that resemble one, among those of a book and of a model's vocabulary."""

    def __init__(self, words: Iterable[str], tokenizer: Tokenizer, language: str) -> None:
        self._is_english = base_of(language) == "en"
        self._words = sorted({*words, *_whole_words(tokenizer)})
        self._by_length: dict[int, list[str]] = defaultdict(list)
        self._by_sound: dict[str, list[str]] = defaultdict(list)
        for word, sound in zip(self._words, self._sounds(self._words), strict=True):
            self._by_length[len(word)].append(word)
            self._by_sound[sound].append(word)
        self._listed: dict[str, dict[str, Likeness]] = defaultdict(dict)
        if self._is_english:
            self._list([*IRREGULAR_FORMS, *map(list, IRREGULAR_PASTS.items())], "form")
            self._list(CONFUSED, "sound")

    def of(self, word: str) -> dict[str, Likeness]:
        """Gives the words that resemble a folded one, each with the likeliest way that it does."""
        if len(word) > LONGEST_WORD:
            return {}
        (sound,) = self._sounds([word])
        found = dict(self._one_letter_away(word))
        found |= dict.fromkeys(self._by_sound.get(sound, []), "sound")
        found |= dict.fromkeys(self._forms_of(word), "form")
        found |= self._listed.get(word, {})
        spelling = american_for(word)
        return {other: how for other, how in found.items() if american_for(other) != spelling}

    def _list(self, groups: list[list[str]], likeness: Likeness) -> None:
        """Notes that the words of each group resemble each other."""
        for group in groups:
            for word in group:
                self._listed[word] |= dict.fromkeys(group, likeness)

    def _sounds(self, words: list[str]) -> list[str]:
        """Respells words by their sound. Outside English, only accents and doubles are dropped."""
        if self._is_english:
            return sounds_of(words)
        plain = without_accents("\n".join(words))
        return re.sub(r"(.)\1", r"\1", plain).split("\n") if words else []

    def _one_letter_away(self, word: str) -> Iterator[tuple[str, Likeness]]:
        """Yields the words with one letter more, fewer or other, or with two swapped."""
        for length in range(len(word) - 1, len(word) + 2):
            words = self._by_length.get(length, [])
            near = process.extract(word, words, scorer=OSA.distance, score_cutoff=1, limit=None)
            for other, _, _ in near:
                changed = [pair for pair in zip(word, other, strict=False) if pair[0] != pair[1]]
                is_replaced = length == len(word) and len(changed) == 1
                yield other, "letter" if is_replaced and not _are_neighbours(*changed[0]) else "key"

    def _forms_of(self, word: str) -> Iterator[str]:
        """Yields the words that differ from one only in a short ending."""
        for size in range(max(SHORTEST_STEM, len(word) - LONGEST_ENDING - 1), len(word) + 1):
            stem = word[:size]
            if not self._is_ending(word[size:]):
                continue
            first = bisect_left(self._words, stem)
            last = bisect_left(self._words, stem + chr(sys.maxunicode))
            for other in self._words[first:last]:
                if self._is_ending(other[size:]):
                    yield other

    def _is_ending(self, letters: str) -> bool:
        """Tells whether some letters could be an ending of a word's form."""
        return bool(_ENGLISH_ENDING.fullmatch(letters)) if self._is_english else len(letters) <= 2


@lru_cache(maxsize=1)
def _whole_words(tokenizer: Tokenizer) -> list[str]:
    """Lists the words in small letters that a model has single tokens for."""
    pieces = (piece.decode(errors="replace") for piece in tokenizer.pieces)
    return [piece[1:] for piece in pieces if _WHOLE_WORD.fullmatch(piece) and piece.islower()]


def _are_neighbours(letter: str, other: str) -> bool:
    """Tells whether two letters have keys that touch."""
    if letter not in _KEYS or other not in _KEYS:
        return False
    return all(abs(one - two) <= 1 for one, two in zip(_KEYS[letter], _KEYS[other], strict=True))
