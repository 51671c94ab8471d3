"""Compares two drafts, first by their chapters and scenes and then word by word."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QCheckBox, QComboBox, QHeaderView, QSplitter, QTreeWidgetItem, QWidget

from taleloom.app.story.drafts import restoring
from taleloom.app.story.drafts.comparing import Compared, Hunk, compared
from taleloom.app.story.drafts.draft import Draft
from taleloom.app.story.drafts.snapshots import Snapshot, snapshots_of
from taleloom.app.story.outline.entries import Entry, entry_at
from taleloom.app.text.prose import counted
from taleloom.ui.desktop.page.difference import DifferenceView
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.state.workspace import Workspace
from taleloom.ui.desktop.widgets.basic import (
    Banner,
    Dialog,
    column,
    faint_label,
    narrow_choice,
    plain_label,
    push_button,
    row,
    tree,
)

SIZE = (1100, 620)
WIDTHS = [420, 680]
TODAY = "Today"
COLUMNS = ["Chapter or scene", "Change", "Words"]
CHANGES = {"same": "", "edited": "Edited", "moved": "Moved", "added": "Added", "removed": "Cut"}
RESTORED = "{what} is as it was in “{name}”. Undo takes that back."
NOTHING_TO_RESTORE = "{what} has the same words in both drafts, so nothing has changed."


class CompareDialog(Dialog):
    """The entries that differ beside the chosen one's text. Against today, any can be restored."""

    def __init__(self, editor: Editor, workspace: Workspace, older: Snapshot) -> None:
        super().__init__(editor, "Compare Drafts", SIZE)
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self._editor = editor
        self._writing = workspace.writing
        self._story = workspace.opened.story
        self._snapshots = snapshots_of(self._story)[::-1]
        self._rows: list[Compared] = []
        self._drafts = (Draft(self._story), Draft(self._story))
        self._restored: list[int] = []  # the steps that this dialog has made
        self.banner = Banner()
        self.older = _choice("The older draft", [each.name for each in self._snapshots])
        self.older.setCurrentIndex(self._snapshots.index(older))
        self.newer = _choice("The newer draft", [TODAY, *(each.name for each in self._snapshots)])
        self.unchanged = QCheckBox("Show what is unchanged")
        self.list = tree("Chapters and scenes", COLUMNS)
        self.view = DifferenceView()
        self.summary = faint_label("")
        self.restore = push_button("Restore This", self._restore_entry)
        self.restore_all = push_button("Restore All", self._restore_all)
        self._lay_out()
        QShortcut(QKeySequence.StandardKey.Undo, self).activated.connect(self._undo)
        for box in [self.older, self.newer]:
            box.currentIndexChanged.connect(self._compare)
        self.unchanged.toggled.connect(self._compare)
        self.list.currentItemChanged.connect(self._show_chosen)
        self.view.restore_asked.connect(self._restore_paragraphs)
        workspace.opened.leaving.connect(self.close)
        self._writing.cancel()
        self._compare()

    def _lay_out(self) -> None:
        """Puts the choice of drafts on top, and the list beside the text."""
        header = self.list.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        top = row(plain_label("From"), self.older, plain_label("to"), self.newer)
        top.addStretch()
        top.addWidget(self.unchanged)
        sides = QSplitter(childrenCollapsible=False, handleWidth=8)
        sides.setStyleSheet("QSplitter::handle { background: none; }")
        for widget in [self.list, self.view]:
            sides.addWidget(widget)
        sides.setSizes(WIDTHS)
        bottom = row(
            self.summary, self.restore, self.restore_all, push_button("Close", self.accept)
        )
        bottom.setStretch(0, 1)
        stretch: dict[QWidget, int] = {sides: 1}
        column(self, top, self.banner, sides, bottom, stretch=stretch)

    @property
    def _is_against_today(self) -> bool:
        """Whether the newer draft is the story as it stands."""
        return self.newer.currentIndex() == 0

    @property
    def _chosen(self) -> Compared | None:
        """The entry whose row is chosen."""
        item = self.list.currentItem()
        return self._rows[item.data(0, Qt.ItemDataRole.UserRole)] if item else None

    def _compare(self) -> None:
        """Compares the chosen drafts, and lists what differs."""
        chosen = self._chosen
        old = Draft(self._story, self._snapshots[self.older.currentIndex()].step)
        step = (
            None if self._is_against_today else self._snapshots[self.newer.currentIndex() - 1].step
        )
        self._drafts = (old, Draft(self._story, step))
        self.list.clear()
        self._rows = compared(*self._drafts)
        top = [each for each in self._rows if not each.entry.parent]
        added = counted(sum(each.added for each in top), "word")
        differs = any(each.change != "same" for each in self._rows)
        told = f"{added} added, {sum(each.removed for each in top):,} cut."
        self.summary.setText(told if differs else "Nothing differs.")
        self.restore_all.setEnabled(differs and self._is_against_today)
        at_cursor = entry_at(self._story.entries(), self._editor.selection[0])
        self._list_rows(chosen.entry if chosen else at_cursor)

    def _list_rows(self, wanted: Entry | None) -> None:
        """Lists the entries, and chooses the wanted one, its chapter, or else the first."""
        self.list.clear()
        items = {}
        for index, each in enumerate(self._rows):
            if each.change != "same" or self.unchanged.isChecked():
                counts = [
                    f"+{each.added:,}" * bool(each.added),
                    f"−{each.removed:,}" * bool(each.removed),
                ]
                title = "    " * (each.entry.level - 1) + each.entry.label
                item = QTreeWidgetItem(self.list, [title, CHANGES[each.change], " ".join(counts)])
                item.setData(0, Qt.ItemDataRole.UserRole, index)
                items[each.entry.id] = item
        ids = [entry.id for entry in [wanted, wanted and wanted.parent] if entry]
        if listed := [items[id_] for id_ in [*ids, *items] if id_ in items]:
            self.list.setCurrentItem(listed[0])
        self._show_chosen()

    def _show_chosen(self) -> None:
        """Shows the text of the chosen entry, and offers to restore it."""
        chosen = self._chosen
        may_restore = self._is_against_today and bool(chosen and chosen.old)
        id_ = chosen.entry.id if chosen else ""
        self.view.show_entry(*self._drafts, id_, self._editor.face, may_restore=may_restore)
        self.restore.setText(
            f"Restore This {chosen.entry.role.capitalize() if chosen else 'Scene'}"
        )
        is_edited = bool(
            chosen and (chosen.change in ("edited", "removed") or chosen.added + chosen.removed)
        )
        self.restore.setEnabled(may_restore and is_edited)

    def _restore_entry(self) -> None:
        """Restores the chosen entry."""
        if chosen := self._chosen:
            restore = restoring.restore_entry
            self._restoring(
                f"“{chosen.entry.label}”", lambda old: restore(self._story, old, chosen.entry.id)
            )

    def _restore_all(self) -> None:
        """Restores the whole book."""
        self._restoring("The book", lambda old: restoring.restore_all(self._story, old))

    def _restore_paragraphs(self, hunk: Hunk) -> None:
        """Restores one changed paragraph."""
        restore = restoring.restore_range
        self._restoring("That paragraph", lambda old: restore(self._story, old, hunk.old, hunk.new))

    def _restoring(self, what: str, restore: Callable[[Draft], int]) -> None:
        """Restores something of the older draft, takes the cursor there, and compares anew."""
        self.list.setFocus()  # or it would pass from a disabled button to Restore All
        with self.banner.catching():
            before = self._story.history.current
            self._editor.put_cursor(restore(self._drafts[0]))
            if self._story.history.current == before:
                self.banner.show_note(NOTHING_TO_RESTORE.format(what=what))
                return
            self.banner.show_note(RESTORED.format(what=what, name=self.older.currentText()))
            self._restored.append(self._story.history.current)
            self._compare()

    def _undo(self) -> None:
        """Takes back the last restoring of this dialog."""
        if self._restored[-1:] == [self._story.history.current]:
            self._restored.pop()
            self._story.undo()
            self.banner.hide()
            self._compare()


def _choice(name: str, texts: list[str]) -> QComboBox:
    """Makes a list of drafts to choose from."""
    box = narrow_choice(name, letters=24)
    box.addItems(texts)
    return box
