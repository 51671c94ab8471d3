"""The report on a book: its sentences, speech and scenes as charts, and its pet words."""

import math
import threading
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QTreeWidgetItem, QVBoxLayout, QWidget

from taleloom.app.checking.counting.habits import Habit, habits_of
from taleloom.app.checking.prose import Prose
from taleloom.app.checking.report import Measures, measured
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.outline.entries import Entry
from taleloom.app.text.prose import counted
from taleloom.ui.desktop.state.open_story import OpenStory
from taleloom.ui.desktop.widgets.bar_chart import Bar, BarChart
from taleloom.ui.desktop.widgets.basic import Dialog, column, faint_label, plain_label, tree

SIZE = (940, 480)
MOST_BARS = 220  # of sentences; each then stands for several
COUNTING = "Counting…"
ABOUT = "Point at a bar for its chapter, and click to go there. Click a phrase to find it."
EMPTY = "The book has no words yet."


class ReportDialog(Dialog):
    """A window beside the page, which stays open while the writer looks at the places."""

    place_chosen = Signal(int)
    phrase_chosen = Signal(str)
    _counted = Signal(object, object)  # the chapters' measures, and the habits

    def __init__(self, parent: QWidget, opened: OpenStory, language: str) -> None:
        super().__init__(parent, "Report on the Book", SIZE)
        self.charts: list[BarChart] = []
        self._edits: list[Edit] = []
        self.about = faint_label(COUNTING)
        self.habits = tree("Pet words and phrases", ["Pet words and phrases", "Uses"])
        self.habits.setFixedWidth(290)
        self.habits.setColumnWidth(0, 220)
        self.habits.setColumnWidth(1, 40)
        self.habits.currentItemChanged.connect(lambda item: self.phrase_chosen.emit(item.text(0)))
        self._charts = QVBoxLayout()
        sides = QHBoxLayout()
        sides.addLayout(self._charts, stretch=1)
        sides.addWidget(self.habits)
        column(self, sides, self.about)
        self._counted.connect(self._show)
        opened.edited.connect(self._follow)
        opened.leaving.connect(self.close)
        arguments = (Prose.of(opened.story, language), opened.story.entries())
        threading.Thread(target=self._count, args=arguments, daemon=True).start()

    def _count(self, prose: Prose, top: list[Entry]) -> None:
        """Measures the book, on a thread."""
        chapters = measured(prose, top)
        habits = habits_of(prose)
        with suppress(RuntimeError):  # the window has closed meanwhile
            self._counted.emit(chapters, habits)

    def _show(self, chapters: list[Measures], habits: list[Habit]) -> None:
        """Draws the charts, and lists the habits."""
        self.about.setText(ABOUT if chapters else EMPTY)
        for habit in habits:
            item = QTreeWidgetItem(self.habits, [habit.text, f"{habit.uses:,}"])
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        if not chapters:
            return
        words = sum(each.words for each in chapters)
        scenes = [(chapter, scene) for chapter in chapters for scene in chapter.scenes]
        sentence = words / sum(len(each.sentences) for each in chapters)
        speech = sum(each.speech * each.words for each in chapters) / words
        spoken = [_bar(*each, each[1].speech, f"{each[1].speech:.0%} speech") for each in scenes]
        lengths = [_bar(*each, each[1].words, counted(each[1].words, "word")) for each in scenes]
        charts = {
            f"Length of sentences: {sentence:.0f} words on average": list(_sentence_bars(chapters)),
            f"Share of speech in each scene: {speech:.0%} of the book": spoken,
            f"Length of scenes: {words // max(1, len(scenes)):,} words on average": lengths,
        }
        for title, bars in charts.items():
            top = 1 if bars is spoken else max((bar.value for bar in bars), default=1)
            scale = "{:.0%}" if bars is spoken else "{:,.0f}"
            chart = BarChart(title, bars, [each.words for each in chapters], top, scale)
            chart.chosen.connect(self._go_to)
            self.charts.append(chart)
            self._charts.addWidget(plain_label(title))
            self._charts.addWidget(chart, stretch=1)

    def _follow(self, edit: Edit) -> None:
        """Notes an edit, so that the bars still lead to their places."""
        if not edit.only_styles:
            self._edits.append(edit)

    def _go_to(self, position: int) -> None:
        """Asks for a place of the counted text to be shown, wherever it is by now."""
        for edit in self._edits:
            position = edit.shift_start(position)
        self.place_chosen.emit(position)


def _bar(chapter: Measures, scene: Measures, value: float, told: str) -> Bar:
    """Makes the bar for a scene."""
    title = chapter.title if len(chapter.scenes) == 1 else f"{chapter.title}, {scene.title}"
    return Bar(scene.start, scene.words, value, f"{title}: {told}")


def _sentence_bars(chapters: list[Measures]) -> Iterator[Bar]:
    """Yields a bar for each sentence, or in a long book for each run of them."""
    size = math.ceil(sum(len(each.sentences) for each in chapters) / MOST_BARS)
    for chapter in chapters:
        runs = max(1, round(len(chapter.sentences) / size))
        edges = (len(chapter.sentences) * index // runs for index in range(runs + 1))
        for first, last in pairwise(edges):
            run = chapter.sentences[first:last]
            words = sum(count for _, count in run)
            told = f"{counted(len(run), 'sentence')} of {words / len(run):.0f} words"
            yield Bar(run[0][0], words, words / len(run), f"{chapter.title}: {told}")
