"""The page: shows a story, and passes every change on to it."""

from PySide6.QtCore import Signal
from PySide6.QtGui import (
    QFont,
    QPalette,
    QResizeEvent,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
)
from PySide6.QtWidgets import QFrame, QTextEdit

from taleloom.app.story.passages import Author
from taleloom.app.story.story import Story
from taleloom.backends.errors import TaleloomError
from taleloom.backends.prefixes import common_length

FONTS = ["Charter", "Georgia", "Noto Serif", "DejaVu Serif"]
FONT_POINTS = 13
LINE_HEIGHT_PERCENT = 140
COLUMN_CHARACTERS = 72
MARGIN = 28
TINT_ALPHA = 36
UNIT_BYTES = 2  # Qt counts in UTF-16 units, and Python in whole characters


def _to_units(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


def _from_units(units: bytes | bytearray) -> str:
    return units.decode("utf-16-le", "surrogatepass")


class Editor(QTextEdit):
    edited = Signal()
    save_failed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._story: Story | None = None
        self._mirror = bytearray()  # the text as it stood before the change being reported
        self._author: Author = "writer"
        # The newest generated passage. The model writes at its end, wherever typing moves that to.
        self._passage_start, self._passage_end = QTextCursor(), QTextCursor()
        self._generated = ""
        self._wrote_last = False
        self.setAcceptRichText(False)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Story")
        self.setPlaceholderText("Begin your story here, then press Write.")
        font = QFont(FONTS, FONT_POINTS)
        font.setStyleHint(QFont.StyleHint.Serif)
        self.setFont(font)
        self.setLineWrapMode(QTextEdit.LineWrapMode.FixedPixelWidth)
        self.viewport().setAutoFillBackground(False)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        self.document().setDocumentMargin(MARGIN)
        self.document().contentsChange.connect(self._pass_on)

    def show_story(self, story: Story) -> None:
        self._story = None
        self.clear()
        self.setUndoRedoEnabled(False)
        spacing = QTextBlockFormat()
        proportional = QTextBlockFormat.LineHeightTypes.ProportionalHeight
        spacing.setLineHeight(LINE_HEIGHT_PERCENT, proportional.value)
        cursor = QTextCursor(self.document())
        cursor.setBlockFormat(spacing)
        text = story.text.replace("\r", "\n")  # Qt would make one character of "\r\n"
        cursor.insertText(text)
        self.setUndoRedoEnabled(True)
        self._mirror = bytearray(_to_units(text))
        self._story = story
        self.begin_passage()

    def begin_passage(self) -> None:
        """The model will write at the end of the story."""
        self.moveCursor(QTextCursor.MoveOperation.End)
        self._passage_start, self._passage_end = self.textCursor(), self.textCursor()
        self._passage_start.setKeepPositionOnInsert(True)
        self._passage_end.setKeepPositionOnInsert(True)
        self._generated, self._wrote_last = "", False
        self._tint()

    def add_generated(self, text: str) -> None:
        """One Undo takes back the whole passage. The view follows unless it was scrolled away."""
        text = text.replace("\r", "")
        bar = self.verticalScrollBar()
        following = bar.value() >= bar.maximum() - 2 * MARGIN
        cursor = QTextCursor(self.document())
        cursor.setPosition(self._passage_end.position())
        self._author = "model"
        if self._wrote_last:
            cursor.joinPreviousEditBlock()
        else:
            cursor.beginEditBlock()
        cursor.insertText(text)
        cursor.endEditBlock()
        self._author, self._wrote_last = "writer", True
        self._generated += text
        self._passage_end.setPosition(cursor.position())
        self._tint()
        if following:
            bar.setValue(bar.maximum())

    @property
    def can_take_back(self) -> bool:
        """Whether the story ends with the newest passage, with none of the writer's words in it."""
        start = self._passage_start.position() * UNIT_BYTES
        return bool(self._generated) and self._mirror[start:] == _to_units(self._generated)

    def take_back_passage(self) -> None:
        if self.can_take_back:
            self._passage().removeSelectedText()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Keeps a column of readable width in the middle."""
        room = self.width() - self.verticalScrollBar().sizeHint().width()
        column = min(room, COLUMN_CHARACTERS * self.fontMetrics().averageCharWidth() + 2 * MARGIN)
        if column != self.lineWrapColumnOrWidth():
            self.setLineWrapColumnOrWidth(column)
        self.setViewportMargins((room - column) // 2, 0, 0, 0)
        super().resizeEvent(event)

    def _passage(self) -> QTextCursor:
        cursor = QTextCursor(self.document())
        cursor.setPosition(self._passage_start.position())
        cursor.setPosition(self._passage_end.position(), QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def _tint(self) -> None:
        colour = self.palette().color(QPalette.ColorRole.Highlight)
        colour.setAlpha(TINT_ALPHA)
        tint = QTextCharFormat()
        tint.setBackground(colour)
        selection = QTextEdit.ExtraSelection()
        selection.cursor, selection.format = self._passage(), tint
        selection.cursor.setKeepPositionOnInsert(True)
        self.setExtraSelections([selection])

    def _pass_on(self, position: int, removed: int, added: int) -> None:
        """Qt may report more than changed, even past the end, so the texts are compared."""
        if self._story is None:
            return
        length = self.document().characterCount() - 1
        position, new_end = min(position, length), min(position + added, length)
        cursor = QTextCursor(self.document())
        cursor.setPosition(position)
        cursor.setPosition(new_end, QTextCursor.MoveMode.KeepAnchor)
        new = cursor.selectedText().replace("\u2029", "\n")
        span = slice(position * UNIT_BYTES, len(self._mirror) - (length - new_end) * UNIT_BYTES)
        old = _from_units(self._mirror[span])
        if old == new:
            return
        start = len(_from_units(self._mirror[: span.start]))
        self._mirror[span] = _to_units(new)
        head = common_length(old, new)
        tail = common_length(old[head:][::-1], new[head:][::-1])
        fresh = self._author == "model" and not self._generated
        self._wrote_last = False
        try:
            changed = new[head : len(new) - tail]
            self._story.edit(start + head, start + len(old) - tail, changed, self._author, fresh)
        except TaleloomError as error:
            self.save_failed.emit(str(error))
        self.edited.emit()
