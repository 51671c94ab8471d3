"""Whether a learnt voice predicts its author's later chapters, and brings new prose nearer them.

Each book is a text file with a paragraph on each line. Its voice is learnt from its beginning.
Readings and passages are kept, so a run that was cut short goes on.
"""

import argparse
import json
import os
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from bench import models
from bench.scene_counts import words_of
from bench.scenes import MODEL
from taleloom.app import api
from taleloom.app.generation.likelihood import log_likelihood
from taleloom.app.models.loading import LoadedModel
from taleloom.app.story.story import Story
from taleloom.app.text.files import read_text
from taleloom.app.tools.voice import VoiceLesson
from taleloom.app.turn.events import Finished
from taleloom.app.turn.turn import Turn
from taleloom.app.writing.passage.tasks import task_input, write_at
from taleloom.app.writing.voice.learnt import LearntVoice, VoiceInUse
from taleloom.app.writing.voice.names import are_of_names, names_in
from taleloom.backends.interface.model import Feed, Prompt
from taleloom.backends.system.progress import ignore_progress

CONTEXT = 4096  # tokens, of which the second half is scored
LATER = 0.75  # of a book, where its later chapters begin
LEAD_CHARACTERS = 1500  # of the later chapters, that passages go on from
ROWS = 16
PASSAGE_TOKENS = 400
SAMPLE_WORDS = 5000
COMMONEST = 150  # words that Delta counts


def learnt_story(loaded: LoadedModel, path: Path, text: str) -> tuple[Story, LearntVoice]:
    """Gives a story of a text, with its voice."""
    story = Story(path)
    story.type(0, story.length, text)
    return story, VoiceLesson(story, []).learn(loaded, ignore_progress)


def gains(loaded: LoadedModel, book: str, voices: dict[str, LearntVoice]) -> dict[str, float]:
    """Gives the share by which each voice lowers the perplexity of a book's later chapters."""
    model = loaded.local
    start = book.index("\n\n", int(LATER * len(book))) + 2
    tokens = model.tokenizer.encode(book[start : start + 8 * CONTEXT])[:CONTEXT]
    is_name = are_of_names(model.tokenizer, tokens, names_in([book]))
    sums = dict.fromkeys(["", *voices], 0.0)
    sequence = model.open(Prompt([]))
    for at in range(0, len(tokens) - 1, model.chunk_tokens):
        chunk = tokens[at:-1][: model.chunk_tokens]
        is_scored = at >= CONTEXT // 2
        logits = model.step([Feed(sequence, chunk, len(chunk) * is_scored)])
        rows = [row for row in range(len(chunk) * is_scored) if not is_name[at + row + 1]]
        for name in sums if rows else []:
            own = logits[rows]
            for row, index in zip(own, rows, strict=True) if name else []:
                VoiceInUse(voices[name], 1).correct(row, chunk[index])
            sums[name] += log_likelihood(own, [tokens[at + row + 1] for row in rows])
    model.close(sequence)
    count = int((~is_name[CONTEXT // 2 + 1 :]).sum())
    return {name: float(1 - np.exp((sums[""] - sums[name]) / count)) for name in voices}


def written(loaded: LoadedModel, story: Story, book: str, has_voice: bool) -> str:
    """Writes a sample of prose, as many alternatives after a page of a book's later chapters."""
    start = book.index("\n\n", int(LATER * len(book))) + 2
    lead = book[start : book.index("\n\n", start + LEAD_CHARACTERS) + 2]
    settings = replace(story.settings, tokens=PASSAGE_TOKENS, count=ROWS, voice=has_voice)
    words: list[str] = []
    while len(words) < SAMPLE_WORDS:
        asked = task_input(story, write_at(0), replace(settings, seed=len(words)), CONTEXT)
        asked = replace(asked, excerpt=replace(asked.excerpt, text=lead))
        *_, finished = Turn(loaded).run(asked)
        assert isinstance(finished, Finished)
        words += " ".join(passage.text for passage in finished.passages).split()
    return " ".join(words[:SAMPLE_WORDS])


class Delta:
    """Cosine Delta, with z-scores over samples of some books."""

    def __init__(self, books: list[str]) -> None:
        names = {name.lower() for name in names_in(books)}
        counts = Counter(word for book in books for word in words_of(book) if word not in names)
        self._words = [word for word, _ in counts.most_common(COMMONEST)]
        samples = [
            self._rates(words[start : start + SAMPLE_WORDS])
            for words in map(words_of, books)
            for start in range(0, len(words) - SAMPLE_WORDS, SAMPLE_WORDS)
        ]
        self._mean = np.mean(samples, axis=0)
        self._deviation = np.std(samples, axis=0)

    def between(self, one: str, other: str) -> float:
        """Gives the distance of two texts, from 0 to 2."""
        a, b = ((self._rates(words_of(t)) - self._mean) / self._deviation for t in [one, other])
        return float(1 - a @ b / np.linalg.norm(a) / np.linalg.norm(b))

    def _rates(self, words: list[str]) -> np.ndarray:
        counts = Counter(words)
        return np.array([counts[word] / len(words) for word in self._words])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="Where the readings and passages are kept.")
    parser.add_argument("books", type=Path, nargs="+")
    parser.add_argument("--model", default=MODEL, help="The default is run as Q4_K_M.")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--characters", type=int, default=200_000, help="To learn from, at most.")
    parser.add_argument("--measures", nargs="+", default=["perplexity", "delta"])
    given = parser.parse_args()
    os.environ["TALELOOM_HOME"] = str(given.folder)
    name = models.gguf(MODEL, "Q4_K_M") if given.model == MODEL else given.model
    loaded = api.open_model(name, context_limit=CONTEXT, threads=given.threads, draft="off")
    books = {path.stem: read_text(path) for path in given.books}
    stories = {}
    voices = {}
    for title, book in books.items():
        beginning = book[: min(given.characters, int(LATER * len(book)))].rpartition("\n\n")[0]
        path = given.folder / f"{title}.tale"
        stories[title], voices[title] = learnt_story(loaded, path, beginning)
        habits = [voices[title].raised[:8], voices[title].lowered[:8]]
        raised, lowered = (", ".join(habit.word for habit in each) for each in habits)
        print(f"{title}: {voices[title].words:,} words raise {raised}; lower {lowered}", flush=True)
    for title, book in books.items() if "perplexity" in given.measures else []:
        lower = ", ".join(f"{by} {gain:.1%}" for by, gain in gains(loaded, book, voices).items())
        print(f"{title}: perplexity is lower with the voice of {lower}", flush=True)
    delta = Delta(list(books.values()))
    for title, book in books.items() if "delta" in given.measures else []:
        kept = given.folder / f"{title}.json"
        with closing(stories[title]) as story:
            if not kept.exists():
                samples = [written(loaded, story, book, has_voice) for has_voice in [False, True]]
                kept.write_text(json.dumps(samples))
        plain, voiced = (delta.between(text, book) for text in json.loads(kept.read_text()))
        print(f"{title}: Delta is {plain:.3f} without the voice, {voiced:.3f} with it", flush=True)


if __name__ == "__main__":
    main()
