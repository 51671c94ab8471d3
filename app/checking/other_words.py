"""Finds other words for one in a sentence.

The model reads the sentence, and then its beginning once more as a rewording. Most of all it
expects the same word again, and next to that those of the same meaning and form. Each is then tried
with what follows it.
"""

import re
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

import numpy as np

from taleloom.app.checking.prose import Paragraph, lowered, spelled_like
from taleloom.app.language import prompts
from taleloom.app.language.english.stop_words import STOP_WORDS
from taleloom.app.models.loading import LoadedModel
from taleloom.app.models.reader import Branch, Reader, reader_for
from taleloom.app.story.content.pictures import MARK
from taleloom.app.story.editing.formatting import line_at
from taleloom.app.story.story import Story
from taleloom.app.text.spelling import LETTERS
from taleloom.backends.interface.model import Floats
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.tokenizer.base import Tokenizer

NEEDS_LOCAL = "Other words need a model on this computer, since a server gives only text."
WANTED = 10
TRIED = 16
SEARCHED = 200  # of the likeliest tokens
WORDS_BEFORE = 8
WORDS_AFTER = 6
LONGEST_WORD = 60
REACH = 400  # characters on each side, for the sentence
MOST_TOKENS = 4  # of a word
LEAST_CONTINUED = -1.2  # the log-probability of a token that carries a word on
SHARED_START = 4  # letters, from which on a word that begins another is a form of it
_FIRST_PIECE = re.compile(r" [^\W\d_]+")


class Place(NamedTuple):
    """A word, and what stands on each side of it in its sentence."""

    start: int
    before: str
    word: str
    after: str

    @property
    def end(self) -> int:
        """Where the word ends in the story."""
        return self.start + len(self.word)


def place_at(story: Story, position: int) -> Place:
    """Gives the word at a position, or refuses if there is none."""
    first, last = line_at(story, position, REACH)
    first = max(first, position - REACH)
    text = MARK.sub(" ", story.passages.slice(first, min(last, position + REACH)))
    for sentence in Paragraph(first, text).sentences():
        for word in LETTERS.finditer(sentence.text):
            start = sentence.start + word.start()
            if start <= position <= start + len(word[0]) and len(word[0]) <= LONGEST_WORD:
                before = " ".join(sentence.text[: word.start()].split(" ")[-WORDS_BEFORE - 1 :])
                after = " ".join(sentence.text[word.end() :].split(" ")[: WORDS_AFTER + 1])
                return Place(start, before, word[0], after)
    raise TaleloomError("Put the cursor in a word.")


def other_words(
    loaded: LoadedModel,
    place: Place,
    is_word: Callable[[str], bool] = bool,
    stopped: Callable[[], bool] = lambda: False,
) -> list[str]:
    """Lists up to ten words for a place, the best first. `is_word` knows the language's words."""
    if loaded.server:
        raise TaleloomError(NEEDS_LOCAL)
    tokenizer = loaded.local.tokenizer
    sentence = place.before + place.word + place.after
    beginning = place.before.rstrip(" \"“‘'«„(—-")
    prompt = prompts.REWORDING.format(sentence=sentence, word=place.word, beginning=beginning)
    tokens = tokenizer.started(tokenizer.encode(prompt.rstrip()))
    following = tokenizer.encode_within(place.after or ".")[0]
    with closing(reader_for(loaded, stopped)) as reader:
        (row,) = reader.read(tokens, [list(range(loaded.local.vocabulary_size))])
        firsts = _first_tokens(tokenizer, row, place.word, _unwanted(prompt, place.word))
        begun = [([token], float(row[token])) for token in firsts]
        scores = _finished(tokenizer, reader, len(tokens), begun, following, is_word)
    best = (
        spelled_like(word, place.word) for word in sorted(scores, key=lambda each: -scores[each])
    )
    return [word for word in dict.fromkeys(best) if not _is_form_of(word, place.word)][:WANTED]


def _unwanted(prompt: str, word: str) -> set[str]:
    """Gives the words that a model expects for other reasons than their meaning.

    It repeats those of its prompt, and a word such as "the" or "was" would begin a longer phrase.
    """
    if lowered(word) in STOP_WORDS:
        return set()
    repeated = {lowered(each) for each in LETTERS.findall(prompt)}
    return {*STOP_WORDS, *repeated, *(f"{each}s" for each in repeated)}


def _first_tokens(tokenizer: Tokenizer, row: Floats, word: str, unwanted: set[str]) -> list[int]:
    """Lists the likeliest tokens that begin another word of the same case."""
    count = min(SEARCHED, len(row))
    likeliest = np.argpartition(row, -count)[-count:]
    tokens = []
    for token in likeliest[np.argsort(-row[likeliest])].tolist():
        piece = _spelled(tokenizer, [token])
        if lowered(piece[1:]) in unwanted:
            continue
        is_alike = _FIRST_PIECE.fullmatch(piece) and piece[1].isupper() == word[0].isupper()
        if is_alike and not _is_form_of(piece[1:], word) and not word.startswith(piece[1:]):
            tokens.append(token)
    return tokens[:TRIED]


def _finished(
    tokenizer: Tokenizer,
    reader: Reader,
    length: int,
    begun: list[tuple[list[int], float]],
    following: int,
    is_word: Callable[[str], bool],
) -> dict[str, float]:
    """Carries words on to their ends, and scores each together with the token that follows."""
    scores = {}
    for _ in range(MOST_TOKENS):
        unfinished = []
        read = reader.following([Branch(length, tokens) for tokens, _ in begun])
        for (tokens, score), row in zip(begun, read, strict=True):
            word = _spelled(tokenizer, tokens).strip()
            best = int(row.argmax())
            if _spelled(tokenizer, [best]).isalpha() and row[best] > LEAST_CONTINUED:
                unfinished.append(([*tokens, best], score + float(row[best])))
            elif is_word(word) and (len(word) > 1 or not word.isascii()):
                scores[word] = score + float(row[following])
        begun = unfinished
        if len(scores) > WANTED:
            break
    return scores


def _spelled(tokenizer: Tokenizer, tokens: list[int]) -> str:
    """Gives the text of some tokens."""
    return b"".join(tokenizer.spell(tokens)).decode(errors="replace")


def _is_form_of(other: str, word: str) -> bool:
    """Tells whether one word is the other, or the other with another ending."""
    shorter, longer = sorted([lowered(other), lowered(word)], key=len)
    stem = shorter[: max(SHARED_START, len(shorter) - 2)]
    return shorter == longer or (len(shorter) >= SHARED_START and longer.startswith(stem))
