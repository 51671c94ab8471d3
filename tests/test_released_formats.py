"""Files that a release wrote. They never change, and every later version must open them whole."""

import io
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image

from taleloom.app.lua import library
from taleloom.app.models import places
from taleloom.app.models.loading import model_name
from taleloom.app.saving.keys import SCRIPT_STATE
from taleloom.app.settings import preferences
from taleloom.app.settings.presets import presets
from taleloom.app.story.content.pictures import marks_in, without_marks
from taleloom.app.story.files.library import recent_stories
from taleloom.app.story.notes.comments import comments_of, footnotes_of
from taleloom.app.story.notes.noting import research_of
from taleloom.app.story.outline.cards import Card
from taleloom.app.story.outline.entries import all_of
from taleloom.app.story.story import Story

FIXTURES = Path(__file__).parent / "fixtures"
OPENING = "# Chapter 1\nOdile rolled {} — café, 灯台, 🌊."


@pytest.fixture(params=[1, 2])
def released(request, home):
    return shutil.copytree(FIXTURES / f"format-{request.param}", home)


def test_the_story(released):
    with closing(Story(released / "Saltmarsh.tale")) as story:
        assert without_marks(story.text) == OPENING.format(9) + " Nobody spoke."
        assert [passage.author for passage in story.passages.items] == ["writer", "model"]
        (mark,) = marks_in(story.text)
        assert Image.open(io.BytesIO(story.picture(mark).data)).size == (4, 2)
        notes, settings, (entry,) = story.notes, story.settings, story.lore.values()
        assert (notes.memory, notes.authors_note) == (
            "Odile keeps a dead lighthouse.",
            "Slow and salty.",
        )
        assert (notes.note_depth, notes.mode, notes.their_name) == (2, "adventure", "Tavish")
        assert (settings.tokens, settings.count, settings.temperature, settings.seed) == (
            60,
            2,
            0.7,
            7,
        )
        assert (settings.ban, settings.bias) == (("suddenly",), ("tide=2",))
        assert (entry.keys, entry.secondary_keys) == (("Tavish", "the mate"), ("boat",))
        assert (entry.text, entry.folder, entry.priority) == ("Tavish cannot swim.", "People", 5)
        assert entry.exact_case
        assert library.enabled(story) == [Path("/scripts/dice.lua")]
        assert story.stored(SCRIPT_STATE) == {"dice.lua": '{"rolls":1}'}

        other, _ = story.history.versions()
        assert story.considered(other)[1].others == [[" The tide turned.", 0.5], [" She", 0.25]]
        story.go_to(other.id)
        assert story.text.endswith(" The tide turned.")
        story.go_to(1)
        assert without_marks(story.text) == OPENING.format("[2d6]")
        assert story.notes.memory == "Odile keeps a lighthouse."


def test_what_format_2_anchors_to_the_text(home):
    with closing(Story(shutil.copytree(FIXTURES / "format-2", home) / "Saltmarsh.tale")) as story:
        story.go_to(max(story.history.steps))
        styled = story.passages.styled(0, story.length)
        spans = {(style, styled[a:b].strip(), value) for a, b, style, value in styled.spans}
        assert spans >= {("italic", "café", ""), ("comment", "Odile", "Or Maren?")}
        assert ("model", "Nobody spoke.", "") in spans
        assert story.entries()[0].card == Card("A roll of the dice.", "Draft")
        assert research_of(story) == {1: "Tides"}


def test_a_footnote_of_format_2_is_no_comment_at_any_step(home):
    path = shutil.copytree(FIXTURES / "format-2", home) / "Footnotes.tale"
    footnote = ("rowed.", "By night, at 2 * 3 knots.")

    def read(notes):
        return [(story.passages.slice(note.start, note.end), note.words) for note in notes]

    with closing(Story(path)) as story:
        assert read(footnotes_of(story)) == [footnote]
        assert read(comments_of(story)) == [("slept", "Too soon?")]
        story.undo()
    with closing(Story(path)) as story:
        assert (read(footnotes_of(story)), comments_of(story)) == ([footnote], [])
        story.go_to(0)
        story.go_to(max(story.history.steps))
        assert read(footnotes_of(story)) == [footnote]


def test_ids_are_the_same_at_each_opening_and_the_file_is_left_alone(released):
    path = released / "Saltmarsh.tale"
    before = path.read_bytes()
    seen = []
    for _ in range(2):
        with closing(Story(path)) as story:
            seen.append([entry.id for entry in all_of(story.entries())])
            story.sync()
    assert seen[0] == seen[1]
    assert len(set(seen[0])) == 2
    assert path.read_bytes() == before
    with closing(Story(path)) as story:
        story.type(story.length, story.length, " More.")
    with closing(Story(path)) as story:
        for step in story.history.steps:
            assert [entry.id for entry in all_of(story.state_at(step)[1])] == seen[0]
            story.go_to(step)
            assert [entry.id for entry in all_of(story.entries())] == seen[0]


@pytest.mark.usefixtures("released")
def test_the_settings():
    assert model_name(None) == "HuggingFaceTB/SmolLM2-360M"
    assert recent_stories() == [Path("/stories/Saltmarsh.tale")]
    assert places.folders() == [Path("/models")]
    assert (presets()["Stormy"]["temperature"], presets()["Stormy"]["min_p"]) == (1.1, 0.02)
    assert [key.get() for key in [preferences.THEME, preferences.FONT, preferences.SPELLING]] == [
        "dark",
        "DejaVu Serif",
        "fr",
    ]
    assert (preferences.FONT_SIZE.get(), preferences.SERVER.get()["port"]) == (15, 5001)
    assert library.scripting().hook_seconds == 5
