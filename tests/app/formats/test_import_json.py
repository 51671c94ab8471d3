"""Taleloom's own JSON export comes back whole."""

import hashlib
import json

import pytest

from taleloom.app.formats.exporting import FORMATS, exported
from taleloom.app.formats.read.detect import read_foreign
from taleloom.app.saving.keys import OPENING
from taleloom.app.settings.groups import Goals, LoreEntry, Notes
from taleloom.app.story.files.library import title_of
from taleloom.app.story.files.picture_files import read_picture
from taleloom.app.story.notes.comments import comments_of
from taleloom.app.story.notes.goals import goals_of, set_goals
from taleloom.app.story.notes.noting import change_research, research_of
from taleloom.app.story.outline.cards import Card
from taleloom.app.story.outline.entries import all_of
from taleloom.app.text.styled import Styled, joined, styled
from taleloom.backends.system.errors import TaleloomError
from tests.support.books import blocks_of, comment_on, random_book
from tests.support.documents import comments, with_style
from tests.support.foreign import png

LATER_KEYS = ["formatting", "goals", "dictionary"]  # which the first release's export lacks


def export_of(story, is_old=False):
    values = json.loads(exported(story, "json", "Salt"))
    return {key: value for key, value in values.items() if not (is_old and key in LATER_KEYS)}


def outline_of(story):
    return [(e.id, e.role, e.title, e.start, e.end, e.card) for e in all_of(story.entries())]


@pytest.fixture
def book(story):
    mark = story.add_picture(read_picture(png()))
    heading = styled("Dawn\n", "heading", "chapter")
    heading = styled(heading, "card", Card("It\nbreaks.", "Draft", beats="One.").stored)
    text = [
        "Before it.\n\n",
        styled(heading, "first_scene", Card(title="Weir", point_of_view="Zoë").stored),
        f"\nZoë {mark}woke, ",
        styled("“un willing”", "italic"),
        " ==so== and %%so%%.\n\n",
        styled("Chapter 9\n", "heading", "none"),
        "\n",
        styled("* * *\n", "card", Card(left_out=True, title="Cut").stored),
        f"\n{mark}\n\n",
        styled("Come home.\n", "quote"),
        "\n",
        styled("It rained.", "model"),
    ]
    story.type(0, 0, joined(text))
    story.store(OPENING, {"card": Card("A start.").stored})
    comment_on(story, "woke", "Too early?")
    comment_on(story, "rained", "All day.", kind="footnote")
    story.set_notes(Notes(premise="A flood.", memory="She lies.", note_depth=2))
    story.set_settings(story.settings.with_field("temperature", 1.25))
    story.set_lore(None, LoreEntry("Weir", ("weir", "dam"), text=f"Of oak.{mark}", priority=3))
    change_research(story, None, "Sluices\n\nThey leak.")
    set_goals(story, Goals(day=500))
    return story


@pytest.mark.parametrize("is_old", [False, True])
def test_everything_comes_back(book, imported, is_old):
    back = imported(export_of(book, is_old))
    assert back.text == book.text
    assert outline_of(back) == outline_of(book)
    assert comments(back) == comments(book)
    assert comments_of(back) == comments_of(book)
    for style in ["italic", "quote"]:
        assert with_style(back, style) == with_style(book, style)
    assert (back.notes, back.settings) == (book.notes, book.settings)
    assert research_of(back) == research_of(book)
    assert [(e.name, e.keys, e.priority) for e in back.lore.values()] == [
        ("Weir", ("weir", "dam"), 3)
    ]
    assert (title_of(back), back.warnings) == ("Salt", "")
    if not is_old:
        assert export_of(back) | {"imports": []} == export_of(book)
        assert (back.lore, goals_of(back)) == (book.lore, Goals(day=500))
        assert with_style(back, "model") == ["It rained."]


@pytest.mark.parametrize("is_old", [False, True])
def test_random_books_come_back(story, imported, is_old):
    for seed in range(12):
        story.type(0, story.length, Styled())
        story.type(0, 0, random_book(seed))
        back = imported(export_of(story, is_old))
        assert (back.text, back.warnings) == (story.text, ""), seed
        assert blocks_of(back) == blocks_of(story), seed


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("spans", [[0, 1, "card", "{"]]),
        ("spans", [[0, 1, "card", "[1]"]]),
        ("spans", [[0, 1, "blink", ""]]),
        ("spans", [[0, 1, "heading", "book"]]),
        ("spans", 5),
        ("pictures", {"ab": ""}),
        ("insertions", [{"start": 0, "text": 1}]),
        ("length", 1),
    ],
)
def test_damage_is_refused(book, save, key, value):
    values = export_of(book)
    values["formatting"][key] = value
    with pytest.raises(TaleloomError, match="cannot be imported"):
        read_foreign(save(values))


@pytest.mark.parametrize("is_old", [False, True])
def test_an_edited_text_is_refused(book, save, is_old):
    values = export_of(book, is_old)
    values["text"] = "More. " + values["text"]
    with pytest.raises(TaleloomError, match="has been edited"):
        read_foreign(save(values))


def test_the_source_is_recorded_but_never_exported(imported, tmp_path):
    story = imported(b"Rain.", "a.txt")
    digest = hashlib.sha256(b"Rain.").hexdigest()
    assert story.report["source_path"] == str((tmp_path / "a.txt").resolve())
    assert story.report["source_digest"] == digest
    for kind in FORMATS.keys() & {"json", "koboldai", "md", "txt"}:
        text = exported(story, kind).decode()
        assert digest not in text
        assert tmp_path.name not in text
