"""Makes an export and saves it, off the Qt thread."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Signal

from taleloom.app.formats.exporting import save_export
from taleloom.backends.system.notices import showing_notices
from taleloom.ui.desktop.state.task_thread import TaskThread


class Exporter(TaskThread):
    """The thread that makes an export and saves it."""

    saved = Signal(str)  # what there is to tell

    def export(self, make: Callable[[], bytes], path: Path) -> None:
        """Starts to make a file's bytes, and saves them unless it is stopped first."""

        def run() -> None:
            """Makes the export, and saves it unless it has been cancelled."""
            told = [f"Exported to {path}."]
            with showing_notices(told.append):
                data = make()
            if not self.stopped:
                save_export(data, path)
                self.saved.emit(" ".join(told))

        self._start(run)

    def abandon(self) -> None:
        """Ends the thread without waiting for a book that is being set, which is then not saved."""
        self.stop()
        self._tasks.put(None)
