"""Decides which of the changes that a model has tried are worth the writer's look.

A change must gain more the rarer its kind of slip is, and more again where the book has the same
words together elsewhere, as it does with a dialect or a turn of its own.
"""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise

from taleloom.app.checking.finding import Finding
from taleloom.app.checking.proofreading.changes import OF_MARKS, Change, Slip
from taleloom.app.checking.proofreading.memory import Memory
from taleloom.app.checking.proofreading.quotation_marks import reopening
from taleloom.app.checking.prose import Paragraph, Prose, lowered
from taleloom.app.text.speech import CLOSERS, open_quotes
from taleloom.app.text.spelling import LETTERS

LEAST_GAIN: dict[Slip, float] = {
    "sound": 2.5,
    "form": 4,
    "key": 4.5,
    "letter": 10,
    "missing": 4.5,
    "doubled": 2,
    "opener": -2,
    "closer": -2,
    "unclosed": 1,
}
GOING_ON = 1  # nats more, for an open quotation that the next paragraph may go on with
FAMILIAR = 1  # nats more, times the logarithm of how often the book has the same pairs of words
KEPT_TO = 3  # times that a slip comes beside the same word, after which it is the book's way
COMMON_WORDS = 200
NEAR = 12  # characters, within which two changes mend the same slip
REACH = 40  # characters that are searched for the word on each side
MESSAGES: dict[Slip, str] = {
    "sound": "“{old}” may be meant for “{new}”.",
    "form": "“{new}” may be the right form here.",
    "key": "“{old}” may be a slip for “{new}”.",
    "letter": "“{old}” may be a slip for “{new}”.",
    "missing": "A word may be missing: “{new}”.",
    "doubled": "“{new}” stands here twice.",
    "opener": "An opening quotation mark may be missing.",
    "closer": "A closing quotation mark may be missing.",
    "unclosed": "A closing quotation mark may be missing.",
}


def slips_in(prose: Prose, memory: Memory) -> Iterator[Finding]:
    """Yields the slips in those paragraphs of a book that a model has read."""
    if not memory:
        return
    memory.follow(piece.text for piece in prose.pieces)
    found = list(_changes_in(prose, memory))
    turns = Counter(turn for piece, change in found for turn in _turns_of(piece.text, change))
    for piece, change in found:
        if all(turns[turn] < KEPT_TO for turn in _turns_of(piece.text, change)):
            old = piece.text[change.start : change.end]
            message = MESSAGES[change.slip].format(old=old, new=change.new)
            start = piece.start + change.start
            yield Finding(start, start + len(old), "slip", old, message, change.new)


def _changes_in(prose: Prose, memory: Memory) -> Iterator[tuple[Paragraph, Change]]:
    """Yields each change that gains enough, with its paragraph."""
    judge = Judge(prose)
    reopened = None
    for piece, following in pairwise([*prose.pieces, Paragraph(0, "")]):
        tried = memory.changes(piece.text)
        changes = judge.slips(piece, following.text, tried)
        if reopened:
            changes = [reopened, *(each for each in changes if each.slip != "opener")]
        goes_on = _goes_on(tried, changes) and judge.is_whole(piece)
        reopened = reopening(piece.text, following.text) if goes_on else None
        yield from ((piece, change) for change in changes)


def _turns_of(text: str, change: Change) -> list[tuple[str, ...]]:
    """Gives a change of a word together with the word before it, and with the word after it."""
    if change.slip in (*OF_MARKS, "doubled"):
        return []
    before, after = _neighbours(text, change)
    words = (lowered(text[change.start : change.end]), lowered(change.new))
    return [*((word, *words) for word in before), *((*words, word) for word in after)]


def _neighbours(text: str, change: Change) -> tuple[list[str], list[str]]:
    """Gives the word before a change and the word after it, each in a list that may be empty."""
    before = LETTERS.findall(lowered(text[max(0, change.start - REACH) : change.start]))
    after = LETTERS.findall(lowered(text[change.end : change.end + REACH]))
    return before[-1:], after[:1]


def _goes_on(tried: list[Change], kept: list[Change]) -> bool:
    """Tells whether a paragraph ends within a quotation that the model would not close."""
    return any(each.slip == "unclosed" for each in tried) and all(
        each.slip != "unclosed" for each in kept
    )


class Judge:
    """Weighs changes by what one book has elsewhere."""

    def __init__(self, prose: Prose) -> None:
        self._pairs = Counter(chain.from_iterable(map(pairwise, prose.words)))
        self._commonest = {word for word, _ in prose.counts.most_common(COMMON_WORDS)}
        self._whole = set(prose.paragraphs)

    def slips(self, piece: Paragraph, following: str, changes: list[Change]) -> list[Change]:
        """Lists the changes of a paragraph that mend a slip: for each slip, the best."""
        weighed = [each._replace(gain=self.margin(piece, following, each)) for each in changes]
        kept: list[Change] = []
        for change in sorted(weighed, key=lambda each: -each.gain):
            if change.gain > 0 and not any(_are_rivals(change, other) for other in kept):
                kept.append(change)
        return sorted(kept)

    def margin(self, piece: Paragraph, following: str, change: Change) -> float:
        """Gives the nats by which a change gains more than it must."""
        margin = change.gain - LEAST_GAIN[change.slip]
        if change.slip == "form" and self._is_dialect(piece.text, change):
            return -math.inf
        if change.slip not in OF_MARKS:
            return margin - FAMILIAR * self.familiarity(piece.text, change)
        if not self.is_whole(piece):
            return -math.inf
        goes_on = change.slip == "unclosed" and following[:1] in CLOSERS
        return margin - GOING_ON * goes_on

    def _is_dialect(self, text: str, change: Change) -> bool:
        """Tells whether speech has a common word after one that the book often has it after.

        A model that has read “they was” once expects it again, so only the first is doubted.
        """
        word = lowered(text[change.start : change.end])
        before, _ = _neighbours(text, change)
        is_kept_to = word in self._commonest and self._pairs["".join(before), word] >= KEPT_TO
        is_regular = word.startswith(lowered(change.new)) or lowered(change.new).startswith(word)
        return is_kept_to and not is_regular and bool(open_quotes(text[: change.start]))

    def is_whole(self, piece: Paragraph) -> bool:
        """Tells whether a piece is a whole paragraph, in which marks should pair up."""
        return piece in self._whole

    def familiarity(self, text: str, change: Change) -> float:
        """Measures how often the book has, elsewhere, the pairs of words that a change parts."""
        before, after = _neighbours(text, change)
        old = pairwise(before + LETTERS.findall(lowered(text[change.start : change.end])) + after)
        new = set(pairwise(before + LETTERS.findall(lowered(change.new)) + after))
        counts = [max(1, self._pairs[pair]) for pair in old if pair not in new]
        return sum(map(math.log, counts)) / max(1, len(counts))


def _are_rivals(change: Change, other: Change) -> bool:
    """Tells whether two changes would mend the same slip."""
    if change.slip in OF_MARKS and other.slip in OF_MARKS:
        return True
    return change.start - NEAR < other.end and other.start < change.end + NEAR
