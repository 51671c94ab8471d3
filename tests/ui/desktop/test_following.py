"""Every view follows the story's own events, and none is told of a change by hand."""

from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QSignalSpy

from taleloom.app.context.excerpt import Layout, keep_layout
from taleloom.app.saving.keys import BEAT
from taleloom.app.settings.groups import Goals, LoreEntry, Notes
from taleloom.app.story.editing import arranging, rearranging
from taleloom.app.story.notes.goals import set_goals
from taleloom.app.story.notes.noting import change_lore, change_notes, change_research
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.panels.arranger import Arranger
from taleloom.ui.desktop.panels.outline import OutlinePanel
from taleloom.ui.desktop.panels.sidebar import Sidebar

BOOK = "# One\n\nOdile barred the door.\n\n# Two\n\nTavish waited on the quay."


class Views:
    """An editor, an outline and a sidebar: the window's own, or a second set on its story."""

    def __init__(self, window, is_second):
        self.editor = window.editor
        self.outline = window.outline
        self.sidebar = window.sidebar
        if is_second:
            self.editor = Editor(window.opened)
            self.outline = OutlinePanel(
                window.opened, self.editor, Arranger(window.workspace, self.editor)
            )
            self.sidebar = Sidebar(window.workspace, self.editor, window.reviewer, window.corrector)
        self.all = [self.editor, self.outline, self.sidebar]
        for view in self.all:
            view.show()

    def panel(self, name):
        panel = getattr(self.sidebar, name)
        self.sidebar.reveal(panel)
        return panel


def rows(tree):
    return [tree.topLevelItem(index).text(0) for index in range(tree.topLevelItemCount())]


@pytest.fixture(params=["own", "second"])
def views(request, page):
    page.story.type(0, 0, BOOK)
    views = Views(page.window, is_second=request.param == "second")
    page.until(lambda: rows(views.outline.tree) == ["One", "Two"])
    yield views
    if request.param == "second":
        for view in views.all:
            view.hide()
            view.setParent(page.window)


def test_notes_lore_and_settings_show_at_once_and_so_does_their_undo(page, views):
    story = page.story
    memory = views.panel("notes").controls["memory"]
    change_notes(story, Notes(memory="It is night."))
    assert memory.toPlainText() == "It is night."
    story.undo()
    assert memory.toPlainText() == ""

    lore = views.panel("lore")
    change_lore(story, None, LoreEntry(name="Odile"))
    assert rows(lore.tree) == ["Odile"]
    story.undo()
    assert rows(lore.tree) == []

    settings = views.panel("settings")
    page.set(tokens=77, count=3)
    assert settings.form.controls["tokens"].value() == 77
    assert settings.count.currentText() == "3 alternatives"


def test_text_cards_research_and_steps_show(page, views):
    story = page.story
    research = views.panel("research")
    story.type(story.length, story.length, " It rained.")
    assert views.editor.toPlainText().endswith("the quay. It rained.")
    change_research(story, None, "Tides")
    page.until(lambda: research.list.count() == 1)

    history = views.panel("history").list.model()
    rearranging.move(story, story.entries()[1], 0)
    for entry in range(2):
        arranging.change_card(story, story.entries()[entry], synopsis="A wait.")
    page.until(lambda: rows(views.outline.tree) == ["Two", "One"])
    page.until(lambda: views.outline.card.synopsis.toPlainText() == "A wait.")
    page.until(lambda: history.rowCount() == len(story.history.steps))


def test_the_beat_the_goals_the_mode_and_the_board_follow(page):
    window = page.window
    story = page.story
    story.type(0, 0, BOOK)
    story.store(BEAT, "A gull lands.")
    assert window.beats.line.text() == "A gull lands."
    set_goals(story, Goals(book=1000))
    page.until(lambda: "1% of 1,000" in window.status.progress.text())
    story.set_notes(Notes(mode="chat"))
    assert window.turn.isVisible()
    assert not window.beats.isVisible()
    assert not window.commands["Say What Happens Next"].isEnabled()
    window.view_menu.show_board(True)
    arranging.change_card(story, story.entries()[0], synopsis="A door.")
    page.until(lambda: window.board.cards.item(0).text() == "One. A door.")


def test_a_field_keeps_its_cursor_while_a_second_sidebar_follows_it(page, qtbot):
    first = Views(page.window, is_second=False)
    window = page.window
    second = Sidebar(window.workspace, first.editor, window.reviewer, window.corrector)
    qtbot.addWidget(second)
    first.panel("lore").add()
    second.reveal(second.lore)
    second.lore.tree.setCurrentItem(second.lore.tree.topLevelItem(0))
    keys = first.sidebar.lore.form.controls["keys"]
    page.type("ferry, quay", keys)
    qtbot.keyClick(keys, Qt.Key.Key_Home)
    page.type("old,  ", keys)
    assert (keys.text(), keys.cursorPosition()) == ("old,  ferry, quay", 6)
    assert second.lore.form.controls["keys"].text() == "old, ferry, quay"


def test_a_keystroke_in_a_card_does_not_count_the_book(page, qtbot, monkeypatch):
    page.story.type(0, 0, BOOK)
    outline = page.window.outline
    outline.show()
    page.until(outline.card.isVisible)
    page.window.opened._quiet_timer.setInterval(60_000)
    outline.card.synopsis.setFocus()
    counted = []
    monkeypatch.setattr(outline, "_show_rows", lambda *given: counted.append(given))
    page.type("Rain", outline.card.synopsis)
    qtbot.wait(1)
    assert page.story.entries()[1].card.synopsis == "Rain"
    assert not counted


def test_the_context_follows_its_sources_and_not_its_own_anchors(studio):
    story = studio.story
    writing = studio.window.writing
    writing.reading_ahead.pause.setInterval(0)
    story.type(0, 0, BOOK)
    changes = [
        lambda: story.set_notes(Notes(memory="It is night.")),
        lambda: story.set_lore(None, LoreEntry(name="Odile")),
        lambda: story.set_settings(replace(story.settings, tokens=20)),
        lambda: story.store(BEAT, "A gull lands."),
        lambda: arranging.change_card(story, story.entries()[1], point_of_view="Tavish"),
        story.undo,
    ]
    for change in changes:
        change()
        assert writing.asked is None
        built = QSignalSpy(writing.context_changed)
        studio.until(built.count)
    asked = writing.asked
    assert asked.task.beat == "A gull lands."
    keep_layout(story, Layout(start=7, hints_at=7, hints="Other hints."))
    assert writing.asked is asked


def test_a_synopsis_of_the_writer_replaces_that_of_the_model(page):
    story = page.story
    story.type(0, 0, BOOK)
    arranging.change_card(story, story.entries()[0], summary="By the model.", summary_of="x")
    arranging.change_card(story, story.entries()[0], synopsis="")
    assert story.entries()[0].card.shown_synopsis == ""
