"""Which story is on the page, and keeping it safe."""

from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from taleloom.app.preferences import recall, remember
from taleloom.app.story.file import SUFFIX
from taleloom.app.story.story import Story, untitled_path
from taleloom.backends.errors import TaleloomError
from taleloom.ui.desktop.editor import Editor
from taleloom.ui.desktop.widgets import Banner

SYNC_MILLISECONDS = 1000
FILTER = f"Stories (*{SUFFIX})"


class Desk(QObject):
    changed = Signal()

    def __init__(self, window: QWidget, editor: Editor, banner: Banner, path: Path | None) -> None:
        super().__init__(window)
        self._window, self._editor, self._banner = window, editor, banner
        self._warned = False
        self.story = Story(path) if path else self._last_or_new()
        self._sync_timer = QTimer(self, singleShot=True, interval=SYNC_MILLISECONDS)
        self._sync_timer.timeout.connect(self._sync)
        editor.edited.connect(self._sync_soon)
        editor.save_failed.connect(self._warn)
        self._show()

    def new(self) -> None:
        if self.story.length:
            self.open(None)

    def choose(self) -> None:
        folder = str(self.story.path.parent)
        if name := QFileDialog.getOpenFileName(self._window, "Open Story", folder, FILTER)[0]:
            self.open(Path(name))

    def open(self, path: Path | None) -> None:
        """Opens a story, or a new one. If that fails, the present one stays."""
        if (path and path.resolve() == self.story.path.resolve()) or not self.may_leave():
            return
        try:
            self._switch(Story(path or untitled_path()))
        except TaleloomError as error:
            self._banner.show_error(str(error))

    def save_as(self) -> None:
        """Carries on in a copy under another name. It never replaces another story."""
        name, _ = QFileDialog.getSaveFileName(
            self._window,
            "Save Story As",
            str(self.story.path.parent),
            FILTER,
            options=QFileDialog.Option.DontConfirmOverwrite,
        )
        if name:
            try:
                self._switch(self.story.copy_to(Path(name.removesuffix(SUFFIX) + SUFFIX)))
            except TaleloomError as error:
                self._banner.show_error(str(error))

    def may_leave(self) -> bool:
        """True if every word is on disk, or the writer gives up those that are not."""
        self._sync()
        if self.story.saved:
            return True
        button = QMessageBox.StandardButton
        answer = QMessageBox.warning(
            self._window,
            "Not saved",
            "The newest text could not be saved. Save the story somewhere else?",
            button.Save | button.Discard | button.Cancel,
        )
        if answer == button.Save:
            self.save_as()
        return answer == button.Discard or self.story.saved

    def close(self) -> None:
        self._sync_timer.stop()
        self.story.close()

    def _last_or_new(self) -> Story:
        if last := recall("last_story"):
            try:
                if Path(last).exists():
                    return Story(Path(last))
                self._banner.show_note(f"Your last story is no longer at {last}.")
            except TaleloomError as error:
                self._banner.show_error(str(error))
        return Story(untitled_path())

    def _switch(self, story: Story) -> None:
        self.close()
        self.story, self._warned = story, False
        self._banner.hide()
        self._show()
        self.changed.emit()

    def _show(self) -> None:
        self._editor.show_story(self.story)
        self._window.setWindowTitle(f"{self.story.path.stem} – Taleloom")
        remember("last_story", str(self.story.path))

    def _sync_soon(self) -> None:
        if not self._sync_timer.isActive():
            self._sync_timer.start()

    def _sync(self) -> None:
        try:
            self.story.sync()
        except TaleloomError as error:
            self._warn(str(error))
            self._sync_soon()
        else:
            if self._warned:
                self._warned = False
                self._banner.show_note("The story is saved again.")

    def _warn(self, cause: str) -> None:
        self._warned = True
        self._banner.show_error(f"{cause} Your text is still here: use File → Save As.")
