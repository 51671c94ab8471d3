"""The Revise menu: suggestions, the model's revisions, snapshots and the way to an editor."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from taleloom.app.story.editing.formatting import look_at
from taleloom.app.story.history.steps import Kind
from taleloom.app.story.outline.lines import ROLES
from taleloom.app.story.suggestions.listing import suggestions_of
from taleloom.ui.desktop.actions.commands import REVISE, Commands
from taleloom.ui.desktop.actions.import_export import ImportExport
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.page.reviewer import Reviewer
from taleloom.ui.desktop.panels.snapshots import SnapshotList
from taleloom.ui.desktop.state.workspace import Workspace

SUGGESTING = {
    True: "What you type is now a suggestion, and leaves your text as it is.",
    False: "What you type now changes your text.",
}


class ReviseMenu(QObject):
    """The commands that take a finished draft further."""

    said = Signal(str)
    title_asked = Signal()  # Rename, in a heading
    suggesting = Signal(bool)
    next_comment_asked = Signal()

    def __init__(self, workspace: Workspace, editor: Editor, reviewer: Reviewer) -> None:
        super().__init__(editor)
        self._workspace = workspace
        self._writing = workspace.writing
        self._editor = editor
        self._reviewer = reviewer

    def add_to(self, commands: Commands, snapshots: SnapshotList, files: ImportExport) -> None:
        """Adds the Revise menu."""
        reviewer = self._reviewer

        def idle() -> bool:
            """Tells whether the model is free."""
            return not self._writing.busy

        def selected() -> bool:
            """Tells whether the model is free and text is selected."""
            return idle() and self._editor.has_selection

        menu = commands.menu(REVISE)
        add = partial(commands.add, menu)
        add("&Next Suggestion", "F8", partial(reviewer.go, 1))
        add("&Previous Suggestion", "Shift+F8", partial(reviewer.go, -1))
        add("&Accept Suggestion", "F9", reviewer.accept)
        add("Re&fuse Suggestion", "Shift+F9", reviewer.refuse)
        many = menu.addMenu("Accept or Refuse A&ll")
        for where, in_chapter in [("This Chapter", True), ("the Book", False)]:
            for verb, accepts in [("Accept", True), ("Refuse", False)]:
                commands.add(
                    many,
                    f"{verb} All in {where}",
                    "",
                    partial(self._decide_all, in_chapter, accepts),
                )
        commands.add_switch(menu, "Suggest as I &Type", "Shift+F7", False, self._turn_suggesting)
        menu.addActions([commands["Add Comment"]])
        add("Next Co&mment", "Ctrl+Alt+N", self.next_comment_asked.emit)
        menu.addSeparator()
        add("Re&vise by Instruction…", "Ctrl+Shift+I", self.ask_how, idle)
        add("Rewr&ite", "Ctrl+Shift+R", partial(self.revise, "rewrite"), selected)
        add("&Expand", "Ctrl+Shift+E", partial(self.revise, "expand"), selected)
        add("Sh&orten", "Ctrl+Shift+T", partial(self.revise, "shorten"), selected)
        add("&Rename Throughout…", "F2", self.rename, idle)
        menu.addSeparator()
        add("Take a &Snapshot…", "Ctrl+Alt+S", snapshots.take)
        add("&Compare Drafts…", "", snapshots.compare)
        menu.addSeparator()
        add("Sen&d to an Editor…", "", partial(files.export, for_editor=True))
        add("&Bring In an Editor’s File…", "", files.choose_returned, idle)

    def revise(self, kind: Kind) -> None:
        """Has the model suggest another version of the selection."""
        self._writing.cancel_retry()
        self._workspace.revising.start(kind, self._editor.selection)

    def ask_how(self) -> None:
        """Asks for an instruction, and for how much of the book the model is to revise by it."""
        from taleloom.ui.desktop.dialogs.revise import ReviseDialog

        self._writing.cancel_retry()
        if self._writing.ready():
            self._writing.cancel()
            ReviseDialog(self._editor, self._workspace.revising).open()

    def rename(self) -> None:
        """Offers to change the name at the cursor throughout, or the title of a heading."""
        self._writing.cancel()
        start, end = self._editor.selection
        if start == end and look_at(self._writing.story, start) in ROLES:
            self.title_asked.emit()
            return
        if start == end:
            start, end = self._editor.typist.word_at(end)
        words = self._writing.story.passages.slice(start, end).strip()
        name = words if words[:1].isupper() and words.isprintable() else ""
        # The rules for names in every language would delay the window's start.
        from taleloom.ui.desktop.dialogs.rename import RenameDialog

        dialog = RenameDialog(self._editor, self._writing.story, name)
        dialog.renamed.connect(self.said)
        dialog.open()

    def _decide_all(self, in_chapter: bool, accepts: bool) -> None:
        """Accepts or refuses all suggestions, of the cursor's chapter or of the book."""
        found = self._reviewer.in_chapter() if in_chapter else suggestions_of(self._writing.story)
        self._reviewer.decide_all(found, accepts)

    def _turn_suggesting(self, is_on: bool) -> None:
        """Chooses whether typing makes suggestions."""
        self._editor.typist.suggests = is_on
        self.suggesting.emit(is_on)
        self.said.emit(SUGGESTING[is_on])
