"""Small widgets that the window and its dialogs share."""

import html
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

from PySide6.QtCore import QEvent, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QToolButton,
    QTreeWidget,
    QVBoxLayout,
    QWidget,
)

from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.desktop.widgets.icons import icon

Widget = TypeVar("Widget", bound=QWidget)
Button = QDialogButtonBox.StandardButton
Index = QModelIndex | QPersistentModelIndex
BAR_STEPS = 1000
NOTE_COLOUR = QColor(70, 140, 185, 40)
ERROR_COLOUR = QColor(220, 70, 50, 65)


def named(name: str, widget: Widget) -> Widget:
    """Gives a widget the name that screen readers speak, and returns the widget."""
    widget.setAccessibleName(name)
    return widget


def plain_label(text: str = "", wrap: bool = False) -> QLabel:
    """Makes a label in which a name or a message that looks like HTML stays text."""
    return QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)


def faint_label(text: str) -> QLabel:
    """Makes a label in the faint colour, for a line of help."""
    label = plain_label(text, wrap=True)
    label.setProperty("faint", True)
    return label


def title_label(text: str) -> QLabel:
    """Makes a bold label, for the heading of a section."""
    label = plain_label(text)
    bold = label.font()
    bold.setBold(True)
    label.setFont(bold)
    return label


def menu_text(text: str) -> str:
    """Escapes a text for a menu or a button, where an ampersand would mark a shortcut."""
    return text.replace("&", "&&")


def tip_text(text: str) -> str:
    """Escapes a text for a tool tip, which Qt reads as HTML."""
    return f"<p>{html.escape(text)}</p>"


def push_button(text: str, run: Callable[[], object]) -> QPushButton:
    """Makes a button that calls `run`, and does not take Enter from a dialog's default."""
    button = QPushButton(text, autoDefault=False)
    button.clicked.connect(lambda: run())
    return button


def check_box(text: str, *, tip: str = "", is_on: bool = False) -> QCheckBox:
    """Makes a box to tick."""
    box = QCheckBox(text)
    box.setToolTip(tip)
    box.setChecked(is_on)
    return box


def narrow_choice(name: str, letters: int = 0) -> QComboBox:
    """Makes a list to choose from, which asks for room for so many letters whatever it holds."""
    box = named(name, QComboBox())
    box.setMinimumContentsLength(letters)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    return box


def offer(box: QComboBox, texts: list[str]) -> None:
    """Gives a list other choices. The chosen one stays, or else the first is chosen."""
    if texts != list(map(box.itemText, range(box.count()))):
        chosen = box.currentText()
        box.clear()
        box.addItems(texts)
        box.setCurrentIndex(max(0, box.findText(chosen)))


def icon_button(title: str, picture: str, run: Callable[[], object]) -> QToolButton:
    """Makes a small button that shows only an icon, with its title as a tool tip."""
    button = named(title, QToolButton())
    button.setToolTip(title)
    button.setIcon(icon(picture))
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.clicked.connect(lambda: run())
    return button


def tree(name: str, columns: list[str] | None = None) -> QTreeWidget:
    """Makes a flat table if it is given columns, else a tree without a header."""
    widget = named(name, QTreeWidget())
    widget.setHeaderLabels(columns or [name])
    widget.setHeaderHidden(not columns)
    widget.setRootIsDecorated(not columns)
    return widget


def row(*widgets: QWidget) -> QHBoxLayout:
    """Makes a layout with these widgets side by side."""
    layout = QHBoxLayout()
    for widget in widgets:
        layout.addWidget(widget)
    return layout


def column(
    owner: QWidget, *items: QWidget | QHBoxLayout, stretch: Mapping[QWidget, int] = {}
) -> QVBoxLayout:
    """Stacks widgets and rows in `owner`. `stretch` says which widgets share spare height."""
    layout = QVBoxLayout(owner)
    for item in items:
        if isinstance(item, QWidget):
            layout.addWidget(item, stretch.get(item, 0))
        else:
            layout.addLayout(item)
    return layout


def exact_text(box: QPlainTextEdit) -> str:
    """Gives the text of a box with its no-break spaces, which `toPlainText` would replace."""
    return box.document().toRawText().replace("\u2029", "\n")


class TextBox(QPlainTextEdit):
    """A box of plain text that tells the writer's changes from those of the program."""

    typed = Signal(str)  # the whole text, after any change but one by `show_text`

    def __init__(self, name: str) -> None:
        super().__init__(tabChangesFocus=True)
        self._shown = ""
        self.setAccessibleName(name)
        self.textChanged.connect(self._report_typing)

    def show_text(self, text: str) -> None:
        """Replaces the text without emitting `typed`. The same text leaves the cursor alone."""
        if text != self._shown:
            self.blockSignals(True)
            self.setPlainText(text)
            self.blockSignals(False)
            self._shown = text

    def _report_typing(self) -> None:
        """Emits `typed` if the text differs from what was last shown or reported."""
        text = exact_text(self)
        if text != self._shown:
            self._shown = text
            self.typed.emit(text)


class Dialog(QDialog):
    """A dialog with a title and a size, which is deleted when it closes."""

    def __init__(self, parent: QWidget, title: str, size: tuple[int, int] | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if size:
            self.resize(*size)

    def event(self, event: QEvent) -> bool:
        """Makes the dialog taller when wrapped text, such as a message, would be cut off."""
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Show) and (own := self.layout()):
            needed = own.minimumHeightForWidth(self.width())
            room = self.screen().availableSize().height()
            self.resize(self.width(), max(self.height(), min(needed, room)))
        return super().event(event)

    def buttons(self, kinds: Button, accept: Callable[[], None]) -> QDialogButtonBox:
        """Makes a box of standard buttons, in which accepting calls `accept` and Cancel closes."""
        box = QDialogButtonBox(kinds)
        box.accepted.connect(accept)
        box.rejected.connect(self.reject)
        return box


class ProgressBar(QProgressBar):
    """A progress bar that names the stage of the work in a label beside it."""

    def __init__(self, stage: QLabel) -> None:
        super().__init__(textVisible=False)
        self.stage = stage
        self.hide()

    def show_progress(self, stage: str, share: float) -> None:
        """Shows a stage and the share of it that is done. A negative share is unknown."""
        self.stage.setText(f"{stage}…")
        self.setRange(0, 0 if share < 0 else BAR_STEPS)
        self.setValue(round(max(share, 0) * BAR_STEPS))
        self.show()

    def put_away(self) -> None:
        """Hides the bar, and clears the stage's label."""
        self.stage.clear()
        self.hide()


class Banner(QFrame):
    """A message that waits to be read, and never interrupts typing."""

    def __init__(self) -> None:
        super().__init__()
        self._colour = NOTE_COLOUR
        self._is_refusal = False
        self._covered = ""  # a failure that is still to be read, under a refusal
        self.label = plain_label(wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        dismiss = icon_button("Dismiss", "x", self.hide)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(14, 4, 6, 4)
        layout.addWidget(self.label, stretch=1)
        layout.addWidget(dismiss, alignment=Qt.AlignmentFlag.AlignTop)
        self.hide()

    def show_note(self, text: str) -> None:
        """Shows a piece of news, in place of any earlier message."""
        self._show(text, NOTE_COLOUR)

    def show_error(self, text: str) -> None:
        """Shows a failure in red, in place of any earlier message."""
        self._show(text, ERROR_COLOUR)

    def show_refusal(self, text: str) -> None:
        """Shows in red why something was not done, until `hide_refusal` or the next message."""
        if not self.shows_error:
            self._covered = ""
        elif not self._is_refusal:
            self._covered = self.label.text()
        self._show(text, ERROR_COLOUR)
        self._is_refusal = True

    def hide_refusal(self) -> None:
        """Takes a refusal away, and brings back any failure that it has covered."""
        if not self._is_refusal or self.isHidden():
            return
        if self._covered:
            self.show_error(self._covered)
        else:
            self.hide()

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Shows a `TaleloomError` that ends the block as a refusal, instead of passing it on."""
        try:
            yield
        except TaleloomError as error:
            self.show_refusal(str(error))

    @property
    def shows_error(self) -> bool:
        """Whether the banner is up with a failure."""
        return not self.isHidden() and self._colour == ERROR_COLOUR

    def hide_note(self) -> None:
        """Hides the banner, unless it shows a failure."""
        if not self.shows_error:
            self.hide()

    def _show(self, text: str, colour: QColor) -> None:
        """Puts the banner up with this text and background."""
        self._colour = colour
        self._is_refusal = False
        self.label.setText(text)
        self.show()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Fills the background with the colour of the message."""
        QPainter(self).fillRect(self.rect(), self._colour)
