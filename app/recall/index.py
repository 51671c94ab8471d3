"""The index of an open story, by words and by meaning. Any thread may use it."""

import math
import threading
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from taleloom.app.language.key_words import weight_of
from taleloom.app.recall.book import Block, Book, Numbers, whole_paragraphs
from taleloom.app.recall.snippets import digest
from taleloom.app.recall.vector_cache import cached_vectors, keep_vectors
from taleloom.app.recall.word_index import WordIndex
from taleloom.app.story.content.passages import Passage
from taleloom.app.story.content.pictures import without_marks
from taleloom.app.story.story import Story
from taleloom.backends.embedding.encoder import WIDTH, SentenceEncoder
from taleloom.backends.interface.model import Floats

MOST_STALE = 2000  # snippets that edits have left behind, beyond as many as the book has
SAMPLED = 4096  # snippets, for the book's mean vector
FEW_SNIPPETS = 50  # in which that mean says little
ENCODED_AT_ONCE = 32
READ_AT_ONCE = 4096
_INDEXES: WeakKeyDictionary[Story, "Index"] = WeakKeyDictionary()


@dataclass(frozen=True)
class Likeness:
    """How alike a text is to each snippet of a book, in the book's order."""

    book: Book
    by_words: Floats  # a word that only that snippet has counts 1, and a commoner one less
    by_meaning: Floats | None  # the cosine less the book's usual one; NaN without a vector
    holding: dict[str, Numbers]  # the places in that order of the snippets with each word

    def shared_words(self, index: int) -> list[str]:
        """Lists the words that a snippet shares with the text, the rarest first."""
        words = sorted(self.holding, key=lambda word: len(self.holding[word]))
        return [word for word in words if index in self.holding[word]]


def index_of(story: Story) -> "Index":
    """Gives a story's index, which is made the first time. Only the story's thread may ask."""
    if story not in _INDEXES:
        _INDEXES[story] = Index()
    return _INDEXES[story]


class Index:
    """The words and the vectors of a book's snippets.

    Snippets are numbered by their text, so one that has only moved costs nothing.
    """

    def __init__(self) -> None:
        self._encoder: SentenceEncoder | None = None
        self._lock = threading.RLock()
        self._start_over()

    @property
    def encoder(self) -> SentenceEncoder | None:
        """What gives the vectors, if anything does."""
        return self._encoder

    @encoder.setter
    def encoder(self, encoder: SentenceEncoder | None) -> None:
        """Takes an encoder, and drops the vectors of any other."""
        with self._lock:
            if encoder is not self._encoder:
                self._encoder = encoder
                self._drop_vectors()

    def _start_over(self) -> None:
        """Empties the index, which forgets the snippets that edits have left behind."""
        self._words: WordIndex | None = None
        self._numbers: dict[int, int] = {}  # by digest
        self._blocks: dict[tuple[int, ...], Block] = {}
        self._passages: Sequence[Passage] | None = None
        self._book = Book([])
        self._drop_vectors()

    def _drop_vectors(self) -> None:
        """Forgets every vector."""
        self._vectors = np.empty((0, WIDTH), np.float32)
        self._usual = np.zeros(WIDTH, np.float32)

    def follow(self, passages: Sequence[Passage]) -> Book:
        """Brings the words up to date. The passages must not change afterwards."""
        with self._lock:
            if passages is not self._passages:
                if len(self._numbers) > 2 * len(self._book.numbers) + MOST_STALE:
                    self._start_over()
                self._take(passages)
            return self._book

    def _take(self, passages: Sequence[Passage]) -> None:
        """Makes the book of these passages, and indexes the words of the snippets that are new."""
        added: list[tuple[int, str]] = []

        def number_of(snippet: str) -> int:
            """Gives a snippet's number, and notes the snippet if that is a new one."""
            unused = len(self._numbers)
            number = self._numbers.setdefault(digest(snippet), unused)
            if number == unused:
                added.append((number, snippet))
            return number

        known = self._blocks
        self._blocks = {}
        blocks = []
        for texts in whole_paragraphs(passages):
            key = tuple(map(id, texts))  # a block keeps its texts alive
            block = known.get(key) or Block.of(texts, number_of)
            self._blocks[key] = block
            blocks.append(block)
        self._words = self._words or WordIndex()
        self._words.add(added)
        self._passages = passages
        self._book = Book(blocks)

    def encode(
        self, passages: Sequence[Passage], threads: int = 1
    ) -> Generator[tuple[int, int], None, None]:
        """Gives a vector to each snippet that has none, from the cache or else by the encoder.

        It yields how many snippets are done and how many there are, and may be left at any point.
        """
        with self._lock:
            if not (encoder := self.encoder):
                return
            book = self.follow(passages)
            digests = list(self._numbers)
            vectors = self._room_for_vectors()
            numbers, places = np.unique(book.numbers, return_index=True)
            lacking = np.isnan(vectors[numbers, 0])
        wanted = dict(zip(numbers[lacking].tolist(), places[lacking].tolist(), strict=True))
        for batch in _in_batches(list(wanted), READ_AT_ONCE):
            cached = cached_vectors(encoder.model, [digests[number] for number in batch])
            for number in batch:
                if digests[number] in cached:
                    vectors[number] = cached[digests[number]]
                    del wanted[number]
        with ThreadPoolExecutor(threads) as pool:
            done = len(numbers) - len(wanted)
            for batch in _in_batches(list(wanted), ENCODED_AT_ONCE * threads):
                yield done, len(numbers)
                chosen = [wanted[number] for number in batch]
                spans = zip(book.starts[chosen].tolist(), book.ends[chosen].tolist(), strict=True)
                texts = [without_marks(book.text(start, end)) for start, end in spans]
                vectors[batch] = list(pool.map(encoder.encode, texts))
                keep_vectors(encoder.model, {digests[number]: vectors[number] for number in batch})
                done += len(batch)
        # Every page of a sea story is close to any sentence about a ship. That part is taken off.
        sample = vectors[book.numbers[:: max(1, len(book.numbers) // SAMPLED)]]
        with self._lock:
            if encoder is self._encoder:
                self._usual = sample.sum(axis=0) / np.float32(len(sample) + FEW_SNIPPETS)

    def _room_for_vectors(self) -> Floats:
        """Gives the table of vectors, grown so that each snippet has a row. New rows are NaN."""
        if (lacking := len(self._numbers) - len(self._vectors)) > 0:
            more = np.full((lacking + len(self._vectors) // 16, WIDTH), np.nan, np.float32)
            self._vectors = np.concatenate([self._vectors, more])
        return self._vectors

    def has(self, passages: Sequence[Passage], word: str) -> bool:
        """Tells whether any snippet of the book holds a word."""
        with self._lock:
            book = self.follow(passages)
            assert self._words
            return bool(np.isin(book.numbers, self._words.holding(word)).any())

    def likeness(self, passages: Sequence[Passage], text: str, words: list[str]) -> Likeness:
        """Compares a text with every snippet, by its meaning and by the given words of it.

        The words count as in BM25, by how rare they are, but only once in a snippet.
        """
        with self._lock:
            book = self.follow(passages)
            assert self._words
            count = len(book.numbers)
            holding: dict[str, Numbers] = {}
            by_words = np.zeros(count, np.float32)
            by_meaning = None
            for word in words:
                holds = np.zeros(len(self._numbers), np.bool_)
                holds[self._words.holding(word)] = True
                places = np.flatnonzero(holds[book.numbers])
                if len(places):
                    holding[word] = places
                    rarity = 1 - math.log(len(places)) / math.log(count + 1)
                    by_words[places] += rarity * weight_of(word)
            if self.encoder and len(self._vectors):
                vector = self.encoder.encode(text) - self._usual
                # Not `@`, whose threads would go on spinning while the model reads.
                by_meaning = np.einsum("ij,j->i", self._room_for_vectors(), vector)[book.numbers]
            return Likeness(book, by_words, by_meaning, holding)


def _in_batches(items: list[int], size: int) -> Iterator[list[int]]:
    """Cuts a list into lists of at most `size` items."""
    return (items[at : at + size] for at in range(0, len(items), size))
