"""Writing at the cursor, and moving through the history."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QLineEdit

from taleloom.app.context.reading import book_end
from taleloom.app.formats.reports import is_imported
from taleloom.app.story.editing.rearranging import place_after
from taleloom.app.story.history.steps import Edit
from taleloom.app.writing.passage.modes import submit
from taleloom.ui.desktop.actions.commands import WRITE, Commands
from taleloom.ui.desktop.actions.describing import Describing
from taleloom.ui.desktop.page.beat_line import BeatLine
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.page.word_menu import WordMenu
from taleloom.ui.desktop.state.workspace import Workspace
from taleloom.ui.desktop.state.writing import MOST_ALTERNATIVES

LONG_EDIT = 5000  # characters; the cursor goes to the start of a longer one that is undone
MOST_FOLLOWED = 6  # edits; after more, as of a renaming, the cursor keeps its place
AT_IMPORT = "Undo stops at the import. The History panel goes further back."


class StoryMenu(QObject):
    """The commands that write at the editor's cursor, and Undo and Redo."""

    said = Signal(str)
    page_needed = Signal()

    def __init__(
        self, workspace: Workspace, editor: Editor, *, line: QLineEdit, beats: BeatLine
    ) -> None:
        super().__init__(editor)
        self._writing = workspace.writing
        self._banner = workspace.banner
        self._editor = editor
        self._line = line  # for the writer's turn in a game or a chat
        self._beats = beats
        beats.entered.connect(self.write)
        editor.undo_asked.connect(self.undo)
        editor.redo_asked.connect(self.redo)
        editor.moved.connect(self._follow_cursor)
        line.returnPressed.connect(self.write)
        self._follow_cursor()

    def add_to(self, commands: Commands, words: WordMenu, describing: Describing) -> None:
        """Begins the Write menu, and fills the page's context menu."""
        writing = self._writing
        editor = self._editor

        def idle() -> bool:
            """Tells whether the model is free."""
            return not writing.busy

        def in_story() -> bool:
            """Tells whether the story is in story mode, and no game or chat."""
            return writing.story.notes.mode == "story"

        def may_propose() -> bool:
            """Tells whether the model can propose what happens next."""
            return idle() and in_story()

        def at_picture() -> bool:
            """Tells whether the model is free and the cursor is at a picture."""
            return idle() and editor.picture_at_cursor is not None

        def may_retry() -> bool:
            """Tells whether the model is free and there is a passage to retry."""
            return idle() and bool(writing.can_retry or writing.alternatives)

        menu = commands.menu(WRITE)
        add = partial(commands.add, menu)
        add("&Write", "Ctrl+Return; Ctrl+Enter", self.write, idle)
        add("Write at the En&d", "Ctrl+Shift+Return; Ctrl+Shift+Enter", self.write_at_end, idle)
        add("Bridge to What &Follows", "Ctrl+Alt+Return; Ctrl+Alt+Enter", self.bridge, idle)
        add("Say What &Happens Next", "Ctrl+Shift+H", self._beats.take_focus, in_story)
        add("What Could H&appen Next?", "Ctrl+Shift+J", self._beats.propose, may_propose)
        add("&Retry", "Ctrl+R", writing.retry, may_retry)
        add("&Stop", "", writing.stop, lambda: writing.busy).setToolTip("Stop (Esc)")
        menu.addSeparator()
        add("&Previous Version", "Alt+Up", partial(self.show_version, -1))
        add("Ne&xt Version", "Alt+Down", partial(self.show_version, 1))
        add("What Else Was &Considered", "Ctrl+J", words.show_at_cursor)
        menu.addSeparator()
        words.for_pictures = [
            add("Descri&be Picture", "Ctrl+Shift+D", describing.into_prose, at_picture),
            add("Describe Picture as &Lore", "", describing.into_lore, at_picture),
        ]
        for number in range(1, MOST_ALTERNATIVES + 1):
            commands.add(None, f"Use {number}", f"Alt+{number}", partial(self._pick, number - 1))

    def write(self) -> None:
        """Writes at the cursor, or at the end in a game or a chat."""
        if self._line.isVisible():
            self.write_at_end()
        elif not self._writing.busy:
            self._writing.cancel()
            self._write_at(self._editor.selection[1])

    def write_at_end(self) -> None:
        """Adds the writer's turn, if there is one, and writes at the end of the book."""
        if self._writing.busy:
            return
        self._writing.cancel()
        story = self._writing.story
        with self._banner.catching():
            submit(story, self._line.text())
            self._line.clear()
            self._write_at(book_end(story))

    def _write_at(self, place: int) -> None:
        """Moves the cursor to where a passage at this place begins, and writes it."""
        self.page_needed.emit()
        self._editor.put_cursor(place)
        self._editor.put_cursor(self._writing.task.start)
        target = self._line if self._line.isVisible() else self._editor
        target.setFocus()
        self._writing.write()

    def bridge(self) -> None:
        """Writes from the cursor into the text that follows."""
        self._writing.cancel()
        self.page_needed.emit()
        self._editor.put_cursor(self._writing.task.start)
        self._editor.setFocus()
        self._writing.bridge()

    def undo(self) -> None:
        """Cancels a retry that is under way, or else goes back by a step that is no import's."""
        if self._writing.cancel_retry():
            return
        story = self._writing.story
        if is_imported(story, story.history.current):
            self._writing.cancel()
            self.said.emit(AT_IMPORT)
        else:
            self._name_step("Undone", story.history.current)
            self._travel(story.undo)

    def redo(self) -> None:
        """Goes forward by one step."""
        self._name_step("Redone", self._writing.story.history.redo_target())
        self._travel(self._writing.story.redo)

    def go_to(self, step: int) -> None:
        """Goes to any step of the history."""
        self._travel(lambda: self._writing.story.go_to(step))

    def show_version(self, direction: int) -> None:
        """Shows the previous or the next version of the last passage."""
        self._writing.cancel_retry()
        history = self._writing.story.history
        if ids := [step.id for step in history.versions()]:
            index = (ids.index(history.current) + direction) % len(ids)
            self.go_to(ids[index])
            self.said.emit(f"Version {index + 1} of {len(ids)}")

    def _name_step(self, done: str, id_: int | None) -> None:
        """Says which step is undone or redone, so that no earlier step's name stays up."""
        step = self._writing.story.history.steps.get(id_ or 0)
        self.said.emit(f"{done}. {step.description}" if step else f"Nothing can be {done.lower()}.")

    def _pick(self, index: int) -> None:
        """Picks an alternative, and sends the keys back to the page."""
        if self._writing.choosing and not self._line.hasFocus():
            self._editor.setFocus()
        self._writing.pick(index)

    def _travel(self, move: Callable[[], None]) -> None:
        """Makes a move through the history, and takes the cursor to what has changed."""
        self._writing.cancel()
        story = self._writing.story
        left = story.history.current
        with story.recording_edits() as edits:
            move()
        back, forward = story.history.route(left)
        steps = back + forward
        if len(steps) == 1 and steps[0].kind in ("move", "add", "delete") and edits:
            self._editor.put_cursor(place_after(story, edits))
        elif len(steps) == 1 and steps[0].kind in ("accept", "refuse", "suggest"):
            self._show_suggestion(steps[0].edits)
        elif 0 < len(edits) <= MOST_FOLLOWED:
            insertions = [edit for edit in edits if edit.inserted and not edit.only_styles]
            self._show_edit((insertions or edits)[-1])

    def _show_suggestion(self, edits: list[Edit]) -> None:
        """Puts the cursor at the suggestion that a step is about, unless it is about many."""
        if 0 < len(edits) <= MOST_FOLLOWED and len(edits[0].removed) < LONG_EDIT:
            end = min(edits[0].start + len(edits[0].removed), self._writing.story.length)
            self._editor.put_cursor(end)

    def _show_edit(self, edit: Edit) -> None:
        """Puts the cursor at an edit, unless that only changed styles which are in view."""
        first, last = self._editor.visible_span()
        if edit.only_styles and first <= edit.start <= last:
            return
        at = edit.start
        if len(edit.inserted) < LONG_EDIT:
            at += len(edit.inserted)
        self._editor.put_cursor(min(at, self._writing.story.length))

    def _follow_cursor(self) -> None:
        """Makes the end of the selection the place of writing."""
        self._writing.follow_cursor(self._editor.selection[1])
