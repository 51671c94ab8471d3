"""Has the model learn the writer's voice in idle time, and keeps it up to date."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from taleloom.app.generation.stoppers import StopButton
from taleloom.app.tools import voice as voices
from taleloom.app.turn.turn import Turn
from taleloom.app.writing.voice.files import voice_for
from taleloom.app.writing.voice.learnt import LearntVoice
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.hardware import is_on_battery
from taleloom.ui.desktop.state.open_story import OpenStory
from taleloom.ui.desktop.state.worker import Worker

RESUMING_MILLISECONDS = 5000  # after learning that the writer has asked for gives way
AWAY_MILLISECONDS = 180_000  # before a voice is brought up to date unasked


class VoiceLearner(QObject):
    """Learns the open story's voice. It gives way to all other work, and then goes on."""

    progressed = Signal(str)  # how far it is; empty while it rests
    changed = Signal()
    failed = Signal(str)

    def __init__(self, opened: OpenStory, worker: Worker) -> None:
        super().__init__(opened)
        self._opened = opened
        self._worker = worker
        self.is_asked = False  # the writer has asked for learning that has not yet ended
        self._button = StopButton()
        self._begun: voices.Begun = {}
        self._interrupted: str | None = None  # the identity of a story that was left meanwhile
        self.waiting = QTimer(self, singleShot=True)
        self.waiting.timeout.connect(self._learn)
        opened.switched.connect(self._arrive)
        for signal in [opened.edited, worker.loaded]:
            signal.connect(self._wait)
        opened.leaving.connect(self._leave)

    @property
    def learnt(self) -> LearntVoice | None:
        """The voice that the open model writes with."""
        return voice_for(self._opened.story.identity, self._worker.model)

    def start(self) -> None:
        """Begins to learn at once. The model must be one on this computer."""
        loaded = self._worker.model
        if not loaded or loaded.server:
            raise TaleloomError(voices.NEEDS_LOCAL)
        story = self._opened.story
        voices.keep_manuscripts(story, voices.manuscripts_of(story) or [])
        self.is_asked = True
        self._learn()
        self.changed.emit()

    def pause(self) -> None:
        """Stops learning. What has been read is kept."""
        self.is_asked = False
        self._button.press()
        self.waiting.stop()
        self.changed.emit()

    def forget(self) -> None:
        """Stops any learning, and deletes the story's voice."""
        self.pause()
        self._begun = {}
        voices.forget_voice(self._opened.story)
        self.changed.emit()

    def _leave(self) -> None:
        """Stops learning as the story closes, and notes if the writer was waiting for it."""
        if self.is_asked:
            self._interrupted = self._opened.story.identity
        self.pause()

    def _arrive(self) -> None:
        """Goes on with the learning if the story has only been renamed or read again."""
        self.is_asked = self._interrupted == self._opened.story.identity
        self._interrupted = None
        self._wait()

    def _wait(self) -> None:
        """Waits for a pause in the writer's work."""
        self.waiting.start(RESUMING_MILLISECONDS if self.is_asked else AWAY_MILLISECONDS)

    def _learn(self) -> None:
        """Reads what is new of the writer's words, if the story learns a voice."""
        loaded = self._worker.model
        if self._opened.closed or not loaded or loaded.server:
            return
        manuscripts = voices.manuscripts_of(self._opened.story)
        if manuscripts is None or (is_on_battery() and not self.is_asked):
            return
        if self._worker.is_working:
            self.waiting.start(RESUMING_MILLISECONDS)
            return
        lesson = voices.VoiceLesson(self._opened.story, manuscripts, self._begun)
        self._button = self._worker.when_idle(partial(self._run, lesson), self._end)

    def _run(self, lesson: voices.VoiceLesson, turn: Turn) -> str:
        """Learns on the worker's thread, and gives the reason if it cannot."""
        assert turn.loaded

        def progress(stage: str, done: int, total: int) -> None:
            """Shows how far the reading is."""
            self._worker.post(self.progressed.emit, f"{stage}: {done / total:.0%}")

        try:
            lesson.learn(turn.loaded, progress, turn.is_stopped)
        except TaleloomError as error:
            return str(error)
        return ""

    def _end(self, failure: str | None) -> None:
        """Winds a run up. One that only gave way goes on after a while."""
        self.progressed.emit("")
        if failure is None:
            self._wait()
            return
        if failure and self.is_asked:
            self.failed.emit(failure)
        self.is_asked = False
        self.changed.emit()
