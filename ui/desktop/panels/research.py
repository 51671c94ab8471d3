"""The writer's research notes, which the model never reads."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QWidget

from taleloom.app.story.events import HistoryChanged, StoryEvent
from taleloom.app.story.notes import noting
from taleloom.ui.desktop.state.open_story import OpenStory
from taleloom.ui.desktop.widgets.basic import (
    Banner,
    TextBox,
    column,
    faint_label,
    named,
    push_button,
    row,
)

ABOUT = "Notes for yourself. The model never reads them. The first line is the title."


class ResearchPanel(QWidget):
    """The list of notes above a box for the words of the chosen one. It follows the story."""

    def __init__(self, opened: OpenStory) -> None:
        super().__init__()
        self._opened = opened
        self._notes: dict[int, str] = {}
        self.banner = Banner()
        self.list = named("Research", QListWidget())
        self.text = TextBox("Research: text")
        self.list.setUniformItemSizes(True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self._show_chosen)
        self.text.typed.connect(self._change_chosen)
        self._delete = push_button("Delete", lambda: self._change_chosen(words=None))
        buttons = row(push_button("Add", self.add), self._delete)
        buttons.addStretch()
        stretch: dict[QWidget, int] = {self.list: 1, self.text: 3}
        column(
            self, self.banner, faint_label(ABOUT), buttons, self.list, self.text, stretch=stretch
        )
        opened.announced.connect(self._follow)
        opened.subscribe(self, self.banner.hide_refusal, HistoryChanged)

    def add(self) -> None:
        """Adds an empty note at the end, and puts the cursor in it."""
        with self.banner.catching():
            noting.change_research(self._opened.story, id_=None, text="")
            self.show_last()
            self.text.setFocus()

    def show_last(self) -> None:
        """Chooses the newest note."""
        self.refresh()
        self.list.setCurrentRow(len(self._notes) - 1)

    def refresh(self) -> None:
        """Lists the notes as the story has them, each under its first line."""
        self._notes = noting.research_of(self._opened.story)
        self.list.blockSignals(True)
        while self.list.count() > len(self._notes):
            self.list.takeItem(self.list.count() - 1)
        self.list.addItems([""] * (len(self._notes) - self.list.count()))
        for index, text in enumerate(self._notes.values()):
            self.list.item(index).setText(noting.research_title(text))
        self.list.setCurrentRow(max(self.list.currentRow(), 0))
        self.list.blockSignals(False)
        self._show_chosen()

    def _follow(self, event: StoryEvent) -> None:
        """Refreshes the list if a note has changed, unless it is hidden."""
        if self.isVisible() and noting.is_of_research(event):
            self.refresh()

    def _show_chosen(self) -> None:
        """Shows the words of the chosen note, or hides the box if there is none."""
        index = self.list.currentRow()
        self.text.setVisible(index >= 0)
        self._delete.setEnabled(index >= 0)
        self.text.show_text(list(self._notes.values())[index] if index >= 0 else "")

    def _change_chosen(self, words: str | None) -> None:
        """Changes or deletes the chosen note, and shows a refusal in the banner."""
        self.banner.hide()
        with self.banner.catching():
            id_ = list(self._notes)[self.list.currentRow()]
            noting.change_research(self._opened.story, id_, words)
