"""Finds the words and phrases that a book keeps coming back to."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, pairwise
from statistics import mode
from typing import NamedTuple

from taleloom.app.checking.finding import Finding
from taleloom.app.checking.prose import Prose, lowered
from taleloom.app.language.english.rates import english_rate
from taleloom.app.language.english.stop_words import STOP_WORDS
from taleloom.app.language.english.word_forms import DETERMINERS
from taleloom.app.text.search import find_all
from taleloom.app.text.spelling import LETTERS

MOST_WORDS = 12
MOST_PHRASES = 20
LEAST_USES = 5
LEAST_RATIO = 8  # to ordinary English
LEAST_RATE = 2e-7  # that any word is taken to have there
NOUNS_SHARE = 0.2  # of a word's uses that follow a word such as "the"
SHORTEST_PHRASE = 3  # words
LONGEST_PHRASE = 6
SMALL_WORDS = 60  # of the book's commonest, in a language without a list of them
UNSEEN = {"said", "asked"}  # by readers, however often they come
_WORD_OR_SIGN = re.compile(rf"({LETTERS.pattern})|\S")  # which gives nothing for a sign


class Habit(NamedTuple):
    """A pet word or phrase."""

    text: str
    uses: int
    ratio: float | None = None  # of a word's rate to that in ordinary English

    @property
    def message(self) -> str:
        """Says how often the book has it."""
        told = f"The book has “{self.text}” {self.uses:,} times"
        if self.ratio is None:
            return f"{told}."
        return f"{told}, which is {self.ratio:,.0f} times its rate in ordinary English."


def habits_of(prose: Prose) -> list[Habit]:
    """Lists the pet phrases, and in English the pet words. Each has the most striking first."""
    names = {lowered(name) + ending for name in prose.names for ending in ["", "'s"]} - {"i"}
    found = [*_phrases(prose, names), *(_words(prose, names) if prose.is_english else [])]
    return [each._replace(text=_as_spelled(prose.text, each.text)) for each in found]


def habits(prose: Prose) -> Iterator[Finding]:
    """Yields the first use of each habit."""
    for habit in habits_of(prose):
        places = find_all(prose.text, habit.text, whole_words=True)
        for start, end in islice((each for each in places if prose.holds(each[0])), 1):
            yield Finding(start, end, "habit", prose.text[start:end], habit.message)


def _as_spelled(text: str, words: str) -> str:
    """Gives some words with the capitals that most of their first uses have."""
    places = islice(find_all(text, words, whole_words=True), LEAST_USES)
    return mode([text[start:end] for start, end in places] or [words])


def _words(prose: Prose, names: set[str]) -> list[Habit]:
    """Lists the words, other than nouns, that the book has far more often than English does."""
    total = prose.counts.total()
    pairs = chain.from_iterable(map(pairwise, prose.words))
    as_nouns = Counter(word for before, word in pairs if before in DETERMINERS)
    scores = {}
    for word, count in prose.counts.items():
        is_plain = word in names or word in STOP_WORDS or word in UNSEEN or "'" in word
        if count < LEAST_USES or is_plain or len(word) < 4 or as_nouns[word] > NOUNS_SHARE * count:
            continue
        ratio = count / total / max(LEAST_RATE, english_rate(word))
        if ratio >= LEAST_RATIO:
            scores[Habit(word, count, ratio)] = count * math.log(ratio)
    return sorted(scores, key=lambda each: -scores[each])[:MOST_WORDS]


def _phrases(prose: Prose, names: set[str]) -> list[Habit]:
    """Lists the runs of words that come far more often than their words' own rates explain."""
    counts = prose.counts
    total = counts.total()
    commonest = {word for word, _ in counts.most_common(SMALL_WORDS)}
    small = STOP_WORDS | UNSEEN if prose.is_english else commonest
    scores = {}
    for words, count in _repeated_runs(prose).items():
        if names.isdisjoint(words) and not small.issuperset(words) and words[-1] not in DETERMINERS:
            expected = total * math.prod(max(1, counts[word]) / total for word in words)
            scores[" ".join(words), count] = math.sqrt(count) * math.log(count / expected)
    kept: list[Habit] = []
    for text, count in sorted(scores, key=lambda each: -scores[each]):
        pairs = set(pairwise(text.split()))
        if len(kept) < MOST_PHRASES and all(
            pairs.isdisjoint(pairwise(each.text.split())) for each in kept
        ):
            kept.append(Habit(text, count))
    return kept


def _repeated_runs(prose: Prose) -> dict[tuple[str, ...], int]:
    """Counts the runs of words, with no sign between them, that come often enough."""
    words = list(
        chain.from_iterable(
            _WORD_OR_SIGN.findall(lowered(each.text) + ".") for each in prose.paragraphs
        )
    )
    runs = list(zip(*(words[at:] for at in range(SHORTEST_PHRASE)), strict=False))
    often = {run for run, count in Counter(runs).items() if count >= LEAST_USES and all(run)}
    counts = Counter(
        tuple(words[start : start + size])
        for start, run in enumerate(runs)
        if run in often
        for size in range(SHORTEST_PHRASE, LONGEST_PHRASE + 1)
    )
    return {run: count for run, count in counts.items() if count >= LEAST_USES and all(run)}
