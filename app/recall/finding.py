"""Chooses passages by their likeness to a text: many for a search, and few or none for recall."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from taleloom.app.language.key_words import pieces_of, whole_key_words, words_in
from taleloom.app.recall.book import Book, Numbers
from taleloom.app.recall.index import Index, Likeness
from taleloom.app.story.content.passages import Passage
from taleloom.app.text.styled import Span
from taleloom.backends.interface.model import Floats
from taleloom.backends.system.errors import TaleloomError

# A snippet scores its likeness in meaning, and so much more for each rare word that it shares.
WORD_WEIGHT = 0.08
WORD_WEIGHT_ALONE = 0.2  # where it has no vector
ALL_WORDS = 0.3  # in a search, for having every word
# The least score for recall, for recall that the writer has cued, and for a search by meaning.
LEAST_UNASKED = 0.6
LEAST_ASKED = 0.25
LEAST_FOUND = 0.15
ALIKE = 0.25  # the likeness from which a passage is said to be close in meaning
BELOW_THE_BEST = 0.15  # a passage that scores so much less than another is not recalled beside it
RECALLED_CHARACTERS = [280, 140, 0, 0, 0]  # to which each is widened, from the best on
FOUND_CHARACTERS = 500  # which may be several paragraphs
# For a question: the weight of a word within so many snippets, and that of the neighbours' meaning.
AROUND = {0: 0.1, 2: 0.1, 8: 0.1, 40: 0.1}
MEANING_AROUND = np.full(5, 0.2, np.float32)
READ_CHARACTERS = 600
MOST_READ = 60
FIRST_TIME = re.compile(
    r"\b(when|where|chapter)\b.*\b(first|earliest)\b|\bfirst (time|mention|appear)"
    r"|première fois|ersten mal|erstmals|primera vez|primeira vez|prima volta|впервые",
    re.IGNORECASE,
)
EARLIEST = 4  # of the passages that come near the best, for such a question
NEAR_THE_BEST = 0.75  # of its score
SHORT = 50  # characters; a shorter snippet says little, however alike it is
MOST_RESULTS = 20
LONGEST_QUERY = 1000

Allowed = NDArray[np.bool_]  # of each snippet


@dataclass(frozen=True)
class Found:
    """A passage that a search or recall has found, with why it was."""

    text: str
    start: int
    chapter: str
    shared: Sequence[str] = ()  # the words, the rarest first
    is_alike: bool = False  # in meaning
    score: float = field(default=0, compare=False)
    books_back: int = 0  # in a series; `start` and `chapter` are of that book
    is_pinned: bool = False

    @property
    def described(self) -> dict[str, str | int]:
        """The passage as JSON."""
        where = {"books_back": self.books_back} if self.books_back else {}
        return {"text": self.text, "chapter": self.chapter, "start": self.start, **where}


def recalled(
    book: Book, likenesses: list[Likeness], *, before: int, unread: list[Span], is_asked: bool
) -> list[Found]:
    """Lists what is pinned before a place, and then the best of what is likely to matter.

    A passage that does not matter makes the prose worse, so little comes unless it `is_asked`.
    """
    allowed = _outside(book, [*unread, *book.marks]) & (book.ends <= before)
    found = []
    for start, end, _, mark in book.marks:
        is_read = not any(span.start < end and start < span.end for span in unread)
        if mark == "pinned" and start < before and is_read:
            text = book.text(start, min(end, before))
            found.append(Found(text, start, book.chapter_at(start), is_pinned=True))
    if likenesses and allowed.any():
        scores = np.stack([_scores(likeness) for likeness in likenesses])
        least = float(scores.max(axis=0)[allowed].max()) - BELOW_THE_BEST
        least = max(least, LEAST_ASKED if is_asked else LEAST_UNASKED)
        found += _best(book, likenesses, scores, allowed, least=least, sizes=RECALLED_CHARACTERS)
    return found


def best_of_series(found: list[Found]) -> list[Found]:
    """Keeps, of what several books recall, the pins and as much as one book would give."""
    others = sorted((each for each in found if not each.is_pinned), key=lambda each: -each.score)
    near = [each for each in others if each.score >= others[0].score - BELOW_THE_BEST]
    return [each for each in found if each.is_pinned] + near[: len(RECALLED_CHARACTERS)]


def check_query(query: str) -> None:
    """Refuses a search that has no words, or is too long."""
    if not words_in(query[:LONGEST_QUERY]):
        raise TaleloomError("Type a few words to look for.")
    if len(query) > LONGEST_QUERY:
        raise TaleloomError(f"A search or a question takes up to {LONGEST_QUERY:,} characters.")


def search(
    index: Index, passages: Sequence[Passage], query: str, unread: Sequence[Span] = ()
) -> list[Found]:
    """Finds the passages that have a word of the query or are close in meaning, the best first."""
    check_query(query)
    words = _words_to_find(index, passages, query)
    likeness = index.likeness(passages, query, words)
    book = likeness.book
    share_of_words = np.zeros_like(likeness.by_words)
    for places in likeness.holding.values():
        share_of_words[places] += 1 / len(words)
    scores = _scores(likeness) + np.float32(ALL_WORDS) * share_of_words**2
    scores[(share_of_words == 0) & (scores < LEAST_FOUND)] = -np.inf
    scores *= np.minimum(1, (book.ends - book.starts + SHORT) / (2 * SHORT), dtype=np.float32)
    allowed = _outside(book, unread)
    sizes = [FOUND_CHARACTERS] * MOST_RESULTS
    return list(_best(book, [likeness], scores[None], allowed, least=-1, sizes=sizes))


def bearing_on(
    index: Index, passages: Sequence[Passage], question: str, unread: Sequence[Span]
) -> list[Found]:
    """Finds the passages that a model should read for a question, the best first.

    An answer often stands a sentence or two from the question's words, and those may be spread over
    a page. So a snippet also scores for the words around it.
    """
    check_query(question)
    likeness = index.likeness(passages, question, _words_to_find(index, passages, question))
    book = likeness.book
    count = len(book.starts)
    scores = np.zeros(count, np.float32)
    for places in likeness.holding.values():
        rarity = 1 - math.log(len(places)) / math.log(count + 1)
        for reach, weight in AROUND.items():
            scores += np.float32(weight * rarity) * _near(places, reach, count)
    if likeness.by_meaning is not None and count:
        meaning = np.nan_to_num(likeness.by_meaning)
        scores += meaning + np.convolve(meaning, MEANING_AROUND)[len(MEANING_AROUND) // 2 :][:count]
    sizes = [READ_CHARACTERS] * MOST_READ
    least = LEAST_FOUND if likeness.by_meaning is not None else np.finfo(np.float32).tiny
    allowed = _outside(book, unread)
    if asks_for_first(question) and scores[allowed].any():
        _lift_earliest(scores, allowed, likeness)
    found = _best(book, [likeness], scores[None], allowed, least=float(least), sizes=sizes)
    return [each for each in found if each.text.lstrip("# ") != each.chapter]  # no bare heading


def asks_for_first(question: str) -> bool:
    """Tells whether a question is about the first time that something happens."""
    return bool(FIRST_TIME.search(question))


def _lift_earliest(scores: Floats, allowed: Allowed, likeness: Likeness) -> None:
    """Gives the top scores, in the book's order, to the earliest of the good snippets.

    The first use of the question's rarest word is one of them.
    """
    best = scores[allowed].max()
    places = np.flatnonzero(allowed & (scores >= best * NEAR_THE_BEST))[:EARLIEST]
    uses = [each[allowed[each]] for word, each in likeness.holding.items() if word != "first"]
    if uses := [each for each in uses if len(each)]:
        places = np.union1d(places, [min(uses, key=len).min()])
    scores[places] = best + np.arange(len(places), 0, -1)


def _near(places: Numbers, reach: int, count: int) -> Allowed:
    """Marks the snippets that lie within so many of any of some places."""
    edges = np.zeros(count + 1, np.intp)
    np.add.at(edges, np.maximum(places - reach, 0), 1)
    np.add.at(edges, np.minimum(places + reach + 1, count), -1)
    return edges.cumsum()[:count] > 0


def _words_to_find(index: Index, passages: Sequence[Passage], query: str) -> list[str]:
    """Lists a query's words. Those that run together are cut up unless the book has them so."""
    words = []
    for word in whole_key_words(query) or words_in(query):
        pieces = pieces_of(word)
        words += [word] if len(pieces) == 1 or index.has(passages, word) else pieces
    return list(dict.fromkeys(words))


def _scores(likeness: Likeness) -> Floats:
    """Gives each snippet one score, of its likeness in meaning and its shared words."""
    alone: Floats = np.float32(WORD_WEIGHT_ALONE) * likeness.by_words
    if likeness.by_meaning is None:
        return alone
    both = likeness.by_meaning + np.float32(WORD_WEIGHT) * likeness.by_words
    return np.where(np.isnan(both), alone, both)


def _outside(book: Book, spans: Sequence[Span]) -> Allowed:
    """Marks the snippets that none of the spans touches."""
    allowed = np.ones(len(book.starts), np.bool_)
    for span in spans:
        allowed[book.within(span.start, span.end)] = False
    return allowed


def _best(
    book: Book,
    likenesses: list[Likeness],
    scores: Floats,
    allowed: Allowed,
    *,
    least: float,
    sizes: list[int],
) -> Iterator[Found]:
    """Widens the snippets with the best scores, one to each of the `sizes`, into passages.

    `scores` has a row for each likeness. No two passages overlap, or are the same words.
    """
    highest = scores.max(axis=0)
    allowed = allowed.copy()
    places = np.flatnonzero(allowed & (highest >= least))
    ranked = iter(places[np.argsort(-highest[places], kind="stable")].tolist())
    for size in sizes:
        place = next((each for each in ranked if allowed[each]), None)
        if place is None:
            return
        start, end = book.widened(place, size, allowed, in_paragraph=size < FOUND_CHARACTERS)
        allowed[book.within(start, end)] = False
        allowed[book.numbers == book.numbers[place]] = False
        likeness = likenesses[int(scores[:, place].argmax())]
        is_alike = likeness.by_meaning is not None and likeness.by_meaning[place] >= ALIKE
        yield Found(
            text=book.text(start, end),
            start=start,
            chapter=book.chapter_at(start),
            shared=likeness.shared_words(place),
            is_alike=bool(is_alike),
            score=float(highest[place]),
        )
