"""The parts, chapters and scenes, with the card of the one that the cursor is in."""

import re

from PySide6.QtCore import QEvent, QPoint, Qt, QTimer
from PySide6.QtGui import QDropEvent, QShowEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QHeaderView,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from taleloom.app.story.derived.counting import entry_words
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.outline.entries import Entry, shown_in
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.panels.arranger import Arranger, Side
from taleloom.ui.desktop.panels.card import CardForm, status_dot
from taleloom.ui.desktop.panels.following import OutlineFollower
from taleloom.ui.desktop.panels.outline_rows import Row, line_up
from taleloom.ui.desktop.state.open_story import OpenStory
from taleloom.ui.desktop.widgets.basic import (
    column,
    faint_label,
    icon_button,
    row,
    tip_text,
    title_label,
)

EMPTY = "Your chapters and scenes will be listed here. Press + to add one."
WIDTH = 200
INDENT = 14
DOT_COLUMN = 22
PAUSE_MILLISECONDS = 60
NEEDLESS = re.compile(r"^chapter +(?=\w+[.:–—] ?\S)", re.IGNORECASE)  # it would hide the title
Place = QAbstractItemView.DropIndicatorPosition
SIDES: dict[Place, Side] = {Place.AboveItem: "before", Place.BelowItem: "after"}


def _entry_of(item: QTreeWidgetItem | None) -> Entry | None:
    """Gives the entry of a row, if there is a row."""
    return item.entry if isinstance(item, Row) else None


def _row_in_view(item: QTreeWidgetItem) -> QTreeWidgetItem:
    """Gives a row, or the folded row that hides it."""
    parent = item.parent()
    return _row_in_view(parent) if parent and not parent.isExpanded() else item


class _Tree(QTreeWidget):
    """The tree of rows, in which an entry can be dragged."""

    def __init__(self, arranger: Arranger) -> None:
        super().__init__(columnCount=3)
        self.setHeaderHidden(True)
        self.setIndentation(INDENT)
        self._arranger = arranger
        self.setAccessibleName("Outline")
        self.setProperty("bare", True)
        self.setUniformRowHeights(True)
        self.setExpandsOnDoubleClick(False)
        self.setDragDropMode(QAbstractItemView.DragDropMode.DragDrop)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setMinimumSectionSize(0)
        self.header().resizeSection(2, DOT_COLUMN)

    def dropEvent(self, event: QDropEvent) -> None:
        """Moves the dropped entry in the story. The rows then follow the story."""
        dragged = self.currentItem()
        target = self.itemAt(event.position().toPoint())
        side = SIDES.get(self.dropIndicatorPosition(), "on")
        self.stopAutoScroll()
        self.setState(QAbstractItemView.State.NoState)
        self.viewport().update()
        if event.source() is self and isinstance(dragged, Row):
            self._arranger.drop(dragged.entry, _entry_of(target), side)
        event.ignore()


class OutlinePanel(QWidget):
    """The outline's tree, above the card of its chosen row."""

    def __init__(self, opened: OpenStory, editor: Editor, arranger: Arranger) -> None:
        super().__init__()
        self._arranger = arranger
        self._is_behind = True  # the text has changed since the rows were made
        self._has_moved = True  # the cursor, since its row was chosen
        self._cursor_id = ""  # of the entry that held the cursor when a row was last chosen
        self._rows: dict[str, Row] = {}  # by the id of each entry
        self._top: list[Row] = []
        self._unfolds = False  # what holds the cursor, at the next refresh
        self.tree = _Tree(arranger)
        self.card = CardForm(arranger)
        self.tree.itemActivated.connect(self._jump)
        self.tree.itemClicked.connect(self._jump)
        self.tree.itemDoubleClicked.connect(lambda item: arranger.ask_title(item.entry))
        self.tree.currentItemChanged.connect(lambda item: self.card.show_entry(_entry_of(item)))
        self.tree.itemExpanded.connect(self._follow_into)
        self.tree.customContextMenuRequested.connect(self._show_menu)
        self._add = icon_button("Add to the outline", "plus", self._offer_to_add)
        self._empty = faint_label(EMPTY)
        top = row(title_label("Outline"), self._add)
        top.setContentsMargins(12, 4, 6, 2)
        self._empty.setContentsMargins(12, 4, 6, 2)
        layout = column(self, top, self._empty, self.tree, self.card, stretch={self.tree: 1})
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        self.setMinimumWidth(WIDTH)
        pause = QTimer(self, singleShot=True, interval=PAUSE_MILLISECONDS)
        pause.timeout.connect(self._follow_cursor)
        editor.moved.connect(pause.start)
        editor.moved.connect(self._note_move)
        arranger.placed.connect(self._note_placing)
        arranger.narrowed.connect(self.refresh)
        opened.edited.connect(self._fall_behind)
        opened.switched.connect(self._start_over)
        OutlineFollower(self, opened, self.refresh)

    def refresh(self) -> None:
        """Brings the rows into line with the story, if the panel is in view."""
        if not self.isVisible():
            return
        entries = self._arranger.entries()
        chosen = _entry_of(self.tree.currentItem())
        self._rows = {}
        self._is_behind = False
        self.tree.blockSignals(True)
        self.tree.setUpdatesEnabled(False)
        self._show_rows(self.tree.invisibleRootItem(), self._top, entries)
        self._keep_chosen(chosen)
        if self._unfolds:
            self._unfold_to_cursor()
        self.tree.setUpdatesEnabled(True)
        self.tree.blockSignals(False)
        self._empty.setVisible(not entries)
        most_words = max((entry.words for entry in entries), default=0)
        count_width = self.fontMetrics().horizontalAdvance(f"{most_words:,}00 ")
        self.tree.header().resizeSection(1, count_width)
        has_statuses = any(item.entry.card.status for item in self._rows.values())
        self.tree.setColumnHidden(2, not has_statuses)
        self._follow_cursor()

    def changeEvent(self, event: QEvent) -> None:
        """Styles the rows anew when the theme changes."""
        if event.type() == QEvent.Type.StyleChange:  # as with the theme
            for item in self._rows.values():
                self._style_row(item, item.entry)

    def showEvent(self, event: QShowEvent) -> None:
        """Catches up with what has changed while the panel was hidden."""
        self._refresh_soon()

    def _start_over(self) -> None:
        """Puts away the card of a story that has been left, and lists the one that is open."""
        self._is_behind = True
        self._has_moved = True
        self.card.show_entry(None)
        self._refresh_soon()

    def _keep_chosen(self, chosen: Entry | None) -> None:
        """Keeps the highlight on an entry as rows come and go, or leaves it to the cursor."""
        item = self._rows.get(chosen.id) if chosen else None
        if not item:
            self._has_moved = True
        elif item is not self.tree.currentItem():
            self.tree.setCurrentItem(_row_in_view(item))

    def _refresh_soon(self) -> None:
        """Refreshes after a moment, so that the page is drawn first."""
        QTimer.singleShot(PAUSE_MILLISECONDS, self, self.refresh)

    def _show_rows(self, parent: QTreeWidgetItem, rows: list[Row], entries: list[Entry]) -> None:
        """Makes the rows under a parent show these entries, touching only what differs."""
        line_up(parent, rows, entries)
        for item, entry in zip(rows, entries, strict=True):
            item.entry = entry
            self._rows[entry.id] = item
            if item.isHidden() != self._arranger.hides(entry):
                item.setHidden(not item.isHidden())
            title = NEEDLESS.sub("", entry.label)
            words = "" if entry.card.matter else f"{entry_words(entry):,}"
            if item.texts != (title, words):
                item.texts = (title, words)
                item.setText(0, title)
                item.setText(1, words)
            look = entry.card, entry.is_left_out, entry.role, entry.is_headed, entry.label
            if item.look != look:
                item.look = look
                self._style_row(item, entry)
            inner = shown_in(entry)
            if inner or item.rows:
                was_empty = not item.rows
                self._show_rows(item, item.rows, inner)
                if was_empty:
                    item.setExpanded(True)

    def _style_row(self, item: Row, entry: Entry) -> None:
        """Gives a row the font, the dot and the tips of its entry."""
        font = self.font()
        font.setBold(entry.role == "part")
        font.setItalic(bool(entry.card.matter) or (entry.role == "scene" and not entry.title))
        font.setStrikeOut(entry.is_left_out)
        item.setFont(0, font)
        item.setToolTip(2, tip_text(entry.card.status) if entry.card.status else "")
        item.setIcon(2, status_dot(entry.card.status))
        item.setToolTip(0, tip_text(f"{entry.label}\n{entry.card.shown_synopsis}".strip()))
        item.setForeground(1, QApplication.palette().placeholderText())
        item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)

    def _note_move(self) -> None:
        """Has the cursor's row chosen the next time that the rows follow it."""
        self._has_moved = True

    def _note_placing(self) -> None:
        """Has the rows around a new or moved entry unfolded at the next refresh."""
        self._unfolds = True

    def _unfold_to_cursor(self) -> None:
        """Unfolds every row that holds the cursor."""
        self._unfolds = False
        entry = self._arranger.at_cursor()
        while entry and entry.parent:
            entry = entry.parent
            self._rows[entry.id].setExpanded(True)

    def _follow_into(self, unfolded: Row) -> None:
        """Chooses the cursor's row, if it is inside the one that was unfolded."""
        entry = self._arranger.at_cursor()
        if entry and any(inner.entry.id == entry.id for inner in unfolded.with_inner()):
            self._has_moved = True
            self._follow_cursor()

    def _fall_behind(self, edit: Edit) -> None:
        """Notes that the rows are out of date. The book is not counted during typing."""
        self._is_behind = True
        if not edit.only_styles:
            self._has_moved = True

    def _follow_cursor(self) -> None:
        """Chooses the cursor's row if it has moved or is in another entry, and shows the card."""
        if self.isVisible() and not self._is_behind:
            at_cursor = self._arranger.at_cursor()
            cursor_id = at_cursor.id if at_cursor else ""
            has_moved = self._has_moved or cursor_id != self._cursor_id
            self._has_moved = False
            self._cursor_id = cursor_id
            item: QTreeWidgetItem | None = self._rows.get(cursor_id)
            if not has_moved:  # the writer may have chosen another row since
                item = self.tree.currentItem() or item
            item = _row_in_view(item) if item else None
            if item and item is not self.tree.currentItem():
                self.tree.setCurrentItem(item)
            self.card.show_entry(_entry_of(item))
            if item and has_moved:  # once the card has taken its room
                QTimer.singleShot(0, self, self._reveal_current)

    def _reveal_current(self) -> None:
        """Scrolls to the chosen row."""
        self.tree.scrollTo(self.tree.currentIndex())

    def _jump(self, item: Row) -> None:
        """Goes to a row's entry on the page."""
        self._arranger.go_to(item.entry)

    def _show_menu(self, point: QPoint) -> None:
        """Shows the context menu of the row at a point."""
        item = self.tree.itemAt(point)
        menu = self._arranger.menu_for(_entry_of(item))
        menu.popup(self.tree.viewport().mapToGlobal(point))

    def _offer_to_add(self) -> None:
        """Shows the menu of the cursor's entry under the + button."""
        menu = self._arranger.menu_for(self._arranger.at_cursor())
        menu.popup(self._add.mapToGlobal(self._add.rect().bottomLeft()))
