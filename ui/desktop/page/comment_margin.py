"""Comments in the page's right margin, beside their words."""

from typing import NamedTuple

from PySide6.QtCore import QRect, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QFont, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QWidget

from taleloom.app.story.content.comment_values import CommentValue, comment_from
from taleloom.app.story.content.span_json import local_time
from taleloom.app.story.suggestions.listing import WRITER
from taleloom.app.text.prose import counted
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.page.typeface import COMMENT_COLOUR
from taleloom.ui.desktop.state.open_story import OpenStory
from taleloom.ui.desktop.widgets.icons import icon

WIDTH = 236  # that the page keeps free, where it can
LEAST_CARD = 150  # with less room, a comment is only a sign
GAP = 12
PADDING = 8
RADIUS = 6
SIGN = 16
MOST_LINES = 5
SHOWN_CHARACTERS = 400
DELAY_MILLISECONDS = 60
WRAPPED = Qt.TextFlag.TextWordWrap


class _Card(NamedTuple):
    """A comment, and where it is drawn."""

    comment: CommentValue
    rect: QRect
    has_cursor: bool


class CommentMargin(QWidget):
    """The strip right of the text, with a card for each open comment that is in view."""

    chosen = Signal(str)  # a comment's id

    def __init__(self, editor: Editor, opened: OpenStory) -> None:
        super().__init__(editor)
        self._editor = editor
        self._opened = opened
        self._wants_room = False
        self.cards: list[_Card] = []
        self.setFont(QApplication.font())  # and not the page's
        self.setAccessibleName("Comments in the margin")
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._place)
        editor.scrolled.connect(self._place_soon)
        editor.moved.connect(self._place_soon)
        editor.verticalScrollBar().valueChanged.connect(self._place_at_once)
        opened.settled.connect(self._make_room)
        opened.switched.connect(self._make_room)
        self.hide()

    def want_room(self, is_wanted: bool) -> None:
        """Chooses whether the text moves aside for cards, if the story has open comments."""
        self._wants_room = is_wanted
        self._make_room()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draws each card, or a sign where there is no room for one."""
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for card in self.cards:
            if card.rect.width() < LEAST_CARD:
                icon("message-square-text").paint(painter, card.rect)
            else:
                self._draw(painter, card)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Reports a click on a comment."""
        for card in self.cards:
            if card.rect.contains(event.position().toPoint()):
                self.chosen.emit(card.comment.id)

    def _make_room(self) -> None:
        """Has the page keep its margin free while there is any open comment."""
        spans = self._opened.story.passages.spans(["comment"]) if self._wants_room else []
        is_needed = any(_is_open(comment_from(span.value)) for span in spans)
        self._editor.keep_margin(WIDTH if is_needed else 0)

    def _place_soon(self) -> None:
        """Has the cards placed in a moment, so that a keystroke need not wait for that."""
        if not self._soon.isActive():
            self._soon.start(DELAY_MILLISECONDS)

    def _place_at_once(self) -> None:
        """Has the cards follow the text as it scrolls."""
        if self.cards:
            self._soon.start(0)

    def _place(self) -> None:
        """Puts each comment in view beside its first line, or below the one before it."""
        if self._opened.closed:
            return
        editor = self._editor
        left = editor.column_right + GAP // 2
        room = min(editor.viewport().width() - left, WIDTH)
        width = room - GAP if room - GAP >= LEAST_CARD else SIGN
        start, end = editor.visible_span()
        cursor, _ = editor.selection
        spans = self._opened.story.passages.styled(start, end).spans
        cards: list[_Card] = []
        for span in spans:
            comment = comment_from(span.value) if span.style == "comment" else None
            if (
                not comment
                or not _is_open(comment)
                or any(each.comment is comment for each in cards)
            ):
                continue
            top = editor.rect_of(start + span.start).top()
            top = max(top, cards[-1].rect.bottom() + PADDING // 2 if cards else 0)
            height = self._height_of(comment, width) if width > SIGN else SIGN
            rect = QRect(GAP // 2, top + PADDING // 2 * (width == SIGN), width, height)
            cards.append(_Card(comment, rect, span.start <= cursor - start <= span.end))
        geometry = QRect(left, 0, width + GAP, editor.height())
        if (cards, geometry) != (self.cards, self.geometry()):
            self.cards = cards
            self.setGeometry(geometry)
            self.setVisible(bool(cards))
            self.update()

    def _height_of(self, comment: CommentValue, width: int) -> int:
        """Measures a card: its author's line, a few lines of its words, and one for any replies."""
        metrics = self.fontMetrics()
        room = QRect(0, 0, width - 2 * PADDING, 0)
        words = metrics.boundingRect(
            room, WRAPPED, comment.words[:SHOWN_CHARACTERS] or " "
        ).height()
        line = metrics.lineSpacing()
        has_foot = bool(comment.replies) or words > MOST_LINES * line
        return min(words, MOST_LINES * line) + line * (1 + has_foot) + 2 * PADDING

    def _draw(self, painter: QPainter, card: _Card) -> None:
        """Draws one card."""
        comment = card.comment
        palette = self.palette()
        edge = QColor(COMMENT_COLOUR.rgb()) if card.has_cursor else palette.midlight().color()
        painter.setPen(edge)
        painter.setBrush(palette.button())
        painter.drawRoundedRect(card.rect, RADIUS, RADIUS)
        inner = card.rect.adjusted(PADDING, PADDING, -PADDING, -PADDING)
        metrics = self.fontMetrics()
        line = metrics.lineSpacing()
        date = local_time(comment.time, "%d %b")
        painter.setFont(self.font())
        painter.setPen(palette.placeholderText().color())
        painter.drawText(inner, Qt.AlignmentFlag.AlignRight, date)
        words = metrics.boundingRect(inner, WRAPPED, comment.words[:SHOWN_CHARACTERS]).height()
        foot = ["…"] * (words > MOST_LINES * line)
        foot += [counted(len(comment.replies), "reply", "replies")] * bool(comment.replies)
        painter.drawText(inner, Qt.AlignmentFlag.AlignBottom, "  ".join(foot))
        painter.setPen(palette.text().color())
        body = inner.adjusted(0, line, 0, -line * bool(foot))
        painter.drawText(body, WRAPPED, comment.words[:SHOWN_CHARACTERS])
        bold = QFont(self.font())
        bold.setBold(True)
        painter.setFont(bold)
        room = inner.width() - metrics.horizontalAdvance(date) - PADDING
        name = painter.fontMetrics().elidedText(
            comment.author or WRITER, Qt.TextElideMode.ElideRight, room
        )
        painter.drawText(inner, Qt.AlignmentFlag.AlignLeft, name)


def _is_open(comment: CommentValue) -> bool:
    """Tells whether a comment has a card. A change of lore has none."""
    return not comment.is_resolved and not comment.lore
