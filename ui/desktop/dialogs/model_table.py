"""The table of a writer's models, filled as another thread finds them."""

import queue
import threading
from itertools import chain

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from taleloom.app.models import library as model_library
from taleloom.app.models import starters
from taleloom.app.models.library import Entry
from taleloom.app.models.speeds import roughly
from taleloom.app.settings.groups import LoadSettings
from taleloom.backends.system.progress import size_in_words
from taleloom.ui.desktop.widgets.basic import tip_text

COLUMNS = ["Model", "Format", "Size", "Where", "Memory", "Words a second"]
NUMBER_COLUMNS = [COLUMNS.index("Size"), COLUMNS.index("Words a second")]
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
STATE_ORDER = ["ready", "unfinished", "starter", "unusable"]
STATE_NOTES = {"unfinished": "Partly downloaded", "unusable": "Cannot run"}
POLL_MILLISECONDS = 50


class ModelTable(QTreeWidget):
    """A table of the models on this computer, the starters and the local servers."""

    chosen = Signal()

    def __init__(self, loading: LoadSettings) -> None:
        super().__init__()
        self._loading = loading
        self._entries: dict[str, Entry] = {}
        self._met: dict[str, Entry] = {}  # by the present search
        self._wanted = ""  # selected once it is found
        self._recommends = False  # selects the best starter, unless the writer chooses first
        self._found: queue.SimpleQueue[Entry | None] = queue.SimpleQueue()
        self._timer = QTimer(self, interval=POLL_MILLISECONDS)
        self._timer.timeout.connect(self._take_found)
        self.setAccessibleName("Models")
        self.setHeaderLabels(COLUMNS)
        for column in NUMBER_COLUMNS:
            self.headerItem().setTextAlignment(column, RIGHT)
        self.setRootIsDecorated(False)
        self.setStyleSheet("QTreeView::item, QHeaderView::section { padding: 3px 12px 3px 2px }")
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.itemSelectionChanged.connect(self._follow_selection)

    @property
    def searching(self) -> bool:
        """Whether more models may yet be found."""
        return self._timer.isActive()

    @property
    def entry(self) -> Entry | None:
        """The selected model, if it has been found."""
        return self._entries.get(self._wanted)

    @property
    def ready(self) -> list[Entry]:
        """The models that have been found, and can be opened."""
        return [entry for entry in self._entries.values() if entry.state == "ready"]

    def choose(self, name: str) -> None:
        """Selects the model of this name, at once or when it is found. No name selects none."""
        self._wanted = name
        self._recommends = False
        self._fill()

    def recommend(self) -> None:
        """Selects the starter that the next search finds best, or else the smallest."""
        self._wanted = ""
        self._recommends = True

    def search(self) -> None:
        """Lists the starters, and starts a thread that looks for all other models.

        Those that were ready stay listed until it ends.
        """
        self._met = {entry.name: entry for entry in model_library.starters()}
        self._entries = self._met | {entry.name: entry for entry in self.ready}
        self._found = queue.SimpleQueue()  # an earlier search may still be filling its own
        threading.Thread(
            target=_find_models, args=(self._loading, self._found), daemon=True
        ).start()
        self._timer.start()
        self._fill()

    def _take_found(self) -> None:
        """Lists the models that the search has found since the last look."""
        found = [self._found.get() for _ in range(self._found.qsize())]
        entries = [entry for entry in found if entry]
        self._met |= {entry.name: entry for entry in entries}
        has_ended = None in found
        unconfirmed = [] if has_ended else [each for each in self.ready if not self._is_met(each)]
        self._entries = self._met | {entry.name: entry for entry in unconfirmed}
        recommended = [entry.name for entry in entries if entry.recommended]
        if self._recommends and recommended:
            self._wanted = recommended[0]
        if has_ended:
            self._timer.stop()
            if self._recommends and not self._wanted:  # its description says why none suits
                self._wanted = starters.smallest().name
        if found:
            self._fill()

    def _is_met(self, entry: Entry) -> bool:
        """Tells whether the present search has found a model on this computer."""
        return entry.name in self._met and self._met[entry.name].state != "starter"

    def _fill(self) -> None:
        """Fills the table anew, selects the wanted model, and announces the choice once."""
        self.blockSignals(True)
        self.clear()
        for entry in sorted(self._entries.values(), key=_sort_key):
            item = self._add_row(entry)
            if entry.name == self._wanted:
                self.setCurrentItem(item)
        self.blockSignals(False)
        self.chosen.emit()

    def _add_row(self, entry: Entry) -> QTreeWidgetItem:
        """Adds a model's row, in bold if it is recommended and in grey if it cannot run."""
        item = QTreeWidgetItem(self, _cells(entry, self.searching))
        item.setData(0, Qt.ItemDataRole.UserRole, entry.name)
        item.setToolTip(0, tip_text(entry.name))
        for column in NUMBER_COLUMNS:
            item.setTextAlignment(column, RIGHT)
        if entry.recommended:
            bold = self.font()
            bold.setBold(True)
            item.setFont(0, bold)
        if entry.state == "unusable":
            grey = self.palette().color(QPalette.ColorGroup.Disabled, QPalette.ColorRole.Text)
            for column in range(len(COLUMNS)):
                item.setForeground(column, grey)
        return item

    def _follow_selection(self) -> None:
        """Notes the row that the writer has selected, which overrules any recommendation."""
        items = self.selectedItems()
        self._wanted = items[0].data(0, Qt.ItemDataRole.UserRole) if items else ""
        self._recommends = False
        self.chosen.emit()


def _find_models(loading: LoadSettings, found: queue.SimpleQueue[Entry | None]) -> None:
    """Puts every starter, model and local server on the queue, and None after the last."""
    try:
        for entry in chain(
            model_library.starters(measured=True),
            model_library.find_models(loading),
            model_library.served_here(),
        ):
            found.put(entry)
    finally:
        found.put(None)


def _sort_key(entry: Entry) -> tuple[int, bool, str]:
    """Orders models by state, then servers before the rest, then by title.

    The starters keep the order in which they are listed.
    """
    title = "" if entry.state == "starter" else entry.title.lower()
    return STATE_ORDER.index(entry.state), entry.format != "remote", title


def _cells(entry: Entry, is_searching: bool) -> list[str]:
    """Gives the texts of a model's row, one for each of `COLUMNS`."""
    memory = f"{entry.fit}: {size_in_words(entry.memory_bytes)}" if entry.fit else ""
    marks = ["trial"] if starters.trial_note(entry.name) else []
    if entry.recommended:
        marks.append("recommended")
    if entry.state == "starter" and entry.name in starters.refused:
        marks.append("refused")
    is_missing = entry.state == "starter" and not is_searching
    return [
        f"{entry.title} ({', '.join(marks)})" if marks else entry.title,
        entry.kind,
        size_in_words(entry.size_bytes) if entry.size_bytes else "",
        "Not downloaded" if is_missing else entry.runs_on,
        STATE_NOTES.get(entry.state, memory),
        roughly(entry.words_per_second) if entry.words_per_second else "",
    ]
