"""Finds text, by the writer's very words or by a pattern."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from taleloom.app.text.prose import joins
from taleloom.backends.system.errors import TaleloomError

if TYPE_CHECKING:
    import regex

ALIKE = ["'‘’‚‛ʼ", '"“”„‟', " \u00a0\u202f"]
PATTERN_SECONDS = 1  # and as much again for each million characters
MOST_REPEATS = 100_000  # of all counts in a pattern multiplied, since each is spelled out
_REFERENCE = re.compile(r"[\\$](?P<number>\d\d?)|\\g<(?P<name>\w+)>|\\[n\\]")
_STRAIGHT = str.maketrans({curly: alike[0] for alike in ALIKE[:2] for curly in alike})
_REPEAT = re.compile(r"\{(\d+)")


def find_all(
    text: str, wanted: str, exact_case: bool = False, whole_words: bool = False
) -> Iterator[tuple[int, int]]:
    """Yields the start and the end of each place where a text has the wanted words.

    Straight and curly quotes are alike, and so are kinds of space. Whole words mean nothing in a
    script without word breaks.
    """
    if not wanted:
        return
    pattern = "".join(map(_pattern_for, wanted))
    for match in re.finditer(pattern, text, 0 if exact_case else re.IGNORECASE):
        start, end = match.span()
        if whole_words and (_is_inside_word(text, start) or _is_inside_word(text, end)):
            continue
        yield start, end


def find_pattern(
    text: str, pattern: str, exact_case: bool = False, whole_words: bool = False
) -> Iterator[tuple[int, int]]:
    """Yields each place that matches a regular expression, and refuses one that is too slow."""
    seconds = PATTERN_SECONDS * (1 + len(text) / 1e6)
    try:
        found = [
            each.span()
            for each in _compiled(pattern, exact_case).finditer(_straight(text), timeout=seconds)
        ]
    except TimeoutError as error:
        raise TaleloomError("That pattern takes too long. Make it simpler.") from error
    for start, end in found:
        is_partial = _is_inside_word(text, start) or _is_inside_word(text, end)
        if start < end and not (whole_words and is_partial):
            yield start, end


def filled_in(replacement: str, pattern: str, text: str, start: int, exact_case: bool) -> str:
    """Gives a replacement with the groups of the pattern's match at a place."""
    compiled = _compiled(pattern, exact_case)
    match = compiled.match(_straight(text), start)
    if not match:
        return replacement

    def group(named: re.Match[str]) -> str:
        """Gives the words of a group as the text has them, with its own quotes."""
        if named[0] == "\\\\":
            return "\\"
        name = named["number"] or named["name"]
        return text[slice(*match.span(int(name) if name.isdigit() else name))] if name else "\n"

    try:
        return _REFERENCE.sub(group, replacement)
    except IndexError as error:
        raise TaleloomError(f"The replacement does not fit the pattern: {error}.") from error


def _compiled(pattern: str, exact_case: bool) -> "regex.Pattern[str]":
    """Compiles a regular expression in which ^ and $ hold at each paragraph, or refuses it."""
    import regex

    if math.prod(max(1, int(count[:9])) for count in _REPEAT.findall(pattern)) > MOST_REPEATS:
        raise TaleloomError("That pattern repeats too often. Make it simpler.")
    try:
        return regex.compile(
            _straight(pattern), regex.MULTILINE | (0 if exact_case else regex.IGNORECASE)
        )
    except (regex.error, RecursionError) as error:
        raise TaleloomError(f"That is no pattern: {error}.") from error


@lru_cache(maxsize=2)
def _straight(text: str) -> str:
    """Gives a text with straight quotes and apostrophes, every character in its place."""
    return text.translate(_STRAIGHT)


def _pattern_for(character: str) -> str:
    """Gives the pattern that matches a character and those that are like it."""
    for alike in ALIKE:
        if character in alike:
            return f"[{alike}]"
    return re.escape(character)


def _is_inside_word(text: str, position: int) -> bool:
    """Tells whether a position lies between two letters of one word."""
    return 0 < position < len(text) and joins(text[position - 1], text[position])
