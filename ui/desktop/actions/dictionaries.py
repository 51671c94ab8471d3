"""Gets the dictionary for a story's language, or takes one from disk."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox, QWidget

from taleloom.app.language import dictionaries
from taleloom.app.language.guessing import base_of
from taleloom.app.story.notes.language import LANGUAGE_NAMES, checks_spelling
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.desktop.page.marks import Marks

Answer = QMessageBox.StandardButton
MISSING = "{name} spelling needs a dictionary. Choose Edit → Spelling → Get the Dictionary."
QUESTION = (
    "Download the dictionary for {name}? It is the package {offer.package}, "
    "and its licence is {offer.licence}. The licence does not touch your book."
)
FILTER = "Hunspell dictionaries (*.dic *.aff)"


class Dictionaries(QObject):
    """The commands that give a language its dictionary. It says once when one is missing."""

    _ended = Signal(str)  # any failure

    def __init__(self, window: QWidget, marks: Marks) -> None:
        super().__init__(window)
        self._window = window
        self._marks = marks
        self._banner = marks.opened.banner
        self._told: set[str] = set()
        self._ended.connect(self._end)
        marks.language_found.connect(self._tell_if_missing)

    @property
    def offer(self) -> dictionaries.Offer | None:
        """The dictionary that the story's language lacks, if one can be fetched."""
        return dictionaries.missing_for(self._marks.language)

    def fetch(self) -> None:
        """Shows the dictionary's licence, and downloads it if the writer agrees."""
        if not (offer := self.offer):
            return
        question = QUESTION.format(name=self._name, offer=offer)
        if QMessageBox.question(self._window, "Get the Dictionary", question) == Answer.Yes:
            self._run(lambda: dictionaries.fetch(offer))

    def choose(self) -> None:
        """Asks for a pair of files, and makes them the dictionary of the story's language."""
        language = self._marks.language
        name, _ = QFileDialog.getOpenFileName(self._window, "Choose a Dictionary", "", FILTER)
        if name and language:
            self._run(lambda: dictionaries.choose(language, Path(name)))

    @property
    def _name(self) -> str:
        """The name of the story's language."""
        language = self._marks.language
        return LANGUAGE_NAMES.get(language) or LANGUAGE_NAMES.get(base_of(language), language)

    def _run(self, work: Callable[[], None]) -> None:
        """Gets a dictionary on a thread, and then has every window use it."""

        def run() -> None:
            """Does the work, and reports how it went."""
            failure = ""
            try:
                work()
            except TaleloomError as error:
                failure = str(error)
            with suppress(RuntimeError):  # the window has closed meanwhile
                self._ended.emit(failure)

        self._banner.show_note(f"Getting the dictionary for {self._name}…")
        threading.Thread(target=run, daemon=True).start()

    def _end(self, failure: str) -> None:
        """Shows a failure, or begins to check with the new dictionary."""
        if failure:
            self._banner.show_error(failure)
        else:
            self._banner.hide_note()
            follow_languages()

    def _tell_if_missing(self) -> None:
        """Says how to get a dictionary, if spelling is wanted and there is none."""
        marks = self._marks
        is_wanted = marks.opened.story.length and checks_spelling(marks.opened.story)
        if is_wanted and not marks.speller and self.offer and marks.language not in self._told:
            self._told.add(marks.language)
            if self._banner.isHidden():
                self._banner.show_note(MISSING.format(name=self._name))


def follow_languages() -> None:
    """Has every window look up its dictionary again."""
    for window in QApplication.topLevelWidgets():
        for marks in window.findChildren(Marks):
            marks.follow_language()
