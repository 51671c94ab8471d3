"""The words of a text that say what it is about, and the terms by which an index finds them."""

import re
from collections.abc import Iterable
from functools import lru_cache

import regex

from taleloom.app.language.attached import stems_of
from taleloom.app.language.english.stop_words import STOP_WORDS
from taleloom.app.language.english.word_forms import stem_of
from taleloom.app.language.folding import folded
from taleloom.app.text.prose import KANA_AND_HAN, RUN_TOGETHER

PIECE = 3  # clusters, of a script whose words run together
_MARK = r"[\p{M}\uff9e\uff9f]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{KANA_AND_HAN}{RUN_TOGETHER}]]"
_SIGN = rf"[\w&&[{KANA_AND_HAN}]]{_MARK}*"
_SPACED = rf"{_LETTER}(?:{_LETTER}|{_MARK}|[\xad\u200c\u200d]+(?={_LETTER}))*"
# A consonant with the vowels before it, around it and after it. No word begins or ends inside one.
_CLUSTER = rf"[เ-ไເ-ໄ]?[\w&&[{RUN_TOGETHER}]](?:[\u1039\u17d2]\p{{L}}|{_MARK}|[ะาำະາຳ])*"
_RUN = regex.compile(f"(?:{_CLUSTER})+", regex.V1)
_WORD = regex.compile(f"{_SPACED}|{_SIGN}|{_RUN.pattern}", regex.V1)
_UNIT = regex.compile(f"{_SPACED}|{_SIGN}|{_CLUSTER}", regex.V1)
_NEEDS_FOLDING = re.compile("[^\0-\x7f\u2010-\u2027]")  # all but ASCII and punctuation


def words_in(text: str) -> list[str]:
    """Lists the words of a text in order, each once whatever its case.

    Each kana or Han character is one, and so is a whole run of a script such as Thai.
    """
    by_lower_case = {word.lower(): word for word in _WORD.findall(text)}
    return list(by_lower_case.values())


def whole_key_words(text: str) -> list[str]:
    """Lists the words of a text, each once, but for English stop words.

    In other languages, the index gives a word little weight for being common in the book.
    """
    return [word for word in words_in(text) if word.lower() not in STOP_WORDS]


def key_words(text: str) -> list[str]:
    """Lists a text's key words, each once, with those that run together cut into pieces."""
    pieces = (piece for word in whole_key_words(text) for piece in pieces_of(word))
    return list(dict.fromkeys(pieces))


def pieces_of(word: str) -> list[str]:
    """Cuts a run of a script such as Thai into pieces that overlap. Other words stay whole."""
    units = _UNIT.findall(word)
    return ["".join(units[at : at + PIECE]) for at in range(max(1, len(units) - PIECE + 1))]


def weight_of(word: str) -> float:
    """Gives how much of a word something counts as. Pieces overlap, so each counts less."""
    return 1 / PIECE if len(_UNIT.findall(word)) == PIECE else 1


def indexed(text: str) -> str:
    """Spells a text for an index: folded, with a space after each term."""
    if not _NEEDS_FOLDING.search(text):
        return text
    return " ".join(map(_terms_of, _UNIT.findall(text)))


@lru_cache(maxsize=2**16)
def _terms_of(unit: str) -> str:
    """Gives a word folded, and then what it may be without whatever is attached to it."""
    plain = folded(unit)
    return " ".join([plain, *(stem.text for stem in stems_of(plain))])


def sought(word: str) -> list[str]:
    """Lists the terms, or the phrases of terms, by any of which an indexed text has a word."""
    plain = " ".join(map(folded, _UNIT.findall(word)))
    return [plain, *(stem.text for stem in stems_of(plain) if stem.is_likely)]


def places_of(words: Iterable[str], text: str) -> list[tuple[int, int]]:
    """Finds where a text has one of the words, in any form that the index would find."""
    units = list(_UNIT.finditer(text))
    terms = [set(_stemmed(_terms_of(unit[0]))) for unit in units]
    phrases = [_stemmed(phrase) for word in words for phrase in sought(word)]
    places = [
        (units[at].start(), units[at + len(phrase) - 1].end())
        for phrase in filter(None, phrases)
        for at in range(len(units) - len(phrase) + 1)
        if all(term in terms[at + step] for step, term in enumerate(phrase))
    ]
    return _merged(places)


def _stemmed(terms: str) -> list[str]:
    """Splits terms at their spaces, and takes any English ending off each."""
    return [stem_of(term) if term.isascii() else term for term in terms.split()]


def _merged(places: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Sorts ranges, and joins those that overlap."""
    merged: list[tuple[int, int]] = []
    for start, end in sorted(places):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
