"""The main window: lays out the page and its panels, and leads the writer from one to another."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QLineEdit, QMainWindow, QSplitter, QWidget

from taleloom.app.saving.keys import BEAT
from taleloom.app.settings.groups import LoadSettings
from taleloom.app.story.derived.finding import Hit
from taleloom.app.story.events import HistoryChanged, NotesChanged
from taleloom.app.story.files.library import note_opened
from taleloom.app.text.styled import Style
from taleloom.ui.desktop.actions.book_menu import BookMenu
from taleloom.ui.desktop.actions.check_menu import CheckMenu
from taleloom.ui.desktop.actions.commands import PLAN, Commands, Key
from taleloom.ui.desktop.actions.describing import Describing
from taleloom.ui.desktop.actions.edit_menu import add_edit_menu
from taleloom.ui.desktop.actions.file_menu import add_file_menu
from taleloom.ui.desktop.actions.format_menu import FormatMenu
from taleloom.ui.desktop.actions.import_export import ImportExport
from taleloom.ui.desktop.actions.model_opener import ModelOpener
from taleloom.ui.desktop.actions.outline_menu import add_outline_menu
from taleloom.ui.desktop.actions.revise_menu import ReviseMenu
from taleloom.ui.desktop.actions.server_switch import ServerSwitch
from taleloom.ui.desktop.actions.story_menu import StoryMenu
from taleloom.ui.desktop.actions.view_menu import ViewMenu
from taleloom.ui.desktop.dialogs.manual import ManualDialog
from taleloom.ui.desktop.dialogs.open_model import ModelDialog
from taleloom.ui.desktop.dialogs.palette import CommandPalette
from taleloom.ui.desktop.page.alternatives import AlternativesBar
from taleloom.ui.desktop.page.appearance import Appearance
from taleloom.ui.desktop.page.beat_line import BeatLine
from taleloom.ui.desktop.page.comment_margin import CommentMargin
from taleloom.ui.desktop.page.corrector import Corrector
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.page.find_bar import FindBar
from taleloom.ui.desktop.page.margin import Margin
from taleloom.ui.desktop.page.marks import Marks
from taleloom.ui.desktop.page.reviewer import Reviewer
from taleloom.ui.desktop.page.stray_keys import StrayKeys
from taleloom.ui.desktop.page.suggestion import Suggestion
from taleloom.ui.desktop.page.word_menu import WordMenu
from taleloom.ui.desktop.panels.arranger import Arranger
from taleloom.ui.desktop.panels.board import Board
from taleloom.ui.desktop.panels.outline import OutlinePanel
from taleloom.ui.desktop.panels.sidebar import Sidebar
from taleloom.ui.desktop.state.worker import SharedModel
from taleloom.ui.desktop.state.workspace import Workspace
from taleloom.ui.desktop.widgets.basic import Banner, column, named
from taleloom.ui.desktop.widgets.theme import Theme
from taleloom.ui.desktop.window.counts import Counts
from taleloom.ui.desktop.window.places import Places
from taleloom.ui.desktop.window.size import WindowSize
from taleloom.ui.desktop.window.split import Split
from taleloom.ui.desktop.window.status import Status
from taleloom.ui.desktop.window.toolbar import toolbar

COLUMN_WIDTHS = [240, 676, 364]
LEAST_PAGE_WIDTH = 400
CONTEXT_MENU = [
    "Cut", "Copy", "Paste", "Other Words", "Add Comment", "Write", "Bridge to What Follows",
    "Revise by Instruction", "Rewrite", "Expand", "Shorten", "Lore from the Selection",
]  # fmt: skip
TURN_HINTS = {"adventure": "What do you do?", "chat": "What do you say?"}


class Window(QMainWindow):
    """The window of one story. Its views follow the story by themselves."""

    quit_asked = Signal()

    def __init__(
        self, story_path: Path | None, loading: LoadSettings, shared: SharedModel | None = None
    ) -> None:
        super().__init__()
        self.banner = Banner()
        self.workspace = Workspace(self, self.banner, story_path, shared)
        self.opened = self.workspace.opened
        self.worker = self.workspace.worker
        self.writing = self.workspace.writing
        self.scripts = self.workspace.scripts
        self.indexer = self.workspace.indexer
        self._build_page()
        self._build_panels()
        self._build_actions(loading)
        self._add_menus()
        self._lay_out()
        self._size = WindowSize(self)
        self._connect_views()
        self._connect_revising()
        self._connect_checking()
        self._connect_commands()
        self._follow_mode()
        Theme.shared().apply()  # last, since a style sheet is applied anew whenever a widget moves
        self.editor.setFocus()

    @property
    def dialog(self) -> ModelDialog | None:
        """The Open Model dialog, while it is shown."""
        return self.models.dialog

    def start(self, model: str | None) -> None:
        """Goes to where the writer was, and opens the model given or the last one."""
        self.start_without_model()
        self.models.start(model)

    def start_without_model(self) -> None:
        """Goes to where the writer was, and begins to check the spelling."""
        self.editor.reveal_cursor()
        self.places.restore()
        self.marks.follow_language()

    def when_drawn(self, go_on: Callable[[], None]) -> None:
        """Calls a function once the page has been painted, so that the writer sees that first."""
        once = Qt.ConnectionType.SingleShotConnection
        self.editor.painted.connect(lambda: QTimer.singleShot(0, self, go_on), once)

    def add_note(self, kind: Style) -> None:
        """Shows the Comments panel, and begins a comment or a footnote on the selection."""
        self.view_menu.reveal(self.sidebar.comments)
        self.sidebar.comments.add(kind)

    def escape(self) -> None:
        """Backs out of one thing at a time."""
        if self.worker.busy:
            self.writing.stop()
        elif self.suggestion.text:
            self.suggestion.put_away()
        elif self.writing.choosing:
            self.writing.cancel()
        elif self.find_bar.isVisible():
            self.find_bar.put_away()
        elif self.board.isVisible():
            self.view_menu.show_page()
        elif self.view_menu.hidden_for_focus:
            self.commands["Focus Mode"].trigger()
        else:
            self.banner.hide()
            self.editor.setFocus()

    def changeEvent(self, event: QEvent) -> None:
        """Notes which story was last in front, for the next launch, and gives it its adapter."""
        super().changeEvent(event)
        is_raised = event.type() == QEvent.Type.ActivationChange and self.isActiveWindow()
        if is_raised and not self.opened.closed:
            note_opened(self.opened.story.path)
            self.models.follow_story()

    def closeEvent(self, event: QCloseEvent) -> None:
        """Closes the story, unless some of it is unsaved and the writer chooses to stay."""
        if self.opened.closed:
            return
        self.writing.cancel()
        if self.opened.may_leave():
            self.serving.turn(False)
            self.workspace.close()
            self._size.keep()
        else:
            event.ignore()

    def _build_page(self) -> None:
        """Makes the editor, and the bars and lines around it."""
        opened = self.opened
        self.editor = Editor(opened)
        self.appearance = Appearance(self.editor)
        self.marks = Marks(self.editor, opened)
        self.margin = Margin(self.editor, opened)
        self.comment_margin = CommentMargin(self.editor, opened)
        self.reviewer = Reviewer(self.workspace, self.editor)
        self.corrector = Corrector(self.workspace, self.editor)
        self.word_menu = WordMenu(self.workspace, self.editor, self.marks, self.corrector)
        self.find_bar = FindBar(self.editor, opened)
        self.alternatives = AlternativesBar(self.writing)
        self.turn = named("Your turn", QLineEdit())
        self.beats = BeatLine(opened, self.writing, self.workspace.new_asker(), self.banner)
        StrayKeys(self.editor, self.turn)
        self.suggestion = Suggestion(self.editor, opened, self.worker, self.writing)

    def _build_panels(self) -> None:
        """Makes the outline, the board, the sidebar and the status bar."""
        self.arranger = Arranger(self.workspace, self.editor)
        self.outline = OutlinePanel(self.opened, self.editor, self.arranger)
        self.board = Board(self.opened, self.arranger)
        self.sidebar = Sidebar(self.workspace, self.editor, self.reviewer, self.corrector)
        self.status = Status(self.workspace)
        self.counts = Counts(self.opened, self.editor, self.status)

    def _build_actions(self, loading: LoadSettings) -> None:
        """Makes the objects that carry out the menus' commands."""
        workspace = self.workspace
        editor = self.editor
        self.models = ModelOpener(self, workspace, loading)
        self.import_export = ImportExport(self, workspace)
        self.serving = ServerSwitch(self.opened, self.worker, self.scripts.host, self.banner)
        self.describing = Describing(workspace, editor, self.sidebar.lore)
        self.story_menu = StoryMenu(workspace, editor, line=self.turn, beats=self.beats)
        self.book_menu = BookMenu(workspace, editor, self.arranger)
        self.revise_menu = ReviseMenu(workspace, editor, self.reviewer)
        self.check_menu = CheckMenu(workspace, self.corrector, self.marks, self.sidebar)
        self.format_menu = FormatMenu(self.opened, editor, self.arranger, self.banner)
        self.view_menu = ViewMenu(
            page=editor,
            line=self.turn,
            outline=self.outline,
            sidebar=self.sidebar,
            board=self.board,
        )
        self.split = Split(workspace, editor, others=[self.sidebar, self.outline])
        self.places = Places(self.opened, editor, self.view_menu)
        self.commands = Commands(self)

    def _add_menus(self) -> None:
        """Fills the menu bar and the toolbar."""
        commands = self.commands
        file_menu = add_file_menu(
            commands,
            self.workspace,
            files=self.import_export,
            models=self.models,
            serving=self.serving,
        )
        commands.add(file_menu, "&Close", "Ctrl+W", self.close)
        commands.add(file_menu, "&Quit", "Ctrl+Q", self._quit)
        commands.add(None, "Save", Key.Save, partial(self.status.say, "Saved as you type."))
        commands.add(None, "Escape", "Esc", self.escape)
        add_edit_menu(commands, self.editor, self.find_bar, self.marks, self.add_note)
        self.format_menu.add_to(commands)
        add_outline_menu(commands, self.arranger)
        commands.menu(PLAN)
        self.story_menu.add_to(commands, self.word_menu, self.describing)
        self.book_menu.add_to(commands, self.suggestion)
        self.revise_menu.add_to(commands, self.sidebar.history.snapshots, self.import_export)
        self.check_menu.add_to(commands, self.word_menu)
        self.word_menu.usual = [commands[title] for title in CONTEXT_MENU]
        self.word_menu.for_suggestions = [
            commands["Accept Suggestion"],
            commands["Refuse Suggestion"],
        ]
        bars: list[QWidget] = [self.menuBar(), self.status]
        self.view_menu.add_to(commands, self.marks, self.appearance, bars, self.split.toggle)
        help_menu = commands.menu("&Help")
        commands.add(help_menu, "&Manual", "F1", lambda: ManualDialog(self).show())
        commands.add(help_menu, "&Commands and Keys…", "Ctrl+Shift+P", self._show_palette)
        self.toolbar = toolbar(commands, self.format_menu.looks, self.sidebar.settings.count)
        bars.append(self.toolbar)

    def _lay_out(self) -> None:
        """Puts the outline, the page and the sidebar side by side, between the bars."""
        self.turn.setTextMargins(8, 6, 8, 6)
        page = QWidget()
        layout = column(
            page,
            self.banner,
            self.find_bar,
            self.editor,
            self.board,
            self.alternatives,
            self.beats,
            self.turn,
            stretch={self.editor: 1, self.board: 1},
        )
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        page.setMinimumWidth(LEAST_PAGE_WIDTH)
        columns = QSplitter(childrenCollapsible=False, handleWidth=1)
        self.split.addWidget(page)
        for widget in [self.outline, self.split, self.sidebar]:
            columns.addWidget(widget)
        columns.setStretchFactor(1, 1)
        columns.setSizes(COLUMN_WIDTHS)
        self.outline.hide()
        self.setCentralWidget(columns)
        self.status.addWidget(self.serving.label)
        self.setStatusBar(self.status)
        self.addToolBar(self.toolbar)

    def _connect_views(self) -> None:
        """Connects the requests of one view to be followed in another."""
        view = self.view_menu
        self.arranger.page_needed.connect(view.show_page)
        self.story_menu.page_needed.connect(view.show_page)
        self.word_menu.lore_asked.connect(lambda: view.reveal(self.sidebar.lore))
        self.word_menu.lore_asked.connect(self.sidebar.show_lore)
        self.workspace.synopses.pitched.connect(lambda: view.reveal(self.sidebar.research))
        self.workspace.synopses.pitched.connect(self.sidebar.research.show_last)
        self.revise_menu.next_comment_asked.connect(lambda: view.reveal(self.sidebar.comments))
        self.revise_menu.next_comment_asked.connect(self.sidebar.comments.go_on)
        self.describing.lore_needed.connect(view.reveal)
        self.writing.summarised.connect(lambda: view.reveal(self.sidebar.notes))
        self.book_menu.board_needed.connect(self._show_cards)
        self.book_menu.mentions_asked.connect(self.find_bar.look_for)
        self.find_bar.comment_found.connect(self._show_comment)
        self.sidebar.passage_chosen.connect(self._show_passage)
        self.sidebar.history.chosen.connect(self.story_menu.go_to)
        self.alternatives.left.connect(self._return_to_text)
        self.story_menu.said.connect(self.status.say)
        self.book_menu.said.connect(self.status.say)
        self.writing.context_changed.connect(self.margin.show_context)
        self.writing.context_changed.connect(self.serving.share_story)
        self.appearance.changed.connect(self._follow_appearance)
        view.turned.connect(self._show_beats)
        view.turned.connect(self.sidebar.lore.changes.refresh)
        self.opened.switched.connect(self._follow_mode)
        self.opened.subscribe(self, self._follow_mode, NotesChanged)
        self.opened.subscribe(self, self._show_beats, BEAT)

    def _connect_revising(self) -> None:
        """Connects the views of suggestions and comments."""
        view = self.view_menu
        sidebar = self.sidebar
        for said in [self.reviewer.said, self.revise_menu.said, sidebar.history.snapshots.said]:
            said.connect(self.status.say)
        self.reviewer.page_needed.connect(view.show_page)
        self.find_bar.changed.connect(self.marks.show_found)
        self.comment_margin.chosen.connect(self._show_note)
        self.revise_menu.suggesting.connect(self.split.follow_suggesting)
        self.revise_menu.suggesting.connect(self.status.show_suggesting)
        self.workspace.revising.ended.connect(self._show_revision)
        self.import_export.merged.connect(self._show_returned)
        self.split.turned.connect(self.commands["Split View"].setChecked)
        self.split.turned.connect(view.tick_panels)
        sidebar.way_changed.connect(lambda: self.comment_margin.want_room(sidebar.way == "Revise"))

    def _connect_checking(self) -> None:
        """Connects the views of findings, and the report."""
        self.corrector.said.connect(self.status.say)
        self.corrector.page_needed.connect(self.view_menu.show_page)
        self.check_menu.said.connect(self.status.say)
        self.check_menu.panel_needed.connect(self.view_menu.reveal)
        self.check_menu.place_chosen.connect(self._show_passage)
        self.check_menu.mentions_asked.connect(self.find_bar.look_for)

    def _connect_commands(self) -> None:
        """Connects what gives a command, and what decides which commands can be given."""
        commands = self.commands
        self.status.model.clicked.connect(commands["Open Model"].trigger)
        self.revise_menu.title_asked.connect(commands["Rename"].trigger)
        commands["Colour the Model's Words"].triggered.connect(self.counts.count)
        self.worker.busy_changed.connect(commands.enable)
        self.writing.alternatives_changed.connect(commands.enable)
        self.editor.moved.connect(commands.enable)
        self.opened.subscribe(self, self._follow_history, HistoryChanged)

    def _follow_history(self) -> None:
        """Enables the commands that a step allows. While the model writes, its end does that."""
        if not self.worker.busy:
            self.commands.enable()

    def _follow_mode(self) -> None:
        """Shows the line for the writer's turn in a game or a chat, and else the beat line."""
        hint = TURN_HINTS.get(self.opened.story.notes.mode, "")
        self.turn.setPlaceholderText(hint)
        self.turn.setVisible(bool(hint or self.turn.text()))
        self._show_beats()
        self.commands.enable()

    def _show_beats(self) -> None:
        """Shows the beat line under a story's page. In focus mode and Revise, only while in use."""
        is_in_use = bool(self.writing.beat) or self.beats.line.hasFocus()
        is_writing = self.sidebar.way != "Revise" and not self.view_menu.hidden_for_focus
        is_wanted = is_in_use or is_writing
        in_story = self.opened.story.notes.mode == "story"
        self.beats.setVisible(in_story and is_wanted and self.board.isHidden())

    def _follow_appearance(self) -> None:
        """Gives the marks and the alternatives the page's new look."""
        self.marks.refresh()
        self.alternatives.set_face(self.editor.face)

    def _return_to_text(self) -> None:
        """Sends the keys to where the writer goes on: the page, or the line of a chat."""
        target = self.turn if self.turn.isVisible() else self.editor
        target.setFocus()

    def _show_comment(self, hit: Hit) -> None:
        """Shows what Find has found in a footnote or a comment."""
        self.view_menu.reveal(self.sidebar.comments)
        self.sidebar.comments.show_hit(hit)

    def _show_note(self, id_: str) -> None:
        """Shows a comment that was clicked in the margin."""
        self.view_menu.reveal(self.sidebar.comments)
        self.sidebar.comments.show_note(id_)

    def _show_revision(self, ending: str, suggestions: int) -> None:
        """Says what a revision by the model has given, and how to go through it."""
        if suggestions:
            self.banner.show_note(
                f"{ending} F8 goes to the next, F9 accepts it and Shift+F9 refuses it."
            )
        else:
            self.status.say(ending)

    def _show_returned(self, has_suggestions: bool) -> None:
        """Shows what an editor's file has brought."""
        self.view_menu.turn_to("Revise")
        self.view_menu.reveal(
            self.sidebar.suggestions if has_suggestions else self.sidebar.comments
        )

    def _show_cards(self, role: str) -> None:
        """Shows new cards in the outline and on the board, where parts have none."""
        if self.outline.isHidden():
            self.view_menu.toggle_outline()
        if role != "part":
            self.board.rank.setCurrentText("Scenes" if role == "scene" else "Chapters")
            self.view_menu.turn_to("Plan")

    def _show_passage(self, start: int, end: int) -> None:
        """Selects a passage on the page, with the cursor at its start."""
        self.view_menu.show_page()
        length = self.opened.story.length
        self.editor.select(min(end, length), min(start, length))

    def _show_palette(self) -> None:
        """Shows the list in which any command can be found by typing."""
        CommandPalette(self, self.commands.listed).open()

    def _quit(self) -> None:
        """Closes this window, and then asks for the others to be closed."""
        if self.close():
            self.quit_asked.emit()
