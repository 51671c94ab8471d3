"""The story's lore: a list by folder, and the chosen entry."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QLineEdit,
    QMessageBox,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from taleloom.app.settings import LoreEntry
from taleloom.ui.desktop.desk import Desk
from taleloom.ui.desktop.panels.form import Form
from taleloom.ui.desktop.widgets import plain_label, push_button, row, tree

ID = Qt.ItemDataRole.UserRole
EMPTY = (
    "Lore is what the model should know about people, places and things. An entry is read whenever "
    "the story mentions one of its keys. Press Add to make one."
)


class LorePanel(QWidget):
    changed = Signal()

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._chosen: int | None = None
        self.filter = QLineEdit(placeholderText="Filter", clearButtonEnabled=True)
        self.filter.setAccessibleName("Filter the lore")
        self.filter.textChanged.connect(self._list)
        self.tree = tree("Lore entries")
        self.tree.currentItemChanged.connect(self._choose)
        self.form = Form(LoreEntry)
        self.form.changed.connect(self._take)
        self._empty = plain_label(EMPTY, wrap=True)
        self._empty.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._delete = push_button("Delete", self.delete)
        layout = QVBoxLayout(self)
        layout.addLayout(row(self.filter, push_button("Add", self.add), self._delete))
        layout.addWidget(self._empty, stretch=1)
        layout.addWidget(self.tree, stretch=1)
        layout.addWidget(self.form, stretch=3)

    def refresh(self) -> None:
        self._show(self._chosen if self._chosen in self._desk.story.lore else None)
        self._list()

    def add(self) -> None:
        lore = self._desk.story.lore
        folder = lore[self._chosen].folder if self._chosen in lore else ""
        self._chosen = self._desk.story.set_lore(None, LoreEntry(folder=folder))
        self.filter.clear()
        self.refresh()
        self.form.controls["name"].setFocus()
        self.changed.emit()

    def delete(self) -> None:
        if self._chosen is None:
            return
        question = "Delete this lore entry? Undo cannot bring it back."
        has_text = self._desk.story.lore[self._chosen].text
        if (
            not has_text
            or QMessageBox.question(self, "Delete", question) == QMessageBox.StandardButton.Yes
        ):
            self._desk.story.delete_lore(self._chosen)
            self.refresh()
            self.changed.emit()

    def _list(self) -> None:
        lore, wanted = self._desk.story.lore, self.filter.text().casefold()
        self.tree.blockSignals(True)
        self.tree.clear()
        folders = {"": self.tree.invisibleRootItem()}
        for id_, entry in sorted(lore.items(), key=lambda pair: pair[1].folder.casefold()):
            if wanted in " ".join([entry.name, entry.folder, *entry.keys, entry.text]).casefold():
                if entry.folder not in folders:
                    folders[entry.folder] = QTreeWidgetItem(self.tree, [entry.folder])
                item = QTreeWidgetItem(folders[entry.folder], [entry.title])
                item.setData(0, ID, id_)
                if id_ == self._chosen:
                    self.tree.setCurrentItem(item)
        self.tree.expandAll()
        self.tree.blockSignals(False)
        self.tree.setVisible(bool(lore))
        self._empty.setVisible(not lore)

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        self._show(item.data(0, ID) if item else None)

    def _show(self, id_: int | None) -> None:
        self._chosen = id_
        self.form.setVisible(id_ is not None)
        self._delete.setEnabled(id_ is not None)
        if id_ is not None:
            self.form.show_value(self._desk.story.lore[id_])

    def _take(self, entry: LoreEntry) -> None:
        if self._chosen is not None:
            before = self._desk.story.lore[self._chosen]
            self._desk.story.set_lore(self._chosen, entry)
            if (before.title, before.folder) != (entry.title, entry.folder):
                self._list()
            self.changed.emit()
