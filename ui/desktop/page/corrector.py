"""Shows findings on the page, and does with one what the writer decides."""

from PySide6.QtCore import QObject, Signal

from taleloom.app.checking import deciding
from taleloom.app.checking.finding import Finding
from taleloom.app.story.editing.arranging import chapter_span_at
from taleloom.app.text.prose import counted
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.state.workspace import Workspace


class Corrector(QObject):
    """The commands on findings, for the menus and the panel. Each finding is at today's place."""

    said = Signal(str)
    page_needed = Signal()

    def __init__(self, workspace: Workspace, editor: Editor) -> None:
        super().__init__(editor)
        self.checker = workspace.checker
        self._opened = workspace.opened
        self._writing = workspace.writing
        self._editor = editor

    def show(self, finding: Finding) -> None:
        """Selects a finding's words."""
        self.page_needed.emit()
        self._editor.select(finding.end, finding.start)

    def with_correction(self, finding: Finding) -> Finding:
        """Gives a misspelling the dictionary's likeliest correction, unless it has one."""
        speller = self.checker.speller
        if finding.kind == "spelling" and finding.suggestion is None and speller:
            return finding._replace(suggestion=speller.correction(finding.text))
        return finding

    def correct(self, finding: Finding) -> None:
        """Makes a correction, or only suggests it while typing makes suggestions."""
        story = self._opened.story
        self._writing.cancel()
        with self._opened.banner.catching():
            if self._editor.typist.suggests:
                deciding.suggest(story, [self.with_correction(finding)])
            else:
                deciding.correct(story, self.with_correction(finding))
            self.checker.drop(lambda each: each[:3] == finding[:3])

    def suggest_all(self, findings: list[Finding]) -> None:
        """Makes suggestions of all the corrections that some findings have."""
        self._writing.cancel()
        with self._opened.banner.catching():
            made = deciding.suggest(self._opened.story, findings)
            self.said.emit(f"Made {counted(made, 'suggestion')}. F8 goes to the next.")

    def ignore(self, finding: Finding) -> None:
        """Dismisses one finding."""
        deciding.ignore(self._opened.story, finding)
        self.checker.drop(lambda each: each[:3] == finding[:3])

    def never(self, finding: Finding) -> None:
        """Dismisses a finding and all like it."""
        deciding.never(self._opened.story, finding)
        self.checker.drop(lambda each: deciding.are_alike(each, finding))

    def bring_back(self) -> None:
        """Shows the dismissed findings again."""
        deciding.bring_back(self._opened.story)

    def proofread(self, in_chapter: bool) -> None:
        """Has the model read the cursor's chapter, or the book."""
        if self._writing.ready():
            self._writing.cancel()
            chapter = chapter_span_at(self._opened.story, self._editor.selection[0])
            self.checker.start_proofreading(chapter if in_chapter else None)

    def look_for_clashes(self) -> None:
        """Has the model look for facts that disagree."""
        if self._writing.ready():
            self._writing.cancel()
            self.checker.look_for_clashes()

    def show_other(self, finding: Finding) -> None:
        """Selects the earlier sentence of a clash."""
        start = self._opened.story.text.rfind(finding.other, 0, finding.start)
        if start >= 0:
            self.show(finding._replace(start=start, end=start + len(finding.other)))
