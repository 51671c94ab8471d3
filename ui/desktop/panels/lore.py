"""The story's lore: a list by folder, and the chosen entry."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QDropEvent, QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractScrollArea, QLineEdit, QTreeWidgetItem, QWidget

from taleloom.app.recall.series import inherited_lore
from taleloom.app.saving.keys import BOOK_BEFORE
from taleloom.app.settings.groups import LoreEntry
from taleloom.app.story.content.pictures import marks_in, without_marks
from taleloom.app.story.events import LoreChanged
from taleloom.app.story.notes.noting import change_lore
from taleloom.app.writing.asking.pictures import pictures_first
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.page.incoming import Incoming, holds_pictures
from taleloom.ui.desktop.panels.following import FieldsFollower
from taleloom.ui.desktop.panels.inherited_lore import InheritedLore
from taleloom.ui.desktop.panels.lore_changes import LoreChanges
from taleloom.ui.desktop.panels.lore_pictures import LorePictures
from taleloom.ui.desktop.state.open_story import OpenStory
from taleloom.ui.desktop.widgets.basic import column, faint_label, push_button, row, tree
from taleloom.ui.desktop.widgets.form import Form

ID = Qt.ItemDataRole.UserRole
INHERITED = ID + 1  # the number of an earlier book's entry
SECRET = " (secret)"
LISTED = ["title", "folder", "secret"]
EVERYDAY = ["name", "keys", "text", "folder", "constant", "secret"]
EMPTY = (
    "Lore is what the model should know about people, places and things. An entry is read whenever "
    "the story mentions one of its keys. Press Add to make one."
)


class LorePanel(QWidget):
    """The list of lore entries, above the chosen one's pictures and its form."""

    describe_asked = Signal(int, str)  # an entry, and the mark of one of its pictures

    def __init__(self, opened: OpenStory, editor: Editor) -> None:
        super().__init__()
        self._opened = opened
        self._chosen: int | None = None
        self._inherited: list[LoreEntry] = []
        self._follower = FieldsFollower(self, opened, self.refresh, LoreChanged, BOOK_BEFORE)
        self.filter = QLineEdit(placeholderText="Filter", clearButtonEnabled=True)
        self.filter.setAccessibleName("Filter the lore")
        self.filter.textChanged.connect(self._list_entries)
        self.tree = tree("Lore entries")
        self.tree.currentItemChanged.connect(self._choose)
        self.form = Form(LoreEntry)
        self.form.changed.connect(self._take)
        self._everything = self.form.add_unfolding(lambda _: self._fold())
        self.changes = LoreChanges(opened, editor)
        self.inherited = InheritedLore()
        self.inherited.copy_asked.connect(self._copy_inherited)
        self.incoming = Incoming(self, opened)
        self.pictures = LorePictures(opened)
        self.pictures.add_asked.connect(lambda: self._add_to(self._chosen, self.incoming.choose()))
        self.pictures.describe_asked.connect(
            lambda mark: self.describe_asked.emit(self._chosen, mark)
        )
        self.pictures.remove_asked.connect(self._remove_picture)
        for widget in [self, self.tree, *self.form.controls.values()]:
            widget.installEventFilter(self)
            if isinstance(widget, QAbstractScrollArea):
                widget.viewport().installEventFilter(self)
        self.setAcceptDrops(True)
        self._empty = faint_label(EMPTY)
        self._empty.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._delete = push_button("Delete", self.delete)
        top = row(self.filter, push_button("Add", self.add), self._delete)
        stretch = {self._empty: 1, self.tree: 1, self.form: 3, self.inherited: 1}
        column(
            self,
            top,
            self._empty,
            self.tree,
            self.pictures,
            self.form,
            self.changes,
            self.inherited,
            stretch=stretch,
        )

    def refresh(self) -> None:
        """Shows the story's entries, and the chosen one if it is still there."""
        self._show_entry(self._chosen if self._chosen in self._opened.story.lore else None)
        self._list_entries()

    def choose(self, id_: int) -> None:
        """Chooses an entry."""
        self._chosen = id_
        self.filter.clear()
        self.refresh()

    def add(self) -> None:
        """Adds an empty entry to the chosen one's folder, ready for its name to be typed."""
        lore = self._opened.story.lore
        folder = lore[self._chosen].folder if self._chosen in lore else ""
        self._add(LoreEntry(folder=folder))
        self.form.controls["name"].setFocus()

    def _copy_inherited(self, entry: LoreEntry) -> None:
        """Copies an earlier book's entry into this one, ready for its text to be changed."""
        self._add(entry)
        self.form.controls["text"].setFocus()

    def _add(self, entry: LoreEntry) -> None:
        """Adds an entry to the story, and chooses it."""
        with self._follower.own_change():
            self.choose(change_lore(self._opened.story, None, entry))

    def delete(self) -> None:
        """Deletes the chosen entry."""
        if self._chosen is not None:
            change_lore(self._opened.story, self._chosen, None)

    def add_pictures(self, id_: int | None, marks: list[str]) -> int:
        """Adds pictures to an entry, or to a new one, and gives the entry's id."""
        if id_ is None:
            self.add()
            id_ = max(self._opened.story.lore)
        text = self._opened.story.lore[id_].text
        each_once = list(dict.fromkeys(marks_in(text) + marks))
        self._set_text(id_, each_once, without_marks(text))
        return id_

    def add_words(self, id_: int, words: str) -> None:
        """Adds words to an entry's text, on a line of their own."""
        text = self._opened.story.lore[id_].text
        all_words = f"{without_marks(text).rstrip()}\n{words}".lstrip("\n")
        self._set_text(id_, marks_in(text), all_words)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Takes pictures that are pasted or dropped anywhere on the panel."""
        if isinstance(event, QDropEvent) and holds_pictures(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            if event.type() == QEvent.Type.Drop and isinstance(watched, QWidget):
                self._add_to(
                    self._drop_target(watched, event), self.incoming.take(event.mimeData())
                )
            return True
        pastes = isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Paste)
        if pastes and event.type() == QEvent.Type.KeyPress:
            source = QGuiApplication.clipboard().mimeData()
            if source and holds_pictures(source):
                self._add_to(self._chosen, self.incoming.take(source))
                return True
        return False

    def _drop_target(self, watched: QWidget, drop: QDropEvent) -> int | None:
        """Gives the entry in the list that a drop is on, or else the chosen one."""
        view = self.tree.viewport()
        point = view.mapFromGlobal(watched.mapToGlobal(drop.position().toPoint()))
        if self.tree.isVisible() and view.rect().contains(point):
            item = self.tree.itemAt(point)
            return item.data(0, ID) if item else None
        return self._chosen

    def _add_to(self, id_: int | None, marks: list[str]) -> None:
        """Adds any pictures that have come in to an entry or a new one, and chooses it."""
        if marks:
            self._chosen = self.add_pictures(id_, marks)
            self.refresh()

    def _remove_picture(self, mark: str) -> None:
        """Takes a picture out of the chosen entry."""
        if self._chosen is not None:
            text = self._opened.story.lore[self._chosen].text
            self._set_text(self._chosen, marks_in(text.replace(mark, "")), without_marks(text))

    def _set_text(self, id_: int, marks: list[str], words: str) -> None:
        """Replaces an entry's text with these pictures and words."""
        story = self._opened.story
        change_lore(story, id_, replace(story.lore[id_], text=pictures_first(marks, words)))

    def _list_entries(self) -> None:
        """Lists the entries that match the filter: by folder, and then by earlier book."""
        lore = self._opened.story.lore
        wanted = self.filter.text().casefold()
        self.tree.blockSignals(True)
        self.tree.clear()
        folders = {"": self.tree.invisibleRootItem()}
        for id_, entry in sorted(lore.items(), key=lambda pair: pair[1].folder.casefold()):
            if _holds(entry, wanted):
                if entry.folder not in folders:
                    folders[entry.folder] = QTreeWidgetItem(self.tree, [entry.folder])
                item = QTreeWidgetItem(folders[entry.folder], [entry.title + SECRET * entry.secret])
                item.setData(0, ID, id_)
                if id_ == self._chosen:
                    self.tree.setCurrentItem(item)
        self._list_inherited(wanted)
        self.tree.expandAll()
        self.tree.blockSignals(False)
        has_any = bool(lore or self._inherited)
        self.tree.setVisible(has_any)
        self._empty.setVisible(not has_any)

    def _list_inherited(self, wanted: str) -> None:
        """Lists the entries of earlier books that hold some words, each under its book."""
        story = self._opened.story
        books: dict[str, QTreeWidgetItem] = {}
        self._inherited = []
        for title, entry in inherited_lore(story, list(story.lore.values())):
            if _holds(entry, wanted):
                if title not in books:
                    books[title] = QTreeWidgetItem(self.tree, [f"From “{title}”"])
                item = QTreeWidgetItem(books[title], [entry.title])
                item.setData(0, INHERITED, len(self._inherited))
            self._inherited.append(entry)

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        """Shows the entry of the row that the writer has chosen. A folder has none."""
        self._show_entry(item.data(0, ID) if item else None)
        if item and (number := item.data(0, INHERITED)) is not None:
            self.inherited.show_entry(self._inherited[number])

    def _show_entry(self, id_: int | None) -> None:
        """Makes an entry the chosen one and fills the form, or hides the form."""
        self._chosen = id_
        self.form.setVisible(id_ is not None)
        self._delete.setEnabled(id_ is not None)
        self.pictures.setVisible(id_ is not None)
        self.changes.show_entry(id_)
        self.inherited.show_entry(None)
        if id_ is not None:
            entry = self._opened.story.lore[id_]
            self.pictures.show_marks(marks_in(entry.text))
            self.form.show_value(replace(entry, text=without_marks(entry.text)))
            self._fold()

    def _fold(self) -> None:
        """Hides the expert's settings unless they are asked for, or the entry uses them."""
        usual = LoreEntry()
        entry = self._opened.story.lore.get(self._chosen or 0, usual)
        used = [name for name, value in vars(entry).items() if value != getattr(usual, name)]
        self.form.show_only(self.form.controls if self._everything.isChecked() else EVERYDAY + used)

    def _take(self, entry: LoreEntry) -> None:
        """Puts what the writer has typed into the chosen entry, which keeps its pictures."""
        if self._chosen is not None:
            before = self._opened.story.lore[self._chosen]
            unchanged = entry.text == without_marks(before.text)
            text = before.text if unchanged else pictures_first(marks_in(before.text), entry.text)
            with self._follower.own_change():
                change_lore(self._opened.story, self._chosen, replace(entry, text=text))
            if before.secret != entry.secret:
                self.changes.show_entry(self._chosen)
            if any(getattr(before, name) != getattr(entry, name) for name in LISTED):
                self._list_entries()


def _holds(entry: LoreEntry, wanted: str) -> bool:
    """Tells whether any text of an entry holds some case-folded words."""
    return wanted in " ".join([entry.name, entry.folder, *entry.keys, entry.text]).casefold()
