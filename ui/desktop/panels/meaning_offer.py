"""Asks for the writer's consent to the download that searching by meaning needs."""

from PySide6.QtWidgets import QWidget

from taleloom.app.settings import preferences
from taleloom.ui.desktop.state.indexer import Indexer
from taleloom.ui.desktop.widgets.basic import column, faint_label, push_button, row

NEARLY_DONE = 0.95


class MeaningOffer(QWidget):
    """The offer to search by meaning, which then shows how far the download and the index are."""

    def __init__(self, indexer: Indexer) -> None:
        super().__init__()
        self._indexer = indexer
        self.note = faint_label("")
        self.button = push_button("Search by Meaning Too", self._agree)
        self.decline = push_button("No Thanks", self._decline)
        column(self, self.note, row(self.button, self.decline)).setContentsMargins(0, 0, 0, 0)
        for signal in [indexer.switched, indexer.indexed]:
            signal.connect(self._refresh)
        indexer.progressed.connect(self._show_progress)
        self._refresh()

    def _refresh(self) -> None:
        """Shows the offer, unless the writer has answered it."""
        self.note.setText(self._indexer.offer)
        is_answered = self._indexer.by_meaning or preferences.MEANING_DECLINED.get()
        for widget in [self.note, self.button, self.decline]:
            widget.setHidden(is_answered)

    def _agree(self) -> None:
        """Turns on searching by meaning, which begins the download."""
        self._indexer.turn_meaning(True)
        self._show_progress("Getting ready", share=-1)

    def _decline(self) -> None:
        """Hides the offer for good. The Write menu still has the switch."""
        preferences.MEANING_DECLINED.set(True)
        self._indexer.switched.emit()

    def _show_progress(self, stage: str, share: float) -> None:
        """Says how far a stage is. A negative share is one that is not known.

        The last few snippets, as after each edit, are not worth a word.
        """
        done = f": {share:.0%}" if share >= 0 else ""
        self.note.setText(f"{stage}{done}. Until that is done, the book is searched by its words.")
        self.note.setVisible(share < NEARLY_DONE)
