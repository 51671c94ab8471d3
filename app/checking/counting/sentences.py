"""Finds sentences that are very long, and those that open alike."""

from collections.abc import Iterator
from itertools import groupby

from taleloom.app.checking.finding import Finding
from taleloom.app.checking.prose import Paragraph, Prose, lowered
from taleloom.app.text.prose import UNSPACED, count_words
from taleloom.app.text.spelling import LETTERS

LONG_SENTENCE = 60  # words
LONG_UNSPACED = 120  # characters, in a script without spaces
UNDERLINED = 40  # characters at the start of a long sentence
LEAST_ALIKE = 3  # sentences in a row


def long_sentences(prose: Prose) -> Iterator[Finding]:
    """Yields the beginning of each very long sentence."""
    for sentences in prose.sentences:
        for start, text in sentences:
            words = count_words(text) if len(text) > LONG_SENTENCE else 0
            if words > (LONG_UNSPACED if UNSPACED.search(text[:UNDERLINED]) else LONG_SENTENCE):
                beginning = text[:UNDERLINED].rsplit(" ", 1)[0]
                message = f"This sentence has {words:,} words."
                yield Finding(start, start + len(beginning), "long", beginning, message)


def same_openings(prose: Prose) -> Iterator[Finding]:
    """Yields the first word of the last sentence in each run that opens with one word."""
    for sentences in prose.sentences:
        if len(sentences) < LEAST_ALIKE:
            continue
        for word, group in groupby(map(_first_word, sentences), lambda each: lowered(each.text)):
            run = list(group)
            if word and len(run) >= LEAST_ALIKE:
                last = run[-1]
                message = f"{len(run)} sentences in a row open with “{last.text}”."
                yield Finding(last.start, last.end, "opening", last.text, message)


def _first_word(sentence: Paragraph) -> Paragraph:
    """Gives a sentence's first word, which is empty if it has none."""
    word = LETTERS.search(sentence.text)
    return Paragraph(sentence.start + word.start(), word[0]) if word else Paragraph(0, "")
