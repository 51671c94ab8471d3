"""The map of the book: threads, people and places against its scenes."""

import math
import threading
from contextlib import suppress
from html import escape
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, QUrl, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView, QTextBrowser, QWidget

from taleloom.app.cast.strands import BookMap, Strand
from taleloom.app.context.reading import text_in_book
from taleloom.app.story.content.pictures import marks_named
from taleloom.app.story.outline.entries import Entry, outermost
from taleloom.app.text.prose import counted
from taleloom.ui.desktop.panels.arranger import Arranger
from taleloom.ui.desktop.state.open_story import OpenStory
from taleloom.ui.desktop.widgets.basic import Dialog, Index, column, faint_label, named, tip_text

Role = Qt.ItemDataRole
SIZE = (940, 600)
COLOURS = {"thread": "#d9a03c", "person": "#5b9cc4", "place": "#5aa56e"}
CELL = 24
FAINTEST = 0.3
DARKEST = 30  # mentions
MOST_READ = 200_000  # characters that are shown at once
ABOUT = (
    "Click a row to read its scenes here. The outline and the board then show only those, until "
    "you close the map. Threads are the tags on your cards."
)
EMPTY = "The book has no names yet, and its cards have no threads."


def _title(scene: Entry) -> str:
    """Names a scene with its chapter."""
    chapter = outermost(scene, "chapter")
    return scene.label if chapter is scene else f"{chapter.label}: {scene.label}"


class _Grid(QAbstractTableModel):
    """A row for each strand and a column for each scene, which is darker with more mentions."""

    def __init__(self, parent: QWidget, scenes: list[Entry], strands: list[Strand]) -> None:
        super().__init__(parent)
        self._scenes = scenes
        self._strands = strands
        firsts: dict[Entry, int] = {}
        for index, scene in enumerate(scenes):
            firsts.setdefault(outermost(scene, "chapter"), index)
        self._numbers = {index: number for number, index in enumerate(firsts.values(), 1)}

    def rowCount(self, parent: Index | None = None) -> int:
        """Counts the strands."""
        return len(self._strands)

    def columnCount(self, parent: Index | None = None) -> int:
        """Counts the scenes."""
        return len(self._scenes)

    def headerData(self, section: int, side: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        """Gives a strand's name, or a number over the first scene of each chapter."""
        if side == Qt.Orientation.Vertical:
            strand = self._strands[section]
            text = strand.name
            tip = ", ".join([strand.name, *strand.aliases])
        else:
            text = str(self._numbers.get(section, ""))
            tip = _title(self._scenes[section])
        return {Role.DisplayRole: text, Role.ToolTipRole: tip_text(tip)}.get(Role(role))

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        """Gives a cell's colour, or its words."""
        strand = self._strands[index.row()]
        scene = self._scenes[index.column()]
        if not (count := strand.counts.get(scene)):
            return None
        if role == Role.BackgroundRole:
            share = 1 if strand.kind == "thread" else min(math.log(count, DARKEST), 1)
            colour = QColor(COLOURS[strand.kind])
            colour.setAlphaF(FAINTEST + (1 - FAINTEST) * share)
            return colour
        told = f"{strand.name}, {counted(count, 'time')} in {_title(scene)}"
        return {Role.AccessibleTextRole: told, Role.ToolTipRole: tip_text(told)}.get(Role(role))


class MapDialog(Dialog):
    """A window beside the page, with the grid above the scenes of the chosen row."""

    _mapped = Signal(object)  # the strands

    def __init__(self, parent: QWidget, opened: OpenStory, arranger: Arranger) -> None:
        super().__init__(parent, "Map of the Book", SIZE)
        self._arranger = arranger
        self._map = BookMap(opened.story, text_in_book(opened.story))
        self.strands: list[Strand] = []
        self.grid = named("Map", QTableView())
        self.grid.setSelectionMode(QTableView.SelectionMode.NoSelection)
        for header in [self.grid.horizontalHeader(), self.grid.verticalHeader()]:
            header.setMinimumSectionSize(CELL)
            header.setDefaultSectionSize(CELL)
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.grid.horizontalHeader().setStyleSheet("::section { padding: 0; font-size: 8pt }")
        self.grid.clicked.connect(self._choose_cell)
        self.grid.activated.connect(self._choose_cell)
        self.grid.verticalHeader().sectionClicked.connect(self.choose)
        self.reading = named("The chosen scenes", QTextBrowser(openLinks=False))
        self.reading.anchorClicked.connect(self._go_to)
        self.reading.hide()
        self.about = faint_label("Looking for names…")
        column(self, self.grid, self.reading, self.about, stretch={self.grid: 1, self.reading: 1})
        self._mapped.connect(self._show)
        self.finished.connect(lambda: arranger.narrow_to(None))
        opened.leaving.connect(self.close)
        threading.Thread(target=self._find_strands, daemon=True).start()

    def choose(self, row: int, first: int = 0) -> None:
        """Narrows the views to a strand's scenes, and shows them from one column on."""
        strand = self.strands[row]
        self._arranger.narrow_to(list(strand.counts))
        parts = []
        room = MOST_READ
        for index, scene in enumerate(self._map.scenes):
            if index >= first and scene in strand.counts and room > 0:
                text = marks_named(self._map.text[scene.start + len(scene.line) : scene.end])
                room -= len(text)
                parts.append(f'<h3><a href="{index}">{escape(_title(scene))}</a></h3>')
                parts += [f"<p>{escape(line)}</p>" for line in text.split("\n") if line.strip()]
        self.reading.setHtml("".join(parts))
        self.reading.show()
        more = " Click a later cell to read on." if room <= 0 else ""
        self.about.setText(f"{strand.name} is in {counted(len(strand.counts), 'scene')}.{more}")

    def _find_strands(self) -> None:
        """Finds the strands, on a thread."""
        strands = self._map.strands()
        with suppress(RuntimeError):  # the window has closed meanwhile
            self._mapped.emit(strands)

    def _show(self, strands: list[Strand]) -> None:
        """Fills the grid."""
        self.strands = strands
        self.grid.setModel(_Grid(self, self._map.scenes, strands))
        self.about.setText(ABOUT if strands else EMPTY)

    def _choose_cell(self, index: QModelIndex) -> None:
        """Chooses a cell's strand, to be read from the cell's scene on."""
        self.choose(index.row(), index.column())

    def _go_to(self, link: QUrl) -> None:
        """Shows a scene on the page."""
        self._arranger.go_to(self._map.scenes[int(link.path())])
