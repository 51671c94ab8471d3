"""Planning and drafting the book, and what the model knows of it."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog, QMessageBox

from taleloom.app.cast.names import Name, cast_of
from taleloom.app.context.reading import text_in_book
from taleloom.app.formats.exporting import save_export
from taleloom.app.formats.write.world_info import world_info
from taleloom.app.recall.marks import Mark, mark_passage
from taleloom.app.recall.series import earlier_text
from taleloom.app.settings.groups import LoreEntry
from taleloom.app.story.editing.arranging import chapter_span_at
from taleloom.app.story.outline.entries import Entry
from taleloom.app.turn.scenes import keep_beats, redraft_at
from taleloom.app.writing.asking.lore_proposals import from_selection
from taleloom.app.writing.asking.planning import next_level
from taleloom.ui.desktop.actions.commands import PLAN, WRITE, Commands
from taleloom.ui.desktop.dialogs.cast import CastDialog
from taleloom.ui.desktop.dialogs.goals import GoalsDialog
from taleloom.ui.desktop.dialogs.lore_proposal import LoreDialog
from taleloom.ui.desktop.dialogs.planning import CardsDialog, DraftDialog
from taleloom.ui.desktop.dialogs.series import SeriesDialog
from taleloom.ui.desktop.dialogs.voice import VoiceDialog
from taleloom.ui.desktop.dialogs.worn_phrases import WornPhrasesDialog
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.page.suggestion import Suggestion
from taleloom.ui.desktop.panels.arranger import Arranger
from taleloom.ui.desktop.panels.book_map import MapDialog
from taleloom.ui.desktop.state.workspace import Workspace

MARKED = {
    "pinned": "The passage is pinned: the model reads it whenever it is out of view.",
    "barred": "The passage is barred: it is never recalled.",
    None: "The passage is recalled when it matters.",
}


class BookMenu(QObject):
    """The commands that plan and draft the book, and steer what the model recalls of it."""

    board_needed = Signal(str)  # to show new cards, of this role
    mentions_asked = Signal(list)  # every form of a name
    said = Signal(str)

    def __init__(self, workspace: Workspace, editor: Editor, arranger: Arranger) -> None:
        super().__init__(editor)
        self._workspace = workspace
        self._opened = workspace.opened
        self._worker = workspace.worker
        self._writing = workspace.writing
        self._indexer = workspace.indexer
        self._editor = editor
        self._arranger = arranger
        workspace.drafting.going_to.connect(self._go_to)
        editor.moved.connect(workspace.synopses.postpone)
        arranger.draft_asked.connect(self.draft)

    def add_to(self, commands: Commands, suggestion: Suggestion) -> None:
        """Fills the Plan menu, and ends the Write menu."""
        synopses = self._workspace.synopses

        def idle() -> bool:
            """Tells whether the model is free."""
            return not self._worker.busy

        def selected() -> bool:
            """Tells whether any text is selected."""
            return self._editor.has_selection

        menu = commands.menu(PLAN)
        add = partial(commands.add, menu)
        add("Pl&an the Book…", "", self.plan, idle)
        add("&Goals…", "", lambda: GoalsDialog(self._editor, self._opened.story).open())
        add("S&eries…", "", self.show_series, idle)
        menu.addSeparator()
        add("&Cast…", "", self.show_cast, idle)
        add("Map of the &Book", "", self.show_map)
        add("&Lore from the Selection…", "", self.make_lore, lambda: idle() and selected())
        add("E&xport Lore…", "", self.export_lore, lambda: bool(self._opened.story.lore))
        menu.addSeparator()
        add("Summarise Chapter into &Memory", "", self.summarise, idle)
        add("Write the Missing &Synopses", "", synopses.write_all, idle)
        commands.add_switch(
            menu, "Write Synopses When &Idle", "", synopses.when_idle, synopses.turn
        )
        add = partial(commands.add, menu.addMenu("&Draft a Pitch"))
        add("A &Synopsis of the Book", "", partial(synopses.pitch, "synopsis"), idle)
        add("A &Blurb", "", partial(synopses.pitch, "blurb"), idle)
        add("A &Query Letter", "", partial(synopses.pitch, "query"), idle)
        menu = commands.menu(WRITE)
        add = partial(commands.add, menu)
        menu.addSeparator()
        add("Draft This Sce&ne…", "Ctrl+D", lambda: self.draft(self._arranger.at_cursor()), idle)
        add("Re&try This Beat", "Ctrl+Alt+R", self.retry_beat, idle)
        menu.addSeparator()
        add("Your &Voice…", "", self.show_voice)
        add("W&orn Phrases…", "", self.edit_worn_phrases)
        switch = partial(commands.add_switch, menu)
        switch("Offer Words as I Pa&use", "", suggestion.is_on, suggestion.turn)
        writing = self._writing
        switch("Wr&ite Retries Ahead", "", writing.writes_ahead, writing.turn_writing_ahead)
        recall = menu.addMenu("R&ecall")
        add = partial(commands.add, recall)
        add("Pi&n for Recall", "", partial(self._mark, "pinned"), selected)
        add("&Bar from Recall", "", partial(self._mark, "barred"), selected)
        add("&Release Pin or Bar", "", partial(self._mark, None), selected)
        commands.add_switch(
            recall, "Search by &Meaning", "", self._indexer.by_meaning, self._turn_meaning
        )
        self._meaning = commands["Search by Meaning"]
        self._indexer.switched.connect(self._check_meaning)

    def summarise(self) -> None:
        """Summarises the cursor's chapter into the memory."""
        self._writing.cancel_retry()
        start, end = chapter_span_at(self._opened.story, self._editor.selection[0])
        self._writing.summarise(start, end)

    def plan(self) -> None:
        """Shows the dialog that proposes cards, at the level that is due next."""
        self._writing.cancel()
        story = self._opened.story
        level = next_level(story, self._editor.selection[0])
        dialog = CardsDialog(self._editor, story, self._workspace.new_asker(), level)
        dialog.accepted.connect(lambda: self.board_needed.emit(dialog.level.role))
        dialog.open()

    def draft(self, entry: Entry | None) -> None:
        """Shows the dialog that drafts an entry by its beats, which stay on the entry's card."""
        if not entry:
            self._opened.banner.show_note("There is no scene yet. Add one, or have cards proposed.")
        elif not self._worker.busy:
            self._writing.cancel()
            if not self._arranger.find(entry):
                return
            story = self._opened.story
            now = partial(self._arranger.now, entry)
            asker = self._workspace.new_asker()
            dialog = DraftDialog(
                self._editor, story, entry=now, asker=asker, start=self._workspace.drafting.start
            )
            dialog.source.typed.connect(
                lambda text: self._arranger.change_card(entry, synopsis=text)
            )

            def keep_lines() -> None:
                """Puts the dialog's beats on the entry's card."""
                with self._opened.banner.catching():
                    keep_beats(story, now(), dialog.lines)

            dialog.finished.connect(keep_lines)
            dialog.open()

    def retry_beat(self) -> None:
        """Writes the drafted beat at the cursor anew, and leaves the rest of its scene."""
        self._writing.cancel()
        with self._opened.banner.catching():
            cursor, _ = self._editor.selection
            self._writing.start(redraft_at(self._opened.story, self._writing.settings, cursor))

    def show_cast(self) -> None:
        """Finds the people and places in the book, and lists them in a dialog."""
        story = self._opened.story
        text = earlier_text(story) + text_in_book(story)

        def show(names: list[Name]) -> None:
            """Opens the cast's dialog with these names."""
            dialog = CastDialog(
                self._editor, story, self._workspace.new_asker(), text=text, names=names
            )
            dialog.mentions_asked.connect(self.mentions_asked)
            dialog.open()

        self._worker.perform(lambda turn, progress: cast_of(text), show)

    def show_series(self) -> None:
        """Shows the dialog of the series. What the model reads may differ afterwards."""
        dialog = SeriesDialog(self._editor, self._opened.story)
        dialog.finished.connect(self._indexer.update_soon)
        dialog.finished.connect(self._writing.invalidate_context)
        dialog.open()

    def show_map(self) -> None:
        """Shows the map of the book as it is now, in the place of any older one."""
        for old in self._editor.findChildren(MapDialog):
            old.close()
        MapDialog(self._editor, self._opened, self._arranger).show()

    def make_lore(self) -> None:
        """Proposes a lore entry for the selected words, in a dialog."""
        story = self._opened.story
        start, end = self._editor.selection
        text = text_in_book(story, (start, end))

        def show(found: tuple[LoreEntry, str]) -> None:
            """Opens the lore dialog with the entry that the selection gives."""
            dialog = LoreDialog(self._editor, story, self._workspace.new_asker())
            dialog.show_entry(*found)
            dialog.open()
            dialog.ask_button.setFocus()

        self._worker.perform(lambda turn, progress: from_selection(text, start, end), show)

    def export_lore(self) -> None:
        """Asks for a file, and writes the lore to it as world info."""
        story = self._opened.story
        offered = str(Path.home() / f"{story.path.stem} lore.json")
        kinds = "World info, for Taleloom and SillyTavern (*.json)"
        name, _ = QFileDialog.getSaveFileName(self._editor, "Export Lore", offered, kinds)
        if name:
            with self._opened.banner.catching():
                save_export(world_info(story), Path(name))
                self.said.emit("The lore is exported.")

    def show_voice(self) -> None:
        """Shows the dialog of the writer's voice."""
        VoiceDialog(self._editor, self._opened.story, self._workspace.voice).open()

    def edit_worn_phrases(self) -> None:
        """Shows the dialog of worn phrases."""
        WornPhrasesDialog(self._editor, self._opened.story).open()

    def _go_to(self, place: int) -> None:
        """Shows the page, with the cursor where a draft begins."""
        self._arranger.page_needed.emit()
        self._editor.select(place, place)
        self._editor.setFocus()

    def _mark(self, mark: Mark | None) -> None:
        """Pins the selection for recall, bars it, or releases it."""
        with self._opened.banner.catching():
            start, end = self._editor.selection
            mark_passage(self._opened.story, start, end, mark)
            self.said.emit(MARKED[mark])

    def _turn_meaning(self, is_on: bool) -> None:
        """Turns searching by meaning off, or on if the writer agrees to the download."""
        offer = self._indexer.offer
        answer = QMessageBox.question(self._editor, "Search by Meaning", offer) if is_on else None
        self._indexer.turn_meaning(answer == QMessageBox.StandardButton.Yes)

    def _check_meaning(self) -> None:
        """Ticks Search by Meaning as the indexer has it."""
        self._meaning.setChecked(self._indexer.by_meaning)
