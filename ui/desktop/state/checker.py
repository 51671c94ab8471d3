"""Keeps a story's findings up to date, and has the model proofread it."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from taleloom.app.checking import deciding
from taleloom.app.checking.clashes.statements import LoreText, lore_texts
from taleloom.app.checking.finding import Finding
from taleloom.app.checking.following import Followed
from taleloom.app.checking.proofreading.memory import Memory
from taleloom.app.checking.prose import Prose
from taleloom.app.generation.stoppers import StopButton
from taleloom.app.lua.host import Host
from taleloom.app.saving.keys import DICTIONARY, DISMISSED_FINDINGS
from taleloom.app.settings import preferences
from taleloom.app.story.events import LoreChanged
from taleloom.app.story.history.steps import Edit
from taleloom.app.text.spelling import Speller
from taleloom.app.turn.turn import Turn
from taleloom.backends.system.errors import Cancelled
from taleloom.backends.system.hardware import is_on_battery
from taleloom.backends.system.progress import Progress, ignore_progress
from taleloom.ui.desktop.state.open_story import OpenStory
from taleloom.ui.desktop.state.worker import Worker

PAUSE_MILLISECONDS = 2000  # in typing, before the book is checked again
IDLE_MILLISECONDS = 30_000  # before the model proofreads unasked
SHOWING_MILLISECONDS = 8000  # between two showings of what a long proofreading has found

Range = tuple[int, int]


class Checker(QObject):
    """The findings of the open story. It checks only while they are wanted, on its own thread."""

    changed = Signal()
    proofread = Signal()  # to the end of what was asked
    _checked = Signal(object, object, float)  # a `Followed`, any findings, and the share proofread

    def __init__(self, opened: OpenStory, worker: Worker, host: Host) -> None:
        super().__init__(opened)
        self._opened = opened
        self._worker = worker
        self.host = host
        self.language = ""  # the story's, once the page has found it
        self.speller: Speller | None = None
        self.is_wanted = False
        self.has_checked = False
        self.proofread_share = 0.0
        self._shown = Followed()
        self._of_scripts = Followed()
        self._coming: list[Followed] = []  # for checks that are running
        self._is_checking = False
        self._is_due = False
        self._edited = threading.Event()  # ends a check, which would slow the writer's keys
        self._button = StopButton()
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self.check)
        self._showing = QTimer(self, interval=SHOWING_MILLISECONDS)
        self._showing.timeout.connect(self.check)
        self.idle = QTimer(self, singleShot=True, interval=IDLE_MILLISECONDS)
        self.idle.timeout.connect(self._proofread_unasked)
        self._checked.connect(self._take)
        opened.edited.connect(self._follow)
        opened.leaving.connect(self._forget)
        opened.subscribe(self, self.check, DISMISSED_FINDINGS, DICTIONARY)
        opened.subscribe(self, self._pause.start, LoreChanged)
        worker.loaded.connect(lambda: self.idle.start())
        worker.busy_changed.connect(self._end_proofreading)

    @property
    def is_checking(self) -> bool:
        """Whether newer findings are on their way."""
        is_owed = self._edited.is_set() or not self.has_checked
        return self._is_checking or (self.is_wanted and is_owed)

    @property
    def _both(self) -> list[Followed]:
        """The findings of Taleloom's own checks, and those of scripts."""
        return [self._shown, self._of_scripts]

    def within(self, start: int, end: int) -> list[Finding]:
        """Gives the findings in and near a range of the text, in order."""
        found = (finding for followed in self._both for finding in followed.within(start, end))
        return sorted(found, key=lambda each: each[:3])

    def want(self, is_wanted: bool) -> None:
        """Begins or ends the checking."""
        if is_wanted != self.is_wanted:
            self.is_wanted = is_wanted
            self.check()
            self.changed.emit()

    def use(self, language: str, speller: Speller | None) -> None:
        """Checks by the story's language and dictionary from now on."""
        self.language = language
        self.speller = speller
        self.check()

    def drop(self, is_gone: Callable[[Finding], bool]) -> None:
        """Takes findings away at once, which are given at today's places."""
        for followed in self._both:
            followed.drop(is_gone)
        self.changed.emit()

    def check(self) -> None:
        """Has the book checked anew, after any check that is running."""
        if not self.is_wanted or not self.language or self._opened.closed:
            return
        self._is_due = self._is_checking
        if self._is_checking:
            return
        self._is_checking = True
        self._edited.clear()
        story = self._opened.story
        prose = Prose.of(story, self.language)
        dismissed = story.stored(DISMISSED_FINDINGS)
        arguments = (self._begun(), prose, lore_texts(story), story.path, dismissed)
        threading.Thread(target=self._check, args=arguments, daemon=True).start()

    def start_proofreading(self, within: Range | None) -> None:
        """Has the model read a range, or else the book, while the writer watches."""
        reading = partial(
            self._read, Prose.of(self._opened.story, self.language), self._opened.story.path, within
        )
        self._worker.perform(reading, lambda _: self.proofread.emit())
        self._showing.start()

    def look_for_clashes(self) -> None:
        """Has the model settle whom the book's narrow facts are about, while the writer watches."""
        from taleloom.app.checking.clashes.answers import Answers
        from taleloom.app.checking.clashes.pairs import ask_about_facts

        story = self._opened.story
        prose = Prose.of(story, self.language)
        lore = lore_texts(story)
        path = story.path

        def ask(turn: Turn, progress: Progress) -> int:
            """Asks the model, on the worker's thread."""
            assert turn.loaded
            return ask_about_facts(turn.loaded, turn.ask, prose, lore, Answers(path), progress)

        self._worker.perform(ask, lambda _: self.proofread.emit())
        self._showing.start()

    def run_scripts(self) -> None:
        """Has the story's scripts check it."""
        from taleloom.app.lua.checks import ScriptChecks

        if self._worker.busy:
            return
        story = self._opened.story
        checks = ScriptChecks(story, self._worker.model)
        followed = self._begun()
        keep = partial(deciding.undismissed, story.text, dismissed=story.stored(DISMISSED_FINDINGS))

        def take(findings: list[Finding]) -> None:
            """Shows the scripts' findings, if their story is still open."""
            if followed in self._coming:
                self._coming.remove(followed)
                followed.findings = keep(findings)
                self._of_scripts = followed
                self.changed.emit()

        self._worker.perform(lambda turn, _: checks.run(self.host, turn.is_stopped), take)

    def _begun(self) -> Followed:
        """Begins to follow the edits for findings that are yet to come."""
        self._coming.append(Followed())
        return self._coming[-1]

    def _check(
        self,
        followed: Followed,
        prose: Prose,
        lore: list[LoreText],
        path: Path,
        dismissed: list[str],
    ) -> None:
        """Runs the checks, on a thread."""
        from taleloom.app.checking.checks import findings_in
        from taleloom.app.checking.clashes.answers import Answers

        findings: list[Finding] | None = []
        share = 0.0
        try:
            memory = Memory(path)
            share = memory.share_of(piece.text for piece in prose.pieces)
            findings = findings_in(
                prose, self.speller, memory, lore, Answers(path), self._edited.is_set
            )
            findings = deciding.undismissed(prose.text, findings, dismissed)
        except Cancelled:
            findings = None
        finally:
            with suppress(RuntimeError):  # the window has closed meanwhile
                self._checked.emit(followed, findings, share)

    def _take(self, followed: Followed, findings: list[Finding] | None, share: float) -> None:
        """Shows a check's findings, unless the story has been left or they are out of date."""
        self._is_checking = False
        if followed in self._coming:
            self._coming.remove(followed)
            if findings is not None and not (self._is_due and self.has_checked):
                followed.findings = findings
                self._shown = followed
                self.has_checked = True
                self.proofread_share = share
                self.changed.emit()
        if self._is_due and not self._pause.isActive():
            self.check()

    def _follow(self, edit: Edit) -> None:
        """Moves the findings along with an edit, and waits for a pause."""
        self._edited.set()
        for followed in self._coming + [each for each in self._both if each.findings]:
            followed.follow(edit)
        if not self.is_wanted:
            self._shown = Followed()
            self.has_checked = False
        self._pause.start()
        self.idle.start()

    def _forget(self) -> None:
        """Drops the findings of a story that is being left."""
        self._button.press()
        self._shown = Followed()
        self._of_scripts = Followed()
        self._coming = []
        self.language = ""
        self.has_checked = False

    def _end_proofreading(self) -> None:
        """Shows what a proofreading has found, whether it was stopped or not."""
        if self._showing.isActive() and not self._worker.busy:
            self._showing.stop()
            self.check()

    def _proofread_unasked(self) -> None:
        """Has the model read what is new, if the writer likes that and nothing else needs it."""
        loaded = self._worker.model
        if not loaded or loaded.server or not self.language or self._opened.closed:
            return
        if not preferences.IDLE_PROOFREADING.get() or is_on_battery():
            return
        if self._worker.is_working:
            self.idle.start()
            return
        story = self._opened.story
        reading = partial(self._read, Prose.of(story, self.language), story.path, None)
        self._button = self._worker.when_idle(
            lambda turn: reading(turn, ignore_progress), self._end_unasked
        )

    def _end_unasked(self, count: int | None) -> None:
        """Shows what idle time has found, and goes on later if it had to give way."""
        if count is None:
            self.idle.start()
        if count != 0:
            self.check()

    @staticmethod
    def _read(
        prose: Prose, path: Path, within: Range | None, turn: Turn, progress: Progress
    ) -> int:
        """Has the model read, on the worker's thread, and counts the paragraphs that were new."""
        from taleloom.app.checking.proofreading.proofreader import proofread

        assert turn.loaded
        return proofread(
            turn.loaded,
            prose,
            Memory(path),
            within=within,
            progress=progress,
            stopped=turn.is_stopped,
        )
