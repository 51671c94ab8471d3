"""The commands that check the book, in the Revise menu, and the underlines of their findings."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from taleloom.app.checking.finding import Finding
from taleloom.app.settings import preferences
from taleloom.ui.desktop.actions.commands import REVISE, Commands
from taleloom.ui.desktop.page.corrector import Corrector
from taleloom.ui.desktop.page.marks import Marks
from taleloom.ui.desktop.page.word_menu import WordMenu
from taleloom.ui.desktop.panels.sidebar import Sidebar
from taleloom.ui.desktop.state.workspace import Workspace


class CheckMenu(QObject):
    """Proofreading, other words and the report. The book is checked while the writer revises."""

    said = Signal(str)
    panel_needed = Signal(object)
    place_chosen = Signal(int, int)
    mentions_asked = Signal(list)

    def __init__(
        self, workspace: Workspace, corrector: Corrector, marks: Marks, sidebar: Sidebar
    ) -> None:
        super().__init__(corrector)
        self._workspace = workspace
        self._checker = workspace.checker
        self._marks = marks
        self._panel = sidebar.findings
        marks.findings = self._underlined
        marks.language_found.connect(self._checker.use)
        self._checker.changed.connect(marks.refresh)
        self._checker.proofread.connect(lambda: self.said.emit("The model has read it all."))
        self._panel.kinds_changed.connect(marks.refresh)
        self._panel.report_asked.connect(self.show_report)
        sidebar.way_changed.connect(lambda: self._checker.want(sidebar.way == "Revise"))

    def add_to(self, commands: Commands, word_menu: WordMenu) -> None:
        """Adds the commands to the Revise menu."""

        def idle() -> bool:
            """Tells whether the model is free."""
            return not self._workspace.writing.busy

        menu = commands.menu(REVISE)
        menu.addSeparator()
        commands.add(menu, "Other &Words", "Ctrl+Shift+W", word_menu.ask_for_others, idle)
        reading = menu.addMenu("Proofread")
        commands.add(reading, "Proofread This Chapter", "", partial(self._proofread, True), idle)
        commands.add(reading, "Proofread the Book", "", partial(self._proofread, False), idle)
        is_on = preferences.IDLE_PROOFREADING.get()
        commands.add_switch(reading, "Proofread When Idle", "", is_on, self._turn_idle)
        commands.add(menu, "Look for Clashes", "", self._look_for_clashes, idle)
        commands.add(menu, "Report on the Boo&k…", "", self.show_report)

    def show_report(self) -> None:
        """Opens the report on the book."""
        from taleloom.ui.desktop.dialogs.report import ReportDialog

        opened = self._workspace.opened
        dialog = ReportDialog(opened.window, opened, self._marks.language)
        dialog.place_chosen.connect(lambda position: self.place_chosen.emit(position, position))
        dialog.phrase_chosen.connect(self._look_for)
        dialog.show()

    def _look_for(self, words: str) -> None:
        """Asks for the uses of a pet phrase to be listed, also those that open a sentence."""
        spellings = [first + words[1:] for first in [words[0].lower(), words[0].upper()]]
        self.mentions_asked.emit(list(dict.fromkeys(spellings)))

    def _proofread(self, in_chapter: bool) -> None:
        """Shows the findings, and has the model read."""
        self.panel_needed.emit(self._panel)
        self._panel.proofread_now(in_chapter)

    def _look_for_clashes(self) -> None:
        """Shows the findings, and has the model look for facts that disagree."""
        self.panel_needed.emit(self._panel)
        self._panel.look_for_clashes()

    def _turn_idle(self, is_on: bool) -> None:
        """Chooses whether the model proofreads while the writer is away."""
        preferences.IDLE_PROOFREADING.set(is_on)
        self._checker.idle.start()

    def _underlined(self, start: int, end: int) -> list[Finding]:
        """Gives the findings of a range that the panel would list, while the writer revises."""
        if not self._checker.is_wanted:
            return []
        kinds = self._panel.kinds
        return [each for each in self._checker.within(start, end) if each.kind in kinds]
