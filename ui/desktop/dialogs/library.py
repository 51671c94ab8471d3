"""The library: every story, and each one's backups."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QGridLayout,
    QInputDialog,
    QListWidget,
    QListWidgetItem,
    QMessageBox,
    QWidget,
)

from taleloom.app.story.files import library
from taleloom.app.story.files.backups import backups
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.desktop.state.open_story import OpenStory
from taleloom.ui.desktop.widgets.basic import (
    Banner,
    Dialog,
    column,
    named,
    plain_label,
    push_button,
    row,
    tip_text,
)

Answer = QMessageBox.StandardButton
SIZE = (720, 420)
TIME_FORMAT = "{0.day} {0:%b %Y, %H:%M}"


class LibraryDialog(Dialog):
    """A dialog that opens, renames, duplicates and deletes stories, and restores backups."""

    def __init__(self, parent: QWidget, opened: OpenStory) -> None:
        super().__init__(parent, "Library", SIZE)
        self._opened = opened
        self._paths: list[Path] = []
        self._backup_times: list[datetime] = []
        self.banner = Banner()
        self.stories = named("Stories", QListWidget())
        self.backups = named("Backups", QListWidget())
        self.stories.currentRowChanged.connect(self._list_backups)
        self.stories.activated.connect(self.open_story)
        self._restore = push_button("Restore as a New Story", self.restore)
        self._lay_out()
        self._list_stories(opened.story.path)

    def open_story(self) -> None:
        """Opens the chosen story, and closes the dialog."""
        with self._chosen_story() as path:
            self._open(path)

    def rename(self) -> None:
        """Asks for a new title, and gives it to the chosen story."""
        with self._chosen_story() as path:
            title, accepted = QInputDialog.getText(self, "Rename", "Title:", text=path.stem)
            if accepted and self._opened.is_open(path):
                self._opened.rename(title)
                self._list_stories(self._opened.story.path)
            elif accepted:
                self._list_stories(library.rename(path, title))

    def duplicate(self) -> None:
        """Copies the chosen story, and selects the copy."""
        with self._chosen_story() as path:
            original = self._opened.story if self._opened.is_open(path) else path
            copy = library.duplicate(original)
            library.note_opened(copy)
            library.note_opened(self._opened.story.path)
            self._list_stories(copy)

    def delete(self) -> None:
        """Moves the chosen story and its backups to the trash, once the writer confirms."""
        with self._chosen_story() as path:
            if self._opened.is_open(path):
                raise TaleloomError(
                    "This story is open. Close it, and delete it from another window."
                )
            question = f"Move “{path.stem}” and its backups to the trash?"
            box = QMessageBox(QMessageBox.Icon.Question, "Delete", question, parent=self)
            box.setStandardButtons(Answer.Yes | Answer.No)
            box.setTextFormat(Qt.TextFormat.PlainText)
            box.setDefaultButton(Answer.No)
            if box.exec() == Answer.Yes:
                library.delete(path)
                self._list_stories(self._opened.story.path)

    def restore(self) -> None:
        """Makes a new story of the chosen backup, and opens it."""
        with self._chosen_story() as path:
            backup_time = self._backup_times[self.backups.currentRow()]
            self._open(library.restore(path, backup_time))

    def _lay_out(self) -> None:
        """Puts the stories on the left and the backups on the right, each above its buttons."""
        story_buttons = row(
            push_button("Open", self.open_story),
            push_button("Rename…", self.rename),
            push_button("Duplicate", self.duplicate),
            push_button("Delete…", self.delete),
        )
        backup_buttons = row(self._restore, push_button("Close", self.reject))
        grid = QGridLayout()
        grid.addWidget(plain_label("Stories"), 0, 0)
        grid.addWidget(plain_label("Backups, made every ten minutes of writing"), 0, 1)
        grid.addWidget(self.stories, 1, 0)
        grid.addWidget(self.backups, 1, 1)
        grid.addLayout(story_buttons, 2, 0)
        grid.addLayout(backup_buttons, 2, 1)
        grid.setColumnStretch(0, 1)
        layout = column(self, self.banner)
        layout.addLayout(grid, stretch=1)

    def _open(self, path: Path) -> None:
        """Shows a story and closes the dialog, or refuses if the story's file is missing."""
        if not library.exists(path):
            raise TaleloomError(f"There is no story at {path}. Restore one of its backups.")
        self._opened.show(path)
        self.accept()

    @contextmanager
    def _chosen_story(self) -> Iterator[Path]:
        """Gives a block the chosen story's path, and shows any failure in the banner."""
        self.banner.hide()
        with self.banner.catching():
            yield self._paths[self.stories.currentRow()]

    def _list_stories(self, chosen: Path) -> None:
        """Lists every story with the time of its last change, and selects this one."""
        self.stories.clear()
        self._paths = list(dict.fromkeys([*library.all_stories(), chosen]))
        for path in self._paths:
            changed = "missing"
            if path.exists():
                changed = TIME_FORMAT.format(datetime.fromtimestamp(path.stat().st_mtime))
            item = QListWidgetItem(f"{path.stem}  ({changed})", self.stories)
            item.setToolTip(tip_text(str(path)))
        self.stories.setCurrentRow(self._paths.index(chosen))

    def _list_backups(self, index: int) -> None:
        """Lists the backups of the story at this index of the list."""
        self._backup_times = list(backups(self._paths[index])) if index >= 0 else []
        self.backups.clear()
        self.backups.addItems([TIME_FORMAT.format(time) for time in self._backup_times])
        self.backups.setCurrentRow(0)
        self._restore.setEnabled(bool(self._backup_times))
