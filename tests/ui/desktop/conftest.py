import re
import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from taleloom.app.models import starters
from taleloom.app.settings.groups import GenerationSettings, LoadSettings
from taleloom.app.turn import turn
from taleloom.ui.desktop.window.main_window import Window

PATIENCE = 60_000
STAND_INS = str.maketrans("\ufeff\r", "\u2060\u2028")  # which the page shows for these


class Studio:
    """The real window, and ways to use it."""

    def __init__(self, qtbot, monkeypatch):
        self.qtbot, self.hooks, self.window = qtbot, [], None
        self._monkeypatch = monkeypatch
        request_for = turn.request_for

        def with_hooks(*arguments):
            request, context = request_for(*arguments)
            return replace(request, hooks=self.hooks), context

        monkeypatch.setattr(turn, "request_for", with_hooks)
        monkeypatch.setattr("taleloom.app.turn.suggesting.request_for", with_hooks)

    def open(self, path=None, model=None):
        if self.window:
            assert self.window.close()
        self.window = Window(path, LoadSettings())
        self.window.show()
        self.window.activateWindow()
        self.until(self.window.isActiveWindow)
        if model:
            self.window.start(str(model))
            self.wait()
        return self.window

    @property
    def story(self):
        return self.window.opened.story

    @property
    def text(self):
        """The story's text. The screen must show a stretch of it, but for # and blank lines."""
        shown, text = self.window.editor.document().toRawText(), self.story.text

        def lines(text):
            return re.sub("(?m)^#{1,3} ", "", re.sub("[\n\u2029]+", "\n", text))

        on_screen, whole = lines(shown), lines(text.translate(STAND_INS))
        assert on_screen in whole if len(text) > 2000 else on_screen == whole
        return text

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def wait(self):
        self.until(lambda: not self.window.worker.busy)

    def type(self, text, widget=None):
        self.qtbot.keyClicks(widget or self.window.editor, text)

    def press(self, keys, wait=True):
        self.qtbot.keySequence(QApplication.focusWidget() or self.window.editor, keys)
        if wait:
            self.wait()

    def set(self, **settings):
        self.story.set_settings(replace(self.story.settings, **settings))

    def pause_at(self, token):
        """Holds the model before this token, until the event that is returned is set."""
        go_on = threading.Event()
        self.hooks.append(
            lambda step: len(step.generated[0]) == token and go_on.wait(PATIENCE / 1000)
        )
        return go_on

    def marked(self, has_style):
        selections = self.window.editor.extraSelections()
        return [s.cursor.selectedText() for s in selections if has_style(s.format)]


@pytest.fixture
def empty_studio(qtbot, monkeypatch, home):
    monkeypatch.setattr(starters, "_fits_disk", lambda starter: True)
    studio = Studio(qtbot, monkeypatch)
    yield studio
    studio.window.close()
    QApplication.clipboard().clear()  # offscreen, its contents would outlive Python
    for window in QApplication.topLevelWidgets():
        if isinstance(window, Window) and window.opened.closed:
            window.deleteLater()  # or each would follow every later change of theme
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def studio(empty_studio, llama):
    empty_studio.open(model=llama)
    empty_studio.story.set_settings(GenerationSettings(tokens=12, ending="cut", single_line=True))
    return empty_studio


@pytest.fixture
def page(empty_studio):
    """The window with no model."""
    empty_studio.open()
    return empty_studio
