"""A thread that is not Qt's, for work that takes a while."""

import queue
import sys
import threading
import traceback
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from taleloom.app.generation.stoppers import StopButton
from taleloom.backends.system.errors import Cancelled, TaleloomError

CLOSING_SECONDS = 5
UNKNOWN_SHARE = -1
# A keystroke gives up Python's lock at each call to Qt or the disk. While a task runs, it may
# wait this long to get the lock back each time, and Python's own 5 ms add up to a visible lag.
SWITCH_SECONDS = 0.0005
T = TypeVar("T")


class TaskThread(QObject):
    """Does one task at a time, and reports by signals that arrive on the Qt thread."""

    progressed = Signal(str, float)  # the stage, and the share done or `UNKNOWN_SHARE`
    failed = Signal(str)
    busy_changed = Signal()
    _ended = Signal()
    _posted = Signal(object, object)  # what to call on the Qt thread, and with what

    def __init__(self) -> None:
        super().__init__()
        sys.setswitchinterval(SWITCH_SECONDS)
        self.busy = False  # until everything that a task reported has been delivered
        self.is_working = False  # on any task, also one that nobody waits for
        self._button = StopButton()
        self._tasks: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._ended.connect(self._become_idle, Qt.ConnectionType.QueuedConnection)
        self._posted.connect(self._deliver)
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """Asks the task that the writer waits for to stop."""
        if self.busy:
            self.progressed.emit("Stopping", UNKNOWN_SHARE)
        self._button.press()

    @property
    def stopped(self) -> bool:
        """Whether Stop was pressed during the latest task."""
        return self._button.pressed

    def post(self, then: Callable[[T], object], value: T) -> None:
        """Has a function called with a value on the Qt thread. Tasks report through this."""
        self._posted.emit(then, value)

    def close(self) -> None:
        """Stops the work, and waits a few seconds for the thread to end."""
        self.blockSignals(True)
        self.stop()
        self._tasks.put(None)
        self._thread.join(CLOSING_SECONDS)

    def _start(self, *tasks: Callable[[], None]) -> None:
        """Becomes busy with tasks, each of which runs even if the one before fails.

        It does nothing if it is busy already.
        """
        if self.busy:
            return
        self.busy = True
        self._button = StopButton()
        self.busy_changed.emit()
        for task in tasks:
            self._tasks.put(task)
        self._tasks.put(self._ended.emit)

    def _serve(self) -> None:
        """Runs the queued tasks and reports their failures, until the thread is closed."""
        while task := self._tasks.get():
            try:
                self.is_working = True
                task()
            except Cancelled:
                pass
            except TaleloomError as error:
                self.failed.emit(str(error))
            except Exception as error:  # whatever broke, the window must hear of it and carry on
                traceback.print_exc()
                self.failed.emit(f"Something went wrong, but your text is safe: {error!r}")
            self.is_working = False
            del task  # it may hold a model that has been replaced

    def _deliver(self, then: Callable[[object], None], value: object) -> None:
        """Makes a posted call, on the Qt thread."""
        then(value)

    def _become_idle(self) -> None:
        """Announces that the tasks which the writer waited for have ended."""
        self.busy = False
        self.busy_changed.emit()

    def _report(self, stage: str, done: int, total: int) -> None:
        """Announces a task's progress, or raises `Cancelled` if Stop has been pressed."""
        if self._button.pressed:
            raise Cancelled
        self.progressed.emit(stage, done / total if total else UNKNOWN_SHARE)
