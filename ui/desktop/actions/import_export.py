"""Other programs' files in the window: opening or dropping one, its report, and Export.

The formats are imported when first needed, so that the window need not wait for them.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QDropEvent, QGuiApplication
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox, QWidget

from taleloom.app.formats.read.cancelling import CancelledError
from taleloom.app.saving.database import SUFFIX
from taleloom.app.saving.keys import EXPORT_CHOICES, IMPORT_REPORTS
from taleloom.app.story.files import library
from taleloom.app.story.notes.details import details_of
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.desktop.page.incoming import files_in
from taleloom.ui.desktop.state.open_story import OpenStory
from taleloom.ui.desktop.state.workspace import Workspace
from taleloom.ui.desktop.widgets.waiting import WaitingDialog, wait_for

if TYPE_CHECKING:
    from taleloom.app.formats.read.imported import Imported
    from taleloom.app.formats.returning.merging import Merge

RETRY_MILLISECONDS = 200
RETURNED = "Manuscripts (*.docx *.odt *.fodt *.rtf *.md *.txt);;All files (*)"


class ImportExport(QObject):
    """Opens the files that are chosen or dropped on the window, and shows Export."""

    merged = Signal(bool)  # a returned file, with whether it has brought suggestions

    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window)
        self._window = window
        self._opened = workspace.opened
        self._worker = workspace.worker
        self._writing = workspace.writing
        self._banner = workspace.banner
        self._was_cancelled = False  # which also stops the files that were dropped with it
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def choose(self, title: str) -> None:
        """Asks for a file in a dialog with this title, and opens or imports it."""
        from taleloom.app.formats.read.detect import SUFFIXES

        folder = str(self._opened.story.path.parent)
        patterns = " ".join(f"*{suffix}" for suffix in [SUFFIX, *SUFFIXES])
        filters = f"Stories, lore, cards and manuscripts ({patterns});;"
        filters += f"Taleloom stories (*{SUFFIX});;All files (*)"
        name, _ = QFileDialog.getOpenFileName(self._window, title, folder, filters)
        if name:
            self.open(Path(name))

    def choose_folder(self) -> None:
        """Asks for another program's project, or a folder of chapters, and imports it."""
        if name := QFileDialog.getExistingDirectory(self._window, "Import a Folder"):
            self.open(Path(name))

    def open(self, path: Path, may_start: bool = False) -> None:
        """Opens a story, or imports any other file.

        With `may_start`, a path that has no file starts a story there.
        """
        from taleloom.app.formats.read.detect import is_foreign

        if isinstance(QApplication.activeModalWidget(), WaitingDialog):  # another launch asks
            QTimer.singleShot(RETRY_MILLISECONDS, self, lambda: self.open(path, may_start))
            return
        opened = self._opened
        is_ours = opened.is_open(path) or ((path.exists() or may_start) and not is_foreign(path))
        has_own_window = is_ours and opened.elsewhere and not opened.is_blank
        if self._worker.needs_story and not has_own_window:
            self._banner.show_note(
                f"The model is busy. Open {path.name} again when it has finished."
            )
        elif is_ours:
            opened.show(path)
        else:
            with self._banner.catching():
                try:
                    self._import(path)
                except CancelledError:
                    self._was_cancelled = True
                    self._banner.show_note(f"The import of {path.name} was cancelled.")

    def choose_returned(self) -> None:
        """Asks for a manuscript that has come back, and merges it into the open story."""
        from taleloom.app.formats.importing import is_returning
        from taleloom.app.formats.read.detect import read_foreign

        folder = (
            self._opened.story.stored(EXPORT_CHOICES).get("folder")
            or self._opened.story.path.parent
        )
        name, _ = QFileDialog.getOpenFileName(
            self._window, "Bring In an Editor’s File", str(folder), RETURNED
        )
        if not name:
            return
        path = Path(name)
        with self._banner.catching(), suppress(CancelledError):
            imported = wait_for(self._window, f"Reading {path.name}", lambda: read_foreign(path))
            if not is_returning(self._opened.story, imported):
                raise TaleloomError(
                    f"{path.name} is no version of this story. Use File → Import a File."
                )
            self._merge(self._prepared_merge(imported, path), path)

    def export(self, for_editor: bool = False) -> None:
        """Shows the Export dialog."""
        from taleloom.ui.desktop.dialogs.export import ExportDialog

        if for_editor:
            self._writing.cancel()
        ExportDialog(self._window, self._opened.story, self._banner, for_editor).show()

    def edit_details(self) -> None:
        """Shows the book's details."""
        from taleloom.ui.desktop.dialogs.details import DetailsDialog

        dialog = DetailsDialog(self._window, self._opened.story)
        dialog.accepted.connect(self._name_after_title)
        dialog.show()

    def _name_after_title(self) -> None:
        """Names a story that is still untitled after its book."""
        story = self._opened.story
        if (title := details_of(story).title) and library.is_untitled(story.path):
            with self._banner.catching():
                self._opened.rename(library.path_for(title).stem)

    def announce(self, opened: OpenStory) -> None:
        """Says in a story's window what has just been imported into it."""
        from taleloom.ui.desktop.dialogs import import_report

        import_report.announce(opened.window, opened.banner, opened.story)

    def show_report(self) -> None:
        """Shows the reports of the story's imports, newest first."""
        from taleloom.ui.desktop.dialogs.import_report import ImportReportDialog

        if reports := self._opened.story.stored(IMPORT_REPORTS):
            ImportReportDialog(self._window, self._opened.story, reports[::-1]).show()
        else:
            self._banner.show_note("Nothing has been imported into this story.")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Takes the files that are dropped on the window."""
        if not isinstance(event, QDropEvent):
            return False
        if paths := files_in(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)  # after a move, the source is deleted
            event.accept()
        if event.type() == QEvent.Type.Drop:
            # Not now: the program that they came from waits until this returns.
            QTimer.singleShot(0, self, lambda: self._open_all(paths))
        return bool(paths)

    def _open_all(self, paths: list[Path]) -> None:
        """Opens files one after another, until one fails or is cancelled."""
        self._was_cancelled = False
        for count, path in enumerate(paths, 1):
            self.open(path)
            if self._was_cancelled:
                break
            if self._banner.shows_error and count < len(paths):
                why = self._banner.label.text()
                self._banner.show_refusal(f"{why} The files after it were not opened.")
                break

    def _import(self, path: Path) -> None:
        """Reads another program's file into the open story or into a new one."""
        from taleloom.app.formats.importing import add_to, import_to_library, is_returning
        from taleloom.app.formats.read.detect import read_foreign
        from taleloom.app.formats.returning.merging import UnrelatedError

        self._banner.hide()
        stage = f"Importing {path.name}"
        imported = wait_for(self._window, stage, lambda: read_foreign(path))
        merge = None
        if is_returning(self._opened.story, imported):
            with suppress(UnrelatedError):
                merge = self._prepared_merge(imported, path)
        adds = self._ask_to_add(imported, path) if merge or not imported.is_story else False
        if adds and merge:
            self._merge(merge, path)
        elif adds:
            with _waiting():
                add_to(self._opened.story, imported, path)
            self.announce(self._opened)
        elif adds is not None and self._opened.may_leave():
            made = wait_for(self._window, stage, lambda: import_to_library(imported, path))
            if shown := self._opened.show(made):
                self.announce(shown)

    def _prepared_merge(self, imported: "Imported", path: Path) -> "Merge":
        """Works out how a manuscript differs from the open story."""
        from taleloom.app.formats.returning.merging import Merge

        self._writing.cancel()
        with _waiting():
            return Merge(self._opened.story, imported, path)

    def _merge(self, merge: "Merge", path: Path) -> None:
        """Brings a manuscript's differences into the open story, and says what they are."""
        with _waiting():
            merged = merge.apply()
        self._banner.show_note(merged.summary(path.name))
        if merged.suggestions or merged.comments:
            self.merged.emit(merged.suggestions > 0)

    def _ask_to_add(self, imported: "Imported", path: Path) -> bool | None:
        """Tells whether a file goes into the open story or a new one, or None for neither."""
        if self._opened.is_blank:
            return not imported.pieces
        name = self._opened.story.path.stem
        text = f"Add {path.name} to “{name}”, or start a new story with it?"
        if imported.is_story:
            text = f"{path.name} is a version of “{name}”. Bring its changes in as suggestions?"
        box = QMessageBox(QMessageBox.Icon.Question, "Import", text, parent=self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        add = box.addButton(
            "&Bring In Its Changes" if imported.is_story else "&Add to This Story",
            QMessageBox.ButtonRole.AcceptRole,
        )
        new = box.addButton("&New Story", QMessageBox.ButtonRole.AcceptRole)
        box.addButton(QMessageBox.StandardButton.Cancel)
        box.setDefaultButton(new if imported.pieces and not imported.is_story else add)
        box.exec()
        box.deleteLater()
        clicked = box.clickedButton()
        if clicked not in (add, new):
            return None
        return clicked is add


@contextmanager
def _waiting() -> Iterator[None]:
    """Shows the busy pointer during a block."""
    QGuiApplication.setOverrideCursor(Qt.CursorShape.WaitCursor)
    try:
        yield
    finally:
        QGuiApplication.restoreOverrideCursor()
