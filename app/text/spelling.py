"""Checks spelling by a Hunspell dictionary, and knows a story's own names."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from rapidfuzz import process
from rapidfuzz.distance import OSA

from taleloom.app.settings.groups import LoreEntry
from taleloom.app.text.prose import UNSPACED
from taleloom.backends.system.errors import TaleloomError

LETTERS = re.compile(r"(?<![\w’])[^\W\d_]+(?:['’][^\W\d_]+)*(?!\w)")
SUGGESTIONS = 6
LONGEST_CHECKED = 48  # letters
LONGEST_ACRONYM = 4
SHORTEST_NOUN = 4  # in a compound that the dictionary lacks
MOST_PARTS = 4  # of a word with hyphens
_COMPOUND = re.compile(rf"{LETTERS.pattern}(?:-{LETTERS.pattern}){{0,{MOST_PARTS - 1}}}")
_POSSESSIVE = re.compile("['’]s$")


def read_dictionary(path: Path, name: str = "") -> Any:
    """Loads the two files of a dictionary, which `path` names without their suffixes."""
    from spylls.hunspell import Dictionary

    try:
        dictionary = Dictionary.from_files(str(path))
    except Exception as error:  # the library has no errors of its own
        raise TaleloomError(f"{name or path} is no Hunspell dictionary: {error}.") from error
    if not dictionary.dic.words:
        raise TaleloomError(f"{name or path} holds no words.")
    return dictionary


def without_possessive(word: str) -> str:
    """Gives a word without an English possessive ending."""
    return _POSSESSIVE.sub("", word)


class Speller:
    """A dictionary, with the words of one story. Any thread may ask it."""

    def __init__(
        self,
        dictionary: Any,
        respellings: Callable[[str], Iterable[str]] = lambda _: (),
        rate: Callable[[str], float] = lambda _: 0,
        joins_nouns: bool = False,
    ) -> None:
        """Wraps a dictionary.

        A word is also right if one of its `respellings` is. `rate` orders the suggestions.

        With `joins_nouns`, any two nouns make a word, as in German.
        """
        self._joins_nouns = joins_nouns
        self._dictionary = dictionary
        self._respellings = respellings
        self._rate = rate
        self._own: dict[str, str] = {}  # by their small letters
        self._is_known: dict[str, bool] = {}  # of the words that have been looked up
        self._near: dict[str, list[str]] = {}

    def learn(self, lore: Iterable[LoreEntry], words: Iterable[str]) -> None:
        """Replaces the story's own words: its lore's names and keys, and those the writer added."""
        texts = list(words)
        for entry in lore:
            texts += [entry.name, *entry.keys, *entry.secondary_keys]
        own = map(without_possessive, LETTERS.findall(" ".join(texts)))
        self._own = {_straight(word).lower(): word for word in own}

    def knows(self, word: str) -> bool:
        """Tells whether a word is the story's own or in the dictionary."""
        word = _straight(word)
        if word not in self._is_known:
            is_unchecked = not 1 < len(word) <= LONGEST_CHECKED or UNSPACED.search(word)
            is_acronym = word.isupper() and len(word) <= LONGEST_ACRONYM
            self._is_known[word] = bool(is_unchecked) or is_acronym or self._has(word)
        return self._is_known[word] or without_possessive(word).lower() in self._own

    def mistakes(self, text: str) -> Iterator[tuple[int, int]]:
        """Yields the start and the end of each misspelt word."""
        for found in _COMPOUND.finditer(text):
            if "-" not in found[0]:
                if not self.knows(found[0]):
                    yield found.span()
                continue
            parts = LETTERS.finditer(text, *found.span())
            wrong = [part.span() for part in parts if not self.knows(part[0])]
            if wrong and not self.knows(found[0]):
                yield from wrong

    def suggestions(self, word: str) -> list[str]:
        """Lists words that are one slip away: the story's own, and then the dictionary's."""
        bare = _straight(without_possessive(word))
        ending = word[len(bare) :]
        near = process.extract(bare.lower(), list(self._own), scorer=OSA.distance, score_cutoff=1)
        if bare not in self._near:
            self._near[bare] = self._in_dictionary(bare)
        found = [*(self._own[own] for own, _, _ in near), *self._near[bare]]
        apostrophe = "'" if "'" in word else "’"
        spelled = (_with_capitals(each, word).replace("'", apostrophe) + ending for each in found)
        return [each for each in dict.fromkeys(spelled) if each != word][:SUGGESTIONS]

    def correction(self, word: str) -> str | None:
        """Gives the likeliest correction of a word, if there is any."""
        return next(iter(self.suggestions(word)), None)

    def _has(self, word: str) -> bool:
        """Tells whether the dictionary has a word, as it is, as a short form or as two nouns."""
        if any(map(self._dictionary.lookup, [word, word + ".", *self._respellings(word)])):
            return True
        if not self._joins_nouns or not word.istitle():
            return False
        parts = (
            (word[:at], word[at:]) for at in range(SHORTEST_NOUN, len(word) - SHORTEST_NOUN + 1)
        )
        return any(
            self._is_plain_word(last.capitalize())
            and (self._is_plain_word(first) or self._is_plain_word(first.removesuffix("s")))
            for first, last in parts
        )

    def _in_dictionary(self, word: str) -> list[str]:
        """Lists the words that the dictionary's own kinds of slip lead to.

        Its search among all its words is left out, which takes seconds.
        """
        from spylls.hunspell.algo.suggest import Suggestion

        small = word.lower()
        edits = (
            each for each in self._dictionary.suggester.edits(small) if isinstance(each, Suggestion)
        )
        texts = dict.fromkeys([small, *(each.text for each in edits if each.kind != "uppercase")])
        forms = (form for text in texts for form in [text, text.capitalize()] if " " not in text)
        found: dict[str, str] = {}
        for form in forms:
            if form.lower() not in found and self._is_plain_word(form):
                found[form.lower()] = form
        unpunctuated = word.lower().replace("'", "")

        def rank(form: str) -> tuple[bool, float]:
            """Puts first a word that differs only in a capital or an apostrophe."""
            return form.lower().replace("'", "") != unpunctuated, -self._rate(form.lower())

        return sorted(found.values(), key=rank)

    def _is_plain_word(self, word: str) -> bool:
        """Tells whether the dictionary has a word in just this case, and not as a compound."""
        forms = self._dictionary.lookuper.good_forms(
            word, capitalization=False, allow_nosuggest=False, compound_forms=False
        )
        return any(forms)


def _straight(word: str) -> str:
    """Gives a word with the apostrophe that dictionaries have."""
    return word.replace("’", "'")


def _with_capitals(word: str, other: str) -> str:
    """Gives a word the capitals of another, besides its own."""
    if other.isupper():
        return word.upper()
    return word[0].upper() + word[1:] if other[0].isupper() else word
