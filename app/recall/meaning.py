"""Brings a story's index up to date by meaning, for a caller that waits."""

from functools import cache
from pathlib import Path

from taleloom.app.language.guessing import UNKNOWN_LANGUAGE, base_of
from taleloom.app.recall.index import Index, index_of
from taleloom.app.recall.series import earlier_books
from taleloom.app.story.content.passages import Passage
from taleloom.app.story.story import Story
from taleloom.backends.embedding.encoder import (
    ENGLISH,
    MULTILINGUAL,
    EmbeddingModel,
    SentenceEncoder,
    fetch,
    load,
)
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.hardware import default_threads
from taleloom.backends.system.notices import notify
from taleloom.backends.system.progress import Progress

LEAST_REPORTED = 500  # snippets; fewer take under a second


def model_for(language: str) -> EmbeddingModel:
    """Chooses the model for a book's language. One that is not known gets the small English one."""
    return ENGLISH if base_of(language) in ("en", "", UNKNOWN_LANGUAGE) else MULTILINGUAL


def open_encoder(model: EmbeddingModel, progress: Progress) -> SentenceEncoder:
    """Opens an encoder of sentences, and fetches its model the first time."""
    return _opened(model, fetch(model, progress))


@cache
def _opened(model: EmbeddingModel, folder: Path) -> SentenceEncoder:
    """Gives the one encoder for the model in a folder."""
    return load(model, folder)


def bring_up_to_date(story: Story, progress: Progress) -> None:
    """Indexes a story and the books before it, by words and by meaning.

    If the encoder's model cannot be had, a notice says so, and words alone are searched.
    """
    index = index_of(story)
    try:
        index.encoder = open_encoder(model_for(story.language), progress)
    except TaleloomError as error:
        index.encoder = None
        notify(f"The book is searched by words alone. {error}", once=True)
    _encode(index, tuple(story.passages.items), progress)
    for book in earlier_books(story):
        book.index.encoder = index.encoder
        _encode(book.index, book.passages, progress)


def _encode(index: Index, passages: tuple[Passage, ...], progress: Progress) -> None:
    """Gives a book's snippets their vectors, and reports progress if that takes a while."""
    first = None
    for done, total in index.encode(passages, default_threads()):
        first = done if first is None else first
        if total - first >= LEAST_REPORTED:
            progress("Indexing by meaning", done - first, total - first)
