"""Loading and writing, off the Qt thread."""

import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject, Qt, Signal

from taleloom.app.context.fit import continuation
from taleloom.app.generation.request import Reading
from taleloom.app.generation.scheduler import Scheduler
from taleloom.app.generation.stoppers import StopButton
from taleloom.app.models import LoadedModel, open_model
from taleloom.app.settings import Running, Writing
from taleloom.backends.errors import Cancelled, TaleloomError
from taleloom.backends.model import Model

CLOSING_SECONDS = 5


class Worker(QObject):
    """Does one task at a time, and reports by signals that arrive on the Qt thread."""

    progressed = Signal(str, float)  # the stage and the share done, or -1 if that is unknown
    loaded = Signal(object)
    wrote = Signal(str, float)  # new text, and tokens a second so far (0 at first)
    failed = Signal(str)
    busy_changed = Signal()
    _ended = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.model: LoadedModel | None = None
        self._thread: threading.Thread | None = None
        self._button = StopButton()
        self._ended.connect(self._become_idle, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        """True until everything that the task reported has been delivered."""
        return self._thread is not None

    def load(self, name: str, running: Running) -> None:
        def task() -> None:
            self.model = open_model(name, running, self._report)
            self.loaded.emit(self.model)

        self._start(task)

    def write(self, text: str, settings: Writing) -> None:
        if loaded := self.model:
            self._start(lambda: self._write(loaded.model, text, settings))

    def stop(self) -> None:
        self._button.press()

    def close(self) -> None:
        self.stop()
        if self._thread:
            self._thread.join(CLOSING_SECONDS)

    def _start(self, task: Callable[[], None]) -> None:
        if not self.busy:
            self._button = StopButton()
            self._thread = threading.Thread(target=self._run, args=[task], daemon=True)
            self.busy_changed.emit()
            self._thread.start()

    def _run(self, task: Callable[[], None]) -> None:
        try:
            task()
        except Cancelled:
            pass
        except TaleloomError as error:
            self.failed.emit(str(error))
        except Exception as error:  # whatever broke, the window must hear of it and carry on
            traceback.print_exc()
            self.failed.emit(f"Something went wrong, but your text is safe: {error!r}")
        finally:
            self._ended.emit()

    def _become_idle(self) -> None:
        self._thread = None
        self.busy_changed.emit()

    def _report(self, stage: str, done: int, total: int) -> None:
        if self._button.pressed:
            raise Cancelled
        self.progressed.emit(stage, done / total if total else -1)

    def _write(self, model: Model, text: str, settings: Writing) -> None:
        self.progressed.emit("Reading the story", -1)
        scheduler = Scheduler(model)
        job = scheduler.submit(
            replace(continuation(model, text, settings), stoppers=[self._button])
        )
        first_token_at = 0.0
        for event in scheduler.events():
            if isinstance(event, Reading):
                self.progressed.emit("Reading the story", event.done / event.total)
                first_token_at = time.perf_counter()
            elif event.text:
                rate = (job.token_count - 1) / max(time.perf_counter() - first_token_at, 1e-6)
                self.wrote.emit(event.text, rate)
