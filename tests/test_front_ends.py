"""The window, the command line and the Python API make the same story of the same work."""

import shutil
from contextlib import closing
from dataclasses import replace
from functools import partial

import pytest

from taleloom.app import api
from taleloom.app.lua import library as scripts
from taleloom.app.settings.groups import GenerationSettings
from taleloom.app.story.derived.pointing import find_span, numbered_entry
from taleloom.app.story.editing.rearranging import set_card
from taleloom.app.story.outline.cards import Card
from taleloom.app.story.outline.entries import all_of
from taleloom.app.story.story import Story
from taleloom.app.text.styled import runs
from taleloom.ui.desktop.dialogs.planning import DraftDialog
from tests.ui.desktop.conftest import Studio

BOOK = (
    "# One\n\nOdile barred the door.\n\nThe tide came in over the flats.\n\n"
    "* * *\n\nA scene that was cut.\n\n* * *\n\nBy dawn the boat was gone.\n\n"
    "# Two\n\nTavish waited on the quay."
)
QUOTING = """
return { outmod = function() kobold.outputs[1] = kobold.outputs[1] .. ' "So," she said.' end }
"""
BEATS = ["A gull lands.", "Tavish leaves."]


class InWindow:
    def __init__(self, path, model, qtbot, monkeypatch, **_):
        self.studio = Studio(qtbot, monkeypatch)
        self.window = self.studio.open(path, model)

    def _do(self, title, span=None, beat=""):
        self.window.editor.select(*(span or [self.studio.story.length] * 2))
        self.window.writing.set_beat(beat)
        self.window.commands[title].trigger()
        self.studio.wait()

    def _after(self, words):
        return [find_span(self.studio.story, words)[1]] * 2 if words else None

    def write(self, typed="", after="", beat=""):
        self.window.editor.select(*[self.studio.story.length] * 2)
        self.studio.type(typed)
        self._do("Write", self._after(after), beat)

    def retry(self, beat):
        self._do("Retry", beat=beat)

    def bridge(self, after):
        self._do("Bridge to What Follows", self._after(after))

    def rewrite(self, words):
        self._do("Rewrite", find_span(self.studio.story, words))
        self.window.commands["Accept All in the Book"].trigger()

    def summarise_first_chapter(self):
        self._do("Summarise Chapter into Memory", (8, 8))

    def draft(self, number, beats, words):
        self.window.arranger.draft_asked.emit(numbered_entry(self.studio.story, number))
        dialog = self.window.findChild(DraftDialog)
        dialog.list.setPlainText("\n".join(beats))
        dialog.number.setValue(words)
        dialog.take()
        self.studio.wait()

    def close(self):
        assert self.window.close()
        self.window.deleteLater()


class InTerminal:
    def __init__(self, path, model, cli, **_):
        self.path = path
        self.run = lambda *arguments: cli.json(*arguments, "--model", model)

    def write(self, typed="", after="", beat=""):
        place = ["--after", after] if after else []
        self.run("write", typed, "--story", self.path, "--beat", beat, *place)

    def retry(self, beat):
        self.run("write", "--story", self.path, "--retry", "--beat", beat)

    def bridge(self, after):
        self.run("write", "--story", self.path, "--bridge", "--after", after)

    def rewrite(self, words):
        self.run("revise", self.path, "rewrite", "--from", words)

    def summarise_first_chapter(self):
        self.run("revise", self.path, "summarise", "--from", "# One", "--to", "boat was gone.")

    def draft(self, number, beats, words):
        flags = [flag for beat in beats for flag in ["--beat", beat]]
        self.run("draft", self.path, "--entry", number, "--words", words, *flags)

    def close(self):
        pass


class InPython:
    def __init__(self, path, model, **_):
        self._opened = api.open_story(path)
        self.model, self.story = api.open_model(model), self._opened.__enter__()

    def write(self, typed="", after="", beat=""):
        api.write(self.model, typed, self.story, after=after, beat=beat)

    def retry(self, beat):
        api.retry(self.model, self.story, beat=beat)

    def bridge(self, after):
        api.bridge(self.model, self.story, after)

    def rewrite(self, words):
        api.revise(self.model, self.story, "rewrite", words)

    def summarise_first_chapter(self):
        api.summarise(self.model, self.story, "# One", "boat was gone.")

    def draft(self, number, beats, words):
        api.draft(self.model, self.story, number, beats=beats, words=words)

    def close(self):
        self._opened.__exit__(None, None, None)


def work(writer):
    writer.summarise_first_chapter()
    writer.write(" He had no coat.")
    writer.retry("Rain begins.")
    writer.write(after="# Two")
    writer.write(after="barred the door.", beat="Someone knocks.")
    writer.bridge("over the flats.")
    writer.draft("2", BEATS, 40)


def outcome(path):
    with closing(Story(path)) as story:
        steps = story.history.lineage(story.history.current)
        return {
            "text": list(runs(story.passages.styled(0, story.length), ["italic", "bold", "model"])),
            "cards": [entry.card for entry in all_of(story.entries())],
            "memory": story.notes.memory,
            "steps": [step.kind for step in steps],
        }


@pytest.fixture
def start(story, tmp_path):
    (script := tmp_path / "quoting.lua").write_text(QUOTING)
    story.type(0, 0, BOOK)
    set_card(story, story.entries()[0].scenes[1], Card(left_out=True))
    story.set_settings(replace(GenerationSettings(), tokens=10, seed=5, ending="cut", count=1))
    scripts.set_enabled(story, script, True)
    story.close()
    return story.path


def test_the_same_work_gives_the_same_story(start, smol, cli, qtbot, monkeypatch):
    stories = {}
    for front_end in [InPython, InTerminal, InWindow]:
        path = shutil.copyfile(start, start.with_stem(front_end.__name__))
        opened = partial(front_end, path, smol, cli=cli, qtbot=qtbot, monkeypatch=monkeypatch)
        with closing(opened()) as writer:
            work(writer)
        stories[front_end] = outcome(path)
        with closing(opened()) as writer:  # the window takes two steps, and keeps your own words
            writer.rewrite("By dawn the boat was gone.")
        stories[front_end]["rewritten"] = "".join(words for words, _ in outcome(path)["text"])
    assert stories[InTerminal] == stories[InPython]
    assert stories[InWindow] == stories[InPython]
    story = stories[InPython]
    text = "".join(words for words, _ in story["text"])
    assert text.count("“So,” she said.") >= 4
    assert "He had no coat.\n\n" in text
    assert story["memory"]
    assert "By dawn the boat was gone." in text
    assert "By dawn the boat was gone." not in story["rewritten"]
    assert "\n".join(BEATS) in [card.beats for card in story["cards"]]
    assert {"type", "write", "note", "card"} <= set(story["steps"])
