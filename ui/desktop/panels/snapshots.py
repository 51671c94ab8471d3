"""The story's snapshots, newest first, and the commands that make and compare them."""

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QInputDialog, QMenu, QTreeWidgetItem, QWidget

from taleloom.app.saving.keys import SNAPSHOTS
from taleloom.app.story.content.span_json import local_time
from taleloom.app.story.drafts import snapshots
from taleloom.app.story.drafts.snapshots import Snapshot
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.state.workspace import Workspace
from taleloom.ui.desktop.widgets.basic import column, faint_label, push_button, row, tip_text, tree

HEIGHT = 116
EMPTY = "A snapshot names the book as it stands, to compare with or to restore any part of."
NONE_YET = "There is no snapshot to compare with yet. Revise → Take a Snapshot makes one."


class SnapshotList(QWidget):
    """The list of snapshots with its buttons."""

    said = Signal(str)

    def __init__(self, workspace: Workspace, editor: Editor) -> None:
        super().__init__()
        self._workspace = workspace
        self._opened = workspace.opened
        self._editor = editor
        self._listed: list[Snapshot] = []
        self.about = faint_label(EMPTY)
        self.list = tree("Snapshots", ["Snapshot", "Date", "Words"])
        self.list.setFixedHeight(HEIGHT)
        self.list.header().setStretchLastSection(False)
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.customContextMenuRequested.connect(self._show_menu)
        self.list.itemActivated.connect(self.compare)
        self._compare = push_button("Compare…", self.compare)
        buttons = row(push_button("Take a Snapshot…", self.take), self._compare)
        column(self, buttons, self.about, self.list).setContentsMargins(0, 0, 0, 0)
        self._opened.subscribe(self, self.refresh, SNAPSHOTS)

    def refresh(self) -> None:
        """Lists the snapshots as the story has them."""
        listed = snapshots.snapshots_of(self._opened.story)[::-1]
        if listed != self._listed:
            self._listed = listed
            self.list.clear()
            for each in listed:
                item = QTreeWidgetItem(
                    self.list, [each.name, local_time(each.time, "%d %b"), f"{each.words:,}"]
                )
                item.setToolTip(0, tip_text(f"{each.name}, {local_time(each.time)}"))
        self.about.setVisible(not listed)
        self.list.setVisible(bool(listed))
        self._compare.setEnabled(bool(listed))

    def take(self) -> None:
        """Asks for a name, and gives it to the book as it stands."""
        story = self._opened.story
        own = [
            each
            for each in snapshots.snapshots_of(story)
            if not each.mark and each.merged_from is None
        ]
        if name := self._ask_name("Take a Snapshot", f"Draft {len(own) + 1}"):
            with self._opened.banner.catching():
                self._workspace.writing.cancel()
                self.said.emit(
                    f"The snapshot “{snapshots.save_snapshot(story, name).name}” is made."
                )

    def compare(self) -> None:
        """Compares the chosen snapshot, or else the latest, with today's text."""
        from taleloom.ui.desktop.dialogs.compare import CompareDialog

        self.refresh()
        if self._listed:
            CompareDialog(self._editor, self._workspace, self._chosen).show()
        else:
            self._opened.banner.show_note(NONE_YET)

    @property
    def _chosen(self) -> Snapshot:
        """The snapshot whose row is chosen, or else the latest."""
        return self._listed[max(0, self.list.currentIndex().row())]

    def _ask_name(self, title: str, offered: str) -> str:
        """Asks for a snapshot's name, and gives none if the writer cancels."""
        name, is_given = QInputDialog.getText(self._editor, title, "Name:", text=offered)
        return name if is_given else ""

    def _rename(self, snapshot: Snapshot) -> None:
        """Asks for another name for a snapshot."""
        if name := self._ask_name("Rename", snapshot.name):
            with self._opened.banner.catching():
                snapshots.rename_snapshot(self._opened.story, snapshot, name)

    def _show_menu(self, point: QPoint) -> None:
        """Pops up the commands for the snapshot that was clicked."""
        if self.list.itemAt(point):
            chosen = self._chosen
            menu = QMenu(self)
            menu.aboutToHide.connect(menu.deleteLater)
            menu.addAction("Compare or Restore…", self.compare)
            menu.addAction("Rename…", lambda: self._rename(chosen))
            menu.addAction("Delete", lambda: snapshots.delete_snapshot(self._opened.story, chosen))
            menu.popup(self.list.viewport().mapToGlobal(point))
