"""British spellings beside American ones. Most pairs are those of the package breame."""

import re

from breame.data.spelling_constants import BRITISH_ENGLISH_SPELLINGS

from taleloom.app.language.folding import without_accents

_FURTHER_PAIRS = dict(
    pair.split(":")
    for pair in """dreamt:dreamed learnt:learned leant:leaned leapt:leaped spelt:spelled
    smelt:smelled spilt:spilled spoilt:spoiled axe:ax kerb:curb kerbs:curbs cheque:check
    cheques:checks storey:story storeys:stories whisky:whiskey towards:toward afterwards:afterward
    gaol:jail moustache:mustache cosy:cozy mum:mom maths:math""".split()  # noqa: SIM905
)
_AMERICAN: dict[str, str] = BRITISH_ENGLISH_SPELLINGS | _FURTHER_PAIRS
# These American spellings are also British words of another meaning, so a book may have both.
_OF_TWO_MEANINGS = re.compile(
    r"(?:check|curb|draft|meter|practic|program|stor[yi]|tire|licens|dis[ck]|ton\b|mom|math).*"
)
# Each respells a British form that the pairs lack.
_RULES = [
    (re.compile("(?<=..)our(?!$)"), "or"),
    (re.compile("(?<=...[iy])s(?=e|ing|ation)"), "z"),
]
# Words that the dictionaries lack, each with one that they have.
_RECENT = {"wifi": "WiFi", "livestream": "stream", "smartwatch": "watch"}


def plain_spellings(word: str) -> list[str]:
    """Lists what any English dictionary may have for a possessive, a recent or an accented word."""
    if word.endswith("'s"):  # which the dictionaries have only for nouns
        return [word.removesuffix("'s")]
    if not word.isascii():
        return [without_accents(word)]
    return [_RECENT[word.lower()]] if word.lower() in _RECENT else []


def american_spellings(word: str) -> list[str]:
    """Lists what an American dictionary may have for a word, if that is British."""
    small = word.lower().removesuffix("'s")
    spellings = [_AMERICAN.get(small, word), *(rule.sub(new, word) for rule, new in _RULES)]
    return [each for each in spellings if each != word] + plain_spellings(word)


def american_for(word: str) -> str:
    """Gives the American spelling of a word in small letters, if that can only be the same word."""
    american = _AMERICAN.get(word, word)
    return word if american != word and _OF_TWO_MEANINGS.fullmatch(american) else american
