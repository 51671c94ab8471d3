"""Random formatted books go out and come in again, and nothing changes."""

from random import Random

import pytest

from taleloom.app.formats.exporting import exported
from taleloom.app.formats.write.options import ExportOptions
from taleloom.app.story.files.library import title_of
from taleloom.app.story.notes.comments import add_comment, comments_of
from tests.support.books import blocks_of, random_book

SEEDS = [range(25), pytest.param(range(25, 200), marks=pytest.mark.full)]
KINDS = ["docx", "odt", "epub", "md"]


def add_notes(story, random):
    """Comments on a word or on several paragraphs, and footnotes after words."""
    text = story.text
    starts = [at for at in range(len(text)) if text.startswith("then", at)]
    for number, start in enumerate(random.sample(starts, min(len(starts), random.randint(0, 4)))):
        later = [at for at in starts if at >= start]
        if random.random() < 0.5:
            add_comment(story, start, start + 4, f"Since <{number}> & *after*.", kind="footnote")
        else:
            add_comment(story, start, random.choice(later[:3]) + 4, f"Is {number} <right>?\nAsk.")


def notes_of(story, has_comments=True):
    """A comment with the words that it is on, and a footnote with all the words before it."""
    notes = []
    for start, end, _, words in comments_of(story):
        if words.startswith("Footnote: "):
            notes.append((words, story.text[:end].count("then"), story.text[:end][-4:]))
        elif has_comments:
            notes.append(
                (words, story.text[:start].count("then"), story.text[start:end].count("then"))
            )
    return sorted(notes)


@pytest.mark.parametrize("seeds", SEEDS, ids=["some", "many"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_book_comes_back(story, imported, kind, seeds):
    for seed in seeds:
        story.type(0, story.length, random_book(seed))
        add_notes(story, Random(seed))
        data = exported(story, kind, "Salt & Ice", ExportOptions(author="Ann Orme", comments=True))
        again = imported(data, f"book.{kind}")
        assert blocks_of(again) == blocks_of(story), seed
        assert notes_of(again) == notes_of(story, kind in ("docx", "odt")), seed
        assert title_of(again) == "Salt & Ice"


@pytest.mark.parametrize("kind", ["docx", "odt"])
def test_a_submission_comes_back(story, imported, kind):
    for seed in range(8):
        story.type(0, story.length, random_book(seed))
        options = ExportOptions(author="Ann Orme", manuscript=True, contact="Weir Lane")
        again = imported(exported(story, kind, "Salt", options), f"book.{kind}")
        assert blocks_of(again) == blocks_of(story), seed
