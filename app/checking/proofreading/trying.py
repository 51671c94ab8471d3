"""Has a model read some paragraphs, and tries the changes that its surprise points to.

The reading gives the chance of each change's first token. The most promising are glanced at, which
takes about one token each, and only the best of those are read with the words that follow them.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import pairwise
from typing import NamedTuple

from taleloom.app.checking.proofreading.block import Block
from taleloom.app.checking.proofreading.changes import Change, Slip
from taleloom.app.checking.proofreading.lookalikes import Lookalikes
from taleloom.app.checking.proofreading.quotation_marks import mark_changes
from taleloom.app.checking.prose import Prose, lowered, spelled_like
from taleloom.app.language.english.stop_words import STOP_WORDS
from taleloom.app.models.loading import LoadedModel
from taleloom.app.models.reader import reader_for
from taleloom.app.text.spelling import LETTERS

FOLLOWING_TOKENS = 6  # that are read after a change
SMALL_WORDS = 100  # of the book's commonest, which are tried as missing ones
LONGEST_SMALL_WORD = 5
EXTRA_TOKEN = 2.5  # nats, as a guess for each token of a word after its first
GLANCED_SHARE = 0.3  # changes for each token of the text
READ_SHARE = 0.03
LEAST_TRIED = 4  # changes more than those shares
MOST_FOR_A_WORD = 3
LEAST_PROMISE = -8
LEAST_GLANCE = -7
# Nats by which each kind of slip is rare. These and the weights below are from a logistic fit.
RARITY: dict[Slip, float] = {"sound": 3, "form": 4, "key": 5, "letter": 10, "missing": 5}
MISSING_CHANCE = 1.3  # the weight of a missing word's own chance
MISSING_SURPRISE = 0.35  # and that of the surprise at the word after it


class Option(NamedTuple):
    """A word that could stand in another's place, or before it."""

    word: str
    slip: Slip
    first_token: int
    cost: float  # of its other tokens


class Place(NamedTuple):
    """A word of the text, with its tokens."""

    start: int
    end: int
    first: int
    last: int  # the token after its own
    options: list[Option]


class Trier:
    """Tries changes to the paragraphs of one book."""

    def __init__(self, loaded: LoadedModel, prose: Prose, stopped: Callable[[], bool]) -> None:
        self._loaded = loaded
        self._stopped = stopped
        self._tokenizer = loaded.local.tokenizer
        self._prose = prose
        self._lookalikes = Lookalikes(prose.counts, self._tokenizer, prose.language)
        self._apostrophe = "’" if prose.text.count("’") > prose.text.count("'") else "'"
        self._options: dict[tuple[str, str], list[Option]] = {}
        small = {word for word, _ in prose.counts.most_common(SMALL_WORDS)}
        if prose.is_english:
            small = {word for word in STOP_WORDS if len(word) > 1 or word in "ai"}
        spelled = (self._spelled(word, "x") for word in sorted(small))
        self._small_words = [
            self._option(" ", word, "missing")
            for word in spelled
            if len(word) <= LONGEST_SMALL_WORD
        ]

    def changes(self, lead: str, paragraphs: list[str]) -> list[list[Change]]:
        """Gives the changes that were tried in each paragraph, with their gains."""
        text = "".join(f"{each}\n\n" for each in [lead, *paragraphs] if each)
        starts = [len(lead) + 2 * bool(lead)]
        for paragraph in paragraphs:
            starts.append(starts[-1] + len(paragraph) + 2)
        marks = [
            change._replace(
                start=change.start + start,
                end=change.end + start,
                reach=change.reach and change.reach + start,
            )
            for start, paragraph in zip(starts, paragraphs, strict=False)
            for change in mark_changes(paragraph)
        ]
        with closing(reader_for(self._loaded, self._stopped)) as reader:
            block = Block(self._loaded, reader, text)
            found = self._tried(block, starts[0], marks)
        changes: list[list[Change]] = [[] for _ in paragraphs]
        for change in found:
            index = bisect_right(starts, change.start) - 1
            changes[index].append(change.moved(-starts[index]))
        return changes

    def _tried(self, block: Block, start: int, marks: list[Change]) -> list[Change]:
        """Reads a block, and scores the changes from a position on that are worth it."""
        places = list(self._places(block, start))
        certain = [
            each for each in [*marks, *_doubles(block.text, places)] if each.end <= block.end
        ]
        wanted: dict[int, list[int]] = defaultdict(list)
        for place in places:
            wanted[place.first] += [option.first_token for option in place.options]
        for change in certain:
            wanted[block.token_at(change.start)].append(
                block.tokens_of(change, FOLLOWING_TOKENS)[0]
            )
        block.read(wanted, first=block.token_at(start))
        size = len(block.tokens) - block.token_at(start)
        promising = _promising(block, places)[: LEAST_TRIED + int(GLANCED_SHARE * size)]
        glanced = block.scored(promising, following=lambda each: int(each.slip != "missing"))
        ranked = sorted(((each.gain - RARITY[each.slip], each) for each in glanced), reverse=True)
        best = [each for promise, each in ranked if promise > LEAST_GLANCE]
        chosen = certain + best[: LEAST_TRIED + int(READ_SHARE * size)]
        return block.scored(chosen, following=lambda _: FOLLOWING_TOKENS)

    def _places(self, block: Block, start: int) -> Iterator[Place]:
        """Yields each word of a block, with what could stand there. A name is not replaced."""
        text = block.text
        for word in LETTERS.finditer(text, start, block.end):
            first = block.token_at(word.start())
            before = text[block.starts[first] : word.start()]
            options = []
            is_name = word[0] in self._prose.names and word[0] != "I"
            is_elided = text[word.end() : word.end() + 1] in ("'", "’")
            if not is_name and not is_elided:
                options += self._options_for(before, word[0])
            is_within = before == " " and text[word.start() - 2] not in '.!?"”'
            if is_within:
                options += self._small_words
            yield Place(*word.span(), first, block.token_at(word.end() - 1) + 1, options)

    def _options_for(self, before: str, word: str) -> list[Option]:
        """Lists the words that resemble one, whose first token begins with `before`."""
        if (before, word) not in self._options:
            is_pronoun = self._prose.is_english and lowered(word).partition("'")[0] == "i"
            self._options[before, word] = [
                self._option(before, self._spelled(other, "x" if is_pronoun else word), likeness)
                for other, likeness in self._lookalikes.of(lowered(word)).items()
            ]
        return self._options[before, word]

    def _spelled(self, word: str, like: str) -> str:
        """Gives a lowered word with the book's apostrophe, and with the capitals that it needs."""
        is_pronoun = self._prose.is_english and word.partition("'")[0] == "i"
        return spelled_like(word, "I" if is_pronoun else like).replace("'", self._apostrophe)

    def _option(self, before: str, word: str, slip: Slip) -> Option:
        """Describes a word that would follow the beginning of a token."""
        first, *others = self._tokenizer.encode_within(before + word)
        return Option(word, slip, first, EXTRA_TOKEN * len(others))


def _promising(block: Block, places: list[Place]) -> list[Change]:
    """Lists the changes that the reading alone speaks for, the best first."""
    found = []
    for place in places:
        word = block.text[place.start : place.end]
        surprise = block.surprise(place.first, place.last)
        own = []
        for option in place.options:
            chance = block.chance(place.first, option.first_token) - option.cost
            is_added = option.slip == "missing"
            promise = (
                MISSING_CHANCE * chance + MISSING_SURPRISE * surprise
                if is_added
                else chance + surprise
            )
            promise -= RARITY[option.slip]
            if promise > LEAST_PROMISE:
                new = f"{option.word} {word}" if is_added else option.word
                own.append(Change(place.start, place.end, new, option.slip, promise))
        found += sorted(own, key=lambda each: -each.gain)[:MOST_FOR_A_WORD]
    return sorted(found, key=lambda each: -each.gain)


def _doubles(text: str, places: list[Place]) -> Iterator[Change]:
    """Yields a change for each word that stands twice in a row."""
    for first, second in pairwise(places):
        word = text[first.start : first.end]
        if lowered(text[first.end : second.end]) == " " + lowered(word):
            yield Change(first.start, second.end, word, "doubled")
