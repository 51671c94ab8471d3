"""Nothing in the window sends a model comments, research or left-out text unasked."""

import zipfile
from contextlib import closing
from random import Random

import httpx2
import pytest
from PySide6.QtCore import Qt

from taleloom.app.saving.keys import EXPORT_CHOICES
from taleloom.app.settings import preferences
from taleloom.app.story.editing.rearranging import set_card
from taleloom.app.story.notes.comments import add_comment
from taleloom.app.story.outline.cards import Card
from taleloom.app.story.outline.entries import entry_at
from taleloom.app.story.story import Story
from taleloom.ui.desktop.dialogs.asking import AskingDialog
from taleloom.ui.desktop.dialogs.export import ExportDialog
from taleloom.ui.desktop.state.reading_ahead import NOT_READ
from tests.support.planted import Planted, Recorder

SEEDS = [1, *(pytest.param(seed, marks=pytest.mark.full) for seed in [0, *range(2, 12)])]


class Desk:
    """The window on a planted book, with a recording server as its model."""

    def __init__(self, studio, book, server):
        self.studio = studio
        self.book = book
        self.server = server
        self.window = studio.open(book.path, model=server.address)
        studio.set(tokens=8)

    def select(self, first, last=""):
        text = self.studio.story.text
        start = text.index(first)
        end = text.index(last) + len(last) if last else start
        self.window.editor.select(start, end)

    def run(self, command):
        """Chooses it from the menu, and presses the button that asks in any dialog."""
        self.window.commands[command].trigger()
        self.studio.wait()
        for dialog in self.window.findChildren(AskingDialog):
            if dialog.isVisible():
                dialog.ask_button.click()
                self.studio.wait()
                dialog.reject()

    def rest(self):
        """Waits for the work that a pause brings on. Gives what the Context panel is told."""
        writing = self.window.writing
        writing.cancel()
        with self.studio.qtbot.waitSignal(writing.context_changed, timeout=60_000) as told:
            writing.invalidate_context()
            writing.reading_ahead.pause.start(0)
        return told.args[0]

    def check(self, scene=None):
        """Something was sent, and no secret but those of the scene that was asked for."""
        sent = self.server.take_marks()
        asked_for = scene.own_marks if scene else set()
        assert sent & self.book.secrets <= asked_for
        assert sent & (asked_for or self.book.printed)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_path_of_the_window_sends_a_secret(empty_studio, llama, tmp_path, seed):
    preferences.SERVER.set({"port": 0})
    with Recorder(llama) as server:
        book = Planted(tmp_path / "book.tale", seed, server)
        desk = Desk(empty_studio, book, server)
        kept = Random(seed).choice(book.kept)
        cut = Random(seed).choice(book.cut)
        search = desk.window.sidebar.search

        for scene in book.cut:
            desk.select(scene.last_words)
            assert desk.rest() == NOT_READ
        desk.select(book.kept[-1].last_words)
        desk.rest()
        desk.check()

        desk.run("Write the Missing Synopses")
        for command in ["Plan the Book", "Cast", "Summarise Chapter into Memory"]:
            desk.run(command)
            desk.check()

        search.query.setText("Where was Odile a pilot?")
        search.search(asks=True)
        empty_studio.until(search.answer.text)
        empty_studio.wait()
        desk.check()

        talk = desk.window.sidebar.talk
        talk.message.setPlainText("Where was Odile a pilot?")
        talk.send()
        empty_studio.until(lambda: not talk.message.toPlainText())
        empty_studio.wait()
        desk.check()
        desk.run("A Synopsis of the Book")  # which reads synopses, and those may have no marks
        assert server.exchanges
        assert not server.take_marks() & book.secrets

        desk.window.serving.switch.trigger()
        body = {"prompt": "Odile was a", "max_length": 4, "use_story": True}
        url = f"{desk.window.serving.server.url}/api/v1/generate"
        httpx2.post(url, json=body, trust_env=False, timeout=60).raise_for_status()
        desk.check()

        desk.select(book.scenes[0].first_words, book.scenes[-1].last_words)
        desk.run("Lore from the Selection")
        desk.check()
        desk.run("Rewrite")
        assert "left out" in desk.window.banner.label.text()
        assert not server.take_marks() & book.secrets

        for scene in [kept, cut]:
            for command in ["What Could Happen Next?", "Bridge to What Follows", "Write"]:
                desk.select(scene.last_words)
                desk.run(command)
                desk.check(scene)
                desk.window.beats.proposals.hide()
            desk.select(scene.first_words)
            entry = entry_at(empty_studio.story.entries(), desk.window.editor.selection[0])
            desk.window.arranger.change_card(entry, synopsis=scene.first_words)
            desk.run("Draft This Scene")
            desk.check(scene)
            desk.select(scene.first_words, scene.first_words)
            desk.run("Shorten")
            desk.check(scene)


def test_backspace_does_not_bring_a_left_out_scene_into_the_book(page):
    text = "One.\n\n* * *\n\nTwo."
    page.story.type(0, 0, text)
    set_card(page.story, page.story.entries()[0].scenes[1], Card(left_out=True))
    page.window.editor.select(text.index("Two"), text.index("Two"))
    page.qtbot.keyClick(page.window.editor, Qt.Key.Key_Backspace)
    assert page.text == text
    assert "left out" in page.window.banner.label.text()


def test_comments_are_exported_only_once_the_writer_has_ticked_the_box(empty_studio, tmp_path):
    with closing(Story(tmp_path / "old.tale")) as story:
        story.type(0, 0, "One bell.")
        add_comment(story, 0, 3, "Private.")
        story.store(EXPORT_CHOICES, {"format": "docx", "comments": True})  # as format 2 has it
    window = empty_studio.open(tmp_path / "old.tale")
    for index, expected in enumerate([False, True, True]):
        dialog = ExportDialog(window, empty_studio.story, window.banner)
        if index == 1:
            dialog.form.comments.setChecked(True)
        with empty_studio.qtbot.waitSignal(dialog.accepted, timeout=60_000):
            dialog.export_to(tmp_path / "out.docx")
        with zipfile.ZipFile(tmp_path / "out.docx") as archive:
            found = any(b"Private" in archive.read(name) for name in archive.namelist())
        assert found == expected
