"""A list of suggestions or comments under the titles of their chapters."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from PySide6.QtCore import QAbstractListModel, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from taleloom.app.story.content.pictures import marks_named
from taleloom.app.story.outline.entries import all_of
from taleloom.app.story.story import Story
from taleloom.ui.desktop.widgets.basic import Index

PADDING = 6
LISTED_CHARACTERS = 120

Look = Literal["plain", "bold", "faint", "struck", "added"]


class Shown(NamedTuple):
    """What a row says: a name and a remark on its first line, and some words on its second."""

    name: str
    remark: str
    words: list[tuple[str, Look]]
    colour: QColor | None = None


def one_line(text: str) -> str:
    """Gives the beginning of a text on one line, with a ¶ for each end of a paragraph."""
    return marks_named(text[:LISTED_CHARACTERS]).replace("\n\n", "¶").replace("\n", "¶")


class _Rows(QAbstractListModel):
    """The titles and the ids, as the rows of a list. What a row says is found when it is drawn."""

    def __init__(self, describe: Callable[[str], Shown]) -> None:
        super().__init__()
        self.describe = describe
        self.rows: list[tuple[str, str]] = []  # an id, or else a chapter's title

    def rowCount(self, parent: Index | None = None) -> int:
        """Gives the number of rows."""
        return len(self.rows)

    def flags(self, index: Index) -> Qt.ItemFlag:
        """Lets any row but a title be chosen."""
        id_, _ = self.rows[index.row()]
        return super().flags(index) if id_ else Qt.ItemFlag.NoItemFlags

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        """Gives a row's words, for a screen reader."""
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        id_, title = self.rows[index.row()]
        if not id_:
            return title
        shown = self.describe(id_)
        return " ".join([shown.name, shown.remark, *(words for words, _ in shown.words)])


class _RowPainter(QStyledItemDelegate):
    """The delegate that draws the rows of a `ChapterList`."""

    def __init__(self, view: QListView, rows: _Rows) -> None:
        super().__init__(view)
        self._rows = rows

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        """Gives every row two lines."""
        return QSize(0, 2 * option.fontMetrics.lineSpacing() + 2 * PADDING)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        """Draws a chapter's title, or the two lines of a row."""
        palette = option.palette
        faint = palette.placeholderText().color()
        ink = palette.color(palette.ColorGroup.Active, palette.ColorRole.Text)
        upper = option.rect.adjusted(PADDING, PADDING, -PADDING, -option.rect.height() // 2)
        lower = upper.translated(0, upper.height())
        bold = QFont(option.font)
        bold.setBold(True)
        id_, title = self._rows.rows[index.row()]
        if not id_:
            _draw(painter, lower, title, bold, ink)
            painter.setPen(palette.midlight().color())
            painter.drawLine(option.rect.bottomLeft(), option.rect.bottomRight())
            return
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, palette.highlight())
        shown = self._rows.describe(id_)
        colour = shown.colour or ink
        _draw(painter, upper, f"{shown.name}  ", option.font, shown.colour or faint)
        _draw(painter, upper, shown.remark, option.font, faint)
        colours = {"plain": ink, "bold": ink, "faint": faint, "struck": colour, "added": colour}
        has_both = {"struck", "added"} <= {look for _, look in shown.words}
        for words, look in shown.words:
            font = QFont(option.font)
            font.setBold(look == "bold")
            font.setStrikeOut(look == "struck")
            font.setUnderline(look == "added")
            most = lower.width() // 2 if has_both and look == "struck" else None
            _draw(painter, lower, words, font, colours[look], most)


def _draw(
    painter: QPainter, room: QRect, text: str, font: QFont, colour: QColor, most: int | None = None
) -> None:
    """Draws as much of a text as fits, and takes its width off the room."""
    metrics = QFontMetrics(font)
    text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, most or room.width())
    painter.setFont(font)
    painter.setPen(colour)
    painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, text)
    room.setLeft(room.left() + metrics.horizontalAdvance(text))


class ChapterList(QListView):
    """Things that have a place in the book, each known by its id."""

    chosen = Signal(str)  # by the writer

    def __init__(self, name: str, describe: Callable[[str], Shown]) -> None:
        super().__init__(uniformItemSizes=True)
        self._rows = _Rows(describe)
        self._is_following = False  # so that the choice is not the writer's
        self.setAccessibleName(name)
        self.setModel(self._rows)
        self.setItemDelegate(_RowPainter(self, self._rows))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.selectionModel().currentChanged.connect(self._report)
        self.clicked.connect(self._report)

    @property
    def ids(self) -> list[str]:
        """The ids of all that is listed, in order."""
        return [id_ for id_, _ in self._rows.rows if id_]

    @property
    def current(self) -> str:
        """The id of the chosen row, which is empty if there is none."""
        index = self.currentIndex()
        return self._rows.rows[index.row()][0] if index.isValid() else ""

    def show_places(self, story: Story, places: Sequence[tuple[int, str]]) -> None:
        """Lists some ids, each given after its position. The chosen one stays chosen."""
        chapters = [entry for entry in all_of(story.entries()) if entry.role != "scene"]
        starts = [chapter.start for chapter in chapters]
        has_titles = any(chapter.is_headed for chapter in chapters)
        rows = []
        last = -1
        for position, id_ in places:
            index = bisect_right(starts, position) - 1
            if has_titles and index != last:
                rows.append(("", chapters[index].label))
            last = index
            rows.append((id_, ""))
        if rows != self._rows.rows:
            current = self.current
            scrolled = self.verticalScrollBar().value()
            self._rows.beginResetModel()
            self._rows.rows = rows
            self._rows.endResetModel()
            self.doItemsLayout()
            self.verticalScrollBar().setValue(scrolled)
            self.choose(current)
        self.viewport().update()

    def choose(self, id_: str) -> None:
        """Chooses the row of an id, if it is listed, and does not report that."""
        if id_ and (id_, "") in self._rows.rows:
            self._is_following = True
            self.setCurrentIndex(self._rows.index(self._rows.rows.index((id_, ""))))
            self._is_following = False

    def _report(self) -> None:
        """Reports the row that the writer has chosen."""
        if self.current and not self._is_following:
            self.chosen.emit(self.current)
