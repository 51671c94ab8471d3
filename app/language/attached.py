"""The small words that Korean, Hebrew and Arabic write onto another word, such as "in" and "the".

Texts must come without vowel points. No dictionary is asked, so a word that only looks as if it
had one attached is taken apart too.
"""

import re
from typing import NamedTuple

from taleloom.app.language import korean

LONGEST_PREFIX = 5  # letters
LONGEST_ENDING = 8
_HEBREW_OR_ARABIC = re.compile("[א-תء-ي]")
_PREFIX = re.compile(
    "ו?(?:ש|כש|מש|לכש)?(?:[בכל]|מ?ה?)"  # and, that, when, in, as, to, from, the
    "|[وف]?(?:[بك]?(?:ال)?|لل?)"  # and, so, with, as, the, to
)
_ARTICLES = ("ה", "ال", "لل")
_PRONOUN = re.compile("هما|ها|هم|هن|كما|كم|كن|نا|ه|ك|ي")  # Arabic: their, her, your, our, his, my
_SHORTEST_STEM = 2  # letters
_SHORTEST_ROOT = 3
_SHORTEST_SURE = 4  # a shorter rest is too often part of another word


class Stem(NamedTuple):
    """What is left of a word without something that seems to be attached to it."""

    text: str
    is_likely: bool  # to be a word itself


class Edges(NamedTuple):
    """A phrase as the part that never changes, and patterns for the letters around that."""

    before: str
    core: str
    after: str


def stems_of(word: str) -> list[Stem]:
    """Lists what a folded word may be without its prefixes, its particles or its pronoun."""
    if korean.SYLLABLE.match(word[-1:]):
        cuts = range(max(1, len(word) - LONGEST_ENDING), len(word))
        stems = (word[:cut] for cut in cuts if korean.are_particles(word[cut:], word[:cut]))
        return [Stem(stem, len(stem) >= _SHORTEST_STEM) for stem in stems]
    if not _HEBREW_OR_ARABIC.match(word):
        return []
    found = []
    for cut in range(min(LONGEST_PREFIX, len(word) - _SHORTEST_STEM) + 1):
        prefix = word[:cut]
        rest = word[cut:]
        if _PREFIX.fullmatch(prefix):
            shortest = _SHORTEST_ROOT if prefix.endswith(_ARTICLES) else _SHORTEST_SURE
            for stem in [rest, *_without_pronoun(rest)]:
                found.append(Stem(stem, len(stem) >= shortest))
    return [stem for stem in found if stem.text != word]


def _without_pronoun(word: str) -> list[str]:
    """Lists what a folded Arabic word may be without its pronoun, before which ة is written ت."""
    cuts = range(_SHORTEST_ROOT, len(word))
    stems = [word[:cut] for cut in cuts if _PRONOUN.fullmatch(word, cut)]
    return stems + [stem.removesuffix("ت") + "ه" for stem in stems if stem.endswith("ت")]


def is_prefix(letters: str, word: str) -> bool:
    """Tells whether the letters that are written onto the front of a word are prefixes."""
    return len(word) >= _SHORTEST_STEM and bool(_PREFIX.fullmatch(letters))


def is_ending(letters: str, word: str) -> bool:
    """Tells whether the letters that are written onto a word's end are particles or a pronoun."""
    if _PRONOUN.fullmatch(letters):
        return len(word) >= _SHORTEST_SURE
    return bool(korean.SYLLABLE.match(letters)) and korean.are_particles(letters, word)


def edges_of(phrase: str) -> Edges:
    """Sets apart the letters of a phrase that change when something is attached to it.

    A preposition swallows the start of an article, and a pronoun turns ة into ت.
    """
    before = ""
    after = ""
    if phrase.startswith("ال") and len(phrase) >= _SHORTEST_SURE:
        before = "(?:ا|(?<=ل))"
    elif phrase.startswith("ה") and len(phrase) > _SHORTEST_SURE:
        before = "(?:ה|(?<=[בכל]))"
    if phrase.endswith("ة") and len(phrase) >= _SHORTEST_SURE:
        after = f"(?:ة|ت(?={_PRONOUN.pattern}))"
    core = phrase[1:] if before else phrase
    return Edges(before, core[:-1] if after else core, after)
