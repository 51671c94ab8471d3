"""The split view: another place in the book, a snapshot of this scene or a research note."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QStackedWidget

from taleloom.app.saving.keys import SNAPSHOTS
from taleloom.app.story.drafts import restoring
from taleloom.app.story.drafts.comparing import Hunk
from taleloom.app.story.drafts.draft import Draft
from taleloom.app.story.drafts.snapshots import snapshots_of
from taleloom.app.story.editing.rearranging import text_start
from taleloom.app.story.events import StoryEvent
from taleloom.app.story.notes import noting
from taleloom.app.story.outline.entries import entry_at, numbered
from taleloom.ui.desktop.page.appearance import Appearance
from taleloom.ui.desktop.page.difference import DifferenceView
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.panels.following import StoryPanel
from taleloom.ui.desktop.state.workspace import Workspace
from taleloom.ui.desktop.widgets.basic import (
    TextBox,
    check_box,
    column,
    icon_button,
    narrow_choice,
    offer,
    row,
)

PAUSE_MILLISECONDS = 200
LEAST_WIDTH = 280
BOOK = "The book"
NOT_YET = "This scene was not yet in the book at that snapshot."

Source = tuple[str, int]  # "book", "snapshot" with its step, or "research" with its id


class Beside(StoryPanel):
    """The pane beside the page, with the choice of what it shows."""

    closed = Signal()

    def __init__(self, workspace: Workspace, page: Editor) -> None:
        opened = workspace.opened
        super().__init__(opened)
        self._writing = workspace.writing
        self._page = page
        self._sources: list[tuple[str, Source]] = []
        self._draft: tuple[int, Draft] | None = None  # with its step
        self._compared: tuple[object, ...] = ()  # what the shown difference was worked out from
        self.source = narrow_choice("What to show beside the page")
        self.chapter = narrow_choice("Go to a chapter")
        self.marked = check_box("Mark changes", is_on=True)
        self.editor = Editor(opened)
        self.editor.setAccessibleName("Story, beside the page")
        self.appearance = Appearance(self.editor)
        self.difference = DifferenceView()
        self.note = TextBox("Research, beside the page")
        self._views = QStackedWidget()
        for view in [self.editor, self.difference, self.note]:
            self._views.addWidget(view)
        top = row(
            self.source, self.chapter, self.marked, icon_button("Close", "x", self.closed.emit)
        )
        top.setStretch(0, 1)
        top.setStretch(1, 1)
        top.setContentsMargins(8, 6, 6, 6)
        layout = column(self, top, self._views, stretch={self._views: 1})
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        top.setSpacing(6)
        self.setMinimumWidth(LEAST_WIDTH)
        self._connect()
        self.refresh()
        self.editor.put_cursor(page.selection[0])

    def refresh(self) -> None:
        """Lists what can be shown, and brings what is shown up to date."""
        story = self._opened.story
        sources: list[tuple[str, Source]] = [(BOOK, ("book", 0))]
        sources += [
            (f"This scene in “{each.name}”", ("snapshot", each.step))
            for each in snapshots_of(story)[::-1]
        ]
        notes = noting.research_of(story)
        sources += [
            (f"Research: {noting.research_title(text)}", ("research", id_))
            for id_, text in notes.items()
        ]
        if sources != self._sources:
            chosen = self._chosen
            self._sources = sources
            self.source.clear()
            self.source.addItems([title for title, _ in sources])
            self.source.setCurrentIndex(
                next((at for at, each in enumerate(sources) if each[1] == chosen), 0)
            )
        kind, number = self._chosen
        self.chapter.setVisible(kind == "book")
        self.marked.setVisible(kind == "snapshot")
        if kind == "book":
            self._views.setCurrentWidget(self.editor)
            self._list_chapters()
        elif kind == "snapshot":
            self._views.setCurrentWidget(self.difference)
            self._show_snapshot(number)
        else:
            self._views.setCurrentWidget(self.note)
            self.note.show_text(notes[number])

    @property
    def _chosen(self) -> Source:
        """What is to be shown."""
        return self._sources[self.source.currentIndex()][1] if self._sources else ("book", 0)

    def _connect(self) -> None:
        """Has the pane follow its controls, the story and both cursors."""
        opened = self._opened
        self.source.activated.connect(self.refresh)
        self.marked.toggled.connect(self.refresh)
        self.chapter.activated.connect(self._go_to_chapter)
        self.note.typed.connect(self._change_note)
        self.difference.restore_asked.connect(self._restore)
        self.editor.undo_asked.connect(self._page.undo_asked)
        self.editor.redo_asked.connect(self._page.redo_asked)
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._refresh_if_shown)
        self._page.moved.connect(self._pause.start)
        self.editor.moved.connect(self._pause.start)
        self.appearance.changed.connect(self._pause.start)
        opened.settled.connect(self._refresh_if_shown)
        opened.switched.connect(self._start_over)
        opened.announced.connect(self._follow_research)
        opened.subscribe(self, self._refresh_if_shown, SNAPSHOTS)

    def _list_chapters(self) -> None:
        """Lists the chapters to go to, with that of the pane's cursor chosen."""
        chapters = numbered(self._opened.story.entries())
        offer(self.chapter, [each.label for each in chapters])
        cursor, _ = self.editor.selection
        self.chapter.setCurrentIndex(sum(each.start <= cursor for each in chapters) - 1)

    def _go_to_chapter(self, index: int) -> None:
        """Shows a chapter's beginning in the pane."""
        story = self._opened.story
        for chapter in numbered(story.entries())[index : index + 1]:
            self.editor.put_cursor(text_start(story, chapter))
            self.editor.scroll_to(chapter.start, round(self.editor.face.line))

    def _show_snapshot(self, step: int) -> None:
        """Shows the scene at the page's cursor as it was at a step."""
        story = self._opened.story
        scene = entry_at(story.entries(), self._page.selection[0])
        face = self._page.face
        state = (
            step,
            scene and scene.id,
            story.history.current,
            story.length,
            self.marked.isChecked(),
            face,
        )
        if state == self._compared:
            return
        self._compared = state
        if not self._draft or self._draft[0] != step:
            self._draft = (step, Draft(story, step))
        _, draft = self._draft
        if scene and scene.id in draft.by_id:
            is_marked = self.marked.isChecked()
            self.difference.show_entry(
                draft, Draft(story), scene.id, face, may_restore=True, is_marked=is_marked
            )
        else:
            self.difference.setPlainText(NOT_YET)

    def _restore(self, hunk: Hunk) -> None:
        """Restores a paragraph, unless the text has changed since it was shown."""
        shown = self._compared
        self._writing.cancel()
        self.refresh()
        if self._draft and shown == self._compared:
            with self._opened.banner.catching():
                _, draft = self._draft
                self._page.put_cursor(
                    restoring.restore_range(self._opened.story, draft, hunk.old, hunk.new)
                )
            self.refresh()

    def _change_note(self, words: str) -> None:
        """Gives the research note that is shown other words."""
        with self._opened.banner.catching():
            noting.change_research(self._opened.story, self._chosen[1], words)

    def _follow_research(self, event: StoryEvent) -> None:
        """Follows a change of a research note at once, wherever it is made."""
        if noting.is_of_research(event):
            self._refresh_if_shown()

    def _start_over(self) -> None:
        """Drops what belonged to another story."""
        self._draft = None
        self._compared = ()
        self._sources = []
        self.refresh()
