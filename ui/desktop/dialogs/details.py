"""The book's details, its cover, and what its pictures show."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import (
    QFileDialog,
    QFormLayout,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QScrollArea,
    QTabWidget,
    QWidget,
)

from taleloom.app.formats.write.book_text import pictures_in_book
from taleloom.app.story.content.pictures import StoredPicture
from taleloom.app.story.files import library
from taleloom.app.story.files.picture_files import read_picture_file
from taleloom.app.story.notes.details import details_of, set_details
from taleloom.app.story.story import Story
from taleloom.ui.desktop.widgets.basic import (
    Banner,
    Button,
    Dialog,
    column,
    faint_label,
    named,
    plain_label,
    push_button,
    row,
)

SIZE = (720, 540)
COVER_SIZE = (170, 255)
THUMBNAIL_SIZE = (72, 72)
LINES = {  # each with its label and its hint
    "title": ("&Title", ""),
    "subtitle": ("Su&btitle", ""),
    "author": ("&Author", ""),
    "series": ("&Series", ""),
    "number": ("&Number", "In the series, such as 2"),
    "publisher": ("&Publisher", ""),
    "isbn": ("&ISBN in print", ""),
    "ebook_isbn": ("ISBN of the &e-book", ""),
    "rights": ("&Rights", "Such as: All rights reserved."),
}
ABOUT_PICTURES = (
    "Say what each picture shows. An e-book reads that aloud to those who cannot see it."
)


class DetailsDialog(Dialog):
    """The form for what every export says of the book."""

    def __init__(self, parent: QWidget, story: Story) -> None:
        super().__init__(parent, "Book Details", SIZE)
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self._story = story
        details = details_of(story)
        self._cover = story.picture(details.cover) if details.cover else None
        self.lines = {
            name: QLineEdit(getattr(details, name), placeholderText=hint)
            for name, (_, hint) in LINES.items()
        }
        self.lines["title"].setPlaceholderText(library.title_of(story))
        self.description = QPlainTextEdit(details.description, tabChangesFocus=True)
        self.description.setPlaceholderText("The blurb, for the shops")
        self.pictures = {
            mark: named(f"Picture {number}", QLineEdit(details.pictures.get(mark, "")))
            for number, mark in enumerate(pictures_in_book(story), 1)
        }
        self._shown_cover = plain_label()
        self._remove = push_button("Remove", lambda: self._show_cover(None))
        self.banner = Banner()
        tabs = QTabWidget(tabBarAutoHide=True)
        tabs.addTab(self._book_tab(), "Book")
        if self.pictures:
            tabs.addTab(self._pictures_tab(), "Pictures")
        buttons = self.buttons(Button.Ok | Button.Cancel, self.keep)
        column(self, tabs, self.banner, buttons, stretch={tabs: 1})
        self._show_cover(self._cover)
        self.lines["title"].setFocus()

    def keep(self) -> None:
        """Stores the details and closes, or says which one is wrong."""
        with self.banner.catching():
            story = self._story
            old = details_of(story)
            typed: dict[str, Any] = {name: line.text().strip() for name, line in self.lines.items()}
            described = {mark: line.text().strip() for mark, line in self.pictures.items()}
            description = self.description.toPlainText().strip()
            new = replace(old, **typed, description=description, pictures=old.pictures | described)
            set_details(
                story, replace(new, cover=story.add_picture(self._cover) if self._cover else "")
            )
            self.accept()

    def take_cover(self, path: Path) -> None:
        """Reads a picture as the cover."""
        with self.banner.catching():
            self._show_cover(read_picture_file(path))

    def _book_tab(self) -> QWidget:
        """Lays the form out beside the cover."""
        fields = QWidget()
        form = QFormLayout(fields)
        for name, (label, _) in LINES.items():
            form.addRow(label, self.lines[name])
        form.addRow("&Description", self.description)
        self._shown_cover.setFixedSize(*COVER_SIZE)
        self._shown_cover.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._shown_cover.setFrameShape(QLabel.Shape.StyledPanel)
        side = QWidget()
        choose = push_button("&Cover…", self._choose_cover)
        column(side, self._shown_cover, row(choose, self._remove)).addStretch()
        tab = QWidget()
        both = row(fields, side)
        both.setStretchFactor(fields, 1)
        column(tab, both).setContentsMargins(0, 0, 0, 0)
        return tab

    def _pictures_tab(self) -> QWidget:
        """Lists each picture beside its description."""
        listed = QWidget()
        form = QFormLayout(listed)
        form.addRow(faint_label(ABOUT_PICTURES))
        for mark, line in self.pictures.items():
            thumbnail = plain_label()
            thumbnail.setPixmap(_fitted(self._story.picture(mark), THUMBNAIL_SIZE))
            form.addRow(thumbnail, line)
        tab = QScrollArea(widgetResizable=True)
        tab.setWidget(listed)
        return tab

    def _choose_cover(self) -> None:
        """Asks for a picture file to be the cover."""
        kinds = "Pictures (*.png *.jpg *.jpeg *.webp)"
        name, _ = QFileDialog.getOpenFileName(self, "Cover", str(self._story.path.parent), kinds)
        if name:
            self.take_cover(Path(name))

    def _show_cover(self, cover: StoredPicture | None) -> None:
        """Takes a picture for the cover, or none."""
        self._cover = cover
        self._remove.setEnabled(bool(cover))
        if cover:
            self._shown_cover.setPixmap(_fitted(cover, COVER_SIZE))
        else:
            self._shown_cover.setText("No cover")


def _fitted(picture: StoredPicture | None, size: tuple[int, int]) -> QPixmap:
    """Gives a picture that fits a box."""
    whole = QPixmap()
    if not picture or not whole.loadFromData(picture.data):
        return whole
    smoothly = Qt.TransformationMode.SmoothTransformation
    return whole.scaled(*size, Qt.AspectRatioMode.KeepAspectRatio, smoothly)
