"""Asks the model one thing at a time, for a dialog or a panel."""

from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from taleloom.app.generation.request import Request, Written
from taleloom.app.models.loading import LoadedModel
from taleloom.app.turn.turn import Turn
from taleloom.app.writing.asking.answers import instruction_warning
from taleloom.backends.system.progress import Progress
from taleloom.ui.desktop.state.worker import Worker
from taleloom.ui.desktop.state.writing import WritingController

BUSY = "The model is at work. Wait for it, or press Stop."
T = TypeVar("T")


class Asker(QObject):
    """Runs one question at a time on the worker, and shows its answer as it grows."""

    grew = Signal(str)  # the answer so far
    failed = Signal(str)
    busy_changed = Signal(bool)
    model_changed = Signal()

    def __init__(self, worker: Worker, writing: WritingController) -> None:
        super().__init__(writing)
        self._worker = worker
        self._writing = writing
        self._question: object = None  # stands for the question under way
        worker.loaded.connect(self.model_changed)

    @property
    def busy(self) -> bool:
        """Whether a question of this asker is under way."""
        return self._question is not None

    @property
    def model(self) -> LoadedModel | None:
        """The model that is open."""
        return self._worker.model

    @property
    def warning(self) -> str:
        """Why the model may answer badly, or nothing if it follows instructions."""
        return instruction_warning(self._worker.model) if self._worker.model else ""

    def ask(
        self, stage: str, request: Callable[[LoadedModel], Request], then: Callable[[str], None]
    ) -> None:
        """Asks the model a question, and gives the answer to `then` unless it is stopped.

        `request` is called on the worker's thread.
        """
        self.ask_each(stage, lambda loaded: [request(loaded)], lambda answers: then(*answers))

    def ask_each(
        self,
        stage: str,
        requests: Callable[[LoadedModel], Iterable[Request]],
        then: Callable[[list[str]], None],
    ) -> None:
        """Asks several questions in turn as `ask` does, and gives all their answers at the end."""
        if self._worker.busy:
            self.failed.emit(BUSY)
            return
        if not self._writing.ready():
            return
        question = object()
        self._question = question

        def pass_on(take: Callable[[T], object], value: T) -> None:
            """Hands a value on, unless its question has been stopped."""
            if self._question is question:
                take(value)

        def answer(turn: Turn, request: Request) -> str:
            """Has the model answer one request, and posts the answer as it grows."""
            text = ""
            with closing(turn.answer(request)) as events:
                for event in events:
                    if isinstance(event, Written) and event.index == 0:
                        text += event.text
                        self._worker.post(show, text)
            return text

        def job(turn: Turn, progress: Progress) -> list[str]:
            """Gives the answer to each request."""
            assert turn.loaded
            progress(stage, 0, 0)
            asked = list(requests(turn.loaded))
            answers: list[str] = []
            for request in asked:
                if answers:
                    progress(stage, len(answers), len(asked))
                answers.append(answer(turn, request))
            return answers

        show = partial(pass_on, self.grew.emit)
        self._worker.perform(job, partial(pass_on, then))
        self._worker.failed.connect(self.failed)
        self._worker.busy_changed.connect(self._end)
        self.busy_changed.emit(True)

    def stop(self) -> None:
        """Stops the question that is under way, and drops its answer."""
        if self.busy:
            self._worker.stop()
            self._end()

    def _end(self) -> None:
        """Stops listening to the worker, and announces that the question is over."""
        self._worker.failed.disconnect(self.failed)
        self._worker.busy_changed.disconnect(self._end)
        self._question = None
        self.busy_changed.emit(False)
