"""Shows the model's alternatives side by side while they are written, for the writer to pick."""

from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFont, QMouseEvent
from PySide6.QtWidgets import QGridLayout, QTextEdit, QWidget

from taleloom.app.story.content.pictures import marks_in
from taleloom.app.text.styled import cut
from taleloom.ui.desktop.page.paragraphs import Paragraph, Paragraphs
from taleloom.ui.desktop.page.sheet import update_document
from taleloom.ui.desktop.page.typeface import Typeface
from taleloom.ui.desktop.state.writing import MOST_ALTERNATIVES, WritingController
from taleloom.ui.desktop.widgets.basic import column, push_button

PER_ROW = 4
ONE_ROW_HEIGHT = 270
TWO_ROW_HEIGHT = 360
FONT_SCALE = 0.85  # against the page's, for narrow columns
LINE_SPACING = 1.35
PADDING = 8


class _AlternativeText(QTextEdit):
    """The text of one alternative, which a click picks."""

    def __init__(self, writing: WritingController, index: int) -> None:
        super().__init__(readOnly=True, placeholderText="…", undoRedoEnabled=False)
        self._writing = writing
        self._index = index
        self.face = Typeface()
        self._shown: list[Paragraph] = []
        self.setAccessibleName(f"Alternative {index + 1}")
        self.setProperty("framed", True)
        self.document().setDocumentMargin(PADDING)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)

    def show_text(self, text: str) -> None:
        """Shows the words so far, without the pictures that a revision begins with."""
        skipped = "".join(marks_in(text)) + " \n"
        start = len(text) - len(text.lstrip(skipped))
        words = cut(text, start, max(start, len(text.rstrip())))
        paragraphs = Paragraphs(words, first=0, last=len(words))
        update_document(self.document(), self._shown, paragraphs, self.face)
        self._shown = paragraphs.items

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """Picks this alternative, unless the writer has been selecting words in it."""
        super().mouseReleaseEvent(event)
        if event.button() == Qt.MouseButton.LeftButton and not self.textCursor().hasSelection():
            self._writing.pick(self._index)


class AlternativesBar(QWidget):
    """The cards under the page, one for each alternative, which show until one is picked."""

    left = Signal()  # it closes while it has the keys, which Qt would hand to the beat line

    def __init__(self, writing: WritingController) -> None:
        super().__init__()
        self._writing = writing
        self._grid = QGridLayout(self)
        self.texts = [_AlternativeText(writing, index) for index in range(MOST_ALTERNATIVES)]
        self._cards = [self._new_card(index) for index in range(MOST_ALTERNATIVES)]
        self._order: list[int] = []  # of the cards that are shown
        writing.alternatives_changed.connect(self._refresh)
        self.hide()

    def set_face(self, face: Typeface) -> None:
        """Sets the alternatives in a smaller, closer form of the page's typeface."""
        font = QFont(face.font)
        font.setPointSizeF(face.font.pointSizeF() * FONT_SCALE)
        for text in self.texts:
            text.face = replace(face, font=font, line_spacing=LINE_SPACING, marks_model=False)
            text.setFont(font)

    def _new_card(self, index: int) -> QWidget:
        """Makes the card that holds an alternative's text and its button."""
        card = QWidget(self)
        use = push_button(f"Use this (Alt+{index + 1})", lambda: self._writing.pick(index))
        layout = column(card, self.texts[index], use)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        return card

    def _refresh(self) -> None:
        """Shows the alternatives as they stand, or closes if there is nothing to choose."""
        alternatives = self._writing.alternatives
        texts = alternatives.texts if alternatives and self._writing.choosing else []
        for view, text in zip(self.texts, texts, strict=False):
            view.show_text(text)
        order = alternatives.order if alternatives and texts else []
        if order == self._order:
            return
        if not texts and self.isAncestorOf(self.window().focusWidget() or self.window()):
            self.left.emit()
        self._lay_out(order)

    def _lay_out(self, order: list[int]) -> None:
        """Shows these cards, in one row or in two. Each keeps its number wherever it moves."""
        self._order = order
        count = len(order)
        is_one_row = count <= PER_ROW
        per_row = count if is_one_row else (count + 1) // 2
        for index, card in enumerate(self._cards):
            self._grid.removeWidget(card)
            card.setVisible(index < count)
        for place, index in enumerate(order):
            self._grid.addWidget(self._cards[index], place // per_row, place % per_row)
        self.setFixedHeight(ONE_ROW_HEIGHT if is_one_row else TWO_ROW_HEIGHT)
        self.setVisible(count > 0)
