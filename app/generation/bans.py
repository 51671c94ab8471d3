"""What may not be written. Every id comes from the loaded tokenizer."""

import re
from bisect import bisect_left
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from taleloom.app.generation.request import Ban, Request
from taleloom.app.text.prose import joins, lower
from taleloom.backends.interface.model import AnyModel
from taleloom.backends.tokenizer.base import Tokenizer

_WITHIN_A_WORD: WeakKeyDictionary[Tokenizer, NDArray[np.intp]] = WeakKeyDictionary()


def banned_ids(model: AnyModel, request: Request) -> NDArray[np.intp]:
    """Lists the tokens that may be written nowhere in a passage.

    An answer may hold no control token but one that ends the model's turn or begins another.
    """
    tokenizer = model.tokenizer
    settings = request.settings
    # Where one token is both BOS and EOS, sampling it can only mean the end.
    banned = [*(tokenizer.bos_ids - tokenizer.eos_ids), *tokenizer.suppressed_ids]
    banned += range(len(tokenizer.pieces), model.vocabulary_size)
    if settings.use_default_badwordids:
        banned += [*tokenizer.end_ids, *tokenizer.special_ids, *tokenizer.thought_ids]
        banned += tokenizer.ids_containing("[]\r")
    if request.banned_signs:
        banned += tokenizer.ids_containing(request.banned_signs)
    if request.is_answer:
        banned += tokenizer.control_ids - tokenizer.end_ids - tokenizer.turn_ids
        banned += tokenizer.thought_ids
    if settings.single_line:
        banned += tokenizer.ids_containing("\n\r")
    ids = np.array(banned, np.intp)
    return ids[ids < model.vocabulary_size]


def ids_within_a_word(model: AnyModel) -> NDArray[np.intp]:
    """Lists the tokens that cannot follow a space which the writer has already typed."""
    tokenizer = model.tokenizer
    if tokenizer not in _WITHIN_A_WORD:
        pieces = tokenizer.pieces[: model.vocabulary_size]
        within = (id_ for id_, piece in enumerate(pieces) if not piece.startswith(b" "))
        ids = [id_ for id_ in within if id_ not in tokenizer.end_ids]
        _WITHIN_A_WORD[tokenizer] = np.array(ids, np.intp)
    return _WITHIN_A_WORD[tokenizer]


class PhraseBans:
    """Finds banned phrases in text, as substrings and in any case.

    An opening is banned only as the text's first words. Phrases that may not begin `within_words`
    seldom hold text back.
    """

    def __init__(
        self, phrases: tuple[str, ...], opening: str = "", *more: str, within_words: bool = True
    ) -> None:
        self._within_words = within_words
        self._openings = tuple(filter(None, [opening, *more]))
        lowered = {lower(phrase) for phrase in phrases}
        self._whole = re.compile("|".join(map(re.escape, lowered)) or "(?!)")
        self._sorted = sorted(lowered)
        self._longest = max(map(len, lowered), default=0)

    def find(self, text: str, checked: int) -> int | None:
        """Finds where the first banned phrase begins, given that `checked` characters hold none."""
        words = text.lstrip()
        if words.startswith(self._openings):
            return len(text) - len(words)
        start = max(0, checked - self._longest)
        tail = lower(text[start:])
        offset = 0
        while found := self._whole.search(tail, offset):
            if self._may_begin_at(text, start + found.start()):
                return start + found.start()
            offset = found.start() + 1
        return None

    def find_opening(self, text: str) -> int:
        """Finds from where on the text could still become a banned phrase, or gives its length."""
        if any(opening.startswith(text.lstrip()) for opening in self._openings):
            return 0
        start = max(0, len(text) - self._longest)
        tail = lower(text[start:])
        for offset in range(len(tail)):
            following = bisect_left(self._sorted, tail[offset:])
            is_begun = "".join(self._sorted[following : following + 1]).startswith(tail[offset:])
            if is_begun and self._may_begin_at(text, start + offset):
                return start + offset
        return len(text)

    def _may_begin_at(self, text: str, place: int) -> bool:
        """Tells whether a phrase counts if it begins at a place."""
        return self._within_words or not place or not joins(text[place - 1], text[place])


class Bans:
    """All that one request's passages may not hold."""

    def __init__(self, request: Request) -> None:
        self._strict: list[Ban] = list(request.bans)
        self._slips = request.slips
        if request.settings.ban or request.banned_opening or request.preambles:
            phrases = request.settings.ban
            self._strict.append(PhraseBans(phrases, request.banned_opening, *request.preambles))

    def __bool__(self) -> bool:
        return bool(self._strict or self._slips)

    def find(self, text: str, checked: int) -> int | None:
        """Finds where the first banned thing begins, given that `checked` characters hold none."""
        places = (ban.find(text, checked) for ban in self._strict)
        return min((place for place in places if place is not None), default=None)

    def find_slip(self, text: str, checked: int) -> int | None:
        """Finds where the first slip begins, after `checked` characters."""
        return self._slips.find(text, checked) if self._slips else None

    def find_opening(self, text: str) -> int:
        """Finds from where on the text could still be taken back, or gives its length."""
        bans = [*self._strict, self._slips] if self._slips else self._strict
        return min(ban.find_opening(text) for ban in bans)
