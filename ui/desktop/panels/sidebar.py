"""The panels that share the right-hand side."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from taleloom.app.models.loading import LoadedModel
from taleloom.ui.desktop.page.corrector import Corrector
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.page.reviewer import Reviewer
from taleloom.ui.desktop.panels.comments import CommentsPanel
from taleloom.ui.desktop.panels.context import ContextPanel
from taleloom.ui.desktop.panels.findings import FindingsPanel
from taleloom.ui.desktop.panels.history import HistoryPanel
from taleloom.ui.desktop.panels.lore import LorePanel
from taleloom.ui.desktop.panels.notes import NotesPanel
from taleloom.ui.desktop.panels.research import ResearchPanel
from taleloom.ui.desktop.panels.scripts import ScriptsPanel
from taleloom.ui.desktop.panels.search import SearchPanel
from taleloom.ui.desktop.panels.settings import SettingsPanel
from taleloom.ui.desktop.panels.suggestions import SuggestionsPanel
from taleloom.ui.desktop.panels.talk import TalkPanel
from taleloom.ui.desktop.state.workspace import Workspace

WIDTH = 364
KEYS = {
    "Notes": "Ctrl+1",
    "Lore": "Ctrl+2",
    "Context": "Ctrl+3",
    "Settings": "Ctrl+4",
    "Scripts": "Ctrl+6",
    "Research": "Ctrl+8",
    "Talk": "Ctrl+Alt+T",
    "Suggestions": "Ctrl+Shift+U",
    "Comments": "Ctrl+7",
    "Findings": "Ctrl+Shift+L",
    "History": "Ctrl+5",
    "Search": "Ctrl+Shift+F",
}
TITLES = list(KEYS)
WAYS = {  # of working, each with its panels
    "Plan": ["Notes", "Lore", "Research", "Talk"],
    "Write": ["Notes", "Lore", "Context", "Settings", "Scripts"],
    "Revise": ["Suggestions", "Comments", "Findings", "History", "Search"],
}


class Sidebar(QTabWidget):
    """The tabs of panels. The one in view follows the story, and another catches up when shown."""

    passage_chosen = Signal(int, int)  # its start and end
    way_changed = Signal()

    def __init__(
        self, workspace: Workspace, editor: Editor, reviewer: Reviewer, corrector: Corrector
    ) -> None:
        super().__init__()
        opened = workspace.opened
        self.notes = NotesPanel(opened)
        self.lore = LorePanel(opened, editor)
        self.context = ContextPanel(opened, workspace.indexer)
        self.search = SearchPanel(opened, workspace.indexer, workspace.new_asker())
        self.settings = SettingsPanel(opened)
        self.history = HistoryPanel(workspace, editor)
        self.scripts = ScriptsPanel(opened, workspace.scripts)
        self.comments = CommentsPanel(opened, editor)
        self.research = ResearchPanel(opened)
        self.talk = TalkPanel(workspace, editor)
        self.suggestions = SuggestionsPanel(opened, reviewer)
        self.findings = FindingsPanel(opened, corrector)
        self.panels: list[QWidget] = [getattr(self, title.lower()) for title in TITLES]
        for index, title in enumerate(TITLES):
            self.addTab(self.panels[index], title)
            self.setTabToolTip(index, f"{title} ({KEYS[title]})")
        self.way = ""
        self._last_in = {way: titles[0] for way, titles in WAYS.items()}  # the panel last in view
        self.turn_to("Write")
        self.setAccessibleName("Panels")
        self.setUsesScrollButtons(False)
        self.tabBar().setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the cursor be
        self.setMinimumWidth(WIDTH)
        self.currentChanged.connect(self.refresh)
        self.notes.secret_made.connect(self.show_lore)
        self.search.chosen.connect(self.passage_chosen)
        self.talk.chosen.connect(self.passage_chosen)
        self.context.chosen.connect(self.passage_chosen)
        workspace.writing.context_changed.connect(self.context.show_context)
        workspace.worker.loaded.connect(self._show_model)
        if workspace.worker.model:
            self._show_model(workspace.worker.model)
        opened.switched.connect(self.refresh)
        self.hide()

    def refresh(self) -> None:
        """Brings the panel in view up to date."""
        if self.isVisible():
            self.currentWidget().refresh()  # type: ignore[attr-defined]

    def reveal(self, panel: QWidget) -> None:
        """Shows the sidebar, turned to one of its panels and to a way of working that has it."""
        title = TITLES[self.indexOf(panel)]
        if title not in WAYS[self.way]:
            self.turn_to(next(way for way in ["Write", *WAYS] if title in WAYS[way]))
        self.setCurrentWidget(panel)
        self.show()

    def show_lore(self, id_: int) -> None:
        """Shows one entry in the Lore panel."""
        self.reveal(self.lore)
        self.lore.choose(id_)

    def turn_to(self, way: str) -> None:
        """Shows the tabs of one way of working, with the one that it last had in view."""
        if way == self.way:
            return
        if self.way:
            self._last_in[self.way] = TITLES[self.currentIndex()]
        self.way = way
        with QSignalBlocker(self):
            for index, title in enumerate(TITLES):
                self.setTabVisible(index, title in WAYS[way])
            self.setCurrentIndex(TITLES.index(self._last_in[way]))
        self.currentChanged.emit(self.currentIndex())
        self.way_changed.emit()

    def showEvent(self, event: QShowEvent) -> None:
        """Catches up with what has changed while the sidebar was hidden."""
        super().showEvent(event)
        self.refresh()

    def _show_model(self, loaded: LoadedModel) -> None:
        """Tells the panels that depend on the model which one is open."""
        self.settings.show_model(loaded)
        self.context.show_model(loaded)
