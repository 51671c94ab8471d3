"""Finds an uncommon word that comes again within a few lines."""

import re
from collections.abc import Iterator

from taleloom.app.checking.finding import Finding
from taleloom.app.checking.prose import Prose, lowered
from taleloom.app.language.english.rates import english_rate
from taleloom.app.language.english.stop_words import STOP_WORDS
from taleloom.app.text.prose import counted
from taleloom.app.text.spelling import LETTERS

NEAR_WORDS = 30
NEAREST = 3  # words; one that is repeated sooner is repeated on purpose
SHORTEST = 5  # letters
COMMON_IN_ENGLISH = 3e-5
COMMON_IN_THE_BOOK = 3e-4  # such a word is what the book is about, or a pet word
FEW = 6  # uses, which never make a word common
_ENDING = re.compile(r"(?<=....)(?:'s|ing|ed|ly|es|e|s)$")


def echoes(prose: Prose) -> Iterator[Finding]:
    """Yields the second word of each echo."""
    stems = _stems_of_uncommon_words(prose)
    last: dict[str, int] = {}  # where each stem was met, in words
    done = 0
    for paragraph, words in zip(prose.paragraphs, prose.words, strict=True):
        found = []
        for index, word in enumerate(words):
            if stem := stems.get(word):
                distance = done + index - last.get(stem, -NEAR_WORDS - 1)
                last[stem] = done + index
                if NEAREST <= distance <= NEAR_WORDS:
                    found.append((index, distance))
        places = list(LETTERS.finditer(lowered(paragraph.text))) if found else []
        for index, distance in found:
            start, end = places[index].span()
            text = paragraph.text[start:end]
            message = f"“{text}” echoes a word {counted(distance, 'word')} before."
            yield Finding(paragraph.start + start, paragraph.start + end, "echo", text, message)
        done += len(words)


def _stems_of_uncommon_words(prose: Prose) -> dict[str, str]:
    """Gives the stem of each word that a reader would notice twice. A name is none."""
    names = {lowered(name) for name in prose.names}
    most = max(FEW, COMMON_IN_THE_BOOK * prose.counts.total())
    stems = {}
    for word, count in prose.counts.items():
        if len(word) < SHORTEST or count > most or word.removesuffix("'s") in names:
            continue
        if not prose.is_english:
            stems[word] = word
        elif word not in STOP_WORDS and "'" not in word and english_rate(word) < COMMON_IN_ENGLISH:
            stems[word] = _ENDING.sub("", word)
    return stems
