"""The book as synopsis cards, in place of the page."""

from collections.abc import Iterator

from PySide6.QtCore import QAbstractItemModel, QModelIndex, QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QDropEvent,
    QFont,
    QFontMetrics,
    QPainter,
    QPen,
    QResizeEvent,
    QShowEvent,
)
from PySide6.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QLineEdit,
    QListView,
    QListWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from taleloom.app.story.derived.counting import entry_words
from taleloom.app.story.editing.arranging import stand_in_title
from taleloom.app.story.outline.cards import LONGEST_TITLE
from taleloom.app.story.outline.entries import Entry, all_of, shown_in
from taleloom.app.story.outline.lines import Role
from taleloom.app.story.outline.story_time import in_story_time
from taleloom.ui.desktop.panels.arranger import Arranger
from taleloom.ui.desktop.panels.card import status_colour
from taleloom.ui.desktop.panels.following import OutlineFollower
from taleloom.ui.desktop.state.open_story import OpenStory
from taleloom.ui.desktop.widgets.basic import (
    Index,
    TextBox,
    check_box,
    column,
    faint_label,
    named,
    push_button,
    row,
)

Align = Qt.AlignmentFlag
HELP = "Drag a card to move it. Double-click its title to go there, or its middle to write on it."
LEAST_WIDTH = 220
HEIGHT = 184
GAP = 6
PADDING = 12
RADIUS = 8
DOT = 8
HEAD = 38
FOOT = 30


def _middle(cell: QRect) -> QRect:
    """Gives the part of a card's cell that holds its synopsis."""
    return cell.adjusted(GAP + PADDING, GAP + HEAD, -GAP - PADDING, -GAP - FOOT)


def _draw_line(
    painter: QPainter, text: str, box: QRect, font: QFont, side: Align = Align.AlignLeft
) -> None:
    """Draws one line of text in a box, shortened if it is too long."""
    painter.setFont(font)
    text = QFontMetrics(font).elidedText(text, Qt.TextElideMode.ElideRight, box.width())
    painter.drawText(box, side | Align.AlignVCenter, text)


class _Cards(QListWidget):
    """The grid of cards, in which one can be dragged."""

    editor_closed = Signal()
    title_due = Signal()  # one that is being typed must be kept at once

    def __init__(self, arranger: Arranger) -> None:
        super().__init__()
        self.arranger = arranger
        self.entries: list[Entry] = []
        self.setAccessibleName("Synopsis cards")
        self.setProperty("bare", True)
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setDragDropMode(QAbstractItemView.DragDropMode.DragDrop)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setItemDelegate(_Painter(self))
        self.verticalScrollBar().actionTriggered.connect(self.title_due)

    def close_box(self) -> None:
        """Closes the box of a synopsis, which would otherwise lie over another entry's card."""
        if box := self.indexWidget(self.currentIndex()):
            self.closeEditor(box, QStyledItemDelegate.EndEditHint.NoHint)

    def ask_title(self) -> None:
        """Lays a line over the chosen card's title. Enter goes on to its synopsis."""
        entry = self.entries[self.currentRow()]
        self.scrollTo(self.currentIndex())
        middle = _middle(self.visualRect(self.currentIndex()))
        line = named("Title", QLineEdit(entry.title, self.viewport(), maxLength=LONGEST_TITLE))
        line.setGeometry(middle.left() - GAP, middle.top() - HEAD + GAP, middle.width(), HEAD - GAP)

        def keep(goes_on: bool = False) -> None:
            """Gives the entry the title, and takes the line away."""
            line.blockSignals(True)
            self.arranger.retitle(entry, line.text().strip() or entry.title)
            line.hide()
            line.deleteLater()
            self.editor_closed.emit()
            if goes_on:
                self.edit(self.currentIndex())

        line.returnPressed.connect(lambda: keep(goes_on=True))
        line.editingFinished.connect(keep)
        self.title_due.connect(line.editingFinished)
        line.setText("")
        line.insert(entry.title)  # only a line that was edited ends when it loses the focus
        line.selectAll()
        line.show()
        line.setFocus()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Widens the cards so that they fill each row."""
        room = self.viewport().width() - 2
        self.setGridSize(QSize(room // max(1, room // LEAST_WIDTH), HEIGHT))
        super().resizeEvent(event)

    def dropEvent(self, event: QDropEvent) -> None:
        """Moves the dropped entry in the story. The cards then follow the story."""
        point = event.position().toPoint()
        index = self.indexAt(point)
        self.stopAutoScroll()
        self.setState(QAbstractItemView.State.NoState)
        if event.source() is self:
            target = self.entries[index.row()] if index.isValid() else None
            is_before = point.x() < self.visualRect(index).center().x()
            dragged = self.entries[self.currentRow()]
            self.arranger.drop(dragged, target, "before" if is_before else "on")
        event.ignore()


class _Painter(QStyledItemDelegate):
    """Draws each card, and makes the box in which its synopsis is typed."""

    def __init__(self, cards: _Cards) -> None:
        super().__init__(cards)
        self._cards = cards

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        """Gives the size of a cell of the grid."""
        return self._cards.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        """Draws one card."""
        entry = self._cards.entries[index.row()]
        colours = self._cards.palette()
        middle = _middle(option.rect)
        is_chosen = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(colours.link(), 2) if is_chosen else QPen(colours.midlight(), 1))
        painter.setBrush(self._cards.window().palette().base())
        painter.drawRoundedRect(option.rect.adjusted(GAP, GAP, -GAP, -GAP), RADIUS, RADIUS)
        self._paint_title(painter, entry, middle, option.font)
        self._paint_synopsis(painter, entry, middle, option.font)
        self._paint_foot(painter, entry, middle, option.font)
        painter.restore()

    def _ink(self, entry: Entry) -> QColor:
        """Gives the colour of the writer's words on a card, which is faint if it is left out."""
        colours = self._cards.palette()
        brush = colours.placeholderText() if entry.is_left_out else colours.text()
        return brush.color()

    def _paint_title(self, painter: QPainter, entry: Entry, middle: QRect, font: QFont) -> None:
        """Draws the title above the card's middle."""
        bold = QFont(font)
        bold.setBold(True)
        bold.setStrikeOut(entry.is_left_out)
        painter.setPen(self._ink(entry))
        head = QRect(middle.left(), middle.top() - HEAD, middle.width(), HEAD)
        _draw_line(painter, entry.label, head, bold)

    def _paint_synopsis(self, painter: QPainter, entry: Entry, middle: QRect, font: QFont) -> None:
        """Draws as many whole lines of the synopsis as fit. The model's is faint."""
        colours = self._cards.palette()
        if entry.card.synopsis:
            painter.setPen(self._ink(entry))
        elif entry.card.shown_synopsis:
            painter.setPen(colours.placeholderText().color())
        else:
            painter.setPen(colours.mid().color())
        painter.setFont(font)
        spacing = QFontMetrics(font).lineSpacing()
        whole_lines = middle.adjusted(0, 0, 0, -(middle.height() % spacing))
        text = entry.card.shown_synopsis or "No synopsis yet"
        painter.drawText(whole_lines, Qt.TextFlag.TextWordWrap, text)

    def _paint_foot(self, painter: QPainter, entry: Entry, middle: QRect, font: QFont) -> None:
        """Draws the status, the entry that holds this one and the word count, below the middle."""
        foot = QRect(middle.bottomLeft(), QSize(middle.width(), FOOT))
        words = f"{entry_words(entry):,}"
        painter.setPen(self._cards.palette().placeholderText().color())
        _draw_line(painter, words, foot, font, Align.AlignRight)
        foot.setRight(foot.right() - QFontMetrics(font).horizontalAdvance(words) - PADDING)
        status = entry.card.status
        parent = entry.parent.label if entry.parent else ""
        whose = self._cards.arranger.whose(entry)
        about = " · ".join(filter(None, [status, entry.card.when, whose, parent]))
        indent = 2 * DOT if status else 0
        _draw_line(painter, about, foot.adjusted(indent, 0, 0, 0), font)
        if status:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(status_colour(status))
            painter.drawEllipse(foot.left(), foot.center().y() - DOT // 2 + 1, DOT, DOT)

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        """Gives a box for the synopsis, each keystroke in which goes straight to the story."""
        entry = self._cards.entries[index.row()]
        box = TextBox("Synopsis")
        box.setParent(parent)
        current = self._cards.arranger.find(entry) or entry
        box.show_text(current.card.shown_synopsis)
        box.moveCursor(box.textCursor().MoveOperation.End)
        box.typed.connect(lambda text: self._cards.arranger.change_card(entry, synopsis=text))
        box.destroyed.connect(self._cards.editor_closed)
        return box

    def updateEditorGeometry(
        self, box: QWidget, option: QStyleOptionViewItem, index: Index
    ) -> None:
        """Lays the box over the card's middle."""
        box.setGeometry(_middle(option.rect).adjusted(-GAP, -GAP, GAP, 2))

    def setEditorData(self, box: QWidget, index: Index) -> None:
        """Does nothing, so that a refresh leaves the text and the cursor in the box."""

    def setModelData(self, box: QWidget, model: QAbstractItemModel, index: Index) -> None:
        """Does nothing, since the story has every keystroke already."""


class Board(QWidget):
    """The cards of the chapters or of the scenes, under a row of controls."""

    def __init__(self, opened: OpenStory, arranger: Arranger) -> None:
        super().__init__()
        self._arranger = arranger
        self.cards = _Cards(arranger)
        self.rank = named("What the cards stand for", QComboBox())
        self.rank.addItems(["Chapters", "Scenes"])
        self.rank.currentIndexChanged.connect(self.refresh)
        self.cards.activated.connect(self._open)
        self.cards.customContextMenuRequested.connect(self._show_menu)
        self.by_time = check_box("By time", tip="Order the cards by when they happen in the story")
        self.by_time.toggled.connect(self.refresh)
        arranger.narrowed.connect(self.refresh)
        top = row(self.rank, push_button("Add a Card", self.add), self.by_time, faint_label(HELP))
        top.setStretch(3, 1)
        top.setContentsMargins(GAP, 0, GAP, 0)
        column(self, top, self.cards).setContentsMargins(10, 10, 0, 0)
        self.cards.editor_closed.connect(self.refresh)
        opened.switched.connect(self.refresh)
        opened.leaving.connect(self.cards.title_due)
        OutlineFollower(self, opened, self.refresh)
        self.hide()

    def add(self) -> None:
        """Adds a card after the chosen one, ready for any title and its synopsis to be typed."""
        entries = self.cards.entries
        chosen = entries[self.cards.currentRow()] if entries else None
        role: Role = "scene" if self.rank.currentIndex() else "chapter"
        self._arranger.add(role, after=chosen)
        self.refresh()
        added = self.cards.entries[self.cards.currentRow()] if self.cards.entries else None
        if added and added.title == stand_in_title(role):
            self.cards.ask_title()
        else:
            self.cards.edit(self.cards.currentIndex())

    def refresh(self) -> None:
        """Brings the cards into line with the story, if the board is in view."""
        if not self.isVisible():
            return
        cards = self.cards
        entries = list(self._entries_with_cards())
        if self.by_time.isChecked():
            entries = in_story_time(entries)
        cards.setDragEnabled(not self.by_time.isChecked())  # a drop would move it elsewhere
        has_changed = [entry.id for entry in entries] != [entry.id for entry in cards.entries]
        if has_changed:
            cards.close_box()
        cards.entries = entries
        while cards.count() > len(cards.entries):
            cards.takeItem(cards.count() - 1)
        cards.addItems([""] * (len(cards.entries) - cards.count()))
        for index, entry in enumerate(cards.entries):
            item = cards.item(index)
            item.setText(f"{entry.label}. {entry.card.shown_synopsis}")  # for screen readers
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        at_cursor = self._arranger.at_cursor()
        if at_cursor and has_changed:
            before = [entry for entry in entries if entry.start <= at_cursor.start]
            nearest = max(before, key=lambda entry: entry.start, default=None)
            cards.setCurrentRow(entries.index(nearest) if nearest else 0)
        cards.viewport().update()

    def showEvent(self, event: QShowEvent) -> None:
        """Makes the cards anew, and chooses the cursor's."""
        self.cards.entries = []
        self.cards.clear()
        self.refresh()

    def _entries_with_cards(self) -> Iterator[Entry]:
        """Yields the chapters or the scenes, whichever the writer has chosen."""
        for entry in all_of(self._arranger.entries()):
            is_shown = not entry.parent or bool(shown_in(entry.parent))
            is_innermost = is_shown and not shown_in(entry)
            has_card = is_innermost if self.rank.currentIndex() else entry.role == "chapter"
            if has_card and not self._arranger.hides(entry):
                yield entry

    def _open(self, index: QModelIndex) -> None:
        """Goes to a card's entry if its title was clicked, and else edits its synopsis."""
        pointer = self.cards.viewport().mapFromGlobal(self.cursor().pos())
        cell = self.cards.visualRect(index)
        if cell.contains(pointer) and pointer.y() < _middle(cell).top():
            self._arranger.go_to(self.cards.entries[index.row()])
        else:
            self.cards.edit(index)

    def _show_menu(self, point: QPoint) -> None:
        """Shows the context menu of the card at a point."""
        index = self.cards.indexAt(point)
        menu = self._arranger.menu_for(self.cards.entries[index.row()] if index.isValid() else None)
        menu.popup(self.cards.viewport().mapToGlobal(point))
