"""Renames a character or a place throughout the story, and asks about the doubtful places."""

import html

from PySide6.QtCore import QRect, Qt, QTimer, Signal
from PySide6.QtWidgets import QFormLayout, QLabel, QLineEdit, QTreeWidgetItem, QWidget

from taleloom.app.story.content.pictures import marks_named
from taleloom.app.story.editing.renaming import DOUBTS, LONGEST_NAME, TEXT, Mention, Renaming
from taleloom.app.story.story import Story
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.desktop.widgets.basic import (
    Button,
    Dialog,
    check_box,
    column,
    named,
    plain_label,
    push_button,
    row,
    tree,
)

SIZE = (480, 190)
SIZE_WITH_LIST = (760, 560)
TITLE_BAR_HEIGHT = 40
PAUSE_MILLISECONDS = 250
ABOUT = (
    "It is changed in the text, footnotes, comments, cards, research, lore and notes. "
    "Undo changes it back."
)
ABOUT_LEFT = "Those that you tick are changed at once. Double-click a new form to correct it."
COLUMNS = ["Found", "Becomes", "In", "Sentence"]
NEW_COLUMN = COLUMNS.index("Becomes")
LISTED_BEFORE = 30  # characters of a sentence, so that the name is in view
CheckState = Qt.CheckState


class DoubtfulPlaces(QWidget):
    """A list of the places that may not mean the name, each to be ticked or left."""

    def __init__(self) -> None:
        super().__init__()
        self._rows: list[tuple[Mention, QTreeWidgetItem]] = []
        self.table = tree("Doubtful places", COLUMNS)
        self.table.setUniformRowHeights(True)
        self.table.setEditTriggers(self.table.EditTrigger.NoEditTriggers)
        self.table.itemDoubleClicked.connect(lambda item: self.table.editItem(item, NEW_COLUMN))
        self.table.currentItemChanged.connect(self._show_sentence)
        self.sentence = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self.tick_all = push_button("Tick All", lambda: self._tick(CheckState.Checked))
        tick_none = push_button("Tick None", lambda: self._tick(CheckState.Unchecked))
        buttons = row(self.tick_all, tick_none)
        buttons.addStretch()
        self.suggests = check_box("Leave the rest on the page as suggestions", is_on=True)
        buttons.addWidget(self.suggests)
        about = plain_label(ABOUT_LEFT, wrap=True)
        layout = column(self, about, self.table, self.sentence, buttons, stretch={self.table: 1})
        layout.setContentsMargins(0, 0, 0, 0)
        self.hide()

    @property
    def taken(self) -> dict[Mention, str]:
        """The ticked places, each with its new words."""
        return {
            mention: item.text(NEW_COLUMN).strip() or mention.new
            for mention, item in self._rows
            if item.checkState(0) == CheckState.Checked
        }

    def show_places(self, mentions: list[Mention]) -> None:
        """Lists the doubtful places anew. Each keeps its tick while the new name is typed."""
        ticked = {(mention.key, mention.start, mention.end) for mention in self.taken}
        self._rows = []
        self.table.clear()
        for mention in mentions:
            before, after = mention.surroundings
            lead = before if len(before) <= LISTED_BEFORE else "…" + before[-LISTED_BEFORE:]
            sentence = marks_named(lead + mention.text + after)
            cells = [mention.text, mention.new, mention.where.capitalize(), sentence]
            item = QTreeWidgetItem(self.table, cells)
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            is_ticked = (mention.key, mention.start, mention.end) in ticked
            item.setCheckState(0, CheckState.Checked if is_ticked else CheckState.Unchecked)
            self._rows.append((mention, item))
        if self._rows:
            _, first_item = self._rows[0]
            self.table.setCurrentItem(first_item)
        self.setVisible(bool(mentions))

    def _tick(self, state: Qt.CheckState) -> None:
        """Ticks every place, or none."""
        for _, item in self._rows:
            item.setCheckState(0, state)

    def _show_sentence(self, item: QTreeWidgetItem | None) -> None:
        """Shows the whole sentence of the chosen place, and why it is doubtful."""
        if not item or not self._rows:
            return
        mention, _ = self._rows[self.table.indexOfTopLevelItem(item)]
        before, after = (html.escape(marks_named(part)) for part in mention.surroundings)
        reason = DOUBTS[mention.doubt] if mention.doubt else ""
        self.sentence.setText(f"{before}<b>{html.escape(mention.text)}</b>{after}<br>{reason}")


class RenameDialog(Dialog):
    """A dialog that asks for both names, and counts the places as they are typed."""

    renamed = Signal(str)

    def __init__(self, parent: QWidget, story: Story, name: str) -> None:
        super().__init__(parent, "Rename Throughout", SIZE)
        self._story = story
        self._renaming: Renaming | None = None
        self._counted_inputs: tuple[str, str, int, int] | None = None
        self.old = named("Name", QLineEdit(name, maxLength=LONGEST_NAME))
        self.new = named("New name", QLineEdit(maxLength=LONGEST_NAME))
        self.found = plain_label(wrap=True)
        self.doubtful = DoubtfulPlaces()
        buttons = self.buttons(Button.Ok | Button.Cancel, self._rename)
        buttons.button(Button.Ok).setText("Rename")
        names = QWidget()
        form = QFormLayout(names)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow(plain_label(ABOUT, wrap=True))
        form.addRow("Name", self.old)
        form.addRow("New name", self.new)
        form.addRow(self.found)
        column(self, names, self.doubtful, buttons, stretch={self.doubtful: 1})
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._count)
        for line in [self.old, self.new]:
            line.textChanged.connect(lambda: self._pause.start())
        self._pause.start()
        first_to_fill = self.new if name else self.old
        first_to_fill.setFocus()

    @property
    def _inputs(self) -> tuple[str, str, int, int]:
        """The two names and the story's state, which are all that the places depend on."""
        return self.old.text(), self.new.text(), self._story.history.current, self._story.length

    def _count(self) -> None:
        """Counts the sure places and lists the others, also before there is a new name."""
        self._pause.stop()
        self._counted_inputs = self._inputs
        try:
            self._renaming = Renaming(self._story, self.old.text(), self.new.text().strip() or "…")
        except TaleloomError:
            self._renaming = None
            self.found.clear()
            self.doubtful.show_places([])
            return
        sure = self._renaming.sure
        in_text = sum(mention.where == TEXT for mention in sure)
        counts = f"In the text: {in_text:,}. Elsewhere: {len(sure) - in_text:,}."
        if left := self._renaming.left:
            counts += f" Doubtful: {len(left):,}."
        self.found.setText(counts)
        if left and self.doubtful.isHidden():
            self._make_room()
        self.doubtful.show_places(left)

    def _make_room(self) -> None:
        """Enlarges the dialog around its middle, so that the buttons stay on the screen."""
        grown = QRect(0, 0, *SIZE_WITH_LIST)
        grown.moveCenter(self.geometry().center())
        grown.moveTop(max(grown.top(), self.screen().availableGeometry().top() + TITLE_BAR_HEIGHT))
        self.setGeometry(grown)

    def _rename(self) -> None:
        """Renames, unless there are doubtful places that the writer has yet to be shown."""
        was_shown = not self.doubtful.isHidden()
        if self._counted_inputs != self._inputs:
            self._count()
        try:
            renaming = self._renaming
            if not renaming or not self.new.text().strip():
                renaming = Renaming(self._story, self.old.text(), self.new.text())  # says why not
            if renaming.left and not was_shown:
                return
            taken = self.doubtful.taken
            count = renaming.apply(taken)
        except TaleloomError as error:
            self.found.setText(str(error))
            return
        message = f"Renamed in {count:,} {'place' if count == 1 else 'places'}."
        suggested = renaming.suggest_the_rest(taken) if self.doubtful.suggests.isChecked() else 0
        if suggested:
            message += f" Left as suggestions: {suggested:,}."
        if left := len(renaming.left) - len(taken) - suggested:
            message += f" Left as they were: {left:,}."
        self.renamed.emit(message)
        self.accept()
