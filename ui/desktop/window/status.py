"""The status bar: the model, what it is doing, its speed and the word count."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QStatusBar, QToolButton

from taleloom.app.models.library import title_in_use, title_of
from taleloom.app.models.loading import LoadedModel
from taleloom.ui.desktop.state.workspace import Workspace
from taleloom.ui.desktop.widgets.basic import ProgressBar, menu_text, plain_label, tip_text

BAR_WIDTH = 160
MESSAGE_MILLISECONDS = 3000
SPEED_MILLISECONDS = 15_000
STEADY_MILLISECONDS = 500  # for which a speed stands before the next
NO_MODEL = "No model is open"


class Status(QStatusBar):
    """The bar at the window's foot, which follows the worker by itself."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(sizeGripEnabled=False)
        worker = workspace.worker
        self._worker = worker
        self.speed = plain_label()
        self.words = plain_label()
        self.step = plain_label()  # of a task that has several, such as a draft
        self.model = QToolButton()
        self.model.setText(NO_MODEL)
        self.model.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._bar = ProgressBar(plain_label())
        self._bar.setFixedWidth(BAR_WIDTH)
        self.progress = plain_label()
        self._fading = QTimer(self, singleShot=True, interval=SPEED_MILLISECONDS)
        self._fading.setTimerType(Qt.TimerType.PreciseTimer)
        self._fading.timeout.connect(self.speed.clear)
        for label in [self.words, self.progress]:
            label.setIndent(16)
        self.setContentsMargins(8, 0, 8, 0)
        self.addWidget(self.model)
        self.suggesting = plain_label()
        self.addPermanentWidget(self.suggesting)
        self.addPermanentWidget(self.step)
        for widget in [self._bar.stage, self._bar, self.speed, self.progress, self.words]:
            self.addPermanentWidget(widget)
        worker.progressed.connect(self._bar.show_progress)
        worker.busy_changed.connect(self._bar.put_away)
        worker.loaded.connect(self._show_model)
        worker.busy_changed.connect(self._show_any_loss)
        workspace.writing.wrote.connect(self._show_speed)
        workspace.drafting.stepped.connect(self.step.setText)
        workspace.drafting.said.connect(self.say)
        workspace.voice.progressed.connect(self.step.setText)
        workspace.synopses.said.connect(self.say)
        if worker.model:
            self._show_model(worker.model)

    def say(self, message: str) -> None:
        """Shows a message for a few seconds."""
        self.showMessage(message, MESSAGE_MILLISECONDS)

    def show_suggesting(self, is_on: bool) -> None:
        """Says for as long as it holds that typing makes suggestions."""
        self.suggesting.setText("Suggesting" if is_on else "")

    def _show_model(self, loaded: LoadedModel) -> None:
        """Shows the model's name, with how it runs as its tip."""
        self.model.setText(menu_text(title_in_use(loaded.name, loaded.plan)))
        about = loaded.plan.reason
        if loaded.drafter:
            about += f" It guesses ahead with {title_of(loaded.drafter_name)}."
        self.model.setToolTip(tip_text(about))
        self.speed.clear()

    def _show_any_loss(self) -> None:
        """Says so if no model is open: after a failed switch, the old one may fail too."""
        if not self._worker.model:
            self.model.setText(NO_MODEL)
            self.model.setToolTip("")
            self.speed.clear()

    def _show_speed(self, tokens_per_second: float) -> None:
        """Shows the speed of writing in place of the progress bar, and steadily enough to read."""
        if self._bar.isVisible():
            self._bar.put_away()
        is_fresh = self._fading.remainingTime() > SPEED_MILLISECONDS - STEADY_MILLISECONDS
        if tokens_per_second > 0 and not is_fresh:
            self.speed.setText(f"{tokens_per_second:.1f} tokens a second")
            self._fading.start()
