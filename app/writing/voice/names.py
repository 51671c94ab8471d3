"""Tells which tokens of a text spell names, which a voice must leave alone."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from taleloom.backends.tokenizer.base import Tokenizer

LEAST_SHARE_WITHIN = 0.2  # of a word's capitals, that stand within a sentence
_WORD = re.compile(r"[^\W\d_]+")
_AFTER_A_WORD = re.compile(r"(?<=\w )[^\W\d_]+")


def names_in(texts: Iterable[str]) -> set[str]:
    """Gives the words that have a capital within a sentence, or that never lack one."""
    words = Counter[str]()
    within = Counter[str]()
    for text in texts:
        words.update(_WORD.findall(text))
        within.update(_AFTER_A_WORD.findall(text))
    return {
        word
        for word, count in words.items()
        if word[0].isupper() and len(word) > 1
        if word.lower() not in words or within[word] >= LEAST_SHARE_WITHIN * count
    }


def are_of_names(tokenizer: Tokenizer, tokens: list[int], names: set[str]) -> NDArray[np.bool_]:
    """Marks the tokens of a text that spell any part of a name."""
    pieces = tokenizer.spell(tokens)
    ends = np.fromiter(accumulate(map(len, pieces)), np.intp, len(pieces))
    text = b"".join(pieces).decode(errors="surrogateescape")
    marked = np.zeros(len(tokens), np.bool_)
    done = 0
    offset = 0  # in bytes
    for word in _WORD.finditer(text):
        if word[0] in names:
            offset += len(text[done : word.start()].encode(errors="surrogateescape"))
            done = word.start()
            last_byte = offset + len(word[0].encode()) - 1
            first, last = np.searchsorted(ends, [offset, last_byte], side="right")
            marked[first : last + 1] = True
    return marked
