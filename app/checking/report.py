"""Measures a book's sentences, speech and scenes, without grading them."""

from bisect import bisect_left
from typing import NamedTuple

from taleloom.app.checking.prose import Prose
from taleloom.app.story.outline.entries import Entry, all_of
from taleloom.app.text.prose import count_words
from taleloom.app.text.speech import without_speech

DASHES = ("—", "–", "―")  # with which a paragraph of speech begins in many languages


class Measures(NamedTuple):
    """What has been counted in a chapter or a scene."""

    title: str
    start: int  # of its first paragraph
    words: int
    speech: float  # the share of its words
    sentences: list[tuple[int, int]]  # where each begins, and its words
    scenes: list["Measures"]

    @property
    def mean_sentence(self) -> float:
        """The words of its average sentence."""
        return self.words / max(1, len(self.sentences))


def measured(prose: Prose, top: list[Entry]) -> list[Measures]:
    """Measures each chapter of the story, and each scene in it."""
    starts = [paragraph.start for paragraph in prose.paragraphs]
    sentences = [[(start, count_words(text)) for start, text in each] for each in prose.sentences]
    narrated = [
        0 if text.startswith(DASHES) else count_words(without_speech(text))
        for _, text in prose.paragraphs
    ]

    def measures(entry: Entry, scenes: list[Entry]) -> Measures:
        """Measures one entry, with some of those in it."""
        first = bisect_left(starts, entry.start)
        last = bisect_left(starts, entry.end)
        own = [sentence for each in sentences[first:last] for sentence in each]
        words = sum(count for _, count in own)
        speech = max(0, 1 - sum(narrated[first:last]) / words) if words else 0
        inner = [measures(scene, []) for scene in scenes]
        start = own[0][0] if own else entry.start
        return Measures(
            entry.label, start, words, speech, own, [each for each in inner if each.words]
        )

    chapters = [
        measures(entry, entry.scenes or [entry])
        for entry in all_of(top)
        if not entry.is_aside
        if entry.role == "chapter" or (entry.role == "scene" and not _is_in_chapter(entry))
    ]
    return [each for each in chapters if each.words]


def _is_in_chapter(scene: Entry) -> bool:
    """Tells whether a scene is measured with an entry around it."""
    return bool(scene.parent and scene.parent.role != "part")
