"""Tints and underlines the page. Only the visible text is marked, a moment after it changes."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QColor, QPalette, QTextCharFormat
from PySide6.QtWidgets import QTextEdit

from taleloom.app.checking.finding import MISTAKES, Finding
from taleloom.app.language.dictionaries import speller_for
from taleloom.app.language.guessing import assumed_language, base_of
from taleloom.app.language.numerals import word_values
from taleloom.app.saving.keys import DICTIONARY, LANGUAGE, SPELLING_OFF
from taleloom.app.story.derived.finding import Search
from taleloom.app.story.derived.names import RecurringNames
from taleloom.app.story.derived.origins import generated_tokens
from taleloom.app.story.editing.formatting import SEARCHED, line_at
from taleloom.app.story.events import HistoryChanged, LoreChanged, TextEdited
from taleloom.app.story.notes.language import checks_spelling
from taleloom.app.text.spelling import Speller
from taleloom.app.text.styled import spans_of
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.page.typist import LONGEST_WORD
from taleloom.ui.desktop.state.open_story import OpenStory

DELAY_MILLISECONDS = 80
TINT_ALPHA = 24
CHANCE_ALPHA = 80
UNLIKELY_HUE = 0
LIKELY_HUE = 130
MISTAKE_COLOUR = "#e0524a"
SLIP_COLOUR = "#3f7fe0"
STYLE_COLOUR = "#c08a2e"
FOUND_COLOUR = "#3fa9f5"
FOUND_ALPHA = 70
PINNED_COLOUR = "#28aabe"
BARRED_COLOUR = "#909090"
SPARE_CHARACTERS = 500  # marked on each side of the view, so that a short scroll shows no gap
REJUDGED_SHARE = 0.25  # of its length, by which a text changes before its language is guessed anew
LINE = re.compile(".+")

Underline = QTextCharFormat.UnderlineStyle


class Mark(NamedTuple):
    """A range of the story, and how it is drawn."""

    start: int
    end: int
    style: QTextCharFormat


class _Judged(NamedTuple):
    """The story as it was when its language was last looked up."""

    stated_language: str
    length: int


def _background(colour: QColor, alpha: int) -> QTextCharFormat:
    """Makes the format of a translucent tint."""
    colour.setAlpha(alpha)
    style = QTextCharFormat()
    style.setBackground(colour)
    return style


def _underline(kind: Underline, colour: str) -> QTextCharFormat:
    """Makes the format of a coloured underline."""
    style = QTextCharFormat()
    style.setUnderlineStyle(kind)
    style.setUnderlineColor(QColor(colour))
    return style


class Marks(QObject):
    """Shows on a page what the model wrote, what is pinned or barred, and what may be wrong."""

    language_found = Signal(str, object)  # with any speller
    _loaded = Signal(int, str, object)  # a request's number, the language, and any speller
    _failed = Signal(str)

    def __init__(self, editor: Editor, opened: OpenStory) -> None:
        super().__init__(editor)
        self._editor = editor
        self.opened = opened
        self.show_chances = False
        self._search: Search | None = None
        self.findings: Callable[[int, int], list[Finding]] = lambda start, end: []  # to underline
        self.language = ""  # the story's, once it is known
        self.speller: Speller | None = None
        self._judged: _Judged | None = None
        self._request = 0
        self._names = RecurringNames(opened.story.passages)
        self._timer = QTimer(self, singleShot=True, interval=DELAY_MILLISECONDS)
        self._timer.timeout.connect(self._draw)
        self._failed.connect(opened.banner.show_error)
        self._loaded.connect(self._take_language)
        opened.subscribe(self, self.refresh, TextEdited, HistoryChanged)
        opened.subscribe(self, self.learn_names, LoreChanged, DICTIONARY)
        opened.subscribe(self, self.follow_language, LANGUAGE, SPELLING_OFF)
        opened.switched.connect(self._follow_story)
        opened.settled.connect(self._judge_again)
        editor.scrolled.connect(self.refresh)
        editor.moved.connect(self.refresh)

    def toggle_chances(self) -> None:
        """Switches the tints that show how likely each generated token was."""
        self.show_chances = not self.show_chances
        self.refresh()

    def show_found(self, search: Search | None) -> None:
        """Tints all that a search finds, or nothing more."""
        self._search = search
        self.refresh()

    def refresh(self) -> None:
        """Has the marks drawn again in a moment."""
        if not self._timer.isActive():
            self._timer.start()

    def follow_language(self) -> None:
        """Has another thread find the story's language and load its dictionary, which is slow."""
        story = self.opened.story
        self._request += 1
        self._judged = _Judged(story.stated_language, story.length)
        known = story.stated_language if story.length else story.language
        arguments = {
            "request": self._request,
            "known": known,
            "text": "" if known else story.text,
            "is_checked": checks_spelling(story),
        }
        threading.Thread(target=self._load, kwargs=arguments).start()

    def learn_names(self) -> None:
        """Teaches the speller the story's lore and the words that the writer has added."""
        if self.speller:
            story = self.opened.story
            self.speller.learn(story.lore.values(), story.stored(DICTIONARY))
            self._names = RecurringNames(story.passages)
            self.refresh()

    def _follow_story(self) -> None:
        """Drops the last story's dictionary, and loads that of the one that is open."""
        self.language = ""
        self.speller = None
        self.refresh()
        if self._judged:
            self.follow_language()

    def _judge_again(self) -> None:
        """Looks the language up again if it was a guess, and the text has changed much since."""
        if not self._judged:
            return
        story = self.opened.story
        has_changed = abs(story.length - self._judged.length) > REJUDGED_SHARE * self._judged.length
        stated = story.stated_language
        if stated != self._judged.stated_language or (has_changed and not stated):
            self.follow_language()

    def _load(
        self,
        *,
        request: int,
        known: str,
        text: str,
        is_checked: bool,
    ) -> None:
        """Guesses the language unless it is known, and loads its tables. It runs on a thread."""
        language = known or assumed_language(text)
        speller = None
        with suppress(RuntimeError):  # the window has closed meanwhile
            try:
                speller = speller_for(language) if is_checked else None
            except TaleloomError as error:
                self._failed.emit(str(error))
            self._loaded.emit(request, language, speller)
        for each in {"en", base_of(language)}:
            word_values(each)  # so that no typed heading has to wait for them

    def _take_language(self, request: int, language: str, speller: Speller | None) -> None:
        """Takes what the thread has loaded, unless it has been asked for something else since."""
        if request == self._request and not self.opened.closed:
            self.language = language
            self.speller = speller
            self.learn_names()
            self.refresh()
            self.language_found.emit(language, speller)

    def _draw(self) -> None:
        """Marks the text that is in view."""
        start, end = self._editor.visible_span(SPARE_CHARACTERS)
        text = self.opened.story.passages.slice(start, end)
        marks = [
            *self._generated(start, end),
            *self._pins_and_bars(start, end),
            *self._found(start, end),
            *self._findings(start, end),
            *self._mistakes(start, end),
        ]
        selections = []
        for mark in marks:
            # Line by line, since a marked line break shows as a stub.
            for line in LINE.finditer(text, max(0, mark.start - start), max(0, mark.end - start)):
                cursor = self._editor.cursor_over(start + line.start(), start + line.end())
                cursor.setKeepPositionOnInsert(True)
                selection = QTextEdit.ExtraSelection()
                selection.cursor = cursor
                selection.format = mark.style
                selections.append(selection)
        self._editor.setExtraSelections(selections)

    def _generated(self, start: int, end: int) -> Iterator[Mark]:
        """Yields the tint of the model's last passage, or else of each token by its chance."""
        story = self.opened.story
        if self.show_chances:
            for token in generated_tokens(story, start, end):
                hue = UNLIKELY_HUE + (LIKELY_HUE - UNLIKELY_HUE) * token.considered.chance**0.5
                colour = QColor.fromHsv(int(hue), 200, 230)
                yield Mark(token.start, token.end, _background(colour, CHANCE_ALPHA))
        elif step := story.history.generated_step:
            (edit,) = step.edits
            colour = self._editor.palette().color(QPalette.ColorRole.Link)
            yield Mark(edit.start, edit.start + len(edit.inserted), _background(colour, TINT_ALPHA))

    def _found(self, start: int, end: int) -> Iterator[Mark]:
        """Yields the tints of what Find has found."""
        if self._search:
            story = self.opened.story
            first, _ = line_at(story, start, SEARCHED)
            _, last = line_at(story, end, SEARCHED)
            style = _background(QColor(FOUND_COLOUR), FOUND_ALPHA)
            with suppress(TaleloomError):  # the find bar tells of a slow pattern
                yield from (
                    Mark(*hit.on_page, style) for hit in self._search.on_page(story, first, last)
                )

    def _pins_and_bars(self, start: int, end: int) -> Iterator[Mark]:
        """Yields the underlines of text that is pinned for recall, or barred from it."""
        for span in spans_of(self.opened.story.passages.styled(start, end)):
            if span.style != "recall":
                continue
            if span.value == "barred":
                style = _underline(Underline.DashUnderline, BARRED_COLOUR)
            else:
                style = _underline(Underline.DotLine, PINNED_COLOUR)
            yield Mark(start + span.start, start + span.end, style)

    def _findings(self, start: int, end: int) -> Iterator[Mark]:
        """Yields the underlines of findings. Those of spelling are drawn as one types."""
        of_slips = _underline(Underline.WaveUnderline, SLIP_COLOUR)
        of_style = _underline(Underline.DotLine, STYLE_COLOUR)
        for finding in self.findings(start, end):
            if finding.kind != "spelling":
                yield Mark(*finding[:2], of_slips if finding.kind in MISTAKES else of_style)

    def _mistakes(self, start: int, end: int) -> Iterator[Mark]:
        """Yields the underlines of misspelt words, but for names and the word being typed."""
        if not self.speller:
            return
        story = self.opened.story
        style = _underline(Underline.WaveUnderline, MISTAKE_COLOUR)
        low = max(0, start - LONGEST_WORD)
        text = story.passages.slice(low, min(story.length, end + LONGEST_WORD))
        _, typing_at = self._editor.selection
        for first, last in self.speller.mistakes(text):
            is_shown = start <= low + last and low + first <= end and low + last != typing_at
            if is_shown and not self._names.has(text[first:last], text):
                yield Mark(low + first, low + last, style)
