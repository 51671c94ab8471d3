"""Open Model: a starter, a folder or a Hugging Face name."""

from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QLineEdit,
    QRadioButton,
    QVBoxLayout,
    QWidget,
)

from taleloom.app.models import STARTERS
from taleloom.app.settings import Running
from taleloom.backends.progress import size_in_words
from taleloom.ui.desktop.widgets import Banner, ProgressBar, plain_label, push_button, row
from taleloom.ui.desktop.worker import Worker

WIDTH = 600


class ModelDialog(QDialog):
    """Stays open while the model loads, and after a refusal."""

    def __init__(self, parent: QWidget, worker: Worker, running: Running) -> None:
        super().__init__(parent)
        self._worker, self._running = worker, running
        self.setWindowTitle("Open Model")
        self.setMinimumWidth(WIDTH)

        self.starters = {
            starter.name: QRadioButton(
                f"{starter.name.partition('/')[2]}: {starter.about.lower()} "
                f"({size_in_words(starter.download_bytes)} download)"
            )
            for starter in STARTERS
        }
        self.starters[STARTERS[0].name].setChecked(True)
        self._own = QRadioButton("Another model, GPTQ or plain:")
        self.name = QLineEdit(placeholderText="A folder, or a Hugging Face name")
        self.name.setAccessibleName("Model folder or name")
        self.name.textChanged.connect(lambda: self._own.setChecked(True))
        own_row = row(self.name, push_button("Browse…", self._browse))
        own_row.setContentsMargins(22, 0, 0, 0)
        self._choices = QWidget()
        choices = QVBoxLayout(self._choices)
        for button in [*self.starters.values(), self._own]:
            choices.addWidget(button)
        choices.addLayout(own_row)

        self.banner, self._stage, self._bar = Banner(), plain_label(wrap=True), ProgressBar()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.open_button = buttons.addButton("Open", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self._open)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.addWidget(plain_label("Choose a model to write with. It runs on this computer."))
        for widget in [self._choices, self.banner, self._stage, self._bar, buttons]:
            layout.addWidget(widget)

        worker.progressed.connect(self._show_progress)
        worker.failed.connect(self._show_refusal)
        worker.loaded.connect(self.accept)
        worker.busy_changed.connect(self._follow_worker)
        self.rejected.connect(worker.stop)
        self._follow_worker()
        self.name.setFocus()

    def _browse(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Choose a model folder"):
            self.name.setText(folder)

    def _open(self) -> None:
        starters = (name for name, button in self.starters.items() if button.isChecked())
        # Windows's "Copy as path" adds quotes.
        if name := next(starters, self.name.text().strip().strip('"')):
            self.banner.hide()
            self._worker.load(name, self._running)
        else:
            self._show_refusal("Choose a folder, or type a name.")

    def _show_progress(self, stage: str, share: float) -> None:
        self._stage.setText(f"{stage}…")
        self._bar.show_share(share)

    def _show_refusal(self, message: str) -> None:
        self.banner.show_error(message)
        self.adjustSize()

    def _follow_worker(self) -> None:
        idle = not self._worker.busy
        self._choices.setEnabled(idle)
        self.open_button.setEnabled(idle)
        if idle:
            self._stage.clear()
            self._bar.hide()
