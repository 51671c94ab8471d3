"""The list of phrases that models wear out. Those that the writer uses are not banned.

In a phrase, X, Y, Z or … stands for a few words of the same clause, as in “not X, but Y”.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from taleloom.app.context.excerpt import Excerpt
from taleloom.app.generation.bans import PhraseBans
from taleloom.app.generation.request import Ban, Request
from taleloom.app.language.english.worn_phrases import WORN_PHRASES
from taleloom.app.settings import preferences
from taleloom.app.settings.groups import MAX_ITEM_LENGTH, GenerationSettings
from taleloom.app.text.prose import lower
from taleloom.backends.system.errors import TaleloomError

LONGEST_GAP = 48  # characters
MOST_GAPS = 2  # in a phrase, between its words
_PLACEHOLDER = re.compile(r"\b[XYZ]\b|…|\.\.\.")
_GAP = rf"[^.,;:!?\n—–\"“”]{{1,{LONGEST_GAP}}}"
_PAUSES = ",;:.—–"
_PAUSE = re.compile(f" ?[{_PAUSES}] ?")


def worn_phrases() -> list[str]:
    """Lists the writer's worn phrases, or the usual ones until they have changed the list."""
    stored = preferences.WORN_PHRASES.get()
    if stored is None:
        return list(WORN_PHRASES)
    return [each for each in stored if isinstance(each, str) and 0 < len(each) <= MAX_ITEM_LENGTH]


def keep_worn_phrases(lines: str) -> None:
    """Saves a list of phrases, one to a line. It is refused if it could not serve as bans."""
    phrases = tuple(line.strip() for line in lines.splitlines() if line.strip())
    checked = GenerationSettings(ban=phrases).ban
    for phrase in checked:
        if not 0 < len(_parts_of(phrase)) <= MOST_GAPS + 1:
            raise TaleloomError(f"“{phrase}” needs words, with up to {MOST_GAPS} gaps between.")
    if not preferences.WORN_PHRASES.set(list(dict.fromkeys(checked))):
        raise TaleloomError("The list cannot be saved: the settings folder cannot be written.")


@dataclass(frozen=True)
class WornPattern:
    """The ban on a phrase with gaps. Only its last words are taken back, so the sense stands."""

    before: re.Pattern[str]  # all that leads up to the last words, at the end of a text
    last_words: str

    def find(self, text: str, checked: int) -> int | None:
        """Finds where the phrase's last words begin, given that `checked` characters hold none."""
        start = max(0, checked - len(self.last_words))
        tail = _folded(text[start:])
        place = -1
        while (place := tail.find(self.last_words, place + 1)) >= 0:
            after = tail[place + len(self.last_words) :]
            if after and not after[0].isalnum() and self.leads_up(text, start + place):
                return start + place
        return None

    def find_opening(self, text: str) -> int:
        """Finds from where on the text could still become the last words, or gives its length."""
        start = max(0, len(text) - len(self.last_words))
        tail = _folded(text[start:])
        for offset in range(len(tail)):
            if self.last_words.startswith(tail[offset:]) and self.leads_up(text, start + offset):
                return start + offset
        return len(text)

    def leads_up(self, text: str, place: int) -> bool:
        """Tells whether all but the phrase's last words stand before a place."""
        reach = max(0, place - len(self.before.pattern) - MOST_GAPS * LONGEST_GAP)
        return bool(self.before.search(_folded(text[reach:place])))


def with_worn_phrases_banned(request: Request, excerpt: Excerpt) -> Request:
    """Bans the worn phrases that are not in the writer's text or plan, if the settings say so."""
    if not request.settings.ban_worn_phrases:
        return request
    listed = tuple(worn_phrases())
    texts = [excerpt.beat, *(excerpt.plan.texts if excerpt.plan else [])]
    if excerpt.own_words:
        texts += [piece for _, piece in excerpt.own_words.pieces()]
    used = {phrase for text in texts for phrase in _used_in(text, listed)}
    unused = tuple(phrase for phrase in listed if phrase not in used)
    return replace(request, bans=(*request.bans, *_bans_of(unused)))


def places_of_worn_phrases(text: str) -> Iterator[tuple[int, int, str]]:
    """Yields the start and the end of each phrase of several words in a text, and the phrase.

    Of a phrase with gaps, it gives the last words.
    """
    folded = _folded(text)
    for phrase in worn_phrases():
        parts = _parts_of(phrase)
        pattern = _pattern_of(phrase)
        words = pattern.last_words if pattern else "".join(parts[:1])
        if not pattern and " " not in words:
            continue
        start = -1
        while (start := folded.find(words, start + 1)) >= 0:
            end = start + len(words)
            is_whole = (
                not folded[start - 1 : start].isalnum() and not folded[end : end + 1].isalnum()
            )
            if is_whole and (not pattern or pattern.leads_up(text, start)):
                yield start, end, phrase


@lru_cache(maxsize=4)
def _bans_of(phrases: tuple[str, ...]) -> list[Ban]:
    """Makes one ban of the phrases without gaps, and one for each of the others."""
    plain = [parts[0] for parts in map(_parts_of, phrases) if len(parts) == 1]
    spellings = [*plain, *(words.replace("'", "’") for words in plain)]
    patterns = filter(None, map(_pattern_of, phrases))
    return [PhraseBans(tuple(spellings), within_words=False), *patterns]


@lru_cache(maxsize=8192)
def _used_in(text: str, phrases: tuple[str, ...]) -> list[str]:
    """Lists the phrases that a text has. It is remembered, so a long book is searched once."""
    folded = _folded(text)
    found = (phrase for phrase in phrases if all(part in folded for part in _words_of(phrase)))
    return [
        phrase
        for phrase in found
        if not (pattern := _pattern_of(phrase)) or pattern.find(text, 0) is not None
    ]


def _folded(text: str) -> str:
    """Gives a text in small letters and with straight apostrophes, every character in its place."""
    return lower(text).replace("’", "'")


@cache
def _parts_of(phrase: str) -> list[str]:
    """Cuts a phrase at its gaps. A gap at either end says nothing, and is dropped."""
    parts = (_folded(part).strip() for part in _PLACEHOLDER.split(phrase))
    return [part for part in parts if part.strip(_PAUSES)]


@cache
def _words_of(phrase: str) -> list[str]:
    """Lists the runs of words that a text must have to hold a phrase."""
    parts = _parts_of(phrase)
    return parts if len(parts) == 1 else [part.strip(_PAUSES + " ") for part in parts]


@cache
def _pattern_of(phrase: str) -> WornPattern | None:
    """Makes the ban for a phrase with gaps, in which any pause stands for any other."""
    parts = _parts_of(phrase)
    if not 1 < len(parts) <= MOST_GAPS + 1:
        return None
    expressions = []
    for part in parts:
        is_after_pause = part[0] in _PAUSES
        expressions.append(_PAUSE.pattern if is_after_pause else " ")
        expressions.append(re.escape(part.lstrip(_PAUSES + " ")) + " " + _GAP)
    before = r"\b" + "".join(expressions[1:-1]) + r"\Z"
    return WornPattern(re.compile(before), parts[-1].lstrip(_PAUSES + " "))
