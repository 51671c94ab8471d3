"""The synopsis, the point of view and the status of one entry of the outline."""

from functools import cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from taleloom.app.story.outline.cards import LONGEST_TITLE, STATUSES
from taleloom.app.story.outline.entries import Entry
from taleloom.ui.desktop.panels.arranger import Arranger
from taleloom.ui.desktop.widgets.basic import TextBox, column, faint_label, named, row

COLOURS = dict(zip(STATUSES, ["#a59fb5", "#d9a03c", "#5b9cc4", "#5aa56e"], strict=True))
SYNOPSIS_HEIGHT = 104
DOT = 48


def status_colour(status: str) -> QColor:
    """Gives a status's colour. An unknown status has that of the first."""
    return QColor(COLOURS.get(status, COLOURS[STATUSES[0]]))


@cache
def status_dot(status: str) -> QIcon:
    """Gives the coloured dot that stands for a status."""
    if not status:
        return QIcon()
    dot = QPixmap(DOT, DOT)
    dot.fill(Qt.GlobalColor.transparent)
    with QPainter(dot) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(status_colour(status))
        painter.drawEllipse(DOT // 4, DOT // 4, DOT // 2, DOT // 2)
    made = QIcon(dot)
    made.addPixmap(dot, QIcon.Mode.Selected)
    return made


class CardForm(QWidget):
    """The fields of an entry's card. Each change goes straight to the story."""

    def __init__(self, arranger: Arranger) -> None:
        super().__init__()
        self._arranger = arranger
        self._entry: Entry | None = None
        self.synopsis = TextBox("Synopsis")
        self.synopsis.setFixedHeight(SYNOPSIS_HEIGHT)
        self.synopsis.typed.connect(lambda text: self._change(synopsis=text))
        self.status = named("Status", QComboBox())
        for status in ["", *STATUSES]:
            self.status.addItem(status_dot(status), status or "No status", status)
        self.status.activated.connect(lambda: self._change(status=self.status.currentData()))
        self.left_out = QCheckBox("Leave out")
        self.left_out.setToolTip("Of exports, and of what the model reads")
        self.left_out.clicked.connect(lambda is_on: self._change(left_out=is_on))
        self.whose = faint_label("")
        self.point_of_view = named("Point of view", QLineEdit(maxLength=LONGEST_TITLE))
        self.point_of_view.textEdited.connect(lambda text: self._change(point_of_view=text))
        self.threads = named("Threads", QLineEdit(maxLength=LONGEST_TITLE))
        self.threads.setPlaceholderText("Threads")
        self.threads.setToolTip("Your own tags for the map, with commas between them")
        self.threads.textEdited.connect(lambda text: self._change(threads=text))
        self.when = named("When", QLineEdit(maxLength=LONGEST_TITLE, placeholderText="When"))
        self.when.setToolTip("Its time in the story, such as 3 May 1851 or Day 12")
        self.when.textEdited.connect(lambda text: self._change(when=text))
        lines = [row(self.threads, self.when), row(self.status, self.left_out)]
        column(self, self.synopsis, self.whose, self.point_of_view, *lines)
        self.hide()

    def show_entry(self, entry: Entry | None) -> None:
        """Shows an entry's card, or hides the form. A field that is unchanged keeps its cursor."""
        self._entry = entry
        self.setVisible(entry is not None)
        if entry:
            self.synopsis.show_text(entry.card.shown_synopsis)
            self.whose.setText(self._arranger.whose(entry))
            self.whose.setVisible(entry.card.is_by_model)
            lines = {
                self.point_of_view: entry.card.point_of_view,
                self.threads: entry.card.threads,
                self.when: entry.card.when,
            }
            for line, text in lines.items():
                line.setVisible(bool(text) or not entry.card.matter)
                if line.text() != text:
                    line.setText(text)
            above = entry.parent.point_of_view if entry.parent else ""
            self.point_of_view.setPlaceholderText(above or "Point of view")
            hint = f"What happens in this {entry.role}?"
            self.synopsis.setPlaceholderText("A note on this page" if entry.card.matter else hint)
            self.synopsis.viewport().update()
            status = entry.card.status
            if self.status.findData(status) < 0:
                self.status.addItem(status_dot(status), status, status)
            self.status.setCurrentIndex(self.status.findData(status))
            self.left_out.setChecked(entry.card.left_out)

    def _change(self, **fields: object) -> None:
        """Changes fields of the card that is shown."""
        if self._entry:
            self._arranger.change_card(self._entry, **fields)
