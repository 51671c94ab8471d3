"""The main window: the page, the commands and the status bar."""

import html
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QCloseEvent, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QSizePolicy, QToolBar, QVBoxLayout, QWidget

from taleloom.app.models import LoadedModel
from taleloom.app.preferences import recall
from taleloom.app.settings import Running, Writing
from taleloom.ui.desktop.desk import Desk
from taleloom.ui.desktop.editor import Editor
from taleloom.ui.desktop.model_dialog import ModelDialog
from taleloom.ui.desktop.widgets import Banner, ProgressBar, plain_label
from taleloom.ui.desktop.worker import Worker

SIZE = (1100, 700)
BAR_WIDTH = 160
Key = QKeySequence.StandardKey


class Window(QMainWindow):
    def __init__(self, story_path: Path | None, running: Running) -> None:
        super().__init__()
        self.settings = Writing()
        self._running = running
        self.dialog: ModelDialog | None = None
        self.worker, self.editor, self.banner = Worker(), Editor(), Banner()
        self.desk = Desk(self, self.editor, self.banner, story_path)
        self.resize(*SIZE)

        page = QWidget()
        layout = QVBoxLayout(page)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.banner)
        layout.addWidget(self.editor, stretch=1)
        self.setCentralWidget(page)
        self._add_commands()
        self._add_status_bar()

        self.worker.progressed.connect(self._show_progress)
        self.worker.loaded.connect(self._show_model)
        self.worker.wrote.connect(self._show_text)
        self.worker.failed.connect(self._show_failure)
        for signal in [self.worker.busy_changed, self.editor.edited, self.desk.changed]:
            signal.connect(self._enable_commands)
        self._enable_commands()
        self.editor.setFocus()

    def start(self, model: str | None) -> None:
        """Loads the model given or the last one. On a first run, offers the starters."""
        if name := model or recall("last_model"):
            self.worker.load(name, self._running)
        else:
            self.choose_model()

    def choose_model(self) -> None:
        self.dialog = ModelDialog(self, self.worker, self._running)
        self.dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.dialog.finished.connect(self._forget_dialog)
        self.dialog.open()

    def write(self) -> None:
        if self.worker.model is None:
            self.choose_model()
            return
        if self.desk.story.saved:
            self.banner.hide()
        self.editor.begin_passage()
        self.worker.write(self.desk.story.text, self.settings)

    def retry(self) -> None:
        self.editor.take_back_passage()
        self.write()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.worker.stop()
        if not self.desk.may_leave():
            event.ignore()
            return
        self.worker.blockSignals(True)
        self.editor.blockSignals(True)
        self.worker.close()
        self.desk.close()

    def _add_commands(self) -> None:
        def add(menu: QMenu, text: str, keys: Key | str, run: Callable[[], object]) -> QAction:
            action = menu.addAction(text)
            action.setShortcut(QKeySequence(keys))
            action.setToolTip(action.shortcut().toString(QKeySequence.SequenceFormat.NativeText))
            action.triggered.connect(lambda: run())
            return action

        file = self.menuBar().addMenu("&File")
        self._story_actions = [
            add(file, "&New Story", Key.New, self.desk.new),
            add(file, "&Open Story…", Key.Open, self.desk.choose),
            add(file, "Save &As…", "Ctrl+Shift+S", self.desk.save_as),
        ]
        file.addSeparator()
        self.model_action = add(file, "Open &Model…", "Ctrl+Shift+O", self.choose_model)
        file.addSeparator()
        add(file, "&Quit", "Ctrl+Q", self.close)

        edit = self.menuBar().addMenu("&Edit")
        add(edit, "&Undo", Key.Undo, self.editor.undo)
        add(edit, "&Redo", Key.Redo, self.editor.redo)
        edit.addSeparator()
        add(edit, "Cu&t", Key.Cut, self.editor.cut)
        add(edit, "&Copy", Key.Copy, self.editor.copy)
        add(edit, "&Paste", Key.Paste, self.editor.paste)
        add(edit, "Select &All", Key.SelectAll, self.editor.selectAll)

        story = self.menuBar().addMenu("&Story")
        self.write_action = add(story, "&Write", "Ctrl+Return", self.write)
        self.retry_action = add(story, "&Retry", "Ctrl+R", self.retry)
        self.stop_action = add(story, "&Stop", "Esc", self.worker.stop)

        bar = QToolBar("Writing", movable=False)
        bar.toggleViewAction().setVisible(False)
        bar.setStyleSheet("QToolButton { padding: 6px 18px; }")
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        bar.addAction(self.model_action)
        bar.addWidget(gap)
        bar.addActions([self.stop_action, self.retry_action, self.write_action])
        bar.widgetForAction(self.write_action).setStyleSheet("font-weight: bold;")
        self.addToolBar(Qt.ToolBarArea.BottomToolBarArea, bar)

    def _add_status_bar(self) -> None:
        self.model_label, self.speed_label = plain_label("No model is open"), plain_label()
        self._stage, self._bar = plain_label(), ProgressBar()
        self._bar.setFixedSize(BAR_WIDTH, self.fontMetrics().height())
        self.statusBar().setContentsMargins(8, 0, 8, 0)
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().addWidget(self.model_label)
        for widget in [self._stage, self._bar, self.speed_label]:
            self.statusBar().addPermanentWidget(widget)

    def _enable_commands(self) -> None:
        idle = not self.worker.busy
        for action in [self.write_action, self.model_action, *self._story_actions]:
            action.setEnabled(idle)
        self.retry_action.setEnabled(idle and self.editor.can_take_back)
        self.stop_action.setEnabled(not idle)
        if idle:
            self._hide_progress()

    def _forget_dialog(self) -> None:
        self.dialog = None

    def _show_progress(self, stage: str, share: float) -> None:
        if not self.dialog:
            self._stage.setText(f"{stage}…")
            self._bar.show_share(share)

    def _hide_progress(self) -> None:
        self._stage.clear()
        self._bar.hide()

    def _show_model(self, loaded: LoadedModel) -> None:
        self.model_label.setText(f"{Path(loaded.name).name} · {loaded.plan.backend}")
        self.model_label.setToolTip(f"<p>{html.escape(loaded.plan.reason)}</p>")
        self.speed_label.clear()
        if self.banner.isHidden():
            self.banner.show_note(loaded.plan.reason)

    def _show_text(self, text: str, tokens_per_second: float) -> None:
        self._hide_progress()
        self.editor.add_generated(text)
        if tokens_per_second:
            self.speed_label.setText(f"{tokens_per_second:.1f} tokens a second")

    def _show_failure(self, message: str) -> None:
        if not self.dialog:
            self.banner.show_error(message)
