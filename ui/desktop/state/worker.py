"""A window's thread for the model. It opens the model, and runs the controllers' jobs."""

import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from taleloom.app.generation.stoppers import StopButton
from taleloom.app.models.adapters import AdapterChoice, with_adapter
from taleloom.app.models.contexts import with_chosen_context
from taleloom.app.models.library import greeting
from taleloom.app.models.loading import LoadedModel, load_model, model_name, plan_model
from taleloom.app.models.privacy import untold_destination
from taleloom.app.settings import preferences
from taleloom.app.settings.groups import LoadSettings
from taleloom.app.turn.idle import IdleWork
from taleloom.app.turn.turn import Turn
from taleloom.backends.interface.plan import Plan
from taleloom.backends.system.errors import Cancelled, TaleloomError
from taleloom.backends.system.memory import release_memory
from taleloom.backends.system.notices import showing_notices
from taleloom.backends.system.progress import Progress, ignore_progress
from taleloom.ui.desktop.state.task_thread import UNKNOWN_SHARE, TaskThread

T = TypeVar("T")


class _YieldingButton(StopButton):
    """A stop button that also counts as pressed while the model is wanted for something else."""

    def __init__(self, is_wanted_elsewhere: Callable[[], bool]) -> None:
        super().__init__()
        self._is_wanted_elsewhere = is_wanted_elsewhere

    @property
    def pressed(self) -> bool:
        """Whether the job should stop."""
        return super().pressed or self._is_wanted_elsewhere()


class SharedModel(QObject):
    """The one model of all windows. Each has a `Worker`, and their passages share its batch."""

    loaded = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.model: LoadedModel | None = None
        self.greeting = ""
        self.is_loading = False
        self.asked_adapter = AdapterChoice()  # of the story for which it was last opened
        self.workers: weakref.WeakSet[Worker] = weakref.WeakSet()


class Worker(TaskThread):
    """Runs a job that the writer waits for with `perform`, and any other with `when_idle`."""

    loaded = Signal(object)
    needs_consent = Signal(str, str)  # a model's name, and where it would send the story
    idle_again = Signal()  # after an idle job that may have pushed the story out of the cache

    def __init__(self, shared: SharedModel | None = None) -> None:
        super().__init__()
        self.shared = shared or SharedModel()
        self.idle_work = IdleWork()  # what has been read and written ahead; only jobs may use it
        self.story_adapter: Callable[[], AdapterChoice] = AdapterChoice
        self.shared.workers.add(self)
        self.shared.loaded.connect(self.loaded)

    @property
    def model(self) -> LoadedModel | None:
        """The model that is open."""
        return self.shared.model

    @property
    def needs_story(self) -> bool:
        """Whether the open story must stay. A model that is only being opened can do without."""
        return self.busy and not self.shared.is_loading

    def perform(
        self, job: Callable[[Turn, Progress], T], then: Callable[[T], object] | None = None
    ) -> None:
        """Runs a job that the writer waits for, unless another is running.

        `then` gets its result on the Qt thread, but not after Stop or a failure.
        """

        def run() -> None:
            """Runs the job, and posts its result unless Stop was pressed."""
            result = job(Turn(self.model, button=self._button), self._report)
            if then and not self.stopped:
                self.post(then, result)

        self._start(run)

    def when_idle(
        self,
        job: Callable[[Turn], T],
        then: Callable[[T | None], object] | None = None,
        *,
        in_background: bool = False,
    ) -> StopButton:
        """Runs a job that gives way to any other, and gives the button that stops it.

        The worker does not become busy. `then` gets the result, or None if the job gave way or
        failed. A job `in_background` makes only requests that the batch itself holds back, so it
        goes on while other windows write.
        """

        def is_wanted_elsewhere() -> bool:
            """Tells whether other work is waiting for the model."""
            if not self._tasks.empty() or self.shared.is_loading:
                return True
            return not in_background and any(other.busy for other in list(self.shared.workers))

        button = _YieldingButton(is_wanted_elsewhere)

        def run() -> None:
            """Runs the job if the model is still free, and posts what comes of it."""
            result = None
            try:
                with suppress(TaleloomError, Cancelled):  # the writer has not asked for it
                    if self.model and not button.pressed:
                        result = job(Turn(self.model, button=button))
            finally:
                if then:
                    self.post(then, None if button.pressed else result)
                if not in_background:
                    self.idle_again.emit()

        self._tasks.put(run)
        return button

    def load(self, given: str, loading: LoadSettings, is_asked: bool = True) -> None:
        """Opens a model for all windows, with the adapter of this window's story if that fits.

        The old model goes first, since two may not fit. It comes back if the new one fails.
        """
        shared = self.shared
        if any(worker.busy for worker in shared.workers if worker is not self):
            self.failed.emit("Another window is using the model. Wait for it, or stop it there.")
            return
        if self.busy:
            return
        shared.is_loading = True
        replaced: tuple[str, Plan] | None = None
        adapter = shared.asked_adapter = self.story_adapter()

        def open_new() -> None:
            """Plans the new model, asks for consent if it needs that, and loads it."""
            nonlocal replaced
            name = model_name(given)
            plan = with_chosen_context(name, plan_model(name, loading, self._report), loading)
            told: list[str] = []
            with showing_notices(told.append):
                plan = with_adapter(plan, loading, adapter)
            if destination := untold_destination(plan):
                self.needs_consent.emit(name, destination)
                return
            self._report("Loading the model", 0, 0)
            replaced = self._close_model()
            is_new = is_asked and (replaced is not None or name != preferences.LAST_MODEL.get())
            loaded = load_model(name, plan, self._report)
            _ = loaded.model.tokenizer.pieces  # made here, and not when Write is first pressed
            shared.greeting = " ".join(
                [*told, greeting(name, loaded.plan, loading, is_new)]
            ).strip()
            shared.model = loaded
            shared.loaded.emit(loaded)

        def open_old_after_failure() -> None:
            """Opens the last model again, if the new one has failed to load."""
            if replaced and not self.model:
                name, plan = replaced
                self.progressed.emit("Opening the last model again", UNKNOWN_SHARE)
                shared.model = load_model(name, plan, ignore_progress)

        def finish() -> None:
            """Lets the other windows use the model again."""
            shared.is_loading = False

        self._start(open_new, release_memory, open_old_after_failure, finish)

    def leave_story(self) -> None:
        """Has what the model has read of the story saved to disk."""
        self._tasks.put(self.idle_work.finish)

    def close(self) -> None:
        """Leaves the story and ends the thread. The model stays open for other windows."""
        self.shared.workers.discard(self)
        self.leave_story()
        super().close()

    def _close_model(self) -> tuple[str, Plan] | None:
        """Frees the open model, if any, and gives the name and plan that would open it again."""
        if not self.model:
            return None
        for worker in list(self.shared.workers):
            worker.idle_work.finish()
        closed = (self.model.name, self.model.plan)
        self.shared.model = None
        release_memory()
        return closed
