"""A story announces every change, and can be read at any step and beside its writer."""

import subprocess
import sys
from contextlib import closing
from random import Random

import pytest

from taleloom.app.settings.groups import GenerationSettings, LoreEntry, Notes
from taleloom.app.story.drafts.draft import Draft
from taleloom.app.story.editing.formatting import toggle_emphasis
from taleloom.app.story.events import (
    HistoryChanged,
    LoreChanged,
    NotesChanged,
    SettingsChanged,
    TextEdited,
    ValueStored,
)
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.notes.noting import change_lore, change_notes, change_research
from taleloom.app.story.story import Story
from taleloom.app.text.styled import same
from taleloom.backends.system.errors import TaleloomError

READER = """
import pathlib, sys
from taleloom.app.story.story import Story
print(Story(pathlib.Path(sys.argv[1]), read_only=True).text)
"""


@pytest.fixture
def heard(story):
    story.subscribe((events := []).append)
    return events


@pytest.mark.parametrize(
    ("change", "event"),
    [
        (lambda story: change_notes(story, Notes(memory="Rain.")), NotesChanged()),
        (lambda story: change_lore(story, None, LoreEntry("Odile")), LoreChanged()),
        (lambda story: change_research(story, None, "Tides"), ValueStored("research 1")),
    ],
)
def test_a_field_is_announced_when_it_is_changed_undone_and_redone(story, heard, change, event):
    for act in [change, Story.undo, Story.redo]:
        heard.clear()
        act(story)
        assert (heard.count(event), heard.count(HistoryChanged("note"))) == (1, 1)


def test_edits_come_at_once_and_the_rest_once_after_their_transaction(story, heard):
    with story.transaction():
        story.type(0, 0, "Rain.")
        for name in ["Odile", "Tavish"]:
            story.set_lore(None, LoreEntry(name))
        story.set_settings(GenerationSettings(tokens=9))
        assert heard == [TextEdited(Edit(0, "", "Rain."))]
    assert heard[1:] == [HistoryChanged("type"), LoreChanged(), SettingsChanged()]


def test_setting_what_is_there_is_no_news(story, heard):
    story.set_notes(Notes(memory="Rain."))
    story.set_notes(Notes(memory="Rain."))
    story.unsubscribe(heard.append)
    story.set_notes(Notes())
    assert heard == [NotesChanged()]


@pytest.mark.parametrize("seed", range(3))
def test_the_text_of_any_step_is_read_without_going_there(story, heard, seed):
    chance, texts = Random(seed), {0: ""}
    for _ in range(60):
        start, end = sorted(chance.choices(range(story.length + 1), k=2))
        if chance.random() < 0.2:
            story.go_to(chance.choice([*texts]))
        elif chance.random() < 0.3 and start < end:
            toggle_emphasis(story, start, end, "italic")
        else:
            story.history.seal()
            story.type(start, min(end, start + 3), chance.choice(["ebb ", "flood\n", "🌊"]))
        texts[story.history.current] = story.passages.styled(0, story.length)
    story.sync()
    heard.clear()
    assert all(same(Draft(story, step).text, text) for step, text in texts.items())
    assert (heard, story.file_is_behind) == ([], False)
    with pytest.raises(TaleloomError, match="no step 999"):
        Draft(story, 999)


def test_a_reader_takes_no_lock_sees_the_last_word_and_saves_nothing(story):
    story.type(0, 0, "Odile")
    story.type(5, 5, " rowed.")
    other = subprocess.run([sys.executable, "-c", READER, story.path], capture_output=True)
    assert other.stdout == b"Odile rowed.\n"
    with closing(Story(story.path, read_only=True)) as reader:
        assert reader.text == "Odile rowed."
        story.type(0, 0, "So ")
        story.close()
        Story(story.path).close()
        reader.type(0, 0, "Never ")
        with pytest.raises(TaleloomError, match="only to be read"):
            reader.sync()
    with closing(Story(story.path, read_only=True)) as reader:
        assert reader.text == "So Odile rowed."
    assert len([*story.path.parent.glob("*.tale")]) == 1
