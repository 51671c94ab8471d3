"""The premise, the style, memory, the author's note and the mode."""

from typing import cast

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QPlainTextEdit

from taleloom.app.settings.groups import Notes
from taleloom.app.story.events import NotesChanged
from taleloom.app.story.notes.lore_changes import make_secret
from taleloom.app.story.notes.noting import change_notes
from taleloom.ui.desktop.panels.following import FieldsFollower
from taleloom.ui.desktop.state.open_story import OpenStory
from taleloom.ui.desktop.widgets.basic import push_button
from taleloom.ui.desktop.widgets.form import Form

EVERYDAY = ["premise", "style", "memory", "authors_note", "mode"]
ABOUT_SECRETS = (
    "The model always reads the premise, and may give a twist away in the first scene. "
    "A secret is known to planning, but not to the prose until you reveal it."
)
FOR_CHAT = ["your_name", "their_name"]
PLACING = ["note_template", "note_depth", "scan_depth"]


class NotesPanel(Form):
    """The form in which the writer edits the story's notes."""

    secret_made = Signal(int)  # the id of its lore entry

    def __init__(self, opened: OpenStory) -> None:
        super().__init__(Notes)
        self._opened = opened
        self._follower = FieldsFollower(self, opened, self.refresh, NotesChanged)
        self.changed.connect(self._take_notes)
        self.secret = push_button("Keep the Selected Words Secret", self._make_secret)
        self.secret.setToolTip(ABOUT_SECRETS)
        self.secret.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # so that the selection stays in view
        place = self.rows.getWidgetPosition(self.controls["premise"])
        premise_row, _ = cast(tuple[int, int], place)
        self.rows.insertRow(premise_row + 1, self.secret)
        self.everything = self.add_unfolding(lambda _: self._fold())

    def refresh(self) -> None:
        """Shows the story's notes."""
        self.show_value(self._opened.story.notes)
        self._fold()

    def _take_notes(self, notes: Notes) -> None:
        """Puts what the writer has typed into the story."""
        with self._follower.own_change():
            change_notes(self._opened.story, notes)
        self._fold()

    def _make_secret(self) -> None:
        """Moves the premise's selected words into a secret lore entry."""
        box = self.controls["premise"]
        assert isinstance(box, QPlainTextEdit)
        cursor = box.textCursor()
        selected = cursor.selectedText()
        cursor.setPosition(cursor.selectionStart())
        cursor.setPosition(0, cursor.MoveMode.KeepAnchor)
        start = len(cursor.selectedText())
        with self.banner.catching():
            self.secret_made.emit(make_secret(self._opened.story, start, start + len(selected)))

    def _fold(self) -> None:
        """Hides the fields that this mode lacks, and the expert's unless they are asked for."""
        shown = list(EVERYDAY)
        if self._opened.story.notes.mode == "chat":
            shown += FOR_CHAT
        if self.everything.isChecked():
            shown += PLACING
        self.rows.setRowVisible(self.secret, bool(self._opened.story.notes.premise.strip()))
        self.show_only(shown)
