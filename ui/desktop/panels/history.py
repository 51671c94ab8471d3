"""Every step that the story has ever taken, newest first. Choosing one goes back to it."""

from datetime import datetime
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication, QCheckBox, QListView, QWidget

from taleloom.app.story.derived.touched import TouchedEntries
from taleloom.app.story.history.steps import ROOT, History
from taleloom.app.story.outline.entries import Entry, entry_at
from taleloom.app.story.story import Story
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.panels.following import StoryPanel
from taleloom.ui.desktop.panels.snapshots import SnapshotList
from taleloom.ui.desktop.panels.step_view import StepView
from taleloom.ui.desktop.state.workspace import Workspace
from taleloom.ui.desktop.widgets.basic import Index, column, named, push_button

PAUSE_MILLISECONDS = 200
HELP = "You can return to any step, and nothing is lost. Grey steps lie on other branches."


class _Steps(QAbstractListModel):
    """A history's steps as the rows of a list, newest first."""

    def __init__(self) -> None:
        super().__init__()
        self.history = History()
        self.touched = TouchedEntries()
        self.ids: list[int] = []  # newest first
        self._on_page: set[int] = set()

    def show(self, story: Story, within: Entry | None) -> None:
        """Lists a story's steps, or only those that have touched an entry."""
        self.beginResetModel()
        history = story.history
        self.history = history
        self.touched.update(story)
        steps = self.touched.steps_in(within) if within else history.steps.values()
        self.ids = [step.id for step in steps][::-1]
        self._on_page = {step.id for step in history.lineage(history.current)}
        self.endResetModel()

    def id_at(self, index: Index) -> int:
        """Gives the id of the step in a row."""
        return self.ids[index.row()]

    def index_of(self, id_: int) -> QModelIndex:
        """Gives the row of a step. The empty story has none, nor has a step that is not listed."""
        return self.index(self.ids.index(id_) if id_ in self.ids else -1)

    def rowCount(self, parent: Index | None = None) -> int:
        """Gives the number of steps."""
        return len(self.ids)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        """Gives a row's text and look: grey on another branch, and bold if it is current."""
        step = self.history.steps[self.id_at(index)]
        if role == Qt.ItemDataRole.DisplayRole:
            chapters = self.touched.chapters_named(step.id)
            time = datetime.fromtimestamp(step.time)
            return f"{time.day} {time:%b %H:%M}   {chapters}\u2028{step.description}"
        if role == Qt.ItemDataRole.ForegroundRole and step.id not in self._on_page:
            return QApplication.palette().placeholderText()
        if role == Qt.ItemDataRole.FontRole and step.id == self.history.current:
            font = QFont()
            font.setBold(True)
            return font
        return None


class HistoryPanel(StoryPanel):
    """The snapshots, the list of steps, and what the chosen one changed."""

    chosen = Signal(int)

    def __init__(self, workspace: Workspace, editor: Editor) -> None:
        opened = workspace.opened
        super().__init__(opened)
        self._editor = editor
        self._listed_count = 0
        self._listed_entry = ""  # its id, if only one entry's steps are listed
        self.snapshots = SnapshotList(workspace, editor)
        self.only_here = QCheckBox("Only this scene’s steps")
        self.only_here.toggled.connect(self.refresh)
        self._steps = _Steps()
        self._listed_current = ROOT  # the story's step when the steps were last listed
        self.list = named("History", QListView(uniformItemSizes=True))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setModel(self._steps)
        self.list.activated.connect(lambda index: self.chosen.emit(self._steps.id_at(index)))
        self.list.selectionModel().currentChanged.connect(self._show_step)
        self.view = StepView()
        self._back = push_button(
            "Return the Whole Book to This Step",
            lambda: self.list.activated.emit(self.list.currentIndex()),
        )
        stretch: dict[QWidget, int] = {self.list: 3, self.view: 2}
        self.list.setToolTip(HELP)
        column(
            self, self.snapshots, self.only_here, self.list, self.view, self._back, stretch=stretch
        )
        opened.settled.connect(self._refresh_if_shown)
        pause = QTimer(self, singleShot=True, interval=PAUSE_MILLISECONDS)
        pause.timeout.connect(self._follow_cursor)
        editor.moved.connect(pause.start)

    def refresh(self) -> None:
        """Lists the steps, and chooses the one that the story is at or that is being studied."""
        history = self._opened.story.history
        scrolled = self.list.verticalScrollBar().value()
        studied = self._studied_step(history)
        has_moved = history.current != self._listed_current
        within = self._within()
        self.snapshots.refresh()
        self._steps.show(self._opened.story, within)
        self._listed_entry = within.id if within else ""
        self._listed_count = len(history.steps)
        self._listed_current = history.current
        self.list.setCurrentIndex(self._steps.index_of(studied or history.current))
        self.list.verticalScrollBar().setValue(scrolled)
        if has_moved and not studied:
            self.list.scrollTo(self.list.currentIndex())
        self._show_step()

    def _within(self) -> Entry | None:
        """Gives the scene at the cursor, if only its steps are wanted."""
        if not self.only_here.isChecked():
            return None
        return entry_at(self._opened.story.entries(), self._editor.selection[0])

    def _follow_cursor(self) -> None:
        """Lists another scene's steps when the cursor has gone there."""
        within = None if self._opened.closed or not self.isVisible() else self._within()
        if within and within.id != self._listed_entry:
            self.refresh()

    def _studied_step(self, history: History) -> int | None:
        """Gives the other step that the writer has chosen, until the story returns to any step."""
        index = self.list.currentIndex()
        if history is not self._steps.history or not index.isValid():
            return None
        is_listed = history.current <= self._listed_count
        has_returned = is_listed and history.current != self._listed_current
        chosen = self._steps.id_at(index)
        return None if has_returned or chosen == self._listed_current else chosen

    def _show_step(self) -> None:
        """Shows what the chosen step changed."""
        index = self.list.currentIndex()
        steps = self._opened.story.history.steps
        self.view.show_step(steps.get(self._steps.id_at(index)) if index.isValid() else None)
        self._back.setEnabled(index.isValid())
