"""The places that Find has found, each in its sentence and with its chapter."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from taleloom.app.story.content.pictures import marks_named
from taleloom.app.story.derived.finding import Hit
from taleloom.app.story.outline.entries import entry_at
from taleloom.app.story.story import Story
from taleloom.ui.desktop.widgets.basic import Index

HEIGHT = 150
PADDING = 8
CHAPTER_SHARE = 0.24  # of a row's width
BEFORE = 40  # characters that are shown before a hit
AFTER = 160
PARTS = Qt.ItemDataRole.UserRole


class _RowPainter(QStyledItemDelegate):
    """The delegate that draws the rows of a `HitList`."""

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: Index,
    ) -> None:
        """Draws a row: the chapter faintly, and then the sentence with its hit in bold."""
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, option.palette.highlight())
        place, before, found, after = index.data(PARTS)
        room = option.rect.adjusted(PADDING, 0, -PADDING, 0)
        if place:
            width = round(room.width() * CHAPTER_SHARE)
            painter.setPen(option.palette.placeholderText().color())
            _draw(painter, place, option.font, QRect(room.topLeft(), QSize(width, room.height())))
            room.setLeft(room.left() + width + PADDING)
        bold = QFont(option.font)
        bold.setBold(True)
        painter.setPen(option.palette.text().color())
        for text, font in [(before, option.font), (found, bold), (after, option.font)]:
            width = _draw(painter, text, font, room)
            room.setLeft(room.left() + width)


def _draw(painter: QPainter, text: str, font: QFont, room: QRect) -> int:
    """Draws as much of a text as there is room for, and gives the width that it took."""
    metrics = QFontMetrics(font)
    text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, room.width())
    painter.setFont(font)
    painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, text)
    return metrics.horizontalAdvance(text)


class HitList(QListWidget):
    """The list under the find bar, with a row for each hit."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Places found")
        self.setFixedHeight(HEIGHT)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setItemDelegate(_RowPainter(self))

    def add(self, story: Story, hit: Hit) -> None:
        """Adds a row. A hit in a footnote or a comment says so in place of its chapter."""
        first = max(0, hit.start - BEFORE)
        if hit.comment:
            near = hit.comment.words[first : hit.end + AFTER]
        else:
            near = story.passages.slice(first, min(hit.end + AFTER, story.length))
        before, found, after = _split_line(near, hit.start - first, hit.end - first)
        parts = [marks_named(part) for part in (before, found, after)]
        place = hit.comment.kind.capitalize() if hit.comment else _chapter_at(story, hit.start)
        QListWidgetItem("".join(parts), self).setData(PARTS, [place, *parts])


def _split_line(near: str, start: int, end: int) -> tuple[str, str, str]:
    """Gives the words before a hit on its line, the hit itself, and the words after it."""
    _, _, before = near[:start].rpartition("\n")
    after, _, _ = near[end:].partition("\n")
    if len(before) == BEFORE:
        _, _, whole_words = before.partition(" ")
        before = f"…{whole_words}"
    else:
        before = before.lstrip("# ")
    return before, near[start:end], after


def _chapter_at(story: Story, position: int) -> str:
    """Gives the title of the chapter that a position is in."""
    entry = entry_at(story.entries(), position)
    while entry and entry.role == "scene":
        entry = entry.parent
    return entry.title if entry else ""
