"""Has the model revise part after part, and puts its suggestions on the page as they come."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from taleloom.app.story.history.steps import Kind
from taleloom.app.turn import commands
from taleloom.app.turn.turn import Turn
from taleloom.app.writing.asking.answers import instruction_warning
from taleloom.app.writing.passage.tasks import TaskInput
from taleloom.backends.system.progress import Progress
from taleloom.ui.desktop.state.open_story import OpenStory
from taleloom.ui.desktop.state.worker import Worker
from taleloom.ui.desktop.state.writing import WritingController

if TYPE_CHECKING:
    from taleloom.app.turn.suggesting import Reviser


class RevisingController(QObject):
    """Runs one revision at a time. Stop ends it, and the suggestions so far stay."""

    ended = Signal(str, int)  # what has come of it, and how many suggestions

    def __init__(self, worker: Worker, opened: OpenStory, writing: WritingController) -> None:
        super().__init__(writing)
        self._worker = worker
        self._opened = opened
        self._writing = writing
        self._reviser: Reviser | None = None
        self._is_answered = False  # the part at hand
        worker.busy_changed.connect(self._go_on)
        opened.leaving.connect(self._end)

    @property
    def warning(self) -> str:
        """Why the model may revise badly, or nothing if it follows instructions."""
        return instruction_warning(self._worker.model) if self._worker.model else ""

    def start(
        self, kind: Kind, within: tuple[int, int], instruction: str = "", by_paragraph: bool = False
    ) -> None:
        """Begins to revise a range, if the model is ready."""
        from taleloom.app.turn.suggesting import Reviser  # whose comparing would delay the start

        writing = self._writing
        if not writing.ready() or not self._worker.model:
            return
        writing.cancel()
        with self._opened.banner.catching():
            command = commands.revise(writing.story, writing.settings, kind, within, instruction)
            self._reviser = Reviser(writing.story, command, self._worker.model, by_paragraph)
            if self.warning:
                self._opened.banner.show_note(self.warning)
            self._ask_next(self._reviser)

    def _ask_next(self, reviser: "Reviser") -> None:
        """Hands the next part to the worker, or ends the revision."""
        self._is_answered = False
        with self._opened.banner.catching():
            if asked := reviser.next_input():
                job = partial(self._answer, reviser, asked)
                self._worker.perform(job, partial(self._keep, reviser))
                return
        self._end()

    @staticmethod
    def _answer(reviser: "Reviser", asked: TaskInput, turn: Turn, progress: Progress) -> str:
        """Has the model revise one part, on the worker's thread."""
        if reviser.total > 1:
            progress(f"Revising {reviser.done + 1} of {reviser.total}", reviser.done, reviser.total)
        else:
            progress("Revising", 0, 0)
        return reviser.answer(turn, asked)

    def _keep(self, reviser: "Reviser", answer: str) -> None:
        """Makes suggestions of an answer, unless its revision has been given up."""
        if reviser is self._reviser:
            with self._opened.banner.catching():
                reviser.keep(answer)
                self._is_answered = True

    def _go_on(self) -> None:
        """Carries on when a part has been revised, and else ends the revision."""
        if self._reviser and not self._worker.busy:
            if self._is_answered and not self._worker.stopped:
                self._ask_next(self._reviser)
            else:
                self._end()

    def _end(self) -> None:
        """Ends the revision, and says what has come of it."""
        if reviser := self._reviser:
            self._reviser = None
            reviser.close()
            self.ended.emit(reviser.ending, reviser.made)
