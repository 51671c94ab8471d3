"""Builds the context when the writer pauses, and has the model read it before it is asked for."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from taleloom.app.context.assembly import Context
from taleloom.app.context.excerpt import keep_layout
from taleloom.app.generation.stoppers import StopButton
from taleloom.app.saving.keys import BEAT, LANGUAGE, OPENING
from taleloom.app.story.events import LoreChanged, NotesChanged, SettingsChanged
from taleloom.app.story.history.steps import Edit
from taleloom.app.turn.idle import Expected
from taleloom.app.turn.turn import Turn
from taleloom.app.writing.passage.tasks import Task, TaskInput, request_for, task_input
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.desktop.state.open_story import OpenStory, Topic
from taleloom.ui.desktop.state.worker import Worker

NOT_READ = "This is not part of the story. The model reads it only when you ask it to write here."
NEAR_CHARACTERS = 400
PAUSE_MILLISECONDS = 700  # of quiet before the engine reads ahead
REST_MILLISECONDS = 2500  # more, before it reads a place where the writer has not been typing

# What a context is made of, besides the text. Its own anchors and hints are no part of that.
SOURCES: list[Topic] = [NotesChanged, LoreChanged, SettingsChanged, BEAT, OPENING, LANGUAGE]


class ReadingAhead(QObject):
    """Keeps the context for the next Write up to date, without holding up a keystroke."""

    built = Signal(object, int)  # what Write would read, or why it cannot; and where

    def __init__(
        self,
        worker: Worker,
        opened: OpenStory,
        *,
        next_task: Callable[[], Task],
        next_retry: Callable[[], TaskInput | None],
        is_withheld: Callable[[int], bool],
    ) -> None:
        """Begins to follow the story.

        The functions tell what Write and Retry would ask for, and where the model may read.
        """
        super().__init__(opened)
        self._worker = worker
        self._opened = opened
        self._next_task = next_task
        self._next_retry = next_retry
        self._is_withheld = is_withheld
        self.asked: TaskInput | None = None  # for the place of writing, as the story stands
        self._edited_at = 0
        self._button = StopButton()
        self.pause = QTimer(self, singleShot=True, interval=PAUSE_MILLISECONDS)
        self.pause.timeout.connect(self._prepare)
        self.rest = QTimer(self, singleShot=True, interval=REST_MILLISECONDS)
        self.rest.timeout.connect(lambda: self._prepare(has_rested=True))
        worker.idle_again.connect(self.pause.start)
        worker.loaded.connect(self.invalidate)
        worker.busy_changed.connect(self.invalidate)
        opened.leaving.connect(worker.leave_story)
        opened.switched.connect(self.invalidate)
        opened.edited.connect(self._follow_edit)
        opened.subscribe(self, self.invalidate, *SOURCES)

    def invalidate(self) -> None:
        """Drops the context and the work on it, and builds it anew after the next pause."""
        self.asked = None
        self._button.press()
        self.rest.stop()
        self.pause.start()

    def _follow_edit(self, edit: Edit) -> None:
        """Notes where the writer is typing, and drops the context."""
        if not edit.only_styles:
            self._edited_at = edit.start
        self.invalidate()

    def _is_at_work(self, place: int) -> bool:
        """Tells whether a place is near the last edit or the end of the story.

        A writer who only passes through a chapter should not cost the model what it has read.
        """
        distance = min(self._opened.story.length - place, abs(place - self._edited_at))
        return distance <= NEAR_CHARACTERS

    def _prepare(self, has_rested: bool = False) -> None:
        """Has the context built, and also read if the writer is likely to write there."""
        loaded = self._worker.model
        if not loaded or self._worker.busy or self._opened.closed:
            return
        story = self._opened.story
        task = self._next_task()
        if self._is_withheld(task.start):
            self.asked = None
            self.built.emit(NOT_READ, task.start)
            return
        self.asked = task_input(story, task, story.settings, loaded.model.context_limit)
        reads = has_rested or self._is_at_work(task.start)
        expected = Expected(story.path, self.asked, self._next_retry())
        job = partial(self._build, expected=expected, reads=reads)
        self._button = self._worker.when_idle(job, in_background=True)
        if not reads:
            self.rest.start()

    def _build(self, turn: Turn, *, expected: Expected, reads: bool) -> None:
        """Builds the context on the worker's thread, posts it, and then reads it if it should."""
        loaded = turn.loaded
        assert loaded
        take = partial(self._take_context, expected.write, is_read=reads)
        try:
            request, context = request_for(loaded, expected.write)
        except TaleloomError as error:
            self._worker.post(take, str(error))
            return
        self._worker.post(take, context)
        if reads and not loaded.server:
            self._worker.idle_work.prepare(loaded, expected, (request, context), turn.is_stopped)

    def _take_context(self, asked: TaskInput, context: Context | str | None, is_read: bool) -> None:
        """Announces a context that is still current. The story keeps the layout of one read."""
        if asked is not self.asked or self._opened.closed:
            return
        if is_read and isinstance(context, Context):
            keep_layout(self._opened.story, context.layout, asked.task.start)
        self.built.emit(context, asked.task.start)
