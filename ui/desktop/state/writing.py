"""The writing commands: from what the writer asks for to text in the story."""

import time
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from taleloom.app.context.reading import book_end
from taleloom.app.generation.request import EARLY_ENDS, Reading, Written
from taleloom.app.lua.apply_edits import CONFLICT
from taleloom.app.saving.keys import BEAT
from taleloom.app.settings import preferences
from taleloom.app.settings.groups import GenerationSettings
from taleloom.app.story.derived.withholding import is_withheld
from taleloom.app.story.story import Story
from taleloom.app.turn import commands
from taleloom.app.turn.commands import Command
from taleloom.app.turn.events import Event, Finished, Started
from taleloom.app.turn.story_turn import StoryTurn
from taleloom.app.turn.turn import Turn
from taleloom.app.writing.directing.beats import LONGEST_BEAT
from taleloom.app.writing.passage.alternatives import Alternatives
from taleloom.app.writing.passage.retry import Retry
from taleloom.app.writing.passage.tasks import Task, TaskInput
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.progress import Progress
from taleloom.ui.desktop.state.open_story import OpenStory
from taleloom.ui.desktop.state.reading_ahead import ReadingAhead
from taleloom.ui.desktop.state.scripts import Scripts
from taleloom.ui.desktop.state.task_thread import UNKNOWN_SHARE
from taleloom.ui.desktop.state.worker import Worker

MOST_ALTERNATIVES = 8
EDITED = "You have edited this passage, so Retry would lose your words. Undo them to retry it."
SEEDED = "A seed is set, so Retry writes the same passage. Clear Seed in Settings for another."
NOTHING_WRITTEN = "The model wrote nothing. Press Retry, or add a few words first."


class WritingController(QObject):
    """Carries out the writer's commands on the worker, and holds the last one's alternatives."""

    model_needed = Signal()
    alternatives_changed = Signal()
    context_changed = Signal(object, int)  # what Write would read, or why it cannot; and where
    wrote = Signal(float)  # after each token: how many a second so far, 0 at first
    summarised = Signal()
    noted = Signal(str)

    def __init__(self, worker: Worker, opened: OpenStory, scripts: Scripts) -> None:
        super().__init__(opened)
        self._worker = worker
        self._opened = opened
        self._scripts = scripts
        self._turn: StoryTurn | None = None
        self._cursor: int | None = None
        self._ended: StoryTurn | None = None  # the last whose beat has been dealt with
        self._retry: Retry | None = None  # until its passage is written or picked
        self.writes_ahead = preferences.WRITE_AHEAD.get()
        self.reading_ahead = ReadingAhead(
            worker,
            opened,
            next_task=lambda: self.task,
            next_retry=self._expected_retry,
            is_withheld=self._is_only_visiting,
        )
        self.reading_ahead.built.connect(self.context_changed)
        worker.busy_changed.connect(self._follow_worker)
        opened.leaving.connect(self.cancel)

    @property
    def story(self) -> Story:
        """The story that is open."""
        return self._opened.story

    @property
    def busy(self) -> bool:
        """Whether the writer is waiting for any job."""
        return self._worker.busy

    @property
    def alternatives(self) -> Alternatives | None:
        """The alternatives of the last command, while they are at hand."""
        return self._turn.alternatives if self._turn else None

    @property
    def choosing(self) -> bool:
        """Whether there are alternatives of which none has been picked."""
        return self.alternatives is not None and self.alternatives.picked is None

    @property
    def can_retry(self) -> bool:
        """Whether the last passage can be taken back without losing the writer's words."""
        if self.alternatives:
            return self.alternatives.can_take_back
        return self.story.history.last_passage is not None

    @property
    def has_finished(self) -> bool:
        """Whether the alternatives were written to their end, and not stopped."""
        turn = self._turn
        return bool(turn and turn.finished and not turn.turn.is_stopped() and not turn.ended_early)

    @property
    def asked(self) -> TaskInput | None:
        """What Write would ask for, once the writer has paused."""
        return self.reading_ahead.asked

    @property
    def beat(self) -> str:
        """The beat that Write would follow. A game or a chat has none."""
        if self.story.notes.mode != "story":
            return ""
        return self.story.stored(BEAT)[:LONGEST_BEAT]

    @property
    def task(self) -> Task:
        """What Write would do as the story, the cursor and the beat stand."""
        return self._write_command().task

    @property
    def settings(self) -> GenerationSettings:
        """The story's settings, with no more alternatives than the window can show."""
        settings = self.story.settings
        if settings.count <= MOST_ALTERNATIVES:
            return settings
        return replace(settings, count=MOST_ALTERNATIVES)

    def set_beat(self, beat: str) -> None:
        """Keeps the beat for the next passage with the story."""
        self.story.store(BEAT, beat)

    def follow_cursor(self, position: int) -> None:
        """Moves the place of writing to the cursor."""
        if position != self._cursor:
            self._cursor = position
            self.invalidate_context()

    def write(self) -> None:
        """Continues the story at the cursor, by the beat in the line."""
        self.start(self._write_command())

    def bridge(self) -> None:
        """Writes from the cursor into the text that follows."""
        self.start(commands.bridge(self.story, self.settings, self.task.start, self.beat))

    def retry(self) -> None:
        """Writes the last passage anew. A beat in the line takes the place of its own."""
        if self.alternatives and not self.can_retry:
            self.noted.emit(EDITED)
            return
        if not self.can_retry or not self.ready(without_model=self._scripts.host.active):
            return
        is_the_same = self._turn and self._turn.asked.settings == self.settings and not self.beat
        earlier = self._retry
        self._retry = None
        begun = commands.retry(self.story, self.settings, self.beat, self.alternatives)
        if not begun:
            return
        retry, command = begun
        if self._turn:
            self._turn.keep_layout()
        self.start(command)
        if is_the_same and self.story.settings.seed is not None:
            self.noted.emit(SEEDED)
        self._retry = earlier or retry
        self._retry.note()

    def summarise(self, start: int, end: int) -> None:
        """Summarises a range of the text into the memory."""
        if not self.ready():
            return
        self.cancel()
        summary = commands.Summary(self.story, self.story.settings, (start, end))

        def keep(part: str) -> None:
            """Adds one part of the summary to the memory."""
            summary.keep(part)
            self.summarised.emit()

        def job(turn: Turn, progress: Progress) -> None:
            """Writes the summary of each part, and posts it to be kept."""
            assert turn.loaded
            for part in summary.write(turn.loaded, turn.ask, progress):
                self._worker.post(keep, part)

        self._worker.perform(job)

    def start(self, command: Command) -> None:
        """Has the worker carry out a command. Scripts take part even without a model."""
        is_scripted = command.task.is_for_scripts and self._scripts.host.active
        if not self.ready(without_model=is_scripted):
            return
        self.cancel()
        try:
            self._begin(StoryTurn(self._new_turn(), self.story, command))
        except TaleloomError as error:
            self.noted.emit(str(error))

    def pick(self, index: int) -> None:
        """Puts one of the alternatives on the page, and stops the writing of the others."""
        turn = self._turn
        if not turn or not self.choosing or index >= len(turn.alternatives.texts):
            return
        turn.turn.only = index
        if turn.alternatives.texts[index]:
            self._end_retry()
        turn.alternatives.pick(index)
        self._end_beat()
        self.alternatives_changed.emit()
        self._restart_if_due()

    def stop(self) -> None:
        """Stops the worker's job. What has been written stays, unless it was a retry."""
        self._worker.stop()
        self.cancel_retry()

    def cancel_retry(self) -> bool:
        """Gives back the passage that a retry has taken. Tells whether one was under way."""
        if self._retry is None or self._retry.removal is None:
            return False
        self.cancel()
        return True

    def cancel(self) -> None:
        """Stops writing and drops the alternatives, which stay in the history.

        A retry that is under way gives its passage back.
        """
        if self._retry:
            self._retry.cancel(self.alternatives)
            self._end_retry()
        if self.alternatives:
            if not self._worker.shared.is_loading:  # they may be left from before a download
                self._worker.stop()
            self.alternatives.close()
            self._turn = None
            self.alternatives_changed.emit()

    def invalidate_context(self) -> None:
        """Has the context built anew, for a cause outside the story, such as a preference."""
        self.reading_ahead.invalidate()

    def turn_writing_ahead(self, is_on: bool) -> None:
        """Chooses whether a retry is written before the writer asks for it."""
        self.writes_ahead = is_on
        preferences.WRITE_AHEAD.set(is_on)
        self.invalidate_context()

    def ready(self, without_model: bool = False) -> bool:
        """Tells whether a job can start. If it is a model that is lacking, one is asked for."""
        if self._worker.busy:
            return False
        if self._worker.shared.is_loading:
            self.noted.emit("The model is being opened in another window. Try again in a moment.")
            return False
        if self._worker.model is None and not without_model:
            self.model_needed.emit()
            return False
        return True

    def _write_command(self) -> Command:
        """Gives the command to write at the cursor, or at the book's end in a game or a chat."""
        story = self.story
        if self._cursor is not None and story.notes.mode == "story":
            position = min(self._cursor, story.length)
        else:
            try:
                position = book_end(story)
            except TaleloomError:  # all is left out, so nothing is read ahead there either
                position = story.length
        return commands.write(story, self.settings, position, self.beat)

    def _new_turn(self) -> Turn:
        """Gives a turn of the open model and the story's scripts."""
        return Turn(
            self._worker.model,
            self._scripts.host,
            explained=True,
            most_alternatives=MOST_ALTERNATIVES,
        )

    def _begin(self, turn: StoryTurn) -> None:
        """Makes a turn the current one, and hands it to the worker."""
        self._turn = turn
        self._worker.perform(partial(self._run, turn))
        self.alternatives_changed.emit()

    def _run(self, turn: StoryTurn, workers_turn: Turn, progress: Progress) -> None:
        """Runs a turn on the worker's thread, and posts its events with its progress and speed.

        It does not call `progress`, which would end it at Stop before its last events.
        """
        worker = self._worker
        turn.turn.button = workers_turn.button
        turn.turn.ahead = worker.idle_work.ahead
        work = None
        is_unseen = False
        tokens_at_start = 0
        started_at = 0.0
        for event in turn.events():
            worker.post(self._apply, event)
            if isinstance(event, Started):
                worker.progressed.emit("Reading the story", UNKNOWN_SHARE)
                work = event.work
                is_unseen = event.is_unseen
                if work and worker.model:
                    worker.idle_work.note_read(worker.model, turn.story.path, work.request.prompt)
            elif work and isinstance(event, Reading):
                tokens_at_start = work.token_count
                started_at = time.perf_counter()
                if event.done < event.total:
                    worker.progressed.emit("Reading the story", event.done / event.total)
            elif work and isinstance(event, Written) and is_unseen:
                stage = "Trying ways across" if turn.asked.task.bridges else "Trying the beat"
                wanted = work.request.settings.count * work.request.settings.tokens
                share = work.token_count / max(wanted, 1)
                worker.progressed.emit(stage, share if share < 1 else UNKNOWN_SHARE)
            elif work and isinstance(event, Written):
                seconds = time.perf_counter() - started_at + 1e-9
                self.wrote.emit((work.token_count - tokens_at_start) / seconds)

    def _apply(self, event: Event) -> None:
        """Applies an event to the current turn, if any, and signals the views that it affects."""
        if isinstance(event, Finished) and event.outcome:
            self._scripts.ran.emit()
        turn = self._turn
        if not turn:
            return
        turn.apply(event)
        has_grown = self.choosing and isinstance(event, Written)
        if isinstance(event, Started | Finished) or has_grown:
            self.alternatives_changed.emit()
        if isinstance(event, Started) and event.context and turn.is_current:
            self.context_changed.emit(event.context, turn.asked.task.start)
        if note := _note_about(event, turn):
            self.noted.emit(note)
        if turn.finished and not self._worker.model:
            has_result = turn.restarts or any(turn.alternatives.texts)
            if not has_result:
                self.model_needed.emit()

    def _follow_worker(self) -> None:
        """Winds up the retry, the beat and the turn when the worker has finished."""
        if self._worker.busy:
            return
        if self._retry and self._turn:
            if not _has_text(self._turn.alternatives) and not self._turn.restarts:
                self.cancel()  # which puts the passage back
            elif not self.choosing:
                self._end_retry()
        if self._turn:
            self._turn.alternatives.release()  # a failure brings no last piece
            self._end_beat()
            self._turn.turn.loaded = None  # the alternatives may outlast the model
        self._restart_if_due()

    def _end_beat(self) -> None:
        """Clears the beat, once a whole passage that follows it is on the page."""
        turn = self._turn
        if not turn or turn is self._ended or turn.alternatives.picked is None:
            return
        self._ended = turn
        is_written = _has_text(turn.alternatives) and not turn.turn.is_stopped()
        beat = " ".join(self.beat.split())
        if is_written and beat and beat == turn.asked.task.beat:
            self.set_beat("")

    def _end_retry(self) -> None:
        """Makes a retry final, so that its old passage is not put back."""
        if self._retry:
            self._retry.end()
        self._retry = None

    def _restart_if_due(self) -> None:
        """Begins the next turn if a script has asked for one, and an output has been picked."""
        turn = self._turn
        if not turn or not turn.restarts:
            return
        if self.choosing or self._worker.busy or turn.turn.is_stopped():
            return
        turn.alternatives.close()
        self._begin(turn.following(self._new_turn(), self.settings))

    def _is_only_visiting(self, place: int) -> bool:
        """Tells whether a place is in a left-out scene where the model was not asked to write."""
        asked = (self.alternatives.start, self.alternatives.start) if self.alternatives else None
        return is_withheld(self.story, place, asked)

    def _expected_retry(self) -> TaskInput | None:
        """Gives what Retry would ask for, while the passage is the last thing that happened."""
        retried = self._turn.retried if self._turn else None
        if not retried or not self.writes_ahead or not self.can_retry or self.beat:
            return None
        history = self.story.history
        is_last_step = history.last_passage and history.last_passage.id == history.current
        if not self.choosing and not is_last_step:
            return None
        return replace(retried, settings=self.settings)


def _has_text(alternatives: Alternatives) -> bool:
    """Tells whether the picked alternative has any text, or, if none is picked, any of them."""
    if alternatives.picked is None:
        return any(alternatives.texts)
    return bool(alternatives.texts[alternatives.picked])


def _note_about(event: Event, turn: StoryTurn) -> str:
    """Gives a notice of a conflict, an early end or an empty passage, or else no text."""
    if isinstance(event, Finished):
        return CONFLICT if turn.in_conflict else ""
    if not isinstance(event, Written):
        return ""
    if event.finish in EARLY_ENDS:
        return EARLY_ENDS[event.finish]
    has_ended = event.finish not in (None, "stopped")
    return NOTHING_WRITTEN if has_ended and not turn.alternatives.texts[event.index] else ""
