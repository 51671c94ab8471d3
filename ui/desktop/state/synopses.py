"""Has synopses written while the writer is away, or on request."""

from functools import partial
from itertools import islice

from PySide6.QtCore import QObject, QTimer, Signal

from taleloom.app.generation.stoppers import StopButton
from taleloom.app.settings import preferences
from taleloom.app.story.story import Story
from taleloom.app.turn.turn import Turn
from taleloom.app.writing.asking.answers import instruction_warning
from taleloom.app.writing.asking.pitches import TITLES, Kind, Pitch, keep_pitch
from taleloom.app.writing.asking.synopses import Summariser, Synopsis, keep_synopsis
from taleloom.backends.system.progress import Progress
from taleloom.ui.desktop.state.open_story import OpenStory
from taleloom.ui.desktop.state.worker import Worker
from taleloom.ui.desktop.state.writing import WritingController

AWAY_MILLISECONDS = 120_000
LEAST_WORDS = 150
AT_A_TIME = 12  # the model reads its whole context again after new synopses, so they come together


class Synopses(QObject):
    """Puts the model's synopses on the cards that lack one, or whose text has changed."""

    said = Signal(str)
    pitched = Signal()  # as the last research note

    def __init__(self, opened: OpenStory, worker: Worker, writing: WritingController) -> None:
        super().__init__(opened)
        self._opened = opened
        self._worker = worker
        self._writing = writing
        self.when_idle = preferences.IDLE_SYNOPSES.get()
        self._button = StopButton()
        self._waiting: list[Synopsis] = []  # written, and not yet on their cards
        self.away = QTimer(self, singleShot=True, interval=AWAY_MILLISECONDS)
        self.away.timeout.connect(self._write_some)
        for signal in [opened.edited, opened.switched, worker.busy_changed]:
            signal.connect(self.postpone)
        opened.leaving.connect(self._forget)

    def turn(self, is_on: bool) -> None:
        """Chooses whether synopses are written while the writer is away."""
        self.when_idle = is_on
        preferences.IDLE_SYNOPSES.set(is_on)
        self.postpone()

    def postpone(self) -> None:
        """Stops writing synopses unasked, and waits until the writer is away again."""
        self._button.press()
        self.away.start()

    def write_all(self) -> None:
        """Writes every synopsis that is due, while the writer waits."""
        if not self._writing.ready():
            return
        self._keep_waiting()
        story = self._opened.story
        summariser = Summariser(story)

        def job(turn: Turn, progress: Progress) -> int:
            """Writes each missing synopsis, and posts it to be kept."""
            assert turn.loaded
            for synopsis in summariser.write(turn.loaded, turn.ask, progress):
                self._worker.post(partial(self._keep, story), synopsis)
            return len(summariser.due)

        def tell(count: int) -> None:
            """Says how many synopses were written."""
            self.said.emit(f"Synopses written: {count:,}." if count else "No synopsis is missing.")

        self._worker.perform(job, tell)

    def pitch(self, kind: Kind) -> None:
        """Drafts a pitch as a research note, after writing the synopses that it needs."""
        if not self._writing.ready():
            return
        self._keep_waiting()
        story = self._opened.story
        drafted = Pitch(story, kind)
        summariser = Summariser(story, end=drafted.end)

        def job(turn: Turn, progress: Progress) -> str:
            """Writes the missing synopses, and then the pitch."""
            assert turn.loaded
            new = []
            for synopsis in summariser.write(turn.loaded, turn.ask, progress):
                self._worker.post(partial(self._keep, story), synopsis)
                new.append(synopsis)
            progress(f"Drafting the {TITLES[kind].lower()}", 0, 0)
            return drafted.write(turn.loaded, turn.ask, new)

        def keep(text: str) -> None:
            """Adds the note, if the story is still open."""
            if story is self._opened.story and not self._opened.closed:
                with self._opened.banner.catching():
                    keep_pitch(story, kind, text)
                    self.pitched.emit()

        self._worker.perform(job, keep)

    def _write_some(self) -> None:
        """Writes a few synopses as idle work, if the model is local and follows instructions."""
        loaded = self._worker.model
        if self._opened.closed or not self.when_idle or not loaded or loaded.server:
            return
        if self._worker.is_working or self._keep_waiting():
            self.away.start()
        elif not instruction_warning(loaded):
            summariser = Summariser(self._opened.story, LEAST_WORDS, self._writing.task.start)
            waiting = self._waiting

            def job(turn: Turn) -> bool:
                """Writes a few synopses, which wait until they can be kept."""
                assert turn.loaded
                for synopsis in islice(summariser.write(turn.loaded, turn.ask), AT_A_TIME):
                    waiting.append(synopsis)
                return True

            self._button = self._worker.when_idle(job, self._end_idle_job)

    def _end_idle_job(self, is_done: bool | None) -> None:
        """Keeps the synopses of a finished job. After an interruption they wait for a pause."""
        if is_done and not self._opened.closed:
            self._keep_waiting()
        elif not self.away.isActive():
            self.away.start()

    def _keep_waiting(self) -> bool:
        """Puts the waiting synopses on their cards, and tells whether there were any."""
        waiting = self._waiting
        self._waiting = []
        for synopsis in waiting:
            self._keep(self._opened.story, synopsis)
        return bool(waiting)

    def _keep(self, story: Story, synopsis: Synopsis) -> None:
        """Puts a synopsis on its card, if its story is still open."""
        if story is self._opened.story and not self._opened.closed:
            keep_synopsis(story, synopsis)

    def _forget(self) -> None:
        """Stops, and drops the waiting synopses of the story that is being left."""
        self._button.press()
        self._waiting = []
