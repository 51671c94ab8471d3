"""Finds the sentences of a directed passage that are written again before the writer sees them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from taleloom.app.context.excerpt import Excerpt
from taleloom.app.language.english import narration, summing_up
from taleloom.app.language.english.word_forms import tenseless
from taleloom.app.language.key_words import key_words
from taleloom.app.text.prose import sentence_ends
from taleloom.app.text.speech import without_speech

COPIED_WORDS = 6  # of a beat in a row, in any tense
REPEATED_WORDS = 8  # of the story in a row
RECENT_CHARACTERS = 2500  # of the story, that may not be repeated
# A sentence tells a later event if it has so many of that event's key words, and this share.
LEAST_TOLD_WORDS = 3
LEAST_TOLD_SHARE = 0.4
_WORD = re.compile(r"\w+(?:['’]\w+)?")
_UNFINISHED_WORD = re.compile(r"[\w'’]+\Z")

Run = tuple[str, ...]


class Slips:
    """The slips of one request's passages.

    A sentence slips if it changes the person or the tense, copies the plan or the story, sums up,
    or tells what is to come only later.
    """

    def __init__(self, excerpt: Excerpt) -> None:
        story = excerpt.text[-RECENT_CHARACTERS:]
        planned = [excerpt.beat, excerpt.also_scanned]
        if excerpt.plan:
            planned += excerpt.plan.texts
        self._lead = story.rpartition("\n")[2]
        # A line of speech in a beat is meant to be used as it stands.
        self._copied = {
            run for text in planned for run in _runs(without_speech(text), COPIED_WORDS)
        }
        self._repeated = set(_runs(story, REPEATED_WORDS))
        self._later_events = _later_events(excerpt)
        self._is_english = narration.is_english(f"{story} {excerpt.beat}")
        self._person = narration.person_of(excerpt.text)
        self._tense = narration.tense_of(excerpt.text)
        self._narrator = _narrators_name(excerpt) if self._person == "first" else None
        self._may_skip_time = bool(summing_up.SPEAKS_OF_TIME.search(excerpt.beat))

    def find(self, text: str, checked: int) -> int | None:
        """Finds where the first sentence that slips begins, after `checked` characters."""
        return next(self._slips(text, checked), None)

    def find_opening(self, text: str) -> int:
        """Finds where the sentence begins that is still being written."""
        line_start = text.rfind("\n") + 1
        ends = [end for end, is_certain in sentence_ends(text, line_start) if is_certain]
        return _first_letter(text, max(ends, default=line_start))

    def count(self, text: str) -> int:
        """Counts the sentences of a passage that slip."""
        return len(list(self._slips(text + " ", 0)))

    def loses_narrator(self, text: str) -> bool:
        """Tells whether a passage of a book in the first person is told all in the third."""
        told = "\n".join(map(without_speech, text.splitlines()))
        return self._person == "first" and narration.person_of(told) == "third"

    def _slips(self, text: str, checked: int) -> Iterator[int]:
        """Yields the start of each sentence that slips. The last may be unfinished."""
        text = _UNFINISHED_WORD.sub("", text)
        start = _first_letter(text, checked)
        ends = [end for end, _ in sentence_ends(text, start)]
        for end in [*ends, len(text)]:
            if start < end and self._is_slip(text, start, end, is_whole=end in ends):
                yield start
            start = _first_letter(text, end)

    def _is_slip(self, text: str, start: int, end: int, is_whole: bool) -> bool:
        """Tells whether one sentence of a passage slips."""
        sentence = text[start:end]
        if not self._copied.isdisjoint(_runs(sentence, COPIED_WORDS)):
            return True
        if not self._repeated.isdisjoint(_runs(sentence, REPEATED_WORDS)):
            return True
        if self._later_events and any(_tells(sentence, event) for event in self._later_events):
            return True
        paragraph = (self._lead + text[:end]).rpartition("\n")[2]
        told = without_speech(paragraph)[-len(sentence) :]
        return self._is_english and self._slips_in_telling(told, is_whole)

    def _slips_in_telling(self, told: str, is_whole: bool) -> bool:
        """Tells whether a sentence's English narration changes person or tense, or sums up."""
        told = narration.THOUGHT.sub(" ", told).partition("*")[0]
        if self._person == "third" and narration.FIRST_PERSON.search(told):
            return True
        if self._person in ("first", "third") and narration.SECOND_PERSON.search(told):
            return True
        if self._narrator and self._narrator.search(told):
            return True
        if summing_up.DRAWS_A_MORAL.search(told):
            return True
        if summing_up.SKIPS_TIME.search(told) and not self._may_skip_time:
            return True
        if not is_whole or not self._tense:
            return False
        verbs = narration.verbs_by_tense(told)
        return any(verbs.values()) and not verbs[self._tense]


def _first_letter(text: str, start: int) -> int:
    """Gives the first place from `start` on that holds no space, or else the text's length."""
    return len(text) - len(text[start:].lstrip())


def _runs(text: str, length: int) -> list[Run]:
    """Lists every run of so many of a text's words, without their tenses."""
    words = [tenseless(word.replace("’", "'")) for word in _WORD.findall(text)]
    return [tuple(words[start : start + length]) for start in range(len(words) - length + 1)]


def key_stems(text: str) -> set[str]:
    """Gives a text's key words without their tenses."""
    return {tenseless(word) for word in key_words(text)}


def _later_events(excerpt: Excerpt) -> list[set[str]]:
    """Gives the key words of each later beat and each following sentence, but for those at hand."""
    following = excerpt.following
    edges = [0, *(end for end, _ in sentence_ends(following)), len(following)]
    events = [following[start:end] for start, end in pairwise(edges)]
    at_hand = [excerpt.beat, excerpt.also_scanned, excerpt.point_of_view]
    if excerpt.plan:
        events += excerpt.plan.to_come
        at_hand += excerpt.plan.done
    known = key_stems(" ".join(at_hand))
    return [stems for event in events if (stems := key_stems(event) - known)]


def _tells(sentence: str, event: set[str]) -> bool:
    """Tells whether a sentence has so many of an event's key words that it tells the event."""
    shared = key_stems(sentence) & event
    return len(shared) >= max(LEAST_TOLD_WORDS, LEAST_TOLD_SHARE * len(event))


def _narrators_name(excerpt: Excerpt) -> re.Pattern[str] | None:
    """Makes a pattern for the name of the one who says “I”, if the card gives just a name."""
    words = excerpt.point_of_view.split()
    if not words or not all(word.istitle() for word in words):
        return None
    return re.compile(rf"\b{re.escape(' '.join(words))}\b")
