"""Opening a model from the window: its dialog, the writer's consent, and what went wrong."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from taleloom.app.models.adapters import adapter_of
from taleloom.app.settings import preferences
from taleloom.app.settings.groups import LoadSettings
from taleloom.ui.desktop.dialogs.destination import ask_to_send
from taleloom.ui.desktop.dialogs.open_model import ModelDialog
from taleloom.ui.desktop.state.workspace import Workspace


class ModelOpener(QObject):
    """Shows Open Model, and tells the worker's news in the banner while that is closed."""

    def __init__(self, window: QWidget, workspace: Workspace, loading: LoadSettings) -> None:
        super().__init__(window)
        self._window = window
        self._worker = workspace.worker
        self._banner = workspace.banner
        self._loading = loading
        self._opened = workspace.opened
        self._failure = ""
        self._worker.story_adapter = lambda: adapter_of(workspace.opened.story)
        workspace.opened.switched.connect(self.follow_story)
        self.dialog: ModelDialog | None = None
        self._worker.loaded.connect(self._greet)
        self._worker.needs_consent.connect(self._ask_to_send)
        self._worker.failed.connect(self._show_failure)
        self._worker.busy_changed.connect(self._hide_old_failure)
        workspace.writing.model_needed.connect(self.choose)

    def start(self, model: str | None) -> None:
        """Loads the model given or the last one. On a first run, offers the starters."""
        if name := model or preferences.LAST_MODEL.get():
            self._worker.load(name, self._loading)
        else:
            self.choose()

    def choose(self) -> None:
        """Shows the Open Model dialog."""
        self.dialog = ModelDialog(
            self._window, self._worker, self._loading, self._banner, self._opened.story
        )
        self.dialog.finished.connect(self._forget_dialog)
        self.dialog.open()

    def follow_story(self) -> None:
        """Opens the model again if the story wants another adapter than it was opened for."""
        shared = self._worker.shared
        if not shared.model or shared.model.server or self._loading.adapter or self.dialog:
            return
        is_free = not any(worker.busy for worker in shared.workers)
        if is_free and self._worker.story_adapter() != shared.asked_adapter:
            self._worker.load(shared.model.name, self._loading, is_asked=False)

    def _forget_dialog(self) -> None:
        """Notes that the dialog has closed."""
        self.dialog = None

    def _ask_to_send(self, name: str, destination: str) -> None:
        """Asks whether the story may go to a server, and opens its model if so."""
        parent = self.dialog or self._window
        ask_to_send(parent, destination, lambda: self._worker.load(name, self._loading))

    def _greet(self) -> None:
        """Shows what there is to say about a new model, unless that would cover an error."""
        greeting = self._worker.shared.greeting
        if greeting and not self._banner.shows_error:
            self._banner.show_note(greeting)

    def _show_failure(self, message: str) -> None:
        """Shows why a job has failed, unless the dialog does."""
        if not self.dialog:
            self._banner.show_error(message)
            self._failure = message

    def _hide_old_failure(self) -> None:
        """Hides the failure of the last job when the next one begins."""
        if self._worker.busy and self._banner.label.text() == self._failure:
            self._banner.hide()
