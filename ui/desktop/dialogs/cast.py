"""The book's people and places, for which lore is proposed and mentions are found."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QTreeWidgetItem, QWidget

from taleloom.app.cast import dismissing
from taleloom.app.cast.names import Name
from taleloom.app.recall.series import with_earlier_lore
from taleloom.app.settings.groups import LoreEntry
from taleloom.app.story.story import Story
from taleloom.app.writing.asking import lore_proposals
from taleloom.ui.desktop.dialogs.lore_proposal import LoreDialog
from taleloom.ui.desktop.state.asker import Asker
from taleloom.ui.desktop.widgets.basic import push_button, row, tree

SIZE = (760, 620)
TEXT_HEIGHT = 110
COLUMNS = ["Name", "Mentions", "Kind", "Lore", "Other names"]
MENTIONS_COLUMN = COLUMNS.index("Mentions")
KIND_COLUMN = COLUMNS.index("Kind")
LORE_COLUMN = COLUMNS.index("Lore")
KINDS = {"person": "Person", "place": "Place or thing"}
NO_NAMES = (
    "No names were found. They are known by their capitals, once they recur or stand in a sentence."
)


class CastDialog(LoreDialog):
    """A dialog that lists the book's names above the lore entry of the chosen one."""

    mentions_asked = Signal(list)  # every form of a name

    def __init__(
        self, parent: QWidget, story: Story, asker: Asker, text: str, names: list[Name]
    ) -> None:
        super().__init__(parent, story, asker, title="The Cast")
        self.resize(*SIZE)
        self._text = text
        self._names = names
        self._proposals: dict[int, LoreEntry] = {}  # by row, as the writer left them
        self.table = tree("People and places", COLUMNS)
        self._items = [self._add_row(name) for name in names]
        self.mentions = push_button("Find Mentions", self._find_mentions)
        self.dismiss = push_button("Ignore", self._dismiss_or_bring_back)
        self.dismiss.setToolTip("An ignored row stays out of the list until you bring it back.")
        self.show_dismissed = QCheckBox("Show ignored")
        self.show_dismissed.toggled.connect(self._refresh)
        self.table.currentItemChanged.connect(self._show_entry_of)
        self.text.setFixedHeight(TEXT_HEIGHT)
        self._lay_out()
        self._refresh()
        for index in range(len(COLUMNS) - 1):
            self.table.resizeColumnToContents(index)
        if not names:
            self.banner.show_note(NO_NAMES)
        self.table.setFocus()

    def after_adding(self) -> None:
        """Moves to the next name, once an entry has been added."""
        self._refresh()
        self.text.clear()
        current = self.table.currentItem()
        if current and (following := self.table.itemBelow(current)):
            self.table.setCurrentItem(following)

    @property
    def _chosen(self) -> Name:
        """The name in the current row."""
        return self._names[self.table.currentIndex().row()]

    def _add_row(self, name: Name) -> QTreeWidgetItem:
        """Adds a name's row to the table, with the cells that never change."""
        cells = [name.name, f"{name.mentions:,}", "", "", ", ".join(name.aliases)]
        item = QTreeWidgetItem(self.table, cells)
        to_the_right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        item.setTextAlignment(MENTIONS_COLUMN, to_the_right)
        return item

    def _lay_out(self) -> None:
        """Puts the table and its buttons above the entry."""
        buttons = row(self.mentions, self.dismiss)
        buttons.addStretch()
        buttons.addWidget(self.show_dismissed)
        self.rows.insertWidget(1, self.table, stretch=1)
        self.rows.insertLayout(2, buttons)

    def _refresh(self) -> None:
        """Shows which rows have lore and which are dismissed, and keeps a visible one chosen."""
        lore = with_earlier_lore(self._story, self._story.lore.values())
        known = lore_proposals.known_names(lore)
        current = max(self.table.currentIndex().row(), 0)
        dismissed_count = 0
        for name, item in zip(self._names, self._items, strict=True):
            is_dismissed = dismissing.is_dismissed(self._story, name)
            if is_dismissed:
                dismissed_count += 1
            item.setHidden(is_dismissed and not self.show_dismissed.isChecked())
            item.setText(KIND_COLUMN, "Ignored" if is_dismissed else KINDS[name.kind])
            item.setText(LORE_COLUMN, "Yes" if lore_proposals.has_lore(name, known) else "")
        self.show_dismissed.setVisible(dismissed_count > 0)
        nearest_first = [*self._items[current:], *reversed(self._items[:current])]
        visible = [item for item in nearest_first if not item.isHidden()]
        for widget in [self.form, self.ask_button, self.mentions, self.dismiss]:
            widget.setEnabled(bool(visible))
        if visible:
            self.table.setCurrentItem(visible[0])
            self._label_dismiss_button()

    def _label_dismiss_button(self) -> None:
        """Says on the button what it would do to the chosen row."""
        is_dismissed = dismissing.is_dismissed(self._story, self._chosen)
        self.dismiss.setText("Bring Back" if is_dismissed else "Ignore")

    def _show_entry_of(self, item: QTreeWidgetItem | None, last: QTreeWidgetItem | None) -> None:
        """Shows the entry for a row's name, and keeps the last row's until the writer returns."""
        with self.banner.catching():
            if last:
                self._proposals[self.table.indexOfTopLevelItem(last)] = self.entry
        if not item:
            return
        index = self.table.indexOfTopLevelItem(item)
        name = self._names[index]
        entry = self._proposals.get(index) or lore_proposals.entry_for(name)
        self.show_entry(entry, lore_proposals.passages_about(self._text, name.places))
        self._label_dismiss_button()

    def _dismiss_or_bring_back(self) -> None:
        """Takes the chosen row out of the cast, or returns it."""
        if dismissing.is_dismissed(self._story, self._chosen):
            dismissing.bring_back(self._story, self._chosen)
        else:
            dismissing.dismiss(self._story, self._chosen)
        self._refresh()

    def _find_mentions(self) -> None:
        """Has the page list the mentions of the chosen row, under all of its names."""
        self.mentions_asked.emit(self._chosen.forms)
        self.reject()
