"""Has a model read those paragraphs of a book that it has not read before."""

import time
from collections.abc import Callable, Iterator

from taleloom.app.checking.proofreading.memory import Memory
from taleloom.app.checking.proofreading.trying import Trier
from taleloom.app.checking.prose import Prose
from taleloom.app.models.loading import LoadedModel
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.progress import Progress

STAGE = "Proofreading"
NEEDS_LOCAL = "Proofreading needs a model on this computer, since a server gives only text."
BLOCK_CHARACTERS = 2400  # that are read as one text
LEAD_CHARACTERS = 120  # of the paragraph before, which are read first
SAVING_SECONDS = 5


def proofread(
    loaded: LoadedModel,
    prose: Prose,
    memory: Memory,
    *,
    within: tuple[int, int] | None = None,
    progress: Progress,
    stopped: Callable[[], bool] = lambda: False,
) -> int:
    """Reads the paragraphs of a range into the memory, and counts those that were new to it.

    If it is stopped it raises `Cancelled`, and what it has read is kept.
    """
    if loaded.server:
        raise TaleloomError(NEEDS_LOCAL)
    start, end = within or (0, len(prose.text))
    texts = [piece.text for piece in prose.pieces]
    memory.follow(texts)
    unread = [
        index
        for index, piece in enumerate(prose.pieces)
        if start < piece.end and piece.start < end and not memory.has(piece.text, loaded.identity)
    ]
    if not unread:
        return 0
    trier = Trier(loaded, prose, stopped)
    size = min(BLOCK_CHARACTERS, 2 * loaded.local.context_limit)
    total = sum(len(texts[index]) for index in unread)
    done = 0
    saved = time.monotonic()
    try:
        for block in _blocks(unread, texts, size):
            progress(STAGE, done, total)
            lead = texts[block[0] - 1][-LEAD_CHARACTERS:].partition(" ")[2] if block[0] else ""
            paragraphs = [texts[index] for index in block]
            for paragraph, changes in zip(paragraphs, trier.changes(lead, paragraphs), strict=True):
                memory.keep(paragraph, loaded.identity, changes)
            done += sum(map(len, paragraphs))
            if time.monotonic() > saved + SAVING_SECONDS:
                memory.save()
                saved = time.monotonic()
    finally:
        memory.save()
    return len(unread)


def _blocks(indexes: list[int], texts: list[str], size: int) -> Iterator[list[int]]:
    """Groups the indexes of texts that follow each other, up to so many characters."""
    block: list[int] = []
    length = 0
    for index in indexes:
        if block and (index > block[-1] + 1 or length + len(texts[index]) > size):
            yield block
            block = []
            length = 0
        block.append(index)
        length += len(texts[index])
    yield block
