"""Has a model read a writer's words, and notes what it expected at each place."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taleloom.app.models.loading import LoadedModel
from taleloom.app.models.reader import reader_for
from taleloom.app.story.content.pictures import without_marks
from taleloom.app.story.outline.lines import markers
from taleloom.backends.interface.model import Floats

Ids = NDArray[np.int32]

# A section's characters. Between the two, its text decides where it ends, so that an edit
# leaves the other sections as they were.
LEAST_SECTION = 200
USUAL_SECTION = 4000
MOST_SECTION = 8000
ONE_PARAGRAPH_IN = 8
LEAD_TOKENS = 16  # of a window, which are read but not counted: the model knows too little yet
REREAD_TOKENS = 96  # before the place at which a stopped reading goes on
STEP_TOKENS = 32  # so few that a writer who wants the model hardly waits
LIKELIEST = 16
LEAST_EXPECTED = 0.002  # uses in a section, below which a token is not noted


class Reading(NamedTuple):
    """What a model expected of one section. The first four have a row for each counted place."""

    before: Ids  # the token before the place
    tokens: Ids  # the writer's token there
    likeliest: Ids  # the model's likeliest tokens there, the best first
    chances: NDArray[np.float16]  # of those
    expected_ids: Ids
    expected: Floats  # how often the model expected each of those in the whole section


def sections_of(texts: Iterable[str]) -> Iterator[str]:
    """Cuts texts into sections of whole paragraphs, without headings, and drops scraps."""
    for text in texts:
        paragraphs: list[str] = []
        size = 0
        for paragraph in _paragraphs(text):
            paragraphs.append(paragraph)
            size += len(paragraph)
            may_end = checksum(paragraph) % ONE_PARAGRAPH_IN == 0
            if size >= (USUAL_SECTION if may_end else MOST_SECTION):
                yield "\n\n".join(paragraphs)
                paragraphs = []
                size = 0
        if size >= LEAST_SECTION:
            yield "\n\n".join(paragraphs)


def checksum(text: str) -> int:
    """Gives a number that depends only on a text."""
    return zlib.crc32(text.encode(errors="replace"))


def _paragraphs(text: str) -> Iterator[str]:
    """Yields a text's paragraphs of prose. One that is longer than a section comes in pieces."""
    for line in without_marks(text).splitlines():
        if not markers(line):
            line = line.strip()
            yield from (line[at : at + MOST_SECTION] for at in range(0, len(line), MOST_SECTION))


class SectionReader:
    """Reads one section. If it is stopped, it can later go on from where it was."""

    def __init__(self, section: str) -> None:
        self._section = section
        self._done = 0  # tokens whose places are counted, or are passed over
        self._expected: Floats | None = None
        self._pairs = [np.empty((0, 2), np.int32)]
        self._likeliest = [np.empty((0, LIKELIEST), np.int32)]
        self._chances = [np.empty((0, LIKELIEST), np.float16)]

    def read(
        self,
        loaded: LoadedModel,
        stopped: Callable[[], bool],
        advanced: Callable[[float], None] = lambda share: None,
    ) -> Reading:
        """Reads the rest, and reports the share that is done. Raises `Cancelled` if stopped."""
        model = loaded.local
        opening = model.tokenizer.start_ids
        tokens = model.tokenizer.encode(self._section)
        size = model.context_limit - len(opening)
        if self._expected is None:
            self._expected = np.zeros(model.vocabulary_size, np.float32)
        again = min(self._done, REREAD_TOKENS, size // 2)
        for start in range(self._done - again, len(tokens), size):
            window = opening + tokens[start : start + size]
            lead = max(LEAD_TOKENS, len(opening) + self._done - start - 1)
            for first, rows in _chances(loaded, window, lead, stopped):
                self._expected += rows.sum(axis=0)
                self._note(window[first : first + len(rows) + 1], rows)
                self._done = start + first + len(rows) + 1 - len(opening)
                advanced(self._done / len(tokens))
        before, following = np.concatenate(self._pairs).T
        noted = np.flatnonzero(self._expected > LEAST_EXPECTED).astype(np.int32)
        return Reading(
            before=before,
            tokens=following,
            likeliest=np.concatenate(self._likeliest),
            chances=np.concatenate(self._chances),
            expected_ids=noted,
            expected=self._expected[noted],
        )

    def _note(self, tokens: list[int], rows: Floats) -> None:
        """Notes the chances after each of some tokens but the last."""
        best = _likeliest(rows)
        self._likeliest.append(best)
        self._chances.append(np.take_along_axis(rows, best, axis=1).astype(np.float16))
        around = np.array(tokens, np.int32)
        self._pairs.append(np.stack([around[:-1], around[1:]], axis=1))


def _chances(
    loaded: LoadedModel, window: list[int], lead: int, stopped: Callable[[], bool]
) -> Iterator[tuple[int, Floats]]:
    """Yields the model's chances after each token past the lead, in batches with their place."""
    with closing(reader_for(loaded, stopped)) as reader:
        for start in range(0, len(window) - 1, STEP_TOKENS):
            chunk = window[start : min(start + STEP_TOKENS, len(window) - 1)]
            wanted = min(len(chunk), max(0, start + len(chunk) - lead))
            logits = reader.logits(chunk, wanted)
            if wanted:
                yield start + len(chunk) - wanted, softmax(logits)


def softmax(logits: Floats) -> Floats:
    """Turns rows of logits into chances."""
    weights: Floats = np.exp(logits - logits.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


def _likeliest(rows: Floats) -> Ids:
    """Gives the likeliest tokens of each row, the best first."""
    best = np.argpartition(rows, -LIKELIEST, axis=1)[:, -LIKELIEST:]
    order = np.argsort(-np.take_along_axis(rows, best, axis=1), axis=1)
    return np.take_along_axis(best, order, axis=1).astype(np.int32)
