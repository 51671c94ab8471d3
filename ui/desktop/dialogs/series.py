"""The books that the story follows."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QListWidget, QWidget

from taleloom.app.recall.series import Series
from taleloom.app.saving.database import SUFFIX
from taleloom.app.story.story import Story
from taleloom.app.text.prose import counted
from taleloom.app.tools.sequels import follow
from taleloom.ui.desktop.widgets.basic import (
    Banner,
    Dialog,
    column,
    faint_label,
    named,
    push_button,
    row,
)

SIZE = (480, 320)
ABOUT = (
    "A sequel knows the lore, the synopses and the passages of the books before it, and takes over "
    "their voice. Those books are only read."
)


class SeriesDialog(Dialog):
    """The list of the series, with the buttons that choose the book before this one."""

    def __init__(self, parent: QWidget, story: Story) -> None:
        super().__init__(parent, "Series", SIZE)
        self._story = story
        self.banner = Banner()
        self.books = named("The books", QListWidget())
        self.alone = push_button("Stand Alone", lambda: self.follow(None))
        buttons = row(push_button("Choose the Book Before…", self._choose), self.alone)
        buttons.addStretch()
        buttons.addWidget(push_button("Close", self.accept))
        column(self, faint_label(ABOUT), self.books, self.banner, buttons)
        self._list()

    def follow(self, path: Path | None) -> None:
        """Makes the story the next book of another, or of none."""
        self.banner.hide()
        with self.banner.catching():
            follow(self._story, path)
            self._list()

    def _choose(self) -> None:
        """Asks for the book before this one."""
        folder = str(self._story.path.parent)
        name, _ = QFileDialog.getOpenFileName(
            self, "The Book Before", folder, f"Stories (*{SUFFIX})"
        )
        if name:
            self.follow(Path(name))

    def _list(self) -> None:
        """Lists the books in their order, and names any that is missing."""
        series = Series.of(self._story)
        earlier, problem = series.read()
        self.books.clear()
        for book in reversed(earlier):
            lore = f" ({counted(len(book.lore), 'piece')} of lore)" if book.lore else ""
            self.books.addItem(book.title + lore)
        self.books.addItem(f"{series.title} (this book)")
        self.alone.setEnabled(bool(series.link))
        if problem:
            self.banner.show_error(problem)
